"""Property tables, and turning what users pass for a column into one."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from graphcore.errors import InputError, UnknownColumnError
from graphcore.graph.tables import as_series, frame_of, rows_at, stack, without
from graphcore.kernels.arrays import Array


class Properties(NamedTuple):
    """The columns of all vertices or all edges: one table after another, in their order."""

    tables: tuple[pl.DataFrame, ...]

    @property
    def names(self) -> list[str]:
        """The names of the columns in any table."""
        return list(dict.fromkeys(name for table in self.tables for name in table.columns))

    def frame(self, names: Sequence[str] | None = None) -> pl.DataFrame:
        """Give some columns, or all, as one table."""
        if names is None:
            return stack(self.tables)
        return stack([without(table, *set(table.columns) - set(names)) for table in self.tables])

    def column(self, name: str) -> pl.Series:
        """Give one column, with nulls for the tables that lack it."""
        return (self.tables[0] if len(self.tables) == 1 else self.frame([name])).get_column(name)

    def spans(self) -> Iterator[tuple[slice, pl.DataFrame]]:
        """Give each table with the positions that it covers."""
        start = 0
        for table in self.tables:
            yield slice(start, start + table.height), table
            start += table.height

    def positions_by_table(self, positions: Array) -> list[Array]:
        """Split ascending positions into those within each table."""
        if len(self.tables) == 1:
            return [positions]
        ranges = [
            (span.start, *positions.searchsorted([span.start, span.stop]))
            for span, _ in self.spans()
        ]
        return [positions[lo:hi] - start for start, lo, hi in ranges]

    def take(self, positions: Array) -> "Properties":
        """Keep the rows at some ascending positions."""
        chosen = zip(self.tables, self.positions_by_table(positions), strict=True)
        return Properties(tuple(rows_at(table, rows) for table, rows in chosen))

    def without(self, names: Sequence[str]) -> "Properties":
        """Drop some columns from whichever tables have them."""
        return Properties(tuple(without(table, *names) for table in self.tables))

    def with_columns(self, columns: Sequence[pl.Series]) -> "Properties":
        """Add or replace columns that span all the tables."""
        tables = []
        for span, table in self.spans():
            kept = {column.name: column for column in table}
            kept |= {column.name: column[span] for column in columns}
            tables.append(frame_of(list(kept.values()), table.height))
        return Properties(tuple(tables))


def evaluate(
    value: Any, name: str, count: int, what: str, view: Callable[[pl.Expr], pl.DataFrame]
) -> pl.Series:
    """Make a column of `count` rows from an expression on a view, a scalar or a sequence."""
    if isinstance(value, pl.Expr):
        table = view(value)
        try:
            return table.with_columns(value.alias(name)).get_column(name)
        except pl.exceptions.ColumnNotFoundError as error:
            unknown = [root for root in value.meta.root_names() if root not in table.columns]
            raise UnknownColumnError(
                f"{name} reads {', '.join(map(repr, unknown)) or 'a column'}, which {what} lack; "
                f"the columns are {', '.join(map(repr, table.columns))}"
            ) from error
        except pl.exceptions.PolarsError as error:
            raise InputError(f"cannot compute {name}: {error}") from error
    if callable(value):
        raise InputError(f"{name} cannot be a function; pass a Polars expression or an array")
    if isinstance(value, str | bytes) or not hasattr(value, "__iter__"):
        value = value.item() if isinstance(value, np.generic) else value
        return as_series([value], name).new_from_index(0, count)
    series = as_series(value, name)
    if len(series) != count:
        raise InputError(f"{name} has {len(series):,} values, but there are {count:,} {what}")
    return series


def refuse_reserved(columns: Mapping[str, Any], reserved: Sequence[str]) -> None:
    """Refuse to overwrite the columns that identify a vertex or an edge."""
    for name in reserved:
        if name in columns:
            raise InputError(f"{name!r} is not a property and cannot be set; choose another name")
