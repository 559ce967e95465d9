"""A tracked result's life cycle, and what it is told about a batch."""

import contextlib
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from graphcore.errors import InputError
from graphcore.graph.values import VertexValues
from graphcore.kernels.arrays import Floats, Vertices
from graphcore.kernels.rows import UNWEIGHTED
from graphcore.streaming.live_state import LiveState


class Edges(NamedTuple):
    """Some edges' ends, and their weights in each lane."""

    src: Vertices
    dst: Vertices
    lanes: Floats

    def weights(self, lane: int | None) -> Floats:
        """Give the weights of one lane, as kernels take them."""
        if lane is None:
            return UNWEIGHTED
        weights: Floats = self.lanes[lane]
        weights.flags.writeable = False
        return weights


class Delta:
    """What one batch did. An edge whose weight changed is both removed and added."""

    def __init__(self, state: LiveState, removed: Vertices, afresh: bool) -> None:
        self._state, self.afresh = state, afresh
        self.removed = self._edges(removed)

    def _edges(self, edges: Vertices) -> Edges:
        state = self._state
        return Edges(state.src[edges], state.dst[edges], state.lanes.take(edges, axis=1))

    def finish(self, added: Vertices, born: Vertices, died: Vertices) -> None:
        """Complete the record, once the batch is applied."""
        self.added, self.born, self.died = self._edges(added), born, died

    @cached_property
    def ends(self) -> Vertices:
        """The ends of every edge that came or went, with repeats."""
        return np.concatenate([*self.removed[:2], *self.added[:2]])


class Tracked:
    """A result that stays current. `DynamicGraph.track` makes one.

    This base class runs any function again when its result is read.
    """

    def __init__(self, algorithm: Callable[..., Any], options: dict[str, Any]) -> None:
        self.algorithm, self.options = algorithm, options
        self._result: Any = None
        self._previous: Any = None
        self._current = False

    def start(self, state: LiveState, lock: Any) -> None:
        """Begin on a graph."""
        self.state, self._lock, self._stopped = state, lock, False

    def stop(self) -> None:
        """Refuse to be read from now on."""
        self._stopped = True

    def move_to(self, state: LiveState, vertices: Vertices) -> None:
        """Go on with the same graph, in which `vertices` are now numbered from 0."""
        self.state = state

    def memory(self) -> dict[str, Any]:
        """Give what the graph alone does not tell."""
        return {}

    def recall(self, state: LiveState, memory: dict[str, Any]) -> None:
        """Go on from a checkpoint, with the graph of that time."""
        self.state, self._current = state, False

    def before_removal(self, delta: Delta) -> None:
        """See the graph as it was."""

    def after_removal(self, delta: Delta) -> None:
        """See the graph without the removed edges, and not yet with the new."""

    def after_addition(self, delta: Delta) -> None:
        """See the graph as it now is."""
        self._previous, self._current = self._result if self._current else self._previous, False

    @contextlib.contextmanager
    def _reading(self) -> Any:
        with self._lock:
            if self._stopped:
                raise InputError("this result is no longer tracked")
            yield

    def result(self) -> Any:
        """Give what the algorithm would give on the graph as it is now.

        Examples
        --------
        >>> live = gx.DynamicGraph()
        >>> size = live.track(lambda g: g.num_edges)
        >>> _ = live.apply(add=[(1, 2)])
        >>> size.result()
        1
        """
        with self._reading():
            if not self._current:
                self._result = self.algorithm(self.state.snapshot(), **self.options)
                self._current = True
            return self._result

    def changes(self) -> pl.DataFrame:
        """Give the vertices whose value changed in the last batch: ``id``, the value, ``previous``.

        A vertex that came has no previous value, and one that went has no value. A function that
        is run when it is read is compared with its result at the last batch in which it was read.

        Examples
        --------
        >>> live = gx.DynamicGraph(gx.Graph.from_edges([1], [2]))
        >>> degree = live.track(gx.Graph.degrees)
        >>> _ = live.apply(add=[(2, 3)])
        >>> degree.changes().rows()
        [(2, 2, 1), (3, 1, None)]
        """
        with self._reading():
            now = self.result()
            if not isinstance(now, VertexValues):
                raise InputError(
                    f"changes() needs VertexValues, but the result is {type(now).__name__}"
                )
            rows = now.to_frame()
            name = rows.columns[-1]
            old = (
                rows.clear()
                if self._previous is None or not len(self._previous)
                else self._previous.to_frame()
            )
            rows = rows if len(now) else old.clear()
            both = rows.join(
                old.rename({name: "previous"}),
                rows.columns[:-1],
                "full",
                coalesce=True,
                maintain_order="left_right",
            )
            return both.filter(pl.col(name).ne_missing(pl.col("previous")))
