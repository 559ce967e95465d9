"""What the first lines of a stream of delimited text say about the rest."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from graphcore.io import edge_list
from graphcore.io.dialect import BLANKS, NUMBER, Dialect, Row, choose_separator
from graphcore.io.edge_list import Wanted
from graphcore.io.text_table import TextOptions, distinct_names

SAMPLE_LINES = 100


class Layout(NamedTuple):
    """`skip` lines come before the data. `header` is the row that named the columns, if one did."""

    separator: str
    names: list[str]
    header: list[str] | None
    skip: int


def find_layout(
    lines: list[str], wanted: Wanted, options: TextOptions, known: Sequence[str], *, edges: bool
) -> Layout | None:
    """Give the layout, or None if no line is a row yet. `known` columns mark a header.

    The ends of `edges` are named ``src`` and ``dst``.
    """
    lines = ["" if number < options.skip_rows else line for number, line in enumerate(lines)]
    dialect = Dialect(BLANKS, options.quote, options.comment_marks)
    separator = options.separator or choose_separator(lines, dialect, 1 + edges)
    dialect = dialect._replace(separator=separator)
    if not (rows := dialect.sample(lines)):
        return None
    top, rows = rows[0], edge_list.without_titles(rows, dialect, wanted, options.header)
    if known and not edges and options.header is not False:
        rows = _from_known_header(dialect.sample(lines), known) or rows
    first = rows[0]
    comments = [line.strip() for line in lines[: first.line - 1] if dialect.is_comment(line)]
    has_header = options.header
    if has_header is None:
        has_header = (
            _heads_edges(rows, wanted) if edges else _heads_table(first.cells, wanted, known)
        )
    if not (edges or has_header) and options.comments is None and separator != BLANKS:
        # A cell may start with such a mark too, as "# of items" does.
        fitting = [line for line in comments if len(dialect.split(line)) == len(first.cells) > 1]
        if fitting:
            kept = [
                "" if dialect.is_comment(line) and line.strip() not in fitting else line
                for line in lines
            ]
            return find_layout(kept, wanted, replace(options, comments=""), known, edges=False)
    header, width = first.cells if has_header else None, len(first.cells)
    if edges:
        edge_list.refuse_other_formats(comments, rows, wanted.where)
        names = edge_list.column_names(width, header, comments, dialect, wanted)
        edge_list.refuse_unnamed_wide_table(names, wanted)
        positions = edge_list.id_positions(names, wanted)
        edge_list.refuse_unlikely_endpoints(names, _sample_table(rows[has_header:], width), wanted)
        if options.comments is None:
            body = _sample_table(rows, width)
            edge_list.refuse_rows_taken_for_comments(comments, body, positions, dialect, wanted)
        names = _edge_names(names, positions)
    else:
        spelled = {name.lower(): name for name in known}
        names = list(wanted.names or [spelled.get(cell.lower(), cell) for cell in header or known])
        names = distinct_names(names or [""] * width)
    if has_header:
        return Layout(separator, names, header, first.line)
    # A table's row with empty cells looks like a title, and so may a malformed record.
    start = first if edges and options.header is None else top
    return Layout(separator, names, None, start.line - 1)


def _edge_names(names: list[str], positions: list[int]) -> list[str]:
    """Name the ends ``src`` and ``dst``, and keep the other columns clear of those names."""
    ends = dict(zip(positions, ("src", "dst"), strict=True))
    others = [
        "weight" if n.lower() == "weight" else n for i, n in enumerate(names) if i not in ends
    ]
    free = iter(distinct_names(["src", "dst", *others])[2:])
    return [ends[i] if i in ends else next(free) for i in range(len(names))]


def _sample_table(rows: list[Row], width: int) -> pl.DataFrame:
    cells = [row.cells for row in rows if len(row.cells) == width]
    return pl.DataFrame(cells, {str(i): pl.String for i in range(width)}, orient="row")


def _heads_edges(rows: list[Row], wanted: Wanted) -> bool:
    cells = rows[0].cells
    if edge_list.names_columns(cells, wanted) or edge_list.starts_with_index(cells):
        return True
    names = edge_list.column_names(len(cells), None, [], Dialect(BLANKS, None, ""), wanted)
    positions = edge_list.id_positions(names, wanted)
    body = _sample_table(rows[1:], len(cells))
    return edge_list.is_header(rows, positions, [body.to_series(i) for i in positions], wanted)


def shares_names(cells: list[str], names: Sequence[str]) -> bool:
    """Tell a header by some names. One cell of a row may equal a name by chance."""
    words, known = [cell.lower() for cell in cells], [name.lower() for name in names]
    in_place = any(map(str.__eq__, words, known)) and not any(map(NUMBER.fullmatch, cells))
    return in_place or len(set(words) & set(known)) >= min(2, len(known))


def _from_known_header(rows: list[Row], known: Sequence[str]) -> list[Row]:
    """Skip the titles above a row with known names, which must be narrower than it."""
    for number, row in enumerate(rows):
        if shares_names(row.cells, known):
            is_top = all(sum(map(bool, own.cells)) < len(row.cells) for own in rows[:number])
            return rows[number:] if is_top else []
    return []


def _heads_table(cells: list[str], wanted: Wanted, known: Sequence[str]) -> bool:
    names, has_numbers = wanted.names or known, any(map(NUMBER.fullmatch, cells))
    if names and (len(names) == len(cells) or wanted.names or has_numbers):
        return shares_names(cells, names)
    return not has_numbers
