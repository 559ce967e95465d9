"""Connected components, on a spanning forest in which a parent always has a lower height.

Removing an edge outside the forest costs nothing. A vertex that loses its parent searches outward
for any lower vertex, which cannot be its descendant, and hangs the path between them from that.
If there is none, the search has listed the component that split off. A merge renames the smaller.
"""

from typing import NamedTuple

import numpy as np

from graphcore.kernels.arrays import Array, Flags, Floats, Offsets, Vertices, with_room
from graphcore.kernels.compile import inline, kernel
from graphcore.kernels.intrinsics import scramble
from graphcore.kernels.rows import Rows
from graphcore.streaming.trackers.base import Delta
from graphcore.streaming.trackers.incremental import Journal, note
from graphcore.streaming.trackers.partitions import NO_LABEL, Partition

_NONE = -1
# Heights closer than this cannot be told apart, and the forest is built again.
_MIN_STEP = 1e-9


class _Forest(NamedTuple):
    """Each tree is a group with a number. `came_from` and `queue` are scratch for searches."""

    parents: Vertices
    heights: Floats
    groups: Vertices
    came_from: Vertices
    queue: Vertices
    seen: Flags


class Components(Partition):
    """Follows `connected_components`."""

    name, scratch = "component", ("_forest", "_sizes", "_labels")

    def prepare(self) -> None:
        """Grow a breadth-first tree in each component, from the largest hub first."""
        size, rows = self.state.size, self.state.rows(both_ways=True).rows()
        lists = np.full((4, size), _NONE, np.int32)
        self._forest = _Forest._make([lists[0], np.zeros(size), *lists[1:], np.zeros(size, bool)])
        self._sizes = np.zeros(size, np.int64)
        hub = int((rows.ends - rows.starts).argmax()) if size else 0
        self._count, self._planted = _plant(rows, self._forest, self._sizes, hub), size
        self._labels = np.full(size, NO_LABEL)
        living = np.flatnonzero(self.state.exists[:size])
        self._labels[self._forest.groups[living]] = self.values[living]

    def removed(self, delta: Delta) -> bool:
        """Find new parents, or split."""
        size, edges = self.state.size, delta.removed
        # Group numbers are not used again, so too many mean starting afresh.
        if self._count > 2 * size + self.budget:
            return False
        room = self._count + size - self._planted + len(edges.src)
        if size > len(self._forest.parents):
            self._forest = _Forest(*(with_room(part, size) for part in self._forest))
        self._sizes = with_room(self._sizes, room)
        self._labels = with_room(self._labels, room, NO_LABEL)
        rows, orphans = self.state.rows(both_ways=True).rows(), np.empty(len(edges.src), np.int32)
        self._count, found = _orphan(
            rows,
            self._forest,
            self._sizes,
            self._count,
            self._planted,
            edges.src,
            edges.dst,
            orphans,
        )
        self._planted, orphans = size, orphans[:found]
        orphans = orphans[self._forest.heights[orphans].argsort()]
        self._count, self._budget_left = _adopt(
            rows, self._forest, self._sizes, self._count, orphans, self.journal, self.budget
        )
        return self._budget_left > 0

    def added(self, delta: Delta) -> bool:
        """Merge."""
        rows = self.state.rows(both_ways=True).rows()
        changing = np.concatenate([delta.born, delta.died])
        return _merge(
            rows,
            self._forest,
            self._sizes,
            delta.added.src,
            delta.added.dst,
            changing,
            self.journal,
            self._budget_left,
        )

    def undo(self) -> None:
        """Forget the update, which has not touched the labels."""
        self.drain_journal()

    def followed(self, delta: Delta) -> tuple[Array, Array]:
        """Hand the labels on, from the moved vertices and those that stayed in their groups."""
        moved, left_groups = self.drain_journal()
        if not len(moved):
            return moved, left_groups
        groups, existing = self._forest.groups[moved], self.state.exists[moved]
        self._labels[groups[~existing]] = NO_LABEL
        involved, places = np.unique(np.concatenate([groups, left_groups]), return_inverse=True)
        stayed = self._sizes[involved] - np.bincount(places[: len(moved)], minlength=len(involved))
        involved, stayed = involved[stayed > 0], stayed[stayed > 0]
        moved, groups, kept = moved[existing], groups[existing], self._labels[involved]
        before = self.values[moved]
        entries = np.concatenate([before, kept]), np.concatenate([groups, involved])
        labels = self.match(*entries, np.concatenate([np.ones(len(moved), np.int64), stayed]))
        self._labels[entries[1]] = labels
        self.values[moved] = labels[: len(moved)]
        if (labels[len(moved) :] != kept).any():
            # Those that stayed were the minority. They are connected, and touch a changed edge.
            rows, ends = self.state.rows(both_ways=True).rows(), delta.ends
            ends = ends[self.state.exists[ends]]
            _flood(rows, self._forest, self._labels, self.values, ends, self.journal)
            moved, before = map(
                np.concatenate, zip((moved, before), self.drain_journal(), strict=True)
            )
        changed = self.values[moved] != before
        return moved[changed], before[changed]


