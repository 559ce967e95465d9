"""Columns: the value of one expression in each row of a chunk.

Every class but `General` keeps its values in arrays. `General` holds Python objects, and takes
whatever the others cannot: mixed types, maps with differing keys, times with offsets.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from graphcore.cypher import budget
from graphcore.cypher.values.arrays import filled, gather, gather_series
from graphcore.cypher.values.durations import Duration
from graphcore.cypher.values.elements import Node, Path, Relationship
from graphcore.cypher.values.instants import Instant
from graphcore.cypher.values.kinds import LEAST_INTEGER, MOST_INTEGER
from graphcore.cypher.values.natives import temporal_series, temporal_values
from graphcore.kernels.arrays import Array, Flags, Offsets, Vertices, offsets_of

if TYPE_CHECKING:
    from graphcore.cypher.storage.tables import ElementTable

NULL = -1
PYTHON_BYTES = 64
_DTYPES = {bool: pl.Boolean, int: pl.Int64, float: pl.Float64, str: pl.String}
_DTYPE_OF_KIND = {"b": pl.Boolean(), "i": pl.Int64(), "f": pl.Float64()}
NUMBERS = (pl.Int64, pl.Float64)


class Column(ABC):
    """A value, or null, for each row."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def values(self) -> list[Any]:
        """Give the rows as Python objects."""

    @abstractmethod
    def take(self, rows: Array) -> "Column":
        """Give some rows, in any order and with repeats."""

    @abstractmethod
    def present(self) -> Flags:
        """Mark the rows that are not null."""

    @abstractmethod
    def masked(self, kept: Flags) -> "Column":
        """Turn the other rows into nulls."""

    def spread(self) -> "Column":
        """Give the same values in a class other than `Constant`."""
        return self

    def take_or_null(self, rows: Array) -> "Column":
        """Give some rows, and a null for each `NULL` among them."""
        found = rows != NULL
        if found.all():
            return self.take(rows)
        return self.take(np.maximum(rows, 0)).masked(found) if len(self) else self.nulls(len(rows))

    def nulls(self, size: int) -> "Column":
        """Give nulls, of this column's type if it can."""
        return Typed(pl.Series().clear(size))


@dataclass(eq=False)
class Typed(Column):
    """Booleans, 64-bit numbers, strings, dates, times or durations in a Polars series."""

    series: pl.Series

    def __len__(self) -> int:
        return len(self.series)

    def values(self) -> list[Any]:
        series = self.series
        budget.check(PYTHON_BYTES * len(series))
        return temporal_values(series) if series.dtype.is_temporal() else series.to_list()

    @property
    def dtype(self) -> pl.DataType:
        """The type of the series."""
        return self.series.dtype

    @property
    def array(self) -> Array | None:
        """The values without a copy, if they are numbers and none is null."""
        series = self.series
        is_plain = series.n_chunks() == 1 and not series.has_nulls()
        return series.to_numpy() if is_plain and isinstance(series.dtype, NUMBERS) else None

    def take(self, rows: Array) -> "Typed":
        array = self.array
        return (
            Typed(gather_series(self.series, rows)) if array is None else Plain(gather(array, rows))
        )

    def present(self) -> Flags:
        if not self.series.null_count():
            return np.ones(len(self), bool)
        return self.series.is_not_null().to_numpy()

    def masked(self, kept: Flags) -> "Typed":
        if kept.all():
            return self
        return Typed(self.series.zip_with(pl.Series(kept), self.series.clear(1)))

    def nulls(self, size: int) -> "Typed":
        return Typed(self.series.clear(size))


class Plain(Typed):
    """Booleans or numbers without nulls. They stay in NumPy until a series is asked of them.

    Making a series costs as much as ten small operations, and packs booleans into bits.
    """

    def __init__(self, array: Array) -> None:
        self._array = array

    def __len__(self) -> int:
        return len(self._array)

    @cached_property
    def series(self) -> pl.Series:  # type: ignore[override]
        return pl.Series(self._array)

    @property
    def dtype(self) -> pl.DataType:
        return _DTYPE_OF_KIND[self._array.dtype.kind]

    @property
    def array(self) -> Array:
        return self._array

    def values(self) -> list[Any]:
        budget.check(PYTHON_BYTES * len(self))
        return list(self._array.tolist())

    def present(self) -> Flags:
        return np.ones(len(self), bool)


