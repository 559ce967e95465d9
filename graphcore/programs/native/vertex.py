"""What the vertex of a `pregel` program can do, in compiled code."""

from collections.abc import Mapping
from typing import Any

from numba.core import cgutils, types
from numba.core.imputils import RefType, iternext_impl, lower_builtin
from numba.core.typing.templates import AbstractTemplate, signature
from numba.extending import models, register_model

from graphcore.errors import InputTypeError
from graphcore.programs import mail
from graphcore.programs.binding import ID, STATE, no_such_name
from graphcore.programs.native import turns
from graphcore.programs.native.compiler import current_site
from graphcore.programs.native.environment import Schema
from graphcore.programs.native.logs import new_entry
from graphcore.programs.native.merging import Merger
from graphcore.programs.native.packing import (
    at_address,
    copy_words,
    detached,
    packed,
    shape_of_type,
    type_of,
    unpack,
    word,
)
from graphcore.programs.native.text import WORD, TextType
from graphcore.programs.native.views import (
    LIVE_STATE,
    Scope,
    TooNarrowError,
    View,
    call_inline,
    make_view,
)
from graphcore.programs.shapes import FLOAT, Group, Scalar, Shape, placed, unify

POINTER = types.CPointer(types.int64)
MESSAGE = ("hidden", "message")
# After the addresses for out-edges and those for in-edges come those of the `Rows` of in-edges.
_ROW_ADDRESSES = 3
# The ways to call each method, by the roles of its arguments.
_METHODS = {
    "out_edges": ("",),
    "in_edges": ("",),
    "vote_to_halt": ("",),
    "send": ("id, message",),
    "send_to_neighbors": ("message",),
    "aggregate": ("name, value",),
    "add_vertex": ("id, state",),
    "remove_vertex": ("id",),
    "add_edge": ("id, id", "id, id, weight"),
    "remove_edge": ("id, id",),
}
_REQUESTS = {
    "add_vertex": mail.ADD_VERTEX,
    "remove_vertex": mail.REMOVE_VERTEX,
    "add_edge": mail.ADD_EDGE,
    "remove_edge": mail.REMOVE_EDGE,
}


class VertexScope(Scope):
    """A scope that assumes shapes for the state, the messages and each aggregator.

    `seen` widens them by every value that the function puts there.
    """

    def __init__(
        self, schema: Schema, shapes: Mapping[Any, Shape], mergers: Mapping[str, Merger]
    ) -> None:
        super().__init__(schema)
        self.shapes: dict[Any, Shape] = dict(shapes)
        self.seen, self.mergers = dict(shapes), mergers

    @property
    def address_count(self) -> int:
        """How many addresses a view carries."""
        return 2 * self.size + _ROW_ADDRESSES

    @property
    def request_words(self) -> int:
        """How many words a request takes."""
        return turns.REQUEST_HEAD + max(
            self.shapes[STATE].words, self.shapes.get(MESSAGE, FLOAT).words
        )

    def see(self, place: Any, shape: Shape) -> None:
        """Note that a value of some shape is put in a place."""
        what = {STATE: "the state", MESSAGE: "the message"}.get(
            place, f"the aggregator {place[1]!r}"
        )
        self.seen[place] = unify(self.seen.get(place), shape, what)

    def check(self) -> None:
        """Raise if an assumed shape has proved too narrow."""
        if self.seen != self.shapes:
            raise TooNarrowError

    def extra_type(self, view: View, name: str) -> Any:
        """Give the type of the state, of an edge's end, or of a method."""
        if view.kind == "edge" and name in ("src", "dst"):
            return type_of(self.entries[ID][1].shape)  # type: ignore[arg-type]
        if view.kind != "vertex":
            return None
        if name in ("state", LIVE_STATE):
            return type_of(self.shapes[STATE], writable=name == LIVE_STATE)
        return types.BoundFunction(_TEMPLATES[name], view) if name in _METHODS else None

    def extra_value(self, context: Any, builder: Any, view: View, parts: Any, name: str) -> Any:
        """Generate the state, or the id of an edge's end."""
        if name in ("state", LIVE_STATE):
            shape, pointer = self.shapes[STATE], self.place(builder, view, parts, STATE)[0]
            state = unpack(context, builder, shape, pointer, writable=name == LIVE_STATE)
            return state if name == LIVE_STATE else detached(context, builder, shape, state)
        end = parts.u if name == "src" else parts.v
        at_end = context.make_helper(
            builder, view, make_view(context, builder, view, parts._getvalue(), u=end)
        )
        found = builder.load(self.place(builder, view, at_end, ID)[0])
        slot = parts.slot if name == "dst" and not view.incoming else WORD(turns.NO_SLOT)
        noted = {
            turns.KNOWS_ID: WORD(1),
            turns.LAST_ID: found,
            turns.LAST_TARGET: end,
            turns.LAST_SLOT: slot,
        }
        for offset, value in noted.items():
            builder.store(value, word(builder, parts.turn, offset))
        return found


