"""Label propagation in which a label fades as it travels (Leung, Hui, Liò and Crowcroft, 2009)."""

from typing import Any

import numpy as np

from graphcore.algorithms.dispatch import algorithm
from graphcore.algorithms.partitions import (
    as_partition,
    complete_labels,
    decode_labels,
    ranks_of_ids,
)
from graphcore.arguments import real_number, whole_number
from graphcore.errors import InputError
from graphcore.graph.graph import Graph
from graphcore.graph.values import VertexValues
from graphcore.graph.weights import AUTO, WeightLike, resolve_weights
from graphcore.kernels.arrays import Floats, Vertices
from graphcore.kernels.compile import kernel
from graphcore.kernels.mode import weighted_mode
from graphcore.kernels.rows import Rows, prefetch_neighbor, weight_at
from graphcore.kernels.tally import NO_LABEL
from graphcore.kernels.threads import Share, claims, parallel
from graphcore.progress import progress_bar


@algorithm
def hop_attenuation(
    graph: Graph,
    *,
    delta: float = 0.5,
    iterations: int = 10,
    initial: Any = None,
    weight: WeightLike = AUTO,
    progress: bool = False,
) -> VertexValues:
    """Find communities by labels whose votes weaken with each hop, so that none floods the graph.

    All vertices update at once, for a fixed count of rounds. A neighbour votes with its score,
    at first 1, times the edge's weight. The label with the most votes wins, and the smallest
    wins a tie. The vertex's score becomes the largest single vote for that label, less
    ``delta / round`` if its label changed. Direction is ignored, parallel edges each vote, and
    loops do not.

    Parameters
    ----------
    graph : Graph
    delta : float
        How fast labels fade.
    iterations : int
    initial : array_like, dict, column name or VertexValues, optional
        A label for every vertex, whose values the result keeps. By default each has its own, in
        the order of the ids.
    weight : str, array_like, expression or None
        By default the ``weight`` column, if there is one. Weights must not be negative.
    progress : bool
        Show a progress bar on stderr.

    Returns
    -------
    VertexValues
        Without `initial`, integers from 0, numbered by first member.

    Examples
    --------
    >>> g = gx.Graph.from_edges([1, 2, 3, 4, 5, 6], [2, 3, 1, 5, 6, 4], directed=False)
    >>> gx.hop_attenuation(g).tolist()
    [0, 0, 0, 1, 1, 1]
    """
    delta, rounds = real_number("delta", delta, 0, 1e100), whole_number("iterations", iterations)
    weights = resolve_weights(graph, weight, strengths=True)
    both = graph.topology.both
    n = graph.num_vertices
    distinct, labels = (
        (None, ranks_of_ids(graph))
        if initial is None
        else complete_labels(graph, initial, "initial")
    )
    edges, scores = (both.rows, weights.in_rows(both)), np.ones(n)
    with progress_bar(progress, "Hop attenuation") as report:
        for step in range(1, rounds + 1):
            winners, new_scores = weighted_mode(*edges, labels, n, scores), np.empty(n)
            voting = (labels, scores, delta / step, winners, new_scores)
            parallel(_rescore, n, *edges, *voting, grain=1 << 10, work=len(both.indices))
            labels, scores = winners, new_scores
            if not np.isfinite(scores).all():
                raise InputError("the scores overflow; divide the weights by the largest")
            report(step / rounds)
    info = {"iterations": rounds, "weight": weights.name}
    if distinct is None:
        return as_partition(graph, labels, **info)
    return decode_labels(graph, distinct, labels, **info)


@kernel
def _rescore(
    share: Share,
    rows: Rows,
    weights: Floats,
    labels: Vertices,
    scores: Floats,
    fading: float,
    winners: Vertices,
    new_scores: Floats,
) -> None:
    for _, lo, hi in claims(share):
        for v in range(lo, hi):
            if winners[v] == NO_LABEL:
                winners[v], new_scores[v] = labels[v], scores[v]
                continue
            best = -np.inf
            for slot in range(rows.starts[v], rows.ends[v]):
                prefetch_neighbor(rows, labels, slot, len(rows.indices))
                u = rows.indices[slot]
                if u != v and labels[u] == winners[v] and weight_at(weights, slot) > 0:
                    best = max(best, scores[u] * weight_at(weights, slot))
            new_scores[v] = best - (fading if winners[v] != labels[v] else 0.0)
