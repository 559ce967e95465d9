"""Synchronous label propagation on partitions. A mode needs all its votes, so rows are whole."""

from typing import Any

import numpy as np
import polars as pl

from graphcore.algorithms.label_propagation import SYNCHRONOUS_ITERATIONS, label_propagation
from graphcore.algorithms.partitions import encode_labels
from graphcore.arguments import flag, whole_number
from graphcore.distributed.arguments import chosen, per_vertex
from graphcore.distributed.components import numbered
from graphcore.distributed.graph import PartitionedGraph
from graphcore.distributed.iteration import Iteration, Stage, Turn
from graphcore.distributed.ranking import dense_ranks, least_by_key
from graphcore.distributed.sites import Part, Shard, ids_of, replaced
from graphcore.distributed.tasks import Each, Mail, Memory, Sent
from graphcore.distributed.values import PartitionedValues
from graphcore.errors import InputError, needs_collecting
from graphcore.graph.values import VertexValues
from graphcore.graph.weights import AUTO, WeightLike, resolve_weights
from graphcore.kernels.arrays import Flags, Offsets
from graphcore.kernels.mode import weighted_mode
from graphcore.kernels.tally import NO_LABEL
from graphcore.progress import progress_bar


@label_propagation.register(PartitionedGraph)  # type: ignore[attr-defined, untyped-decorator]
def _(
    graph: PartitionedGraph,
    *,
    initial: Any = None,
    fixed: Any = None,
    synchronous: bool = False,
    max_iterations: int | None = None,
    weight: WeightLike = AUTO,
    seed: int = 0,
    progress: bool = False,
) -> PartitionedValues:
    if not flag("synchronous", synchronous):
        raise needs_collecting("label_propagation without synchronous=True")
    if initial is None and fixed is not None and fixed is not False:
        raise InputError("fixed= pins initial labels, so it needs initial=")
    limit = (
        SYNCHRONOUS_ITERATIONS
        if max_iterations is None
        else whole_number("max_iterations", max_iterations)
    )
    weighted, name = graph.weighted(weight)
    layout, sites, settled = weighted.whole_rows(both_ways=True), graph.sites, False
    pinned = (
        bool(fixed)
        if fixed is None or isinstance(fixed, bool)
        else chosen(graph, fixed, "fixed vertex")
    )
    start = "id" if initial is None else initial
    start = pl.col(start) if isinstance(start, str) else start
    first = sites.each(
        _begin, layout.shards, sites.numbers, per_vertex(graph, start, "initial"), pinned
    )
    stages = [
        Stage(_vote, layout.parts, np.eye(sites.count, dtype=bool)),
        Stage(_adopt, layout.shards, layout.to_mirrors),
    ]
    run = Iteration(graph, layout, name, stages, first, lambda: ("labels", name, limit), limit)
    with progress_bar(progress, "Label propagation") as report:
        while run.done < limit and not settled:
            settled = not any(own["changed"] for own in run.advance())
            report(run.done / limit)
    info = {"iterations": run.done, "converged": settled, "weight": name}

    def conclude(last: Each) -> PartitionedValues:
        labels = sites.each(_labels, last)
        if initial is None:
            firsts = least_by_key(sites, labels, sites.each(_index, layout.shards))
            return numbered(graph, firsts, "community", **info)
        count = dense_ranks(sites, labels)[1]
        return PartitionedValues(
            graph, sites.each(_wrapped, layout.shards, labels), {"count": count, **info}
        )

    return run.finish(conclude)


def _begin(shard: Shard, site: int, initial: Any, pinned: Flags | bool) -> Sent:
    distinct, codes = encode_labels(shard.graph, initial, "initial")
    if (codes == NO_LABEL).any():
        key = ids_of(shard.graph)[int(codes.argmin())]
        raise needs_collecting(f"spreading labels to vertices that have none, such as {key!r},")
    labels = pl.DataFrame({"label": distinct.gather(codes)})
    memory = {
        "labels": labels,
        "free": np.ones(len(codes), bool) ^ pinned,
        "site": np.array([site]),
    }
    return Sent(memory, shard.to_mirrors(labels))


def _vote(weight: str | None, part: Part, memory: Memory, mail: Mail, _: Turn) -> Sent:
    if not mail:
        return Sent({}, {})
    mirrors = part.updated(memory.get("mirrors"), mail)
    own = part.span(memory["site"][0])
    both = part.graph.topology.both
    distinct, codes = encode_labels(part.graph, mirrors["label"], "labels")
    ends = both.rows.starts.copy()
    ends[own] = both.rows.ends[own]
    weights = resolve_weights(part.graph, weight, strengths=True).in_rows(both)
    modes = weighted_mode(both.rows._replace(ends=ends), weights, codes, len(distinct))
    rows = np.flatnonzero((modes != codes) & (modes != NO_LABEL))
    return Sent(
        {"mirrors": mirrors},
        part.to_owners(rows, pl.DataFrame({"label": distinct.gather(modes[rows])})),
    )


def _adopt(_: Any, shard: Shard, memory: Memory, mail: Mail, __: Turn) -> Sent:
    if not mail:
        return Sent({}, {}, {"changed": 0})
    (rows, new), moved = shard.received(mail), np.zeros(len(shard.index), bool)
    is_free = memory["free"][rows]
    labels, moved[rows] = replaced(memory["labels"], rows[is_free], new.filter(is_free)), is_free
    return Sent({"labels": labels}, shard.to_mirrors(labels, moved), {"changed": int(moved.sum())})


def _labels(last: Sent) -> pl.Series:
    labels: pl.Series = last.memory["labels"]["label"]
    return labels


def _index(shard: Shard) -> Offsets:
    return shard.index


def _wrapped(shard: Shard, labels: pl.Series) -> VertexValues:
    return VertexValues.on(shard.graph.index, np.array(labels.to_numpy()), "community")
