"""Telling equal rows, and sorting rows, for columns of every class."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from graphcore.cypher import budget
from graphcore.cypher.values.columns import NULL, Column, Constant, Elements, Typed
from graphcore.cypher.values.comparing import order_key
from graphcore.cypher.values.kinds import LEAST_INTEGER, MOST_INTEGER
from graphcore.graph.ids import intern_text, text_hashes
from graphcore.kernels.arrays import Array, Offsets, Vertices
from graphcore.kernels.hashing import KeyTable, first_rows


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


def group_numbers(keys: Array) -> Groups:
    """Group integers."""
    if (keys[1:] > keys[:-1]).all():
        return Groups(np.arange(len(keys), dtype=np.int32), len(keys))
    table = KeyTable()
    return Groups(table.intern(keys.astype(np.int64, copy=False)), table.count)


def _group(column: Column) -> Groups:
    if isinstance(column, Elements):
        return group_numbers(column.positions)
    if not isinstance(column, Typed):
        seen: dict[Any, int] = {}
        codes = [seen.setdefault(order_key(value), len(seen)) for value in column.values()]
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
        groups = group_numbers(series.to_physical().cast(pl.Int64).fill_null(0).to_numpy())
    if series.has_nulls():
        return group_numbers(np.where(column.present(), groups.codes, NULL))
    return groups


def group_pairs(first: Groups, second: Groups) -> Groups:
    """Group the rows that are together in both groupings."""
    if first.total == 1 or second.total == len(second.codes):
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


def _cost(column: Column) -> int:
    if isinstance(column, Typed):
        return 2 if column.series.dtype == pl.String else 1
    return 0 if isinstance(column, Elements) else 3


def join_keys(column: Column) -> Offsets:
    """Give integers that are the same for equal values, in whichever class of column."""
    column = column.spread()
    if isinstance(column, Typed) and column.series.dtype == pl.String:
        return text_hashes(column.series, 0)
    if isinstance(column, Typed) and column.series.dtype == pl.Int64:
        return column.series.fill_null(0).to_numpy()
    if isinstance(column, Elements):
        return column.positions.astype(np.int64)
    values = column.values()
    keys = np.array([_join_key(value) for value in values], np.int64)
    texts = [row for row, value in enumerate(values) if type(value) is str]
    keys[texts] = text_hashes(pl.Series([values[row] for row in texts], dtype=pl.String), 0)
    return keys


def _join_key(value: Any) -> int:
    if (
        type(value) in (int, float)
        and LEAST_INTEGER <= value <= MOST_INTEGER
        and value == int(value)
    ):
        return int(value)
    return int(value.position) if hasattr(value, "position") else hash(order_key(value))


def sortable(column: Column) -> pl.Series:
    """Give a series that sorts as the column does, if its nulls count as greatest."""
    column = column.spread()
    if isinstance(column, Typed):
        return column.series.cast(pl.Int8) if column.series.dtype == pl.Null else column.series
    if isinstance(column, Elements):
        return pl.Series(column.positions.view(np.uint32))
    keys = [order_key(value) for value in column.values()]
    ranks = {key: rank for rank, key in enumerate(sorted(set(keys)))}
    return pl.Series([ranks[key] for key in keys], dtype=pl.Int64)


def sorted_rows(columns: Sequence[Column], descending: Sequence[bool], most: int | None) -> Array:
    """Give the first rows in sorted order. Ties keep their order."""
    budget.check(32 * len(columns) * len(columns[0]))
    keys = pl.DataFrame({str(i): sortable(column) for i, column in enumerate(columns)})
    order = (
        keys.lazy()
        .with_row_index("row")
        .sort(
            [*keys.columns, "row"],
            descending=[*descending, False],
            nulls_last=[*(not own for own in descending), True],
        )
    )
    if most is not None and most < keys.height:
        order = order.head(most)
    return order.select("row").collect().to_series().to_numpy().view(np.int32)
