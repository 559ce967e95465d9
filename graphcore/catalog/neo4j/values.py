"""Properties as the Bolt driver takes and gives them."""

from typing import Any

import polars as pl

from graphcore.cypher.values.calendar import EPOCH
from graphcore.cypher.values.durations import SECOND, Duration
from graphcore.cypher.values.instants import Instant
from graphcore.cypher.values.kinds import MOST_INTEGER
from graphcore.cypher.values.series import from_series
from graphcore.errors import InputError
from graphcore.extras import library

_EPOCH = EPOCH.toordinal()


def from_bolt(value: Any) -> Any:
    """Give the Cypher value of a property. A point becomes the list of its coordinates."""
    if isinstance(value, list):
        return [from_bolt(own) for own in value]
    if hasattr(value, "months"):
        return Duration(value.months, value.days, value.seconds * SECOND + value.nanoseconds)
    if isinstance(value, tuple):
        return list(value)
    if not hasattr(value, "iso_format"):
        return bytes(value) if isinstance(value, bytearray) else value
    day = value.to_ordinal() - _EPOCH if hasattr(value, "year") else None
    if not hasattr(value, "hour"):
        return Instant(day)
    nanos = ((value.hour * 60 + value.minute) * 60 + value.second) * SECOND + value.nanosecond
    if (offset := value.utcoffset()) is None:
        return Instant(day, nanos)
    name = getattr(value.tzinfo, "zone", None) if day is not None else None
    return Instant(day, nanos, int(offset.total_seconds()), None if name == "UTC" else name)


def _to_bolt(value: Any, key: str) -> Any:
    times = library("neo4j.time", "neo4j")
    if isinstance(value, Duration):
        return times.Duration(months=value.months, days=value.days, nanoseconds=value.nanos)
    if isinstance(value, list):
        if (
            None in value
            or len(set(map(type, value))) > 1
            or any(isinstance(own, list) for own in value)
        ):
            raise InputError(
                f"Neo4j cannot hold {value!r:.60} in {key}: a list has plain values of one type"
            )
        return [_to_bolt(own, key) for own in value]
    if isinstance(value, dict) or (type(value) is int and value > MOST_INTEGER):
        raise InputError(f"Neo4j cannot hold {value!r:.60} in {key}; convert or drop the column")
    if not isinstance(value, Instant):
        return value
    date = None if value.day is None else times.Date.from_ordinal(value.day + _EPOCH)
    if value.nanos is None:
        return date
    pytz = library("pytz", "neo4j")
    parts = [value.number(own) for own in ("hour", "minute", "second", "nanosecond")]
    time = times.Time(
        *parts, tzinfo=None if value.offset is None else pytz.FixedOffset(value.offset // 60)
    )
    if date is None:
        return time
    moment = times.DateTime.combine(date, time)
    return moment.astimezone(pytz.timezone(value.zone_name)) if value.zone_name else moment


def property_maps(frame: pl.DataFrame) -> list[dict[str, Any]]:
    """Give each row as a map without its nulls."""
    maps: list[dict[str, Any]] = [{} for _ in range(frame.height)]
    for column in frame:
        key, is_plain = column.name, column.dtype in (pl.Int64, pl.Float64, pl.String, pl.Boolean)
        for own, value in zip(maps, from_series(column).values(), strict=True):
            if value is not None:
                own[key] = value if is_plain else _to_bolt(value, key)
    return maps
