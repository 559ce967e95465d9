"""Communities by the Leiden method (Traag, Waltman and van Eck, 2019).

Before a level is contracted, each community is rebuilt from single vertices into smaller,
connected parts, which can later move on their own. Communities are refined independently of
each other, so threads share them out and the result is the same in any order.
"""

from typing import Any

import numpy as np

from graphcore.algorithms.dispatch import algorithm
from graphcore.algorithms.local_moving import Level, penalty
from graphcore.algorithms.multilevel import Members, Method, members_of, optimise
from graphcore.algorithms.partitions import numbered
from graphcore.graph.graph import Graph
from graphcore.graph.values import VertexValues
from graphcore.graph.weights import AUTO, WeightLike
from graphcore.kernels.arrays import Array, Flags, Vertices
from graphcore.kernels.compile import kernel
from graphcore.kernels.rows import (
    longest_row,
    prefetch_neighbor,
    prefetch_neighbors,
    prefetch_rows,
    weight_at,
)
from graphcore.kernels.tally import (
    Tally,
    hashing_for,
    make_tallies,
    tally_add,
    tally_of,
    tally_pop,
)
from graphcore.kernels.threads import Share, claims, parallel, workers_for

_CHUNKS = 1024


@algorithm
def leiden(
    graph: Graph,
    *,
    resolution: float = 1.0,
    initial: Any = None,
    iterations: int = 2,
    weight: WeightLike = AUTO,
    seed: int = 0,
    progress: bool = False,
) -> VertexValues:
    """Find communities of high `modularity`, each of them connected.

    A directed graph is scored by directed modularity, and its communities are connected when
    direction is ignored. Parallel edges add up, and loops count toward their vertex's degree.

    Parameters
    ----------
    graph : Graph
    resolution : float
        Higher values give more and smaller communities.
    initial : array_like, dict, column name or VertexValues, optional
        Communities to start from. Vertices without one start alone.
    iterations : int
        How many times to run the method, each time from the last result.
    weight : str, array_like, expression or None
        By default the ``weight`` column, if there is one. Weights must not be negative.
    seed : int
        Decides the order of moves and breaks ties.
    progress : bool
        Show a progress bar on stderr.

    Returns
    -------
    VertexValues
        Integers from 0, numbered by first member. ``info`` has their ``count`` and
        ``modularity``.

    Examples
    --------
    >>> g = gx.Graph.from_edges([1, 2, 3, 3, 4, 5, 6], [2, 3, 1, 4, 5, 6, 4], directed=False)
    >>> gx.leiden(g).tolist()
    [0, 0, 0, 1, 1, 1]
    """
    method = Method("Leiden", _refine, keeps_communities=True)
    return optimise(method, graph, resolution, initial, iterations, weight, seed, progress)


def _refine(level: Level, labels: Vertices, count: int) -> tuple[Vertices, int]:
    n, members = len(labels), members_of(labels, count)
    # A part is named by its founder's place in `members`. A community is a range of places, so
    # one read tells both a neighbour's part and whether it is in the community.
    parts = np.empty(n, np.int32)
    parts[members.vertices] = np.arange(n, dtype=np.int32)
    work = len(level.rows.indices)
    workers = workers_for(work)
    parallel(
        _grow_parts,
        count,
        *(level, members, make_tallies(workers, longest_row(level.rows), n)),
        *(parts, level.strengths[members.vertices], np.zeros(n, bool)),
        grain=count // _CHUNKS + 1,
        work=work,
        workers=workers,
    )
    return parts, numbered(parts, n)


@kernel
def _grow_parts(
    share: Share,
    level: Level,
    members: Members,
    tallies: Tally,
    parts: Vertices,
    totals: Array,
    joined: Flags,
) -> None:
    """Let each vertex that is still alone join the best neighbouring part of its community."""
    rows, weights, strengths = level
    tally = tally_of(tallies, share.worker)
    for _, lo, hi in claims(share):
        for community in range(lo, hi):
            first, last = members.indptr[community], members.indptr[community + 1]
            for place in range(first, last):
                prefetch_rows(rows, weights, members.vertices, place, len(parts))
                prefetch_neighbors(rows, parts, members.vertices, place, len(parts))
                if joined[place]:
                    continue
                v = members.vertices[place]
                hashing, count = hashing_for(rows.ends[v] - rows.starts[v], len(parts)), 0
                for slot in range(rows.starts[v], rows.ends[v]):
                    prefetch_neighbor(rows, parts, slot, rows.ends[v])
                    part = parts[rows.indices[slot]]
                    if first <= part < last:
                        count = tally_add(tally, hashing, count, part, weight_at(weights, slot))
                best, best_gain = place, 0.0
                for i in range(count):
                    part, weight = tally_pop(tally, i)
                    if weight > best_gain and part != place:
                        gain = weight - penalty(strengths[v], totals[part])
                        if gain > best_gain:
                            best, best_gain = part, gain
                if best != place:
                    parts[v], joined[best] = best, True
                    totals[best] += strengths[v]
