"""A NetworkX graph as arrays, with one edge for each pair of adjacent nodes.

The edges are remembered in the graph's own cache, which NetworkX clears when they change. It does
not notice a changed attribute, so weights are read again for every call.
"""

import itertools
import operator
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
from numpy.typing import NDArray

import graphcore as gx

Array = NDArray[Any]
_EXACT_INTEGERS = 2**53
_values = operator.methodcaller("values")


class _Memory(dict[str, Any]):
    def __reduce__(self) -> tuple[Any, ...]:
        # A pickled graph must open without graphcore.
        return dict, ()


def memory_of(graph: Any) -> dict[str, Any]:
    """Give a dict that lasts until the graph changes. A view never hears of a change."""
    cache = getattr(graph, "__networkx_cache__", None)
    if cache is None or hasattr(graph, "_graph") or not nx.config.cache_converted_graphs:
        return {}
    if not isinstance(cache.get("graphcore"), _Memory):
        cache["graphcore"] = _Memory()
    memory: _Memory = cache["graphcore"]
    return memory


class _Layout(NamedTuple):
    """`is_edge` marks the entries of NetworkX's rows that are edges, and not their mirrors."""

    sizes: list[int]
    nodes: Array
    position: dict[Any, int]
    is_edge: Array
    graph: "gx.Graph"


def _rows(source: Any) -> list[Any]:
    rows = list(map(dict(source.adjacency()).__getitem__, source))
    # The rows of a view of a multigraph give a wrong length.
    return [dict(row.items()) for row in rows] if hasattr(source, "_graph") else rows


def _hides_direction(source: Any) -> bool:
    under = getattr(source, "_graph", None)
    return under is not None and (
        under.is_directed() > source.is_directed() or _hides_direction(under)
    )


def _lay_out(source: Any, rows: list[Any], sizes: list[int]) -> _Layout:
    n = len(source)
    position = dict(zip(source, range(n), strict=True))
    src = np.arange(n, dtype=np.int32).repeat(np.array(sizes, np.int64))
    dst = np.fromiter(
        map(position.__getitem__, itertools.chain.from_iterable(rows)), np.int32, len(src)
    )
    is_edge = (src <= dst) | source.is_directed()
    graph = gx.Graph.from_edges(
        src[is_edge], dst[is_edge], directed=source.is_directed(), num_vertices=n
    )
    return _Layout(sizes, np.fromiter(source, object, n), position, is_edge, graph)


class Converted:
    """The `graph` has the positions of the `nodes` as ids, and its edges in NetworkX's order.

    With a `weight`, that attribute is its column ``weight``. `merge` combines parallel edges.
    """

    def __init__(
        self, source: Any, weight: Any = None, merge: Callable[[Iterable[Any]], Any] = min
    ) -> None:
        self._source, self._rows, memory = source, _rows(source), memory_of(source)
        # A change that fails halfway leaves the cache as it was, but not the sizes of the rows.
        sizes = list(map(len, self._rows))
        if "layout" not in memory or memory["layout"].sizes != sizes:
            memory["layout"] = _lay_out(source, self._rows, sizes)
        layout: _Layout = memory["layout"]
        _, self.nodes, self._position, self._is_edge, self.graph = layout
        self.has_whole_weights = True
        if callable(weight):
            raise NotImplementedError("graphcore does not take a function as the weight")
        if weight is not None or (source.is_multigraph() and merge is sum):
            self._weigh(weight, merge)

    @staticmethod
    def is_remembered(source: Any) -> bool:
        """Tell whether the edges of a graph need no converting."""
        return "layout" in memory_of(source)

    def attributes(self) -> Iterator[Any]:
        """Give the dict of each edge or, in a multigraph, the dicts by key."""
        return itertools.compress(self._entries(), self._is_edge.tobytes())

    def _entries(self) -> Iterator[Any]:
        return itertools.chain.from_iterable(map(_values, self._rows))

    def _weigh(self, weight: Any, merge: Callable[[Iterable[Any]], Any]) -> None:
        if not any(self._entries()):
            return
        if _hides_direction(self._source):
            raise NotImplementedError("an undirected view may weigh an edge in two ways")
        read, is_multi = operator.methodcaller("get", weight, 1), self._source.is_multigraph()
        edges = (
            itertools.chain.from_iterable(map(_values, self.attributes()))
            if is_multi
            else self.attributes()
        )
        values = list(map(read, edges))
        kinds = set(map(type, values))
        if not all(issubclass(kind, int | float | np.integer) for kind in kinds):
            raise NotImplementedError("graphcore takes only integers and 64-bit floats as weights")
        if is_multi:
            each = iter(values)
            values = [merge(itertools.islice(each, size)) for size in map(len, self.attributes())]
        self.has_whole_weights = not any(issubclass(kind, float) for kind in kinds)
        if self.has_whole_weights and sum(map(abs, map(int, values))) > _EXACT_INTEGERS:
            raise NotImplementedError("these weights are too large to add up exactly as floats")
        if (weights := np.array(values, float)).size and (weights != 1).any():
            self.graph = self.graph.with_edge_columns(weight=weights)

    @property
    def has_loops(self) -> bool:
        """Whether some edge joins a node to itself."""
        return bool((self.graph.topology.src == self.graph.topology.dst).any())

    def locate(self, node: Any, role: str = "Node") -> int:
        """Give the position of a node."""
        if node not in self._source:
            raise nx.NodeNotFound(f"{role} {node} is not in G")
        return int(self._position[node])

    def locate_all(self, nodes: Iterable[Any]) -> Array:
        """Give the positions of some nodes."""
        try:
            return np.fromiter(map(self._position.__getitem__, nodes), np.int32)
        except KeyError as error:
            raise nx.NodeNotFound(f"Node {error.args[0]} is not in G") from None

    def vector(self, values: Any) -> Array:
        """Turn a dict into floats in node order, with 0 for the nodes that it lacks."""
        return np.fromiter(map(values.get, self.nodes, itertools.repeat(0)), float)

    def by_node(self, values: Array, chosen: Any = slice(None)) -> dict[Any, Any]:
        """Give a dict of the values of all nodes, or of those at some positions."""
        return dict(zip(self.nodes[chosen].tolist(), values[chosen].tolist(), strict=True))

    def for_nodes(self, values: Array, nodes: Any) -> Any:
        """Give one node's value, or a dict for several, or for all if `nodes` is None."""
        if nodes in self._source:
            return values[self.locate(nodes)].item()
        if nodes is None:
            return self.by_node(values)
        return self.by_node(values, self.locate_all(self._source.nbunch_iter(nodes)))

    def pairs(self, edges: Any = slice(None)) -> Iterator[tuple[Any, Any]]:
        """Give the two nodes of some edges."""
        src, dst = self.graph.topology.src[edges], self.graph.topology.dst[edges]
        return zip(self.nodes[src].tolist(), self.nodes[dst].tolist(), strict=True)

    def groups(self, labels: Array) -> Iterator[set[Any]]:
        """Give the set of the nodes with each label, from 0 up."""
        labels = np.asarray(labels)
        members = iter(self.nodes[np.argsort(labels, kind="stable")].tolist())
        return (set(itertools.islice(members, size)) for size in np.bincount(labels).tolist())

    def lengths(self, distances: Array) -> Array:
        """Give finite distances as integers, if the weights are."""
        return np.asarray(distances, np.int64 if self.has_whole_weights else float)
