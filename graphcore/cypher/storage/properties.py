"""The values that nodes or relationships have under one key.

A graph's own columns are never copied or changed. What a query writes goes into further
pieces, and a slot for each element says where its current value is.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from graphcore.cypher.values.arrays import gather_series
from graphcore.cypher.values.columns import NULL, Column, Constant, Typed
from graphcore.cypher.values.joining import concat, scattered
from graphcore.cypher.values.series import from_series, to_series
from graphcore.kernels.arrays import Array, Offsets, Vertices, with_room

# Small pieces are merged, and stale values are dropped, only above this many.
_FEW = 1 << 10

# None stands for a table that lacks the column.
Piece = pl.Series | Column | None


class Property:
    """Pieces end to end: first one for each table of the graph, then those written since."""

    def __init__(self, columns: Sequence[pl.Series | None], bounds: Offsets) -> None:
        self._pieces: list[Piece] = list(columns)
        self._bounds, self._tables = bounds, len(columns)
        # Until something is written, an element's slot is its position.
        self._slots: Offsets | None = None

    @property
    def is_written(self) -> bool:
        """Whether it differs from the graph's columns."""
        return self._slots is not None

    def copy(self) -> "Property":
        """Give a property that can be written without changing this one."""
        other = Property([], self._bounds)
        other._pieces, other._tables = list(self._pieces), self._tables
        other._slots = None if self._slots is None else self._slots.copy()
        return other

    def has_column(self, table: int) -> bool:
        """Tell whether one of the graph's tables has this column."""
        return table < self._tables and self._pieces[table] is not None

    def gather(self, positions: Array) -> Column:
        """Give the value at each position, which may be `NULL`."""
        parts = [(rows, _as_column(piece)) for rows, piece in self._parts(positions)]
        if parts:
            return scattered(parts, len(positions))
        for number, piece in enumerate(self._pieces):
            if piece is not None:
                return _as_column(self._taken(number, positions[:0])).nulls(len(positions))
        return Constant(None, len(positions))

    def series(self, positions: Array) -> pl.Series:
        """Give values for a graph's table, in the column's first type if they all still fit it."""
        parts = list(self._parts(positions))
        dtype = next((own.dtype for _, own in parts if isinstance(own, pl.Series)), None)
        fitted = [(rows, Typed(own)) for rows, p in parts if (own := _fitted(p, dtype)) is not None]
        if parts and len(fitted) == len(parts):
            return to_series(scattered(fitted, len(positions)))
        return to_series(self.gather(positions))

    def _parts(self, positions: Array) -> Iterator[tuple[Array, pl.Series | Column]]:
        """Give the values that each piece has, with the rows that asked for them."""
        if not len(positions):
            return
        slots = positions
        if self._slots is not None:
            self._slots = with_room(self._slots, int(positions.max()) + 1, NULL)
            slots = np.where(positions == NULL, NULL, self._slots[positions])
        first, last = self._bounds.searchsorted((slots.min(), slots.max()), "right") - 1
        for number in range(max(first, 0), min(last + 1, len(self._pieces))):
            if self._pieces[number] is None:
                continue
            start, end = self._bounds[number : number + 2].tolist()
            if first == last:
                # Only the length of these rows is read.
                yield slots, self._taken(number, slots - start if start else slots)
            elif len(rows := np.flatnonzero((slots >= start) & (slots < end))):
                yield rows, self._taken(number, slots[rows] - start)

    def _taken(self, number: int, rows: Array) -> pl.Series | Column:
        piece = self._pieces[number]
        assert piece is not None
        if isinstance(piece, Column):
            return piece.take(rows)
        if len(rows) and rows[-1] - rows[0] == len(rows) - 1 and (rows[1:] > rows[:-1]).all():
            return piece.slice(int(rows[0]), len(rows))
        if len(rows) > _FEW and piece.n_chunks() > 1:
            piece = self._pieces[number] = piece.rechunk()
        return gather_series(piece, rows) if Typed(piece).array is None else Typed(piece).take(rows)

    def write(self, positions: Vertices, column: Column) -> None:
        """Set the values at some positions. Where one repeats, the last value stays."""
        if self._slots is None:
            self._slots = np.arange(self._bounds[-1])
        self._slots = slots = with_room(self._slots, int(positions.max(initial=0)) + 1, NULL)
        end, tables_end = self._bounds[-1], self._bounds[self._tables]
        slots[positions] = np.arange(end, end + len(column))
        column = column.spread()
        if end - tables_end > 2 * len(slots) + _FEW:
            # Most of what was written is stale, so the rest becomes one piece.
            live = np.flatnonzero(slots >= tables_end)
            self._append(column)
            column, slots[live] = self.gather(live), np.arange(tables_end, tables_end + len(live))
            self._pieces = self._pieces[: self._tables]
            self._bounds = self._bounds[: self._tables + 1]
        elif isinstance(last := self._pieces[-1], Column) and len(last) + len(column) < _FEW:
            column = concat([last, column])
            self._pieces, self._bounds = self._pieces[:-1], self._bounds[:-1]
        self._append(column)

    def _append(self, column: Column) -> None:
        self._pieces.append(column)
        self._bounds = np.append(self._bounds, self._bounds[-1] + len(column))


def _as_column(piece: pl.Series | Column) -> Column:
    return from_series(piece) if isinstance(piece, pl.Series) else piece


def _fitted(piece: pl.Series | Column, dtype: pl.DataType | None) -> pl.Series | None:
    """Give values in a type, if Cypher would read the same values back."""
    if dtype is None or (isinstance(piece, pl.Series) and piece.dtype == dtype):
        return piece if isinstance(piece, pl.Series) else None
    series = to_series(_as_column(piece))
    try:
        cast = series.cast(dtype)
    except pl.exceptions.PolarsError:
        return None
    is_blank = series.null_count() == len(series)
    return (
        cast if is_blank or to_series(from_series(cast)).equals(series, check_dtypes=True) else None
    )
