import numpy as np

import graphcore as gx
from bench.peers import ITERATIONS, TOLERANCE


def fresh(work, *, weighted=False):
    graph = gx.Graph.from_edges(
        work.src,
        work.dst,
        directed=False,
        num_vertices=work.n,
        weight=work.weight if weighted else None,
    )
    for adjacency in (graph.csr, graph.csc):
        assert len(adjacency.indices) == len(adjacency.edge_ids)
    return graph


def construction(work):
    return lambda: fresh(work), lambda graph: graph.num_edges


def pagerank(work):
    graph = fresh(work)
    return lambda: gx.pagerank(graph, iterations=ITERATIONS), np.asarray


def pagerank_to_tolerance(work):
    graph = fresh(work)
    return lambda: gx.pagerank(graph, tolerance=TOLERANCE), np.asarray


def bfs(work, source):
    graph = fresh(work)
    return lambda: gx.bfs(graph, source), np.asarray


def shortest_paths(work, source):
    graph = fresh(work, weighted=True)
    return lambda: gx.shortest_paths(graph, source), np.asarray


def components(work):
    graph = fresh(work)
    return lambda: gx.connected_components(graph), np.asarray


def label_propagation(work):
    graph = fresh(work)
    return lambda: gx.label_propagation(graph), np.asarray


def leiden(work):
    graph = fresh(work)
    return lambda: gx.leiden(graph), np.asarray
