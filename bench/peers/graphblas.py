import graphblas as gb
import numpy as np

import graphcore as gx
from bench.peers import BEST, ITERATIONS, LAST_CHANGE
from bench.peers.scipy import katz_series, leading_vector, power_iteration
from bench.workloads import katz_alpha

gb.ss.config["nthreads"] = gx.get_threads()


def matrix(work, weight=None):
    ends = np.concatenate([work.src, work.dst]), np.concatenate([work.dst, work.src])
    ends = (work.src, work.dst) if work.directed else ends
    values = True if weight is None else np.concatenate([weight, weight])
    return gb.Matrix.from_coo(*ends, values, nrows=work.n, ncols=work.n).wait()


def weighted_matrix(work):
    return matrix(work, work.weight)


def construction(work):
    return lambda: matrix(work), lambda built: built.nvals // 2


def _product(a):
    def multiply(x):
        total = gb.Vector.from_scalar(0.0, a.nrows)
        total(gb.binary.plus) << gb.semiring.plus_second["FP64"](a @ gb.Vector.from_dense(x))
        return total.to_dense()

    return multiply


def pagerank(work, iterations=ITERATIONS, last_change=0):
    multiply = _product(work.once(matrix))
    degrees = np.bincount(np.concatenate([work.src, work.dst]), minlength=work.n)
    return lambda: power_iteration(multiply, degrees, iterations, last_change), np.asarray


def pagerank_to_tolerance(work):
    return pagerank(work, 1000, LAST_CHANGE)


def _dense(vector):
    return vector.to_dense(fill_value=np.inf, dtype=float)


def bfs(work, source):
    a = work.once(matrix)

    def run():
        levels, frontier = gb.Vector(int, work.n), gb.Vector(bool, work.n)
        frontier[source], level = True, 0
        while frontier.nvals:
            levels(frontier.S) << level
            # Push from a small frontier and pull into a large one, as LAGraph does.
            step = frontier @ a if frontier.nvals < work.n / 100 else a @ frontier
            frontier(~levels.S, replace=True) << gb.semiring.any_pair[bool](step)
            level += 1
        return levels

    return run, _dense


def triangles(work):
    a = work.once(matrix)

    def run():
        lower = gb.select.tril(a).new()
        counts = gb.semiring.plus_pair[int](lower @ lower.T).new(mask=lower.S)
        at_apex = gb.semiring.plus_pair[int](lower.T @ lower).new(mask=lower.S)
        parts = (counts.reduce_rowwise(), counts.reduce_columnwise(), at_apex.reduce_columnwise())
        return sum(own.new().to_dense(fill_value=0) for own in parts)

    return run, np.asarray


def eigenvector(work):
    multiply = _product(work.once(matrix))
    return lambda: leading_vector(multiply, work.n), np.asarray


def hits(work):
    forward, backward = _product(work.once(matrix)), _product(work.once(matrix).T.new())
    return lambda: leading_vector(lambda x: backward(forward(x)), work.n), np.asarray


def katz(work):
    multiply, alpha = _product(work.once(matrix)), work.once(katz_alpha)
    return lambda: katz_series(multiply, work.n, alpha), np.asarray


def most_similar(work):
    a = work.once(matrix)

    def run():
        shared = gb.select.offdiag(gb.semiring.plus_pair[float](a @ a)).new()
        degrees = a.reduce_rowwise(gb.agg.count).new(float).diag()
        sizes = gb.semiring.any_plus(gb.semiring.any_first(degrees @ shared) @ degrees).new()
        scores = gb.binary.truediv(shared & gb.binary.minus(sizes & shared)).new()
        return scores.ss.compactify("largest", BEST)

    return run, lambda best: best.reduce_scalar().value


def adjacency_products(work):
    multiply, vector = _product(work.once(matrix)), np.arange(work.n, dtype=float)
    return lambda: [multiply(vector) for _ in range(ITERATIONS)][-1], np.asarray
