"""The compiled engine of `aggregate_messages` and `gather_sum_apply`."""

import functools
from typing import Any, NamedTuple

import numpy as np
from numba.core import types

from graphcore.errors import ProgramError
from graphcore.kernels.adjacency import Adjacency
from graphcore.kernels.arrays import Array, Flags, Vertices
from graphcore.kernels.threads import parallel
from graphcore.programs.binding import STATE, Binding
from graphcore.programs.engines import ZERO, Update, takes_vertex
from graphcore.programs.merges import Merge
from graphcore.programs.native.applying import apply_messages, compile_apply
from graphcore.programs.native.capture import Captured, as_function
from graphcore.programs.native.compiler import (
    REMEMBERED,
    Bound,
    Compiled,
    explaining_failures,
    specialised,
)
from graphcore.programs.native.environment import Environment, Schema
from graphcore.programs.native.gathering import (
    EVERYONE,
    Send,
    compute_messages,
    gather_rows,
    gather_tiles,
    merge_listed,
    relay,
)
from graphcore.programs.native.merging import freeze_merge, merger_for, result_shape
from graphcore.programs.native.vector_lengths import (
    has_unknown_length,
    misfit_length,
    with_vector_length,
)
from graphcore.programs.native.views import Scope, View
from graphcore.programs.routes import BOTH, EITHER, RECEIVER, SENDER, Route
from graphcore.programs.shapes import FLOAT, Shape, unify
from graphcore.programs.words import decode, encode_columns, encode_value, widened

# While the active vertices have less than this share of the edges, only their rows are read.
_FEW_EDGES = 1 / 24
# One thread reads those rows, and cannot be interrupted meanwhile.
_MAX_SERIAL_EDGES = 1 << 24


@functools.lru_cache(REMEMBERED)
def _sender(function: Captured, schema: Schema) -> Compiled:
    scope = Scope(schema)
    return Compiled(function, [View(scope, "triplet")], scope)


class _Way(NamedTuple):
    """A route, its step, and whether its message depends only on the sender."""

    route: Route
    step: Send
    uniform: bool


def _sides(route: Route) -> list[tuple[Adjacency, bool]]:
    """Give the rows in which active vertices find their triggered edges, and if those pull."""
    pushed = [] if route.trigger == RECEIVER else [(route.forward, False)]
    return [*pushed, (route.backward, True)] if route.trigger in (RECEIVER, EITHER) else pushed


