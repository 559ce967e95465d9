"""Operators that join a table onto the vertices or the edges."""

import contextlib
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from graphcore.arguments import one_of
from graphcore.errors import InputError, InputTypeError
from graphcore.graph.columns import Properties, refuse_reserved
from graphcore.graph.operators.combining import Combine, aggregate
from graphcore.graph.tables import (
    CONVERSION_ERRORS,
    TableLike,
    append_rows,
    as_frame,
    beside,
    frame_of,
    require_column,
    rows_at,
    without,
)
from graphcore.graph.values import VertexValues
from graphcore.kernels.arrays import Offsets, Vertices
from graphcore.kernels.hashing import MISSING, KeyTable
from graphcore.kernels.pairs import pair_keys

if TYPE_CHECKING:
    from graphcore.graph.graph import Graph


def join_vertices(
    graph: "Graph",
    table: TableLike,
    *,
    id: str = "id",
    label: str | None = None,
    default: Any = ...,
    combine: Combine | None = None,
) -> "Graph":
    """Set vertex columns from a table, by id. Rows for other ids are passed over.

    Parameters
    ----------
    table : table or VertexValues
    id : str
        Its id column.
    label : str, optional
        The label of its vertices, in a graph with several. A ``label`` column also tells.
    default : value or dict, optional
        What vertices without a row get, for all columns or for each. By default they keep the
        value that they have, or get null in a new column.
    combine : str or dict, optional
        How to combine rows with the same id, as in `merge_edges`. Without it they are an error.

    Examples
    --------
    >>> g = gx.Graph.from_edges([1], [2]).with_vertex_columns(age=[30, 40])
    >>> g.join_vertices({"id": [2], "age": [41]}).vertices.rows()
    [(1, 30), (2, 41)]
    >>> g.join_vertices({"id": [2, 2], "sales": [5, 6]}, default=0, combine="sum").vertices.rows()
    [(1, 30, 0), (2, 40, 11)]
    """
    frame = table.to_frame() if isinstance(table, VertexValues) else as_frame(table, "the table")
    positions, rest = _locate(graph, frame, id, "label", label)
    refuse_reserved(dict.fromkeys(rest.columns), ("id",))
    own_keys = np.arange(graph.num_vertices)
    joined = _join(
        graph.vertex_properties,
        own_keys,
        rest,
        positions.astype(np.int64),
        default,
        combine,
        frame[id].to_frame(),
    )
    return graph.derived(graph.parts._replace(vertices=joined))


def join_edges(
    graph: "Graph",
    table: TableLike,
    *,
    on: str = "pair",
    src: str = "src",
    dst: str = "dst",
    default: Any = ...,
    combine: Combine | None = None,
) -> "Graph":
    """Set edge columns from a table. A row reaches every edge that it matches.

    Parameters
    ----------
    table : table
        In a graph with several labels, its columns ``src_label`` and ``dst_label`` tell them.
        In one with types, a column ``type`` must match too.
    on : {"pair", "src", "dst"}
        Match both endpoints, in either order if the graph is undirected, or only one.
    src, dst : str
        Its id columns.
    default, combine
        As in `join_vertices`.

    Examples
    --------
    >>> g = gx.Graph.from_edges([1, 1, 2], [2, 3, 3])
    >>> g.join_edges({"src": [1], "toll": [5]}, on="src", default=0).edges.rows()
    [(1, 2, 5), (1, 3, 5), (2, 3, 0)]
    """
    frame, topology = as_frame(table, "the table"), graph.topology
    sides = ("src", "dst") if one_of("on", on, ("pair", "src", "dst")) == "pair" else (on,)
    names, rest, found = [{"src": src, "dst": dst}[side] for side in sides], frame, []
    for side, name in zip(sides, names, strict=True):
        positions, rest = _locate(graph, rest, name, f"{side}_label", None)
        found.append(positions)
    # A table that came from `edges` still has the other end's columns.
    rest = rest.drop("src_label", "dst_label", strict=False) if graph.index.labelled else rest
    refuse_reserved(dict.fromkeys(rest.columns), ("src", "dst"))
    if on == "pair":
        keys = pair_keys(found[0], found[1], graph.directed)
        own_keys = pair_keys(topology.src, topology.dst, graph.directed)
    else:
        keys, own_keys = found[0].astype(np.int64), getattr(topology, on).astype(np.int64)
    if any(graph.edge_types) and "type" in rest.columns:
        known, kinds = KeyTable(len(keys)), pl.Enum(sorted(set(filter(None, graph.edge_types))))
        codes = np.where(keys < 0, MISSING, known.intern(keys)), known.find(own_keys)
        columns = rest["type"], graph.parts.type_column()
        numbers = (
            c.cast(kinds, strict=False).to_physical().cast(pl.Int32).fill_null(MISSING)
            for c in columns
        )
        keys, own_keys = (
            pair_keys(code, number.to_numpy(), True)
            for code, number in zip(codes, numbers, strict=True)
        )
        rest = rest.drop("type")
    joined = _join(
        graph.edge_properties,
        own_keys,
        rest,
        keys,
        default,
        combine,
        pl.DataFrame([frame[name] for name in names]),
    )
    return graph.derived(graph.parts._replace(edges=joined))


