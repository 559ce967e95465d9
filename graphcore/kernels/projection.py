"""Joining the vertices of one side of a bipartite graph that share a neighbour on the other."""

import numpy as np

from graphcore.kernels.arrays import Offsets, Vertices, offsets_of
from graphcore.kernels.compile import kernel
from graphcore.kernels.rows import Rows
from graphcore.kernels.tally import Tally, hashing_for, make_tallies, tally_add, tally_of, tally_pop
from graphcore.kernels.threads import Share, claims, count_chunks, parallel, workers_for

_CHUNKS = 1024


def count_paths(to_hubs: Rows, from_hubs: Rows) -> Offsets:
    """Count each vertex's two-step paths to higher vertices. Rows of `from_hubs` must ascend."""
    paths = np.zeros(len(to_hubs.starts), np.int64)
    _count_paths(from_hubs, paths)
    return paths


def shared_neighbors(
    to_hubs: Rows, from_hubs: Rows, paths: Offsets, room: Offsets
) -> tuple[Vertices, Vertices, Vertices]:
    """Give each pair that shares hubs, and how many. `room` bounds a vertex's pairs."""
    n, bounds, work = len(paths), offsets_of(room), int(paths.sum())
    grain, workers = n // _CHUNKS + 1, workers_for(work)
    # Only the part of this that is written takes up memory.
    found = np.empty((3, bounds[-1]), np.int32)
    ends = np.empty(count_chunks(n, grain), np.int64)
    tallies = make_tallies(workers, paths.max(initial=0), n)
    problem = (to_hubs, from_hubs, paths, tallies, bounds)
    parallel(_tally_partners, n, *problem, found, ends, grain=grain, work=work, workers=workers)
    pieces = [found[:, start:end] for start, end in zip(bounds[::grain], ends, strict=False)]
    src, dst, counts = np.concatenate([found[:, :0], *pieces], axis=1)
    return src, dst, counts


@kernel
def _count_paths(from_hubs: Rows, paths: Offsets) -> None:
    for hub in range(len(from_hubs.starts)):
        for slot in range(from_hubs.starts[hub], from_hubs.ends[hub]):
            paths[from_hubs.indices[slot]] += from_hubs.ends[hub] - slot - 1


@kernel
def _tally_partners(
    share: Share,
    to_hubs: Rows,
    from_hubs: Rows,
    paths: Offsets,
    tallies: Tally,
    bounds: Offsets,
    found: Vertices,
    ends: Offsets,
) -> None:
    tally = tally_of(tallies, share.worker)
    for chunk, lo, hi in claims(share):
        place = bounds[lo]
        for u in range(lo, hi):
            hashing, count = hashing_for(paths[u], len(paths)), 0
            for slot in range(to_hubs.starts[u], to_hubs.ends[u]):
                back = from_hubs.ends[to_hubs.indices[slot]] - 1
                # The hub's row ascends and holds u, so the higher vertices are at its end.
                while from_hubs.indices[back] > u:
                    count = tally_add(tally, hashing, count, from_hubs.indices[back], 1.0)
                    back -= 1
            for i in range(count):
                found[0, place] = u
                found[1, place], found[2, place] = tally_pop(tally, i)
                place += 1
        ends[chunk] = place
