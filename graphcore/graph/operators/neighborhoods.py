"""Operators that give each vertex something about its edges or its neighbours."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from graphcore.arguments import one_of
from graphcore.errors import InputError, InputTypeError
from graphcore.graph.index import Key
from graphcore.graph.operators.annotating import edge_column, vertex_column
from graphcore.graph.operators.combining import aggregate, may_overflow
from graphcore.graph.received import Received
from graphcore.graph.tables import cells_at, frame_of, keyed, rename_reserved, rows_at
from graphcore.graph.values import VertexValues
from graphcore.graph.weights import WeightLike, resolve_weights
from graphcore.kernels.arrays import Array, distinct
from graphcore.kernels.reduce import Max, Min, Sum, identity_of, reduce_values
from graphcore.kernels.rows import row_sums

if TYPE_CHECKING:
    from graphcore.graph.graph import Graph

_REDUCTIONS: dict[str, Sum | Min | Max] = {"sum": Sum(), "mean": Sum(), "min": Min(), "max": Max()}


def degrees(graph: "Graph", direction: str = "both", *, weight: WeightLike = None) -> VertexValues:
    """Count the edges at each vertex. Parallel edges each count, and a loop has two ends.

    Parameters
    ----------
    direction : {"both", "out", "in"}
        All are the same in an undirected graph.
    weight : str, array_like or expression, optional
        Add up this instead of counting.

    Examples
    --------
    >>> gx.Graph.from_edges(["a", "a"], ["a", "b"], directed=False).degrees().to_dict()
    {'a': 3, 'b': 1}
    """
    adjacency, weights = graph.topology.along(direction), resolve_weights(graph, weight)
    if weights.column is None:
        return VertexValues.on(graph.index, np.diff(adjacency.indptr), "degree", weight=None)
    sums = row_sums(adjacency.rows, weights.in_rows(adjacency))
    return VertexValues.on(graph.index, sums, "degree", weight=weights.name)


def neighbors(graph: "Graph", vertex: Key, direction: str = "out") -> Array:
    """Give the distinct neighbours of a vertex as ids, in vertex order.

    Parameters
    ----------
    vertex : id
    direction : {"out", "in", "both"}

    Examples
    --------
    >>> gx.Graph.from_edges([1, 1, 1, 4], [3, 2, 3, 1]).neighbors(1).tolist()
    [2, 3]
    """
    u, rows = graph.index.locate(vertex), graph.topology.along(direction).rows
    return graph.index.keys(distinct(rows.indices[rows.starts[u] : rows.ends[u]]))


def reduce_neighbors(
    graph: "Graph",
    values: Any,
    combine: str = "sum",
    *,
    direction: str = "out",
    default: Any = None,
) -> VertexValues:
    """Reduce the values of each vertex's neighbours, once for each edge.

    Parameters
    ----------
    values : column name, expression, array_like or VertexValues
    combine : {"sum", "mean", "min", "max"}
    direction : {"out", "in", "both"}
    default : number, optional
        For vertices without such edges. Otherwise they get 0 for a sum, NaN for a mean, and
        the largest or smallest number for the others. The result's ``received`` tells them.

    Examples
    --------
    >>> g = gx.Graph.from_edges([1, 2], [3, 3]).with_vertex_columns(age=[20, 40, 9])
    >>> g.reduce_neighbors("age", "mean", direction="in").to_dict()
    {1: nan, 2: nan, 3: 30.0}
    """
    column = vertex_column(graph, values, "values")
    toward = graph.topology.against(direction)

    def reduce(numbers: Array) -> Array:
        return reduce_values(toward.tiling.tiles, _REDUCTIONS[combine], numbers, numbers[:0])

    return _result(
        graph, _exactly(reduce, column, combine, 2 * graph.num_edges), combine, direction, default
    )


def reduce_edges(
    graph: "Graph",
    values: Any,
    combine: str = "sum",
    *,
    direction: str = "out",
    default: Any = None,
) -> VertexValues:
    """Reduce a value of each vertex's edges. The other parameters are as in `reduce_neighbors`.

    Parameters
    ----------
    values : column name, expression or array_like
        An expression reads `triplets`.

    Examples
    --------
    >>> g = gx.Graph.from_edges([1, 1], [2, 3], miles=[5, 7])
    >>> g.reduce_edges("miles", "max", default=0).to_dict()
    {1: 7, 2: 0, 3: 0}
    """
    column = edge_column(graph, values, "values")
    adjacency = graph.topology.along(direction)
    has_edges = np.diff(adjacency.indptr) > 0

    def reduce(numbers: Array) -> Array:
        totals = np.full(graph.num_vertices, identity_of(_REDUCTIONS[combine], numbers.dtype))
        ufunc = {"min": np.minimum, "max": np.maximum}.get(combine, np.add)
        totals[has_edges] = ufunc.reduceat(
            adjacency.arrange(numbers), adjacency.indptr[:-1][has_edges]
        )
        return totals

    return _result(
        graph, _exactly(reduce, column, combine, 2 * graph.num_edges), combine, direction, default
    )


def _exactly(reduce: Callable[[Array], Array], column: pl.Series, combine: str, most: int) -> Array:
    """Reduce at `most` so many values for each vertex, and refuse a sum that wraps around."""
    totals = reduce(numbers := _numbers(column, combine))
    is_at_risk = combine == "sum" and totals.dtype.kind == "i" and may_overflow(column, most)
    if is_at_risk and (np.abs(reduce(numbers.astype(float)) - totals) > 2.0**62).any():
        raise InputError("a sum does not fit in 64 bits; cast the values to floats")
    return totals


def _numbers(column: pl.Series, combine: str) -> Array:
    one_of("combine", combine, _REDUCTIONS)
    if len(column) and not (column.dtype.is_numeric() or column.dtype == pl.Boolean):
        raise InputTypeError(f"values must be numbers, not {column.dtype}; use group_neighbors")
    if column.null_count():
        raise InputError("values has nulls; fill them, or use group_neighbors, which skips them")
    whole = combine != "mean" and (column.dtype.is_integer() or column.dtype == pl.Boolean)
    whole = whole and not (column.dtype == pl.UInt64 and (column >= 2**63).any())
    return column.cast(pl.Int64 if whole else pl.Float64).to_numpy()


def _result(
    graph: "Graph", totals: Array, combine: str, direction: str, default: Any
) -> VertexValues:
    counts = np.diff(graph.topology.along(direction).indptr)
    if combine == "mean":
        totals = np.divide(totals, counts, out=np.full(len(counts), np.nan), where=counts > 0)
    return Received.of(graph.index, totals, combine, counts > 0, default)


def neighborhoods(graph: "Graph", direction: str = "out") -> pl.DataFrame:
    """Give a row for each edge of each vertex, in vertex order and then edge order.

    The columns are ``id``, ``neighbor``, the edge's own, and those of both ends, named as
    ``vertex.age`` and ``neighbor.age``. With ``direction="both"`` a loop gives two rows.

    Examples
    --------
    >>> gx.Graph.from_edges([2, 1], [1, 3], weight=[5, 7]).neighborhoods("both").rows()
    [(1, 2, 5), (1, 3, 7), (2, 1, 5), (3, 1, 7)]
    """
    return _neighborhoods(graph, direction, None)


def _neighborhoods(graph: "Graph", direction: str, wanted: set[str] | None) -> pl.DataFrame:
    """Build only the `wanted` columns, since each is a gather over all the edges."""
    adjacency, columns = graph.topology.along(direction), []
    ends = {"vertex": adjacency.row_of_slots(), "neighbor": adjacency.indices}
    names = {"vertex": ("label", "id"), "neighbor": ("neighbor_label", "neighbor")}

    def add(column: pl.Series, name: str, positions: Any) -> None:
        if wanted is None or name in wanted:
            columns.append(cells_at(column, positions()).alias(name))

    for end, positions in ends.items():
        for column in graph.index.frame():
            add(column, names[end][column.name == "id"], positions.view)
    own = graph.edge_properties.frame()
    if any(graph.edge_types):
        own = keyed(graph.parts.type_column().to_frame(), own)
    for column in rename_reserved(own, ("id", "neighbor", "label")):
        add(column, column.name, lambda: adjacency.edge_ids)
    for end, positions in ends.items():
        for column in graph.vertex_properties.frame():
            add(column, f"{end}.{column.name}", positions.view)
    return frame_of(columns, len(adjacency.indices))


def group_neighbors(graph: "Graph", /, direction: str = "out", **columns: pl.Expr) -> pl.DataFrame:
    """Compute on each vertex's whole neighbourhood, giving a row for every vertex.

    Parameters
    ----------
    direction : {"out", "in", "both"}
    **columns
        Polars aggregations on `neighborhoods`. A vertex without edges gets what they give for
        no rows: an empty list, zero or null.

    Examples
    --------
    >>> g = gx.Graph.from_edges([1, 1, 1], [2, 3, 4], plays=[5, 9, 7])
    >>> g.group_neighbors(best=pl.col("neighbor").top_k_by("plays", 2).sort()).rows()[:2]
    [(1, [3, 4]), (2, [])]
    """
    if not columns or not all(isinstance(value, pl.Expr) for value in columns.values()):
        raise InputTypeError(
            "group_neighbors takes Polars expressions, as in best=pl.max('weight')"
        )
    wanted = {root for value in columns.values() for root in value.meta.root_names()}
    table = _neighborhoods(graph, direction, wanted)
    if any(value.meta.has_multiple_outputs() for value in columns.values()) or wanted - set(
        table.columns
    ):
        table = neighborhoods(graph, direction)
    expressions = [value.alias(name) for name, value in columns.items()]
    adjacency = graph.topology.along(direction)
    grouped = aggregate(table, adjacency.row_of_slots(), columns, ascending=True)
    if grouped.height < graph.num_vertices:
        has_edges = np.diff(adjacency.indptr) > 0
        both = [grouped, _of_no_rows(table.clear(), expressions, grouped.schema)]
        rows = np.where(has_edges, has_edges.cumsum() - 1, grouped.height)
        grouped = rows_at(pl.concat(both, how="vertical_relaxed"), rows)
    keys = graph.index.frame()
    return keyed(keys, grouped)


def _of_no_rows(empty: pl.DataFrame, expressions: list[pl.Expr], types: pl.Schema) -> pl.DataFrame:
    # Without rows, what would be a list comes out as a column of no length.
    return empty.select(
        e.implode() if isinstance(dtype, pl.List) and dtype != empty.select(e).dtypes[0] else e
        for e, dtype in zip(expressions, types.values(), strict=True)
    )


def collect_neighbors(graph: "Graph", direction: str = "out") -> pl.DataFrame:
    """Give each vertex's list of neighbours, with an entry for each edge.

    Examples
    --------
    >>> gx.Graph.from_edges([1, 1], [2, 2]).collect_neighbors().rows()
    [(1, [2, 2]), (2, [])]
    """
    labels = {"neighbor_labels": pl.col("neighbor_label")} if graph.index.labelled else {}
    return group_neighbors(graph, direction, neighbors=pl.col("neighbor"), **labels)
