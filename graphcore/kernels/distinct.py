"""Rows without loops or repeated neighbours."""

import numpy as np

from graphcore.kernels.arrays import Array
from graphcore.kernels.compile import kernel
from graphcore.kernels.rows import Rows
from graphcore.kernels.threads import Share, claims, parallel, workers_for


def distinct_rows(rows: Rows, *, only_lower: bool = False) -> Rows:
    """Keep the first of each neighbour, or of each lower one. Rows keep their starts, with gaps."""
    n, work = len(rows.starts), len(rows.indices)
    kept = Rows(rows.starts, np.empty(n, np.int64), np.empty(work, np.int32))
    marks = np.zeros((workers_for(work), n), np.uint8)
    parallel(
        _drop_repeats, n, rows, only_lower, kept, marks, grain=1 << 8, work=work, workers=len(marks)
    )
    return kept


@kernel
def _drop_repeats(share: Share, rows: Rows, only_lower: bool, kept: Rows, marks: Array) -> None:
    marked = marks[share.worker]
    for _, lo, hi in claims(share):
        for u in range(lo, hi):
            end, last, given, marked[u] = rows.starts[u], rows.ends[u], rows.indices, 1
            if only_lower:
                last, given = end, kept.indices
                for slot in range(end, rows.ends[u]):
                    v = given[last] = rows.indices[slot]
                    last += v < u
            for slot in range(end, last):
                v = kept.indices[end] = given[slot]
                end, marked[v] = end + 1 - marked[v], 1
            kept.ends[u], marked[u] = end, 0
            for slot in range(rows.starts[u], end):
                marked[kept.indices[slot]] = 0
