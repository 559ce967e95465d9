"""Triangle counts. Only a pair that loses its last edge, or gains its first, changes any."""

from typing import Any

import numpy as np

from graphcore.kernels.arrays import Array, Offsets, with_room
from graphcore.kernels.compile import kernel
from graphcore.kernels.hashing import MISSING, KeyTable, find_key
from graphcore.kernels.pairs import pair_keys
from graphcore.kernels.rows import Rows
from graphcore.streaming.trackers.base import Delta, Edges
from graphcore.streaming.trackers.incremental import Incremental, Journal, note

# The algorithm itself visits each edge many times over.
_BUDGET_FACTOR = 32


class Triangles(Incremental):
    """Follows `triangle_count`."""

    name, dtype = "triangles", np.int64

    def prepare(self) -> None:
        """Have the rows kept up."""
        self.state.rows(both_ways=True)
        self._marks = np.zeros(0, np.uint8)

    def removing(self, delta: Delta) -> bool:
        """Take away the triangles that the removed edges will break."""
        return self._count(delta.removed, -1)

    def added(self, delta: Delta) -> bool:
        """Add those that the new edges closed."""
        return self._count(delta.added, 1)

    def _count(self, edges: Edges, sign: int) -> bool:
        """Count while the edges are in the rows, so that a pair matters if they are all it has."""
        pairs, live = KeyTable(len(edges.src)), self.state.rows(both_ways=True)
        copies = np.bincount(pairs.intern(pair_keys(edges.src, edges.dst, directed=False)))
        keys = pairs.keys()
        src, dst = (keys >> 32).astype(np.int32), keys.astype(np.int32)
        whole = (np.bincount(live.between(src, dst)[1], minlength=len(keys)) == copies) & (
            src != dst
        )
        changing, self._marks = KeyTable(len(keys)), with_room(self._marks, self.state.size)
        changing.intern(keys[whole])
        work = (self.values, self._marks, self.journal, _BUDGET_FACTOR * self.budget)
        return _count_through(live.rows(), keys[whole], changing.slots, sign, *work)

    def wrap(self, values: Array) -> Any:
        """Give the counts and their total."""
        result = super().wrap(values)
        result.info["total"] = int(values.sum()) // 3
        return result


@kernel
def _count_through(
    rows: Rows,
    keys: Offsets,
    changing: Offsets,
    sign: int,
    counts: Offsets,
    marks: Array,
    journal: Journal,
    budget: int,
) -> bool:
    """Count a triangle that has several changing pairs at the first of them."""
    for i in range(len(keys)):
        u, v = keys[i] >> 32, keys[i] & 0xFFFFFFFF
        if rows.ends[u] - rows.starts[u] > rows.ends[v] - rows.starts[v]:
            u, v = v, u
        budget -= rows.ends[u] - rows.starts[u] + rows.ends[v] - rows.starts[v]
        if budget < 0:
            return False
        for slot in range(rows.starts[u], rows.ends[u]):
            marks[rows.indices[slot]] = 1
        marks[u] = marks[v] = 0
        for slot in range(rows.starts[v], rows.ends[v]):
            w = rows.indices[slot]
            if marks[w]:
                marks[w], is_first = 0, True
                for end in (u, v):
                    other = find_key(changing, min(end, w) << 32 | max(end, w))
                    is_first &= other == MISSING or other > i
                for corner in (u, v, np.int64(w)):
                    if is_first:
                        note(journal, corner, counts[corner])
                        counts[corner] += sign
        for slot in range(rows.starts[u], rows.ends[u]):
            marks[rows.indices[slot]] = 0
    return True
