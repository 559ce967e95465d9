"""The adjacency of a fixed edge list, with each layout built when it is first needed."""

from functools import cached_property

import numpy as np

from graphcore.kernels.arrays import Array, Flags, Offsets, Vertices, read_only
from graphcore.kernels.distinct import distinct_rows
from graphcore.kernels.grouping import Grouping
from graphcore.kernels.rows import Rows
from graphcore.kernels.tiles import Tiling


class Adjacency:
    """Compressed rows: for each vertex, the other ends of its edges, in edge order.

    Vertices are positions, not ids. In an undirected graph each edge is in the rows of both
    its ends, so a loop appears twice.

    Attributes
    ----------
    indptr, indices, edge_ids : ndarray
        The neighbours of vertex `u` are ``indices[indptr[u]:indptr[u + 1]]``, and the same
        slice of `edge_ids` has their rows in the edge table. All are read-only.

    Examples
    --------
    >>> g = gx.Graph.from_edges([1, 2, 1], [0, 0, 2])
    >>> g.csr.indptr.tolist(), g.csr.indices.tolist(), g.csr.edge_ids.tolist()
    ([0, 0, 2, 3], [0, 2, 0], [0, 2, 1])
    """

    def __init__(self, sources: Vertices, targets: Vertices, size: int, *, both_ways: bool):
        self._sources, self._targets = sources, targets
        self._size, self._both_ways = size, both_ways

    @cached_property
    def _grouping(self) -> Grouping:
        return Grouping(self._sources, self._size, self._targets if self._both_ways else None)

    @cached_property
    def rows(self) -> Rows:
        """The rows as kernels address them."""
        indptr = self._grouping.indptr
        return Rows(indptr[:-1], indptr[1:], self.arrange(self._targets, self._sources))

    @cached_property
    def distinct(self) -> Rows:
        """The rows without loops, and with each neighbour once."""
        return distinct_rows(self.rows)

    @property
    def is_built(self) -> bool:
        """Whether `rows` costs nothing more."""
        return "rows" in self.__dict__

    @cached_property
    def tiling(self) -> Tiling:
        """The cache-aware layout for messages that travel from each row to its entries."""
        return Tiling(self.rows, self._size)

    @cached_property
    def has_entries(self) -> Flags:
        """Which vertices are in some row, and so receive a message if every row sends."""
        if self._both_ways:
            return self.rows.ends > self.rows.starts
        found = np.zeros(self._size, bool)
        found[self._targets] = True
        return found

    @property
    def indptr(self) -> Offsets:
        """Where each row begins, and where the last one ends."""
        return read_only(self._grouping.indptr)

    @property
    def indices(self) -> Vertices:
        """The neighbour in each slot."""
        return read_only(self.rows.indices)

    @cached_property
    def edge_ids(self) -> Array:
        """The edge in each slot."""
        return read_only(self._grouping.order())

    def arrange(self, values: Array, reverse_values: Array | None = None) -> Array:
        """Put a value for each edge in slot order. The far end's row may take another value."""
        return self._grouping.arrange(values, reverse_values)

    def row_of_slots(self) -> Vertices:
        """Give the row that each slot is in."""
        return np.repeat(np.arange(self._size, dtype=np.int32), np.diff(self.indptr))

    def transposed(self) -> "Adjacency":
        """Regroup the slots by neighbour. Rows of the result are in ascending order."""
        return Adjacency(self.rows.indices, self.row_of_slots(), self._size, both_ways=False)
