"""Setting a vertex's state, and reading its messages, in compiled code."""

import operator
from typing import Any

from numba.core import cgutils, types
from numba.core.errors import TypingError
from numba.core.imputils import RefType, iternext_impl, lower_builtin
from numba.core.typing.templates import AbstractTemplate, infer_global, signature
from numba.extending import models, overload, register_model

from graphcore.errors import InputTypeError
from graphcore.programs.binding import STATE, cannot_set
from graphcore.programs.native.packing import (
    copy_words,
    packed,
    shape_of_type,
    type_of,
    unpack,
    word,
)
from graphcore.programs.native.text import WORD
from graphcore.programs.native.views import View, assign
from graphcore.programs.shapes import Group, Shape, placed


def _assigned(view: View, path: str) -> tuple[Shape, int, str]:
    """Give the shape and the first word of what an assignment sets, and its field if it is one."""
    scope: Any = view.scope
    root, _, field = path.partition(".")
    if (view.kind, root) != ("vertex", "state") or not hasattr(scope, "see"):
        raise scope.complain(cannot_set(root))
    shape = scope.shapes[STATE]
    names = getattr(shape, "names", None) or ()
    if field and field not in names:
        raise scope.complain(
            f"the state has no field {field!r}; it has: {', '.join(names) or 'none'}"
        )
    return (*list(placed(shape))[names.index(field)], field) if field else (shape, 0, "")


@infer_global(assign)
class _Assignment(AbstractTemplate):
    """Numba's own typing of ``x.name = value`` would silently cut a float down to an integer."""

    def generic(self, args: Any, kws: Any) -> Any:
        view, path, kind = args
        if not isinstance(view, View):
            raise TypingError("only v.state, or v.state.field, can be set")
        scope: Any = view.scope
        field = _assigned(view, path.value)[2]
        try:
            shape, whole = shape_of_type(kind, "the state"), scope.shapes[STATE]
            if field:
                items = zip(whole.names, whole.items, strict=True)
                shape = Group(tuple(shape if name == field else item for name, item in items))
            scope.see(STATE, shape)
        except InputTypeError as error:
            raise scope.complain(str(error)) from None
        return signature(types.none, *args)


@lower_builtin(assign, types.Any, types.Any, types.Any)
def _assign(context: Any, builder: Any, found: Any, args: Any) -> Any:
    view, path, kind = found.args
    shape, start, _ = _assigned(view, path.value)
    state = view.scope.place(builder, view, context.make_helper(builder, view, args[0]), STATE)[0]
    copy_words(
        builder,
        packed(context, builder, shape, kind, args[2]),
        word(builder, state, start),
        shape.words,
    )
    return context.get_dummy_value()


class Messages(types.IterableType):
    """A vertex's messages where they lie. While their `shape` is unknown, only their count is."""

    def __init__(self, shape: Shape | None) -> None:
        self.shape, self.dtype = shape, shape and type_of(shape, writable=True)
        super().__init__(f"messages({shape!r})")

    @property
    def iterator_type(self) -> Any:
        """The type that a loop over them uses."""
        if self.shape is None:
            # This lets typing go on, to see what the function sends.
            raise TypingError("the type of the messages is not known yet")
        return _Cursor(self)


class _Cursor(types.SimpleIteratorType):
    def __init__(self, messages: Messages) -> None:
        self.messages = messages
        super().__init__(f"cursor({messages})", messages.dtype)


@register_model(Messages)
class _MessagesModel(models.StructModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(
            manager, kind, [("words", types.CPointer(types.int64)), ("count", types.int64)]
        )


@register_model(_Cursor)
class _CursorModel(models.StructModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(
            manager,
            kind,
            [("messages", kind.messages), ("next", types.EphemeralPointer(types.int64))],
        )


def _message(context: Any, builder: Any, kind: Messages, messages: Any, i: Any) -> Any:
    shape: Any = kind.shape
    row = word(builder, messages.words, builder.mul(i, WORD(shape.words)))
    return unpack(context, builder, shape, row, writable=True)


@lower_builtin("getiter", Messages)
def _start(context: Any, builder: Any, found: Any, args: Any) -> Any:
    cursor = context.make_helper(builder, found.return_type)
    cursor.messages, cursor.next = args[0], cgutils.alloca_once_value(builder, WORD(0))
    return cursor._getvalue()


def _next(context: Any, builder: Any, found: Any, args: Any, result: Any) -> None:
    cursor, kind = context.make_helper(builder, found.args[0], args[0]), found.args[0].messages
    messages, i = context.make_helper(builder, kind, cursor.messages), builder.load(cursor.next)
    result.set_valid(builder.icmp_signed("<", i, messages.count))
    with builder.if_then(result.is_valid()):
        result.yield_(_message(context, builder, kind, messages, i))
        builder.store(builder.add(i, WORD(1)), cursor.next)


lower_builtin("iternext", _Cursor)(iternext_impl(RefType.UNTRACKED)(_next))


@infer_global(len)
class _Length(AbstractTemplate):
    def generic(self, args: Any, kws: Any) -> Any:
        return (
            signature(types.int64, *args)
            if len(args) == 1 and isinstance(args[0], Messages)
            else None
        )


@infer_global(operator.getitem)
class _Item(AbstractTemplate):
    def generic(self, args: Any, kws: Any) -> Any:
        if isinstance(args[0], Messages) and args[0].shape and isinstance(args[1], types.Integer):
            return signature(args[0].dtype, args[0], types.int64)
        return None


@lower_builtin(operator.getitem, Messages, types.Integer)
def _item(context: Any, builder: Any, found: Any, args: Any) -> Any:
    messages = context.make_helper(builder, found.args[0], args[0])
    i = builder.select(
        builder.icmp_signed("<", args[1], WORD(0)), builder.add(args[1], messages.count), args[1]
    )
    with builder.if_then(builder.icmp_unsigned(">=", i, messages.count), likely=False):
        context.call_conv.return_user_exc(builder, IndexError, ("there is no such message",))
    return _message(context, builder, found.args[0], messages, i)


lower_builtin(len, Messages)(
    lambda context, builder, found, args: context.make_helper(builder, found.args[0], args[0]).count
)
overload(bool)(
    lambda messages: (
        (lambda messages: len(messages) > 0) if isinstance(messages, Messages) else None
    )
)
overload(operator.not_)(
    lambda messages: (
        (lambda messages: len(messages) == 0) if isinstance(messages, Messages) else None
    )
)


@overload(sum)
def _sum(messages: Any) -> Any:
    def add_up(messages: Any) -> Any:
        total = 0
        for message in messages:
            total += message
        return total

    return add_up if isinstance(messages, Messages) and messages.shape else None
