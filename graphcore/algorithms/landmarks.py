"""Distances from every vertex to each of some landmarks."""

from typing import Any

from graphcore.algorithms.dispatch import algorithm
from graphcore.algorithms.distance_matrix import distance_matrix
from graphcore.graph.graph import Graph
from graphcore.graph.topology import opposite
from graphcore.graph.values import VertexValues, select
from graphcore.graph.weights import AUTO, WeightLike, resolve_lengths


@algorithm
def landmark_distances(
    graph: Graph,
    landmarks: Any,
    *,
    direction: str = "out",
    weight: WeightLike = AUTO,
    progress: bool = False,
) -> VertexValues:
    """Find the distance from every vertex to each landmark.

    Parameters
    ----------
    graph : Graph
    landmarks : id or ids
    direction : {"out", "in", "both"}
        Which way a path from a vertex to a landmark follows the edges.
    weight : str, array_like, expression or None
        As in `shortest_paths`. None counts hops.
    progress : bool
        Show a progress bar on stderr.

    Returns
    -------
    VertexValues
        A row for each vertex and a column for each landmark, ``inf`` where there is no path.
        ``info["landmarks"]`` lists them in order.

    Examples
    --------
    >>> g = gx.Graph.from_edges(["a", "b"], ["b", "c"])
    >>> gx.landmark_distances(g, ["c", "b"]).to_dict()
    {'a': [2.0, 1.0], 'b': [1.0, 0.0], 'c': [0.0, inf]}
    """
    keys = graph.index.keys(select(landmarks, graph.index, "landmark")).tolist()
    used = resolve_lengths(graph, weight).name
    distances = distance_matrix(
        graph, keys, direction=opposite(direction), weight=weight, progress=progress
    )
    return VertexValues.on(graph.index, distances.T, "distance", landmarks=keys, weight=used)