@dataclass(eq=False)
class Constant(Column):
    """One value in every row. It is no list, map, node, relationship or path."""

    value: Any
    size: int

    def __len__(self) -> int:
        return self.size

    @cached_property
    def single(self) -> Column:
        """The value in a column of one row."""
        return pack([self.value])

    def values(self) -> list[Any]:
        return [self.value] * self.size

    def take(self, rows: Array) -> "Constant":
        return Constant(self.value, len(rows))

    def present(self) -> Flags:
        return np.full(self.size, self.value is not None)

    def masked(self, kept: Flags) -> Column:
        return self if kept.all() else self.spread().masked(kept)

    def nulls(self, size: int) -> Column:
        return self.single.nulls(size)

    def spread(self) -> Column:
        if type(self.value) is bool or array_of(self) is not None:
            return Plain(np.full(self.size, self.value))
        if self.size == 1:
            return self.single
        if isinstance(self.single, Typed):
            return Typed(self.single.series.new_from_index(0, self.size))
        return General(self.values())


@dataclass(eq=False)
class General(Column):
    """Any values, as Python objects."""

    items: list[Any]

    def __len__(self) -> int:
        return len(self.items)

    def values(self) -> list[Any]:
        return self.items

    def take(self, rows: Array) -> Column:
        return pack([self.items[row] for row in rows.tolist()])

    def present(self) -> Flags:
        return np.array([item is not None for item in self.items], bool)

    def masked(self, kept: Flags) -> Column:
        return pack([item if keep else None for item, keep in zip(self.items, kept, strict=True)])


@dataclass(eq=False)
class Elements(Column):
    """Nodes or relationships of one graph, by position."""

    table: "ElementTable"
    positions: Vertices

    def __len__(self) -> int:
        return len(self.positions)

    def values(self) -> list[Any]:
        budget.check(PYTHON_BYTES * len(self))
        make = Node if self.table.holds_nodes else Relationship
        return [None if at == NULL else make(self.table, at) for at in self.positions.tolist()]

    def take(self, rows: Array) -> "Elements":
        return Elements(self.table, gather(self.positions, rows))

    def present(self) -> Flags:
        return np.asarray(self.positions != NULL)

    def masked(self, kept: Flags) -> "Elements":
        return Elements(self.table, np.where(kept, self.positions, NULL))

    def nulls(self, size: int) -> "Elements":
        return Elements(self.table, np.full(size, NULL, np.int32))


@dataclass(eq=False)
class Lists(Column):
    """Each row is the stretch of `items` from its start, or null if its size is `NULL`.

    Stretches may overlap and leave gaps, so taking rows or slicing lists copies no item.
    """

    starts: Offsets
    sizes: Offsets
    items: Column

    @staticmethod
    def of(sizes: Array, items: Column) -> "Lists":
        """Cut items into lists that follow each other."""
        sizes = sizes.astype(np.int64, copy=False)
        return Lists(offsets_of(np.maximum(sizes, 0))[:-1], sizes, items.spread())

    def __len__(self) -> int:
        return len(self.sizes)

    @property
    def is_uniform(self) -> bool:
        """Whether all rows are one and the same list."""
        same = all(
            not own.strides[0] or (own == own[:1]).all() for own in (self.starts, self.sizes)
        )
        return bool(len(self) and same and self.sizes[0] != NULL)

    def owners(self) -> Array:
        """Give the row of each item of `flat`."""
        return np.repeat(np.arange(len(self), dtype=np.int32), np.maximum(self.sizes, 0))

    def flat(self) -> Column:
        """Give the items of all rows, one list after another."""
        sizes = np.maximum(self.sizes, 0)
        offsets = offsets_of(sizes)
        if offsets[-1] == len(self.items) and (offsets[:-1] == self.starts).all():
            return self.items
        budget.check(40 * offsets[-1])
        return self.items.take(
            np.arange(offsets[-1]) + np.repeat(self.starts - offsets[:-1], sizes)
        )

    def values(self) -> list[Any]:
        if len(self) > 1 and self.is_uniform:
            return self.take(np.zeros(1, int)).values() * len(self)
        items, ends = self.flat().values(), np.cumsum(np.maximum(self.sizes, 0)).tolist()
        rows = zip(ends, self.sizes.tolist(), strict=True)
        return [None if size == NULL else items[end - size : end] for end, size in rows]

    def take(self, rows: Array) -> "Lists":
        if len(self) == 1:
            starts, sizes = (np.broadcast_to(own, len(rows)) for own in (self.starts, self.sizes))
            return Lists(starts, sizes, self.items)
        return Lists(gather(self.starts, rows), gather(self.sizes, rows), self.items)

    def present(self) -> Flags:
        return np.asarray(self.sizes != NULL)

    def masked(self, kept: Flags) -> "Lists":
        return replace(self, sizes=np.where(kept, self.sizes, NULL))

    def nulls(self, size: int) -> "Lists":
        return Lists.of(np.full(size, NULL), self.items.nulls(0))


