from collections import Counter

import numpy as np
import pytest
from hypothesis import given

import graphcore as gx
from graphcore.graph.weights import AUTO, resolve_weights
from graphcore.kernels.mode import weighted_mode
from graphcore.kernels.reduce import Max, Min, Sum, reduce_values
from graphcore.kernels.rows import Rows
from graphcore.kernels.tiles import MANY_SENDERS, Tiling
from tests.support import MEDIUM, medium, multigraphs, weights_of

REDUCTIONS = [(Sum(), np.add), (Min(), np.minimum), (Max(), np.maximum)]


def arcs(g, both_ways):
    src, dst, weights = g.topology.src, g.topology.dst, weights_of(g)
    return (
        (np.r_[src, dst], np.r_[dst, src], np.r_[weights, weights])
        if both_ways
        else (src, dst, weights)
    )


def reduce(g, how, values):
    return reduce_values(g.csr.tiling.tiles, how, values, resolve_weights(g, AUTO).in_tiles(g.csr))


def check(g):
    values = np.random.default_rng(1).random(g.num_vertices)
    src, dst, weights = arcs(g, not g.directed)
    for how, ufunc in REDUCTIONS:
        expected = np.full(g.num_vertices, how.identity)
        ufunc.at(expected, dst, values[src] * weights)
        np.testing.assert_allclose(reduce(g, how, values), expected, rtol=1e-11)


@given(multigraphs())
def test_reductions_match_numpy(g):
    check(g)


@pytest.mark.parametrize("name", MEDIUM)
def test_large_reductions_match_numpy(name):
    check(medium(name))


def test_split_blocks_give_the_same_bits_on_any_threads(on_each_thread_count):
    random = np.random.default_rng(0)
    src, dst = random.integers(5000, size=10**6), random.integers(3, size=10**6)
    g = type(medium("road")).from_edges(src, dst, weight=random.random(10**6))
    assert np.diff(g.csr.tiling.tiles.first_piece).max() > 1
    check(g)
    first, *rest = on_each_thread_count(lambda: reduce(g, Sum(), np.sqrt(np.arange(5000.0))))
    assert all(np.array_equal(first, other) for other in rest)


@pytest.mark.parametrize("directed", [True, False])
def test_the_larger_blocks_of_many_senders(directed):
    random, n = np.random.default_rng(0), MANY_SENDERS + 12345
    ends, weight = random.integers(n, size=(2, 10**5)), random.random(10**5)
    g = gx.Graph.from_edges(*ends, num_vertices=n, directed=directed, weight=weight)
    assert g.csr.tiling.tiles.block_bits > g.csr.tiling.tiles.sender_bits
    check(g)


def test_rows_may_have_gaps_and_other_columns():
    rows = Rows(np.array([4, 0]), np.array([6, 1]), np.array([2, 9, 9, 9, 0, 2], np.int32))
    totals = reduce_values(Tiling(rows, 3).tiles, Sum(), np.array([1.0, 10.0]))
    assert totals.tolist() == [1, 0, 11]


@given(multigraphs())
def test_the_mode_matches_counting(g):
    n, both = g.num_vertices, g.topology.both
    labels = (np.arange(n, dtype=np.int32) * 7) % 4 - 1
    votes = [Counter() for _ in range(n)]
    for u, v, weight in zip(*arcs(g, True), strict=True):
        if u != v and labels[u] >= 0 and weight:
            votes[v][labels[u]] += weight
    expected = [min(tally, key=lambda k: (-tally[k], k), default=-1) for tally in votes]
    modes = weighted_mode(both.rows, resolve_weights(g, AUTO).in_rows(both), labels, 3)
    assert modes.tolist() == expected
