"""Operators on two graphs, whose vertices are matched by label and id."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from graphcore.errors import InputError, InputTypeError
from graphcore.graph.building import append_defaults
from graphcore.graph.columns import Properties
from graphcore.graph.index import VertexIndex
from graphcore.graph.operators.selecting import keep
from graphcore.graph.parts import Parts
from graphcore.graph.tables import append_rows, frame_of, require_column
from graphcore.graph.topology import Topology
from graphcore.kernels.arrays import Array, Flags, Vertices
from graphcore.kernels.hashing import MISSING, KeyTable
from graphcore.kernels.numbering import take
from graphcore.kernels.pairs import match_once, pair_keys

if TYPE_CHECKING:
    from graphcore.graph.graph import Graph


def union(graph: "Graph", other: "Graph") -> "Graph":
    """Give the vertices of either graph, and the edges of both.

    An edge that is in both appears twice; `merge_edges` makes it one. A vertex that is in both
    keeps this graph's values, and takes the other's where it has none.

    Examples
    --------
    >>> gx.Graph.from_edges([1], [2]).union(gx.Graph.from_edges([2], [0])).edges.rows()
    [(1, 2), (2, 0)]
    """
    return graph.derived(united(graph.parts, _parts_of(other, like=graph), {}))


def intersection(graph: "Graph", other: "Graph", *, on: Sequence[str] = ()) -> "Graph":
    """Keep the vertices and edges that the other graph has too, with this graph's columns.

    Parallel edges are paired off one to one, the earliest first.

    Parameters
    ----------
    other : Graph
    on : list of str
        Edge columns that must be equal, as well as the endpoints and the type.

    Examples
    --------
    >>> g = gx.Graph.from_edges([1, 1, 2], [2, 2, 3])
    >>> g.intersection(gx.Graph.from_edges([1], [2])).edges.rows()
    [(1, 2)]
    """
    theirs = _parts_of(other, like=graph)
    shared = theirs.index.find_all(graph.index) != MISSING
    return graph.derived(keep(graph.parts, shared, match_edges(graph.parts, theirs, on)[0]))


def difference(graph: "Graph", other: "Graph", *, on: Sequence[str] = ()) -> "Graph":
    """Keep every vertex, and the edges that `intersection` would not keep.

    Examples
    --------
    >>> g = gx.Graph.from_edges([1, 1, 2], [2, 2, 3])
    >>> g.difference(gx.Graph.from_edges([1], [2])).edges.rows()
    [(1, 2), (2, 3)]
    """
    matched, _ = match_edges(graph.parts, _parts_of(other, like=graph), on)
    return graph.derived(keep(graph.parts, None, ~matched))


def mask(graph: "Graph", other: "Graph") -> "Graph":
    """Keep the vertices that the other graph has, and every edge between ends that it joins.

    Direction counts only if both graphs have it. The columns are this graph's.

    Examples
    --------
    >>> g = gx.Graph.from_edges([1, 1, 2], [2, 2, 3])
    >>> g.mask(gx.Graph.from_edges([1], [2])).edges.rows()
    [(1, 2), (1, 2)]
    """
    theirs = _parts_of(other)
    shared = theirs.index.find_all(graph.index) != MISSING
    return graph.derived(keep(graph.parts, shared, match_edges(graph.parts, theirs, once=False)[0]))


def _parts_of(other: Any, like: "Graph | None" = None) -> Parts:
    parts = getattr(other, "parts", None)
    if not isinstance(parts, Parts):
        raise InputTypeError(f"the other graph must be a Graph, not {type(other).__name__}")
    if like is not None and like.directed != other.directed:
        raise InputError("one graph is directed and one is not; use to_undirected or to_directed")
    return parts


def match_edges(
    own: Parts, other: Parts, on: Sequence[str] = (), *, once: bool = True
) -> tuple[Flags, int | None]:
    """Mark the edges that match one of the other's. Give one of those that found no match."""
    on = [on] if isinstance(on, str) else list(on)
    position = own.index.find_all(other.index, strict=True)
    directed = own.topology.directed and other.topology.directed
    their_ends = (other.topology.src, other.topology.dst)
    if not own.index.equals(other.index):
        their_ends = (take(position, their_ends[0]), take(position, their_ends[1]))
    table = KeyTable(len(their_ends[0]))
    theirs = table.intern(pair_keys(*their_ends, directed))
    ours = table.find(pair_keys(own.topology.src, own.topology.dst, directed))
    count, typed = table.count, any(own.edge_types) and any(other.edge_types)
    if on or typed:
        candidates = np.flatnonzero(ours != MISSING)
        sides = (
            (ours[candidates], _compared(own, on, typed).gather(candidates)),
            (theirs, _compared(other, on, typed)),
        )
        ours[candidates], theirs = joint_codes(*sides)
        count = len(candidates) + len(theirs)
    unmatched = np.bincount(theirs, minlength=count)
    matched = np.empty(len(ours), bool)
    match_once(ours, unmatched, matched)
    if not once:
        present = np.append(np.bincount(theirs, minlength=count) > 0, False)
        unmatched[ours[matched]], matched = 0, present[ours]
    return matched, int(np.flatnonzero(unmatched[theirs])[-1]) if unmatched.any() else None


