"""`aggregate_messages` and `gather_sum_apply` on partitions, on the local engines.

A part gathers and merges its own edges' messages. The owners merge those totals and apply them,
and send on the states that have changed.
"""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from graphcore.distributed.arguments import chosen
from graphcore.distributed.contexts import (
    Setting,
    as_states,
    contexts,
    first_states,
    mentioned,
    packed,
    shape_of_column,
    unpacked,
)
from graphcore.distributed.graph import PartitionedGraph
from graphcore.distributed.iteration import Iteration, Stage, Turn
from graphcore.distributed.sites import Part, Shard
from graphcore.distributed.tasks import Each, Mail, Memory, Plan, Sent
from graphcore.distributed.values import PartitionedValues
from graphcore.kernels.arrays import Array, Flags
from graphcore.programs.aggregate import aggregate_once, merged_messages
from graphcore.programs.engines import ZERO, Rounds
from graphcore.programs.gather_sum_apply import start_rounds
from graphcore.programs.gatherings import Gathering
from graphcore.programs.native.capture import lasting_identity
from graphcore.programs.shapes import Shape


class _Job(NamedTuple):
    """`message` is the shape for a shard that is sent nothing."""

    gathering: Gathering
    setting: Setting
    message: Shape | None = None

    def at_part(
        self, part: Part, memory: Memory, states: pl.DataFrame | None, number: int
    ) -> Rounds:
        binding = self.setting.binding(part.graph, memory["mirror columns"], memory["numbers"])
        binding.values["run", "superstep"] = number
        return self.gathering.engine(binding, None if states is None else unpacked(states["value"]))

    def at_shard(self, shard: Shard, memory: Memory, mail: Mail, number: int) -> Rounds:
        """Give an engine that has merged the totals of the parts."""
        binding = self.setting.binding(shard.graph, memory["columns"])
        rows, totals = shard.received(mail)
        binding.values["run", "superstep"] = number
        states = unpacked(memory["states"]["value"]) if "states" in memory else None
        engine = self.gathering.engine(
            binding, states, shape_of_column(totals["value"]) if mail else self.message
        )
        if mail:
            engine.receive(rows, unpacked(totals["value"]))
        return engine


def _prepared(
    graph: PartitionedGraph, gathering: Gathering, states: Each | None
) -> tuple[_Job, Each]:
    """Compile on the largest part, which finds any error once, and give each site's memory."""
    sites, layout = graph.sites, graph.layout
    job = _Job(gathering, Setting.of(graph, gathering.params, gathering.seed))
    names = mentioned(gathering.users_functions, graph, gathering.compile)
    memories = sites.each(_remember, *contexts(graph, layout, names), states)
    site, plan = int(layout.edge_counts.argmax()), Plan(sites)
    mirrors = None
    if states is not None:
        mirrors = layout.mirrored(plan, states)[site] if graph.num_edges else states[site]
    found = plan.submit(
        [plan.at(site, _message_shape, job, layout.parts[site], memories[site], mirrors)]
    )
    return job._replace(message=sites.gather(found[0])[0]), memories


def _remember(owned: pl.DataFrame, mirrored: pl.DataFrame, numbers: Array, states: Any) -> Memory:
    memory = {"columns": owned, "mirror columns": mirrored, "numbers": numbers}
    return memory if states is None else memory | {"states": states}


def _message_shape(job: _Job, part: Part, memory: Memory, states: pl.DataFrame | None) -> Shape:
    engine, update = job.at_part(part, memory, states, 0), job.gathering.update
    # The interpreter learns a shape only from the messages themselves.
    if not job.gathering.compile and (update is None or update.default is ZERO):
        engine.gather(None)
    return engine.totals()[0]


def _totals_to_owners(part: Part, engine: Rounds) -> Mail:
    shape, arrays, received = engine.totals()
    rows = np.flatnonzero(received)
    return part.to_owners(rows, packed(shape, (own[rows] for own in arrays)))


def _aggregate(graph: PartitionedGraph, gathering: Gathering, default: Any) -> PartitionedValues:
    job, memories = _prepared(graph, gathering, None)
    layout = graph.layout
    plan = Plan(graph.sites)
    mail = plan.route(plan.each(_gather_once, job, layout.parts, memories), layout.to_owners)
    merged = plan.each(_merge_once, job, layout.shards, memories, mail, default)
    return PartitionedValues(graph, plan.submit(merged)[0], {})


