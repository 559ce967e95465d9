"""Compiling the `compute` of `pregel`, and the kernel that gives each active vertex its turn."""

import functools
from typing import Any, NamedTuple

from llvmlite import ir
from numba.core import cgutils, types

from graphcore.errors import ProgramError
from graphcore.kernels.arrays import Flags, Offsets, Vertices
from graphcore.kernels.compile import kernel
from graphcore.kernels.intrinsics import element_pointer, intrinsic
from graphcore.kernels.rows import Rows
from graphcore.kernels.threads import Share, claims
from graphcore.programs.binding import STATE
from graphcore.programs.call_sites import RETURNED_A_VALUE, error_at
from graphcore.programs.mail import Inbox
from graphcore.programs.native import turns
from graphcore.programs.native.capture import Captured
from graphcore.programs.native.compiler import REMEMBERED, Compiled, Step, register_step
from graphcore.programs.native.environment import Entry, Schema
from graphcore.programs.native.logs import mark
from graphcore.programs.native.merging import Frozen, Merger, merger_for
from graphcore.programs.native.packing import word
from graphcore.programs.native.states import Messages
from graphcore.programs.native.text import WORD
from graphcore.programs.native.vector_lengths import has_unknown_length, with_vector_length
from graphcore.programs.native.vertex import MESSAGE, POINTER, VertexScope
from graphcore.programs.native.views import TooNarrowError, View, make_view
from graphcore.programs.shapes import FLOAT, Shape
from graphcore.programs.words import Words

_MAX_WIDENINGS = 16
# A chunk's report: its thread, and the edges along which it broadcast.
WORKER, BROADCAST_EDGES = range(2)


@register_step
class Compute(Step):
    """Calls a `function` with a vertex and its messages, which a `merger` may combine first."""

    function: Compiled
    message: Shape
    merger: Merger | None
    # The messages as typing saw them, if the length of their vectors is only a guess.
    guessed: Shape | None


@functools.lru_cache(REMEMBERED)
def compile_compute(
    function: Captured,
    schema: Schema,
    merge: Frozen | None,
    aggregators: tuple[tuple[str, Frozen, Shape], ...],
    vector_length: int,
) -> Compute:
    """Compile, widening the state, the messages and the aggregators until all values fit.

    The type of the messages is learnt from what is sent, at first without reading any.
    """
    shapes: dict[Any, Shape] = {
        entry.name: entry.shape for entry in schema.bound if entry.name == STATE and entry.shape
    }
    shapes |= {("aggregated", name): shape for name, _, shape in aggregators}
    guessed = None
    for _ in range(_MAX_WIDENINGS):
        mergers = {
            name: merger_for(rule, shapes["aggregated", name]) for name, rule, _ in aggregators
        }
        shapes |= {("aggregated", name): merger.shape for name, merger in mergers.items()}
        merger = None
        if MESSAGE in shapes:
            guessed = shapes[MESSAGE] if has_unknown_length(shapes[MESSAGE]) else guessed
            shapes[MESSAGE] = with_vector_length(shapes[MESSAGE], vector_length)
            merger = None if merge is None else merger_for(merge, shapes[MESSAGE])
            shapes[MESSAGE] = merger.shape if merger else shapes[MESSAGE]
        entries = tuple(
            Entry(e.name, shapes.get(e.name, e.shape), e.nullable) for e in schema.bound
        )
        scope = VertexScope(schema._replace(bound=entries), shapes, mergers)
        try:
            compiled = Compiled(
                function, [View(scope, "vertex"), Messages(shapes.get(MESSAGE))], scope
            )
        except (TooNarrowError, ProgramError):
            if scope.seen == shapes and MESSAGE in shapes:
                raise
            # A function that only passes messages on has sent nothing that typing could see.
            shapes = scope.seen if scope.seen != shapes else shapes | {MESSAGE: shapes[STATE]}
        else:
            if compiled.returns != types.none:
                raise error_at(compiled.site, RETURNED_A_VALUE)
            message = shapes.get(MESSAGE, FLOAT)
            return Compute(
                scope.address_count,
                function=compiled,
                message=message,
                merger=merger,
                guessed=guessed,
            )
    raise ProgramError("the types of the state and the messages do not settle")


