"""New nodes and relationships, one of each part of a pattern for each row."""

from collections.abc import Iterator

import numpy as np

from graphcore.cypher import budget
from graphcore.cypher.faults import unplaced
from graphcore.cypher.functions.elements import properties_of
from graphcore.cypher.language import syntax as s
from graphcore.cypher.planning.patterns import path_of
from graphcore.cypher.running.chunks import Chunk
from graphcore.cypher.running.evaluation import evaluate, require
from graphcore.cypher.running.matching import positions_in
from graphcore.cypher.storage.store import Store
from graphcore.cypher.storage.tables import ElementTable
from graphcore.cypher.values.blends import Blend
from graphcore.cypher.values.columns import (
    NULL,
    Column,
    Constant,
    Elements,
    Lists,
    Maps,
    Typed,
    pack,
)
from graphcore.cypher.values.elements import Element, Path
from graphcore.cypher.values.kinds import ELEMENT, MAP, NODE, RELATIONSHIP, Kind, kind_of
from graphcore.errors import QueryError, QueryTypeError
from graphcore.kernels.arrays import Array, Vertices

Part = s.NodePattern | s.RelationshipPattern


def by_table(column: Column, wanted: Kind, title: str) -> list[tuple[ElementTable, Vertices]]:
    """Give each table that a column has elements of, with each row's position in it or `NULL`."""
    if isinstance(column, Elements) and wanted & (
        NODE if column.table.holds_nodes else RELATIONSHIP
    ):
        return [(column.table, column.positions)]
    require(column, wanted, title)
    values = column.values()
    found = []
    for table in dict.fromkeys(value.table for value in values if value):
        positions = [value.position if value and value.table is table else NULL for value in values]
        found.append((table, np.array(positions, np.int32)))
    return found


def storable(column: Column, key: str, at: int | None) -> Column:
    """Refuse maps and parts of a graph as the values of a property."""
    items = column
    while isinstance(items, Lists):
        items = items.flat()
    waiting = [] if isinstance(items, Typed | Constant | Blend) else list(items.values())
    while waiting:
        if isinstance(value := waiting.pop(), list):
            waiting += value
        elif isinstance(value, dict | Element | Path):
            raise QueryTypeError(
                f"the property {key} cannot hold {kind_of(value)}", "InvalidPropertyType", at
            )
    return column


def entries(column: Column) -> Iterator[tuple[str, Array, Column]]:
    """Give each key of some maps, nodes or relationships, the rows that have it, and its values."""
    if isinstance(column, Maps):
        rows = np.flatnonzero(column.filled)
        yield from ((key, rows, own.take(rows)) for key, own in column.fields.items())
    elif isinstance(column, Elements):
        for key in list(column.table.properties):
            values = column.table.gather(key, column.positions)
            yield key, (rows := np.flatnonzero(values.present())), values.take(rows)
    else:
        require(column, MAP | ELEMENT, "a set of properties")
        maps = [{} if value is None else properties_of(value) for value in column.values()]
        for key in dict.fromkeys(key for own in maps for key in own):
            having = [row for row, own in enumerate(maps) if key in own]
            yield key, np.array(having), pack([maps[row][key] for row in having])


def put(
    graph: Store,
    table: ElementTable,
    positions: Vertices,
    found: list[tuple[str, Array, Column]],
    at: int | None,
) -> None:
    """Write `entries` to the element of each row that has one."""
    for key, rows, values in found:
        kept = np.flatnonzero(positions[rows] != NULL)
        values = values if len(kept) == len(rows) else values.take(kept)
        graph.write(table, key, positions[rows[kept]], storable(values, key, at))


class Creator:
    """Creates in the working graph or, for CONSTRUCT, in another, where a null adds nothing."""

    def __init__(self, chunk: Chunk, other: Store | None = None) -> None:
        self._graph, self._skips_nulls = other or chunk.graph, other is not None
        # Each part may read those before it, so the chunk sees this dict grow.
        self._columns: dict[str, Column] = {}
        self._chunk = chunk.with_columns(self._columns)

    def create(self, patterns: tuple[s.PathPattern, ...]) -> Chunk:
        """Create the new parts of some patterns, and give the rows with their variables."""
        for pattern in patterns:
            nodes = [self._node(node) for node in pattern.nodes]
            for i, own in enumerate(pattern.relationships):
                src, dst = nodes[i : i + 2][:: -1 if own.direction == "in" else 1]
                if own.is_new:
                    self._add(own, self._graph.relationships, own.types[0], src, dst)
                else:
                    self._check_ends(own, src, dst)
            if pattern.variable:
                self._columns[pattern.variable.name] = evaluate(path_of(pattern), self._chunk)
        return self._chunk

    def _node(self, part: s.NodePattern) -> Vertices:
        table = self._graph.nodes
        if part.is_new:
            return self._add(part, table, part.labels[0])
        by_table(column := self._chunk[s.name_of(part)], NODE, "CREATE")
        if ((positions := positions_in(table, column)) == NULL).any() and not self._skips_nulls:
            raise QueryError(
                "this end of a new relationship is null or deleted; filter such rows out first",
                "MissingNode",
                part.at,
                "SemanticError",
            )
        self._columns[s.name_of(part)] = Elements(table, positions)
        return positions

    def _check_ends(self, part: s.RelationshipPattern, src: Vertices, dst: Vertices) -> None:
        table = self._graph.relationships
        rows = np.flatnonzero(
            (positions := positions_in(table, self._chunk[s.name_of(part)])) != NULL
        )
        starts, ends = table.src[positions[rows]], table.dst[positions[rows]]
        fits = (starts == src[rows]) & (ends == dst[rows])
        if part.direction == "both" or not table.topology.directed:
            fits |= (starts == dst[rows]) & (ends == src[rows])
        if not fits.all():
            raise unplaced(part.at)

    def _add(
        self, part: Part, table: ElementTable, names: tuple[str, ...], *ends: Vertices
    ) -> Vertices:
        chunk, graph = self._chunk, self._graph
        budget.check(32 * chunk.size)
        sources = [evaluate(own, chunk) for own in (part.original, part.properties) if own]
        found = [entry for source in sources for entry in entries(source)]
        if part.original:
            kinds = _copied_kinds(sources[0], table, names)
        else:
            kinds = np.full(chunk.size, table.kind_named(tuple(dict.fromkeys(names))), np.int32)
        wanted = np.logical_and.reduce([own != NULL for own in (kinds, *ends)])
        rows = slice(None) if wanted.all() else wanted
        positions = np.full(chunk.size, NULL, np.int32)
        given = [own[rows] for own in (kinds, *ends)]
        positions[rows] = graph.create_relationships(*given) if ends else graph.create_nodes(*given)
        put(graph, table, positions, found, part.at)
        self._columns[s.name_of(part)] = Elements(table, positions)
        return positions


def _copied_kinds(originals: Column, table: ElementTable, names: tuple[str, ...]) -> Vertices:
    """Give the kind of each copy. Further labels add to the original's, and a type replaces it."""
    kinds = np.full(len(originals), NULL, np.int32)
    for source, positions in by_table(
        originals, NODE if table.holds_nodes else RELATIONSHIP, "COPY OF"
    ):
        copies = [
            dict.fromkeys(own + names if table.holds_nodes else names or own)
            for own in list(source.kinds)
        ]
        becomes = np.array([table.kind_named(tuple(own)) for own in copies], np.int32)
        kinds = np.where(positions == NULL, kinds, becomes[source.kinds_at(positions)])
    return kinds
