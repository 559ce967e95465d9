"""A live graph as it was between two batches. It becomes a `Graph` only if someone asks."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from graphcore.graph.columns import Properties
from graphcore.graph.graph import Graph
from graphcore.graph.ids import Ids, ascending_order
from graphcore.graph.index import VertexIndex
from graphcore.graph.parts import Parts
from graphcore.graph.topology import Topology
from graphcore.kernels.arrays import Flags, Vertices
from graphcore.kernels.numbering import take
from graphcore.streaming.id_table import IdTable
from graphcore.streaming.row_log import RowLog


class Order(NamedTuple):
    """The vertices that exist, in the order that users see, and where each number stands in it."""

    index: VertexIndex  # type: ignore[assignment]
    vertices: Vertices
    positions: Vertices


@dataclass(eq=False)
class Roster:
    """Which vertices exist. The first `listed` came in an order of the user's."""

    ids: IdTable
    exists: Flags
    listed: int
    labels: Any

    @cached_property
    def order(self) -> Order:
        """Those that were listed, and then the rest by id."""
        vertices = np.flatnonzero(self.exists).astype(np.int32)
        ids, first = self.ids.take(vertices), int(vertices.searchsorted(self.listed))
        chosen = np.concatenate([np.arange(first), ascending_order(ids[first:]) + first])
        vertices, positions = vertices[chosen], np.full(len(self.exists), -1, np.int32)
        positions[vertices] = np.arange(len(vertices), dtype=np.int32)
        return Order(
            VertexIndex([Ids(ids[chosen], ascending=not first)], self.labels), vertices, positions
        )


@dataclass(eq=False)
class Moment:
    """Every edge that there has been, those of them that were `retired`, and the columns."""

    roster: Roster
    src: Vertices
    dst: Vertices
    retired: Vertices
    vertex_log: RowLog
    edge_log: RowLog
    directed: bool
    edge_types: Any

    @cached_property
    def graph(self) -> Graph:
        """The graph, with its edges oldest first."""
        (index, vertices, positions), alive = self.roster.order, np.ones(len(self.src), bool)
        alive[self.retired] = False
        edges = np.flatnonzero(alive).astype(np.int32)
        src, dst = (take(positions, take(ends, edges)) for ends in (self.src, self.dst))
        tables = (
            Properties((self.vertex_log.read(vertices),)),
            Properties((self.edge_log.read(edges),)),
        )
        topology = Topology(src, dst, len(index), self.directed)
        return Graph(Parts(index, topology, *tables, self.edge_types))
