"""Ranges of slots: finding one for each of many vertices, and listing them a piece at a time."""

from collections.abc import Iterator

import numpy as np

from graphcore.kernels.arrays import Flags, Offsets, Vertices, offsets_of, read_only
from graphcore.kernels.compile import kernel
from graphcore.kernels.rows import UNWEIGHTED, Rows, first_at_least, prefetch_rows
from graphcore.kernels.threads import Share, claims, parallel

NO_TARGETS: Vertices = read_only(np.empty(0, np.int32))
_GRAIN = 1 << 12


def slot_ranges(
    rows: Rows, sources: Vertices, targets: Vertices = NO_TARGETS
) -> tuple[Offsets, Offsets]:
    """Give the start and the size of each source's row or, in sorted rows, of a target's slots."""
    starts, sizes = np.empty(len(sources), np.int64), np.empty(len(sources), np.int64)
    ends = read_only(sources), read_only(targets)
    parallel(_find_ranges, len(sources), rows, *ends, starts, sizes, grain=_GRAIN)
    return starts, sizes


@kernel
def _find_ranges(
    share: Share,
    rows: Rows,
    sources: Vertices,
    targets: Vertices,
    starts: Offsets,
    sizes: Offsets,
) -> None:
    for _, lo, hi in claims(share):
        for i in range(lo, hi):
            start, end = rows.starts[sources[i]], rows.ends[sources[i]]
            if len(targets):
                prefetch_rows(rows, UNWEIGHTED, sources, i, hi)
                start = last = first_at_least(rows.indices, start, end, targets[i])
                while last < end and rows.indices[last] == targets[i]:
                    last += 1
                end = last
            starts[i], sizes[i] = start, end - start


def listed_ranges(
    starts: Offsets, sizes: Offsets, limits: Iterator[int]
) -> Iterator[tuple[Vertices, Offsets]]:
    """Give every slot of some ranges with the number of its range, in at least one piece.

    Each piece takes its greatest length from `limits`, so a long range may span several.
    """
    offsets, done = offsets_of(sizes), 0
    while True:
        count = min(int(offsets[-1]) - done, next(limits))
        owners, slots = np.empty(count, np.int32), np.empty(count, np.int64)
        parallel(
            _list_ranges,
            count,
            read_only(np.ascontiguousarray(starts)),
            offsets,
            done,
            owners,
            slots,
        )
        yield owners, slots
        if (done := done + count) == offsets[-1]:
            return


@kernel
def _list_ranges(
    share: Share, starts: Offsets, offsets: Offsets, first: int, owners: Vertices, slots: Offsets
) -> None:
    for _, lo, hi in claims(share):
        owner = first_at_least(offsets, 0, len(offsets), first + lo + 1) - 1
        while lo < hi:
            end, shift = min(hi, offsets[owner + 1] - first), starts[owner] + first - offsets[owner]
            for i in range(lo, end):
                owners[i], slots[i] = owner, i + shift
            lo, owner = end, owner + 1


def count_allowed(rows: Rows, sources: Vertices, allowed: Flags) -> Offsets:
    """Count each source's slots that hold an allowed vertex."""
    counts = np.empty(len(sources), np.int64)
    given = read_only(sources), allowed
    parallel(
        _count_allowed, len(sources), rows, *given, counts, grain=_GRAIN >> 2, work=8 * len(sources)
    )
    return counts


@kernel
def _count_allowed(
    share: Share, rows: Rows, sources: Vertices, allowed: Flags, counts: Offsets
) -> None:
    for _, lo, hi in claims(share):
        for i in range(lo, hi):
            prefetch_rows(rows, UNWEIGHTED, sources, i, hi)
            count = 0
            for slot in range(rows.starts[sources[i]], rows.ends[sources[i]]):
                count += allowed[rows.indices[slot]]
            counts[i] = count
