"""Days from 1970 and time zones, for years far beyond those that `datetime` holds.

The calendar repeats every 400 years, so a far year borrows the arithmetic of a near one.
"""

import datetime as dt
import functools
from importlib import resources
from zoneinfo import ZoneInfo

from graphcore.cypher.advice import nearest
from graphcore.cypher.faults import bad_argument
from graphcore.cypher.values.durations import DAY, SECOND

EPOCH = dt.datetime(1970, 1, 1)
_CYCLE_DAYS, _CYCLE_YEARS = 146097, 400
_EPOCH_ORDINAL = EPOCH.toordinal()


def near_date(day: int) -> tuple[dt.date, int]:
    """Give a date with the same place in the calendar, and the years by which it is off."""
    cycles, rest = divmod(day, _CYCLE_DAYS)
    return dt.date.fromordinal(_EPOCH_ORDINAL + rest), cycles * _CYCLE_YEARS


def first_of(year: int, month: int = 1) -> int:
    """Give the first day of a month, which may be past 12 or below 1."""
    years, month = divmod(month - 1, 12)
    cycles, rest = divmod(year + years - EPOCH.year, _CYCLE_YEARS)
    near = dt.date(EPOCH.year + rest, month + 1, 1)
    return near.toordinal() - _EPOCH_ORDINAL + cycles * _CYCLE_DAYS


def first_monday(week_year: int) -> int:
    """Give the day on which week 1 begins."""
    fourth = first_of(week_year) + 3
    return fourth - near_date(fourth)[0].weekday()


def plus_months(day: int, months: int) -> int:
    """Move by months, keeping the day of the month as far as it exists."""
    date, shift = near_date(day)
    year, month = date.year + shift, date.month + months
    return min(first_of(year, month) + date.day, first_of(year, month + 1)) - 1


@functools.cache
def zone_names() -> frozenset[str]:
    """List the named zones."""
    return frozenset(resources.files("tzdata").joinpath("zones").read_text().split())


@functools.cache
def _zone(name: str) -> ZoneInfo:
    # Systems differ in their zones' history, and the package does not.
    if name not in zone_names():
        raise bad_argument(f"there is no time zone {name!r:.60}{nearest(name, zone_names())}")
    with resources.files("tzdata").joinpath(f"zoneinfo/{name}").open("rb") as file:
        return ZoneInfo.from_file(file, name)


def _near_time(nanos: int, zone: dt.tzinfo) -> dt.datetime:
    # No zone has rules before 1570, or any but recurring ones after 2370.
    day, rest = divmod(nanos, DAY)
    if abs(day) > _CYCLE_DAYS:
        day = day % _CYCLE_DAYS + (_CYCLE_DAYS if day > 0 else -2 * _CYCLE_DAYS)
    return EPOCH.replace(tzinfo=zone) + dt.timedelta(day, rest // SECOND)


def _offset(moment: dt.datetime) -> int:
    return int((moment.utcoffset() or dt.timedelta()).total_seconds())


def offset_at(zone: str, utc_nanos: int) -> int:
    """Give the seconds by which a zone is ahead at an instant."""
    return _offset(_near_time(utc_nanos, dt.UTC).astimezone(_zone(zone)))


def offset_for(zone: str, local_nanos: int) -> int:
    """Give the offset of a time on a zone's clocks. Around a change, it is the one before."""
    return _offset(_near_time(local_nanos, _zone(zone)))
