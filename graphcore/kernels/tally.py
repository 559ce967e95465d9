"""Adding up a vertex's edges by the label at their other end.

A dense array of sums would miss the cache on every edge of a large graph. A tally is a hash
table that uses only as much of itself as the current row needs, so it stays in the first-level
cache.
"""

from typing import NamedTuple

import numpy as np

from graphcore.kernels.arrays import Floats, Vertices
from graphcore.kernels.compile import inline

NO_LABEL = -1
_MIN_BITS = 9
# Slots for each possible label. A sparse table keeps probes, and so mispredictions, rare.
_ROOM = 4
_GOLDEN_RATIO_32 = 0x9E3779B1


class Tally(NamedTuple):
    """Sums by label. `used` lists the slots in use, in order of first appearance."""

    labels: Vertices
    sums: Floats
    used: Vertices


class Hashing(NamedTuple):
    """How labels map to the part of a tally that one row uses."""

    factor: int
    shift: int
    mask: int


def make_tallies(workers: int, most_edges: int, num_labels: int) -> Tally:
    """Make a tally for each thread, for rows of so many edges and labels below `num_labels`."""
    capacity = hashing_for(int(most_edges), num_labels).mask + 1
    return Tally(
        np.full((workers, capacity), NO_LABEL, np.int32),
        np.zeros((workers, capacity)),
        np.empty((workers, capacity + 1), np.int32),
    )


@inline
def tally_of(tallies: Tally, worker: int) -> Tally:
    """Pick one thread's tally."""
    return Tally(tallies.labels[worker], tallies.sums[worker], tallies.used[worker])


@inline
def hashing_for(edges: int, num_labels: int) -> Hashing:
    """Choose a table size for a row. Where every label fits, each is its own slot."""
    bits = _MIN_BITS
    while (1 << bits < _ROOM * edges) & (1 << bits < num_labels):
        bits += 1
    if 1 << bits >= num_labels:
        return Hashing(1, 0, (1 << bits) - 1)
    return Hashing(_GOLDEN_RATIO_32, 32 - bits, (1 << bits) - 1)


@inline
def tally_slot(tally: Tally, hashing: Hashing, label: int) -> int:
    """Find where a label's sum is, or would be. The sum of a label that never came is zero."""
    slot = ((label * hashing.factor) >> hashing.shift) & hashing.mask
    while (tally.labels[slot] != label) & (tally.labels[slot] != NO_LABEL):
        slot = (slot + 1) & hashing.mask
    return slot


@inline
def tally_add(tally: Tally, hashing: Hashing, count: int, label: int, weight: float) -> int:
    """Add weight to a label, and give the new count of labels. It does not branch on novelty."""
    slot = tally_slot(tally, hashing, label)
    tally.used[count] = slot
    count += tally.labels[slot] == NO_LABEL
    tally.labels[slot] = label
    tally.sums[slot] += weight
    return int(count)


@inline
def tally_pop(tally: Tally, i: int) -> tuple[int, float]:
    """Take out the `i`-th label and its sum. Popping them all leaves the tally clean."""
    slot = tally.used[i]
    label, total = tally.labels[slot], tally.sums[slot]
    tally.labels[slot], tally.sums[slot] = NO_LABEL, 0.0
    return label, total
