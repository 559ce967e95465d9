"""Keyed state in a dict, updated by a Python function."""

import math
from collections import OrderedDict, defaultdict
from collections.abc import Iterator
from typing import Any

import polars as pl

from graphcore.errors import InputError, ProgramError
from graphcore.graph.tables import require_column
from graphcore.store.trees import flatten
from graphcore.streaming.pipelines.state import KeyedState, StateRules
from graphcore.streaming.pipelines.steps import BLANK, Setting

_NO_DEFAULT: Any = object()


class State:
    """One key's state, as `Stream.map_with_state` hands it to a function.

    Attributes
    ----------
    timing_out : bool
        True in the last call for a key that has expired, which has no row.

    Examples
    --------
    >>> def once(key, row, state):
    ...     if not state.exists:
    ...         state.update(True)
    ...         return row
    >>> numbers = gx.streaming.from_batches([{"n": [1, 2, 1]}])
    >>> [b["n"].to_list() for b in numbers.map_with_state("n", once)]
    [[1, 2]]
    """

    def __init__(self, values: dict[Any, Any], key: Any, *, timing_out: bool = False) -> None:
        self._values, self._key, self.timing_out, self._closed = values, key, timing_out, timing_out

    @property
    def exists(self) -> bool:
        """Whether the key has a state."""
        return self._key in self._values

    def get(self, default: Any = _NO_DEFAULT) -> Any:
        """Give the state, or else the default if there is one."""
        if default is _NO_DEFAULT and not self.exists:
            raise ProgramError(f"the key {self._key!r} has no state; give get a default")
        return self._values.get(self._key, default)

    def update(self, value: Any) -> None:
        """Set the state."""
        self._refuse_if_closed()
        self._values[self._key] = value

    def remove(self) -> None:
        """Forget the key."""
        self._refuse_if_closed()
        self._values.pop(self._key, None)
        self._closed = True

    def _refuse_if_closed(self) -> None:
        if self._closed:
            why = "is timing out" if self.timing_out else "was removed"
            raise ProgramError(f"the state of {self._key!r} {why}, so it cannot be changed")


class _Function(KeyedState):
    def __init__(self, setting: Setting, rules: StateRules) -> None:
        super().__init__(setting, rules)
        if rules.default or rules.remove is not None:
            raise InputError("default= and remove= are for expressions; a function decides both")
        self.values: dict[Any, Any] = {}
        self._shapes: dict[str, pl.DataFrame] = {}
        # The last batch in which a state was tried for storing. Without a checkpoint none is.
        self._checked = -1 if setting.progress.checkpointing else math.inf
        if rules.initial is not None:
            states = rules.initial.drop(self.keys)
            given = states.to_series().to_list() if states.width == 1 else states.to_dicts()
            self.values = dict(zip(self.keys_of(rules.initial), given, strict=True))
        # The last batch in which each key had a row, longest idle first.
        self._seen = OrderedDict.fromkeys(self.values, 0)

    def keys_of(self, rows: pl.DataFrame) -> list[Any]:
        keys = rows[[require_column(rows.columns, name, "the stream") for name in self.keys]]
        return keys.to_series().to_list() if keys.width == 1 else keys.rows()

    def keyed_rows(self, rows: pl.DataFrame) -> Iterator[tuple[Any, dict[str, Any]]]:
        return zip(
            self.keys_of(rows) if rows.width else [], rows.iter_rows(named=True), strict=True
        )

    def touch(self, key: Any) -> None:
        self._seen.pop(key, None)
        if key in self.values:
            self._seen[key] = self.now
            if self._checked < self.now:
                # One state a batch shows a type that cannot be stored, long before a snapshot.
                flatten(self.values[key], {})
                self._checked = self.now

    def expired(self) -> Iterator[Any]:
        """Give each key that has been idle too long, and then forget it."""
        while self.timeout is not None and self._seen:
            key = next(iter(self._seen))
            if self._seen[key] >= self.now - self.timeout:
                return
            yield key
            del self.values[key], self._seen[key]

    def snapshot(self) -> pl.DataFrame:
        def row(key: Any, value: Any) -> dict[str, Any]:
            named = dict(zip(self.keys, key if len(self.keys) > 1 else [key], strict=True))
            return named | (value if isinstance(value, dict) else {"state": value})

        return self.frame([row(*item) for item in self.values.items()], "snapshot")

    def frame(self, rows: list[dict[str, Any]], kind: str) -> pl.DataFrame:
        """Make a frame. Without rows it has the columns of the last of its kind."""
        if not rows:
            return self._shapes.get(kind, BLANK)
        made = pl.from_dicts(rows, infer_schema_length=None)
        self._shapes[kind] = made.clear()
        return made

    def save(self) -> Any:
        return {"batches": self.now, "state": self.values, "seen": dict(self._seen)}

    def load(self, saved: Any) -> None:
        self.now = saved["batches"]
        self.values = saved["state"]
        self._seen = OrderedDict(saved["seen"])


class EveryKeyFunction(_Function):
    """``function(rows, state)`` gives each known or new key's next state, or None to forget it."""

    def update(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Update every key, and give them all."""
        arrived = defaultdict(list)
        for key, row in self.keyed_rows(rows):
            arrived[key].append(row)
        for key in self.values | arrived:
            self.values[key] = self.rules.update(arrived.get(key, []), self.values.get(key))
            if self.values[key] is None:
                del self.values[key]
            if key in arrived or key not in self.values:
                self.touch(key)
        list(self.expired())
        return self.snapshot()


class EveryRowFunction(_Function):
    """``function(key, row, state)`` gives a dict for each row, or None for nothing."""

    def update(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Give what the function gives for each row, and then for each key that timed out."""
        given, function = [], self.rules.update
        for key, row in self.keyed_rows(rows):
            given.append(function(key, row, State(self.values, key)))
            self.touch(key)
        given += [function(k, None, State(self.values, k, timing_out=True)) for k in self.expired()]
        if wrong := [row for row in given if not isinstance(row, dict | None)]:
            raise ProgramError(f"the function must give a dict or None, not {wrong[0]!r:.60}")
        return self.frame([row for row in given if row is not None], "rows")
