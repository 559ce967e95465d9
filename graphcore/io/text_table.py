"""Reading an edge list or a vertex list from delimited text into a typed table."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import IO, Any, NamedTuple

import polars as pl

from graphcore.arguments import flag, one_of, whole_number
from graphcore.errors import InputError
from graphcore.io import edge_list
from graphcore.io.cells import NULL_MARK, exact_integers, to_one_type, typed
from graphcore.io.delimited import Block, no_cells, read_blocks, read_line
from graphcore.io.dialect import BLANKS, Dialect, choose_separator
from graphcore.io.edge_list import Wanted
from graphcore.io.inputs import Input
from graphcore.io.limits import MAX_COLUMNS
from graphcore.io.options import check_encoding
from graphcore.io.tables import unguarded, unguarded_names
from graphcore.progress import Report

_SAMPLE_ROWS = 100


@dataclass(frozen=True)
class TextOptions:
    """What the caller said about a text file. None leaves a matter to be worked out."""

    separator: str | None = None
    header: bool | None = None
    skip_rows: int = 0
    comments: str | None = None
    quote: str | None = '"'
    decimal: str | None = None
    day_first: bool | None = None
    encoding: str = "utf-8"
    text_ids: bool = False
    drop_empty: bool = False

    def __post_init__(self) -> None:
        for name, mark in (("separator", self.separator), ("quote", self.quote)):
            one = isinstance(mark, str) and len(mark) == 1 and mark.isascii()
            if mark is not None and not (one and not mark.isalnum() and mark not in "\r\n\0"):
                raise InputError(f"{name} must be one ASCII mark, not {mark!r}")
        if self.quote in (self.separator or BLANKS, BLANKS):
            raise InputError("separator and quote must differ")
        if self.decimal is not None:
            one_of("decimal", self.decimal, (".", ","))
        if self.header is not None:
            flag("header", self.header)
        if not isinstance(self.comments, str | None):
            raise InputError(f"comments must be text such as '#%', not {self.comments!r}")
        whole_number("skip_rows", self.skip_rows)
        check_encoding(self.encoding)
        if self.day_first is not None:
            flag("day_first", self.day_first)

    @property
    def comment_marks(self) -> str:
        """The characters that may start a comment line."""
        return "#%" if self.comments is None else self.comments

    def typed(self, column: pl.Series, where: str) -> pl.Series:
        """Give a type to a column of text that holds no ids."""
        numeric = column.name.lower() == "weight"
        return typed(column, self.decimal, where, numeric=numeric, day_first=self.day_first)


class Table(NamedTuple):
    """A table, the names of its id columns, its file's first comments, and how it was read."""

    frame: pl.DataFrame
    ids: tuple[str, ...]
    comments: list[str]
    info: dict[str, Any]


def read_text(
    inputs: Sequence[Input],
    wanted: Wanted,
    options: TextOptions,
    report: Report,
    known_ids: Sequence[pl.Series],
) -> Table:
    """Read a file, or its parts. `known_ids` help to tell its first row from a header."""
    parts: list[Table] = []
    for number, source in enumerate(inputs):
        with (
            source.open_with_progress() as (raw, share),
            io.TextIOWrapper(raw, options.encoding) as file,
        ):
            first = parts[0] if parts else None
            reader = _Reader(file, wanted._replace(where=source.name), options, first)
            for block in reader.blocks:
                reader.add(block)
                report((number + share()) / len(inputs))
        if reader.has_rows or (not parts and source is inputs[-1]):
            earlier = [first.frame[name] for name in first.ids] if first else []
            parts.append(reader.finish([*known_ids, *earlier]))
            refuse_other_columns(source.name, parts[-1].frame, parts[0].frame)
    table = parts[0]._replace(frame=_stacked([part.frame for part in parts]))
    table.info["dropped"] = sum(part.info["dropped"] for part in parts)
    return table._replace(frame=_with_types(table, options, wanted.where))


def refuse_other_columns(where: str, part: pl.DataFrame, first: pl.DataFrame) -> None:
    """Refuse a part that is no continuation of the first."""
    if set(part.columns) != set(first.columns):
        raise InputError(
            f"{where} has the columns {', '.join(part.columns)}, but the first part has "
            f"{', '.join(first.columns)}; name only the parts of one table"
        )


def _stacked(parts: list[pl.DataFrame]) -> pl.DataFrame:
    """Put parts one below another. Ids stay integers only if they are in all."""
    parts = [part for part in parts if part.height] or parts[:1]
    return pl.DataFrame([_joined([part[name] for part in parts]) for name in parts[0].columns])


