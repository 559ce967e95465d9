"""Rows with slack, in which an edge is inserted or removed in constant time.

A row is followed by free slots and then a guard. A full row moves to the end of the arena with
twice the room. Each edge has two halves, 2e in the row of its source and 2e + 1 in that of its
destination, and each half knows its offset, so a removal swaps in the row's last slot.
"""

from typing import NamedTuple

import numpy as np

from graphcore.kernels.adjacency import Adjacency
from graphcore.kernels.arrays import (
    Array,
    Floats,
    Offsets,
    Vertices,
    offsets_of,
    read_only,
    with_room,
)
from graphcore.kernels.compile import inline, kernel
from graphcore.kernels.intrinsics import prefetch
from graphcore.kernels.rows import UNWEIGHTED, Rows
from graphcore.kernels.threads import Share, claims, parallel

MAX_EDGES = 2**30 - 1
_FREE, _GUARD = -1, -2
_SLACK_SHIFT, _MIN_SLACK, _MIN_ROOM = 3, 2, 4
_LOOKAHEAD = 8


class _Arena(NamedTuple):
    """`starts` and `ends` have a line for each side. `weights` has a line for each lane."""

    starts: Offsets
    ends: Offsets
    indices: Vertices
    halves: Vertices
    weights: Floats
    offsets: Vertices


class LiveRows:
    """The out-rows and in-rows of a changing edge list or, if not `directed`, its rows both ways.

    Parameters
    ----------
    edges : ndarray
        The number of each edge at the start, where `src`, `dst` and `lanes` are indexed by those.
    lanes : ndarray
        A line of weights for each column that must be kept in slot order.
    """

    def __init__(
        self,
        edges: Vertices,
        src: Vertices,
        dst: Vertices,
        lanes: Floats,
        size: int,
        directed: bool,
    ) -> None:
        ends = (src[edges], dst[edges])
        sides = [
            Adjacency(*pair, size, both_ways=not directed)
            for pair in (ends, ends[::-1])[: 1 + directed]
        ]
        degrees = np.array([np.diff(side.indptr) for side in sides])
        room = np.where(degrees > 0, degrees + (degrees >> _SLACK_SHIFT) + _MIN_SLACK + 1, 0)
        # Slot 0 is a guard, at which every row without room starts.
        bounds = offsets_of(room.ravel()) + 1
        starts = np.where(room > 0, bounds[:-1].reshape(room.shape), 0)
        self._top, slots = int(bounds[-1]), int(bounds[-1]) * 5 // 4
        indices, halves = np.empty((2, slots), np.int32)
        indices[0] = _GUARD
        offsets = np.empty(2 * len(src), np.int32)
        self._arena = _Arena(
            starts, starts + degrees, indices, halves, np.empty((len(lanes), slots)), offsets
        )
        for number, side in enumerate(sides):
            weights = np.array([side.arrange(lane[edges]) for lane in lanes]).reshape(
                len(lanes), len(side.indices)
            )
            packed = (side.rows, side.arrange(2 * edges + number, 2 * edges + 1), weights)
            parallel(
                _spread,
                size,
                self._arena,
                number,
                room[number],
                *packed,
                grain=1 << 12,
                work=len(side.indices),
            )
        self.size, self.directed = size, directed

    def rows(self, side: int = 0) -> Rows:
        """Give the out-rows, or for side 1 the in-rows. They hold until the next change."""
        arena, side = self._arena, side % len(self._arena.starts)
        return Rows(arena.starts[side, : self.size], arena.ends[side, : self.size], arena.indices)

    def weights(self, lane: int | None) -> Floats:
        """Give a lane's weights in slot order."""
        return UNWEIGHTED if lane is None else read_only(self._arena.weights[lane])

    @property
    def halves(self) -> Vertices:
        """Twice the edge in each slot, plus one in the row of its destination."""
        return self._arena.halves

    def grow(self, size: int, num_edges: int) -> None:
        """Make room for so many vertices and edge numbers."""
        arena, self.size = self._arena, size
        if size > arena.starts.shape[1] or 2 * num_edges > len(arena.offsets):
            starts, ends = with_room(arena.starts, size), with_room(arena.ends, size)
            self._arena = arena._replace(
                starts=starts, ends=ends, offsets=with_room(arena.offsets, 2 * num_edges)
            )

    def insert(self, edges: Vertices, src: Vertices, dst: Vertices, lanes: Floats) -> None:
        """Insert some edges, whose ends and weights are looked up by their numbers."""
        done = 0
        while True:
            done, self._top, needed = _insert(self._arena, self._top, edges, done, src, dst, lanes)
            if not needed:
                return
            names = ("indices", "halves", "weights")
            self._arena = self._arena._replace(
                **{name: with_room(getattr(self._arena, name), needed) for name in names}
            )

    def remove(self, edges: Vertices, src: Vertices, dst: Vertices) -> None:
        """Remove some edges, each of which is present."""
        _remove(self._arena, edges, src, dst)

    def between(self, src: Vertices, dst: Vertices) -> tuple[Vertices, Vertices]:
        """List the edges of some distinct pairs, with the pair of each. A negative end has none."""
        room = len(src) + len(src) // 4
        while True:
            found = np.empty((2, room), np.int32)
            count = _find(self.rows(0), self.rows(1), self.halves, src, dst, found)
            if count <= room:
                return found[0, :count], found[1, :count]
            room = count


