"""Pushing from a set of active vertices, the frontier.

The work is shared out by edges, so that a hub is split among threads.
"""

from typing import Protocol

import numpy as np

from graphcore.kernels.arrays import Offsets, Vertices
from graphcore.kernels.compile import kernel
from graphcore.kernels.rows import UNWEIGHTED, Rows, first_at_least, prefetch_rows
from graphcore.kernels.threads import Share, claims, parallel, workers_for

UNREACHED = -1
PUSH_GRAIN = 1 << 13
_MIN_GRAIN = 1 << 7
_MIN_CHUNKS = 16


class Pusher(Protocol):
    """What a `functor` must do to be pushed with. Threads call it at the same time.

    It may queue work for each thread. `queued` starts at 0 for each chunk, which has at most
    `PUSH_GRAIN` edges.
    """

    def visit(self, rows: Rows, worker: int, queued: int, u: int, start: int, end: int) -> int:
        """Handle the slots `start` to `end`, all or part of the row of `u`, and give `queued`."""

    def flush(self, rows: Rows, worker: int, queued: int) -> None:
        """End a chunk."""


def push(rows: Rows, frontier: Vertices, pusher: Pusher, workers: int, work: int = 0) -> int:
    """Visit and count the edges that leave the frontier. `work` estimates what they lead to."""
    offsets = np.empty(len(frontier) + 1, np.int64)
    edges = _number_edges(rows, frontier, offsets)
    work = max(work, 2 * edges)
    parallel(
        _push,
        edges,
        *(rows, frontier, offsets, pusher),
        grain=min(PUSH_GRAIN, max(_MIN_GRAIN, edges // _MIN_CHUNKS)),
        work=work,
        workers=min(workers, workers_for(work)),
    )
    return edges


@kernel
def _number_edges(rows: Rows, frontier: Vertices, offsets: Offsets) -> int:
    offsets[0] = total = 0
    for i in range(len(frontier)):
        total += rows.ends[frontier[i]] - rows.starts[frontier[i]]
        offsets[i + 1] = total
    return total


@kernel
def _push(share: Share, rows: Rows, frontier: Vertices, offsets: Offsets, pusher: Pusher) -> None:
    half = (share.size + 2 * share.grain - 1) // (2 * share.grain)
    for claim, _, _ in claims(share):
        # Chunks alternate between two halves, so that threads seldom work on nearby vertices.
        lo = ((claim >> 1) + (claim & 1) * half) * share.grain
        hi = min(lo + share.grain, share.size)
        i, queued = first_at_least(offsets, 1, len(frontier), lo + 1) - 1, 0
        while offsets[i] < hi:
            prefetch_rows(rows, UNWEIGHTED, frontier, i, len(frontier))
            u = frontier[i]
            shift = rows.starts[u] - offsets[i]
            start, end = max(lo, offsets[i]) + shift, min(hi, offsets[i + 1]) + shift
            queued = pusher.visit(rows, share.worker, queued, u, start, end)
            i += 1
        pusher.flush(rows, share.worker, queued)
