"""Dates and times. One class holds all five kinds, which differ in the parts that they have."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from graphcore.cypher.advice import nearest
from graphcore.cypher.faults import bad_argument
from graphcore.cypher.values import calendar
from graphcore.cypher.values.durations import DAY, HOUR, MINUTE, SECOND, Duration, truncated

# In their sort order, with whether each has a date, a time and a zone.
FORMS = {
    "datetime": (True, True, True),
    "localdatetime": (True, True, False),
    "date": (True, False, False),
    "time": (False, True, True),
    "localtime": (False, True, False),
}
_FORM_OF = {parts: form for form, parts in FORMS.items()}
_FIRST_DAY, _END_DAY = calendar.first_of(-999_999_999), calendar.first_of(10**9)
# A zone's name, or its seconds ahead of UTC.
Zone = str | int


@dataclass(frozen=True, slots=True)
class Instant:
    """A Cypher date, time or both, with or without a zone. It prints in ISO 8601.

    Attributes
    ----------
    day, nanos : int or None
        The local date as days from 1970, and the local time as nanoseconds from midnight.
    offset : int or None
        Seconds ahead of UTC.
    zone_name : str or None
    """

    day: int | None
    nanos: int | None = None
    offset: int | None = None
    zone_name: str | None = None

    def __post_init__(self) -> None:
        if not _FIRST_DAY <= (self.day or 0) < _END_DAY:
            raise bad_argument("a year has at most nine digits", "NumberOutOfRange")

    @staticmethod
    def at(utc_nanos: int, zone: Zone = 0) -> "Instant":
        """Give the date and time that a zone has at an instant."""
        offset = zone if isinstance(zone, int) else calendar.offset_at(zone, utc_nanos)
        day, nanos = divmod(utc_nanos + offset * SECOND, DAY)
        return Instant(day, nanos, offset, zone if isinstance(zone, str) else None)

    @property
    def form(self) -> str:
        """The name of the function that makes such a value."""
        return _FORM_OF[self.day is not None, self.nanos is not None, self.offset is not None]

    @property
    def zone(self) -> Zone | None:
        """The zone's name if it has one, or else the offset."""
        return self.zone_name or self.offset

    @property
    def local_nanos(self) -> int:
        """Nanoseconds from 1970 by the local clock."""
        return (self.day or 0) * DAY + (self.nanos or 0)

    @property
    def utc_nanos(self) -> int:
        """Nanoseconds from 1970. Values of one form compare by this."""
        return self.local_nanos - (self.offset or 0) * SECOND

    def placed(self, zone: Zone) -> "Instant":
        """Read the date and time as a zone's. Where its clocks repeat, prefer the own offset."""
        if isinstance(zone, int):
            return replace(self, offset=zone, zone_name=None)
        if self.offset is not None and calendar.offset_at(zone, self.utc_nanos) == self.offset:
            return replace(self, zone_name=zone)
        offset = calendar.offset_for(zone, self.local_nanos)
        return Instant.at(self.local_nanos - offset * SECOND, zone)

    def as_form(self, form: str) -> "Instant":
        """Drop the parts that a form lacks. A missing time is midnight, and a missing zone UTC."""
        has_date, has_time, has_zone = FORMS[form]
        if (has_date and self.day is None) or (not has_date and self.nanos is None):
            raise bad_argument(f"a {self.form} does not tell a {form}")
        return Instant(
            self.day if has_date else None,
            self.nanos or 0 if has_time else None,
            self.offset or 0 if has_zone else None,
            self.zone_name if has_zone and has_date else None,
        )

    def __add__(self, amount: Duration) -> "Instant":
        if self.day is None:
            return replace(self, nanos=(self.local_nanos + amount.nanos) % DAY)
        day = calendar.plus_months(self.day, amount.months) + amount.days
        if self.nanos is None:
            return Instant(day + truncated(amount.nanos, DAY))
        moved = replace(self, day=day)
        if self.zone is None:
            return Instant(*divmod(moved.local_nanos + amount.nanos, DAY))
        return Instant.at(moved.placed(self.zone).utc_nanos + amount.nanos, self.zone)

    def part(self, name: str) -> int | str:
        """Give a component, such as ``dayOfWeek``."""
        has_date, has_time, has_zone = FORMS[self.form]
        groups = (has_date, has_time, has_zone, has_date and has_zone)
        own = [parts for parts, has in zip(_PARTS, groups, strict=True) if has]
        for known, read in (pair for parts in own for pair in parts.items()):
            if known.lower() == name.lower():
                return read(self)
        advice = nearest(name, (known for parts in own for known in parts))
        raise bad_argument(f"a {self.form} has no {name}{advice}")

    def number(self, name: str) -> int:
        """Give a component that is a number."""
        return int(self.part(name))

    def __str__(self) -> str:
        pieces = []
        if self.day is not None:
            date, shift = calendar.near_date(self.day)
            year = date.year + shift
            pieces.append(f"{year:{'04' if 0 <= year <= 9999 else '+05'}}-{date:%m-%d}")
        if self.nanos is not None:
            seconds, rest = divmod(self.nanos, SECOND)
            fraction = f".{rest:09}".removesuffix("000").removesuffix("000") if rest else ""
            pieces.append(_clock_text(seconds, bool(rest)) + fraction)
        zone = "" if self.offset is None else _offset_text(self.offset)
        return "T".join(pieces) + zone + (f"[{self.zone_name}]" if self.zone_name else "")

    def __repr__(self) -> str:
        return f"{self.form}('{self}')"