def _argument_names(name: str, count: int) -> list[str] | None:
    forms = (form.split(", ") if form else [] for form in _METHODS[name])
    return next((names for names in forms if len(names) == count), None)


class _Method(AbstractTemplate):
    method: str

    def generic(self, args: Any, kws: Any) -> Any:
        view, name = self.this, self.method
        scope, roles = view.scope, _argument_names(name, len(args))
        if kws or roles is None:
            raise scope.complain(f"call it as v.{name}({_METHODS[name][-1]}), without keywords")
        try:
            for role, kind in zip(roles, args, strict=True):
                _check_argument(scope, role, kind, args[0])
        except InputTypeError as error:
            raise scope.complain(str(error)) from None
        result = (
            _Edges(View(scope, "edge", incoming=name == "in_edges"))
            if name.endswith("_edges")
            else types.none
        )
        return signature(result, *args, recvr=view)


def _check_argument(scope: VertexScope, role: str, kind: Any, first: Any) -> None:
    if role == "name":
        name = kind.value if isinstance(kind, TextType) else None
        if ("aggregated", name) not in scope.shapes:
            raise InputTypeError(no_such_name("aggregated", name or "", scope.known))
        return
    shape = shape_of_type(kind, f"the {role}")
    if role == "id":
        wanted: Any = scope.entries[ID][1].shape
        if not isinstance(shape, Scalar) or shape.kind not in (
            ("text",) if wanted.kind == "text" else ("int", "uint")
        ):
            raise InputTypeError(f"the ids of this graph are {wanted}, but this one is {shape}")
    elif role == "weight":
        unify(FLOAT, shape, "the weight")
    else:
        scope.see(
            {"message": MESSAGE, "state": STATE}.get(role) or ("aggregated", first.value), shape
        )


_TEMPLATES = {
    name: type(name, (_Method,), {"key": f"graphcore.{name}", "method": name}) for name in _METHODS
}


def _generate_method(name: str, context: Any, builder: Any, found: Any, args: Any) -> Any:
    view, kinds, values = found.args[0], found.args[1:], args[1:]
    scope, parts = view.scope, context.make_helper(builder, view, args[0])
    if name.endswith("_edges"):
        return _start_edges(context, builder, found.return_type, parts)
    if name == "vote_to_halt":
        builder.store(WORD(0), word(builder, parts.turn, turns.AWAKE))
    elif name == "aggregate":
        _aggregate(context, builder, scope, parts, kinds, values)
    elif name.startswith("send"):
        _send(context, builder, scope, parts, kinds, values)
    else:
        roles = _argument_names(name, len(kinds)) or []
        shape = {"state": scope.shapes[STATE], "weight": FLOAT}.get(roles[-1])
        payload = shape and (packed(context, builder, shape, kinds[-1], values[-1]), shape.words)
        ids = [
            _id_word(context, builder, scope, k, v)
            for role, k, v in zip(roles, kinds, values, strict=True)
            if role == "id"
        ]
        kind = mail.ADD_WEIGHTED_EDGE if roles[-1] == "weight" else _REQUESTS[name]
        _request(context, builder, scope, parts, kind, ids, payload)
    return context.get_dummy_value()


def partial_offsets(mergers: Mapping[str, Merger]) -> dict[str, int]:
    """Place each aggregator in a chunk's row: a word that tells if it is filled, then its value."""
    sizes = Group(tuple(Group((FLOAT, merger.shape)) for merger in mergers.values()))
    return {name: start for name, (_, start) in zip(mergers, placed(sizes), strict=True)}


def _id_word(context: Any, builder: Any, scope: VertexScope, kind: Any, value: Any) -> Any:
    return builder.load(packed(context, builder, scope.entries[ID][1].shape, kind, value))  # type: ignore[arg-type]


