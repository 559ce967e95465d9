"""Edge columns that hold times."""

import datetime as dt
from typing import Any

import numpy as np
import polars as pl

from graphcore.arguments import real_number
from graphcore.errors import InputError, InputTypeError
from graphcore.graph.graph import Graph
from graphcore.graph.tables import require_column
from graphcore.kernels.arrays import Array


def edge_times(graph: Graph, name: str) -> pl.Series:
    """Check that a column gives every edge a time."""
    times = graph.edge_properties.column(require_column(graph.edge_columns, name, "the edges"))
    if not (
        times.dtype.is_numeric() or times.dtype in (pl.Date, pl.Datetime, pl.Time, pl.Duration)
    ):
        raise InputTypeError(
            f"times must be numbers, dates or datetimes, but {name!r} is {times.dtype}"
        )
    if not times.dtype.is_temporal():
        times = times.cast(pl.Int64 if times.dtype.is_integer() else pl.Float64)
    # NumPy shows a null as NaN.
    if times.null_count() or times.dtype.is_float():
        missing = ~np.isfinite(as_ticks(times))
        if missing.any():
            raise InputError(f"{graph.parts.describe_edge(int(missing.argmax()))} has no {name!r}")
    return times


def as_ticks(times: pl.Series) -> Array:
    """Give times as floats or integers, in their own unit."""
    return (times if times.dtype.is_float() else times.cast(pl.Int64)).to_numpy()


def length_in_ticks(within: Any, times: pl.Series, ascending: Array) -> Any:
    """Give a length of time in the unit of the ticks, and no longer than all of them span."""
    if times.dtype.is_temporal():
        if not isinstance(within, dt.timedelta | np.timedelta64):
            raise InputTypeError(f"within must be a timedelta for {times.dtype}, not {within!r}")
        unit: Any = "D" if times.dtype == pl.Date else getattr(times.dtype, "time_unit", "ns")
        within = np.timedelta64(within) / np.timedelta64(1, unit)
    length = min(
        real_number("within", within, 0), np.ptp(ascending).item() + 1 if len(times) else 0
    )
    return length if times.dtype.is_float() else int(length)
