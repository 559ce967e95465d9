"""From the tables of a mapping to a graph, with its types, keys and foreign keys enforced."""

import copy
from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from graphcore.catalog.ddl.resolving import GraphMapping, Reference, Table, TableName
from graphcore.catalog.sql.tables import (
    Fetched,
    Wanted,
    conformed,
    is_empty,
    without_zero_fractions,
)
from graphcore.cypher.storage.graphs import Assembly, Stack
from graphcore.errors import InputError, InputTypeError
from graphcore.graph.graph import Graph
from graphcore.graph.ids import Ids, as_id_column
from graphcore.graph.schema import type_name
from graphcore.graph.tables import frame_of
from graphcore.io.cells import exact_integers, typed
from graphcore.kernels.arrays import Flags, Vertices
from graphcore.kernels.hashing import MISSING

Read = Callable[[TableName, Wanted], Fetched]
_VALUES_SHOWN = 4


class _Rows:
    """A table as it was read, and the errors that name a row of it."""

    def __init__(self, name: TableName, fetched: Fetched) -> None:
        self.name, (self.frame, self._loose) = ".".join(name), fetched
        self._numbers: Sequence[int] = range(1, self.frame.height + 1)

    def filtered(self, kept: Flags) -> "_Rows":
        other = copy.copy(self)
        other.frame, other._numbers = self.frame.filter(kept), np.flatnonzero(kept) + 1  # type: ignore[assignment]
        return other

    def place(self, row: int) -> str:
        # A database has no order of rows, so some values go with the number.
        values = list(self.frame.row(row, named=True).items())[:_VALUES_SHOWN]
        shown = ", ".join(f"{name}={value!r:.40}" for name, value in values)
        return f"the table {self.name}, row {self._numbers[row]:,} ({shown})"

    def mismatch(self, name: str, wanted: str) -> InputTypeError:
        own = type_name(self.frame[name].dtype)
        return InputTypeError(f"the table {self.name}: the column {name} is {own}, not {wanted}")

    def refuse(self, faults: pl.Series, problem: str, column: str | None = None) -> None:
        if faults.any():
            row, more = faults.arg_max() or 0, int(faults.sum()) - 1
            value = f", not {self.frame[column][row]!r:.60}" if column else ""
            raise InputError(
                f"{self.place(row)}: {problem}{value}"
                + f"; {more:,} more rows are like it" * bool(more)
            )

    def column(self, name: str, dtype: pl.DataType | None) -> pl.Series:
        """Give a column in a type or, without one, in the type that it has or spells."""
        column, is_loose = self.frame[name], name in self._loose
        if dtype is None:
            return (
                typed(column, ".", self.name) if is_loose and column.dtype == pl.String else column
            )
        if (fitted := conformed(column, dtype, is_loose=is_loose)) is None:
            raise self.mismatch(name, type_name(dtype))
        if fitted.null_count() > column.null_count():
            faults = fitted.is_null() & ~is_empty(column, dtype, is_loose=is_loose)
            self.refuse(faults, f"{name} must be {type_name(dtype)}", name)
        return fitted

    def refuse_respelt(self, name: str, problem: str) -> None:
        """Refuse text such as ``007``, which is not the same key as ``7``."""
        if (column := self.frame[name]).dtype == pl.String:
            self.refuse(column.str.contains(r"^(\+|-?0\d)").fill_null(False), problem)

    def key_column(self, name: str) -> pl.Series:
        """Give a column that identifies. Text stays text unless all of it prints as integers."""
        column = self.frame[name]
        if name in self._loose and column.dtype == pl.String and len(column):
            (integers,) = exact_integers(without_zero_fractions(column).to_frame())
            return column if integers is None else integers
        return column

    def properties(self, table: Table) -> dict[str, pl.Series]:
        found = {}
        for key, (dtype, shown) in table.shape.properties.items():
            name = table.columns[key]
            found[key] = column = self.column(name, dtype).alias(key)
            if shown.name == "NUMBER" and not column.dtype.is_numeric() and column.count():
                raise self.mismatch(name, "NUMBER")
            if (
                shown.name in ("NUMBER", "ANY")
                and column.dtype.is_float()
                and self.frame[name].dtype == pl.String
            ):
                is_long = self.frame[name].str.contains(r"^-?\d{16,}$").fill_null(False)
                self.refuse(is_long, f"{name} has floats, and this integer is too long for one")
            if column.has_nulls() and not shown.is_optional:
                self.refuse(
                    column.is_null(), f"{name} is null, but {key} is {shown} and not {shown}?"
                )
        return found


def _wanted(mapping: GraphMapping) -> dict[TableName, dict[str, pl.DataType | None]]:
    wanted: dict[TableName, dict[str, pl.DataType | None]] = {}
    for number, table in enumerate(mapping.nodes):
        wanted.setdefault(table.name, {}).update(dict.fromkeys(mapping.identity(number)))
    for table in mapping.relationships:
        wanted.setdefault(table.name, {}).update(
            dict.fromkeys(own for end in table.ends for own in end.columns.values())
        )
    for table in mapping.nodes + mapping.relationships:
        wanted[table.name] |= {
            table.columns[key]: own.dtype for key, own in table.shape.properties.items()
        }
    return wanted


