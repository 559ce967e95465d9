"""From a script's statements to graph types, and to the tables behind each graph."""

from collections import ChainMap
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from graphcore.catalog.ddl.parsing import (
    Declared,
    Definition,
    Element,
    End,
    Kind,
    Mapped,
    Name,
    Names,
    Origin,
    SetSchema,
    parse_script,
)
from graphcore.cypher.advice import nearest
from graphcore.cypher.statements import located
from graphcore.errors import QueryError
from graphcore.graph.index import Labels
from graphcore.graph.schema import NO_LABEL, NO_TYPE, Schema

# The parts of a table's name, with those of SET SCHEMA before a bare one.
TableName = tuple[str, ...]


class Shape(NamedTuple):
    """Element types with all that they inherit: names, properties, and each one's key."""

    labels: Labels
    properties: dict[str, Declared]
    keys: dict[str, tuple[str, ...]]


class Reference(NamedTuple):
    """An end of a relationship: a node table by number, and the column for each that identifies."""

    nodes: int
    columns: dict[str, str]


class Table(NamedTuple):
    """A table of nodes or, with `ends`, of relationships. `columns` has that of each property."""

    name: TableName
    shape: Shape
    columns: dict[str, str]
    ends: tuple[Reference, ...] = ()


class GraphMapping(NamedTuple):
    """A graph's type, and the tables that fill it."""

    schema: Schema
    nodes: list[Table]
    relationships: list[Table]

    def identity(self, nodes: int) -> tuple[str, ...]:
        """Give the columns by which relationships refer to a node table, if any do."""
        ends = (end for own in self.relationships for end in own.ends if end.nodes == nodes)
        return next((tuple(end.columns) for end in ends), ())


class Script(NamedTuple):
    """What a script defines, by name."""

    types: dict[str, Schema]
    graphs: dict[str, GraphMapping]


def _wrong(message: str, name: Name) -> QueryError:
    return QueryError(message, "InvalidDefinition", name.at, "SemanticError")


def _refuse_repeats(names: Iterable[Name], what: str) -> None:
    seen: set[str] = set()
    for name in names:
        if name in seen:
            raise _wrong(f"the {what} {name} is declared twice", name)
        seen.add(name)


def read_ddl(text: str) -> Script:
    """Check a script of Graph DDL.

    Returns
    -------
    Script
        Its `types` holds the schema of each graph type, and each of its `graphs` has a `schema`.

    Examples
    --------
    >>> script = gx.catalog.read_ddl("CREATE GRAPH TYPE t (A (x STRING), B EXTENDS A, (B))")
    >>> {labels: list(own) for labels, own in script.types["t"].nodes.items()}
    {('A', 'B'): ['x']}
    """
    with located(text, "compile time"):
        statements, script, prefix = parse_script(text), Script({}, {}), Names()
        definitions = [statement for statement in statements if isinstance(statement, Definition)]
        _refuse_repeats((own.name for own in definitions if own.is_graph), "graph")
        _refuse_repeats((own.name for own in definitions if not own.is_graph), "graph type")
        types = {own.name: own for own in definitions if not own.is_graph}
        # This checks the global element types, even if nothing is defined with them.
        _Scope(statements, (), ())
        for own in statements:
            if isinstance(own, SetSchema):
                prefix = own.parts
            elif isinstance(own, Definition):
                if own.parent and own.parent not in types:
                    raise _wrong(
                        f"there is no graph type {own.parent}{nearest(own.parent, types)}",
                        own.parent,
                    )
                scope = _Scope(
                    statements, types[own.parent].entries if own.parent else (), own.entries
                )
                if own.is_graph:
                    script.graphs[str(own.name)] = scope.mapping(own.entries, prefix)
                else:
                    script.types[str(own.name)] = scope.schema
        return script


