"""The interpreted engine of `pregel`."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from graphcore.errors import ProgramError
from graphcore.kernels.arrays import Array, Flags, Vertices
from graphcore.programs import mail
from graphcore.programs.aggregators import Aggregator
from graphcore.programs.binding import ID, Binding, cannot_set, no_such_name
from graphcore.programs.call_sites import RETURNED_A_VALUE, error_at
from graphcore.programs.interpreted.objects import as_arrays, as_rows, kept_like, rows_of
from graphcore.programs.interpreted.views import View, World, caller_site, edges_of
from graphcore.programs.mail import Inbox, Outbox, Requests
from graphcore.programs.merges import Merge, merge_values
from graphcore.programs.shapes import Shape, plain


def _settable(rows: Array, v: int) -> Any:
    """Give a vertex's record as it is now, such that setting a field changes the vertex."""
    record = rows[v, 0]

    def set_field(_: Any, name: str, value: Any) -> None:
        rows[v, 0] = rows[v, 0]._replace(**{name: kept_like(getattr(record, name), value)})

    return type("Record", (type(record),), {"__setattr__": set_field, "__slots__": ()})(*record)


class _Edge(View):
    @property
    def src(self) -> Any:
        return self._world.read(ID, self._u)

    @property
    def dst(self) -> Any:
        return self._world.read(ID, self._v)


class _Vertex(View):
    def __init__(self, engine: "InterpretedSupersteps", v: int, awake: Flags) -> None:
        super().__init__(engine.world, "vertex", v)
        self.__dict__.update(_engine=engine, _awake=awake)

    @property
    def state(self) -> Any:
        rows = self._engine.rows
        return (
            _settable(rows, self._u) if hasattr(rows[self._u, 0], "_fields") else rows[self._u, 0]
        )

    def __setattr__(self, name: str, value: Any) -> None:
        if name != "state":
            raise error_at(caller_site(), cannot_set(name))
        self._engine.rows[self._u, 0] = kept_like(self._engine.rows[self._u, 0], value)

    def out_edges(self) -> list[_Edge]:
        edges = edges_of(self._world.binding.graph.csr, self._u)
        return [_Edge(self._world, "edge", self._u, v, edge) for v, edge in edges]

    def in_edges(self) -> list[_Edge]:
        edges = edges_of(self._world.binding.graph.csc, self._u)
        return [_Edge(self._world, "edge", v, self._u, edge) for v, edge in edges]

    def _ask(self, kind: int, first: Any, second: Any, payload: Any) -> None:
        self._engine.asked.append((kind, caller_site(3), self._u, first, second, payload))

    def send(self, target: Any, message: Any) -> None:
        self._ask(mail.SEND, target, target, kept_like(None, message))

    def send_to_neighbors(self, message: Any) -> None:
        for edge in self.out_edges():
            self._ask(mail.SEND, edge.dst, edge.dst, kept_like(None, message))

    def vote_to_halt(self) -> None:
        self._awake[self._u] = False

    def aggregate(self, name: str, value: Any) -> None:
        if name not in self._engine.contributions:
            raise error_at(caller_site(), no_such_name("aggregated", name, self._world.known))
        self._engine.contributions[name].append(kept_like(None, value))

    def add_vertex(self, id: Any, state: Any) -> None:
        self._ask(mail.ADD_VERTEX, id, id, kept_like(self._engine.rows[self._u, 0], state))

    def remove_vertex(self, id: Any) -> None:
        self._ask(mail.REMOVE_VERTEX, id, id, None)

    def add_edge(self, src: Any, dst: Any, weight: float | None = None) -> None:
        self._ask(mail.ADD_EDGE if weight is None else mail.ADD_WEIGHTED_EDGE, src, dst, weight)

    def remove_edge(self, src: Any, dst: Any) -> None:
        self._ask(mail.REMOVE_EDGE, src, dst, None)


class InterpretedSupersteps:
    """The `Supersteps` engine in plain Python."""

    def __init__(
        self,
        binding: Binding,
        compute: Callable[[Any, Any], Any],
        initial: Any,
        merge: Merge | None,
        aggregators: dict[str, Aggregator],
    ) -> None:
        self._compute, self._merge, self._aggregators = compute, merge, aggregators
        self.no_messages = as_rows([])
        self.rebind(binding, rows_of(initial))

    def rebind(self, binding: Binding, rows: Array) -> None:
        """Go on with another graph, and these states."""
        self.rows, self.world = rows, World(binding, rows)

    def compute(self, active: Vertices, inbox: Inbox, awake: Flags) -> Outbox:
        """Call the function on the active vertices."""
        self.asked: list[tuple[Any, ...]] = []
        self.contributions: dict[str, list[Any]] = {name: [] for name in self._aggregators}
        for v in active.tolist():
            messages, awake[v] = inbox.messages[inbox.starts[v] : inbox.ends[v], 0].tolist(), True
            if messages and self._merge is not None:
                messages = [
                    functools.reduce(functools.partial(merge_values, self._merge), messages)
                ]
            if self._compute(_Vertex(self, v, awake), messages) is not None:
                raise ProgramError(RETURNED_A_VALUE)
        return Outbox(active[:0], self.no_messages, None, self._requests(), self.contributions)

    def as_messages(self, columns: Any) -> Array:
        """Make rows of messages that come from elsewhere."""
        return rows_of(columns)

    def combined(
        self, targets: Vertices, messages: Array, count: int
    ) -> tuple[Vertices, Shape, list[Array]]:
        """Merge the messages for each target, if there is a combiner."""
        if self._merge is None:
            return targets, *as_arrays(messages[:, 0].tolist(), "the message")
        totals: dict[int, Any] = {}
        for v, message in zip(targets.tolist(), messages[:, 0], strict=True):
            totals[v] = (
                plain(merge_values(self._merge, totals[v], message)) if v in totals else message
            )
        return np.array(list(totals), np.int32), *as_arrays(list(totals.values()), "the message")

    def _requests(self) -> Requests | None:
        if not self.asked:
            return None
        kinds, sites, senders, first, second, payloads = zip(*self.asked, strict=True)
        weights = [
            p if kind == mail.ADD_WEIGHTED_EDGE else 0
            for kind, p in zip(kinds, payloads, strict=True)
        ]
        numbers = np.array(kinds), np.array(sites), np.array(senders)
        ids = pl.Series(first, strict=False), pl.Series(second, strict=False)
        rows = as_rows(list(payloads))
        return Requests(*numbers, *ids, rows, rows, np.array(weights, float))

    def states(self) -> tuple[Shape, list[Array]]:
        """Give the states."""
        return as_arrays(self.rows[:, 0].tolist(), "the state")
