"""Components, cycles, cuts, triangles, cores and spanning trees."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

import networkx as nx
import numpy as np

import graphcore as gx
from graphcore.networkx_backend.claims import claim, decline_if
from graphcore.networkx_backend.converted import Converted
from graphcore.networkx_backend.costs import LOCAL, whole


@claim(whole(1), "connected_components", "weakly_connected_components")
def connected_components(G: Any) -> Iterator[set[Any]]:
    converted = Converted(G)
    return converted.groups(gx.connected_components(converted.graph))


@claim(whole(1), "number_connected_components", "number_weakly_connected_components")
def number_connected_components(G: Any) -> int:
    return int(gx.connected_components(Converted(G).graph).info["count"])


def _is_one_component(count: int) -> bool:
    if not count:
        raise nx.NetworkXPointlessConcept("Connectivity is undefined for the null graph.")
    return count == 1


@claim(whole(1), "is_connected", "is_weakly_connected")
def is_connected(G: Any) -> bool:
    return _is_one_component(number_connected_components(G))


@claim(whole(4))
def strongly_connected_components(G: Any) -> Iterator[set[Any]]:
    from graphcore.algorithms.strong_components import in_finishing_order

    converted = Converted(G)
    return converted.groups(in_finishing_order(converted.graph))


@claim(whole(4))
def number_strongly_connected_components(G: Any) -> int:
    return int(gx.strongly_connected_components(Converted(G).graph).info["count"])


@claim(whole(4))
def is_strongly_connected(G: Any) -> bool:
    return _is_one_component(number_strongly_connected_components(G))


@claim(whole(3))
def topological_sort(G: Any) -> Iterator[Any]:
    if not G.is_directed():
        raise nx.NetworkXError("Topological sort not defined on undirected graphs.")
    converted = Converted(G)
    try:
        yield from converted.nodes[gx.topological_order(converted.graph)].tolist()
    except gx.CycleError:
        raise nx.NetworkXUnfeasible("Graph contains a cycle") from None


@claim(whole(3))
def is_directed_acyclic_graph(G: Any) -> bool:
    return bool(G.is_directed() and not len(gx.find_cycle(Converted(G).graph)))


@claim(LOCAL)
def find_cycle(G: Any, source: Any = None, orientation: Any = None) -> list[tuple[Any, Any]]:
    decline_if(source is not None or orientation is not None, "source= or orientation=")
    decline_if(G.is_multigraph(), "multigraphs")
    converted = Converted(G)
    if not len(cycle := gx.find_cycle(converted.graph)):
        raise nx.NetworkXNoCycle("No cycle found.")
    return list(itertools.pairwise(converted.nodes[cycle].tolist()))


def _numbered(converted: Converted) -> "gx.Graph":
    return converted.graph.with_edge_columns(edge=np.arange(converted.graph.num_edges))


@claim(whole(30, "root"))
def bridges(G: Any, root: Any = None) -> Iterator[tuple[Any, Any]]:
    converted = Converted(G)
    edges = gx.bridges(_numbered(converted))["edge"].to_numpy()
    if root is not None:
        hops = np.asarray(gx.bfs(converted.graph, converted.locate(root)))
        edges = edges[hops[converted.graph.topology.src[edges]] < np.inf]
    return (pair for pair in converted.pairs(edges) if G.number_of_edges(*pair) == 1)


@claim(whole(30, "root"))
def has_bridges(G: Any, root: Any = None) -> bool:
    return any(bridges(G, root))


@claim(whole(5))
def articulation_points(G: Any) -> Iterator[Any]:
    converted = Converted(G)
    yield from converted.nodes[gx.articulation_points(converted.graph)].tolist()


def _simple(G: Any, weight: Any = None) -> Converted:
    decline_if(G.is_directed() or G.is_multigraph(), "directed graphs or multigraphs")
    decline_if(weight is not None, "weights")
    return Converted(G)


@claim(whole(10, "nodes"))
def triangles(G: Any, nodes: Any = None) -> Any:
    converted = Converted(G) if nodes is None else _simple(G)
    return converted.for_nodes(gx.triangle_count(converted.graph), nodes)


@claim(whole(30, "nodes"))
def clustering(G: Any, nodes: Any = None, weight: Any = None) -> Any:
    converted = _simple(G, weight)
    return converted.for_nodes(gx.clustering(converted.graph), nodes)


@claim(whole(30, "nodes"))
def average_clustering(
    G: Any, nodes: Any = None, weight: Any = None, count_zeros: bool = True
) -> Any:
    shares = list(clustering(G, nodes, weight).values())
    return sum(shares) / (len(shares) - (0 if count_zeros else shares.count(0)))


@claim(whole(30))
def transitivity(G: Any) -> Any:
    return gx.clustering(_simple(G).graph).info["transitivity"]


@claim(whole(10))
def core_number(G: Any) -> dict[Any, int]:
    converted = Converted(G)
    if converted.has_loops:
        raise nx.NetworkXNotImplemented("Input graph has self loops which is not permitted")
    rows = converted.graph.topology.both.distinct
    is_mutual = (rows.ends - rows.starts).sum() < 2 * converted.graph.num_edges
    decline_if(is_mutual, "edges that run both ways, which NetworkX counts twice")
    return converted.by_node(gx.core_number(converted.graph))


def _spanning_edges(maximum: bool) -> Callable[..., Iterator[tuple[Any, ...]]]:
    def edges(
        G: Any,
        algorithm: str = "kruskal",
        weight: Any = "weight",
        keys: bool = True,
        data: bool = True,
        ignore_nan: bool = False,
    ) -> Iterator[tuple[Any, ...]]:
        # The other methods break ties in other ways.
        decline_if(algorithm != "kruskal", f"algorithm={algorithm!r}")
        decline_if(G.is_directed() or G.is_multigraph(), "directed graphs or multigraphs")
        converted = Converted(G, weight)
        graph = _numbered(converted)
        column = "weight" if "weight" in graph.edge_columns else None
        kept = gx.minimum_spanning_forest(graph, maximum=maximum, weight=column).edges
        kept = kept.sort(column, descending=maximum, maintain_order=True) if column else kept
        pairs = converted.pairs(kept["edge"].to_numpy())
        return ((u, v, G.get_edge_data(u, v)) for u, v in pairs) if data else pairs

    return edges


def _spanning_tree(maximum: bool) -> Callable[..., Any]:
    def tree(
        G: Any, weight: Any = "weight", algorithm: str = "kruskal", ignore_nan: bool = False
    ) -> Any:
        edges, result = _spanning_edges(maximum)(G, algorithm, weight), type(G)()
        result.graph.update(G.graph)
        result.add_nodes_from(G.nodes.items())
        result.add_edges_from(edges)
        return result

    return tree


for _word in ("minimum", "maximum"):
    claim(whole(10), f"{_word}_spanning_edges")(_spanning_edges(_word == "maximum"))
    claim(whole(10), f"{_word}_spanning_tree")(_spanning_tree(_word == "maximum"))