def _refuse_repeats(parts: Sequence[tuple[_Rows, list[pl.Series]]], what: str) -> None:
    frames = [
        pl.DataFrame([own.alias(str(i)) for i, own in enumerate(columns)]) for _, columns in parts
    ]
    keys = pl.concat(frames, how="vertical_relaxed")
    is_repeat = ~keys.select(
        pl.struct(pl.all()).is_first_distinct() if keys.width > 1 else pl.all().is_first_distinct()
    ).to_series()
    for (rows, _), frame in zip(parts, frames, strict=True):
        rows.refuse(is_repeat.head(frame.height), f"an earlier row has the same {what}")
        is_repeat = is_repeat.slice(frame.height)


class _Nodes:
    """The nodes of one table, and finding them by the columns that identify them."""

    def __init__(self, rows: _Rows, table: Table, identity: tuple[str, ...]) -> None:
        self.rows, self.first, self.properties = rows, 0, rows.properties(table)
        as_property = {column: self.properties[key] for key, column in table.columns.items()}
        self._keys = {
            name: as_property[name] if name in as_property else rows.key_column(name)
            for name in identity
        }
        for name, column in self._keys.items():
            rows.refuse(column.is_null(), f"{name} is null, but relationships find the node by it")
        # These are integers only because all their text happens to be.
        self._guessed = [
            name
            for name, own in self._keys.items()
            if name not in as_property and own.dtype != rows.frame[name].dtype
        ]
        self._ids = self._index(list(self._keys.values()))
        if identity and self._ids is None:
            _refuse_repeats([(rows, list(self._keys.values()))], ", ".join(identity))
        keys = [[self.properties[key] for key in own] for own in table.shape.keys.values()]
        for own in (list(self._keys.values()), *keys):
            if len(own) == 1 and (own[0].dtype.is_integer() or own[0].dtype == pl.String):
                self.properties = {"id": own[0].alias("id")} | self.properties
                break

    @staticmethod
    def _index(keys: list[pl.Series]) -> Ids | None:
        try:
            return (
                Ids.from_column(as_id_column(keys[0], ""), "")
                if [key.dtype for key in keys] == [pl.Int64]
                else None
            )
        except InputError:
            return None

    def find(self, rows: _Rows, end: Reference) -> Vertices:
        """Give the node that each row refers to, or `MISSING` where a foreign key is null."""
        columns = [
            rows.column(end.columns[name], own.dtype if own.count() else None)
            for name, own in self._keys.items()
        ]
        for name in self._guessed:
            rows.refuse_respelt(end.columns[name], f"{self.rows.name} has no row with this {name}")
        if self._ids is not None and columns[0].dtype == pl.Int64:
            found = self._ids.find_all(columns[0].fill_null(0).to_numpy())
        else:
            keys = pl.DataFrame([own.alias(str(i)) for i, own in enumerate(self._keys.values())])
            given = pl.DataFrame([own.alias(str(i)) for i, own in enumerate(columns)])
            keys, given = (keys, given.cast(keys.schema)) if keys.height else (given.clear(), given)
            joined = given.join(
                keys.with_row_index("row"), given.columns, "left", maintain_order="left"
            )
            found = joined["row"].cast(pl.Int32).fill_null(MISSING).to_numpy()
        is_given = np.logical_and.reduce([column.is_not_null().to_numpy() for column in columns])
        wanted = " and ".join(f"whose {own} is its {other}" for own, other in end.columns.items())
        rows.refuse(
            pl.Series(is_given & (found == MISSING)), f"{self.rows.name} has no row {wanted}"
        )
        return np.where(is_given, found + np.int32(self.first), MISSING)


def load(mapping: GraphMapping, read: Read) -> Graph:
    """Read each table once, and build the graph."""
    tables = {name: _Rows(name, read(name, wanted)) for name, wanted in _wanted(mapping).items()}
    assembly, nodes = Assembly(), list[_Nodes]()
    keyed: dict[tuple[str, tuple[str, ...]], list[tuple[_Rows, list[pl.Series]]]] = {}

    def stack(table: Table, rows: _Rows, properties: dict[str, pl.Series]) -> Stack:
        for element, key in table.shape.keys.items():
            keyed.setdefault((element, key), []).append((rows, [properties[own] for own in key]))
        return Stack(table.shape.labels, frame_of(list(properties.values()), rows.frame.height))

    for number, table in enumerate(mapping.nodes):
        nodes.append(own := _Nodes(tables[table.name], table, mapping.identity(number)))
        own.first = assembly.add_nodes(stack(table, own.rows, own.properties))
    for table in mapping.relationships:
        rows = tables[table.name]
        src, dst = (nodes[end.nodes].find(rows, end) for end in table.ends)
        if not (kept := (src != MISSING) & (dst != MISSING)).all():
            rows, src, dst = rows.filtered(kept), src[kept], dst[kept]
        assembly.add_relationships(stack(table, rows, rows.properties(table)), src, dst)
    for (element, key), parts in keyed.items():
        _refuse_repeats(parts, f"{', '.join(key)}, which is the KEY of {element}")
    return assembly.finish(directed=True)[0]
