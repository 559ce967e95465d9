"""Operators that keep some vertices and edges, in their order."""

from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from graphcore.arguments import one_of, whole_number
from graphcore.errors import InputTypeError
from graphcore.graph.index import VertexIndex
from graphcore.graph.parts import Parts
from graphcore.graph.topology import Topology
from graphcore.graph.values import select
from graphcore.kernels.arrays import Array, Flags
from graphcore.kernels.bitmaps import as_bitmap, have_both
from graphcore.kernels.frontier import UNREACHED
from graphcore.kernels.numbering import ranks_among, take
from graphcore.kernels.rows import slots_of
from graphcore.kernels.traversal import traverse
from graphcore.progress import silent

if TYPE_CHECKING:
    from graphcore.graph.graph import Graph

# Where the kept vertices have less than this share of the edges, only their rows are read.
_FEW_EDGES = 1 / 32
_FEW_HOPS = 3
# Searching for the ends of an edge costs as much as making a bitmap of this many vertices.
_FLAGS_PER_SEARCH = 512


def filter_vertices(graph: "Graph", condition: Any) -> "Graph":
    """Keep the vertices that meet a condition, and the edges between them.

    Parameters
    ----------
    condition : expression, mask or VertexValues
        An expression reads `vertices`. Null counts as false.

    Examples
    --------
    >>> g = gx.Graph.from_edges([1, 2], [2, 3])
    >>> g.filter_vertices(pl.col("id") > 1).edges.rows()
    [(2, 3)]
    """
    return subgraph(graph, vertices=as_mask(graph.per_vertex(condition, "the condition")))


def filter_edges(graph: "Graph", condition: Any) -> "Graph":
    """Keep the edges that meet a condition, and every vertex.

    Parameters
    ----------
    condition : expression or mask
        An expression reads `triplets`, so it may use both ends. Null counts as false.

    Examples
    --------
    >>> g = gx.Graph.from_edges([1, 2], [2, 3]).with_vertex_columns(age=[30, 20, 40])
    >>> g.filter_edges(pl.col("src.age") < pl.col("dst.age")).edges.rows()
    [(2, 3)]
    """
    return subgraph(graph, edges=condition)


def subgraph(graph: "Graph", vertices: Any = None, edges: Any = None) -> "Graph":
    """Keep some vertices, and some of the edges between them. Both are judged on this graph.

    Parameters
    ----------
    vertices : expression, mask, VertexValues or ids, optional
    edges : expression or mask, optional

    Examples
    --------
    >>> g = gx.Graph.from_edges([1, 2, 2], [2, 3, 1], cost=[5, 1, 1])
    >>> g.subgraph([1, 2], pl.col("cost") < 3).edges.rows()
    [(2, 1, 1)]
    """
    kept_vertices = None if vertices is None else vertex_mask(graph, vertices)
    kept_edges = None if edges is None else as_mask(graph.per_edge(edges, "the condition"))
    return graph.derived(keep(graph.parts, kept_vertices, kept_edges))


def remove_vertices(graph: "Graph", vertices: Any, *, missing: str = "error") -> "Graph":
    """Remove vertices, with their edges.

    Parameters
    ----------
    vertices : id, ids, mask, expression or Graph
        A graph stands for the vertices that it shares with this one.
    missing : {"error", "skip"}
        What to do with an id that is not in the graph.

    Examples
    --------
    >>> gx.Graph.from_edges([1, 2], [2, 3]).remove_vertices(1).ids.tolist()
    [2, 3]
    """
    lenient = one_of("missing", missing, ("error", "skip")) == "skip"
    return graph.derived(keep(graph.parts, ~vertex_mask(graph, vertices, lenient=lenient), None))


