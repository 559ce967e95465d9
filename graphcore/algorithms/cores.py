"""Core numbers, by peeling one level at a time.

Each level scans the vertices that are left. A vertex is left for no more levels than it has
neighbours, so the scans together are linear.
"""

import numpy as np

from graphcore.algorithms.dispatch import algorithm
from graphcore.graph.graph import Graph
from graphcore.graph.values import VertexValues
from graphcore.kernels.arrays import MAX_VERTICES, Vertices
from graphcore.kernels.compile import kernel
from graphcore.kernels.rows import UNWEIGHTED, Rows, prefetch_rows


@algorithm
def core_number(graph: Graph) -> VertexValues:
    """Give the largest k for which a vertex is in a subgraph where each has k neighbours.

    Direction, weights, loops and parallel edges are ignored.

    Examples
    --------
    >>> g = gx.Graph.from_edges([1, 2, 3, 3], [2, 3, 1, 4])
    >>> gx.core_number(g).to_dict()
    {1: 2, 2: 2, 3: 2, 4: 1}
    >>> g.filter_vertices(gx.core_number(g) >= 2).ids.tolist()
    [1, 2, 3]
    """
    n, rows = graph.num_vertices, graph.topology.both.distinct
    degrees = (rows.ends - rows.starts).astype(np.int32)
    _peel(rows, degrees, np.arange(n, dtype=np.int32), np.empty(n + 1, np.int32))
    return VertexValues.on(graph.index, degrees.astype(np.int64), "core")


@kernel
def _peel(rows: Rows, degrees: Vertices, left: Vertices, queue: Vertices) -> None:
    """Lower each degree to the core number, and never below the level being peeled."""
    size, level = len(left), -1
    while size:
        kept, lowest = 0, MAX_VERTICES
        for i in range(size):
            v = left[kept] = left[i]
            if degrees[v] > level:
                kept, lowest = kept + 1, min(lowest, degrees[v])
        size, level, head, count = kept, lowest, 0, 0
        for i in range(size):
            queue[count] = left[i]
            count += degrees[left[i]] == level
        while head < count:
            prefetch_rows(rows, UNWEIGHTED, queue, head, count)
            u, head = queue[head], head + 1
            for slot in range(rows.starts[u], rows.ends[u]):
                v = queue[count] = rows.indices[slot]
                degree = degrees[v]
                degrees[v], count = degree - (degree > level), count + (degree == level + 1)
