"""Values as rows of 8-byte words, which is how compiled functions read and write them.

A text is the address of two words: where its UTF-8 bytes start, and where they end. Null is 0.
"""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from graphcore.errors import InputTypeError
from graphcore.graph.ids import Ids
from graphcore.kernels.arrays import Array, Flags, Offsets, offsets_of
from graphcore.kernels.compile import kernel
from graphcore.kernels.intrinsics import bytes_at, words_at
from graphcore.programs.shapes import (
    BOOL,
    DTYPES,
    FLOAT,
    INT,
    TEXT,
    Buffer,
    Group,
    Scalar,
    Shape,
    Vector,
    leaves,
    shape_of,
)

# A row of words for each value.
Words = Array
_MAX_VECTOR_LENGTH = 1 << 16


class Column(NamedTuple):
    """Values in words. `valid` is None unless a number is null. `owners` keep texts alive."""

    shape: Shape
    words: Words
    valid: Flags | None = None
    owners: tuple[Any, ...] = ()


def readable(series: pl.Series) -> pl.Series:
    """Convert a column to one of the few types that functions see, if it has such a form."""
    dtype = series.dtype
    if dtype == pl.Duration:
        return series.dt.total_microseconds()
    if dtype in (pl.Date, pl.Datetime):
        return series.dt.epoch("us")
    if isinstance(dtype, pl.Categorical | pl.Enum):
        return series.cast(pl.String)
    if isinstance(dtype, pl.List) and series.list.len().n_unique() == 1 and not series.null_count():
        return readable(series.list.to_array(len(series[0])))
    if isinstance(dtype, pl.Array) and len(dtype.shape) == 1 and dtype.inner.is_numeric():
        return series.cast(
            pl.Array(pl.Int64 if dtype.inner.is_integer() else pl.Float64, dtype.size)
        )
    if dtype.is_integer():
        return series if dtype == pl.UInt64 and (series >= 2**63).any() else series.cast(pl.Int64)
    return series.cast(pl.Float64) if dtype.is_numeric() or dtype == pl.Null else series


def encode_series(series: pl.Series) -> Column | None:
    """Give a `readable` column in words, without copying 64-bit numbers. None if it has no form."""
    dtype, valid = series.dtype, series.is_not_null().to_numpy() if series.null_count() else None
    if dtype == pl.String:
        distinct, (codes,) = Ids.encode({series.name: series.fill_null("")})
        bounds, owner = _text_bounds(distinct.series.cast(pl.String))
        words = bounds.ctypes.data + 8 * codes.astype(np.int64)
        return Column(
            TEXT, (words if valid is None else words * valid)[:, None], None, (bounds, owner)
        )
    if isinstance(dtype, pl.Array):
        if dtype.inner not in (pl.Int64, pl.Float64) or not 0 < dtype.size <= _MAX_VECTOR_LENGTH:
            return None
        numbers = np.ascontiguousarray(series.to_numpy()).reshape(len(series), dtype.size)
        shape = Vector("float" if numbers.dtype.kind == "f" else "int", dtype.size)
        return Column(shape, numbers.view(np.int64), valid)
    kinds = {pl.Boolean(): BOOL, pl.Int64(): INT, pl.UInt64(): Scalar("uint"), pl.Float64(): FLOAT}
    if dtype not in kinds:
        return None
    filled = series.cast(pl.Int64) if dtype == pl.Boolean else series
    numbers = (filled if valid is None else filled.fill_null(0)).to_numpy()
    return Column(kinds[dtype], np.ascontiguousarray(numbers).view(np.int64)[:, None], valid)


def encode_columns(columns: Any) -> Column:
    """Give states or messages in words, from a series or from tuples and records of them."""
    if not isinstance(columns, pl.Series):
        return joined([encode_columns(item) for item in columns], getattr(columns, "_fields", None))
    column = encode_series(columns)
    if column is None:
        raise InputTypeError(f"a state cannot be {columns.dtype}")
    return column


def _text_bounds(texts: pl.Series) -> tuple[Offsets, Any]:
    # Polars hands text to Arrow as one buffer with 64-bit offsets.
    array = texts.rechunk().to_arrow(compat_level=pl.CompatLevel.oldest())
    _, offsets, data = array.buffers()
    bounds = np.frombuffer(offsets, np.int64, len(array) + 1, 8 * array.offset)
    return bounds + (data.address if data is not None else 0), array


