from collections import Counter

import igraph as ig
import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphcore as gx
from tests.support import (
    MEDIUM,
    by_first_member,
    medium,
    multigraphs,
    run_python,
    to_igraph,
    weights_of,
)

OPTIMISERS = [gx.leiden, gx.louvain]
FINDERS = [*OPTIMISERS, gx.label_propagation]
SEEDS = st.integers(0, 1000)


def check_connected(g, labels):
    src, dst, labels = g.topology.src, g.topology.dst, np.asarray(labels)
    inside = np.column_stack([src, dst])[labels[src] == labels[dst]]
    pieces = ig.Graph(g.num_vertices, inside.tolist()).connected_components().membership
    assert labels.tolist() == by_first_member(pieces)


def check_settled(g, labels, free=None):
    votes, labels = [Counter() for _ in g.ids], labels.tolist()
    for u, v, weight in zip(
        g.topology.src.tolist(), g.topology.dst.tolist(), weights_of(g).tolist(), strict=True
    ):
        if u != v:
            votes[u][labels[v]] += weight
            votes[v][labels[u]] += weight
    for v in range(g.num_vertices) if free is None else free:
        assert votes[v][labels[v]] >= max(votes[v].values(), default=0) * (1 - 1e-9)


def igraph_modularity(g, labels, resolution=1):
    score = to_igraph(g).modularity(np.asarray(labels).tolist(), "weight", resolution)
    return 0.0 if np.isnan(score) else score


@given(multigraphs(), st.sampled_from([0, 0.5, 1, 3]), st.data())
def test_modularity_agrees_with_igraph(g, resolution, data):
    labels = data.draw(
        st.lists(st.integers(0, 3), min_size=g.num_vertices, max_size=g.num_vertices)
    )
    expected = pytest.approx(igraph_modularity(g, labels, resolution), abs=1e-12)
    assert gx.modularity(g, labels, resolution=resolution) == expected
    assert gx.modularity(g, [f"c{label}" for label in labels], resolution=resolution) == expected


@pytest.mark.parametrize("find", OPTIMISERS)
@given(multigraphs(most_vertices=30), st.sampled_from([0, 0.5, 1, 3]), SEEDS, st.booleans())
def test_communities_are_connected_and_scored_truly(find, g, resolution, seed, warm):
    initial = np.arange(g.num_vertices) % 3 if warm else None
    labels = find(g, resolution=resolution, seed=seed, initial=initial)
    check_connected(g, labels)
    score = igraph_modularity(g, labels, resolution)
    assert labels.info["modularity"] == pytest.approx(score, abs=1e-9)
    start = np.arange(g.num_vertices) if initial is None else initial
    assert score >= igraph_modularity(g, start, resolution) - 1e-9


@pytest.mark.parametrize("find", OPTIMISERS)
@pytest.mark.parametrize("name", MEDIUM)
def test_large_communities_are_connected_and_the_same_on_any_threads(
    find, name, on_each_thread_count
):
    g = medium(name)
    first, *rest = on_each_thread_count(lambda: find(g))
    assert all(np.array_equal(first, other) for other in rest)
    check_connected(g, first)
    assert first.info["modularity"] == pytest.approx(igraph_modularity(g, first), abs=1e-9)


@pytest.mark.parametrize("name", ["communities", "road"])
def test_leiden_is_as_good_as_igraphs(name):
    g = medium(name)
    theirs = to_igraph(g).community_leiden("modularity", "weight").membership
    assert gx.leiden(g).info["modularity"] > 0.995 * igraph_modularity(g, theirs)


@pytest.mark.parametrize("find", FINDERS)
def test_planted_communities_are_found(find):
    g = gx.generators.planted_partition(30, 100, mixing=0.1)
    found, planted = find(g).tolist(), g.vertices["community"].to_list()
    assert ig.compare_communities(found, planted, "nmi") > 0.97


def test_resolution_sets_the_scale():
    g = medium("road")
    counts = [gx.leiden(g, resolution=resolution).info["count"] for resolution in (0, 1, 100)]
    assert gx.connected_components(g).info["count"] == counts[0] < counts[1] < counts[2]


@pytest.mark.parametrize("find", FINDERS)
def test_graphs_full_of_ties_stop(find):
    atlas = gx.Graph.from_edges(list(nx.graph_atlas(674).edges), directed=False)
    tree = gx.Graph.from_edges([0, 0, 1, 1, 2, 3, 2], [1, 2, 0, 3, 4, 1, 5])
    cycle = gx.Graph.from_edges([0, 0, 1, 2, 2], [1, 1, 2, 0, 2])
    for g in (atlas, tree, cycle):
        assert all(1 <= find(g, seed=seed).info["count"] < g.num_vertices + 1 for seed in range(30))


def test_partitions_do_not_depend_on_the_hash_seed():
    script = """
        import networkx as nx, graphcore as gx
        edges = [(f"v{u}", f"v{v}") for u, v in nx.ring_of_cliques(30, 4).edges]
        g = gx.Graph.from_edges(edges, directed=False)
        print([find(g).to_dict() for find in (gx.leiden, gx.louvain, gx.label_propagation)])
    """
    assert run_python(script, PYTHONHASHSEED="1") == run_python(script, PYTHONHASHSEED="2")


@given(multigraphs(most_vertices=30), SEEDS)
def test_label_propagation_settles(g, seed):
    labels = gx.label_propagation(g, seed=seed)
    assert labels.info["converged"]
    assert labels.tolist() == by_first_member(labels)
    check_settled(g, labels)


