"""Writing tables, and keeping their text from being run as formulas."""

from pathlib import Path
from typing import IO

import polars as pl

from graphcore.errors import InputError
from graphcore.io.files import format_suffix
from graphcore.io.outputs import Output

_SEPARATORS = {".csv": ",", ".tsv": "\t", ".txt": ",", "": ","}
# A spreadsheet runs a cell that starts so. With only a word or a number after its sign, it can
# call nothing and is left as it is, since ids such as @ann and -5 are common.
_FORMULA = r"(?s)^'*(?:[=\t\r]|\s*[=+\-@].*[^\w .\-])"
# Bare, such a cell would be split, trimmed or taken for a comment.
_NEEDS_QUOTES = r'[",;|\t\r\n]|^[\s#%\x{feff}]|\s$|^$'


def check_table_name(path: Path) -> None:
    """Refuse a name whose format cannot be written, before any work is done for it."""
    if format_suffix(path) not in (*_SEPARATORS, ".parquet"):
        raise InputError(f"cannot write {path}: the name must end in .csv, .tsv or .parquet")


def write_table(frame: pl.DataFrame, path: Path, *, durable: bool = False) -> None:
    """Write a table in the format that the name tells, atomically."""
    check_table_name(path)
    with Output(path, durable=durable) as output, output.open() as file:
        if format_suffix(path) == ".parquet":
            frame.write_parquet(file)
        else:
            write_csv(frame, file, _SEPARATORS[format_suffix(path)])


def write_csv(
    frame: pl.DataFrame, file: IO[bytes], separator: str = ",", *, header: bool = True
) -> None:
    """Write CSV in which text that a spreadsheet would run as a formula has an apostrophe first."""
    for name, dtype in frame.schema.items():
        if isinstance(dtype, pl.Array):
            spread = pl.col(name).arr.to_struct([f"{name}_{i}" for i in range(dtype.size)])
            frame = frame.with_columns(spread).unnest(name)
        elif dtype.is_nested() or dtype in (pl.Binary, pl.Object):
            raise InputError(f"CSV cannot hold the {dtype} column {name!r}; write Parquet instead")
    if header:
        file.write((header_line(frame, separator) + "\n").encode())
    text = [c.cast(pl.String) for c in frame if c.dtype in (pl.String, pl.Categorical, pl.Enum)]
    text += [column.dt.to_string("iso") for column in frame if column.dtype == pl.Duration]
    frame.with_columns(_as_cells(column, separator) for column in text).write_csv(
        file,
        separator=separator,
        include_header=False,
        quote_style="never",
        null_value='""' if separator == " " else "",
    )


def header_line(frame: pl.DataFrame, separator: str) -> str:
    """Give the names of the columns as a row."""
    return separator.join(_as_cells(pl.Series(frame.columns, dtype=pl.String), separator))


def _as_cells(column: pl.Series, separator: str) -> pl.Series:
    odd, text = _NEEDS_QUOTES + (r"|\s" if separator == " " else ""), pl.first()
    if not column.str.contains(f"{odd}|^['=+\\-@]").any():
        return column
    text = pl.when(text.str.contains(_FORMULA)).then("'" + text).otherwise(text)
    quoted = '"' + text.str.replace_all('"', '""', literal=True) + '"'
    cells = pl.when(text.str.contains(odd)).then(quoted).otherwise(text)
    return column.to_frame().select(cells.alias(column.name)).to_series()


def unguarded(frame: pl.DataFrame) -> pl.DataFrame:
    """Take off the apostrophes that `write_csv` put on."""
    marked = [c for c in frame if c.dtype == pl.String and c.str.starts_with("'").any()]
    return frame.with_columns(
        own.str.strip_prefix("'").zip_with(own.str.contains(_FORMULA).fill_null(False), own)
        for own in marked
    )


def unguarded_names(header: list[str]) -> list[str]:
    """Take off the apostrophes that `header_line` put on."""
    return unguarded(pl.DataFrame({"name": header}))["name"].to_list()
