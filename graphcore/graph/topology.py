"""Which vertices the edges join. Graphs that differ only in columns share one `Topology`."""

from functools import cached_property
from typing import Any

from graphcore.arguments import one_of
from graphcore.kernels.adjacency import Adjacency
from graphcore.kernels.arrays import Vertices

DIRECTIONS = ("out", "in", "both")


def opposite(direction: str) -> str:
    """Give the direction that undoes a step."""
    return {"out": "in", "in": "out"}.get(one_of("direction", direction, DIRECTIONS), direction)


class Topology:
    """The endpoints of each edge as vertex positions, and the adjacency built from them."""

    def __init__(self, src: Vertices, dst: Vertices, num_vertices: int, directed: bool) -> None:
        self.src, self.dst, self.num_vertices, self.directed = src, dst, num_vertices, directed

    @property
    def num_edges(self) -> int:
        """How many edges there are."""
        return len(self.src)

    def __reduce__(self) -> tuple[Any, ...]:
        # The adjacency is larger than the edge list, and quicker to build than to send.
        return Topology, (self.src, self.dst, self.num_vertices, self.directed)

    @cached_property
    def layouts(self) -> dict[Any, Any]:
        """What later packages have derived from these edges, under keys of their own."""
        return {}

    @cached_property
    def both(self) -> Adjacency:
        """Each edge in the rows of both its ends."""
        return Adjacency(self.src, self.dst, self.num_vertices, both_ways=True)

    @cached_property
    def outgoing(self) -> Adjacency:
        """CSR: each edge in the row of its source."""
        return self._one_way(self.src, self.dst)

    @cached_property
    def incoming(self) -> Adjacency:
        """CSC: each edge in the row of its destination."""
        return self._one_way(self.dst, self.src)

    def _one_way(self, sources: Vertices, targets: Vertices) -> Adjacency:
        if not self.directed:
            return self.both
        return Adjacency(sources, targets, self.num_vertices, both_ways=False)

    def along(self, direction: str) -> Adjacency:
        """Give the rows that follow edges ``"out"``, ``"in"`` or ``"both"`` ways."""
        if one_of("direction", direction, DIRECTIONS) == "both":
            return self.both
        return self.outgoing if direction == "out" else self.incoming

    def against(self, direction: str) -> Adjacency:
        """Give the rows that undo a step in that direction."""
        return self.along(opposite(direction))

    def reversed(self) -> "Topology":
        """Swap the ends of every edge, sharing the adjacency."""
        other = Topology(self.dst, self.src, self.num_vertices, self.directed)
        other.outgoing, other.incoming, other.both = self.incoming, self.outgoing, self.both
        return other

    def undirected(self) -> "Topology":
        """Forget direction, sharing the adjacency that never had one."""
        other = Topology(self.src, self.dst, self.num_vertices, directed=False)
        other.both = self.both
        return other