@kernel
def _spread(
    share: Share,
    arena: _Arena,
    side: int,
    room: Offsets,
    rows: Rows,
    halves: Vertices,
    weights: Floats,
) -> None:
    for _, lo, hi in claims(share):
        for u in range(lo, hi):
            start, degree = arena.starts[side, u], rows.ends[u] - rows.starts[u]
            for i in range(degree):
                slot = rows.starts[u] + i
                arena.indices[start + i], arena.halves[start + i] = rows.indices[slot], halves[slot]
                arena.offsets[halves[slot]] = i
                for lane in range(len(weights)):
                    arena.weights[lane, start + i] = weights[lane, slot]
            if degree:
                _fence(arena, start + degree, start + room[u])


@inline
def _fence(arena: _Arena, first_free: int, end: int) -> None:
    for slot in range(first_free, end - 1):
        arena.indices[slot] = _FREE
    arena.indices[end - 1] = _GUARD


@inline
def _move_slot(arena: _Arena, old: int, new: int) -> None:
    arena.indices[new], arena.halves[new] = arena.indices[old], arena.halves[old]
    for lane in range(len(arena.weights)):
        arena.weights[lane, new] = arena.weights[lane, old]


@kernel
def _insert(
    arena: _Arena, top: int, edges: Vertices, done: int, src: Vertices, dst: Vertices, lanes: Floats
) -> tuple[int, int, int]:
    """Insert halves from number `done`. Give how far it got, the top, and the room it needs."""
    last_side = len(arena.starts) - 1
    for i in range(done, 2 * len(edges)):
        edge, end = edges[i >> 1], i & 1
        side, u, v = (
            end & last_side,
            dst[edge] if end else src[edge],
            src[edge] if end else dst[edge],
        )
        if (i >> 1) + _LOOKAHEAD < len(edges):
            later = edges[(i >> 1) + _LOOKAHEAD]
            prefetch(arena.indices, arena.ends[side, dst[later] if end else src[later]])
        start, slot = arena.starts[side, u], arena.ends[side, u]
        if arena.indices[slot] != _FREE:
            room = max(_MIN_ROOM, 2 * (slot - start)) + 1
            if top + room > len(arena.indices):
                return i, top, top + room
            for old in range(start, slot):
                _move_slot(arena, old, top + old - start)
            start, slot, top = top, top + slot - start, top + room
            arena.starts[side, u] = start
            _fence(arena, slot, top)
        arena.indices[slot], arena.halves[slot], arena.ends[side, u] = v, 2 * edge + end, slot + 1
        arena.offsets[2 * edge + end] = slot - start
        for lane in range(len(lanes)):
            arena.weights[lane, slot] = lanes[lane, edge]
    return 0, top, 0


@kernel
def _remove(arena: _Arena, edges: Vertices, src: Vertices, dst: Vertices) -> None:
    last_side = len(arena.starts) - 1
    for i in range(2 * len(edges)):
        edge, end = edges[i >> 1], i & 1
        side, u = end & last_side, dst[edge] if end else src[edge]
        offset, last = arena.offsets[2 * edge + end], arena.ends[side, u] - 1
        arena.offsets[arena.halves[last]] = offset
        _move_slot(arena, last, arena.starts[side, u] + offset)
        arena.indices[last], arena.ends[side, u] = _FREE, last


@kernel
def _find(
    outgoing: Rows, incoming: Rows, halves: Vertices, src: Vertices, dst: Vertices, found: Array
) -> int:
    count, indices = 0, outgoing.indices
    for pair in range(len(src)):
        u, v = src[pair], dst[pair]
        if u < 0 or v < 0 or u >= len(outgoing.starts) or v >= len(outgoing.starts):
            continue
        start, end, other = outgoing.starts[u], outgoing.ends[u], v
        if incoming.ends[v] - incoming.starts[v] < end - start:
            start, end, other = incoming.starts[v], incoming.ends[v], u
        # Counting a stretch first is vectorised, and most stretches have no hit.
        for first in range(start, end, 32):
            hits, last = 0, first + 32 if first + 32 < end else end
            for slot in range(first, last):
                hits += indices[slot] == other
            for slot in range(first, last if hits else first):
                # An undirected loop has both its halves in this row.
                if indices[slot] == other and not (
                    u == v and halves[slot] & 1 and outgoing.starts[u] == incoming.starts[u]
                ):
                    if count < found.shape[1]:
                        found[0, count], found[1, count] = halves[slot] >> 1, pair
                    count += 1
    return count