class _Scope:
    """The declarations that one definition sees. Inner element types shadow outer ones."""

    def __init__(self, *levels: tuple[object, ...]) -> None:
        elements = [
            [element for element in level if isinstance(element, Element)] for level in levels
        ]
        for level in elements:
            _refuse_repeats((element.name for element in level), "element type")
        self._elements: Mapping[str, Element] = ChainMap(
            *({str(element.name): element for element in level} for level in elements[::-1])
        )
        for element in self._elements.values():
            self._shape((element.name,))
        self.schema = Schema({}, {})
        for entries in levels:
            seen = set()
            for own in entries:
                if isinstance(own, Kind):
                    if (key := self._declare(own)) in seen:
                        raise _wrong("this type is declared twice", own.names[0])
                    seen.add(key)
                elif isinstance(own, Mapped):
                    self._declare(own.kind)

    def _lineage(self, name: Name, path: tuple[str, ...], found: dict[str, Element]) -> None:
        if name in path:
            raise _wrong(
                f"an element type cannot extend itself: {' -> '.join((*path, name))}", name
            )
        if name not in self._elements:
            advice = nearest(name, self._elements)
            if path and not advice:
                advice = "; if it is meant as the next declaration, end the one before with ()"
            raise _wrong(f"there is no element type {name}{advice}", name)
        if name not in found:
            for parent in self._elements[name].parents:
                self._lineage(parent, (*path, name), found)
            found[str(name)] = self._elements[name]

    def _shape(self, names: Names) -> Shape:
        elements: dict[str, Element] = {}
        for name in names:
            self._lineage(name, (), elements)
        properties: dict[str, Declared] = {}
        for element in elements.values():
            _refuse_repeats((key for key, _ in element.properties), "property")
            for key, own in element.properties:
                if properties.setdefault(str(key), own).shown != own.shown:
                    raise _wrong(
                        f"{key} is both {properties[key].shown} and {own.shown} in {names[0]}",
                        key,
                    )
            for key in element.key:
                if key not in properties or properties[key].shown.is_optional:
                    raise _wrong(
                        f"the key {key} must be a property of {element.name}, and not optional", key
                    )
        keys = {name: tuple(map(str, own.key)) for name, own in elements.items() if own.key}
        return Shape(tuple(sorted(elements.keys() - {NO_LABEL, NO_TYPE})), properties, keys)

    def _declare(self, kind: Kind) -> object:
        shape = self._shape(kind.names)
        shown = {key: own.shown for key, own in shape.properties.items()}
        if not kind.ends:
            self.schema.nodes[shape.labels] = shown
            return shape.labels
        if len(shape.labels) > 1:
            raise _wrong(
                f"a relationship has one type, but this has {', '.join(shape.labels)}",
                kind.names[0],
            )
        start, end = (self._shape(own.names).labels for own in kind.ends)
        for own in kind.ends:
            self._declare(own)
        self.schema.relationships[key := (start, next(iter(shape.labels), None), end)] = shown
        return key

    def mapping(self, entries: tuple[object, ...], prefix: Names) -> GraphMapping:
        """Resolve the tables of a graph."""
        graph, seen = GraphMapping(self.schema, [], []), set()
        for own in sorted(
            (own for own in entries if isinstance(own, Mapped)), key=lambda own: bool(own.kind.ends)
        ):
            shape = self._shape(own.kind.names)
            for origin in own.origins:
                pairs = zip(own.kind.ends, origin.ends, strict=True)
                ends = tuple(
                    self._reference(kind, end, origin, graph, prefix) for kind, end in pairs
                )
                table = Table(
                    _qualified(origin.table, prefix), shape, _columns(origin, shape), ends
                )
                if (key := (self._declare(own.kind), table.name, repr(ends))) in seen:
                    raise _wrong("this table is already mapped to this type", origin.table[-1])
                seen.add(key)
                (graph.relationships if ends else graph.nodes).append(table)
                if any(set(graph.identity(end.nodes)) != set(end.columns) for end in ends):
                    raise _wrong(
                        "every JOIN ON with one node table must use the same columns of it",
                        origin.table[-1],
                    )
        return graph

    def _reference(
        self, kind: Kind, end: End, origin: Origin, graph: GraphMapping, prefix: Names
    ) -> Reference:
        wanted = self._shape(end.node.names).labels, _qualified(end.table, prefix)
        if wanted[0] != self._shape(kind.names).labels:
            raise _wrong(
                f"this end of the relationship is ({', '.join(kind.names)})", end.node.names[0]
            )
        tables = [(node.shape.labels, node.name) for node in graph.nodes]
        if wanted not in tables:
            raise _wrong(
                f"no mapping makes ({', '.join(end.node.names)}) FROM {'.'.join(end.table)}",
                end.table[-1],
            )
        columns = {}
        for left, first, right, second in end.equalities:
            if end.alias == origin.alias or {left, right} != {end.alias, origin.alias}:
                raise _wrong(
                    f"JOIN ON must equate columns of two aliases, {end.alias} and {origin.alias}",
                    left,
                )
            own, other = (first, second) if left == end.alias else (second, first)
            if own in columns:
                raise _wrong(f"{end.alias}.{own} is joined twice", own)
            columns[str(own)] = str(other)
        return Reference(tables.index(wanted), columns)


def _qualified(table: Names, prefix: Names) -> TableName:
    parts = (*prefix, *table) if len(table) == 1 else table
    if len(parts) > 3:
        raise _wrong("a table is source.schema.table", table[0])
    return tuple(map(str, parts))


def _columns(origin: Origin, shape: Shape) -> dict[str, str]:
    _refuse_repeats((key for _, key in origin.renames), "column for")
    columns = {key: key for key in shape.properties}
    for column, key in origin.renames:
        if key not in columns:
            raise _wrong(f"the type has no property {key}{nearest(key, columns)}", key)
        columns[key] = str(column)
    return columns
