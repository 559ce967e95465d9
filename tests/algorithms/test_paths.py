import itertools
import pickle

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csgraph

import graphcore as gx
from tests.support import MEDIUM, medium, multigraphs, to_igraph, to_networkx

DIRECTIONS = st.sampled_from(["out", "in", "both"])


def oriented(g, direction):
    other = to_networkx(g)
    if not g.directed or direction == "out":
        return other
    if direction == "in":
        return other.reverse()
    both = nx.MultiGraph()
    both.add_nodes_from(other)
    both.add_edges_from(other.edges(data=True))
    return both


def length(other, path, weight="weight"):
    steps = itertools.pairwise(path)
    return sum(min(edge.get(weight, 1) for edge in other[u][v].values()) for u, v in steps)


def check_paths(result, other, sources, expected, weight):
    assert result.tolist() == [expected.get(v, np.inf) for v in result.ids]
    for v in result.ids:
        path = result.path_to(v)
        if v in expected:
            assert (path[0] in sources, path[-1], length(other, path, weight)) == (
                True,
                v,
                expected[v],
            )
        else:
            assert path == []


@given(multigraphs(), DIRECTIONS, st.data())
def test_searches_agree_with_networkx(g, direction, data):
    vertex = st.integers(0, g.num_vertices - 1)
    sources = data.draw(st.lists(vertex, min_size=1, max_size=3))
    target, cutoff = data.draw(st.none() | vertex), data.draw(st.sampled_from([None, 0, 1, 2.5]))
    other = oriented(g, direction)
    for search, weight in ((gx.bfs, "none"), (gx.shortest_paths, "weight")):
        expected = nx.multi_source_dijkstra_path_length(other, set(sources), cutoff, weight)
        expected = {v: d for v, d in expected.items() if d <= expected.get(target, np.inf)}
        result = search(g, sources, target=target, cutoff=cutoff, direction=direction)
        check_paths(result, other, sources, expected, weight)


@given(multigraphs(st.sampled_from([-2.0, -0.5, 0.0, 1.0, 2.0, 3.0, 7.0])), DIRECTIONS)
def test_negative_weights_give_distances_or_a_real_cycle(g, direction):
    other = oriented(g, direction)
    try:
        expected = nx.single_source_bellman_ford_path_length(
            other.subgraph(nx.descendants(other, 0) | {0}), 0
        )
    except nx.NetworkXUnbounded:
        with pytest.raises(gx.NegativeCycleError) as caught:
            gx.shortest_paths(g, 0, direction=direction)
        cycle = caught.value.cycle
        assert cycle[0] == cycle[-1]
        assert length(to_networkx(g) if direction == "in" else other, cycle) < 0
    else:
        check_paths(gx.shortest_paths(g, 0, direction=direction), other, [0], expected, "weight")


@pytest.mark.parametrize("name", MEDIUM)
def test_large_graphs_agree_with_scipy_on_any_threads(name, on_each_thread_count):
    g = medium(name)
    source, matrix = int(g.topology.src[g.num_edges // 3]), g.to_scipy()
    for search, unweighted in ((gx.bfs, True), (gx.shortest_paths, False)):
        expected = csgraph.dijkstra(matrix, indices=source, unweighted=unweighted)
        for result in on_each_thread_count(lambda search=search: search(g, source)):
            np.testing.assert_array_equal(result, expected)
        reached = np.flatnonzero(np.isfinite(expected))
        target = int(reached[len(reached) // 2])
        early = search(g, source, target=target)
        np.testing.assert_array_equal(
            early, np.where(expected <= expected[target], expected, np.inf)
        )
        path = early.path_to(target)
        total = len(path) - 1 if unweighted else matrix[path[:-1], path[1:]].sum()
        assert total == pytest.approx(expected[target])


def test_a_directed_search_is_the_same_with_or_without_pulling():
    g = gx.generators.kronecker(15, directed=True)
    source = int(g.degrees("out").argmax())
    pushed = gx.bfs(g, source)
    assert len(g.csc.indices) == g.num_edges
    np.testing.assert_array_equal(gx.bfs(g, source), pushed)
    np.testing.assert_array_equal(pushed, to_igraph(g).distances(source)[0])


def test_shifting_weights_by_potentials_makes_no_false_cycle():
    g = gx.generators.uniform(2000, 20_000, directed=True, weighted=True)
    potential = np.random.default_rng(0).random(2000) * 1000
    base = np.floor(g.edges["weight"].to_numpy() / 64)
    shifted = gx.shortest_paths(
        g, 0, weight=base + potential[g.topology.src] - potential[g.topology.dst]
    )
    expected = gx.shortest_paths(g, 0, weight=base) + potential[0] - potential
    np.testing.assert_allclose(shifted, expected, atol=1e-8)


def test_a_path_may_pass_vertices_beyond_its_target():
    g = gx.Graph.from_edges(["s", "s", "b"], ["a", "b", "a"], weight=[2, 3, -2])
    result = gx.shortest_paths(g, "s", target="a")
    assert result.to_dict() == {"a": 1, "b": np.inf, "s": 0}
    assert result.path_to("a") == ["s", "b", "a"]


def test_a_negative_cycle_is_shown():
    g = gx.Graph.from_edges(list("sabc"), list("abca"), weight=[1, 1, -3, 1])
    with pytest.raises(ValueError, match=r"'a' -> 'b'") as caught:
        gx.shortest_paths(g, "s")
    assert set(pickle.loads(pickle.dumps(caught.value)).cycle) == {"a", "b", "c"}


def test_paths_outlive_changes_to_the_values_and_pickling():
    g = gx.Graph.from_edges([1, 2, 3], [2, 3, 4], weight=[1, 1, np.inf])
    result = gx.shortest_paths(g, 1)
    result[:] = 0
    assert pickle.loads(pickle.dumps(result)).path_to(3) == [1, 2, 3]
    assert result.path_to(4) == []


def test_a_numeric_column_is_not_silently_ignored():
    g = gx.Graph.from_edges([1], [2], cost=[5], note=["x"])
    with pytest.raises(gx.InputError, match=r"columns: 'cost'; pass weight='cost'"):
        gx.shortest_paths(g, 1)
    assert gx.shortest_paths(g, 1, weight="cost").tolist() == [0, 5]
    assert gx.shortest_paths(g, 1, weight=None).tolist() == [0, 1]


@pytest.mark.parametrize("search", [gx.bfs, gx.shortest_paths])
def test_unknown_ends_are_key_errors(search):
    g = gx.Graph.from_edges([40], [41], weight=[1])
    with pytest.raises(KeyError, match="source 39"):
        search(g, 39)
    with pytest.raises(KeyError, match="target 39"):
        search(g, 40, target=39)
