import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphcore as gx
from tests.support import MEDIUM, medium, multigraphs, to_igraph, weights_of


def solve(g, damping, restart):
    n = g.num_vertices
    matrix = np.zeros((n, n))
    np.add.at(matrix, (g.topology.src, g.topology.dst), weights_of(g))
    matrix = matrix if g.directed else matrix + matrix.T
    matrix[matrix.sum(axis=1) == 0] = restart
    steps = matrix / matrix.sum(axis=1, keepdims=True)
    return np.linalg.solve(np.eye(n) - damping * steps.T, (1 - damping) * restart / restart.sum())


@given(
    multigraphs(),
    st.sampled_from([0, 0.5, 0.85, 0.99]),
    st.sampled_from([1e-2, 1e-6, 1e-11]),
    st.booleans(),
)
def test_the_tolerance_bounds_the_distance_from_the_exact_ranks(g, damping, tolerance, personal):
    restart = np.arange(1.0, g.num_vertices + 1) % 3 if personal else np.ones(g.num_vertices)
    rank = gx.pagerank(
        g, damping=damping, tolerance=tolerance, personalization=restart if personal else None
    )
    assert np.abs(rank - solve(g, damping, restart)).sum() <= rank.info["error_bound"] + 1e-13
    assert rank.info["error_bound"] <= tolerance
    assert rank.sum() == pytest.approx(1, abs=1e-12)


@pytest.mark.parametrize("name", MEDIUM)
def test_large_graphs_agree_with_igraph_on_any_threads(name, on_each_thread_count):
    g = medium(name)
    first, *rest = on_each_thread_count(lambda: gx.pagerank(g))
    assert all(np.array_equal(first, other) for other in rest)
    assert np.abs(first - to_igraph(g).pagerank(weights="weight")).sum() < 1e-6


def test_accuracy_does_not_fall_with_size():
    rank = gx.pagerank(gx.Graph.from_edges([0, 1], [1, 2], num_vertices=20_000))
    assert (rank[:3] / rank[0]).tolist() == pytest.approx([1, 1.85, 2.5725], rel=1e-3)


def test_sinks_do_not_leak_rank():
    assert gx.pagerank(gx.Graph.from_edges(["a"], ["b"])).tolist() == pytest.approx(
        [20 / 57, 37 / 57], abs=1e-6
    )


def test_every_form_of_personalization_agrees():
    g = gx.Graph.from_edges(list("abcd"), list("bcaa")).with_vertex_columns(mass=[2, 0, 0, 2])
    expected = to_igraph(g).personalized_pagerank(reset_vertices=[0, 3])
    for options in (
        {"seeds": ["a", "d", "a"]},
        {"seeds": {"a", "d"}},
        {"seeds": np.array([True, False, False, True])},
        {"personalization": {"a": 5, "d": 5}},
        {"personalization": "mass"},
        {"personalization": pl.col("mass") > 0},
    ):
        assert gx.pagerank(g, **options).tolist() == pytest.approx(expected, abs=1e-6)


def test_a_warm_start_saves_iterations():
    g = medium("road")
    cold = gx.pagerank(g)
    warm = gx.pagerank(g, initial=cold)
    assert warm.info["iterations"] == 1 < cold.info["iterations"]
    assert np.abs(warm - cold).sum() < 1e-6


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"damping": 1.5}, "damping"),
        ({"damping": 1}, "iterations="),
        ({"tolerance": float("nan")}, "tolerance"),
        ({"tolerance": 1e-20}, "rounding"),
        ({"iterations": -1}, "iterations"),
        ({"seeds": [39]}, "seed 39"),
        ({"seeds": []}, "positive"),
        ({"seeds": [1], "personalization": [1, 1]}, "not both"),
        ({"personalization": [1, -1]}, "2 has -1"),
        ({"personalization": [1, None]}, "2 has nan"),
        ({"personalization": [1]}, "2 vertices"),
        ({"weight": [-1.0]}, r"edge 0 \(1 -> 2\) is negative"),
        ({"weight": [np.inf]}, "infinite"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(gx.GraphError, match=message):
        gx.pagerank(gx.Graph.from_edges([1], [2]), **options)


def _shapes():
    random, n = np.random.default_rng(0), 400
    line = np.arange(n)
    return {
        "grid": gx.generators.grid(20, 20, keep=0.7, seed=1),
        "star": gx.Graph.from_edges(np.zeros(n, int), line + 1, directed=False),
        "isolated": gx.Graph.from_edges(*random.integers(20, size=(2, 100)), num_vertices=n),
        "chain": gx.Graph.from_edges(line, line + 1),
        "cycle": gx.Graph.from_edges(line, (line + 1) % n),
        "one way out": gx.Graph.from_edges(line, random.integers(n, size=n)),
    }


@pytest.mark.parametrize("shape", _shapes())
@pytest.mark.parametrize("damping", [0.6, 0.85, 0.99])
@pytest.mark.parametrize("seeded", [False, True])
def test_strides_keep_every_promise(shape, damping, seeded):
    g = _shapes()[shape]
    restart = np.arange(g.num_vertices) == 0 if seeded else np.ones(g.num_vertices)
    for tolerance in (1e-2, 1e-9):
        rank = gx.pagerank(g, damping=damping, tolerance=tolerance, seeds=0 if seeded else None)
        error = np.abs(rank - solve(g, damping, restart.astype(float))).sum()
        assert error <= rank.info["error_bound"] + 1e-13 <= tolerance + 1e-13
        assert rank.min() >= 0
        assert rank.sum() == pytest.approx(1, abs=1e-12)


@pytest.mark.parametrize("shape", ["grid", "star", "isolated"])
def test_strides_take_at_most_half_the_iterations(shape):
    g = _shapes()[shape]
    plain = gx.pagerank(g, iterations=2 * gx.pagerank(g).info["iterations"])
    assert plain.info["error_bound"] > 1e-6
