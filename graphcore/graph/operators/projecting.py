"""The projection of a bipartite graph onto one of its sides."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from graphcore.arguments import machine_memory, one_of, whole_number
from graphcore.errors import TooLargeError
from graphcore.graph.columns import Properties
from graphcore.graph.index import VertexIndex
from graphcore.graph.operators.selecting import keep
from graphcore.graph.parts import Parts
from graphcore.graph.topology import Topology
from graphcore.kernels.adjacency import Adjacency
from graphcore.kernels.arrays import Flags, Vertices
from graphcore.kernels.numbering import take
from graphcore.kernels.pairs import group_pairs
from graphcore.kernels.projection import count_paths, shared_neighbors

if TYPE_CHECKING:
    from graphcore.graph.graph import Graph

# Two ends and a count, twice while they are gathered, and the count again as a column.
_BYTES_PER_EDGE = 32


def project(
    graph: "Graph", onto: str, *, max_degree: int | None = None, max_edges: int | None = None
) -> "Graph":
    """Join the vertices of one side that share a neighbour on the other.

    The result is undirected. Its ``weight`` counts the distinct neighbours that each pair
    shares, and it has every vertex of the side, with its columns.

    Parameters
    ----------
    onto : str
        A label; or "src" or "dst", for the vertices at that end of the edges. With a label,
        edges within the side are ignored.
    max_degree : int, optional
        Ignore shared neighbours that have more neighbours than this. Such hubs say little, and
        their pairs grow with the square of their degree.
    max_edges : int, optional
        Refuse if the result could be larger. By default, what could fit in this machine's memory.

    Raises
    ------
    TooLargeError
        Before any pair is built, naming the largest hub.

    Examples
    --------
    >>> plays = {"src": ["ann", "bo", "ann", "bo", "cy"], "dst": [1, 1, 2, 2, 3]}
    >>> users = gx.Graph.from_tables(plays, bipartite=("User", "Song")).project("User")
    >>> users.edges.select("src", "dst", "weight").rows(), users.num_vertices
    ([('ann', 'bo', 2)], 3)
    """
    n, topology = graph.num_vertices, graph.topology
    side, members, hubs = _side(graph, onto)
    # Sorted by member, so that the rows of the hubs ascend.
    distinct = group_pairs(members, hubs, n, directed=True).first_edges
    members, hubs = take(members, distinct), take(hubs, distinct)
    degrees = np.bincount(hubs, minlength=n)
    if max_degree is not None:
        small = degrees[hubs] <= whole_number("max_degree", max_degree)
        members, hubs = members[small], hubs[small]
    to_hubs = Adjacency(members, hubs, n, both_ways=False).rows
    from_hubs = Adjacency(hubs, members, n, both_ways=False).rows
    paths = count_paths(to_hubs, from_hubs)
    room = np.minimum(paths, side.sum() - side.cumsum())
    limit = (
        machine_memory() // _BYTES_PER_EDGE
        if max_edges is None
        else whole_number("max_edges", max_edges)
    )
    if room.sum() > limit:
        hub = hubs[degrees[hubs].argmax()]
        raise TooLargeError(
            f"the projection could have {room.sum():,} edges, and the limit is {limit:,}; "
            f"{graph.index.key(hub)!r} alone joins {degrees[hub]:,} vertices. "
            "Pass max_degree= to ignore such hubs"
        )
    src, dst, counts = shared_neighbors(to_hubs, from_hubs, paths, room)
    edges = Properties((pl.DataFrame({"weight": counts.astype(np.int64)}),))
    whole = Parts(
        graph.index,
        Topology(src, dst, topology.num_vertices, False),
        graph.vertex_properties,
        edges,
    )
    return graph.derived(_without_empty_tables(keep(whole, side, None)))


def _side(graph: "Graph", onto: str) -> tuple[Flags, Vertices, Vertices]:
    """Mark the side, and give the end in it and the other end of each edge that leaves it."""
    src, dst, side = graph.topology.src, graph.topology.dst, np.zeros(graph.num_vertices, bool)
    tables = graph.index.tables_with(onto) if isinstance(onto, str) else []
    if not tables:
        if onto not in ("src", "dst"):
            labels = [":".join(labels) for labels in graph.index.labels if labels]
            one_of("onto", onto, [*labels, "src", "dst"])
        members, hubs = (src, dst) if onto == "src" else (dst, src)
        side[members] = True
        return side, members, hubs
    for table in tables:
        side[graph.index.offsets[table] : graph.index.offsets[table + 1]] = True
    forward, backward = take(side, src), take(side, dst)
    crossing = forward != backward
    return side, np.where(forward, src, dst)[crossing], np.where(forward, dst, src)[crossing]


def _without_empty_tables(parts: Parts) -> Parts:
    """Leave out the other side's tables, so that a lone side is addressed by bare ids."""
    kept = [i for i, ids in enumerate(parts.index.ids) if len(ids)] or [0]
    index = VertexIndex([parts.index.ids[i] for i in kept], [parts.index.labels[i] for i in kept])
    return parts._replace(
        index=index, vertices=Properties(tuple(parts.vertices.tables[i] for i in kept))
    )
