"""Betweenness by Brandes' method, with the sources shared among the threads.

A search records the edges that lie on shortest paths, and the two passes that follow read only
those. Totals are kept in fixed point, so they do not depend on which thread took which source.
"""

import math
from typing import Annotated, Any, NamedTuple

import numpy as np
import polars as pl

from graphcore.algorithms.dispatch import Yields, algorithm
from graphcore.algorithms.distances import locate_sources
from graphcore.algorithms.many_sources import work_of_a_search
from graphcore.arguments import flag, whole_number
from graphcore.errors import InputError
from graphcore.graph.graph import Graph
from graphcore.graph.values import VertexValues
from graphcore.graph.weights import AUTO, WeightLike, resolve_lengths
from graphcore.kernels.arrays import MAX_VERTICES, Array, Floats, Offsets, Vertices, edge_id_type
from graphcore.kernels.compile import inline, kernel
from graphcore.kernels.dijkstra import Searches, empty_searches, forget, search
from graphcore.kernels.rows import UNWEIGHTED, Rows, prefetch_rows
from graphcore.kernels.threads import Share, claims, parallel, workers_for
from graphcore.progress import progress_bar

_FAR = MAX_VERTICES
# Lengths as close as this are equal, so that 0.1 + 0.2 ties with 0.3.
_TIE = 1 + 1e-12
# Beyond this many paths, as in a large grid, they are counted by their logarithms.
_MANY_PATHS = 1e280


@algorithm
def betweenness(
    graph: Graph,
    *,
    samples: int | None = None,
    sources: Any = None,
    normalized: bool = False,
    weight: WeightLike = AUTO,
    seed: int = 0,
    progress: bool = False,
) -> VertexValues:
    """Add up, over all pairs of other vertices, the share of their shortest paths through each.

    An undirected graph counts each pair once. Parallel edges make separate paths.

    Parameters
    ----------
    graph : Graph
    samples : int, optional
        Estimate from so many random sources, scaled up to all. Each source costs one search.
    sources : id or ids, optional
        Count only the paths that start at these. An undirected path counts half for each end.
    normalized : bool
        Divide by the number of pairs, which gives a share from 0 to 1.
    weight : str, array_like, expression or None
        Positive lengths, found as in `shortest_paths`. None counts hops.
    seed : int
        For the samples.
    progress : bool
        Show a progress bar on stderr.

    Examples
    --------
    >>> g = gx.Graph.from_edges([1, 1, 2, 3], [2, 3, 4, 4])
    >>> gx.betweenness(g).to_dict()
    {1: 0.0, 2: 0.5, 3: 0.5, 4: 0.0}
    """
    chosen, scale = _sources(graph, samples, sources, seed)
    if flag("normalized", normalized):
        scale *= (2 - graph.directed) / max((graph.num_vertices - 1) * (graph.num_vertices - 2), 1)
    totals, used = flows(graph, chosen, weight, by_edge=False, progress=progress)
    return VertexValues.on(graph.index, totals * scale, "betweenness", weight=used)


@algorithm
def edge_betweenness(
    graph: Graph,
    *,
    samples: int | None = None,
    sources: Any = None,
    normalized: bool = False,
    weight: WeightLike = AUTO,
    seed: int = 0,
    progress: bool = False,
) -> Annotated[pl.DataFrame, Yields("src", "dst", "betweenness")]:
    """Add up the share of each pair's shortest paths along each edge, as `betweenness` does.

    Returns
    -------
    DataFrame
        ``src``, ``dst`` and ``betweenness``, in edge order.

    Examples
    --------
    >>> gx.edge_betweenness(gx.Graph.from_edges([1, 2], [2, 3])).rows()
    [(1, 2, 2.0), (2, 3, 2.0)]
    """
    chosen, scale = _sources(graph, samples, sources, seed)
    if flag("normalized", normalized):
        scale *= (2 - graph.directed) / max(graph.num_vertices * (graph.num_vertices - 1), 1)
    totals, _ = flows(graph, chosen, weight, by_edge=True, progress=progress)
    return graph.parts.edge_keys().with_columns(betweenness=pl.Series(totals * scale))


