"""The type of a graph: its kinds of node and relationship with their properties, and its DDL."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from graphcore.graph.index import Labels
from graphcore.graph.parts import Parts

# The vertex column that holds the property `id`, in a table where that cannot be the graph's id.
GIVEN_ID = "given_id"
# The type of a column whose values no other type holds. Each is JSON, in which an object's one
# key says what it stands for.
MIXED = pl.Struct({"mixed": pl.String})
# Graph DDL has no way to leave out a label or a type, so these stand for none.
NO_LABEL, NO_TYPE = "_node", "_edge"

SIMPLE_TYPES: dict[str, pl.DataType] = {
    "STRING": pl.String(),
    "INTEGER": pl.Int64(),
    "FLOAT": pl.Float64(),
    "BOOLEAN": pl.Boolean(),
    "DATE": pl.Date(),
    "LOCALDATETIME": pl.Datetime(),
    "DATETIME": pl.Datetime(time_zone="UTC"),
    "LOCALTIME": pl.Time(),
    "DURATION": pl.Duration(),
    "BINARY": pl.Binary(),
}


def ddl_name(name: str) -> str:
    """Put a name in backticks if it needs them."""
    is_plain = re.fullmatch(r"[^\W\d]\w*", name) and name.upper() not in ("TYPE", "FROM", "KEY")
    return name if is_plain else f"`{name.replace('`', '``')}`"


def type_name(dtype: Any) -> str:
    """Give the name that Graph DDL has for the values of a column."""
    match dtype:
        case pl.Decimal(precision=precision, scale=scale):
            return f"BIGDECIMAL({precision or 38}, {scale})"
        case pl.List(inner=inner) | pl.Array(inner=inner):
            return f"LIST({type_name(inner)})"
        case pl.Struct(fields=fields) if dtype != MIXED:
            listed = (f"{ddl_name(own.name)} {type_name(own.dtype)}" for own in fields)
            return f"MAP({', '.join(listed)})"
        case pl.Datetime(time_zone=zone):
            return "DATETIME" if zone else "LOCALDATETIME"
        case pl.Categorical() | pl.Enum():
            return "STRING"
    if dtype.is_numeric():
        return "INTEGER" if dtype.is_integer() else "FLOAT"
    return next((name for name, own in SIMPLE_TYPES.items() if type(own) is type(dtype)), "ANY")


class PropertyType(NamedTuple):
    """A type as Graph DDL names it, and whether the property may be missing."""

    name: str
    is_optional: bool = False

    def __str__(self) -> str:
        return self.name + "?" * self.is_optional


Properties = dict[str, PropertyType]
# The labels of the start, the type, and the labels of the end.
Connection = tuple[Labels, str | None, Labels]


def covering(kinds: Iterable[Properties]) -> Properties:
    """Give properties that allow whatever any of several sets allows."""
    every, whole = list(kinds), {}
    for key in dict.fromkeys(key for own in every for key in own):
        types = [own[key] for own in every if key in own]
        names = {own.name for own in types}
        is_optional = len(types) < len(every) or any(own.is_optional for own in types)
        whole[key] = PropertyType(names.pop() if len(names) == 1 else "ANY", is_optional)
    return whole


@dataclass(frozen=True)
class Schema:
    """The type of a graph. It prints as Graph DDL.

    Attributes
    ----------
    nodes : dict
        The properties of each set of labels. Labels are in alphabetical order.
    relationships : dict
        The properties of each (labels of the start, type, labels of the end).
    """

    nodes: dict[Labels, Properties]
    relationships: dict[Connection, Properties]

    def to_ddl(self, name: str = "graph") -> str:
        """Write ``CREATE GRAPH TYPE``. Where labels cannot be told apart, it allows more."""

        def node(labels: Labels) -> str:
            return f"({', '.join(map(ddl_name, labels or (NO_LABEL,)))})"

        lines = [
            ddl_name(element)
            + f" ({', '.join(f'{ddl_name(key)} {own}' for key, own in properties.items())})"
            * bool(properties)
            for element, properties in self._elements().items()
        ]
        lines += map(node, self.nodes)
        lines += [
            f"{node(src)}-[{ddl_name(kind or NO_TYPE)}]->{node(dst)}"
            for src, kind, dst in self.relationships
        ]
        inside = ",\n".join(f"  {line}" for line in lines)
        return f"CREATE GRAPH TYPE {ddl_name(name)} (\n{inside}\n)"

    def _elements(self) -> dict[str, Properties]:
        """Declare each property on the labels that always have it, or else on the rarest."""
        kinds = [(labels or (NO_LABEL,), own) for labels, own in self.nodes.items()]
        kinds += [((kind or NO_TYPE,), own) for (_, kind, _), own in self.relationships.items()]
        uses = Counter(name for names, _ in kinds for name in names)
        allowed = {name: covering(own for names, own in kinds if name in names) for name in uses}
        elements: dict[str, Properties] = {name: {} for name in uses}
        for names, properties in kinds:
            for key, own in properties.items():
                exact = [name for name in names if allowed[name][key] == own]
                home = (
                    max(exact, key=uses.__getitem__) if exact else min(names, key=uses.__getitem__)
                )
                elements[home][key] = allowed[home][key]
        # Two labels of one node must agree on a property that they both declare.
        for key in {key for names, _ in kinds for key in _clashes(names, elements)}:
            loosest = covering([{key: own[key]} for own in elements.values() if key in own])
            for declared in (elements[name] for labels in self.nodes for name in labels):
                declared |= loosest if key in declared else {}
        return elements

    def __str__(self) -> str:
        return self.to_ddl()

    __repr__ = __str__


def _clashes(names: Labels, elements: dict[str, Properties]) -> list[str]:
    declared = Counter(
        key for key, _ in {pair for name in names for pair in elements[name].items()}
    )
    return [key for key, count in declared.items() if count > 1]


def _properties(columns: Iterable[pl.Series]) -> Properties:
    return {own.name: PropertyType(type_name(own.dtype), own.has_nulls()) for own in columns}


def schema_of(parts: Parts) -> Schema:
    """Read the type off a graph's tables."""
    index, topology = parts.index, parts.topology
    labels, nodes = [tuple(sorted(own)) for own in index.labels], {}
    for own, ids, table in zip(labels, index.ids, parts.vertices.tables, strict=True):
        given = table.get_column(GIVEN_ID, default=ids.series).alias("id")
        has_ids = given.null_count() < len(given) or GIVEN_ID not in table
        nodes[own] = _properties(
            [given] * has_ids + table.drop(GIVEN_ID, strict=False).get_columns()
        )
    found: dict[Connection, list[Properties]] = {}
    for kind, (span, table) in zip(parts.edge_types, parts.edges.spans(), strict=True):
        ends = [side[span] for side in (topology.src, topology.dst)]
        ranges = [
            index.offsets.searchsorted((own.min(), own.max()), "right") - 1
            for own in ends
            if len(own)
        ]
        if any(first != last for first, last in ranges):
            ranges = [index.offsets.searchsorted(own, "right") - 1 for own in ends]
        for pair in np.unique(ranges[0] * len(labels) + ranges[1]).tolist() if ranges else ():
            src, dst = divmod(pair, len(labels))
            found.setdefault((labels[src], kind, labels[dst]), []).append(_properties(table))
    return Schema(nodes, {key: covering(own) for key, own in found.items()})
