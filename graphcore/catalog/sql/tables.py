"""What the loader asks of a database or a folder, and checking columns against declared types."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import polars as pl

from graphcore.cypher.advice import nearest
from graphcore.errors import InputError, UnknownColumnError
from graphcore.graph.schema import type_name
from graphcore.io.cells import as_type, is_missing, typed
from graphcore.io.dates import is_day_first

# The columns to read, each with the type that it should have if that is known.
Wanted = Mapping[str, pl.DataType | None]


class Fetched(NamedTuple):
    """Columns under the names that were asked. The `loose` ones spell their values as they can."""

    frame: pl.DataFrame
    loose: frozenset[str] = frozenset()


class Tables(ABC):
    """The tables of one place, all as they were at one moment."""

    @abstractmethod
    def read(self, schema: str | None, table: str, wanted: Wanted) -> Fetched:
        """Read some columns of a table or a view."""


def spellings(
    wanted: Wanted, present: Sequence[str], table: str, fold: Callable[[str], str] = str
) -> dict[str, str]:
    """Give the table's own name for each column: the same, or one that it `fold`s to.

    With `str.casefold`, case is ignored on both sides.
    """
    found = {}
    for name in wanted:
        if name in present:
            alike = [name]
        elif fold is str.casefold:
            alike = [column for column in present if fold(column) == fold(name)]
        else:
            alike = [column for column in present if column == fold(name)]
        if len(alike) != 1:
            advice = nearest(name, present) or f"; it has {', '.join(present) or 'none'}"
            raise UnknownColumnError(f"the table {table} has no column {name}{advice}")
        found[name] = alike[0]
    return found


def conformed(column: pl.Series, dtype: pl.DataType, *, is_loose: bool) -> pl.Series | None:
    """Convert a column, with nulls for values that do not fit. Give None if its type does not."""
    own = column.dtype
    if column.null_count() == len(column):
        return pl.Series(column.name, dtype=dtype).clear(len(column))
    if isinstance(own, pl.List | pl.Array) and isinstance(dtype, pl.List):
        items = column.explode(empty_as_null=False, keep_nulls=False)
        fitted = conformed(items, dtype.inner, is_loose=False)  # type: ignore[arg-type]
        return (
            None
            if fitted is None or fitted.null_count() > items.null_count()
            else column.cast(pl.List(fitted.dtype))
        )
    if type_name(own) == type_name(dtype):
        return (
            column.cast(dtype)
            if dtype == pl.Int64 and own != pl.UInt64 and own != pl.Int128
            else column
        )
    if own == pl.String and is_loose:
        return _parsed(column.str.strip_chars(), dtype)
    if own.is_numeric() and (dtype.is_numeric() or (is_loose and dtype == pl.Boolean)):
        if own.is_float() and not is_loose:
            return None
        if dtype.is_float() and not own.is_integer():
            return column.cast(dtype)
        cast = column.cast(dtype, strict=False)
        return cast.zip_with(
            (cast.cast(own, strict=False) == column).fill_null(False), cast.clear(1)
        )
    return None


def without_zero_fractions(cells: pl.Series) -> pl.Series:
    """Respell ``7.0`` as ``7``. That is how data frames save integers among nulls."""
    return cells.str.replace(r"^(-?\d{1,15})\.0+$", "${1}")


def _parsed(cells: pl.Series, dtype: pl.DataType) -> pl.Series | None:
    if dtype == pl.Time:
        return cells.str.replace(r"^(\d\d?:\d\d)$", "${1}:00").str.to_time("%T%.f", strict=False)
    if dtype.is_nested() or dtype in (pl.Binary, pl.Duration):
        return None
    cells, day_first = without_zero_fractions(cells) if dtype.is_integer() else cells, None
    with contextlib.suppress(InputError):
        day_first = is_day_first(cells, "") if dtype.is_temporal() else None
    if (
        dtype.is_float()
        and (numbers := typed(cells, None, "the table", numeric=True)).dtype.is_numeric()
    ):
        return numbers.cast(dtype)
    values = as_type(cells, dtype, ".", exact=False, day_first=day_first)
    if isinstance(dtype, pl.Decimal):
        # Polars would round away the digits that do not fit.
        rounds = cells.str.contains(rf"\.\d{{{dtype.scale}}}0*[1-9]").fill_null(False)
        return values.zip_with(~rounds, values.clear(1))
    return values


def is_empty(column: pl.Series, dtype: pl.DataType | None, *, is_loose: bool) -> pl.Series:
    """Mark the cells without a value. In loose text that stands for no text, so is NA."""
    if is_loose and column.dtype == pl.String and dtype not in (None, pl.String):
        return (is_missing(column) | (column.str.strip_chars() == "")).fill_null(True)
    return column.is_null()
