"""The linear-time functions on a tiny graph, at ten times the size, and on odd shapes."""

import functools
import tracemalloc

import networkx as nx
import numpy as np
import polars as pl
import pytest

import graphcore as gx
from bench.ledger import ledger
from bench.timing import least_time, timed

USUAL_EDGES = {"small": 20_000, "usual": 1_600_000, "large": 16_000_000}
QUICK_SECONDS = 300e-6


def _random(m, n):
    return np.random.default_rng(0).integers(n, size=(2, m))


def _shuffled(count):
    return np.random.default_rng(0).permutation(count)


SHAPES = {
    "random": lambda m: _random(m, m // 8),
    "tenfold": lambda m: _random(10 * m, 10 * m // 8),
    "star": lambda m: (np.zeros(m, int), 1 + _shuffled(m)),
    "chain": lambda m: ((order := _shuffled(m + 1))[:-1], order[1:]),
    "dense": lambda m: np.triu_indices(int((2 * m) ** 0.5), 1),
    "isolated": lambda m: _random(m, m // 8) * 32,
    "text ids": lambda m: ["id-" + pl.Series(own).cast(pl.String) for own in _random(m, m // 8)],
    "wide weights": lambda m: _random(m, m // 8),
}


def _first(g):
    return g.index.key(g.topology.src[0])


def _halves(g):
    return np.arange(g.num_vertices) % 2


# Our call, and NetworkX's where it has one.
CALLS = {
    "degrees": (lambda g: g.degrees(), lambda h: dict(h.degree)),
    "pagerank": (gx.pagerank, nx.pagerank),
    "bfs": (lambda g: gx.bfs(g, _first(g)), lambda h: nx.shortest_path_length(h, 0)),
    "shortest_paths": (
        lambda g: gx.shortest_paths(g, _first(g)),
        lambda h: nx.single_source_dijkstra_path_length(h, 0),
    ),
    "path_between": (
        lambda g: gx.path_between(g, _first(g), g.index.key(g.topology.dst[-1])),
        None,
    ),
    "connected_components": (gx.connected_components, lambda h: list(nx.connected_components(h))),
    "label_propagation": (
        gx.label_propagation,
        lambda h: list(nx.community.asyn_lpa_communities(h)),
    ),
    "louvain": (gx.louvain, nx.community.louvain_communities),
    "leiden": (gx.leiden, nx.community.louvain_communities),
    "modularity": (
        lambda g: gx.modularity(g, _halves(g)),
        lambda h: nx.community.modularity(h, [set(h)]),
    ),
    "triangle_count": (gx.triangle_count, nx.triangles),
    "clustering": (gx.clustering, nx.clustering),
    "core_number": (gx.core_number, None),
    "bridges": (gx.bridges, lambda h: list(nx.bridges(h))),
    "articulation_points": (gx.articulation_points, None),
    "minimum_spanning_forest": (gx.minimum_spanning_forest, nx.minimum_spanning_tree),
    "find_cycle": (gx.find_cycle, None),
    "assortativity": (gx.assortativity, nx.degree_assortativity_coefficient),
    "betweenness": (
        lambda g: gx.betweenness(g, samples=4),
        lambda h: nx.betweenness_centrality(h, 4, weight="weight"),
    ),
    "random_walks": (lambda g: gx.random_walks(g, 4), None),
    "aggregate_messages": (lambda g: gx.aggregate_messages(g, lambda t: t.edge.weight), None),
    "filter_edges": (lambda g: g.filter_edges(pl.col("weight") > 2), lambda h: h.copy()),
    "filter_vertices": (
        lambda g: g.filter_vertices(_halves(g) == 0),
        lambda h: h.subgraph(range(12)).copy(),
    ),
    "simplify": (lambda g: g.simplify("min"), nx.Graph),
    "contract": (
        lambda g: g.contract(_halves(g)),
        lambda h: nx.quotient_graph(h, lambda u, v: (u - v) % 2 == 0),
    ),
    "union": (lambda g: g.union(g), lambda h: nx.compose(h, h)),
    "largest_component": (gx.largest_component, None),
    "to_scipy": (lambda g: g.to_scipy(parallel="sum"), nx.to_scipy_sparse_array),
    "edges": (lambda g: g.edges, None),
    "top": (lambda g: g.degrees().top(), None),
    "a count by Cypher": (
        lambda g: gx.query(g, "MATCH (a)--(b) WHERE a.id < b.id RETURN count(*)"),
        None,
    ),
}


@functools.lru_cache(1)
def edges_of(shape, m):
    src, dst = SHAPES[shape](m)
    spread = 9 if shape == "wide weights" else 0.3
    weight = 2 * 10 ** np.random.default_rng(1).uniform(-spread, spread, len(src))
    return src, dst, {"weight": weight, "num_vertices": 4 * m if shape == "isolated" else None}


def built(shape, m):
    src, dst, options = edges_of(shape, m)
    graph = gx.Graph.from_edges(src, dst, directed=False, **options)
    assert len(graph.csr.indices) == 2 * len(src)
    return graph


@pytest.mark.parametrize("name", CALLS)
def test_a_tiny_graph(name):
    other = nx.gnm_random_graph(25, 100, seed=0)
    nx.set_edge_attributes(
        other, dict(zip(other.edges, np.linspace(1, 3, 100), strict=True)), "weight"
    )
    graph, (ours, theirs) = gx.from_networkx(other), CALLS[name]
    assert ours(graph) is not None
    allowed = max(QUICK_SECONDS, least_time(lambda: theirs(other), 30) if theirs else 0)
    seconds = least_time(lambda: ours(graph), 100)
    ledger.cell("a warm call on 100 edges (µs)", name, "ours", 1e6 * seconds)
    ledger.cell("a warm call on 100 edges (µs)", name, "allowed", 1e6 * allowed)


@pytest.mark.parametrize("name", ["construction", *CALLS])
@pytest.mark.parametrize("shape", SHAPES)
def test_a_shape(pytestconfig, shape, name):
    m, times = USUAL_EDGES[pytestconfig.getoption("--size")], []
    call = CALLS[name][0] if name in CALLS else lambda _: built(shape, m)
    while len(times) < 3 and sum(times) < 2:
        graph = built(shape, m)
        assert timed(functools.partial(call, graph), times) is not None
    ledger.cell("nanoseconds for each edge", name, shape, 1e9 * min(times) / graph.num_edges)
    if shape == "random":
        graph = built(shape, m)
        tracemalloc.start()
        call(graph)
        ledger.cell(
            "nanoseconds for each edge",
            name,
            "peak bytes in NumPy",
            tracemalloc.get_traced_memory()[1] / m,
        )
        tracemalloc.stop()
