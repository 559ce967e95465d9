"""PageRank for many sets of seeds.

Eight sets share each pass over the edges, with their ranks side by side in one cache line. Each
thread takes its own eight, so it can use new ranks at once (Gauss-Seidel), and needs fewer passes.
That wins while those lines fit in the cache. On a larger graph, each set gets a tiled run.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from graphcore.algorithms.dispatch import algorithm
from graphcore.algorithms.pagerank import iteration_limit, pagerank, unmet
from graphcore.arguments import check_room, real_number
from graphcore.errors import InputError, InputTypeError
from graphcore.graph.graph import Graph
from graphcore.graph.values import VertexValues, select
from graphcore.graph.weights import AUTO, WeightLike, Weights, resolve_weights
from graphcore.kernels.arrays import Flags, Floats, Vertices, distinct
from graphcore.kernels.compile import inline, kernel
from graphcore.kernels.intrinsics import prefetch
from graphcore.kernels.rows import Rows, row_sums, weight_at
from graphcore.kernels.threads import Share, claims, parallel, workers_for
from graphcore.progress import Report, progress_bar

_LANES = 8
_MIN_SETS, _MAX_VERTICES = 4, 1 << 17
_LOOKAHEAD = 16
_RESTARTING, _CHANGE, _MASS = range(3)
Lanes = tuple[float, float, float, float, float, float, float, float]


@algorithm
def personalized_pagerank(
    graph: Graph,
    seed_sets: Any,
    *,
    damping: float = 0.85,
    tolerance: float = 1e-6,
    weight: WeightLike = AUTO,
    progress: bool = False,
) -> VertexValues:
    """Run ``pagerank(graph, seeds=seeds)`` for many sets of seeds, sharing passes where that helps.

    The other arguments are those of `pagerank`.

    Parameters
    ----------
    graph : Graph
    seed_sets : sequence
        Each item is one id, or several.

    Returns
    -------
    VertexValues
        A row for each vertex, and a column for each set that sums to 1.

    Examples
    --------
    >>> g = gx.Graph.from_edges(["a"], ["b"])
    >>> gx.personalized_pagerank(g, ["b", ["a", "b"]]).round(2).to_dict()
    {'a': [0.0, 0.35], 'b': [1.0, 0.65]}
    """
    damping = real_number("damping", damping, 0, 1)
    tolerance = real_number("tolerance", tolerance, 0)
    limit = iteration_limit(damping, tolerance)
    weights = resolve_weights(graph, weight, strengths=True)
    if isinstance(seed_sets, Mapping) or graph.index.is_one_key(seed_sets):
        raise InputTypeError("seed_sets is a list, in which each item is an id or some ids")
    sets = [distinct(select(seeds, graph.index, "seed")) for seeds in seed_sets]
    n = graph.num_vertices
    if not all(map(len, sets)):
        raise InputError(f"set {[len(own) for own in sets].index(0)} of seed_sets is empty")
    check_room("the ranks", 8 * n * len(sets), "pass fewer seed_sets at a time")
    ranks = np.empty((len(sets), n))
    with progress_bar(progress, "PageRank") as report:
        if len(sets) >= _MIN_SETS and n <= _MAX_VERTICES:
            _rank_in_lanes(graph, sets, weights, damping, tolerance, limit, ranks, report)
        else:
            for i, seeds in enumerate(sets):
                chosen = np.zeros(n, bool)
                chosen[seeds] = True
                ranks[i] = pagerank(
                    graph, damping=damping, tolerance=tolerance, seeds=chosen, weight=weight
                )
                report((i + 1) / len(sets))
    return VertexValues.on(graph.index, ranks.T, "pagerank", weight=weights.name)


def _rank_in_lanes(
    graph: Graph,
    sets: list[Vertices],
    weights: Weights,
    damping: float,
    tolerance: float,
    limit: int,
    ranks: Floats,
    report: Report,
) -> None:
    n, blocks = graph.num_vertices, -(-len(sets) // _LANES)
    strengths = row_sums(graph.csr.rows, weights.in_rows(graph.csr))
    divisors, work = np.where(strengths > 0, strengths, 1), 4 * (n + len(graph.csc.rows.indices))
    walk = (graph.csc.rows, weights.in_rows(graph.csc), strengths, damping)
    width = _LANES * max(1, min(workers_for(work * blocks), blocks))
    for first in range(0, len(sets), width):
        own = sets[first : first + width]
        size = -(-len(own) // _LANES)
        restarts, sums = np.zeros((size, n, _LANES)), np.ones((size, 3, _LANES))
        for i, seeds in enumerate(own):
            restarts[i // _LANES, seeds, i % _LANES] = 1 / len(seeds)
        shares, is_open = _aligned_zeros(size, n * _LANES), np.ones(size, bool)
        for done in range(limit):
            job = (*walk, restarts, is_open, shares, sums)
            parallel(_sweep, size, *job, grain=1, work=work * size)
            # What a pass changes bounds the residual, except where it starts from nothing.
            bounds = sums[:, _CHANGE] / np.maximum(sums[:, _MASS], 1e-300) / (1 - damping)
            is_open = ~(2 * bounds.max(axis=1) <= tolerance) | (done == 0 and damping > 0)
            if not damping or not is_open.any():
                break
        else:
            raise unmet(2 * bounds.max(), tolerance)
        for i in range(len(own)):
            block, lane = divmod(i, _LANES)
            ranks[first + i] = shares[block, lane::_LANES] * divisors / sums[block, _MASS, lane]
        report((first + width) / len(sets))


def _aligned_zeros(rows: int, width: int) -> Floats:
    """Start on a cache line, or every vertex's shares would straddle two."""
    room = np.zeros(rows * width + _LANES)
    return room[-room.ctypes.data // 8 % _LANES :][: rows * width].reshape(rows, width)


@inline
def _add(to: Lanes, shares: Floats, at: int, weight: float) -> Lanes:
    """Written out, so that the totals stay in registers."""
    return (
        to[0] + weight * shares[at],
        to[1] + weight * shares[at + 1],
        to[2] + weight * shares[at + 2],
        to[3] + weight * shares[at + 3],
        to[4] + weight * shares[at + 4],
        to[5] + weight * shares[at + 5],
        to[6] + weight * shares[at + 6],
        to[7] + weight * shares[at + 7],
    )


@kernel
def _sweep(
    share: Share,
    incoming: Rows,
    weights: Floats,
    strengths: Floats,
    damping: float,
    restarts: Floats,
    is_open: Flags,
    all_shares: Floats,
    all_sums: Floats,
) -> None:
    for block, _, _ in claims(share):
        if not is_open[block]:
            continue
        shares, sums = all_shares[block], all_sums[block]
        change = mass = leaving = zeros = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
        for v in range(len(strengths)):
            total, at = zeros, _LANES * v
            for slot in range(incoming.starts[v], incoming.ends[v]):
                u, soon = incoming.indices[slot], min(slot + _LOOKAHEAD, len(incoming.indices) - 1)
                prefetch(shares, _LANES * incoming.indices[soon])
                total = _add(total, shares, _LANES * u, weight_at(weights, slot))
            divisor = strengths[v] if strengths[v] else 1.0
            for lane in range(_LANES):
                rank = damping * total[lane] + sums[_RESTARTING, lane] * restarts[block, v, lane]
                sums[_CHANGE, lane] = abs(rank - shares[at + lane] * divisor)
                shares[at + lane] = rank * (1 / divisor)
            change, mass = _add(change, sums[_CHANGE], 0, 1.0), _add(mass, shares, at, divisor)
            leaving = _add(leaving, shares, at, divisor * (1 - damping) if strengths[v] else 1.0)
        for lane in range(_LANES):
            sums[_RESTARTING, lane], sums[_CHANGE, lane] = leaving[lane], change[lane]
            sums[_MASS, lane] = mass[lane]