def _sources(graph: Graph, samples: int | None, sources: Any, seed: int) -> tuple[Vertices, float]:
    """Give the sources, and what their totals must be multiplied by."""
    n, scale = graph.num_vertices, 1.0 if graph.directed else 0.5
    if sources is not None:
        if samples is not None:
            raise InputError("pass either samples= (how many) or sources= (which ids), not both")
        return locate_sources(graph, sources), scale
    if samples is None or whole_number("samples", samples, 1) >= n:
        return np.arange(n, dtype=np.int32), scale
    drawn = np.random.default_rng(whole_number("seed", seed)).choice(n, samples, replace=False)
    return np.sort(drawn).astype(np.int32), scale * n / samples


class _Paths(NamedTuple):
    """One source's shortest paths: ``order[i]`` goes on by ``slots[bounds[i]:bounds[i + 1]]``.

    `ranks` holds depths, or with weights the places in `order`. `counts` holds a vertex's number
    of paths, and then the flow that each path into it carries.
    """

    order: Vertices
    bounds: Offsets
    slots: Array
    ranks: Vertices
    counts: Floats


def flows(
    graph: Graph,
    sources: Vertices,
    weight: WeightLike,
    *,
    by_edge: bool,
    tie: float = _TIE,
    progress: bool = False,
) -> tuple[Floats, str | None]:
    """Add up what the paths from some sources carry, and name the weight that was used."""
    weights = resolve_lengths(graph, weight, sign="positive")
    n, rows, lengths = graph.num_vertices, graph.csr.rows, weights.in_rows(graph.csr)
    work, slots = len(sources) * work_of_a_search(graph), len(rows.indices)
    workers = min(workers_for(work), max(len(sources), 1))
    searches = empty_searches(workers, n if len(lengths) else 0)
    paths = _Paths(
        searches.order if len(lengths) else np.empty((workers, n), np.int32),
        np.zeros((workers, n + 1), np.int64),
        np.empty((workers, slots + 1), edge_id_type(slots)),
        np.full((workers, n), _FAR, np.int32),
        np.zeros((workers, n)),
    )
    # Whole numbers, and fractions in a unit at which those of all sources fit in a word.
    totals = np.zeros((workers, slots if by_edge else n, 2), np.int64)
    unit = 2.0 ** (62 - len(sources).bit_length())
    with progress_bar(progress, "Betweenness") as report:
        job = (rows, lengths, tie, sources, searches, paths, by_edge, unit, totals)
        parallel(_add_flows, len(sources), *job, grain=1, work=work, workers=workers, report=report)
    whole, fraction = totals.sum(axis=0).T
    sums: Any = whole + fraction / unit
    sums = np.bincount(graph.csr.edge_ids, sums, graph.num_edges) if by_edge else sums
    return sums, weights.name


@kernel
def _add_flows(
    share: Share,
    rows: Rows,
    lengths: Floats,
    tie: float,
    sources: Vertices,
    searches: Searches,
    scratch: _Paths,
    by_edge: bool,
    unit: float,
    totals: Offsets,
) -> None:
    w = share.worker
    paths = _Paths(
        scratch.order[w], scratch.bounds[w], scratch.slots[w], scratch.ranks[w], scratch.counts[w]
    )
    for i, _, _ in claims(share):
        if len(lengths):
            size = search(rows, lengths, sources[i], searches, w)
            _record_by_length(rows, lengths, tie, searches.distances[w], paths, size)
            forget(searches, w, size)
        else:
            size = _record_by_depth(rows, sources[i], paths)
        if _count(rows, paths, size) < _MANY_PATHS:
            _send_back(rows, paths, size, by_edge, unit, totals[w])
        else:
            _count_logarithms(rows, paths, size)
            _send_back_logarithms(rows, paths, size, by_edge, unit, totals[w])
        for j in range(size):
            paths.ranks[paths.order[j]], paths.counts[paths.order[j]] = _FAR, 0.0


