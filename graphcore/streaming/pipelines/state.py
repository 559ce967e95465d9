"""Keyed state in a frame, updated by rules or expressions."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import polars as pl

from graphcore.arguments import whole_number
from graphcore.errors import InputError
from graphcore.graph.tables import require_column
from graphcore.streaming.pipelines.frames import rows_of
from graphcore.streaming.pipelines.reducing import Reduction
from graphcore.streaming.pipelines.steps import BLANK, Batch, Setting, Step, is_blank
from graphcore.streaming.row_buffer import joined_rows
from graphcore.streaming.times import nanoseconds

# The number of the last batch in which a key had a row.
_SEEN = "\0seen"
# The number of this batch, for the keys that have a row in it.
_HAS_ROW = "\0has row"


class StateRules(NamedTuple):
    """What users say about keyed state."""

    keys: list[str]
    update: Any
    default: Mapping[str, Any]
    initial: pl.DataFrame | None
    remove: pl.Expr | None
    timeout: Any


class KeyedState(Step):
    """A key expires once more than `timeout` has passed since the last batch with a row for it."""

    def __init__(self, setting: Setting, rules: StateRules) -> None:
        self.rules, self.keys, self.now, self.timeout = rules, rules.keys, 0, rules.timeout
        if nanoseconds(rules.timeout, "timeout") is not None:
            remedy = "a Context with an interval; a number counts batches"
            self.timeout = setting.count_batches(rules.timeout, "timeout", remedy)
        elif rules.timeout is not None:
            self.timeout = whole_number("timeout", rules.timeout)
        form = "a function" if callable(rules.update) else list(rules.update)
        self.firm = {"key": self.keys, "state": form, "kind": type(self).__name__}
        if rules.initial is not None:
            for name in self.keys:
                require_column(rules.initial.columns, name, "initial=")
            if rules.initial[self.keys].is_duplicated().any():
                raise InputError("initial= has two rows for one key")

    def push(self, batch: Batch, side: int) -> Iterable[Batch]:
        """Update the state with a batch."""
        rows = self.update(rows_of(batch, "keyed state"))
        self.now += 1
        return (batch.having(rows)._replace(state=self.snapshot),)

    def update(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Take some rows, and give what flows on."""
        raise NotImplementedError

    def snapshot(self) -> pl.DataFrame:
        """Give every key and its state."""
        raise NotImplementedError


class _Table(KeyedState):
    def __init__(self, setting: Setting, rules: StateRules) -> None:
        super().__init__(setting, rules)
        self.names, self.table = list(rules.update), BLANK
        for name in rules.default:
            require_column(self.names, name, "the state")
        if rules.initial is not None:
            names = [require_column(rules.initial.columns, n, "initial=") for n in self.names]
            self.table = rules.initial.select(*self.keys, *names, pl.lit(0, pl.Int64).alias(_SEEN))

    def snapshot(self) -> pl.DataFrame:
        return self.table.drop(_SEEN, strict=False)

    def prune(self) -> pl.DataFrame:
        """Drop the keys that are to be removed, and give those that expired."""
        if self.rules.remove is not None:
            self.table = self.table.filter(
                ~self.snapshot().select(self.rules.remove).to_series().fill_null(False)
            )
        if self.timeout is None:
            return BLANK
        expired = self.table[_SEEN] < self.now - self.timeout
        gone, self.table = self.table.filter(expired), self.table.filter(~expired)
        return gone.drop(_SEEN)

    def save(self) -> Any:
        return {"batches": self.now, "state": self.table.rename({_SEEN: ""}, strict=False)}

    def load(self, saved: Any) -> None:
        self.now, self.table = saved["batches"], saved["state"].rename({"": _SEEN}, strict=False)


class RunningTotals(_Table):
    """Totals over all batches so far."""

    def __init__(self, setting: Setting, rules: StateRules) -> None:
        super().__init__(setting, rules)
        self._totals = Reduction(self.keys, rules.update)
        self._merging = Reduction(self.keys, {**rules.update, _SEEN: "max"})
        self.firm = {**self.firm, "state": dict(rules.update)}
        if rules.default or not self._totals.mergeable:
            raise InputError("the state takes either named rules, or expressions and default=")
        if rules.initial is not None and self._totals.has_means:
            raise InputError("a mean cannot start from initial=; keep a sum and a count")

    def update(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Merge the batch's totals in, and give them all."""
        if not is_blank(rows):
            new = self._totals.partial(rows).with_columns(pl.lit(self.now, pl.Int64).alias(_SEEN))
            self.table = self._merging.merged(joined_rows([self.table, new]))
        if self.table.width:
            self.prune()
        return self.snapshot()

    def snapshot(self) -> pl.DataFrame:
        """Give every key and its totals."""
        return self._totals.final(super().snapshot()) if self.table.width else BLANK


class _Expressions(_Table):
    def beside(self, rows: pl.DataFrame, how: Any) -> pl.DataFrame:
        """Join rows with their keys' state, which for a new key is the default."""
        for name in self.keys:
            require_column(rows.columns, name, "the stream")
        if shared := set(self.names) & set(rows.columns):
            raise InputError(f"{shared.pop()!r} names both a state and a column; rename one")
        defaults = {
            name: pl.lit(pl.Series([self.rules.default.get(name)])).first() for name in self.names
        }
        if not self.table.width:
            seen = pl.lit(0, pl.Int64).alias(_SEEN)
            self.table = rows[self.keys].clear().with_columns(**defaults).with_columns(seen)
        sides = (rows, self.table) if how == "left" else (self.table, rows)
        order: Any = "left" if how == "left" else "left_right"
        both = sides[0].join(
            sides[1], self.keys, how, nulls_equal=True, coalesce=True, maintain_order=order
        )
        is_new = pl.col(_SEEN).is_null()
        return both.with_columns(
            pl.when(is_new).then(v).otherwise(k).alias(k) for k, v in defaults.items()
        )


class EveryKey(_Expressions):
    """Expressions of each key's state and its one row, whose columns are null if it has none."""

    def update(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Update every key, and give them all."""
        if not is_blank(rows):
            both = self.beside(
                rows.with_columns(pl.lit(self.now, pl.Int64).alias(_HAS_ROW)), "full"
            )
            if rows[self.keys].is_duplicated().any():
                raise InputError(
                    "a batch has two rows for one key; put reduce_by_key before update_state"
                )
            seen = pl.coalesce(_HAS_ROW, _SEEN).alias(_SEEN)
            self.table = both.with_columns(seen, **self.rules.update)[
                [*self.keys, *self.names, _SEEN]
            ]
            self.prune()
        return self.snapshot()


class EveryRow(_Expressions):
    """Expressions over each key's rows, in order. Its last row's values become its state."""

    def update(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Give each row with the state after it, and then the keys that timed out."""
        if is_blank(rows):
            return rows
        updates = {name: value.over(self.keys) for name, value in self.rules.update.items()}
        after = self.beside(rows, "left").with_columns(
            pl.lit(self.now, pl.Int64).alias(_SEEN), **updates
        )
        last = after[self.table.columns].unique(self.keys, keep="last", maintain_order=True)
        idle = self.table.join(last, self.keys, "anti", nulls_equal=True, maintain_order="left")
        self.table = joined_rows([idle, last])
        after, expired = after.drop(_SEEN), self.prune()
        if self.timeout is None:
            return after
        parts = [after.with_columns(timed_out=False), expired.with_columns(timed_out=True)]
        return pl.concat(parts, how="diagonal_relaxed")
