"""Amounts of time. Months, days and seconds stay apart, since none is a fixed number of another."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from graphcore.cypher.advice import nearest
from graphcore.cypher.faults import bad_argument

SECOND = 10**9
MINUTE, HOUR, DAY = 60 * SECOND, 3600 * SECOND, 86400 * SECOND
_DAYS_PER_MONTH = Fraction(146097, 4800)
# For each unit: which of (months, days, nanoseconds) it adds to, and how much.
_UNITS = {
    "years": (0, 12),
    "quarters": (0, 3),
    "months": (0, 1),
    "weeks": (1, 7),
    "days": (1, 1),
    "hours": (2, HOUR),
    "minutes": (2, MINUTE),
    "seconds": (2, SECOND),
    "milliseconds": (2, 10**6),
    "microseconds": (2, 10**3),
    "nanoseconds": (2, 1),
}
_AMOUNT = r"(?:([-+]?\d{{1,30}}(?:[.,]\d{{1,30}})?){})?"
_BY_UNITS = re.compile(
    f"P{''.join(map(_AMOUNT.format, 'YMWD'))}(?:T{''.join(map(_AMOUNT.format, 'HMS'))})?"
)
_LIKE_A_DATE = re.compile(r"P(\d{4})-?(\d\d)()-?(\d\d)T(\d\d):?(\d\d):?(\d\d(?:[.,]\d{1,9})?)")


def truncated(number: int, unit: int) -> int:
    """Divide integers, rounding toward zero."""
    return abs(number) // abs(unit) * (1 if (number < 0) == (unit < 0) else -1)


@dataclass(frozen=True, slots=True)
class Duration:
    """A Cypher duration. It prints in ISO 8601."""

    months: int = 0
    days: int = 0
    nanos: int = 0

    def __post_init__(self) -> None:
        if max(abs(self.months), abs(self.days), abs(self.nanos) // SECOND) >= 2**63:
            raise bad_argument("the duration is too long", "NumberOutOfRange")

    @staticmethod
    def about(months: Fraction, days: Fraction, nanos: Fraction) -> "Duration":
        """Pass the fraction of each part on to the next, by the length of an average month."""
        days += (months - int(months)) * _DAYS_PER_MONTH
        return Duration(int(months), int(days), int(nanos + (days - int(days)) * DAY))

    @staticmethod
    def of(amounts: Mapping[str, Any]) -> "Duration":
        """Add up amounts by their units."""
        parts = [Fraction(0)] * 3
        for unit, amount in amounts.items():
            if unit.lower() not in _UNITS:
                raise bad_argument(f"a duration has no {unit}{nearest(unit, _UNITS)}")
            part, size = _UNITS[unit.lower()]
            parts[part] += _exactly(amount) * size
        return Duration.about(*parts)

    @staticmethod
    def parse(text: str) -> "Duration":
        """Read ISO 8601."""
        body = text.strip().upper().removeprefix("-").removeprefix("+")
        found = _LIKE_A_DATE.fullmatch(body) or _BY_UNITS.fullmatch(body)
        if not found or not any(found.groups()):
            raise bad_argument(f"{text!r:.60} is no duration; write one such as 'P1DT2H'")
        units = ("years", "months", "weeks", "days", "hours", "minutes", "seconds")
        given = zip(units, found.groups(), strict=True)
        whole = Duration.of({unit: Fraction(n.replace(",", ".")) for unit, n in given if n})
        return -whole if text.strip().startswith("-") else whole

    def __add__(self, other: "Duration") -> "Duration":
        return Duration(
            self.months + other.months, self.days + other.days, self.nanos + other.nanos
        )

    def __neg__(self) -> "Duration":
        return Duration(-self.months, -self.days, -self.nanos)

    def scaled(self, times: float, over: float = 1) -> "Duration":
        """Multiply and divide."""
        factor = _exactly(times) / _exactly(over)
        return Duration.about(self.months * factor, self.days * factor, self.nanos * factor)

    @property
    def average_nanos(self) -> int:
        """The length by which durations sort."""
        return int(self.months * _DAYS_PER_MONTH * DAY) + self.days * DAY + self.nanos

    def part(self, name: str) -> int:
        """Give a component, such as ``minutesOfHour``."""
        if (read := _LOWER_PARTS.get(name.lower())) is None:
            raise bad_argument(f"a duration has no {name}{nearest(name, _PARTS)}")
        return read(self)

    def __str__(self) -> str:
        date = zip((self.part("years"), self.part("monthsOfYear"), self.days), "YMD", strict=True)
        hours, minutes, nanos = self.nanos, _rest(self.nanos, HOUR), _rest(self.nanos, MINUTE)
        clock = zip((truncated(hours, HOUR), truncated(minutes, MINUTE)), "HM", strict=True)
        days, time = ("".join(f"{n}{unit}" for n, unit in own if n) for own in (date, clock))
        if nanos or not (days or time):
            seconds, rest = divmod(abs(nanos), SECOND)
            fraction = f".{rest:09}".rstrip("0") if rest else ""
            time += f"{'-' * (nanos < 0)}{seconds}{fraction}S"
        return f"P{days}{'T' * bool(time)}{time}"

    def __repr__(self) -> str:
        return f"duration('{self}')"


def _rest(number: int, unit: int) -> int:
    return number - truncated(number, unit) * unit


def _exactly(amount: Any) -> Fraction:
    if isinstance(amount, bool) or not isinstance(amount, int | float | Fraction):
        raise bad_argument(f"an amount of time is a number, not {amount!r:.60}")
    try:
        # Through its text, 0.1 is a tenth.
        return Fraction(str(amount))
    except ValueError:
        raise bad_argument(f"an amount of time cannot be {amount}") from None


_PARTS: dict[str, Callable[[Duration], int]] = {
    "years": lambda d: truncated(d.months, 12),
    "quarters": lambda d: truncated(d.months, 3),
    "months": lambda d: d.months,
    "weeks": lambda d: truncated(d.days, 7),
    "days": lambda d: d.days,
    "hours": lambda d: truncated(d.nanos // SECOND, 3600),
    "minutes": lambda d: truncated(d.nanos // SECOND, 60),
    "seconds": lambda d: d.nanos // SECOND,
    "milliseconds": lambda d: d.nanos // 10**6,
    "microseconds": lambda d: d.nanos // 10**3,
    "nanoseconds": lambda d: d.nanos,
    "quartersOfYear": lambda d: truncated(_rest(d.months, 12), 3),
    "monthsOfQuarter": lambda d: _rest(d.months, 3),
    "monthsOfYear": lambda d: _rest(d.months, 12),
    "daysOfWeek": lambda d: _rest(d.days, 7),
    "minutesOfHour": lambda d: truncated(_rest(d.nanos // SECOND, 3600), 60),
    "secondsOfMinute": lambda d: _rest(d.nanos // SECOND, 60),
    "millisecondsOfSecond": lambda d: d.nanos % SECOND // 10**6,
    "microsecondsOfSecond": lambda d: d.nanos % SECOND // 10**3,
    "nanosecondsOfSecond": lambda d: d.nanos % SECOND,
}
_LOWER_PARTS = {name.lower(): read for name, read in _PARTS.items()}
