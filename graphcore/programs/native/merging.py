"""Code that merges one message into a total."""

import functools
from typing import Any

import numpy as np
from numba.core import cgutils

from graphcore.errors import InputTypeError
from graphcore.programs.call_sites import error_at
from graphcore.programs.merges import Merge, empty_value
from graphcore.programs.native.capture import Captured, as_function
from graphcore.programs.native.compiler import REMEMBERED, Compiled
from graphcore.programs.native.packing import (
    copy_words,
    load_scalar,
    packed,
    scratch_copy,
    shape_of_type,
    store_scalar,
    type_of,
    word,
)
from graphcore.programs.native.text import WORD, compare_texts
from graphcore.programs.shapes import (
    BOOL,
    DTYPES,
    INT,
    TEXT,
    Group,
    Scalar,
    Shape,
    Vector,
    leaves,
    mapped,
    placed,
    unify,
)

Frozen = str | tuple[str, ...] | Captured


def freeze_merge(merge: Merge) -> Frozen:
    """Give a merge in a form that can be a key."""
    return Captured(as_function(merge, 2, "merge")) if callable(merge) else merge


def result_shape(function: Compiled, known: Shape | None, what: str) -> Shape:
    """Widen a shape to hold what a function returns."""
    try:
        return unify(known, shape_of_type(function.returns, what), what)
    except InputTypeError as error:
        raise error_at(function.site, str(error)) from None


class Merger:
    """A merge for messages of some shape, which it may have widened.

    Attributes
    ----------
    identity : int or None
        The word that an empty total can start as, if the merge is that simple.
    """

    def __init__(self, merge: Frozen, shape: Shape) -> None:
        self._rule: Any = merge
        self.identity = None
        if isinstance(merge, Captured):
            while True:
                self._rule = Compiled(merge, [type_of(shape, writable=True)] * 2)
                shape, narrower = result_shape(self._rule, shape, "the merged message"), shape
                if shape == narrower:
                    break
        else:
            shape = _fitted(merge, shape)
            if isinstance(shape, Scalar) and shape != TEXT:
                self.identity = int(
                    np.array(empty_value(merge, shape.kind), DTYPES[shape.kind]).view(np.int64)
                )
        self.shape = shape

    def merge(self, context: Any, builder: Any, total: Any, message: Any) -> None:
        """Generate ``total = merge(total, message)``."""
        if not isinstance(self._rule, Compiled):
            _merge_by_name(context, builder, self._rule, self.shape, total, message)
            return
        values = [
            scratch_copy(context, builder, self.shape, pointer) for pointer in (total, message)
        ]
        with self._rule.call(context, builder, values) as result:
            merged = packed(context, builder, self.shape, self._rule.returns, result)
        copy_words(builder, merged, total, self.shape.words)

    def fold(self, context: Any, builder: Any, total: Any, filled: Any, message: Any) -> None:
        """Generate the same for a total that may be empty, as the byte at `filled` tells."""
        with builder.if_else(
            builder.icmp_signed("!=", builder.load(filled), cgutils.int8_t(0))
        ) as (again, first):
            with again:
                self.merge(context, builder, total, message)
            with first:
                copy_words(builder, message, total, self.shape.words)
                builder.store(cgutils.int8_t(1), filled)


merger_for = functools.lru_cache(REMEMBERED)(Merger)


def _fitted(rule: Any, shape: Shape) -> Shape:
    """Check that a named merge suits a shape, and widen truth values that are to be counted."""
    if isinstance(rule, tuple):
        if not isinstance(shape, Group) or len(rule) != len(shape.items):
            raise InputTypeError(f"merge has {len(rule)} rules, but the message is {shape}")
        return Group(tuple(map(_fitted, rule, shape.items)), shape.names)
    found = [leaf for leaf, _ in leaves(shape)]
    compared = rule in ("min", "max") and isinstance(shape, Group)
    if (
        (rule == "sum" and TEXT in found)
        or (rule in ("any", "all") and set(found) != {BOOL})
        or (compared and any(isinstance(leaf, Vector) for leaf in found))
    ):
        raise InputTypeError(f"{rule!r} cannot merge messages that are {shape}")
    return mapped(shape, lambda leaf: INT if leaf == BOOL else leaf) if rule == "sum" else shape


def _is_less(context: Any, builder: Any, kind: str, a: Any, b: Any) -> Any:
    if kind == "text":
        return builder.icmp_signed("<", compare_texts(context, builder, a, b), WORD(0))
    compare = {"float": builder.fcmp_ordered, "int": builder.icmp_signed}.get(
        kind, builder.icmp_unsigned
    )
    return compare("<", a, b)


def _merge_by_name(
    context: Any, builder: Any, rule: Any, shape: Shape, total: Any, message: Any
) -> None:
    if isinstance(shape, Group) and rule in ("min", "max"):
        # As Python compares tuples: the first item that differs decides.
        wins, pair = cgutils.false_bit, (message, total) if rule == "min" else (total, message)
        for leaf, start in reversed(list(leaves(shape))):
            a, b = (load_scalar(context, builder, leaf.kind, word(builder, p, start)) for p in pair)
            less, more = (_is_less(context, builder, leaf.kind, *both) for both in ((a, b), (b, a)))
            wins = builder.or_(less, builder.and_(builder.not_(more), wins))
        with builder.if_then(wins):
            copy_words(builder, message, total, shape.words)
    elif isinstance(shape, Group):
        rules = rule if isinstance(rule, tuple) else (rule,) * len(shape.items)
        for own, (item, start) in zip(rules, placed(shape), strict=True):
            _merge_by_name(
                context,
                builder,
                own,
                item,
                word(builder, total, start),
                word(builder, message, start),
            )
    elif isinstance(shape, Vector):
        with cgutils.for_range(builder, WORD(shape.words)) as loop:
            ends = (word(builder, pointer, loop.index) for pointer in (total, message))
            _merge_by_name(context, builder, rule, Scalar(shape.kind), *ends)
    elif isinstance(shape, Scalar):
        a, b = (load_scalar(context, builder, shape.kind, pointer) for pointer in (total, message))
        store_scalar(builder, _merged_scalar(context, builder, rule, shape.kind, a, b), total)


def _merged_scalar(context: Any, builder: Any, rule: str, kind: str, a: Any, b: Any) -> Any:
    if rule == "sum":
        return builder.fadd(a, b) if kind == "float" else builder.add(a, b)
    wins = _is_less(context, builder, kind, *((b, a) if rule in ("min", "all") else (a, b)))
    # As in NumPy, NaN wins.
    return builder.select(
        builder.or_(wins, builder.fcmp_unordered("uno", b, b)) if kind == "float" else wins, b, a
    )
