"""Text as columns of lines and of words, for the formats that are no tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import IO, Any, NoReturn

import numpy as np
import polars as pl

from graphcore.errors import InputError
from graphcore.io.inputs import Input
from graphcore.kernels.arrays import Array, offsets_of

_ROWS_A_WRITE = 1 << 20


@dataclass
class Lines:
    """Some lines, without the blanks around them. `numbers` count from 0 through all the files."""

    text: pl.Series
    numbers: Array
    files: Sequence[tuple[str, int]]

    @classmethod
    def of(cls, inputs: Sequence[Input], encoding: str) -> "Lines":
        """Read some files."""
        texts = [own.text(encoding).replace("\t", " ").removesuffix("\n") for own in inputs]
        split = pl.Series("line", texts).str.split("\n")
        text = _in_parallel(split.explode(), pl.first().str.strip_chars())
        files = list(zip((own.name for own in inputs), split.list.len(), strict=True))
        return cls(text, np.arange(len(text)), files)

    def __len__(self) -> int:
        return len(self.text)

    def __getitem__(self, rows: slice) -> "Lines":
        return Lines(self.text[rows], self.numbers[rows], self.files)

    def where(self, kept: pl.Series) -> "Lines":
        """Keep some."""
        return (
            self
            if kept.all()
            else Lines(self.text.filter(kept), self.numbers[kept.to_numpy()], self.files)
        )

    def split_comments(self, mark: str, *, keep_empty: bool = False) -> tuple["Lines", list[str]]:
        """Give the lines that hold data, and the first comments."""
        is_comment = self.text.str.starts_with(mark)
        kept = ~is_comment if keep_empty else ~is_comment & (self.text != "")
        return self.where(kept), self.text.filter(is_comment).head(100).to_list()

    def refuse(self, row: int, problem: str) -> NoReturn:
        """Raise an error that gives a line."""
        number = int(self.numbers[row])
        for name, count in self.files:
            if number < count:
                raise InputError(
                    f"{name}, line {number + 1}: {problem}, in {self.text[int(row)]!r:.80}"
                )
            number -= count
        raise AssertionError

    def require(self, sound: Any, problem: str) -> None:
        """Raise for the first line that is not sound."""
        if not (sound := np.asarray(sound, bool)).all():
            self.refuse(int(sound.argmin()), problem)

    def words(self, pattern: str | None = None) -> "Words":
        """Split at blanks or, more slowly, take what matches a pattern."""
        text = pl.first().str
        split = _in_parallel(self.text, text.extract_all(pattern) if pattern else text.split(" "))
        words, counts = split.explode(empty_as_null=False), split.list.len().to_numpy()
        offsets = offsets_of(counts.astype(np.int64))
        if not (filled := words != "").all():
            words = words.filter(filled)
            offsets = offsets_of(filled.to_numpy().astype(np.int64))[offsets]
        return Words(words, offsets, self)


def _in_parallel(column: pl.Series, expression: pl.Expr) -> pl.Series:
    return column.to_frame().lazy().select(expression).collect(engine="streaming").to_series()


@dataclass
class Words:
    """Line `i` has the words from ``offsets[i]`` to the next offset."""

    text: pl.Series
    offsets: Array
    lines: Lines

    @property
    def counts(self) -> Array:
        """How many words each line has."""
        return np.diff(self.offsets)

    def column(self, position: int) -> Array:
        """Give the place of each line's word at some position, which all must have."""
        self.lines.require(self.counts > position, "the line ends too soon")
        return self.offsets[:-1] + position

    def after(self, skipped: Any) -> tuple[Array, Array]:
        """Give the places of all but the first words of each line, and their lines."""
        counts = np.maximum(self.counts - skipped, 0)
        rows = np.repeat(np.arange(len(counts)), counts)
        return np.arange(len(rows)) + (self.offsets[1:] - np.cumsum(counts))[rows], rows

    def _require(self, sound: pl.Series, places: Array, problem: str) -> None:
        if not sound.all():
            place = int(places[sound.arg_min()])
            row = int(self.offsets.searchsorted(place, "right")) - 1
            self.lines.refuse(row, f"{self.text[place]!r:.40} {problem}")

    def numbers(self, places: Array) -> pl.Series:
        """Read some words as integers or, unless all are, as floats."""
        words = self.text.gather(places)
        if not (whole := words.cast(pl.Int64, strict=False)).null_count():
            return whole
        floats = words.cast(pl.Float64, strict=False)
        self._require(floats.is_not_null(), places, "is no number")
        return floats

    def integers(self, places: Array) -> pl.Series:
        """Read some words as integers."""
        whole = self.text.gather(places).cast(pl.Int64, strict=False)
        self._require(whole.is_not_null(), places, "is no integer")
        return whole

    def positions(self, places: Array, count: int) -> pl.Series:
        """Read some words as the vertices 1 to `count`, and give their positions."""
        whole = self.integers(places)
        self._require(whole.is_between(1, count), places, f"is none of the vertices 1 to {count}")
        return whole - 1


def write_lines(file: IO[bytes], rows: pl.DataFrame, *pieces: str | pl.Expr) -> None:
    """Write a line for each row. A piece that is null is left out."""
    parts = [pl.lit(piece) if isinstance(piece, str) else piece for piece in pieces]
    for some in rows.iter_slices(_ROWS_A_WRITE):
        lines = some.with_columns(pl.concat_str(parts, ignore_nulls=True).alias("\0"))[["\0"]]
        file.write(lines.write_csv(include_header=False, quote_style="never").encode())


def as_text(column: pl.Series) -> pl.Series:
    """Spell single values, with dates and times as in ISO 8601."""
    if column.dtype in (pl.Datetime, pl.Duration):
        return column.dt.to_string("iso:strict" if column.dtype == pl.Datetime else "iso")
    return column.cast(pl.String)


def with_iso_times(frame: pl.DataFrame) -> pl.DataFrame:
    """Make the datetimes text, for JSON, which has no type for them."""
    return frame.with_columns(as_text(column) for column in frame if column.dtype == pl.Datetime)


def joined_by_row(owners: Array, text: pl.Series, count: int, separator: str) -> pl.Series:
    """Join the texts of each owner, keeping their order. One with none gets an empty text."""
    groups = pl.DataFrame({"owner": owners, "text": text}).group_by("owner").agg("text")
    joined = groups["text"].list.join(separator)
    return pl.repeat("", count, eager=True).scatter(groups["owner"], joined) if count else text[:0]
