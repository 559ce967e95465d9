"""Distances, paths and eccentricities."""

from collections.abc import Iterator
from typing import Any

import networkx as nx
import numpy as np

import graphcore as gx
from graphcore.networkx_backend.claims import claim, decline_if
from graphcore.networkx_backend.converted import Array, Converted
from graphcore.networkx_backend.costs import LOCAL, from_each, search

Lengths = dict[Any, Any]
_BLOCK_ENTRIES = 1 << 24


def _with_lengths(G: Any, weight: Any) -> Converted:
    converted = Converted(G, weight)
    _require_lengths(converted)
    return converted


def _require_lengths(converted: Converted) -> Any:
    """Refuse negative weights, on which Dijkstra's method may give anything."""
    from graphcore.graph.weights import AUTO, resolve_lengths

    return resolve_lengths(converted.graph, AUTO, sign="not negative")


def summaries(converted: Converted, sources: Any, direction: str) -> Array:
    """Give the count, sum, sum of inverses and greatest of the distances from each source."""
    from graphcore.algorithms.many_sources import summarize
    from graphcore.progress import silent

    starts, weights = np.asarray(sources, np.int32), _require_lengths(converted)
    return summarize(converted.graph, starts, direction, weights, silent)


def distance_blocks(converted: Converted, sources: Array) -> Iterator[tuple[Array, Array]]:
    """Give some of the sources at a time, with their distances to all nodes."""
    _require_lengths(converted)
    size = max(_BLOCK_ENTRIES // max(len(converted.nodes), 1), 1)
    blocks = (sources[first : first + size] for first in range(0, len(sources), size))
    return ((some, gx.distance_matrix(converted.graph, some)) for some in blocks)


def _nearest_first(converted: Converted, distances: Array, cutoff: float | None = None) -> Lengths:
    distances = np.asarray(distances)
    farthest = np.inf if cutoff is None else np.fmax(cutoff, 0)
    reached = np.flatnonzero((distances < np.inf) & (distances <= farthest))
    reached = reached[np.argsort(distances[reached], kind="stable")]
    lengths = converted.lengths(distances[reached]).tolist()
    return dict(zip(converted.nodes[reached].tolist(), lengths, strict=True))


def _whole_hops(cutoff: float | None) -> float | None:
    """NetworkX takes another level for as long as the last is below the cutoff."""
    return None if cutoff is None else float(np.ceil(cutoff))


def _hops(G: Any, node: Any, cutoff: float | None, direction: str) -> Lengths:
    converted = Converted(G)
    start = converted.locate(node, "Source" if direction == "out" else "Target")
    hops = gx.bfs(converted.graph, start, direction=direction)
    return _nearest_first(converted, hops, _whole_hops(cutoff))


@claim(search(1))
def single_source_shortest_path_length(G: Any, source: Any, cutoff: Any = None) -> Lengths:
    return _hops(G, source, cutoff, "out")


@claim(search(1, backwards=True))
def single_target_shortest_path_length(G: Any, target: Any, cutoff: Any = None) -> Lengths:
    return _hops(G, target, cutoff, "in")


def _others_reached(G: Any, source: Any, direction: str) -> set[Any]:
    if source not in G:
        raise nx.NetworkXError(f"The node {source} is not in the graph.")
    return _hops(G, source, None, direction).keys() - {source}


@claim(search(1))
def descendants(G: Any, source: Any) -> set[Any]:
    return _others_reached(G, source, "out")


@claim(search(1, backwards=True))
def ancestors(G: Any, source: Any) -> set[Any]:
    return _others_reached(G, source, "in")


@claim(LOCAL)
def multi_source_dijkstra_path_length(
    G: Any, sources: Any, cutoff: Any = None, weight: Any = "weight"
) -> Lengths:
    if not sources:
        raise ValueError("sources must not be empty")
    converted = _with_lengths(G, weight)
    distances = gx.shortest_paths(converted.graph, converted.locate_all(sources))
    return _nearest_first(converted, distances, cutoff)


@claim(search(6))
def single_source_dijkstra_path_length(
    G: Any, source: Any, cutoff: Any = None, weight: Any = "weight"
) -> Lengths:
    return multi_source_dijkstra_path_length(G, [source], cutoff, weight)


@claim(search(15))
def single_source_bellman_ford_path_length(G: Any, source: Any, weight: Any = "weight") -> Lengths:
    converted = Converted(G, weight)
    try:
        distances = gx.shortest_paths(converted.graph, converted.locate(source))
    except gx.NegativeCycleError:
        raise nx.NetworkXUnbounded("Negative cycle detected.") from None
    # NetworkX also refuses a negative loop that the source cannot reach.
    decline_if(converted.has_loops and converted.graph.edge_columns, "loops with weights")
    return _nearest_first(converted, distances)


@claim(from_each("cutoff"))
def all_pairs_dijkstra_path_length(
    G: Any, cutoff: Any = None, weight: Any = "weight"
) -> Iterator[tuple[Any, Lengths]]:
    converted = Converted(G, weight)
    return (
        (node, _nearest_first(converted, row, cutoff))
        for some, distances in distance_blocks(converted, np.arange(len(G)))
        for node, row in zip(converted.nodes[some], distances, strict=True)
    )


@claim(from_each("cutoff"))
def all_pairs_shortest_path_length(G: Any, cutoff: Any = None) -> Iterator[tuple[Any, Lengths]]:
    return all_pairs_dijkstra_path_length(G, _whole_hops(cutoff), None)


@claim(from_each())
def floyd_warshall_numpy(G: Any, nodelist: Any = None, weight: Any = "weight") -> Array:
    if nodelist is not None and (len(nodelist) != len(G) or set(nodelist) != set(G)):
        raise nx.NetworkXError("nodelist must contain every node in G with no repeats")
    converted = Converted(G, weight)
    order = None if nodelist is None else converted.locate_all(nodelist)
    return gx.distance_matrix(converted.graph, order, order)


def _ends(converted: Converted, source: Any, target: Any) -> tuple[int, int]:
    return converted.locate(source, "Source"), converted.locate(target, "Target")


@claim(LOCAL)
def bidirectional_dijkstra(
    G: Any, source: Any, target: Any, weight: Any = "weight"
) -> tuple[Any, list[Any]]:
    converted = Converted(G, weight)
    path = gx.path_between(converted.graph, *_ends(converted, source, target))
    if not path.height:
        raise nx.NetworkXNoPath(f"No path between {source} and {target}.")
    length = converted.lengths(path["distance"].to_numpy())[-1].item()
    return length, converted.nodes[path["id"].to_numpy()].tolist()


@claim(LOCAL)
def bidirectional_shortest_path(G: Any, source: Any, target: Any) -> list[Any]:
    return bidirectional_dijkstra(G, source, target, None)[1]


@claim(LOCAL)
def dijkstra_path_length(G: Any, source: Any, target: Any, weight: Any = "weight") -> Any:
    converted = _with_lengths(G, weight)
    start, end = converted.locate(source), converted.locate(target) if target in G else None
    found = np.inf if end is None else gx.shortest_paths(converted.graph, start, target=end)[end]
    if found == np.inf:
        raise nx.NetworkXNoPath(f"Node {target} not reachable from {source}")
    return converted.lengths(np.array(found)).item()


@claim(LOCAL)
def has_path(G: Any, source: Any, target: Any) -> bool:
    converted = Converted(G)
    return bool(gx.path_between(converted.graph, *_ends(converted, source, target)).height)


def _require_connected(converted: Converted, message: str = "") -> None:
    if gx.strongly_connected_components(converted.graph).info["count"] > 1:
        how = "digraph is not strongly" if converted.graph.directed else "graph is not"
        raise nx.NetworkXError(message or f"Found infinite path length because the {how} connected")


@claim(from_each())
def average_shortest_path_length(G: Any, weight: Any = None, method: str | None = None) -> Any:
    decline_if(method not in (None, "unweighted", "dijkstra"), f"method={method!r}")
    if not len(G):
        raise nx.NetworkXPointlessConcept("the null graph has no paths")
    converted, n = Converted(G, None if method == "unweighted" else weight), len(G)
    _require_connected(converted, f"Graph is not {'strongly ' * G.is_directed()}connected.")
    return summaries(converted, np.arange(n), "out")[1].sum().item() / (n * (n - 1)) if n > 1 else 0


@claim(from_each("v", "sp"))
def eccentricity(G: Any, v: Any = None, sp: Any = None, weight: Any = None) -> Any:
    decline_if(sp is not None, "sp=")
    converted = Converted(G, weight)
    if v is None and converted.has_whole_weights:
        _require_connected(converted)
        return converted.by_node(converted.lengths(gx.eccentricity(converted.graph)))
    # Bounds on floats are right only to rounding, and `center` compares them exactly.
    chosen, found = np.unique(converted.locate_all(G.nbunch_iter(v))), np.zeros(len(G))
    reached, _, _, found[chosen] = summaries(converted, chosen, "out")
    if (reached < len(G)).any():
        _require_connected(converted)
    lengths = converted.lengths(found)
    return converted.for_nodes(lengths, v) if v in G else converted.by_node(lengths, chosen)


def _eccentricities(G: Any, e: Any, weight: Any) -> Lengths:
    decline_if(e is None and not len(G), "the null graph")
    found: Lengths = eccentricity(G, weight=weight) if e is None else e
    return found


@claim(from_each("e"))
def diameter(G: Any, e: Any = None, usebounds: bool = False, weight: Any = None) -> Any:
    if e is not None or not len(G) or not (converted := Converted(G, weight)).has_whole_weights:
        return max(_eccentricities(G, e, weight).values())
    _require_connected(converted)
    return int(gx.diameter(converted.graph))


@claim(from_each("e"))
def radius(G: Any, e: Any = None, usebounds: bool = False, weight: Any = None) -> Any:
    return min(_eccentricities(G, e, weight).values())


def _nodes_at(found: Lengths, extreme: Any) -> list[Any]:
    wanted = extreme(found.values())
    return [node for node, own in found.items() if own == wanted]


@claim(from_each("e"))
def center(G: Any, e: Any = None, usebounds: bool = False, weight: Any = None) -> list[Any]:
    return _nodes_at(_eccentricities(G, e, weight), min)


@claim(from_each("e"))
def periphery(G: Any, e: Any = None, usebounds: bool = False, weight: Any = None) -> list[Any]:
    return _nodes_at(_eccentricities(G, e, weight), max)
