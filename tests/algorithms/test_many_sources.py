"""Distances from many sources, and the centralities that stand on them."""

import itertools

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import graphcore as gx
from tests.support import POSITIVE_WEIGHTS, multigraphs, to_igraph, to_networkx

DIRECTIONS = st.sampled_from(["out", "in", "both"])


def all_distances(graph, direction):
    mode = direction.replace("both", "all")
    return np.array(to_igraph(graph).distances(weights="weight", mode=mode), float)


@given(multigraphs(most_vertices=40), DIRECTIONS, st.data())
def test_distances_match_igraph(graph, direction, data):
    expected, vertex = all_distances(graph, direction), st.sampled_from(graph.ids.tolist())
    assert_allclose(gx.distance_matrix(graph, direction=direction), expected)
    sources, targets = (data.draw(st.lists(vertex, max_size=4)) for _ in range(2))
    some = gx.distance_matrix(graph, sources, targets, direction=direction)
    assert_allclose(some, expected[sources][:, targets])
    farthest = np.where(expected < np.inf, expected, 0).max(axis=1)
    assert_allclose(gx.eccentricity(graph, direction=direction), farthest)
    assert gx.diameter(graph, direction=direction) == farthest.max()
    for source, target in zip(sources, targets, strict=False):
        path = gx.path_between(graph, source, target, direction=direction)
        assert path.is_empty() == (expected[source, target] == np.inf)
        if path.height:
            assert (path["id"][0], path["id"][-1]) == (source, target)
            assert_allclose(path["distance"], expected[source, path["id"]])
            steps = list(itertools.pairwise(path["id"]))
            assert sum(expected[step] for step in steps) == expected[source, target]
            assert all(v in graph.neighbors(u, direction) for u, v in steps)


@given(multigraphs(POSITIVE_WEIGHTS))
def test_centralities_match_the_oracles(graph):
    other, theirs = to_networkx(graph), to_igraph(graph)
    for ours, oracle in [
        (gx.closeness, nx.closeness_centrality),
        (gx.harmonic_centrality, nx.harmonic_centrality),
    ]:
        expected = oracle(other, distance="weight")
        assert ours(graph, direction="in").to_dict() == pytest.approx(expected)
    assert_allclose(gx.betweenness(graph), theirs.betweenness(weights="weight"), atol=1e-12)
    expected = theirs.edge_betweenness(weights="weight")
    assert_allclose(gx.edge_betweenness(graph)["betweenness"], expected, atol=1e-12)


@pytest.mark.parametrize("weighted", [False, True])
def test_threads_change_no_bit(weighted, on_each_thread_count):
    graph = gx.generators.grid(25, 25, keep=0.7, weighted=weighted)
    expected = all_distances(graph, "out")
    for found in on_each_thread_count(lambda: gx.distance_matrix(graph)):
        assert_allclose(found, expected)
    assert_allclose(gx.eccentricity(graph), np.where(expected < np.inf, expected, 0).max(axis=1))
    first, *others = on_each_thread_count(lambda: gx.betweenness(graph, progress=True))
    assert all(own.tolist() == first.tolist() for own in others)
    assert_allclose(first, to_igraph(graph).betweenness(weights="weight"))


def test_normalized_and_sampled_betweenness():
    other = nx.karate_club_graph()
    graph = gx.from_networkx(other)
    exact = gx.betweenness(graph, normalized=True, weight=None)
    assert exact.to_dict() == pytest.approx(nx.betweenness_centrality(other))
    edges = gx.edge_betweenness(graph, normalized=True, weight=None)
    assert {(u, v): x for u, v, x in edges.rows()} == pytest.approx(
        nx.edge_betweenness_centrality(other)
    )
    estimates = [
        gx.betweenness(graph, samples=10, seed=seed, normalized=True, weight=None)
        for seed in range(200)
    ]
    assert_allclose(np.mean(estimates, axis=0), exact, atol=0.02)


def test_more_paths_than_a_float_can_count():
    diamonds = 1100
    tops = np.repeat(3 * np.arange(diamonds), 4)
    ends = (tops + np.tile(own, diamonds) for own in ([0, 0, 1, 2], [1, 2, 3, 3]))
    graph = gx.Graph.from_edges(*ends)
    found, beyond = gx.betweenness(graph, sources=0), 3.0 * np.arange(diamonds)[::-1]
    assert_allclose(found[3::3], beyond)
    assert_allclose(found[1::3], (beyond + 1) / 2)
    assert_allclose(gx.edge_betweenness(graph, sources=0)["betweenness"][2::4], (beyond + 1) / 2)


def test_lengths_that_differ_by_rounding_tie():
    g = gx.Graph.from_edges([1, 2, 1], [2, 3, 3], weight=[0.1, 0.2, 0.3])
    assert gx.betweenness(g).tolist() == [0, 0.5, 0]


@pytest.mark.parametrize("algorithm", [gx.betweenness, gx.closeness])
def test_doubtful_lengths_are_refused(algorithm):
    with pytest.raises(gx.InputError, match=r"edge 1 \(2 -> 3\) is zero"):
        algorithm(gx.Graph.from_edges([1, 2], [2, 3], weight=[1, 0]))
    with pytest.raises(gx.InputError, match="pass weight='miles'"):
        algorithm(gx.Graph.from_edges([1], [2], miles=[3]))


def test_a_matrix_beyond_memory_is_refused():
    with pytest.raises(gx.TooLargeError, match="fewer sources"):
        gx.distance_matrix(gx.Graph.from_edges([], num_vertices=10**7))
