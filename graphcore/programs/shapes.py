"""The shape of a state or a message, which decides how it lies in 8-byte words."""

import collections
import datetime
import functools
import numbers
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphcore.errors import InputError, InputTypeError

# Numbers widen along this order.
_NUMBER_KINDS = ("bool", "int", "uint", "float")
DTYPES: dict[str, Any] = {"bool": np.int64, "int": np.int64, "uint": np.uint64, "float": np.float64}
UNKNOWN_LENGTH = -1


@dataclass(frozen=True)
class Scalar:
    """One number, or one text."""

    kind: str
    words = 1

    def __str__(self) -> str:
        return self.kind


@dataclass(frozen=True)
class Vector:
    """A fixed number of numbers."""

    kind: str
    words: int

    def __str__(self) -> str:
        return f"a vector of {self.kind}"


@dataclass(frozen=True)
class Group:
    """A tuple or, with names, a record."""

    items: tuple["Shape", ...]
    names: tuple[str, ...] | None = None

    @property
    def words(self) -> int:
        """How many words all the items take."""
        return sum(item.words for item in self.items)

    def __str__(self) -> str:
        return f"({', '.join(map(str, self.items))})"


@dataclass(frozen=True)
class Buffer:
    """An array of any size that is only read. Its words are its address and its dimensions."""

    dtype: str
    ndim: int

    @property
    def words(self) -> int:
        """One for the address, and one for each dimension."""
        return 1 + self.ndim


Shape = Scalar | Vector | Group | Buffer
BOOL, INT, FLOAT, TEXT = Scalar("bool"), Scalar("int"), Scalar("float"), Scalar("text")


def placed(group: Group, start: int = 0) -> Iterator[tuple[Shape, int]]:
    """Give each item with the word at which it starts."""
    for item in group.items:
        yield item, start
        start += item.words


def leaves(shape: Shape, start: int = 0) -> Iterator[tuple[Any, int]]:
    """Give each scalar and vector with the word at which it starts."""
    if isinstance(shape, Group):
        for item, offset in placed(shape, start):
            yield from leaves(item, offset)
    else:
        yield shape, start


def by_leaf(value: Any, shape: Shape, what: str) -> list[Any]:
    """Give each scalar and vector of a message its item of a tuple. One value serves them all."""
    if not isinstance(shape, Group):
        return [value]
    items = value if isinstance(value, tuple) else (value,) * len(shape.items)
    if len(items) != len(shape.items):
        raise InputError(f"{what} {value!r} does not fit messages that are {shape}")
    pairs = zip(items, shape.items, strict=True)
    return [leaf for item, own in pairs for leaf in by_leaf(item, own, what)]


def mapped(shape: Shape, change: Any) -> Shape:
    """Replace each scalar and vector by what a function gives for it."""
    if isinstance(shape, Group):
        return Group(tuple(mapped(item, change) for item in shape.items), shape.names)
    changed: Shape = change(shape)
    return changed


def unify(first: Shape | None, second: Shape, what: str) -> Shape:
    """Give a shape that holds both. A whole number widens to a float, and never the reverse."""
    match first, second:
        case _ if first is None or first == second:
            return second
        case Scalar(a), Scalar(b) if "text" not in (a, b):
            return Scalar(max(a, b, key=_NUMBER_KINDS.index))
        case Vector(a, size), Vector(b, other) if size == other or UNKNOWN_LENGTH in (size, other):
            return Vector(max(a, b, key=_NUMBER_KINDS.index), max(size, other))
        case Group(items, names), Group(others, other_names) if len(items) == len(others):
            if None in (names, other_names) or names == other_names:
                pairs = zip(items, others, strict=True)
                return Group(tuple(unify(a, b, what) for a, b in pairs), names or other_names)
    raise InputTypeError(f"{what} is {first} in one place and {second} in another")


@functools.cache
def record_class(names: tuple[str, ...]) -> Any:
    """Give the named tuple in which a function sees a record."""
    try:
        return collections.namedtuple("Record", names)
    except (ValueError, TypeError) as error:
        raise InputTypeError(f"the fields of a record need plain names: {error}") from error


def plain(value: Any) -> Any:
    """Give a value as functions see it: times in microseconds, and dicts as records."""
    if isinstance(value, datetime.datetime) and value.tzinfo:
        value = value.astimezone(datetime.UTC).replace(tzinfo=None)
    if isinstance(value, datetime.date | np.datetime64):
        return int(np.array(value, "datetime64[us]").astype(np.int64))
    if isinstance(value, datetime.timedelta | np.timedelta64):
        return int(np.timedelta64(value, "us").astype(np.int64))
    if isinstance(value, Mapping):
        return record_class(tuple(value))(*map(plain, value.values()))
    if isinstance(value, tuple):
        items = map(plain, value)
        return record_class(value._fields)(*items) if hasattr(value, "_fields") else tuple(items)
    return value.item() if isinstance(value, np.generic) else value


def shape_of(value: Any, what: str) -> Shape:
    """Give the shape of one `plain` value."""
    if isinstance(value, bool | str):
        return BOOL if isinstance(value, bool) else TEXT
    if isinstance(value, numbers.Integral) and -(2**63) <= int(value) < 2**64:
        return INT if int(value) < 2**63 else Scalar("uint")
    if isinstance(value, float):
        return FLOAT
    if isinstance(value, tuple) and value:
        return Group(tuple(shape_of(item, what) for item in value), getattr(value, "_fields", None))
    if isinstance(value, np.ndarray) and value.ndim == 1 and value.dtype.kind in "biuf":
        return Vector("float" if value.dtype.kind == "f" else "int", len(value))
    raise InputTypeError(
        f"{what} must be a number, a text, a NumPy vector, or a tuple or dict of them, "
        f"not {value!r:.60}"
    )
