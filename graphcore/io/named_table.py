"""Delimited text whose header is known by the names that it must have."""

import io
from collections.abc import Sequence

import polars as pl

from graphcore.errors import InputError
from graphcore.io.delimited import no_cells, read_blocks, read_line
from graphcore.io.dialect import Dialect
from graphcore.io.inputs import Input
from graphcore.io.tables import unguarded
from graphcore.io.text_table import distinct_names, refuse_other_columns

_SEPARATORS, _MOST_TITLE_LINES = ",;\t|", 20


def read_cells(inputs: Sequence[Input], names: Sequence[str]) -> pl.DataFrame:
    """Read a table, or its parts, as text. The line and separator that give most names win."""
    parts = [_read_part(source, {name.casefold() for name in names}) for source in inputs]
    for source, part in zip(inputs, parts, strict=True):
        refuse_other_columns(source.name, part, parts[0])
    return pl.concat(parts, how="diagonal")


def _read_part(source: Input, names: set[str]) -> pl.DataFrame:
    with source.open() as raw, io.TextIOWrapper(raw, "utf-8-sig") as file:
        lines = [read_line(file, source.name) for _ in range(_MOST_TITLE_LINES)]
        readings = [
            (top, dialect, dialect.split(line) if line.strip() else [])
            for top, line in enumerate(lines)
            for dialect in (Dialect(mark, '"', "") for mark in _SEPARATORS)
        ]
        top, dialect, header = max(
            readings,
            key=lambda own: (
                len(names & {cell.casefold() for cell in own[2]}),
                bool(own[2]),
                -own[0],
                len(own[2]),
            ),
        )
        blocks = read_blocks(
            file, source.name, "".join(lines[top + 1 :]), top + 2, dialect, len(header)
        )
        cells = pl.concat([no_cells(len(header)), *(block.cells for block in blocks if header)])
    if repeated := [own for own in header if own.casefold() in names and header.count(own) > 1]:
        raise InputError(f"{source.name} has two columns named {repeated[0]}")
    cells.columns = distinct_names(header)
    return unguarded(cells)