@kernel
def _flood(
    rows: Rows, forest: _Forest, labels: Offsets, values: Offsets, roots: Vertices, journal: Journal
) -> None:
    """Give its group's label to each vertex that lacks it, and that a root reaches through such."""
    head = 0
    for root in roots:
        label = labels[forest.groups[root]]
        if values[root] != label:
            note(journal, root, values[root])
        while head < journal.length[0]:
            u, head = journal.vertices[head], head + 1
            values[u] = label
            for slot in range(rows.starts[u], rows.ends[u]):
                if values[rows.indices[slot]] != label:
                    note(journal, rows.indices[slot], values[rows.indices[slot]])


@inline
def _claim(
    rows: Rows, forest: _Forest, root: int, old: int, new: int, journal: Journal
) -> tuple[int, int]:
    """Make the vertices of group `old` that `root` reaches its tree. Give their count and edges."""
    parents, heights, groups, _, queue, _ = forest
    queue[0], groups[root], head, tail, edges = root, new, 0, 1, 0
    while head < tail:
        u = queue[head]
        head, edges = head + 1, edges + rows.ends[u] - rows.starts[u] + 1
        if len(journal.noted):
            note(journal, u, old)
        for slot in range(rows.starts[u], rows.ends[u]):
            v = rows.indices[slot]
            if groups[v] == old:
                # The fraction lets about half of a vertex's own level count as lower.
                heights[v] = np.floor(heights[u]) + 1 + (scramble(v) >> 43) * 2.0**-20
                groups[v], parents[v], queue[tail] = new, u, v
                tail += 1
    return tail, edges


@kernel
def _plant(rows: Rows, forest: _Forest, sizes: Offsets, hub: int) -> int:
    count, nothing = 0, Journal(forest.seen[:0], forest.queue[:0], sizes[:0], sizes[:0])
    for i in range(-1 if len(sizes) else 0, len(sizes)):
        root = hub if i < 0 else i
        if forest.groups[root] == _NONE:
            sizes[count] = _claim(rows, forest, root, _NONE, count, nothing)[0]
            count += 1
    return count


@kernel
def _orphan(
    rows: Rows,
    forest: _Forest,
    sizes: Offsets,
    count: int,
    planted: int,
    src: Vertices,
    dst: Vertices,
    orphans: Vertices,
) -> tuple[int, int]:
    """Give each new vertex a group, and list those that lost the edge to their parent."""
    for v in range(planted, len(rows.starts)):
        forest.parents[v], forest.heights[v], forest.groups[v], sizes[count] = _NONE, 0.0, count, 1
        count += 1
    found = 0
    for i in range(len(src)):
        child, parent = (src[i], dst[i]) if forest.parents[src[i]] == dst[i] else (dst[i], src[i])
        if forest.parents[child] == parent:
            forest.parents[child], orphans[found] = _NONE, child
            found += 1
    return count, found


@kernel
def _adopt(
    rows: Rows,
    forest: _Forest,
    sizes: Offsets,
    count: int,
    orphans: Vertices,
    journal: Journal,
    budget: int,
) -> tuple[int, int]:
    """Settle the orphans, lowest first. Give the count of groups and the budget that is left."""
    parents, heights, groups, came_from, queue, seen = forest
    for orphan in orphans:
        # An earlier search may have passed through it, and given it a parent.
        if parents[orphan] != _NONE:
            continue
        queue[0], seen[orphan], head, tail, lower, u = orphan, True, 0, 1, _NONE, orphan
        while head < tail and lower == _NONE and budget > 0:
            u, head = queue[head], head + 1
            for slot in range(rows.starts[u], rows.ends[u]):
                v, budget = rows.indices[slot], budget - 1
                if heights[v] < heights[orphan]:
                    lower = v
                    break
                if not seen[v]:
                    seen[v], came_from[v], queue[tail] = True, u, v
                    tail += 1
        for i in range(tail):
            seen[queue[i]] = False
        if budget <= 0:
            return count, 0
        if lower == _NONE:
            old = groups[orphan]
            sizes[count] = _claim(rows, forest, orphan, old, count, journal)[0]
            sizes[old] -= sizes[count]
            count += 1
            continue
        steps, v = 1, u
        while v != orphan:
            steps, v = steps + 1, came_from[v]
        step = (heights[orphan] - heights[lower]) / steps
        if step < _MIN_STEP:
            return count, 0
        while u != orphan:
            parents[u], heights[u] = lower, heights[lower] + step
            lower, u = u, came_from[u]
        parents[orphan] = lower
    return count, budget


@kernel
def _merge(
    rows: Rows,
    forest: _Forest,
    sizes: Offsets,
    src: Vertices,
    dst: Vertices,
    changing: Vertices,
    journal: Journal,
    budget: int,
) -> bool:
    groups = forest.groups
    for v in changing:
        note(journal, v, groups[v])
    for i in range(len(src)):
        u, v = src[i], dst[i]
        if groups[u] != groups[v]:
            u, v = (u, v) if sizes[groups[u]] >= sizes[groups[v]] else (v, u)
            forest.parents[v], forest.heights[v], old = u, forest.heights[u] + 1, groups[v]
            count, edges = _claim(rows, forest, v, old, groups[u], journal)
            sizes[groups[u]], sizes[old], budget = sizes[groups[u]] + count, 0, budget - edges
            if budget <= 0:
                return False
    return True
