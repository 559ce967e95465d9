"""States and messages as Python objects, in rows of one cell."""

import copy
from typing import Any

import numpy as np
import polars as pl

from graphcore.kernels.arrays import Array
from graphcore.programs.shapes import (
    DTYPES,
    FLOAT,
    Shape,
    Vector,
    leaves,
    plain,
    record_class,
    shape_of,
    unify,
)


def as_rows(values: list[Any]) -> Array:
    """Give a row for each value, whatever it is."""
    rows = np.empty((len(values), 1), object)
    rows[:, 0] = np.fromiter(values, object, len(values))
    return rows


def python_values(column: pl.Series) -> list[Any]:
    """Give a `readable` column as the values that an interpreted function sees."""
    if isinstance(column.dtype, pl.Array):
        return [None if row is None else np.array(row) for row in column.to_list()]
    return column.to_list()


def rows_of(initial: Any) -> Array:
    """Give the rows of a column, or of nested tuples of columns."""

    def values(part: Any) -> list[Any]:
        if isinstance(part, pl.Series):
            return python_values(part)
        return [kept_like(part, items) for items in zip(*map(values, part), strict=True)]

    return as_rows(values(initial))


def kept_like(model: Any, value: Any) -> Any:
    """Give a value to keep: a copy, with the field names of the one that it replaces."""
    if isinstance(value, tuple) and isinstance(model, tuple) and hasattr(model, "_fields"):
        return record_class(model._fields)(*map(kept_like, model, value))
    return copy.deepcopy(plain(value))


def flattened(value: Any) -> list[Any]:
    """List what nested tuples hold."""
    return (
        [leaf for item in value for leaf in flattened(item)]
        if isinstance(value, tuple)
        else [value]
    )


def as_arrays(
    values: list[Any], what: str, shape: Shape | None = None
) -> tuple[Shape, list[Array]]:
    """Give an array for each scalar and vector of some values. None stands for no value."""
    for value in values:
        shape = shape if value is None else unify(shape, shape_of(value, what), what)
    shape, arrays = shape or FLOAT, []
    flat = {row: flattened(value) for row, value in enumerate(values) if value is not None}
    for i, (leaf, _) in enumerate(leaves(shape)):
        dtype = {"text": object, "bool": bool}.get(leaf.kind) or DTYPES[leaf.kind]
        array = np.zeros((len(values), *([leaf.words] if isinstance(leaf, Vector) else [])), dtype)
        for row, items in flat.items():
            array[row] = items[i]
        arrays.append(array)
    return shape, arrays