def ego(graph: "Graph", center: Any, hops: int = 1, *, direction: str = "out") -> "Graph":
    """Keep the vertices within so many hops of one or several, and all edges between them.

    Parameters
    ----------
    center : id or ids
    hops : int
    direction : {"out", "in", "both"}

    Examples
    --------
    >>> gx.Graph.from_edges([1, 2, 3], [2, 3, 4]).ego(2, direction="both").ids.tolist()
    [1, 2, 3]
    """
    rows, sources = graph.topology.along(direction).rows, select(center, graph.index, "center")
    reach, near = whole_number("hops", hops), np.zeros(graph.num_vertices, bool)
    near[sources], frontier = True, sources
    # A small ball is grown directly, since a full search starts by touching every vertex.
    for hop in range(reach):
        if (
            hop >= _FEW_HOPS
            or (rows.ends[frontier] - rows.starts[frontier]).sum() > len(near) // 16
        ):
            reverse = None if graph.directed and direction != "both" else rows
            near = traverse(rows, reverse, sources, float(reach), UNREACHED, silent) <= reach
            break
        found = rows.indices[slots_of(rows, frontier)]
        frontier = found[~near[found]]
        near[frontier] = True
    return graph.derived(keep(graph.parts, near, None))


def as_mask(series: pl.Series) -> Flags:
    """Check that a column holds truth values, and read null as false."""
    if series.dtype not in (pl.Boolean, pl.Null) and len(series):
        raise InputTypeError(f"{series.name} must be true or false, not {series.dtype}")
    flags = series.cast(pl.Boolean)
    return (flags.fill_null(False) if flags.null_count() else flags).to_numpy()


def vertex_mask(graph: "Graph", vertices: Any, *, lenient: bool = False) -> Flags:
    """Mark the vertices that an expression, a mask or some ids choose."""
    if hasattr(vertices, "parts"):
        shared: Flags = vertices.index.find_all(graph.index, strict=True) >= 0
        return shared
    listed = isinstance(vertices, list) and vertices and isinstance(vertices[0], bool | np.bool_)
    if (
        listed
        or isinstance(vertices, pl.Expr)
        or (isinstance(vertices, pl.Series) and vertices.dtype == pl.Boolean)
    ):
        return as_mask(graph.per_vertex(vertices, "the condition"))
    mask = np.zeros(graph.num_vertices, bool)
    mask[select(vertices, graph.index, lenient=lenient)] = True
    return mask


def keep(parts: Parts, vertices: Flags | None, edges: Flags | None) -> Parts:
    """Keep the marked vertices and edges, None meaning all. What does not change is shared."""
    topology, index, properties = parts.topology, parts.index, parts.vertices
    vertices = None if vertices is None or vertices.all() else vertices
    if vertices is None and (edges is None or edges.all()):
        return parts
    chosen = _edges_within(topology, vertices, edges)
    src, dst = (take(ends, chosen) for ends in (topology.src, topology.dst))
    if vertices is not None:
        kept = np.flatnonzero(vertices)
        if len(src) < len(vertices) // _FLAGS_PER_SEARCH:
            src, dst = (kept.searchsorted(ends).astype(np.int32) for ends in (src, dst))
        else:
            src, dst = ranks_among(vertices, (src, dst))
        own = properties.positions_by_table(kept)
        ids = [table.take(positions) for table, positions in zip(index.ids, own, strict=True)]
        index, properties = VertexIndex(ids, index.labels), properties.take(kept)
    topology = Topology(src, dst, len(index), topology.directed)
    return Parts(index, topology, properties, parts.edges.take(chosen), parts.edge_types)


def _edges_within(topology: Topology, vertices: Flags | None, edges: Flags | None) -> Array:
    """List the marked edges between marked vertices, in order."""
    if vertices is None:
        return np.flatnonzero(np.asarray(edges))
    if topology.outgoing.is_built:
        rows, kept = topology.outgoing.rows, np.flatnonzero(vertices)
        if (rows.ends[kept] - rows.starts[kept]).sum() < _FEW_EDGES * len(rows.indices):
            slots = slots_of(rows, kept)
            found = np.sort(topology.outgoing.edge_ids[slots[vertices[rows.indices[slots]]]])
            found = found[np.diff(found, prepend=-1) > 0].astype(np.int64)
            return found if edges is None else found[edges[found]]
    inside = have_both(as_bitmap(vertices), topology.src, topology.dst)
    return np.flatnonzero(inside if edges is None else inside & edges)
