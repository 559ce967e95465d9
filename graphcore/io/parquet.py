"""Parquet files."""

from pathlib import Path

import polars as pl

from graphcore.errors import InputError
from graphcore.io.files import open_binary


def read_parquet(path: Path) -> pl.DataFrame:
    """Read a whole file as a table."""
    with open_binary(path) as file:
        try:
            return pl.read_parquet(file.read() if path.suffix.lower() == ".gz" else file)
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            raise InputError(f"{path} is not a whole Parquet file: {error}") from error
