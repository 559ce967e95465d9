"""The earliest arrival along edges that have times, by Dijkstra's method."""

import datetime as dt
from typing import Annotated, Any

import numpy as np
import polars as pl

from graphcore.algorithms.dispatch import Yields, algorithm
from graphcore.algorithms.distances import locate_sources
from graphcore.algorithms.edge_times import as_ticks, edge_times
from graphcore.errors import InputError, InputTypeError
from graphcore.graph.graph import Graph
from graphcore.graph.tables import stable_order
from graphcore.kernels.arrays import Array, Vertices
from graphcore.kernels.compile import kernel
from graphcore.kernels.heaps import UNSEEN, Heap, empty_heaps, heap_at, lower, settle
from graphcore.kernels.rows import Rows

_EARLIEST = np.iinfo(np.int64).min


@algorithm
def earliest_arrival(
    graph: Graph, source: Any, *, time: str = "time", arrival: str | None = None, start: Any = None
) -> Annotated[pl.DataFrame, Yields("id", "arrival")]:
    """Find how soon each vertex can be reached, if an edge can be taken only at its time.

    An edge can be taken by whoever has arrived by then, at that very time included.

    Parameters
    ----------
    graph : Graph
    source : id or ids
    time : str
        The edge column with the times of departure: numbers, dates or datetimes.
    arrival : str, optional
        The column with the times of arrival, if edges take time.
    start : number, date or datetime, optional
        Take no edge before this.

    Returns
    -------
    DataFrame
        The ``id`` and ``arrival`` of the vertices reached, earliest first, without the sources.

    Examples
    --------
    >>> g = gx.Graph.from_edges(["a", "b", "b"], ["b", "c", "d"], time=[2, 1, 3])
    >>> gx.earliest_arrival(g, "a").rows()
    [('b', 2), ('d', 3)]
    """
    leaves = edge_times(graph, time)
    lands = leaves if arrival is None else edge_times(graph, arrival)
    if leaves.dtype.is_temporal() != lands.dtype.is_temporal():
        raise InputTypeError(f"{time!r} is {leaves.dtype}, but {arrival!r} is {lands.dtype}")
    if leaves.dtype != lands.dtype:
        both = pl.concat([own.to_frame("t") for own in (leaves, lands)], how="vertical_relaxed")[
            "t"
        ]
        leaves, lands = both[: graph.num_edges], both[graph.num_edges :]
    if (backward := lands < leaves).any():
        edge = graph.parts.describe_edge(backward.arg_max() or 0)
        raise InputError(f"{edge} arrives before it leaves")
    if start is not None:
        if isinstance(start, dt.date | np.datetime64) != leaves.dtype.is_temporal() or isinstance(
            start, str
        ):
            raise InputTypeError(f"start must be a time like those of {time!r}, not {start!r}")
        try:
            usable = pl.select(pl.lit(leaves) >= pl.lit(start)).to_series()
        except pl.exceptions.PolarsError as error:
            raise InputTypeError(f"start cannot be compared with {time!r}: {error}") from error
        graph = graph.filter_edges(usable)
        leaves = leaves.filter(usable)
        lands = lands.filter(usable)
    departures, arrivals = (graph.csr.arrange(as_ticks(own)) for own in (leaves, lands))
    n, sources = graph.num_vertices, locate_sources(graph, source)
    reached, order = np.empty(n, arrivals.dtype), np.empty(n, np.int32)
    reached[sources] = -np.inf if reached.dtype.kind == "f" else _EARLIEST
    heaps = empty_heaps(1, n, reached.dtype)
    size = _arrive(graph.csr.rows, departures, arrivals, sources, heaps, reached, order)
    order = np.sort(order[len(sources) : size])
    order = order[stable_order(reached[order])]
    return graph.index.frame(order).hstack([pl.Series("arrival", reached[order]).cast(lands.dtype)])


@kernel
def _arrive(
    rows: Rows,
    departures: Array,
    arrivals: Array,
    sources: Vertices,
    heaps: Heap,
    reached: Array,
    order: Vertices,
) -> int:
    heap, size, count = heap_at(heaps, 0), 0, 0
    for v in sources:
        size = lower(heap, size, v, reached[v])
    while size:
        u, size = settle(heap, size)
        order[count], count = u, count + 1
        for slot in range(rows.starts[u], rows.ends[u]):
            v = rows.indices[slot]
            is_sooner = heap.places[v] == UNSEEN or arrivals[slot] < reached[v]
            if departures[slot] >= reached[u] and is_sooner:
                reached[v], size = arrivals[slot], lower(heap, size, v, arrivals[slot])
    return count
