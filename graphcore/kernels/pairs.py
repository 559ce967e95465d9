"""Edges as pairs of vertices: finding those that repeat, and matching two lists of them."""

from typing import NamedTuple

import numpy as np

from graphcore.kernels.arrays import Array, Flags, Offsets, Vertices
from graphcore.kernels.compile import kernel
from graphcore.kernels.grouping import Grouping
from graphcore.kernels.hashing import MISSING


class PairOrder(NamedTuple):
    """Edges sorted by pair and then in input order, and which of them start a new pair."""

    edges: Array
    starts_pair: Flags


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


def sort_pairs(src: Vertices, dst: Vertices, num_vertices: int, directed: bool) -> PairOrder:
    """Bring parallel edges together, by one stable grouping for each end."""
    src, dst = canonical(src, dst, directed)
    by_dst = Grouping(dst, num_vertices)
    by_src = Grouping(by_dst.arrange(src), num_vertices)
    edges = by_src.arrange(by_dst.order())
    ends = by_src.arrange(
        np.repeat(np.arange(num_vertices, dtype=np.int32), np.diff(by_dst.indptr))
    )
    starts_pair = np.ones(len(src) + 1, bool)
    np.not_equal(ends[1:], ends[:-1], out=starts_pair[1:-1])
    starts_pair[by_src.indptr] = True
    return PairOrder(edges, starts_pair[:-1])


@kernel
def match_once(codes: Vertices, unmatched: Offsets, matched: Flags) -> None:
    """Pair items off, in order, with the `unmatched` count of their code, which they use up."""
    for i in range(len(codes)):
        matched[i] = codes[i] != MISSING and unmatched[codes[i]] > 0
        if matched[i]:
            unmatched[codes[i]] -= 1
