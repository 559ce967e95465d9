"""Strongly connected components by Tarjan's method.

In a dense graph one component holds nearly all the edges. It is found first, as what a hub both
reaches and is reached from, by searches that run in parallel and skip most edges.
"""

from typing import NamedTuple

import numpy as np

from graphcore.algorithms.components import connected_components
from graphcore.algorithms.dispatch import algorithm
from graphcore.algorithms.partitions import numbered
from graphcore.graph.graph import Graph
from graphcore.graph.values import VertexValues
from graphcore.kernels.arrays import MAX_VERTICES, Flags, Offsets, Vertices
from graphcore.kernels.compile import functor
from graphcore.kernels.depth_first import depth_first
from graphcore.kernels.frontier import UNREACHED
from graphcore.kernels.threads import MIN_PARALLEL_WORK
from graphcore.kernels.traversal import traverse
from graphcore.progress import silent

# The number of a vertex whose component is known, which lowers no other's.
_DONE = MAX_VERTICES
_DENSE_DEGREE = 4
_WAITING, _FINISHED = range(2)


@algorithm
def strongly_connected_components(graph: Graph) -> VertexValues:
    """Label vertices alike if each can reach the other along the direction of the edges.

    Returns
    -------
    VertexValues
        Integers from 0, numbered by first member. ``info["count"]`` is how many there are.

    Examples
    --------
    >>> gx.strongly_connected_components(gx.Graph.from_edges([1, 2, 2], [2, 1, 3])).to_dict()
    {1: 0, 2: 0, 3: 1}
    """
    if not graph.directed:
        return connected_components(graph)
    n, rows = graph.num_vertices, graph.csr.rows
    is_known = None
    if graph.csc.is_built and graph.num_edges > max(_DENSE_DEGREE * n, MIN_PARALLEL_WORK):
        back = graph.csc.rows
        hub = np.minimum(rows.ends - rows.starts, back.ends - back.starts).argmax()
        forward, backward = (
            traverse(*ways, np.array([hub], np.int32), np.inf, UNREACHED, silent)
            for ways in ((rows, back), (back, rows))
        )
        is_known = forward + backward < np.inf
    labels = in_finishing_order(graph, is_known)
    count = numbered(labels, n)
    return VertexValues.on(graph.index, labels.astype(np.int64), "component", count=count)


def in_finishing_order(graph: Graph, is_known: Flags | None = None) -> Vertices:
    """Label components so that edges lead to lower ones, after one that may be known already."""
    n = graph.num_vertices
    numbers, labels, counts = np.zeros(n, np.int32), np.zeros(n, np.int32), np.zeros(2, np.int64)
    if is_known is not None:
        numbers[is_known], counts[_FINISHED] = _DONE, 1
    depth_first(graph.csr.rows, numbers, _Tarjan(numbers, labels, np.empty(n, np.int32), counts))
    return labels


@functor
class _Tarjan(NamedTuple):
    numbers: Vertices
    labels: Vertices
    waiting: Vertices
    counts: Offsets

    def enter(self, v: int, depth: int) -> None:
        self.waiting[self.counts[_WAITING]] = v
        self.counts[_WAITING] += 1

    def meet(self, path: Vertices, depth: int, v: int, low: int) -> int:
        return min(low, self.numbers[v])

    def leave(self, path: Vertices, depth: int, low: int) -> int:
        root = path[depth]
        while low == self.numbers[root]:
            self.counts[_WAITING] -= 1
            v = self.waiting[self.counts[_WAITING]]
            self.numbers[v], self.labels[v] = _DONE, self.counts[_FINISHED]
            self.counts[_FINISHED] += v == root
        return low
