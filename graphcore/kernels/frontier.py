"""Work that starts from a set of active vertices, the frontier.

`push` visits the out-edges of a frontier, shared out by edges so that a hub is split among
threads. `traverse` spreads level by level, and picks for each level the cheapest of three
ways: a plain queue on the calling thread, a parallel push, or a pull in which every unreached
vertex looks for one reached neighbour (Beamer's direction optimisation).
"""

from typing import NamedTuple, Protocol

import numpy as np

from graphcore.kernels.arrays import Bitmap, Offsets, Vertices, empty_bitmap
from graphcore.kernels.bitmaps import has_bit, list_bits, set_bit, set_shared_bit
from graphcore.kernels.compile import functor, kernel
from graphcore.kernels.intrinsics import lowest_bit, prefetch
from graphcore.kernels.rows import UNWEIGHTED, Rows, prefetch_rows
from graphcore.kernels.threads import WORK_BETWEEN_SIGNALS, Share, claims, parallel
from graphcore.progress import Report, silent

UNREACHED = -1
# A frontier with fewer edges than this is not worth a trip through Python and the pool.
SMALL_FRONTIER_EDGES = 1 << 15
# Pull once the frontier has this fraction of the edges not yet explored (Beamer's alpha).
_PULL_FRACTION = 1 / 15
_PUSH_GRAIN = 1 << 13
_PULL_GRAIN_WORDS = 1 << 7


class Pusher(Protocol):
    """What a `functor` must do to be pushed with. Threads call it at the same time."""

    def visit(self, rows: Rows, u: int, start: int, end: int) -> None:
        """Handle the slots `start` to `end`, which are all or part of the row of `u`."""


def small_frontier_limit(num_vertices: int) -> int:
    """Give the most edges that a frontier may have and still be handled on one thread.

    A parallel step sweeps a bitmap, so it must have at least that much work of its own.
    """
    return max(SMALL_FRONTIER_EDGES, num_vertices >> 6)


def push(rows: Rows, frontier: Vertices, pusher: Pusher) -> None:
    """Visit every edge that leaves the frontier, on the pool."""
    offsets = np.empty(len(frontier) + 1, np.int64)
    edges = _number_edges(rows, frontier, offsets)
    parallel(_push, edges, rows, frontier, offsets, pusher, grain=_PUSH_GRAIN, work=2 * edges)


@kernel
def _number_edges(rows: Rows, frontier: Vertices, offsets: Offsets) -> int:
    offsets[0] = total = 0
    for i in range(len(frontier)):
        total += rows.ends[frontier[i]] - rows.starts[frontier[i]]
        offsets[i + 1] = total
    return total


@kernel
def _push(share: Share, rows: Rows, frontier: Vertices, offsets: Offsets, pusher: Pusher) -> None:
    for _, lo, hi in claims(share):
        i, beyond = 0, len(frontier)
        while beyond - i > 1:
            middle = (i + beyond) >> 1
            if offsets[middle] <= lo:
                i = middle
            else:
                beyond = middle
        while offsets[i] < hi:
            prefetch_rows(rows, UNWEIGHTED, frontier, i, len(frontier))
            u = frontier[i]
            shift = rows.starts[u] - offsets[i]
            pusher.visit(rows, u, max(lo, offsets[i]) + shift, min(hi, offsets[i + 1]) + shift)
            i += 1


class _Search(NamedTuple):
    """Reached vertices stand in `queue` in level order; `fresh` collects a parallel level."""

    levels: Vertices
    queue: Vertices
    seen: Bitmap
    fresh: Bitmap


@functor
class _Discover(NamedTuple):
    seen: Bitmap
    fresh: Bitmap

    def visit(self, rows: Rows, u: int, start: int, end: int) -> None:
        for slot in range(start, end):
            v = rows.indices[slot]
            if not has_bit(self.seen, v):
                set_shared_bit(self.fresh, v)


