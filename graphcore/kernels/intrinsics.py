"""Machine operations that Numba lacks: atomics, prefetching and bit counting.

These exist only inside kernels. Atomics are relaxed unless they say otherwise: threads meet
through the pool, which orders everything else.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic as _intrinsic


def intrinsic(typer: Callable[..., Any]) -> Callable[..., Any]:
    """Define an operation by a function that gives its signature and its code generator."""
    operation: Callable[..., Any] = _intrinsic(typer)
    return operation


def _element(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, args[0])
    return builder.gep(array.data, [args[1]])


def _read_modify_write(operation: str, ordering: str = "monotonic") -> Any:
    def typer(_: Any, array: Any, index: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            pointer = _element(context, builder, signature, args)
            return builder.atomic_rmw(operation, pointer, args[2], ordering)

        return array.dtype(array, types.intp, array.dtype), generate

    return intrinsic(typer)


# Each takes (array, index, value) and returns what the element held before.
fetch_add = _read_modify_write("add")
fetch_or = _read_modify_write("or")
exchange = _read_modify_write("xchg")
# Also publishes this thread's earlier writes to whoever touches the element next.
fetch_add_ordered = _read_modify_write("add", "acq_rel")


@intrinsic
def compare_and_swap(_: Any, array: Any, index: Any, expected: Any, value: Any) -> Any:
    """Store `value` if the element holds the bits of `expected`, and tell whether it did."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = ir.IntType(array.dtype.bitwidth)
        pointer = builder.bitcast(_element(context, builder, signature, args), bits.as_pointer())
        old, new = (builder.bitcast(arg, bits) for arg in args[2:])
        return builder.extract_value(builder.cmpxchg(pointer, old, new, "monotonic"), 1)

    return types.boolean(array, types.intp, array.dtype, array.dtype), generate


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start loading an element into the cache. An index out of range is harmless."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer = builder.bitcast(_element(context, builder, signature, args), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        read, keep_close, data = (cgutils.int32_t(flag) for flag in (0, 3, 1))
        builder.call(function, [pointer, read, keep_close, data])
        return context.get_dummy_value()

    return types.none(array, types.intp), generate


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    """Give the position of the lowest set bit of a word that is not zero."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], cgutils.true_bit)

    return types.int64(types.int64), generate


@intrinsic
def count_bits(_: Any, word: Any) -> Any:
    """Count the set bits of a word."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ctpop(args[0])

    return types.int64(types.int64), generate


@intrinsic
def scramble(_: Any, key: Any) -> Any:
    """Map an integer to 63 well-mixed bits, by the SplitMix64 finaliser.

    Kernels draw random numbers as ``scramble(seed + counter)``, which no thread order affects.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        word = ir.IntType(64)
        z = builder.add(args[0], word(0x9E3779B97F4A7C15))
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
            z = builder.mul(builder.xor(z, builder.lshr(z, word(shift))), word(factor))
        return builder.lshr(builder.xor(z, builder.lshr(z, word(31))), word(1))

    return types.int64(types.int64), generate


def _pointer_to(element: Any) -> Callable[..., Any]:
    def typer(_: Any, address: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return builder.inttoptr(args[0], context.get_value_type(signature.return_type))

        return types.CPointer(element)(types.int64), generate

    return intrinsic(typer)


# Each turns an address into a pointer that can be indexed.
words_at = _pointer_to(types.int64)
vertices_at = _pointer_to(types.int32)
bytes_at = _pointer_to(types.uint8)


@intrinsic
def element_pointer(_: Any, array: Any, index: Any) -> Any:
    """Point at an element of a contiguous array, counting through all its dimensions."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _element(context, builder, signature, args)

    return types.CPointer(array.dtype)(array, types.intp), generate
