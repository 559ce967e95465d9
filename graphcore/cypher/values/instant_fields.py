"""Making dates and times from their fields, from text, and by truncating others."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from graphcore.cypher import budget
from graphcore.cypher.advice import nearest
from graphcore.cypher.faults import bad_argument
from graphcore.cypher.values.calendar import first_monday, first_of
from graphcore.cypher.values.durations import DAY, HOUR, MINUTE, SECOND
from graphcore.cypher.values.instants import FORMS, Instant, Zone

Fields = dict[str, Any]

# The ways to name a day within a year.
_CALENDARS = (("month", "day"), ("week", "dayofweek"), ("quarter", "dayofquarter"), ("ordinalday",))
_CLOCK = {"hour": (HOUR, 24), "minute": (MINUTE, 60), "second": (SECOND, 60)}
_FRACTIONS = {"millisecond": 10**6, "microsecond": 10**3, "nanosecond": 1}
_DATE_FIELDS = ("year", *(name for names in _CALENDARS for name in names))
_EPOCH_FIELDS = {"epochseconds": SECOND, "epochmillis": 10**6}
_YEARS = {"millennium": 1000, "century": 100, "decade": 10, "year": 1}
_TIME_UNITS = {"day": DAY, **{name: unit for name, (unit, _) in _CLOCK.items()}, **_FRACTIONS}

_DATE = (
    r"(?P<year>\d{4}|[-+]\d{4,9}(?=-|$))(?:-?(?P<ordinalday>\d{3})"
    r"|-?(?P<month>\d\d)(?:-?(?P<day>\d\d))?|-(?P<month_>\d\d?)-(?P<day_>\d\d?)"
    r"|-?W(?P<week>\d\d)(?:-?(?P<dayofweek>\d))?|-?Q(?P<quarter>\d)(?:-?(?P<dayofquarter>\d\d))?)?"
)
_TIME = (
    r"(?P<hour>\d\d)(?::?(?P<minute>\d\d)(?::?(?P<second>\d\d)(?:[.,](?P<fraction>\d{1,9}))?)?)?"
)
_OFFSET = r"Z|[-+]\d\d(?::?\d\d){0,2}"
_ZONE = rf"(?P<offset>{_OFFSET})?(?:\[(?P<zone>[^\]]+)\])?"
_WITH_DATE = re.compile(rf"{_DATE}(?:[T ]{_TIME}{_ZONE})?", re.IGNORECASE)
_WITHOUT_DATE = re.compile(rf"T?{_TIME}{_ZONE}", re.IGNORECASE)


def zone_of(text: Any) -> Zone:
    """Read an offset, or the name of a zone."""
    if not isinstance(text, str):
        raise bad_argument(f"a timezone is text such as '+01:00' or 'Europe/Oslo', not {text!r}")
    if not re.fullmatch(f"{_OFFSET}|UTC", text, re.IGNORECASE):
        return text
    pairs = zip(re.findall(r"\d\d", text), (3600, 60, 1), strict=False)
    if (seconds := sum(int(digits) * unit for digits, unit in pairs)) > 18 * 3600:
        raise bad_argument(f"the offset {text} is more than 18 hours")
    return -seconds if text[0] == "-" else seconds


def now(form: str, zone: Zone = 0) -> Instant:
    """Give the time at which the statement began."""
    return Instant.at(budget.statement_time(), zone).as_form(form)


def parse_instant(form: str, text: str) -> Instant:
    """Read ISO 8601."""
    has_date, has_time, has_zone = FORMS[form]
    found = (_WITH_DATE if has_date else _WITHOUT_DATE).fullmatch(text.strip())
    fields: Fields = {k.strip("_"): v for k, v in (found.groupdict() if found else {}).items() if v}
    zones = [zone_of(fields.pop(name)) for name in ("offset", "zone") if name in fields]
    if not fields or (zones and not has_zone) or ("hour" in fields and not has_time):
        example = Instant.at(1_800_000_000 * SECOND, 3600).as_form(form)
        raise bad_argument(f"{text!r:.60} is no {form}; write one such as '{example}'")
    nanos = int(fields.pop("fraction", "").ljust(9, "0"))
    fields = {name: int(digits) for name, digits in fields.items()}
    value = Instant(_day(fields, None) if has_date else None, _nanos(fields, None) + nanos)
    for zone in zones:
        value = _in_zone(value, zone)
    return value.as_form(form)


def _in_zone(value: Instant, zone: Zone) -> Instant:
    """Give a local value a zone, or move one that has a zone to another."""
    if value.day is None and isinstance(zone, str):
        zone = now("time", zone).offset or 0
    if value.offset is None:
        return value.placed(zone)
    moved = Instant.at(value.utc_nanos, zone)
    return moved if value.day is not None else replace(moved, day=None)


def from_fields(form: str, given: Mapping[str, Any]) -> Instant:
    """Build from a map of fields, which may override those of other values in it."""
    has_date, has_time, has_zone = FORMS[form]
    fields = _checked(form, given)
    zone = zone_of(fields.pop("timezone")) if "timezone" in fields else None
    if not fields:
        return now(form, zone or 0)
    for name in _EPOCH_FIELDS.keys() & fields.keys():
        fields["datetime"] = Instant.at(fields.pop(name) * _EPOCH_FIELDS[name])
    date, time = (fields.get(name, fields.get("datetime")) for name in ("date", "time"))
    value = Instant(
        _day(fields, date) if has_date else None, _nanos(fields, time) if has_time else None
    )
    if has_zone and time is not None and time.zone is not None:
        value = replace(value, offset=time.offset).placed(time.zone if has_date else time.offset)
    return (_in_zone(value, zone) if has_zone and zone is not None else value).as_form(form)


def _checked(form: str, given: Mapping[str, Any]) -> Fields:
    has_date, has_time, _ = FORMS[form]
    known = [
        *("timezone", "datetime"),
        *("date", *_DATE_FIELDS) * has_date,
        *("time", *_CLOCK, *_FRACTIONS) * has_time,
        *(*_EPOCH_FIELDS,) * (has_date and has_time),
    ]
    fields = {name.lower(): value for name, value in given.items()}
    for name, value in fields.items():
        if name not in known:
            raise bad_argument(f"a {form} has no field {name}{nearest(name, known)}")
        if type(value) is not (Instant if name in FORMS else str if name == "timezone" else int):
            raise bad_argument(f"the {name} of a {form} cannot be {value!r:.60}")
    return fields


def _ranged(name: str, value: int, low: int, count: int) -> int:
    """Check a field, and count it from 0."""
    if not low <= value < low + count:
        raise bad_argument(f"{name} must be from {low} to {low + count - 1}, not {value}")
    return value - low


def _day(fields: Fields, base: Instant | None) -> int:
    named = [names for names in _CALENDARS if fields.keys() & names] or [_CALENDARS[0]]
    if len(named) > 1:
        raise bad_argument(f"a date cannot have both a {named[0][0]} and a {named[1][0]}")
    names = ("year", *named[0])
    if base is None and (missing := names[: len(fields.keys() & names) or 1] - fields.keys()):
        raise bad_argument(f"the date lacks its {min(missing)}")
    is_weekly = "week" in names
    inherited = ("weekYear" if is_weekly else "year", *named[0])
    year, *rest = (
        fields.get(name, base.number(part) if base else 1)
        for name, part in zip(names, inherited, strict=True)
    )
    if is_weekly:
        start = first_monday(year)
        start += 7 * _ranged("week", rest[0], 1, (first_monday(year + 1) - start) // 7)
        end = start + 7
    else:
        months = {"month": 1, "quarter": 3, "ordinalday": 12}[names[1]]
        month = 1 + months * _ranged(names[1], rest[0], 1, 12 // months) if months < 12 else 1
        start, end = first_of(year, month), first_of(year, month + months)
    if base is not None and names[-1] not in fields:
        rest[-1] = min(rest[-1], end - start)
    return start + _ranged(names[-1], rest[-1], 1, end - start)


def _nanos(fields: Fields, base: Instant | None) -> int:
    nanos = sum(
        unit * _ranged(name, fields.get(name, base.number(name) if base else 0), 0, count)
        for name, (unit, count) in _CLOCK.items()
    )
    if not fields.keys() & _FRACTIONS:
        return nanos + (base.number("nanosecond") if base else 0)
    room = SECOND
    for name, unit in _FRACTIONS.items():
        if name in fields:
            nanos, room = nanos + unit * _ranged(name, fields[name], 0, room // unit), unit
    return nanos


def truncate(
    form: str, unit: str, value: Instant, given: Mapping[str, Any] | None = None
) -> Instant:
    """Give the start of the unit that a value is in, with some fields then set."""
    has_date, _, has_zone = FORMS[form]
    fields, unit = _checked(form, given or {}), unit.lower()
    if unit in _TIME_UNITS:
        nanos = (value.nanos or 0) // _TIME_UNITS[unit] * _TIME_UNITS[unit]
        start = replace(value, nanos=nanos)
        if unit in _FRACTIONS and fields.keys() & _FRACTIONS:
            fields.setdefault(unit, nanos % SECOND // _FRACTIONS[unit])
    else:
        start = replace(value, day=_first_day(unit, value), nanos=0)
    zone = zone_of(fields.pop("timezone")) if "timezone" in fields else None
    start = replace(
        start, day=_day(fields, start) if has_date else None, nanos=_nanos(fields, start)
    )
    if has_zone and zone is not None:
        start = _in_zone(Instant(start.day, start.nanos), zone)
    elif has_zone and has_date:
        start = start.placed(start.zone or 0)
    return start.as_form(form)


def _first_day(unit: str, value: Instant) -> int:
    if unit in _YEARS:
        return first_of(value.number("year") // _YEARS[unit] * _YEARS[unit])
    if unit == "weekyear":
        return first_monday(value.number("weekYear"))
    within = {"quarter": "dayOfQuarter", "month": "day", "week": "dayOfWeek"}
    if unit not in within:
        units = (*_YEARS, "weekYear", *within, *_TIME_UNITS)
        raise bad_argument(f"{unit!r:.60} is no unit of time{nearest(unit, units)}")
    return (value.day or 0) - value.number(within[unit]) + 1