def encode_value(value: Any, what: str, *, any_size: bool = False) -> Column:
    """Give one `plain` value as a column of one row. With `any_size`, an array is a `Buffer`."""
    if any_size and isinstance(value, np.ndarray | list) and np.asarray(value).dtype.kind in "biuf":
        array = np.array(value, order="C", ndmin=1)
        array = array.astype({"b": bool, "f": np.float64}.get(array.dtype.kind, np.int64))
        words = np.array([[array.ctypes.data, *array.shape]], np.int64)
        return Column(Buffer(array.dtype.name, array.ndim), words, None, (array,))
    value = tuple(value) if isinstance(value, list) else value
    shape = shape_of(value, what)
    if isinstance(shape, Group):
        return joined([encode_value(item, what) for item in value], shape.names)
    if isinstance(value, str):
        data = np.frombuffer(value.encode() + b"\0", np.uint8)
        bounds = np.array([0, len(data) - 1]) + data.ctypes.data
        return Column(TEXT, np.array([[bounds.ctypes.data]]), None, (bounds, data))
    kind: str = shape.kind  # type: ignore[union-attr]
    return Column(shape, np.array(value, DTYPES[kind]).view(np.int64).reshape(1, -1))


def joined(columns: list[Column], names: tuple[str, ...] | None) -> Column:
    """Make the columns the items of a tuple or a record."""
    shape = Group(tuple(column.shape for column in columns), names)
    owners = tuple(column.owners for column in columns)
    return Column(shape, np.hstack([column.words for column in columns]), None, owners)


def widened(column: Column, shape: Shape) -> Column:
    """Copy a column into a shape that it was unified with."""
    words = column.words.copy()
    for (old, start), (new, _) in zip(leaves(column.shape), leaves(shape), strict=True):
        if old.words != new.words:
            raise InputTypeError(f"a vector has {old.words} numbers where {new.words} are needed")
        if old.kind != new.kind:
            part = words[:, start : start + old.words]
            part[:] = part.view(DTYPES[old.kind]).astype(DTYPES[new.kind]).view(np.int64)
    return column._replace(shape=shape, words=words)


def decode(words: Words, shape: Shape) -> list[Array]:
    """Give an array for each scalar and vector of a shape. Text is held as Python strings."""
    return [
        decode_text(words[:, start]).to_numpy() if leaf == TEXT else _numbers(words, leaf, start)
        for leaf, start in leaves(shape)
    ]


def _numbers(words: Words, leaf: Scalar | Vector, start: int) -> Array:
    part = words[:, start] if isinstance(leaf, Scalar) else words[:, start : start + leaf.words]
    return (
        part.astype(bool)
        if leaf.kind == "bool"
        else np.ascontiguousarray(part).view(DTYPES[leaf.kind])
    )


def decode_text(addresses: Offsets) -> pl.Series:
    """Copy texts out of the buffers that they lie in."""
    import pyarrow as pa

    addresses, lengths = np.ascontiguousarray(addresses), np.empty(len(addresses), np.int64)
    _measure_texts(addresses, lengths)
    offsets = offsets_of(lengths)
    data = np.empty(offsets[-1], np.uint8)
    _copy_texts(addresses, offsets, data)
    buffers = (pa.py_buffer(offsets), pa.py_buffer(data))
    texts = pl.Series(pa.LargeStringArray.from_buffers(len(addresses), *buffers))
    return texts.set(pl.Series(addresses == 0), None)


def to_table(words: Words, shape: Shape) -> pl.DataFrame:
    """Give words in a form that outlives the process: a column for each word, or text."""
    texts = {start for leaf, start in leaves(shape) if leaf == TEXT}
    columns = (decode_text(words[:, i]) if i in texts else words[:, i] for i in range(shape.words))
    return pl.DataFrame({str(i): column for i, column in enumerate(columns)})


def from_table(table: pl.DataFrame, shape: Shape) -> Column | None:
    """Undo `to_table`, or give None if the table is not of this shape."""
    texts = {start for leaf, start in leaves(shape) if leaf == TEXT}
    if table.dtypes != [pl.String if i in texts else pl.Int64 for i in range(shape.words)]:
        return None
    columns = [column for series in table if (column := encode_series(series))]
    return joined(columns, None)._replace(shape=shape)


@kernel
def _measure_texts(addresses: Offsets, lengths: Offsets) -> None:
    for i in range(len(addresses)):
        bounds = words_at(addresses[i])
        lengths[i] = bounds[1] - bounds[0] if addresses[i] else 0


@kernel
def _copy_texts(addresses: Offsets, offsets: Offsets, data: Array) -> None:
    for i in range(len(addresses)):
        for j in range(offsets[i + 1] - offsets[i]):
            data[offsets[i] + j] = bytes_at(words_at(addresses[i])[0])[j]
