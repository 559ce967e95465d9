"""Topological order, and the cycle that prevents one."""

import numpy as np

from graphcore.algorithms.dispatch import Ids, algorithm
from graphcore.errors import CycleError, InputError
from graphcore.graph.graph import Graph
from graphcore.kernels.arrays import Array, Offsets, Vertices, edge_id_type
from graphcore.kernels.compile import kernel
from graphcore.kernels.rows import UNWEIGHTED, Rows, prefetch_neighbors, prefetch_rows

_ON_PATH, _FINISHED = 1, 2


@algorithm
def topological_order(graph: Graph) -> Ids:
    """List the ids so that every edge points forward.

    Vertices without in-edges come first, and the others by the longest path that leads to them.

    Raises
    ------
    CycleError
        If there is no such order. Its ``cycle`` lists the ids along a cycle.

    Examples
    --------
    >>> gx.topological_order(gx.Graph.from_edges(["c", "b"], ["b", "a"])).tolist()
    ['c', 'b', 'a']
    """
    if not graph.directed:
        raise InputError("only a directed graph has a topological order")
    n = graph.num_vertices
    order, waiting = np.empty(n, np.int32), np.zeros(n, edge_id_type(graph.num_edges))
    if _peel(graph.csr.rows, waiting, order) < n:
        raise CycleError.along(find_cycle(graph).tolist(), "leaves no topological order")
    return graph.index.keys(order)


@algorithm
def find_cycle(graph: Graph) -> Ids:
    """List the ids along some cycle, with the first repeated at the end, or none if there is none.

    A loop is a cycle, and so are two parallel undirected edges.

    Examples
    --------
    >>> gx.find_cycle(gx.Graph.from_edges([1, 2, 3], [2, 3, 2])).tolist()
    [2, 3, 2]
    >>> gx.find_cycle(gx.Graph.from_edges([1, 2], [2, 3])).size
    0
    """
    n = graph.num_vertices
    path, scratch = np.empty(n + 1, np.int32), (np.empty(n, np.int64), np.zeros(n, np.uint8))
    path = path[: _walk_into_cycle(graph.csr.rows, graph.directed, path, *scratch)]
    return graph.index.keys(path[np.argmax(path == path[-1]) :] if len(path) else path)


@kernel
def _peel(rows: Rows, waiting: Array, order: Vertices) -> int:
    """Kahn's method: take each vertex once all those before it are taken, and count them."""
    for slot in range(len(rows.indices)):
        waiting[rows.indices[slot]] += 1
    head = count = 0
    for v in range(len(order)):
        if not waiting[v]:
            order[count], count = v, count + 1
    while head < count:
        prefetch_rows(rows, UNWEIGHTED, order, head, count)
        prefetch_neighbors(rows, waiting, order, head, count)
        u, head = order[head], head + 1
        for slot in range(rows.starts[u], rows.ends[u]):
            v = rows.indices[slot]
            waiting[v] -= 1
            if not waiting[v]:
                order[count], count = v, count + 1
    return count


@kernel
def _walk_into_cycle(
    rows: Rows, directed: bool, path: Vertices, cursors: Offsets, states: Array
) -> int:
    """Search depth first until the path meets itself, and give its length."""
    for root in range(len(states)):
        if states[root]:
            continue
        path[0], cursors[0], states[root], depth = root, rows.starts[root], _ON_PATH, 0
        while depth >= 0:
            u, slot = path[depth], cursors[depth]
            if slot == rows.ends[u]:
                states[u], depth = _FINISHED, depth - 1
                continue
            v = path[depth + 1] = rows.indices[slot]
            cursors[depth] += 1
            if not states[v]:
                depth += 1
                cursors[depth], states[v] = rows.starts[v], _ON_PATH
            elif states[v] == _ON_PATH and (directed or depth == 0 or v != path[depth - 1]):
                return depth + 2
            elif states[v] == _FINISHED and not directed:
                # Any other edge to an ancestor would have been met from below.
                path[depth + 2] = u
                return depth + 3
    return 0
