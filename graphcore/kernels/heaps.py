"""A four-way heap of vertices in which a vertex's key can be lowered. The caller keeps its size."""

from typing import Any, NamedTuple

import numpy as np

from graphcore.kernels.arrays import Array, Vertices
from graphcore.kernels.compile import inline

# Otherwise a vertex's place is one more than its index in the heap. Zero is `UNSEEN`, so that a
# search which stays local never touches most of the pages.
UNSEEN, SETTLED = 0, -1


class Heap(NamedTuple):
    """`keys` and `vertices` are in heap order, and `places` by vertex."""

    keys: Array
    vertices: Vertices
    places: Vertices


def empty_heaps(count: int, size: int, dtype: Any = np.float64) -> Heap:
    """Make some heaps side by side, from which `heap_at` picks."""
    shape = (count, size)
    return Heap(np.empty(shape, dtype), np.empty(shape, np.int32), np.zeros(shape, np.int32))


@inline
def heap_at(heaps: Heap, i: int) -> Heap:
    """Pick one of `empty_heaps`."""
    return Heap(heaps.keys[i], heaps.vertices[i], heaps.places[i])


@inline
def _put(heap: Heap, at: int, v: int, key: Any) -> None:
    heap.keys[at], heap.vertices[at], heap.places[v] = key, v, at + 1


@inline
def lower(heap: Heap, size: int, v: int, key: Any) -> int:
    """Add an unseen vertex or lower the key of a waiting one, and give the new size."""
    is_new = heap.places[v] == UNSEEN
    at = size if is_new else heap.places[v] - 1
    while at and heap.keys[(at - 1) >> 2] > key:
        above = (at - 1) >> 2
        _put(heap, at, heap.vertices[above], heap.keys[above])
        at = above
    _put(heap, at, v, key)
    return size + int(is_new)


@inline
def settle(heap: Heap, size: int) -> tuple[int, int]:
    """Take out the vertex with the least key, and give it and the new size."""
    first, size, at = heap.vertices[0], size - 1, 0
    v, key = heap.vertices[size], heap.keys[size]
    while 4 * at + 1 < size:
        least = 4 * at + 1
        for child in range(least + 1, min(least + 4, size)):
            least = child if heap.keys[child] < heap.keys[least] else least
        if heap.keys[least] >= key:
            break
        _put(heap, at, heap.vertices[least], heap.keys[least])
        at = least
    _put(heap, at, v, key)
    heap.places[first] = SETTLED
    return first, size
