"""What ``combine=`` means wherever several rows must become one."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from graphcore.arguments import one_of
from graphcore.errors import InputError, UnknownColumnError
from graphcore.graph.tables import frame_of, require_column
from graphcore.kernels.arrays import Array

# The name of a rule for every column, or a dict from column to such a name or to an expression.
Combine = str | Mapping[str, str | pl.Expr]

_RULES = ("sum", "min", "max", "mean", "median", "first", "last", "count", "list")


def rules_for(combine: Combine, columns: list[str]) -> Mapping[str, Any]:
    """Give a rule for each column of the result."""
    if isinstance(combine, Mapping):
        return combine
    return dict.fromkeys(columns, one_of("combine", combine, _RULES))


def aggregation(frame: pl.DataFrame, name: str, rule: Any) -> pl.Expr:
    """Give the expression that applies a rule to a column."""
    if isinstance(rule, pl.Expr):
        return rule
    if one_of(f"the rule for {name!r}", rule, _RULES) == "count":
        return pl.len()
    # By position, since Polars reads some names as patterns.
    at = frame.columns.index(require_column(frame.columns, name, "the rows to combine"))
    column, values = pl.nth(at), frame.to_series(at)
    if rule != "sum":
        combined: pl.Expr = column if rule == "list" else getattr(column, rule)()
        return combined
    if may_overflow(values, len(values)):
        total = column.cast(pl.Int128).sum().cast(values.dtype)
    else:
        total = (column.cast(pl.Int64) if _is_narrow(values) else column).sum()
    # Polars would add nothing but nulls up to zero.
    return pl.when(column.count() > 0).then(total) if values.null_count() else total


def may_overflow(values: pl.Series, count: int) -> bool:
    """Tell whether a sum of so many of these integers could pass 64 bits."""
    if not isinstance(values.dtype, pl.Int64 | pl.UInt64):
        return False
    bounds: list[Any] = [values.min() or 0, values.max() or 0]
    return bool(max(map(abs, bounds)) * count >= 2**63)


def aggregate(
    frame: pl.DataFrame, groups: Array, combine: Combine, *, ascending: bool = False
) -> pl.DataFrame:
    """Give a row for each group, in ascending order. It is quicker if the rows are `ascending`."""
    rules, keys = rules_for(combine, frame.columns), pl.Series("\0group", groups)
    expressions = [aggregation(frame, *own).alias(str(i)) for i, own in enumerate(rules.items())]
    if any(isinstance(rule, pl.Expr) for rule in rules.values()):
        # Sums of narrow integers would wrap around.
        frame = frame_of([c.cast(pl.Int64) if _is_narrow(c) else c for c in frame], frame.height)
    grouped = frame.group_by(keys.set_sorted() if ascending else keys, maintain_order=ascending)
    try:
        rows = grouped.agg(expressions)
    except pl.exceptions.PolarsError as error:
        is_unknown = isinstance(error, pl.exceptions.ColumnNotFoundError)
        reason = str(error).splitlines()[0]
        if "`i128`" in reason:
            reason = "a sum does not fit in 64 bits; cast the column to floats"
        raise (UnknownColumnError if is_unknown else InputError)(
            f"cannot combine the rows: {reason}"
        ) from error
    _, *columns = rows if ascending else rows.sort(keys.name)
    # Counts are unsigned, and would wrap around below zero.
    signed = (c.cast(pl.Int64) if c.dtype == pl.UInt32 else c for c in columns)
    return frame_of([c.alias(name) for c, name in zip(signed, rules, strict=True)], rows.height)


def _is_narrow(values: pl.Series) -> bool:
    return isinstance(values.dtype, pl.Int32 | pl.UInt32)
