"""The compiled engine of `aggregate_messages` and `gather_sum_apply`."""

import functools
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numba.core import types

from graphcore.errors import InputTypeError, ProgramError
from graphcore.kernels.arrays import Array, Flags, Vertices
from graphcore.kernels.compile import kernel
from graphcore.kernels.intrinsics import element_pointer, intrinsic
from graphcore.kernels.threads import Share, claims, parallel
from graphcore.programs.binding import Binding
from graphcore.programs.engines import Update, required_arguments
from graphcore.programs.merges import Merge
from graphcore.programs.native.capture import Captured, as_function
from graphcore.programs.native.compiler import (
    REMEMBERED,
    Bound,
    Compiled,
    Step,
    explaining_failures,
    register_step,
    specialised,
)
from graphcore.programs.native.environment import STATE, Environment, Schema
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
from graphcore.programs.native.packing import (
    FAULT,
    VECTOR_LENGTH,
    WRONG_LENGTH,
    copy_words,
    packed,
    scratch_copy,
    type_of,
    word,
    words_differ,
)
from graphcore.programs.native.text import WORD
from graphcore.programs.native.views import Scope, View, make_view
from graphcore.programs.routes import BOTH, EITHER, RECEIVER, SENDER, Route
from graphcore.programs.shapes import FLOAT, UNKNOWN_LENGTH, Shape, Vector, leaves, mapped, unify
from graphcore.programs.words import (
    Column,
    Words,
    decode,
    encode_series,
    encode_value,
    joined,
    widened,
)

# While the active vertices have less than this share of the edges, only their rows are read.
_FEW_EDGES = 1 / 24
_MAX_SERIAL_EDGES = 1 << 24
_ALL: Vertices = np.zeros(0, np.int32)


def encode_states(initial: Any) -> Column:
    """Give the first states in words of their own."""
    if not isinstance(initial, pl.Series):
        return joined([encode_states(item) for item in initial], getattr(initial, "_fields", None))
    column = encode_series(initial)
    if column is None:
        raise InputTypeError(f"a state cannot be {initial.dtype}")
    return column


def with_vector_length(shape: Shape, length: int) -> Shape:
    """Settle the length of vectors that typing could not tell."""
    return mapped(
        shape, lambda leaf: Vector(leaf.kind, length) if leaf.words == UNKNOWN_LENGTH else leaf
    )


def has_unknown_length(shape: Shape) -> bool:
    """Tell whether a vector's length will only show when the function runs."""
    return any(leaf.words == UNKNOWN_LENGTH for leaf, _ in leaves(shape))


def misfit_length(error: ProgramError) -> int | None:
    """Give the length of the vector that an error is about, if it is about one."""
    return int(FAULT[VECTOR_LENGTH]) or None if WRONG_LENGTH in str(error) else None


@functools.lru_cache(REMEMBERED)
def _sender(function: Captured, schema: Schema) -> Compiled:
    scope = Scope(schema)
    return Compiled(function, [View(scope, "triplet")], scope)


@functools.lru_cache(REMEMBERED)
def _applier(
    function: Captured, schema: Schema, state: Shape, message: Shape, count: int
) -> Compiled:
    scope = Scope(schema)
    return Compiled(
        function,
        [type_of(state, writable=True), type_of(message, writable=True), View(scope, "vertex")][
            :count
        ],
        scope,
    )


@register_step
class _Apply(Step):
    function: Compiled
    count: int
    state: Shape
    message: Shape


