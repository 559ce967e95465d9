"""The ordinary `Graph` that a changed store amounts to."""

import contextlib

import numpy as np
import polars as pl

from graphcore.cypher.storage.store import GIVEN_ID, Store
from graphcore.cypher.storage.tables import ElementTable
from graphcore.cypher.values.columns import NULL, gather
from graphcore.errors import GraphError
from graphcore.graph.columns import Properties
from graphcore.graph.graph import Graph
from graphcore.graph.ids import Ids, as_id_column, is_blank
from graphcore.graph.index import VertexIndex
from graphcore.graph.parts import Parts
from graphcore.graph.tables import frame_of, rename_reserved
from graphcore.graph.topology import Topology
from graphcore.kernels.arrays import Vertices


def graph_of(store: Store) -> Graph:
    """Give the graph. Queries on it go on with the same store."""
    graph = built(store)[0]
    graph = graph.derived(graph.parts)
    graph.views[Store] = store
    return graph


def built(store: Store) -> tuple[Graph, Vertices | None]:
    """Give the graph, and the node that each of its vertices is unless that is the same number."""
    if store.built is None:
        store.built = _build(store)
    return store.built


def _build(store: Store) -> tuple[Graph, Vertices | None]:
    nodes, relationships = _by_kind(store.nodes), _by_kind(store.relationships)
    frames = [_frame(store.nodes, kind, own) for kind, own in nodes.items()]
    if store.has_id_index and len(nodes) == len(store.nodes.kinds):
        index, frames = store.base.index, [frame.drop("id", strict=False) for frame in frames]
    else:
        keyed = [_with_ids(frame, own) for frame, own in zip(frames, nodes.values(), strict=True)]
        index = VertexIndex([ids for ids, _ in keyed], [store.nodes.kinds[kind] for kind in nodes])
        frames = [frame for _, frame in keyed]
    order, topology = np.concatenate(list(nodes.values())), store.topology
    if not (store.nodes.is_as_loaded and store.relationships.is_as_loaded):
        vertex_of = np.full(store.nodes.count, NULL, np.int32)
        vertex_of[order] = np.arange(len(order), dtype=np.int32)
        edges = np.concatenate(list(relationships.values()))
        src, dst = (gather(vertex_of, gather(ends, edges)) for ends in (topology.src, topology.dst))
        topology = Topology(src, dst, len(order), topology.directed)
    edge_frames = tuple(
        rename_reserved(_frame(store.relationships, kind, own), ("src", "dst"))
        for kind, own in relationships.items()
    )
    types = tuple(next(iter(store.relationships.kinds[kind]), None) for kind in relationships)
    parts = Parts(index, topology, Properties(tuple(frames)), Properties(edge_frames), types)
    return Graph(parts), None if store.nodes.is_as_loaded else order


def _by_kind(table: ElementTable) -> dict[int, Vertices]:
    """Give the positions of each kind that has any. A graph needs a table even if none has."""
    found = {kind: table.positions((kind,)) for kind in range(len(table.kinds))}
    return {kind: own for kind, own in found.items() if len(own)} or {0: found[0]}


def _frame(table: ElementTable, kind: int, positions: Vertices) -> pl.DataFrame:
    columns = [(own, own.series(positions).alias(key)) for key, own in table.properties.items()]
    kept = [c for own, c in columns if own.has_column(kind) or c.null_count() < len(c)]
    return frame_of(kept, len(positions))


def _with_ids(frame: pl.DataFrame, positions: Vertices) -> tuple[Ids, pl.DataFrame]:
    """Split off the ids. Nodes that have none, or repeat one, get new ones."""
    given = frame["id"] if "id" in frame else pl.Series("id", dtype=pl.Int64).clear(len(positions))
    frame = frame_of(
        [own for own in rename_reserved(frame, [GIVEN_ID]) if own.name != "id"], len(given)
    )
    could_be_ids = given.dtype.is_integer() or given.dtype == pl.String or given.is_empty()
    with contextlib.suppress(GraphError):
        if could_be_ids:
            return Ids.from_column(as_id_column(given, "id"), "the table"), frame
    ids = pl.Series(positions).cast(pl.Int64)
    if could_be_ids and (usable := given.is_first_distinct() & ~is_blank(given)).any():
        ids = given.zip_with(
            usable,
            _unused(given, int((~usable).sum())).gather((~usable).cum_sum().cast(pl.Int64) - 1),
        )
    return Ids.from_column(as_id_column(ids, "id"), "the table"), frame.with_columns(
        given.alias(GIVEN_ID)
    )


def _unused(ids: pl.Series, count: int) -> pl.Series:
    """Give the least ids that are not taken: 0, 1, ... or as text _0, _1, ..."""
    numbers = pl.int_range(len(ids) + count, eager=True)
    candidates = (
        "_" + numbers.cast(pl.String) if ids.dtype == pl.String else numbers.cast(ids.dtype)
    )
    return candidates.filter(~candidates.is_in(ids.implode())).head(count)
