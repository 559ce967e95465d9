"""Cutting a stream of rows into windows. Nothing here knows about graphs.

A watermark follows the latest time, row by row, at the allowed lateness. A window closes when the
watermark reaches its end, and a row is late if a window that holds it has closed. So what comes
out depends on the order of the rows, and never on how they were cut into batches.
"""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple, Protocol

import numpy as np
import polars as pl

from graphcore.errors import InputError, LateDataError
from graphcore.graph.tables import require_column
from graphcore.kernels.arrays import Array, Offsets
from graphcore.kernels.compile import kernel
from graphcore.streaming.row_buffer import RowBuffer, Span, Timed
from graphcore.streaming.times import MAX_TICKS, Ticks

_NEVER = -MAX_TICKS
_ON_TIME, _LATE, _EARLY, _UNTIMED = range(4)
# So many rows in a row, far ahead and close to each other, mean a gap and not a wrong time.
_ROWS_AFTER_A_GAP = 5


class WindowRules(NamedTuple):
    """What users say about windows. Without `time` they count rows; without `length` they grow."""

    length: Any
    slide: Any
    time: str | None
    time_unit: str | None
    lateness: Any
    max_skew: Any
    late: Any
    empty: bool


class Panes(Protocol):
    """Turns rows into totals for each pane: a stretch of time that no window's bound divides."""

    def of_rows(self, rows: Timed) -> Timed:
        """Total rows, whose times are the starts of their panes."""

    def merged(self, totals: Timed) -> Timed:
        """Merge the totals of one pane."""


def check_slide(length: int, slide: int) -> None:
    """Refuse windows with gaps between them."""
    if slide > length:
        raise InputError(
            "the slide is longer than the window, so rows between windows would be lost"
        )


class Windower:
    """Takes batches, and gives the windows that they close. `late` is a function, or None."""

    def __init__(self, rules: WindowRules, panes: Panes | None = None) -> None:
        self._rules, self._panes, self._count = rules, panes, 0
        self._buffer = RowBuffer(panes.merged if panes else None)
        self.ticks: Ticks | None = None
        self._length = self._slide = self._lateness = self._skew = 0
        self._latest, self._earliest, self._end = _NEVER, MAX_TICKS, _NEVER
        # How many of the last rows were far ahead together, and the time of the last.
        self._ahead = np.zeros(2, np.int64)

    def save(self) -> Any:
        """Give the state."""
        return self.ticks and {
            "time": pl.DataFrame(schema={"time": self._dtype}),
            "marks": [self._count, self._latest, self._earliest, self._end],
            "ahead": self._ahead,
            "rows": self._buffer.save(),
        }

    def load(self, saved: Any) -> None:
        """Go on from a saved state."""
        if saved:
            self._begin(saved["time"].dtypes[0])
            self._count, self._latest, self._earliest, self._end = saved["marks"]
            self._ahead = saved["ahead"].copy()
            self._buffer.load(saved["rows"])

    def _begin(self, dtype: pl.DataType) -> Ticks:
        rules, self._dtype = self._rules, dtype
        ticks = self.ticks = Ticks(dtype, rules.time_unit, rules.time or "the row number")
        slide = "length" if rules.slide is None else "slide"
        self._slide = ticks.of_length(getattr(rules, slide), slide)
        self._length = (
            self._slide if rules.length is None else ticks.of_length(rules.length, "length")
        )
        check_slide(self._length, self._slide)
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
        column = column.fill_nan(None) if column.dtype.is_float() else column
        verdicts, strict = np.full(len(column), _ON_TIME, np.int8), self._rules.late is None
        times = np.zeros(len(column), np.int64)
        if timed := column.count():
            filled = column.fill_null(column.drop_nulls()[:1]) if timed < len(column) else column
            times = (self.ticks or self._begin(column.dtype)).of_times(filled)
        if timed < len(column):
            verdicts[column.is_null().to_numpy()] = _UNTIMED
        timing = (self._length, self._slide, self._lateness, self._skew)
        judged, self._latest = _judge(times, self._latest, *timing, strict, self._ahead, verdicts)
        kept = verdicts[:judged] == _ON_TIME
        arrived = Timed(rows[:judged], times[:judged])
        if not kept.all():
            self._rules.late(arrived.rows.filter(~kept))
            arrived = Timed(arrived.rows.filter(kept), arrived.times[kept])
        if len(arrived.times):
            self._earliest = min(self._earliest, int(arrived.times.min()))
            if self._panes:
                pane = math.gcd(self._length, self._slide)
                arrived = self._panes.of_rows(arrived._replace(times=arrived.times // pane * pane))
            self._buffer.add(arrived)
        self._count += judged
        # A count is complete with its last row, while a time could still repeat.
        yield from self._close(self._latest - self._lateness + (name is None))
        if judged < len(times):
            raise self._refusal(rows.row(judged), column[judged], verdicts[judged])

    def _refusal(self, row: tuple[Any, ...], time: Any, verdict: int) -> InputError:
        if verdict == _UNTIMED:
            return InputError(
                f"row {self._count} {row} has no time in {self._rules.time!r}; fill it in, or "
                "pass late= to set such rows aside"
            )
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
            # Should more rows come after all, those for these windows are late.
            self._latest = max(self._latest, self._end + self._lateness)
            self._count = self._count if self._rules.time else max(self._count, self._end)

    def _end_after(self, time: int) -> int:
        """Give the end of the first window that holds a time."""
        return ((time - self._length) // self._slide + 1) * self._slide + self._length

    def _close(self, watermark: int, *, final: bool = False) -> Iterator[Span]:
        if (
            self._earliest == MAX_TICKS
            or max(self._end + self._slide, self._end_after(self._earliest)) > watermark
        ):
            return
        growing, buffer = self._rules.length is None, self._buffer
        while True:
            end, next_time = self._end + self._slide, buffer.next_time
            if growing or not buffer.holds_from(end - self._length):
                if next_time is None:
                    return
                if not self._rules.empty or self._end == _NEVER:
                    # Windows in which nothing would happen are passed over.
                    end = max(end, self._end_after(next_time))
            if end > watermark:
                return
            start = self._earliest // self._slide * self._slide if growing else end - self._length
            assert self.ticks is not None
            partial = start < self._earliest or (final and end - self.ticks.step > self._latest)
            self._end = end
            yield buffer.cut(start, end, partial)


@kernel
def _judge(
    times: Offsets,
    latest: int,
    length: int,
    slide: int,
    lateness: int,
    skew: int,
    strict: bool,
    ahead: Offsets,
    verdicts: Array,
) -> tuple[int, int]:
    """Judge each row or, if `strict`, up to the first not on time. Give the latest time."""
    for i in range(len(times)):
        time, run = times[i], 0
        if verdicts[i] == _UNTIMED or latest == _NEVER:
            pass
        elif time < latest - lateness:
            first_end = ((time - length) // slide + 1) * slide + length
            verdicts[i] = _LATE if first_end <= latest - lateness else _ON_TIME
        elif 0 <= skew < time - latest:
            run = ahead[0] + 1 if abs(time - ahead[1]) <= skew else 1
            verdicts[i] = _EARLY if run < _ROWS_AFTER_A_GAP else _ON_TIME
        ahead[0], ahead[1] = run, time
        if verdicts[i] == _ON_TIME:
            latest = max(latest, time)
        elif strict:
            return i, latest
    return len(times), latest
