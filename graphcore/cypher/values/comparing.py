"""Equality and comparison, which may be unknown, and the order that sorts any two values."""

import math
from collections.abc import Iterable
from typing import Any

from graphcore.cypher.values.durations import Duration
from graphcore.cypher.values.elements import Node, Path, Relationship
from graphcore.cypher.values.instants import FORMS, Instant
from graphcore.cypher.values.kinds import NUMBER_CLASSES

_ORDER = (
    dict,
    Node,
    Relationship,
    list,
    Path,
    *FORMS,
    Duration,
    bytes,
    str,
    bool,
    int,
    "NaN",
    None,
)
_RANK: dict[Any, int] = {kind: rank for rank, kind in enumerate(_ORDER)}
_RANK[float] = _RANK[int]


def _rank(value: Any) -> int:
    return _RANK[value.form if type(value) is Instant else type(value)]


def all_true(answers: Iterable[bool | None]) -> bool | None:
    """Give the conjunction of three-valued answers."""
    whole: bool | None = True
    for answer in answers:
        if answer is False:
            return False
        whole = whole and answer
    return whole


def negated(answer: bool | None) -> bool | None:
    """Give the opposite of a three-valued answer."""
    return None if answer is None else not answer


def equals(a: Any, b: Any) -> bool | None:
    """Tell whether two values are equal, or None if a null leaves that open."""
    if a is None or b is None:
        return None
    if _rank(a) != _rank(b):
        return False
    if type(a) is list:
        return len(a) == len(b) and all_true(map(equals, a, b))
    if type(a) is dict:
        return a.keys() == b.keys() and all_true(equals(a[key], b[key]) for key in a)
    return bool(a.utc_nanos == b.utc_nanos if type(a) is Instant else a == b)


def compare(a: Any, b: Any) -> float | None:
    """Give the sign of ``a - b``: NaN if either is, and None if the two do not compare."""
    if a is None or b is None or _rank(a) != _rank(b):
        return None
    if type(a) is list:
        signs = (compare(x, y) for x, y in zip(a, b, strict=False) if not equals(x, y))
        return next(signs, len(a) - len(b))
    if type(a) is Instant:
        a, b = a.utc_nanos, b.utc_nanos
    elif type(a) not in (*NUMBER_CLASSES, str, bool):
        return None
    return -1 if a < b else 1 if a > b else 0 if a == b else math.nan


def order_key(value: Any) -> tuple[Any, ...]:
    """Give the key by which ORDER BY sorts. Values group together if their keys are equal."""
    if value is None or value != value:
        return (_RANK[None if value is None else "NaN"],)
    rank = _rank(value)
    match value:
        case int() | float() | str():
            return rank, value
        case list():
            return rank, tuple(map(order_key, value))
        case dict():
            return rank, tuple(sorted((key, order_key(own)) for key, own in value.items()))
        case Node() | Relationship():
            return rank, value.table.serial, value.position
        case Path(nodes, relationships):
            return rank, tuple(map(order_key, (nodes[0], *relationships)))
        case Instant():
            return rank, value.utc_nanos
        case Duration():
            return rank, value.average_nanos, value.months, value.days
    return rank, value
