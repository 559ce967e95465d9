"""Every function on a tiny graph, on odd shapes, and at ten times the size."""

import functools
import inspect
import sys

import networkx as nx
import numpy as np
import pytest

import graphcore as gx
from bench.calls import CALLS, Call
from bench.ledger import Target
from bench.processes import peak_rise
from bench.shapes import SHAPES, USUAL_EDGES, built
from bench.timing import least_time, timed

QUICK_SECONDS = 300e-6
# How many times fewer edges a call gets that is not linear.
SHRINK = 256
# The files' module times the first two, and the others do no work on a graph.
NOT_HERE = {"read", "write", "register_format", "get_threads", "set_threads"}
# NumPy's own gather shows what leaving the cache costs on this machine.
GATHER = Call(lambda g, values: values.take(g.topology.src), given=lambda g: [g.degrees() * 1.0])
JOBS = {"(a bare gather)": GATHER, "from_edges": None, **CALLS}


def test_no_function_is_left_out():
    functions = {name for name in gx.__all__ if inspect.isfunction(getattr(gx, name))}
    assert functions - NOT_HERE <= CALLS.keys()


@pytest.mark.parametrize("name", CALLS)
def test_a_tiny_graph(ledger, name):
    call, other = CALLS[name], nx.gnm_random_graph(25, 100, seed=0)
    other = nx.DiGraph(list(other.edges)) if call.directed else other
    weights = dict(zip(other.edges, np.linspace(1, 3, 100), strict=True))
    nx.set_edge_attributes(other, weights, "weight")
    graph = gx.from_networkx(other)
    ours = functools.partial(call.ours, graph, *call.given(graph))
    assert ours() is not None
    theirs = least_time(lambda: call.networkx(other), 30) if call.networkx else 0
    seconds, allowed = least_time(ours, 100), max(QUICK_SECONDS, theirs)
    ledger.put("Each function", name, "Tiny (µs)", 1e6 * seconds, remark=f"/ {1e6 * allowed:,.0f}")
    ledger.put("Each function", name, "Tiny / allowed", seconds / allowed, Target(most=1))


def measure(name, shape, m):
    """Give the nanoseconds and the peak bytes for each edge, on fresh graphs."""
    call = JOBS[name] or Call(lambda _: built(shape, m))
    size, times, peak = m if call.linear else m // SHRINK, [], 0
    # A second round, unless the first was long, since a new shape may need a new kernel.
    while not times or (len(times) < 2 and times[0] < 2.5) or (len(times) < 3 and sum(times) < 0.2):
        graph = built(shape, size, call.directed)
        run = functools.partial(
            timed, functools.partial(call.ours, graph, *call.given(graph)), times
        )
        result, rise = peak_rise(run)
        assert result is not None
        peak = max(peak, rise)
    return 1e9 * min(times) / graph.num_edges, peak / graph.num_edges


@pytest.fixture(scope="module")
def edges(pytestconfig):
    if sys.platform != "linux":
        pytest.skip("peak memory is read from Linux")
    return USUAL_EDGES[pytestconfig.getoption("--size")]


@pytest.mark.parametrize("name", JOBS)
@pytest.mark.parametrize("shape", SHAPES)
def test_a_shape(ledger, edges, shape, name):
    try:
        time = measure(name, shape, edges // 2)[0]
    except gx.ConvergenceError:
        pytest.skip("it says that it cannot converge here")
    ledger.put("Nanoseconds an edge", name, shape, time)


@pytest.mark.parametrize("name", JOBS)
def test_ten_times_the_size(ledger, edges, name):
    (baseline, _), (time, peak) = (measure(name, "random", m) for m in (edges, 10 * edges))
    is_linear = JOBS[name] is None or (JOBS[name].linear and JOBS[name] is not GATHER)
    enter = functools.partial(ledger.put, "Each function", name)
    enter("Tenfold (ns an edge)", time)
    enter("Tenfold / usual", time / baseline, Target(most=2 if is_linear else None))
    enter("Peak (bytes an edge)", peak)
