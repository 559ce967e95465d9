"""Construction and the main algorithms on the usual Kronecker graph, and on ten times its edges."""

import functools
import sys

import numpy as np
import pytest

import graphcore as gx
from bench.ledger import Target
from bench.processes import peak_rise
from bench.timing import timed
from bench.workloads import SIZES

JOBS = {
    "pagerank": lambda g, _: gx.pagerank(g, weight=None),
    "bfs": gx.bfs,
    "shortest_paths": gx.shortest_paths,
    "components": lambda g, _: gx.connected_components(g),
    "label_propagation": lambda g, _: gx.label_propagation(g, weight=None),
    "leiden": lambda g, _: gx.leiden(g, weight=None),
}


def measure(scale, edge_factor, seed):
    """Give each job's nanoseconds and peak bytes for each edge, and the number of edges."""
    made = gx.generators.kronecker(scale, edge_factor, seed=seed).topology
    weight = np.random.default_rng(seed).integers(1, 256, made.num_edges).astype(float)

    def construct():
        ends, n = (made.src, made.dst), made.num_vertices
        graph = gx.Graph.from_edges(*ends, directed=False, num_vertices=n, weight=weight)
        assert len(graph.csr.indices) == len(graph.csr.edge_ids)
        return graph

    found = {}
    for name, job in {"construction": None, **JOBS}.items():
        graph, times = job and construct(), []
        call = functools.partial(job, graph, int(made.src[0])) if job else construct
        peak = peak_rise(functools.partial(timed, call, times))[1]
        found[name] = 1e9 * times[0] / made.num_edges, peak / made.num_edges
        del graph, call
    return found, made.num_edges


@pytest.mark.skipif(sys.platform != "linux", reason="peak memory is read from Linux")
def test_ten_times_the_edges(ledger, pytestconfig):
    scale, seed = SIZES[pytestconfig.getoption("--size")][0], pytestconfig.getoption("--seed")
    measure(min(scale, 17), 16, seed)
    (usual, few), (tenfold, many) = measure(scale, 16, seed), measure(scale + 3, 20, seed)
    assert many > 9 * few
    for name, (time, peak) in tenfold.items():
        enter = functools.partial(ledger.put, "At ten times the edges", name)
        enter(f"{few / 1e6:.0f}M (ns an edge)", usual[name][0])
        enter(f"{many / 1e6:.0f}M (ns an edge)", time)
        enter("Ratio", time / usual[name][0], Target(most=2))
        enter("Peak (bytes an edge)", peak)
