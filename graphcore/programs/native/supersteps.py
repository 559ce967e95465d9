"""The compiled engine of `pregel`."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from graphcore.errors import DamagedFileError, ProgramError
from graphcore.kernels.arrays import Array, Flags, Offsets, Vertices
from graphcore.kernels.rows import slots_of
from graphcore.kernels.threads import count_chunks, get_threads, parallel, workers_for
from graphcore.programs.aggregators import Aggregator
from graphcore.programs.binding import ID, STATE, Binding
from graphcore.programs.mail import Inbox, Outbox, Requests
from graphcore.programs.merges import Merge
from graphcore.programs.native import turns
from graphcore.programs.native.capture import Captured, as_function
from graphcore.programs.native.compiler import explaining_failures, specialised
from graphcore.programs.native.computing import (
    BROADCAST_EDGES,
    WORKER,
    Post,
    compile_compute,
    run_vertices,
)
from graphcore.programs.native.environment import Environment
from graphcore.programs.native.gathering import (
    EVERYONE,
    gather_tiles,
    merge_listed,
    merge_logged,
    relay,
)
from graphcore.programs.native.logs import Logs, Spans, copy_out
from graphcore.programs.native.merging import freeze_merge
from graphcore.programs.native.vector_lengths import misfit_length, with_vector_length
from graphcore.programs.native.vertex import partial_offsets
from graphcore.programs.routes import SENDER
from graphcore.programs.shapes import FLOAT, TEXT, Group, Shape, record_class, shape_of
from graphcore.programs.words import (
    Column,
    Words,
    decode,
    decode_text,
    encode_columns,
    from_table,
    to_table,
    widened,
)

# The active vertices are cut into at most so many chunks, of at least so many.
_CHUNKS, _MIN_GRAIN = 256, 64
# Broadcasts along more than this share of the edges go through the tiled reduction, and more
# messages than this for each vertex are merged lane by lane.
_MANY_EDGES = 1 / 16
# Messages are logged in at most 2**6 lanes, by ranges of at least 2**15 targets.
_MIN_LANE_BITS, _LANE_COUNT_BITS = 15, 6
# A function that mentions any of these needs the ids.
_USES_IDS = {"src", "dst", "send", "add_vertex", "remove_vertex", "add_edge", "remove_edge"}


class CompiledSupersteps:
    """The `Supersteps` engine on Numba."""

    def __init__(
        self,
        binding: Binding,
        compute: Callable[[Any, Any], None],
        initial: Any,
        merge: Merge | None,
        aggregators: dict[str, Aggregator],
    ) -> None:
        self._function = Captured(as_function(compute, 2, "compute"))
        self._merge = None if merge is None else freeze_merge(merge)
        self._aggregators = tuple(
            (name, freeze_merge(own.merge), shape_of(own.initial, f"the aggregator {name!r}"))
            for name, own in aggregators.items()
        )
        self._owners: list[Any] = []
        self._vector_length: int | None = None
        self._bind(binding, encode_columns(initial))

    def rebind(self, binding: Binding, rows: Array) -> None:
        """Go on with another graph, and these states."""
        self._bind(binding, Column(self._states.shape, rows))

    def _bind(self, binding: Binding, states: Column) -> None:
        graph, names = binding.graph, self._function.names
        environment = self._environment = Environment(
            binding, names | ({"id"} if names & _USES_IDS else set())
        )
        environment.put(STATE, states)
        self._owners.append(environment.owners)
        length = self._vector_length or environment.vector_length()
        self._step = compile_compute(
            self._function, environment.schema, self._merge, self._aggregators, length
        )
        self._scope = self._step.function.scope
        self._states = widened(states, self._scope.shapes[STATE])
        environment.put(STATE, self._states)
        for name in self._scope.mergers:
            environment.widen(("aggregated", name), self._scope.shapes["aggregated", name])
        # In-edges are laid out only for a function that asks for them.
        incoming = graph.csc if "in_edges" in names else graph.csr
        addresses: list[Any] = [
            environment.addresses(graph.csr),
            environment.addresses(incoming),
            [a.ctypes.data for a in incoming.rows],
        ]
        self._bound = self._step.at(np.hstack(addresses))
        words, n = self._step.message.words, graph.num_vertices
        self.rows, self.no_messages = self._states.words, np.empty((0, words), np.int64)
        self._lane_bits = max(_MIN_LANE_BITS, n.bit_length() - _LANE_COUNT_BITS)
        self._logs = (
            Logs(get_threads(), (n >> self._lane_bits) + 1, 1 + words),
            Logs(get_threads(), 1, self._scope.request_words),
        )
        self._broadcasts, self._broadcasting = np.empty((n, words), np.int64), np.zeros(n, bool)
        self._offsets = partial_offsets(self._scope.mergers)
        # Rounded up to cache lines, so that threads do not share one.
        self._partial_words = (
            -(-sum(1 + m.shape.words for m in self._scope.mergers.values()) // 16) * 16
        )

    def compute(self, active: Vertices, inbox: Inbox, awake: Flags) -> Outbox:
        """Call the function on the active vertices, and mark those that did not vote to halt."""
        # Until a vector is sent its length is a guess, and the superstep may have to be redone.
        unproven = self._step.guessed and self._vector_length is None
        before = self._states._replace(words=self.rows.copy()) if unproven else None
        try:
            outbox = self._compute(active, inbox, awake)
        except ProgramError as error:
            for logs in self._logs:
                if logs.failures:
                    raise logs.failures[0] from None
            if before is None or (length := misfit_length(error)) is None:
                raise
            self._vector_length = length
            self._bind(self._environment.binding, before)
            return self._compute(active, inbox._replace(messages=self.no_messages), awake)
        if unproven and (len(outbox.targets) or outbox.merged or outbox.requests):
            self._vector_length = self._environment.vector_length()
        return outbox

    def _compute(self, active: Vertices, inbox: Inbox, awake: Flags) -> Outbox:
        self._environment.refresh()
        rows, (messages, requests) = self._environment.binding.graph.csr.rows, self._logs
        grain = max(_MIN_GRAIN, len(active) // _CHUNKS + 1)
        chunks = count_chunks(len(active), grain)
        work = len(active) * (4 + len(rows.indices) // len(rows.starts))
        reports = np.empty((chunks, 2), np.int64)
        partials = np.zeros((chunks, self._partial_words), np.int64)
        marks = [np.empty((chunks, 2, logs.heads.shape[1]), np.int64) for logs in self._logs]
        places = (messages.heads, requests.heads, marks[0], marks[1], self._lane_bits)
        post = Post(*places, partials, reports, self._broadcasts, self._broadcasting)
        inbox = inbox._replace(messages=np.ascontiguousarray(inbox.messages))
        run, job = specialised(run_vertices, self._step), (self._bound, rows, active, inbox, awake)
        threads = min(workers_for(work), len(messages.heads))
        with explaining_failures():
            parallel(run, len(active), *job, post, grain=grain, work=work, workers=threads)
            workers, edges = reports[:, WORKER], int(reports[:, BROADCAST_EDGES].sum())
            asked = self._requests(*copy_out(requests.take(workers, marks[1]), np.int64))
            mail = self._collect(messages.take(workers, marks[0]), active, edges)
        return Outbox(*mail, asked, self._contributions(partials))

    def _collect(
        self, logged: Spans, active: Vertices, edges: int
    ) -> tuple[Vertices, Words, tuple[Words, Flags] | None]:
        """Give the logged messages and the broadcasts, merged where there are many of either."""
        adjacency, merger = self._environment.binding.graph.csr, self._step.merger
        rows, n = adjacency.rows, len(self._broadcasting)
        tiled = merger is not None and edges > _MANY_EDGES * (len(rows.indices) + n)
        targets, copies = active[:0], self.no_messages
        if edges and not tiled:
            vertices = active[self._broadcasting[active]]
            self._broadcasting[vertices] = False
            targets = rows.indices[slots_of(rows, vertices)]
            degrees = rows.ends[vertices] - rows.starts[vertices]
            copies = np.repeat(self._broadcasts[vertices], degrees, axis=0)
        if merger is None or not (tiled or logged.total > _MANY_EDGES * n):
            more_targets, messages = copy_out(logged, np.int32)
            if not len(targets):
                return more_targets, messages, None
            return np.concatenate([more_targets, targets]), np.concatenate([messages, copies]), None

        merged = np.empty_like(self._broadcasts), np.zeros(n, bool)
        if tiled:
            senders = EVERYONE if edges == len(rows.indices) else self._broadcasting
            bound = relay(merger, self._broadcasts)
            gather_tiles(bound, adjacency, senders, SENDER, *merged, alone=True)
            self._broadcasting.fill(False)
        merge_logged(merger, logged, *merged)
        merge_listed(merger, targets, copies, *merged)
        return active[:0], self.no_messages, merged

    def _requests(self, kinds: Offsets, rest: Offsets) -> Requests | None:
        if not len(kinds):
            return None
        sites, senders, shape = rest[:, 0], rest[:, 1], self._scope.entries[ID][1].shape
        first, second = (
            decode_text(rest[:, i]) if shape == TEXT else pl.Series(decode(rest[:, i:], shape)[0])
            for i in (2, 3)
        )
        # The same words are a message, a state or a weight, as each request's kind tells.
        payloads = rest[:, turns.REQUEST_HEAD - 1 :]
        messages = payloads[:, : self._step.message.words]
        states = payloads[:, : self._states.shape.words]
        weights = decode(payloads, FLOAT)[0]
        return Requests(kinds, sites, senders, first, second, messages, states, weights)

    def _contributions(self, partials: Offsets) -> dict[str, list[Any]]:
        found = {}
        for name, start in self._offsets.items():
            shape = self._scope.mergers[name].shape
            arrays = decode(partials[partials[:, start] != 0, start + 1 :], shape)
            found[name] = _python_values(shape, iter(arrays))
        return found

    def states(self) -> tuple[Shape, list[Array]]:
        """Give the states."""
        return self._states.shape, decode(self.rows, self._states.shape)

    def as_messages(self, columns: Any) -> Words:
        """Make rows of messages that come from elsewhere."""
        column = encode_columns(columns)
        self._fit_messages(column.shape.words)
        self._owners.append(column)
        return widened(column, self._step.message).words

    def combined(
        self, targets: Vertices, messages: Words, count: int
    ) -> tuple[Vertices, Shape, list[Array]]:
        """Merge the messages for each target, if there is a combiner."""
        if (merger := self._step.merger) is not None:
            totals, received = np.empty((count, messages.shape[1]), np.int64), np.zeros(count, bool)
            merge_listed(merger, targets, messages, totals, received)
            targets, messages = np.flatnonzero(received).astype(np.int32), totals[received]
        return targets, self._step.message, decode(messages, self._step.message)

    def _fit_messages(self, words: int) -> None:
        """Learn the length of vectors that was only guessed, from messages of so many words."""
        if self._step.guessed:
            fixed, unit = (
                with_vector_length(self._step.guessed, length).words for length in (0, 1)
            )
            self._vector_length = max(1, (words - fixed) // (unit - fixed))
            self.rebind(self._environment.binding, self.rows)

    def to_tables(self, messages: Words) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Give the states and some messages, for a checkpoint."""
        return to_table(self.rows, self._states.shape), to_table(messages, self._step.message)

    def from_tables(self, states: pl.DataFrame, messages: pl.DataFrame) -> tuple[Words, Words]:
        """Undo `to_tables`."""
        if messages.height:
            self._fit_messages(messages.width)
        columns = (
            from_table(states, self._states.shape),
            from_table(messages, self._step.message)
            if messages.height
            else Column(FLOAT, self.no_messages),
        )
        if columns[0] is None or columns[1] is None:
            raise DamagedFileError("the checkpoint's states or messages do not fit the program")
        self._owners.append(columns)
        return columns[0].words, columns[1].words


def _python_values(shape: Shape, arrays: Any) -> list[Any]:
    if not isinstance(shape, Group):
        array = next(arrays)
        return list(array) if array.ndim > 1 else array.tolist()
    rows = zip(*[_python_values(item, arrays) for item in shape.items], strict=True)
    return [record_class(shape.names)(*row) for row in rows] if shape.names else list(rows)
