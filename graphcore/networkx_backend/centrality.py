"""Centralities. The iterative ones keep NetworkX's stopping rule, and so give its figures."""

import math
from collections.abc import Callable
from typing import Any

import networkx as nx
import numpy as np

import graphcore as gx
from graphcore.networkx_backend.claims import claim, decline_if
from graphcore.networkx_backend.converted import Array, Converted
from graphcore.networkx_backend.costs import from_each, whole
from graphcore.networkx_backend.paths import distance_blocks, summaries

Scores = dict[Any, float]


def _settle(step: Callable[[Array], Array], scores: Array, max_iter: int, tol: float) -> Array:
    for _ in range(max_iter):
        with np.errstate(all="ignore"):
            scores, previous = step(scores), scores
            if np.abs(scores - previous).sum() < len(scores) * tol:
                return scores
    raise nx.PowerIterationFailedConvergence(max_iter)


def _shares(converted: Converted, given: Any) -> Array:
    values = np.ones(len(converted.nodes)) if given is None else converted.vector(given)
    if not values.sum():
        raise ZeroDivisionError("the values add up to zero")
    return values / float(values.sum())


def _unit(scores: Array) -> Array:
    return scores / (math.sqrt(np.square(scores).sum()) or 1)


@claim(whole(15))
def pagerank(
    G: Any,
    alpha: float = 0.85,
    personalization: Any = None,
    max_iter: int = 100,
    tol: float = 1e-6,
    nstart: Any = None,
    weight: Any = "weight",
    dangling: Any = None,
) -> Scores:
    if not len(G):
        return {}
    converted = Converted(G, weight, sum)
    matrix, restart = gx.adjacency_operator(converted.graph), _shares(converted, personalization)
    from_sinks = restart if dangling is None else _shares(converted, dangling)
    strengths = matrix.matvec(np.ones(len(G)))
    decline_if(not np.isfinite(strengths).all(), "infinite weights")
    sinks, divisors = np.flatnonzero(strengths == 0), np.where(strengths, strengths, 1)

    def step(ranks: Array) -> Any:
        followed = matrix.rmatvec(ranks / divisors * (strengths != 0))
        return alpha * (followed + ranks[sinks].sum() * from_sinks) + (1 - alpha) * restart

    return converted.by_node(_settle(step, _shares(converted, nstart), max_iter, tol))


@claim(whole(100))
def eigenvector_centrality(
    G: Any, max_iter: int = 100, tol: float = 1e-6, nstart: Any = None, weight: Any = None
) -> Scores:
    if not len(G):
        raise nx.NetworkXPointlessConcept("the null graph has no centrality")
    if nstart is not None and not any(nstart.values()):
        raise nx.NetworkXError("initial vector cannot have all zero values")
    decline_if(nstart is not None and set(nstart) != set(G), "an nstart of other nodes")
    converted = Converted(G, weight or None)
    send, start = gx.adjacency_operator(converted.graph).rmatvec, _shares(converted, nstart)
    return converted.by_node(_settle(lambda x: _unit(x + send(x)), start, max_iter, tol))


@claim(whole(20))
def eigenvector_centrality_numpy(
    G: Any, weight: Any = None, max_iter: int = 50, tol: float = 0
) -> Scores:
    if not len(G):
        raise nx.NetworkXPointlessConcept("the null graph has no centrality")
    converted = Converted(G, weight, sum)
    if gx.strongly_connected_components(converted.graph).info["count"] > 1:
        raise nx.AmbiguousSolution(
            "this method does not give consistent results for disconnected graphs"
        )
    return converted.by_node(gx.eigenvector_centrality(converted.graph, tolerance=max(tol, 1e-13)))


@claim(whole(100))
def katz_centrality(
    G: Any,
    alpha: float = 0.1,
    beta: Any = 1.0,
    max_iter: int = 1000,
    tol: float = 1e-6,
    nstart: Any = None,
    normalized: bool = True,
    weight: Any = None,
) -> Scores:
    if not len(G):
        return {}
    decline_if(nstart is not None and set(nstart) != set(G), "an nstart of other nodes")
    converted = Converted(G, weight)
    if hasattr(beta, "__iter__") and set(beta) != set(G):
        raise nx.NetworkXError("beta must have a value for every node")
    base = converted.vector(beta) if hasattr(beta, "get") else float(beta)
    send, start = gx.adjacency_operator(converted.graph).rmatvec, converted.vector(nstart or {})
    scores = _settle(lambda x: alpha * send(x) + base, start, max_iter, tol)
    return converted.by_node(_unit(scores) if normalized else scores)


