"""A stable grouping of items by an integer key: the heart of CSR construction.

Scattering items straight to their groups misses the cache on every write. So they are first
partitioned into blocks of keys, and each block is then counting-sorted inside the cache.
Replaying those two passes on a column is several times faster than gathering it through a
permutation, so that is how every column gets into row order.
"""

from typing import NamedTuple

import numpy as np

from graphcore.kernels.arrays import (
    Array,
    Offsets,
    Vertices,
    as_bits,
    edge_id_type,
    offsets_of,
    read_only,
)
from graphcore.kernels.compile import kernel
from graphcore.kernels.threads import Share, claims, count_chunks, parallel, workers_for

# A block of this many slots sorts inside a core's second-level cache.
_BLOCK_SLOTS = 1 << 15
# With more blocks than this, partitioning writes to too many places at once.
_MAX_BLOCKS = 1 << 9
_MAX_BLOCK_BITS = 16
_PARTITION_CHUNKS = 64


class _Keys(NamedTuple):
    first: Vertices
    second: Vertices
    block_bits: int


class Grouping:
    """Places items in slots, by key and then in input order.

    With `second_keys` each item takes two slots, one under each of its keys.

    Attributes
    ----------
    indptr : ndarray
        Group `k` has the slots ``indptr[k]:indptr[k + 1]``.
    """

    def __init__(self, keys: Vertices, num_groups: int, second_keys: Vertices | None = None):
        self._slots = len(keys) * (1 if second_keys is None else 2)
        blocks = min(_MAX_BLOCKS, self._slots // _BLOCK_SLOTS + 1)
        bits = min(_MAX_BLOCK_BITS, (num_groups // blocks).bit_length())
        self._keys = _Keys(keys, keys[:0] if second_keys is None else second_keys, bits)
        self._grain = max(_BLOCK_SLOTS, len(keys) // _PARTITION_CHUNKS + 1)

        shape = (count_chunks(len(keys), self._grain), count_chunks(num_groups, 1 << bits))
        counts = np.zeros(shape, np.int64)
        parallel(_count_blocks, len(keys), self._keys, counts, grain=self._grain)
        block_sizes = counts.sum(axis=0)
        self._largest_block = block_sizes.max(initial=0)
        self._bounds = offsets_of(block_sizes)
        self._first_slots = counts.cumsum(axis=0) - counts + self._bounds[:-1]

        self._low_keys = np.empty(self._slots, np.uint16)
        self._partition(keys, keys if second_keys is None else second_keys, self._low_keys)
        self.indptr = np.zeros(num_groups + 1, np.int64)
        layout = (self._bounds, self._low_keys, self.indptr[1:])
        parallel(_count_groups, num_groups, *layout, grain=1 << bits, work=self._slots)

    def arrange(self, values: Array, second_values: Array | None = None) -> Array:
        """Put each item's value in its slot. Its second slot may take another value."""
        arranged = np.empty(self._slots, values.dtype)
        bits = as_bits(arranged)
        first = as_bits(values)
        self._partition(first, first if second_values is None else as_bits(second_values), bits)
        workers, width = workers_for(self._slots), 1 << self._keys.block_bits
        spare = np.empty((workers, self._largest_block), bits.dtype)
        cursors = np.empty((workers, width), np.int64)
        parallel(
            _sort_blocks,
            len(self.indptr) - 1,
            *(self.indptr, self._low_keys, bits, spare, cursors),
            grain=width,
            work=self._slots,
            workers=workers,
        )
        return arranged

    def order(self) -> Array:
        """Give the item in each slot."""
        # To the partition, no values stand for the items' own numbers.
        return self.arrange(np.empty(0, edge_id_type(len(self._keys.first))))

    def _partition(self, first: Array, second: Array, out: Array) -> None:
        values = (read_only(first), read_only(second))
        cursors = self._first_slots.copy()
        parallel(
            _partition, len(self._keys.first), self._keys, *values, cursors, out, grain=self._grain
        )


@kernel
def _count_blocks(share: Share, keys: _Keys, counts: Offsets) -> None:
    for chunk, lo, hi in claims(share):
        for item in range(lo, hi):
            counts[chunk, keys.first[item] >> keys.block_bits] += 1
            if len(keys.second):
                counts[chunk, keys.second[item] >> keys.block_bits] += 1


@kernel
def _partition(
    share: Share, keys: _Keys, first: Array, second: Array, cursors: Offsets, out: Array
) -> None:
    for chunk, lo, hi in claims(share):
        for item in range(lo, hi):
            block = keys.first[item] >> keys.block_bits
            slot = cursors[chunk, block]
            cursors[chunk, block] = slot + 1
            out[slot] = first[item] if len(first) else item
            if len(keys.second):
                block = keys.second[item] >> keys.block_bits
                slot = cursors[chunk, block]
                cursors[chunk, block] = slot + 1
                out[slot] = second[item] if len(first) else item


@kernel
def _count_groups(share: Share, bounds: Offsets, low_keys: Array, ends: Offsets) -> None:
    mask = share.grain - 1
    for block, lo, hi in claims(share):
        for slot in range(bounds[block], bounds[block + 1]):
            ends[lo + (low_keys[slot] & mask)] += 1
        end = bounds[block]
        for group in range(lo, hi):
            end += ends[group]
            ends[group] = end


@kernel
def _sort_blocks(
    share: Share, indptr: Offsets, low_keys: Array, values: Array, spare: Array, cursors: Offsets
) -> None:
    mask, worker = share.grain - 1, share.worker
    for _, lo, hi in claims(share):
        first, last = indptr[lo], indptr[hi]
        for group in range(lo, hi):
            cursors[worker, group - lo] = indptr[group]
        for slot in range(first, last):
            spare[worker, slot - first] = values[slot]
        for slot in range(first, last):
            group = low_keys[slot] & mask
            place = cursors[worker, group]
            cursors[worker, group] = place + 1
            values[place] = spare[worker, slot - first]
