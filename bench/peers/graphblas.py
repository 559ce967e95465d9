import graphblas as gb
import numpy as np

import graphcore as gx
from bench.peers import ITERATIONS, LAST_CHANGE
from bench.peers.scipy import power_iteration

gb.ss.config["nthreads"] = gx.get_threads()


def matrix(work, weight=None):
    ends = np.concatenate([work.src, work.dst]), np.concatenate([work.dst, work.src])
    values = True if weight is None else np.concatenate([weight, weight])
    return gb.Matrix.from_coo(*ends, values, nrows=work.n, ncols=work.n).wait()


def weighted_matrix(work):
    return matrix(work, work.weight)


def construction(work):
    return lambda: matrix(work), lambda built: built.nvals // 2


def pagerank(work, iterations=ITERATIONS, last_change=0):
    a = work.once(matrix)
    degrees = np.bincount(np.concatenate([work.src, work.dst]), minlength=work.n)

    def multiply(x):
        total = gb.Vector.from_scalar(0.0, work.n)
        total(gb.binary.plus) << gb.semiring.plus_second["FP64"](a @ gb.Vector.from_dense(x))
        return total.to_dense()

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
