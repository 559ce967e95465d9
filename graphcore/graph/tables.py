"""Accepting users' tables and columns as Polars frames and series."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from graphcore.errors import InputError, InputTypeError, UnknownColumnError
from graphcore.kernels.arrays import Array
from graphcore.kernels.numbering import take

# A Polars, pandas or Arrow table, or a dict of columns.
TableLike = Any
# A NumPy array, a Polars, pandas or Arrow column, or a sequence.
ColumnLike = Any

CONVERSION_ERRORS = (TypeError, ValueError, OverflowError, pl.exceptions.PolarsError)
_FEW_CELLS, _FEW_COLUMNS = 1 << 14, 5


def from_pandas(value: object) -> bool:
    """Tell a pandas object, without importing pandas."""
    return any(kind.__module__.partition(".")[0] == "pandas" for kind in type(value).__mro__)


def has_own_index(value: Any) -> bool:
    """Tell a pandas series whose index is more than its row numbers."""
    if not (from_pandas(value) and hasattr(value, "index") and value.ndim == 1):
        return False
    return bool(value.index.name) or not np.array_equal(value.index, np.arange(len(value)))


def as_series(values: ColumnLike, name: str, *, copy: bool = True) -> pl.Series:
    """Convert a column. With `copy`, later changes to the caller's array cannot reach it."""
    if isinstance(values, pl.Series):
        return values.alias(name)
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        raise InputTypeError(f"{name} must be an array, column or list, not {values!r:.60}")
    try:
        if isinstance(values, np.ma.MaskedArray):
            masked = np.flatnonzero(np.ma.getmaskarray(values))
            return as_series(values.data, name).scatter(masked, None)
        if isinstance(values, np.ndarray) and values.dtype.kind not in "OT":
            native = values.dtype.newbyteorder("=")
            if native.kind in "mM" and np.datetime_data(native)[0] in ("h", "m", "s"):
                native, copy = np.dtype(f"{native.kind}8[ms]"), True
            return pl.Series(name, np.array(values, native, copy=copy or None))
        if from_pandas(values) and hasattr(values, "name"):
            return pl.Series(name, values.copy() if copy else values, nan_to_null=True)  # type: ignore[attr-defined]
        if hasattr(values, "__arrow_c_array__") or hasattr(values, "__arrow_c_stream__"):
            return pl.Series(name, values)
        return _from_items(list(values), name)
    except CONVERSION_ERRORS as error:
        reason = str(error).partition("\n")[0]
        raise InputTypeError(f"{name} must hold values of one type ({reason})") from error


def _from_items(items: list[Any], name: str) -> pl.Series:
    kinds = set(map(type, items)) - {type(None)}
    numeric = all(issubclass(kind, int | float | np.integer | np.floating) for kind in kinds)
    fractional = numeric and any(issubclass(kind, float | np.floating) for kind in kinds)
    # Polars would take the type of the first item, and refuse [1, 2.5].
    return pl.Series(name, items, dtype=pl.Float64 if fractional else None)


def as_frame(table: TableLike, name: str) -> pl.DataFrame:
    """Convert a table, copying whatever the caller could change later."""
    if isinstance(table, pl.LazyFrame):
        return table.collect()
    if isinstance(table, pl.DataFrame):
        return table.clone()
    if from_pandas(table) and hasattr(table, "columns") and all(table.index.names):
        table = table.reset_index(drop=bool(set(table.index.names) & set(table.columns)))
    if isinstance(table, np.ndarray) and table.dtype.names:
        table = {field: table[field] for field in table.dtype.names}
    if isinstance(table, Mapping) or (from_pandas(table) and hasattr(table, "columns")):
        columns = [as_series(values, str(key)) for key, values in table.items()]
        if len({column.name for column in columns}) < len(columns):
            raise InputError(f"{name} has two columns of the same name")
        check_lengths({column.name: len(column) for column in columns}, name)
        return frame_of(columns, 0)
    if hasattr(table, "__arrow_c_stream__"):
        return pl.DataFrame(table)
    raise InputTypeError(
        f"{name} must be a Polars, pandas or Arrow table or a dict of columns, "
        f"not {type(table).__name__}"
    )


def check_lengths(lengths: Mapping[str, int], what: str) -> None:
    """Refuse columns of different lengths."""
    if len(set(lengths.values())) > 1:
        listed = ", ".join(f"{name} has {length:,}" for name, length in lengths.items())
        raise InputError(f"the columns of {what} differ in length: {listed}")


def require_column(columns: Sequence[str], name: object, where: str, remedy: str = "") -> str:
    """Refuse an unknown column, listing those that exist."""
    if not isinstance(name, str) or name not in columns:
        listed = ", ".join(map(repr, columns)) or "none"
        raise UnknownColumnError(f"no column {name!r} in {where}; the columns are {listed}{remedy}")
    return name


def refuse_patterns(names: Iterable[str]) -> None:
    """Refuse column names that would stand for other columns in a Polars expression."""
    for name in names:
        if name == "*" or (name.startswith("^") and name.endswith("$")):
            raise InputError(f"Polars reads the column name {name!r} as a pattern; use another")


def rename_reserved(frame: pl.DataFrame, reserved: Iterable[str]) -> pl.DataFrame:
    """Append underscores to columns whose names the graph needs, so that none is lost."""
    for name in reserved:
        if name in frame.columns:
            free = name + "_"
            while free in frame.columns:
                free += "_"
            frame = frame.rename({name: free})
    return frame


def nulls(schema: Mapping[str, pl.DataType], height: int) -> pl.DataFrame:
    """Make a table of nothing but nulls."""
    return frame_of([_nulls(name, dtype, height) for name, dtype in schema.items()], height)


