"""PageRank on partitions: the parts reduce, and the owners update.

A share goes only to mirrors that send, and a total comes only from those that receive. Between two
workers, cutting out what each needs would cost more than it saves, so results travel whole.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from dask.sizeof import sizeof

from graphcore.algorithms.pagerank import (
    Question,
    begin_shares,
    check_masses,
    mark_sinks,
    ranks_of,
    start_walk,
    update_shares,
)
from graphcore.algorithms.strides import Stride
from graphcore.distributed.arguments import chosen, per_vertex
from graphcore.distributed.graph import PartitionedGraph
from graphcore.distributed.iteration import Iteration, Stage, Turn
from graphcore.distributed.sites import Part, Shard
from graphcore.distributed.tasks import Each, Mail, Memory, Plan, Sent, paired
from graphcore.distributed.values import PartitionedValues
from graphcore.errors import InputError
from graphcore.graph.values import VertexValues
from graphcore.graph.weights import resolve_weights
from graphcore.kernels.arrays import Floats, Vertices
from graphcore.kernels.compile import kernel
from graphcore.kernels.numbering import take
from graphcore.kernels.reduce import Sum, reduce_values
from graphcore.programs.checkpoints import digest


class _Job(NamedTuple):
    weight: str | None
    damping: float
    num_vertices: int
    is_fixed: bool
    whole: bool


class _Mirrors(NamedTuple):
    """One owner's mirrors that send, after their `places` in its shard, and those that receive."""

    places: Vertices
    senders: Vertices
    receivers: Vertices


@dataclass(frozen=True)
class _Owner:
    """For each part: the vertices whose shares it needs, and those that its totals are for."""

    divisors: Floats
    restart: Floats
    needed: dict[int, Vertices]
    totalled: dict[int, Vertices]


sizeof.register(_Owner, lambda own: sizeof(vars(own)))


class _Walk:
    def __init__(self, graph: PartitionedGraph, question: Question) -> None:
        graph, self.weight = graph.weighted(question.weight)
        self._graph, self._is_fixed = graph, question.is_fixed
        restart = _given(graph, question.personalization, "personalization")
        if question.seeds is not None:
            restart = _distribution(graph, chosen(graph, question.seeds, "seed"), "seeds")
        start = restart if question.initial is None else _given(graph, question.initial, "initial")
        sites, layout, plan = graph.sites, graph.layout, Plan(graph.sites)
        whole = sites.num_workers <= 2
        job = _Job(self.weight, question.damping, graph.num_vertices, question.is_fixed, whole)
        roles = plan.each(_tell_roles, job, layout.parts)
        owners = plan.each(_make_owner, layout.shards, plan.route(roles, layout.to_owners), restart)
        places = plan.route(plan.each(_tell_places, owners), layout.to_mirrors)
        senders = plan.each(_make_sender, roles, places)
        first = plan.each(_begin, job, owners, start)
        self._owners, self._senders, first, told = plan.submit(
            owners, senders, first, [plan.summaries(roles)]
        )
        to_owners = np.array([own["has receivers"] for own in sites.gather(told)[0]])
        stages = [
            Stage(_reduce, paired(layout.parts, self._senders), to_owners, remembers=False),
            Stage(_update, self._owners, layout.to_mirrors),
        ]

        def identity() -> Any:
            return "pagerank", *job, question.limit, sites.ask(digest, restart)

        self._run = Iteration(
            graph, layout, job, stages, first, identity, question.limit, whole=job.whole
        )
        self.done = self._run.done

    def step(self) -> tuple[float, float]:
        summaries = self._run.advance()
        return _total(summaries, "change"), _stride(summaries).length

    def result(self, info: dict[str, Any]) -> PartitionedValues:
        graph, sites = self._graph, self._graph.sites

        def read(last: Each) -> PartitionedValues:
            ranks = sites.each(_ranks, self._owners, last)
            total = 1.0 if self._is_fixed else sum(sites.ask(np.sum, ranks))
            return PartitionedValues(
                graph, sites.each(_scaled, graph.layout.shards, ranks, total), info
            )

        return self._run.finish(read)


start_walk.register(PartitionedGraph, _Walk)


def _given(graph: PartitionedGraph, values: Any, name: str) -> Each | None:
    return None if values is None else _distribution(graph, per_vertex(graph, values, name), name)


def _distribution(graph: PartitionedGraph, values: Any, name: str) -> Each:
    masses = graph.sites.each(_masses, graph.layout.shards, values, name)
    total = sum(graph.sites.ask(np.sum, masses))
    if graph.num_vertices and not 0 < total < np.inf:
        raise InputError(f"{name} must give some vertex a positive weight, and have a finite sum")
    return graph.sites.each(np.divide, masses, total or 1)


def _masses(shard: Shard, values: Any, name: str) -> Floats:
    return check_masses(shard.graph, values, name) if len(shard.index) else np.empty(0)


