"""Communities, and the measures of how alike nodes are."""

import itertools
from collections.abc import Iterator
from typing import Any

import networkx as nx
import numpy as np

import graphcore as gx
from graphcore.networkx_backend.claims import claim, decline_if
from graphcore.networkx_backend.converted import Converted
from graphcore.networkx_backend.costs import whole

_PAIRS_AT_ONCE = 1 << 18


def _seed(random: Any) -> int:
    return int(random.randrange(2**31))


@claim(whole(100))
def louvain_communities(
    G: Any,
    weight: Any = "weight",
    resolution: float = 1,
    threshold: float = 1e-7,
    max_level: int | None = None,
    seed: Any = None,
) -> list[set[Any]]:
    decline_if(threshold > 1e-7 or max_level is not None, "a larger threshold, or max_level=")
    converted = Converted(G, weight, sum)
    labels = gx.louvain(converted.graph, resolution=resolution, seed=_seed(seed))
    return list(converted.groups(labels))


@claim(whole(100))
def leiden_communities(
    G: Any,
    weight: Any = "weight",
    resolution: float = 1,
    max_level: int | None = None,
    seed: Any = None,
) -> list[set[Any]]:
    decline_if(max_level is not None, "max_level=")
    converted = Converted(G, weight, sum)
    labels = gx.leiden(converted.graph, resolution=resolution, seed=_seed(seed))
    return list(converted.groups(labels))


@claim(whole(30), "asyn_lpa_communities", "fast_label_propagation_communities")
def asyn_lpa_communities(G: Any, weight: Any = None, seed: Any = None) -> Iterator[set[Any]]:
    converted = Converted(G, weight)
    is_plain = not (G.is_directed() or G.is_multigraph() or converted.has_loops)
    decline_if(not is_plain, "directed graphs, multigraphs or loops")
    return converted.groups(gx.label_propagation(converted.graph, seed=_seed(seed)))


@claim(whole(10))
def modularity(G: Any, communities: Any, weight: Any = "weight", resolution: float = 1) -> float:
    converted = Converted(G, weight, sum)
    # An iterator can be read only once, so nothing may be declined after that.
    labels = np.zeros(len(G), np.int64)
    decline_if(not gx.modularity(converted.graph, labels, resolution=0), "graphs without weight")
    communities = list(communities)
    if not nx.community.is_partition(G, communities, backend="networkx"):
        raise nx.community.quality.NotAPartition(G, communities)
    members = converted.locate_all(itertools.chain.from_iterable(communities))
    labels[members] = np.arange(len(communities)).repeat(list(map(len, communities)))
    return gx.modularity(converted.graph, labels, resolution=resolution)


def _for_mixing(G: Any, nodes: Any) -> Converted:
    decline_if(nodes is not None or G.is_multigraph(), "nodes=, or multigraphs")
    converted = Converted(G)
    decline_if(not converted.graph.num_edges, "graphs without edges")
    decline_if(converted.has_loops and not G.is_directed(), "undirected loops")
    return converted


@claim(whole(20), "degree_assortativity_coefficient", "degree_pearson_correlation_coefficient")
def degree_assortativity_coefficient(
    G: Any, x: str = "out", y: str = "in", weight: Any = None, nodes: Any = None
) -> float:
    decline_if(weight is not None, "weights")
    decline_if(G.is_directed() and (x, y) != ("out", "in"), "other degrees than out and in")
    return gx.assortativity(_for_mixing(G, nodes).graph)


@claim(whole(20))
def attribute_assortativity_coefficient(G: Any, attribute: Any, nodes: Any = None) -> float:
    codes: dict[Any, int] = {}
    labels = [codes.setdefault(own, len(codes)) for _, own in G.nodes(data=attribute)]
    return gx.assortativity(_for_mixing(G, nodes).graph, labels=labels)


@claim(whole(20))
def numeric_assortativity_coefficient(G: Any, attribute: Any, nodes: Any = None) -> float:
    values = [own for _, own in G.nodes(data=attribute)]
    return gx.assortativity(_for_mixing(G, nodes).graph, values=values)


def _scored(G: Any, ebunch: Any, measure: str) -> Iterator[tuple[Any, Any, float]]:
    converted = Converted(G)
    decline_if(converted.has_loops, "loops")
    if ebunch is not None:
        decline_if(iter(ebunch) is ebunch, "an iterator of pairs, which NetworkX uses up")
        ends = converted.locate_all(itertools.chain.from_iterable(ebunch))
        decline_if((ends[::2] == ends[1::2]).any(), "a node paired with itself")
    pairs = iter(nx.non_edges(G) if ebunch is None else ebunch)

    def score(some: list[Any]) -> Iterator[tuple[Any, Any, float]]:
        src, dst = zip(*some, strict=True)
        found = gx.similarity(
            converted.graph, converted.locate_all(src), converted.locate_all(dst), measure=measure
        )
        return zip(src, dst, found["similarity"].to_list(), strict=True)

    batches = iter(lambda: list(itertools.islice(pairs, _PAIRS_AT_ONCE)), [])
    return itertools.chain.from_iterable(map(score, batches))


def _by_pairs(given: Any) -> float:
    pairs, n = given.get("ebunch"), max(len(given["G"]), 1)
    count = n * n / 2 if pairs is None else len(pairs) if hasattr(pairs, "__len__") else 0
    return 5 * count / n if count > n / 100 else 0


@claim(_by_pairs)
def jaccard_coefficient(G: Any, ebunch: Any = None) -> Iterator[tuple[Any, Any, float]]:
    return _scored(G, ebunch, "jaccard")


@claim(_by_pairs)
def adamic_adar_index(G: Any, ebunch: Any = None) -> Iterator[tuple[Any, Any, float]]:
    return _scored(G, ebunch, "adamic_adar")
