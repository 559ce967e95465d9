"""What ``combine=`` means wherever several rows must become one."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from graphcore.arguments import one_of
from graphcore.errors import InputError
from graphcore.graph.tables import frame_of, require_column, without
from graphcore.kernels.arrays import Array

# The name of a rule for every column, or a dict from column to such a name or to an expression.
Combine = str | Mapping[str, str | pl.Expr]

_RULES = ("sum", "min", "max", "mean", "median", "first", "last", "count", "list")


def aggregations(combine: Combine, columns: Sequence[str]) -> list[pl.Expr]:
    """Give one expression for each column of the result."""
    if not isinstance(combine, Mapping):
        combine = dict.fromkeys(columns, one_of("combine", combine, _RULES))
    return [_aggregation(name, rule, columns) for name, rule in combine.items()]


def _aggregation(name: str, rule: Any, columns: Sequence[str]) -> pl.Expr:
    if isinstance(rule, pl.Expr):
        return rule.alias(name)
    if one_of(f"the rule for {name!r}", rule, _RULES) == "count":
        return pl.len().cast(pl.Int64).alias(name)
    column = pl.col(require_column(columns, name, "the rows to combine"))
    if rule == "sum":
        # Polars would add nothing but nulls up to zero.
        return pl.when(column.count() > 0).then(column.sum()).alias(name)
    combined: pl.Expr = column if rule == "list" else getattr(column, rule)()
    return combined


def aggregate(
    frame: pl.DataFrame, groups: Array, expressions: list[pl.Expr], *, ascending: bool = False
) -> pl.DataFrame:
    """Give a row for each group, in ascending order. It is quicker if the rows are `ascending`."""
    keys = pl.Series("\0group", groups)
    # Sums of narrow integers would wrap around.
    grouped = _widened(frame, pl.Int32, pl.UInt32).group_by(
        keys.set_sorted() if ascending else keys, maintain_order=ascending
    )
    try:
        rows = grouped.agg(expressions)
    except pl.exceptions.PolarsError as error:
        raise InputError(f"cannot combine the rows: {str(error).splitlines()[0]}") from error
    # Counts are unsigned, and would wrap around below zero.
    return _widened(without(rows if ascending else rows.sort(keys.name), keys.name), pl.UInt32)


def _widened(frame: pl.DataFrame, *narrow: type[pl.DataType]) -> pl.DataFrame:
    columns = [c.cast(pl.Int64) if isinstance(c.dtype, narrow) else c for c in frame]
    return frame_of(columns, frame.height)
