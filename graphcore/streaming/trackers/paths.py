"""Hops and distances, after Ramalingam and Reps.

A vertex keeps its distance while some nearer vertex still explains it. Those that lose every
such edge are reset, and then improvements spread from their borders and from the new edges. An
edge of weight zero never counts as an explanation, so a cycle of them cannot hold itself up.
"""

from typing import Any

import numpy as np

from graphcore.algorithms.bfs import bfs
from graphcore.algorithms.distances import Distances, Search, locate_sources
from graphcore.graph.weights import resolve_weights
from graphcore.kernels.arrays import Array, Flags, Floats, Vertices, with_room
from graphcore.kernels.compile import inline, kernel
from graphcore.kernels.frontier import UNREACHED
from graphcore.kernels.rows import Rows, weight_at
from graphcore.kernels.stepping import settle_distances
from graphcore.kernels.traversal import traverse
from graphcore.progress import silent
from graphcore.streaming.live_state import LiveState
from graphcore.streaming.trackers.anchors import Anchors
from graphcore.streaming.trackers.base import Delta, Edges
from graphcore.streaming.trackers.incremental import Incremental, Journal, note


class Paths(Incremental):
    """Follows `bfs` and `shortest_paths`. While no source exists, nothing is reached."""

    blank, scratch = np.inf, ("_queue", "_queued", "_is_source")

    def start(self, state: LiveState, lock: Any) -> None:
        """Begin on a graph."""
        self.name, self.min_weight = ("hops", None) if self.algorithm is bfs else ("distance", 0.0)
        self._direction = self.options.get("direction", "out")
        self._sources = Anchors(self.options["source"], state, "source")
        self._source_ids = self._sources.ids(state)
        self._queue = np.empty(0, np.int32)
        self._queued = np.zeros(0, bool)
        self._is_source = np.zeros(0, bool)
        super().start(state, lock)

    def recompute(self) -> None:
        """Search the snapshot."""
        graph, self._source_ids = self.state.snapshot(), self._sources.ids(self.state)
        self.adopt(self.algorithm(graph, **(self.options | {"source": self._source_ids})))
        self.can_follow = resolve_weights(graph, self.weight).extremes[0] >= 0

    def _rows(self) -> tuple[Rows, Rows, Floats]:
        live = self.state.rows(both_ways=self._direction == "both")
        side = int(self._direction == "in")
        return live.rows(side), live.rows(1 - side), live.weights(self.lane)

    def prepare(self) -> None:
        """Have the rows kept up, and mark the sources."""
        self._rows()
        self.values[: self.state.size][~self.state.exists[: self.state.size]] = np.inf
        self._present = self._sources.present(self.state)
        self._is_source = np.zeros(len(self.values), bool)
        self._is_source[self._present] = True

    def _arcs(self, edges: Edges) -> tuple[Vertices, Vertices, Floats, bool]:
        src, dst = (edges.dst, edges.src) if self._direction == "in" else (edges.src, edges.dst)
        return (
            src,
            dst,
            edges.weights(self.lane),
            self._direction == "both" or not self.state.directed,
        )

    def added(self, delta: Delta) -> bool:
        """Reset what lost its explanation, and spread improvements."""
        size = self.state.size
        if (len(delta.born) or len(delta.died)) and not np.array_equal(
            self._sources.present(self.state), self._present
        ):
            return False
        self._queue, self._queued, self._is_source = (
            with_room(a, size) for a in (self._queue, self._queued, self._is_source)
        )
        forward, backward, weights = self._rows()
        work = (self.values, self._is_source, self._queue, self._queued, self.journal)
        if _update(
            forward,
            backward,
            weights,
            *work,
            *self._arcs(delta.removed),
            *self._arcs(delta.added)[:3],
            self.budget,
        ):
            return True
        # Searching the rows as they are is still quicker than starting from a snapshot.
        self._queued.fill(False)
        self.undo()
        self._before, self.recomputations = self.values[:size].copy(), self.recomputations + 1
        if self.lane is None:
            self.values[:size] = traverse(
                forward, backward, self._present, np.inf, UNREACHED, silent
            )
        else:
            self.values[:size], self.values[self._present] = np.inf, 0
            settle_distances(
                forward, weights, self.values[:size], self._present, np.inf, UNREACHED, silent
            )
        return True

    def followed(self, delta: Delta) -> tuple[Array, Array]:
        """Give the vertices whose distance changed."""
        before = self.__dict__.pop("_before", None)
        return super().followed(delta) if before is None else self.differences(before)

    def wrap(self, values: Array) -> Any:
        """Give distances that can tell their paths, on a snapshot that is made only if they do."""
        moment, ids, direction, weight = self.moment, self._source_ids, self._direction, self.weight

        def search() -> Search:
            graph = moment.graph
            return Search(
                graph.topology,
                direction,
                resolve_weights(graph, weight),
                locate_sources(graph, ids),
            )

        return Distances.lazily(moment.roster.order.index, search, values, self.name, weight=weight)


