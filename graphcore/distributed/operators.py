"""Operators on a partitioned graph. Each runs the local one in every part or shard."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from graphcore.distributed.arguments import chosen, per_edge, per_vertex
from graphcore.distributed.layouts import measured
from graphcore.distributed.ranking import dense_ranks
from graphcore.distributed.sites import NUMBER, Part, Shard, deal, ids_of, owners, together
from graphcore.distributed.tasks import Each, Mail, Plan, Sent, is_dask_frame
from graphcore.distributed.values import PartitionedValues
from graphcore.errors import InputTypeError
from graphcore.graph.columns import Properties
from graphcore.graph.graph import Graph
from graphcore.graph.ids import as_id_column, is_blank
from graphcore.graph.operators.selecting import as_mask, keep
from graphcore.graph.tables import as_frame, refuse_patterns, require_column
from graphcore.graph.values import VertexValues
from graphcore.kernels.arrays import Flags, Offsets
from graphcore.programs.results import Fields

if TYPE_CHECKING:
    from graphcore.distributed.graph import PartitionedGraph


def _changed(holder: Any, operator: Callable[..., Graph], *args: Any) -> Any:
    return dataclasses.replace(holder, graph=operator(holder.graph, *args))


def _everywhere(
    graph: "PartitionedGraph", operator: Callable[..., Graph], *args: Any
) -> "PartitionedGraph":
    model, sites, layout = operator(graph.model, *args), graph.sites, graph.layout
    parts, shards = (sites.each(_changed, own, operator, *args) for own in layout[:2])
    return graph.derived(layout._replace(parts=parts, shards=shards), model)


def reverse(graph: "PartitionedGraph") -> "PartitionedGraph":
    """Turn every edge around, as `Graph.reverse` does. Nothing travels."""
    return _everywhere(graph, Graph.reverse)


def to_undirected(graph: "PartitionedGraph") -> "PartitionedGraph":
    """Forget direction, as `Graph.to_undirected` does. Nothing travels."""
    return _everywhere(graph, Graph.to_undirected)


def drop_columns(
    graph: "PartitionedGraph", *, vertices: Sequence[str] = (), edges: Sequence[str] = ()
) -> "PartitionedGraph":
    """Give a graph without some columns, as `Graph.drop_columns` does."""
    model = graph.model.drop_columns(vertices=vertices, edges=edges)
    return _everywhere(graph, _with_columns_of, model)


def _with_columns_of(graph: Graph, model: Graph) -> Graph:
    return graph.drop_columns(
        vertices=[name for name in graph.vertex_columns if name not in model.vertex_columns],
        edges=[name for name in graph.edge_columns if name not in model.edge_columns],
    )


def _with_new(graph: "PartitionedGraph", kind: str, holders: Each) -> "PartitionedGraph":
    """Take in shards or parts with other columns, giving each column one type in all."""
    like = together(graph.sites.ask(_sample, holders, kind)).clear()
    changed: dict[str, Any] = {
        "shards" if kind == "vertices" else "parts": graph.sites.each(
            _changed, holders, _cast, kind, like
        )
    }
    return graph.derived(graph.layout._replace(**changed), _cast(graph.model, kind, like))


def _sample(holder: Part | Shard, kind: str) -> pl.DataFrame:
    table: pl.DataFrame = getattr(holder.graph.parts, kind).frame()
    refuse_patterns(table.columns)
    return table.clear(min(table.height, 1))


def _cast(graph: Graph, kind: str, like: pl.DataFrame) -> Graph:
    table = getattr(graph.parts, kind).frame()
    if table.schema == like.schema:
        return graph
    table = table.select(like.columns).cast(like.schema) if table.height else like
    changed: dict[str, Any] = {kind: Properties((table,))}
    return graph.derived(graph.parts._replace(**changed))


def with_vertex_columns(graph: "PartitionedGraph", /, **columns: Any) -> "PartitionedGraph":
    """Add or replace vertex columns, as `Graph.with_vertex_columns` does.

    An expression must read only its own row. `PartitionedValues` stay where they are.
    """
    values = [per_vertex(graph, value, name) for name, value in columns.items()]
    shards = graph.sites.each(_changed, graph.layout.shards, _map_vertices, list(columns), *values)
    return _with_new(graph, "vertices", shards)


def _map_vertices(graph: Graph, names: list[str], *values: Any) -> Graph:
    return graph.with_vertex_columns(**dict(zip(names, values, strict=True)))


def _end_columns(graph: "PartitionedGraph", plan: Plan, values: list[Any]) -> Each:
    """Bring to the mirrors the vertex columns that some expressions on triplets read."""
    expressions = [own for own in values if isinstance(own, pl.Expr)]
    read = {name for own in expressions for name in own.meta.root_names()}
    is_open = any(own.meta.has_multiple_outputs() for own in expressions)
    names = [own for own in graph.vertex_columns if is_open or {f"src.{own}", f"dst.{own}"} & read]
    return graph.layout.mirrored(plan, plan.each(_columns, graph.layout.shards, names))


def _columns(shard: Shard, names: list[str]) -> pl.DataFrame:
    return shard.graph.vertex_properties.frame(names)


def with_columns_at_mirrors(graph: Graph, columns: pl.DataFrame) -> Graph:
    """Give a part's graph some vertex columns."""
    return (
        graph.derived(graph.parts._replace(vertices=Properties((columns,))))
        if columns.width
        else graph
    )