def _clock_text(seconds: int, with_seconds: bool = False) -> str:
    text = f"{seconds // 3600:02}:{seconds // 60 % 60:02}"
    return f"{text}:{seconds % 60:02}" if seconds % 60 or with_seconds else text


def _offset_text(offset: int) -> str:
    return "-+"[offset > 0] + _clock_text(abs(offset)) if offset else "Z"


def between(start: Instant, end: Instant, units: str = "months days seconds") -> Duration:
    """Give the time from one value to another, in some of the three units.

    Each takes the date and the zone that it lacks from the other.
    """
    start, end = _completed(start, end), _completed(end, start)
    end, months, days = Instant.at(end.utc_nanos, start.zone or 0), 0, 0
    if "months" in units:
        first, last = (_place_in_months(own) for own in (start, end))
        months = truncated(last - first, 32 * DAY)
        start += Duration(months)
    if "days" in units:
        days = truncated(end.local_nanos - start.local_nanos, DAY)
        start += Duration(0, days)
    return Duration(months, days, end.utc_nanos - start.utc_nanos if "seconds" in units else 0)


def _completed(value: Instant, other: Instant) -> Instant:
    day = other.day or 0 if value.day is None else value.day
    zone = other.zone or 0 if value.zone is None else value.zone
    return replace(value, day=day, nanos=value.nanos or 0).placed(zone)


def _place_in_months(value: Instant) -> int:
    """Count nanoseconds as if each month had 32 days, so that whole months divide out."""
    months = value.number("year") * 12 + value.number("month")
    return (months * 32 + value.number("day")) * DAY + (value.nanos or 0)


def _of_date(read: Callable[..., int], *, is_year: bool = False) -> Callable[[Instant], int]:
    def part(value: Instant) -> int:
        date, shift = calendar.near_date(value.day or 0)
        return read(date) + shift * is_year

    return part


def _of_time(within: int, unit: int) -> Callable[[Instant], int]:
    return lambda value: (value.nanos or 0) % within // unit


_PARTS: tuple[dict[str, Callable[[Instant], int | str]], ...] = (
    {
        "year": _of_date(lambda d: d.year, is_year=True),
        "quarter": _of_date(lambda d: (d.month + 2) // 3),
        "month": _of_date(lambda d: d.month),
        "week": _of_date(lambda d: d.isocalendar().week),
        "weekYear": _of_date(lambda d: d.isocalendar().year, is_year=True),
        "day": _of_date(lambda d: d.day),
        "ordinalDay": _of_date(lambda d: d.timetuple().tm_yday),
        "dayOfWeek": _of_date(lambda d: d.isoweekday()),
        "weekDay": _of_date(lambda d: d.isoweekday()),
        "dayOfQuarter": _of_date(
            lambda d: (d - d.replace(d.year, (d.month - 1) // 3 * 3 + 1, 1)).days + 1
        ),
    },
    {
        "hour": _of_time(DAY, HOUR),
        "minute": _of_time(HOUR, MINUTE),
        "second": _of_time(MINUTE, SECOND),
        "millisecond": _of_time(SECOND, 10**6),
        "microsecond": _of_time(SECOND, 10**3),
        "nanosecond": _of_time(SECOND, 1),
    },
    {
        "timezone": lambda value: value.zone_name or _offset_text(value.offset or 0),
        "offset": lambda value: _offset_text(value.offset or 0),
        "offsetMinutes": lambda value: truncated(value.offset or 0, 60),
        "offsetSeconds": lambda value: value.offset or 0,
    },
    {
        "epochSeconds": lambda value: value.utc_nanos // SECOND,
        "epochMillis": lambda value: value.utc_nanos // 10**6,
    },
)
