"""One window of a stream of edges."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import polars as pl

from graphcore.graph.graph import Graph
from graphcore.graph.tables import without
from graphcore.streaming.aggregates import Aggregate, with_aggregates
from graphcore.streaming.batches import edge_rows
from graphcore.streaming.live_state import LiveState
from graphcore.streaming.plan import Plan
from graphcore.streaming.row_buffer import Span


class EdgeRules(NamedTuple):
    """How the rows of a window make a graph."""

    src: str
    dst: str
    directed: bool
    key: str | None
    sign: str | None
    aggregates: Mapping[str, Aggregate]


class OnDemand(Mapping[str, Any]):
    """Values that are each computed when first read."""

    def __init__(self, makers: dict[str, Callable[[], Any]]) -> None:
        self._makers, self._made = makers, dict[str, Any]()

    def __getitem__(self, name: str) -> Any:
        if name not in self._made:
            self._made[name] = self._makers[name]()
        return self._made[name]

    def __iter__(self) -> Any:
        return iter(self._makers)

    def __len__(self) -> int:
        return len(self._makers)


class Window:
    """The edges of a stream from `start` up to, but not including, `end`. It stays valid if kept.

    Attributes
    ----------
    start, end
        Times like the stream's own, or row numbers.
    partial : bool
        Whether the window reaches past the first or the last row of the data.
    rows : DataFrame
        Its rows in time order, reversals included.
    results : mapping
        Each tracked result, by name.
    changes : mapping
        For each that is followed incrementally, what changed since the window before.
    labels, merges, splits : mapping
        For tracked components and communities, their stable labels and what became of them.
    """

    def __init__(self, span: Span, start: Any, end: Any, rules: EdgeRules) -> None:
        self.start, self.end, self.partial = start, end, span.partial
        self.rows, self._rules = span.held.rows, rules
        self._size: tuple[int, int] | None = None
        self.results: Mapping[str, Any] = {}
        self.changes: Mapping[str, pl.DataFrame] = {}
        self.labels: Mapping[str, Any] = {}
        self.merges: Mapping[str, pl.DataFrame] = {}
        self.splits: Mapping[str, pl.DataFrame] = {}

    @property
    def graph(self) -> Graph:
        """Its edges and their endpoints. It is built when it is first read."""
        return self._lazy.graph

    @property
    def num_vertices(self) -> int:
        """How many vertices its graph has."""
        return self._size[0] if self._size else self.graph.num_vertices

    @property
    def num_edges(self) -> int:
        """How many edges its graph has."""
        return self._size[1] if self._size else self.graph.num_edges

    @cached_property
    def _lazy(self) -> "_LazyGraph":
        return _LazyGraph(self.rows, self._rules)

    def __repr__(self) -> str:
        span = f"[{self.start}, {self.end}){', partial' * self.partial}"
        return f"<Window {span}: {self.rows.height:,} rows>"


class _LazyGraph:
    """A window's graph, apart from the window so that its results make no cycle with it."""

    def __init__(self, rows: pl.DataFrame, rules: EdgeRules) -> None:
        self._rows, self._rules = rows, rules

    @cached_property
    def graph(self) -> Graph:
        rows, (src, dst, directed, key, sign, aggregates) = self._rows, self._rules
        nothing = Graph.from_edges([], [], directed=directed)
        if not rows.width:
            return nothing
        if sign is not None or key is not None:
            # Planning them as a batch checks their keys, and tells which of them stay.
            plan, batch = Plan(LiveState(nothing, key)), edge_rows(rows, (src, dst), "the stream")
            plan.expect(rows.height)
            if sign is None:
                plan.additions(batch, "the rows")
            else:
                rows = without(rows, sign).filter(plan.events(batch, sign, on=None, skip=True))
            plan.check()
        return with_aggregates(
            Graph.from_tables(rows, src=src, dst=dst, directed=directed), aggregates
        )
