"""Writing result tables, as CSV or Parquet."""

import gzip
from contextlib import nullcontext
from pathlib import Path
from typing import IO

import polars as pl

from graphcore.errors import InputError
from graphcore.io.files import format_suffix
from graphcore.store.atomic import replacing

_SEPARATORS = {".csv": ",", ".tsv": "\t", ".txt": ",", "": ","}
# A spreadsheet runs a cell that starts so. With only a word or a number after its sign, it can
# call nothing and is left as it is, since ids such as @ann and -5 are common.
_FORMULA = r"^'*(?:[=\t\r]|\s*[=+\-@].*[^\w .\-])"


def check_table_name(path: Path) -> None:
    """Refuse a name whose format cannot be written, before any work is done for it."""
    if format_suffix(path) not in (*_SEPARATORS, ".parquet"):
        raise InputError(f"cannot write {path}: the name must end in .csv, .tsv or .parquet")


def write_table(frame: pl.DataFrame, path: Path, *, durable: bool = False) -> None:
    """Write a table in the format that the name tells, atomically."""
    check_table_name(path)
    with replacing(path, durable=durable) as raw:
        packed = path.suffix.lower() == ".gz"
        with gzip.GzipFile("", "wb", 3, raw) if packed else nullcontext(raw) as file:
            if format_suffix(path) == ".parquet":
                frame.write_parquet(file)  # type: ignore[arg-type]
            else:
                write_csv(frame, file, _SEPARATORS[format_suffix(path)])  # type: ignore[arg-type]


def write_csv(frame: pl.DataFrame, file: IO[bytes], separator: str = ",") -> None:
    """Write CSV in which text that a spreadsheet would run as a formula has an apostrophe first."""
    for name, dtype in frame.schema.items():
        if isinstance(dtype, pl.Array):
            spread = pl.col(name).arr.to_struct([f"{name}_{i}" for i in range(dtype.size)])
            frame = frame.with_columns(spread).unnest(name)
        elif dtype.is_nested():
            raise InputError(f"CSV cannot hold the {dtype} column {name!r}; write Parquet instead")
    text = pl.col(pl.String)
    guarded = pl.when(text.str.contains(f"(?s){_FORMULA}")).then("'" + text).otherwise(text)
    frame.with_columns(guarded.name.keep()).write_csv(file, separator=separator)
