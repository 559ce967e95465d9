"""State that is kept for each key."""

from collections.abc import Callable, Collection, Mapping
from typing import TYPE_CHECKING, Any

import polars as pl

from graphcore.errors import InputError
from graphcore.graph.tables import TableLike, as_frame
from graphcore.streaming.pipelines.reducing import Key, as_keys
from graphcore.streaming.pipelines.state import (
    EveryKey,
    EveryRow,
    KeyedState,
    RunningTotals,
    StateRules,
)
from graphcore.streaming.pipelines.state_functions import EveryKeyFunction, EveryRowFunction
from graphcore.streaming.pipelines.steps import Node

if TYPE_CHECKING:
    from graphcore.streaming.stream import Stream


# The step for each form of `update`.
_Kinds = Mapping[str, type[KeyedState]]


def update_state(
    stream: "Stream",
    key: Key,
    update: Mapping[str, Any] | Callable[[list[dict[str, Any]], Any], Any],
    *,
    default: Mapping[str, Any] | None = None,
    initial: TableLike | None = None,
    remove: pl.Expr | None = None,
    timeout: Any = None,
) -> "Stream":
    """Keep a state for each key, update every key at every batch, and give them all.

    Parameters
    ----------
    key : str or list of str
    update : dict or function
        By state column: a named rule of `reduce_by_key`, for a running total; or an expression
        of the state and the key's one row, whose columns are null if it has none. Or else
        ``function(rows, state)``, which gives the next state, or None to forget the key.
    default : dict, optional
        For expressions, the state of a new key.
    initial : table, optional
        Keys and their states at the start.
    remove : expression, optional
        Forgets the keys for whose state it is true.
    timeout : duration or int, optional
        Forgets a key that has had no row for longer than this time, or number of batches.

    Examples
    --------
    >>> words = gx.streaming.from_batches([{"word": ["a", "b"]}, {"word": ["a"]}])
    >>> [b.rows() for b in words.update_state("word", {"seen": "count"})]
    [[('a', 1), ('b', 1)], [('a', 2), ('b', 1)]]
    """
    kinds: _Kinds = {"function": EveryKeyFunction, "expressions": EveryKey, "rules": RunningTotals}
    return _stateful("update_state", stream, kinds, key, update, default, initial, remove, timeout)


def map_with_state(
    stream: "Stream",
    key: Key,
    update: Mapping[str, pl.Expr] | Callable[..., dict[str, Any] | None],
    *,
    default: Mapping[str, Any] | None = None,
    initial: TableLike | None = None,
    remove: pl.Expr | None = None,
    timeout: Any = None,
) -> "Stream":
    """Keep a state for each key, and give a row for each row.

    Parameters
    ----------
    key : str or list of str
    update : dict or function
        By state column, an expression over one key's rows of the batch and its state before
        it. Each row is given with those columns, and the last is the next state. Or else
        ``function(key, row, state)``, with a `State`, which gives a dict or None.
    default, initial, remove
        As in `update_state`.
    timeout : duration or int, optional
        A key that expires gets a last row with ``timed_out`` true, or a last call without one.

    Examples
    --------
    >>> tables = [{"who": ["a", "a"], "n": [1, 2]}, {"who": ["a"], "n": [4]}]
    >>> paid = gx.streaming.from_batches(tables)
    >>> update = {"total": pl.col("total") + pl.col("n").cum_sum()}
    >>> [b["total"].to_list() for b in paid.map_with_state("who", update, default={"total": 0})]
    [[1, 3], [7]]
    """
    kinds: _Kinds = {"function": EveryRowFunction, "expressions": EveryRow}
    return _stateful(
        "map_with_state", stream, kinds, key, update, default, initial, remove, timeout
    )


def snapshots(stream: "Stream") -> "Stream":
    """Straight after `map_with_state`, give every key and its state at each batch.

    Examples
    --------
    >>> rows = gx.streaming.from_batches([{"who": ["a"], "n": [1]}, {"who": ["b"], "n": [2]}])
    >>> [b.rows() for b in rows.map_with_state("who", {"last": pl.col("n")}).snapshots()]
    [[('a', 1)], [('a', 1), ('b', 2)]]
    """
    if stream._node.name not in ("map_with_state", "update_state"):
        raise InputError("snapshots() goes straight after map_with_state or update_state")
    return stream._each("snapshots", lambda batch: batch.state())


def _stateful(
    name: str,
    stream: "Stream",
    kinds: _Kinds,
    key: Key,
    update: Any,
    default: Mapping[str, Any] | None,
    initial: TableLike | None,
    remove: pl.Expr | None,
    timeout: Any,
) -> "Stream":
    kind = kinds[_form_of(update, kinds)]
    table = None if initial is None else as_frame(initial, "initial=")
    rules = StateRules(as_keys(key), update, default or {}, table, remove, timeout)
    about = {"update": update, "default": default, "remove": remove, "timeout": timeout}
    return stream._then(Node(name, lambda setting: kind(setting, rules), (stream._node,), about))


def _form_of(update: Any, forms: Collection[str]) -> str:
    """Tell whether keyed state is updated by a function, by expressions or by named rules."""
    values = list(update.values()) if isinstance(update, Mapping) else []
    found = {"expressions" if isinstance(value, pl.Expr) else "rules" for value in values}
    found = {"function"} if callable(update) else found
    if len(found) != 1 or not found <= set(forms):
        raise InputError(
            f"update must be a function, or a dict of only {' or only '.join(list(forms)[1:])}"
        )
    return found.pop()
