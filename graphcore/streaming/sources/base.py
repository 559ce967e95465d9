"""What a source must do, and the part that sources of text share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import polars as pl

from graphcore.arguments import whole_number
from graphcore.errors import InputError
from graphcore.graph.tables import TableLike
from graphcore.io.limits import MAX_ROW_CHARACTERS
from graphcore.io.records import RecordParser

DEFAULT_MAX_BYTES = 1 << 25


class Source:
    """Subclass this and write `read` to add a source. `from_source` makes a stream of it.

    Attributes
    ----------
    position
        Where it has read up to, in numbers, text, lists and dicts. A checkpoint keeps it.
    replayable : bool
        Whether `open` can go back to any earlier position.
    finished : bool
        Set it once there will be no more rows.

    Examples
    --------
    >>> class Counting(gx.streaming.Source):
    ...     replayable = True
    ...
    ...     def read(self):
    ...         self.position = (self.position or 0) + 1
    ...         self.finished = self.position == 3
    ...         return {"n": [self.position]}
    >>> [batch.item() for batch in gx.streaming.from_source(Counting())]
    [1, 2, 3]
    """

    position: Any = None
    replayable = False
    finished = False
    _rejected: tuple[pl.DataFrame, ...] = ()
    # A folder that it watches.
    _folder: Path | None = None

    @property
    def name(self) -> str:
        """What it reads, for errors and for a checkpoint to compare."""
        return type(self).__name__

    def open(self, position: Any) -> None:
        """Get ready to read from a position, which at first is None."""
        self.position = position

    def read(self) -> TableLike | None:
        """Give a bounded table of what has arrived, or None, without waiting for more."""
        raise NotImplementedError

    def stop(self) -> None:
        """Receive no more. One that holds rows sets `finished` only when they are read."""
        self.finished = True

    def close(self) -> None:
        """Let go of files and connections."""

    def reject(self, position: Any, record: Any, reason: Any) -> None:
        """From `read`, report a malformed record, or columns of them, all as text."""
        columns = {"position": position, "record": record, "reason": reason}
        self._rejected = (*self._rejected, pl.DataFrame(columns).cast(pl.String))

    def _take_rejected(self) -> pl.DataFrame | None:
        rejected, self._rejected = self._rejected, ()
        return pl.concat(rejected) if rejected else None

    def _order_by(self, column: str) -> None:
        """Give the rows in order of a column, if they are all at hand."""

    def _check_resumable(self) -> None:
        """Raise if it is unknown how to go on from a position."""


class TextSource(Source):
    """A source of lines, whose `position` is its `place` and what its parser has decided."""

    def __init__(self, format: str, options: dict[str, Any]) -> None:
        options = dict(options)
        self.max_bytes = whole_number("max_bytes", options.pop("max_bytes", DEFAULT_MAX_BYTES), 1)
        self.parser = RecordParser(format, **options)
        self.place: dict[str, Any] = {}

    @property
    def position(self) -> Any:
        """Where it has read up to."""
        return {"place": self.place, "parser": self.parser.save()}

    def open(self, position: Any) -> None:
        """Get ready to read from a position."""
        if position is not None:
            self.place = position["place"]
            self.parser.load(position["parser"])

    def parse(
        self, data: bytes, where: str, locate: Callable[[pl.Series], pl.Series] | None = None
    ) -> pl.DataFrame | None:
        """Parse whole lines, counting them. `locate` tells where some came from, by number."""
        parsed, before = self.parser.parse(data, where), self.place.get("lines", 0)
        self.place["lines"] = before + parsed.lines
        if parsed.rejected is not None:
            numbers, records, reasons = parsed.rejected
            places = (
                locate(numbers)
                if locate
                else f"{where}, line " + (numbers + before + 1).cast(pl.String)
            )
            self.reject(places, records, reasons)
        return parsed.rows


def refuse_long_line(length: int, where: str) -> None:
    """Refuse a line that would fill the memory before it ended."""
    if length > MAX_ROW_CHARACTERS:
        raise InputError(f"{where} has a line longer than {MAX_ROW_CHARACTERS:,} bytes")
