"""`DynamicGraph`: a graph that changes by batches, and keeps tracked results current."""

import contextlib
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from graphcore.arguments import one_of
from graphcore.errors import InputError, InputTypeError, refuse_partitioned
from graphcore.graph.graph import Graph
from graphcore.graph.storing import graph_entries, graph_from
from graphcore.kernels.arrays import Offsets
from graphcore.store.trees import Loaded
from graphcore.streaming.applying import carry_out
from graphcore.streaming.batches import EdgeRows, edge_rows
from graphcore.streaming.interrupts import uninterrupted
from graphcore.streaming.live_state import LiveState
from graphcore.streaming.plan import Plan
from graphcore.streaming.trackers.base import Tracked
from graphcore.streaming.trackers.choosing import tracker_for


class Applied(NamedTuple):
    """How many edges a batch added, removed and updated, and how many of its rows it skipped."""

    added: int
    removed: int
    updated: int
    skipped: int


class DynamicGraph:
    """A multigraph that changes by batches, at a cost that follows the batch.

    Parameters
    ----------
    graph : Graph, optional
        What it starts as. By default it is empty.
    directed : bool, optional
        For an empty start. The default is true.
    key : str, optional
        An edge column whose values tell edges apart, so that a row can remove or update by it.

    Examples
    --------
    >>> live = gx.DynamicGraph(directed=False)
    >>> parts = live.track(gx.connected_components)
    >>> live.apply(add={"src": ["a", "c"], "dst": ["b", "d"]})
    Applied(added=2, removed=0, updated=0, skipped=0)
    >>> _ = live.apply(add=[("b", "c")], remove=[("a", "b")])
    >>> parts.result().to_dict()
    {'a': 0, 'b': 1, 'c': 1, 'd': 1}
    """

    def __init__(
        self, graph: Graph | None = None, *, directed: bool | None = None, key: str | None = None
    ) -> None:
        if graph is None:
            graph = Graph.from_edges([], [], directed=True if directed is None else directed)
        refuse_partitioned(graph, "a live graph")
        if not isinstance(graph, Graph):
            raise InputTypeError(f"a live graph starts from a Graph, not {type(graph).__name__}")
        if directed not in (None, graph.directed):
            raise InputError("directed= differs from the graph; use to_undirected or to_directed")
        self._state, self._lock = LiveState(graph, key), threading.RLock()
        self._trackers: list[Tracked] = []

    @property
    def num_vertices(self) -> int:
        """How many vertices there are now."""
        return self._state.num_vertices

    @property
    def num_edges(self) -> int:
        """How many edges there are now."""
        return self._state.num_edges

    @property
    def directed(self) -> bool:
        """Whether edges have a direction."""
        return self._state.directed

    def __repr__(self) -> str:
        kind = "directed" if self.directed else "undirected"
        size = f"{self.num_vertices:,} vertices, {self.num_edges:,} edges"
        return f"<DynamicGraph: {kind}, {size}, {len(self._trackers)} tracked>"

    def snapshot(self) -> Graph:
        """Give the graph as it is now. Later batches never disturb it, and any thread may ask.

        Edges are in order of arrival. Vertices ascend by id, after those of a starting graph that
        had an order of its own.

        Examples
        --------
        >>> live = gx.DynamicGraph(gx.Graph.from_edges([1], [2]))
        >>> before, _ = live.snapshot(), live.apply(add=[(0, 1)])
        >>> before.num_edges, live.snapshot().edges.rows()
        (1, [(1, 2), (0, 1)])
        """
        with self._lock:
            return self._state.snapshot()

    def track(self, algorithm: Callable[..., Any], /, *arguments: Any, **options: Any) -> Tracked:
        """Keep an algorithm's result current.

        `Graph.degrees`, `connected_components`, `bfs`, `shortest_paths`, `pagerank`,
        `triangle_count`, `label_propagation` and `leiden` follow each batch. Any other function
        of a graph is run again when its result is read.

        Parameters
        ----------
        algorithm : function
        *arguments, **options
            What it takes after the graph. For PageRank, ``threshold=`` also sets the relative
            move that counts as a change.

        Examples
        --------
        >>> live = gx.DynamicGraph(gx.Graph.from_edges([1, 2], [2, 3]))
        >>> hops = live.track(gx.bfs, source=1)
        >>> _ = live.apply(add=[(1, 3)])
        >>> hops.changes().rows()
        [(3, 1.0, 2.0)]
        """
        with self._lock:
            tracker = tracker_for(algorithm, arguments, options)
            tracker.start(self._state, self._lock)
            self._trackers.append(tracker)
            return tracker

    def untrack(self, tracked: Tracked) -> None:
        """Stop keeping a result current, after which it cannot be read.

        Examples
        --------
        >>> live = gx.DynamicGraph()
        >>> live.untrack(live.track(gx.pagerank))
        """
        with self._lock:
            self._trackers = [other for other in self._trackers if other is not tracked]
            tracked.stop()

    def apply(
        self,
        add: Any = None,
        remove: Any = None,
        *,
        update: Any = None,
        vertices: Any = None,
        remove_vertices: Any = None,
        events: Any = None,
        sign: str = "sign",
        src: str = "src",
        dst: str = "dst",
        on: Sequence[str] | None = None,
        missing: str = "error",
    ) -> Applied:
        """Apply one batch, all of it or nothing: removals, then updates, then additions.

        Parameters
        ----------
        add : table or pairs, optional
            New edges. Unseen ids become vertices.
        remove : table or pairs, optional
            Each row takes out one edge: the one with its key if it has one, and otherwise the
            oldest with its ends and its other columns.
        update : table, optional
            Each row sets its other columns on the edge with its key, or on every edge with its
            ends. The last row for an edge wins.
        vertices : table or ids, optional
            Vertices to add, or to set the columns of. The id column is ``id``.
        remove_vertices : ids, optional
            Vertices to remove, with their edges.
        events : table, optional
            In place of `add` and `remove`: rows that apply in order, adding where the column
            `sign` is positive and removing where it is negative.
        sign, src, dst : str
            The names of those columns.
        on : list of str, optional
            The only columns, beside the ends, that a removal must match.
        missing : {"error", "skip"}
            What to do with a row that matches no edge, or an id to remove that is no vertex.

        Returns
        -------
        Applied

        Examples
        --------
        >>> live = gx.DynamicGraph(key="payment")
        >>> _ = live.apply(add={"src": [1, 1], "dst": [2, 2], "payment": [7, 8], "weight": [5, 5]})
        >>> _ = live.apply(remove={"payment": [7]}, update={"payment": [8], "weight": [9]})
        >>> live.snapshot().edges.rows()
        [(1, 2, 8, 9)]
        """
        skip = one_of("missing", missing, ("error", "skip")) == "skip"
        if events is not None and any(
            other is not None for other in (add, remove, remove_vertices)
        ):
            raise InputError("events= takes the place of add=, remove= and remove_vertices=")
        tables = {"add": add, "remove": remove, "update": update, "events": events}
        keys = {"remove": self._state.key, "update": self._state.key}
        rows = {
            name: edge_rows(t, (src, dst), f"{name}=", keys.get(name))
            for name, t in tables.items()
            if t is not None
        }
        with self._planning() as plan:
            plan.expect(sum(own.columns.height for own in rows.values()))
            if "events" in rows:
                plan.events(rows["events"], sign, on, skip)
            if "remove" in rows:
                plan.removals(rows["remove"], on, skip)
            if remove_vertices is not None:
                plan.departures(remove_vertices, skip)
            if "update" in rows:
                plan.updates(rows["update"], skip)
            if vertices is not None:
                plan.vertices(vertices)
            if "add" in rows:
                plan.additions(rows["add"], "add=")
        return Applied(len(plan.new.src), len(plan.removed), len(plan.updated), plan.skipped)

    # Windows and checkpoints call these four. The underscores keep them from users.

    def _slide(self, rows: EdgeRows, times: Offsets, start: int, sign: str | None) -> None:
        with self._planning() as plan:
            plan.slide(rows, times, start, sign)

    def _save(self) -> dict[str, Any]:
        with self._lock:
            state, memories = self._state, [tracker.memory() for tracker in self._trackers]
            facts, entries = graph_entries(state.snapshot().parts)
            return {
                "facts": facts,
                "graph": entries,
                "listed": state.num_listed,
                "tracked": memories,
            }

    def _load(self, saved: dict[str, Any]) -> None:
        with self._lock:
            graph = Graph(graph_from(Loaded(saved["graph"]), saved["facts"]))
            self._state = LiveState(graph, self._state.key, saved["listed"])
            self._recall(saved["tracked"])

    def _recall(self, memories: list[dict[str, Any]]) -> None:
        for tracker, memory in zip(self._trackers, memories, strict=True):
            tracker.recall(self._state, memory)

    @contextlib.contextmanager
    def _planning(self) -> Iterator[Plan]:
        """Give an empty plan, and carry it out unless filling it in raises."""
        with self._lock:
            if self._state.is_wasteful:
                with uninterrupted():
                    vertices, self._state = self._state.order().vertices, self._state.compacted()
                    for tracker in self._trackers:
                        tracker.move_to(self._state, vertices)
            plan = Plan(self._state)
            try:
                yield plan
                plan.check()
            except BaseException:
                plan.abandon()
                raise
            with uninterrupted():
                carry_out(plan, self._trackers)
