"""Comparisons, membership, tests for null, and three-valued logic."""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from graphcore.cypher import budget
from graphcore.cypher.functions.table import (
    FUNCTIONS,
    Vector,
    apply,
    define,
    either,
    extremes,
    on_series,
    series_of,
)
from graphcore.cypher.values.arrays import filled
from graphcore.cypher.values.columns import (
    Column,
    Constant,
    Elements,
    Lists,
    Plain,
    Typed,
    array_of,
    from_array,
    marks,
    repeated,
)
from graphcore.cypher.values.comparing import all_true, compare, equals, negated
from graphcore.cypher.values.instants import Instant
from graphcore.cypher.values.kinds import ANY, BOOLEAN, LIST, MOST_EXACT_FLOAT
from graphcore.cypher.values.natives import NANOS_OF_UNIT
from graphcore.graph.schema import type_name
from graphcore.kernels.arrays import Array

Comparison = Callable[[Any, Any], Any]

# Comparing with each of so many items is quicker than hashing.
_FEW_ITEMS = 8


def _alike(a: pl.Series, b: pl.Series) -> tuple[pl.Series, pl.Series] | None:
    """Bring two series to one type, if their values compare and that changes none of them."""
    if a.dtype == b.dtype:
        return None if a.dtype in (pl.Null, pl.Duration) else (a, b)
    if {a.dtype, b.dtype} == {pl.Int64(), pl.Float64()}:
        low, high = extremes(a if a.dtype == pl.Int64 else b)
        return (
            (a.cast(pl.Float64), b.cast(pl.Float64))
            if max(-low, high) <= MOST_EXACT_FLOAT
            else None
        )
    match a.dtype, b.dtype:
        case pl.Datetime(time_zone=one), pl.Datetime(time_zone=other) if bool(one) == bool(other):
            return _in_nanos(a), _in_nanos(b)
    return None


def _in_nanos(times: pl.Series) -> pl.Series:
    unit = NANOS_OF_UNIT[getattr(times.dtype, "time_unit", "ns")]
    return times.cast(pl.Int64).cast(pl.Int128) * pl.Series([unit], dtype=pl.Int128)


def _comparable(column: Column) -> pl.Series | None:
    if (
        isinstance(column, Constant)
        and isinstance(own := column.value, Instant)
        and own.form == "datetime"
    ):
        column = Constant(Instant.at(own.utc_nanos), 1)
    return series_of(column)


def _family(series: pl.Series) -> str:
    return "NUMBER" if series.dtype.is_numeric() else type_name(series.dtype)


def _is_exact(a: Array, b: Array) -> bool:
    """Tell whether NumPy compares two arrays as Cypher does."""
    if {a.dtype.kind, b.dtype.kind} != {"i", "f"}:
        return a.dtype == b.dtype
    integers = a if a.dtype.kind == "i" else b
    return max(-int(integers.min(initial=0)), int(integers.max(initial=0))) <= MOST_EXACT_FLOAT


def _of_series(comparison: Comparison) -> Vector:
    def vector(left: Column, right: Column) -> Column | None:
        x, y = array_of(left), array_of(right)
        if x is not None and y is not None and len(left) in (len(x), len(y)) and _is_exact(x, y):
            return Plain(comparison(x, y))
        a, b = _comparable(left), _comparable(right)
        if a is not None and b is not None and len(types := {_family(a), _family(b)} - {"ANY"}) > 1:
            budget.warn(
                f"a {' and a '.join(sorted(types))} are never equal and have no order; convert one"
            )
            is_test = comparison in (operator.eq, operator.ne)
            return from_array(
                np.full(len(left), comparison is operator.ne),
                left.present() & right.present() & is_test,
            )
        if a is None or b is None or not len(left) or not (pair := _alike(a, b)):
            return None if len(left) else from_array(np.empty(0, bool))
        answers = comparison(*pair)
        # Polars sorts NaN above all numbers, but in Cypher it is neither above, below nor equal.
        if pair[0].dtype == pl.Float64 and any(math.isnan(own.sum()) for own in pair):
            is_nan = (pair[0].is_nan() | pair[1].is_nan()) & answers.is_not_null()
            answers = answers | is_nan if comparison is operator.ne else answers & ~is_nan
        return Typed(answers) if len(answers) == len(left) else None

    return vector


def _of_elements(comparison: Comparison) -> Vector:
    def vector(a: Column, b: Column) -> Column | None:
        if isinstance(a, Elements) and isinstance(b, Elements) and a.table is b.table:
            return from_array(comparison(a.positions, b.positions), a.present() & b.present())
        return None

    return vector


