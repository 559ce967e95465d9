"""Breadth-first search, on the push/pull frontier."""

import math
from typing import Any

from graphcore.algorithms.dispatch import algorithm
from graphcore.algorithms.distances import Distances, Search, locate_sources
from graphcore.arguments import real_number
from graphcore.graph.graph import Graph
from graphcore.graph.index import Key
from graphcore.graph.weights import Weights
from graphcore.kernels.frontier import UNREACHED
from graphcore.kernels.traversal import traverse
from graphcore.progress import progress_bar


@algorithm
def bfs(
    graph: Graph,
    source: Any,
    *,
    target: Key = None,
    cutoff: float | None = None,
    direction: str = "out",
    progress: bool = False,
) -> Distances:
    """Count the fewest edges from a source to each vertex. Weights are ignored.

    Parameters
    ----------
    graph : Graph
    source : id or ids
        With several, each vertex gets its distance from the nearest.
    target : id, optional
        Stop once this vertex is reached. Vertices that are farther away get ``inf``.
    cutoff : float, optional
        Stop after this many hops. Vertices that are farther away get ``inf``.
    direction : {"out", "in", "both"}
        Follow edges forwards, backwards or either way.
    progress : bool
        Show a progress bar on stderr.

    Returns
    -------
    Distances
        Hops as floats, ``inf`` where unreached, so that ``hops <= 2`` is safe.

    Examples
    --------
    >>> g = gx.Graph.from_edges([1, 2, 4], [2, 3, 3])
    >>> gx.bfs(g, 1).to_dict()
    {1: 0.0, 2: 1.0, 3: 2.0, 4: inf}
    >>> gx.bfs(g, 1, direction="both").path_to(4)
    [1, 2, 3, 4]
    """
    topology = graph.topology
    search = Search(topology, direction, Weights(None, None), locate_sources(graph, source))
    bound = math.inf if cutoff is None else real_number("cutoff", cutoff, 0)
    goal = UNREACHED if target is None else graph.index.locate(target, "target")
    rows, back = topology.along(direction).rows, topology.against(direction)
    with progress_bar(progress, "BFS") as report:
        # Pulling saves less than building the reverse rows for it would cost.
        reverse = back.rows if back.is_built else None
        hops = traverse(rows, reverse, search.sources, bound, goal, report)
    info = {"method": "bfs", "target": target, "cutoff": cutoff}
    return Distances.of(graph, search, hops, "hops", bound, goal, **info)
