"""Sets of vertices as bits. A million vertices take 128 kB, so testing one stays in the cache."""

from graphcore.kernels.arrays import Bitmap, Vertices
from graphcore.kernels.compile import inline, kernel
from graphcore.kernels.intrinsics import fetch_or, lowest_bit


@inline
def has_bit(bitmap: Bitmap, v: int) -> bool:
    """Tell whether `v` is in the set."""
    return bool((bitmap[v >> 6] >> (v & 63)) & 1)


@inline
def set_bit(bitmap: Bitmap, v: int) -> None:
    """Add `v` to a set whose word no other thread is changing."""
    bitmap[v >> 6] |= 1 << (v & 63)


@inline
def clear_bit(bitmap: Bitmap, v: int) -> None:
    """Remove `v` from a set whose word no other thread is changing."""
    bitmap[v >> 6] &= ~(1 << (v & 63))


@inline
def set_shared_bit(bitmap: Bitmap, v: int) -> None:
    """Add `v` to a set that other threads are adding to."""
    if not has_bit(bitmap, v):
        fetch_or(bitmap, v >> 6, 1 << (v & 63))


@kernel
def set_bits(bitmap: Bitmap, vertices: Vertices) -> None:
    """Add some vertices to a set."""
    for i in range(len(vertices)):
        set_bit(bitmap, vertices[i])


@kernel
def list_bits(bitmap: Bitmap, out: Vertices) -> int:
    """Write out the members in ascending order, and count them."""
    count = 0
    for i in range(len(bitmap)):
        word = bitmap[i]
        while word:
            out[count] = (i << 6) + lowest_bit(word)
            count += 1
            word &= word - 1
    return count
