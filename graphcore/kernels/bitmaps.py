"""Sets of vertices as bits. A million vertices take 128 kB, so testing one stays in the cache."""

import numpy as np

from graphcore.kernels.arrays import Bitmap, Flags, Offsets, Vertices, empty_bitmap, offsets_of
from graphcore.kernels.compile import inline, kernel
from graphcore.kernels.intrinsics import count_bits, fetch_or, lowest_bit
from graphcore.kernels.threads import Share, claims, parallel


def as_bitmap(flags: Flags) -> Bitmap:
    """Give the set of the marked positions."""
    bitmap, packed = empty_bitmap(len(flags)), np.packbits(flags, bitorder="little")
    bitmap.view(np.uint8)[: len(packed)] = packed
    return bitmap


def ranks_of_words(bitmap: Bitmap) -> Offsets:
    """Count the members before each word, and last of all the whole set."""
    return offsets_of(np.bitwise_count(bitmap.view(np.uint64)))


def have_both(bitmap: Bitmap, src: Vertices, dst: Vertices) -> Flags:
    """Mark the pairs that have both ends in a set."""
    inside = np.empty(len(src), bool)
    parallel(_have_both, len(src), bitmap, src, dst, inside)
    return inside


@inline
def has_bit(bitmap: Bitmap, v: int) -> bool:
    """Tell whether `v` is in the set."""
    return bool((bitmap[v >> 6] >> (v & 63)) & 1)


@inline
def count_below(bitmap: Bitmap, ranks: Offsets, v: int) -> int:
    """Count the members below `v`, given the `ranks_of_words`."""
    return int(ranks[v >> 6] + count_bits(bitmap[v >> 6] & ((1 << (v & 63)) - 1)))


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


@kernel
def _have_both(share: Share, bitmap: Bitmap, src: Vertices, dst: Vertices, inside: Flags) -> None:
    for _, lo, hi in claims(share):
        for i in range(lo, hi):
            inside[i] = has_bit(bitmap, src[i]) & has_bit(bitmap, dst[i])
