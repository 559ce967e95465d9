"""All that a batch will do, worked out before anything changes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from graphcore.errors import InputError, NotFoundError
from graphcore.graph.ids import as_id_column
from graphcore.graph.tables import as_frame, is_table, require_column
from graphcore.kernels.arrays import MAX_VERTICES, NO_VERTICES, Array, Offsets, distinct
from graphcore.kernels.hashing import MISSING
from graphcore.streaming import batches
from graphcore.streaming.batches import Additions, EdgeRows
from graphcore.streaming.id_table import IdTable
from graphcore.streaming.live_state import LiveState

# A batch with more than this share of the edges is cheaper to apply by building afresh.
BULK_SHARE = 1 / 24
# Past every vertex number, so that a log has no row for it.
_NO_VERTEX = MAX_VERTICES + 1
_NO_ROWS = pl.DataFrame()
_NO_SIGNS = np.zeros(0, bool)


class Plan:
    """Planning only gives numbers to new ids and keys, which nobody can see until they exist.

    Attributes
    ----------
    removed, updated : ndarray
        Edge numbers. `updated_rows` has all the columns of the latter, as they will be.
    gone, given : ndarray
        The vertices of ``remove_vertices=`` and of ``vertices=``, the latter with `given_rows`.
    passing : ndarray
        The ends of signed rows that add, even if a later row takes their edge out again.
    reweights : bool
        Whether an update sets a weight that is tracked, so that its edges go out and come back.
    bulk : bool
        Whether the batch is so large that rows and results are built afresh.
    stamps : ndarray or None
        The new edges' times, in a window. There a vertex exists only while it has edges.
    """

    def __init__(self, state: LiveState) -> None:
        self.state, self._had = state, (state.size, len(state.keys))
        self.removed, self.updated, self.gone, self.given, self.passing = (NO_VERTICES,) * 5
        self.updated_rows = self.given_rows = _NO_ROWS
        self.new = Additions(NO_VERTICES, NO_VERTICES, _NO_ROWS, NO_VERTICES)
        self.stamps: Offsets | None = None
        self.reweights, self.bulk, self.skipped = False, False, 0

    def expect(self, rows: int) -> None:
        """Choose how to work, for a batch of some size."""
        self.bulk = rows > BULK_SHARE * self.state.num_edges

    def check(self) -> None:
        """Raise if the parts cannot all be done."""
        batches.refuse_repeated_keys(self.state, self.new, self.removed)
        self.state.make_room(len(self.new.src))

    def abandon(self) -> None:
        """Leave no trace. A refused batch must not even decide the type of the ids."""
        state = self.state
        state.ids = state.ids if self._had[0] else IdTable(np.empty(0, np.int64))
        state.keys = state.keys if self._had[1] else IdTable(np.empty(0, np.int64))
        state.make_room(0)

    def additions(self, rows: EdgeRows, what: str) -> None:
        """Add an edge for each row."""
        self.new = batches.additions(self.state, rows, what)

    def slide(self, rows: EdgeRows, times: Offsets, start: int, sign: str | None) -> None:
        """Move on as a window does: edges before `start` expire, and rows in time order come in."""
        state = self.state
        expired = int(state.stamps[: state.edges_made].searchsorted(start))
        expiring = np.flatnonzero(state.alive[:expired]).astype(np.int32)
        self.expect(len(expiring) + len(times))
        if sign is None:
            self.additions(rows, "the rows")
            self.stamps, self.removed = times, expiring
        else:
            self.stamps = times[self.events(rows, sign, on=None, skip=True, expired=expired)]
            self.removed, self.passing = np.concatenate([expiring, self.removed]), NO_VERTICES

    def removals(self, rows: EdgeRows, on: Sequence[str] | None, skip: bool) -> None:
        """Take out one edge for each row."""
        matches = batches.candidates(self.state, rows, on, "remove=", bulk=self.bulk)
        batches.refuse_other_ends(self.state, rows, matches, "remove=")
        taken = batches.resolve(matches, _NO_SIGNS)
        if not skip:
            batches.refuse_unmatched(rows, taken == MISSING, "remove=")
        self.removed = matches.edges[taken[taken != MISSING]]
        self.skipped += len(taken) - len(self.removed)

    def events(
        self, rows: EdgeRows, sign: str, on: Sequence[str] | None, skip: bool, expired: int = 0
    ) -> Array:
        """Plan signed rows, and mark those that leave an edge."""
        adds = _signs_of(rows.columns, sign)
        rows = rows._replace(columns=rows.columns.drop(sign))
        new = batches.additions(self.state, rows, "the events")
        matches = batches.candidates(self.state, rows, on, "the events", bulk=self.bulk)
        present = matches.edges >= expired
        matches = matches._replace(
            edges=matches.edges[present], edge_classes=matches.edge_classes[present]
        )
        taken, existing = batches.resolve(matches, adds), len(matches.edges)
        if (key := self.state.key) is not None and len(adds):
            batches.refuse_keys_shared_in_passing(rows.columns[key], matches, adds, taken)
        if not skip:
            batches.refuse_unmatched(rows, ~adds & (taken == MISSING), "events=")
        self.skipped += int(np.count_nonzero(~adds & (taken == MISSING)))
        self.removed = matches.edges[taken[(taken != MISSING) & (taken < existing)]]
        staying = adds.copy()
        staying[taken[taken >= existing] - existing] = False
        # An edge that came and went within the batch still made its ends vertices.
        self.new, self.passing = new.filter(staying), np.concatenate([new.src[adds], new.dst[adds]])
        return staying

    def departures(self, ids: Any, skip: bool) -> None:
        """Take out vertices and their edges."""
        state = self.state
        column = as_id_column(_one_or_many(ids), "remove_vertices=")
        found = state.ids.find(column, "remove_vertices=")
        unknown = found == MISSING
        unknown[~unknown] = ~state.exists[found[~unknown]]
        if unknown.any() and not skip:
            raise NotFoundError(
                f"vertex {pl.Series(column)[int(unknown.argmax())]!r} is not in the graph; "
                "nothing was applied"
            )
        self.gone, self.skipped = distinct(found[~unknown]), self.skipped + int(unknown.sum())
        self.removed = distinct(
            np.concatenate([self.removed, batches.edges_at(state, self.gone, bulk=self.bulk)])
        )

    def updates(self, rows: EdgeRows, skip: bool) -> None:
        """Set columns on the edges that stay."""
        state = self.state
        matches = batches.candidates(state, rows, (), "update=", bulk=self.bulk)
        batches.refuse_other_ends(state, rows, matches, "update=")
        staying = ~np.isin(matches.edges, self.removed)
        unmatched = ~np.isin(matches.row_classes, matches.edge_classes[staying])
        if not skip:
            batches.refuse_unmatched(rows, unmatched, "update=")
        last_row = np.zeros(matches.num_classes, np.int64)
        last_row[matches.row_classes] = np.arange(len(matches.row_classes))
        changes = rows.columns.gather(last_row[matches.edge_classes[staying]])
        self.updated, self.skipped = matches.edges[staying], self.skipped + int(unmatched.sum())
        self.updated_rows = batches.overlaid(state.edge_log.read(self.updated), changes)
        self.reweights = any(name in changes.columns for name in state.lane_names)
        state.edge_log.widened(self.updated_rows)

    def vertices(self, table: Any) -> None:
        """Add vertices, or set their columns."""
        state = self.state
        frame = as_frame(table if is_table(table) else {"id": _one_or_many(table)}, "vertices=")
        ids = frame[require_column(frame.columns, "id", "vertices=")]
        frame = frame.filter(ids.is_last_distinct())
        self.given = state.ids.intern(as_id_column(frame["id"], "vertices="), "vertices=")
        # One that is removed in this batch comes back without its old values.
        old = state.vertex_log.read(
            np.where(np.isin(self.given, self.gone), _NO_VERTEX, self.given.astype(np.int64))
        )
        self.given_rows = batches.overlaid(old, frame.drop("id"))
        state.vertex_log.widened(self.given_rows)


def _one_or_many(ids: Any) -> Any:
    return [ids] if isinstance(ids, str) or not hasattr(ids, "__len__") else ids


def _signs_of(columns: pl.DataFrame, sign: str) -> Array:
    """Mark the rows that add, by a column of positive and negative numbers or of truth values."""
    column = columns[require_column(columns.columns, sign, "the events")]
    if column.dtype == pl.Boolean and not column.null_count():
        return column.to_numpy(writable=True)
    numbers = (
        column.cast(pl.Float64).to_numpy() if column.dtype.is_numeric() else np.zeros(len(column))
    )
    unclear = ~((numbers > 0) | (numbers < 0))
    if unclear.any():
        raise InputError(
            f"{sign!r} must be positive or negative, but row {unclear.argmax()} has "
            f"{column[int(unclear.argmax())]!r}"
        )
    return numbers > 0
