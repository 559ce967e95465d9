"""Compiling the `apply` of `gather_sum_apply`, and the kernel that updates the states."""

import functools
from typing import Any

import numpy as np
from numba.core import types

from graphcore.kernels.arrays import Flags, Vertices
from graphcore.kernels.compile import kernel
from graphcore.kernels.intrinsics import element_pointer, intrinsic
from graphcore.kernels.threads import Share, claims, parallel
from graphcore.programs.native.capture import Captured
from graphcore.programs.native.compiler import (
    REMEMBERED,
    Bound,
    Compiled,
    Step,
    register_step,
    specialised,
)
from graphcore.programs.native.environment import Schema
from graphcore.programs.native.packing import (
    copy_words,
    packed,
    scratch_copy,
    type_of,
    word,
    words_differ,
)
from graphcore.programs.native.text import WORD
from graphcore.programs.native.views import Scope, View, make_view
from graphcore.programs.shapes import Shape
from graphcore.programs.words import Words

_ALL: Vertices = np.zeros(0, np.int32)


@register_step
class Apply(Step):
    """Calls a `function` with a state, a message and, if it `takes_vertex`, the vertex."""

    function: Compiled
    takes_vertex: bool
    state: Shape
    message: Shape


@functools.lru_cache(REMEMBERED)
def compile_apply(
    function: Captured, schema: Schema, state: Shape, message: Shape, takes_vertex: bool
) -> Apply:
    """Compile for states of some shape, which may prove too narrow for what it returns."""
    scope = Scope(schema)
    kinds = [type_of(state, writable=True), type_of(message, writable=True)]
    if takes_vertex:
        kinds.append(View(scope, "vertex"))
    return Apply(
        scope.address_count,
        function=Compiled(function, kinds, scope),
        takes_vertex=takes_vertex,
        state=state,
        message=message,
    )


def apply_messages(
    bound: Bound,
    receivers: Vertices | None,
    states: Words,
    totals: Words,
    received: Flags,
    default: Words,
    tolerance: float,
) -> tuple[Flags, Flags]:
    """Update some vertices, or all. Tell for each whether it received, and whether it changed.

    `default` has one row or none. `received` is cleared for the next round.
    """
    count, listed = (len(states), _ALL) if receivers is None else (len(receivers), receivers)
    outcome = np.empty((2, count), bool)
    job = (bound, listed, states, totals, received, default, tolerance, outcome)
    parallel(specialised(_apply_messages, bound.step), count, *job, grain=1 << 12, work=4 * count)
    return outcome[0], outcome[1]


@intrinsic
def _apply(_: Any, step: Any, v: Any, states: Any, messages: Any, row: Any, tolerance: Any) -> Any:
    """Update the state of `v` with a row of `messages`, and tell whether it changed."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        addresses, v, states, messages, row, tolerance = args
        state = word(builder, states, builder.mul(v, WORD(step.state.words)))
        message = word(builder, messages, builder.mul(row, WORD(step.message.words)))
        values = [
            scratch_copy(context, builder, step.state, state),
            scratch_copy(context, builder, step.message, message),
        ]
        if step.takes_vertex:
            view = View(step.function.scope, "vertex")
            values.append(make_view(context, builder, view, addresses=addresses, u=v))
        with step.function.call(context, builder, values) as result:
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
