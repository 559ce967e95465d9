"""What a statement gives: exact values, or a Polars frame of them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from graphcore.cypher.storage.graphs import graph_of
from graphcore.cypher.storage.store import Store
from graphcore.cypher.values.blends import widened
from graphcore.cypher.values.columns import Column, Elements, Lists, Maps, Paths, Typed, pack
from graphcore.cypher.values.durations import Duration
from graphcore.cypher.values.instants import Instant
from graphcore.cypher.values.natives import to_python
from graphcore.cypher.values.series import as_one_type, list_series
from graphcore.cypher.values.spelling import spelled
from graphcore.graph.graph import Graph
from graphcore.graph.tables import rename_reserved


class Result:
    """The rows of a statement, and what it changed.

    Attributes
    ----------
    columns : list of str
    changes : dict
        Counts such as ``nodes_created``, for those that are not zero.

    Examples
    --------
    >>> result = gx.Session().run("CREATE (a:Town {name: 'Oslo'}) RETURN a, [1, 'x'] AS mixed")
    >>> result.rows(), result.changes
    ([((:Town {name: 'Oslo'}), [1, 'x'])], {'nodes_created': 1, 'properties_set': 1})
    """

    def __init__(
        self, columns: dict[str, Column], changes: Mapping[str, int], returned: Store | None = None
    ):
        self._columns, self.columns = columns, list(columns)
        self.returned = returned
        self.changes = {what: count for what, count in changes.items() if count}

    @property
    def graph(self) -> Graph | None:
        """The graph, after RETURN GRAPH."""
        return None if self.returned is None else graph_of(self.returned)

    def rows(self) -> list[tuple[Any, ...]]:
        """Give each row as a tuple of Cypher's own values, with nothing converted."""
        return list(zip(*(column.values() for column in self._columns.values()), strict=True))

    def to_frame(self, *, as_text: bool = False) -> pl.DataFrame:
        """Give a Polars frame.

        Parameters
        ----------
        as_text : bool
            Spell lists, maps, nodes, relationships, paths, durations and mixed values as
            Cypher does, so that any file format can hold them.
        """
        return pl.DataFrame(
            [_top_series(own, as_text).alias(name) for name, own in self._columns.items()]
        )

    def __repr__(self) -> str:
        size = len(next(iter(self._columns.values()), ()))
        return (
            f"<Result: {size:,} rows; columns: {', '.join(self.columns)}; changes: {self.changes}>"
        )


def _top_series(column: Column, as_text: bool) -> pl.Series:
    column = column.spread()
    if as_text and isinstance(column, Lists | Maps | Elements | Paths):
        return _as_text(column)
    series = _series(column)
    if as_text and (
        series is None or series.dtype.is_nested() or series.dtype in (pl.Duration, pl.Binary)
    ):
        return _as_text(column)
    if series is None:
        return pl.Series([to_python(value) for value in column.values()], dtype=pl.Object)
    return series


def _as_text(column: Column) -> pl.Series:
    plain = (str, Instant, Duration)
    texts = [
        value if value is None else str(value) if isinstance(value, plain) else spelled(value)
        for value in column.values()
    ]
    return pl.Series(texts, dtype=pl.String)


def _series(column: Column) -> pl.Series | None:
    """Give a series of a type other than Object, if one can hold the values."""
    match widened(column.spread()):
        case Typed(series):
            return series
        case Lists(_, sizes) as lists:
            return None if (items := _series(lists.flat())) is None else list_series(sizes, items)
        case Maps(fields):
            found = {
                key: own for key, field in fields.items() if (own := _series(field)) is not None
            }
            return _struct(found, column) if len(found) == len(fields) else None
        case Elements() as elements:
            return _struct(_fields(elements), column)
        case Paths(nodes, relationships):
            return _series(Maps({"nodes": nodes, "relationships": relationships}, column.present()))
    return _of_mixed(column.values())


def _struct(fields: dict[str, pl.Series], column: Column) -> pl.Series:
    whole = (
        pl.DataFrame(fields).to_struct()
        if fields
        else pl.Series([{}] * len(column), dtype=pl.Struct({}))
    )
    return whole if (present := column.present()).all() else Typed(whole).masked(present).series


def _of_mixed(values: list[Any]) -> pl.Series | None:
    filled = [value for value in values if value is not None]
    if filled and all(type(value) is dict for value in filled):
        keys = dict.fromkeys(key for value in filled for key in value)
        return _series(pack([None if value is None else keys | value for value in values]))
    return as_one_type(values)


def _fields(elements: Elements) -> dict[str, pl.Series]:
    """Give what identifies each node or relationship, and its properties, as `Graph` shows them."""
    table, positions, present = elements.table, elements.positions, elements.present()
    kinds, keys = table.kinds_at(positions), dict[str, Column]()
    if table.deleted is not None:
        positions = np.where(table.deleted[positions], -1, positions)
    if not table.holds_nodes:
        for side, ends in (("src", table.src), ("dst", table.dst)):
            nodes = Elements(table.nodes, ends).take_or_null(positions)
            keys[side] = table.nodes.properties["id"].gather(getattr(nodes, "positions", positions))
    if any(table.kinds):
        keys["label" if table.holds_nodes else "type"] = pack(
            [":".join(own) for own in table.kinds]
        ).take(kinds)
    occurring = np.flatnonzero(np.bincount(kinds[present])).tolist() or range(len(table.kinds))
    properties = {
        key: column
        for key, own in table.properties.items()
        if (column := own.gather(positions)).present().any() or any(map(own.has_column, occurring))
    }
    frames = [
        pl.DataFrame(
            [
                (_as_text(c) if (own := _series(c)) is None else own).alias(key)
                for key, c in part.items()
            ]
        )
        for part in (keys, properties)
    ]
    return {own.name: own for own in (*frames[0], *rename_reserved(frames[1], keys))}
