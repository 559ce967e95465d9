"""The neighbours that two vertices share, from sorted rows. Parallel edges give every pairing."""

from typing import NamedTuple

import numpy as np

from graphcore.kernels.arrays import Offsets, Vertices, offsets_of, read_only
from graphcore.kernels.compile import inline, kernel
from graphcore.kernels.rows import UNWEIGHTED, Rows, first_at_least, prefetch_rows
from graphcore.kernels.threads import Share, claims, parallel

# Where one row is this many times as long as the other, searching it beats reading it.
_LOPSIDED = 16
_GRAIN, _WORK_PER_PAIR = 1 << 9, 32


class Side(NamedTuple):
    """One vertex of each pair, and the rows in which to find its neighbours."""

    rows: Rows
    vertices: Vertices


def count_shared(first: Side, second: Side) -> Offsets:
    """Count, for each pair of vertices, the pairs of their slots that hold the same neighbour."""
    counts = np.empty(len(first.vertices), np.int64)
    _run(first, second, counts, np.empty((2, 0), np.int64))
    return counts


def list_shared(first: Side, second: Side, counts: Offsets) -> Offsets:
    """Give those pairs of slots as two rows, for vertices that are known to have some."""
    offsets = offsets_of(counts)
    slots = np.empty((2, offsets[-1]), np.int64)
    _run(first, second, offsets, slots)
    return slots


def _run(first: Side, second: Side, counts: Offsets, slots: Offsets) -> None:
    sides = (Side(own.rows, read_only(own.vertices)) for own in (first, second))
    size = len(first.vertices)
    parallel(_intersect, size, *sides, counts, slots, grain=_GRAIN, work=_WORK_PER_PAIR * size)


@inline
def _end_of_run(values: Vertices, slot: int, end: int) -> int:
    value = values[slot]
    while slot < end and values[slot] == value:
        slot += 1
    return slot


@kernel
def _intersect(share: Share, first: Side, second: Side, counts: Offsets, slots: Offsets) -> None:
    """Fill `counts` or, given room in `slots`, read them as offsets and fill that."""
    a, b, lists = first.rows.indices, second.rows.indices, slots.shape[1] > 0
    for _, lo, hi in claims(share):
        for pair in range(lo, hi):
            prefetch_rows(first.rows, UNWEIGHTED, first.vertices, pair, hi)
            prefetch_rows(second.rows, UNWEIGHTED, second.vertices, pair, hi)
            u, v = first.vertices[pair], second.vertices[pair]
            i, i_end = first.rows.starts[u], first.rows.ends[u]
            j, j_end = second.rows.starts[v], second.rows.ends[v]
            searches = max(i_end - i, j_end - j) > _LOPSIDED * min(i_end - i, j_end - j)
            count = counts[pair] if lists else 0
            while i < i_end and j < j_end:
                x, y = a[i], b[j]
                if x == y:
                    i_next, j_next = _end_of_run(a, i, i_end), _end_of_run(b, j, j_end)
                    for left in range(i, i_next if lists else i):
                        for right in range(j, j_next):
                            place = count + (left - i) * (j_next - j) + right - j
                            slots[0, place], slots[1, place] = left, right
                    count += (i_next - i) * (j_next - j)
                    i, j = i_next, j_next
                elif not searches:
                    i, j = i + (x < y), j + (y < x)
                elif x < y:
                    i = first_at_least(a, i + 1, i_end, y)
                else:
                    j = first_at_least(b, j + 1, j_end, x)
            if not lists:
                counts[pair] = count