@dataclass(eq=False)
class Maps(Column):
    """Maps that all have the same keys. The fields of a row that is not `filled` mean nothing."""

    fields: dict[str, Column]
    filled: Flags

    def __len__(self) -> int:
        return len(self.filled)

    def field(self, key: str) -> Column:
        """Give the value under a key."""
        column = self.fields.get(key, Constant(None, len(self)))
        return column if self.filled.all() else column.masked(self.filled)

    def values(self) -> list[Any]:
        budget.check(4 * PYTHON_BYTES * len(self))
        rows = zip(
            self.filled.tolist(), *(column.values() for column in self.fields.values()), strict=True
        )
        return [
            dict(zip(self.fields, row, strict=True)) if is_map else None for is_map, *row in rows
        ]

    def take(self, rows: Array) -> "Maps":
        return Maps({key: own.take(rows) for key, own in self.fields.items()}, self.filled[rows])

    def present(self) -> Flags:
        return self.filled

    def masked(self, kept: Flags) -> "Maps":
        return Maps(self.fields, self.filled & kept)

    def nulls(self, size: int) -> "Maps":
        return Maps(
            {key: own.nulls(size) for key, own in self.fields.items()}, np.zeros(size, bool)
        )


@dataclass(eq=False)
class Paths(Column):
    """Paths, as the lists of their nodes and of their relationships."""

    nodes: Lists
    relationships: Lists

    def __len__(self) -> int:
        return len(self.nodes)

    def values(self) -> list[Any]:
        rows = zip(self.nodes.values(), self.relationships.values(), strict=True)
        return [nodes and Path(tuple(nodes), tuple(steps)) for nodes, steps in rows]

    def take(self, rows: Array) -> "Paths":
        return Paths(self.nodes.take(rows), self.relationships.take(rows))

    def present(self) -> Flags:
        return self.nodes.present()

    def masked(self, kept: Flags) -> "Paths":
        return Paths(self.nodes.masked(kept), self.relationships.masked(kept))

    def nulls(self, size: int) -> "Paths":
        return Paths(self.nodes.nulls(size), self.relationships.nulls(size))


def pack(values: list[Any]) -> Column:
    """Put values in the most particular class of column that holds them exactly."""
    classes = set(map(type, values)) - {type(None)}
    if len(classes) != 1:
        return General(values) if classes else Typed(pl.Series().clear(len(values)))
    (kind,) = classes
    known = [value for value in values if value is not None]
    if kind in _DTYPES:
        if kind is not int or LEAST_INTEGER <= min(known) <= max(known) <= MOST_INTEGER:
            return Typed(pl.Series(values, dtype=_DTYPES[kind]))
    elif kind in (Instant, Duration):
        if (series := temporal_series(values)) is not None:
            return Typed(series)
    elif kind in (Node, Relationship):
        if len({value.table for value in known}) == 1:
            positions = [NULL if value is None else value.position for value in values]
            return Elements(known[0].table, np.array(positions, np.int32))
    elif kind is list:
        sizes = np.array([NULL if value is None else len(value) for value in values])
        budget.check(16 * sizes.sum())
        return Lists.of(sizes, pack([item for value in known for item in value]))
    elif kind is dict and all(value.keys() == known[0].keys() for value in known):
        fields = {
            key: pack([value[key] if value else None for value in values]) for key in known[0]
        }
        return Maps(fields, General(values).present())
    return General(values)


def repeated(value: Any, size: int) -> Column:
    """Give a column with one value in every row."""
    if isinstance(value, list | dict | Node | Relationship | Path):
        return pack([value]).take(np.zeros(size, np.int32))
    return Constant(value, size)


def from_array(array: Array, present: Flags | None = None) -> Typed:
    """Make a column of booleans, integers or floats."""
    column = Plain(array.astype(np.int64, copy=False) if array.dtype.kind == "i" else array)
    return column if present is None else column.masked(present)


def array_of(column: Column) -> Array | None:
    """Give a column of numbers, or `Plain` booleans, if it has no null. A constant has one row."""
    if isinstance(column, Constant):
        fits = type(column.value) is float or (
            type(column.value) is int and LEAST_INTEGER <= column.value <= MOST_INTEGER
        )
        return np.array([column.value]) if fits else None
    return column.array if isinstance(column, Typed) else None


def marks(column: Column, truth: bool = True) -> Flags:
    """Mark the rows of a column of truth values that have one of them."""
    column = column.spread()
    if isinstance(column, Plain):
        return column.array if truth else ~column.array
    assert isinstance(column, Typed)
    return filled(
        column.series.cast(pl.Boolean) if truth else ~column.series.cast(pl.Boolean), False
    )
