"""Communities by the Louvain method (Blondel et al., 2008).

A vertex that leaves a community can cut it in two. So each community is split into its
connected pieces before it is contracted, which never lowers modularity.
"""

from typing import Any

import numpy as np

from graphcore.algorithms.dispatch import algorithm
from graphcore.algorithms.local_moving import Level
from graphcore.algorithms.multilevel import Method, optimise
from graphcore.graph.graph import Graph
from graphcore.graph.values import VertexValues
from graphcore.graph.weights import AUTO, WeightLike
from graphcore.kernels.arrays import Vertices
from graphcore.kernels.compile import kernel
from graphcore.kernels.rows import Rows
from graphcore.kernels.threads import Share, claims, parallel
from graphcore.kernels.union_find import link, number_sets


@algorithm
def louvain(
    graph: Graph,
    *,
    resolution: float = 1.0,
    initial: Any = None,
    weight: WeightLike = AUTO,
    seed: int = 0,
    progress: bool = False,
) -> VertexValues:
    """Find communities of high `modularity`, sooner but less thoroughly than `leiden`.

    Each community is connected. Direction, loops and parallel edges count as in `leiden`.

    Parameters
    ----------
    graph : Graph
    resolution, initial, weight, seed, progress
        As in `leiden`.

    Returns
    -------
    VertexValues
        Integers from 0, numbered by first member. ``info`` has their ``count`` and
        ``modularity``.

    Examples
    --------
    >>> g = gx.Graph.from_edges([1, 2, 3, 3, 4, 5, 6], [2, 3, 1, 4, 5, 6, 4], directed=False)
    >>> gx.louvain(g).info["count"]
    2
    """
    method = Method("Louvain", connected_pieces, keeps_communities=False)
    return optimise(method, graph, resolution, initial, 1, weight, seed, progress)


def connected_pieces(level: Level, labels: Vertices, _count: int) -> tuple[Vertices, int]:
    """Split communities into their connected pieces, and count those."""
    parent, rows = np.arange(len(labels), dtype=np.int32), level.rows
    parallel(_link_within, len(labels), rows, labels, parent, grain=1 << 8, work=len(rows.indices))
    return parent, number_sets(parent)


@kernel
def _link_within(share: Share, rows: Rows, labels: Vertices, parent: Vertices) -> None:
    for _, lo, hi in claims(share):
        for v in range(lo, hi):
            for slot in range(rows.starts[v], rows.ends[v]):
                u = rows.indices[slot]
                if u < v and labels[u] == labels[v]:
                    link(parent, u, v)
