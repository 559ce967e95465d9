"""Making parts from edges that were sent, and linking their mirrors to the shards."""

import dataclasses

import numpy as np
import polars as pl

from graphcore.distributed.sites import (
    NUMBER,
    Layout,
    Part,
    Shard,
    graph_of,
    ids_of,
    owners,
    rows_by_site,
    together,
)
from graphcore.distributed.tasks import Each, Mail, Plan, Sent, Sites
from graphcore.graph.graph import Graph
from graphcore.graph.ids import Ids, as_id_column
from graphcore.kernels.arrays import Array, Vertices
from graphcore.kernels.grouping import Grouping
from graphcore.kernels.numbering import take

_NO_SITE = -1


def address_edges(
    graph: Graph, ids: pl.Series, numbers: Array, model: Graph, sites: Vertices, count: int
) -> Mail:
    """Address each edge, with its ids, its number and its columns, to a site or to `_NO_SITE`."""
    like, columns, mail = model.edge_properties.frame(), graph.edge_properties.frame(), {}
    # Narrow numbers halve what a plain edge list takes on its way.
    ids = ids if ids.dtype == pl.String else ids.shrink_dtype()
    for slot, rows in rows_by_site(sites - _NO_SITE, count + 1):
        if slot:
            src, dst = (
                ids.gather(take(own, rows)) for own in (graph.topology.src, graph.topology.dst)
            )
            keys = pl.DataFrame(
                {"src": src, "dst": dst, NUMBER: pl.Series(numbers[rows]).shrink_dtype()}
            )
            own = (columns[name].gather(rows).cast(kind) for name, kind in like.schema.items())
            mail[slot + _NO_SITE] = keys.with_columns(own)
    return mail


def make_part(mail: Mail, model: Graph, count: int, own: Shard | None = None) -> Part:
    """Index the edges that a site was sent. All the vertices of its `own` shard get mirrors."""
    id_type, number = ids_of(model).dtype, pl.lit(0, pl.Int64).alias(NUMBER)
    edges = together([model.edges.with_columns(number), *mail.values()])
    edges = edges if edges[NUMBER].is_sorted() else edges.sort(NUMBER)
    columns = {"src": edges["src"], "dst": edges["dst"], "own": ids_of(own.graph if own else model)}
    distinct, (src, dst, _) = Ids.encode({k: as_id_column(v, k) for k, v in columns.items()})
    ids = distinct.series.cast(id_type)
    by_owner = Grouping(owners(ids, count), count)
    order, place = by_owner.order(), np.empty(len(ids), np.int32)
    place[order] = np.arange(len(ids))
    vertices, ends = ids.gather(order).to_frame(), (take(place, src), take(place, dst))
    graph = graph_of(vertices, edges.drop("src", "dst", NUMBER), ends, model.directed)
    return Part(graph, by_owner.indptr, edges[NUMBER].to_numpy())


def ask_owners(part: Part) -> Sent:
    """Tell each owner which of its ids have mirrors here."""
    ids = ids_of(part.graph).to_frame()
    return Sent({}, {site: ids[span] for site, span in part.spans()})


def link(shard: Shard, asked: Mail) -> Shard:
    """Find the vertices that `ask_owners` named."""
    ids = Ids(shard.graph.index.ids[0].column)
    copies = {site: ids.find_all(as_id_column(own["id"], "id")) for site, own in asked.items()}
    return dataclasses.replace(shard, copies=copies)


def measured(sites: Sites, parts: Each, shards: Each) -> Layout:
    """Wait for parts and shards, and count what they hold."""
    edges, mirrors = zip(*sites.ask(_measure, parts, shards), strict=True)
    return Layout(parts, shards, np.array(edges), np.array(mirrors))


def _measure(part: Part, _: Shard) -> tuple[int, Array]:
    return part.graph.num_edges, np.diff(part.bounds)


def whole_rows(sites: Sites, layout: Layout, model: Graph, *, both_ways: bool) -> Layout:
    """Give each site every edge out of its own vertices and, if `both_ways`, into them."""
    plan = Plan(sites)
    mail = plan.shuffle(plan.each(_send_rows, layout.parts, model, both_ways), layout.to_owners)
    parts = plan.each(make_part, mail, model, sites.count, layout.shards)
    shards = plan.each(link, layout.shards, plan.route(plan.each(ask_owners, parts)))
    return measured(sites, *plan.submit(parts, shards))


def _send_rows(part: Part, model: Graph, both_ways: bool) -> Sent:
    graph, count = part.graph, len(part.bounds) - 1
    homes = np.arange(count, dtype=np.int32).repeat(np.diff(part.bounds))
    first, second = take(homes, graph.topology.src), take(homes, graph.topology.dst)
    ways = [first, np.where(first == second, _NO_SITE, second)][: 1 + both_ways]
    sent = [address_edges(graph, ids_of(graph), part.numbers, model, own, count) for own in ways]
    return Sent({}, {s: together(own[s] for own in sent if s in own) for s in set().union(*sent)})
