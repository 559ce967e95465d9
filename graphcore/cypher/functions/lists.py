"""Indexing, slicing, and the functions of lists."""

from typing import Any

import numpy as np
import polars as pl

from graphcore.cypher import budget
from graphcore.cypher.faults import bad_argument
from graphcore.cypher.functions.elements import properties_by_key, property_of
from graphcore.cypher.functions.table import (
    define,
    either,
    on_class,
    on_series,
    series_of,
    wrong_type,
)
from graphcore.cypher.values.arrays import filled
from graphcore.cypher.values.columns import (
    NULL,
    PYTHON_BYTES,
    Column,
    Constant,
    Lists,
    Typed,
    from_array,
)
from graphcore.cypher.values.joining import reversed_lists
from graphcore.cypher.values.kinds import (
    ANY,
    BOOLEAN,
    ELEMENT,
    INTEGER,
    LIST,
    MAP,
    STRING,
    kind_of,
)
from graphcore.cypher.values.spelling import spelled
from graphcore.kernels.arrays import Offsets

# Indices are clipped to this, which no list reaches, so that sums of them cannot overflow.
_FAR = 2**40


def _integers(column: Column) -> Offsets | None:
    series = series_of(column.spread(), pl.Int64)
    return None if series is None else filled(series, 0)


def _item(subject: Any, index: Any) -> Any:
    if type(subject) is list:
        if type(index) is not int:
            raise wrong_type("a list's index", INTEGER, index)
        return subject[index] if -len(subject) <= index < len(subject) else None
    if not kind_of(subject) & (MAP | ELEMENT):
        raise wrong_type("[]", LIST | MAP | ELEMENT, subject)
    if type(index) is not str:
        raise wrong_type("a key", STRING, index, "MapElementAccessByNonString")
    return property_of(subject, index)


def _items(lists: Lists, indices: Column) -> Column | None:
    if (places := _integers(indices)) is None:
        return None
    places = places.clip(-_FAR, _FAR)
    places = np.where(places < 0, places + lists.sizes, places)
    found = (places >= 0) & (places < lists.sizes) & indices.present()
    return lists.items.take_or_null(np.where(found, lists.starts + places, NULL))


def _slices(lists: Lists, start: Column, end: Column) -> Column | None:
    given = [own for column in (start, end) if (own := _integers(column)) is not None]
    if len(given) < 2:
        return None
    sizes = np.maximum(lists.sizes, 0)
    first, last = (np.where(own < 0, own.clip(-_FAR) + sizes, own).clip(0, sizes) for own in given)
    present = lists.present() & start.present() & end.present()
    return Lists(
        lists.starts + first, np.where(present, np.maximum(last - first, 0), NULL), lists.items
    )


def _at(place: int) -> Any:
    return on_class(Lists, lambda lists: _items(lists, Constant(place, len(lists))))


define(
    "[]",
    (ANY, ANY),
    ANY,
    _item,
    either(
        on_class(Lists, _items),
        lambda a, key: None if isinstance(a, Typed) else properties_by_key(a, key),
    ),
    checks_types=True,
)
define("[..]", (LIST, INTEGER, INTEGER), LIST, lambda a, i, j: a[i:j], on_class(Lists, _slices))
define("head", LIST, ANY, lambda a: _item(a, 0), _at(0))
define("last", LIST, ANY, lambda a: _item(a, -1), _at(-1))
define(
    "tail",
    LIST,
    LIST,
    lambda a: a[1:],
    on_class(Lists, lambda a: _slices(a, Constant(1, len(a)), Constant(_FAR, len(a)))),
)
define(
    "size",
    LIST | STRING,
    INTEGER,
    len,
    either(
        on_class(Lists, lambda a: from_array(a.sizes, a.present())),
        on_series(lambda s: s.str.len_chars().cast(pl.Int64), pl.String),
    ),
)
define(
    "isEmpty",
    LIST | MAP | STRING,
    BOOLEAN,
    lambda a: not a,
    either(
        on_class(Lists, lambda a: from_array(a.sizes == 0, a.present())),
        on_series(lambda s: s == "", pl.String),
    ),
)
define("reverse", LIST | STRING, LIST | STRING, lambda a: a[::-1], on_class(Lists, reversed_lists))


def _range(start: Any, end: Any, step: Any = 1) -> list[int]:
    for value in (start, end, step):
        if type(value) is not int:
            raise bad_argument(
                f"range() needs integers, not {spelled(value):.60}", "InvalidArgumentType"
            )
    if not step:
        raise bad_argument("the step of range() cannot be 0", "NumberOutOfRange")
    budget.check(PYTHON_BYTES * ((end - start) // step))
    return list(range(start, end + (1 if step > 0 else -1), step))


def _ranges(*columns: Column) -> Column | None:
    size = len(columns[0])
    if size > 1 and all(isinstance(column, Constant) for column in columns):
        one = _ranges(*(column.take(np.zeros(1, int)) for column in columns))
        return one and one.take(np.zeros(size, int))
    given = [
        own
        for column in (*columns, Constant(1, size))[:3]
        if (own := _integers(column)) is not None
    ]
    if len(given) < 3 or not all(column.present().all() for column in columns):
        return None
    start, end, step = given
    if not step.all() or any(((own < -(2**61)) | (own > 2**61)).any() for own in given):
        return None
    sizes = np.maximum((end - start) // step + 1, 0)
    budget.check(32 * sizes.sum(dtype=float))
    places = np.arange(sizes.sum()) - np.repeat(sizes.cumsum() - sizes, sizes)
    return Lists.of(sizes, from_array(np.repeat(start, sizes) + np.repeat(step, sizes) * places))


define("range", (ANY, ANY, ANY), LIST, _range, _ranges, optional=1, checks_types=True)
# The evaluator computes this itself, since it must not compute an argument that is not needed.
define(
    "coalesce",
    ANY,
    ANY,
    lambda *a: next((own for own in a if own is not None), None),
    repeats=True,
    sees_null=True,
)
