"""Cutting a stream of rows into windows. Nothing here knows about graphs.

A watermark follows the latest time, row by row, at the allowed lateness. A window closes when the
watermark reaches its end, and a row is late if a window that holds it has closed. So what comes
out depends on the order of the rows, and never on how they were cut into batches.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from graphcore.errors import InputError, LateDataError
from graphcore.graph.tables import append_rows, require_column
from graphcore.kernels.arrays import Array, Offsets
from graphcore.kernels.compile import kernel
from graphcore.streaming.times import MAX_TICKS, Ticks

_NEVER = -MAX_TICKS
_ON_TIME, _LATE, _EARLY = range(3)
_MAX_CHUNKS = 64


class WindowRules(NamedTuple):
    """What users say about windows. Without `time` they count rows; without `length` they grow."""

    length: Any
    slide: Any
    time: str | None
    time_unit: str | None
    lateness: Any
    max_skew: Any
    late: Callable[[pl.DataFrame], Any] | list[pl.DataFrame] | None
    empty: bool


class Timed(NamedTuple):
    """Rows and their times in ticks."""

    rows: pl.DataFrame
    times: Offsets

    def part(self, start: int, end: int | None = None) -> "Timed":
        """Give some rows, without copying."""
        return Timed(self.rows[start:end], self.times[start:end])


class Span(NamedTuple):
    """A closed window: its bounds in ticks, all its rows, and those that the last did not have."""

    start: int
    end: int
    partial: bool
    rows: pl.DataFrame
    new: Timed


def _joined(parts: list[Timed]) -> Timed:
    frames = [part.rows for part in parts]
    alike = all(frame.schema == frames[0].schema for frame in frames)
    rows = pl.concat(frames, rechunk=False) if alike else append_rows(*frames)
    return Timed(
        rows.rechunk() if rows.n_chunks() > _MAX_CHUNKS else rows,
        np.concatenate([part.times for part in parts]),
    )


class Windower:
    """Takes batches, and gives the windows that they close.

    Attributes
    ----------
    late : int
        How many rows have gone to the side output.
    """

    def __init__(self, rules: WindowRules) -> None:
        if rules.length is None and rules.slide is None:
            raise InputError("windows need a length, or for growing windows a slide")
        if rules.time is None and (
            rules.lateness or rules.max_skew or isinstance(rules.length or rules.slide, str)
        ):
            raise InputError("windows by time need time=, the name of the column that holds it")
        self._rules, self.late, self._count = rules, 0, 0
        self.ticks: Ticks | None = None
        self._latest, self._earliest, self._end = _NEVER, MAX_TICKS, _NEVER
        self._waiting: list[Timed] = []
        self._held: Timed | None = None

    def _begin(self, dtype: pl.DataType) -> Ticks:
        rules = self._rules
        ticks = self.ticks = Ticks(dtype, rules.time_unit, rules.time or "the row number")
        self._slide = ticks.of_length(
            rules.length if rules.slide is None else rules.slide,
            "slide" if rules.slide else "length",
        )
        self._length = (
            self._slide if rules.length is None else ticks.of_length(rules.length, "length")
        )
        if self._slide > self._length:
            raise InputError(
                "the slide is longer than the window, so rows between windows would be lost"
            )
        self._lateness = ticks.of_length(rules.lateness or 0, "lateness", 0)
        self._skew = -1 if rules.max_skew is None else ticks.of_length(rules.max_skew, "max_skew")
        return ticks

    def push(self, rows: pl.DataFrame) -> Iterator[Span]:
        """Take a batch."""
        if not rows.height:
            return
        name = self._rules.time
        column = (
            pl.int_range(self._count, self._count + rows.height, eager=True)
            if name is None
            else rows[require_column(rows.columns, name, "the stream")]
        )
        times = (self.ticks or self._begin(column.dtype)).of_times(column)
        verdicts, strict = np.empty(len(times), np.int8), self._rules.late is None
        timing = (self._length, self._slide, self._lateness, self._skew)
        judged, self._latest = _judge(times, self._latest, *timing, strict, verdicts)
        kept = verdicts[:judged] == _ON_TIME
        arrived = Timed(rows[:judged], times[:judged])
        if not kept.all():
            self._set_aside(arrived.rows.filter(~kept))
            arrived = Timed(arrived.rows.filter(kept), arrived.times[kept])
        if len(arrived.times):
            self._earliest = min(self._earliest, int(arrived.times.min()))
            self._waiting.append(arrived)
        self._count += judged
        # A count is complete with its last row, while a time could still repeat.
        yield from self._close(self._latest - self._lateness + (name is None))
        if judged < len(times):
            raise self._refusal(rows.row(judged), column[judged], verdicts[judged])

    def _set_aside(self, rows: pl.DataFrame) -> None:
        self.late += rows.height
        output: Any = self._rules.late
        getattr(output, "append", output)(rows)

    def _refusal(self, row: tuple[Any, ...], time: Any, verdict: int) -> LateDataError:
        assert self.ticks is not None
        latest = self.ticks.as_time(self._latest)
        problem = (
            f"is more than max_skew after {latest}"
            if verdict == _EARLY
            else f"came after {latest}, when its window had closed; allow more lateness="
        )
        return LateDataError(
            f"row {self._count} {row} at {time} {problem}, or pass late= to set such rows aside"
        )

    def finish(self) -> Iterator[Span]:
        """Close every window that has rows, at the end of the stream."""
        if self.ticks is not None:
            yield from self._close(self._latest + self._length, final=True)

    def _end_after(self, time: int) -> int:
        """Give the end of the first window that holds a time."""
        return ((time - self._length) // self._slide + 1) * self._slide + self._length

    def _close(self, watermark: int, *, final: bool = False) -> Iterator[Span]:
        if (
            self._earliest == MAX_TICKS
            or max(self._end + self._slide, self._end_after(self._earliest)) > watermark
        ):
            return
        growing, waiting = self._rules.length is None, _joined(self._waiting)
        if (waiting.times[1:] < waiting.times[:-1]).any():
            order = waiting.times.argsort(kind="stable")
            waiting = Timed(waiting.rows.gather(order), waiting.times[order])
        held = self._held or waiting.part(0, 0)
        while True:
            self._waiting, self._held, end = [waiting], held, self._end + self._slide
            carries_on = not growing and len(held.times) and held.times[-1] >= end - self._length
            if not carries_on and not (
                self._rules.empty and self._end != _NEVER and len(waiting.times)
            ):
                if not len(waiting.times):
                    return
                # Windows in which nothing would happen are passed over.
                end = max(end, self._end_after(int(waiting.times[0])))
            if end > watermark:
                return
            count = int(waiting.times.searchsorted(end))
            new, waiting = waiting.part(0, count), waiting.part(count)
            start = self._earliest // self._slide * self._slide if growing else end - self._length
            held = _joined([held.part(int(held.times.searchsorted(start))), new])
            assert self.ticks is not None
            partial = start < self._earliest or (final and end - self.ticks.step > self._latest)
            self._waiting, self._held, self._end = [waiting], held, end
            yield Span(start, end, partial, held.rows, new)


@kernel
def _judge(
    times: Offsets,
    latest: int,
    length: int,
    slide: int,
    lateness: int,
    skew: int,
    strict: bool,
    verdicts: Array,
) -> tuple[int, int]:
    """Judge each row or, if `strict`, up to the first not on time. Give the latest time."""
    for i in range(len(times)):
        time, verdicts[i] = times[i], _ON_TIME
        if latest != _NEVER and time < latest - lateness:
            first_end = ((time - length) // slide + 1) * slide + length
            verdicts[i] = _LATE if first_end <= latest - lateness else _ON_TIME
        elif latest != _NEVER and 0 <= skew < time - latest:
            verdicts[i] = _EARLY
        if verdicts[i] == _ON_TIME:
            latest = max(latest, time)
        elif strict:
            return i, latest
    return len(times), latest
