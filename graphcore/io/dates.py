"""The usual spellings of dates, respelled as in ISO 8601."""

import re

import polars as pl

from graphcore.errors import InputError

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_NAME = f"(?P<month>{'|'.join(_MONTHS)})" + r"(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?"
_TIME = (
    r"(?:,?[ T]+(?P<hour>\d\d?)(?P<rest>:\d\d(?::\d\d(?:\.\d+)?)?) ?(?P<half>[ap]m)?"
    r"(?P<zone> ?(?:z|[+-]\d\d:?\d\d))?)?$"
)
_DAY, _MONTH, _YEAR = r"(?P<day>\d\d?)", r"(?P<month>\d\d?)", r"(?P<year>\d{4})"
_SHORT_YEAR = r"(?P<year>\d{4}|\d\d)"
_EITHER_WAY = f"{_DAY}[/-]{_MONTH}[/-]" + _YEAR, f"{_DAY}/{_MONTH}/{_SHORT_YEAR}"
_SURE = (
    rf"{_YEAR}[/.-]{_MONTH}[/.-]{_DAY}",
    rf"{_DAY}\. ?{_MONTH}\. ?{_YEAR}",
    rf"{_DAY}\.?[ -]{_NAME}[ -]{_SHORT_YEAR}",
    f"{_NAME} {_DAY},? {_YEAR}",
)
_ANY_DATE = re.sub(r"P<\w+>", ":", f"(?i)^(?:{'|'.join((*_EITHER_WAY, *_SURE))}){_TIME}")
# Two digits below this are a year of the 2000s, as in POSIX.
_PIVOT_YEAR = 69


def _parts(column: pl.Series) -> tuple[pl.DataFrame, bool] | None:
    """Split dates by the spelling of the first, and tell whether day and month could be swapped."""
    first = column.drop_nulls().head(1)
    for spelling in (*_EITHER_WAY, *_SURE):
        pattern = f"(?i)^{spelling}{_TIME}"
        if first.str.contains(pattern).any():
            return column.str.extract_groups(pattern).struct.unnest(), spelling in _EITHER_WAY
    return None


def looks_like_dates(column: pl.Series) -> bool:
    """Tell whether there are cells, and all are spelled as dates."""
    return len(column) > 0 and column.str.contains(_ANY_DATE).all()


def is_day_first(column: pl.Series, where: str) -> bool | None:
    """Tell the order of day and month in dates such as ``31/01/2027``. None is for other text."""
    found = _parts(column)
    if found is None or not found[1] or found[0]["day"].null_count() > column.null_count():
        return None
    first, second = (found[0][name].cast(pl.Int8, strict=False) for name in ("day", "month"))
    if (first > 12).any() or (second > 12).any() or (first == second).all():
        return not (second > 12).any()
    raise InputError(
        f"{where}: in the column {column.name!r}, {column.filter(first != second)[0]!r} could have "
        "the day or the month first; pass day_first=True or day_first=False"
    )


def as_iso(column: pl.Series, day_first: bool | None) -> pl.Series | None:
    """Respell dates, with nulls for the cells that are spelled otherwise than the first."""
    if (found := _parts(column)) is None or (found[1] and day_first is None):
        return None
    swapped = found[1] and not day_first
    day, month = map(pl.col, ("month", "day") if swapped else ("day", "month"))
    month = month.str.to_lowercase().replace(_MONTHS, [str(n) for n in range(1, 13)])
    year, hour = (pl.col(name).cast(pl.Int32, strict=False) for name in ("year", "hour"))
    year = (
        pl.when(pl.col("year").str.len_bytes() > 2)
        .then(year)
        .otherwise(year + pl.when(year < _PIVOT_YEAR).then(2000).otherwise(1900))
    )
    half = pl.col("half").str.to_lowercase()
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "pm").cast(int))
    rest = pl.col("rest").str.pad_end(4, ":").str.pad_end(6, "0")
    zone = pl.col("zone").str.strip_chars().str.to_uppercase().fill_null("")
    time = pl.format("T{}{}{}", hour.cast(pl.String).str.zfill(2), rest, zone)
    midnight = "T00:00:00" if found[0]["hour"].count() else ""
    date = pl.format("{}-{}-{}", year, month.str.zfill(2), day.str.zfill(2))
    return found[0].select((date + time.fill_null(midnight)).alias(column.name)).to_series()
