"""The segmented reduction: every vertex merges the messages that its edges bring.

A receiver's messages are merged in an order that depends on the graph alone, so floating-point
results are the same on any number of threads.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np

from graphcore.kernels.arrays import Array, Offsets, read_only
from graphcore.kernels.compile import functor, inline, kernel
from graphcore.kernels.intrinsics import fetch_add_ordered, prefetch
from graphcore.kernels.rows import UNWEIGHTED
from graphcore.kernels.threads import Share, claims, parallel, workers_for
from graphcore.kernels.tiles import MANY_SENDERS, Tiles

_SENDERS_AHEAD = 512


class Reduction(Protocol):
    """What a `functor` must do to be reduced with. It decides how totals lie in their buffer."""

    def clear(self, totals: Array, count: int) -> None:
        """Make so many totals empty."""

    def gather(self, totals: Array, i: int, u: int, v: int, slot: int) -> None:
        """Add to the `i`-th total the message from `u` to `v`, along the edge in this slot."""

    def absorb(self, totals: Array, others: Array, count: int) -> None:
        """Add other partial totals of the same vertices."""

    def finish(self, block: int, lo: int, hi: int, totals: Array) -> None:
        """Use the totals of the vertices `lo` to `hi`, while they are still in the cache."""


class Reducer:
    """Runs reductions over some tiles, keeping its scratch space from one run to the next."""

    def __init__(self, tiles: Tiles, dtype: Any = np.float64, words_per_total: int = 1) -> None:
        self._tiles = tiles
        self._work = len(tiles.pairs) + tiles.num_receivers
        self._workers = workers_for(self._work)
        self._pieces = np.diff(tiles.first_piece)
        # A whole block uses its thread's buffer; each piece of a split block has its own.
        split = self._pieces[tiles.piece_block] > 1
        self._buffer_of = np.where(split, self._workers + split.cumsum() - 1, -1)
        width = min(1 << tiles.block_bits, tiles.num_receivers)
        self._buffers = np.empty((self._workers + split.sum(), width * words_per_total), dtype)

    def run(self, reduction: Reduction, compiled: Callable[..., None] | None = None) -> None:
        """Send a message along every edge, and hand each block of totals to `finish`.

        A functor made at run time brings its own `compiled` form of `reduce_tiles`.
        """
        scratch = (self._buffers, self._buffer_of, self._pieces.copy())
        parallel(
            compiled or reduce_tiles,
            len(self._buffer_of),
            *(self._tiles, reduction, *scratch),
            grain=1,
            work=self._work,
            workers=self._workers,
        )

    def reduce_values(self, how: "Sum | Min | Max", values: Array, weights: Array) -> Array:
        """Do as the function `reduce_values` does."""
        out = np.empty(self._tiles.num_receivers, values.dtype)
        empty = identity_of(how, values.dtype)
        self.run(_WeightedValues(how, empty, read_only(values), read_only(weights), out))
        return out


@kernel
def reduce_tiles(
    share: Share,
    tiles: Tiles,
    reduction: Reduction,
    buffers: Array,
    buffer_of: Offsets,
    pieces_left: Offsets,
) -> None:
    """Reduce each piece that this thread claims."""
    mask = (1 << tiles.block_bits) - 1
    for piece, _, _ in claims(share):
        block = tiles.piece_block[piece]
        lo = block << tiles.block_bits
        width = min(1 << tiles.block_bits, tiles.num_receivers - lo)
        totals = buffers[share.worker if buffer_of[piece] < 0 else buffer_of[piece]]
        reduction.clear(totals, width)
        for sender_block in range(tiles.sender_blocks):
            tile = block * tiles.sender_blocks + sender_block
            base = sender_block << tiles.sender_bits
            start = max(tiles.bounds[tile], tiles.piece_bounds[piece])
            for slot in range(start, min(tiles.bounds[tile + 1], tiles.piece_bounds[piece + 1])):
                pair = tiles.pairs[slot]
                u, j = base + (pair >> tiles.block_bits), pair & mask
                reduction.gather(totals, j, u, lo + j, slot)
        if fetch_add_ordered(pieces_left, block, -1) > 1:
            continue
        # Whichever piece ends last merges them all, in their own order.
        if buffer_of[piece] >= 0:
            totals = buffers[buffer_of[tiles.first_piece[block]]]
            for other in range(tiles.first_piece[block] + 1, tiles.first_piece[block + 1]):
                reduction.absorb(totals, buffers[buffer_of[other]], width)
        reduction.finish(block, lo, lo + width, totals)


@inline
def sent_by(values: Array, u: int) -> Any:
    """Read a sender's value. A sweep of many is too sparse for the processor to foresee."""
    if len(values) >= MANY_SENDERS:
        prefetch(values, u + _SENDERS_AHEAD)
    return values[u]


@functor
class Sum(NamedTuple):
    """Adds messages."""

    identity: float = 0.0

    def merge(self, left: Any, right: Any) -> Any:
        """Add."""
        return left + right


@functor
class Min(NamedTuple):
    """Keeps the least message. As in NumPy, NaN wins."""

    identity: float = np.inf

    def merge(self, left: Any, right: Any) -> Any:
        """Keep the lesser."""
        return np.minimum(left, right)


@functor
class Max(NamedTuple):
    """Keeps the greatest message. As in NumPy, NaN wins."""

    identity: float = -np.inf

    def merge(self, left: Any, right: Any) -> Any:
        """Keep the greater."""
        return np.maximum(left, right)


def identity_of(how: Sum | Min | Max, dtype: np.dtype[Any]) -> Any:
    """Give the total of no messages, in a type."""
    if dtype.kind == "f" or not how.identity:
        return dtype.type(how.identity)
    return dtype.type(np.iinfo(dtype).max if how.identity > 0 else np.iinfo(dtype).min)


@functor
class _WeightedValues(NamedTuple):
    how: Sum | Min | Max
    empty: Any
    values: Array
    weights: Array
    out: Array

    def clear(self, totals: Array, count: int) -> None:
        for i in range(count):
            totals[i] = self.empty

    def gather(self, totals: Array, i: int, u: int, v: int, slot: int) -> None:
        value = sent_by(self.values, u)
        message = value * self.weights[slot] if len(self.weights) else value
        totals[i] = self.how.merge(totals[i], message)

    def absorb(self, totals: Array, others: Array, count: int) -> None:
        for i in range(count):
            totals[i] = self.how.merge(totals[i], others[i])

    def finish(self, block: int, lo: int, hi: int, totals: Array) -> None:
        for v in range(lo, hi):
            self.out[v] = totals[v - lo]


def reduce_values(
    tiles: Tiles, how: Sum | Min | Max, values: Array, weights: Array = UNWEIGHTED
) -> Array:
    """Reduce ``value of the sender * weight of the edge`` at each receiver.

    With `Sum` this is a sparse matrix-vector product. `weights` are in the slots of the tiles,
    or empty, and have the type of the values.
    """
    return Reducer(tiles, values.dtype).reduce_values(how, values, weights)
