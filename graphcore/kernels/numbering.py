"""Turning arbitrary integers, such as ids or labels, into the numbers 0, 1, 2, ..."""

from collections.abc import Sequence

import numpy as np

from graphcore.kernels.arrays import (
    MAX_VERTICES,
    Array,
    Bitmap,
    Flags,
    Offsets,
    Vertices,
    as_bits,
    empty_bitmap,
    read_only,
)
from graphcore.kernels.bitmaps import as_bitmap, count_below, ranks_of_words, set_shared_bit
from graphcore.kernels.compile import kernel
from graphcore.kernels.hashing import KeyTable
from graphcore.kernels.intrinsics import lowest_bit
from graphcore.kernels.threads import Share, claims, count_chunks, parallel

# Up to this much range for each value, a bitmap of the range is cheaper than a hash table.
_DENSE_RANGE_PER_VALUE = 16
_DENSE_RANGE_FLOOR = 1 << 16
_MANY_CODES = 1 << 16


def number_ascending(columns: Sequence[Array]) -> tuple[Offsets, list[Vertices]]:
    """Give the distinct values of signed integer columns, ascending, and each value's rank."""
    columns = [read_only(column) for column in columns]
    low, high = value_range(columns)
    if high - low > _DENSE_RANGE_PER_VALUE * sum(map(len, columns)) + _DENSE_RANGE_FLOOR:
        table = KeyTable()
        codes = [table.intern(column.astype(np.int64, copy=False)) for column in columns]
        keys = table.keys()
        order = np.argsort(keys)
        return keys[order], renumber(codes, order)

    present = empty_bitmap(high - low + 1)
    for column in columns:
        parallel(_mark, len(column), column, low, present)
    ranks = ranks_of_words(present)
    distinct = np.empty(ranks[-1], np.int64)
    parallel(_list_present, len(present), present, ranks, low, distinct, grain=1 << 10)
    return distinct, _ranked(columns, low, present, ranks)


def ranks_among(flags: Flags, columns: Sequence[Array]) -> list[Vertices]:
    """Count the marked positions below each position."""
    return _ranked(columns, 0, present := as_bitmap(flags), ranks_of_words(present))


def _ranked(columns: Sequence[Array], low: int, present: Bitmap, ranks: Offsets) -> list[Vertices]:
    """Count the members below each value. Unlike a table of ranks, a bitmap stays in the cache."""
    codes = [np.empty(len(column), np.int32) for column in columns]
    for column, out in zip(columns, codes, strict=True):
        parallel(_rank, len(column), read_only(column), low, present, ranks, out)
    return codes


def number_by_appearance(values: Array) -> tuple[Vertices, int]:
    """Give signed integers codes in order of first appearance, and count the distinct ones."""
    low, high = (int(values.min()), int(values.max())) if len(values) else (0, 0)
    if high - low >= min(_DENSE_RANGE_PER_VALUE // 4 * len(values), MAX_VERTICES):
        table = KeyTable()
        return table.intern(values.astype(np.int64, copy=False)), table.count
    codes = (values - low).astype(np.int32)
    return codes, number_by_first_member(codes, np.full(high - low + 1, -1, np.int32))


def value_range(columns: Sequence[Array]) -> tuple[int, int]:
    """Give the least and greatest value in signed integer columns, or (0, -1) if none."""
    found = np.concatenate([_extremes(column, np.empty(0, np.int32)) for column in columns])
    return (int(found.min()), int(found.max())) if len(found) else (0, -1)


def as_positions(column: Array, count: int) -> Vertices | None:
    """Copy signed integers as positions, or give None if any is not from 0 to ``count - 1``."""
    positions = np.empty(len(column), np.int32)
    found = _extremes(column, positions)
    return positions if found.min(initial=0) >= 0 and found.max(initial=-1) < count else None


def _extremes(column: Array, copy: Vertices) -> Offsets:
    found = np.empty((count_chunks(len(column)), 2), np.int64)
    parallel(_find_extremes, len(column), read_only(column), found, copy)
    return found


def renumber(codes: Sequence[Vertices], order: Array) -> list[Vertices]:
    """Rewrite codes so that ``order[0]`` becomes 0, ``order[1]`` becomes 1, and so on."""
    new_code = np.empty(len(order), np.int32)
    new_code[order] = np.arange(len(order), dtype=np.int32)
    return [take(new_code, column) for column in codes]


def take(values: Array, positions: Array) -> Array:
    """Compute ``values[positions]`` on the pool. Every position must be in range."""
    taken = np.empty(len(positions), values.dtype)
    parallel(_take, len(positions), read_only(as_bits(values)), positions, as_bits(taken))
    return taken


def take_codes(codes: Vertices, count: int, columns: Sequence[Vertices]) -> list[Vertices]:
    """Look up codes below `count` by position. Many are narrowed first, to stay in the cache."""
    if len(codes) >= _MANY_CODES and count <= np.iinfo(np.int16).max:
        codes = codes.astype(np.int8 if count <= np.iinfo(np.int8).max else np.int16)
    taken = [np.empty(len(column), np.int32) for column in columns]
    for column, out in zip(columns, taken, strict=True):
        parallel(_take, len(column), read_only(codes), column, out)
    return taken


@kernel
def number_by_first_member(labels: Vertices, numbers: Vertices) -> int:
    """Renumber labels in place by first appearance, and count them. `numbers` starts as -1."""
    count = 0
    for v in range(len(labels)):
        if numbers[labels[v]] < 0:
            numbers[labels[v]] = count
            count += 1
        labels[v] = numbers[labels[v]]
    return count


@kernel
def _find_extremes(share: Share, values: Array, extremes: Offsets, copy: Vertices) -> None:
    for chunk, lo, hi in claims(share):
        low = high = values[lo]
        for i in range(lo, hi):
            low, high = min(low, values[i]), max(high, values[i])
        extremes[chunk, 0], extremes[chunk, 1] = low, high
        for i in range(lo, hi if len(copy) else lo):
            copy[i] = values[i]


@kernel
def _mark(share: Share, values: Array, low: int, present: Bitmap) -> None:
    for _, lo, hi in claims(share):
        for i in range(lo, hi):
            set_shared_bit(present, values[i] - low)


@kernel
def _list_present(share: Share, present: Bitmap, ranks: Offsets, low: int, out: Offsets) -> None:
    for _, lo, hi in claims(share):
        for i in range(lo, hi):
            word = present[i]
            for rank in range(ranks[i], ranks[i + 1]):
                out[rank] = low + (i << 6) + lowest_bit(word)
                word &= word - 1


@kernel
def _rank(
    share: Share, values: Array, low: int, present: Bitmap, ranks: Offsets, out: Vertices
) -> None:
    for _, lo, hi in claims(share):
        for i in range(lo, hi):
            out[i] = count_below(present, ranks, values[i] - low)


@kernel
def _take(share: Share, values: Array, positions: Array, taken: Array) -> None:
    for _, lo, hi in claims(share):
        for i in range(lo, hi):
            taken[i] = values[positions[i]]
