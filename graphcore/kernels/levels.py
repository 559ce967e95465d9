"""Breadth-first searches from one source after another, each costing only what it reaches."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from graphcore.kernels.arrays import Offsets, Vertices, read_only
from graphcore.kernels.compile import inline, kernel
from graphcore.kernels.rows import UNWEIGHTED, Rows, prefetch_rows
from graphcore.kernels.threads import WORK_BETWEEN_SIGNALS

_FRONTIER, _REACHED = range(2)


class Levels(NamedTuple):
    """A search. A vertex's level is its distance plus one, or 0 if it is not reached.

    `queue` lists the reached vertices, and `marks` tells where the last level begins and ends.
    """

    rows: Rows
    levels: Vertices
    queue: Vertices
    marks: Offsets


def make_levels(rows: Rows) -> Levels:
    """Make a search that has reached nothing."""
    size = len(rows.starts)
    return Levels(rows, np.zeros(size, np.int32), np.empty(size, np.int32), np.zeros(2, np.int64))


@inline
def _reach(search: Levels, v: int, level: int) -> None:
    search.levels[v], search.queue[search.marks[_REACHED]] = level, v
    search.marks[_REACHED] += 1


@inline
def _restart(search: Levels, source: int) -> None:
    for i in range(search.marks[_REACHED]):
        search.levels[search.queue[i]] = 0
    search.marks[_FRONTIER] = search.marks[_REACHED] = 0
    _reach(search, source, 1)


@inline
def _width(search: Levels) -> int:
    return int(search.marks[_REACHED] - search.marks[_FRONTIER])


@inline
def _widen(search: Levels) -> int:
    """Reach the next level, and tell how many edges that took."""
    rows, first, last, work = search.rows, search.marks[_FRONTIER], search.marks[_REACHED], 0
    search.marks[_FRONTIER] = last
    for i in range(first, last):
        prefetch_rows(rows, UNWEIGHTED, search.queue, i, last)
        u = search.queue[i]
        level, work = search.levels[u] + 1, work + 1 + rows.ends[u] - rows.starts[u]
        for slot in range(rows.starts[u], rows.ends[u]):
            if not search.levels[rows.indices[slot]]:
                _reach(search, rows.indices[slot], level)
    return work


@inline
def label_rest(search: Levels, source: int, most: int) -> int:
    """Give a level to every vertex within so many edges of the source."""
    _restart(search, source)
    work = 0
    for _ in range(most):
        if not _width(search):
            break
        work += _widen(search)
    return work


@inline
def _touches(search: Levels, other: Levels) -> bool:
    touches = False
    for i in range(search.marks[_FRONTIER], search.marks[_REACHED]):
        touches |= other.levels[search.queue[i]] != 0
    return touches


@inline
def label_between(ahead: Levels, behind: Levels, source: int, target: int, most: int) -> int:
    """Search from both ends, and give a level in `ahead` to every vertex on a shortest path."""
    _restart(ahead, source)
    _restart(behind, target)
    work, length, have_met = 1, 0, source == target
    while not have_met and length < most and _width(ahead) and _width(behind):
        near, far = (ahead, behind) if _width(ahead) <= _width(behind) else (behind, ahead)
        work, length = work + _widen(near), length + 1
        have_met = _touches(near, far)
    # From where the searches met, follow the levels of the other one down to the target.
    rows, i = ahead.rows, ahead.marks[_FRONTIER]
    while have_met and i < ahead.marks[_REACHED]:
        u, i = ahead.queue[i], i + 1
        for slot in range(rows.starts[u], rows.ends[u] if behind.levels[u] > 1 else 0):
            v = rows.indices[slot]
            if behind.levels[v] == behind.levels[u] - 1 and not ahead.levels[v]:
                _reach(ahead, v, ahead.levels[u] + 1)
    return work


class ReachSearch:
    """The distinct far ends of the trails of one edge or more from each source.

    The source itself is among them if it lies on a cycle that is short enough, or `with_source`.
    """

    def __init__(self, rows: Rows, most: int | None, *, both_ways: bool, with_source: bool) -> None:
        self._search, size = make_levels(rows), len(rows.starts)
        self._rules = (size if most is None else min(most, size), both_ways, with_source)
        self._branches = np.empty(size, np.int32)

    def run(self, sources: Vertices, limits: Iterator[int]) -> Iterator[tuple[Vertices, Vertices]]:
        """Give each end with the row of its source, in at least one piece."""
        row, sources = 0, read_only(sources)
        while True:
            room = np.empty((2, next(limits) + len(self._branches)), np.int32)
            row, count = _list_reached(
                self._search, sources, row, *self._rules, self._branches, room
            )
            yield room[0, :count].copy(), room[1, :count].copy()
            if row == len(sources):
                return


@inline
def _is_on_cycle(search: Levels, most: int, both_ways: bool, branches: Vertices) -> bool:
    """Tell whether a trail of at most so many edges leads back to the source of a whole search.

    Where edges go both ways, it must join two branches, which begin with different first edges.
    """
    rows, levels, source = search.rows, search.levels, search.queue[0]
    for i in range(search.marks[_REACHED] if both_ways else 0):
        branches[search.queue[i]] = -1
    for i in range(search.marks[_REACHED]):
        u = search.queue[i]
        for slot in range(rows.starts[u], rows.ends[u] if levels[u] <= most else 0):
            v = rows.indices[slot]
            if v == source:
                if u == source or not both_ways:
                    return True
            elif both_ways:
                branch = slot - rows.starts[u] if u == source else branches[u]
                if branches[v] < 0:
                    branches[v] = branch
                elif branches[v] != branch and levels[u] + levels[v] - 1 <= most:
                    return True
    return False


@kernel
def _list_reached(
    search: Levels,
    sources: Vertices,
    row: int,
    most: int,
    both_ways: bool,
    with_source: bool,
    branches: Vertices,
    out: Vertices,
) -> tuple[int, int]:
    count, work = 0, 0
    while (
        row < len(sources) and count + len(branches) < out.shape[1] and work < WORK_BETWEEN_SIGNALS
    ):
        work += 1 + label_rest(search, sources[row], most)
        first = 0 if with_source or _is_on_cycle(search, most, both_ways, branches) else 1
        for i in range(first, search.marks[_REACHED]):
            out[0, count], out[1, count], count = row, search.queue[i], count + 1
        row += 1
    return row, count


def reached_from_any(search: Levels, sources: Vertices) -> Vertices:
    """Give the vertices that one edge or more lead to, of those that no earlier call gave."""
    first = int(search.marks[_REACHED])
    _flood(search, read_only(sources))
    return search.queue[first : search.marks[_REACHED]]


@kernel
def _flood(search: Levels, sources: Vertices) -> None:
    rows = search.rows
    for u in sources:
        for slot in range(rows.starts[u], rows.ends[u]):
            if not search.levels[rows.indices[slot]]:
                _reach(search, rows.indices[slot], 1)
    while _width(search):
        _widen(search)
