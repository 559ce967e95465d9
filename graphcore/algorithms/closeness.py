"""Centrality by the distances to all other vertices."""

import numpy as np

from graphcore.algorithms.dispatch import algorithm
from graphcore.algorithms.many_sources import summarize
from graphcore.graph.graph import Graph
from graphcore.graph.values import VertexValues
from graphcore.graph.weights import AUTO, WeightLike, resolve_lengths
from graphcore.kernels.arrays import Floats
from graphcore.progress import progress_bar


@algorithm
def closeness(
    graph: Graph, *, direction: str = "out", weight: WeightLike = AUTO, progress: bool = False
) -> VertexValues:
    """Give one over the mean distance to the vertices reached, times the share that is reached.

    The share (Wasserman and Faust) keeps a vertex in a small component from looking central.

    Parameters
    ----------
    graph : Graph
    direction : {"out", "in", "both"}
        Which way paths from the vertex follow the edges. NetworkX uses ``"in"``.
    weight : str, array_like, expression or None
        Positive lengths, found as in `shortest_paths`. None counts hops.
    progress : bool
        Show a progress bar on stderr.

    Examples
    --------
    >>> gx.closeness(gx.Graph.from_edges([1, 2], [2, 3], directed=False)).round(2).to_dict()
    {1: 0.67, 2: 1.0, 3: 0.67}
    """
    (reached, total, _, _), used = _from_all(graph, direction, weight, progress)
    scores = (reached - 1) ** 2 / np.where(total > 0, total, 1) / max(graph.num_vertices - 1, 1)
    return VertexValues.on(graph.index, scores, "closeness", weight=used)


@algorithm
def harmonic_centrality(
    graph: Graph, *, direction: str = "out", weight: WeightLike = AUTO, progress: bool = False
) -> VertexValues:
    """Add up one over the distance to each other vertex. The arguments are those of `closeness`.

    Examples
    --------
    >>> gx.harmonic_centrality(gx.Graph.from_edges([1, 2], [2, 3])).to_dict()
    {1: 1.5, 2: 1.0, 3: 0.0}
    """
    (_, _, inverses, _), used = _from_all(graph, direction, weight, progress)
    return VertexValues.on(graph.index, inverses.copy(), "harmonic", weight=used)


def _from_all(
    graph: Graph, direction: str, weight: WeightLike, progress: bool
) -> tuple[Floats, str | None]:
    weights = resolve_lengths(graph, weight, sign="positive")
    sources = np.arange(graph.num_vertices, dtype=np.int32)
    with progress_bar(progress, "Distances") as report:
        return summarize(graph, sources, direction, weights, report), weights.name
