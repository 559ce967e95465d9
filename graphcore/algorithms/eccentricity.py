"""Eccentricity and diameter.

Where distances are symmetric, one search bounds the eccentricity of every vertex that it reaches
(Takes and Kosters, 2013). Each round searches once in every component, and the vertices that the
bounds leave open get a search of their own.
"""

import numpy as np

from graphcore.algorithms.components import connected_components
from graphcore.algorithms.dispatch import algorithm
from graphcore.algorithms.many_sources import summarize
from graphcore.graph.graph import Graph
from graphcore.graph.values import VertexValues
from graphcore.graph.weights import AUTO, WeightLike, Weights, resolve_lengths
from graphcore.kernels.arrays import Array, Flags, Floats, Vertices
from graphcore.kernels.compile import kernel
from graphcore.kernels.frontier import UNREACHED
from graphcore.kernels.stepping import settle_distances
from graphcore.kernels.traversal import traverse
from graphcore.progress import progress_bar, silent

# Bounds that differ by no more than rounding have met.
_MET = 1 + 1e-13
# Bounding stops once this many rounds together settle too few vertices to pay for themselves.
_PATIENCE, _WORTH = 16, 128


@algorithm
def eccentricity(
    graph: Graph, *, direction: str = "out", weight: WeightLike = AUTO, progress: bool = False
) -> VertexValues:
    """Give each vertex's distance to the farthest vertex that it reaches.

    Parameters
    ----------
    graph : Graph
    direction : {"out", "in", "both"}
        Which way paths from the vertex follow the edges.
    weight : str, array_like, expression or None
        Lengths that are not negative, found as in `shortest_paths`. None counts hops.
    progress : bool
        Show a progress bar on stderr.

    Examples
    --------
    >>> gx.eccentricity(gx.Graph.from_edges([1, 2], [2, 3], directed=False)).to_dict()
    {1: 2.0, 2: 1.0, 3: 2.0}
    """
    weights = resolve_lengths(graph, weight, sign="not negative")
    found = _farthest(graph, direction, weights, progress, only_greatest=False)
    return VertexValues.on(graph.index, found, "eccentricity", weight=weights.name)


@algorithm
def diameter(
    graph: Graph, *, direction: str = "out", weight: WeightLike = AUTO, progress: bool = False
) -> float:
    """Give the longest distance between two vertices that a path joins.

    The arguments are those of `eccentricity`.

    Examples
    --------
    >>> gx.diameter(gx.Graph.from_edges([1, 2, 8], [2, 3, 9]))
    2.0
    """
    weights = resolve_lengths(graph, weight, sign="not negative")
    return float(_farthest(graph, direction, weights, progress, only_greatest=True).max(initial=0))


def _farthest(
    graph: Graph, direction: str, weights: Weights, progress: bool, *, only_greatest: bool
) -> Floats:
    """Give the eccentricities or, if only the greatest matters, bounds from below."""
    n, is_symmetric = graph.num_vertices, graph.topology.along(direction) is graph.topology.both
    low, high, is_open = np.zeros(n), np.full(n, np.inf), np.ones(n, bool)
    with progress_bar(progress, "Eccentricity") as report:
        components = connected_components(graph)
        labels, left, everyone = np.asarray(components), [n], is_open.copy()
        score = np.diff(graph.topology.along(direction).indptr).astype(float)
        while is_symmetric and left[-1] > _PATIENCE:
            if len(left) > _PATIENCE and left[-_PATIENCE] - left[-1] < _WORTH:
                break
            chosen = np.full(components.info["count"], -1, np.int32)
            _choose(labels, is_open, score, chosen)
            distances = _search(graph, weights, chosen[chosen >= 0])
            # A longer path than any yet has both its ends among the open vertices.
            ends = is_open if only_greatest else everyone
            _tighten(labels, distances, ends, np.zeros((len(chosen), 2)), low, high)
            is_open &= high > (low.max() if only_greatest else low) * _MET
            # Central vertices lower the upper bounds, and outlying ones raise the lower.
            score = high if len(left) % 2 else -low
            left.append(int(is_open.sum()))
            report(1 - left[-1] / n)
        sources = np.flatnonzero(is_open).astype(np.int32)
        low[sources] = summarize(graph, sources, direction, weights, report)[3]
    return low


def _search(graph: Graph, weights: Weights, sources: Vertices) -> Floats:
    both = graph.topology.both
    if weights.column is None:
        return traverse(both.rows, both.rows, np.sort(sources), np.inf, UNREACHED, silent)
    distances = np.full(graph.num_vertices, np.inf)
    distances[sources] = 0
    problem = (both.rows, weights.in_rows(both), distances, np.sort(sources))
    settle_distances(*problem, np.inf, UNREACHED, silent)
    return distances


@kernel
def _choose(labels: Array, is_open: Flags, score: Floats, chosen: Vertices) -> None:
    """Pick the open vertex with the best score in each component."""
    for v in range(len(labels)):
        if is_open[v] and (chosen[labels[v]] < 0 or score[v] > score[chosen[labels[v]]]):
            chosen[labels[v]] = v


@kernel
def _tighten(
    labels: Array, distances: Floats, ends: Flags, radii: Floats, low: Floats, high: Floats
) -> None:
    """Bound the farthest of all vertices from below, and the farthest of the `ends` from above."""
    for v in range(len(labels)):
        if distances[v] > radii[labels[v], 0]:
            radii[labels[v], 0] = distances[v]
        if ends[v] and distances[v] > radii[labels[v], 1]:
            radii[labels[v], 1] = distances[v]
    for v in range(len(labels)):
        distance = distances[v]
        if distance < np.inf:
            low[v] = max(low[v], distance, radii[labels[v], 0] - distance)
            high[v] = min(high[v], radii[labels[v], 1] + distance)
