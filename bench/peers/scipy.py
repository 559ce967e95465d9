import numpy as np
from scipy import sparse
from scipy.sparse import csgraph, linalg

from bench.peers import (
    DAMPING,
    ITERATIONS,
    LAST_CHANGE,
    SEED_SETS,
    SOURCES,
    SPECTRAL_TOLERANCE,
)
from bench.workloads import katz_alpha, some_vertices


def matrix(work, weight=None):
    data = np.ones(len(work.src)) if weight is None else weight
    if work.directed:
        ends = (work.src.astype(np.int32), work.dst.astype(np.int32))
        return sparse.csr_array((data, ends), shape=(work.n, work.n))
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


strong_components = components


def spanning_forest(work):
    upper = sparse.triu(work.once(weighted_matrix), format="csr")
    return lambda: csgraph.minimum_spanning_tree(upper), lambda tree: tree.sum()


def leading_vector(multiply, n):
    """ARPACK around any routine that multiplies by a symmetric matrix."""
    operator = linalg.LinearOperator((n, n), multiply, dtype=float)
    found = linalg.eigsh(operator, 1, which="LA", v0=np.ones(n), tol=SPECTRAL_TOLERANCE)
    return np.abs(found[1].ravel())


def eigenvector(work):
    a = work.once(matrix)
    return lambda: leading_vector(a.dot, work.n), np.asarray


def hits(work):
    a = work.once(matrix)
    return lambda: leading_vector(lambda x: a.T @ (a @ x), work.n), np.asarray


def katz_series(multiply, n, alpha):
    scores, term = np.ones(n), np.ones(n)
    while term.max() > SPECTRAL_TOLERANCE:
        term = alpha * multiply(term)
        scores += term
    return scores


def katz(work):
    a, alpha = work.once(matrix), work.once(katz_alpha)
    return lambda: katz_series(a.dot, work.n, alpha), np.asarray


def personalized_pagerank(work):
    a, seeds = work.once(matrix), (some_vertices(work, SEED_SETS), np.arange(SEED_SETS))

    def run():
        walk, ranks = a / np.maximum(np.diff(a.indptr), 1) * DAMPING, np.zeros((work.n, SEED_SETS))
        walk, ranks[seeds] = walk.tocsr(), 1
        while True:
            previous, ranks = ranks, walk @ ranks
            ranks[seeds] += 1 - DAMPING
            if np.abs(ranks - previous).sum(axis=0).max() <= LAST_CHANGE:
                return ranks

    return run, np.asarray


def distance_matrix(work):
    a, sources = work.once(weighted_matrix), some_vertices(work, SOURCES)
    return lambda: csgraph.dijkstra(a, indices=sources), np.asarray


def adjacency_products(work):
    a, vector = work.once(matrix), np.arange(work.n, dtype=float)
    return lambda: [a @ vector for _ in range(ITERATIONS)][-1], np.asarray
