"""Code that moves values between a function's own types and words in memory."""

from typing import Any

import numpy as np
from numba.core import cgutils, types
from numba.np import numpy_support
from numba.np.arrayobj import load_item, populate_array

from graphcore.errors import InputTypeError
from graphcore.programs.native.text import WORD, TextType, text_type, texts_equal
from graphcore.programs.shapes import (
    TEXT,
    UNKNOWN_LENGTH,
    Buffer,
    Group,
    Scalar,
    Shape,
    Vector,
    leaves,
    placed,
    record_class,
)

# Compiled code leaves here the site of its last error, and the length of a vector that misfit.
FAULT = np.zeros(2, np.int64)
SITE, VECTOR_LENGTH = range(2)
WRONG_LENGTH = "every vector in one place must have the same length"
_SCALARS = {
    "bool": types.boolean,
    "int": types.int64,
    "uint": types.uint64,
    "float": types.float64,
    "text": text_type,
}


def type_of(shape: Shape, *, writable: bool = False) -> Any:
    """Give the type in which a function sees a shape."""
    if isinstance(shape, Scalar):
        return _SCALARS[shape.kind]
    if isinstance(shape, Vector):
        return types.Array(_SCALARS[shape.kind], 1, "C", readonly=not writable)
    if isinstance(shape, Buffer):
        return types.Array(
            numpy_support.from_dtype(np.dtype(shape.dtype)), shape.ndim, "C", readonly=True
        )
    items = [type_of(item, writable=writable) for item in shape.items]
    return types.BaseTuple.from_types(items, record_class(shape.names) if shape.names else None)


def shape_of_type(kind: Any, what: str) -> Shape:
    """Give the shape that holds a value of some type."""
    kind = types.unliteral(kind.type if isinstance(kind, types.Optional) else kind)
    if isinstance(kind, TextType):
        return TEXT
    if isinstance(kind, types.DictType):
        raise InputTypeError(f"{what} cannot be a dict here; give a tuple of the fields, in order")
    if isinstance(kind, types.Boolean | types.Float):
        return Scalar("bool" if isinstance(kind, types.Boolean) else "float")
    if isinstance(kind, types.Integer):
        return Scalar("uint" if kind == types.uint64 else "int")
    if isinstance(kind, types.BaseTuple) and len(kind):
        fields = getattr(kind, "fields", None)
        return Group(tuple(shape_of_type(item, what) for item in kind), fields and tuple(fields))
    if (
        isinstance(kind, types.Array)
        and kind.ndim == 1
        and not isinstance(kind.dtype, types.Complex)
    ):
        return Vector("float" if isinstance(kind.dtype, types.Float) else "int", UNKNOWN_LENGTH)
    raise InputTypeError(f"{what} must be a number, a text, a tuple or a NumPy vector, not {kind}")


def word(builder: Any, pointer: Any, offset: Any) -> Any:
    """Point at a later word."""
    return builder.gep(pointer, [WORD(offset) if isinstance(offset, int) else offset])


def at_address(builder: Any, address: Any, element: Any = WORD) -> Any:
    """Turn an address into a pointer."""
    return builder.inttoptr(
        WORD(address) if isinstance(address, int) else address, element.as_pointer()
    )


def note_fault(builder: Any, which: int, value: Any) -> None:
    """Leave a fact about an error for Python to find."""
    builder.store(value, at_address(builder, FAULT.ctypes.data + 8 * which))


def load_scalar(context: Any, builder: Any, kind: str, pointer: Any) -> Any:
    """Read one word as a number or a text."""
    if kind == "bool":
        return builder.icmp_signed("!=", builder.load(pointer), WORD(0))
    return builder.load(
        builder.bitcast(pointer, context.get_value_type(_SCALARS[kind]).as_pointer())
    )


def store_scalar(builder: Any, value: Any, pointer: Any) -> None:
    """Write a number or a text as one word."""
    value = builder.zext(value, WORD) if value.type == cgutils.bool_t else value
    builder.store(value, builder.bitcast(pointer, value.type.as_pointer()))


def unpack(
    context: Any, builder: Any, shape: Shape, pointer: Any, *, writable: bool = False
) -> Any:
    """Read a value. A vector is a view of the words, which nothing owns."""
    kind = type_of(shape, writable=writable)
    if isinstance(shape, Scalar):
        return load_scalar(context, builder, shape.kind, pointer)
    if isinstance(shape, Group):
        items = [
            unpack(context, builder, item, word(builder, pointer, at), writable=writable)
            for item, at in placed(shape)
        ]
        return context.make_tuple(builder, kind, items)
    sizes = [WORD(shape.words)]
    if isinstance(shape, Buffer):
        sizes = [builder.load(word(builder, pointer, 1 + axis)) for axis in range(shape.ndim)]
        pointer = at_address(builder, builder.load(pointer))
    array = context.make_array(kind)(context, builder)
    strides = [WORD(context.get_abi_sizeof(context.get_data_type(kind.dtype)))]
    for size in sizes[:0:-1]:
        strides.insert(0, builder.mul(strides[0], size))
    populate_array(
        array, builder.bitcast(pointer, array.data.type), sizes, strides, strides[-1], meminfo=None
    )
    return array._getvalue()