class CompiledRounds:
    """The `Rounds` engine on Numba."""

    def __init__(
        self,
        binding: Binding,
        routes: list[Route],
        merge: Merge,
        update: Update | None = None,
        message: Shape | None = None,
    ) -> None:
        self._message = message
        self._routes, self._merge, self._update = routes, freeze_merge(merge), update
        self._senders = [
            Captured(as_function(route.function, 1, "a message function")) for route in routes
        ]
        names = set().union(*(sender.names for sender in self._senders))
        if update is not None:
            self._takes_vertex = takes_vertex(update.apply)
            self._apply = Captured(as_function(update.apply, 2 + self._takes_vertex, "apply"))
            names |= self._apply.names
        self._environment, self._n = Environment(binding, names), binding.graph.num_vertices
        if update is not None:
            self._states = encode_columns(update.initial)
            self._environment.put(STATE, self._states)
        self._active = np.zeros(self._n, bool)
        self.holds_identity = False
        self._prepare(None)

    def _prepare(self, vector_length: int | None) -> None:
        """Compile, widening the states and the messages until they hold all that is put in them."""
        environment, update = self._environment, self._update
        given = [] if update is None else [update.first_message, update.default]
        given = [
            None if value is None or value is ZERO else encode_value(value, "a message")
            for value in given
        ]
        while True:
            schema, message = environment.schema, self._message
            functions = [_sender(sender, schema) for sender in self._senders]
            for function in functions:
                if function.returns != types.none:
                    message = result_shape(function, message, "the message")
            for column in filter(None, given):
                message = unify(message, column.shape, "the message")
            message = message or FLOAT
            self._guessed = vector_length is None and has_unknown_length(message)
            message = with_vector_length(message, vector_length or environment.vector_length())
            self._merger = merger = merger_for(self._merge, message)
            if update is None:
                break
            state = self._states.shape
            apply = compile_apply(self._apply, schema, state, merger.shape, self._takes_vertex)
            self._states = widened(self._states, result_shape(apply.function, state, "the state"))
            environment.put(STATE, self._states)
            if self._states.shape == state:
                self._applying = apply.at(environment.addresses())
                zero = np.zeros((1, merger.shape.words), np.int64)
                self._first_message, self._default = [
                    zero if column is None else widened(column, merger.shape).words
                    for column in given
                ]
                environment.owners += given
                break
        self._ways = []
        for route, sender, function in zip(self._routes, self._senders, functions, strict=True):
            step = Send(
                function.scope.address_count,
                function=function,
                swapped=route.swapped,
                merger=merger,
            )
            uniform = not sender.names & {"src" if route.swapped else "dst", "edge", "random"}
            self._ways.append(_Way(route, step, uniform))
        self._bound: dict[tuple[Any, ...], Bound] = {}
        self._totals = np.empty((self._n, merger.shape.words), np.int64)
        self._received, self._receivers = np.zeros(self._n, bool), np.empty(self._n + 1, np.int32)
        self._values, self._sends = np.empty_like(self._totals), np.empty(self._n, bool)

    def _bind(self, way: _Way, adjacency: Adjacency | None, *, tiled: bool = False) -> Bound:
        key = (way.step, adjacency, tiled)
        if key not in self._bound:
            self._bound[key] = way.step.at(self._environment.addresses(adjacency, tiled=tiled))
        return self._bound[key]

    def gather(self, active: Vertices | None) -> Vertices | None:
        """Send along the edges that some vertices trigger, or all. Perhaps list the receivers."""
        self._environment.refresh()
        active = None if active is None or len(active) == self._n else active
        if active is not None:
            self._active[active] = True
        try:
            with explaining_failures():
                return self._gather(active)
        except ProgramError as error:
            if not self._guessed or (length := misfit_length(error)) is None:
                raise
            self._prepare(length)
            return self.gather(active)
        finally:
            if active is not None:
                self._active[active] = False

    def _gather(self, active: Vertices | None) -> Vertices | None:
        if active is not None and all(self._has_few_edges(route, active) for route in self._routes):
            count = 0
            for way in self._ways:
                count = self._gather_rows(way, active, count)
            return np.sort(self._receivers[:count])
        for way in self._ways:
            self.holds_identity = self._gather_tiles(way, active)
        return None

    def _gather_tiles(self, way: _Way, active: Vertices | None) -> bool:
        route, trigger = way.route, way.route.trigger
        flags = EVERYONE if active is None else self._active
        if way.uniform and (active is None or trigger == SENDER):
            compute, bound = specialised(compute_messages, way.step), self._bind(way, None)
            job = (bound, route.forward.rows, flags, self._values, self._sends)
            parallel(compute, self._n, *job, grain=1 << 12, work=4 * self._n)
            bound, trigger = relay(self._merger, self._values), SENDER
            flags = EVERYONE if self._sends.all() else self._sends
        else:
            bound = self._bind(way, route.forward, tiled=True)
        out = (self._totals, self._received)
        return gather_tiles(bound, route.forward, flags, trigger, *out, alone=len(self._ways) == 1)

    @staticmethod
    def _has_few_edges(route: Route, active: Vertices) -> bool:
        sides = [adjacency.rows for adjacency, _ in _sides(route)]
        limit = min(_FEW_EDGES * (len(sides[0].indices) + len(sides[0].starts)), _MAX_SERIAL_EDGES)
        return (
            len(active) < limit
            and sum((rows.ends[active] - rows.starts[active]).sum() for rows in sides) < limit
        )

    def _gather_rows(self, way: _Way, active: Vertices, count: int) -> int:
        run = specialised(gather_rows, way.step)
        out = (self._totals, self._received, self._receivers)
        for adjacency, pulling in _sides(way.route):
            # Pushing for both ends needs an active receiver. Pulling for either needs an idle
            # sender, since an active one has just pushed.
            looks_at_far_end = way.route.trigger == (EITHER if pulling else BOTH)
            other = self._active if looks_at_far_end else EVERYONE
            bound = self._bind(way, adjacency)
            count = run(bound, adjacency.rows, active, pulling, other, not pulling, *out, count)
        return count

    def receive(self, targets: Vertices, messages: Any) -> None:
        """Merge messages that were gathered elsewhere."""
        column = widened(encode_columns(messages), self._merger.shape)
        self._environment.owners.append(column)
        merge_listed(self._merger, targets, column.words, self._totals, self._received)

    def totals(self) -> tuple[Shape, list[Array], Flags]:
        """Give the merged messages, and who received any."""
        if not self.holds_identity:
            self._totals[~self._received] = 0
        return self._merger.shape, decode(self._totals, self._merger.shape), self._received

    def apply(self, receivers: Vertices | None, *, first: bool = False) -> tuple[Flags, Flags]:
        """Update some vertices, or all. Tell for each whether it received, and changed."""
        assert self._update is not None
        default = self._first_message if first else self._default
        if not first and self._update.default is None:
            default = default[:0]
        messages = (self._totals, self._received, default, self._update.tolerance)
        with explaining_failures():
            return apply_messages(self._applying, receivers, self._states.words, *messages)

    def states(self) -> tuple[Shape, list[Array]]:
        """Give the states."""
        return self._states.shape, decode(self._states.words, self._states.shape)
