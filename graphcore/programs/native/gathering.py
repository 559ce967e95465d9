"""The kernels that carry messages along edges: over tiles when many send, by rows when few do."""

from typing import Any, NamedTuple

import numpy as np
from numba.core import cgutils, types

from graphcore.kernels.adjacency import Adjacency
from graphcore.kernels.arrays import Array, Flags, Vertices
from graphcore.kernels.compile import functor, inline, kernel
from graphcore.kernels.intrinsics import element_pointer, intrinsic, words_at
from graphcore.kernels.reduce import Reducer, reduce_tiles
from graphcore.kernels.rows import Rows
from graphcore.kernels.threads import Share, claims, parallel
from graphcore.programs.native.compiler import Bound, Compiled, Step, register_step, specialised
from graphcore.programs.native.logs import Spans
from graphcore.programs.native.merging import Merger
from graphcore.programs.native.packing import at_address, copy_words, packed, word
from graphcore.programs.native.text import WORD
from graphcore.programs.native.views import View, make_view
from graphcore.programs.routes import EITHER, RECEIVER, SENDER
from graphcore.programs.words import Words

# Stands for flags that are all set, with their type so that kernels compile once.
EVERYONE: Flags = np.zeros(0, bool)


@register_step
class Send(Step):
    """Computes an edge's message with a `function` or else reads it from its sender's row."""

    function: Compiled | None
    swapped: bool
    merger: Merger


def relay(merger: Merger, values: Words) -> Bound:
    """Make a step that sends each vertex's row of `values` along all its edges."""
    return Send(1, function=None, swapped=False, merger=merger).at([values.ctypes.data])


def _with_message(context: Any, builder: Any, step: Send, args: Any, use: Any) -> None:
    """Generate the message from u to v, and code that uses it unless it is None."""
    addresses, u, v, slot = args
    function, shape = step.function, step.merger.shape
    if function is None:
        rows = at_address(builder, builder.extract_value(addresses, 0))
        use(word(builder, rows, builder.mul(u, WORD(shape.words))))
        return
    u, v = (v, u) if step.swapped else (u, v)
    triplet = make_view(
        context, builder, View(function.scope, "triplet"), addresses=addresses, u=u, v=v, slot=slot
    )
    present, message = cgutils.alloca_once_value(builder, cgutils.false_bit), None
    with function.call(context, builder, [triplet]) as result:
        kind = function.returns
        if kind != types.none:
            sent = (
                context.make_helper(builder, kind, result).valid
                if isinstance(kind, types.Optional)
                else cgutils.true_bit
            )
            builder.store(sent, present)
            message = cgutils.alloca_once(builder, WORD.as_pointer())
            with builder.if_then(sent):
                builder.store(packed(context, builder, shape, kind, result), message)
    if message is not None:
        with builder.if_then(builder.load(present)):
            use(builder.load(message))


def _as_bytes(builder: Any, pointer: Any, offset: Any) -> Any:
    return builder.gep(builder.bitcast(pointer, cgutils.voidptr_t), [offset])


@intrinsic
def _send(
    _: Any, step: Send, u: Any, v: Any, slot: Any, totals: Any, marks: Any, i: Any, checked: Any
) -> Any:
    """Merge a message into the `i`-th total. If `checked`, a mark tells whether it is empty."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        merger, (totals, marks, i, checked) = step.merger, args[4:]
        total = word(builder, totals, builder.mul(i, WORD(merger.shape.words)))
        filled = _as_bytes(builder, marks, i)

        def use(message: Any) -> None:
            with builder.if_else(checked) as (careful, plain):
                with careful:
                    merger.fold(context, builder, total, filled, message)
                with plain:
                    merger.merge(context, builder, total, message)

        _with_message(context, builder, step, args[:4], use)
        return context.get_dummy_value()

    return types.none(step, *[types.int64] * 3, totals, marks, types.int64, types.boolean), generate


@intrinsic
def _fold(_: Any, step: Send, totals: Any, marks: Any, i: Any, others: Any, j: Any) -> Any:
    """Merge the `j`-th of some other totals into the `i`-th, which may be empty."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        _, totals, marks, i, others, j = args
        total, other = (
            word(builder, p, builder.mul(k, WORD(step.merger.shape.words)))
            for p, k in ((totals, i), (others, j))
        )
        step.merger.fold(context, builder, total, _as_bytes(builder, marks, i), other)
        return context.get_dummy_value()

    return types.none(step, totals, marks, types.int64, others, types.int64), generate


