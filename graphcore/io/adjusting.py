"""The options that apply to a graph from any format."""

import polars as pl

from graphcore.errors import InputError
from graphcore.graph.columns import Properties
from graphcore.graph.graph import Graph
from graphcore.graph.ids import Ids, as_id_column
from graphcore.graph.index import VertexIndex
from graphcore.graph.tables import rename_reserved, require_column
from graphcore.graph.topology import Topology
from graphcore.graph.weights import default_weight


def with_weight(graph: Graph, name: str | None) -> Graph:
    """Give one edge column the name ``weight``."""
    if name is None:
        return graph
    # A reader has already renamed "Weight".
    is_renamed = str(name).lower() == "weight" and name not in graph.edge_columns
    name = require_column(graph.edge_columns, "weight" if is_renamed else name, "the edges")
    tables = tuple(with_weight_column(table, name) for table in graph.edge_properties.tables)
    return Graph(graph.parts._replace(edges=Properties(tables)))


def with_weight_column(edges: pl.DataFrame, name: str | None = None) -> pl.DataFrame:
    """Rename a column ``weight``: by default the one that has that name in any case."""
    name = name or default_weight(edges.columns) or "weight"
    if name == "weight":
        return edges
    return rename_reserved(edges, ["weight"]).rename({name: "weight"}, strict=False)


def with_direction(graph: Graph, directed: bool | None) -> Graph:
    """Take the edges as they stand, with a direction or without."""
    if directed is None or directed == graph.directed:
        return graph
    topology = Topology(graph.topology.src, graph.topology.dst, graph.num_vertices, directed)
    return graph.derived(graph.parts._replace(topology=topology))


def with_id_type(graph: Graph, is_text: bool | None) -> Graph:
    """Make the ids text, or integers."""
    if is_text is None or all(ids.is_text == is_text for ids in graph.index.ids):
        return graph
    columns = (ids.series for ids in graph.index.ids)
    cast = (own.cast(pl.String) if is_text else as_integers(own) for own in columns)
    tables = [Ids.from_column(as_id_column(own, "id"), "with id_type=, the file") for own in cast]
    return graph.derived(graph.parts._replace(index=VertexIndex(tables, graph.index.labels)))


def as_integers(column: pl.Series) -> pl.Series:
    """Read ids that are said to be integers, though they may be written as ``007`` or ``1.0``."""
    if column.dtype != pl.String:
        return column
    floats = column.cast(pl.Float64, strict=False)
    exact = (floats == floats.floor()) & (floats.abs() <= 2**53) & column.str.contains("[.eE]")
    whole = (
        floats.cast(pl.Int64, strict=False).cast(pl.String).zip_with(exact.fill_null(False), column)
    )
    for dtype in (pl.UInt64, pl.Int64):
        numbers = whole.cast(dtype, strict=False)
        if numbers.null_count() == column.null_count():
            return numbers
    wrong = column.filter(numbers.is_null() & column.is_not_null())[0]
    raise InputError(f"id_type is int, but the column {column.name!r} has the id {wrong!r}")