def _locate(
    graph: "Graph", frame: pl.DataFrame, id: str, label_column: str, label: str | None
) -> tuple[Vertices, pl.DataFrame]:
    """Give each row's vertex, or `MISSING`, and the table without the columns that told."""
    ids = frame[require_column(frame.columns, id, "the table")]
    if label is None and graph.index.labelled and label_column in frame.columns:
        return graph.index.find_rows(ids, frame[label_column]), without(frame, id, label_column)
    return graph.index.find_rows(ids, label), without(frame, id)


def _join(
    properties: Properties,
    own_keys: Offsets,
    table: pl.DataFrame,
    keys: Offsets,
    default: Any,
    combine: Combine | None,
    shown: pl.DataFrame,
) -> Properties:
    """Set columns where the keys match. A negative key matches nothing."""
    usable = np.flatnonzero(keys >= 0)
    known = KeyTable(len(usable))
    codes, table = known.intern(keys[usable]), rows_at(table, usable)
    if combine is not None:
        table = aggregate(table, codes, combine)
    elif known.count < len(usable):
        row = shown.row(int(usable[pl.Series(codes).is_first_distinct().arg_min() or 0]))
        raise InputError(
            f"the table has several rows for {', '.join(map(repr, row))}; "
            "say how to combine them, as in combine='sum' or combine='last'"
        )
    defaults = default if isinstance(default, Mapping) else dict.fromkeys(table.columns, default)
    for name in defaults:
        require_column(table.columns, name, "the table, for default=")
    filler = [_filler(column, defaults.get(column.name, ...)) for column in table]
    try:
        table = append_rows(table, frame_of(filler, 1))
    except InputTypeError as error:
        raise InputTypeError(f"with default=, {error}; a dict gives each column its own") from None
    found = known.find(own_keys)
    tables = []
    for span, own in properties.spans():
        matched = pl.Series(found[span] != MISSING)
        # MISSING is -1, which reads the filler in the last row.
        for column in rows_at(table, found[span]):
            keeps = defaults.get(column.name, ...) is ...
            if keeps and column.name in own.columns and matched.any():
                both = append_rows(
                    own.get_column(column.name).to_frame(), column.to_frame()
                ).to_series()
                own = own.with_columns(
                    both.slice(own.height).zip_with(matched, both.head(own.height))
                )
            elif column.name not in own.columns:
                own = beside(own, column.to_frame())
            elif not keeps:
                own = own.with_columns(column)
        tables.append(own)
    return Properties(tuple(tables))


def _filler(column: pl.Series, default: Any) -> pl.Series:
    """Give the default as one row, in the column's own type if that holds it exactly."""
    given = pl.Series(column.name, [None if default is ... else default])
    with contextlib.suppress(*CONVERSION_ERRORS):
        if (fitted := given.cast(column.dtype)).to_list() == given.to_list():
            return fitted
    return given
