"""Times and lengths as whole numbers of ticks, so that no window bound is ever rounded."""

import datetime
import re
from fractions import Fraction
from typing import Any

import numpy as np
import polars as pl

from graphcore.arguments import one_of
from graphcore.errors import InputError, InputTypeError
from graphcore.kernels.arrays import Offsets

_NANOSECONDS = {"ns": 1, "us": 10**3, "ms": 10**6, "s": 10**9, "m": 60 * 10**9, "h": 3600 * 10**9}
_NANOSECONDS |= {
    "min": _NANOSECONDS["m"],
    "d": 24 * _NANOSECONDS["h"],
    "w": 168 * _NANOSECONDS["h"],
}
_PART = re.compile(r"\s*(\d+(?:\.\d+)?)\s*([a-z]+)")
# Ticks stay this far inside 64 bits, so that a length can be added to any.
MAX_TICKS = 2**62
# A number without a unit may have this many decimals.
_BARE_TICKS = 10**6
_EPOCH = datetime.datetime(1970, 1, 1)


def nanoseconds(length: Any, what: str) -> int | None:
    """Read a duration such as ``"1h30m"`` or a timedelta. Give None for a bare number."""
    if isinstance(length, datetime.timedelta | np.timedelta64):
        return int(np.timedelta64(length).astype("timedelta64[ns]").astype(np.int64))
    if not isinstance(length, str):
        return None
    parts = _PART.findall(length)
    if (
        not parts
        or _PART.sub("", length).strip()
        or any(unit not in _NANOSECONDS for _, unit in parts)
    ):
        raise InputError(
            f"{what} must be a duration such as '90s', '1h30m' or '7d', not {length!r}; the units "
            f"are {', '.join(_NANOSECONDS)}"
        )
    return round(sum(Fraction(amount) * _NANOSECONDS[unit] for amount, unit in parts))


def seconds(length: Any, what: str) -> float:
    """Read a duration."""
    duration = nanoseconds(length, what)
    if duration is None or duration < 0:
        raise InputError(f"{what} must be a duration such as '2s', not {length!r}")
    return duration / 1e9


class Ticks:
    """Converts one stream's times and lengths. The type of its first times decides how.

    Datetimes tick in microseconds. So do numbers with a `unit`, unless that is nanoseconds. Bare
    integers tick in ones, and bare floats in millionths.
    """

    def __init__(self, dtype: pl.DataType, unit: str | None, name: str) -> None:
        self._name, self._zone = name, getattr(dtype, "time_zone", None)
        self._dated, self._whole = dtype in (pl.Datetime, pl.Date), dtype.is_integer()
        if not (self._dated or dtype.is_numeric()):
            raise InputTypeError(
                f"the times in {name!r} must be datetimes or numbers, not {dtype}; "
                "look for a word among them, or dates with and without a zone (see schema=)"
            )
        if self._dated and unit is not None:
            raise InputError(f"time_unit= is for numbers, but {name!r} holds datetimes")
        unit = "us" if self._dated else unit and one_of("time_unit", unit, _NANOSECONDS)
        self._tick_nanoseconds = unit and min(_NANOSECONDS[unit], _NANOSECONDS["us"])
        bare = 1 if self._whole else _BARE_TICKS
        self._per_unit = (
            _NANOSECONDS[unit] // self._tick_nanoseconds
            if unit and self._tick_nanoseconds
            else bare
        )
        # The distance from one possible time to the next.
        self.step = self._per_unit if self._whole else 1

    def of_times(self, times: pl.Series) -> Offsets:
        """Give a column in ticks."""
        if (times.dtype in (pl.Datetime, pl.Date)) != self._dated or not (
            self._dated or times.dtype.is_numeric()
        ):
            raise InputTypeError(f"the times in {self._name!r} changed type, to {times.dtype}")
        if self._dated:
            # Nanoseconds are cut down, which keeps each time on its side of every bound.
            times = (
                times.dt.epoch("ns") // 1000
                if getattr(times.dtype, "time_unit", "") == "ns"
                else times.dt.epoch("us")
            )
        numbers = times.cast(pl.Float64).to_numpy()
        wrong = ~(np.abs(numbers) < MAX_TICKS / self._per_unit)
        if not times.dtype.is_integer() and self._per_unit == 1:
            wrong |= (numbers != np.floor(numbers)) & (not self._tick_nanoseconds)
        if wrong.any():
            raise InputError(
                f"{self._name!r} has {times[int(wrong.argmax())]!r}, which is no time that this "
                "stream can hold; check time_unit="
            )
        if times.dtype.is_integer():
            return np.asarray(times.cast(pl.Int64).to_numpy() * self._per_unit)
        whole = np.floor(numbers)
        ticks: Offsets = whole.astype(np.int64) * self._per_unit + np.rint(
            (numbers - whole) * self._per_unit
        ).astype(np.int64)
        return ticks

    def of_length(self, length: Any, what: str, least: int = 1) -> int:
        """Give a duration, or a number in the unit of the times, in ticks."""
        duration = nanoseconds(length, what)
        if duration is not None:
            if not self._tick_nanoseconds:
                raise InputError(
                    f"{what}={length!r} is a duration, but the times are plain numbers; pass "
                    "time_unit=, such as 's'"
                )
            ticks = Fraction(duration, int(self._tick_nanoseconds))
        elif (
            isinstance(length, bool)
            or not isinstance(length, int | float | np.number)
            or not np.isfinite(length)
        ):
            raise InputTypeError(f"{what} must be a duration or a number, not {length!r}")
        elif self._dated and length:
            raise InputError(
                f"{what}={length!r} needs a unit, as in '{length}s', since the times are datetimes"
            )
        else:
            ticks = Fraction(str(length)) * self._per_unit
        if ticks.denominator != 1 or not least <= ticks < MAX_TICKS // 2:
            raise InputError(
                f"{what} must be {'positive' if least else 'at least 0'}, and no finer than "
                f"the times in {self._name!r}, not {length!r}"
            )
        return int(ticks)

    def as_time(self, ticks: int) -> Any:
        """Give ticks as a time like the stream's own."""
        if not self._dated:
            return (
                ticks // self._per_unit
                if self._whole and not ticks % self._per_unit
                else ticks / self._per_unit
            )
        if self._zone is None:
            return _EPOCH + datetime.timedelta(microseconds=ticks)
        return pl.Series([ticks], dtype=pl.Datetime("us", self._zone))[0]
