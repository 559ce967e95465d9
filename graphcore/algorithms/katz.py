"""Katz centrality: by its series or, where the matrix is symmetric, by conjugate gradients."""

import numpy as np

from graphcore.algorithms.dispatch import algorithm
from graphcore.algorithms.linear_operators import Product, sending
from graphcore.algorithms.spectral import checked_limits, has_cycle, solver_for
from graphcore.arguments import real_number
from graphcore.errors import ConvergenceError, InputError
from graphcore.graph.graph import Graph
from graphcore.graph.values import VertexValues
from graphcore.graph.weights import AUTO, WeightLike, resolve_weights
from graphcore.kernels.arrays import Floats
from graphcore.kernels.compile import kernel
from graphcore.kernels.vectors import dot

# With fewer edges than this for each vertex, the gradients' own passes cost more than they save.
_FEW_EDGES = 2


@algorithm
def katz_centrality(
    graph: Graph,
    *,
    alpha: float | None = None,
    tolerance: float = 1e-9,
    max_iterations: int = 5000,
    weight: WeightLike = AUTO,
) -> VertexValues:
    """Count the walks that end at each vertex, one of k edges as ``alpha ** k``, from k = 0.

    Parameters
    ----------
    graph : Graph
    alpha : float, optional
        It must be below one over the adjacency's greatest eigenvalue. The default is half of
        that, or 0.5 in a graph without cycles.
    tolerance : float
        A bound on the relative error of each score.
    max_iterations : int
        Raise `ConvergenceError` after so many products.
    weight : str, array_like, expression or None
        By default the ``weight`` column, if there is one. Weights must not be negative.

    Returns
    -------
    VertexValues
        ``info`` has the ``alpha`` and the ``iterations``.

    Examples
    --------
    >>> gx.katz_centrality(gx.Graph.from_edges([1, 2], [2, 3]), alpha=0.5).to_dict()
    {1: 1.0, 2: 1.5, 3: 1.75}
    """
    weights = resolve_weights(graph, weight, strengths=True)
    tolerance, limit = checked_limits(tolerance, max_iterations)
    product, ones = sending(graph, weights, "out"), np.ones(graph.num_vertices)

    def radius() -> float:
        return (
            solver_for(graph)(product, ones, 1e-9, limit)[0] if has_cycle(graph, weights) else 0.0
        )

    alpha = 0.5 / (radius() or 1) if alpha is None else real_number("alpha", alpha, 0)
    is_dense = not graph.directed and graph.num_edges > _FEW_EDGES * graph.num_vertices
    found = _by_gradients(product, ones, alpha, tolerance, limit) if is_dense else None
    if found := found or _by_series(product, ones, alpha, tolerance, limit):
        info = {"alpha": alpha, "iterations": found[1], "weight": weights.name}
        return VertexValues.on(graph.index, found[0], "katz", **info)
    if alpha * (greatest := radius()) >= 1 - 1e-9:
        raise InputError(f"alpha must be below {1 / greatest:.6g} on this graph, not {alpha:g}")
    raise ConvergenceError(
        f"the scores still grow after {limit:,} iterations; pass a smaller alpha"
    )


def _by_series(
    product: Product, ones: Floats, alpha: float, tolerance: float, limit: int
) -> tuple[Floats, int] | None:
    scores, term = ones.copy(), ones
    for iteration in range(1, limit + 1):
        term = product(term)
        term *= alpha
        scores += term
        # What is missing grows from this term as the scores grow from a vector of ones.
        if (most := term.max(initial=0)) <= tolerance:
            return scores, iteration
        if not most < 1e200:
            break
    return None


def _by_gradients(
    product: Product, ones: Floats, alpha: float, tolerance: float, limit: int
) -> tuple[Floats, int] | None:
    """Solve by conjugate gradients. The residual bounds the error, as the series' term does."""
    scores, residual, way, square = np.zeros_like(ones), ones.copy(), ones.copy(), float(len(ones))
    for iteration in range(1, limit + 1):
        square, unsettled = _descend(scores, residual, way, product(way), alpha, square, tolerance)
        if not square >= 0:
            break
        if not unsettled:
            # Only if the series converges are all the scores positive.
            return (scores, iteration) if scores.min(initial=1) > 0 else None
    return None


@kernel
def _descend(
    scores: Floats,
    residual: Floats,
    way: Floats,
    sent: Floats,
    alpha: float,
    square: float,
    tolerance: float,
) -> tuple[float, int]:
    """Take a step. Give the residual's square, or -1, and its entries beyond the tolerance."""
    curvature, unsettled = dot(way, way) - alpha * dot(way, sent), 0
    if not curvature > 0:
        return -1.0, 0
    step = square / curvature
    for v in range(len(scores)):
        scores[v] += step * way[v]
        residual[v] -= step * (way[v] - alpha * sent[v])
        unsettled += not abs(residual[v]) <= tolerance
    new_square = dot(residual, residual)
    kept = new_square / square
    for v in range(len(scores)):
        way[v] = residual[v] + kept * way[v]
    return new_square, unsettled
