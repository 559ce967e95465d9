"""Rows without loops or repeated neighbours."""

import numpy as np

from graphcore.kernels.arrays import Array
from graphcore.kernels.compile import kernel
from graphcore.kernels.rows import Rows
from graphcore.kernels.threads import Share, claims, parallel, workers_for


def distinct_rows(rows: Rows) -> Rows:
    """Keep the first of each neighbour in each row. The rows keep their starts, and have gaps."""
    n, work = len(rows.starts), len(rows.indices)
    kept = Rows(rows.starts, np.empty(n, np.int64), np.empty(work, np.int32))
    marks = np.zeros((workers_for(work), n), np.uint8)
    parallel(_drop_repeats, n, rows, kept, marks, grain=1 << 8, work=work, workers=len(marks))
    return kept


@kernel
def _drop_repeats(share: Share, rows: Rows, kept: Rows, marks: Array) -> None:
    marked = marks[share.worker]
    for _, lo, hi in claims(share):
        for u in range(lo, hi):
            end, marked[u] = rows.starts[u], 1
            for slot in range(rows.starts[u], rows.ends[u]):
                v = kept.indices[end] = rows.indices[slot]
                end, marked[v] = end + 1 - marked[v], 1
            kept.ends[u], marked[u] = end, 0
            for slot in range(rows.starts[u], end):
                marked[kept.indices[slot]] = 0
