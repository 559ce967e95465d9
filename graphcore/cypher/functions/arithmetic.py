"""The operators ``+ - * / % ^``. Integers that overflow are an error; floats follow IEEE 754."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from graphcore.cypher import budget
from graphcore.cypher.functions.table import Vector, define, either, extremes, on_series
from graphcore.cypher.values.arrays import filled
from graphcore.cypher.values.columns import NUMBERS, Column, Constant, Lists, Typed, from_array
from graphcore.cypher.values.durations import DAY, Duration, truncated
from graphcore.cypher.values.instants import Instant
from graphcore.cypher.values.joining import end_to_end, lists_of
from graphcore.cypher.values.kinds import (
    ANY,
    DURATION,
    FLOAT,
    INSTANT,
    LEAST_INTEGER,
    MOST_INTEGER,
    NUMBER,
    NUMBER_CLASSES,
    kind_of,
)
from graphcore.cypher.values.natives import NANOS_OF_UNIT
from graphcore.cypher.values.spelling import spelled
from graphcore.errors import QueryArithmeticError, QueryTypeError

# A shift by more than this could leave the range of a series of nanoseconds.
_MOST_SHIFT = 36_500 * DAY


def in_range(number: Any) -> Any:
    """Refuse an integer beyond 64 bits."""
    if type(number) is int and not LEAST_INTEGER <= number <= MOST_INTEGER:
        raise QueryArithmeticError(
            f"{number} does not fit in 64 bits; use toFloat()", "IntegerOverflow"
        )
    return number


def by_ieee(function: Callable[..., Any]) -> Callable[..., float]:
    """Make a function of NumPy's take and give floats, with infinities and NaN for errors."""

    def scalar(*numbers: float) -> float:
        with np.errstate(all="ignore"):
            return float(function(*map(float, numbers)))

    return scalar


def on_arrays(function: Callable[..., Any], dtype: Any = np.float64) -> Callable[..., pl.Series]:
    """Make a function of NumPy's take series of numbers, which may have nulls."""

    def compute(*series: pl.Series) -> pl.Series:
        arrays = [filled(own, 1) for own in series]
        with np.errstate(all="ignore"):
            result = function(*(array.astype(dtype, copy=False) for array in arrays))
        present = np.ones(len(result), bool)
        for own in series:
            present &= Typed(own).present() if own.has_nulls() else True
        return from_array(result, present).series

    return compute


def _mismatch(sign: str, a: Any, b: Any) -> QueryTypeError:
    return QueryTypeError(
        f"{sign} cannot take {kind_of(a)} and {kind_of(b)}: "
        f"{spelled(a):.40} {sign} {spelled(b):.40}",
        "InvalidArgumentType",
    )


def add(a: Any, b: Any) -> Any:
    """Add numbers or times, or join strings or lists."""
    if type(a) in NUMBER_CLASSES and type(b) in NUMBER_CLASSES:
        return in_range(a + b)
    if type(a) is list or type(b) is list:
        return (a if type(a) is list else [a]) + (b if type(b) is list else [b])
    if {type(a), type(b)} <= {str, *NUMBER_CLASSES}:
        a, b = (own if type(own) is str else spelled(own) for own in (a, b))
        budget.check(len(a) + len(b))
        return a + b
    if type(b) is Duration and type(a) in (Instant, Duration):
        return a + b
    if type(a) is Duration and type(b) is Instant:
        return b + a
    raise _mismatch("+", a, b)


def _subtract(a: Any, b: Any) -> Any:
    if type(a) in NUMBER_CLASSES and type(b) in NUMBER_CLASSES:
        return in_range(a - b)
    if type(b) is Duration and type(a) in (Instant, Duration):
        return a + -b
    error = _mismatch("-", a, b)
    advice = "; use duration.between()" if type(a) is type(b) is Instant else ""
    raise QueryTypeError(error.args[0] + advice, error.detail)


def _multiply(a: Any, b: Any) -> Any:
    if type(a) is Duration or type(b) is Duration:
        if type(a) is type(b):
            raise _mismatch("*", a, b)
        return a.scaled(b) if type(a) is Duration else b.scaled(a)
    return in_range(a * b)


def _divisor(number: Any) -> Any:
    if number == 0:
        raise QueryArithmeticError("division by zero; guard it with CASE", "DivisionByZero")
    return number


def divide(a: Any, b: Any) -> Any:
    """Divide. Two integers give an integer, rounded toward zero."""
    if type(a) is Duration:
        return a.scaled(1, _divisor(b))
    if type(a) is type(b) is int:
        return in_range(truncated(a, _divisor(b)))
    return a / b if b else by_ieee(np.divide)(a, b)