def with_edge_columns(graph: "PartitionedGraph", /, **columns: Any) -> "PartitionedGraph":
    """Add or replace edge columns from scalars, or expressions on the triplets of one row."""
    plan, columns = Plan(graph.sites), {name: per_edge(own, name) for name, own in columns.items()}
    ends = _end_columns(graph, plan, list(columns.values()))
    parts = plan.each(_changed, graph.layout.parts, _map_edges, ends, columns)
    return _with_new(graph, "edges", plan.submit(parts)[0])


def _map_edges(graph: Graph, ends: pl.DataFrame, columns: dict[str, Any]) -> Graph:
    mapped = with_columns_at_mirrors(graph, ends).with_edge_columns(**columns)
    return mapped.drop_columns(vertices=mapped.vertex_columns)


def filter_vertices(graph: "PartitionedGraph", condition: Any) -> "PartitionedGraph":
    """Keep the vertices that meet a condition and their edges, as `Graph.filter_vertices` does."""
    masks = graph.sites.each(
        _vertex_mask, graph.layout.shards, per_vertex(graph, condition, "the condition")
    )
    return _keep(graph, masks, None)


def _vertex_mask(shard: Shard, condition: Any) -> Flags:
    return as_mask(shard.graph.per_vertex(condition, "the condition"))


def filter_edges(graph: "PartitionedGraph", condition: Any) -> "PartitionedGraph":
    """Keep the edges that meet a condition and every vertex, as `Graph.filter_edges` does."""
    return subgraph(graph, edges=condition)


def subgraph(
    graph: "PartitionedGraph", vertices: Any = None, edges: Any = None
) -> "PartitionedGraph":
    """Keep some vertices and some of the edges between them, as `Graph.subgraph` does."""
    return _keep(graph, None if vertices is None else chosen(graph, vertices), edges)


def _keep(graph: "PartitionedGraph", masks: Each | None, condition: Any) -> "PartitionedGraph":
    """Keep the marked vertices, and the edges between them that meet a condition.

    Every part and shard gets a new `Graph`, even if it lost nothing. The old one remembers what
    programs read there, such as degrees and edge numbers, and those depend on the other sites.
    """
    sites, layout, plan = graph.sites, graph.layout, Plan(graph.sites)
    ends = _end_columns(graph, plan, [condition is None or per_edge(condition, "the condition")])
    kept = None if masks is None else layout.mirrored(plan, plan.each(_as_frame, masks))
    parts = plan.submit(plan.each(_keep_edges, layout.parts, kept, ends, condition))[0]
    if masks is None:
        shards = sites.each(_changed, layout.shards, _afresh)
        return graph.derived(measured(sites, parts, shards), graph.model)
    index, count = dense_ranks(sites, sites.each(_kept_index, layout.shards, masks))
    shards = sites.each(_keep_vertices, layout.shards, masks, index)
    return graph.derived(measured(sites, parts, shards), graph.model, count)


def _afresh(graph: Graph) -> Graph:
    return Graph(graph.parts)


def _as_frame(mask: Flags) -> pl.DataFrame:
    return pl.DataFrame({"kept": mask})