def traverse(
    rows: Rows,
    reverse: Rows | None,
    sources: Vertices,
    *,
    max_level: int,
    target: int = UNREACHED,
    report: Report = silent,
) -> Vertices:
    """Give each vertex's distance in edges from the distinct `sources`, or `UNREACHED`.

    The search ends after `max_level`, or after the level that holds `target`. It can pull
    only if it is given the `reverse` rows.
    """
    n = len(rows.starts)
    levels, queue = np.full(n, UNREACHED, np.int32), np.empty(n, np.int32)
    search = _Search(levels, queue, empty_bitmap(n), empty_bitmap(n))
    queue[: len(sources)] = sources
    head, tail, level = 0, len(sources), 0
    edges = _admit(rows, search, head, tail, level)
    unexplored, limit = len(rows.indices), small_frontier_limit(n)
    while edges and level < max_level and (target < 0 or levels[target] < 0):
        if edges <= limit:
            place, goal = (head, tail, level), (max_level, target)
            head, tail, level, edges, explored = _walk(rows, search, *place, *goal, limit)
            unexplored -= explored
        else:
            # A pull also pays for each unreached vertex, even one without edges.
            if reverse is not None and edges > _PULL_FRACTION * unexplored + (n - tail) / 4:
                words = len(search.seen)
                parallel(_pull, words, reverse, search, grain=_PULL_GRAIN_WORDS, work=n + edges)
            else:
                push(rows, queue[head:tail], _Discover(search.seen, search.fresh))
            unexplored -= edges
            head, tail, level = tail, tail + list_bits(search.fresh, queue[tail:]), level + 1
            search.fresh.fill(0)
            edges = _admit(rows, search, head, tail, level)
        report(tail / n)
    return levels


@kernel
def _admit(rows: Rows, search: _Search, head: int, tail: int, level: int) -> int:
    """Record a level that stands in the queue, and count its edges."""
    edges = 0
    for i in range(head, tail):
        v = search.queue[i]
        set_bit(search.seen, v)
        search.levels[v] = level
        edges += rows.ends[v] - rows.starts[v]
    return edges


@kernel
def _walk(
    rows: Rows,
    search: _Search,
    head: int,
    tail: int,
    level: int,
    max_level: int,
    target: int,
    limit: int,
) -> tuple[int, int, int, int, int]:
    """Take level after level on this thread, for as long as they are small."""
    queue, seen = search.queue, search.seen
    explored = 0
    while True:
        end = tail
        for i in range(head, end):
            prefetch_rows(rows, UNWEIGHTED, queue, i, tail)
            u = queue[i]
            for slot in range(rows.starts[u], rows.ends[u]):
                v = rows.indices[slot]
                if not has_bit(seen, v):
                    set_bit(seen, v)
                    queue[tail] = v
                    tail += 1
        head, level, edges = end, level + 1, 0
        for i in range(head, tail):
            search.levels[queue[i]] = level
            edges += rows.ends[queue[i]] - rows.starts[queue[i]]
        arrived = level >= max_level or (target >= 0 and has_bit(seen, target))
        if arrived or not 0 < edges <= limit or explored > WORK_BETWEEN_SIGNALS:
            return head, tail, level, edges, explored
        explored += edges


@kernel
def _pull(share: Share, reverse: Rows, search: _Search) -> None:
    # Any seen in-neighbour of an unseen vertex is in the frontier, so `seen` stands in for it.
    n = len(reverse.starts)
    for _, lo, hi in claims(share):
        for i in range(lo, hi):
            unseen, found = ~search.seen[i], 0
            while unseen:
                bit = lowest_bit(unseen)
                unseen &= unseen - 1
                v = (i << 6) + bit
                if v >= n:
                    break
                if v + 32 < n and not has_bit(search.seen, v + 32):
                    prefetch(reverse.indices, reverse.starts[v + 32])
                for slot in range(reverse.starts[v], reverse.ends[v]):
                    if has_bit(search.seen, reverse.indices[slot]):
                        found |= 1 << bit
                        break
            search.fresh[i] = found