class Post(NamedTuple):
    """Where a superstep's kernel leaves what it produces."""

    message_logs: Offsets
    request_logs: Offsets
    message_marks: Offsets
    request_marks: Offsets
    lane_bits: int
    partials: Offsets
    reports: Offsets
    broadcasts: Words
    broadcasting: Flags


@intrinsic
def _new_turn(_: Any, step: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        room = cgutils.alloca_once(
            builder, ir.ArrayType(WORD, turns.RUN + step.message.words), zfill=True
        )
        return builder.bitcast(room, WORD.as_pointer())

    return POINTER(step), generate


@intrinsic
def _message_words(_: Any, step: Any) -> Any:
    return types.int64(step), lambda *_: WORD(step.message.words)


@intrinsic
def _take_turn(_: Any, step: Any, v: Any, turn: Any, messages: Any, count: Any) -> Any:
    """Combine a vertex's messages, if there is a combiner, and call the function."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        addresses, v, turn, first, count = args
        if step.merger is not None:
            with cgutils.for_range(builder, count, WORD(1)) as loop:
                later = word(builder, first, builder.mul(loop.index, WORD(step.message.words)))
                step.merger.merge(context, builder, first, later)
            count = builder.zext(builder.icmp_signed(">", count, WORD(0)), WORD)
        vertex = make_view(
            context,
            builder,
            View(step.function.scope, "vertex"),
            addresses=addresses,
            u=v,
            turn=turn,
        )
        messages = context.make_helper(builder, Messages(None))
        messages.words, messages.count = first, count
        with step.function.call(context, builder, [vertex, messages._getvalue()]):
            pass
        return context.get_dummy_value()

    return types.none(step, types.int64, POINTER, POINTER, types.int64), generate


@kernel
def run_vertices(
    share: Share, step: Any, rows: Rows, active: Vertices, inbox: Inbox, awake: Flags, post: Post
) -> None:
    """Run one superstep. A broadcast is stored once, and other messages are logged."""
    turn, words, worker, reports = _new_turn(step), _message_words(step), share.worker, post.reports
    turn[turns.MESSAGE_LOG] = post.message_logs.ctypes.data + worker * post.message_logs.strides[0]
    turn[turns.REQUEST_LOG] = post.request_logs.ctypes.data + worker * post.request_logs.strides[0]
    turn[turns.NEIGHBORS], turn[turns.LANE_BITS] = rows.indices.ctypes.data, post.lane_bits
    for chunk, lo, hi in claims(share):
        turn[turns.PARTIALS] = post.partials.ctypes.data + chunk * post.partials.strides[0]
        edges = 0
        mark(post.message_logs[worker], post.message_marks[chunk, 0])
        mark(post.request_logs[worker], post.request_marks[chunk, 0])
        for i in range(lo, hi):
            v = active[i]
            start, end, first = rows.starts[v], rows.ends[v], inbox.starts[v]
            turn[turns.AWAKE], turn[turns.KNOWS_ID] = 1, 0
            turn[turns.ROW_START], turn[turns.ROW_END], turn[turns.RUN_END] = start, end, start
            _take_turn(
                step, v, turn, element_pointer(inbox.messages, first * words), inbox.ends[v] - first
            )
            awake[v] = turn[turns.AWAKE]
            if turn[turns.RUN_END] == end and end > start:
                post.broadcasting[v], edges = True, edges + end - start
                for j in range(words):
                    post.broadcasts[v, j] = turn[turns.RUN + j]
            else:
                turns.post_run(turn, words)
        mark(post.message_logs[worker], post.message_marks[chunk, 1])
        mark(post.request_logs[worker], post.request_marks[chunk, 1])
        reports[chunk, WORKER], reports[chunk, BROADCAST_EDGES] = worker, edges
