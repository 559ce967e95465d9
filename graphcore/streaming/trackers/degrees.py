"""Degrees and weighted sums. A touched vertex's row is added up again, so nothing drifts."""

from typing import Any

import numpy as np

from graphcore.kernels.arrays import Array, distinct
from graphcore.kernels.rows import Rows, row_sums
from graphcore.streaming.trackers.base import Delta
from graphcore.streaming.trackers.incremental import Incremental


class Degrees(Incremental):
    """Follows `Graph.degrees`."""

    name, min_weight = "degree", -np.finfo(np.float64).max

    def __init__(self, algorithm: Any, options: dict[str, Any]) -> None:
        super().__init__(algorithm, {"weight": None} | options)
        self.dtype = np.int64 if self.options["weight"] is None else np.float64

    def prepare(self) -> None:
        """Have the rows kept up."""
        self.state.rows()

    def added(self, delta: Delta) -> bool:
        """Add up the rows of the touched vertices."""
        live, vertices = self.state.rows(), distinct(np.concatenate([delta.ends, delta.born]))
        sides = {"out": [0], "in": [1], "both": [0, 1]}[self.options.get("direction", "both")]
        totals = np.zeros(len(vertices))
        for side in sides if self.state.directed else [0]:
            starts, ends, indices = live.rows(side)
            totals += row_sums(
                Rows(starts[vertices], ends[vertices], indices), live.weights(self.lane)
            )
        self._touched, self._before = vertices, self.values[vertices]
        self.values[vertices] = totals
        return True

    def followed(self, delta: Delta) -> tuple[Array, Array]:
        """Give the vertices whose total changed."""
        changed = self.values[self._touched] != self._before
        return self._touched[changed], self._before[changed]