@inline
def _record_by_depth(rows: Rows, source: int, paths: _Paths) -> int:
    paths.order[0], paths.ranks[source], head, size, end = source, 0, 0, 1, 0
    while head < size:
        prefetch_rows(rows, UNWEIGHTED, paths.order, head, size)
        u, start = paths.order[head], end
        depth = paths.ranks[u] + 1
        for slot in range(rows.starts[u], rows.ends[u]):
            paths.slots[end] = slot
            end += paths.ranks[rows.indices[slot]] >= depth
        for k in range(start, end):
            v = rows.indices[paths.slots[k]]
            if paths.ranks[v] == _FAR:
                paths.order[size], paths.ranks[v], size = v, depth, size + 1
        head += 1
        paths.bounds[head] = end
    return size


@inline
def _record_by_length(
    rows: Rows, lengths: Floats, tie: float, distances: Floats, paths: _Paths, size: int
) -> None:
    end = 0
    for i in range(size):
        u = paths.order[i]
        paths.ranks[u] = i
        for slot in range(rows.starts[u], rows.ends[u]):
            v = rows.indices[slot]
            if distances[u] + lengths[slot] <= distances[v] * tie and paths.ranks[v] == _FAR:
                paths.slots[end], end = slot, end + 1
        paths.bounds[i + 1] = end


@inline
def _count(rows: Rows, paths: _Paths, size: int) -> float:
    """Count the shortest paths to each vertex, and give the most."""
    most = paths.counts[paths.order[0]] = 1.0
    for i in range(size):
        count = paths.counts[paths.order[i]]
        most = max(most, count)
        for k in range(paths.bounds[i], paths.bounds[i + 1]):
            paths.counts[rows.indices[paths.slots[k]]] += count
    return most


@inline
def _send_back(
    rows: Rows, paths: _Paths, size: int, by_edge: bool, unit: float, totals: Offsets
) -> None:
    for i in range(size - 1, -1, -1):
        u, onward = paths.order[i], 0.0
        count = paths.counts[u]
        for k in range(paths.bounds[i], paths.bounds[i + 1]):
            flow = paths.counts[rows.indices[paths.slots[k]]]
            onward += flow
            if by_edge:
                _add(totals, paths.slots[k], count * flow, unit)
        paths.counts[u] = onward + 1 / count
        if onward and i and not by_edge:
            _add(totals, u, count * onward, unit)


@inline
def _count_logarithms(rows: Rows, paths: _Paths, size: int) -> None:
    for i in range(size):
        paths.counts[paths.order[i]] = -np.inf if i else 0.0
    for i in range(size):
        for k in range(paths.bounds[i], paths.bounds[i + 1]):
            v = rows.indices[paths.slots[k]]
            paths.counts[v] = np.logaddexp(paths.counts[v], paths.counts[paths.order[i]])


@inline
def _send_back_logarithms(
    rows: Rows, paths: _Paths, size: int, by_edge: bool, unit: float, totals: Offsets
) -> None:
    for i in range(size - 1, -1, -1):
        u, through = paths.order[i], 0.0
        for k in range(paths.bounds[i], paths.bounds[i + 1]):
            flow = math.exp(paths.counts[u] + paths.counts[rows.indices[paths.slots[k]]])
            through += flow
            if by_edge:
                _add(totals, paths.slots[k], flow, unit)
        paths.counts[u] = math.log1p(through) - paths.counts[u]
        if i and not by_edge:
            _add(totals, u, through, unit)


@inline
def _add(totals: Offsets, i: int, amount: float, unit: float) -> None:
    whole = int(amount)
    totals[i, 0] += whole
    totals[i, 1] += int((amount - whole) * unit)
