"""PageRank by power iteration on the tiled reduction.

Only each vertex's share, its rank divided by its out-weight, is stored. The update of a block
of vertices is fused with its reduction, so an iteration is one pass over memory.
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from graphcore.algorithms.dispatch import algorithm
from graphcore.arguments import real_number, whole_number
from graphcore.errors import ConvergenceError, InputError
from graphcore.graph.graph import Graph
from graphcore.graph.values import VertexValues, select
from graphcore.graph.weights import AUTO, WeightLike, resolve_weights
from graphcore.kernels.arrays import Array, Floats
from graphcore.kernels.compile import functor, kernel
from graphcore.kernels.reduce import Reducer
from graphcore.kernels.rows import row_sums, weight_at
from graphcore.progress import progress_bar

# Stands for "every vertex alike" where a distribution is expected.
_UNIFORM: Floats = np.empty(0)
# A sink's divisor. Its share is never sent, so the sign is free to mark it.
_SINK = -1.0
# The L1 error that rounding can add in one iteration, for ranks that sum to 1.
_ROUNDING = 4 * float(np.finfo(np.float64).eps)
_SPARE_ITERATIONS = 10
_MAX_ITERATIONS = 10**7


@algorithm
def pagerank(
    graph: Graph,
    *,
    damping: float = 0.85,
    tolerance: float = 1e-6,
    iterations: int | None = None,
    seeds: Any = None,
    personalization: Any = None,
    initial: Any = None,
    weight: WeightLike = AUTO,
    progress: bool = False,
) -> VertexValues:
    """Rank vertices by how often a random walk with restarts is at each. Ranks sum to 1.

    The walk follows out-edges in proportion to their weights. Parallel edges add up, and an
    undirected edge, a loop too, can be taken from either end. From a vertex without out-weight
    it restarts.

    Parameters
    ----------
    graph : Graph
    damping : float
        The probability of following an edge rather than restarting.
    tolerance : float
        A bound on the L1 distance from the exact ranks, whatever the size of the graph.
    iterations : int, optional
        Run exactly this many iterations instead, as LDBC Graphalytics does.
    seeds : id or ids, optional
        Restart only at these vertices, each alike.
    personalization : array_like, dict, column name or VertexValues, optional
        Restart in proportion to these weights. Ids that a dict leaves out get none.
    initial : array_like, dict, column name or VertexValues, optional
        Ranks to start from, such as an earlier result.
    weight : str, array_like, expression or None
        By default the ``weight`` column, if there is one. Weights must not be negative.
    progress : bool
        Show a progress bar on stderr.

    Returns
    -------
    VertexValues
        ``info`` has the ``iterations``, the ``error_bound`` reached and the ``weight`` used.

    Raises
    ------
    ConvergenceError
        If rounding keeps the ranks from coming within `tolerance`.

    Examples
    --------
    >>> g = gx.Graph.from_edges(["a"], ["b"])
    >>> gx.pagerank(g).round(4).to_dict()
    {'a': 0.3509, 'b': 0.6491}
    >>> gx.pagerank(g, seeds="b").to_dict()
    {'a': 0.0, 'b': 1.0}
    """
    damping = real_number("damping", damping, 0, 1)
    tolerance = real_number("tolerance", tolerance, 0)
    fixed = iterations is not None
    limit = whole_number("iterations", iterations) if fixed else iteration_limit(damping, tolerance)
    weights = resolve_weights(graph, weight, strengths=True)
    restart = _restart_distribution(graph, seeds, personalization)
    start = restart if initial is None else _distribution(graph, initial, "initial")

    n, adjacency = graph.num_vertices, graph.csr
    divisors = row_sums(adjacency.rows, weights.in_rows(adjacency))
    shares, next_shares = np.empty(n), np.empty(n)
    sink_rank = _start(start, divisors, shares)
    reducer = Reducer(adjacency.tiling.tiles)
    sums = np.zeros((adjacency.tiling.num_blocks, 2))
    walk = (weights.in_tiles(adjacency), divisors, restart, damping)
    done, bound = 0, 2.0 if n else 0.0
    with progress_bar(progress, "PageRank") as report:
        while n and done < limit and (fixed or bound > tolerance):
            restarting = 1 - damping + damping * sink_rank
            reducer.run(_PowerStep(shares, next_shares, *walk, restarting, sums))
            change, sink_rank = sums.sum(axis=0).tolist()
            shares, next_shares, done = next_shares, shares, done + 1
            # Each iteration contracts the error by `damping`, so what is left is a geometric tail.
            bound = (damping * change + _ROUNDING) / (1 - damping) if damping < 1 else 2.0
            if not math.isfinite(change):
                raise ConvergenceError("the weights overflow 64-bit floats; rescale them")
            report(done / limit if fixed else math.log(bound / 2) / math.log(tolerance / 2.1))
    if not fixed and bound > tolerance:
        raise unmet(bound, tolerance)
    ranks = np.multiply(shares, divisors, out=shares)
    info = {"iterations": done, "error_bound": bound, "weight": weights.name}
    return VertexValues.on(graph.index, ranks, "pagerank", **info)


def unmet(bound: float, tolerance: float) -> ConvergenceError:
    """Make the error for a bound that stays above the tolerance."""
    return ConvergenceError(
        f"rounding holds PageRank's error bound at {bound:.1e}, above the tolerance "
        f"{tolerance:g}; pass a larger tolerance, or iterations= to pagerank"
    )


def iteration_limit(damping: float, tolerance: float) -> int:
    """Give a count after which only rounding can keep the bound above the tolerance."""
    if damping == 1 or tolerance == 0:
        raise InputError("damping=1 or tolerance=0 can never be met; pass iterations= instead")
    if damping == 0:
        return 1
    wanted = max(min(tolerance, 1) * (1 - damping), _ROUNDING) / 8
    limit = math.ceil(math.log(wanted) / math.log(damping)) + _SPARE_ITERATIONS
    return min(limit, _MAX_ITERATIONS)


def _restart_distribution(graph: Graph, seeds: Any, personalization: Any) -> Floats:
    if seeds is None:
        if personalization is None:
            return _UNIFORM
        return _distribution(graph, personalization, "personalization")
    if isinstance(seeds, Mapping):
        raise InputError("seeds= takes ids; pass weights by id as personalization=")
    if personalization is not None:
        raise InputError("pass either seeds= (ids) or personalization= (weights by id), not both")
    chosen = np.zeros(graph.num_vertices)
    chosen[select(seeds, graph.index, "seed")] = 1
    return _distribution(graph, chosen, "seeds")


def _distribution(graph: Graph, values: Any, name: str) -> Floats:
    mass = graph.vertex_numbers(values, name, absent=0.0)
    wrong = ~(np.isfinite(mass) & (mass >= 0))
    if wrong.any():
        at = int(wrong.argmax())
        raise InputError(
            f"{name} must be finite and not negative: {graph.index.key(at)!r} has {mass[at]}"
        )
    if len(mass) and not mass.any():
        raise InputError(f"{name} must give some vertex a positive weight")
    mass = mass / mass.max(initial=0)
    return mass / mass.sum()  # type: ignore[no-any-return]


@kernel
def _start(ranks: Floats, divisors: Floats, shares: Floats) -> float:
    """Mark the sinks, fill in the first shares, and give the rank that the sinks hold."""
    sink_rank, uniform = 0.0, 1.0 / len(shares)
    for v in range(len(shares)):
        rank = ranks[v] if len(ranks) else uniform
        sink_rank += rank if divisors[v] == 0 else 0.0
        divisors[v] = _SINK if divisors[v] == 0 else divisors[v]
        shares[v] = rank / divisors[v]
    return sink_rank


@functor
class _PowerStep(NamedTuple):
    shares: Floats
    next_shares: Floats
    weights: Floats
    divisors: Floats
    restart: Floats
    damping: float
    restarting: float
    sums: Floats

    def clear(self, totals: Array, count: int) -> None:
        for i in range(count):
            totals[i] = 0.0

    def gather(self, totals: Array, i: int, u: int, v: int, slot: int) -> None:
        totals[i] += self.shares[u] * weight_at(self.weights, slot)

    def absorb(self, totals: Array, others: Array, count: int) -> None:
        for i in range(count):
            totals[i] += others[i]

    def finish(self, block: int, lo: int, hi: int, totals: Array) -> None:
        change = sink_rank = 0.0
        uniform = self.restarting / len(self.shares)
        for v in range(lo, hi):
            divisor = self.divisors[v]
            rank = self.restarting * self.restart[v] if len(self.restart) else uniform
            rank += self.damping * totals[v - lo]
            change += abs(rank - self.shares[v] * divisor)
            sink_rank += rank if divisor == _SINK else 0.0
            self.next_shares[v] = rank / divisor
        self.sums[block, 0], self.sums[block, 1] = change, sink_rank
