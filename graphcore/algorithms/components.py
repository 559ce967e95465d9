"""Connected components by Afforest (Sutton, Ben-Nun and Barak, 2018).

Linking each vertex to just two neighbours already forms most of the largest component. Edges
inside it can then be skipped, and in most graphs those are nearly all of them. The first link
needs no search: a vertex takes the lowest of a few neighbours as its parent.
"""

import numpy as np

from graphcore.algorithms.dispatch import algorithm
from graphcore.graph.graph import Graph
from graphcore.graph.values import VertexValues
from graphcore.kernels.arrays import Bitmap, Vertices, empty_bitmap
from graphcore.kernels.bitmaps import has_bit
from graphcore.kernels.compile import kernel
from graphcore.kernels.intrinsics import prefetch
from graphcore.kernels.rows import Rows
from graphcore.kernels.threads import Share, claims, parallel
from graphcore.kernels.union_find import find_root, link, number_sets
from graphcore.progress import progress_bar

_COMPARED_NEIGHBORS = 4
_SAMPLED_VERTICES = 255
# A multiple of 64, so that each word of a bitmap belongs to one thread.
_GRAIN = 1 << 13
_LOOKAHEAD = 16


@algorithm
def connected_components(graph: Graph, *, progress: bool = False) -> VertexValues:
    """Label each vertex with its connected component, ignoring direction and weights.

    Parameters
    ----------
    graph : Graph
    progress : bool
        Show a progress bar on stderr.

    Returns
    -------
    VertexValues
        Integers from 0, numbered by first member. ``info["count"]`` is how many there are.

    Examples
    --------
    >>> gx.connected_components(gx.Graph.from_edges(["a", "d"], ["c", "b"])).to_dict()
    {'a': 0, 'b': 1, 'c': 0, 'd': 1}
    """
    n, rows = graph.num_vertices, graph.csr.rows
    parent, in_largest = np.empty(n, np.int32), empty_bitmap(n)
    with progress_bar(progress, "Components") as report:
        parallel(_hook, n, rows, parent, grain=_GRAIN)
        parallel(_link_last, n, rows, parent, grain=_GRAIN, work=4 * n)
        report(0.5)
        if n:
            parallel(_mark_set, n, parent, _commonest_root(parent), in_largest, grain=_GRAIN)
        rest = (rows, graph.directed, in_largest, parent)
        parallel(_link_rest, n, *rest, grain=_GRAIN, work=n + len(rows.indices))
        count = number_sets(parent)
    return VertexValues.on(graph.index, parent.astype(np.int64), "component", count=count)


def _commonest_root(parent: Vertices) -> int:
    roots = np.arange(0, len(parent), len(parent) // _SAMPLED_VERTICES + 1, dtype=np.int32)
    _replace_by_roots(parent, roots)
    roots.sort()
    repeats = roots.searchsorted(roots, "right") - np.arange(len(roots))
    return int(roots[repeats.argmax()])


@kernel
def _replace_by_roots(parent: Vertices, vertices: Vertices) -> None:
    for i in range(len(vertices)):
        vertices[i] = find_root(parent, vertices[i])


@kernel
def _hook(share: Share, rows: Rows, parent: Vertices) -> None:
    for _, lo, hi in claims(share):
        for u in range(lo, hi):
            prefetch(rows.indices, rows.starts[min(u + _LOOKAHEAD, hi - 1)])
            start, last, low = rows.starts[u], rows.ends[u] - 1, u
            if start <= last:
                for i in range(_COMPARED_NEIGHBORS):
                    low = min(low, rows.indices[min(start + i, last)])
            # Only in this thread's own chunk is a lower vertex sure to have its parent.
            parent[u] = low
            parent[u] = low if low < lo else parent[low]


@kernel
def _link_last(share: Share, rows: Rows, parent: Vertices) -> None:
    for _, lo, hi in claims(share):
        for u in range(lo, hi):
            prefetch(rows.indices, rows.ends[min(u + _LOOKAHEAD, hi - 1)])
            if rows.ends[u] > rows.starts[u]:
                v = rows.indices[rows.ends[u] - 1]
                if parent[u] != parent[v]:
                    link(parent, u, v)


@kernel
def _mark_set(share: Share, parent: Vertices, root: int, members: Bitmap) -> None:
    for _, lo, hi in claims(share):
        for v in range(lo, hi):
            members[v >> 6] |= (find_root(parent, v) == root) << (v & 63)


@kernel
def _link_rest(
    share: Share, rows: Rows, directed: bool, in_largest: Bitmap, parent: Vertices
) -> None:
    for _, lo, hi in claims(share):
        for u in range(lo, hi):
            inside = has_bit(in_largest, u)
            # An undirected edge that leaves the largest set is also in the row of its other end.
            if directed or not inside:
                for slot in range(rows.starts[u], rows.ends[u] - 1):
                    v = rows.indices[slot]
                    if not (inside and has_bit(in_largest, v)) and parent[u] != parent[v]:
                        link(parent, u, v)
