"""Totals by key, which can be made in parts and merged."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from graphcore.arguments import one_of
from graphcore.errors import InputError
from graphcore.graph.tables import refuse_patterns

Key = str | Sequence[str]

# How two partial totals merge.
_MERGES = {"count": "sum", "sum": "sum", "mean": "sum", "min": "min", "max": "max"}
# Polars adds these up in their own width, which overflows or rounds.
_WIDER: dict[Any, Any] = {pl.Int32: pl.Int64, pl.UInt32: pl.Int64, pl.Float32: pl.Float64}


def as_keys(key: Any) -> list[str]:
    """Check one column name, or several."""
    keys = list(key) if isinstance(key, list | tuple) else [key]
    if not keys or not all(isinstance(name, str) for name in keys):
        raise InputError(f"a key is a column name or a list of them, not {key!r:.60}")
    refuse_patterns(keys)
    return keys


class Reduction:
    """Some totals, each ``"count"``, a rule for the column of its name, or ``(rule, column)``.

    One may also be any Polars aggregation, and then they are not `mergeable`.
    """

    def __init__(self, keys: Sequence[str], totals: Mapping[str, Any]) -> None:
        if not totals:
            raise InputError("name a total, as in count='count' or total=('sum', 'amount')")
        self.keys, self.names = list(keys), list(totals)
        self.mergeable = not any(isinstance(rule, pl.Expr) for rule in totals.values())
        self._parts: list[pl.Expr] = []
        self._merges: list[pl.Expr] = []
        self._summed: list[str] = []
        self._means: list[pl.Expr] = []
        for name, rule in totals.items():
            if isinstance(rule, pl.Expr):
                self._parts.append(rule.alias(name))
            else:
                self._add(name, *(rule if isinstance(rule, tuple) and len(rule) == 2 else (rule,)))

    def _add(self, name: str, how: str, column: str | None = None) -> None:
        merge = _MERGES[one_of(f"the rule of {name!r}", how, _MERGES)]
        if not isinstance(column, str | None):
            raise InputError(f"the rule of {name!r} takes a column name, not {column!r:.60}")
        refuse_patterns([name, column or name])
        if how == "count":
            part = (pl.len() if column is None else pl.col(column).count()).cast(pl.Int64)
        else:
            part = getattr(pl.col(column or name), merge)()
            self._summed += [column or name] if merge == "sum" else []
        self._parts.append(part.alias(name))
        self._merges.append(getattr(pl.col(name), merge)())
        if how == "mean":
            count = pl.col(f"{name} count")
            self._add(f"{name} count", "count", column or name)
            self._means.append(pl.when(count > 0).then(pl.col(name) / count))

    @property
    def has_means(self) -> bool:
        """Whether a partial total is more than the total itself."""
        return bool(self._means)

    def partial(self, rows: pl.DataFrame, *more_keys: str) -> pl.DataFrame:
        """Total some rows, in a form that merges."""
        types = rows.schema
        narrow = {n: _WIDER[types[n]] for n in self._summed if types.get(n) in _WIDER}
        return self._grouped(rows.cast(narrow) if narrow else rows, self._parts, more_keys)  # type: ignore[arg-type]

    def merged(self, partials: pl.DataFrame, *more_keys: str) -> pl.DataFrame:
        """Merge the partial totals that have the same keys."""
        return self._grouped(partials, self._merges, more_keys)

    def final(self, partials: pl.DataFrame) -> pl.DataFrame:
        """Give the totals, from one partial total for each key."""
        return (
            partials.with_columns(self._means)[self.keys + self.names] if self._means else partials
        )

    def _grouped(
        self, rows: pl.DataFrame, totals: list[pl.Expr], more: Sequence[str]
    ) -> pl.DataFrame:
        if self.keys or more:
            return rows.group_by(*more, *self.keys, maintain_order=True).agg(totals)
        return rows.select(totals) if rows.height else rows.select(totals).clear()
