"""Shortest paths with negative weights, by Bellman-Ford on a queue.

Any cycle among the predecessors has negative weight, and one appears soon after such a cycle
is reached. So they are searched once for every n edges relaxed, which at most doubles the work.
"""

from typing import NamedTuple

import numpy as np

from graphcore.kernels.arrays import Flags, Floats, Vertices
from graphcore.kernels.compile import kernel
from graphcore.kernels.rows import Rows
from graphcore.progress import Report

_NONE = -1
_MIN_WORK_BETWEEN_CHECKS = 1 << 12
# A gain within rounding error is no gain, or 0.3 - 0.1 - 0.2 would make a negative cycle.
_SLACK = 4 * float(np.finfo(np.float64).eps)


class _Relaxation(NamedTuple):
    """`scales` has the sum of absolute weights along each path, which bounds its rounding."""

    distances: Floats
    scales: Floats
    parents: Vertices
    queue: Vertices
    queued: Flags


def bellman_ford(
    rows: Rows, weights: Floats, distances: Floats, sources: Vertices, report: Report
) -> Vertices:
    """Spread `distances` in place. Give a negative cycle, closed and in order, or none."""
    n = len(rows.starts)
    parents, queue = np.full(n, _NONE, np.int32), np.empty(n, np.int32)
    state = _Relaxation(distances, np.zeros(n), parents, queue, np.zeros(n, bool))
    state.queued[sources], queue[: len(sources)] = True, sources
    head, tail, cycle = 0, len(sources), np.empty(n + 1, np.int32)
    while head < tail:
        head, tail = _relax(rows, weights, state, head, tail, max(n, _MIN_WORK_BETWEEN_CHECKS))
        if length := _find_cycle(parents, np.full(n, _NONE, np.int32), cycle):
            return cycle[:length][::-1]
        report(head / (tail + n))
    return cycle[:0]


@kernel
def _relax(
    rows: Rows, weights: Floats, state: _Relaxation, head: int, tail: int, budget: int
) -> tuple[int, int]:
    distances, scales, parents, queue, queued = state
    while head < tail and budget > 0:
        u = queue[head % len(queue)]
        head, queued[u] = head + 1, False
        budget -= rows.ends[u] - rows.starts[u] + 1
        for slot in range(rows.starts[u], rows.ends[u]):
            v, distance = rows.indices[slot], distances[u] + weights[slot]
            scale = scales[u] + abs(weights[slot])
            if distance + _SLACK * scale < distances[v]:
                distances[v], scales[v], parents[v] = distance, scale, u
                if not queued[v]:
                    queue[tail % len(queue)], queued[v] = v, True
                    tail += 1
    return head, tail


@kernel
def _find_cycle(parents: Vertices, walk_of: Vertices, cycle: Vertices) -> int:
    for start in range(len(parents)):
        v = start
        while v != _NONE and walk_of[v] == _NONE:
            walk_of[v] = start
            v = parents[v]
        if v != _NONE and walk_of[v] == start:
            cycle[0], cycle[1], length = v, parents[v], 2
            while cycle[length - 1] != v:
                cycle[length] = parents[cycle[length - 1]]
                length += 1
            return length
    return 0
