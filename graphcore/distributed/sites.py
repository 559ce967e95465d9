"""What a site holds: a part of the edges, and a shard of the vertices.

A vertex belongs to the shard that its id hashes to. A part has a mirror of each end of its edges,
and exchanges values with their owners.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from dask.sizeof import sizeof

from graphcore.distributed.tasks import Each, Mail, Plan, Sent
from graphcore.graph.columns import Properties
from graphcore.graph.graph import Graph
from graphcore.graph.ids import Ids
from graphcore.graph.index import VertexIndex
from graphcore.graph.parts import Parts
from graphcore.graph.topology import Topology
from graphcore.kernels.arrays import Array, Flags, Offsets, Vertices
from graphcore.kernels.grouping import Grouping

# Names that no user's column has.
NUMBER, ROW = "\0number", "\0row"
# What an edge's ends and its lazily built rows and tiles take, for each of its slots.
_BYTES_PER_SLOT = 14


def hashes(ids: pl.Series) -> Array:
    """Give each id 32 well-mixed bits, which for an integer do not depend on its type."""
    bits: Array = (ids.hash(0) if ids.dtype == pl.String else ids).to_numpy().astype(np.uint64)
    for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        bits = (bits ^ bits >> np.uint64(31)) * np.uint64(factor)
    return bits >> np.uint64(32)


def owners(ids: pl.Series, count: int) -> Vertices:
    """Give the site that owns each id."""
    return (hashes(ids) * np.uint64(count) >> np.uint64(32)).astype(np.int32)


def rows_by_site(sites: Vertices, count: int) -> Iterator[tuple[int, Array]]:
    """Give each site that is named, with the rows that name it."""
    grouping = Grouping(sites.astype(np.int32, copy=False), count)
    pieces = enumerate(np.split(grouping.order(), grouping.indptr[1:-1]))
    return ((site, rows) for site, rows in pieces if len(rows))


def deal(frame: pl.DataFrame, sites: Array, count: int) -> Mail:
    """Address each row to a site, keeping their order."""
    return {site: frame.gather(rows) for site, rows in rows_by_site(sites, count)}


def together(frames: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """Put frames one below another. One without rows has no say in the types."""
    frames = list(frames)
    filled = [own for own in frames if own.height] or frames[:1]
    return pl.concat(filled, how="vertical_relaxed", rechunk=True) if filled else pl.DataFrame()


def replaced(old: pl.DataFrame, rows: Array, new: pl.DataFrame) -> pl.DataFrame:
    """Give a frame with other values in some rows."""
    source = np.arange(old.height)
    source[rows] = old.height + np.arange(len(rows))
    return together([old, new]).gather(source) if len(rows) else old


def graph_of(
    vertices: pl.DataFrame, edges: pl.DataFrame, ends: tuple[Vertices, Vertices], directed: bool
) -> Graph:
    """Make a graph of distinct ids with their columns, and edge columns with their ends."""
    ids = vertices["id"]
    index = VertexIndex([Ids(ids if ids.dtype == pl.String else ids.to_numpy(writable=True))])
    topology = Topology(*ends, len(ids), directed)
    return Graph(Parts(index, topology, Properties((vertices.drop("id"),)), Properties((edges,))))


def edgeless(vertices: pl.DataFrame, edges: pl.DataFrame, directed: bool) -> Graph:
    """Make a graph with the columns of some edges, but none of their rows."""
    return graph_of(vertices, edges.clear(), (np.empty(0, np.int32),) * 2, directed)


def ids_of(graph: Graph) -> pl.Series:
    """Give the ids of a graph with one table."""
    return graph.index.ids[0].series


@dataclass(frozen=True)
class Part:
    """Some edges, with `numbers` in the whole graph's order.

    The mirrors of the vertices of site `s` have the positions ``bounds[s]:bounds[s + 1]``.
    """

    graph: Graph
    bounds: Offsets
    numbers: Array

    def span(self, site: int) -> slice:
        """Give the positions of the mirrors of one site."""
        return slice(int(self.bounds[site]), int(self.bounds[site + 1]))

    def spans(self) -> Iterator[tuple[int, slice]]:
        """Give each site that has mirrors here, with their positions."""
        return ((site, self.span(site)) for site in np.flatnonzero(np.diff(self.bounds)).tolist())

    def to_owners(self, rows: Array, values: pl.DataFrame) -> Mail:
        """Address values for some mirrors, in ascending order, to their owners."""
        cuts, mail = np.searchsorted(rows, self.bounds).tolist(), {}
        for site, span in self.spans():
            lo, hi = cuts[site], cuts[site + 1]
            if hi > lo:
                places = pl.Series(ROW, rows[lo:hi] - span.start, pl.Int32)
                mail[site] = values[lo:hi].with_columns(places)
        return mail

    def updated(self, old: pl.DataFrame | None, mail: Mail) -> pl.DataFrame:
        """Give the values of the mirrors, after those that `Shard.to_mirrors` sent."""
        rows, new = _opened(mail, lambda site, rows: rows + self.bounds[site])
        return new if old is None or len(rows) == old.height else replaced(old, rows, new)


@dataclass(frozen=True)
class Shard:
    """Some vertices, with their ascending `index` in the whole graph's order.

    For each part with mirrors of them, `copies` gives the position that each mirror stands for.
    """

    graph: Graph
    index: Offsets
    copies: dict[int, Vertices]

    def to_mirrors(self, values: pl.DataFrame, moved: Flags | None = None) -> Mail:
        """Address the values of all vertices, or of those that `moved`, to their mirrors."""
        mail = {}
        for site, positions in self.copies.items():
            rows = np.arange(len(positions)) if moved is None else np.flatnonzero(moved[positions])
            if len(rows):
                mail[site] = values.gather(positions[rows]).with_columns(
                    pl.Series(ROW, rows, pl.Int32)
                )
        return mail

    def received(self, mail: Mail) -> tuple[Array, pl.DataFrame]:
        """Give the values that `Part.to_owners` sent, and the position that each is for."""
        return _opened(mail, lambda site, rows: self.copies[site][rows])


def _opened(mail: Mail, locate: Any) -> tuple[Array, pl.DataFrame]:
    rows = [locate(site, piece[ROW].to_numpy()) for site, piece in mail.items()]
    values = together(mail.values()).drop(ROW, strict=False)
    return np.concatenate([np.empty(0, np.int32), *rows]), values


class Layout(NamedTuple):
    """The parts and shards of a graph, with each part's edges and its mirrors by owner."""

    parts: Each
    shards: Each
    edge_counts: Offsets
    mirror_counts: Offsets

    @property
    def to_owners(self) -> Flags:
        """Which parts write to which shards."""
        return self.mirror_counts > 0

    @property
    def to_mirrors(self) -> Flags:
        """Which shards write to which parts."""
        return self.to_owners.T

    def mirrored(self, plan: Plan, frames: Each) -> Each:
        """Copy a frame of each shard's vertices to their mirrors."""
        mail = plan.route(plan.each(_send_to_mirrors, self.shards, frames), self.to_mirrors)
        return plan.each(_at_mirrors, self.parts, mail, frames)


def _send_to_mirrors(shard: Shard, frame: pl.DataFrame) -> Sent:
    return Sent({}, shard.to_mirrors(frame) if frame.width else {})


def _at_mirrors(part: Part, mail: Mail, like: pl.DataFrame) -> pl.DataFrame:
    return part.updated(None, mail) if mail else like.clear(part.graph.num_vertices)


def _size_of_graph(graph: Graph) -> int:
    tables = (*graph.vertex_properties.tables, *graph.edge_properties.tables)
    slots = graph.num_edges * (1 if graph.directed else 2)
    return int(
        sum(map(sizeof, tables)) + sizeof(graph.index.ids[0].column) + _BYTES_PER_SLOT * slots
    )


sizeof.register(Graph, _size_of_graph)
sizeof.register(Part, lambda part: sizeof(part.graph) + part.numbers.nbytes)
sizeof.register(
    Shard, lambda own: sizeof(own.graph) + sum(map(sizeof, [own.index, *own.copies.values()]))
)