def detached(context: Any, builder: Any, shape: Shape, value: Any) -> Any:
    """Copy the vectors of an unpacked value, so that it outlasts its words."""
    if isinstance(shape, Group):
        items = [
            detached(context, builder, item, builder.extract_value(value, i))
            for i, item in enumerate(shape.items)
        ]
        return context.make_tuple(builder, type_of(shape), items)
    if not isinstance(shape, Vector):
        return value
    copying = type_of(shape, writable=True)(type_of(shape))
    return context.compile_internal(builder, _copy, copying, [value])


def _copy(vector: Any) -> Any:
    return vector.copy()


def scratch_copy(context: Any, builder: Any, shape: Shape, pointer: Any) -> Any:
    """Read a value whose vectors a function may change, as they lie on the stack."""
    room = packed(context, builder, shape, type_of(shape), unpack(context, builder, shape, pointer))
    return unpack(context, builder, shape, room, writable=True)


def pack(context: Any, builder: Any, shape: Shape, kind: Any, value: Any, pointer: Any) -> None:
    """Write a value whose type fits the shape. It must not lie in the same words."""
    if isinstance(kind, types.Optional):
        kind, value = kind.type, context.cast(builder, value, kind, kind.type)
    if isinstance(shape, Scalar):
        store_scalar(builder, context.cast(builder, value, kind, _SCALARS[shape.kind]), pointer)
    elif isinstance(shape, Group):
        for i, (item, at) in enumerate(placed(shape)):
            pack(
                context,
                builder,
                item,
                kind[i],
                builder.extract_value(value, i),
                word(builder, pointer, at),
            )
    elif isinstance(shape, Vector):
        array = context.make_array(kind)(context, builder, value)
        with builder.if_then(
            builder.icmp_signed("!=", array.nitems, WORD(shape.words)), likely=False
        ):
            note_fault(builder, VECTOR_LENGTH, array.nitems)
            context.call_conv.return_user_exc(builder, ValueError, (WRONG_LENGTH,))
        with cgutils.for_range(builder, WORD(shape.words)) as loop:
            item = load_item(
                context,
                builder,
                kind,
                cgutils.get_item_pointer(context, builder, kind, array, [loop.index]),
            )
            number = context.cast(builder, item, kind.dtype, _SCALARS[shape.kind])
            store_scalar(builder, number, word(builder, pointer, loop.index))


def packed(context: Any, builder: Any, shape: Shape, kind: Any, value: Any) -> Any:
    """Write a value into words on the stack, and point at them."""
    pointer = builder.bitcast(
        cgutils.alloca_once(builder, cgutils.ir.ArrayType(WORD, shape.words)), WORD.as_pointer()
    )
    pack(context, builder, shape, kind, value, pointer)
    return pointer


def copy_words(builder: Any, source: Any, target: Any, count: int) -> None:
    """Copy some words."""
    cgutils.raw_memcpy(builder, target, source, WORD(count), 8, align=8)


def words_differ(
    context: Any, builder: Any, shape: Shape, old: Any, new: Any, tolerance: Any
) -> Any:
    """Tell whether two values differ. NaN equals NaN, and floats may move within the tolerance."""
    differs = cgutils.alloca_once_value(builder, cgutils.false_bit)
    for leaf, start in leaves(shape):
        with cgutils.for_range(builder, WORD(start + leaf.words), WORD(start)) as loop:
            a, b = (
                load_scalar(context, builder, leaf.kind, word(builder, p, loop.index))
                for p in (old, new)
            )
            if leaf.kind == "float":
                gap = builder.fsub(a, b)
                far = builder.or_(
                    builder.fcmp_ordered(">", gap, tolerance),
                    builder.fcmp_ordered(">", builder.fneg(gap), tolerance),
                )
                moved = builder.or_(
                    far, builder.xor(*(builder.fcmp_unordered("uno", x, x) for x in (a, b)))
                )
            elif leaf == TEXT:
                moved = builder.not_(texts_equal(context, builder, a, b))
            else:
                moved = builder.icmp_signed("!=", a, b)
            builder.store(builder.or_(builder.load(differs), moved), differs)
    return builder.load(differs)
