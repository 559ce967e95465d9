"""The types of values. A set of flags says which an expression could have; null fits them all."""

import enum
from typing import Any

from graphcore.cypher.advice import alternatives
from graphcore.cypher.values.durations import Duration
from graphcore.cypher.values.elements import Node, Path, Relationship
from graphcore.cypher.values.instants import Instant


class Kind(enum.Flag):
    """One type, or a choice of several."""

    BOOLEAN = enum.auto()
    INTEGER = enum.auto()
    FLOAT = enum.auto()
    STRING = enum.auto()
    LIST = enum.auto()
    MAP = enum.auto()
    NODE = enum.auto()
    RELATIONSHIP = enum.auto()
    PATH = enum.auto()
    INSTANT = enum.auto()
    DURATION = enum.auto()
    BYTES = enum.auto()

    def __str__(self) -> str:
        return alternatives([_WORDS.get(kind, f"a {(kind.name or '').lower()}") for kind in self])


BOOLEAN, INTEGER, FLOAT, STRING = Kind.BOOLEAN, Kind.INTEGER, Kind.FLOAT, Kind.STRING
LIST, MAP, NODE, RELATIONSHIP, PATH = Kind.LIST, Kind.MAP, Kind.NODE, Kind.RELATIONSHIP, Kind.PATH
INSTANT, DURATION = Kind.INSTANT, Kind.DURATION
NUMBER, ELEMENT, ANY = INTEGER | FLOAT, NODE | RELATIONSHIP, ~Kind(0)

_WORDS = {INTEGER: "an integer", INSTANT: "a date or time", Kind.BYTES: "bytes"}
KIND_OF_CLASS: dict[type, Kind] = {
    type(None): ANY,
    bool: BOOLEAN,
    int: INTEGER,
    float: FLOAT,
    str: STRING,
    list: LIST,
    dict: MAP,
    Node: NODE,
    Relationship: RELATIONSHIP,
    Path: PATH,
    Instant: INSTANT,
    Duration: DURATION,
    bytes: Kind.BYTES,
}
LEAST_INTEGER, MOST_INTEGER = -(2**63), 2**63 - 1
MOST_EXACT_FLOAT = 2**53
# A bool is an int to `isinstance`, so compare a value's type with these.
NUMBER_CLASSES = (int, float)


def kind_of(value: Any) -> Kind:
    """Give the type of a value."""
    return KIND_OF_CLASS[type(value)]
