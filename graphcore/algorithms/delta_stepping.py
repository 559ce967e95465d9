"""Shortest paths for weights that are not negative, by delta-stepping with a moving window.

Each round relaxes the pending vertices that lie within `delta` of the nearest one. A wide
window relaxes vertices too early, and so again; a narrow one rescans the pending list for
little gain. Both wastes are counted as the search runs, and `delta` follows the lesser, so no
parameter needs tuning to the graph. Distances are the same whatever the order of relaxation.
"""

from typing import NamedTuple

import numpy as np

from graphcore.kernels.arrays import Array, Bitmap, Floats, Vertices, empty_bitmap
from graphcore.kernels.bitmaps import clear_bit, has_bit, list_bits, set_bit, set_shared_bit
from graphcore.kernels.compile import functor, inline, kernel
from graphcore.kernels.frontier import push, small_frontier_limit
from graphcore.kernels.intrinsics import compare_and_swap
from graphcore.kernels.rows import Rows, prefetch_rows
from graphcore.kernels.threads import WORK_BETWEEN_SIGNALS
from graphcore.progress import Report

NO_TARGET = -1
_WEIGHTS_SAMPLED = 255
_DELTA_FACTOR = 1.5
# Rescanning this many pending vertices costs about as much as relaxing one edge again.
_SCANS_PER_EDGE = 2
# Relaxing a vertex costs about as much as this many of its edges.
_EDGES_PER_VERTEX = 4
# Waste below this share of a round's work leaves `delta` alone.
_TOLERATED_WASTE = 1 / 8
_CEILING_SHIFT = 15
_NO_CEILING = np.float32(np.inf).view(np.int32) >> _CEILING_SHIFT


class _State(NamedTuple):
    """`pile` lists the `pending` vertices, whose edges have not seen their latest distance."""

    distances: Floats
    pending: Bitmap
    relaxed: Bitmap
    pile: Vertices
    frontier: Vertices


def delta_stepping(
    rows: Rows, weights: Floats, sources: Vertices, cutoff: float, target: int, report: Report
) -> Floats:
    """Give distances that are exact up to `cutoff` and up to the distance of `target`."""
    n = len(rows.starts)
    lists = np.empty((2, n), np.int32)
    state = _State(np.full(n, np.inf), empty_bitmap(n), empty_bitmap(n), *lists)
    state.distances[sources] = 0
    np.bitwise_or.at(state.pending, sources >> 6, np.int64(1) << (sources & 63))
    relax = _Relax(weights, state.distances, np.full(n, _NO_CEILING, np.uint16), state.pending)
    delta, done = _first_delta(weights, n), 0
    while count := list_bits(state.pending, state.pile):
        goal = (cutoff, target, small_frontier_limit(n))
        size, delta, edges = _step(rows, weights, state, count, delta, *goal)
        if not size:
            break
        push(rows, state.frontier[:size], relax)
        done += edges
        report(done / max(len(weights), 1))
    return state.distances


def _first_delta(weights: Floats, n: int) -> float:
    """Start at the typical weight divided by the mean degree, as Meyer and Sanders advise."""
    sample = weights[:: len(weights) // _WEIGHTS_SAMPLED + 1]
    sample = np.sort(sample[(sample > 0) & (sample < np.inf)])
    return float(sample[len(sample) // 2] * min(1, n / len(weights))) if len(sample) else 1.0


@kernel
def _step(
    rows: Rows,
    weights: Floats,
    state: _State,
    count: int,
    delta: float,
    cutoff: float,
    target: int,
    limit: int,
) -> tuple[int, float, int]:
    """Run rounds on this thread until one is large. Give its frontier's size, or 0 at the end."""
    distances, pending, relaxed, pile, frontier = state
    nearest, done = np.inf, 0
    for i in range(count):
        nearest = min(nearest, distances[pile[i]])
    while True:
        bound = cutoff if target == NO_TARGET else min(cutoff, distances[target])
        if not count or nearest > bound:
            return 0, delta, done
        horizon, size, kept = min(nearest + delta, bound), 0, 0
        for i in range(count):
            v = frontier[size] = pile[kept] = pile[i]
            within = distances[v] <= horizon
            size, kept = size + within, kept + 1 - within
        edges = repeated = 0
        for i in range(size):
            u = frontier[i]
            cost = rows.ends[u] - rows.starts[u] + _EDGES_PER_VERTEX
            edges, repeated = edges + cost, repeated + cost * has_bit(relaxed, u)
            set_bit(relaxed, u)
            clear_bit(pending, u)
        delta = _adapted(delta, edges, repeated, kept / _SCANS_PER_EDGE)
        done += edges + kept
        if edges - _EDGES_PER_VERTEX * size > limit or done > WORK_BETWEEN_SIGNALS:
            return size, delta, done
        count, nearest = kept, horizon
        for i in range(size):
            prefetch_rows(rows, weights, frontier, i, size)
            u = frontier[i]
            for slot in range(rows.starts[u], rows.ends[u]):
                v, distance = rows.indices[slot], distances[u] + weights[slot]
                if distance < distances[v]:
                    distances[v], nearest = distance, min(nearest, distance)
                    if not has_bit(pending, v):
                        set_bit(pending, v)
                        pile[count] = v
                        count += 1
        if nearest == horizon:
            nearest = np.inf
            for i in range(count):
                nearest = min(nearest, distances[pile[i]])


@inline
def _adapted(delta: float, work: int, repeated: int, rescanned: float) -> float:
    if repeated > rescanned and repeated > _TOLERATED_WASTE * work:
        return delta / _DELTA_FACTOR
    if rescanned > _TOLERATED_WASTE * work and delta * _DELTA_FACTOR < np.inf:
        return delta * _DELTA_FACTOR
    return delta


@inline
def _decode(ceiling: int) -> float:
    return float(np.int32(ceiling << _CEILING_SHIFT).view(np.float32))


@functor
class _Relax(NamedTuple):
    """Relaxes edges from many threads.

    Most offers fail, and reading their target's distance would miss the cache. `ceilings` holds
    each distance rounded up to 16 bits, a quarter of the size, and turns them away first. A
    stale ceiling is only too high, which is safe.
    """

    weights: Floats
    distances: Floats
    ceilings: Array
    pending: Bitmap

    def visit(self, rows: Rows, u: int, start: int, end: int) -> None:
        base = self.distances[u]
        for slot in range(start, end):
            v, distance = rows.indices[slot], base + self.weights[slot]
            if distance < _decode(self.ceilings[v]):
                known = self.distances[v]
                while distance < known and not compare_and_swap(self.distances, v, known, distance):
                    known = self.distances[v]
                if distance < known:
                    set_shared_bit(self.pending, v)
                known = min(known, distance)
                ceiling = np.float32(known).view(np.int32) >> _CEILING_SHIFT
                self.ceilings[v] = ceiling + (_decode(ceiling) < known)
