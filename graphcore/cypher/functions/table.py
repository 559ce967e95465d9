"""The table of operators and functions, and how an entry is applied to columns.

An entry's `scalar` form defines it, errors included. Its `vector` form is the same on whole
columns, and gives None for any that it cannot do exactly. Those take the scalar form, row by row.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import polars as pl

from graphcore.cypher import budget
from graphcore.cypher.values.blends import Blend, widened
from graphcore.cypher.values.columns import Column, Constant, Typed, pack, repeated
from graphcore.cypher.values.grouping import identical_rows
from graphcore.cypher.values.inspecting import is_all_null
from graphcore.cypher.values.kinds import KIND_OF_CLASS, Kind, kind_of
from graphcore.cypher.values.spelling import spelled
from graphcore.errors import QueryTypeError

Vector = Callable[..., Column | None]

_ROWS_BETWEEN_CHECKS = 1 << 8


class Function(NamedTuple):
    """An operator or a function.

    Attributes
    ----------
    takes : tuple of Kind
        The last may be left out as far as `optional` allows, or be repeated if it `repeats`.
    sees_null : bool
        Otherwise a null argument makes the result null.
    volatile : bool
        Whether each call may give another result.
    checks_types : bool
        Whether the scalar form has errors of its own for wrong types.
    """

    name: str
    takes: tuple[Kind, ...]
    gives: Kind
    scalar: Callable[..., Any]
    vector: Vector | None = None
    optional: int = 0
    repeats: bool = False
    sees_null: bool = False
    volatile: bool = False
    checks_types: bool = False

    def parameter(self, number: int) -> Kind:
        """Give the types that an argument may have."""
        return self.takes[min(number, len(self.takes) - 1)]

    @property
    def title(self) -> str:
        """The name as a message shows it."""
        return f"{self.name}()" if self.name[0].islower() else self.name


FUNCTIONS: dict[str, Function] = {}


def define(name: str, takes: Kind | tuple[Kind, ...], *rest: Any, **options: Any) -> None:
    """Add an entry. Operators are named by signs or in capitals, so no query can call them."""
    key = name.lower() if name[0].islower() else name
    FUNCTIONS[key] = Function(
        name, (takes,) if isinstance(takes, Kind) else takes, *rest, **options
    )


def wrong_type(
    title: str, wanted: object, value: Any, detail: str = "InvalidArgumentType"
) -> QueryTypeError:
    """Make the error for a value of the wrong type."""
    return QueryTypeError(
        f"{title} needs {wanted}, not {kind_of(value)}: {spelled(value):.60}", detail
    )


def apply(function: Function, arguments: Sequence[Column], size: int) -> Column:
    """Compute a function for each row."""
    is_single = size == 1 and all(isinstance(argument, Constant | Typed) for argument in arguments)
    is_constant = (
        size and not function.volatile and all(isinstance(own, Constant) for own in arguments)
    )
    if is_single or is_constant:
        given = [own.value if isinstance(own, Constant) else own.values()[0] for own in arguments]
        _check_types(function, [[own] for own in given])
        value = _call(function, given)
        # A null from a column should have the type that other rows would have.
        if is_constant or value is not None:
            return repeated(value, size)
    if any(isinstance(own, Blend) for own in arguments) and _may_widen(function, arguments):
        arguments = [widened(argument) for argument in arguments]
    if function.vector and (result := function.vector(*arguments)) is not None:
        return result
    if not function.sees_null and any(map(is_all_null, arguments)):
        return Constant(None, size)
    if (
        size > _ROWS_BETWEEN_CHECKS
        and not function.volatile
        and (same := identical_rows(arguments, size))
    ):
        firsts = same.firsts
        distinct = [argument.take(firsts) for argument in arguments]
        return apply_by_row(function, distinct, same.total).take(same.codes)
    return apply_by_row(function, arguments, size)


def _may_widen(function: Function, arguments: Sequence[Column]) -> bool:
    """Tell whether the result is the same if integers among floats are floats too."""
    if function.name in ("+", "-", "*", "/", "%"):
        return any(series_of(argument, pl.Float64) is not None for argument in arguments)
    return function.name in ("=", "<>", "<", "<=", ">", ">=") or (
        function.gives == Kind.FLOAT and function.name != "round"
    )


def apply_by_row(function: Function, arguments: Sequence[Column], size: int) -> Column:
    """Compute a function by its scalar form: the general path."""
    columns = [argument.values() for argument in arguments]
    _check_types(function, columns)
    rows, results = list(zip(*columns, strict=True)) if columns else [()] * size, []
    for first in range(0, size, _ROWS_BETWEEN_CHECKS):
        budget.check()
        results += [_call(function, row) for row in rows[first : first + _ROWS_BETWEEN_CHECKS]]
    return pack(results)


def _call(function: Function, values: Sequence[Any]) -> Any:
    return function.scalar(*values) if function.sees_null or None not in values else None


def _check_types(function: Function, columns: Sequence[list[Any]]) -> None:
    if function.checks_types:
        return
    for number, values in enumerate(columns):
        wanted = function.parameter(number)
        for kind in set(map(type, values)):
            if not KIND_OF_CLASS[kind] & wanted:
                value = next(value for value in values if type(value) is kind)
                raise wrong_type(function.title, wanted, value, "InvalidArgumentValue")


def series_of(column: Column, *dtypes: Any) -> pl.Series | None:
    """Give a column's series if it has one of some types. That of a constant has one row."""
    column = column.single if isinstance(column, Constant) else column
    if isinstance(column, Typed) and (not dtypes or isinstance(column.series.dtype, dtypes)):
        return column.series
    return None


def on_series(compute: Callable[..., pl.Series | pl.Expr | None], *wanted: Any) -> Vector:
    """Make a vector form from a function of series.

    Each of `wanted` is a Polars type or a tuple of them, or else `str` or `int` for a constant
    that is passed as it is.
    """

    def vector(*columns: Column) -> Column | None:
        given = []
        for column, own in zip(columns, wanted, strict=False):
            if own in (str, int):
                fits = isinstance(column, Constant) and type(column.value) is own
                given.append(column.value if isinstance(column, Constant) and fits else None)
            else:
                given.append(series_of(column, *own if isinstance(own, tuple) else (own,)))
        if any(own is None for own in given) or (result := compute(*given)) is None:
            return None
        result = pl.select(result).to_series() if isinstance(result, pl.Expr) else result
        size = len(columns[0])
        return Typed(result if len(result) == size else result.new_from_index(0, size))

    return vector


def either(*vectors: Vector) -> Vector:
    """Make a vector form that takes the first of several that applies."""

    def vector(*columns: Column) -> Column | None:
        results = (vector(*columns) for vector in vectors)
        return next((result for result in results if result is not None), None)

    return vector


def on_class(kind: type, compute: Callable[..., Column | None]) -> Vector:
    """Make a vector form for a first argument of one class of column."""
    return lambda first, *rest: compute(first, *rest) if isinstance(first, kind) else None


def extremes(series: pl.Series) -> tuple[Any, Any]:
    """Give the least and the greatest number, or zeros if there is none."""
    return series.min() or 0, series.max() or 0
