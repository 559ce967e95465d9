"""Cycles that take their edges in the order of time, by a search from the earliest edge."""

from typing import Annotated, Any, NamedTuple

import numpy as np
import polars as pl

from graphcore.algorithms.dispatch import Yields, algorithm
from graphcore.algorithms.edge_times import as_ticks, edge_times, length_in_ticks
from graphcore.arguments import whole_number
from graphcore.errors import TooLargeError
from graphcore.graph.graph import Graph
from graphcore.graph.tables import beside, rename_reserved, rows_at, stable_order, without
from graphcore.kernels.adjacency import Adjacency
from graphcore.kernels.arrays import Flags, Offsets, offsets_of
from graphcore.kernels.compile import kernel
from graphcore.kernels.rows import Rows, first_at_least
from graphcore.kernels.threads import Share, claims, parallel, workers_for

_LONGEST_CYCLE = 64


@algorithm
def temporal_cycles(
    graph: Graph,
    max_length: int,
    *,
    time: str = "time",
    within: Any = None,
    max_cycles: int = 10_000_000,
) -> Annotated[pl.DataFrame, Yields("cycle", "step", "src", "dst")]:
    """List the cycles of two or more edges in which each edge is later than the one before.

    No vertex is visited twice. Parallel edges make separate cycles.

    Parameters
    ----------
    graph : Graph
    max_length : int
        The most edges, up to 64.
    time : str
        The edge column with the times: numbers, dates or datetimes.
    within : number or timedelta, optional
        The longest time from the first edge to the last.
    max_cycles : int
        Raise `TooLargeError` if there are more cycles than this.

    Returns
    -------
    DataFrame
        A row for each edge of each cycle: ``cycle``, ``step``, ``src``, ``dst`` and the edge's
        properties. Each cycle begins with its earliest edge.

    Examples
    --------
    >>> g = gx.Graph.from_edges(["a", "b", "b"], ["b", "a", "a"], time=[1, 2, 9])
    >>> gx.temporal_cycles(g, 3, within=5).rows()
    [(0, 0, 'a', 'b', 1), (0, 1, 'b', 'a', 2)]
    """
    n, longest = graph.num_vertices, whole_number("max_length", max_length, 2, _LONGEST_CYCLE)
    times, max_cycles = edge_times(graph, time), whole_number("max_cycles", max_cycles)
    by_time = stable_order(as_ticks(times))
    ticks = as_ticks(times)[by_time]
    # From here on a time is its place in that order, and equal times share the last of theirs.
    moments = ticks.searchsorted(ticks, "right")
    deadlines = np.full_like(moments, len(ticks))
    if within is not None:
        deadlines = ticks.searchsorted(ticks + length_in_ticks(within, times, ticks), "right")
    src, dst = graph.topology.src[by_time], graph.topology.dst[by_time]
    out = Adjacency(src, dst, n, both_ways=not graph.directed)
    back = Adjacency(dst, src, n, both_ways=False) if graph.directed else out
    timed = _Timed(
        out.rows, out.arrange(moments), out.arrange(deadlines), back.rows, back.arrange(moments)
    )
    work = 64 * longest * len(ticks)
    workers, counts = workers_for(work), np.zeros(n, np.int64)
    scratch = (
        np.zeros((workers, n), np.int64),
        np.zeros((workers, n), bool),
        np.empty((workers, longest), np.int64),
    )
    found = np.zeros((workers, 8), np.int64)

    def run(offsets: Offsets, slots: Offsets) -> None:
        job = (timed, *scratch, max_cycles, found, counts, offsets, slots)
        parallel(_list_cycles, n, *job, grain=16, work=work, workers=workers)

    run(counts[:0], np.empty((0, longest), np.int64))
    if counts.sum() > max_cycles:
        raise TooLargeError(
            f"there are more than {max_cycles:,} cycles; pass a smaller max_length or within, "
            "or a larger max_cycles"
        )
    slots, found[:] = np.full((counts.sum(), longest), -1), 0
    run(offsets_of(counts), slots)
    cycle, step = np.nonzero(slots >= 0)
    slots = slots[cycle, step]
    ends = graph.index.pairs(out.row_of_slots()[slots], out.indices[slots])
    properties = rows_at(without(graph.edges, *ends.columns), by_time[out.edge_ids[slots]])
    return beside(
        pl.DataFrame({"cycle": cycle, "step": step}),
        ends,
        rename_reserved(properties, ("cycle", "step")),
    )


class _Timed(NamedTuple):
    """Rows in the order of time. A deadline is the last moment of a cycle that starts there."""

    rows: Rows
    moments: Offsets
    deadlines: Offsets
    back: Rows
    back_moments: Offsets


@kernel
def _list_cycles(
    share: Share,
    timed: _Timed,
    all_closing: Offsets,
    all_on_path: Flags,
    paths: Offsets,
    max_cycles: int,
    found: Offsets,
    counts: Offsets,
    offsets: Offsets,
    slots: Offsets,
) -> None:
    """Count the cycles from each vertex or, given the offsets, write their slots."""
    rows, moments, w = timed.rows, timed.moments, share.worker
    closing, on_path, path = all_closing[w], all_on_path[w], paths[w]
    for _, lo, hi in claims(share):
        for root in range(lo, hi):
            if len(offsets) and not counts[root]:
                continue
            last = count = depth = 0
            for slot in range(timed.back.starts[root], timed.back.ends[root]):
                last = closing[timed.back.indices[slot]] = timed.back_moments[slot]
            path[0] = rows.starts[root] - 1
            while depth >= 0 and found[w, 0] <= max_cycles:
                u = rows.indices[path[depth - 1]] if depth else root
                slot = path[depth] = path[depth] + 1
                deadline = min(last, timed.deadlines[path[0]]) if depth else last
                if slot == rows.ends[u] or moments[slot] > deadline:
                    on_path[u], depth = False, depth - 1
                    continue
                v = rows.indices[slot]
                if v == root and depth:
                    for step in range(depth + 1 if len(offsets) else 0):
                        slots[offsets[root] + count, step] = path[step]
                    count, found[w, 0] = count + 1, found[w, 0] + 1
                    continue
                # With one edge to go, it must be one that leads to the root.
                to_go = len(path) - depth - 1
                can_close = to_go > 1 or (to_go == 1 and closing[v] > moments[slot])
                if can_close and v != root and not on_path[v]:
                    on_path[v], depth, later = True, depth + 1, moments[slot] + 1
                    path[depth] = first_at_least(moments, rows.starts[v], rows.ends[v], later) - 1
            counts[root] = count
            for slot in range(timed.back.starts[root], timed.back.ends[root]):
                closing[timed.back.indices[slot]] = 0
