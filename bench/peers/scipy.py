import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from bench.peers import DAMPING, ITERATIONS, LAST_CHANGE


def matrix(work, weight=None):
    data = np.ones(len(work.src)) if weight is None else weight
    ends = (
        np.concatenate([work.src, work.dst], dtype=np.int32),
        np.concatenate([work.dst, work.src], dtype=np.int32),
    )
    return sparse.csr_array((np.concatenate([data, data]), ends), shape=(work.n, work.n))


def weighted_matrix(work):
    return matrix(work, work.weight)


def construction(work):
    return lambda: matrix(work), lambda built: built.nnz // 2


def power_iteration(multiply, degrees, iterations, last_change):
    """PageRank around any routine that multiplies by the adjacency matrix."""
    n, sinks = len(degrees), np.flatnonzero(degrees == 0)
    factors, rank = DAMPING / np.maximum(degrees, 1), np.full(n, 1 / n)
    for _ in range(iterations):
        previous, rank = rank, multiply(rank * factors)
        rank += (1 - DAMPING + DAMPING * previous[sinks].sum()) / n
        if last_change and np.abs(rank - previous).sum() <= last_change:
            break
    return rank


def pagerank(work, iterations=ITERATIONS, last_change=0):
    a = work.once(matrix)
    return lambda: power_iteration(a.dot, np.diff(a.indptr), iterations, last_change), np.asarray


def pagerank_to_tolerance(work):
    return pagerank(work, 1000, LAST_CHANGE)


def bfs(work, source):
    a = work.once(matrix)

    def hops(result):
        order, parents = result
        tree = sparse.csr_array((np.ones(len(order) - 1), (parents[order[1:]], order[1:])), a.shape)
        return csgraph.dijkstra(tree, indices=source)

    # The matrix is symmetric already, and directed=True spares SciPy a transpose.
    return lambda: csgraph.breadth_first_order(a, source, directed=True), hops


def shortest_paths(work, source):
    a = work.once(weighted_matrix)
    return lambda: csgraph.dijkstra(a, directed=True, indices=source), np.asarray


def components(work):
    a = work.once(matrix)
    # On a symmetric matrix the strong components are the same, and need no transpose.
    return lambda: csgraph.connected_components(a, connection="strong"), lambda result: result[1]
