"""Weighted shortest paths: checks the question, and picks the method that its weights allow."""

import math
from typing import Any

import numpy as np

from graphcore.algorithms.bellman_ford import bellman_ford
from graphcore.algorithms.bfs import bfs
from graphcore.algorithms.dispatch import algorithm
from graphcore.algorithms.distances import Distances, Search, locate_sources
from graphcore.arguments import real_number
from graphcore.errors import InputError, NegativeCycleError
from graphcore.graph.graph import Graph
from graphcore.graph.index import Key
from graphcore.graph.weights import AUTO, WeightLike, resolve_weights
from graphcore.kernels.frontier import UNREACHED
from graphcore.kernels.stepping import settle_distances
from graphcore.progress import progress_bar

_CYCLE_IDS_SHOWN = 12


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
    weights = resolve_weights(graph, weight)
    if weights.column is None:
        if weight is AUTO:
            _refuse_to_guess(graph)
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
                raise _cycle_error(
                    graph.index.keys(cycle[::-1] if direction == "in" else cycle).tolist()
                )
        else:
            settle_distances(*problem, bound, goal, report)
    method = "bellman-ford" if negative else "delta-stepping"
    info = {"method": method, "target": target, "cutoff": cutoff}
    return Distances.of(graph, search, reached, "distance", bound, goal, **info)


def _refuse_to_guess(graph: Graph) -> None:
    tables = graph.edge_properties.tables
    numeric = {
        name: 0 for table in tables for name, kind in table.schema.items() if kind.is_numeric()
    }
    if numeric:
        raise InputError(
            f"there is no 'weight' column, but there are numeric edge columns: "
            f"{', '.join(map(repr, numeric))}; pass weight={next(iter(numeric))!r} to use one "
            "as the length, or weight=None to count hops"
        )


def _cycle_error(cycle: list[Key]) -> NegativeCycleError:
    shown = [repr(key) for key in cycle[:_CYCLE_IDS_SHOWN]]
    if len(cycle) > _CYCLE_IDS_SHOWN:
        shown.append(f"... ({len(cycle) - 1:,} edges)")
    message = f"the cycle {' -> '.join(shown)} has negative weight, so no path is shortest"
    return NegativeCycleError(message, cycle)