def _aggregate(
    context: Any, builder: Any, scope: VertexScope, parts: Any, kinds: Any, values: Any
) -> None:
    name = kinds[0].value
    merger = scope.mergers[name]
    partials = at_address(builder, builder.load(word(builder, parts.turn, turns.PARTIALS)))
    filled = word(builder, partials, partial_offsets(scope.mergers)[name])
    value = packed(context, builder, merger.shape, kinds[1], values[1])
    total = word(builder, filled, 1)
    merger.fold(context, builder, total, builder.bitcast(filled, cgutils.voidptr_t), value)


def _send(
    context: Any, builder: Any, scope: VertexScope, parts: Any, kinds: Any, values: Any
) -> None:
    shape = scope.shapes[MESSAGE]
    message = packed(context, builder, shape, kinds[-1], values[-1])
    arguments = ([POINTER, POINTER, types.int64], [parts.turn, message, WORD(shape.words)])
    if len(kinds) == 1:
        call_inline(context, builder, turns.send_to_all, *arguments)
        return
    target = _id_word(context, builder, scope, kinds[0], values[0])
    knows, last = (
        builder.load(word(builder, parts.turn, at)) for at in (turns.KNOWS_ID, turns.LAST_ID)
    )
    is_last = builder.and_(
        builder.icmp_signed("!=", knows, WORD(0)), builder.icmp_signed("==", last, target)
    )
    with builder.if_else(is_last) as (along_edge, by_id):
        with along_edge:
            call_inline(context, builder, turns.send_to_last, *arguments)
        with by_id:
            _request(context, builder, scope, parts, mail.SEND, [target], (message, shape.words))


def _request(
    context: Any,
    builder: Any,
    scope: VertexScope,
    parts: Any,
    kind: int,
    ids: list[Any],
    payload: Any,
) -> None:
    site = current_site()
    head = at_address(builder, builder.load(word(builder, parts.turn, turns.REQUEST_LOG)))
    entry = call_inline(
        context, builder, new_entry, [POINTER, types.int64], [head, WORD(scope.request_words)]
    )
    for offset, value in enumerate([WORD(kind), WORD(site), parts.u, ids[0], ids[-1]]):
        builder.store(value, word(builder, entry, offset))
    if payload:
        copy_words(builder, payload[0], word(builder, entry, turns.REQUEST_HEAD), payload[1])


for _name, _template in _TEMPLATES.items():
    lower_builtin(_template.key, View, types.VarArg(types.Any))(  # type: ignore[attr-defined]
        lambda *arguments, name=_name: _generate_method(name, *arguments)
    )


class _Edges(types.SimpleIteratorType):
    def __init__(self, edge: View) -> None:
        super().__init__(f"edges({edge})", edge)


@register_model(_Edges)
class _EdgesModel(models.StructModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        cursor = [("slot", types.EphemeralPointer(types.int64)), ("end", types.int64)]
        super().__init__(
            manager, kind, [("edge", kind.yield_type), ("indices", types.int64), *cursor]
        )


def _start_edges(context: Any, builder: Any, kind: _Edges, vertex: Any) -> Any:
    edges, view = context.make_helper(builder, kind), kind.yield_type
    if view.incoming:
        starts, ends, indices = (
            builder.extract_value(vertex.addresses, 2 * view.scope.size + i)
            for i in range(_ROW_ADDRESSES)
        )
        start, end = (
            builder.load(word(builder, at_address(builder, array), vertex.u))
            for array in (starts, ends)
        )
    else:
        start, end, indices = (
            builder.load(word(builder, vertex.turn, at))
            for at in (turns.ROW_START, turns.ROW_END, turns.NEIGHBORS)
        )
    edges.edge = make_view(context, builder, view, vertex._getvalue(), v=vertex.u)
    edges.indices, edges.slot, edges.end = indices, cgutils.alloca_once_value(builder, start), end
    return edges._getvalue()


def _next_edge(context: Any, builder: Any, found: Any, args: Any, result: Any) -> None:
    edges, view = context.make_helper(builder, found.args[0], args[0]), found.args[0].yield_type
    slot = builder.load(edges.slot)
    result.set_valid(builder.icmp_signed("<", slot, edges.end))
    with builder.if_then(result.is_valid()):
        other = builder.sext(
            builder.load(builder.gep(at_address(builder, edges.indices, cgutils.int32_t), [slot])),
            WORD,
        )
        result.yield_(
            make_view(
                context,
                builder,
                view,
                edges.edge,
                slot=slot,
                **{"u" if view.incoming else "v": other},
            )
        )
        builder.store(builder.add(slot, WORD(1)), edges.slot)


lower_builtin("iternext", _Edges)(iternext_impl(RefType.UNTRACKED)(_next_edge))
