"""Breadth-first traversal, which picks the cheapest way to take each level.

A small level is a plain queue on the calling thread. A larger one is pushed in parallel. Into
the largest, every unreached vertex looks for one reached neighbour (Beamer's direction
optimisation). A search that proves deep is handed to delta-stepping, which takes many levels
at once in each neighbourhood.
"""

from typing import NamedTuple

import numpy as np

from graphcore.kernels.arrays import Bitmap, Floats, Offsets, Vertices, empty_bitmap
from graphcore.kernels.bitmaps import has_bit, list_bits, set_bit, set_bits
from graphcore.kernels.compile import functor, kernel
from graphcore.kernels.frontier import UNREACHED, push
from graphcore.kernels.intrinsics import lowest_bit, prefetch
from graphcore.kernels.rows import UNWEIGHTED, Rows, prefetch_rows
from graphcore.kernels.stepping import settle_distances
from graphcore.kernels.threads import (
    WORK_BETWEEN_SIGNALS,
    Share,
    claims,
    count_chunks,
    parallel,
    workers_for,
)
from graphcore.progress import Report

# A level with fewer edges than this is not worth a trip through Python and the pool.
_SMALL_LEVEL_EDGES = 1 << 15
# Pull once the frontier has this fraction of the edges not yet explored (Beamer's alpha).
_PULL_FRACTION = 1 / 4
# Past this depth, a level of this many vertices no longer stays in the cache until the next.
_DEEP_LEVEL, _WIDE_LEVEL = 64, 256
_GRAIN_WORDS = 1 << 8
_LOOKAHEAD = 24


class _Search(NamedTuple):
    """`fresh` collects a parallel level. `sizes` has its vertices and edges, by chunk."""

    hops: Floats
    queue: Vertices
    seen: Bitmap
    fresh: Bitmap
    sizes: Offsets


@functor
class _Discover(NamedTuple):
    """Each thread marks a bitmap of its own, so that it needs no atomics and no tests."""

    marks: Bitmap

    def visit(self, rows: Rows, worker: int, queued: int, u: int, start: int, end: int) -> int:
        own = self.marks[worker]
        for slot in range(start, end):
            set_bit(own, rows.indices[slot])
        return 0

    def flush(self, rows: Rows, worker: int, queued: int) -> None:
        pass


def traverse(
    rows: Rows, reverse: Rows | None, sources: Vertices, cutoff: float, target: int, report: Report
) -> Floats:
    """Give each vertex's distance in edges from the `sources`, or infinity.

    Distances are exact up to `cutoff` and up to that of `target`, and too high beyond. The
    search can pull only if it is given the `reverse` rows.
    """
    n, fresh = len(rows.starts), empty_bitmap(len(rows.starts))
    sizes = np.zeros((count_chunks(len(fresh), _GRAIN_WORDS), 2), np.int64)
    search = _Search(np.full(n, np.inf), np.empty(n, np.int32), empty_bitmap(n), fresh, sizes)
    set_bits(fresh, sources)
    level, unreached, unexplored = 0, n, len(rows.indices)
    # A parallel step sweeps the bitmaps, so it must have at least that much work of its own.
    small = max(_SMALL_LEVEL_EDGES, len(fresh))
    while True:
        parallel(_admit, len(fresh), rows, search, level, grain=_GRAIN_WORDS, work=n // 4)
        count, edges = sizes.sum(axis=0).tolist()
        unreached, unexplored = unreached - count, unexplored - edges
        report(1 - unreached / max(n, 1))
        if (
            not edges
            or level + 1 > cutoff
            or (target != UNREACHED and search.hops[target] <= level)
        ):
            return search.hops
        # A pull also pays for each unreached vertex, even one without edges.
        if reverse is not None and edges > max(small, _PULL_FRACTION * unexplored + unreached / 8):
            parallel(_pull, len(fresh), reverse, search, grain=_GRAIN_WORDS, work=n + edges)
            level += 1
            continue
        frontier = search.queue[: list_bits(fresh, search.queue)]
        fresh.fill(0)
        if edges > small:
            workers = min(workers_for(2 * edges), edges // len(fresh))
            marks = np.zeros((workers, len(fresh)), np.int64)
            push(rows, frontier, _Discover(marks), workers)
            np.bitwise_and(np.bitwise_or.reduce(marks), ~search.seen, out=fresh)
            level += 1
        elif level >= _DEEP_LEVEL and count >= _WIDE_LEVEL:
            settle_distances(rows, UNWEIGHTED, search.hops, frontier, cutoff, target, report)
            return search.hops
        else:
            level, walked = _walk(rows, search, count, level, cutoff, target, small)
            unreached -= walked


@kernel
def _admit(share: Share, rows: Rows, search: _Search, level: int) -> None:
    """Record the level that `fresh` holds, and measure it."""
    for chunk, lo, hi in claims(share):
        count = edges = 0
        for i in range(lo, hi):
            word = search.fresh[i]
            search.seen[i] |= word
            while word:
                v = (i << 6) + lowest_bit(word)
                word &= word - 1
                search.hops[v] = level
                count, edges = count + 1, edges + rows.ends[v] - rows.starts[v]
        search.sizes[chunk, 0], search.sizes[chunk, 1] = count, edges


@kernel
def _walk(
    rows: Rows, search: _Search, count: int, level: int, cutoff: float, target: int, small: int
) -> tuple[int, int]:
    """Take levels on this thread while they are small, and leave the last one in `fresh`."""
    queue, seen = search.queue, search.seen
    head, tail, work = 0, count, 0
    while True:
        end, edges, level = tail, 0, level + 1
        for i in range(head, end):
            prefetch_rows(rows, UNWEIGHTED, queue, i, tail)
            for slot in range(rows.starts[queue[i]], rows.ends[queue[i]]):
                v = rows.indices[slot]
                if not has_bit(seen, v):
                    set_bit(seen, v)
                    queue[tail], search.hops[v] = v, level
                    tail, edges = tail + 1, edges + rows.ends[v] - rows.starts[v]
        head, work = end, work + edges
        arrived = level + 1 > cutoff or (target != UNREACHED and has_bit(seen, target))
        deep = level >= _DEEP_LEVEL and tail - head >= _WIDE_LEVEL
        if arrived or deep or not 0 < edges <= small or work > WORK_BETWEEN_SIGNALS:
            for i in range(head, tail):
                set_bit(search.fresh, queue[i])
            return level, head - count


@kernel
def _pull(share: Share, reverse: Rows, search: _Search) -> None:
    # Any seen in-neighbour of an unseen vertex is in the frontier, so `seen` stands in for it.
    n, seen = len(reverse.starts), search.seen
    for _, lo, hi in claims(share):
        # Listing the candidates first lets their rows be prefetched.
        first = last = lo << 6
        for i in range(lo, hi):
            word, search.fresh[i] = ~seen[i], 0
            if (i + 1) << 6 > n:
                word &= (1 << (n & 63)) - 1
            while word:
                v = (i << 6) + lowest_bit(word)
                word &= word - 1
                search.queue[last] = v
                last += reverse.ends[v] > reverse.starts[v]
        for i in range(first, last):
            if i + _LOOKAHEAD < last:
                prefetch(reverse.indices, reverse.starts[search.queue[i + _LOOKAHEAD]])
            v = search.queue[i]
            for slot in range(reverse.starts[v], reverse.ends[v]):
                if has_bit(seen, reverse.indices[slot]):
                    set_bit(search.fresh, v)
                    break
