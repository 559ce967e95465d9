"""Operators that add or remove a few vertices or edges. Each gives a new graph."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from graphcore.arguments import one_of
from graphcore.errors import InputError, NotFoundError
from graphcore.graph import building
from graphcore.graph.index import VertexIndex, parse_labels
from graphcore.graph.operators.selecting import keep
from graphcore.graph.operators.sets import match_edges, united
from graphcore.graph.parts import Parts
from graphcore.graph.tables import TableLike, as_frame, as_series, is_table, require_column
from graphcore.kernels.hashing import MISSING

if TYPE_CHECKING:
    from graphcore.graph.graph import Graph

EdgeKind = tuple[str, str | None, str]
_NO_EDGES = {"src": np.empty(0, np.int64), "dst": np.empty(0, np.int64)}


def add_vertices(
    graph: "Graph", vertices: Any, *, id: str = "id", label: str | None = None
) -> "Graph":
    """Append vertices. A bare id that the graph already has is passed over.

    Parameters
    ----------
    vertices : id, ids or table
        A table also gives their columns. It must hold only new ids.
    id : str
        The id column of a table.
    label : str, optional
        Their label, in a graph that has labels.

    Examples
    --------
    >>> gx.Graph.from_edges([1], [2]).add_vertices({"id": [0], "name": ["new"]}).vertices.rows()
    [(1, None), (2, None), (0, 'new')]
    """
    if not is_table(vertices):
        ids = [vertices] if graph.index.is_one_key(vertices) else vertices
        vertices = {id: as_series(ids, id).unique(maintain_order=True)}
    added = building.from_tables(
        _NO_EDGES, vertices, ("src", "dst", id), None, building.Rules(graph.directed)
    )
    if label is not None and len(graph.index) and not graph.index.labelled:
        raise InputError("the graph has no labels; build it with Graph.from_typed_tables")
    if graph.index.labelled and "label" in added.vertices.names:
        raise InputError("add the vertices of one label at a time, with label= and no such column")
    if label is not None or graph.index.labelled:
        labels = _labels_of_table(graph, label, "label='Person'")
        added = added._replace(index=VertexIndex(added.index.ids, [labels]))
    present = graph.index.find_all(added.index) != MISSING
    if added.vertices.names and present.any():
        raise InputError(
            f"the graph already has the vertex {added.index.key(present.argmax())!r}; "
            "use join_vertices to set its columns"
        )
    return graph.derived(united(graph.parts, added, {}))


def add_edges(
    graph: "Graph",
    edges: Any,
    *,
    src: str = "src",
    dst: str = "dst",
    kind: EdgeKind | None = None,
    missing: str = "add",
    defaults: Mapping[str, Any] | None = None,
) -> "Graph":
    """Append edges. Columns that only the old or only the new edges have are null in the others.

    Parameters
    ----------
    edges : table, or list of pairs
    src, dst : str
        The endpoint columns of a table.
    kind : (str, str or None, str), optional
        The source label, type and destination label, in a graph that has labels.
    missing, defaults
        For endpoints that the graph lacks, as in `Graph.from_tables`.

    Examples
    --------
    >>> gx.Graph.from_edges([1], [2]).add_edges([(2, 3)]).edges.rows()
    [(1, 2), (2, 3)]
    """
    added = _as_edges(graph, edges, src, dst, kind)
    for name in defaults or {}:
        require_column(graph.vertex_columns, name, "the vertices, for defaults=")
    if one_of("missing", missing, ("add", "error", "drop")) != "add":
        known = graph.index.find_all(added.index, strict=True) != MISSING
        if missing == "error" and not known.all():
            raise NotFoundError(f"vertex {added.index.key(known.argmin())!r} is not in the graph")
        added = keep(added, known, None)
    return graph.derived(united(graph.parts, added, defaults or {}))


def remove_edges(
    graph: "Graph",
    edges: Any,
    *,
    src: str = "src",
    dst: str = "dst",
    kind: EdgeKind | None = None,
    every: bool = False,
    missing: str = "error",
) -> "Graph":
    """Remove one edge for each row: the earliest that has its endpoints and its other columns.

    Parameters
    ----------
    edges : table, or list of pairs
    src, dst, kind
        As in `add_edges`.
    every : bool
        Remove every edge that a row matches.
    missing : {"error", "skip"}
        What to do with a row that matches nothing.

    Examples
    --------
    >>> g = gx.Graph.from_edges([1, 1, 2], [2, 2, 3], weight=[5, 7, 9])
    >>> g.remove_edges([(1, 2)]).edges.rows()
    [(1, 2, 7), (2, 3, 9)]
    """
    removed = _as_edges(graph, edges, src, dst, kind)
    matched, spare = match_edges(graph.parts, removed, removed.edges.names, once=not every)
    if one_of("missing", missing, ("error", "skip")) == "error" and spare is not None:
        raise NotFoundError(
            f"of the edges to remove, {removed.describe_edge(spare)} matches none that is left; "
            "pass missing='skip' to skip such rows"
        )
    return graph.derived(keep(graph.parts, None, ~matched))


def _labels_of_table(graph: "Graph", label: str | None, example: str) -> tuple[str, ...]:
    if label is None:
        if len(graph.index.labels) > 1:
            raise InputError(f"the graph has several vertex labels; say which, as in {example}")
        return graph.index.labels[0]
    tables, wanted = graph.index.tables_with(label), parse_labels(label)
    return graph.index.labels[tables[0]] if len(tables) == 1 else wanted


def _as_edges(graph: "Graph", edges: TableLike, src: str, dst: str, kind: EdgeKind | None) -> Parts:
    """Make a small graph of some edges, with the labels and type that they have in `graph`."""
    if not is_table(edges):
        sources, targets = building.split_pairs(edges)
        edges = pl.DataFrame([as_series(sources, src), as_series(targets, dst)])
    # The rows of `edges` repeat what the kind says.
    edges = as_frame(edges, "edges")
    told = [name for name in ("src_label", "type", "dst_label") if name in edges.columns]
    if graph.index.labelled and {"src_label", "dst_label"} <= set(told):
        kinds = edges.select(told).unique()
        if kinds.height > 1:
            raise InputError("pass the edges of one type, between two labels, at a time")
        row = kinds.row(0, named=True) if kinds.height else None
        kind = kind or (row and (row["src_label"], row.get("type"), row["dst_label"])) or None
        edges = edges.drop(told)
    if kind is None and len(set(graph.edge_types)) > 1:
        raise InputError(
            "the graph has several edge types; pass kind=('Person', 'KNOWS', 'Person')"
        )
    if kind is not None and (not isinstance(kind, tuple) or len(kind) != 3):
        raise InputError(f"kind is (source label, type, destination label), not {kind!r}")
    first, edge_type, second = kind or (None, graph.edge_types[0], None)
    if kind is None and len(graph.index.ids) > 1 and len(graph.edge_types) == 1 and graph.num_edges:
        ends = (graph.topology.src, graph.topology.dst)
        spans = [
            graph.index.offsets.searchsorted([end.min(), end.max()], "right") - 1 for end in ends
        ]
        if all(low == high for low, high in spans):
            first, second = (":".join(graph.index.labels[low]) for low, _ in spans)
    sides = [
        _labels_of_table(graph, side, "kind=('User', None, 'Song')") for side in (first, second)
    ]
    for name, labels in zip((src, dst), sides, strict=True):
        own = dict(zip(graph.index.labels, graph.index.ids, strict=True)).get(labels)
        # A view of tables with ids of both types shows them all as text.
        if told and own is not None and name in edges.columns:
            edges = edges.cast({name: own.series.dtype}, strict=False)
    bipartite = None if sides[0] == sides[1] else (":".join(sides[0]), ":".join(sides[1]))
    rules = building.Rules(graph.directed)
    parts = building.from_tables(edges, None, (src, dst, "id"), bipartite, rules)
    index = VertexIndex(parts.index.ids, sides[: len(parts.index.ids)])
    return parts._replace(index=index, edge_types=(edge_type,))
