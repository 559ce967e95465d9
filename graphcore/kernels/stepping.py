"""Least distances for weights that are not negative, by delta-stepping with a moving window.

Each round relaxes the pending vertices within `delta` of the nearest one. A thread follows its
own improvements to the edge of that window before it takes more work, so on a road network it
stays in one neighbourhood, and in the cache, for many steps.

A wide window relaxes vertices too early, and so again; a narrow one spends its time starting
rounds. Both wastes are counted, and `delta` moves to even them out, so nothing needs tuning to
the graph. Distances are the same whatever the order of relaxation.
"""

from typing import Any, NamedTuple

import numpy as np

from graphcore.kernels.arrays import Array, Bitmap, Floats, Offsets, Vertices, empty_bitmap
from graphcore.kernels.bitmaps import (
    clear_bit,
    has_bit,
    list_bits,
    set_bits,
    set_shared_bit,
)
from graphcore.kernels.compile import functor, inline, kernel
from graphcore.kernels.frontier import PUSH_GRAIN, UNREACHED, push
from graphcore.kernels.intrinsics import compare_and_swap, prefetch
from graphcore.kernels.rows import Rows, weight_at
from graphcore.kernels.threads import workers_for
from graphcore.progress import Report

_WEIGHTS_SAMPLED = 255
_DELTA_FACTOR = 1.5
_MIN_ROUNDS, _MAX_NARROWINGS, _PENDING_SAMPLED = 16, 128, 1 << 11
# Costs, in edges relaxed: of relaxing a vertex, rescanning a pending one, and starting a round.
_VERTEX_COST, _RESCAN_COST, _ROUND_COST = 4, 0.5, 1 << 15
# A vertex with more edges waits for the next round, in which threads can share its row.
_MAX_FOLLOWED_DEGREE = 64
# Offers wait in a ring of this size, and a chunk follows at most so many before its round ends.
_RING, _MAX_FOLLOWED = 2 * PUSH_GRAIN, 1 << 20
# A thread stops following once it has repeated so much work in a round.
_MAX_REPEATED = 8 * _ROUND_COST
_LOOKAHEAD = 12
# Ceilings pay where distances outgrow the cache and most offers fail.
_CEILINGS_MIN_VERTICES, _CEILINGS_MIN_DEGREE = 1 << 17, 8
_CEILING_SHIFT = 15
_NO_CEILING = np.float32(np.inf).view(np.int32) >> _CEILING_SHIFT
# Columns of a thread's counts, which fill a cache line.
_WORK, _REPEATED, _COUNTS = 0, 1, 16


class _State(NamedTuple):
    """A `pending` vertex has edges that have not seen its latest distance.

    Most offers fail, and reading their target's distance would miss the cache. `ceilings` holds
    each distance rounded up to 16 bits and turns them away first. A stale one is only too high.
    """

    distances: Floats
    ceilings: Array
    pending: Bitmap


