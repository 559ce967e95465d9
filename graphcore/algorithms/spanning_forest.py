"""Minimum spanning forests by Filter-Kruskal (Osipov, Sanders and Singler, 2009).

The lightest few edges join most vertices. Edges inside a tree are then dropped, unsorted.
"""

import numpy as np

from graphcore.algorithms.dispatch import EdgeSubset, algorithm
from graphcore.arguments import flag
from graphcore.graph.graph import Graph
from graphcore.graph.tables import stable_order
from graphcore.graph.weights import AUTO, WeightLike, resolve_lengths
from graphcore.kernels.arrays import Array, Flags, Vertices
from graphcore.kernels.compile import kernel
from graphcore.kernels.numbering import take
from graphcore.kernels.threads import Share, claims, parallel
from graphcore.kernels.union_find import find_root

_SAMPLES = 1000


@algorithm
def minimum_spanning_forest(
    graph: Graph, *, maximum: bool = False, weight: WeightLike = AUTO
) -> EdgeSubset:
    """Keep the lightest edges that hold each component together, ignoring direction.

    Of equal edges the earlier is preferred. Every vertex and column stays.

    Parameters
    ----------
    graph : Graph
    weight : str, array_like, expression or None
        As in `shortest_paths`. None gives some spanning forest.
    maximum : bool
        Keep the heaviest instead, as suits similarities.

    Examples
    --------
    >>> g = gx.Graph.from_edges([1, 2, 3], [2, 3, 1], weight=[5, 1, 2])
    >>> gx.minimum_spanning_forest(g).edges.rows()
    [(2, 3, 1), (3, 1, 2)]
    """
    weights = resolve_lengths(graph, weight).values
    weights = -weights if flag("maximum", maximum) else weights
    src, dst, m = graph.topology.src, graph.topology.dst, graph.num_edges
    parent, chosen = np.arange(graph.num_vertices, dtype=np.int32), np.zeros(m, bool)
    if not len(weights):
        _join(src, dst, np.arange(m), parent, chosen)
    # Each round takes an eighth, a quarter, a half and then all of a sample's weights.
    sample, is_open = np.sort(weights[:: m // _SAMPLES + 1]), np.ones(m, bool)
    shares = (8, 4, 2) if m > 2 * graph.num_vertices + _SAMPLES else ()
    for bound in [*(sample[len(sample) // own] for own in shares), np.inf] if len(weights) else ():
        edges = np.flatnonzero(is_open & (weights <= bound))
        _join(src, dst, take(edges, stable_order(take(weights, edges))), parent, chosen)
        if bound < np.inf:
            _flatten(parent)
            parallel(_close_inner_edges, m, src, dst, parent, is_open)
    return graph.filter_edges(chosen)


@kernel
def _join(src: Vertices, dst: Vertices, edges: Array, parent: Vertices, chosen: Flags) -> None:
    for edge in edges:
        u, v = find_root(parent, src[edge]), find_root(parent, dst[edge])
        if u != v:
            parent[max(u, v)], chosen[edge] = min(u, v), True


@kernel
def _flatten(parent: Vertices) -> None:
    for v in range(len(parent)):
        parent[v] = parent[parent[v]]


@kernel
def _close_inner_edges(
    share: Share, src: Vertices, dst: Vertices, roots: Vertices, is_open: Flags
) -> None:
    for _, lo, hi in claims(share):
        for edge in range(lo, hi):
            if is_open[edge]:
                is_open[edge] = roots[src[edge]] != roots[dst[edge]]
