"""Trails, which use no edge twice: all of some lengths, or the shortest between pairs.

Both walk depth first. The walk's state is in arrays, so a kernel stops when its output is full
or it has worked long enough, and the next call goes on from there.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from graphcore.kernels.arrays import NO_VERTICES, Flags, Offsets, Vertices, read_only
from graphcore.kernels.compile import inline, kernel
from graphcore.kernels.levels import Levels, label_between, label_rest, make_levels
from graphcore.kernels.rows import Rows

STEPS_BETWEEN_SIGNALS = 1 << 22
# Up to this length, looking through the trail beats a mark on each edge.
_SHORT = 16
_ROW, _DEPTH, _DEEPEST, _LABELLED, _SPENT = range(5)
NONE_BARRED = Rows(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, np.int32))


class Trails(NamedTuple):
    """For each trail the row of its source, its far end and its length; and all their edges."""

    owners: Vertices
    ends: Vertices
    lengths: Vertices
    edges: Vertices


class _Walk(NamedTuple):
    """The current trail, with the next slot to try at each of its vertices."""

    rows: Rows
    edge_ids: Vertices
    vertices: Vertices
    cursors: Offsets
    edges: Vertices
    used: Flags
    state: Offsets


def _begin(rows: Rows, edge_ids: Vertices, most: int, marks: int) -> _Walk:
    stack = np.empty(most + 1, np.int32), np.empty(most + 1, np.int64), np.empty(most + 1, np.int32)
    return _Walk(rows, edge_ids, *stack, np.zeros(marks, bool), np.array([0, -1, 0, -1, 0]))


def _room(count: int, edges: int) -> Trails:
    return Trails(*(np.empty(size, np.int32) for size in (count, count, count, edges)))


def _filled(room: Trails, count: int, edges: int) -> Trails:
    return Trails(
        *(own[:size].copy() for own, size in zip(room, (count, count, count, edges), strict=True))
    )


class TrailSearch:
    """The trails from each source in turn, which end at its target if there are targets.

    `barred` has for each source a row of the edges that its trails may not use.
    """

    def __init__(
        self,
        rows: Rows,
        edge_ids: Vertices,
        num_edges: int,
        least: int,
        most: int | None,
        barred: Rows = NONE_BARRED,
    ):
        self._least, self._most = least, len(edge_ids) if most is None else min(most, len(edge_ids))
        marks = num_edges if self._most > _SHORT or len(barred.indices) else 0
        self._walk, self._barred = _begin(rows, edge_ids, self._most, marks), barred

    @property
    def deepest(self) -> int:
        """The length of the longest trail seen, wherever it ended."""
        return int(self._walk.state[_DEEPEST])

    def run(
        self, sources: Vertices, targets: Vertices, limits: Iterator[int], *, with_edges: bool
    ) -> Iterator[Trails]:
        """Give the trails in at least one piece, each with as many as `limits` allows."""
        self._walk.state[_ROW] = 0
        while True:
            count = next(limits)
            room = _room(count, 4 * count + self._most if with_edges else 0)
            job = (read_only(sources), read_only(targets), self._barred, self._least, self._most)
            yield _filled(room, *_list_trails(self._walk, *job, room))
            if self._walk.state[_ROW] == len(sources):
                return


class ShortestSearch:
    """One shortest path, or all, from each source to its target. Edges are listed last first."""

    def __init__(self, rows: Rows, reverse: Rows, reverse_edge_ids: Vertices, most: int | None):
        size = len(rows.starts)
        self._most = size if most is None else min(most, size)
        self._walk = _begin(reverse, reverse_edge_ids, self._most, 0)
        self._sides = make_levels(rows), make_levels(reverse)

    def run(
        self, sources: Vertices, targets: Vertices, limits: Iterator[int], *, every: bool
    ) -> Iterator[Trails]:
        """Give the paths in at least one piece."""
        self._walk.state[_ROW] = 0
        while True:
            count = next(limits)
            room = _room(count, 4 * count + self._most)
            ends = (read_only(sources), read_only(targets))
            yield _filled(
                room, *_list_shortest(self._walk, *self._sides, *ends, self._most, every, room)
            )
            if self._walk.state[_ROW] == len(sources):
                return


@inline
def _is_free(walk: _Walk, depth: int, slot: int, levels: Vertices) -> bool:
    """Tell whether the walk may take a slot. Given levels, it goes only down them."""
    if len(levels):
        return bool(levels[walk.rows.indices[slot]] == levels[walk.vertices[depth]] - 1)
    edge = walk.edge_ids[slot]
    if len(walk.used):
        return not walk.used[edge]
    is_free = True
    for i in range(depth):
        is_free &= walk.edges[i] != edge
    return is_free


@inline
def _visit(walk: _Walk, depth: int, v: int) -> int:
    walk.vertices[depth], walk.cursors[depth] = v, walk.rows.starts[v]
    return depth


@inline
def _advance(walk: _Walk, depth: int, most: int, levels: Vertices) -> int:
    """Go on to the next trail and give its length, or -1 if there is none."""
    while depth >= 0:
        for slot in range(
            walk.cursors[depth], walk.rows.ends[walk.vertices[depth]] if depth < most else 0
        ):
            if _is_free(walk, depth, slot, levels):
                walk.cursors[depth], walk.edges[depth] = slot + 1, walk.edge_ids[slot]
                if len(walk.used):
                    walk.used[walk.edges[depth]] = True
                return _visit(walk, depth + 1, walk.rows.indices[slot])
        depth -= 1
        if depth >= 0 and len(walk.used):
            walk.used[walk.edges[depth]] = False
    return -1


@inline
def _bar(walk: _Walk, barred: Rows, row: int, is_barred: bool) -> None:
    if len(barred.indices):
        for slot in range(barred.starts[row], barred.ends[row]):
            walk.used[barred.indices[slot]] = is_barred


@inline
def _emit(walk: _Walk, depth: int, row: int, out: Trails, count: int, filled: int) -> int:
    out.owners[count], out.ends[count], out.lengths[count] = row, walk.vertices[depth], depth
    for i in range(depth if len(out.edges) else 0):
        out.edges[filled + i] = walk.edges[i]
    return filled + depth if len(out.edges) else 0


@kernel
def _list_trails(
    walk: _Walk,
    sources: Vertices,
    targets: Vertices,
    barred: Rows,
    least: int,
    most: int,
    out: Trails,
) -> tuple[int, int]:
    row, depth, count, filled = walk.state[_ROW], walk.state[_DEPTH], 0, 0
    for _ in range(STEPS_BETWEEN_SIGNALS):
        if row == len(sources) or count == len(out.owners) or 0 < len(out.edges) < filled + most:
            break
        if depth < 0:
            _bar(walk, barred, row, True)
        depth = (
            _visit(walk, 0, sources[row]) if depth < 0 else _advance(walk, depth, most, NO_VERTICES)
        )
        walk.state[_DEEPEST] = max(walk.state[_DEEPEST], depth)
        if depth < 0:
            _bar(walk, barred, row, False)
            row += 1
        elif depth >= least and (not len(targets) or walk.vertices[depth] == targets[row]):
            count, filled = count + 1, _emit(walk, depth, row, out, count, filled)
    walk.state[_ROW], walk.state[_DEPTH] = row, depth
    return count, filled


@kernel
def _list_shortest(
    walk: _Walk,
    ahead: Levels,
    behind: Levels,
    sources: Vertices,
    targets: Vertices,
    most: int,
    every: bool,
    out: Trails,
) -> tuple[int, int]:
    state, count, filled, work = walk.state, 0, 0, 0
    row, depth = state[_ROW], state[_DEPTH]
    while (
        row < len(sources)
        and count < len(out.owners)
        and filled + most <= len(out.edges)
        and work < STEPS_BETWEEN_SIGNALS
    ):
        source, target, work = sources[row], targets[row], work + 1
        if depth < 0:
            if state[_LABELLED] != source:
                state[_LABELLED], state[_SPENT] = source, 0
            # Once a source's pairs have cost as much as a whole search, one serves all the rest.
            if state[_SPENT] > len(ahead.rows.indices):
                work, state[_SPENT] = work + label_rest(ahead, source, most), -1
            elif state[_SPENT] >= 0:
                spent = label_between(ahead, behind, source, target, most)
                work, state[_SPENT] = work + spent, state[_SPENT] + spent
            depth = _visit(walk, 0, target) if ahead.levels[target] else -1
        else:
            depth = _advance(walk, depth, ahead.levels[target] - 1, ahead.levels)
        if depth >= 0 and walk.vertices[depth] == source:
            count, filled = count + 1, _emit(walk, depth, row, out, count, filled)
            depth = depth if every else -1
        row += depth < 0
    state[_ROW], state[_DEPTH] = row, depth
    return count, filled


@kernel
def vertices_along(
    firsts: Vertices, lengths: Offsets, edges: Vertices, src: Vertices, dst: Vertices, out: Vertices
) -> None:
    """List each path's first vertex, and those that its edges lead to."""
    read, written = 0, 0
    for path in range(len(firsts)):
        v = firsts[path]
        for step in range(lengths[path] + 1):
            if step:
                v, read = dst[edges[read]] if src[edges[read]] == v else src[edges[read]], read + 1
            out[written], written = v, written + 1
