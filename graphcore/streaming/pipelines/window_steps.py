"""Windows as steps of a pipeline: of rows, of totals by pane, or of graphs."""

import datetime
import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import polars as pl

from graphcore.errors import InputError
from graphcore.streaming.follower import Follower
from graphcore.streaming.pipelines.frames import rows_of
from graphcore.streaming.pipelines.reducing import Reduction
from graphcore.streaming.pipelines.steps import Batch, Setting, Step, is_blank
from graphcore.streaming.row_buffer import RowBuffer, Span, Timed
from graphcore.streaming.times import nanoseconds
from graphcore.streaming.windowing import Windower, WindowRules, check_slide

_PANE = "\0pane"
_NEEDS_TIME = "time=, the name of the column that holds it, or a Context with an interval"


class _Totals:
    """A reduction, by pane."""

    def __init__(self, reduction: Reduction) -> None:
        self._reduction = reduction

    def of_rows(self, rows: Timed) -> Timed:
        return self._by_pane(self._reduction.partial, rows)

    def merged(self, totals: Timed) -> Timed:
        return self._by_pane(self._reduction.merged, totals)

    def _by_pane(self, total: Any, timed: Timed) -> Timed:
        first = timed.times[:1]
        if (timed.times == first).all():
            totals = total(timed.rows)
            return Timed(totals, first.repeat(totals.height))
        totals = total(timed.rows.with_columns(pl.Series(_PANE, timed.times)), _PANE)
        return Timed(totals.drop(_PANE), totals[_PANE].to_numpy())


class _BatchWindower:
    """Windows that count batches. One closes at each slide, even if it has no rows."""

    def __init__(self, length: int | None, slide: int, totals: Reduction | None) -> None:
        check_slide(length or slide, slide)
        self._length, self._slide, self._totals, self.count = length, slide, totals, 0
        self._pane = math.gcd(length or slide, slide)
        self._buffer = RowBuffer(_Totals(totals).merged if totals else None)

    def push(self, rows: pl.DataFrame) -> Iterator[Span]:
        rows = self._totals.partial(rows) if self._totals and rows.width else rows
        self._buffer.add(Timed(rows, np.full(rows.height, self.count // self._pane * self._pane)))
        self.count += 1
        if not self.count % self._slide:
            yield self._cut(partial=False)

    def finish(self) -> Iterator[Span]:
        if self.count % self._slide:
            self.count += -self.count % self._slide
            yield self._cut(partial=True)

    def _cut(self, *, partial: bool) -> Span:
        start = self.count - (self._length or self.count)
        return self._buffer.cut(start, self.count, partial or start < 0)

    def save(self) -> Any:
        return {"batches": self.count, "rows": self._buffer.save()}

    def load(self, saved: Any) -> None:
        self.count = saved["batches"]
        self._buffer.load(saved["rows"])


class Windows(Step):
    """Gives each window's rows, or their `totals`, or the graph that a `follower` makes of them."""

    def __init__(
        self,
        setting: Setting,
        rules: WindowRules,
        totals: Reduction | None = None,
        follower: Follower | None = None,
    ) -> None:
        self._setting, self._rules, self._totals, self._follower = setting, rules, totals, follower
        self._time = datetime.datetime.now(datetime.UTC)
        self._windower: Windower | _BatchWindower
        if rules.late == "reject" and not setting.progress.takes_rejects:
            raise InputError("late='reject' needs a Context with dead_letters=")
        first = rules.slide if rules.length is None else rules.length
        if rules.time is None and nanoseconds(first, "length") is not None:
            length, slide = (
                None if given is None else setting.count_batches(given, name, _NEEDS_TIME)
                for name, given in (("length", rules.length), ("slide", rules.slide))
            )
            self.every = slide or length or 1
            self._windower = _BatchWindower(length, self.every, totals)
            self.firm = {"length in batches": length, "slide in batches": self.every}
        else:
            late = None if rules.late is None else self._set_aside
            self._windower = Windower(
                rules._replace(late=late), _Totals(totals) if totals else None
            )
            self.every = None
            self.firm = {k: getattr(rules, k) for k in ("length", "slide", "time", "time_unit")}

    def _set_aside(self, rows: pl.DataFrame) -> None:
        progress, output = self._setting.progress, self._rules.late
        progress.late += rows.height
        if output == "reject":
            time = pl.col(str(self._rules.time)).cast(pl.String).replace("NaN", None)
            position = f"{self._rules.time} " + time.fill_null("empty")
            reason = pl.when(time.is_null()).then(pl.lit("no time")).otherwise(pl.lit("late"))
            record = pl.struct(pl.all()).struct.json_encode()
            progress.rejected.append(rows.select(position=position, record=record, reason=reason))
        elif not progress.quiet:
            getattr(output, "append", output)(rows)

    def push(self, batch: Batch, side: int) -> Iterable[Batch]:
        """Take a batch, and give the windows that it closes."""
        self._time = batch.time
        return map(self._batch, self._windower.push(rows_of(batch, "a window")))

    def finish(self) -> Iterable[Batch]:
        """Give the windows that are still open."""
        if isinstance(self._windower, _BatchWindower):
            self._time += self._duration(-self._windower.count % (self.every or 1))
        return map(self._batch, self._windower.finish())

    def _duration(self, batches: int) -> datetime.timedelta:
        return datetime.timedelta(microseconds=batches * self._setting.period // 1000)

    def _batch(self, span: Span) -> Batch:
        if isinstance(self._windower, Windower) and self._windower.ticks:
            start, end = map(self._windower.ticks.as_time, (span.start, span.end))
        else:
            start, end = self._time - self._duration(span.end - span.start), self._time
        rows: Any = span.held.rows
        if self._follower:
            rows = self._follower.window(span, start, end)
        elif self._totals and not is_blank(rows):
            rows = self._totals.final(self._totals.merged(rows))
        return Batch(rows, 0, self._time, start, end)

    def save(self) -> Any:
        """Give the state."""
        graph = self._follower and self._follower.save()
        return {"time": self._time, "windows": self._windower.save(), "graph": graph}

    def load(self, saved: Any) -> None:
        """Go on from a saved state."""
        self._time = saved["time"]
        self._windower.load(saved["windows"])
        if self._follower:
            self._follower.load(saved["graph"])
