"""A separate search from each of many sources, with the sources shared among the threads.

Without weights, 64 searches run at once, one to each bit of a word (Then and others, 2014).
They share the scan of a row when they reach it at the same depth, so a batch is made of sources
that lie close together.
"""

from typing import NamedTuple, Protocol

import numpy as np

from graphcore.kernels.arrays import Bitmap, Flags, Floats, Offsets, Vertices
from graphcore.kernels.compile import kernel
from graphcore.kernels.dijkstra import Searches, empty_searches, forget, search
from graphcore.kernels.intrinsics import lowest_bit
from graphcore.kernels.rows import Rows
from graphcore.kernels.threads import Share, claims, parallel, workers_for
from graphcore.progress import Report

_BATCH = 64


class Recorder(Protocol):
    """What a `functor` must do to be told of the distances."""

    def reach(self, i: int, v: int, distance: float) -> None:
        """Note the distance from the `i`-th source to `v`. Each source's come in rising order."""


class _Waves(NamedTuple):
    """Each worker's words by vertex, and its lists: this level, the next, and all so far."""

    seen: Bitmap
    fresh: Bitmap
    carried: Bitmap
    lists: Vertices


def sweep(
    rows: Rows, weights: Floats, sources: Vertices, recorder: Recorder, reach: int, report: Report
) -> None:
    """Tell a recorder what distinct sources reach. `reach` bounds the work of one search."""
    n, count, work = len(rows.starts), len(sources), len(sources) * reach
    workers = min(workers_for(work), max(count, 1))
    if len(weights):
        arguments = (rows, weights, sources, recorder, empty_searches(workers, n))
        parallel(_by_heap, count, *arguments, grain=1, work=work, workers=workers, report=report)
        return
    number = np.full(n, -1, np.int32)
    number[sources] = np.arange(count)
    order = np.arange(count)
    if 4 * count > n:
        _gather_near(rows, sources, number, np.zeros(count, bool), order)
    seen, fresh, carried = np.zeros((3, workers, n), np.int64)
    waves = _Waves(seen, fresh, carried, np.empty((workers, 3, n), np.int32))
    grain = max(1, min(_BATCH, -(-count // workers)))
    job = (rows, sources, order, recorder, waves)
    parallel(_by_words, count, *job, grain=grain, work=work, workers=workers, report=report)


@kernel
def _gather_near(
    rows: Rows, sources: Vertices, number: Vertices, taken: Flags, order: Offsets
) -> None:
    """Order the sources by growing a ball among those left until it fills a batch."""
    count = 0
    for seed in range(len(sources)):
        if taken[seed]:
            continue
        order[count], taken[seed], head, count = seed, True, count, count + 1
        while head < count and count % _BATCH:
            u, head = sources[order[head]], head + 1
            for slot in range(rows.starts[u], rows.ends[u]):
                i = number[rows.indices[slot]]
                if i >= 0 and not taken[i] and count % _BATCH:
                    order[count], taken[i], count = i, True, count + 1


@kernel
def _by_words(
    share: Share, rows: Rows, sources: Vertices, order: Offsets, recorder: Recorder, waves: _Waves
) -> None:
    seen, fresh = waves.seen[share.worker], waves.fresh[share.worker]
    carried, lists = waves.carried[share.worker], waves.lists[share.worker]
    level, following, touched = lists[0], lists[1], lists[2]
    for _, lo, hi in claims(share):
        for bit in range(hi - lo):
            v = level[bit] = sources[order[lo + bit]]
            fresh[v] = 1 << bit
        size, count, depth = hi - lo, 0, 0.0
        while size:
            for i in range(size):
                v = level[i]
                if not seen[v]:
                    touched[count], count = v, count + 1
                bits = carried[i] = fresh[v]
                seen[v], fresh[v] = seen[v] | bits, 0
                while bits:
                    recorder.reach(order[lo + lowest_bit(bits)], v, depth)
                    bits &= bits - 1
            found = 0
            for i in range(size):
                u, bits = level[i], carried[i]
                for slot in range(rows.starts[u], rows.ends[u]):
                    v = rows.indices[slot]
                    new = bits & ~seen[v]
                    if new:
                        if not fresh[v]:
                            following[found], found = v, found + 1
                        fresh[v] |= new
            level, following, size, depth = following, level, found, depth + 1
        for i in range(count):
            seen[touched[i]] = 0


@kernel
def _by_heap(
    share: Share,
    rows: Rows,
    weights: Floats,
    sources: Vertices,
    recorder: Recorder,
    searches: Searches,
) -> None:
    for i, _, _ in claims(share):
        count = search(rows, weights, sources[i], searches, share.worker)
        for j in range(count):
            v = searches.order[share.worker, j]
            recorder.reach(i, v, searches.distances[share.worker, v])
        forget(searches, share.worker, count)