def _compared(parts: Parts, on: list[str], typed: bool) -> pl.DataFrame:
    columns = [
        parts.edges.column(require_column(parts.edges.names, name, "the edges")) for name in on
    ]
    return pl.DataFrame([*columns, parts.type_column().alias("\0type")] if typed else columns)


def joint_codes(*sides: tuple[Vertices, pl.DataFrame]) -> tuple[Vertices, Vertices]:
    """Refine the codes of two sets of rows, so that rows share one only if their columns agree."""
    frames = (columns.with_columns(pl.Series("\0code", codes)) for codes, columns in sides)
    ranks = append_rows(*frames).select(pl.struct(pl.all()).rank("dense") - 1).to_series()
    codes, first = ranks.to_numpy().astype(np.int32), len(sides[0][0])
    return codes[:first], codes[first:]


def united(own: Parts, other: Parts, defaults: Mapping[str, Any]) -> Parts:
    """Add the other's vertices and edges after ours, table by table."""
    if own.index.labelled != other.index.labelled and len(own.index) and len(other.index):
        raise InputError("one graph has vertex labels and one has none, so no vertex would match")
    index, vertices = _united_vertices(own, other, defaults)
    pieces: dict[str | None, list[tuple[Array, Array, pl.DataFrame]]] = {}
    kinds: list[str | None] = []
    groups: list[list[tuple[Array, Array, pl.DataFrame]]] = []
    for parts in (own, other):
        unmoved = (parts is own and len(index.ids) == 1) or not parts.topology.num_edges
        position = None if unmoved or index.equals(parts.index) else index.find_all(parts.index)
        for kind, (span, table) in zip(parts.edge_types, parts.edges.spans(), strict=True):
            ends = (parts.topology.src[span], parts.topology.dst[span])
            src, dst = ends if position is None else (take(position, end) for end in ends)
            # The other's edges join our last table of their type, so that ours keep their order.
            if parts is own or (kind not in pieces and table.height):
                pieces[kind] = []
                kinds.append(kind)
                groups.append(pieces[kind])
            pieces.get(kind, []).append((src, dst, table))
    src, dst = (
        np.concatenate([piece[end] for group in groups for piece in group]) for end in (0, 1)
    )
    edges = Properties(tuple(append_rows(*(piece[2] for piece in group)) for group in groups))
    topology = Topology(src, dst, len(index), own.topology.directed)
    return Parts(index, topology, vertices, edges, tuple(kinds))


def _united_vertices(
    own: Parts, other: Parts, defaults: Mapping[str, Any]
) -> tuple[VertexIndex, Properties]:
    ids, labels, tables = list(own.index.ids), list(own.index.labels), list(own.vertices.tables)
    if not len(own.index) and other.index.labelled and not own.index.labelled:
        ids, labels, tables = [], [], []
    known, grown = [frozenset(key) for key in labels], False
    for key, their_ids, theirs in zip(
        other.index.labels, other.index.ids, other.vertices.tables, strict=True
    ):
        if frozenset(key) not in known:
            if len(their_ids) or key:
                ids = [*ids, their_ids]
                labels = [*labels, key]
                tables = [*tables, theirs]
                grown = True
            continue
        i = known.index(frozenset(key))
        positions = ids[i].find_all(their_ids.column)
        new = np.flatnonzero(positions == MISSING)
        positions[new] = np.arange(len(ids[i]), len(ids[i]) + len(new))
        if len(new):
            ids[i], grown = (
                ids[i].extended(their_ids.take(new), ("this graph", "what is added")),
                True,
            )
            absent = {name: value for name, value in defaults.items() if name not in theirs.columns}
            tables[i] = append_defaults(tables[i], len(new), absent)
        tables[i] = _filled_from(tables[i], theirs, positions)
    return VertexIndex(ids, labels) if grown else own.index, Properties(tuple(tables))


def _filled_from(table: pl.DataFrame, other: pl.DataFrame, positions: Vertices) -> pl.DataFrame:
    """Fill a table's nulls from the rows of another, which belong at some positions."""
    if not other.width:
        return table
    rows = np.full(table.height, other.height)
    rows[positions] = np.arange(other.height)
    both = append_rows(table, other, frame_of([], 1))
    ours, theirs = both.head(table.height), both.slice(table.height).gather(rows)
    return frame_of(
        [mine.zip_with(mine.alias("").is_not_null(), theirs[mine.name]) for mine in ours],
        table.height,
    )
