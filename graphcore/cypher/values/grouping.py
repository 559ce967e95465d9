"""Telling equal rows, and sorting rows, for columns of every class."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from graphcore.cypher import budget
from graphcore.cypher.values.arrays import filled
from graphcore.cypher.values.blends import widened
from graphcore.cypher.values.columns import (
    NULL,
    Column,
    Constant,
    Elements,
    General,
    Lists,
    Maps,
    Plain,
    Typed,
    array_of,
)
from graphcore.cypher.values.comparing import order_key
from graphcore.cypher.values.kinds import LEAST_INTEGER, MOST_INTEGER, NUMBER_CLASSES
from graphcore.graph.ids import intern_text, text_hashes
from graphcore.kernels.arrays import Array, Offsets, Vertices
from graphcore.kernels.hashing import KeyTable, first_rows
from graphcore.kernels.numbering import number_by_first_member

# A table with a place for every number in a range may have this many for each row.
_SPARSEST = 2
# Up to this many rows, Python's own dict and sort are quicker than a call of Polars.
_FEW_ROWS = 200
_SHORT_LISTS = 32


class Groups(NamedTuple):
    """The group of each row. Groups are numbered in the order of their first rows."""

    codes: Vertices
    total: int

    @property
    def firsts(self) -> Offsets:
        """The first row of each group."""
        return first_rows(self.codes, 0, self.total)

    def sizes(self) -> Offsets:
        """Count the rows of each group."""
        return np.bincount(self.codes, minlength=self.total)

    def order(self) -> Array:
        """Give the rows, a group after another."""
        return pl.Series(self.codes).arg_sort().to_numpy()


def groups_cheaply(keys: Array) -> Groups | None:
    """Group integers without hashing, if they ascend or lie close together."""
    if (keys[1:] >= keys[:-1]).all():
        codes = np.zeros(len(keys), np.int32)
        np.cumsum(keys[1:] != keys[:-1], out=codes[1:])
        return Groups(codes, int(codes[-1]) + 1 if len(codes) else 0)
    low, high = int(keys.min()), int(keys.max())
    if high - low > _SPARSEST * len(keys):
        return None
    codes = (keys - low).astype(np.int32, copy=False)
    return Groups(codes, number_by_first_member(codes, np.full(high - low + 1, NULL, np.int32)))


def group_numbers(keys: Array) -> Groups:
    """Group integers."""
    if groups := groups_cheaply(keys):
        return groups
    table = KeyTable()
    return Groups(table.intern(keys.astype(np.int64, copy=False)), table.count)


def _keys(column: Column) -> list[Any]:
    """Give what sorts and groups as the values do."""
    if (
        isinstance(column, Typed)
        and column.dtype in (pl.String, pl.Int64)
        and (values := column.values())
        and None not in values
    ):
        return values
    return [order_key(value) for value in column.values()]


def _group_lists(lists: Lists) -> Groups:
    """Tell lists apart by their sizes, then by their first items, and so on."""
    lists = lists if len(lists.items) <= len(lists) else Lists.of(lists.sizes, lists.flat())
    groups, items = group_numbers(lists.sizes), np.append(_group(lists.items).codes, NULL)
    for place in range(lists.sizes.max(initial=0)):
        codes = items[np.where(place < lists.sizes, lists.starts + place, NULL)]
        groups = group_pairs(groups, group_numbers(codes))
    return groups


def _group(column: Column) -> Groups:
    column = widened(column)
    if isinstance(column, Lists) and column.sizes.max(initial=0) <= _SHORT_LISTS:
        return _group_lists(column)
    if isinstance(column, Maps):
        fields = [Plain(column.filled), *map(column.field, column.fields)]
        return group(fields, len(column))
    if isinstance(column, Elements):
        return group_numbers(column.positions)
    if (array := array_of(column)) is not None and array.dtype != float:
        return group_numbers(array.astype(np.int64, copy=False))
    if not isinstance(column, Typed) or len(column) <= _FEW_ROWS:
        seen: dict[Any, int] = {}
        codes = [seen.setdefault(key, len(seen)) for key in _keys(column)]
        return Groups(np.array(codes, np.int32), len(seen))
    series = column.series
    if series.dtype == pl.String:
        table, _, _, (coded,) = intern_text(
            [series.fill_null("") if series.has_nulls() else series]
        )
        groups = Groups(coded, table.count)
    elif series.dtype == pl.Float64:
        # Adding zero makes the two zeros one, and every NaN gets the same bits.
        numbers = series.to_numpy() + 0.0
        groups = group_numbers(np.where(np.isnan(numbers), np.nan, numbers).view(np.int64))
    else:
        groups = group_numbers(filled(series.cast(pl.Int64), 0))
    if series.has_nulls():
        return group_numbers(np.where(column.present(), groups.codes, NULL))
    return groups


def group_pairs(first: Groups, second: Groups) -> Groups:
    """Group the rows that are together in both groupings."""
    if first.total <= 1 or second.total == len(second.codes):
        return second
    return group_numbers(first.codes.astype(np.int64) * second.total + second.codes)


def group(columns: Sequence[Column], size: int) -> Groups:
    """Group the rows that are equal in every column. Nulls are equal, as are 1 and 1.0."""
    budget.check(48 * size)
    groups = Groups(np.zeros(size, np.int32), min(size, 1))
    # Nodes and numbers come first, since they may tell all rows apart at little cost.
    for column in sorted(columns, key=_cost):
        if groups.total < size and not isinstance(column, Constant):
            groups = group_pairs(groups, _group(column))
    return groups


def identical_rows(columns: Sequence[Column], size: int) -> Groups | None:
    """Group rows that nothing could tell apart, if that is cheap and at least halves them."""
    waiting, keys = list(columns), list[Column]()
    while waiting:
        if isinstance(column := waiting.pop(), Maps):
            waiting += [Plain(column.filled), *column.fields.values()]
        elif type(column) is General:
            keys.append(Plain(np.fromiter(map(id, column.items), np.int64, size)))
        elif isinstance(column, Constant | Elements) or (
            isinstance(column, Typed) and column.dtype != pl.Float64
        ):
            keys.append(column)
        else:
            return None
    groups = group(keys, size)
    return groups if 2 * groups.total < size else None


def _cost(column: Column) -> int:
    if isinstance(column, Typed):
        return 2 if column.dtype == pl.String else 1
    return 0 if isinstance(column, Elements) else 3


def join_keys(column: Column) -> Offsets:
    """Give integers that are the same for equal values, in whichever class of column."""
    column = column.spread()
    if isinstance(column, Typed) and column.series.dtype == pl.String:
        return text_hashes(column.series, 0)
    if isinstance(column, Typed) and column.series.dtype == pl.Int64:
        return filled(column.series, 0)
    if isinstance(column, Elements):
        return column.positions.astype(np.int64)
    values = column.values()
    keys = np.array([_join_key(value) for value in values], np.int64)
    texts = [row for row, value in enumerate(values) if type(value) is str]
    keys[texts] = text_hashes(pl.Series([values[row] for row in texts], dtype=pl.String), 0)
    return keys


def _join_key(value: Any) -> int:
    if (
        type(value) in NUMBER_CLASSES
        and LEAST_INTEGER <= value <= MOST_INTEGER
        and value == int(value)
    ):
        return int(value)
    return int(value.position) if hasattr(value, "position") else hash(order_key(value))


def sortable(column: Column) -> pl.Series:
    """Give a series that sorts as the column does, if its nulls count as greatest."""
    column = widened(column.spread())
    if isinstance(column, Typed):
        return column.series.cast(pl.Int8) if column.series.dtype == pl.Null else column.series
    if isinstance(column, Elements):
        return pl.Series(column.positions.view(np.uint32))
    keys = _keys(column)
    ranks = {key: rank for rank, key in enumerate(sorted(set(keys)))}
    return pl.Series([ranks[key] for key in keys], dtype=pl.Int64)


def sorted_rows(columns: Sequence[Column], descending: Sequence[bool], most: int | None) -> Array:
    """Give the first rows in sorted order. Ties keep their order."""
    budget.check(32 * len(columns) * len(columns[0]))
    rows, first = np.arange(len(columns[0]), dtype=np.int32), array_of(columns[0].spread())
    if most and 2 * most < len(rows) and first is not None:
        # Only the rows that tie with or beat the last wanted one need sorting. NaN is greatest.
        place = len(rows) - most if descending[0] else most - 1
        if (bound := np.partition(first, place)[place]) == bound:
            rows = rows[~(first < bound) if descending[0] else first <= bound]
            columns = [column.take(rows) for column in columns]
    if len(rows) <= _FEW_ROWS:
        places = list(range(len(rows)))
        for column, is_reversed in zip(columns[::-1], descending[::-1], strict=True):
            places.sort(key=_keys(column).__getitem__, reverse=is_reversed)
        return rows[places[:most]]
    series = [*map(sortable, columns), pl.Series(rows)]
    keys = pl.DataFrame([own.alias(str(i)) for i, own in enumerate(series)])
    order = keys.lazy().sort(
        keys.columns,
        descending=[*descending, False],
        nulls_last=[*(not own for own in descending), True],
    )
    order = order if most is None or most >= len(rows) else order.head(most)
    return order.select(keys.columns[-1]).collect(engine="in-memory").to_series().to_numpy()
