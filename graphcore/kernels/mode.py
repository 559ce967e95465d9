"""The weighted mode as a segmented reduction: each vertex takes its neighbours' commonest label."""

import numpy as np

from graphcore.kernels.arrays import Floats, Vertices, read_only
from graphcore.kernels.compile import kernel
from graphcore.kernels.rows import UNWEIGHTED, Rows, longest_row, prefetch_neighbor, weight_at
from graphcore.kernels.tally import (
    NO_LABEL,
    Tally,
    hashing_for,
    make_tallies,
    tally_add,
    tally_of,
    tally_pop,
)
from graphcore.kernels.threads import Share, claims, parallel, workers_for


def weighted_mode(
    rows: Rows, weights: Floats, labels: Vertices, num_labels: int, scores: Floats = UNWEIGHTED
) -> Vertices:
    """Give the label with the most votes in each row, or `NO_LABEL` if nobody votes.

    A vote is the edge's weight times the neighbour's score. Ties go to the smallest label.
    Loops, edges of weight zero and unlabelled neighbours have no vote.
    """
    n, work = len(rows.starts), 4 * len(rows.indices)
    workers, modes = workers_for(work), np.empty(n, np.int32)
    tallies = make_tallies(workers, longest_row(rows), num_labels)
    voting = (rows, weights, labels, num_labels, read_only(scores), tallies)
    parallel(_find_modes, n, *voting, modes, grain=1 << 8, work=work, workers=workers)
    return modes


@kernel
def _find_modes(
    share: Share,
    rows: Rows,
    weights: Floats,
    labels: Vertices,
    num_labels: int,
    scores: Floats,
    tallies: Tally,
    modes: Vertices,
) -> None:
    tally = tally_of(tallies, share.worker)
    for _, lo, hi in claims(share):
        for v in range(lo, hi):
            hashing, count = hashing_for(rows.ends[v] - rows.starts[v], num_labels), 0
            for slot in range(rows.starts[v], rows.ends[v]):
                prefetch_neighbor(rows, labels, slot, len(rows.indices))
                if len(scores):
                    prefetch_neighbor(rows, scores, slot, len(rows.indices))
                u, weight = rows.indices[slot], weight_at(weights, slot)
                if u != v and labels[u] != NO_LABEL and weight > 0:
                    count = tally_add(
                        tally, hashing, count, labels[u], weight * weight_at(scores, u)
                    )
            best, most = NO_LABEL, -np.inf
            for i in range(count):
                label, votes = tally_pop(tally, i)
                if votes > most or (votes == most and label < best):
                    best, most = label, votes
            modes[v] = best
