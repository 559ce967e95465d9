"""PageRank by power iteration on the tiled reduction.

Only each vertex's share, its rank divided by its out-weight, is stored. The update of a block
of vertices is fused with its reduction, so an iteration is one pass over memory. On the way to a
tolerance, `strides` lengthens and shortens the steps.
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from graphcore.algorithms.dispatch import algorithm, driver_of
from graphcore.algorithms.strides import SLACK, Stride
from graphcore.arguments import real_number, whole_number
from graphcore.errors import ConvergenceError, InputError
from graphcore.graph.graph import Graph
from graphcore.graph.values import VertexValues, select
from graphcore.graph.weights import AUTO, WeightLike, resolve_weights
from graphcore.kernels.arrays import Array, Floats
from graphcore.kernels.compile import functor, kernel
from graphcore.kernels.reduce import Reducer, sent_by
from graphcore.kernels.rows import UNWEIGHTED, row_sums, weight_at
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
        Run exactly this many plain power iterations instead, as LDBC Graphalytics does.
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
    if isinstance(seeds, Mapping):
        raise InputError("seeds= takes ids; pass weights by id as personalization=")
    if seeds is not None and personalization is not None:
        raise InputError("pass either seeds= (ids) or personalization= (weights by id), not both")
    question = Question(damping, limit, fixed, seeds, personalization, initial, weight)
    walk = start_walk(graph, question)
    done, bound = walk.done, 2.0 if graph.num_vertices else 0.0
    with progress_bar(progress, "PageRank") as report:
        while graph.num_vertices and done < limit and (fixed or bound > tolerance):
            (change, length), done = walk.step(), done + 1
            # A plain step contracts the error by `damping`, so what is left is a geometric tail.
            bound = (damping * change + _ROUNDING) / (1 - damping) if damping < 1 else 2.0
            bound += abs(length - 1) * change
            if not math.isfinite(change):
                raise ConvergenceError(
                    "the weights are too large or small for 64-bit floats; rescale them"
                )
            report(done / limit if fixed else math.log(bound / 2) / math.log(tolerance / 2.1))
    if not fixed and bound > tolerance:
        raise unmet(bound, tolerance)
    ranks: VertexValues = walk.result(
        {"iterations": done, "error_bound": bound, "weight": walk.weight}
    )
    return ranks


class Question(NamedTuple):
    """The arguments of `pagerank` that its iterations depend on."""

    damping: float
    limit: int
    is_fixed: bool
    seeds: Any
    personalization: Any
    initial: Any
    weight: WeightLike


class _Walk:
    """The iterations on one machine. `step` gives the plain step's L1 change, and its stride."""

    def __init__(self, graph: Graph, question: Question) -> None:
        weights, adjacency = resolve_weights(graph, question.weight, strengths=True), graph.csr
        if question.seeds is None:
            restart = _distribution(graph, question.personalization, "personalization")
        else:
            chosen = np.zeros(graph.num_vertices)
            chosen[select(question.seeds, graph.index, "seed")] = 1
            restart = _distribution(graph, chosen, "seeds")
        start = (
            restart
            if question.initial is None
            else _distribution(graph, question.initial, "initial")
        )
        divisors = mark_sinks(row_sums(adjacency.rows, weights.in_rows(adjacency)))
        shares, sink_rank = begin_shares(start, divisors, graph.num_vertices)
        sums = np.zeros((adjacency.tiling.num_blocks, 2))
        walk = (divisors, restart, question.damping, graph.num_vertices, sink_rank, 1.0, sums)
        self._next = _PowerStep(shares, np.empty_like(shares), weights.in_tiles(adjacency), *walk)
        self._is_fixed, self._stride = question.is_fixed, Stride()
        self._index, self._reducer = graph.index, Reducer(adjacency.tiling.tiles)
        self.weight, self.done = weights.name, 0

    def step(self) -> tuple[float, float]:
        self._reducer.run(last := self._next)
        change, sink_rank = last.sums.sum(axis=0).tolist()
        if not self._is_fixed:
            self._stride = self._stride.after(change, last.damping)
        moved = (sink_rank, self._stride.length, last.sums)
        self._next = _PowerStep(last.next_shares, last.shares, *last[2:-3], *moved)
        return change, last.stride

    def result(self, info: dict[str, Any]) -> VertexValues:
        ranks = ranks_of(self._next.shares, self._next.divisors)
        if not self._is_fixed:
            ranks /= ranks.sum()
        return VertexValues.on(self._index, ranks, "pagerank", **info)


