import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import graphcore as gx
from graphcore.algorithms import perron
from tests.support import POSITIVE_WEIGHTS, multigraphs, to_networkx


def dense(graph):
    return nx.to_numpy_array(to_networkx(graph))


def projection(symmetric, start):
    """What power iteration tends to."""
    values, vectors = np.linalg.eigh(symmetric)
    top = vectors[:, values > values[-1] * (1 - 1e-12)]
    gap = 1 - values[values <= values[-1] * (1 - 1e-12)].max(initial=0) / values[-1]
    return top @ (top.T @ start), 1e-7 / gap


@given(multigraphs())
def test_operators_match_the_matrices(graph):
    matrix, eye = dense(graph), np.eye(graph.num_vertices)
    degrees = matrix.sum(axis=1)
    scale = np.diag([own**-0.5 if own else 0 for own in degrees])
    for operator, expected in [
        (gx.adjacency_operator(graph), matrix),
        (gx.laplacian_operator(graph), np.diag(degrees) - matrix),
        (
            gx.laplacian_operator(graph, normalized=True),
            scale @ (np.diag(degrees) - matrix) @ scale,
        ),
    ]:
        assert_allclose(operator @ eye, expected, atol=1e-12)
        assert_allclose(operator.T @ (1j * eye), 1j * expected.T, atol=1e-12)


@given(multigraphs(POSITIVE_WEIGHTS, most_vertices=40).filter(lambda g: g.num_edges))
def test_scores_match_dense_algebra(graph):
    matrix, ones = dense(graph), np.ones(graph.num_vertices)
    expected, tolerance = projection(matrix.T @ matrix, ones @ matrix)
    assert_allclose(gx.hits(graph).authorities, expected / expected.sum(), atol=tolerance)
    katz = gx.katz_centrality(graph)
    assert_allclose(katz, ones + katz.info["alpha"] * (np.asarray(katz) @ matrix))
    if not graph.directed:
        expected, tolerance = projection(matrix, ones)
        found = gx.eigenvector_centrality(graph)
        assert_allclose(found, expected / np.linalg.norm(expected), atol=tolerance)


@pytest.mark.parametrize("directed", [False, True])
def test_slow_spectra_survive_restarts(directed):
    ring = np.arange(80)
    graph = gx.Graph.from_edges([*ring, 0], [*np.roll(ring, 1), 37], directed=directed)
    found = gx.eigenvector_centrality(graph)
    assert found.info["iterations"] > 16
    # From some of its random starts, ARPACK ends at another eigenvector of this graph.
    values, vectors = np.linalg.eig(graph.to_scipy().toarray().T)
    np.testing.assert_allclose(found, np.abs(vectors[:, values.real.argmax()]), atol=1e-6)


def test_questions_without_an_answer():
    with pytest.raises(gx.InputError, match="needs an undirected edge or a cycle"):
        gx.eigenvector_centrality(gx.Graph.from_edges([1], [2]))
    with pytest.raises(gx.InputError, match=r"below 0\.5 on this graph"):
        gx.katz_centrality(gx.Graph.from_edges([1, 2, 3], [2, 3, 1], directed=False), alpha=0.6)


@given(multigraphs(), st.sampled_from([0, 0.5, 0.85, 0.99]), st.data())
def test_many_seed_sets_match_dense_algebra(graph, damping, data):
    seeds = st.lists(st.sampled_from(graph.ids.tolist()), min_size=1, max_size=3)
    sets = data.draw(st.lists(seeds, max_size=20))
    found = gx.personalized_pagerank(graph, sets, damping=damping)
    matrix = nx.to_numpy_array(to_networkx(graph).to_directed())
    matrix += 0 if graph.directed else np.diag(matrix.diagonal())
    steps = matrix / np.maximum(matrix.sum(axis=1, keepdims=True), 1e-300)
    for column, own in zip(found.T, sets, strict=True):
        exact = np.linalg.solve(np.eye(len(steps)) - damping * steps.T, np.isin(graph.ids, own))
        assert np.abs(column - exact / exact.sum()).sum() <= 1e-6


def test_lanczos_vectors_that_are_not_kept_are_computed_again(monkeypatch):
    graph = gx.generators.grid(30, 30, keep=0.9)
    expected = gx.eigenvector_centrality(graph)
    monkeypatch.setattr(perron, "_KEPT_BYTES", 10 * 8 * graph.num_vertices)
    assert expected.info["iterations"] > 30
    np.testing.assert_array_equal(gx.eigenvector_centrality(graph), expected)