def _ordering(comparison: Comparison) -> Comparison:
    return lambda a, b: None if (sign := compare(a, b)) is None else comparison(sign, 0)


for _sign, _comparison in {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}.items():
    define(_sign, (ANY, ANY), BOOLEAN, _ordering(_comparison), _of_series(_comparison))
define("=", (ANY, ANY), BOOLEAN, equals, either(_of_elements(operator.eq), _of_series(operator.eq)))
define(
    "<>",
    (ANY, ANY),
    BOOLEAN,
    lambda a, b: negated(equals(a, b)),
    either(_of_elements(operator.ne), _of_series(operator.ne)),
)


def _is_in(value: Any, items: list[Any] | None) -> bool | None:
    if items is None:
        return None
    return negated(all_true(negated(equals(value, item)) for item in items))


def count_answers(answers: Column, owners: Any, size: int) -> tuple[Any, Any]:
    """Count, for each list, the items for which a test is true, and those for which it is null."""
    trues, nulls = owners[marks(answers)], owners[~answers.present()]
    return np.bincount(trues, minlength=size), np.bincount(nulls, minlength=size)


def _in_lists(values: Column, lists: Column) -> Column | None:
    if not isinstance(lists, Lists):
        return None
    if (
        lists.is_uniform
        and (found := _in_one_list(values, lists.take(np.zeros(1, int)).flat())) is not None
    ):
        return found
    # Rows may share their items, and listing those for each row could take far more memory.
    if lists.sizes.sum() > 64 * max(len(lists), len(lists.items)):
        return None
    owners = lists.owners()
    answers = apply(FUNCTIONS["="], [values.take(owners), lists.flat()], len(owners))
    trues, nulls = count_answers(answers, owners, len(lists))
    return from_array(trues > 0, ((trues > 0) | (nulls == 0)) & lists.present())


def _in_one_list(values: Column, items: Column) -> Column | None:
    if not len(items):
        return Constant(False, len(values))
    if len(items) <= _FEW_ITEMS:
        tests = (
            apply(FUNCTIONS["="], [values, repeated(value, len(values))], len(values))
            for value in items.values()
        )
        return functools.reduce(lambda a, b: apply(FUNCTIONS["OR"], [a, b], len(values)), tests)
    if isinstance(values, Elements) and isinstance(items, Elements) and values.table is items.table:
        found = np.isin(values.positions, items.positions)
    elif (
        isinstance(values, Typed)
        and isinstance(items, Typed)
        and (pair := _alike(values.series, items.series))
    ):
        wanted = pair[1].drop_nans() if pair[1].dtype == pl.Float64 else pair[1]
        found = filled(pair[0].is_in(wanted.implode()), False)
    else:
        return None
    return from_array(found, values.present() & (found | items.present().all()))


define("IN", (ANY, LIST), BOOLEAN, _is_in, _in_lists, sees_null=True)
define(
    "IS NULL", ANY, BOOLEAN, lambda a: a is None, lambda a: from_array(~a.present()), sees_null=True
)
for _name in ("IS NOT NULL", "exists"):
    define(
        _name,
        ANY,
        BOOLEAN,
        lambda a: a is not None,
        lambda a: from_array(a.present()),
        sees_null=True,
    )


def _logic(operation: Comparison) -> Vector:
    truths = (pl.Boolean, pl.Null)
    return either(
        lambda a, b: Plain(operation(a.array, b.array)) if _are_plain_truths(a, b) else None,
        on_series(lambda a, b: operation(a.cast(pl.Boolean), b.cast(pl.Boolean)), truths, truths),
    )


def _are_plain_truths(*columns: Column) -> bool:
    return all(isinstance(column, Plain) and column.array.dtype == bool for column in columns)


_negation = either(
    lambda a: Plain(~a.array) if _are_plain_truths(a) else None,
    on_series(operator.invert, pl.Boolean),
)
_TWO = (BOOLEAN, BOOLEAN)
define("NOT", BOOLEAN, BOOLEAN, operator.not_, _negation)
define("AND", _TWO, BOOLEAN, lambda a, b: all_true((a, b)), _logic(operator.and_), sees_null=True)
define(
    "OR",
    _TWO,
    BOOLEAN,
    lambda a, b: negated(all_true((negated(a), negated(b)))),
    _logic(operator.or_),
    sees_null=True,
)
define("XOR", _TWO, BOOLEAN, operator.ne, _logic(operator.ne))