start_walk = driver_of(pagerank, _Walk)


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
    # The last factor is the most that a long stride can set the iteration back.
    wanted = max(min(tolerance, 1) * (1 - damping), _ROUNDING) / 8 * (1 - damping) / (2 * SLACK)
    limit = math.ceil(math.log(wanted) / math.log(damping)) + _SPARE_ITERATIONS
    return min(limit, _MAX_ITERATIONS)


def check_masses(graph: Graph, values: Any, name: str) -> Floats:
    """Give a finite number that is not negative for each vertex."""
    mass = graph.vertex_numbers(values, name, absent=0.0)
    wrong = ~(np.isfinite(mass) & (mass >= 0))
    if wrong.any():
        at = int(wrong.argmax())
        raise InputError(
            f"{name} must be finite and not negative: {graph.index.key(at)!r} has {mass[at]}"
        )
    return mass


def _distribution(graph: Graph, values: Any, name: str) -> Floats:
    if values is None:
        return _UNIFORM
    mass = check_masses(graph, values, name)
    if len(mass) and not mass.any():
        raise InputError(f"{name} must give some vertex a positive weight")
    mass = mass / mass.max(initial=0)
    return mass / mass.sum()  # type: ignore[no-any-return]


def mark_sinks(strengths: Floats) -> Floats:
    """Make out-weights into divisors, in place."""
    np.putmask(strengths, strengths == 0, _SINK)
    return strengths


def begin_shares(ranks: Floats, divisors: Floats, size: int) -> tuple[Floats, float]:
    """Give the first shares of some of `size` vertices, and the rank of their sinks."""
    shares = np.empty(len(divisors))
    return shares, _start(ranks, divisors, 1 / max(size, 1), shares)


def update_shares(shares: Floats, totals: Floats, *walk: Any) -> tuple[Floats, float, float]:
    """Give new shares for totals that were reduced elsewhere, their change, and the sinks' rank."""
    step = _PowerStep(shares, np.empty_like(shares), UNWEIGHTED, *walk, np.zeros((1, 2)))  # type: ignore[call-arg]
    _finish(step, totals)
    return step.next_shares, float(step.sums[0, 0]), float(step.sums[0, 1])


def ranks_of(shares: Floats, divisors: Floats) -> Floats:
    """Give the ranks, raising to zero any that a long stride took below it.

    That takes as much from their error as scaling them back to a sum of 1 can add.
    """
    ranks: Floats = shares * divisors
    return np.maximum(ranks, 0, out=ranks)


@kernel
def _finish(step: "_PowerStep", totals: Floats) -> None:
    step.finish(0, 0, len(totals), totals)


@kernel
def _start(ranks: Floats, divisors: Floats, uniform: float, shares: Floats) -> float:
    sink_rank = 0.0
    for v in range(len(shares)):
        rank = ranks[v] if len(ranks) else uniform
        sink_rank += rank if divisors[v] == _SINK else 0.0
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
    size: int
    sink_rank: float
    stride: float
    sums: Floats

    def clear(self, totals: Array, count: int) -> None:
        for i in range(count):
            totals[i] = 0.0

    def gather(self, totals: Array, i: int, u: int, v: int, slot: int) -> None:
        totals[i] += sent_by(self.shares, u) * weight_at(self.weights, slot)

    def absorb(self, totals: Array, others: Array, count: int) -> None:
        for i in range(count):
            totals[i] += others[i]

    def finish(self, block: int, lo: int, hi: int, totals: Array) -> None:
        change = sink_rank = 0.0
        restarting = 1 - self.damping + self.damping * self.sink_rank
        uniform = restarting / self.size
        for v in range(lo, hi):
            divisor = self.divisors[v]
            rank = restarting * self.restart[v] if len(self.restart) else uniform
            rank += self.damping * totals[v - lo]
            step = rank - self.shares[v] * divisor
            rank += (self.stride - 1) * step
            change += abs(step)
            sink_rank += rank if divisor == _SINK else 0.0
            self.next_shares[v] = rank / divisor
        self.sums[block, 0], self.sums[block, 1] = change, sink_rank