@pytest.mark.parametrize("name", MEDIUM)
def test_large_label_propagation_settles_the_same_on_any_threads(name, on_each_thread_count):
    first, *rest = on_each_thread_count(lambda: gx.label_propagation(medium(name)))
    assert all(np.array_equal(first, other) for other in rest)
    check_settled(medium(name), first)


@pytest.mark.parametrize("edges", [[(0, 1)], [(0, i) for i in range(1, 6)]])
def test_what_oscillates_in_step_settles_by_default(edges):
    g = gx.Graph.from_edges(edges, directed=False)
    assert gx.label_propagation(g).info["count"] == 1
    assert not gx.label_propagation(g, synchronous=True).info["converged"]


def test_a_limit_on_iterations_is_reported():
    info = gx.label_propagation(medium("road"), max_iterations=1).info
    assert (info["iterations"], info["converged"]) == (1, False)


def test_the_synchronous_rule_breaks_ties_by_id_not_position():
    edges = {"src": [1, 2, 9], "dst": [5, 5, 1]}
    g = gx.Graph.from_tables(edges, {"id": [9, 5, 2, 1]})
    labels = gx.label_propagation(g, synchronous=True, max_iterations=1)
    assert labels.loc[5] == labels.loc[9] != labels.loc[2] == labels.loc[1]


@given(
    multigraphs(most_vertices=20), st.dictionaries(st.integers(0, 19), st.sampled_from([-5, 70]))
)
def test_fixed_labels_spread_and_the_rest_get_new_ones(g, seeds):
    seeds = {v: label for v, label in seeds.items() if v < g.num_vertices}
    labels = gx.label_propagation(g, initial=seeds, fixed=True)
    assert all(labels.loc[v] == label for v, label in seeds.items())
    check_settled(g, labels, set(range(g.num_vertices)) - set(seeds))
    assert all(
        label in seeds.values() or label > max(seeds.values(), default=-1) for label in labels
    )


def test_text_labels_are_kept():
    g = gx.Graph.from_edges([1, 2, 4], [2, 3, 5])
    labels = gx.label_propagation(g, initial={1: "red"}, fixed=[1])
    assert labels.to_dict() == {1: "red", 2: "red", 3: "red", 4: None, 5: None}
    assert labels.to_frame()["community"].to_list() == labels.tolist()
    with pytest.raises(gx.InputError, match="vertex 2 has no initial label"):
        gx.label_propagation(g, initial={1: "red"}, fixed=[2])
    with pytest.raises(gx.InputError, match="no label for 4"):
        gx.modularity(g, labels)


@pytest.mark.parametrize("method", [gx.louvain, gx.leiden])
@pytest.mark.parametrize("directed", [False, True])
def test_vertices_that_are_set_aside_keep_their_communities(method, directed):
    """Isolated vertices leave at the first level, and the triangles once they are contracted."""
    planted = gx.generators.planted_partition(8, 50, seed=1).topology
    corners = 400 + np.arange(6000)
    src = np.concatenate([planted.src, corners])
    dst = np.concatenate([planted.dst, corners - (corners - 400) % 3 + (corners - 399) % 3])
    place = np.random.default_rng(0).permutation(20_000)
    g = gx.Graph.from_edges(place[src], place[dst], num_vertices=20_000, directed=directed)
    found, parts = method(g), gx.connected_components(g)
    assert found.info["modularity"] == pytest.approx(gx.modularity(g, found))
    small = np.bincount(parts)[parts] <= 3
    pairs = np.unique([found[small], parts[small]], axis=1).shape[1]
    assert pairs == len(set(found[small])) == 2000 + 13_600
    assert not set(found[small]) & set(found[~small])


@pytest.mark.parametrize("method", [gx.leiden, gx.louvain])
def test_hubs_that_are_renumbered_keep_their_communities(method, monkeypatch):
    g = gx.generators.kronecker(13, 8, seed=1)
    plain = method(g)
    monkeypatch.setattr("graphcore.algorithms.repacking._MANY_VERTICES", 0)
    rows, found = g.csr.indices.copy(), method(g)
    assert not np.array_equal(found, plain)
    assert np.array_equal(rows, g.csr.indices)
    assert found.info["modularity"] == pytest.approx(gx.modularity(g, found))
    assert found.info["modularity"] > 0.95 * plain.info["modularity"]
    inside = g.filter_edges(np.asarray(found)[g.topology.src] == np.asarray(found)[g.topology.dst])
    assert gx.connected_components(inside).info["count"] == found.info["count"]


def test_label_propagation_settles_where_hubs_are_renumbered(monkeypatch):
    made = gx.generators.kronecker(11, 8, seed=1)
    src, dst = made.topology.src, made.topology.dst
    weight = np.random.default_rng(0).integers(1, 1000, len(src))
    g = made.with_edge_columns(weight=weight)
    seeds = {int(v): i % 5 for i, v in enumerate(np.unique(src)[::7])}
    plain = gx.label_propagation(g, initial=seeds, fixed=True)
    monkeypatch.setattr("graphcore.algorithms.repacking._MANY_VERTICES", 0)
    found = np.asarray(gx.label_propagation(g, initial=seeds, fixed=True))
    assert not np.array_equal(found, plain)
    assert found[list(seeds)].tolist() == list(seeds.values())
    votes = np.zeros((g.num_vertices, found.max() + 1))
    np.add.at(votes, (src, found[dst]), weight * (src != dst))
    np.add.at(votes, (dst, found[src]), weight * (src != dst))
    outvoted = votes[np.arange(len(found)), found] < votes.max(axis=1)
    assert set(np.flatnonzero(outvoted)) <= set(seeds)
