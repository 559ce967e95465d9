"""Operators that make several edges, or several vertices, into one."""

from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from graphcore.errors import InputError
from graphcore.graph.columns import Properties, refuse_reserved
from graphcore.graph.ids import Ids, as_id_column, is_blank
from graphcore.graph.index import VertexIndex
from graphcore.graph.operators.annotating import vertex_column
from graphcore.graph.operators.combining import Combine, aggregate, aggregation, rules_for
from graphcore.graph.operators.selecting import keep
from graphcore.graph.parts import Parts
from graphcore.graph.tables import beside, frame_of, rename_reserved, rows_at
from graphcore.graph.topology import Topology
from graphcore.graph.weights import AUTO, WeightLike, resolve_weights
from graphcore.kernels.arrays import Flags
from graphcore.kernels.numbering import ranks_among, take, take_codes
from graphcore.kernels.pairs import PairOrder, group_pairs

if TYPE_CHECKING:
    from graphcore.graph.graph import Graph


def merge_edges(graph: "Graph", combine: Combine | None = None) -> "Graph":
    """Make parallel edges of one type into one edge, which takes the place of the first.

    Parameters
    ----------
    combine : str or dict, optional
        How to combine the columns: "sum", "min", "max", "mean", "median", "first", "last",
        "count" or "list". A dict gives a rule or a Polars aggregation for each column of the
        result, so ``{}`` drops them all. It is required if parallel edges have columns.
        "count" counts edges, and by itself gives the one column ``count``.

    Examples
    --------
    >>> g = gx.Graph.from_edges([1, 1, 2], [2, 2, 1], amount=[5, 7, 1])
    >>> g.merge_edges({"amount": "sum", "payments": "count"}).edges.rows()
    [(1, 2, 12, 2), (2, 1, 1, 1)]
    """
    return graph.derived(_merged(graph.parts, combine))


def simplify(graph: "Graph", combine: Combine | None = None) -> "Graph":
    """Drop loops and merge parallel edges. `combine` is as in `merge_edges`.

    Examples
    --------
    >>> gx.Graph.from_edges([1, 1, 1], [1, 2, 2]).simplify().edges.rows()
    [(1, 2)]
    """
    without_loops = keep(graph.parts, None, graph.topology.src != graph.topology.dst)
    return graph.derived(_merged(without_loops, combine))


def _merged(parts: Parts, combine: Combine | None) -> Parts:
    combine = {"count": "count"} if combine == "count" else combine
    if isinstance(combine, dict):
        refuse_reserved(combine, ("src", "dst"))
    topology, firsts, tables = parts.topology, [], []
    for span, table in parts.edges.spans():
        ends = (topology.src[span], topology.dst[span])
        order = group_pairs(*ends, topology.num_vertices, topology.directed)
        first = np.zeros(table.height, bool)
        first[order.first_edges] = True
        if combine is None and table.width and not first.all():
            raise InputError(
                f"{parts.describe_edge(span.start + int(first.argmin()))} repeats an earlier edge; "
                f"say how to combine {', '.join(map(repr, table.columns))}, as in combine='sum', "
                "combine='first' or combine={'weight': 'min'}"
            )
        firsts.append(first)
        tables.append(_combined(table, order, first, "first" if combine is None else combine))
    bare = parts._replace(edges=parts.edges.without(parts.edges.names))
    return keep(bare, None, np.concatenate(firsts))._replace(edges=Properties(tuple(tables)))


def _combined(
    table: pl.DataFrame, order: PairOrder, first: Flags, combine: Combine
) -> pl.DataFrame:
    """Give a row for each pair, in the order of their first edges."""
    if combine == "first":
        return table.filter(first)
    if not rules_for(combine, table.columns):
        return frame_of([], int(first.sum()))
    sizes, by_first_edge = np.diff(order.bounds), np.empty(len(order.bounds) - 1, np.int64)
    by_first_edge[ranks_among(first, [order.first_edges])[0]] = np.arange(len(sizes))
    if isinstance(combine, dict) and all(
        isinstance(rule, str) and rule == "count" for rule in combine.values()
    ):
        return pl.DataFrame(dict.fromkeys(combine, take(sizes, by_first_edge)))
    groups = np.repeat(np.arange(len(sizes)), sizes)
    merged = aggregate(rows_at(table, order.edges), groups, combine, ascending=True)
    return rows_at(merged, by_first_edge)


def contract(
    graph: "Graph",
    labels: Any,
    *,
    vertices: Combine | None = None,
    edges: Combine | None = None,
    loops: bool = True,
    weight: WeightLike = AUTO,
) -> "Graph":
    """Make the vertices of each label into one vertex, whose id is the label.

    The new vertices have the column ``size``. The edges between two labels become one edge,
    whose ``weight`` is their total weight or, without weights, their number.

    Parameters
    ----------
    labels : array_like, column name, expression or VertexValues
        An integer or a text for every vertex, such as its community.
    vertices, edges : str or dict, optional
        Further columns, as ``combine`` in `merge_edges`. One rule for all puts its result for
        a column named ``size`` or ``weight`` in ``size_`` or ``weight_``.
    loops : bool
        Whether the edges inside a label stay, as a loop.
    weight : str, array_like, expression or None

    Examples
    --------
    >>> g = gx.Graph.from_edges([1, 2, 3], [2, 3, 1], directed=False)
    >>> small = g.contract(["a", "a", "b"], loops=False)
    >>> small.vertices.rows(), small.edges.rows()
    ([('a', 2), ('b', 1)], [('a', 'b', 2)])
    """
    column = vertex_column(graph, labels, "labels")
    if (blank := is_blank(column)).any():
        key = graph.index.key(blank.arg_max() or 0)
        raise InputError(f"labels has nothing for {key!r}; fill it in, or remove the vertex")
    column = column.cast(pl.Int8) if column.dtype == pl.Boolean else column
    ids, (codes,) = Ids.encode({"labels": as_id_column(column, "labels")})
    sizes = pl.Series("size", np.bincount(codes)).to_frame()
    if vertices is not None:
        members = graph.vertices
        per_label = _rules(vertices, members, graph.vertex_columns, "size")
        refuse_reserved(per_label, ("id",))
        sizes = sizes.with_columns(aggregate(members, codes, per_label))

    weights = resolve_weights(graph, weight)
    table = graph.edge_properties.frame([] if edges is None else None)
    per_pair = _rules(edges or {}, table, graph.edge_columns, "weight")
    total: str | pl.Expr = "count"
    if weights.column is not None:
        table = beside(table, pl.Series("\0weight", weights.values).to_frame())
        total = pl.sum("\0weight")
    src, dst = take_codes(codes, len(ids), (graph.topology.src, graph.topology.dst))
    topology = Topology(src, dst, len(ids), graph.directed)
    parts = Parts(VertexIndex([ids]), topology, Properties((sizes,)), Properties((table,)))
    parts = parts if loops else keep(parts, None, src != dst)
    return graph.derived(_merged(parts, {"weight": total, **per_pair}))


def _rules(combine: Combine, table: pl.DataFrame, columns: list[str], made: str) -> dict[str, Any]:
    """Give a rule for each column. One for all does not overwrite the column that is `made`."""
    rules = dict(rules_for(combine, columns))
    if isinstance(combine, str) and made in rules:
        free = rename_reserved(table.clear(), [made]).columns[table.columns.index(made)]
        rules[free] = aggregation(table, made, rules.pop(made))
    return rules
