"""Columns from Polars series of any type, and series that store columns exactly."""

import json
from typing import Any

import numpy as np
import polars as pl

from graphcore.cypher.values.blends import widened
from graphcore.cypher.values.columns import NULL, Column, General, Lists, Maps, Typed, pack
from graphcore.cypher.values.durations import DAY, Duration
from graphcore.cypher.values.instants import Instant
from graphcore.cypher.values.kinds import MOST_EXACT_FLOAT
from graphcore.cypher.values.natives import from_python, temporal_series
from graphcore.errors import InputError
from graphcore.graph.schema import MIXED
from graphcore.kernels.arrays import offsets_of

_PLAIN = (pl.Boolean, pl.Int64, pl.Float64, pl.String, pl.Null)


def from_series(series: pl.Series) -> Column:
    """Give a series as Cypher sees it, with numbers widened to 64 bits."""
    dtype = series.dtype
    if isinstance(dtype, _PLAIN) or dtype.is_temporal():
        return Typed(series)
    if dtype.is_integer() or dtype == pl.Decimal(scale=0):
        narrow = series.cast(pl.Int64, strict=False)
        if narrow.null_count() == series.null_count():
            return Typed(narrow)
        return General([None if number is None else int(number) for number in series])
    if dtype.is_numeric():
        return Typed(series.cast(pl.Float64))
    if isinstance(dtype, pl.Categorical | pl.Enum):
        return Typed(series.cast(pl.String))
    if isinstance(dtype, pl.List | pl.Array):
        lists = series.cast(pl.List(dtype.inner))
        sizes = lists.list.len().cast(pl.Int64).fill_null(NULL).to_numpy()
        return Lists.of(sizes, from_series(lists.explode(empty_as_null=False, keep_nulls=False)))
    if dtype == MIXED:
        return pack([_decoded(text) for text in series.struct.field("mixed")])
    if isinstance(dtype, pl.Struct):
        fields = {own.name: from_series(own) for own in series.struct.unnest()}
        return Maps(fields, series.is_not_null().to_numpy())
    return pack([from_python(value) for value in series])


def list_series(sizes: Any, items: pl.Series) -> pl.Series:
    """Cut a series into lists. A size of `NULL` gives a null."""
    import pyarrow as pa

    offsets, nulls = offsets_of(np.maximum(sizes, 0)), pa.array(sizes == NULL)
    flat = items.rechunk().to_arrow(compat_level=pl.CompatLevel.newest())
    return pl.Series(pa.LargeListArray.from_arrays(offsets, flat, mask=nulls))


def as_one_type(values: list[Any]) -> pl.Series | None:
    """Give values that are nearly alike in one series, if each keeps its size or its instant."""
    known = [value for value in values if value is not None]
    if all(type(value) is int and 0 <= value < 2**64 for value in known):
        return pl.Series(values, dtype=pl.UInt64)
    if all(type(v) is float or (type(v) is int and abs(v) <= MOST_EXACT_FLOAT) for v in known):
        return pl.Series(values, dtype=pl.Float64)
    if all(type(value) is bytes for value in known):
        return pl.Series(values, dtype=pl.Binary)
    if all(type(value) is Instant and value.form == "datetime" for value in known):
        return temporal_series([value and Instant.at(value.utc_nanos) for value in values])
    if all(type(value) is Duration and not value.months for value in known):
        return temporal_series(
            [value and Duration(nanos=value.days * DAY + value.nanos) for value in values]
        )
    return None


def to_series(column: Column) -> pl.Series:
    """Give the series in which a graph keeps a property."""
    series = _plain_series(column.spread())
    if series is None:
        texts = [
            None if own is None else json.dumps(own, default=_tagged) for own in column.values()
        ]
        series = Typed(pl.DataFrame({"mixed": texts}).to_struct()).masked(column.present()).series
    return series


def _plain_series(column: Column) -> pl.Series | None:
    match widened(column):
        case Typed(series):
            return series
        case Lists(_, sizes) as lists:
            items = _plain_series(lists.flat())
            return None if items is None else list_series(sizes, items)
    return as_one_type(column.values())


def _tagged(value: Instant | Duration | bytes) -> dict[str, Any]:
    if isinstance(value, Instant):
        return {"$instant": [value.day, value.nanos, value.offset, value.zone_name]}
    if isinstance(value, Duration):
        return {"$duration": [value.months, value.days, value.nanos]}
    return {"$bytes": value.hex()}


def _untagged(tagged: dict[str, Any]) -> Any:
    match tagged:
        case {"$instant": [int() | None, int() | None, int() | None, str() | None] as parts}:
            return Instant(*parts)
        case {"$duration": [int(months), int(days), int(nanos)]}:
            return Duration(months, days, nanos)
        case {"$bytes": str(digits)}:
            return bytes.fromhex(digits)
    return tagged


def _decoded(text: str | None) -> Any:
    try:
        return None if text is None else json.loads(text, object_hook=_untagged)
    except ValueError as error:
        raise InputError(f"a column of mixed values holds {text!r:.60}, which is none") from error
