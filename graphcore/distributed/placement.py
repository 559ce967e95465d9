"""Which part an edge goes to."""

import math
from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from graphcore.distributed.sites import hashes, ids_of, owners
from graphcore.graph.graph import Graph
from graphcore.kernels.arrays import Vertices
from graphcore.kernels.numbering import take

STRATEGIES = ("grid", "source", "random")
_CANDIDATES = 256
# A hub has more edges than this, and than this share of a part's.
_HUB_DEGREE, _HUB_SHARE = 100, 1 / 8


def busiest(graph: Graph) -> dict[Any, int]:
    """Give the degrees of the vertices of a piece that might be hubs of the whole."""
    ends, n = (graph.topology.src, graph.topology.dst), graph.num_vertices
    degrees = np.bincount(ends[0], minlength=n) + np.bincount(ends[1], minlength=n)
    top = np.argpartition(degrees, -_CANDIDATES)[-_CANDIDATES:] if n > _CANDIDATES else np.arange(n)
    return dict(zip(ids_of(graph).gather(top).to_list(), degrees[top].tolist(), strict=True))


def find_hubs(
    candidates: Iterable[dict[Any, int]], edges_per_part: float, id_type: Any
) -> pl.Series:
    """Add up what `busiest` found."""
    degrees, as_id = Counter[Any](), str if id_type == pl.String else int
    for own in candidates:
        degrees.update({as_id(key): degree for key, degree in own.items()})
    least = max(_HUB_DEGREE, _HUB_SHARE * edges_per_part)
    return pl.Series(
        sorted(key for key, degree in degrees.items() if degree > least), dtype=id_type
    )


class Placement(NamedTuple):
    """A strategy for `count` parts. An edge at one of the `hubs` goes where its other end is."""

    strategy: str
    count: int  # type: ignore[assignment]
    hubs: pl.Series

    def sites(self, ids: pl.Series, src: Vertices, dst: Vertices) -> Vertices:
        """Give the part of each edge between some positions in `ids`."""
        homes = owners(ids, self.count)
        first, second = take(homes, src), take(homes, dst)
        if self.strategy == "grid":
            # A vertex's edges lie in the row and the column of its owner.
            rows = max(k for k in range(1, math.isqrt(self.count) + 1) if not self.count % k)
            width = self.count // rows
            sites = take(homes - homes % width, src) + take(homes % width, dst)
        else:
            sites = first if self.strategy == "source" else self._by_pair(ids, src, dst)
        if len(self.hubs):
            is_hub = ids.is_in(self.hubs.implode()).to_numpy()
            from_hub, to_hub = take(is_hub, src), take(is_hub, dst)
            sites = np.where(from_hub, second, np.where(to_hub, first, sites))
            both = np.flatnonzero(from_hub & to_hub)
            sites[both] = self._by_pair(ids, src[both], dst[both])
        return sites

    def _by_pair(self, ids: pl.Series, src: Vertices, dst: Vertices) -> Vertices:
        bits = hashes(ids)
        return owners(pl.Series(bits[src] + bits[dst]), self.count)
