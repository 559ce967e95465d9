"""Giving a type to a column of text cells. A type is chosen only if every cell has it."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from graphcore.errors import InputError
from graphcore.io.dates import as_iso, is_day_first

NULL_MARK = "\\N"
# These mean "missing" among numbers, dates or truth values. Among words they are words.
_MISSING_WORDS = ("na", "n/a", "#n/a", "null", "none", "nan")
_SAMPLE = 1000
# The types that GraphML, GEXF and Neo4j declare, all by Java's names.
JAVA_TYPES: dict[str, pl.DataType] = {"boolean": pl.Boolean()}
JAVA_TYPES |= dict.fromkeys(("int", "integer", "long", "short", "byte"), pl.Int64())
JAVA_TYPES |= dict.fromkeys(("float", "double"), pl.Float64())
_LEADING_ZERO = r"^[+-]?0\d"
_WHOLE = r"^[+-]?\d+$"
# Digits grouped in threes, by the decimal mark that goes with them.
_GROUPED = {
    ".": r"^[+-]?[1-9]\d{0,2}([,' \x{a0}\x{202f}]\d{3})+(\.\d*)?$",
    ",": r"^[+-]?[1-9]\d{0,2}([.' \x{a0}\x{202f}]\d{3})+(,\d*)?$",
}
_ISO_DATE = r"^\d{4}-\d\d-\d\d"


def _prints_otherwise(text: pl.Expr) -> pl.Expr:
    # Polars also takes a plus sign, leading zeros and "-0". All sort below "1", as does "-".
    return (text < "1") & (text != "0") & ((text >= "0") | (text < "-1"))


def exact_integers(cells: pl.DataFrame) -> list[pl.Series | None]:
    """Give each column as 64-bit integers, or None unless all print back as they were written."""
    text = pl.all()
    parsed = cells.select(
        text.cast(pl.Int64, strict=False), _prints_otherwise(text).any().name.suffix("?")
    )
    found: list[pl.Series | None] = []
    for column in cells:
        numbers = parsed[column.name]
        if numbers.null_count() > column.null_count():
            fits = column.head(_SAMPLE).cast(pl.UInt64, strict=False).null_count() == 0
            numbers = column.cast(pl.UInt64, strict=False) if fits else numbers
        exact = numbers.null_count() == column.null_count()
        found.append(numbers if exact and not parsed[column.name + "?"].any() else None)
    return found


def to_one_type(columns: Sequence[pl.Series]) -> list[pl.Series]:
    """Make columns that `exact_integers` saw all integers of one type, or else text again."""
    types = {column.dtype for column in columns if len(column)}
    if len(types) <= 1:
        return list(columns)
    negative = any(column.dtype.is_signed_integer() and (column < 0).any() for column in columns)
    widest = pl.UInt64 if pl.UInt64 in types else pl.Int64
    dtype = pl.String if pl.String in types or (negative and widest == pl.UInt64) else widest
    return [column.cast(dtype) for column in columns]


def typed(
    column: pl.Series,
    decimal: str | None,
    where: str,
    *,
    numeric: bool = False,
    day_first: bool | None = None,
) -> pl.Series:
    """Convert text to integers, floats, truth values or dates, where all of it converts.

    Codes such as ``007`` stay text unless the column is known to be `numeric`.
    """
    may_be_whole = (
        len(column) <= _SAMPLE or exact_integers(column.head(_SAMPLE).to_frame())[0] is not None
    )
    (integers,) = exact_integers(column.to_frame()) if may_be_whole else [None]
    if integers is not None and column.null_count() < len(column):
        return integers
    column = column.replace(NULL_MARK, None) if (column == NULL_MARK).any() else column
    # Most text columns are told apart on a sample, at no cost.
    sample = column.drop_nulls().head(_SAMPLE)
    if sample.is_empty():
        return column
    converted = (
        None if _convert(sample, decimal, numeric) is None else _convert(column, decimal, numeric)
    )
    if converted is None:
        return _spelled_dates(column, sample, where, day_first)
    if converted.null_count() == len(column):
        return column
    if decimal is None and converted.dtype.is_numeric() and _could_be_either(column):
        if not numeric:
            return column
        example = column.filter(column.str.contains(","))[0]
        raise InputError(
            f"{where}: in the column {column.name!r}, {example!r} could "
            "have a decimal comma or a thousands separator; pass decimal=',' or decimal='.'"
        )
    return converted


def _spelled_dates(
    column: pl.Series, sample: pl.Series, where: str, day_first: bool | None
) -> pl.Series:
    """Give dates if all cells are, in one of the usual spellings, and otherwise the text."""
    sample = sample.filter(~is_missing(sample))
    if (tried := as_iso(sample, True)) is None or tried.null_count():
        return column
    filled = column.set(is_missing(column), None)
    spelled = as_iso(filled, is_day_first(filled, where) if day_first is None else day_first)
    is_whole = spelled is not None and spelled.null_count() == filled.null_count()
    dates = _dates(spelled) if is_whole and spelled is not None else None
    return column if dates is None else dates


def as_type(
    column: pl.Series,
    dtype: pl.DataType,
    decimal: str,
    *,
    exact: bool,
    day_first: bool | None = None,
) -> pl.Series:
    """Convert text to a given type, with nulls for the cells that are not of it.

    `exact` integers must print back as they were written.
    """
    if dtype == pl.Boolean:
        words = {"true": True, "false": False, "1": True, "0": False}
        return column.str.to_lowercase().replace_strict(words, default=None, return_dtype=dtype)
    if dtype in (pl.Datetime, pl.Date):
        is_iso = column.str.contains(_ISO_DATE).fill_null(False)
        dates = column.set(~is_iso, None)
        if (
            not is_iso.all()
            and (others := as_iso(column.set(is_iso | is_missing(column), None), day_first))
            is not None
        ):
            dates = dates.fill_null(others)
        return _dates_of_type(dates, dtype)
    numbers = _with_decimal_point(column, ",") if decimal == "," and dtype.is_float() else column
    values = numbers.cast(dtype, strict=False)
    if exact and dtype.is_integer():
        odd = column.to_frame().select(_prints_otherwise(pl.first())).to_series()
        return values.set(odd.fill_null(False), None) if odd.any() else values
    if dtype.is_numeric() and values.null_count() > column.null_count():
        return _with_decimal_point(column, decimal).cast(dtype, strict=False)
    return values


def _dates_of_type(column: pl.Series, dtype: pl.DataType) -> pl.Series:
    """Read each cell by its own spelling, since a stream's first cell says nothing of the next."""
    zone, text = getattr(dtype, "time_zone", None), pl.first().str.replace(" ", "T", literal=True)
    spellings = ("%Y-%m-%dT%H:%M:%S%.f", "%Y-%m-%dT%H:%M", "%Y-%m-%d")
    if dtype == pl.Date:
        return column.str.to_date(spellings[-1], strict=False)
    unit: Any = getattr(dtype, "time_unit", "us")
    readings = [text.str.to_datetime(each, time_unit=unit, strict=False) for each in spellings]
    if zone is not None:
        readings = [
            r.dt.replace_time_zone(zone, ambiguous="null", non_existent="null") for r in readings
        ]
        offset = (
            text.str.to_datetime(f"{each}%#z", time_unit=unit, strict=False)
            for each in spellings[:2]
        )
        readings += [reading.dt.convert_time_zone(zone) for reading in offset]
    return column.to_frame().select(pl.coalesce(readings).alias(column.name)).to_series()