class _Way(NamedTuple):
    """A route, its step, and whether its message depends only on the sender."""

    route: Route
    step: Send
    uniform: bool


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
            self._count = 3 if required_arguments(update.apply) > 2 else 2
            self._apply = Captured(as_function(update.apply, self._count, "apply"))
            names |= self._apply.names
        self._environment, self._n = Environment(binding, names), binding.graph.num_vertices
        if update is not None:
            self._states = encode_states(update.initial)
            self._environment.put(STATE, self._states)
        self._active = np.zeros(self._n, bool)
        self.holds_identity = False
        self._prepare(None)

    def _prepare(self, vector_length: int | None) -> None:
        """Compile, widening the states and the messages until they hold all that is put in them."""
        environment, update = self._environment, self._update
        given = [] if update is None else [update.first_message, update.default]
        given = [
            None if value is None or value is ... else encode_value(value, "a message")
            for value in given
        ]
        while True:
            schema, message = environment.schema, self._message
            functions = [_sender(sender, schema) for sender in self._senders]
            for function in functions:
                message = (
                    message
                    if function.returns == types.none
                    else result_shape(function, message, "the message")
                )
            for column in filter(None, given):
                message = unify(message, column.shape, "the message")
            message = message or FLOAT
            self._guessed = vector_length is None and has_unknown_length(message)
            message = with_vector_length(message, vector_length or environment.vector_length())
            self._merger = merger = merger_for(self._merge, message)
            if update is None:
                break
            apply = _applier(self._apply, schema, self._states.shape, merger.shape, self._count)
            state = result_shape(apply, self._states.shape, "the state")
            settled, self._states = state == self._states.shape, widened(self._states, state)
            environment.put(STATE, self._states)
            if settled:
                step = _Apply(
                    apply.scope.address_count,
                    function=apply,
                    count=self._count,
                    state=state,
                    message=merger.shape,
                )
                self._applying = step.at(environment.addresses())
                zero = np.zeros((1, merger.shape.words), np.int64)
                self._given = [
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

    def _bind(self, way: _Way, adjacency: Any, *, tiled: bool) -> Bound:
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
        flags, alone = EVERYONE if active is None else self._active, len(self._ways) == 1
        for way in self._ways:
            route, out = way.route, (self._totals, self._received)
            if way.uniform and (active is None or route.trigger == SENDER):
                computing = (
                    self._bind(way, None, tiled=False),
                    route.forward.rows,
                    flags,
                    self._values,
                    self._sends,
                )
                parallel(
                    specialised(compute_messages, way.step),
                    self._n,
                    *computing,
                    grain=1 << 12,
                    work=4 * self._n,
                )
                sends = EVERYONE if self._sends.all() else self._sends
                self.holds_identity = gather_tiles(
                    relay(self._merger, self._values),
                    route.forward,
                    sends,
                    SENDER,
                    *out,
                    alone=alone,
                )
            else:
                bound = self._bind(way, route.forward, tiled=True)
                self.holds_identity = gather_tiles(
                    bound, route.forward, flags, route.trigger, *out, alone=alone
                )
        return None

    @staticmethod
    def _has_few_edges(route: Route, active: Vertices) -> bool:
        pushed, pulled = route.trigger != RECEIVER, route.trigger in (RECEIVER, EITHER)
        sides = [
            adjacency.rows
            for adjacency, used in ((route.forward, pushed), (route.backward, pulled))
            if used
        ]
        limit = min(_FEW_EDGES * (len(sides[0].indices) + len(sides[0].starts)), _MAX_SERIAL_EDGES)
        return (
            len(active) < limit
            and sum((rows.ends[active] - rows.starts[active]).sum() for rows in sides) < limit
        )

    def _gather_rows(self, way: _Way, active: Vertices, count: int) -> int:
        route, run = way.route, specialised(gather_rows, way.step)
        out = (self._totals, self._received, self._receivers)
        if route.trigger != RECEIVER:
            other = self._active if route.trigger == BOTH else EVERYONE
            count = run(
                self._bind(way, route.forward, tiled=False),
                route.forward.rows,
                active,
                False,
                other,
                True,
                *out,
                count,
            )
        if route.trigger in (RECEIVER, EITHER):
            # An edge whose sender is active too has just been pushed along.
            other = self._active if route.trigger == EITHER else EVERYONE
            count = run(
                self._bind(way, route.backward, tiled=False),
                route.backward.rows,
                active,
                True,
                other,
                False,
                *out,
                count,
            )
        return count

    def receive(self, targets: Vertices, messages: Any) -> None:
        """Merge messages that were gathered elsewhere."""
        column = widened(encode_states(messages), self._merger.shape)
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
        count = self._n if receivers is None else len(receivers)
        default = self._given[0] if first else self._given[1][: self._update.default is not None]
        outcome = np.empty((2, count), bool)
        messages = (self._totals, self._received, default, self._update.tolerance)
        with explaining_failures():
            parallel(
                specialised(_apply_messages, self._applying._numba_type_),
                count,
                *(
                    self._applying,
                    _ALL if receivers is None else receivers,
                    self._states.words,
                    *messages,
                    outcome,
                ),
                grain=1 << 12,
                work=4 * count,
            )
        return outcome[0], outcome[1]

    def states(self) -> tuple[Shape, list[Array]]:
        """Give the states."""
        return self._states.shape, decode(self._states.words, self._states.shape)


@intrinsic
def _apply(_: Any, step: Any, v: Any, states: Any, messages: Any, row: Any, tolerance: Any) -> Any:
    """Update the state of `v` with a row of `messages`, and tell whether it changed."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        addresses, v, states, messages, row, tolerance = args
        state = word(builder, states, builder.mul(v, WORD(step.state.words)))
        message = word(builder, messages, builder.mul(row, WORD(step.message.words)))
        vertex = make_view(
            context, builder, View(step.function.scope, "vertex"), addresses=addresses, u=v
        )
        values = [
            scratch_copy(context, builder, step.state, state),
            scratch_copy(context, builder, step.message, message),
            vertex,
        ]
        with step.function.call(context, builder, values[: step.count]) as result:
            new = packed(context, builder, step.state, step.function.returns, result)
        changed = words_differ(context, builder, step.state, state, new, tolerance)
        copy_words(builder, new, state, step.state.words)
        return changed

    return types.boolean(step, types.int64, states, messages, types.int64, types.float64), generate


@kernel
def _apply_messages(
    share: Share,
    step: Any,
    receivers: Vertices,
    states: Words,
    totals: Words,
    received: Flags,
    default: Words,
    tolerance: float,
    outcome: Flags,
) -> None:
    for _, lo, hi in claims(share):
        for i in range(lo, hi):
            v = receivers[i] if len(receivers) else i
            has = outcome[0, i] = received[v]
            received[v] = outcome[1, i] = False
            if has or len(default):
                messages = element_pointer(totals, 0) if has else element_pointer(default, 0)
                outcome[1, i] = _apply(
                    step, v, element_pointer(states, 0), messages, v * has, tolerance
                )
