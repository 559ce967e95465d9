"""Distances that can tell the way: the result of `bfs` and `shortest_paths`.

No predecessors are stored, since threads would race to choose among equals. A path is found
when it is asked for, by walking back from the target along edges that fit the distances.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from graphcore.errors import InputError
from graphcore.graph.graph import Graph
from graphcore.graph.index import Key, VertexIndex
from graphcore.graph.topology import Topology
from graphcore.graph.values import VertexValues, select
from graphcore.graph.weights import Weights
from graphcore.kernels.arrays import Flags, Floats, Offsets, Vertices, distinct
from graphcore.kernels.compile import kernel
from graphcore.kernels.frontier import UNREACHED
from graphcore.kernels.rows import Rows, weight_at


class Search(NamedTuple):
    """What was searched, and from where."""

    topology: Topology
    direction: str
    weights: Weights
    sources: Vertices


def locate_sources(graph: Graph, source: Any) -> Vertices:
    """Give the distinct positions of one source or many."""
    positions = select(source, graph.index, "source")
    return positions if len(positions) == 1 else distinct(positions)


class Distances(VertexValues):
    """`VertexValues` that hold distances, ``inf`` where a vertex was not reached."""

    _search: Search | Callable[[], Search]
    # A private copy, so that users may change the values.
    # It is not cut at the bound, as with negative weights a path can pass farther vertices.
    _reached: Floats
    _bound: float

    @classmethod
    def of(
        cls,
        graph: Graph,
        search: Search,
        reached: Floats,
        name: str,
        cutoff: float,
        target: int,
        /,
        **info: Any,
    ) -> "Distances":
        """Wrap the outcome of a search, which need be right only as far as it was asked to go."""
        bound = cutoff if target == UNREACHED else min(cutoff, reached[target])
        distances = reached.copy()
        if bound < np.inf:
            distances[distances > bound] = np.inf
        result = cls.on(graph.index, distances, name, weight=search.weights.name, **info)
        result._search, result._reached, result._bound = search, reached, bound
        return result

    @classmethod
    def lazily(
        cls,
        index: VertexIndex,
        search: Callable[[], Search],
        reached: Floats,
        name: str,
        **info: Any,
    ) -> "Distances":
        """Wrap distances whose graph is made only if a path is asked for."""
        result = cls.on(index, reached.copy(), name, **info)
        result._search, result._reached, result._bound = search, reached, np.inf
        return result

    def _searched(self) -> Search:
        self._search = self._search() if callable(self._search) else self._search
        return self._search

    def __reduce__(self) -> tuple[Any, ...]:
        if self._index is not None:
            self._searched()
        return super().__reduce__()

    def path_to(self, target: Key) -> list[Key]:
        """Give a shortest path from the nearest source to a vertex.

        Among equally short paths, the same one is given every time.

        Returns
        -------
        list
            The ids along the path, both ends included. It is empty if there is no path.

        Examples
        --------
        >>> hops = gx.bfs(gx.Graph.from_edges(["a", "b", "d"], ["b", "c", "c"]), "a")
        >>> hops.path_to("c"), hops.path_to("a"), hops.path_to("d")
        (['a', 'b', 'c'], ['a'], [])
        """
        end = self.vertex_index.locate(target, "target")
        if self._reached[end] == np.inf or self._reached[end] > self._bound:
            return []
        topology, direction, weights, sources = self._searched()
        back, n = topology.against(direction), len(self)
        is_origin = np.zeros(n, bool)
        is_origin[sources] = self._reached[sources] == 0
        path, scratch = np.empty(n, np.int32), (np.empty(n, np.int64), np.zeros(n, bool))
        edges = (back.rows, weights.in_rows(back))
        length = _walk_back(*edges, self._reached, is_origin, end, path, *scratch)
        if not length:
            raise InputError(f"rounding of the weights leaves no exact path to {target!r}")
        keys: list[Key] = self.vertex_index.keys(path[:length][::-1]).tolist()
        return keys


@kernel
def _walk_back(
    back: Rows,
    weights: Floats,
    distances: Floats,
    is_origin: Flags,
    end: int,
    path: Vertices,
    cursors: Offsets,
    tried: Flags,
) -> int:
    """Search depth first, which backtracks only where edges of weight zero form a cycle."""
    path[0], cursors[0], tried[end], depth = end, back.starts[end], True, 0
    while depth >= 0 and not is_origin[path[depth]]:
        v, slot = path[depth], cursors[depth]
        if slot == back.ends[v]:
            depth -= 1
            continue
        cursors[depth] += 1
        u = back.indices[slot]
        if not tried[u] and distances[u] + weight_at(weights, slot) <= distances[v]:
            depth += 1
            path[depth], cursors[depth], tried[u] = u, back.starts[u], True
    return depth + 1
