"""From what users pass for the vertices or the edges, to what each site needs."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from graphcore.distributed.sites import Shard, deal, ids_of, owners
from graphcore.distributed.tasks import Each
from graphcore.distributed.values import PartitionedValues
from graphcore.errors import InputError, InputTypeError, NotFoundError
from graphcore.graph.ids import as_id_column
from graphcore.graph.operators.selecting import vertex_mask
from graphcore.graph.tables import as_series, has_own_index
from graphcore.graph.values import VertexValues, align
from graphcore.kernels.arrays import Flags

if TYPE_CHECKING:
    from graphcore.distributed.graph import PartitionedGraph


def row_by_row(expression: pl.Expr, name: str) -> pl.Expr:
    """Refuse an expression whose value would depend on where the partitions are cut."""
    try:
        is_local = expression.meta.is_row_separable() or expression.meta.is_literal()
    except pl.exceptions.PolarsError:
        is_local = False
    if not is_local:
        raise InputError(
            f"{name} may read other rows than its own, as a sum, a rank, a Python function or a "
            "guess at a date's format does; work that out first, or collect() the graph"
        )
    return expression


def is_scalar(value: Any) -> bool:
    """Tell one value from a collection."""
    return isinstance(value, str | bytes) or not hasattr(value, "__len__")


def per_vertex(graph: "PartitionedGraph", value: Any, name: str) -> Any:
    """Give what `Graph.per_vertex` takes in each shard: one value for all, or an `Each`."""
    if isinstance(value, PartitionedValues):
        if value.sites.count != graph.sites.count or value.sites.client is not graph.sites.client:
            raise InputError(f"{name} has other partitions than the graph; pass its collect()")
        return graph.sites.each(_aligned, graph.layout.shards, value.pieces, name)
    if isinstance(value, pl.Expr):
        return row_by_row(value, name)
    if is_scalar(value):
        return value
    if isinstance(value, Mapping) or has_own_index(value):
        pairs = dict(value.items())
        ids = pl.DataFrame(
            {"id": _ids(graph, list(pairs), name), "value": as_series(list(pairs.values()), name)}
        )
        return graph.sites.each(_by_id, graph.layout.shards, _dealt(graph, ids), name)
    column = as_series(np.asarray(value) if isinstance(value, VertexValues) else value, name)
    if len(column) != graph.num_vertices:
        raise InputError(
            f"{name} has {len(column):,} values, but there are {graph.num_vertices:,} vertices"
        )
    if isinstance(value, VertexValues):
        ids = pl.DataFrame(
            {"id": _ids(graph, value.vertex_index.frame()["id"], name), "value": column}
        )
        return graph.sites.each(_by_id, graph.layout.shards, _dealt(graph, ids), name, True)
    return graph.sites.each(_by_position, graph.layout.shards, graph.sites.share(column))


def _ids(graph: "PartitionedGraph", keys: Any, what: str) -> pl.Series:
    """Give ids in the graph's own type. One that cannot have it is not in the graph."""
    kind, ids = ids_of(graph.model).dtype, pl.Series("id", as_id_column(keys, what))
    own = ids.cast(kind, strict=False)
    if len(ids) and ((ids.dtype == pl.String) != (kind == pl.String) or own.null_count()):
        key, word = ids[own.is_null().arg_max() or 0], "text" if kind == pl.String else "integers"
        raise NotFoundError(f"{what} {key!r} is not in the graph, whose ids are {word}")
    return own


def _dealt(graph: "PartitionedGraph", rows: pl.DataFrame) -> Each:
    count = graph.sites.count
    mail = deal(rows, owners(rows["id"], count), count)
    return Each(mail.get(site, rows.clear()) for site in range(count))


def _by_id(shard: Shard, rows: pl.DataFrame, name: str, is_whole: bool = False) -> Any:
    positions = shard.graph.index.locate_all(rows["id"], f"{name}: the vertex")
    return rows["value"].gather(np.argsort(positions)) if is_whole else dict(rows.iter_rows())


def _aligned(shard: Shard, values: Any, name: str) -> Any:
    try:
        if isinstance(values, VertexValues):
            align(values, shard.graph.index, name)
    except InputError as error:
        raise InputError(f"{str(error).partition(';')[0]}; attach it with join_vertices") from None
    return values


def _by_position(shard: Shard, column: pl.Series) -> pl.Series:
    return column.gather(shard.index)


def chosen(graph: "PartitionedGraph", vertices: Any, what: str = "vertex") -> Each:
    """Mark in each shard the vertices that an expression, a mask, an id or some ids choose."""
    if isinstance(vertices, pl.Expr | PartitionedValues | VertexValues):
        return graph.sites.each(_by_mask, graph.layout.shards, per_vertex(graph, vertices, what))
    keys = [vertices] if is_scalar(vertices) else vertices
    keys = list(keys) if isinstance(keys, set | frozenset) else keys
    if (column := as_series(keys, what)).dtype == pl.Boolean and not is_scalar(vertices):
        return graph.sites.each(_by_mask, graph.layout.shards, per_vertex(graph, column, what))
    ids = _dealt(graph, _ids(graph, column, what).to_frame())
    return graph.sites.each(_by_keys, graph.layout.shards, ids, what)


def _by_mask(shard: Shard, condition: Any) -> Flags:
    return vertex_mask(shard.graph, condition) if len(shard.index) else np.zeros(0, bool)


def _by_keys(shard: Shard, rows: pl.DataFrame, what: str) -> Flags:
    mask = np.zeros(len(shard.index), bool)
    mask[shard.graph.index.locate_all(rows["id"], what)] = True
    return mask


def per_edge(value: Any, name: str) -> Any:
    """Check an expression or a scalar."""
    if isinstance(value, pl.Expr):
        return row_by_row(value, name)
    if not is_scalar(value) or isinstance(value, PartitionedValues):
        raise InputTypeError(
            f"on a partitioned graph, {name} must be a Polars expression or one value"
        )
    return value
