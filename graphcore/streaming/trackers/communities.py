"""Communities, started from the last ones.

After a small batch only the ends of the changed edges wake up and move, and any community that
this cut is split. Single moves cannot join or divide whole communities, so once enough has
changed the whole method runs from the current labels and, after more, from nothing.
"""

from typing import Any, ClassVar

import numpy as np

from graphcore.algorithms.leiden import leiden
from graphcore.algorithms.local_moving import Level, Rules, move_vertices
from graphcore.algorithms.louvain import connected_pieces
from graphcore.algorithms.multilevel import scaled_strengths
from graphcore.kernels.arrays import Array
from graphcore.kernels.numbering import number_by_appearance
from graphcore.kernels.rows import row_sums
from graphcore.streaming.live_state import LiveState
from graphcore.streaming.trackers.base import Delta
from graphcore.streaming.trackers.partitions import NO_LABEL, Partition

# The shares of the edges that may change before a warm run, and before a cold one.
_WARM_SHARE, _COLD_SHARE = 1 / 200, 1 / 20


class Communities(Partition):
    """Follows `leiden` and `label_propagation`."""

    name, min_weight = "community", 0.0
    lasting: ClassVar = Partition.lasting | {"warm": "_since_warm", "cold": "_since_cold"}

    def start(self, state: LiveState, lock: Any) -> None:
        """Begin on a graph."""
        self._since_warm, self._since_cold = 0, np.inf
        super().start(state, lock)

    def after_addition(self, delta: Delta) -> None:
        """Count the change against the budgets."""
        changed = len(delta.removed.src) + len(delta.added.src)
        self._since_warm, self._since_cold = self._since_warm + changed, self._since_cold + changed
        super().after_addition(delta)

    def recompute(self) -> None:
        """Run the method on a snapshot, from the last labels if they are still near."""
        warm = self.algorithm is leiden and self._since_cold <= _COLD_SHARE * self.state.num_edges
        self._since_warm, self._since_cold = 0, self._since_cold if warm else 0
        labels = self.values[self.state.order().vertices]
        start = {"initial": _with_singletons(labels)} if warm else {}
        self.adopt(self.algorithm(self.state.snapshot(), **self.options, **start))

    def prepare(self) -> None:
        """Have the rows kept up."""
        self.state.rows(both_ways=True)

    def added(self, delta: Delta) -> bool:
        """Move the touched vertices, and split what is no longer connected."""
        state, size, is_leiden = self.state, self.state.size, self.algorithm is leiden
        if self._since_warm > (_WARM_SHARE if is_leiden else _COLD_SHARE) * state.num_edges:
            return False
        live, strengths = state.rows(both_ways=True), np.empty(0)
        rows, weights = live.rows(), live.weights(self.lane)
        if is_leiden:
            own = state.rows()
            outward = row_sums(own.rows(), own.weights(self.lane)) if state.directed else None
            strengths = scaled_strengths(
                row_sums(rows, weights), outward, self.options.get("resolution", 1.0)
            )
        self._before, awake = self.values[:size].copy(), np.zeros(size, bool)
        labels = number_by_appearance(_with_singletons(self._before))[0]
        awake[delta.ends], level = True, Level(rows, weights, strengths)
        move_vertices(
            level, labels, np.random.default_rng(self.options.get("seed", 0)), Rules(), awake=awake
        )
        living = np.flatnonzero(state.exists[:size]).astype(np.int32)
        self.relabel(living, connected_pieces(level, labels, size)[0][living])
        return True

    def followed(self, delta: Delta) -> tuple[Array, Array]:
        """Give the vertices whose label changed."""
        return self.differences(self._before)

    def adopt(self, result: Any) -> None:
        """Label the communities of a result, which label propagation may have left disconnected."""
        both = self.state.snapshot().topology.both.rows
        level = Level(both, np.empty(0), np.empty(0))
        pieces, _ = connected_pieces(level, np.asarray(result).astype(np.int32), 0)
        super().adopt(pieces)


def _with_singletons(labels: Array) -> Array:
    """Give each new vertex a label of its own, below all that are in use."""
    return np.where(labels == NO_LABEL, NO_LABEL - 1 - np.arange(len(labels)), labels)
