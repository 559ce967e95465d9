"""The edges and the vertices that hold a component together (Hopcroft and Tarjan, 1973)."""

from typing import NamedTuple

import numpy as np

from graphcore.algorithms.dispatch import EdgeTable, Ids, algorithm
from graphcore.graph.graph import Graph
from graphcore.graph.operators.selecting import keep
from graphcore.kernels.arrays import Array, Flags, Vertices
from graphcore.kernels.compile import functor, kernel
from graphcore.kernels.depth_first import depth_first
from graphcore.kernels.threads import Share, claims, parallel


@algorithm
def bridges(graph: Graph) -> EdgeTable:
    """Give the rows of ``graph.edges`` whose removal would split a component.

    Direction is ignored, so neither of two edges between the same vertices is a bridge.

    Examples
    --------
    >>> gx.bridges(gx.Graph.from_edges([1, 2, 3, 3], [2, 3, 1, 4])).rows()
    [(3, 4)]
    """
    is_bridge, topology = np.empty(graph.num_edges, bool), graph.topology
    parallel(_mark, len(is_bridge), topology.src, topology.dst, _search(graph).hung_on, is_bridge)
    return graph.derived(keep(graph.parts, None, is_bridge)).edges


@algorithm
def articulation_points(graph: Graph) -> Ids:
    """List the vertices whose removal would split a component, ignoring direction.

    Examples
    --------
    >>> gx.articulation_points(gx.Graph.from_edges([1, 2, 3, 3], [2, 3, 1, 4])).tolist()
    [3]
    """
    return graph.index.keys(np.flatnonzero(_search(graph).pieces > 1))


@functor
class _Cuts(NamedTuple):
    """`hung_on` is the parent across a bridge, or -1. `pieces` is what removing a vertex leaves."""

    numbers: Vertices
    saw_parent: Flags
    hung_on: Vertices
    pieces: Array

    def enter(self, v: int, depth: int) -> None:
        self.saw_parent[depth], self.pieces[v] = depth == 0, depth > 0

    def meet(self, path: Vertices, depth: int, v: int, low: int) -> int:
        # One edge to the parent is the way that the search came.
        if not self.saw_parent[depth] and v == path[depth - 1]:
            self.saw_parent[depth] = True
            return low
        return min(low, self.numbers[v])

    def leave(self, path: Vertices, depth: int, low: int) -> int:
        parent = path[max(depth - 1, 0)]
        if depth and low >= self.numbers[parent]:
            self.pieces[parent] += 1
            if low > self.numbers[parent]:
                self.hung_on[path[depth]] = parent
        return low


def _search(graph: Graph) -> _Cuts:
    n = graph.num_vertices
    cuts = _Cuts(
        np.zeros(n, np.int32), np.empty(n, bool), np.full(n, -1, np.int32), np.empty(n, np.int32)
    )
    depth_first(graph.topology.both.rows, cuts.numbers, cuts)
    return cuts


@kernel
def _mark(share: Share, src: Vertices, dst: Vertices, hung_on: Vertices, is_bridge: Flags) -> None:
    for _, lo, hi in claims(share):
        for edge in range(lo, hi):
            u, v = src[edge], dst[edge]
            is_bridge[edge] = (hung_on[u] == v) | (hung_on[v] == u)
