"""A `pregel` run on one machine."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from graphcore.graph.graph import Graph
from graphcore.graph.storing import graph_entries
from graphcore.kernels.arrays import Array, Vertices
from graphcore.kernels.hashing import MISSING
from graphcore.kernels.rows import Rows, slots_of
from graphcore.programs.binding import Binding
from graphcore.programs.checkpoints import Checkpoints, SavedRun
from graphcore.programs.mail import Outbox, PostOffice
from graphcore.programs.requests import Directory, address_messages, change_graph
from graphcore.programs.results import initial_states, wrap_states
from graphcore.programs.runs import Program, Run
from graphcore.store.atomic import owning


class LocalRun(Run):
    """At first every vertex is active, and there are no messages."""

    def __init__(self, graph: Graph, program: Program, initial: Any) -> None:
        self._original, self._first_states = graph, initial_states(graph, initial)
        super().__init__(Binding(graph, program.params, program.seed), program)
        self.engine: Any = program.engine(self.binding, self._first_states)
        self._checkpoints: Checkpoints | None = None
        everyone = np.arange(graph.num_vertices, dtype=np.int32)
        self._settle(everyone, everyone[:0], self.engine.no_messages)

    @contextlib.contextmanager
    def running(self, folder: Path | None, every: int) -> Iterator[None]:
        if folder is None:
            yield
            return
        with owning(folder):
            start = {
                "graph": graph_entries(self._original.parts),
                "initial state": self._first_states,
            }
            self._checkpoints, self._every = Checkpoints(folder, start | self.identity()), every
            self._resume(self._checkpoints.load(self.num_vertices))
            yield
            self._checkpoints.remove()

    @property
    def num_active(self) -> int:
        return len(self.active)

    def states(self) -> Any:
        shape, arrays = self.engine.states()
        return wrap_states(self.binding.graph, shape, [array.copy() for array in arrays], {})

    def result(self, info: dict[str, Any]) -> Any:
        graph, (shape, arrays) = self.binding.graph, self.engine.states()
        return wrap_states(
            graph, shape, arrays, info | ({} if graph is self._original else {"graph": graph})
        )

    def _settle(self, awake: Vertices, targets: Vertices, messages: Array) -> None:
        """Start afresh on the current graph, with some vertices awake and some messages."""
        n = self.binding.graph.num_vertices
        self._office, self._directory = PostOffice(n), Directory(self.binding.graph)
        self._awake = np.zeros(n, bool)
        self._awake[awake] = True
        outbox = Outbox.of(targets, messages)
        self._inbox, self.active = self._office.deliver(outbox, awake, self._awake)

    def _move_to(self, graph: Graph, states: Array) -> None:
        old, self.binding = self.binding, Binding(graph, None, self.binding.seed)
        self.binding.values = old.values | {
            key: value for key, value in self.binding.values.items() if key[1] != "superstep"
        }
        self.engine.rebind(self.binding, states)

    def advance(self) -> None:
        outbox = self.engine.compute(self.active, self._inbox, self._awake)
        self.close_superstep(outbox.contributions)
        self._deliver(outbox)
        if self._checkpoints is not None and self.superstep % self._every == 0 and len(self.active):
            self._checkpoints.save(self._as_saved())

    def _deliver(self, outbox: Outbox) -> None:
        if outbox.requests is None:
            self._inbox, self.active = self._office.deliver(outbox, self.active, self._awake)
            return
        before, (targets, messages) = self.binding.graph, outbox.listed()
        change = change_graph(before, self.engine.rows, outbox.requests)
        directories = (self._directory, Directory(change.graph) if change else self._directory)
        by_id = address_messages(before, directories, outbox.requests)
        if change is not None:
            targets = change.moved[targets]
            targets, messages = targets[targets != MISSING], messages[targets != MISSING]
        targets = np.concatenate([targets, by_id[0]])
        messages = np.concatenate([messages, by_id[1]])
        if change is None:
            outbox = Outbox.of(targets, messages)
            self._inbox, self.active = self._office.deliver(outbox, self.active, self._awake)
            return
        awake, still_awake = change.fresh.copy(), change.moved[self._awake]
        awake[still_awake[still_awake != MISSING]] = True
        self._move_to(change.graph, change.states)
        self._settle(np.flatnonzero(awake).astype(np.int32), targets, messages)

    def _as_saved(self) -> SavedRun:
        starts, ends, messages = self._inbox
        slots = slots_of(Rows(starts, ends, self.active), self.active)
        targets = np.repeat(self.active, ends[self.active] - starts[self.active])
        tables = self.engine.to_tables(messages[slots])
        graph = None if self.binding.graph is self._original else self.binding.graph
        values = self.saved_values()
        return SavedRun(self.superstep, graph, tables[0], self.active, targets, tables[1], values)

    def _resume(self, saved: SavedRun | None) -> None:
        """Go on from a checkpoint, if there is one."""
        if saved is not None:
            states, messages = self.engine.from_tables(saved.states, saved.messages)
            self._move_to(saved.graph or self.binding.graph, states)
            self.restore(saved.superstep, saved.values)
            self._settle(saved.active, saved.targets, messages)
