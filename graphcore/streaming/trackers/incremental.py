"""What the incremental trackers share: a budget, a fallback, and reporting what changed."""

import copy
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import polars as pl

from graphcore.errors import GraphError
from graphcore.graph.graph import Graph
from graphcore.graph.values import VertexValues
from graphcore.graph.weights import AUTO, weight_named
from graphcore.kernels.arrays import NO_VERTICES, Array, Flags, Vertices, with_room
from graphcore.kernels.compile import inline
from graphcore.streaming.live_state import LiveState
from graphcore.streaming.moment import Moment
from graphcore.streaming.trackers.base import Delta, Tracked

# An update may visit this share of the edges, and this many more, before it starts afresh.
BUDGET_SHARE, MIN_BUDGET = 1 / 8, 1 << 12


class Journal(NamedTuple):
    """The vertices that an update has touched, and what each had. `length` has one number."""

    noted: Flags
    vertices: Vertices
    before: Array
    length: Array


@inline
def note(journal: Journal, v: Any, value: Any) -> None:
    """Remember the value that `v` had, unless it was touched before."""
    if not journal.noted[v]:
        at = journal.length[0]
        journal.noted[v], journal.vertices[at], journal.before[at] = True, v, value
        journal.length[0] = at + 1


class Incremental(Tracked):
    """A result that follows each batch within a budget of work, and otherwise starts afresh.

    Whatever the algorithm itself would refuse, such as a null weight, it is asked about: the
    batch is applied, and reading the result raises its error until the cause is gone.

    Attributes
    ----------
    values : ndarray
        By vertex number.
    recomputations : int
        How often it has started afresh.
    """

    name: str
    dtype: Any = np.float64
    blank: Any = 0
    # The least weight that an update can follow, or None if weights do not count.
    min_weight: float | None = None
    # The attributes that only updates need.
    scratch: tuple[str, ...] = ()
    # Those that depend on the past, by their names in a checkpoint. Arrays are by vertex.
    lasting: ClassVar[dict[str, str]] = {}

    def start(self, state: LiveState, lock: Any) -> None:
        """Begin on a graph, raising what the algorithm would raise."""
        super().start(state, lock)
        self.values: Array = np.full(state.size, self.blank, self.dtype)
        self._journal = Journal(
            np.zeros(0, bool), NO_VERTICES, self.values[:0], np.zeros(1, np.int64)
        )
        self._changed: tuple[Array, Array] = (NO_VERTICES, self.values[:0])
        self.recomputations = 0
        self.lane: int | None = None
        self.weight: str | None = None
        self._born = self._died = NO_VERTICES
        self._changes: pl.DataFrame | None = None
        self._still: Moment | None = None
        if not state.num_vertices:
            self._try_options()
        self._afresh()
        if self._error is not None and state.num_vertices:
            raise self._error
        if self._error is None and self.can_follow and state.num_edges:
            self._get_ready()

    def _try_options(self) -> None:
        """Raise for a bad option now, though ids and columns may be yet to come."""
        options = {k: v for k, v in self.options.items() if k not in ("seeds", "weight")}
        sources = {"source": 0} if "source" in options else {}
        self.algorithm(Graph.from_edges([0], [1]), **(options | sources))

    def move_to(self, state: LiveState, vertices: Vertices) -> None:
        """Go on with the same graph, in which `vertices` are now numbered from 0."""
        self._changes = self._changes if self._changes is not None else self._list_changes()
        self.state, self.values, self._ready = state, self.values[vertices], False
        self._changed = (NO_VERTICES, self.values[:0])
        self._born = NO_VERTICES
        self._died = NO_VERTICES

    def memory(self) -> dict[str, Any]:
        """Give what the graph alone does not tell."""
        order, own = self.state.order().vertices, vars(self)
        kept = {name: own[attribute] for name, attribute in self.lasting.items()}
        return {k: v[order] if isinstance(v, np.ndarray) else v for k, v in kept.items()}

    def recall(self, state: LiveState, memory: dict[str, Any]) -> None:
        """Go on from a checkpoint, with the graph of that time."""
        self.state, self.values = state, np.full(state.size, self.blank, self.dtype)
        self._changed = (NO_VERTICES, self.values[:0])
        self._born = NO_VERTICES
        self._died = NO_VERTICES
        self._changes = None
        self._afresh()
        for name, attribute in self.lasting.items():
            value = memory[name]
            if isinstance(value, np.ndarray):
                value = np.full(state.size, self.blank, value.dtype)
                value[state.order().vertices] = memory[name]
            setattr(self, attribute, value)

    def frozen(self) -> Self:
        """Give a copy that can only be read, and that later batches do not disturb."""
        twin = copy.copy(self)
        twin._still, twin.values = self.moment, self.values[: self.state.size].copy()
        for name in ("state", "_journal", *self.scratch):
            vars(twin).pop(name, None)
        return twin

    @property
    def moment(self) -> Moment:
        """The graph that the values belong to."""
        return self._still or self.state.now()

    @property
    def budget(self) -> int:
        """How many edges an update may visit."""
        return int(BUDGET_SHARE * (self.state.num_edges + self.state.num_vertices)) + MIN_BUDGET

    @property
    def journal(self) -> Journal:
        """Where an update notes the values that it changes."""
        journal, size = self._journal, self.state.size
        if len(journal.noted) < size:
            self._journal = Journal._make(
                [*(with_room(part, size) for part in journal[:3]), journal.length]
            )
        return self._journal

    def drain_journal(self) -> tuple[Vertices, Array]:
        """Give the noted vertices and what they had, and forget them."""
        noted, vertices, before, count = self._journal
        touched, had, count[0] = vertices[: count[0]].copy(), before[: count[0]].copy(), 0
        noted[touched] = False
        return touched, had

    def before_removal(self, delta: Delta) -> None:
        """Decide whether this batch can be followed."""
        self.values, self._changes = with_room(self.values, self.state.size, self.blank), None
        self._following = not delta.afresh and self._error is None and self.can_follow
        if self._following:
            if not self._ready:
                self._get_ready()
            self._following = self.removing(delta)

    def after_removal(self, delta: Delta) -> None:
        """Follow the removals."""
        self._following = self._following and self.removed(delta)

    def after_addition(self, delta: Delta) -> None:
        """Follow the additions, or start afresh, and work out what changed."""
        self._born, self._died = delta.born, delta.died
        weights = delta.added.weights(self.lane)
        usable = not len(weights) or (
            weights.min() >= (self.min_weight or 0) and weights.max() < np.inf
        )
        if self._following and usable and self.added(delta):
            self._changed = self.followed(delta)
        else:
            self.undo()
            before = self.values[: self.state.size].copy()
            self._afresh()
            self._changed = self.differences(before)

    def _afresh(self) -> None:
        self._ready, self.can_follow, self.recomputations = False, True, self.recomputations + 1
        self._error: GraphError | None = None
        try:
            if self.min_weight is not None:
                self._choose_weights()
            self.recompute()
        except GraphError as error:
            self._error = error

    def _choose_weights(self) -> None:
        names, asked = self.state.edge_log.schema.columns, self.options.get("weight", AUTO)
        asked = weight_named(asked, names)
        self.weight = asked if asked in names else None
        self.lane = self.state.lane(self.weight)

    def _get_ready(self) -> None:
        self.prepare()
        self._ready = True

    def recompute(self) -> None:
        """Set `values` by running the algorithm on a snapshot."""
        self.adopt(self.algorithm(self.state.snapshot(), **self.options))

    def adopt(self, result: Any) -> None:
        """Set `values` from a result on the snapshot."""
        if result.dtype != self.values.dtype:
            self.values = self.values.astype(result.dtype)
        self.values[self.state.order().vertices] = np.asarray(result)

    def prepare(self) -> None:
        """Build whatever updates need beside the values."""

    def removing(self, delta: Delta) -> bool:
        """Update for the removals while the edges are still there. False gives up."""
        return True

    def removed(self, delta: Delta) -> bool:
        """Update for the removals. False gives up."""
        return True

    def added(self, delta: Delta) -> bool:
        """Update for the additions and the vertices. False gives up."""
        raise NotImplementedError

    def followed(self, delta: Delta) -> tuple[Array, Array]:
        """Give the vertices that an update changed, and what they had."""
        vertices, before = self.drain_journal()
        changed = self.values[vertices] != before
        return vertices[changed], before[changed]

    def undo(self) -> None:
        """Put back the values that an abandoned update changed."""
        vertices, before = self.drain_journal()
        self.values[vertices] = before

    def differences(self, before: Array) -> tuple[Array, Array]:
        """Give the vertices that differ from some earlier values, and what they had."""
        vertices = np.flatnonzero(self.values[: len(before)] != before)
        return vertices, before[vertices]

    def wrap(self, values: Array) -> Any:
        """Make a result of values in the order that users see."""
        weight = {} if self.min_weight is None else {"weight": self.weight}
        return VertexValues.on(self.moment.roster.order.index, values, self.name, **weight)

    def _raise_if_broken(self) -> None:
        if self._error is not None and self.moment.roster.exists.any():
            raise self._error.with_traceback(None)

    def result(self) -> Any:
        """Give what the algorithm would give on the graph as it is now."""
        with self._reading():
            self._raise_if_broken()
            return self.wrap(self.values[self.moment.roster.order.vertices])

    def changes(self) -> pl.DataFrame:
        """Give the vertices whose value changed in the last batch."""
        with self._reading():
            self._raise_if_broken()
            self._changes = self._changes if self._changes is not None else self._list_changes()
            return self._changes

    def _list_changes(self) -> pl.DataFrame:
        (changed, before), born, died = self._changed, self._born, self._died
        source = self._still.roster if self._still else self.state
        staying = source.exists[changed] & ~np.isin(changed, born)
        # One that went had its old value, whether or not the update touched it.
        last, touched = self.values[died], np.isin(changed, died)
        last[died.searchsorted(changed[touched])] = before[touched]
        vertices = np.concatenate([changed[staying], born, died])
        kinds = np.repeat([0, 1, 2], [int(staying.sum()), len(born), len(died)])
        now = pl.Series(self.name, self.values[vertices]).set(pl.Series(kinds == 2), None)
        old = pl.Series("previous", np.concatenate([before[staying], self.values[born], last]))
        ids = pl.Series("id", source.ids.take(vertices))
        return pl.DataFrame([ids, now, old.set(pl.Series(kinds == 1), None)]).sort("id")
