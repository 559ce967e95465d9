"""The rows that windows still need. Nothing here decides when a window closes."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from graphcore.graph.tables import append_rows
from graphcore.kernels.arrays import Offsets

_MAX_CHUNKS = 64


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
    held: Timed
    new: Timed


_NOTHING = Timed(pl.DataFrame(), np.empty(0, np.int64))


def joined_rows(frames: list[pl.DataFrame]) -> pl.DataFrame:
    """Put frames one below another, without copying if they have the same columns."""
    frames = [frame for frame in frames if frame.width] or frames[:1]
    if len(frames) == 1:
        return frames[0]
    first = frames[0].schema
    alike = all(frame.schema == first for frame in frames[1:])
    rows = pl.concat(frames, rechunk=False) if alike else append_rows(*frames)
    return rows.rechunk() if rows.n_chunks() > _MAX_CHUNKS else rows


def _joined(parts: list[Timed]) -> Timed:
    parts = [part for part in parts if len(part.times)] or [max(parts, key=lambda p: p.rows.width)]
    if len(parts) == 1:
        return parts[0]
    return Timed(joined_rows([p.rows for p in parts]), np.concatenate([p.times for p in parts]))


class RowBuffer:
    """Rows wait in any order, and are then held in time order while a window has them.

    Parameters
    ----------
    condense : function, optional
        Gives fewer rows that mean the same, as totals by pane do.
    """

    def __init__(self, condense: Callable[[Timed], Timed] | None = None) -> None:
        self._condense, self._waiting, self._held = condense, [_NOTHING], _NOTHING
        self._in_order = True

    def add(self, part: Timed) -> None:
        """Take rows that no closed window has."""
        if len(part.times) or not self._waiting[-1].rows.width:
            self._waiting.append(part)
            self._in_order = False
        if self._condense and len(self._waiting) > _MAX_CHUNKS:
            self._ordered()

    def _ordered(self) -> Timed:
        if not self._in_order:
            waiting = _joined(self._waiting)
            if self._condense and sum(len(part.times) > 0 for part in self._waiting) > 1:
                waiting = self._condense(waiting)
            if (waiting.times[1:] < waiting.times[:-1]).any():
                order = waiting.times.argsort(kind="stable")
                waiting = Timed(waiting.rows.gather(order), waiting.times[order])
            self._waiting, self._in_order = [waiting], True
        return self._waiting[0]

    @property
    def next_time(self) -> int | None:
        """The time of the earliest row that waits."""
        times = self._ordered().times
        return int(times[0]) if len(times) else None

    def holds_from(self, start: int) -> bool:
        """Tell whether a window from `start` would have a row that the last one had."""
        return bool(len(self._held.times) and self._held.times[-1] >= start)

    def cut(self, start: int, end: int, partial: bool) -> Span:
        """Close the next window."""
        waiting, held = self._ordered(), self._held
        count = int(waiting.times.searchsorted(end))
        new, self._waiting = waiting.part(0, count), [waiting.part(count)]
        self._held = _joined([held.part(int(held.times.searchsorted(start))), new])
        return Span(start, end, partial, self._held, new)

    def save(self) -> Any:
        """Give the state."""
        return {"waiting": list(self._ordered()), "held": list(self._held)}

    def load(self, saved: Any) -> None:
        """Go on from a saved state."""
        self._waiting, self._held = [Timed(*saved["waiting"])], Timed(*saved["held"])
