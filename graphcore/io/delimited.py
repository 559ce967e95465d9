"""Delimited text to tables of text cells, a block at a time. Polars does the parsing."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import IO, Any, NamedTuple

import numpy as np
import polars as pl

from graphcore.errors import InputError
from graphcore.io.dialect import BLANKS, Dialect
from graphcore.io.limits import MAX_COLUMNS, MAX_ROW_CHARACTERS
from graphcore.kernels.arrays import Array
from graphcore.kernels.compile import inline, kernel

_BLOCK_CHARACTERS = 1 << 23
_MIN_NUMBER_CHARACTERS, _STARTS_WITH_NUMBERS = 1 << 20, re.compile(r"[0-9][0-9\s,;|.]{200}")
_SAMPLE_CHARACTERS = 1 << 12
_ZERO, _NINE, _POINT, _LINE_FEED = map(np.uint8, b"09.\n")


class Block(NamedTuple):
    """Some rows of a file. Columns are named by position, and empty cells are null."""

    cells: pl.DataFrame
    comments: list[str]
    # Gives the line of the file on which a row ends. It is slow, and meant for errors.
    line_of: Callable[[int], int]
    # False if no cell can be the mark of a null, or have a guard against formulas.
    has_marks: bool = True

    def part(self, start: int, length: int | None = None) -> "Block":
        """Give some of the rows."""
        return Block(
            self.cells.slice(start, length),
            [],
            lambda row: self.line_of(start + row),
            self.has_marks,
        )


def no_cells(width: int) -> pl.DataFrame:
    """Give the cells of a block without rows."""
    return pl.DataFrame(schema=dict.fromkeys(map(str, range(width)), pl.String))


def read_line(file: IO[str], name: str) -> str:
    """Read a line, refusing one of absurd length."""
    line = file.readline(MAX_ROW_CHARACTERS)
    if len(line) == MAX_ROW_CHARACTERS:
        raise InputError(f"{name} has a line longer than {MAX_ROW_CHARACTERS:,} characters")
    return line


def read_blocks(
    file: IO[str],
    name: str,
    start: str,
    first_line: int,
    dialect: Dialect,
    width: int,
    *,
    ids: Sequence[int] = (),
) -> Iterator[Block]:
    """Parse `start`, which begins on `first_line`, and then the rest of the file.

    A large block of nothing but plain numbers, with whole ones in the columns `ids`, may come with
    its whole columns as integers, which is quicker.
    """
    while text := start + file.read(_BLOCK_CHARACTERS):
        start = ""
        text += "" if text.endswith("\n") else read_line(file, name)
        if ids and (cells := _plain_numbers(text, dialect, width, ids)) is not None:
            yield Block(cells, [], first_line.__add__, has_marks=False)
            first_line += cells.height
            continue
        text, comments = _without_comments(text, dialect)
        if dialect.quote and dialect.quote in text and text.count(dialect.quote) % 2:
            text += _rest_of_quoted_row(file, name, dialect.quote)
        block, lines = parse_block(text, name, first_line, dialect, width)
        first_line += lines
        yield block._replace(comments=comments, has_marks="'" in text or "\\" in text)


def _plain_numbers(
    text: str, dialect: Dialect, width: int, ids: Sequence[int]
) -> pl.DataFrame | None:
    """Give whole rows whose integers would print back as they are written, or else None."""
    is_large = len(text) >= _MIN_NUMBER_CHARACTERS
    if not (is_large and _STARTS_WITH_NUMBERS.match(text) and text.endswith("\n")):
        return None
    sample = text[:_SAMPLE_CHARACTERS]
    separator = "\t" if dialect.separator == BLANKS and "\t" in sample else dialect.separator
    rows = [line.split(separator) for line in sample.split("\n") if "." in line]
    pointed = {i for row in rows for i, cell in enumerate(row) if "." in cell}
    data = text.encode()
    if pointed.intersection(ids) or _has_oddities(np.frombuffer(data, np.uint8), ord(separator)):
        return None
    schema = {str(i): pl.String if i in pointed else pl.Int64 for i in range(width)}
    try:
        cells = pl.read_csv(
            data, has_header=False, schema=schema, separator=separator, quote_char=None
        )
    except pl.exceptions.PolarsError:
        return None
    return None if any(column.null_count() for column in cells) else cells


@inline
def _is_digit(byte: Any) -> Any:
    return (byte >= _ZERO) & (byte <= _NINE)


@inline
def _is_numeral(byte: Any) -> Any:
    return _is_digit(byte) | (byte == _POINT)


@kernel
def _has_oddities(data: Array, separator: int) -> bool:
    """Look for a byte that is neither numeral nor mark, a leading zero, or an empty cell."""
    found = (data[0] == _ZERO) & _is_digit(data[1])
    # Without an early exit, the loop is vectorised.
    for i in range(1, len(data) - 1):
        is_mark = (data[i] == np.uint8(separator)) | (data[i] == _LINE_FEED)
        is_padded = (data[i] == _ZERO) & _is_digit(data[i + 1])
        is_first = ~_is_numeral(data[i - 1])
        found |= ~(_is_numeral(data[i]) | is_mark) | (is_first & (is_mark | is_padded))
    return bool(found)


def _rest_of_quoted_row(file: IO[str], name: str, quote: str) -> str:
    lines, size = [], 0
    while size < MAX_ROW_CHARACTERS and (line := read_line(file, name)):
        lines.append(line)
        size += len(line)
        if line.count(quote) % 2:
            break
    return "".join(lines)


def _quoted(dialect: Dialect) -> str:
    """Give a pattern whose first group is a quoted stretch, which other rules must pass over."""
    quote = re.escape(dialect.quote or "\0")
    return f"({quote}[^{quote}]*{quote})"


def _without_comments(text: str, dialect: Dialect) -> tuple[str, list[str]]:
    """Blank out comment lines, which keeps the line numbers."""
    if not any(marker in text for marker in dialect.comments):
        return text, []
    pattern = re.compile(rf"^[ \t]*([{re.escape(dialect.comments)}].*)|{_quoted(dialect)}", re.M)
    comments = [comment for comment, _ in pattern.findall(text) if comment]
    return (pattern.sub(r"\2", text) if comments else text), comments


def _has_padding(text: str, separator: str) -> bool:
    pads = [pad for pad in " \t\xa0" if pad != separator and pad in text]
    pairs = [pair for pad in pads for end in (separator, "\n") for pair in (pad + end, end + pad)]
    return text[0] in pads or any(pair in text for pair in pairs)


def _without_padding(text: str, dialect: Dialect) -> str:
    pad = "[ \xa0]" if dialect.separator == "\t" else "[ \t\xa0]"
    pattern = (
        rf"(?m){_quoted(dialect)}|^{pad}+|{pad}+$|{pad}*(\x{{{ord(dialect.separator):x}}}){pad}*"
    )
    return str(pl.Series([text]).str.replace_all(pattern, "${1}${2}")[0])


def parse_block(
    text: str, name: str, first_line: int, dialect: Dialect, width: int
) -> tuple[Block, int]:
    """Give the block, and how many lines it took."""
    separator, quoted = dialect.separator, bool(dialect.quote and dialect.quote in text)
    text += "" if text.endswith("\n") else "\n"
    if separator == BLANKS:
        text = text.replace("\t", " ")
    elif _has_padding(text, separator):
        text = _without_padding(text, dialect)
    data = text.encode()
    cells = _read_csv(data, dialect, width)
    # Without gaps, every row is whole and every run of blanks was a single one.
    if cells is not None and not any(column.null_count() for column in cells):
        block = Block(cells, [], lambda row: first_line + _measure_rows(data, dialect)[0][row])
        return block, text.count("\n") if quoted else cells.height

    data = _without_padding(text, dialect).encode() if separator == BLANKS else data
    lines, widths = _measure_rows(data, dialect)
    cells = _read_csv(data, dialect, min(int(widths.max(initial=width)), MAX_COLUMNS))
    if cells is None or cells.height != len(widths):
        raise InputError(
            f"{name}, line {first_line + _first_odd_quote(text, dialect)}: a quotation mark is "
            "unclosed or inside a cell; pass quote=None if such marks are ordinary text"
        )
    filled = cells.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    ragged = (widths < width) & filled.to_numpy()
    for surplus in cells.get_columns()[width:]:
        ragged |= surplus.is_not_null().to_numpy()
    if ragged.any():
        row = int(ragged.argmax())
        raise InputError(
            f"{name}, line {first_line + lines[row]}: {widths[row]} cells where the table has "
            f"{width}; correct the line, or pass separator= or skip_rows= if it is misread"
        )
    kept = cells.select(cells.columns[:width]).filter(filled)
    return Block(kept, [], lambda row: first_line + lines[filled.arg_true()[row]]), text.count("\n")


def _read_csv(data: bytes, dialect: Dialect, width: int) -> pl.DataFrame | None:
    # A header of our own fixes the width, whatever the first row of the block is like.
    header = dialect.separator.join(map(str, range(width))) + "\n"
    try:
        return pl.read_csv(
            header.encode() + data,
            separator=dialect.separator,
            quote_char=dialect.quote,
            infer_schema=False,
            null_values=[""],
        )
    except pl.exceptions.PolarsError:
        return None


def _measure_rows(data: bytes, dialect: Dialect) -> tuple[Array, Array]:
    """Give the line on which each row ends, counting from 0, and its number of cells."""
    characters = np.frombuffer(data, np.uint8)
    outside = (
        ~np.logical_xor.accumulate(characters == ord(dialect.quote)) if dialect.quote else None
    )
    line_ends = np.flatnonzero(characters == ord("\n"))
    separators = np.flatnonzero(characters == ord(dialect.separator))
    lines = np.arange(len(line_ends))
    if outside is not None:
        lines, separators = lines[outside[line_ends]], separators[outside[separators]]
    return lines, np.diff(separators.searchsorted(line_ends[lines]), prepend=0) + 1


def _first_odd_quote(text: str, dialect: Dialect) -> int:
    quote, separator = re.escape(dialect.quote or "\0"), re.escape(dialect.separator)
    cell = f"(?:{quote}(?:[^{quote}]|{quote}{quote})*+{quote}|[^{quote}{separator}\n]*+)"
    sound = re.match(f"(?:{cell}[{separator}\n])*+", text)
    return text.count("\n", 0, sound.end() if sound else 0)
