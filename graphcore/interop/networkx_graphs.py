"""To and from NetworkX."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from graphcore.errors import InputTypeError
from graphcore.extras import library
from graphcore.graph.graph import Graph, require_graph
from graphcore.graph.tables import keyed, without
from graphcore.interop.attributes import column_of, dicts_of, ids_of, table_of
from graphcore.io.assembling import graph_by_positions
from graphcore.io.holding import has_parallel_edges


def from_networkx(graph: Any) -> Graph:
    """Convert a NetworkX graph, with its attributes, its direction and its order of nodes.

    The keys of a multigraph become the edge column ``key``, unless they merely count. Attributes of
    the graph itself are in ``info["attributes"]``.

    Examples
    --------
    >>> import networkx as nx
    >>> gx.from_networkx(nx.karate_club_graph()).vertices.row(0, named=True)
    {'id': 0, 'club': 'Mr. Hi'}
    """
    if not isinstance(graph, library("networkx").Graph):
        raise InputTypeError(f"expected a NetworkX graph, not {type(graph)}")
    ids = ids_of(list(graph), "relabel the nodes, as with networkx.relabel_nodes(graph, str)")
    position = dict(zip(graph, range(len(graph)), strict=True))
    rows = list(graph.edges(data=True, **({"keys": True} if graph.is_multigraph() else {})))
    src, dst, *keys, data = zip(*rows, strict=True) if rows else ((), (), ())
    ends = pl.DataFrame(
        {
            name: np.fromiter(map(position.__getitem__, own), np.int32, len(rows))
            for name, own in (("src", src), ("dst", dst))
        }
    )
    if keys and not _merely_count(keys[0], ends):
        ends = ends.with_columns(column_of(keys[0], "key"))
    edges = keyed(ends, table_of(data))
    result = graph_by_positions(
        [ids], edges, graph.is_directed(), table_of(list(graph.nodes.values()))
    )
    result.info = {"attributes": dict(graph.graph)} if graph.graph else {}
    return result


def _merely_count(keys: Sequence[Any], ends: pl.DataFrame) -> bool:
    """Tell NetworkX's own keys, which number the edges of each pair from 0."""
    counts = pl.int_range(pl.len()).over("src", "dst").cast(pl.String)
    return bool(ends.select((counts == pl.Series(list(map(repr, keys)))).all()).item())


def to_networkx(graph: Graph, *, multigraph: bool | None = None) -> Any:
    """Convert to NetworkX. A null is a missing attribute, and a labelled vertex is ``(label, id)``.

    Parameters
    ----------
    graph : Graph
    multigraph : bool, optional
        By default, whether there are parallel edges. False refuses those.

    Examples
    --------
    >>> list(gx.to_networkx(gx.Graph.from_edges(["a"], ["b"], miles=[5])).edges(data=True))
    [('a', 'b', {'miles': 5})]
    """
    networkx, several = library("networkx"), has_parallel_edges(require_graph(graph))
    if several and multigraph is False:
        raise InputTypeError(
            "the graph has parallel edges; merge them with merge_edges or simplify"
        )
    if several or multigraph:
        result = networkx.MultiDiGraph() if graph.directed else networkx.MultiGraph()
    else:
        result = networkx.DiGraph() if graph.directed else networkx.Graph()
    keys = graph.index.keys(np.arange(graph.num_vertices))
    edges = without(graph.edges, "src", "dst", *(["src_label", "dst_label"] * graph.index.labelled))
    result.add_nodes_from(zip(keys.tolist(), dicts_of(without(graph.vertices, "id")), strict=True))
    ends = keys[graph.topology.src].tolist(), keys[graph.topology.dst].tolist()
    result.add_edges_from(zip(*ends, dicts_of(edges), strict=True))
    return result
