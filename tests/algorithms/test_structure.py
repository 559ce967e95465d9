import itertools

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphcore as gx
from tests.support import by_first_member, medium, multigraphs, to_igraph, to_networkx, weights_of


def check_against_igraph(graph):
    other = to_igraph(graph)
    strong = other.connected_components("strong").membership
    assert gx.strongly_connected_components(graph).tolist() == by_first_member(strong)
    assert gx.bridges(graph).equals(graph.edges[sorted(other.bridges())])
    cuts = graph.ids[sorted(other.articulation_points())]
    assert gx.articulation_points(graph).tolist() == cuts.tolist()
    forest, weights = gx.minimum_spanning_forest(graph), weights_of(graph)
    theirs = other.spanning_tree(weights="weight", return_tree=False)
    assert sorted(weights_of(forest)) == sorted(weights[theirs])
    assert gx.connected_components(forest).tolist() == gx.connected_components(graph).tolist()
    assert gx.core_number(graph).tolist() == other.as_undirected().simplify().coreness()


@given(multigraphs())
def test_small_graphs_match_igraph(graph):
    check_against_igraph(graph)


@pytest.mark.parametrize("name", ["directed", "chain"])
def test_larger_graphs_match_igraph(name):
    graph = medium(name)
    assert len(graph.csc.indices), "with both directions built, a hub's component goes first"
    check_against_igraph(graph)


def test_the_heaviest_forest_prefers_earlier_edges():
    g = gx.Graph.from_edges([1, 2, 3, 1], [2, 3, 1, 2], weight=[2, 2, 2, 1])
    assert gx.minimum_spanning_forest(g, maximum=True).edges.rows() == [(1, 2, 2), (2, 3, 2)]


@given(multigraphs(weights=None), st.integers(0, 12))
def test_there_is_a_cycle_or_an_order(graph, kept):
    graph = graph.filter_edges(np.arange(graph.num_edges) < kept)
    other, cycle = to_networkx(graph), gx.find_cycle(graph).tolist()
    is_acyclic = nx.is_directed_acyclic_graph if graph.directed else nx.is_forest
    assert (not cycle) == is_acyclic(other)
    if cycle:
        assert (cycle[0], len(set(cycle))) == (cycle[-1], len(cycle) - 1)
        for step in itertools.pairwise(cycle):
            other.remove_edge(*step)
        with pytest.raises(gx.CycleError if graph.directed else gx.InputError):
            gx.topological_order(graph)
    elif graph.directed:
        order = gx.topological_order(graph).tolist()
        assert sorted(order) == graph.ids.tolist()
        assert all(order.index(u) < order.index(v) for u, v in other.edges())


@given(multigraphs())
def test_clustering_follows_its_definition(graph):
    arcs = {(u, v) for u, v in to_networkx(graph).to_directed().edges() if u != v}
    for v, found in gx.clustering(graph).to_dict().items():
        near = {u for arc in arcs if v in arc for u in arc} - {v}
        pairs = list(itertools.permutations(near, 2))
        assert found == pytest.approx(sum(own in arcs for own in pairs) / max(len(pairs), 1))


@given(multigraphs(), st.randoms())
def test_assortativity_matches_igraph(graph, random):
    other, values = to_igraph(graph), [random.randrange(3) for _ in graph.ids]
    for found, expected in [
        (gx.assortativity(graph), other.assortativity_degree()),
        (gx.assortativity(graph, values=values), other.assortativity(values)),
        (gx.assortativity(graph, labels=values), other.assortativity_nominal(values)),
    ]:
        assert found == pytest.approx(expected, abs=1e-9, nan_ok=True)