@intrinsic
def _is_marked(_: Any, marks: Any, i: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.icmp_signed("!=", builder.load(_as_bytes(builder, *args)), cgutils.int8_t(0))

    return types.boolean(marks, types.int64), generate


@intrinsic
def _compute(_: Any, step: Send, u: Any, values: Any) -> Any:
    """Store in row `u` the message of a function that reads only its sender, if any."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        addresses, u, values = args
        sent, words = cgutils.alloca_once_value(builder, cgutils.false_bit), step.merger.shape.words

        def use(message: Any) -> None:
            copy_words(builder, message, word(builder, values, builder.mul(u, WORD(words))), words)
            builder.store(cgutils.true_bit, sent)

        _with_message(context, builder, step, (addresses, u, u, WORD(0)), use)
        return builder.load(sent)

    return types.boolean(step, types.int64, values), generate


@inline
def _triggered(active: Flags, trigger: int, u: int, v: int) -> bool:
    if trigger == SENDER:
        return bool(active[u])
    if trigger == RECEIVER:
        return bool(active[v])
    return bool(active[u] | active[v] if trigger == EITHER else active[u] & active[v])


@functor
class _Messages(NamedTuple):
    """A buffer has `marks_at` words of totals, and then a byte for each that tells if it is filled.

    Where every edge is sure to send and the merge has an identity, nothing is `checked`: `sure`
    then tells who receives.
    """

    step: Any
    active: Flags
    trigger: int
    checked: bool
    sure: Flags
    empty: int
    marks_at: int
    out: Words
    received: Flags

    def clear(self, totals: Array, count: int) -> None:
        first, last = (
            (self.marks_at, self.marks_at + (count + 7 >> 3)) if self.checked else (0, count)
        )
        for i in range(first, last):
            totals[i] = self.empty

    def gather(self, totals: Array, i: int, u: int, v: int, slot: int) -> None:
        start, marks = element_pointer(totals, 0), element_pointer(totals, self.marks_at)
        if not self.checked:
            _send(self.step, u, v, slot, start, marks, i, False)
        elif not len(self.active) or _triggered(self.active, self.trigger, u, v):
            _send(self.step, u, v, slot, start, marks, i, True)

    def absorb(self, totals: Array, others: Array, count: int) -> None:
        marks = element_pointer(totals, self.marks_at)
        other_marks = element_pointer(others, self.marks_at)
        if not self.checked:
            for i in range(count + 7 >> 3):
                marks[i] = other_marks[i] = -1
        for i in range(count):
            if _is_marked(other_marks, i):
                _fold(
                    self.step, element_pointer(totals, 0), marks, i, element_pointer(others, 0), i
                )

    def finish(self, block: int, lo: int, hi: int, totals: Array) -> None:
        out, received = element_pointer(self.out, 0), element_pointer(self.received, 0)
        if self.checked:
            for v in range(lo, hi):
                if _is_marked(element_pointer(totals, self.marks_at), v - lo):
                    _fold(self.step, out, received, v, element_pointer(totals, 0), v - lo)
        else:
            for v in range(lo, hi):
                out[v], self.received[v] = totals[v - lo], self.sure[v]


def gather_tiles(
    bound: Bound,
    adjacency: Adjacency,
    active: Flags,
    trigger: int,
    out: Words,
    received: Flags,
    *,
    alone: bool,
) -> bool:
    """Merge into `out` the message of each triggered edge. Tell if the rest hold the identity.

    `alone` promises that `out` holds nothing yet.
    """
    step: Any = bound.step
    tiles, merger = adjacency.tiling.tiles, step.merger
    may_skip = types.Optional | types.NoneType
    always = step.function is None or not isinstance(step.function.returns, may_skip)
    checked = not (alone and always and merger.identity is not None and not len(active))
    width, words = min(1 << tiles.block_bits, tiles.num_receivers), merger.shape.words
    plain: tuple[Any, Any] = (EVERYONE, 0) if checked else (adjacency.has_entries, merger.identity)
    messages = _Messages(bound, active, trigger, checked, *plain, width * words, out, received)
    Reducer(tiles, np.int64, words + 1).run(messages, specialised(reduce_tiles, step))
    return not checked


@kernel
def compute_messages(
    share: Share, step: Any, rows: Rows, active: Flags, values: Words, sends: Flags
) -> None:
    """Compute once for each sender a message that is the same along all its edges."""
    for _, lo, hi in claims(share):
        for u in range(lo, hi):
            sends[u] = not len(active) or active[u]
            if sends[u] and rows.ends[u] > rows.starts[u]:
                sends[u] = _compute(step, u, element_pointer(values, 0))


@kernel
def gather_rows(
    step: Any,
    rows: Rows,
    vertices: Vertices,
    pulling: bool,
    other: Flags,
    wanted: bool,
    out: Words,
    received: Flags,
    receivers: Vertices,
    count: int,
) -> int:
    """Send along the rows of a few vertices, or to them if `pulling`, and list new receivers.

    If `other` has flags, the far end's must be as `wanted`.
    """
    totals, marks = element_pointer(out, 0), element_pointer(received, 0)
    for i in range(len(vertices)):
        near = vertices[i]
        for slot in range(rows.starts[near], rows.ends[near]):
            far = rows.indices[slot]
            if not len(other) or other[far] == wanted:
                u, v = (far, near) if pulling else (near, far)
                had = received[v]
                _send(step, u, v, slot, totals, marks, v, True)
                receivers[count] = v
                count += received[v] != had
    return count


def merge_listed(
    merger: Merger, targets: Vertices, messages: Words, out: Words, received: Flags
) -> None:
    """Merge some messages into the totals of their targets."""
    entries = np.column_stack([targets.astype(np.int64), messages])
    place, size = np.array([[entries.ctypes.data]]), np.array([[len(entries)]])
    merge_logged(merger, Spans(place, size, entries.shape[1], len(entries)), out, received)


def merge_logged(merger: Merger, spans: Spans, out: Words, received: Flags) -> None:
    """Do the same for messages that lie in logs."""
    if spans.total:
        bound = relay(merger, out)
        merge = specialised(_merge_lanes, bound.step)
        parallel(
            merge, spans.sizes.shape[1], bound, spans, out, received, grain=1, work=spans.total
        )


@kernel
def _merge_lanes(share: Share, step: Any, spans: Spans, out: Words, received: Flags) -> None:
    """Merge logged messages. A lane has a range of targets, whose totals stay in the cache."""
    totals, marks = element_pointer(out, 0), element_pointer(received, 0)
    for lane, _, _ in claims(share):
        for chunk in range(len(spans.sizes)):
            for i in range(spans.sizes[chunk, lane]):
                address = spans.addresses[chunk, lane] + 8 * spans.width * i
                _fold(step, totals, marks, words_at(address)[0], words_at(address + 8), 0)
