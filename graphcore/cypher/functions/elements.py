"""Properties, and the functions of maps, nodes, relationships and paths."""

from collections.abc import Callable
from typing import Any

import numpy as np

from graphcore.cypher.functions.table import FUNCTIONS, apply_by_row, define, on_class, wrong_type
from graphcore.cypher.functions.temporal import parts_of
from graphcore.cypher.values.columns import (
    NULL,
    Column,
    Constant,
    Elements,
    Maps,
    Paths,
    from_array,
    pack,
    repeated,
)
from graphcore.cypher.values.durations import Duration
from graphcore.cypher.values.elements import Element, Node
from graphcore.cypher.values.instants import Instant
from graphcore.cypher.values.kinds import (
    ANY,
    DURATION,
    ELEMENT,
    INSTANT,
    INTEGER,
    LIST,
    MAP,
    NODE,
    PATH,
    RELATIONSHIP,
    STRING,
)

HAS_PROPERTIES = MAP | ELEMENT | INSTANT | DURATION


def property_of(subject: Any, key: str) -> Any:
    """Give what a value has under a key."""
    if isinstance(subject, dict):
        return subject.get(key)
    if isinstance(subject, Element):
        return subject.table.gather(key, np.array([subject.position])).values()[0]
    if isinstance(subject, Instant | Duration):
        return subject.part(key)
    raise wrong_type(f".{key}", HAS_PROPERTIES, subject)


def properties_by_key(subject: Column, key: Column) -> Column | None:
    """Give what each row has under a key that is the same for all."""
    if not (isinstance(key, Constant) and isinstance(key.value, str)):
        return None
    if isinstance(subject, Elements):
        return subject.table.gather(key.value, subject.positions)
    return subject.field(key.value) if isinstance(subject, Maps) else parts_of(subject, key.value)


def properties_of(subject: Any) -> dict[str, Any]:
    """Give a map as it is, or the properties of a node or a relationship."""
    if isinstance(subject, dict):
        return subject
    return dict(subject.table.maps(np.array([subject.position]))[0])


def _as_maps(column: Column) -> Column | None:
    """Give the properties of elements, as arrays if all have the same keys."""
    if not isinstance(column, Elements):
        return column if isinstance(column, Maps) else None
    table, present = column.table, column.present()
    fields = {key: table.gather(key, column.positions) for key in table.properties}
    fields = {key: own for key, own in fields.items() if own.present().any()}
    if all((own.present() == present).all() for own in fields.values()):
        return Maps(fields, present)
    return pack(table.maps(column.positions)).masked(present)


def _keys(column: Column) -> Column | None:
    if isinstance(maps := _as_maps(column), Maps):
        return repeated(list(maps.fields), len(maps)).masked(maps.filled)
    return (
        None if maps is None else pack([own if own is None else list(own) for own in maps.values()])
    )


def _with_all_of(column: Column, more: Column) -> Column | None:
    if isinstance(maps := _as_maps(column), Maps) and isinstance(more, Maps):
        return Maps(maps.fields | more.fields, maps.filled & more.filled)
    return None if maps is None else apply_by_row(FUNCTIONS["WITH ALL OF"], [maps, more], len(maps))


def _of_kind(of_nodes: bool, read: Callable[[tuple[str, ...]], Any]) -> Any:
    def vector(elements: Elements) -> Column | None:
        table = elements.table
        if table.holds_nodes != of_nodes:
            return None
        if of_nodes:
            table.refuse_deleted(elements.positions)
        kinds = np.where(elements.present(), table.kinds_at(elements.positions), NULL)
        return pack([read(names) for names in table.kinds]).take_or_null(kinds)

    return on_class(Elements, vector)


def _labels(node: Node) -> list[str]:
    node.table.refuse_deleted(np.array([node.position]))
    return list(node.labels)


def _end(side: str) -> Any:
    def vector(elements: Elements) -> Column | None:
        if elements.table.holds_nodes:
            return None
        return Elements(elements.table.nodes, getattr(elements.table, side)).take_or_null(
            elements.positions
        )

    return on_class(Elements, vector)


define(".", (ANY, STRING), ANY, property_of, properties_by_key, checks_types=True)
define("properties", MAP | ELEMENT, MAP, properties_of, _as_maps)
define("keys", MAP | ELEMENT, LIST, lambda a: list(properties_of(a)), _keys)
define(
    "WITH ALL OF", (MAP | ELEMENT, MAP), MAP, lambda a, more: properties_of(a) | more, _with_all_of
)
define(
    "id",
    ELEMENT,
    INTEGER,
    lambda a: a.position,
    on_class(Elements, lambda a: from_array(a.positions, a.present())),
)
define("labels", NODE, LIST, _labels, _of_kind(True, list))
define(
    "type",
    RELATIONSHIP,
    STRING,
    lambda r: r.type,
    _of_kind(False, lambda names: next(iter(names), None)),
)
define("startNode", RELATIONSHIP, NODE, lambda r: r.start, _end("src"))
define("endNode", RELATIONSHIP, NODE, lambda r: r.end, _end("dst"))
define("nodes", PATH, LIST, lambda p: list(p.nodes), on_class(Paths, lambda p: p.nodes))
define(
    "relationships",
    PATH,
    LIST,
    lambda p: list(p.relationships),
    on_class(Paths, lambda p: p.relationships),
)
define(
    "length",
    PATH,
    INTEGER,
    lambda p: len(p.relationships),
    on_class(Paths, lambda p: from_array(p.relationships.sizes, p.present())),
)