@inline
def _enqueue(queue: Vertices, queued: Flags, tail: int, v: int) -> int:
    if queued[v]:
        return tail
    queue[tail % len(queue)], queued[v] = v, True
    return tail + 1


@kernel
def _update(
    forward: Rows,
    backward: Rows,
    weights: Floats,
    distances: Floats,
    is_source: Flags,
    queue: Vertices,
    queued: Flags,
    journal: Journal,
    old_src: Vertices,
    old_dst: Vertices,
    old_weights: Floats,
    both_ways: bool,
    new_src: Vertices,
    new_dst: Vertices,
    new_weights: Floats,
    budget: int,
) -> bool:
    head = tail = 0
    for i in range(len(old_src)):
        u, v = old_src[i], old_dst[i]
        if both_ways and distances[v] < distances[u]:
            u, v = v, u
        if distances[u] + weight_at(old_weights, i) == distances[v] < np.inf:
            tail = _enqueue(queue, queued, tail, v)
            if both_ways and distances[u] == distances[v]:
                tail = _enqueue(queue, queued, tail, u)
    while head < tail and budget > 0:
        v = queue[head % len(queue)]
        head, queued[v], distance, explained = head + 1, False, distances[v], is_source[v]
        for slot in range(backward.starts[v], backward.ends[v]):
            nearer, budget = distances[backward.indices[slot]], budget - 1
            if explained or (nearer < distance and nearer + weight_at(weights, slot) <= distance):
                explained = True
                break
        if not explained and distance < np.inf:
            note(journal, v, distance)
            distances[v], budget = np.inf, budget - (forward.ends[v] - forward.starts[v])
            for slot in range(forward.starts[v], forward.ends[v]):
                # An edge that is new may have been an explanation with room to spare.
                if distance + weight_at(weights, slot) <= distances[forward.indices[slot]] < np.inf:
                    tail = _enqueue(queue, queued, tail, forward.indices[slot])

    for i in range(journal.length[0] if budget > 0 else 0):
        v = journal.vertices[i]
        for slot in range(backward.starts[v], backward.ends[v]):
            distances[v] = min(
                distances[v], distances[backward.indices[slot]] + weight_at(weights, slot)
            )
        if distances[v] < np.inf:
            tail = _enqueue(queue, queued, tail, v)
    for i in range(len(new_src)):
        u, v = new_src[i], new_dst[i]
        if both_ways and distances[v] < distances[u]:
            u, v = v, u
        if distances[u] + weight_at(new_weights, i) < distances[v]:
            note(journal, v, distances[v])
            distances[v] = distances[u] + weight_at(new_weights, i)
            tail = _enqueue(queue, queued, tail, v)
    while head < tail and budget > 0:
        u = queue[head % len(queue)]
        head, queued[u] = head + 1, False
        budget -= forward.ends[u] - forward.starts[u] + 1
        for slot in range(forward.starts[u], forward.ends[u]):
            v, distance = forward.indices[slot], distances[u] + weight_at(weights, slot)
            if distance < distances[v]:
                note(journal, v, distances[v])
                distances[v] = distance
                tail = _enqueue(queue, queued, tail, v)
    return budget > 0