def is_missing(column: pl.Series) -> pl.Series:
    """Mark the cells that mean "missing" where a number, date or truth value belongs."""
    return column.str.to_lowercase().is_in([*_MISSING_WORDS, NULL_MARK.lower(), ""]).fill_null(True)


def _convert(column: pl.Series, decimal: str | None, numeric: bool) -> pl.Series | None:
    if decimal != "," and (numbers := _numbers(column, numeric)) is not None:
        return numbers
    lowered = column.str.to_lowercase()
    column = column.set(lowered.is_in(_MISSING_WORDS).fill_null(False), None)
    for mark in decimal or ".,":
        if (numbers := _numbers(_with_decimal_point(column, mark), numeric)) is not None:
            return numbers
    if lowered.filter(column.is_not_null()).is_in(("true", "false")).all():
        return column.str.to_lowercase() == "true"
    if column.str.contains(_ISO_DATE).all():
        return _dates(column)
    return None


def _numbers(column: pl.Series, numeric: bool) -> pl.Series | None:
    floats = column.cast(pl.Float64, strict=False)
    if floats.null_count() > column.null_count():
        return None
    if not numeric and column.str.contains(_LEADING_ZERO).any():
        return None
    if not (column.head(_SAMPLE).str.contains(_WHOLE).all() and column.str.contains(_WHOLE).all()):
        return floats
    integers = column.cast(pl.Int64, strict=False)
    # Whole numbers past 64 bits are codes, whose last digits a float would lose.
    return integers if integers.null_count() == column.null_count() else floats if numeric else None


def _with_decimal_point(column: pl.Series, mark: str) -> pl.Series:
    cell = pl.first().str.replace("\u2212", "-", literal=True)
    ungrouped = cell.str.replace_all(rf"[^\d+\-{mark}]", "")
    cell = pl.when(cell.str.contains(_GROUPED[mark])).then(ungrouped).otherwise(cell)
    # Swapping the marks makes a point that is left over under a decimal comma fail to parse.
    swapped = cell.str.replace_many([",", "."], [".", ","]) if mark == "," else cell
    return column.to_frame().select(swapped).to_series()


def _could_be_either(column: pl.Series) -> bool:
    """Tell whether there are cells such as ``1,234``, and none that says what the comma is."""

    def is_silent(cells: pl.Series) -> bool:
        marked = cells.filter(cells.str.contains("[.,]"))
        return bool(marked.str.contains(r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$").all())

    has_commas = is_silent(column.head(_SAMPLE)) and column.str.contains(",", literal=True).any()
    return bool(has_commas) and is_silent(column)


def _dates(column: pl.Series) -> pl.Series | None:
    try:
        if (column.str.len_bytes() == len("2000-01-01")).all():
            return column.str.to_date("%Y-%m-%d")
        return column.str.to_datetime()
    except pl.exceptions.PolarsError:
        return None
