"""Which tracker follows an algorithm with some options."""

import inspect
from collections.abc import Callable
from typing import Any

from graphcore.algorithms.bfs import bfs
from graphcore.algorithms.components import connected_components
from graphcore.algorithms.label_propagation import label_propagation
from graphcore.algorithms.leiden import leiden
from graphcore.algorithms.pagerank import pagerank
from graphcore.algorithms.shortest_paths import shortest_paths
from graphcore.algorithms.triangles import triangle_count
from graphcore.errors import InputTypeError
from graphcore.graph.graph import Graph
from graphcore.graph.weights import AUTO
from graphcore.streaming.trackers.base import Tracked
from graphcore.streaming.trackers.communities import Communities
from graphcore.streaming.trackers.components import Components
from graphcore.streaming.trackers.degrees import Degrees
from graphcore.streaming.trackers.pagerank import PageRank
from graphcore.streaming.trackers.paths import Paths
from graphcore.streaming.trackers.triangles import Triangles

# Each algorithm's tracker, and the options that it can follow.
_TRACKERS: dict[Any, tuple[type[Tracked], set[str]]] = {
    Graph.degrees: (Degrees, {"direction", "weight"}),
    connected_components: (Components, set()),
    bfs: (Paths, {"source", "direction"}),
    shortest_paths: (Paths, {"source", "direction", "weight"}),
    pagerank: (PageRank, {"damping", "tolerance", "seeds", "weight", "threshold"}),
    triangle_count: (Triangles, set()),
    label_propagation: (Communities, {"weight", "seed"}),
    leiden: (Communities, {"weight", "seed", "resolution", "iterations"}),
}


def tracker_for(
    algorithm: Callable[..., Any], arguments: tuple[Any, ...], options: dict[str, Any]
) -> Tracked:
    """Give an incremental tracker where there is one for these options."""
    if not callable(algorithm):
        raise InputTypeError(f"track takes a function such as gx.pagerank, not {algorithm!r:.60}")
    if algorithm not in _TRACKERS:
        return Tracked(lambda graph: algorithm(graph, *arguments, **options), {})
    tracker, followed = _TRACKERS[algorithm]
    # The tracker's own option, which the algorithm does not take.
    extra = {
        name: value for name, value in options.items() if name == "threshold" and name in followed
    }
    try:
        given = {name: value for name, value in options.items() if name not in extra}
        _, *bound = inspect.signature(algorithm).bind(None, *arguments, **given).arguments.items()
    except TypeError as error:
        raise InputTypeError(f"{algorithm.__name__}: {error}") from None
    named = {name: value for name, value in bound if value is not None or name == "weight"}
    weight = named.get("weight")
    if named.keys() <= followed and (weight is None or weight is AUTO or isinstance(weight, str)):
        return tracker(algorithm, named | extra)
    return Tracked(algorithm, named)