def _remainder(a: Any, b: Any) -> Any:
    if type(a) is type(b) is int:
        return a - b * truncated(a, _divisor(b))
    return by_ieee(np.fmod)(a, b)


def _without_overflow(operation: Callable[[Any, Any], Any]) -> Vector:
    def compute(a: pl.Series, b: pl.Series) -> Any:
        if a.dtype != b.dtype:
            return operation(a.cast(pl.Float64), b.cast(pl.Float64))
        if a.dtype == pl.Int64:
            corners = [operation(x, y) for x in extremes(a) for y in extremes(b)]
            if min(corners) < LEAST_INTEGER or max(corners) > MOST_INTEGER:
                return None
        return operation(a, b)

    return on_series(compute, NUMBERS, NUMBERS)


def _dividing(of_integers: Callable[..., Any], of_floats: Callable[..., Any]) -> Vector:
    def compute(a: pl.Series, b: pl.Series) -> pl.Series | None:
        if pl.Float64 in (a.dtype, b.dtype):
            return on_arrays(of_floats)(a, b)
        if (b == 0).any() or a.min() == LEAST_INTEGER:
            return None
        return on_arrays(of_integers, np.int64)(a, b)

    return on_series(compute, NUMBERS, NUMBERS)


def _joined_text(a: pl.Series, b: pl.Series) -> pl.Series | None:
    if pl.String not in (a.dtype, b.dtype):
        return None
    a, b = a.cast(pl.String), b.cast(pl.String)
    longest = sum(extremes(own.str.len_bytes())[1] if len(own) == 1 else 0 for own in (a, b))
    budget.check(a.estimated_size() + b.estimated_size() + longest * max(len(a), len(b)))
    return a + b


def _joined_lists(a: Column, b: Column) -> Column | None:
    if not any(isinstance(own, Lists) for own in (a, b)) or not all(
        isinstance(own, Lists | Typed | Constant) for own in (a, b)
    ):
        return None
    parts = [
        own if isinstance(own, Lists) else lists_of([own], len(own)).masked(own.present())
        for own in (a, b)
    ]
    return end_to_end(parts)


def _shifted(sign: int) -> Vector:
    """Make the vector form of adding a fixed amount, where no month or zone makes it vary."""

    def vector(moments: Column, amount: Column) -> Column | None:
        if not (isinstance(moments, Typed) and isinstance(amount, Constant)):
            return None
        by, dtype = amount.value, moments.series.dtype
        if (
            not isinstance(by, Duration)
            or by.months
            or abs(by.days * DAY) + abs(by.nanos) > _MOST_SHIFT
        ):
            return None
        if dtype == pl.Date:
            step = by.days + truncated(by.nanos, DAY)
        elif isinstance(dtype, pl.Datetime) and not (
            by.days and dtype.time_zone not in (None, "UTC")
        ):
            step, rest = divmod(by.days * DAY + by.nanos, NANOS_OF_UNIT[dtype.time_unit])
            if (
                rest
                or max(map(abs, extremes(moments.series.to_physical()))) + abs(step) > MOST_INTEGER
            ):
                return None
        else:
            return None
        return Typed((moments.series.to_physical() + sign * step).cast(dtype))

    return vector


_TEXT_OR_INTEGER = (pl.String, pl.Int64)
_AMOUNT = NUMBER | DURATION
_sum = either(
    _without_overflow(operator.add),
    on_series(_joined_text, _TEXT_OR_INTEGER, _TEXT_OR_INTEGER),
    _joined_lists,
    _shifted(1),
)
define("+", (ANY, ANY), ANY, add, _sum)
define(
    "-",
    (_AMOUNT | INSTANT, _AMOUNT | INSTANT),
    _AMOUNT | INSTANT,
    _subtract,
    either(_without_overflow(operator.sub), _shifted(-1)),
)
define("*", (_AMOUNT, _AMOUNT), _AMOUNT, _multiply, _without_overflow(operator.mul))
define(
    "/",
    (_AMOUNT, NUMBER),
    _AMOUNT,
    divide,
    _dividing(lambda a, b: (a - np.fmod(a, b)) // b, np.divide),
)
define("%", (NUMBER, NUMBER), NUMBER, _remainder, _dividing(np.fmod, np.fmod))
define(
    "^",
    (NUMBER, NUMBER),
    FLOAT,
    by_ieee(np.power),
    on_series(on_arrays(np.power), NUMBERS, NUMBERS),
)
define(
    "MINUS",
    _AMOUNT,
    _AMOUNT,
    lambda a: in_range(-a),
    on_series(lambda a: None if a.min() == LEAST_INTEGER else -a, NUMBERS),
)
define("PLUS", _AMOUNT, _AMOUNT, lambda a: a, on_series(lambda a: a, NUMBERS))
