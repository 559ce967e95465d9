"""The types of `t`, `t.src`, `t.edge`, `v` and the like, in compiled functions.

A view is a few addresses and positions, passed by value. Reading an attribute is one load,
and once the function is inlined nothing else of the view remains.
"""

import itertools
from typing import Any

from numba.core import cgutils, types
from numba.core.errors import TypingError
from numba.core.imputils import lower_builtin, lower_getattr_generic
from numba.core.typing.templates import (
    AbstractTemplate,
    AttributeTemplate,
    infer,
    infer_getattr,
    signature,
)
from numba.extending import models, register_model

from graphcore.programs.binding import (
    EDGE_NUMBER,
    INDEX,
    INNER_VIEWS,
    PER_VERTEX,
    Name,
    find_name,
    is_random,
    no_such_name,
    uniform,
)
from graphcore.programs.native.environment import ADDRESSES_PER_NAME, RANDOM_KEY, Schema
from graphcore.programs.native.packing import at_address, type_of, unpack, word
from graphcore.programs.native.text import WORD
from graphcore.programs.shapes import Vector

# The name under which a statement that changes part of the state reads it.
LIVE_STATE = "live state"
_scope_numbers = itertools.count()


class TooNarrowError(Exception):
    """Typing has seen a value that the assumed shapes cannot hold."""


class Scope:
    """The names that one compilation of a function can read.

    A subclass may give its views more attributes, through `extra_type` and `extra_value`.
    """

    def __init__(self, schema: Schema) -> None:
        self.number = next(_scope_numbers)
        self.entries = {entry.name: (i, entry) for i, entry in enumerate(schema.bound)}
        self.known = [*self.entries, *schema.unmentioned]
        self.size = ADDRESSES_PER_NAME * len(self.entries)
        # Our own words for the last typing error, which Numba would bury in its report.
        self.complaint: str | None = None

    def complain(self, message: str) -> TypingError:
        """Make a typing error, and remember its words."""
        self.complaint = message
        return TypingError(message)

    def check(self) -> None:
        """Raise if what typing has seen so far means that compiling must start again."""

    def extra_type(self, view: "View", name: str) -> Any:
        """Give the type of an attribute that is not a plain read, or None."""

    def extra_value(self, context: Any, builder: Any, view: "View", parts: Any, name: str) -> Any:
        """Generate the value of such an attribute."""

    def place(self, builder: Any, view: "View", parts: Any, name: Name) -> tuple[Any, Any]:
        """Point at the words of a name for this view, and give its row's validity, if any."""
        position, entry = self.entries[name]
        first = ADDRESSES_PER_NAME * position + (
            self.size if view.incoming and name[0] == "edge" else 0
        )
        words, validity, edges = (
            builder.extract_value(parts.addresses, first + i) for i in range(ADDRESSES_PER_NAME)
        )
        row = parts.slot if name[0] == "edge" else parts.u if name[0] in PER_VERTEX else WORD(0)
        valid = None
        if entry.nullable:
            flag = builder.load(builder.gep(at_address(builder, validity, cgutils.int8_t), [row]))
            valid = builder.icmp_signed("!=", flag, flag.type(0))
        if name[0] == "edge" and isinstance(entry.shape, Vector):
            row = builder.load(word(builder, at_address(builder, edges), row))
        width = entry.shape.words if entry.shape else 0
        return word(builder, at_address(builder, words), builder.mul(row, WORD(width))), valid

    @property
    def address_count(self) -> int:
        """How many addresses a view carries."""
        return max(1, self.size)


class View(types.Type):
    """One kind of view in one scope. An `incoming` edge lies in the rows of its destination."""

    def __init__(self, scope: Scope, kind: str, *, incoming: bool = False) -> None:
        self.scope, self.kind, self.incoming = scope, kind, incoming
        super().__init__(f"{'in-' * incoming}{kind}@{scope.number}")


@register_model(View)
class _ViewModel(models.StructModel):
    def __init__(self, manager: Any, view: View) -> None:
        positions = [(name, types.int64) for name in ("u", "v", "slot")]
        addresses = types.UniTuple(types.int64, view.scope.address_count)
        members = [("addresses", addresses), *positions, ("turn", types.CPointer(types.int64))]
        super().__init__(manager, view, members)


