"""The functions of dates, times and durations."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import polars as pl

from graphcore.cypher import budget
from graphcore.cypher.functions.table import Vector, define, either, extremes, on_series, series_of
from graphcore.cypher.values import instant_fields
from graphcore.cypher.values.columns import Column, Constant, Typed
from graphcore.cypher.values.durations import SECOND, Duration
from graphcore.cypher.values.instants import FORMS, Instant, between
from graphcore.cypher.values.kinds import DURATION, INSTANT, INTEGER, MAP, STRING

_OF_DATES = {
    "year": "year",
    "quarter": "quarter",
    "month": "month",
    "week": "week",
    "weekyear": "iso_year",
    "day": "day",
    "ordinalday": "ordinal_day",
    "dayofweek": "weekday",
    "weekday": "weekday",
}
_OF_TIMES = ("hour", "minute", "second", "millisecond", "microsecond", "nanosecond")
_DAY_UNITS = {"year": "1y", "quarter": "1q", "month": "1mo", "week": "1w", "day": "1d"}
# Milliseconds from 1970 within which Polars' calendar works.
_MOST_MILLIS = 10**15


def parts_of(column: Column, key: str) -> Column | None:
    """Give a component of each date or time."""
    series, key = series_of(column.spread(), pl.Date, pl.Datetime, pl.Time), key.lower()
    if series is None:
        return None
    if key in _OF_DATES and series.dtype != pl.Time:
        return Typed(getattr(series.dt, _OF_DATES[key])().cast(pl.Int64))
    if key in _OF_TIMES and series.dtype != pl.Date:
        return Typed(getattr(series.dt, key)().cast(pl.Int64))
    if key == "epochmillis" and getattr(series.dtype, "time_zone", None):
        return Typed(series.dt.epoch("ms"))
    return None


def _make(form: str, source: Any = ...) -> Instant:
    if source is ...:
        return instant_fields.now(form)
    if isinstance(source, str):
        return instant_fields.parse_instant(form, source)
    if isinstance(source, dict):
        return instant_fields.from_fields(form, source)
    moment: Instant = source.as_form(form)
    return moment


def _clock(form: str, read: Callable[[], int], zone: Any = "Z") -> Instant:
    zone = zone.get("timezone", "Z") if isinstance(zone, dict) else zone
    return Instant.at(read(), instant_fields.zone_of(zone)).as_form(form)


def _plain_dates(texts: pl.Series) -> pl.Series | None:
    if not texts.str.contains(r"\A[0-9]{4}-[0-9]{2}-[0-9]{2}\z").all():
        return None
    dates = texts.str.to_date("%Y-%m-%d", strict=False)
    return dates if dates.null_count() == texts.null_count() else None


def _truncated_dates(unit: Column, moments: Column, *fields: Column) -> Column | None:
    every = _DAY_UNITS.get(str(unit.value).lower()) if isinstance(unit, Constant) else None
    series = series_of(moments.spread(), pl.Date, pl.Datetime)
    if every is None or series is None or fields:
        return None
    return Typed(
        series.cast(pl.Date).dt.truncate(every)
        if series.dtype == pl.Date
        else series.dt.date().dt.truncate(every)
    )


def _from_millis(millis: pl.Series) -> pl.Series | None:
    fits = max(map(abs, extremes(millis))) < _MOST_MILLIS
    return (millis * 1000).cast(pl.Datetime("us", "UTC")) if fits else None


_as_dates = either(
    on_series(lambda s: s if s.dtype == pl.Date else s.dt.date(), (pl.Date, pl.Datetime)),
    on_series(_plain_dates, pl.String),
)
_VECTORS: dict[str, Vector] = {
    "date": lambda *columns: _as_dates(*columns) if columns else None,
    "date.truncate": _truncated_dates,
}
_CLOCKS = {
    "transaction": budget.statement_time,
    "statement": budget.statement_time,
    "realtime": time.time_ns,
}

for _form in FORMS:
    define(
        _form,
        STRING | MAP | INSTANT,
        INSTANT,
        partial(_make, _form),
        _VECTORS.get(_form),
        optional=1,
    )
    define(
        f"{_form}.truncate",
        (STRING, INSTANT, MAP),
        INSTANT,
        partial(instant_fields.truncate, _form),
        _VECTORS.get(f"{_form}.truncate"),
        optional=1,
    )
    for _name, _read in _CLOCKS.items():
        define(
            f"{_form}.{_name}",
            STRING | MAP,
            INSTANT,
            partial(_clock, _form, _read),
            optional=1,
            volatile=_name == "realtime",
        )

define(
    "datetime.fromEpoch",
    (INTEGER, INTEGER),
    INSTANT,
    lambda s, nanos: Instant.at(s * SECOND + nanos),
)
define(
    "datetime.fromEpochMillis",
    INTEGER,
    INSTANT,
    lambda ms: Instant.at(ms * 10**6),
    on_series(_from_millis, pl.Int64),
)
define("timestamp", (), INTEGER, lambda: budget.statement_time() // 10**6)
define(
    "duration",
    STRING | MAP,
    DURATION,
    lambda a: Duration.parse(a) if isinstance(a, str) else Duration.of(a),
)
_MEASURES = {
    "between": "months days seconds",
    "inMonths": "months",
    "inDays": "days",
    "inSeconds": "seconds",
}
for _name, _units in _MEASURES.items():
    define(f"duration.{_name}", (INSTANT, INSTANT), DURATION, partial(between, units=_units))