aggregate_once.register(PartitionedGraph, _aggregate)


def _gather_once(job: _Job, part: Part, memory: Memory) -> Sent:
    if not part.graph.num_edges:
        return Sent({}, {})
    engine = job.at_part(part, memory, None, 0)
    engine.gather(None)
    return Sent({}, _totals_to_owners(part, engine))


def _merge_once(job: _Job, shard: Shard, memory: Memory, mail: Mail, default: Any) -> Any:
    return merged_messages(
        shard.graph, job.at_shard(shard, memory, mail, 0), job.gathering.merge, default
    )


class _Rounds:
    def __init__(
        self, graph: PartitionedGraph, gathering: Gathering, initial: Any, start: Any, limit: int
    ) -> None:
        job, memories = _prepared(graph, gathering, first_states(graph, initial))
        layout = graph.layout
        # A search has chosen its sources already.
        masks = start if start is None or isinstance(start, Each) else chosen(graph, start)
        first = graph.sites.each(_begin, job, layout.shards, memories, masks)
        stages = [
            Stage(_gather, layout.parts, layout.to_owners),
            Stage(_apply, layout.shards, layout.to_mirrors),
        ]

        def identity() -> Any:
            functions, merge, _, *rest = gathering
            program = lasting_identity((*functions.values(), merge, *rest), None)
            return program, job.setting.values, limit

        self._graph = graph
        self._run = Iteration(graph, layout, job, stages, first, identity, limit)
        self.done = self._run.done

    def step(self, _: int) -> int:
        return sum(own["going on"] for own in self._run.advance())

    def result(self, info: dict[str, Any]) -> PartitionedValues:
        graph = self._graph
        return self._run.finish(
            lambda last: PartitionedValues(
                graph, graph.sites.each(_states, graph.layout.shards, last), info
            )
        )


start_rounds.register(PartitionedGraph, _Rounds)


def _begin(job: _Job, shard: Shard, memory: Memory, start: Flags | None) -> Sent:
    if not len(shard.index):
        return Sent(memory, {})
    engine, update = job.at_shard(shard, memory, {}, 0), job.gathering.update
    if update is not None and update.first_message is not None:
        engine.apply(None, first=True)
    states = packed(*engine.states())
    sent = states.with_columns(active=True if start is None else pl.Series(start))
    return Sent(memory | {"states": states}, shard.to_mirrors(sent))


def _gather(job: _Job, part: Part, memory: Memory, mail: Mail, turn: Turn) -> Sent:
    old, is_everyone = memory.get("mirrors"), job.gathering.active == "all" and turn.number > 0
    if not part.graph.num_edges or not (mail or is_everyone):
        return Sent({}, {})
    mirrors = part.updated(None if old is None else old.with_columns(active=False), mail)
    engine = job.at_part(part, memory, mirrors, turn.number)
    engine.gather(
        None if is_everyone else np.flatnonzero(mirrors["active"].to_numpy()).astype(np.int32)
    )
    return Sent({"mirrors": mirrors}, _totals_to_owners(part, engine))


def _apply(job: _Job, shard: Shard, memory: Memory, mail: Mail, turn: Turn) -> Sent:
    update = job.gathering.update
    if not len(shard.index) or not (mail or (update and update.default is not None)):
        return Sent({}, {}, {"going on": 0})
    engine, before = job.at_shard(shard, memory, mail, turn.number), memory["states"]["value"]
    going_on = job.gathering.going_on(*engine.apply(None))
    states = packed(*engine.states())
    # A state that moved by less than the tolerance has not changed, but must still be mirrored.
    moved = (
        states["value"].ne_missing(before).to_numpy()
        if states["value"].dtype == before.dtype
        else True
    )
    sent = shard.to_mirrors(states.with_columns(active=pl.Series(going_on)), moved | going_on)
    return Sent({"states": states}, sent, {"going on": int(going_on.sum())})


def _states(shard: Shard, last: Sent) -> Any:
    return as_states(shard, last.memory["states"])