def _nulls(name: str, dtype: pl.DataType, height: int) -> pl.Series:
    return pl.Series(name, [None], dtype).new_from_index(0, height)


def stack(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Put tables one below another, with nulls where one lacks a column.

    A column that is text in one table and a number in another is shown as text.
    """
    if len(frames) == 1:
        return frames[0]
    names = dict.fromkeys(name for frame in frames for name in frame.columns)
    return frame_of([_stacked(name, frames) for name in names], sum(f.height for f in frames))


def _stacked(name: str, frames: Sequence[pl.DataFrame]) -> pl.Series:
    """Work on columns alone, since Polars reads some names as patterns."""
    given = [frame.get_column(name) for frame in frames if name in frame]
    # A table without rows has no say in the type.
    given = [column for column in given if len(column)] or given
    if any(column.dtype != given[0].dtype for column in given):
        try:
            joined = pl.concat([column.to_frame("") for column in given], how="vertical_relaxed")
        except pl.exceptions.PolarsError as error:
            raise InputTypeError(
                f"the column {name!r} has types that cannot share one table ({error}); "
                "give it one type in all tables, or another name in some"
            ) from error
        ends = itertools.pairwise(itertools.accumulate(map(len, given), initial=0))
        given = [joined.to_series()[start:end].alias(name) for start, end in ends]
    rest, dtype = iter(given), given[0].dtype
    return pl.concat(
        [next(rest) if name in f and f.height else _nulls(name, dtype, f.height) for f in frames]
    )


def _family(dtype: pl.DataType) -> object:
    if isinstance(dtype, pl.Categorical | pl.Enum):
        return pl.String
    return (
        "number" if dtype.is_numeric() else pl.Datetime if dtype == pl.Date else dtype.base_type()
    )


def append_rows(
    *frames: pl.DataFrame, firm: Mapping[str, pl.DataType] | None = None
) -> pl.DataFrame:
    """Stack tables whose columns must hold the same kinds of value. Types widen within a kind.

    `firm` has the types of values that are held elsewhere.
    """
    types = {name: dtype for name, dtype in (firm or {}).items() if dtype != pl.Null}
    for column in (column for frame in frames for column in frame):
        if column.null_count() < len(column):
            known = types.setdefault(column.name, column.dtype)
            if _family(known) != _family(column.dtype):
                raise InputTypeError(
                    f"the column {column.name!r} is both {known} and {column.dtype}"
                )
    if firm:
        frames = (nulls(types, 1), *frames)

    def typed(column: pl.Series) -> pl.Series:
        """Give a column of nothing but nulls whatever type the others have."""
        dtype = types.get(column.name, column.dtype)
        is_open = dtype != column.dtype and column.null_count() == len(column)
        return _nulls(column.name, dtype, len(column)) if is_open else column

    return stack([frame_of(list(map(typed, frame)), frame.height) for frame in frames])


def is_table(value: object) -> bool:
    """Tell a table from a list or an array."""
    structured = isinstance(value, np.ndarray) and value.dtype.names is not None
    return structured or isinstance(value, Mapping | pl.LazyFrame) or hasattr(value, "columns")


def frame_of(columns: Sequence[pl.Series], height: int) -> pl.DataFrame:
    """Make a table that has its height even if it has no columns."""
    if not columns:
        return pl.DataFrame(height=height)
    return columns[0].to_frame().hstack(list(columns[1:]))


def rows_at(frame: pl.DataFrame, positions: Any) -> pl.DataFrame:
    """Take some rows. Polars' `gather` uses every core, but takes a while to start."""
    is_few = len(positions) <= _FEW_CELLS and frame.width <= _FEW_COLUMNS
    if not frame.width or (
        isinstance(positions, np.ndarray) and (is_few or all(map(_is_plain, frame)))
    ):
        return frame_of([cells_at(column, positions) for column in frame], len(positions))
    return frame.gather(positions)


def cells_at(column: pl.Series, positions: Array) -> pl.Series:
    """Take some rows of one column. A negative position counts from the end."""
    if len(positions) <= _FEW_CELLS:
        plain = _is_plain(column)
        return pl.Series(column.name, column.to_numpy()[positions]) if plain else column[positions]
    if _is_plain(column) and positions.min() >= 0 and positions.max() < len(column):
        return pl.Series(column.name, take(column.to_numpy(), positions))
    return column.to_frame().gather(positions).to_series()


def _is_plain(column: pl.Series) -> bool:
    """Tell whether NumPy can see a column without a copy."""
    is_number = isinstance(column.dtype, pl.Int64 | pl.Float64)
    return is_number and not column.null_count() and column.n_chunks() == 1


def without(frame: pl.DataFrame, *names: str) -> pl.DataFrame:
    """Drop those of some columns that a table has. Polars' `drop` would plan a query."""
    return frame_of([column for column in frame if column.name not in names], frame.height)


def stable_order(values: Array) -> Array:
    """Give the order that sorts numbers, with ties as they were. Polars is faster for many."""
    if len(values) <= _FEW_CELLS // 8:
        return np.argsort(values, kind="stable")
    ranked = pl.DataFrame({"value": values}).with_row_index().sort("value", maintain_order=True)
    return ranked["index"].to_numpy().astype(np.int64)


def beside(*parts: pl.DataFrame) -> pl.DataFrame:
    """Put tables of one height side by side."""
    return frame_of([column for part in parts for column in part], parts[0].height)


def keyed(keys: pl.DataFrame, values: pl.DataFrame) -> pl.DataFrame:
    """Put values after the columns that identify them, renaming any that would clash."""
    return beside(keys, rename_reserved(values, keys.columns))
