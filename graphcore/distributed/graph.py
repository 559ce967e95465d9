"""The partitioned graph."""

import copy
import os
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from graphcore.arguments import one_of, whole_number
from graphcore.distributed import operators
from graphcore.distributed.arguments import is_scalar
from graphcore.distributed.layouts import whole_rows
from graphcore.distributed.placement import Placement
from graphcore.distributed.sites import NUMBER, Layout, Part, Shard, together
from graphcore.distributed.tasks import Mail, Plan, Sent, Sites
from graphcore.distributed.values import PartitionedValues
from graphcore.errors import InputTypeError, needs_collecting
from graphcore.graph.graph import Graph
from graphcore.graph.topology import DIRECTIONS
from graphcore.graph.values import VertexValues
from graphcore.graph.weights import AUTO, WeightLike, resolve_weights

_COMPUTED_WEIGHT = "expression"


class Saving(NamedTuple):
    """Where iterative runs save their state, and after how many rounds."""

    folder: Path
    every: int


class PartitionedGraph:
    """An immutable graph whose edges and vertices lie on the workers of a Dask cluster.

    `graphcore.distributed.read` makes one.

    Attributes
    ----------
    model : Graph
        An empty graph with the same direction, type of id and columns.
    info : dict
        How the input was understood.

    Examples
    --------
    >>> big = gx.distributed.read(gx.Graph.from_edges([1, 2], [2, 3]), client=client)
    >>> big.filter_vertices(pl.col("id") > 1).collect().edges.rows()
    [(2, 3)]
    """

    def __init__(
        self,
        sites: Sites,
        layout: Layout,
        model: Graph,
        num_vertices: int,
        placement: Placement,
        info: dict[str, Any],
    ) -> None:
        self.sites, self.layout, self.model, self.info = sites, layout, model, info
        self.num_vertices, self._placement = num_vertices, placement
        self.saving: Saving | None = None
        self._rows: dict[bool, Layout] = {}

    def derived(
        self, layout: Layout, model: Graph, num_vertices: int | None = None
    ) -> "PartitionedGraph":
        """Make a graph on the same sites."""
        other = copy.copy(self)
        other.layout, other.model, other._rows = layout, model, {}
        other.num_vertices = self.num_vertices if num_vertices is None else num_vertices
        return other

    @property
    def num_edges(self) -> int:
        """How many edges there are."""
        return int(self.layout.edge_counts.sum())

    @property
    def directed(self) -> bool:
        """Whether edges have a direction."""
        return self.model.directed

    @property
    def vertex_columns(self) -> list[str]:
        """The names of the vertex properties."""
        return self.model.vertex_columns

    @property
    def edge_columns(self) -> list[str]:
        """The names of the edge properties."""
        return self.model.edge_columns

    def report(self) -> dict[str, Any]:
        """Tell how well the graph is partitioned.

        Returns
        -------
        dict
            ``balance`` is the largest part's edges over the mean. ``replication`` is the mean
            number of mirrors of a vertex. ``hubs`` lists the ids whose edges were spread out, and
            ``partitions`` is a table of each one's edges, mirrors and own vertices.

        Examples
        --------
        >>> g = gx.Graph.from_edges([1, 2], [2, 3])
        >>> gx.distributed.read(g, client=client, partitions=1).report()["replication"]
        1.0
        """
        edges, mirrors = self.layout.edge_counts, self.layout.mirror_counts.sum(axis=1)
        owned = self.sites.ask(_count_vertices, self.layout.shards)
        return {
            "strategy": self._placement.strategy,
            "balance": float(edges.max() / edges.mean()) if edges.any() else 1.0,
            "replication": int(mirrors.sum()) / max(self.num_vertices, 1),
            "hubs": self._placement.hubs.to_list(),
            "partitions": pl.DataFrame({"edges": edges, "mirrors": mirrors, "vertices": owned}),
        }

    def with_checkpoints(
        self, folder: str | os.PathLike[str], every: int = 10
    ) -> "PartitionedGraph":
        """Give the same graph, on which an iterative run saves its state every so many rounds.

        The same call on the same partitions resumes it, on this cluster or another. The `folder`
        must be one that all workers share. A run that ends deletes its files.

        Examples
        --------
        >>> big = gx.distributed.read(gx.Graph.from_edges([1], [2]), client=client)
        >>> gx.pagerank(big.with_checkpoints("saved")).top(1)["id"].to_list()
        [2]
        """
        other = copy.copy(self)
        other.saving = Saving(Path(folder).expanduser().absolute(), whole_number("every", every, 1))
        return other

    def whole_rows(self, *, both_ways: bool) -> Layout:
        """Give a layout in which each site has all the edges of its own vertices."""
        both_ways |= not self.directed
        if both_ways not in self._rows:
            self._rows[both_ways] = whole_rows(
                self.sites, self.layout, self.model, both_ways=both_ways
            )
        return self._rows[both_ways]

    def weighted(
        self, weight: WeightLike, resolve: Any = resolve_weights
    ) -> tuple["PartitionedGraph", str | None]:
        """Give a graph that has the weights as a column, and the name of that column."""
        if isinstance(weight, pl.Expr):
            return self.with_edge_columns(**{_COMPUTED_WEIGHT: weight}), _COMPUTED_WEIGHT
        if weight is not AUTO and not is_scalar(weight):
            raise InputTypeError(
                "on a partitioned graph, weight is a column's name or an expression"
            )
        return self, resolve(self.model, weight).name

    def degrees(self, direction: str = "both", *, weight: WeightLike = None) -> PartitionedValues:
        """Count the edges at each vertex, as `Graph.degrees` does."""
        one_of("direction", direction, DIRECTIONS)
        (graph, name), plan = self.weighted(weight), Plan(self.sites)
        sent = plan.each(_send_degrees, graph.layout.parts, direction, name)
        totals = plan.each(
            _add_degrees, self.layout.shards, plan.route(sent, self.layout.to_owners), name
        )
        return PartitionedValues(self, plan.submit(totals)[0], {"weight": name})

    def collect(self) -> Graph:
        """Bring the whole graph to the client, with its vertices and edges in their order."""
        edges = together(self.sites.ask(_edge_rows, self.layout.parts))
        vertices = together(self.sites.ask(_vertex_rows, self.layout.shards))
        tables = (own.sort(NUMBER).drop(NUMBER) for own in (edges, vertices))
        return Graph.from_tables(*tables, directed=self.directed)

    with_vertex_columns = operators.with_vertex_columns
    with_edge_columns = operators.with_edge_columns
    drop_columns = operators.drop_columns
    filter_vertices = operators.filter_vertices
    filter_edges = operators.filter_edges
    subgraph = operators.subgraph
    reverse = operators.reverse
    to_undirected = operators.to_undirected
    join_vertices = operators.join_vertices
    join_edges = operators.join_edges

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_") and (hasattr(Graph, name) or name in Graph.__annotations__):
            raise needs_collecting(name)
        raise AttributeError(name)

    def __contains__(self, vertex: Any) -> bool:
        return any(self.sites.ask(_holds, self.layout.shards, vertex))

    def __repr__(self) -> str:
        sizes = f"{self.num_vertices:,} vertices, {self.num_edges:,} edges"
        cut = f"in {self.sites.count} partitions by {self._placement.strategy}"
        return f"<PartitionedGraph: {'' if self.directed else 'un'}directed, {sizes}, {cut}>"


def _holds(shard: Shard, vertex: Any) -> bool:
    return vertex in shard.graph


def _count_vertices(shard: Shard) -> int:
    return len(shard.index)


def _send_degrees(part: Part, direction: str, weight: str | None) -> Sent:
    degrees = np.asarray(part.graph.degrees(direction, weight=weight))
    return Sent({}, {site: degrees[span] for site, span in part.spans()})


def _add_degrees(shard: Shard, mail: Mail, weight: str | None) -> VertexValues:
    totals = np.zeros(len(shard.index), np.int64 if weight is None else float)
    for site, own in mail.items():
        totals[shard.copies[site]] += own
    return VertexValues.on(shard.graph.index, totals, "degree")


def _edge_rows(part: Part) -> pl.DataFrame:
    return part.graph.edges.with_columns(pl.Series(NUMBER, part.numbers))


def _vertex_rows(shard: Shard) -> pl.DataFrame:
    return shard.graph.vertices.with_columns(pl.Series(NUMBER, shard.index))
