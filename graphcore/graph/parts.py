"""What a graph consists of, and how its edges and its outline are shown to users."""

from typing import NamedTuple

import numpy as np
import polars as pl

from graphcore.graph.columns import Properties
from graphcore.graph.index import VertexIndex
from graphcore.graph.topology import Topology


class Parts(NamedTuple):
    """The pieces of a `Graph`. Operators replace some and share the rest.

    `vertices` has a table for each table of `index`, and `edges` one for each of `edge_types`.
    """

    index: VertexIndex  # type: ignore[assignment]
    topology: Topology
    vertices: Properties
    edges: Properties
    edge_types: tuple[str | None, ...] = (None,)

    def edge_keys(self) -> pl.DataFrame:
        """Give the columns that identify each edge."""
        ends = self.index.pairs(self.topology.src, self.topology.dst)
        return ends.with_columns(self.type_column()) if any(self.edge_types) else ends

    def type_column(self) -> pl.Series:
        """Give the type of each edge."""
        heights = [table.height for table in self.edges.tables]
        table_of_edge = np.repeat(np.arange(len(heights), dtype=np.int32), heights)
        return pl.Series("type", self.edge_types, pl.String).gather(table_of_edge)

    def describe_edge(self, edge: int) -> str:
        """Name an edge for an error message."""
        src, dst = (self.index.key(ends[edge]) for ends in (self.topology.src, self.topology.dst))
        return f"edge {edge} ({src!r} {'->' if self.topology.directed else '--'} {dst!r})"

    def describe(self) -> str:
        """Sum the graph up in one line."""
        n, m = self.topology.num_vertices, self.topology.num_edges
        kinds = sorted({"text" if ids.is_text else "integer" for ids in self.index.ids})
        outline = (
            f"{'directed' if self.topology.directed else 'undirected'}, "
            f"{n:,} {'vertex' if n == 1 else 'vertices'}, {m:,} {'edge' if m == 1 else 'edges'}, "
            f"{' and '.join(kinds)} ids"
        )
        lists = {
            "labels": [":".join(labels) for labels in self.index.labels if labels],
            "types": [kind for kind in dict.fromkeys(self.edge_types) if kind],
            "vertex columns": self.vertices.names,
            "edge columns": self.edges.names,
        }
        return "; ".join([outline, *(f"{k}: {', '.join(v)}" for k, v in lists.items() if v)])
