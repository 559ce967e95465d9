"""Questions about all that a column holds."""

from typing import Any

from graphcore.cypher.values.blends import Blend
from graphcore.cypher.values.columns import (
    Column,
    Constant,
    Elements,
    General,
    Lists,
    Maps,
    Paths,
    Plain,
    Typed,
)
from graphcore.cypher.values.elements import Element, Path


def is_all_null(column: Column) -> bool:
    """Tell, at a glance, a column that has rows and no value."""
    if isinstance(column, Typed) and not isinstance(column, Plain):
        return 0 < len(column) == column.series.null_count()
    return isinstance(column, Constant) and column.value is None


def has_elements(column: Column) -> bool:
    """Tell whether a column could hold a node, a relationship or a path."""
    if isinstance(column, Lists):
        return has_elements(column.items)
    if isinstance(column, Maps):
        return any(map(has_elements, column.fields.values()))
    if type(column) is General:
        return any(map(_holds_element, column.items))
    return isinstance(column, Elements | Paths)


def _holds_element(value: Any) -> bool:
    if isinstance(value, list | dict):
        return any(map(_holds_element, value.values() if isinstance(value, dict) else value))
    return isinstance(value, Element | Path)


def depth_of(value: Any) -> int:
    """Tell how deep the lists and maps in a column, or in one value, nest."""
    match value:
        case Blend():
            return 0
        case Lists(items=items):
            return 1 + depth_of(items)
        case Maps(fields) | (dict() as fields):
            return 1 + max(map(depth_of, fields.values()), default=0)
        case General(items):
            return max(map(depth_of, items), default=0)
        case list():
            return 1 + max(map(depth_of, value), default=0)
    return 0
