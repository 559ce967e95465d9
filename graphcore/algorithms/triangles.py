"""Triangles at each vertex, and the clustering coefficient.

Vertices are ranked by degree and each edge is kept only at its lower end, so no row is longer
than about the square root of the edge count, and each triangle is found once. Ranks put the
hubs, which most rows point at, side by side in memory.
"""

import numpy as np

from graphcore.algorithms.dispatch import algorithm
from graphcore.graph.graph import Graph
from graphcore.graph.values import VertexValues
from graphcore.kernels.arrays import Array, Offsets, Vertices
from graphcore.kernels.compile import kernel
from graphcore.kernels.distinct import distinct_rows
from graphcore.kernels.grouping import Grouping
from graphcore.kernels.intrinsics import prefetch
from graphcore.kernels.numbering import take
from graphcore.kernels.rows import Rows, longest_row
from graphcore.kernels.threads import Share, claims, parallel, workers_for
from graphcore.progress import progress_bar

_GRAIN = 1 << 8
# Below this ratio of the largest degree to the mean, the given order is as good and more local.
_SKEW = 8


@algorithm
def triangle_count(graph: Graph, *, progress: bool = False) -> VertexValues:
    """Count the triangles at each vertex, ignoring direction, weights, loops and parallel edges.

    Parameters
    ----------
    graph : Graph
    progress : bool
        Show a progress bar on stderr.

    Returns
    -------
    VertexValues
        ``info["total"]`` is the number of triangles, a third of the sum.

    Examples
    --------
    >>> gx.triangle_count(gx.Graph.from_edges([1, 2, 3, 3], [2, 3, 1, 4])).to_dict()
    {1: 1, 2: 1, 3: 1, 4: 0}
    """
    totals = _links_among_neighbors(graph, directed=False, progress=progress)
    return VertexValues.on(graph.index, totals, "triangles", total=int(totals.sum()) // 3)


@algorithm
def clustering(graph: Graph, *, progress: bool = False) -> VertexValues:
    """Give the share of the pairs of a vertex's neighbours that an edge joins.

    It is 0 with fewer than two neighbours. A directed graph follows LDBC Graphalytics: neighbours
    lie in either direction, and each ordered pair counts. Weights, loops and parallel edges are
    ignored.

    Parameters
    ----------
    graph : Graph
    progress : bool
        Show a progress bar on stderr.

    Returns
    -------
    VertexValues
        ``info["transitivity"]`` is the same share over the pairs of all vertices together.

    Examples
    --------
    >>> g = gx.Graph.from_edges([1, 2, 3, 3], [2, 3, 1, 4], directed=False)
    >>> gx.clustering(g).round(2).to_dict()
    {1: 1.0, 2: 1.0, 3: 0.33, 4: 0.0}
    """
    links = _links_among_neighbors(graph, directed=graph.directed, progress=progress)
    rows = graph.topology.both.distinct
    degrees = rows.ends - rows.starts
    pairs = degrees * (degrees - 1) / (1 if graph.directed else 2)
    overall = float(links.sum() / max(pairs.sum(), 1))
    shares = links / np.maximum(pairs, 1)
    return VertexValues.on(graph.index, shares, "clustering", transitivity=overall)


def _links_among_neighbors(graph: Graph, *, directed: bool, progress: bool) -> Offsets:
    n, src, dst = graph.num_vertices, graph.topology.src, graph.topology.dst
    degrees, rank = np.diff(graph.topology.both.indptr), None
    if (most := int(degrees.max(initial=0))) * n > _SKEW * 2 * graph.num_edges:
        order = Grouping((most - degrees).clip(max=2**31 - 1).astype(np.int32), most + 1).order()
        rank = np.empty(n, np.int32)
        rank[order] = np.arange(n, dtype=np.int32)
        src, dst = take(rank, src), take(rank, dst)
    if rank is None and not directed:
        rows = distinct_rows(graph.topology.both.rows, only_lower=True)
    else:
        grouping = Grouping(np.maximum(src, dst), n)
        lower = grouping.arrange(np.minimum(src, dst))
        rows = distinct_rows(given := Rows(grouping.indptr[:-1], grouping.indptr[1:], lower))
    arcs = np.empty(len(src) if directed else 0, np.uint8)
    work = len(src) * max(1, (most if rank is None else longest_row(rows)) // 4)
    workers = workers_for(work)
    marks, counts = np.zeros((workers, n), np.int32), np.zeros((workers, n), np.int64)
    if directed:
        ways = grouping.arrange((src < dst).view(np.uint8) + np.uint8(1))
        job = (given, ways, rows, marks, arcs)
        parallel(_count_arcs, n, *job, grain=_GRAIN, work=len(src), workers=workers)
    with progress_bar(progress, "Triangles") as report:
        parallel(
            _count,
            n,
            *(rows, arcs if directed else None, marks, counts),
            grain=_GRAIN,
            work=work,
            workers=workers,
            report=report,
        )
    totals: Offsets = counts[0]
    for own in counts[1:]:
        totals += own
    return totals if rank is None else take(totals, rank)


@kernel
def _count_arcs(
    share: Share, given: Rows, ways: Array, rows: Rows, marks: Array, arcs: Array
) -> None:
    """Tell for each distinct neighbour whether edges run one way or two. `ways` has a bit each."""
    marked = marks[share.worker]
    for _, lo, hi in claims(share):
        for u in range(lo, hi):
            for slot in range(given.starts[u], given.ends[u]):
                marked[given.indices[slot]] |= ways[slot]
            for slot in range(rows.starts[u], rows.ends[u]):
                v = rows.indices[slot]
                arcs[slot], marked[v] = 1 + (marked[v] == 3), 0
            marked[u] = 0


@kernel
def _count(share: Share, rows: Rows, arcs: Array | None, marks: Vertices, counts: Offsets) -> None:
    """Credit each corner of each triangle with the arcs of the side that faces it.

    A neighbour's mark has the arcs to it in two bits, and above them what it has been credited.
    Every third corner is then handled alike, without a branch that could not be predicted.
    """
    marked, own = marks[share.worker], counts[share.worker]
    for _, lo, hi in claims(share):
        for u in range(lo, hi):
            start, end, at_u = rows.starts[u], rows.ends[u], 0
            if end - start < 2:
                continue
            for slot in range(start, end):
                marked[rows.indices[slot]] = 1 if arcs is None else arcs[slot]
                prefetch(rows.indices, rows.starts[rows.indices[slot]])
            for slot in range(start, end):
                v, at_v = rows.indices[slot], 0
                for other in range(rows.starts[v], rows.ends[v]):
                    mark = marked[rows.indices[other]]
                    at_v += mark & 3
                    if arcs is None:
                        marked[rows.indices[other]] = mark + 4 * (mark & 3)
                    else:
                        marked[rows.indices[other]] = mark + 4 * (mark > 0) * arcs[slot]
                        at_u += (mark > 0) * arcs[other]
                at_u += at_v if arcs is None else 0
                marked[v] += 4 * at_v
            own[u] += at_u
            for slot in range(start, end):
                v = rows.indices[slot]
                if at_u:
                    own[v] += marked[v] >> 2
                marked[v] = 0
