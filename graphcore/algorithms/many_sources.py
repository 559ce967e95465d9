"""What the algorithms that search from many sources share."""

from typing import NamedTuple

import numpy as np

from graphcore.algorithms.components import connected_components
from graphcore.graph.graph import Graph
from graphcore.graph.weights import Weights
from graphcore.kernels.arrays import Floats, Vertices
from graphcore.kernels.compile import functor
from graphcore.kernels.sweeps import Recorder, sweep
from graphcore.kernels.threads import WORK_BETWEEN_SIGNALS
from graphcore.progress import Report


def work_of_a_search(graph: Graph) -> int:
    """Bound the vertices and edges that a search from one source touches."""
    whole = graph.num_vertices + graph.num_edges
    if whole * graph.num_vertices < WORK_BETWEEN_SIGNALS:
        return whole
    components = np.asarray(connected_components(graph))
    return int(np.bincount(components, np.diff(graph.csr.indptr) + 1).max())


def search_from_each(
    graph: Graph,
    sources: Vertices,
    direction: str,
    weights: Weights,
    recorder: Recorder,
    report: Report,
) -> None:
    """Tell a recorder of the distances from each of some distinct sources."""
    adjacency = graph.topology.along(direction)
    edges = (adjacency.rows, weights.in_rows(adjacency))
    sweep(*edges, sources, recorder, work_of_a_search(graph), report)


@functor
class _Summaries(NamedTuple):
    table: Floats

    def reach(self, i: int, v: int, distance: float) -> None:
        self.table[i, 0] += 1
        self.table[i, 1] += distance
        self.table[i, 2] += 1 / distance if distance else 0.0
        self.table[i, 3] = distance


def summarize(
    graph: Graph, sources: Vertices, direction: str, weights: Weights, report: Report
) -> Floats:
    """Give four arrays by source: the count, sum, sum of inverses and greatest of its distances."""
    summaries = _Summaries(np.zeros((len(sources), 4)))
    search_from_each(graph, sources, direction, weights, summaries, report)
    return np.ascontiguousarray(summaries.table.T)
