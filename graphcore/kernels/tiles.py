"""The cache-aware edge layout under the segmented reduction.

Reducing row by row reads a random sender for each edge, and on a large graph nearly every
read misses the cache. Here receivers are cut into blocks whose totals fit in the second-level
cache, and a block's edges are in sender order, so senders are read in one sweep. Senders are
cut into blocks too, which lets an edge be two offsets within its tile, in 32 bits together.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from graphcore.kernels.arrays import Array, Offsets, as_bits, offsets_of, read_only
from graphcore.kernels.compile import kernel
from graphcore.kernels.rows import Rows
from graphcore.kernels.threads import Share, claims, count_chunks, parallel

_PAIR_BITS, _MIN_BLOCK_BITS = 32, 12
# With so many senders each sweep of them goes to memory, so blocks are twice as large and as few.
MANY_SENDERS = 1 << 22
# Aim for 2**3 to 2**4 blocks where the graph is too small for more, so that threads have work.
_SPREAD_BITS = 4
# A block with more edges than this for each receiver is split, and its totals merged after.
# The second is for many senders, where there are blocks enough for every thread.
_PIECE_EDGES_PER_RECEIVER = (32, 128)
_MIN_PIECE_EDGES = 1 << 16
# Keeps the cursors of different threads on different cache lines.
_PADDING = 16


class Tiles(NamedTuple):
    """Edges by receiver block, then by sender.

    The tile of receiver block `r` and sender block `s` has the slots from
    ``bounds[r * sender_blocks + s]`` to the next bound. Work is shared out in pieces: piece `p`
    has the slots ``piece_bounds[p]:piece_bounds[p + 1]``, all of the block ``piece_block[p]``,
    whose pieces begin at ``first_piece[block]``.
    """

    pairs: Array
    bounds: Offsets
    block_bits: int
    sender_bits: int
    sender_blocks: int
    num_receivers: int
    piece_bounds: Offsets
    piece_block: Offsets
    first_piece: Offsets


class Tiling:
    """Lays out the edges of some rows as `Tiles`, with each row sending to its entries."""

    def __init__(self, rows: Rows, num_receivers: int) -> None:
        self._rows = rows
        largest = max(num_receivers, len(rows.starts)) - 1
        is_large = len(rows.starts) >= MANY_SENDERS
        bits = min(
            _PAIR_BITS // 2 + is_large, max(_MIN_BLOCK_BITS, largest.bit_length() - _SPREAD_BITS)
        )
        self._sender_bits = min(bits, _PAIR_BITS - bits)
        sender_blocks = count_chunks(len(rows.starts), 1 << self._sender_bits)
        self.num_blocks = count_chunks(num_receivers, 1 << bits)

        counts = np.zeros((sender_blocks, self.num_blocks + _PADDING), np.int64)
        self._sweep(_count_tiles, bits, counts)
        bounds = offsets_of(counts[:, : self.num_blocks].T.ravel())
        counts[:, : self.num_blocks] = bounds[:-1].reshape(self.num_blocks, sender_blocks).T
        self._first_slots = counts
        pairs = np.empty(bounds[-1], np.int32)
        self._sweep(_fill_tiles, bits, counts.copy(), read_only(pairs[:0]), pairs)

        block_bounds = bounds[np.arange(self.num_blocks + 1) * sender_blocks]
        limit = _PIECE_EDGES_PER_RECEIVER[is_large] * min(1 << bits, num_receivers)
        pieces = _split_blocks(block_bounds, max(limit, _MIN_PIECE_EDGES))
        self.tiles = Tiles(
            pairs.view(np.uint32),
            bounds,
            bits,
            self._sender_bits,
            sender_blocks,
            num_receivers,
            *pieces,
        )

    def arrange(self, row_values: Array) -> Array:
        """Move values from the slots of the rows to the slots of the tiles."""
        arranged = np.empty(len(self.tiles.pairs), row_values.dtype)
        moved = (read_only(as_bits(row_values)), as_bits(arranged))
        self._sweep(_fill_tiles, self.tiles.block_bits, self._first_slots.copy(), *moved)
        return arranged

    def _sweep(self, function: Callable[..., None], *args: object) -> None:
        rows, width = self._rows, 1 << self._sender_bits
        parallel(function, len(rows.starts), rows, *args, grain=width, work=len(rows.indices))


def _split_blocks(block_bounds: Offsets, limit: int) -> tuple[Offsets, Offsets, Offsets]:
    sizes = np.diff(block_bounds)
    counts = sizes // limit + 1
    first_piece = offsets_of(counts)
    block = np.repeat(np.arange(len(sizes)), counts)
    rank = np.arange(len(block)) - first_piece[block]
    starts = block_bounds[block] + sizes[block] * rank // counts[block]
    return np.append(starts, block_bounds[-1]), block, first_piece


@kernel
def _count_tiles(share: Share, rows: Rows, bits: int, counts: Offsets) -> None:
    for block, lo, hi in claims(share):
        for u in range(lo, hi):
            for slot in range(rows.starts[u], rows.ends[u]):
                counts[block, rows.indices[slot] >> bits] += 1


@kernel
def _fill_tiles(
    share: Share, rows: Rows, bits: int, cursors: Offsets, values: Array, out: Array
) -> None:
    """Write each edge's value to its place or, if there are no values, its pair of offsets."""
    for block, lo, hi in claims(share):
        for u in range(lo, hi):
            for slot in range(rows.starts[u], rows.ends[u]):
                v = rows.indices[slot]
                place = cursors[block, v >> bits]
                cursors[block, v >> bits] = place + 1
                if len(values):
                    out[place] = values[slot]
                else:
                    out[place] = (u - lo) << bits | v & ((1 << bits) - 1)
