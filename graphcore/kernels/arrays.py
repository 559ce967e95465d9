"""Names for the kinds of array that kernels exchange."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Vertices = NDArray[np.int32]
Offsets = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Bitmap = NDArray[np.int64]

MAX_VERTICES = 2**31 - 1
MAX_NARROW_EDGES = 2**31 - 1
NO_VERTICES: Vertices = np.empty(0, np.int32)


def edge_id_type(num_edges: int) -> type[np.signedinteger[Any]]:
    """Choose the narrowest type that numbers so many edges."""
    return np.int32 if num_edges <= MAX_NARROW_EDGES else np.int64


def read_only(array: Array) -> Array:
    """Give a view through which the array cannot be changed."""
    view = array.view()
    view.flags.writeable = False
    return view


def empty_bitmap(size: int) -> Bitmap:
    """Make a bitmap with room for `size` bits, all clear."""
    return np.zeros((size + 63) >> 6, np.int64)


def offsets_of(counts: Array) -> Offsets:
    """Turn segment lengths into their boundaries, which are one more in number."""
    offsets = np.zeros(counts.size + 1, np.int64)
    np.cumsum(counts, out=offsets[1:])
    return offsets


def distinct(positions: Array) -> Vertices:
    """Give the distinct positions, ascending. NumPy's `unique` hashes, which is far slower."""
    ordered = np.sort(positions).astype(np.int32, copy=False)
    return ordered[np.append(True, ordered[1:] != ordered[:-1])] if len(ordered) > 1 else ordered


def as_bits(array: Array) -> Array:
    """View an array as integers of its width, so that one compiled mover serves every type."""
    return np.ascontiguousarray(array).view(f"i{array.itemsize}")


def with_room(array: Array, size: int, fill: Any = 0) -> Array:
    """Give the array if its last axis is so long, or else a copy with half as much again."""
    if array.shape[-1] >= size:
        return array
    larger = np.zeros((*array.shape[:-1], size + size // 2 + 16), array.dtype)
    larger[..., : array.shape[-1]] = array
    if fill:
        larger[..., array.shape[-1] :] = fill
    return larger
