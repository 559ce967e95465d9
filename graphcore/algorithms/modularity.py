"""The modularity of a partition."""

from typing import Any

import numpy as np

from graphcore.algorithms.dispatch import algorithm
from graphcore.algorithms.partitions import complete_labels
from graphcore.arguments import real_number
from graphcore.graph.graph import Graph
from graphcore.graph.weights import AUTO, WeightLike, resolve_weights
from graphcore.kernels.arrays import Floats, Vertices
from graphcore.kernels.compile import kernel
from graphcore.kernels.numbering import take_codes
from graphcore.kernels.rows import weight_at


@algorithm
def modularity(
    graph: Graph, labels: Any, *, resolution: float = 1.0, weight: WeightLike = AUTO
) -> float:
    """Score a partition: the share of edge weight inside communities, less what chance gives.

    A directed graph uses the definition of Leicht and Newman, in which chance pairs out-degrees
    with in-degrees. Parallel edges add up, and a loop is inside its community. A graph without
    edge weight scores 0.

    Parameters
    ----------
    graph : Graph
    labels : array_like, dict, column name or VertexValues
        A community for every vertex, of any type. A list of sets of ids also works.
    resolution : float
        The factor on the share that chance gives.
    weight : str, array_like, expression or None
        By default the ``weight`` column, if there is one. Weights must not be negative.

    Examples
    --------
    >>> gx.modularity(gx.Graph.from_edges([1, 3], [2, 4], directed=False), ["a", "a", "b", "b"])
    0.5
    """
    resolution = real_number("resolution", resolution, 0)
    weights = resolve_weights(graph, weight, strengths=True)
    distinct, codes = complete_labels(graph, labels, "labels")
    sums = np.zeros((len(distinct), 2))
    src, dst = take_codes(codes, len(distinct), (graph.topology.src, graph.topology.dst))
    inside = _add_up_edges(src, dst, weights.values, sums)
    total = float(sums[:, 0].sum())
    if not total:
        return 0.0
    outward, inward = (sums / total).T
    chance = outward * inward if graph.directed else ((outward + inward) / 2) ** 2
    return inside / total - resolution * float(chance.sum())


@kernel
def _add_up_edges(src: Vertices, dst: Vertices, weights: Floats, sums: Floats) -> float:
    """Add up each community's outward and inward weight, and give the weight inside them."""
    inside = 0.0
    for edge in range(len(src)):
        weight = weight_at(weights, edge)
        sums[src[edge], 0] += weight
        sums[dst[edge], 1] += weight
        inside += weight if src[edge] == dst[edge] else 0.0
    return inside