def _keep_edges(part: Part, kept: pl.DataFrame | None, ends: pl.DataFrame, condition: Any) -> Part:
    graph, bounds, edges = part.graph, part.bounds, np.ones(part.graph.num_edges, bool)
    if condition is not None:
        edges &= as_mask(with_columns_at_mirrors(graph, ends).per_edge(condition, "the condition"))
    if (vertices := None if kept is None else as_mask(kept["kept"])) is not None:
        edges &= vertices[graph.topology.src] & vertices[graph.topology.dst]
        bounds = np.searchsorted(np.flatnonzero(vertices), bounds)
    return Part(Graph(keep(graph.parts, vertices, edges)), bounds, part.numbers[edges])


def _kept_index(shard: Shard, mask: Flags) -> Offsets:
    return shard.index[mask]


def _keep_vertices(shard: Shard, mask: Flags, index: Offsets) -> Shard:
    place = (np.cumsum(mask) - 1).astype(np.int32)
    copies = {site: place[own[mask[own]]] for site, own in shard.copies.items() if mask[own].any()}
    return Shard(Graph(keep(shard.graph.parts, mask, None)), index, copies)


def _rows_at_owners(graph: "PartitionedGraph", plan: Plan, table: Any, key: str) -> Each:
    """Send each row of a table to the owner of its id in the column `key`."""
    if isinstance(table, PartitionedValues):
        pieces: list[Any] = table.pieces
    else:
        pieces = graph.sites.client.compute(table.to_delayed()) if is_dask_frame(table) else [table]
    model, count = graph.model, graph.sites.count
    return plan.shuffle(
        [plan.at(i, _send_rows, own, i, key, model, count) for i, own in enumerate(pieces)]
    )


def _send_rows(table: Any, number: int, key: str, model: Graph, count: int) -> Sent:
    frame = (
        table.to_frame()
        if isinstance(table, VertexValues | Fields)
        else as_frame(table, "the table")
    )
    frame = frame.filter(~is_blank(frame[require_column(frame.columns, key, "the table")]))
    ids = pl.Series(as_id_column(frame[key], key))
    if len(ids) and (ids.dtype == pl.String) != (ids_of(model).dtype == pl.String):
        raise InputTypeError(
            f"{key} and the graph's ids are not both text; cast one so that they match"
        )
    # Rules such as "last" depend on the order of the rows.
    frame = frame.with_columns((pl.int_range(pl.len()) + (number << 40)).alias(NUMBER))
    mail = deal(frame, owners(ids, count), count)
    return Sent({}, {site: mail.get(site, frame.clear()) for site in range(count)})


def join_vertices(
    graph: "PartitionedGraph",
    table: Any,
    *,
    id: str = "id",
    default: Any = ...,
    combine: Any = None,
) -> "PartitionedGraph":
    """Set vertex columns, as `Graph.join_vertices` does. The table may be a Dask dataframe."""
    plan, options = Plan(graph.sites), {"id": id, "default": default, "combine": combine}
    rows = _rows_at_owners(graph, plan, table, id)
    shards = plan.each(_changed, graph.layout.shards, _join, Graph.join_vertices, rows, options)
    return _with_new(graph, "vertices", plan.submit(shards)[0])


def join_edges(
    graph: "PartitionedGraph",
    table: Any,
    *,
    on: str = "pair",
    src: str = "src",
    dst: str = "dst",
    default: Any = ...,
    combine: Any = None,
) -> "PartitionedGraph":
    """Set edge columns, as `Graph.join_edges` does. The table may be a Dask dataframe."""
    plan, key = Plan(graph.sites), dst if on == "dst" else src
    options = {"on": on, "src": src, "dst": dst, "default": default, "combine": combine}
    rows = _rows_at_owners(graph, plan, table, key)
    rows = plan.route(
        plan.each(_pass_to_mirrors, graph.layout.shards, rows, key, graph.sites.count)
    )
    parts = plan.each(_changed, graph.layout.parts, _join, Graph.join_edges, rows, options)
    return _with_new(graph, "edges", plan.submit(parts)[0])


def _pass_to_mirrors(shard: Shard, mail: Mail, key: str, count: int) -> Sent:
    rows = together(mail.values())
    positions = shard.graph.index.find_rows(rows[key], None)
    return Sent(
        {}, {s: rows.filter(np.isin(positions, shard.copies.get(s, []))) for s in range(count)}
    )


def _join(graph: Graph, join: Callable[..., Graph], mail: Mail, options: dict[str, Any]) -> Graph:
    return join(graph, together(mail.values()).sort(NUMBER).drop(NUMBER), **options)
