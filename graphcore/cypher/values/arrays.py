"""Rows of plain arrays and series, by the quickest way for their number."""

from typing import Any

import numpy as np
import polars as pl

from graphcore.kernels.arrays import Array
from graphcore.kernels.numbering import take

# From this many rows on, a kernel gathers faster than NumPy, even on one thread.
_FEW_ROWS = 1 << 13


def gather(values: Array, rows: Array) -> Array:
    """Compute ``values[rows]``, in a kernel if there are many."""
    return values[rows] if len(rows) < _FEW_ROWS else take(values, rows)


def gather_series(series: pl.Series, rows: Array) -> pl.Series:
    """Give some rows of a series."""
    # Indexing skips Polars' planner, which costs twenty times as much as a small gather.
    return series[pl.Series(rows.astype(np.int32, copy=False).view(np.uint32))]


def filled(series: pl.Series, filler: Any) -> Array:
    """Give a series as an array, with something in the place of its nulls."""
    return (series.fill_null(filler) if series.has_nulls() else series).to_numpy()
