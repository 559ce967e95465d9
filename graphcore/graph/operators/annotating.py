"""Operators that add and drop columns, and what users may pass for a column."""

import functools
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from graphcore.errors import InputError, InputTypeError
from graphcore.graph.columns import evaluate, refuse_reserved
from graphcore.graph.tables import (
    as_series,
    cells_at,
    frame_of,
    has_own_index,
    keyed,
    require_column,
)
from graphcore.graph.values import VertexValues, align
from graphcore.kernels.arrays import Floats

if TYPE_CHECKING:
    from graphcore.graph.graph import Graph


def end_columns(graph: "Graph", wanted: Sequence[str] | None) -> pl.DataFrame:
    """Give the properties of the ends of each edge, or those of them that are `wanted`."""
    columns = [
        cells_at(graph.vertex_properties.column(name), ends).alias(f"{side}.{name}")
        for side, ends in (("src", graph.topology.src), ("dst", graph.topology.dst))
        for name in graph.vertex_columns
        if wanted is None or f"{side}.{name}" in wanted
    ]
    return frame_of(columns, graph.num_edges)


def _edge_view(graph: "Graph", expression: pl.Expr) -> pl.DataFrame:
    """Give as little of the triplets as an expression reads."""
    names = expression.meta.root_names()
    view = keyed(graph.edge_properties.frame(), end_columns(graph, names))
    if expression.meta.has_multiple_outputs() or not set(names) <= set(view.columns):
        return graph.triplets
    return view


def per_vertex(graph: "Graph", value: Any, name: str) -> pl.Series:
    """Make a vertex column from `VertexValues`, an array, a dict, an expression or a scalar."""
    if isinstance(value, VertexValues):
        value = align(value, graph.index, name)
    elif isinstance(value, Mapping) or graph.index.is_by_id(value):
        ids, values = (
            (list(value), list(value.values()))
            if isinstance(value, Mapping)
            else (value.index, value)
        )
        rows = np.full(graph.num_vertices, len(value))
        rows[graph.index.locate_all(ids)] = np.arange(len(value))
        return as_series(values, name).extend_constant(None, 1).gather(rows)
    return evaluate(value, name, graph.num_vertices, "vertices", lambda _: graph.vertices)


def vertex_column(graph: "Graph", value: Any, name: str) -> pl.Series:
    """Do as `per_vertex` does, but read text as the name of a column."""
    if isinstance(value, str):
        return _named(graph.vertices, value, "the vertices").alias(name)
    return per_vertex(graph, value, name)


def edge_column(graph: "Graph", value: Any, name: str) -> pl.Series:
    """Do as `per_edge` does, but read text as the name of a column."""
    if isinstance(value, str):
        return _named(_edge_view(graph, pl.col(value)), value, "the edges").alias(name)
    return per_edge(graph, value, name)


def _named(table: pl.DataFrame, name: str, where: str) -> pl.Series:
    return table.get_column(require_column(table.columns, name, where))


def vertex_numbers(graph: "Graph", value: Any, name: str, *, absent: float = np.nan) -> Floats:
    """Make floats from a column name or as `per_vertex` does; a dict may leave ids `absent`."""
    series = vertex_column(graph, value, name)
    if not (series.dtype.is_numeric() or series.dtype in (pl.Boolean, pl.Null)):
        raise InputTypeError(f"{name} must be numbers, not {series.dtype}")
    numbers = series.cast(pl.Float64)
    by_id = isinstance(value, Mapping) or graph.index.is_by_id(value)
    return (numbers.fill_null(absent) if by_id else numbers).to_numpy()


def per_edge(graph: "Graph", value: Any, name: str) -> pl.Series:
    """Make an edge column from an array, an expression on the triplets, or a scalar."""
    if isinstance(value, VertexValues):
        raise InputTypeError(f"{name} needs a value for each edge, but got VertexValues")
    if has_own_index(value):
        raise InputError(
            f"{name} is a pandas series in another order; pass it in edge order, as an array"
        )
    return evaluate(value, name, graph.num_edges, "edges", functools.partial(_edge_view, graph))


def with_vertex_columns(graph: "Graph", /, **columns: Any) -> "Graph":
    """Give a graph with vertex columns added or replaced. All else is shared.

    Parameters
    ----------
    **columns
        `VertexValues` (aligned by id), arrays (by position), dicts (by id, null elsewhere),
        Polars expressions on `vertices`, or scalars.

    Examples
    --------
    >>> g = gx.Graph.from_edges(["a"], ["b"])
    >>> g.with_vertex_columns(out=g.degrees("out"), city={"b": "Oslo"}).vertices.rows()
    [('a', 1, None), ('b', 0, 'Oslo')]
    """
    refuse_reserved(columns, ("id", "label") if graph.index.labelled else ("id",))
    added = [graph.per_vertex(value, name) for name, value in columns.items()]
    return graph.derived(graph.parts._replace(vertices=graph.vertex_properties.with_columns(added)))


def with_edge_columns(graph: "Graph", /, **columns: Any) -> "Graph":
    """Give a graph with edge columns added or replaced. All else is shared.

    Parameters
    ----------
    **columns
        Arrays (in edge order), Polars expressions on `triplets`, or scalars.

    Examples
    --------
    >>> g = gx.Graph.from_edges(["a"], ["b"], miles=[500])
    >>> g.with_edge_columns(weight=1 / pl.col("miles")).edges.rows()
    [('a', 'b', 500, 0.002)]
    """
    refuse_reserved(columns, ("src", "dst", "type") if any(graph.edge_types) else ("src", "dst"))
    added = [graph.per_edge(value, name) for name, value in columns.items()]
    graph = graph.derived(graph.parts._replace(edges=graph.edge_properties.with_columns(added)))
    graph.edge_layouts = {k: v for k, v in graph.edge_layouts.items() if k[0] not in columns}
    return graph


def drop_columns(
    graph: "Graph", *, vertices: Sequence[str] = (), edges: Sequence[str] = ()
) -> "Graph":
    """Give a graph without some vertex or edge columns.

    Examples
    --------
    >>> gx.Graph.from_edges([1], [2], weight=[5]).drop_columns(edges=["weight"]).edge_columns
    []
    """
    parts = graph.parts
    for kind, names in (("vertices", vertices), ("edges", edges)):
        properties = getattr(parts, kind)
        listed = [names] if isinstance(names, str) else names
        if dropped := [require_column(properties.names, name, f"the {kind}") for name in listed]:
            parts = parts._replace(**{kind: properties.without(dropped)})
    return graph.derived(parts)
