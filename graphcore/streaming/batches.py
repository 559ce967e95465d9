"""Checking a batch and working out what it does, before anything is changed."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from graphcore.errors import InputError, NotFoundError
from graphcore.graph.building import split_pairs
from graphcore.graph.ids import IdColumn, as_id_column
from graphcore.graph.operators.sets import joint_codes
from graphcore.graph.tables import (
    as_frame,
    as_series,
    check_lengths,
    frame_of,
    is_table,
    rename_reserved,
    require_column,
)
from graphcore.kernels.arrays import NO_VERTICES, Array, Flags, Vertices
from graphcore.kernels.compile import kernel
from graphcore.kernels.hashing import MISSING, KeyTable, first_rows
from graphcore.kernels.pairs import pair_keys
from graphcore.kernels.rows import slots_of
from graphcore.streaming.live_state import LiveState


class EdgeRows(NamedTuple):
    """Rows about edges. The ends are None where only a key is given."""

    ends: tuple[IdColumn, IdColumn] | None
    columns: pl.DataFrame

    def describe(self, row: int) -> str:
        """Name a row for an error."""
        ends = (
            ()
            if self.ends is None
            else tuple(pl.Series(end[row : row + 1])[0] for end in self.ends)
        )
        return f"row {row} {(*ends, *(self.columns.row(row) if self.columns.width else ()))}"


def edge_rows(table: Any, names: tuple[str, str], what: str, key: str | None = None) -> EdgeRows:
    """Read a table or some pairs. With a `key`, the table needs no ends."""
    if not is_table(table):
        table = dict(zip(names, split_pairs(table), strict=True))
    if not isinstance(table, Mapping | pl.DataFrame):
        table = as_frame(table, what)
    given = list(table.columns if isinstance(table, pl.DataFrame) else table)
    has_ends = key is None or key not in given or all(name in given for name in names)
    ends = [
        as_id_column(table[require_column(given, name, what)], f"{name!r} of {what}")
        for name in names * has_ends
    ]
    others = [as_series(table[name], name) for name in given if name not in names]
    lengths = dict(
        zip([*names * has_ends, *(c.name for c in others)], map(len, [*ends, *others]), strict=True)
    )
    check_lengths(lengths, what)
    columns = rename_reserved(frame_of(others, max(lengths.values())), ("src", "dst"))
    return EdgeRows((ends[0], ends[1]) if ends else None, columns)


class Additions(NamedTuple):
    """New edges, with the numbers of their ends and, if there are keys, of those."""

    src: Vertices
    dst: Vertices
    columns: pl.DataFrame
    keys: Vertices

    def filter(self, kept: Flags) -> "Additions":
        """Keep some."""
        keys = self.keys[kept] if len(self.keys) else self.keys
        return Additions(self.src[kept], self.dst[kept], self.columns.filter(kept), keys)


def additions(state: LiveState, rows: EdgeRows, what: str) -> Additions:
    """Give new ids their numbers, which does not yet make them vertices."""
    assert rows.ends is not None
    state.edge_log.widened(rows.columns)
    src, dst = (state.ids.intern(end, what) for end in rows.ends)
    keys = (
        NO_VERTICES
        if state.key is None or not len(src)
        else state.keys.intern(_keys_of(state, rows, what), what)
    )
    return Additions(src, dst, rows.columns, keys)


def _keys_of(state: LiveState, rows: EdgeRows, what: str) -> IdColumn:
    name = require_column(rows.columns.columns, state.key, what)
    return as_id_column(rows.columns[name], f"the key {name!r} of {what}")


class Matches(NamedTuple):
    """Rows, and the existing `edges` that they could mean, oldest first within each class."""

    row_classes: Vertices
    edges: Vertices
    edge_classes: Vertices
    num_classes: int


def candidates(
    state: LiveState, rows: EdgeRows, on: Sequence[str] | None, what: str, *, bulk: bool
) -> Matches:
    """Find the edges that have the key, or else the ends and the columns `on`, of some row."""
    if state.key is not None and state.key in rows.columns.columns:
        return _by_key(state, state.keys.find(_keys_of(state, rows, what), what))
    assert rows.ends is not None
    src, dst = (state.ids.find(end, what) for end in rows.ends)
    pairs = KeyTable(len(src))
    classes = pairs.intern(pair_keys(src, dst, state.directed))
    if bulk:
        made = slice(state.edges_made)
        edge_classes = pairs.find(pair_keys(state.src[made], state.dst[made], state.directed))
        edges = np.flatnonzero((edge_classes != MISSING) & state.alive[made]).astype(np.int32)
        edge_classes = edge_classes[edges]
    else:
        firsts = first_rows(classes, 0, pairs.count)
        live = state.any_rows()
        edges, edge_classes = live.between(src[firsts], dst[firsts])
        if state.directed and not live.directed:
            forward = state.src[edges] == src[firsts][edge_classes]
            edges, edge_classes = edges[forward], edge_classes[forward]
    names = (
        rows.columns.columns
        if on is None
        else [require_column(rows.columns.columns, n, what) for n in on]
    )
    if not names:
        return Matches(classes, edges, edge_classes, pairs.count)
    known = [name for name in names if name in state.edge_log.schema.columns]
    stored = state.edge_log.read(edges, known).with_columns(
        **dict.fromkeys(set(names) - set(known))
    )
    edge_classes, classes = joint_codes(
        (edge_classes, stored[names]), (classes, rows.columns[names])
    )
    return Matches(classes, edges, edge_classes, len(classes) + len(edges))


def _by_key(state: LiveState, keys: Vertices) -> Matches:
    distinct = KeyTable(len(keys))
    classes = distinct.intern(keys.astype(np.int64))
    codes = keys[first_rows(classes, 0, distinct.count)]
    known = np.flatnonzero((codes != MISSING) & (codes < len(state.edge_of_key))).astype(np.int32)
    edges = state.edge_of_key[codes[known]]
    present = edges != MISSING
    present[present] = state.alive[edges[present]]
    return Matches(classes, edges[present], known[present], distinct.count)


def resolve(matches: Matches, adds: Flags) -> Vertices:
    """Give, for each row that removes, what it takes: the oldest of its class at that moment.

    That is a place in ``matches.edges``, or after those the row that added it, or `MISSING`.
    """
    classes = np.concatenate([matches.edge_classes, matches.row_classes])
    taken, later = np.full((2, len(classes)), MISSING, np.int32)
    queues = np.full((matches.num_classes, 2), MISSING, np.int32)
    _take_oldest(classes, len(matches.edges), adds, queues, later, taken)
    return taken[len(matches.edges) :]


@kernel
def _take_oldest(
    classes: Vertices,
    existing: int,
    adds: Flags,
    queues: Vertices,
    later: Vertices,
    taken: Vertices,
) -> None:
    for item in range(len(classes)):
        own = classes[item]
        first, last = queues[own, 0], queues[own, 1]
        if item < existing or (len(adds) and adds[item - existing]):
            if first == MISSING:
                queues[own, 0] = item
            else:
                later[last] = item
            queues[own, 1] = item
        elif first != MISSING:
            taken[item], queues[own, 0] = first, later[first]


def refuse_unmatched(rows: EdgeRows, unmatched: Flags, what: str) -> None:
    """Raise for the first row that found no edge."""
    if unmatched.any():
        raise NotFoundError(
            f"of {what}, {rows.describe(int(unmatched.argmax()))} matches no edge; nothing was "
            "applied. Pass missing='skip' to count and skip such rows"
        )


def refuse_other_ends(state: LiveState, rows: EdgeRows, matches: Matches, what: str) -> None:
    """Raise for a row whose key belongs to an edge between other vertices than it names."""
    if rows.ends is None or state.key not in rows.columns.columns:
        return
    edge_of_class = np.full(matches.num_classes, MISSING, np.int32)
    edge_of_class[matches.edge_classes] = matches.edges
    edges = edge_of_class[matches.row_classes]
    found = np.flatnonzero(edges != MISSING)
    src, dst = (state.ids.find(end, what)[found] for end in rows.ends)
    named = pair_keys(src, dst, state.directed)
    wrong = named != pair_keys(state.src[edges[found]], state.dst[edges[found]], state.directed)
    if wrong.any():
        raise InputError(
            f"of {what}, {rows.describe(int(found[wrong.argmax()]))} has the key of an edge with "
            "other ends; nothing was applied"
        )


def refuse_repeated_keys(state: LiveState, new: Additions, removed: Vertices) -> None:
    """Raise if two edges would share a key."""
    if not len(new.keys):
        return
    holders = _by_key(state, new.keys)
    clash = ~pl.Series(new.keys).is_first_distinct().to_numpy()
    clash |= np.isin(holders.row_classes, holders.edge_classes[~np.isin(holders.edges, removed)])
    _refuse_clash(new.columns[str(state.key)], clash)


def refuse_keys_shared_in_passing(
    keys: pl.Series, matches: Matches, adds: Flags, taken: Vertices
) -> None:
    """Raise if a signed row adds a key that is in use, even if a later row removes one."""
    classes, count = matches.row_classes, matches.num_classes
    before = np.bincount(matches.edge_classes, minlength=count)
    # Few keys are added twice, and a running sum is slow for many groups.
    rows = np.flatnonzero((before + np.bincount(classes[adds], minlength=count) > 1)[classes])
    if len(rows):
        step = adds[rows] - (taken[rows] != MISSING).astype(int)
        steps = pl.DataFrame({"key": classes[rows], "step": step})
        holders = steps.select(pl.col("step").cum_sum().over("key")).to_series().to_numpy()
        _refuse_clash(keys.gather(rows), holders + before[classes[rows]] > 1)


def _refuse_clash(keys: pl.Series, clash: Flags) -> None:
    if clash.any():
        raise InputError(f"two edges would have the key {keys[int(clash.argmax())]!r}")


def edges_at(state: LiveState, vertices: Vertices, *, bulk: bool) -> Array:
    """List the edges that touch some vertices, perhaps twice."""
    if bulk:
        marked, edges = np.zeros(state.size, bool), state.living_edges()
        marked[vertices] = True
        return edges[marked[state.src[edges]] | marked[state.dst[edges]]]
    live = state.any_rows()
    vertices = vertices[vertices < live.size]
    slots = [slots_of(live.rows(side), vertices) for side in range(1 + live.directed)]
    return live.halves[np.concatenate(slots)] >> 1


def overlaid(old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    """Replace or add some columns of some rows."""
    return old.with_columns(new.get_columns()) if new.width else old
