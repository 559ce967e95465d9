"""A hash table that numbers 64-bit keys in order of first appearance.

Threads look keys up together and one thread inserts the few that were missing, so the
numbering is repeatable and needs no atomics.
"""

import numpy as np

from graphcore.kernels.arrays import Offsets, Vertices, read_only
from graphcore.kernels.compile import inline, kernel
from graphcore.kernels.intrinsics import prefetch, scramble
from graphcore.kernels.threads import Share, claims, parallel

MISSING = -1
_MIN_CAPACITY = 1 << 8
_MIN_BATCH = 1 << 16
_LOOKAHEAD = 16


class KeyTable:
    """Maps keys to the codes 0, 1, 2, ...

    Attributes
    ----------
    slots : ndarray
        Rows of (key, code) for `find_key`, probed linearly and at most half full.
    count : int
        How many keys there are.
    """

    def __init__(self, expected: int = 0) -> None:
        self.slots = _empty_slots(max(_MIN_CAPACITY, 1 << (2 * expected).bit_length()))
        self.count = 0

    def find(self, keys: Offsets) -> Vertices:
        """Give the code of each key, or `MISSING`."""
        codes = np.empty(len(keys), np.int32)
        self._find(read_only(keys), codes)
        return codes

    def intern(self, keys: Offsets) -> Vertices:
        """Give the code of each key, adding those that are new."""
        keys, codes = read_only(keys), np.empty(len(keys), np.int32)
        done = 0
        while done < len(keys):
            # Batches grow with the table, so that most repeats are found in parallel.
            batch = slice(done, done + max(_MIN_BATCH, self.count))
            self._find(keys[batch], codes[batch])
            inserted, self.count = _insert(self.slots, self.count, keys[batch], codes[batch])
            done += inserted
            if 2 * self.count >= len(self.slots):
                larger = _empty_slots(2 * len(self.slots))
                _move(self.slots, larger)
                self.slots = larger
        return codes

    def keys(self) -> Offsets:
        """Give the keys in the order of their codes."""
        used = self.slots[self.slots[:, 1] != MISSING]
        keys = np.empty(self.count, np.int64)
        keys[used[:, 1]] = used[:, 0]
        return keys

    def _find(self, keys: Offsets, codes: Vertices) -> None:
        parallel(_find, len(keys), self.slots, keys, codes, grain=1 << 12, work=4 * len(keys))


def first_rows(codes: Vertices, known: int, count: int) -> Offsets:
    """Find where `intern` first gave each of the codes from `known` up to `count`."""
    rows = np.empty(count - known, np.int64)
    _find_first_rows(codes, known, rows)
    return rows


def _empty_slots(capacity: int) -> Offsets:
    return np.full((capacity, 2), MISSING, np.int64)


@inline
def _home(slots: Offsets, key: int) -> int:
    # High bits, so that keys keep their order when the table doubles and move sequentially.
    return int(((scramble(key) >> 32) * len(slots)) >> 31)


@inline
def _probe(slots: Offsets, key: int) -> int:
    slot = _home(slots, key)
    while slots[slot, 1] != MISSING and slots[slot, 0] != key:
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@inline
def find_key(slots: Offsets, key: int) -> int:
    """Give the code of a key, or `MISSING`."""
    return int(slots[_probe(slots, key), 1])


@kernel
def _find(share: Share, slots: Offsets, keys: Offsets, codes: Vertices) -> None:
    for _, lo, hi in claims(share):
        for i in range(lo, hi):
            if i + _LOOKAHEAD < hi:
                prefetch(slots, 2 * _home(slots, keys[i + _LOOKAHEAD]))
            codes[i] = find_key(slots, keys[i])


@kernel
def _insert(slots: Offsets, count: int, keys: Offsets, codes: Vertices) -> tuple[int, int]:
    """Fill in missing codes until the table is half full. Give the keys done and the count."""
    for i in range(len(keys)):
        if i + _LOOKAHEAD < len(keys) and codes[i + _LOOKAHEAD] == MISSING:
            prefetch(slots, 2 * _home(slots, keys[i + _LOOKAHEAD]))
        if codes[i] == MISSING:
            slot = _probe(slots, keys[i])
            if slots[slot, 1] == MISSING:
                if 2 * count >= len(slots):
                    return i, count
                slots[slot, 0], slots[slot, 1] = keys[i], count
                count += 1
            codes[i] = slots[slot, 1]
    return len(keys), count


@kernel
def _move(slots: Offsets, larger: Offsets) -> None:
    for old in range(len(slots)):
        if slots[old, 1] != MISSING:
            new = _probe(larger, slots[old, 0])
            larger[new, 0], larger[new, 1] = slots[old, 0], slots[old, 1]


@kernel
def _find_first_rows(codes: Vertices, known: int, rows: Offsets) -> None:
    found = 0
    for i in range(len(codes)):
        if codes[i] == known + found:
            rows[found] = i
            found += 1
