"""One shortest path, by searching from both its ends until they meet."""

from typing import Annotated, NamedTuple

import numpy as np
import polars as pl

from graphcore.algorithms.dispatch import Yields, algorithm
from graphcore.graph.graph import Graph
from graphcore.graph.index import Key
from graphcore.graph.weights import AUTO, WeightLike, resolve_lengths
from graphcore.kernels.arrays import Floats, Vertices
from graphcore.kernels.compile import inline, kernel
from graphcore.kernels.heaps import UNSEEN, Heap, empty_heaps, heap_at, lower, settle
from graphcore.kernels.rows import Rows, weight_at


class _Sides(NamedTuple):
    """The search from the source, then that from the target. Only seen vertices have values."""

    heaps: Heap
    distances: Floats
    previous: Vertices


@algorithm
def path_between(
    graph: Graph, source: Key, target: Key, *, direction: str = "out", weight: WeightLike = AUTO
) -> Annotated[pl.DataFrame, Yields("id", "distance")]:
    """Find a shortest path between two vertices, looking at little of the graph.

    Parameters
    ----------
    graph : Graph
    source, target : id
    direction : {"out", "in", "both"}
        Follow edges forwards, backwards or either way.
    weight : str, array_like, expression or None
        Lengths that are not negative, found as in `shortest_paths`. None counts hops.

    Returns
    -------
    DataFrame
        The ``id`` of each vertex on the path and its ``distance`` from the source. It has no
        rows if there is no path.

    Examples
    --------
    >>> g = gx.Graph.from_edges(["a", "b", "a"], ["b", "c", "c"], weight=[1, 1, 5])
    >>> gx.path_between(g, "a", "c").rows()
    [('a', 0.0), ('b', 1.0), ('c', 2.0)]
    """
    weights = resolve_lengths(graph, weight, sign="not negative")
    ends = (graph.index.locate(source, "source"), graph.index.locate(target, "target"))
    n = graph.num_vertices
    ways = (graph.topology.along(direction), graph.topology.against(direction))
    sides = _Sides(empty_heaps(2, n), np.empty((2, n)), np.empty((2, n), np.int32))
    forward, backward = ((way.rows, weights.in_rows(way)) for way in ways)
    middle = _meet(*forward, *backward, *ends, weights.extremes[0], sides)
    path, along = np.empty(2 * n, np.int32), np.empty(2 * n)
    size = 0 if middle < 0 else _trace(sides, middle, path, along)
    return graph.index.frame(path[:size]).with_columns(distance=pl.Series(along[:size].copy()))


@kernel
def _meet(
    forward: Rows,
    forward_weights: Floats,
    backward: Rows,
    backward_weights: Floats,
    source: int,
    target: int,
    lightest: float,
    sides: _Sides,
) -> int:
    """Give a vertex on a shortest path that both searches have seen, or -1."""
    ahead, behind = _start(sides, 0, source), _start(sides, 1, target)
    best, middle, lead = 0.0 if source == target else np.inf, source if source == target else -1, 0
    # A better path would have a waiting vertex of each side on it, with an edge between them.
    while ahead and behind and sides.heaps.keys[0, 0] + sides.heaps.keys[1, 0] + lightest < best:
        side = int(lead > 0)
        rows, weights = (backward, backward_weights) if side else (forward, forward_weights)
        heap, distances = heap_at(sides.heaps, side), sides.distances[side]
        u, size = settle(heap, behind if side else ahead)
        for slot in range(rows.starts[u], rows.ends[u]):
            v, distance = rows.indices[slot], distances[u] + weight_at(weights, slot)
            if distance < (np.inf if heap.places[v] == UNSEEN else distances[v]):
                distances[v], sides.previous[side, v] = distance, u
                size = lower(heap, size, v, distance)
                if sides.heaps.places[1 - side, v] != UNSEEN:
                    whole = distance + sides.distances[1 - side, v]
                    best, middle = (whole, v) if whole < best else (best, middle)
        ahead, behind = (ahead, size) if side else (size, behind)
        lead += (1 - 2 * side) * (1 + rows.ends[u] - rows.starts[u])
    return middle


@inline
def _start(sides: _Sides, side: int, v: int) -> int:
    sides.distances[side, v], sides.previous[side, v] = 0.0, -1
    return lower(heap_at(sides.heaps, side), 0, v, 0.0)


@kernel
def _trace(sides: _Sides, middle: int, path: Vertices, along: Floats) -> int:
    size, v = 0, middle
    while v >= 0:
        size, v = size + 1, sides.previous[0, v]
    v, whole = middle, sides.distances[0, middle] + sides.distances[1, middle]
    for i in range(size - 1, -1, -1):
        path[i], along[i], v = v, sides.distances[0, v], sides.previous[0, v]
    v = sides.previous[1, middle]
    while v >= 0:
        path[size], along[size] = v, whole - sides.distances[1, v]
        size, v = size + 1, sides.previous[1, v]
    return size
