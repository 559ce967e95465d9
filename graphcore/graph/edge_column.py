"""A value for each edge, with its copies in the orders that kernels read."""

from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

from graphcore.kernels.adjacency import Adjacency
from graphcore.kernels.arrays import Array, read_only


class EdgeColumn:
    """Values in edge order. Each layout of them is made once, and kept while its graph lives."""

    def __init__(self, values: Array) -> None:
        self.values = read_only(values)
        self._in_rows: WeakKeyDictionary[Adjacency, Array] = WeakKeyDictionary()
        self._in_tiles: WeakKeyDictionary[Adjacency, Array] = WeakKeyDictionary()

    def __reduce__(self) -> tuple[Any, ...]:
        return EdgeColumn, (self.values,)

    @cached_property
    def extremes(self) -> tuple[float, float]:
        """The least and greatest value, both NaN if any is, and both 0 if there are none."""
        if not len(self.values):
            return 0.0, 0.0
        return float(self.values.min()), float(self.values.max())

    def in_rows(self, adjacency: Adjacency) -> Array:
        """Give the values in the slots of the adjacency's rows."""
        if adjacency not in self._in_rows:
            self._in_rows[adjacency] = read_only(adjacency.arrange(self.values))
        return self._in_rows[adjacency]

    def in_tiles(self, adjacency: Adjacency) -> Array:
        """Give the values in the slots of the adjacency's tiles."""
        if adjacency not in self._in_tiles:
            self._in_tiles[adjacency] = read_only(adjacency.tiling.arrange(self.in_rows(adjacency)))
        return self._in_tiles[adjacency]
