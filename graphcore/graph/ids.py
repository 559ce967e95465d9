"""The ids of one vertex table: what counts as an id, and finding the position of one.

Ids are 64-bit integers in a NumPy array, or text in a Polars series.
"""

import bisect
import itertools
import numbers
import os
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from graphcore.errors import InputError, InputTypeError
from graphcore.graph.tables import ColumnLike, as_series
from graphcore.kernels.arrays import MAX_VERTICES, Array, Offsets, Vertices, read_only
from graphcore.kernels.hashing import MISSING, KeyTable, first_rows
from graphcore.kernels.numbering import number_ascending, renumber

IdColumn = Array | pl.Series
_INT64_MAX = 2**63 - 1
_MANY_TEXTS, _KEYS_SAMPLED, _KEY_BYTES = 1 << 15, 1 << 12, 8
_LARGEST_EXACT_FLOAT = {4: 2**24, 8: 2**53}


def as_id_column(values: ColumnLike, name: str) -> IdColumn:
    """Check a column of ids. It is uint64 only if it must be, and may share the caller's memory."""
    if isinstance(values, np.ma.MaskedArray) or not (
        isinstance(values, np.ndarray) and values.dtype.kind in "iuf"
    ):
        series = _id_series(as_series(values, name, copy=False))
        if series.dtype == pl.String:
            return series
        values = series.to_numpy()
    array = np.asarray(values)
    if array.ndim != 1:
        raise InputError(f"{name} must have one dimension, not the shape {array.shape}")
    if array.dtype.kind == "f":
        inexact = (array != np.floor(array)) | (
            np.abs(array) > _LARGEST_EXACT_FLOAT.get(array.itemsize, 0)
        )
        if inexact.any():
            row = int(inexact.argmax())
            raise InputError(
                f"{name} has {array[row]} in row {row}, but an id is an exact integer or text"
            )
    too_large = array.dtype.kind == "u" and array.max(initial=0) > _INT64_MAX
    dtype = np.uint64 if too_large else np.int32 if array.dtype == np.int32 else np.int64
    return np.ascontiguousarray(array, dtype)


def _id_series(series: pl.Series) -> pl.Series:
    name = series.name
    if isinstance(series.dtype, pl.Int64 | pl.Int32) and not series.null_count():
        return series
    if isinstance(series.dtype, pl.Categorical | pl.Enum):
        series = series.cast(pl.String)
    if series.null_count() or (series.dtype == pl.String and (series == "").any()):
        raise InputError(
            f"{name} is empty in row {is_blank(series).arg_max()} (counting from 0); "
            "fill it in or leave such rows out, as drop_empty=True does when a graph is built"
        )
    if series.dtype == pl.String:
        return series.rechunk()
    if series.is_empty():
        return series.cast(pl.Int64)
    if series.dtype in (pl.Int128, pl.UInt128) or series.dtype == pl.Decimal(scale=0):
        for dtype in (pl.Int64, pl.UInt64):
            if not (narrow := series.cast(dtype, strict=False)).null_count():
                return narrow
        raise InputError(f"the ids in {name} do not fit in 64 bits; cast them to text")
    if not (series.dtype.is_integer() or series.dtype.is_float()):
        raise InputTypeError(f"{name} has the type {series.dtype}; cast it to integers or text")
    return series


def is_blank(series: pl.Series) -> pl.Series:
    """Mark the rows that hold no id."""
    if series.dtype.is_float():
        return series.is_nan().fill_null(True)
    if series.dtype == pl.String or isinstance(series.dtype, pl.Categorical | pl.Enum):
        return (series.cast(pl.String) == "").fill_null(True)
    return series.is_null() if series.null_count() else pl.Series(np.zeros(len(series), bool))


def _same_type(columns: dict[str, IdColumn]) -> list[IdColumn]:
    """Bring id columns to one type. An empty column takes any."""
    filled = {name: column for name, column in columns.items() if len(column)} or columns
    text = [name for name, column in filled.items() if isinstance(column, pl.Series)]
    if text and len(text) < len(filled):
        number = next(name for name in filled if name not in text)
        raise InputTypeError(
            f"{text[0]} holds text but {number} holds integers; cast one so that the ids match"
        )
    if text:
        return [c if len(c) else pl.Series(dtype=pl.String) for c in columns.values()]
    arrays = [np.asarray(c) if len(c) else np.empty(0, np.int64) for c in columns.values()]
    if any(array.dtype == np.uint64 for array in arrays):
        if any(array.min(initial=0) < 0 for array in arrays):
            raise InputError("ids are both negative and above 2**63; cast them to text")
        return [array.astype(np.uint64, copy=False) for array in arrays]
    return list(arrays)


