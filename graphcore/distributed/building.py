"""From small graphs, one for each piece of the input, to parts and shards."""

import math
from typing import Any

import numpy as np
import polars as pl

from graphcore.distributed.graph import PartitionedGraph
from graphcore.distributed.layouts import address_edges, ask_owners, link, make_part, measured
from graphcore.distributed.placement import Placement, busiest, find_hubs
from graphcore.distributed.ranking import dense_ranks
from graphcore.distributed.sites import NUMBER, Shard, deal, edgeless, ids_of, owners, together
from graphcore.distributed.tasks import Mail, Plan, Sent, Sites
from graphcore.errors import InputError
from graphcore.graph.graph import Graph
from graphcore.graph.ids import Ids, as_id_column
from graphcore.graph.tables import refuse_patterns
from graphcore.kernels.arrays import Offsets, offsets_of

# A part has at most so many edges, and a worker's memory has at least so many bytes for each.
_MOST_EDGES, _BYTES_PER_EDGE = 1 << 26, 400


def build(
    loaders: Sites, pieces: list[Any], listed: list[Any], count: int | None, strategy: str
) -> PartitionedGraph:
    """Shuffle the edges of some `pieces` and the vertices of those `listed`."""
    plan = Plan(loaders)
    facts = [
        plan.at(i, _describe, own) for group in (pieces, listed) for i, own in enumerate(group)
    ]
    facts = loaders.gather(plan.submit(facts)[0])
    of_edges, of_vertices = facts[: len(pieces)], facts[len(pieces) :]
    model = _model(of_edges, of_vertices)
    firsts = offsets_of(np.array([own["edges"] for own in of_edges])).tolist()
    rows = offsets_of(np.array([own["vertices"] for own in of_vertices], int)).tolist()
    sites = Sites(loaders.client, count or _enough_sites(loaders.client, firsts[-1]))
    hubs = find_hubs(
        (own["busiest"] for own in of_edges), firsts[-1] / sites.count, ids_of(model).dtype
    )
    placement = Placement(strategy, sites.count, hubs if sites.count > 1 else hubs.clear())

    plan = Plan(sites)
    sent = [
        plan.at(i, _send_edges, own, firsts[i], model, placement) for i, own in enumerate(pieces)
    ]
    # The pieces can be dropped as soon as they are sent.
    pieces.clear()
    parts = plan.each(make_part, plan.shuffle(sent), model, sites.count)
    asked = plan.shuffle(plan.each(ask_owners, parts))
    sent = [
        plan.at(i, _send_vertices, own, rows[i], model, sites.count) for i, own in enumerate(listed)
    ]
    drafts = plan.each(_draft_shard, asked, plan.shuffle(sent), model)
    parts, drafts, unlisted = plan.submit(parts, drafts, plan.each(_unlisted, drafts))
    del plan
    ranks, extra = dense_ranks(sites, unlisted)
    if rows[-1] and firsts[-1] and not any(sites.ask(_has_listed_end, drafts)):
        raise InputError("no endpoint is in the vertex list; pass id= or id_type= to match them")
    layout = measured(sites, parts, sites.each(_numbered, drafts, ranks, rows[-1]))
    info = of_edges[0]["info"] | {"unlisted": extra * bool(rows[-1])}
    info["dropped"] = sum(own["info"].get("dropped", 0) for own in of_edges)
    return PartitionedGraph(sites, layout, model, rows[-1] + extra, placement, info)


def _describe(piece: Graph) -> dict[str, Any]:
    def kinds(frame: pl.DataFrame) -> dict[str, tuple[Any, bool]]:
        return {own.name: (own.dtype, own.null_count() < len(own)) for own in frame}

    ids = ids_of(piece)
    return {
        "edges": piece.num_edges,
        "vertices": piece.num_vertices,
        "id type": ids.dtype,
        "is negative": ids.dtype != pl.String and bool((ids < 0).any()),
        "edge columns": kinds(piece.edge_properties.frame()),
        "vertex columns": kinds(piece.vertex_properties.frame()),
        "directed": piece.directed,
        "busiest": busiest(piece),
        "info": piece.info,
    }


