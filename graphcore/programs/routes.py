"""Which way messages travel, and which edges carry one."""

from collections.abc import Callable
from typing import Any, NamedTuple

from graphcore.graph.graph import Graph
from graphcore.graph.topology import opposite
from graphcore.kernels.adjacency import Adjacency
from graphcore.programs.binding import check_callable

# Whose being active makes an edge send. The first two are seen from the route.
SENDER, RECEIVER, EITHER, BOTH = range(4)


class Route(NamedTuple):
    """Messages go from each row of `forward` to its entries. `backward` has the same edges.

    If `swapped`, the function sees the receiver as ``t.src``.
    """

    function: Callable[[Any], Any]
    forward: Adjacency
    backward: Adjacency
    swapped: bool
    trigger: int


def plan_routes(
    graph: Graph, functions: dict[str, Any], direction: str, trigger: str
) -> list[Route]:
    """Give the routes of a function toward ``t.dst`` and of one toward ``t.src``."""
    routes, topology = [], graph.topology
    for swapped, (name, function) in enumerate(functions.items()):
        if function is not None:
            check_callable(function, name)
            way = opposite(direction) if swapped else direction
            ends = ("dst", "src") if swapped else ("src", "dst")
            code = (*ends, "either", "both").index(trigger)
            routes.append(
                Route(function, topology.along(way), topology.against(way), bool(swapped), code)
            )
    return routes
