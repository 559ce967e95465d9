"""What a picture of a graph shows, whichever medium it is drawn in."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from graphcore.algorithms.louvain import louvain
from graphcore.arguments import flag, whole_number
from graphcore.errors import InputError
from graphcore.graph.graph import Graph, require_graph
from graphcore.graph.tables import keyed, require_column
from graphcore.graph.values import VertexValues, align
from graphcore.kernels.arrays import Array, Floats
from graphcore.plot.colors import PLAIN, Coloring, by_category, by_scale, looks_categorical
from graphcore.plot.forces import fitted, layout

MAX_VERTICES = 5000
# More edges than this for each vertex allowed are a solid blot, and slow to draw.
_EDGES_PER_VERTEX = 40
_MEMBERS_NAMED = 10


class Scene(NamedTuple):
    """Circles in a square from -1 to 1, with a row of `table` for each, and lines between them.

    `ends` has two rows of positions. The `caption` says if this is not the graph itself.
    """

    points: Floats
    radii: Floats
    coloring: Coloring
    table: pl.DataFrame
    ends: Array
    widths: Floats
    directed: bool
    caption: str


def column_for(graph: Graph, value: Any, what: str) -> pl.Series:
    """Make a named vertex column from a name, or as `Graph.with_vertex_columns` does."""
    if isinstance(value, str):
        return graph.vertices[require_column(graph.vertices.columns, value, "the vertices")]
    return graph.per_vertex(value, value.name if isinstance(value, VertexValues) else what)


def compose(
    graph: Graph,
    color: Any,
    size: Any,
    positions: Any,
    categorical: bool | None,
    max_vertices: int,
    seed: int,
) -> Scene:
    """Lay a graph out or, if it is large and has no `positions`, the graph of its communities."""
    n, m = require_graph(graph).num_vertices, graph.num_edges
    limit = whole_number("max_vertices", max_vertices, 1)
    colors = None if color is None else column_for(graph, color, "color")
    sizes = None if size is None else _sizes(graph, size)
    if categorical is None and colors is not None:
        is_result = isinstance(color, VertexValues) and color.name != "value"
        is_measure = is_result and colors.dtype.is_numeric() and "count" not in color.info
        categorical = not is_measure and (is_result or looks_categorical(colors))
    by_kind = flag("categorical", categorical or False)
    if positions is None and (n > limit or m > _EDGES_PER_VERTEX * max(limit, MAX_VERTICES)):
        is_given = isinstance(color, VertexValues) and color.name == "community" and by_kind
        groups = color if is_given else louvain(graph.to_undirected(), weight=None, seed=seed)
        return _of_communities(graph, groups, colors, by_kind, sizes, limit, seed)
    points = layout(graph, seed=seed) if positions is None else _given_points(graph, positions)
    table = graph.vertices
    for own in (colors, sizes):
        if own is not None and not (own.name in table.columns and own.equals(table[own.name])):
            table = keyed(table, own.to_frame())
    ends = np.array([graph.topology.src, graph.topology.dst])
    coloring = _coloring(colors, by_kind, np.ones(n))
    return Scene(
        np.asarray(points), _radii(sizes, n), coloring, table, ends, np.ones(m), graph.directed, ""
    )


def _sizes(graph: Graph, size: Any) -> pl.Series:
    column = column_for(graph, size, "size")
    numbers = graph.vertex_numbers(
        column, "size" if column.name == "size" else f"size, the column {column.name!r},"
    )
    if (numbers < 0).any():
        raise InputError(f"size is negative for {graph.index.key((numbers < 0).argmax())!r}")
    return column


def _given_points(graph: Graph, positions: Any) -> Floats:
    if isinstance(positions, tuple) and len(positions) == 2:
        axes = [graph.vertex_numbers(own, "positions") for own in positions]
        positions = np.column_stack(axes)
    elif isinstance(positions, dict):
        positions = graph.per_vertex({k: list(v) for k, v in positions.items()}, "positions")
        positions = positions.fill_null([np.nan, np.nan]).to_list()
    points = np.array(align(positions, graph.index, "positions"), float)
    if points.ndim != 2 or points.shape[1] != 2:
        raise InputError("positions needs an x and a y for every vertex")
    if not (is_placed := np.isfinite(points).all(axis=1)).all():
        raise InputError(
            f"positions has no finite x and y for {graph.index.key(is_placed.argmin())!r}"
        )
    return fitted(points)


def _coloring(colors: pl.Series | None, by_kind: bool, members: Array) -> Coloring:
    if colors is None:
        return Coloring("", [PLAIN] * len(members), [])
    return by_category(colors, members) if by_kind else by_scale(colors)


def _radii(sizes: pl.Series | None, count: int) -> Floats:
    """Make areas proportional to the sizes, down to a dot that can still be seen."""
    usual = min(0.04, 0.24 / np.sqrt(max(count, 1)))
    areas = np.ones(count) if sizes is None else sizes.cast(pl.Float64).to_numpy()
    areas = np.where(np.isfinite(areas), areas, 0)
    if not areas.any():
        return np.full(count, usual / 3)
    unit = min(usual / np.sqrt(areas.mean()), 0.07 / np.sqrt(areas.max()))
    radii: Floats = np.maximum(unit * np.sqrt(areas), usual / 3)
    return radii


def _titles(colors: pl.Series | None, sizes: pl.Series | None, by_kind: bool) -> dict[str, str]:
    titles = {} if sizes is None else {"total": f"total {sizes.name}"}
    return titles | (
        {} if colors is None else {"color": f"{'commonest' if by_kind else 'mean'} {colors.name}"}
    )


def _of_communities(
    graph: Graph,
    groups: VertexValues,
    colors: pl.Series | None,
    by_kind: bool,
    sizes: pl.Series | None,
    limit: int,
    seed: int,
) -> Scene:
    merged = graph.drop_columns(vertices=graph.vertex_columns).contract(
        groups, loops=False, weight=None
    )
    count = merged.num_vertices
    merged = merged.subgraph(
        merged.vertices.top_k(limit, by=["size", "id"], reverse=[False, True])["id"]
    )
    merged = merged.to_undirected().merge_edges("sum") if merged.directed else merged
    place = pl.col("weight").rank("ordinal", descending=True)
    merged = merged.filter_edges(place <= _EDGES_PER_VERTEX * limit)
    members = pl.DataFrame(
        {"group": graph.per_vertex(groups, "group"), "name": graph.index.frame()["id"]}
    )
    hubs = pl.col("name").top_k_by("degree", _MEMBERS_NAMED).cast(pl.String).str.join(", ")
    members, totals = members.with_columns(degree=np.asarray(graph.degrees())), [hubs]
    if colors is not None:
        members = members.with_columns(color=colors)
        totals.append(pl.col("color").mode().min() if by_kind else pl.mean("color"))
    if sizes is not None:
        members = members.with_columns(total=sizes)
        totals.append(pl.sum("total"))
    table = merged.vertices.join(
        members.group_by(id="group").agg(totals), "id", "left", maintain_order="left"
    ).rename({"size": "vertices", "name": "best connected"})
    pulls = np.sqrt(merged.edges["weight"].to_numpy())
    which = "its" if count <= limit else f"the {limit:,} largest of its"
    caption = (
        f"A graph of {graph.num_vertices:,} vertices and {graph.num_edges:,} edges, "
        f"drawn as {which} {count:,} communities"
    )
    shades = None if colors is None else table["color"].alias(colors.name)
    return Scene(
        np.asarray(layout(merged, weight=pulls, seed=seed)),
        _radii(table["vertices" if sizes is None else "total"], table.height),
        _coloring(shades, by_kind, table["vertices"].to_numpy()),
        table.rename(_titles(colors, sizes, by_kind)).with_columns(
            id=pl.format("community {}", "id")
        ),
        np.array([merged.topology.src, merged.topology.dst]),
        np.maximum(6 * pulls / pulls.max(initial=1), 0.3),
        False,
        caption,
    )