@claim(from_each())
def katz_centrality_numpy(
    G: Any, alpha: float = 0.1, beta: Any = 1.0, normalized: bool = True, weight: Any = None
) -> Scores:
    decline_if(
        not isinstance(beta, int | float) or beta <= 0, "a beta other than one positive number"
    )
    converted = Converted(G, weight, sum)
    scores = beta * gx.katz_centrality(converted.graph, alpha=alpha, tolerance=1e-14)
    return converted.by_node(_unit(scores) if normalized else scores)


@claim(whole(20))
def hits(
    G: Any, max_iter: int = 100, tol: float = 1e-8, nstart: Any = None, normalized: bool = True
) -> tuple[Scores, Scores]:
    if len(G) and max_iter <= 0:
        raise nx.PowerIterationFailedConvergence(max_iter)
    # Only ARPACK can tell whether few restarts suffice, and which sign its vector has.
    decline_if(max_iter < 100 or not normalized, "a low max_iter, or normalized=False")
    converted = Converted(G, "weight", sum)
    found = gx.hits(converted.graph, tolerance=min(max(tol, 1e-13), 1e-9))
    return converted.by_node(found.hubs), converted.by_node(found.authorities)


def _sources(converted: Converted, k: int | None, seed: Any) -> Array:
    """Draw the sample that NetworkX would draw."""
    decline_if(k == 0, "k=0")
    n = len(converted.nodes)
    return np.array(range(n) if k is None else seed.sample(range(n), k), np.int32)


def _flows(converted: Converted, sources: Array, *, by_edge: bool) -> Array:
    from graphcore.algorithms.betweenness import flows
    from graphcore.graph.weights import AUTO

    # To NetworkX, 0.1 + 0.2 is longer than 0.3.
    return flows(converted.graph, sources, AUTO, by_edge=by_edge, tie=1.0)[0]


def _scale(G: Any, ends: int, sampled: Any, normalized: bool) -> Any:
    """Give the factor for totals over `sampled` of the `ends` that a path may have."""
    if ends < 2:
        return 1
    sampled = np.where(sampled > 0, sampled, np.nan)
    return 1 / (sampled * (ends - 1)) if normalized else ends / (sampled * (2 - G.is_directed()))


@claim(from_each())
def betweenness_centrality(
    G: Any,
    k: int | None = None,
    normalized: bool = True,
    weight: Any = None,
    endpoints: bool = False,
    seed: Any = None,
) -> Scores:
    converted = Converted(G, weight)
    sources = _sources(converted, None if k == len(G) else k, seed)
    totals, sampled = _flows(converted, sources, by_edge=False), np.full(len(G), len(sources))
    if endpoints:
        for some, distances in distance_blocks(converted, sources):
            is_reached = distances < np.inf
            totals += is_reached.sum(axis=0)
            totals[some] += is_reached.sum(axis=1) - 2
    else:
        sampled[sources] -= 1
    return converted.by_node(totals * _scale(G, len(G) - (not endpoints), sampled, normalized))


@claim(from_each())
def edge_betweenness_centrality(
    G: Any, k: int | None = None, normalized: bool = True, weight: Any = None, seed: Any = None
) -> Scores:
    decline_if(G.is_multigraph(), "multigraphs")
    converted = Converted(G, weight)
    sources = _sources(converted, k, seed)
    totals = _flows(converted, sources, by_edge=True) * _scale(G, len(G), len(sources), normalized)
    return dict(zip(converted.pairs(), totals.tolist(), strict=True))


@claim(from_each("u"))
def closeness_centrality(
    G: Any, u: Any = None, distance: Any = None, wf_improved: bool = True
) -> Any:
    converted = Converted(G, distance)
    sources = np.arange(len(G)) if u is None else [converted.locate(u)]
    reached, total, _, _ = summaries(converted, sources, "in")
    scores = (reached - 1) / np.where(total > 0, total, np.inf)
    scores *= (reached - 1) / max(len(G) - 1, 1) if wf_improved else 1
    return converted.by_node(scores) if u is None else scores.item()


@claim(from_each("nbunch", "sources"))
def harmonic_centrality(
    G: Any, nbunch: Any = None, distance: Any = None, sources: Any = None
) -> Scores:
    converted = Converted(G, distance)
    chosen, starts = (
        np.unique(converted.locate_all(G.nbunch_iter(own))) for own in (nbunch, sources)
    )
    scores = np.zeros(len(G))
    if sources is None:
        scores[chosen] = summaries(converted, chosen, "in")[2]
    else:
        for _, distances in distance_blocks(converted, starts):
            scores += (1 / np.where(distances > 0, distances, np.inf)).sum(axis=0)
    return converted.by_node(scores, chosen)