def check_vertex_count(count: int) -> None:
    """Refuse more vertices than a position can number."""
    if count > MAX_VERTICES:
        raise InputError(f"a graph holds at most {MAX_VERTICES:,} vertices, not {count:,}")


class Ids:
    """Distinct ids in vertex order."""

    def __init__(self, column: IdColumn, *, ascending: bool = False) -> None:
        check_vertex_count(len(column))
        self.column, self.ascending = column, ascending
        self.is_text = isinstance(column, pl.Series)

    @classmethod
    def from_column(cls, column: IdColumn, name: str) -> "Ids":
        """Adopt a vertex table's ids, refusing a repeated one."""
        if isinstance(column, np.ndarray):
            column = column.astype(np.uint64 if column.dtype == np.uint64 else np.int64)
            ids = cls(column, ascending=bool((column[1:] > column[:-1]).all()))
        else:
            ids = cls(column)
        if not ids.ascending and ids._table[0].count < len(ids):
            row = ids.series.is_first_distinct().arg_min()
            raise InputError(
                f"{name} repeats the id {ids.series[row or 0]!r} in row {row} (counting from 0); "
                "each vertex needs one row"
            )
        return ids

    @classmethod
    def encode(cls, named_columns: dict[str, IdColumn]) -> tuple["Ids", list[Vertices]]:
        """Give the distinct ids in some columns, ascending, and each row's position in them."""
        columns = _same_type(named_columns)
        distinct: IdColumn
        if isinstance(columns[0], pl.Series):
            _, _, distinct, codes = intern_text([pl.Series(column) for column in columns])
            order = ascending_order(distinct)
            distinct, codes = distinct.gather(order), renumber(codes, order)
        elif columns[0].dtype == np.uint64:
            # Flipping the top bit turns unsigned order into signed order.
            top = np.int64(-(2**63))
            keys, codes = number_ascending([np.asarray(c).view(np.int64) ^ top for c in columns])
            distinct = (keys ^ top).view(np.uint64)
        else:
            distinct, codes = number_ascending([np.asarray(column) for column in columns])
        return cls(distinct, ascending=True), codes

    def __len__(self) -> int:
        return len(self.column)

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self.column, self.ascending)

    @cached_property
    def array(self) -> Array:
        """The ids as a read-only NumPy array; text is held as Python strings."""
        column = self.column
        return read_only(column.to_numpy() if isinstance(column, pl.Series) else column)

    @property
    def series(self) -> pl.Series:
        """The ids as a Polars series named ``id``."""
        return pl.Series("id", self.column)

    @cached_property
    def _table(self) -> tuple[KeyTable, int]:
        """A table whose codes are positions, and the seed with which it hashes text."""
        if isinstance(self.column, pl.Series):
            return intern_text([self.column], len(self))[:2]
        table = KeyTable(len(self))
        table.intern(self.column.view(np.int64))
        return table, 0

    @property
    def is_range(self) -> bool:
        """Whether the ids are consecutive, as row numbers are, and so need no table."""
        ids = self.column
        is_sorted = self.ascending and isinstance(ids, np.ndarray) and ids.dtype.kind == "i"
        return is_sorted and len(ids) > 0 and int(ids[-1]) - int(ids[0]) == len(ids) - 1

    def equals(self, other: "Ids") -> bool:
        """Tell whether both hold the same ids in the same order."""
        if self is other or len(self) == len(other) == 0:
            return True
        if len(self) != len(other) or self.is_text != other.is_text:
            return False
        return bool((self.column == other.column).all())

    def find(self, key: object) -> int:
        """Give the position of one id, or `MISSING`."""
        if isinstance(key, float | np.floating) and float(key).is_integer():
            key = int(key)
        if isinstance(key, bool) or not isinstance(key, str if self.is_text else numbers.Integral):
            return MISSING
        wanted: Any = str(key) if self.is_text else int(key)
        if self.ascending:
            convert: Any = str if self.is_text else int
            position = bisect.bisect_left(self.column, wanted, key=convert)
            found = position < len(self) and convert(self.column[position]) == wanted
            return int(position) if found else MISSING
        if not self.is_text and not -(2**63) <= wanted < 2**64:
            return MISSING
        column = pl.Series([wanted]) if self.is_text else np.array([wanted])
        return int(self.find_all(column)[0])

    def find_all(self, column: IdColumn, *, strict: bool = False) -> Vertices:
        """Give the position of each id, or `MISSING`. If `strict`, the types must agree."""
        if strict:
            _same_type({"the graph": self.column[:1], "the other table": column[:1]})
        if not len(self) or self.is_text != isinstance(column, pl.Series):
            return np.full(len(column), MISSING, np.int32)
        if self.is_range and isinstance(column, np.ndarray) and column.dtype.kind == "i":
            first, last = np.int64(self.column[0]), np.int64(self.column[-1])
            positions = np.subtract(
                column, first, out=np.empty(len(column), np.int32), casting="unsafe"
            )
            positions[(column < first) | (column > last)] = MISSING
            return positions
        table, seed = self._table
        if isinstance(column, pl.Series):
            positions = table.find(text_hashes(column, seed))
            wrong = (self.series.gather(positions) != column).to_numpy()
        else:
            keys = column.astype(np.int64, copy=False)
            positions = table.find(keys)
            # The same bits mean different ids in signed and unsigned columns.
            wrong = (keys < 0) & ((column.dtype == np.uint64) != (self.array.dtype == np.uint64))
        positions[wrong] = MISSING
        return positions

    def take(self, positions: Array) -> "Ids":
        """Keep the ids at some ascending positions."""
        return Ids(self.column[positions], ascending=self.ascending)

    def extended(self, more: "Ids", names: Sequence[str]) -> "Ids":
        """Append ids that are not here yet. `names` describe both sides, for an error."""
        first, second = _same_type(dict(zip(names, (self.column, more.column), strict=True)))
        if isinstance(first, pl.Series):
            return Ids(pl.concat([first.alias("id"), pl.Series("id", second)], rechunk=True))
        return Ids(np.concatenate([first, np.asarray(second)]))


