"""`pregel` on partitions, on the local engines.

Each site has the whole rows of its own vertices, and keeps their states in the order of their
mirrors. Messages are combined before they leave.
"""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from graphcore.distributed.contexts import (
    Setting,
    as_states,
    contexts,
    first_states,
    mentioned,
    packed,
    unpacked,
)
from graphcore.distributed.graph import PartitionedGraph
from graphcore.distributed.iteration import Iteration, Stage, Turn
from graphcore.distributed.sites import ROW, Part, Shard, deal, ids_of, owners, together
from graphcore.distributed.tasks import Each, Mail, Memory, Sent
from graphcore.distributed.values import PartitionedValues
from graphcore.errors import ProgramError, needs_collecting
from graphcore.kernels.arrays import Array
from graphcore.programs.binding import Binding
from graphcore.programs.engines import Supersteps
from graphcore.programs.mail import SEND, Outbox, PostOffice
from graphcore.programs.pregel import start_run
from graphcore.programs.runs import Program, Run


class _Job(NamedTuple):
    program: Program
    setting: Setting


class _Run(Run):
    def __init__(self, graph: PartitionedGraph, program: Program, initial: Any) -> None:
        setting = Setting.of(graph, program.params, program.seed)
        binding = Binding(graph.model, None, program.seed)
        binding.values = dict(setting.values)
        super().__init__(binding, program)
        setting = setting._replace(values=dict(binding.values))
        names = mentioned([program.compute], graph, program.compile)
        self._graph, self._layout = graph, graph.whole_rows(both_ways="in_edges" in names)
        _, columns, numbers = contexts(graph, self._layout, names)
        start = (
            self._layout.shards,
            graph.sites.numbers,
            first_states(graph, initial),
            columns,
            numbers,
        )
        self._job = _Job(program._replace(master=None), setting)
        self._first = graph.sites.each(_begin, *start)

    @contextlib.contextmanager
    def running(self, folder: Path | None, every: int) -> Iterator[None]:
        graph = self._graph if folder is None else self._graph.with_checkpoints(folder, every)
        layout = self._layout
        stages = [
            Stage(_compute, layout.parts, None),
            Stage(_deliver, layout.parts, np.zeros_like(layout.to_owners)),
        ]
        self._run = Iteration(graph, layout, self._job, stages, self._first, self.identity)
        if self._run.resumed_with is not None:
            self.restore(self._run.done, self._run.resumed_with)
            # The master had its say before these values were saved.
            self.consulted_at = self.superstep
        yield

    @property
    def num_active(self) -> int:
        return sum(own["active"] for own in self._run.summaries)

    def advance(self) -> None:
        summaries = self._run.advance(self.saved_values())
        self.close_superstep(
            {
                name: [x for own in summaries for x in own["aggregated"].get(name, ())]
                for name in self.program.aggregators
            }
        )

    def _values(self, last: Each, info: dict[str, Any]) -> PartitionedValues:
        return PartitionedValues(
            self._graph, self._graph.sites.each(_states, self._layout.shards, last), info
        )

    def states(self) -> Any:
        return self._run.read(lambda last: self._values(last, {}))

    def result(self, info: dict[str, Any]) -> Any:
        return self._run.finish(lambda last: self._values(last, info))


start_run.register(PartitionedGraph, _Run)


def _begin(
    shard: Shard, site: int, states: pl.DataFrame, columns: pl.DataFrame, numbers: Array
) -> Sent:
    own = shard.copies.get(site, np.empty(0, np.int32))
    memory = {
        "site": np.array([site]),
        "columns": columns,
        "numbers": numbers,
        "inbox": pl.DataFrame(),
    }
    return Sent(
        memory | {"states": states.gather(own), "awake": np.ones(len(own), bool)},
        {},
        {"active": len(own)},
    )


def _compute(job: _Job, part: Part, memory: Memory, _: Mail, turn: Turn) -> Sent:
    own, n, waiting = part.span(memory["site"][0]), part.graph.num_vertices, memory["inbox"]
    if not (memory["awake"].any() or waiting.height):
        return Sent({"aggregated": None}, {})
    binding = job.setting.binding(part.graph, memory["columns"], memory["numbers"])
    binding.values = {key: turn.given["/".join(key)] for key in binding.values}
    # The other mirrors never compute, so any state will do for them.
    padded = memory["states"]["value"].gather(
        np.clip(np.arange(n) - own.start, 0, own.stop - own.start - 1)
    )
    engine, awake = job.program.engine(binding, unpacked(padded)), np.zeros(n, bool)
    awake[own], targets, messages = memory["awake"], np.empty(0, np.int32), engine.no_messages
    if waiting.height:
        targets = waiting[ROW].to_numpy() + np.int32(own.start)
        messages = engine.as_messages(unpacked(waiting["value"]))
    listed = np.flatnonzero(awake).astype(np.int32)
    inbox, active = PostOffice(n).deliver(Outbox.of(targets, messages), listed, awake)
    outbox = engine.compute(active, inbox, awake)
    shape, arrays = engine.states()
    kept = {"states": packed(shape, (array[own] for array in arrays)), "awake": awake[own]}
    return Sent(kept | {"aggregated": outbox.contributions}, _addressed(part, engine, outbox))


def _addressed(part: Part, engine: Supersteps, outbox: Outbox) -> Mail:
    """Combine the messages, and address them by id to the owners of their targets."""
    (targets, messages), ids = outbox.listed(), ids_of(part.graph)
    if (asked := outbox.requests) is not None:
        if (asked.kinds != SEND).any():
            raise needs_collecting("a program that changes the graph")
        named = asked.first_ids.cast(ids.dtype)
        strangers = named.filter(part.graph.index.find_rows(named, None) < 0).unique().sort()
        ids = pl.concat([ids, strangers.alias("id")])
        found = named.replace_strict(ids, pl.int_range(len(ids), dtype=pl.Int32, eager=True))
        targets = np.concatenate([targets, found.to_numpy()])
        messages = np.concatenate([messages, asked.messages])
    if not len(targets):
        return {}
    targets, shape, arrays = engine.combined(targets, messages, len(ids))
    count = len(part.bounds) - 1
    return deal(
        packed(shape, arrays).with_columns(id=ids.gather(targets)),
        owners(ids, count)[targets],
        count,
    )


def _deliver(_: _Job, part: Part, memory: Memory, mail: Mail, __: Turn) -> Sent:
    inbox, active = together(mail.values()), memory["awake"].copy()
    if inbox.height:
        rows = part.graph.index.find_rows(inbox["id"], None)
        if rows.min() < 0:
            raise ProgramError(
                f"a vertex sent to {inbox['id'][int(rows.argmin())]!r}, which is not a vertex"
            )
        rows -= np.int32(part.span(memory["site"][0]).start)
        inbox, active[rows] = inbox.drop("id").with_columns(pl.Series(ROW, rows)), True
    summary = {"active": int(active.sum()), "aggregated": memory["aggregated"] or {}}
    # The contributions are spent, and a checkpoint can hold only arrays and tables.
    return Sent({"inbox": inbox, "aggregated": np.empty(0)}, {}, summary)


def _states(shard: Shard, last: Sent) -> Any:
    own = shard.copies.get(last.memory["site"][0], np.empty(0, np.int32))
    return as_states(shard, last.memory["states"].gather(np.argsort(own)))
