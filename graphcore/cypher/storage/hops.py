"""The adjacency of some of a graph's relationships, in one direction or both."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from graphcore.cypher.language.syntax import LabelTest
from graphcore.cypher.values.arrays import gather
from graphcore.graph.topology import Topology, opposite
from graphcore.kernels.adjacency import Adjacency
from graphcore.kernels.arrays import Vertices, read_only
from graphcore.kernels.rows import Rows, longest_row

Selection = slice | Vertices


class Link(NamedTuple):
    """The relationships that a pattern may follow, and whether ``out``, ``in`` or ``both`` ways."""

    types: LabelTest
    direction: str

    def reversed(self) -> "Link":
        """Give the link as seen from its other end."""
        return Link(self.types, opposite(self.direction))


class Hops:
    """For each node, a slot for each relationship that leads on from it. A loop has one slot."""

    def __init__(self, adjacency: Adjacency, edges_of: Callable[[Vertices], Vertices]) -> None:
        self._adjacency, self._edges_of = adjacency, edges_of

    @staticmethod
    def along(topology: Topology, chosen: Selection, direction: str) -> "Hops":
        """Arrange some edges, sharing the graph's own adjacency if that is the same."""
        src, dst, size = topology.src[chosen], topology.dst[chosen], topology.num_vertices

        def edges_of(items: Vertices) -> Vertices:
            if isinstance(chosen, slice):
                return items + np.int32(chosen.start) if chosen.start else items
            return gather(chosen, items)

        if direction == "both" and len(back := np.flatnonzero(src != dst)) < len(src):
            items = np.concatenate([np.arange(len(src)), back], dtype=np.int32)
            ends = np.append(src, dst[back]), np.append(dst, src[back])
            return Hops(Adjacency(*ends, size, both_ways=False), lambda own: edges_of(items[own]))
        if len(src) == topology.num_edges:
            return Hops(topology.along(direction), edges_of)
        ends = (dst, src) if direction == "in" else (src, dst)
        return Hops(Adjacency(*ends, size, both_ways=direction == "both"), edges_of)

    @cached_property
    def rows(self) -> Rows:
        """The neighbour in each slot."""
        starts, ends, indices = self._adjacency.rows
        return Rows(read_only(starts), read_only(ends), read_only(indices))

    @cached_property
    def edges(self) -> Vertices:
        """The relationship in each slot."""
        return read_only(self._edges_of(self._adjacency.edge_ids))

    @cached_property
    def longest(self) -> int:
        """The most slots that any node has."""
        return longest_row(self.rows)

    @cached_property
    def transposed(self) -> "Hops":
        """The hops the other way, with each node's neighbours in ascending order."""
        adjacency, edges_of = self._adjacency, self._edges_of
        return Hops(
            adjacency.transposed(), lambda slots: edges_of(gather(adjacency.edge_ids, slots))
        )
