"""Connected components on partitions, by hooking and shortcutting (Zhang, Azad and Hu, 2020).

Each part first joins its own edges by union-find, so a label crosses a whole local component in one
round. A label names a vertex, and a vertex also takes the label of the one that its own names. That
doubles the reach of each round, so a chain takes a logarithmic number.
"""

from typing import Any

import numpy as np
import polars as pl

from graphcore.algorithms.components import connected_components
from graphcore.distributed.graph import PartitionedGraph
from graphcore.distributed.iteration import Iteration, Stage, Turn
from graphcore.distributed.ranking import dense_ranks
from graphcore.distributed.sites import Part, Shard, deal
from graphcore.distributed.tasks import Each, Mail, Memory, Sent
from graphcore.distributed.values import PartitionedValues
from graphcore.graph.values import VertexValues
from graphcore.kernels.arrays import Array, Offsets
from graphcore.kernels.compile import kernel
from graphcore.kernels.numbering import number_ascending
from graphcore.progress import progress_bar

_NO_LABEL = np.iinfo(np.int64).max


@connected_components.register(PartitionedGraph)  # type: ignore[attr-defined, untyped-decorator]
def _(graph: PartitionedGraph, *, progress: bool = False) -> PartitionedValues:
    layout, sites = graph.layout, graph.sites
    first = sites.each(_begin, layout.parts, layout.shards, sites.numbers, sites.count)
    stages = [
        Stage(_cross_components, layout.parts, layout.to_owners),
        Stage(_hook, layout.shards, None),
        Stage(_answer, layout.shards, None),
        Stage(_shortcut, layout.shards, layout.to_mirrors),
    ]
    run = Iteration(graph, layout, sites.count, stages, first, lambda: "components")
    with progress_bar(progress, "Components") as report:
        while changed := sum(own["changed"] for own in run.advance()):
            report(1 - changed / graph.num_vertices)
    return run.finish(
        lambda last: numbered(graph, sites.each(_labels, last), "component", rounds=run.done)
    )


def numbered(graph: PartitionedGraph, keys: Each, name: str, **info: Any) -> PartitionedValues:
    """Give a partition whose parts are numbered in the order of some keys."""
    ranks, count = dense_ranks(graph.sites, keys)
    pieces = graph.sites.each(_wrapped, graph.layout.shards, ranks, name)
    return PartitionedValues(graph, pieces, {"count": count, **info})


def _wrapped(shard: Shard, values: Offsets, name: str) -> VertexValues:
    return VertexValues.on(shard.graph.index, values, name)


def _labels(last: Sent) -> Offsets:
    labels: Offsets = last.memory["labels"]
    return labels


def _begin(part: Part, shard: Shard, site: int, count: int) -> Sent:
    """Label each vertex by its index and its owner, which keeps their order."""
    labels, local = shard.index * count + site, np.asarray(connected_components(part.graph))
    return Sent(
        {"labels": labels, "local": local}, shard.to_mirrors(pl.DataFrame({"label": labels}))
    )


def _cross_components(_: int, part: Part, memory: Memory, mail: Mail, __: Turn) -> Sent:
    if not mail:
        return Sent({}, {})
    mirrors, local = part.updated(memory.get("mirrors"), mail), memory["local"]
    labels, least = mirrors["label"].to_numpy(), np.full(len(local), _NO_LABEL)
    _lower(least, local, labels)
    lowered = np.flatnonzero((offers := least[local]) < labels)
    return Sent(
        {"mirrors": mirrors}, part.to_owners(lowered, pl.DataFrame({"label": offers[lowered]}))
    )


def _hook(count: int, shard: Shard, memory: Memory, mail: Mail, _: Turn) -> Sent:
    """Take the offers. Pass them on to the vertices named so far, and ask for their labels."""
    before = memory["labels"]
    labels = before.copy()
    if mail:
        rows, offers = shard.received(mail)
        _lower(labels, rows, offers["label"].to_numpy())
    named, (codes,) = number_ascending([before])
    least = named.copy()
    _lower(least, codes, labels)
    asked = deal(pl.DataFrame({"named": named, "label": least}), named % count, count)
    return Sent({"before": before, "labels": labels, "named": named, "codes": codes}, asked)


def _answer(count: int, shard: Shard, memory: Memory, mail: Mail, _: Turn) -> Sent:
    labels = memory["labels"].copy()
    rows = {
        site: shard.index.searchsorted(own["named"].to_numpy() // count)
        for site, own in mail.items()
    }
    for site, own in mail.items():
        _lower(labels, rows[site], own["label"].to_numpy())
    return Sent({"labels": labels}, {site: labels[own] for site, own in rows.items()})


def _shortcut(count: int, shard: Shard, memory: Memory, mail: Mail, _: Turn) -> Sent:
    onward = np.empty_like(memory["named"])
    onward[np.argsort(memory["named"] % count, kind="stable")] = np.concatenate(
        [onward[:0], *mail.values()]
    )
    labels = np.minimum(memory["labels"], onward[memory["codes"]])
    moved = labels != memory["before"]
    sent = shard.to_mirrors(pl.DataFrame({"label": labels}), moved)
    return Sent({"labels": labels}, sent, {"changed": int(moved.sum())})


@kernel
def _lower(labels: Offsets, positions: Array, offers: Offsets) -> None:
    for i in range(len(positions)):
        labels[positions[i]] = min(labels[positions[i]], offers[i])
