"""Depth-first search without recursion, which tells a functor of each step."""

from typing import NamedTuple, Protocol

import numpy as np

from graphcore.kernels.arrays import Offsets, Vertices
from graphcore.kernels.compile import kernel
from graphcore.kernels.rows import Rows

UNVISITED = 0


class Visitor(Protocol):
    """What a `functor` must do to follow a search. Vertices are numbered from 1 as entered."""

    def enter(self, v: int, depth: int) -> None:
        """Begin on a vertex."""

    def meet(self, path: Vertices, depth: int, v: int, low: int) -> int:
        """Give the low number of ``path[depth]`` after an edge to `v`, which was entered before."""

    def leave(self, path: Vertices, depth: int, low: int) -> int:
        """End ``path[depth]``, and give the low number that it hands to its parent."""


class _Stack(NamedTuple):
    path: Vertices
    cursors: Offsets
    lows: Vertices


def depth_first(rows: Rows, numbers: Vertices, visitor: Visitor) -> None:
    """Enter every vertex whose number is `UNVISITED`, taking roots in vertex order."""
    n = len(numbers)
    stack = _Stack(np.empty(n, np.int32), np.empty(n, np.int64), np.empty(n, np.int32))
    _search(rows, numbers, visitor, stack)


@kernel
def _search(rows: Rows, numbers: Vertices, visitor: Visitor, stack: _Stack) -> None:
    path, count = stack.path, 0
    for root in range(len(numbers)):
        if numbers[root] != UNVISITED:
            continue
        count, depth = count + 1, 0
        path[0], numbers[root], low, slot = root, count, count, rows.starts[root]
        visitor.enter(root, 0)
        while depth >= 0:
            end = rows.ends[path[depth]]
            while slot < end and numbers[rows.indices[slot]] != UNVISITED:
                low, slot = visitor.meet(path, depth, rows.indices[slot], low), slot + 1
            if slot < end:
                v, stack.cursors[depth], stack.lows[depth] = rows.indices[slot], slot + 1, low
                count, depth = count + 1, depth + 1
                path[depth], numbers[v], low, slot = v, count, count, rows.starts[v]
                visitor.enter(v, depth)
            else:
                low, depth = visitor.leave(path, depth, low), depth - 1
                if depth >= 0:
                    low, slot = min(low, stack.lows[depth]), stack.cursors[depth]
