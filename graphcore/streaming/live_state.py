"""What a changing graph holds between two batches."""

import numpy as np
import polars as pl

from graphcore.errors import InputError
from graphcore.graph.graph import Graph
from graphcore.graph.ids import Ids, as_id_column
from graphcore.graph.tables import require_column
from graphcore.kernels.arrays import Array, Floats, Vertices, with_room
from graphcore.kernels.live_rows import MAX_EDGES, LiveRows
from graphcore.streaming.id_table import IdTable
from graphcore.streaming.moment import Moment, Order, Roster
from graphcore.streaming.row_log import RowLog

# Small graphs are not worth compacting.
_MIN_WASTE = 1 << 10


class LiveState:
    """Vertices and edges are numbered as they arrive, and keep their numbers when they are gone.

    So a lower edge number is an older edge. Once half is waste, the owner starts a new state.

    Attributes
    ----------
    exists, alive : ndarray
        Which vertex numbers, and which edge numbers, are in the graph now.
    edges_made : int
        How many edge numbers are in use. The arrays have room for more.
    stamps : ndarray
        In a window, each edge's time. They ascend, so the edges that expire are the first.
    lanes : ndarray
        A row of floats by edge number for each of `lane_names`, the columns that trackers weigh by.
    """

    def __init__(self, graph: Graph, key: str | None, listed: int | None = None) -> None:
        if len(graph.index.ids) > 1 or len(graph.edge_types) > 1:
            raise InputError(
                "a live graph has one kind of vertex and one of edge, so it takes no such labels"
            )
        self.directed, self.key, self._types = graph.directed, key, graph.edge_types
        self._labels = graph.index.labels
        ids, n, m = graph.index.ids[0], graph.num_vertices, graph.num_edges
        self.ids, self.exists = IdTable(ids.column), np.ones(n, bool)
        self.src, self.dst = graph.topology.src.copy(), graph.topology.dst.copy()
        self.alive, self.stamps = np.ones(m, bool), np.zeros(0, np.int64)
        self.num_vertices, self.num_edges, self.edges_made = n, m, m
        self.vertex_log = RowLog(graph.vertex_properties.frame())
        self.edge_log = RowLog(graph.edge_properties.frame())
        # So many vertices came in an order of the user's, and stay ahead of the rest.
        self.listed = (0 if ids.ascending else n) if listed is None else listed
        self.keys, self.edge_of_key = IdTable(np.empty(0, np.int64)), np.empty(0, np.int32)
        if key is not None and m:
            column = graph.edge_properties.column(
                require_column(graph.edge_columns, key, "the edges")
            )
            self.keys = IdTable(
                Ids.from_column(as_id_column(column, key), f"the key {key!r}").column
            )
            self.edge_of_key = np.arange(m, dtype=np.int32)
        self.lane_names: list[str] = []
        self.lanes: Floats = np.empty((0, m))
        self._rows: dict[bool, LiveRows] = {}
        self._retired, self._num_retired = np.empty(0, np.int32), 0
        self._roster: Roster | None = None
        self._moment: Moment | None = None
        # The first snapshot is the graph itself, with whatever it has already built.
        everyone = np.arange(n, dtype=np.int32)
        self.now().graph, self.now().roster.order = graph, Order(graph.index, everyone, everyone)

    @property
    def size(self) -> int:
        """How many vertex numbers are in use."""
        return len(self.ids)

    @property
    def num_listed(self) -> int:
        """How many of the vertices that came in an order of the user's are left."""
        return int(np.count_nonzero(self.exists[: self.listed]))

    @property
    def is_wasteful(self) -> bool:
        """Whether more is gone, or written over, than is left."""
        logged = self.edge_log.length + self.vertex_log.length
        stored = self.edges_made + self.size + len(self.keys) + logged
        # Each takes a number, and perhaps a key and a row.
        per_edge = 1 + (self.key is not None) + bool(self.edge_log.length)
        per_vertex = 1 + bool(self.vertex_log.length)
        needed = self.num_edges * per_edge + self.num_vertices * per_vertex
        return stored > 2 * needed + _MIN_WASTE

    def living_edges(self) -> Vertices:
        """List the edges that exist, oldest first."""
        return np.flatnonzero(self.alive[: self.edges_made]).astype(np.int32)

    def rows(self, *, both_ways: bool = False) -> LiveRows:
        """Give the rows by direction, or those that ignore it. They are kept up from then on."""
        directed = self.directed and not both_ways
        if directed not in self._rows:
            self._rows[directed] = LiveRows(
                self.living_edges(), self.src, self.dst, self.lanes, self.size, directed
            )
        return self._rows[directed]

    @property
    def has_rows(self) -> bool:
        """Whether any rows are being kept up."""
        return bool(self._rows)

    def any_rows(self) -> LiveRows:
        """Give rows in which to look for edges, preferring those that exist."""
        return self.rows(both_ways=bool(self._rows) and self.directed not in self._rows)

    def drop_rows(self) -> None:
        """Stop keeping rows up, before a change for which building them anew is cheaper."""
        self._rows = {}

    def lane(self, name: str | None) -> int | None:
        """Have a column kept as floats, in edge order and in the rows."""
        if name is not None and name not in self.lane_names:
            values = np.zeros((1, len(self.src)))
            living = self.living_edges()
            values[0, living] = _as_weights(self.edge_log.read(living, [name]), name)
            self.lane_names, self.lanes = [*self.lane_names, name], np.vstack([self.lanes, values])
            self.drop_rows()
        return None if name is None else self.lane_names.index(name)

    def make_room(self, new_edges: int) -> None:
        """Grow the arrays for the ids that were interned, and for so many more edges."""
        count = self.edges_made + new_edges
        if count > MAX_EDGES:
            raise InputError(f"a live graph holds at most {MAX_EDGES:,} edges")
        self.exists = with_room(self.exists, self.size)
        self.edge_of_key = with_room(self.edge_of_key, len(self.keys), -1)
        if count > len(self.src):
            self.src, self.dst, self.alive, self.lanes = (
                with_room(a, count) for a in (self.src, self.dst, self.alive, self.lanes)
            )
        for rows in self._rows.values():
            rows.grow(self.size, count)

    def retire(self, edges: Vertices) -> None:
        """Note that some edges are gone for good."""
        count = self._num_retired + len(edges)
        self._retired = with_room(self._retired, count)
        self._retired[self._num_retired : count], self._num_retired = edges, count

    def unlink(self, edges: Vertices, src: Vertices, dst: Vertices) -> None:
        """Take edges out, perhaps to put them back with other weights."""
        self.alive[edges] = False
        self.num_edges -= len(edges)
        for rows in self._rows.values():
            rows.remove(edges, src, dst)

    def link(self, edges: Vertices) -> None:
        """Put in edges whose ends and lanes are set."""
        self.alive[edges] = True
        self.num_edges += len(edges)
        for rows in self._rows.values():
            rows.insert(edges, self.src[edges], self.dst[edges], self.lanes)

    def write_edges(self, edges: Vertices, columns: pl.DataFrame) -> None:
        """Set all the columns of some edges."""
        self.edge_log.write(edges, columns)
        for lane, name in enumerate(self.lane_names):
            self.lanes[lane, edges] = _as_weights(columns, name)

    def finish_batch(self, born: Vertices, died: Vertices) -> None:
        """Add and remove vertices, and begin a new moment."""
        self._moment = None
        if len(born) or len(died):
            self.exists[born], self.exists[died], self._roster = True, False, None
            self.num_vertices += len(born) - len(died)

    def now(self) -> Moment:
        """Give a view that later batches do not disturb. It shares what is only ever added to."""
        if self._roster is None:
            exists = self.exists[: self.size].copy()
            self._roster = Roster(self.ids.frozen(), exists, self.listed, self._labels)
        if self._moment is None:
            made, retired = self.edges_made, self._retired[: self._num_retired]
            logs = self.vertex_log.frozen(self.size), self.edge_log.frozen(made)
            edges = (self.src[:made], self.dst[:made], retired)
            self._moment = Moment(self._roster, *edges, *logs, self.directed, self._types)
        return self._moment

    def order(self) -> Order:
        """Give the vertices in the order that users see."""
        return self.now().roster.order

    def snapshot(self) -> Graph:
        """Give the graph as it is now."""
        return self.now().graph

    def compacted(self) -> "LiveState":
        """Give the same graph, numbered without gaps in the order that users see."""
        state = LiveState(self.snapshot(), self.key, self.num_listed)
        state.stamps = self.stamps[self.living_edges()] if len(self.stamps) else self.stamps
        for name in self.lane_names:
            state.lane(name)
        return state


def _as_weights(columns: pl.DataFrame, name: str) -> Array:
    """Read a column as floats. What is no number is NaN, so trackers ask the algorithm."""
    if name not in columns.columns or not (
        columns[name].dtype.is_numeric() or columns[name].dtype == pl.Boolean
    ):
        return np.full(columns.height, np.nan)
    return columns[name].cast(pl.Float64).to_numpy()