def _tell_roles(job: _Job, part: Part) -> Sent:
    """Send each mirror's out-weight, and whether it has in-edges."""
    resolve_weights(part.graph, job.weight, strengths=True)
    strengths = np.asarray(part.graph.degrees("out", weight=job.weight), float)
    roles = np.array([strengths, part.graph.csr.has_entries])
    memory = {
        site: [span.start + _listed(own[span]) for own in roles] for site, span in part.spans()
    }
    has_receivers = [
        site in memory and len(memory[site][1]) > 0 for site in range(len(part.bounds) - 1)
    ]
    return Sent(
        {"mirrors": memory},
        {site: roles[:, span] for site, span in part.spans()},
        {"has receivers": has_receivers},
    )


def _listed(marks: Floats) -> Vertices:
    return np.flatnonzero(marks).astype(np.int32)


def _make_owner(shard: Shard, mail: Mail, restart: Floats | None) -> _Owner:
    owner = _Owner(np.zeros(len(shard.index)), np.empty(0) if restart is None else restart, {}, {})
    for site, (strengths, receives) in mail.items():
        positions = shard.copies[site]
        owner.divisors[positions] += strengths
        owner.needed[site], owner.totalled[site] = positions[strengths > 0], positions[receives > 0]
    mark_sinks(owner.divisors)
    return owner


def _tell_places(owner: _Owner) -> Sent:
    return Sent({}, owner.needed)


def _make_sender(roles: Sent, places: Mail) -> dict[int, _Mirrors]:
    return {site: _Mirrors(places[site], *own) for site, own in roles.memory["mirrors"].items()}


def _begin(job: _Job, owner: _Owner, start: Floats | None) -> Sent:
    shares, sink_rank = begin_shares(
        np.empty(0) if start is None else start, owner.divisors, job.num_vertices
    )
    return _with_shares(job, owner, shares, 0.0, sink_rank, Stride())


def _total(summaries: list[Any], name: str) -> float:
    return float(sum(own[name] for own in summaries))


def _stride(summaries: list[Any]) -> Stride:
    return Stride(*(summaries[0][f"stride {name}"] for name in Stride._fields))


def _with_shares(
    job: _Job, owner: _Owner, shares: Floats, change: float, sink_rank: float, stride: Stride
) -> Sent:
    summary = {"change": change, "sink rank": sink_rank}
    summary |= {f"stride {name}": value for name, value in stride._asdict().items()}
    mail = {site: shares if job.whole else take(shares, own) for site, own in owner.needed.items()}
    return Sent({"shares": shares}, mail, summary)


def _reduce(
    job: _Job, place: tuple[Part, dict[int, _Mirrors]], _: Memory, mail: Mail, __: Turn
) -> Sent:
    (part, mirrors), shares = place, np.empty(place[0].graph.num_vertices)
    # Where every out-edge weighs nothing, no share comes, and any finite one will do.
    if job.weight is not None:
        shares.fill(0)
    for site, own in mail.items():
        if job.whole:
            _copy(shares, mirrors[site].senders, own, mirrors[site].places)
        else:
            shares[mirrors[site].senders] = own
    weights = resolve_weights(part.graph, job.weight).in_tiles(part.graph.csr)
    totals = reduce_values(part.graph.csr.tiling.tiles, Sum(), shares, weights)
    return Sent(
        {},
        {
            site: _received(totals, own.receivers)
            for site, own in mirrors.items()
            if len(own.receivers)
        },
    )


def _received(totals: Floats, receivers: Vertices) -> Floats:
    first, end = receivers[0], receivers[-1] + 1
    return totals[first:end] if end - first == len(receivers) else take(totals, receivers)


def _update(job: _Job, owner: _Owner, memory: Memory, mail: Mail, turn: Turn) -> Sent:
    totals = np.zeros(len(owner.divisors))
    for site, own in mail.items():
        _add_at(totals, owner.totalled[site], own)
    assert turn.summaries is not None
    sink_rank, stride = _total(turn.summaries, "sink rank"), _stride(turn.summaries)
    if turn.number and not job.is_fixed:
        stride = stride.after(_total(turn.summaries, "change"), job.damping)
    walk = (owner.divisors, owner.restart, job.damping, job.num_vertices, sink_rank, stride.length)
    return _with_shares(job, owner, *update_shares(memory["shares"], totals, *walk), stride)


def _ranks(owner: _Owner, last: Sent) -> Floats:
    return ranks_of(last.memory["shares"], owner.divisors)


def _scaled(shard: Shard, ranks: Floats, total: float) -> VertexValues:
    return VertexValues.on(shard.graph.index, ranks / total, "pagerank")


@kernel
def _copy(shares: Floats, positions: Vertices, values: Floats, places: Vertices) -> None:
    for i in range(len(positions)):
        shares[positions[i]] = values[places[i]]


@kernel
def _add_at(totals: Floats, positions: Vertices, values: Floats) -> None:
    for i in range(len(positions)):
        totals[positions[i]] += values[i]
