"""Whether a call is worth taking from NetworkX.

Loading the kernels and converting a graph are paid once. Calls are declined until NetworkX has
spent as much on that graph, so the choice is never more than twice as slow as the best one.
"""

import itertools
import sys
from collections.abc import Callable, Mapping
from typing import Any

import networkx as nx

from graphcore.networkx_backend.converted import Converted, memory_of

# From the arguments that were given, to the passes over the graph that NetworkX would make.
Cost = Callable[[Mapping[str, Any]], float]

# All are in the time that a search in NetworkX takes for one neighbour, about 0.1 microseconds.
_CALL, _LOADING, _CONVERTING = 10_000, 10_000_000, 2
# A search that reaches less of the graph than this is over before a result could be listed.
_REACH = 1 / 30


def is_worth_taking(graph: Any, passes: float) -> bool:
    """Tell whether to take a call, and remember the cost of one that is declined."""
    if not passes:
        return False
    memory = memory_of(graph)
    size = len(graph) + sum(len(row) for _, row in graph.adjacency())
    memory["declined"] = spent = memory.get("declined", 0) + passes * size
    unpaid = _CONVERTING * size * (not Converted.is_remembered(graph))
    unpaid += _LOADING * ("graphcore.graph.graph" not in sys.modules)
    return bool(passes * size > _CALL and spent > unpaid)


def whole(passes: float, *unless: str) -> Cost:
    """Cost a job on the whole graph. An argument named in `unless` makes it a local one."""
    return lambda given: passes * all(given.get(name) is None for name in unless)


def from_each(*unless: str) -> Cost:
    """Cost a search from every node, or from `k` of them."""
    return lambda given: whole(given.get("k") or len(given["G"]), *unless)(given)


def search(passes: float, *, backwards: bool = False) -> Cost:
    """Cost a search, which may reach little. Starting on it tells."""

    def cost(given: Mapping[str, Any]) -> float:
        graph, start = given["G"], given.get("source", given.get("target"))
        if start not in graph or given.get("cutoff") is not None:
            return 0
        steps = nx.bfs_edges(graph, start, backwards, backend="networkx")
        return passes * any(itertools.islice(steps, int(_REACH * len(graph)), None))

    return cost


# NetworkX looks at little of the graph, so these run only when the backend is named.
LOCAL = whole(0)