def _joined(pieces: list[pl.Series]) -> pl.Series:
    # The block with the header comes as text, which must not make all the others text again.
    if any(piece.dtype == pl.Int64 for piece in pieces):
        for i, piece in enumerate(pieces):
            if piece.dtype == pl.String:
                if (integers := exact_integers(piece.to_frame())[0]) is None:
                    break
                pieces[i] = integers
    return pl.concat(to_one_type(pieces), rechunk=False)


def _with_types(table: Table, options: TextOptions, where: str) -> pl.DataFrame:
    columns = []
    for i, column in enumerate(table.frame):
        # A separator at the end of every line makes an empty column, as does NetworkX's "{}".
        is_stray = (
            column.name == f"column_{i + 1}"
            and column.dtype == pl.String
            and len(column)
            and column.fill_null("{}").eq("{}").all()
        )
        if column.name in table.ids or column.dtype == pl.Int64:
            columns.append(column)
        elif not is_stray:
            columns.append(options.typed(column, where))
    return pl.DataFrame(columns)


def _read_sample(file: IO[str], where: str, dialect: Dialect, options: TextOptions) -> list[str]:
    lines: list[str] = []
    rows = 0
    while rows < _SAMPLE_ROWS and (line := read_line(file, where)):
        if "\0" in line:
            raise InputError(f"{where} is not {options.encoding} text; check format= and encoding=")
        line = line if lines else line.removeprefix("\ufeff")
        lines.append("\n" if len(lines) < options.skip_rows else line)
        rows += bool(lines[-1].strip()) and not dialect.is_comment(line)
    return lines


