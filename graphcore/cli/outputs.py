"""Where a command's table goes: a file, CSV in a pipe, or a few rows on a terminal."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from graphcore.cli.messages import printable, say

if TYPE_CHECKING:
    import polars as pl
    from rich.table import Table

    from graphcore.graph.values import VertexValues

ROWS_SHOWN = 10


def _checked(path: Path | None) -> Path | None:
    if path is not None:
        from graphcore.io.tables import check_table_name

        check_table_name(path)
    return path


Output = Annotated[
    Path | None,
    typer.Option(
        "--output",
        "-o",
        callback=_checked,
        help="Write every row to a .csv, .tsv or .parquet file.",
    ),
]


def emit(
    frame: "pl.DataFrame", output: Path | None, summary: Callable[[], "pl.DataFrame"] | None = None
) -> None:
    """Deliver a whole table or, on a terminal, its `summary`."""
    from graphcore.io.tables import write_csv, write_table

    if output is not None:
        write_table(frame, output)
    elif not sys.stdout.isatty():
        write_csv(frame, sys.stdout.buffer)
    else:
        from rich.console import Console

        shown = frame if summary is None else summary()
        Console().print(rich_table(shown))
        if shown.height < frame.height:
            say(f"For all {frame.height:,} rows, pass -o FILE or use a pipe.")


def emit_rows(frame: "pl.DataFrame", output: Path | None) -> None:
    """Deliver a table, of which a terminal gets the first rows."""
    emit(frame, output, lambda: frame.head(ROWS_SHOWN))


def emit_top(values: "VertexValues", output: Path | None) -> None:
    """Deliver scores, of which a terminal gets the highest."""
    if values.ndim > 1:
        emit_rows(values.to_frame(), output)
    else:
        emit(values.to_frame(), output, lambda: values.top(ROWS_SHOWN))


def rich_table(frame: "pl.DataFrame") -> "Table":
    """Lay a few rows out for a terminal."""
    from rich import box
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False)
    for name, dtype in frame.schema.items():
        justify = "right" if dtype.is_numeric() else "left"
        table.add_column(Text(printable(name)), justify=justify, overflow="fold")  # type: ignore[arg-type]
    for row in frame.iter_rows():
        cells = (f"{cell:.10g}" if isinstance(cell, float) else str(cell) for cell in row)
        table.add_row(*(Text(printable(cell)) for cell in cells))
    return table
