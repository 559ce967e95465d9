"""Text in compiled functions: one word that points at its bytes, and compares as Python's does."""

import functools
import operator
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.imputils import lower_builtin, lower_cast, lower_constant
from numba.core.typeconv import Conversion
from numba.core.typing.templates import AbstractTemplate, infer_global, signature
from numba.extending import models, overload, overload_method, register_model, typeof_impl

from graphcore.kernels.intrinsics import intrinsic
from graphcore.programs.words import Column, encode_value

WORD = ir.IntType(64)
_ORDERINGS = {operator.lt: "<", operator.le: "<=", operator.gt: ">", operator.ge: ">="}


class TextType(types.Type):
    """Any text or, if it has a `value`, a constant."""

    def __init__(self, value: str | None = None) -> None:
        self.value = value
        super().__init__("text" if value is None else f"text({value!r})")

    def can_convert_to(self, _: Any, other: Any) -> Any:
        """Let a constant stand for any text."""
        return Conversion.safe if other == text_type else None

    def unify(self, _: Any, other: Any) -> Any:
        """Let a variable hold several texts."""
        return text_type if isinstance(other, TextType) else None


text_type = TextType()


@register_model(TextType)
class _TextModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, WORD)


class Constant:
    """A text in a function's source. In a tuple it is not `known`, so that the items are alike."""

    def __init__(self, value: str, *, known: bool) -> None:
        self.value, self.known = value, known


def as_constants(value: Any, *, known: bool = True) -> Any:
    """Replace the texts in a constant. Give the very same object if it has none."""
    if isinstance(value, str):
        return Constant(value, known=known)
    if isinstance(value, frozenset):
        value = tuple(sorted(value, key=repr))
    if not isinstance(value, tuple):
        return value
    items = [as_constants(item, known=False) for item in value]
    if all(map(operator.is_, items, value)):
        return value
    return type(value)._make(items) if hasattr(value, "_fields") else tuple(items)  # type: ignore[attr-defined]


@functools.cache
def _lasting(value: str) -> Column:
    return encode_value(value, "a text")


typeof_impl.register(Constant)(
    lambda constant, _: TextType(constant.value if constant.known else None)
)
lower_constant(TextType)(
    lambda _, __, ___, constant: WORD(int(_lasting(constant.value).words[0, 0]))
)
lower_cast(TextType, TextType)(lambda _, __, ___, ____, value: value)


def _bytes_of(builder: Any, text: Any) -> tuple[Any, Any]:
    bounds = builder.inttoptr(text, WORD.as_pointer())
    start, end = builder.load(bounds), builder.load(builder.gep(bounds, [WORD(1)]))
    return builder.inttoptr(start, cgutils.voidptr_t), builder.sub(end, start)


def _compare_bytes(builder: Any, first: Any, second: Any, length: Any) -> Any:
    kind = ir.FunctionType(cgutils.int32_t, [cgutils.voidptr_t, cgutils.voidptr_t, WORD])
    memcmp = cgutils.get_or_insert_function(builder.module, kind, "memcmp")
    return builder.sext(builder.call(memcmp, [first, second, length]), WORD)


def _refuse_null(context: Any, builder: Any, *texts: Any) -> None:
    for text in texts:
        with builder.if_then(builder.icmp_signed("==", text, WORD(0)), likely=False):
            context.call_conv.return_user_exc(builder, TypeError, ("expected text, got None",))


def compare_texts(context: Any, builder: Any, a: Any, b: Any) -> Any:
    """Give a number with the sign of a - b. UTF-8 bytes sort as their characters do."""
    _refuse_null(context, builder, a, b)
    (first, size), (second, other_size) = _bytes_of(builder, a), _bytes_of(builder, b)
    shared = builder.select(builder.icmp_signed("<", size, other_size), size, other_size)
    order = _compare_bytes(builder, first, second, shared)
    return builder.select(
        builder.icmp_signed("==", order, WORD(0)), builder.sub(size, other_size), order
    )


def texts_equal(context: Any, builder: Any, a: Any, b: Any) -> Any:
    """Tell whether two texts are equal. Null equals only null."""
    same = cgutils.alloca_once_value(builder, builder.icmp_signed("==", a, b))
    present = builder.and_(*(builder.icmp_signed("!=", text, WORD(0)) for text in (a, b)))
    with builder.if_then(builder.and_(present, builder.icmp_signed("!=", a, b))):
        (first, size), (second, other_size) = _bytes_of(builder, a), _bytes_of(builder, b)
        with builder.if_then(builder.icmp_signed("==", size, other_size)):
            order = _compare_bytes(builder, first, second, size)
            builder.store(builder.icmp_signed("==", order, WORD(0)), same)
    return builder.load(same)


class _Comparison(AbstractTemplate):
    def generic(self, args: Any, kws: Any) -> Any:
        if len(args) == 2 and all(isinstance(arg, TextType) for arg in args):
            return signature(types.boolean, text_type, text_type)
        return None


def _define(operation: Any, generate: Any) -> None:
    infer_global(operation)(type("Comparison", (_Comparison,), {"key": operation}))
    lower_builtin(operation, TextType, TextType)(lambda c, b, _, args: generate(c, b, *args))


_define(operator.eq, texts_equal)
_define(operator.ne, lambda c, b, x, y: b.not_(texts_equal(c, b, x, y)))
for _operation, _sign in _ORDERINGS.items():
    _define(
        _operation,
        lambda c, b, x, y, sign=_sign: b.icmp_signed(sign, compare_texts(c, b, x, y), WORD(0)),
    )
lower_builtin(operator.is_, TextType, types.none)(
    lambda _, b, __, args: b.icmp_signed("==", args[0], WORD(0))
)


@intrinsic
def _has_affix(_: Any, text: Any, affix: Any, at_end: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        _refuse_null(context, builder, *args[:2])
        (whole, size), (part, length) = _bytes_of(builder, args[0]), _bytes_of(builder, args[1])
        found = cgutils.alloca_once_value(builder, cgutils.false_bit)
        with builder.if_then(builder.icmp_signed(">=", size, length)):
            start = builder.gep(
                whole, [builder.select(args[2], builder.sub(size, length), WORD(0))]
            )
            order = _compare_bytes(builder, start, part, length)
            builder.store(builder.icmp_signed("==", order, WORD(0)), found)
        return builder.load(found)

    return types.boolean(text_type, text_type, types.boolean), generate


overload_method(TextType, "startswith")(
    lambda text, affix: lambda text, affix: _has_affix(text, affix, False)
)
overload_method(TextType, "endswith")(
    lambda text, affix: lambda text, affix: _has_affix(text, affix, True)
)


def _are_texts(a: Any, b: Any) -> bool:
    return all(isinstance(value, TextType) for value in (a, b))


# Numba's own min and max take only numbers.
overload(min)(lambda a, b: (lambda a, b: b if b < a else a) if _are_texts(a, b) else None)
overload(max)(lambda a, b: (lambda a, b: b if b > a else a) if _are_texts(a, b) else None)


@intrinsic
def _is_filled(_: Any, text: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        filled = cgutils.alloca_once_value(builder, cgutils.false_bit)
        with builder.if_then(builder.icmp_signed("!=", args[0], WORD(0))):
            builder.store(builder.icmp_signed(">", _bytes_of(builder, args[0])[1], WORD(0)), filled)
        return builder.load(filled)

    return types.boolean(text_type), generate


overload(bool)(lambda text: (lambda text: _is_filled(text)) if isinstance(text, TextType) else None)
overload(operator.not_)(
    lambda text: (lambda text: not _is_filled(text)) if isinstance(text, TextType) else None
)