def settle_distances(
    rows: Rows,
    weights: Floats,
    distances: Floats,
    start: Vertices,
    cutoff: float,
    target: int,
    report: Report,
) -> None:
    """Spread `distances` from the vertices in `start`, in place.

    They end exact up to `cutoff` and up to the distance of `target`, and too high beyond.
    """
    n, slots = len(distances), len(rows.indices)
    crowded = n >= _CEILINGS_MIN_VERTICES and slots >= _CEILINGS_MIN_DEGREE * n
    ceilings = np.full(n if crowded else 0, _NO_CEILING, np.uint16)
    state = _State(distances, ceilings, empty_bitmap(n))
    set_bits(state.pending, start)
    workers, pile, keys = workers_for(slots), np.empty(n, np.int32), np.empty(n)
    room = (workers, _RING)
    offers = (np.empty(room, np.int32), np.empty(room), np.zeros((workers, _COUNTS), np.int64))
    delta, horizon, expected, done = _first_delta(weights, n, slots), -1.0, 0, 0
    while count := list_bits(state.pending, pile):
        bound = cutoff if target == UNREACHED else min(cutoff, float(distances[target]))
        size, delta, horizon = _take_nearest(rows, state, pile[:count], keys, horizon, delta, bound)
        if not size:
            break
        edges = push(rows, pile[:size], _Relax(state, weights, horizon, *offers), workers, expected)
        work, repeated = offers[2].sum(axis=0)[: _REPEATED + 1].tolist()
        # What was not followed is still to do, however far behind the horizon.
        horizon = -1.0 if offers[2][:, _REPEATED].max() >= _MAX_REPEATED else horizon
        offers[2].fill(0)
        work += edges + _VERTEX_COST * size
        overhead = _ROUND_COST + len(state.pending) + _RESCAN_COST * count
        if repeated > max(overhead, work / 4):
            delta /= _DELTA_FACTOR
        elif delta * _DELTA_FACTOR < np.inf and work < 8 * overhead:
            delta *= _DELTA_FACTOR
        done, expected = done + work - repeated, max(work, expected // 2)
        report(done / (slots + _VERTEX_COST * n))


def _first_delta(weights: Floats, n: int, slots: int) -> float:
    """Start at the typical weight over the mean degree; wider where rounds would cost more."""
    sample = weights[:: len(weights) // _WEIGHTS_SAMPLED + 1]
    sample = np.sort(sample[(sample > 0) & (sample < np.inf)])
    typical = float(sample[len(sample) // 2]) if len(sample) else 1.0
    return typical * (n + 1) / (max(slots, n) + 1) * max(1, 16 * _ROUND_COST / (slots + 1))


@kernel
def _take_nearest(
    rows: Rows,
    state: _State,
    pile: Vertices,
    keys: Floats,
    passed: float,
    delta: float,
    bound: float,
) -> tuple[int, float, float]:
    """Move this round's vertices to the front of the pile. Give their count, delta and horizon."""
    nearest, count = np.inf, len(pile)
    for i in range(count):
        v = pile[i]
        keys[i] = state.distances[v]
        # A small vertex behind the last horizon was followed, and is pending only from before.
        if keys[i] > passed or rows.ends[v] - rows.starts[v] > _MAX_FOLLOWED_DEGREE:
            nearest = keys[i] if keys[i] < nearest else nearest
    nearest = passed if nearest == np.inf else nearest
    # Where the search explodes, waste would be noticed too late, so a round's size is capped.
    step = count // _PENDING_SAMPLED + 1
    for _ in range(_MAX_NARROWINGS):
        edges = 0
        for i in range(0, count, step):
            if (keys[i] <= nearest + delta) & (keys[i] > nearest):
                edges += rows.ends[pile[i]] - rows.starts[pile[i]]
        if step * edges <= len(rows.indices) // _MIN_ROUNDS + 8 * _ROUND_COST:
            break
        delta /= _DELTA_FACTOR
    horizon, size = min(nearest + delta, bound), 0
    for i in range(count):
        pile[size] = pile[i]
        size += keys[i] <= horizon
    for i in range(size):
        clear_bit(state.pending, pile[i])
    return size, delta, horizon


@inline
def _decode(ceiling: Any) -> float:
    return float(np.int32(ceiling << _CEILING_SHIFT).view(np.float32))


@inline
def _lower(state: _State, v: int, distance: float) -> float:
    """Offer `v` a distance, against other threads, and give the one that it had."""
    known = state.distances[v]
    while distance < known and not compare_and_swap(state.distances, v, known, distance):
        known = state.distances[v]
    if len(state.ceilings):
        least = distance if distance < known else known
        ceiling = np.float32(least).view(np.int32) >> _CEILING_SHIFT
        state.ceilings[v] = ceiling + (_decode(ceiling) < least)
    return float(known)


@functor
class _Relax(NamedTuple):
    """Queues each thread's promising offers, so that their cache misses overlap."""

    state: _State
    weights: Floats
    horizon: float
    offered: Vertices
    offers: Floats
    counts: Offsets

    def visit(self, rows: Rows, worker: int, queued: int, u: int, start: int, end: int) -> int:
        distances, ceilings, _ = self.state
        base = distances[u]
        # In a long row so few offers pass that a branch is predicted, and saves the stores.
        is_long = end - start > _MAX_FOLLOWED_DEGREE and len(ceilings) > 0
        for slot in range(start, end):
            v, distance = rows.indices[slot], base + weight_at(self.weights, slot)
            if is_long:
                prefetch(ceilings, rows.indices[min(slot + 2 * _LOOKAHEAD, end - 1)])
                if distance >= _decode(ceilings[v]):
                    continue
            place = queued & (_RING - 1)
            self.offered[worker, place], self.offers[worker, place] = v, distance
            queued += distance < (_decode(ceilings[v]) if len(ceilings) else distances[v])
        return queued

    def flush(self, rows: Rows, worker: int, queued: int) -> None:
        offered, offers = self.offered[worker], self.offers[worker]
        done, work, repeated = 0, 0, self.counts[worker, _REPEATED]
        while done < queued:
            if done + _LOOKAHEAD < queued:
                prefetch(self.state.distances, offered[(done + _LOOKAHEAD) & (_RING - 1)])
                soon = (done + _LOOKAHEAD // 2) & (_RING - 1)
                if offers[soon] <= self.horizon:
                    slot = rows.starts[offered[soon]]
                    prefetch(rows.indices, slot)
                    prefetch(self.weights, slot * (len(self.weights) > 0))
            v, distance = offered[done & (_RING - 1)], offers[done & (_RING - 1)]
            done += 1
            known = _lower(self.state, v, distance)
            if distance >= known:
                continue
            if distance <= self.horizon:
                degree = rows.ends[v] - rows.starts[v]
                room = (queued - done < _RING - _MAX_FOLLOWED_DEGREE) & (done < _MAX_FOLLOWED)
                if room & (degree <= _MAX_FOLLOWED_DEGREE) & (repeated < _MAX_REPEATED):
                    queued = self.visit(rows, worker, queued, v, rows.starts[v], rows.ends[v])
                    work += degree + _VERTEX_COST
                    repeated += (known <= self.horizon) * (degree + _VERTEX_COST)
                    continue
                repeated += (
                    (known <= self.horizon) & (not has_bit(self.state.pending, v))
                ) * degree
            set_shared_bit(self.state.pending, v)
        self.counts[worker, _WORK] += work
        self.counts[worker, _REPEATED] = repeated