def assign(target: Any, name: Any, value: Any) -> None:
    """Stand in compiled code for ``target.name = value``, which is rewritten to call this."""


def make_view(context: Any, builder: Any, view: View, like: Any = None, **members: Any) -> Any:
    """Build a view from some members, taking the rest from another."""
    parts = context.make_helper(builder, view, like)
    for name, value in members.items():
        setattr(parts, name, value)
    return parts._getvalue()


def call_inline(
    context: Any, builder: Any, function: Any, kinds: list[Any], values: list[Any]
) -> Any:
    """Generate a call to an `inline` function."""
    callee = context.typing_context.resolve_value_type(function)
    found = callee.get_call_type(context.typing_context, tuple(kinds), {})
    return context.get_function(callee, found)(builder, values)


def _attribute_type(view: View, name: str, *, subscript: bool = False) -> Any:
    scope = view.scope
    if not subscript:
        if (extra := scope.extra_type(view, name)) is not None:
            return extra
        if name in INNER_VIEWS.get(view.kind, ()):
            return View(scope, INNER_VIEWS[view.kind][name])
    found = find_name(view.kind, name, scope.entries, subscript=subscript)
    if found is None:
        if is_random(view.kind, name):
            return types.float64
        raise scope.complain(no_such_name(view.kind, name, scope.known))
    entry = scope.entries[found][1]
    if entry.shape is None:
        raise scope.complain(f"the column {name!r} holds neither numbers, text, times nor vectors")
    return types.Optional(type_of(entry.shape)) if entry.nullable else type_of(entry.shape)


def _attribute_value(
    context: Any, builder: Any, view: View, value: Any, name: str, *, subscript: bool = False
) -> Any:
    scope, parts = view.scope, context.make_helper(builder, view, value)
    kind = _attribute_type(view, name, subscript=subscript)
    if not subscript and scope.extra_type(view, name) is not None:
        return scope.extra_value(context, builder, view, parts, name)
    if isinstance(kind, View):
        return make_view(context, builder, kind, value, u=parts.v if name == "dst" else parts.u)
    found = find_name(view.kind, name, scope.entries, subscript=subscript)
    if found is None:
        return _random(context, builder, view, parts)
    pointer, valid = scope.place(builder, view, parts, found)
    result = unpack(context, builder, scope.entries[found][1].shape, pointer)  # type: ignore[arg-type]
    if valid is None:
        return result
    optional = context.make_helper(builder, kind)
    optional.data, optional.valid = result, valid
    return optional._getvalue()


def _random(context: Any, builder: Any, view: View, parts: Any) -> Any:
    """Draw by ``3 * vertex``, or by ``3 * edge`` plus 1 or 2 for the way along it."""
    key = builder.load(view.scope.place(builder, view, parts, RANDOM_KEY)[0])
    indexes = view.scope.place(builder, view, parts, INDEX)[0]
    u = builder.load(indexes)
    if view.kind == "vertex":
        number = builder.mul(u, WORD(3))
    else:
        edge = builder.load(view.scope.place(builder, view, parts, EDGE_NUMBER)[0])
        v = builder.load(word(builder, indexes, builder.sub(parts.v, parts.u)))
        way = builder.select(builder.icmp_signed(">", u, v), WORD(2), WORD(1))
        number = builder.add(builder.mul(edge, WORD(3)), way)
    return call_inline(context, builder, uniform, [types.int64] * 2, [key, number])


@infer_getattr
class _Attributes(AttributeTemplate):
    key = View

    def generic_resolve(self, view: View, name: str) -> Any:
        return _attribute_type(view, name)


@infer
class _Subscript(AbstractTemplate):
    key = "static_getitem"

    def generic(self, args: Any, kws: Any) -> Any:
        view, name = args
        if isinstance(view, View) and isinstance(name, str):
            return signature(_attribute_type(view, name, subscript=True), *args)
        return None


lower_getattr_generic(View)(_attribute_value)
lower_builtin("static_getitem", View, types.StringLiteral)(
    lambda context, builder, found, args: _attribute_value(
        context, builder, found.args[0], *args, subscript=True
    )
)
