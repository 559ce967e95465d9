"""Putting columns together: one below another, or their lists end to end."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from graphcore.cypher import budget
from graphcore.cypher.values.blends import Blend, as_blend
from graphcore.cypher.values.columns import (
    NULL,
    Column,
    Constant,
    Elements,
    Lists,
    Maps,
    Paths,
    Plain,
    Typed,
    pack,
)
from graphcore.cypher.values.inspecting import is_all_null
from graphcore.kernels.arrays import Array, offsets_of

_FLOATS = Typed(pl.Series(dtype=pl.Float64))


def _shape(column: Column) -> Any:
    """Give what columns must share to be joined as arrays."""
    match column:
        case Typed():
            return column.dtype
        case Elements(table):
            return table
        case Maps(fields):
            return frozenset(fields)
    return type(column)


def concat(columns: Sequence[Column]) -> Column:
    """Put columns one below another."""
    if len(columns) > 1 and all(isinstance(own, Constant) and len(own) == 1 for own in columns):
        return pack([value for column in columns for value in column.values()])
    parts = [column.spread() for column in columns if len(column)] or list(columns[:1])
    if len(parts) == 1:
        return parts[0]
    typed = [part for part in parts if not is_all_null(part)]
    like = (typed or [part for part in parts if _shape(part) != pl.Null] or parts)[0]
    if isinstance(like, Blend) or any(_shape(part) != _shape(like) for part in typed):
        numbers = [as_blend(_FLOATS.nulls(len(own)) if is_all_null(own) else own) for own in parts]
        if len(blends := [own for own in numbers if own is not None]) == len(parts):
            floats = Typed(pl.concat([blend.floats.series for blend in blends], rechunk=True))
            return Blend(floats, np.concatenate([blend.is_integer for blend in blends]))
        return pack([value for part in parts for value in part.values()])
    same: list[Any] = [
        part if _shape(part) == _shape(like) else like.take_or_null(np.full(len(part), NULL))
        for part in parts
    ]
    budget.check(16 * sum(map(len, same)))
    match like:
        case Plain() if all(isinstance(part, Plain) for part in same):
            return Plain(np.concatenate([part.array for part in same]))
        case Typed():
            return Typed(pl.concat([part.series for part in same], rechunk=True))
        case Elements(table):
            return Elements(table, np.concatenate([part.positions for part in same]))
        case Lists():
            return _concat_lists(same)
        case Maps(fields):
            joined = {key: concat([part.fields[key] for part in same]) for key in fields}
            return Maps(joined, np.concatenate([part.filled for part in same]))
        case Paths():
            nodes = _concat_lists([part.nodes for part in same])
            return Paths(nodes, _concat_lists([part.relationships for part in same]))
    return pack([value for part in parts for value in part.values()])


def _concat_lists(parts: Sequence[Lists]) -> Lists:
    # Rows that share their items go on sharing them, and items that no row has are let go.
    parts = [p if len(p.items) <= p.sizes.sum() else Lists.of(p.sizes, p.flat()) for p in parts]
    firsts = offsets_of(np.array([len(part.items) for part in parts]))
    return Lists(
        np.concatenate([part.starts + first for part, first in zip(parts, firsts, strict=False)]),
        np.concatenate([part.sizes for part in parts]),
        concat([part.items for part in parts]),
    )


def scattered(pieces: Sequence[tuple[Array, Column]], size: int) -> Column:
    """Put each column in its rows, which ascend. Rows that none covers are null."""
    for rows, column in pieces:
        if len(rows) == size:
            return column
    places, first = np.full(size, NULL, np.int32), 0
    for rows, _ in pieces:
        places[rows] = np.arange(first, first + len(rows), dtype=np.int32)
        first += len(rows)
    if not pieces:
        return Constant(None, size)
    return concat([column for _, column in pieces]).take_or_null(places)


def lists_of(columns: Sequence[Column], size: int) -> Lists:
    """Make a list of the values that the columns have in each row."""
    count = len(columns)
    if all(isinstance(column, Constant) for column in columns):
        items = pack([column.value for column in columns if isinstance(column, Constant)])
        return Lists.of(np.array([count]), items).take(np.zeros(size, np.int32))
    across = np.arange(count * size).reshape(count, size).T.ravel()
    return Lists.of(np.full(size, count), concat(columns).take(across))


def end_to_end(parts: Sequence[Lists]) -> Lists:
    """Join the lists that the columns have in each row. A null makes the whole null."""
    whole = _concat_lists(parts)
    size, count = len(parts[0]), len(parts)
    present = whole.present().reshape(count, size).all(axis=0)
    across = whole.masked(np.tile(present, count)).take(
        np.arange(count * size).reshape(count, size).T.ravel()
    )
    return Lists.of(np.where(present, sum(part.sizes for part in parts), NULL), across.flat())


def reversed_lists(lists: Lists) -> Lists:
    """Turn each list around."""
    items = lists.flat()
    ends = offsets_of(np.maximum(lists.sizes, 0))[1:]
    return Lists(len(items) - ends, lists.sizes, items.take(np.arange(len(items))[::-1].copy()))
