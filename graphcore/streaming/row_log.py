"""Columns for items that come, change and go, at a cost that follows the change."""

import copy

import numpy as np
import polars as pl

from graphcore.graph.tables import append_rows, frame_of, nulls, rows_at, without
from graphcore.kernels.arrays import Array, Offsets, offsets_of, with_room

_NO_ROW = -1


class RowLog:
    """Rows are only ever appended, to a few immutable frames, and each item points at its latest.

    Attributes
    ----------
    schema : DataFrame
        No rows, and every column in its widest type so far.
    """

    def __init__(self, frame: pl.DataFrame) -> None:
        self.schema, self._frames = frame.clear(), [frame] if frame.width else []
        self._row_of: Offsets = np.arange(frame.height if frame.width else 0)
        # A frozen twin reads `_row_of` below `_shared`, so a write there must copy it first.
        self.length, self._shared = len(self._row_of), 0

    def frozen(self, count: int) -> "RowLog":
        """Give a log in which so many items keep the rows that they have now."""
        twin, self._shared = copy.copy(self), count
        twin._frames = self._frames.copy()
        return twin

    def widened(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Give the schema that would also hold a frame's rows, or raise if there is none."""
        if frame.schema == self.schema.schema or not frame.width:
            return self.schema
        return (
            append_rows(self.schema, frame, firm=self.schema.schema)
            .clear()
            .select(dict.fromkeys([*self.schema.columns, *frame.columns]).keys())
        )

    def write(self, items: Array, frame: pl.DataFrame) -> None:
        """Make some rows the items' own. A frame without columns clears them."""
        if not len(items) or not (frame.width or self.schema.width):
            return
        self.schema = self.widened(frame)
        if self._shared and items.min() < self._shared:
            self._row_of, self._shared = self._row_of.copy(), 0
        self._row_of = with_room(self._row_of, int(items.max()) + 1, _NO_ROW)
        self._row_of[items] = (
            np.arange(self.length, self.length + len(items)) if frame.width else _NO_ROW
        )
        if frame.width:
            self._frames.append(frame)
            self.length += frame.height
        # Frames merge like the digits of a binary counter, so there are few and rows move rarely.
        while len(self._frames) > 1 and self._frames[-2].height <= 2 * self._frames[-1].height:
            self._frames[-2:] = [pl.concat(map(self._conformed, self._frames[-2:]), rechunk=True)]

    def _conformed(self, frame: pl.DataFrame) -> pl.DataFrame:
        if frame.schema == self.schema.schema:
            return frame
        columns = (
            frame[c.name].cast(c.dtype) if c.name in frame.columns else c.clear(frame.height)
            for c in self.schema
        )
        return frame_of(list(columns), frame.height)

    def read(self, items: Array, names: list[str] | None = None) -> pl.DataFrame:
        """Give the items' rows, with nulls for those that have none."""
        names = self.schema.columns if names is None else names
        if not names:
            return frame_of([], len(items))
        if len(items) and items.max() < len(self._row_of):
            rows = self._row_of.take(items)
            if len(items) > self.length // 8 and rows.min() != _NO_ROW:
                # For so many rows, joining the frames costs less than telling them apart.
                return pl.concat(self._conformed(f)[names] for f in self._frames).gather(rows)
        else:
            rows, known = np.full(len(items), _NO_ROW), items < len(self._row_of)
            rows[known] = self._row_of[items[known]]
        bounds = offsets_of(np.array([frame.height for frame in self._frames], np.int64))
        owners = bounds.searchsorted(rows, "right") - 1
        pieces, places = [], []
        for number in np.flatnonzero(np.bincount(owners + 1)) - 1:
            places.append(np.flatnonzero(owners == number))
            if number < 0:
                pieces.append(
                    nulls({name: self.schema[name].dtype for name in names}, len(places[-1]))
                )
            else:
                frame = self._frames[number]
                chosen = without(frame, *set(frame.columns) - set(names))
                taken = rows_at(chosen, rows[places[-1]] - bounds[number])
                pieces.append(self._conformed(taken)[names])
        if len(pieces) <= 1:
            return pieces[0] if pieces else self.schema[names]
        joined = pl.concat(pieces, rechunk=True)
        if (owners[1:] >= owners[:-1]).all():
            return joined
        order = np.empty(len(items), np.int64)
        order[np.concatenate(places)] = np.arange(len(items))
        return rows_at(joined, order)
