"""Columns from the Python values that other libraries keep."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from graphcore.errors import InputTypeError
from graphcore.graph.tables import as_series, frame_of


def column_of(values: Sequence[Any], name: Any) -> pl.Series:
    """Make a column, which must not hold Python objects."""
    kinds = set(map(type, values))
    if any(issubclass(kind, np.generic | np.ndarray) for kind in kinds):
        values = [
            own.tolist() if isinstance(own, np.generic | np.ndarray) else own for own in values
        ]
    column = as_series(list(values), str(name))
    if column.dtype == pl.Object:
        raise InputTypeError(f"the attribute {name!r} holds objects; remove it, or make it text")
    return column


def table_of(rows: Sequence[dict[Any, Any]]) -> pl.DataFrame:
    """Make a table of some dicts, with nulls where one lacks a key."""
    names = dict.fromkeys(itertools.chain.from_iterable(rows))
    columns = [column_of(list(map(dict.get, rows, itertools.repeat(name))), name) for name in names]
    return frame_of(columns, len(rows))


def dicts_of(table: pl.DataFrame) -> list[dict[str, Any]]:
    """Give each row as a dict, without its nulls."""
    if not table.width:
        return [{} for _ in range(table.height)]
    rows = table.to_dicts()
    for column in table:
        for row in column.is_null().arg_true() if column.null_count() else ():
            del rows[row][column.name]
    return rows


def ids_of(keys: Sequence[Any], remedy: str) -> pl.Series:
    """Make ids, which are all integers or all text."""
    kinds = set(map(type, keys))
    if not any(
        all(issubclass(kind, own) and kind is not bool for kind in kinds)
        for own in (int | np.integer, str)
    ):
        found = ", ".join(sorted(kind.__name__ for kind in kinds))
        raise InputTypeError(f"ids must be all integers or all text, not {found}; {remedy}")
    is_text = any(issubclass(kind, str) for kind in kinds)
    return pl.Series(
        "id", list(map(str if is_text else int, keys)), dtype=pl.String if is_text else pl.Int128
    )
