"""Renumbering a graph so that some of its vertices lie side by side, at the end.

Most edges of a skewed graph lead to a hub, and side by side their labels stay in the cache.
"""

import numpy as np

from graphcore.kernels.arrays import Bitmap, Flags, Offsets, Vertices
from graphcore.kernels.bitmaps import as_bitmap, count_below, has_bit, ranks_of_words
from graphcore.kernels.compile import kernel
from graphcore.kernels.rows import Rows
from graphcore.kernels.threads import Share, claims, parallel

# With more vertices than this, their labels outgrow the cache.
_MANY_VERTICES = 1 << 18


def scattered_hubs(rows: Rows) -> Flags | None:
    """Mark the vertices of more than the mean degree, if it pays to move them last."""
    degrees = rows.ends - rows.starts
    if (count := int(np.count_nonzero(degrees))) <= _MANY_VERTICES:
        return None
    slots = int(degrees.sum())
    is_hub = degrees > slots // count
    gain = int(degrees @ is_hub - degrees[len(degrees) - np.count_nonzero(is_hub) :].sum())
    return is_hub if 2 * gain > slots else None


def moved_last(rows: Rows, marked: Flags, *, in_place: bool) -> tuple[Rows, Offsets]:
    """Give the rows with the marked vertices last, and the old vertex at each place.

    Edges keep their slots, so their weights still fit.
    """
    indices = rows.indices if in_place else np.empty_like(rows.indices)
    ranks = ranks_of_words(moved := as_bitmap(marked))
    parallel(_rename, len(marked), rows, moved, ranks, indices, grain=1 << 12, work=len(indices))
    order = np.concatenate([np.flatnonzero(~marked), np.flatnonzero(marked)])
    return Rows(rows.starts[order], rows.ends[order], indices), order


@kernel
def _rename(share: Share, rows: Rows, moved: Bitmap, ranks: Offsets, renamed: Vertices) -> None:
    staying = len(rows.starts) - ranks[-1]
    for _, lo, hi in claims(share):
        for u in range(lo, hi):
            for slot in range(rows.starts[u], rows.ends[u]):
                v = rows.indices[slot]
                below = count_below(moved, ranks, v)
                # Arithmetic, since a branch would be mispredicted half the time.
                renamed[slot] = v - below + has_bit(moved, v) * (staying + 2 * below - v)