def _model(of_edges: list[dict[str, Any]], of_vertices: list[dict[str, Any]]) -> Graph:
    """Give an empty graph with the types that hold every piece."""
    directions = {own["directed"] for own in of_edges if own["edges"]} or {of_edges[0]["directed"]}
    if len(directions) > 1:
        raise InputError("some pieces are directed and some are not; pass directed=")
    everything = [own for own in of_edges + of_vertices if own["vertices"]] or of_edges
    kinds = {own["id type"] for own in everything}
    id_type = next((own for own in (pl.String, pl.UInt64) if own in kinds), pl.Int64)
    if id_type == pl.UInt64 and any(own["is negative"] for own in everything):
        id_type = pl.String
    vertices = {"id": id_type} | _common_types([own["vertex columns"] for own in of_vertices])
    edges = _common_types([own["edge columns"] for own in of_edges])
    return edgeless(pl.DataFrame(schema=vertices), pl.DataFrame(schema=edges), directions.pop())


def _common_types(pieces: list[dict[str, tuple[Any, bool]]]) -> dict[str, Any]:
    common = {}
    for name in dict.fromkeys(name for own in pieces for name in own):
        refuse_patterns([name])
        if any(name not in own for own in pieces):
            raise InputError(
                f"only some pieces have the column {name!r}; name the parts of one table"
            )
        kinds = list({own[name][0] for own in pieces if own[name][1]}) or [pieces[0][name][0]]
        is_alike = all(own.is_numeric() for own in kinds) or all(
            own in (pl.Date, pl.Datetime) for own in kinds
        )
        if len(kinds) > 1 and not is_alike:
            found = " and ".join(sorted(map(str, kinds)))
            raise InputError(
                f"the column {name!r} is {found} in different pieces; "
                "correct its odd cells, or pass decimal= or day_first= if it has those marks"
            )
        rows = (pl.DataFrame(schema={name: own}).clear(1) for own in kinds)
        common[name] = together(rows).dtypes[0]
    return common


def _enough_sites(client: Any, edges: int) -> int:
    workers = client.scheduler_info(n_workers=-1)["workers"].values()
    threads = sum(own["nthreads"] for own in workers)
    memory = min((own["memory_limit"] or math.inf) / own["nthreads"] for own in workers)
    return int(
        threads * max(1, math.ceil(edges / min(_MOST_EDGES, memory / _BYTES_PER_EDGE) / threads))
    )


def _send_edges(piece: Graph, first: int, model: Graph, placement: Placement) -> Sent:
    ids, ends = ids_of(piece).cast(ids_of(model).dtype), (piece.topology.src, piece.topology.dst)
    numbers, sites = first + np.arange(piece.num_edges), placement.sites(ids, *ends)
    return Sent({}, address_edges(piece, ids, numbers, model, sites, placement.count))


def _send_vertices(piece: Graph, first: int, model: Graph, count: int) -> Sent:
    frame = piece.vertices.select(model.vertices.columns).cast(model.vertices.schema)
    frame = frame.with_columns(pl.int_range(first, first + frame.height).alias(NUMBER))
    return Sent({}, deal(frame, owners(frame["id"], count), count))


def _draft_shard(asked: Mail, mail: Mail, model: Graph) -> Shard:
    """Make a shard whose `index` covers only its listed vertices, which come first."""
    listed = together(
        [model.vertices.with_columns(pl.lit(0, pl.Int64).alias(NUMBER)), *mail.values()]
    )
    known = Ids.from_column(as_id_column(listed["id"], "id"), "the vertex list")
    ends = together([listed[["id"]].clear(), *asked.values()])["id"].unique().sort()
    others = ends.filter(known.find_all(as_id_column(ends, "id")) < 0).to_frame()
    vertices = pl.concat([listed.drop(NUMBER), others], how="diagonal", rechunk=True)
    graph = edgeless(vertices, model.edge_properties.frame(), model.directed)
    return link(Shard(graph, listed[NUMBER].to_numpy(), {}), asked)


def _unlisted(draft: Shard) -> pl.Series:
    return ids_of(draft.graph)[len(draft.index) :]


def _has_listed_end(draft: Shard) -> bool:
    return any(own.min() < len(draft.index) for own in draft.copies.values())


def _numbered(draft: Shard, ranks: Offsets, listed: int) -> Shard:
    return Shard(draft.graph, np.concatenate([draft.index, listed + ranks]), draft.copies)
