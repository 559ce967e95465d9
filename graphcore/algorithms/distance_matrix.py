"""The distances from each of many sources."""

from typing import Annotated, Any, NamedTuple

import numpy as np
import polars as pl

from graphcore.algorithms.dispatch import Yields, algorithm
from graphcore.algorithms.many_sources import search_from_each, work_of_a_search
from graphcore.algorithms.shortest_paths import shortest_paths
from graphcore.arguments import check_room
from graphcore.graph.graph import Graph
from graphcore.graph.values import select
from graphcore.graph.weights import AUTO, WeightLike, resolve_lengths
from graphcore.kernels.arrays import Floats, Vertices
from graphcore.kernels.compile import functor
from graphcore.progress import progress_bar

# All threads share each search that covers this much, unless it can be one of 64 to a word.
_LARGE_SEARCH, _FEW_SOURCES = 1 << 18, 64


@algorithm
def distance_matrix(
    graph: Graph,
    sources: Any = None,
    targets: Any = None,
    *,
    direction: str = "out",
    weight: WeightLike = AUTO,
    progress: bool = False,
) -> Annotated[Floats, Yields("src", "dst", "distance")]:
    """Find the distance from each source to each target.

    Parameters
    ----------
    graph : Graph
    sources, targets : id or ids, optional
        By default every vertex, in the order of ``graph.ids``.
    direction : {"out", "in", "both"}
        Follow edges forwards, backwards or either way.
    weight : str, array_like, expression or None
        As in `shortest_paths`. None counts hops.
    progress : bool
        Show a progress bar on stderr.

    Returns
    -------
    ndarray
        A row for each source and a column for each target, in the order given, with ``inf``
        where there is no path.

    Examples
    --------
    >>> g = gx.Graph.from_edges(["a", "b"], ["b", "c"])
    >>> gx.distance_matrix(g, ["b", "a"]).tolist()
    [[inf, 0.0, 1.0], [0.0, 1.0, 2.0]]
    """
    weights = resolve_lengths(graph, weight)
    (starts, rows), (ends, columns) = (
        _distinct(graph, *own) for own in ((sources, "source"), (targets, "target"))
    )
    check_room("the matrix", 8 * len(starts) * len(ends), "pass fewer sources= or targets=")
    matrix = np.empty((len(starts), len(ends)))
    with progress_bar(progress, "Distances") as report:
        is_apart = weights.column is not None or len(starts) <= _FEW_SOURCES
        if weights.extremes[0] < 0 or (is_apart and work_of_a_search(graph) > _LARGE_SEARCH):
            for i, key in enumerate(graph.index.keys(starts).tolist()):
                found = shortest_paths(graph, key, direction=direction, weight=weight)
                matrix[i] = found if targets is None else np.asarray(found)[ends]
                report((i + 1) / len(starts))
        else:
            column_of = np.full(graph.num_vertices, -1, np.int32)
            column_of[ends] = np.arange(len(ends))
            matrix.fill(np.inf)
            recorder = _Matrix(matrix, column_of)
            search_from_each(graph, starts, direction, weights, recorder, report)
    as_given: Floats = matrix[rows][:, columns]
    return as_given


def as_pairs(graph: Graph, matrix: Floats, sources: Any, targets: Any) -> pl.DataFrame:
    """List the entries of a `distance_matrix` as ``src``, ``dst`` and ``distance``."""
    src, dst = (
        np.arange(graph.num_vertices) if own is None else select(own, graph.index)
        for own in (sources, targets)
    )
    pairs = graph.index.pairs(src.repeat(len(dst)), np.tile(dst, len(src)))
    return pairs.with_columns(distance=matrix.ravel())


def _distinct(graph: Graph, keys: Any, what: str) -> tuple[Vertices, Any]:
    """Give the distinct positions, and the index that repeats them as they were given."""
    if keys is None:
        return np.arange(graph.num_vertices, dtype=np.int32), slice(None)
    given = select(keys, graph.index, what).astype(np.int32)
    distinct, places = np.unique(given, return_inverse=True)
    return (given, slice(None)) if len(distinct) == len(given) else (distinct, places)


@functor
class _Matrix(NamedTuple):
    matrix: Floats
    column_of: Vertices

    def reach(self, i: int, v: int, distance: float) -> None:
        if self.column_of[v] >= 0:
            self.matrix[i, self.column_of[v]] = distance
