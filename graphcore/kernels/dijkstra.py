"""Dijkstra's search on one thread, for jobs that give each thread sources of its own."""

from typing import NamedTuple

import numpy as np

from graphcore.kernels.arrays import Floats, Vertices
from graphcore.kernels.compile import inline
from graphcore.kernels.heaps import UNSEEN, Heap, empty_heaps, heap_at, lower, settle
from graphcore.kernels.rows import Rows


class Searches(NamedTuple):
    """Each worker's scratch space. `order` lists the vertices as they were settled."""

    heaps: Heap
    distances: Floats
    order: Vertices


def empty_searches(workers: int, size: int) -> Searches:
    """Make scratch space in which no vertex is reached."""
    shape = (workers, size)
    return Searches(empty_heaps(*shape), np.full(shape, np.inf), np.empty(shape, np.int32))


@inline
def search(rows: Rows, weights: Floats, source: int, searches: Searches, worker: int) -> int:
    """Settle all that a source reaches, and tell how many vertices that is."""
    heap, distances = heap_at(searches.heaps, worker), searches.distances[worker]
    distances[source], size, count = 0.0, lower(heap, 0, source, 0.0), 0
    while size:
        u, size = settle(heap, size)
        searches.order[worker, count], count, so_far = u, count + 1, distances[u]
        for slot in range(rows.starts[u], rows.ends[u]):
            v, distance = rows.indices[slot], so_far + weights[slot]
            if distance < distances[v]:
                distances[v], size = distance, lower(heap, size, v, distance)
    return count


@inline
def forget(searches: Searches, worker: int, count: int) -> None:
    """Undo a search, at the cost of what it reached."""
    for i in range(count):
        v = searches.order[worker, i]
        searches.distances[worker, v], searches.heaps.places[worker, v] = np.inf, UNSEEN
