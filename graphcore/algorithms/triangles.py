"""Triangles at each vertex.

Vertices are ranked by degree and each edge is kept only at its lower end, so no row is longer
than about the square root of the edge count, and each triangle is found once. Ranks put the
hubs, which most rows point at, side by side in memory.
"""

import itertools

import numpy as np

from graphcore.algorithms.dispatch import algorithm
from graphcore.graph.graph import Graph
from graphcore.graph.values import VertexValues
from graphcore.kernels.arrays import Offsets, Vertices
from graphcore.kernels.compile import kernel
from graphcore.kernels.grouping import Grouping
from graphcore.kernels.numbering import take
from graphcore.kernels.rows import Rows, longest_row
from graphcore.kernels.threads import Share, claims, parallel, workers_for
from graphcore.progress import progress_bar

_GRAIN = 1 << 8
# Below this ratio of the largest degree to the mean, the given order is as good and more local.
_SKEW = 8
_STAGES = 16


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
    n, src, dst = graph.num_vertices, graph.topology.src, graph.topology.dst
    degrees, rank = np.diff(graph.topology.both.indptr), None
    if degrees.max(initial=0) * n > _SKEW * 2 * graph.num_edges:
        order = Grouping(
            (degrees.max() - degrees).clip(max=2**31 - 1).astype(np.int32), int(degrees.max()) + 1
        ).order()
        rank = np.empty(n, np.int32)
        rank[order] = np.arange(n, dtype=np.int32)
        src, dst = take(rank, src), take(rank, dst)
    grouping = Grouping(np.maximum(src, dst), n)
    rows = Rows(
        grouping.indptr[:-1], grouping.indptr[1:].copy(), grouping.arrange(np.minimum(src, dst))
    )
    workers = workers_for(len(src))
    marks, counts = np.zeros((workers, n), np.uint8), np.zeros((workers, n), np.int64)
    parallel(_drop_repeats, n, rows, marks, grain=_GRAIN, work=len(src), workers=workers)
    work = len(src) * max(1, longest_row(rows) // 4)
    with progress_bar(progress, "Triangles") as report:
        bounds = np.linspace(0, n, _STAGES + 1 if progress else 2, dtype=int).tolist()
        for first, last in itertools.pairwise(bounds):
            parallel(
                _count,
                last - first,
                first,
                rows,
                marks,
                counts,
                grain=_GRAIN,
                work=work,
                workers=workers,
            )
            report(last / max(n, 1))
    totals = counts.sum(axis=0)
    totals = totals if rank is None else take(totals, rank)
    return VertexValues.on(graph.index, totals, "triangles", total=int(totals.sum()) // 3)


@kernel
def _drop_repeats(share: Share, rows: Rows, marks: Vertices) -> None:
    marked = marks[share.worker]
    for _, lo, hi in claims(share):
        for u in range(lo, hi):
            end, marked[u] = rows.starts[u], 1
            for slot in range(rows.starts[u], rows.ends[u]):
                v = rows.indices[end] = rows.indices[slot]
                end, marked[v] = end + 1 - marked[v], 1
            rows.ends[u], marked[u] = end, 0
            for slot in range(rows.starts[u], end):
                marked[rows.indices[slot]] = 0


@kernel
def _count(share: Share, first: int, rows: Rows, marks: Vertices, counts: Offsets) -> None:
    marked, own = marks[share.worker], counts[share.worker]
    for _, lo, hi in claims(share):
        for u in range(first + lo, first + hi):
            start, end, at_u = rows.starts[u], rows.ends[u], 0
            if end - start < 2:
                continue
            for slot in range(start, end):
                marked[rows.indices[slot]] = 1
            for slot in range(start, end):
                v, at_v = rows.indices[slot], 0
                for other in range(rows.starts[v], rows.ends[v]):
                    w = rows.indices[other]
                    if marked[w]:
                        own[w] += 1
                        at_v += 1
                if at_v:
                    own[v] += at_v
                    at_u += at_v
            own[u] += at_u
            for slot in range(start, end):
                marked[rows.indices[slot]] = 0
