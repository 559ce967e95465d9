"""Weighted shortest paths: checks the question, and picks the method that its weights allow."""

import math
from typing import Any

import numpy as np

from graphcore.algorithms.bellman_ford import bellman_ford
from graphcore.algorithms.bfs import bfs
from graphcore.algorithms.dispatch import algorithm
from graphcore.algorithms.distances import Distances, Search, locate_sources
from graphcore.arguments import real_number
from graphcore.errors import NegativeCycleError
from graphcore.graph.graph import Graph
from graphcore.graph.index import Key
from graphcore.graph.weights import AUTO, WeightLike, resolve_lengths
from graphcore.kernels.frontier import UNREACHED
from graphcore.kernels.stepping import settle_distances
from graphcore.progress import progress_bar


@algorithm
def shortest_paths(
    graph: Graph,
    source: Any,
    *,
    target: Key = None,
    cutoff: float | None = None,
    direction: str = "out",
    weight: WeightLike = AUTO,
    progress: bool = False,
) -> Distances:
    """Find the least total weight from a source to each vertex.

    Of parallel edges the lightest counts. Weights may be zero or negative, and an infinite
    weight closes its edge. A negative undirected edge is a negative cycle, since a path can
    cross it back and forth.

    Parameters
    ----------
    graph : Graph
    source : id or ids
        With several, each vertex gets its distance from the nearest.
    target : id, optional
        Stop once this vertex is settled. Vertices that are farther away get ``inf``.
    cutoff : float, optional
        Stop at this distance. Vertices that are farther away get ``inf``.
    direction : {"out", "in", "both"}
        Follow edges forwards, backwards or either way.
    weight : str, array_like, expression or None
        By default the ``weight`` column. A graph without one, but with other numeric edge
        columns, must be told which to use. None counts hops.
    progress : bool
        Show a progress bar on stderr.

    Returns
    -------
    Distances
        ``inf`` where unreached. ``path_to`` gives the paths.

    Raises
    ------
    NegativeCycleError
        If a source can reach a cycle of negative weight. Its ``cycle`` lists the ids.

    Examples
    --------
    >>> g = gx.Graph.from_edges(["s", "s", "b"], ["a", "b", "a"], weight=[2, 3, -2])
    >>> distance = gx.shortest_paths(g, "s")
    >>> distance.to_dict(), distance.path_to("a")
    ({'a': 1.0, 'b': 3.0, 's': 0.0}, ['s', 'b', 'a'])
    """
    weights = resolve_lengths(graph, weight)
    if weights.column is None:
        hops = bfs(
            graph, source, target=target, cutoff=cutoff, direction=direction, progress=progress
        )
        hops.name = "distance"
        return hops

    negative = weights.extremes[0] < 0
    lowest = -math.inf if negative else 0
    bound = math.inf if cutoff is None else real_number("cutoff", cutoff, lowest)
    goal = UNREACHED if target is None else graph.index.locate(target, "target")
    search = Search(graph.topology, direction, weights, locate_sources(graph, source))
    adjacency = graph.topology.along(direction)
    reached = np.full(graph.num_vertices, np.inf)
    reached[search.sources] = 0
    problem = (adjacency.rows, weights.in_rows(adjacency), reached, search.sources)
    with progress_bar(progress, "Shortest paths") as report:
        if negative:
            cycle = bellman_ford(*problem, report)
            if len(cycle):
                keys = graph.index.keys(cycle[::-1] if direction == "in" else cycle).tolist()
                raise NegativeCycleError.along(keys, "has negative weight, so no path is shortest")
        else:
            settle_distances(*problem, bound, goal, report)
    method = "bellman-ford" if negative else "delta-stepping"
    info = {"method": method, "target": target, "cutoff": cutoff}
    return Distances.of(graph, search, reached, "distance", bound, goal, **info)
