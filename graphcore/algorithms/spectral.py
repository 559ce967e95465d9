"""Centralities in which a vertex matters as much as those that point at it."""

from collections.abc import Callable
from typing import Annotated, NamedTuple

import numpy as np

from graphcore.algorithms.dispatch import Yields, algorithm
from graphcore.algorithms.linear_operators import both_ways, sending
from graphcore.algorithms.perron import leading, leading_symmetric
from graphcore.algorithms.strong_components import strongly_connected_components
from graphcore.arguments import real_number, whole_number
from graphcore.errors import InputError
from graphcore.graph.graph import Graph
from graphcore.graph.values import VertexValues
from graphcore.graph.weights import AUTO, WeightLike, Weights, resolve_weights
from graphcore.kernels.arrays import Floats


@algorithm
def eigenvector_centrality(
    graph: Graph, *, tolerance: float = 1e-9, max_iterations: int = 5000, weight: WeightLike = AUTO
) -> VertexValues:
    """Score each vertex in proportion to the scores of those with edges to it.

    The scores have Euclidean length 1. Components other than the densest get 0, so take
    `pagerank` or `katz_centrality` for a graph in pieces.

    Parameters
    ----------
    graph : Graph
    tolerance : float
        A bound on the residual, relative to the eigenvalue.
    max_iterations : int
        Raise `ConvergenceError` after so many products.
    weight : str, array_like, expression or None
        By default the ``weight`` column, if there is one. Weights must not be negative.

    Returns
    -------
    VertexValues
        ``info`` has the ``eigenvalue`` and the ``iterations``.

    Examples
    --------
    >>> g = gx.Graph.from_edges([1, 2], [2, 3], directed=False)
    >>> gx.eigenvector_centrality(g).round(3).to_dict()
    {1: 0.5, 2: 0.707, 3: 0.5}
    """
    weights = resolve_weights(graph, weight, strengths=True)
    limits = checked_limits(tolerance, max_iterations)
    if not has_cycle(graph, weights):
        raise InputError(
            "eigenvector centrality needs an undirected edge or a cycle; "
            "use pagerank or katz_centrality"
        )
    product = sending(graph, weights, "out")
    value, scores, iterations = solver_for(graph)(product, np.ones(graph.num_vertices), *limits)
    info = {"eigenvalue": value, "iterations": iterations, "weight": weights.name}
    return VertexValues.on(graph.index, scores, "eigenvector", **info)


class Hits(NamedTuple):
    """The two scores of `hits`."""

    hubs: VertexValues
    authorities: VertexValues


@algorithm
def hits(
    graph: Graph, *, tolerance: float = 1e-9, max_iterations: int = 5000, weight: WeightLike = AUTO
) -> Annotated[Hits, Yields("id", "hub", "authority")]:
    """Score hubs, which point at good authorities, and authorities, at which good hubs point.

    Each kind sums to 1, or is all 0 without edges. The arguments are those of
    `eigenvector_centrality`.

    Examples
    --------
    >>> hubs, authorities = gx.hits(gx.Graph.from_edges([1, 2], [3, 3]))
    >>> hubs.to_dict(), authorities.to_dict()
    ({1: 0.5, 2: 0.5, 3: 0.0}, {1: 0.0, 2: 0.0, 3: 1.0})
    """
    weights = resolve_weights(graph, weight, strengths=True)
    limits = checked_limits(tolerance, max_iterations)
    backward, forward = both_ways(graph, weights)
    authorities, iterations = forward(np.ones(graph.num_vertices)), 0
    if authorities.any():
        _, authorities, iterations = leading_symmetric(
            lambda x: forward(backward(x)), authorities, *limits
        )
    info = {"iterations": iterations, "weight": weights.name}
    return Hits(
        *(
            VertexValues.on(graph.index, scores / (scores.sum() or 1), name, **info)
            for name, scores in (("hub", backward(authorities)), ("authority", authorities))
        )
    )


def solver_for(graph: Graph) -> Callable[..., tuple[float, Floats, int]]:
    """Choose the method that finds the leading eigenvector of a graph."""
    return leading if graph.directed else leading_symmetric


def checked_limits(tolerance: float, max_iterations: int) -> tuple[float, int]:
    """Check the two arguments that end an iteration."""
    return (
        real_number("tolerance", tolerance, 1e-15, 1),
        whole_number("max_iterations", max_iterations, 1),
    )


def has_cycle(graph: Graph, weights: Weights) -> bool:
    """Tell whether the greatest eigenvalue is above 0."""
    if not weights.extremes[0]:
        graph = graph.filter_edges(weights.values > 0)
    if not graph.directed:
        return graph.num_edges > 0
    count = strongly_connected_components(graph).info["count"]
    return count < graph.num_vertices or bool((graph.topology.src == graph.topology.dst).any())
