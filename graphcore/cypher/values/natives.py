"""Python's values and Polars' temporal types, to Cypher's and back."""

import datetime as dt
import decimal
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import polars as pl

from graphcore.cypher.values.calendar import EPOCH
from graphcore.cypher.values.durations import DAY, SECOND, Duration
from graphcore.cypher.values.instant_fields import zone_of
from graphcore.cypher.values.instants import Instant
from graphcore.cypher.values.kinds import KIND_OF_CLASS, LEAST_INTEGER, MOST_INTEGER
from graphcore.errors import InputTypeError

NANOS_OF_UNIT = {"ms": 10**6, "us": 10**3, "ns": 1}
_MICROSECOND = dt.timedelta(microseconds=1)
# Polars' own calendar ends near the year 262,000.
_MOST_DAYS = 90_000_000


def from_python(value: Any) -> Any:
    """Give the Cypher value for a parameter, or for what a procedure gave."""
    if type(value) in KIND_OF_CLASS and not isinstance(value, list | dict | str):
        return value
    match value:
        case np.datetime64() if np.datetime_data(value.dtype)[0] in "YMWD":
            return from_python(value.item())
        case np.datetime64() | np.timedelta64() if np.datetime_data(value.dtype)[0] not in "YM":
            unit = "ns" if np.datetime_data(value.dtype)[0] == "ns" else "us"
            return temporal_values(pl.Series(np.array([value], f"{value.dtype.kind}8[{unit}]")))[0]
        case np.bool_() | np.integer() | np.floating() if not isinstance(value, np.timedelta64):
            return float(value) if isinstance(value, np.floating) else value.item()
        case np.ndarray(ndim=0):
            return from_python(value[()])
        case _ if type(value).__name__ == "NAType":
            return None
        case str():
            return value.encode().decode()
        case int() | float() | decimal.Decimal():
            return int(value) if isinstance(value, int) else float(value)
        case dt.date() | dt.time() | dt.timedelta():
            # Pandas' missing time is a datetime that differs from itself.
            return _from_python_time(value) if value == value else None
        case Mapping() if all(isinstance(key, str) for key in value):
            return {str(key): from_python(own) for key, own in value.items()}
        case bytes() | bytearray():
            return bytes(value)
        case Iterable() if not isinstance(value, Mapping):
            return [from_python(own) for own in value]
    advice = "; a map's keys must be text" * isinstance(value, Mapping)
    raise InputTypeError(f"Cypher has no value like {value!r:.60}{advice}")


def _from_python_time(value: dt.date | dt.time | dt.timedelta) -> Instant | Duration:
    if isinstance(value, dt.timedelta):
        return Duration(nanos=value // _MICROSECOND * 1000 + getattr(value, "nanoseconds", 0))
    day = value.toordinal() - EPOCH.toordinal() if isinstance(value, dt.date) else None
    if not isinstance(value, dt.datetime | dt.time):
        return Instant(day)
    seconds = (value.hour * 60 + value.minute) * 60 + value.second
    nanos = seconds * SECOND + value.microsecond * 1000 + getattr(value, "nanosecond", 0)
    offset, name = value.utcoffset(), getattr(value.tzinfo, "key", None)
    if offset is None:
        return Instant(day, nanos)
    return Instant(day, nanos, int(offset.total_seconds()), None if name == "UTC" else name)


def to_python(value: Any) -> Any:
    """Give dates, times and durations in Python's classes, wherever those can hold them."""
    match value:
        case list():
            return [to_python(own) for own in value]
        case dict():
            return {key: to_python(own) for key, own in value.items()}
        case Instant(day, nanos) if (nanos or 0) % 1000 == 0 and abs(day or 0) < 700_000:
            moment = EPOCH + value.local_nanos // 1000 * _MICROSECOND
            if value.offset is not None:
                moment = moment.replace(tzinfo=dt.timezone(dt.timedelta(seconds=value.offset)))
            return moment.timetz() if day is None else moment.date() if nanos is None else moment
        case Duration(0, days, nanos) if nanos % 1000 == 0 and abs(days + nanos // DAY) < 10**9:
            return dt.timedelta(days, microseconds=nanos // 1000)
    return value


def temporal_values(series: pl.Series) -> list[Any]:
    """Give the values of a series of dates, times or durations."""
    dtype, numbers = series.dtype, series.to_physical().to_list()
    unit = NANOS_OF_UNIT[getattr(dtype, "time_unit", "ns")]
    zone = zone_of(name) if (name := getattr(dtype, "time_zone", None)) else None

    def value(number: int) -> Instant | Duration:
        if dtype == pl.Date or dtype == pl.Time:
            return Instant(number) if dtype == pl.Date else Instant(None, number)
        if dtype == pl.Duration:
            return Duration(nanos=number * unit)
        return (
            Instant(*divmod(number * unit, DAY))
            if zone is None
            else Instant.at(number * unit, zone)
        )

    return [None if number is None else value(number) for number in numbers]


def temporal_series(values: list[Any]) -> pl.Series | None:
    """Give instants, or durations, as a series if one of Polars' types holds them exactly."""
    filled = [value for value in values if value is not None]
    first = filled[0]
    if isinstance(first, Duration):
        if any(value.months or value.days for value in filled):
            return None
        return _in_a_unit([value and value.nanos for value in values], pl.Duration)
    shapes = {(value.form, value.zone) for value in filled}
    if len(shapes) > 1 or any(abs(value.day or 0) > _MOST_DAYS for value in filled):
        return None
    if first.form == "date":
        return pl.Series([value and value.day for value in values], dtype=pl.Int32).cast(pl.Date)
    nanos = [value and value.utc_nanos for value in values]
    if first.form == "localtime":
        return pl.Series(nanos, dtype=pl.Int64).cast(pl.Time)
    if first.form == "time" or (first.offset and not first.zone_name):
        return None
    zone = None if first.zone is None else first.zone_name or "UTC"
    return _in_a_unit(nanos, lambda unit: pl.Datetime(unit, zone))


def _in_a_unit(nanos: list[int | None], dtype: Any) -> pl.Series | None:
    unit = "ns" if any(number and number % 1000 for number in nanos) else "us"
    numbers = [number and number // NANOS_OF_UNIT[unit] for number in nanos]
    if any(not LEAST_INTEGER < (number or 0) <= MOST_INTEGER for number in numbers):
        return None
    return pl.Series(numbers, dtype=pl.Int64).cast(dtype(unit))
