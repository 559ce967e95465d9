"""Adjacency rows: how every kernel addresses the edges of a vertex."""

from typing import NamedTuple

import numpy as np

from graphcore.kernels.arrays import Array, Floats, Offsets, Vertices, offsets_of, read_only
from graphcore.kernels.compile import inline, kernel
from graphcore.kernels.intrinsics import prefetch
from graphcore.kernels.threads import Share, claims, parallel

# Stands for "every edge weighs 1", with the type of real weights so that kernels compile once.
UNWEIGHTED: Floats = read_only(np.empty(0))
# How many rows ahead a loop over scattered rows asks for memory.
_LOOKAHEAD = 6
_SLOTS_AHEAD = 24


class Rows(NamedTuple):
    """Row `u` occupies the slots ``starts[u]:ends[u]`` of `indices`.

    Rows need not touch or be in order, and there need not be as many as columns. Whatever
    else an edge carries, such as its number or weight, is an array with the same slots.
    """

    starts: Offsets
    ends: Offsets
    indices: Vertices


@inline
def weight_at(weights: Floats, slot: int) -> float:
    """Read a weight from an array that may be `UNWEIGHTED`."""
    return weights[slot] if len(weights) else 1.0


@inline
def prefetch_rows(rows: Rows, weights: Floats, vertices: Vertices, i: int, end: int) -> None:
    """Start loading the rows that a loop over ``vertices[i:end]`` will soon reach."""
    if i + 2 * _LOOKAHEAD < end:
        prefetch(rows.starts, vertices[i + 2 * _LOOKAHEAD])
        slot = rows.starts[vertices[i + _LOOKAHEAD]]
        prefetch(rows.indices, slot)
        if len(weights):
            prefetch(weights, slot)


@inline
def prefetch_neighbors(rows: Rows, values: Array, vertices: Vertices, i: int, end: int) -> None:
    """Start loading the values of the first neighbours of the vertex after next in such a loop."""
    if i + 2 < end:
        start = rows.starts[vertices[i + 2]]
        for slot in range(start, min(start + _SLOTS_AHEAD, rows.ends[vertices[i + 2]])):
            prefetch(values, rows.indices[slot])


@inline
def prefetch_neighbor(rows: Rows, values: Array, slot: int, end: int) -> None:
    """Start loading the value of the neighbour that a loop up to `end` will soon reach."""
    prefetch(values, rows.indices[min(slot + _SLOTS_AHEAD, end - 1)])


@inline
def first_at_least(values: Array, start: int, end: int, wanted: float) -> int:
    """Search the ascending ``values[start:end]``, and give `end` if all are less."""
    while start < end:
        middle = (start + end) >> 1
        start, end = (middle + 1, end) if values[middle] < wanted else (start, middle)
    return start


def slots_of(rows: Rows, vertices: Array) -> Offsets:
    """List the slots of some rows, one row after another."""
    starts = rows.starts[vertices]
    lengths = rows.ends[vertices] - starts
    offsets = offsets_of(lengths)
    return np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], lengths)


def longest_row(rows: Rows) -> int:
    """Give the most slots that any row has."""
    return int((rows.ends - rows.starts).max(initial=0))


def row_sums(rows: Rows, weights: Floats) -> Floats:
    """Add up the weights in each row."""
    sums = np.empty(len(rows.starts))
    parallel(_row_sums, len(sums), rows, weights, sums, grain=1 << 13)
    return sums


@kernel
def _row_sums(share: Share, rows: Rows, weights: Floats, sums: Floats) -> None:
    for _, lo, hi in claims(share):
        for u in range(lo, hi):
            total = 0.0
            if len(weights):
                for slot in range(rows.starts[u], rows.ends[u]):
                    total += weights[slot]
            else:
                total += rows.ends[u] - rows.starts[u]
            sums[u] = total
