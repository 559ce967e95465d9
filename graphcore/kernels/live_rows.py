"""Rows with slack, in which an edge is inserted or removed in constant time.

A row is followed by free slots and then a guard. A full row moves to the end of the arena with
twice the room. Each edge has two halves, 2e in the row of its source and 2e + 1 in that of its
destination, and each half knows its offset, so a removal swaps in the row's last slot.
"""

from typing import Any, NamedTuple

import numpy as np

from graphcore.kernels.adjacency import Adjacency
from graphcore.kernels.arrays import (
    Floats,
    Offsets,
    Vertices,
    offsets_of,
    read_only,
    with_room,
)
from graphcore.kernels.compile import inline, kernel
from graphcore.kernels.intrinsics import fetch_add, prefetch
from graphcore.kernels.rows import UNWEIGHTED, Rows
from graphcore.kernels.threads import Share, claims, parallel, workers_for

MAX_EDGES = 2**30 - 1
_FREE, _GUARD = -1, -2
_SLACK_SHIFT, _MIN_SLACK, _MIN_ROOM = 3, 2, 4
# How many items ahead memory is asked for, and how many slots a cache line holds.
_LOOKAHEAD, _LINE = 8, 16
# Changing an edge at random costs about as much as scanning so many.
_MISS_COST = 32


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
        """Insert some edges with their ends. Their weights are looked up by their numbers."""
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
        """Remove some edges, each of which is present, given their ends."""
        workers = workers_for(_MISS_COST * len(edges))
        parallel(_remove, workers, self._arena, edges, src, dst, grain=1, workers=workers)

    def between(self, src: Vertices, dst: Vertices) -> tuple[Vertices, Vertices]:
        """List distinct pairs' edges, oldest first, and their pairs. A negative end has none."""
        room, count = len(src) + len(src) // 4, np.zeros(1, np.int64)
        while True:
            found, rows = np.empty(room, np.int64), (self.rows(0), self.rows(1), self.halves)
            work = _MISS_COST * len(src)
            parallel(_find, len(src), *rows, src, dst, found, count, grain=1 << 9, work=work)
            if count[0] <= room:
                found = np.sort(found[: count[0]])
                return found.astype(np.int32), (found >> 32).astype(np.int32)
            room, count[0] = count[0], 0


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


@inline
def _row_of(arena: _Arena, src: Vertices, dst: Vertices, i: int) -> Any:
    """Give the side and the row of half number `i` of some edges."""
    return i & (len(arena.starts) - 1), dst[i >> 1] if i & 1 else src[i >> 1]


@kernel
def _insert(
    arena: _Arena, top: int, edges: Vertices, done: int, src: Vertices, dst: Vertices, lanes: Floats
) -> tuple[int, int, int]:
    """Insert halves from number `done`. Give how far it got, the top, and the room it needs."""
    for i in range(done, 2 * len(edges)):
        side, u = _row_of(arena, src, dst, min(i + 2 * _LOOKAHEAD, 2 * len(edges) - 1))
        prefetch(arena.indices, arena.ends[side, u])
        edge, half = edges[i >> 1], 2 * edges[i >> 1] + (i & 1)
        (side, u), v = _row_of(arena, src, dst, i), _row_of(arena, src, dst, i ^ 1)[1]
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
        arena.indices[slot], arena.halves[slot], arena.ends[side, u] = v, half, slot + 1
        arena.offsets[half] = slot - start
        for lane in range(len(lanes)):
            arena.weights[lane, slot] = lanes[lane, edge]
    return 0, top, 0


@kernel
def _remove(share: Share, arena: _Arena, edges: Vertices, src: Vertices, dst: Vertices) -> None:
    """Each claim is a share of the rows, so the order within a row is that of one thread."""
    for own, _, _ in claims(share):
        for i in range(2 * len(edges)):
            half, (side, u) = 2 * edges[i >> 1] + (i & 1), _row_of(arena, src, dst, i)
            if u // _LINE % share.size == own:
                offset, last = arena.offsets[half], arena.ends[side, u] - 1
                arena.offsets[arena.halves[last]] = offset
                _move_slot(arena, last, arena.starts[side, u] + offset)
                arena.indices[last], arena.ends[side, u] = _FREE, last


@inline
def _shorter_row(outgoing: Rows, incoming: Rows, u: int, v: int) -> Any:
    """Give the slots in which to look for a pair's edges, and the vertex to look for."""
    if min(u, v) < 0 or max(u, v) >= len(outgoing.starts):
        return 0, 0, v
    if incoming.ends[v] - incoming.starts[v] < outgoing.ends[u] - outgoing.starts[u]:
        return incoming.starts[v], incoming.ends[v], u
    return outgoing.starts[u], outgoing.ends[u], v


@inline
def _expect_pairs(outgoing: Rows, incoming: Rows, src: Vertices, dst: Vertices, pair: int) -> None:
    far, near = min(pair + _LOOKAHEAD, len(src) - 1), min(pair + _LOOKAHEAD // 2, len(src) - 1)
    for rows, u in ((outgoing, src[far]), (incoming, dst[far])):
        prefetch(rows.starts, u)
        prefetch(rows.ends, u)
    start, end, _ = _shorter_row(outgoing, incoming, src[near], dst[near])
    for slot in range(start, min(end + _LINE - 1, start + 8 * _LINE), _LINE):
        prefetch(outgoing.indices, slot)


@kernel
def _find(
    share: Share,
    outgoing: Rows,
    incoming: Rows,
    halves: Vertices,
    src: Vertices,
    dst: Vertices,
    found: Offsets,
    count: Offsets,
) -> None:
    """List ``pair << 32 | edge`` in any order, and count even those that there is no room for."""
    indices = outgoing.indices
    for _, lo, hi in claims(share):
        for pair in range(lo, hi):
            _expect_pairs(outgoing, incoming, src, dst, pair)
            u, v = src[pair], dst[pair]
            start, end, other = _shorter_row(outgoing, incoming, u, v)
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
                        at = fetch_add(count, 0, 1)
                        if at < len(found):
                            found[at] = pair << 32 | halves[slot] >> 1
