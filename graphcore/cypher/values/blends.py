"""Columns of integers among floats, which stay in arrays although their type is mixed."""

from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from graphcore.cypher.values.arrays import gather
from graphcore.cypher.values.columns import NUMBERS, Column, General, Typed
from graphcore.cypher.values.kinds import MOST_EXACT_FLOAT
from graphcore.kernels.arrays import Array, Flags


class Blend(General):
    """Integers among floats, as ``coalesce(r.weight, 0)`` gives. Floats hold them all exactly."""

    def __init__(self, floats: Typed, is_integer: Flags) -> None:
        self.floats, self.is_integer = floats, is_integer

    def __len__(self) -> int:
        return len(self.floats)

    @cached_property
    def items(self) -> list[Any]:  # type: ignore[override]
        pairs = zip(self.floats.values(), self.is_integer.tolist(), strict=True)
        return [int(own) if is_integer and own is not None else own for own, is_integer in pairs]

    def take(self, rows: Array) -> Column:
        return blend(self.floats.take(rows), gather(self.is_integer, rows))

    def present(self) -> Flags:
        return self.floats.present()

    def masked(self, kept: Flags) -> Column:
        return Blend(self.floats.masked(kept), self.is_integer)


def blend(floats: Typed, is_integer: Flags) -> Column:
    """Make a column of numbers, of which the marked are integers."""
    if not is_integer.any():
        return floats
    return Typed(floats.series.cast(pl.Int64)) if is_integer.all() else Blend(floats, is_integer)


def fits_floats(integers: pl.Series) -> bool:
    """Tell whether floats hold some integers exactly."""
    return integers.is_between(-MOST_EXACT_FLOAT, MOST_EXACT_FLOAT).all()


def as_blend(column: Column) -> Blend | None:
    """Give any column of numbers that floats hold exactly."""
    if not isinstance(column, Typed) or column.dtype not in NUMBERS:
        return column if isinstance(column, Blend) else None
    is_integer = column.dtype == pl.Int64
    if is_integer and not fits_floats(column.series):
        return None
    return Blend(Typed(column.series.cast(pl.Float64)), np.full(len(column), is_integer))


def widened(column: Column) -> Column:
    """Turn the integers among floats into floats, for uses that cannot tell."""
    return column.floats if isinstance(column, Blend) else column