class _Reader:
    """Plans from a file's first lines, or from the `first` part, and then collects its blocks."""

    def __init__(
        self, file: IO[str], wanted: Wanted, options: TextOptions, first: Table | None
    ) -> None:
        self._wanted, self._options = wanted, options
        dialect = Dialect(BLANKS, options.quote, options.comment_marks)
        lines = _read_sample(file, wanted.where, dialect, options)
        separator = (
            options.separator
            or (first and first.info["separator"])
            or choose_separator(lines, dialect, len(wanted.ids))
        )
        self._dialect = dialect = dialect._replace(separator=separator)
        rows = edge_list.without_titles(dialect.sample(lines), dialect, wanted, options.header)
        self.has_rows = bool(rows)
        self._sample, top = rows, rows[0].line if rows else len(lines) + 1
        self._width = len(rows[0].cells) if rows else max(len(wanted.ids), len(wanted.names or ()))
        if self._width > MAX_COLUMNS:
            raise InputError(f"{wanted.where} has more than {MAX_COLUMNS:,} columns")
        self._top_comments = [line.strip() for line in lines[: top - 1] if dialect.is_comment(line)]
        edge_list.refuse_other_formats(self._top_comments, rows, wanted.where)
        # None means that the first row is judged at the end, once all other ids are known.
        self._header = options.header if rows else False
        if self._header is None and (
            edge_list.names_columns(rows[0].cells, wanted)
            or edge_list.starts_with_index(rows[0].cells)
        ):
            self._header = True
        if self._header is None and not first:
            edge_list.refuse_header_under_title(rows, wanted)
        # `_given` stays as the caller said it, `_wanted` may take the first part's names, and
        # `_header_wanted` is what the first row is judged by.
        self._given = self._header_wanted = wanted
        if first and rows and not self._header:
            # A later part has the first one's header or none, unless it is another table.
            if not first.info["header"] or {*rows[0].cells} >= {*first.ids}:
                self._header = first.info["header"]
            if not self._header and self._width == first.frame.width:
                self._wanted = wanted = wanted._replace(names=first.frame.columns, ids=first.ids)
        self._names = self._column_names()
        if self._header is None and edge_list.asks_for_header(self._names, rows[0].cells, wanted):
            self._header = True
            self._names = self._column_names()
        self._is_unnamed = self._names[0] == "column_1"
        if not first and not self._is_unnamed:
            # Names from a comment leave no doubt about a first row that could be either.
            self._header_wanted = wanted._replace(names=wanted.names or self._names)
        self._positions = edge_list.id_positions(self._names, wanted)
        start = "".join(lines[top - 1 :])
        ids = () if options.text_ids else self._positions
        self.blocks = read_blocks(file, wanted.where, start, top, dialect, self._width, ids=ids)
        self._first: Block | None = None
        self._has_marks = False
        self._parts: list[pl.DataFrame] = []
        self._comments = list(self._top_comments)
        self._dropped, self._is_text = 0, options.text_ids

    def _column_names(self) -> list[str]:
        header = self._sample[0].cells if self._header else None
        context = (self._top_comments, self._dialect, self._wanted)
        return edge_list.column_names(self._width, header, *context)

    def add(self, block: Block) -> None:
        """Take in a block. The file's first row is set aside, as it may be a header."""
        self._comments += block.comments
        self._has_marks |= block.has_marks
        if self._first is None and block.cells.height:
            self._first, block = block.part(0, 1), block.part(1)
        self._parts.append(self._checked(block, repeats_header=bool(self._header)))

    def _checked(self, block: Block, *, repeats_header: bool = False) -> pl.DataFrame:
        """Refuse or drop empty ids, and hold the rest as integers for as long as they all are."""
        cells, keys = block.cells, [str(i) for i in self._positions]
        if cells.schema[keys[0]] == pl.Int64:
            return cells.with_columns(_narrowed(cells[key]) for key in keys)
        integers = [None] if self._is_text else exact_integers(cells.select(keys))
        if all(column is not None and not column.null_count() for column in integers):
            return cells.with_columns(
                _narrowed(column) for column in integers if column is not None
            )
        if self._is_text and not (
            block.has_marks or repeats_header or any(cells[key].null_count() for key in keys)
        ):
            return cells
        ids = pl.col(keys)
        unwanted = cells.select(pl.any_horizontal(ids.is_null() | (ids == NULL_MARK))).to_series()
        if unwanted.any() and not self._options.drop_empty:
            names = " or ".join(repr(self._names[i]) for i in self._positions)
            raise InputError(
                f"{self._wanted.where}, line {block.line_of(unwanted.arg_max() or 0)}: {names} is "
                "empty; fill it in, or pass drop_empty=True to leave out such rows"
            )
        self._dropped += int(unwanted.sum())
        if repeats_header and len(keys) > 1:
            # Files that were joined end to end repeat their header.
            same = (pl.col(key) == self._sample[0].cells[int(key)] for key in keys)
            unwanted |= cells.select(pl.all_horizontal(same)).to_series().fill_null(False)
        if unwanted.any():
            cells = cells.filter(~unwanted)
            integers = [None] if self._is_text else exact_integers(cells.select(keys))
        self._is_text = all(column is None for column in integers) and cells.height > 0
        return cells.with_columns(column for column in integers if column is not None)

    def finish(self, known_ids: Sequence[pl.Series]) -> Table:
        """Settle the first row, and name the columns."""
        wanted, positions, frame = self._wanted, self._positions, self._stack(self._parts)
        if self._header is None:
            ids = [*known_ids, *map(frame.to_series, positions)]
            self._header = edge_list.is_header(self._sample, positions, ids, self._header_wanted)
            self._wanted = wanted = self._given if self._header else wanted
            self._names = self._column_names()
            if edge_list.id_positions(self._names, wanted) != positions:
                raise InputError(f"{wanted.where}: name the id columns with src= and dst=")
        if not self._header and self._first is not None:
            self._is_text = self._options.text_ids
            frame = self._stack([self._checked(self._first), frame])
        edge_list.refuse_unnamed_wide_table(self._names, wanted)
        if self._is_unnamed and not self._header and None in wanted.ids:
            edge_list.refuse_matrix([row.cells for row in self._sample], wanted.where)
        edge_list.refuse_unlikely_endpoints(self._names, frame, wanted)
        if self._options.comments is None:
            edge_list.refuse_rows_taken_for_comments(
                self._comments, frame, positions, self._dialect, wanted
            )

        frame.columns = names = distinct_names(unguarded_names(self._names))
        frame = unguarded(frame) if self._has_marks else frame
        info = {
            "separator": self._dialect.separator,
            "header": bool(self._header),
            "dropped": self._dropped,
        }
        return Table(frame, tuple(names[i] for i in positions), self._top_comments, info)

    def _stack(self, parts: list[pl.DataFrame]) -> pl.DataFrame:
        return _stacked([no_cells(self._width), *parts])


def _narrowed(ids: pl.Series) -> pl.Series:
    """Halve the memory of ids that allow it, since they are most of what a large file holds."""
    narrow = ids.cast(pl.Int32, strict=False)
    return ids if narrow.null_count() else narrow


def distinct_names(names: Sequence[str]) -> list[str]:
    """Give every column a name of its own."""
    distinct: dict[str, None] = {}
    for i, name in enumerate(names):
        name = name or f"column_{i + 1}"
        while name in distinct:
            name += "_"
        distinct[name] = None
    return list(distinct)
