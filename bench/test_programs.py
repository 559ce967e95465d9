"""Users' programs against the built-in kernels and SciPy, on repeat calls."""

import numpy as np
import pytest
from scipy.sparse import csgraph

import graphcore as gx
from bench.ledger import Target
from bench.peers import ITERATIONS
from bench.peers import graphcore as ours
from bench.peers import scipy as scipy_peer
from bench.processes import python
from bench.timing import least_time
from examples import rank_and_components, shortest_paths
from graphcore.graph.weights import AUTO, resolve_weights
from graphcore.kernels.reduce import Sum, reduce_values

RATIO = "Ratio of times"
NEW_PROGRAMS = {
    "aggregate_messages": "gx.aggregate_messages(g, lambda t: t.src.id * t.edge.weight)",
    "gather_sum_apply": "paths.as_gather_sum_apply(g, 0)",
    "pregel": "paths.as_vertex_program(g, 0)",
}


def repeat_time(call):
    result = call()
    return least_time(call), result


def test_aggregate_messages(ledger, work):
    x, matrix = np.random.default_rng(0).random(work.n), work.once(scipy_peer.weighted_matrix)
    g = ours.fresh(work, weighted=True).with_vertex_columns(x=x)
    tiles, weights = g.csr.tiling.tiles, resolve_weights(g, AUTO).in_tiles(g.csr)
    program, total = repeat_time(
        lambda: gx.aggregate_messages(g, lambda t: t.src.x * t.edge.weight)
    )
    built_in, _ = repeat_time(lambda: reduce_values(tiles, Sum(), x, weights))
    peer, expected = repeat_time(lambda: matrix @ x)
    np.testing.assert_allclose(total, expected)
    ratio = program / built_in
    ledger.put(RATIO, "`aggregate_messages` / built-in", work.name, ratio, Target(most=1.2))
    ratio = peer / program
    ledger.put(RATIO, "SciPy's `A @ x` / `aggregate_messages`", work.name, ratio, Target(mean=2))


def test_pagerank(ledger, work):
    g = ours.fresh(work)
    built_in, expected = repeat_time(lambda: gx.pagerank(g, iterations=ITERATIONS))
    for name, target, program, error in (
        (
            "gather_sum_apply",
            Target(most=1.5),
            rank_and_components.pagerank_by_gathering,
            2 * 0.85**ITERATIONS,
        ),
        ("pregel", Target(most=4), rank_and_components.pagerank_by_supersteps, 1e-12),
    ):
        seconds, rank = repeat_time(lambda program=program: program(g, ITERATIONS))
        assert np.abs(rank - expected).sum() < error
        ledger.put(RATIO, f"PageRank by `{name}` / built-in", work.name, seconds / built_in, target)


def test_shortest_paths(ledger, work):
    if work.name == "road" and work.n > 10**5:
        pytest.skip("thousands of synchronous rounds are the wrong method for a road network")
    g, matrix, source = (
        ours.fresh(work, weighted=True),
        work.once(scipy_peer.weighted_matrix),
        work.sources[0],
    )
    peer, expected = repeat_time(lambda: csgraph.dijkstra(matrix, indices=source))
    start = np.where(g.ids == source, 0, np.inf)
    programs = {
        "gather_sum_apply": lambda: gx.gather_sum_apply(
            g, start, lambda t: t.src.state + t.edge.weight, "min", lambda state, m: min(state, m)
        ),
        "pregel": lambda: shortest_paths.as_vertex_program(g, source),
    }
    for name, program in programs.items():
        seconds, distances = repeat_time(program)
        np.testing.assert_array_equal(distances, expected)
        ledger.put(RATIO, f"SciPy's Dijkstra / `{name}`", work.name, peer / seconds, Target(1))


@pytest.mark.parametrize("name", NEW_PROGRAMS)
def test_compiling_a_new_program(ledger, name):
    """The first program of a process, which also pays for loading Numba's compiler."""
    script = f"""if True:
        import time, graphcore as gx, examples.shortest_paths as paths
        g = gx.generators.grid(100, 100, weighted=True)
        gx.pagerank(g), gx.pregel, gx.gather_sum_apply
        start = time.perf_counter()
        {NEW_PROGRAMS[name]}
        print(time.perf_counter() - start)
    """
    seconds = min(float(python("-c", script)) for _ in range(2))
    assert seconds > 0
    ledger.put("Compiling a new program", f"`{name}`", "Seconds", seconds)
