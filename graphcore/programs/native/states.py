"""Setting a vertex's state, and reading its messages, in compiled code."""

import operator
from typing import Any

from numba.core import cgutils, ir, types
from numba.core.imputils import RefType, iternext_impl, lower_builtin, lower_getattr_generic
from numba.core.typing.templates import (
    AbstractTemplate,
    AttributeTemplate,
    infer_getattr,
    infer_global,
    signature,
)
from numba.extending import models, overload, register_model

from graphcore.errors import InputTypeError
from graphcore.programs.native.environment import STATE
from graphcore.programs.native.packing import (
    StoredRecord,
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


@register_model(StoredRecord)
class _RecordModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, WORD.as_pointer())


def _field(record: StoredRecord, name: str) -> tuple[Shape, int]:
    names = record.shape.names or ()
    if name not in names:
        raise record.scope.complain(f"the state has no field {name!r}; it has: {', '.join(names)}")
    return list(placed(record.shape))[names.index(name)]


@infer_getattr
class _Fields(AttributeTemplate):
    key = StoredRecord

    def generic_resolve(self, record: StoredRecord, name: str) -> Any:
        return type_of(_field(record, name)[0], writable=True)


@lower_getattr_generic(StoredRecord)
def _read_field(context: Any, builder: Any, record: StoredRecord, pointer: Any, name: str) -> Any:
    shape, start = _field(record, name)
    return unpack(context, builder, shape, word(builder, pointer, start), writable=True)


@infer_global(assign)
class _Assignment(AbstractTemplate):
    """Numba's own typing of ``x.name = value`` would silently cut a float down to an integer."""

    def generic(self, args: Any, kws: Any) -> Any:
        target, name, kind = args[0], args[1].value, args[2]
        scope = getattr(target, "scope", None)
        is_state = (
            isinstance(target, View)
            and (target.kind, name) == ("vertex", "state")
            and hasattr(scope, "see")
        )
        if scope is None:
            return None
        if not is_state and not isinstance(target, StoredRecord):
            raise scope.complain(f"{name!r} cannot be set; only a vertex's own state can")
        try:
            shape = shape_of_type(kind, "the state")
            if not is_state:
                _field(target, name)
                items = zip(target.shape.names, target.shape.items, strict=True)
                shape = Group(tuple(shape if own == name else item for own, item in items))
            scope.see(STATE, shape)
        except InputTypeError as error:
            raise scope.complain(str(error)) from None
        return signature(types.none, *args)


@lower_builtin(assign, types.Any, types.Any, types.Any)
def _assign(context: Any, builder: Any, found: Any, args: Any) -> Any:
    target, name, kind = found.args
    if isinstance(target, StoredRecord):
        shape, start = _field(target, name.value)
        pointer = word(builder, args[0], start)
    else:
        parts = context.make_helper(builder, target, args[0])
        shape, pointer = (
            target.scope.shapes[STATE],
            target.scope.place(builder, target, parts, STATE)[0],
        )
    copy_words(builder, packed(context, builder, shape, kind, args[2]), pointer, shape.words)
    return context.get_dummy_value()


class Messages(types.IterableType):
    """A vertex's messages where they lie. While their `shape` is unknown, only their count is."""

    def __init__(self, shape: Shape | None) -> None:
        self.shape, self.dtype = shape, shape and type_of(shape)
        super().__init__(f"messages({shape!r})")

    @property
    def iterator_type(self) -> Any:
        """The type that a loop over them uses."""
        if self.shape is None:
            raise UnknownMessagesError("the type of the messages is not known yet")
        return _Cursor(self)


class UnknownMessagesError(ir.errors.TypingError):
    """Lets typing go on, to see what the function sends."""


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
    return unpack(
        context, builder, shape, word(builder, messages.words, builder.mul(i, WORD(shape.words)))
    )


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