def _restore(column: IdColumn, ascending: bool) -> Ids:
    return Ids(column, ascending=ascending)


def ascending_order(ids: IdColumn) -> Array:
    """Give the order that sorts distinct ids.

    Numbers sort ten times faster than text, so its first bytes that vary are made into a number.
    """
    if not isinstance(ids, pl.Series):
        return ids.argsort(kind="stable")
    if len(ids) < _MANY_TEXTS:
        return ids.arg_sort().to_numpy()
    extremes = [str(ids.min()).encode(), str(ids.max()).encode()]
    shared = len(os.path.commonprefix(extremes))  # noqa: RUF071 - these are no paths
    text = pl.col("id")
    padded = text.cast(pl.Binary).bin.slice(shared, _KEY_BYTES) + pl.lit(bytes(_KEY_BYTES))
    key = padded.bin.slice(0, _KEY_BYTES).bin.reinterpret(dtype=pl.UInt64, endianness="big")
    sample = (frame := ids.to_frame("id")).gather_every(len(ids) // _KEYS_SAMPLED).select(key)
    # Many ties would cost more than the numbers save.
    is_telling = sample.n_unique() > 0.95 * sample.height
    order = pl.arg_sort_by(key, text) if is_telling else text.arg_sort()
    return frame.select(order).to_series().to_numpy()


def text_hashes(text: pl.Series, seed: int) -> Offsets:
    """Give a key for each text. Two may share one, so a match must still be checked."""
    return text.hash(seed).to_numpy().view(np.int64)


def intern_text(
    columns: list[pl.Series], expected: int = 0
) -> tuple[KeyTable, int, pl.Series, list[Vertices]]:
    """Intern text by its hash, then check every row, so that a collision cannot merge two ids."""
    for seed in itertools.count():
        table, codes, firsts = KeyTable(expected), [], []
        for column in columns:
            known = table.count
            codes.append(table.intern(text_hashes(column, seed)))
            firsts.append(column.alias("id").gather(first_rows(codes[-1], known, table.count)))
        distinct = pl.concat(firsts, rechunk=True)
        checks = [
            (pl.lit(distinct).gather(pl.Series(code)) == column).all().alias(str(i))
            for i, (column, code) in enumerate(zip(columns, codes, strict=True))
        ]
        if all(pl.select(checks).row(0)):
            return table, seed, distinct, codes
    raise AssertionError
