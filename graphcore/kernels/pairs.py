"""Edges as pairs of vertices: finding those that repeat, and matching two lists of them."""

from typing import NamedTuple

import numpy as np

from graphcore.kernels.arrays import Array, Flags, Offsets, Vertices
from graphcore.kernels.compile import kernel
from graphcore.kernels.grouping import Grouping
from graphcore.kernels.hashing import MISSING
from graphcore.kernels.numbering import take
from graphcore.kernels.tally import (
    Tally,
    hashing_for,
    make_tallies,
    tally_add,
    tally_of,
    tally_pop,
    tally_slot,
)
from graphcore.kernels.threads import Share, claims, parallel, workers_for

_CHUNKS = 256


class PairOrder(NamedTuple):
    """Edges grouped by pair, in input order within each, and the `bounds` of each pair's."""

    edges: Array
    bounds: Offsets

    @property
    def first_edges(self) -> Array:
        """The first edge of each pair."""
        return take(self.edges, self.bounds[:-1])


def canonical(src: Vertices, dst: Vertices, directed: bool) -> tuple[Vertices, Vertices]:
    """Put the lower end first where direction does not count."""
    return (src, dst) if directed else (np.minimum(src, dst), np.maximum(src, dst))


def pair_keys(src: Vertices, dst: Vertices, directed: bool) -> Offsets:
    """Give one integer for each pair. It is negative if either end is."""
    src, dst = canonical(src, dst, directed)
    keys = src.astype(np.int64)
    keys <<= 32
    keys |= dst
    return keys


def group_pairs(src: Vertices, dst: Vertices, num_vertices: int, directed: bool) -> PairOrder:
    """Bring parallel edges together. Pairs are in order of source, then of first edge."""
    src, dst = canonical(src, dst, directed)
    by_src = Grouping(src, num_vertices)
    edges, ends = by_src.order(), by_src.arrange(dst)
    workers = workers_for(len(src))
    longest = int(np.diff(by_src.indptr).max(initial=0))
    starts_pair = np.ones(len(src) + 1, bool)
    scratch = (
        make_tallies(workers, longest, num_vertices),
        np.empty((workers, longest), edges.dtype),
    )
    parallel(
        _gather_repeats,
        num_vertices,
        *(by_src.indptr, ends, edges, *scratch, starts_pair),
        grain=num_vertices // _CHUNKS + 1,
        work=len(src),
        workers=workers,
    )
    return PairOrder(edges, np.flatnonzero(starts_pair))


@kernel
def _gather_repeats(
    share: Share,
    indptr: Offsets,
    ends: Vertices,
    edges: Array,
    tallies: Tally,
    spare: Array,
    starts_pair: Flags,
) -> None:
    """Within each row, move the edges to one neighbour up to the first of them."""
    tally, moved = tally_of(tallies, share.worker), spare[share.worker]
    for _, lo, hi in claims(share):
        for u in range(lo, hi):
            start, end = indptr[u], indptr[u + 1]
            hashing, count = hashing_for(end - start, len(indptr) - 1), 0
            for slot in range(start, end):
                count = tally_add(tally, hashing, count, ends[slot], 1.0)
            if count < end - start:
                # Each neighbour's count becomes the cursor of its edges.
                place = 0.0
                for i in range(count):
                    place, tally.sums[tally.used[i]] = place + tally.sums[tally.used[i]], place
                for slot in range(start, end):
                    own = tally_slot(tally, hashing, ends[slot])
                    moved[int(tally.sums[own])], starts_pair[slot] = edges[slot], False
                    tally.sums[own] += 1
                for slot in range(start, end):
                    edges[slot] = moved[slot - start]
                starts_pair[start] = True
                for i in range(count - 1):
                    starts_pair[start + int(tally.sums[tally.used[i]])] = True
            for i in range(count):
                tally_pop(tally, i)


@kernel
def match_once(codes: Vertices, unmatched: Offsets, matched: Flags) -> None:
    """Pair items off, in order, with the `unmatched` count of their code, which they use up."""
    for i in range(len(codes)):
        matched[i] = codes[i] != MISSING and unmatched[codes[i]] > 0
        if matched[i]:
            unmatched[codes[i]] -= 1


@kernel
def take_turns(codes: Vertices, free: Offsets, turns: Offsets) -> None:
    """Give each column of codes the first turn at which all are `free`, and take that turn."""
    for i in range(len(turns)):
        turns[i] = 0
        for code in codes[:, i]:
            turns[i] = max(turns[i], 0 if code == MISSING else free[code])
        for code in codes[:, i]:
            if code != MISSING:
                free[code] = turns[i] + 1
