"""To and from igraph, whose vertex attribute ``name`` holds the ids."""

from typing import Any

import numpy as np
import polars as pl

from graphcore.errors import InputTypeError
from graphcore.extras import library
from graphcore.graph.graph import Graph, require_graph
from graphcore.graph.tables import frame_of, keyed, require_column
from graphcore.interop.attributes import column_of, ids_of
from graphcore.io.assembling import graph_by_positions
from graphcore.io.holding import flattened, from_zero


def from_igraph(graph: Any, *, id: str | None = "name") -> Graph:
    """Convert an igraph graph, with its attributes, its direction and its order.

    Parameters
    ----------
    graph : igraph.Graph
    id : str or None
        The vertex attribute that holds the ids. Without it they are the vertex numbers.

    Examples
    --------
    >>> import igraph
    >>> gx.from_igraph(igraph.Graph.TupleList([("a", "b")])).edges.rows()
    [('a', 'b')]
    """
    if not isinstance(graph, library("igraph").Graph):
        raise InputTypeError(f"expected an igraph graph, not {type(graph)}")
    names = graph.vs.attributes()
    if id not in (None, "name"):
        require_column(names, id, "the vertices")
    ids = (
        ids_of(graph.vs[id], "pass id=None to number the vertices")
        if id in names
        else np.arange(graph.vcount())
    )
    vertices = frame_of(
        [column_of(graph.vs[name], name) for name in names if name != id], graph.vcount()
    )
    columns = frame_of(
        [column_of(graph.es[name], name) for name in graph.es.attributes()], graph.ecount()
    )
    src, dst = np.array(graph.get_edgelist(), np.int32).reshape(-1, 2).T
    edges = keyed(pl.DataFrame({"src": src, "dst": dst}), columns)
    result = graph_by_positions([ids], edges, graph.is_directed(), vertices)
    result.info = (
        {"attributes": {name: graph[name] for name in graph.attributes()}}
        if graph.attributes()
        else {}
    )
    return result


def to_igraph(graph: Graph) -> Any:
    """Convert to igraph, in the same order. Labels and types become attributes.

    Ids other than the vertex numbers go in ``name``, and a column of that name is then ``name_``.

    Examples
    --------
    >>> gx.to_igraph(gx.Graph.from_edges(["a"], ["b"])).vs["name"]
    ['a', 'b']
    """
    graph = flattened(require_graph(graph))
    vertices, ids = graph.vertex_properties.frame(), graph.index.ids[0].series
    if not from_zero(ids) or "name" in vertices.columns:
        vertices = keyed(ids.to_frame("name"), vertices)
    return library("igraph").Graph(
        graph.num_vertices,
        np.column_stack([graph.topology.src, graph.topology.dst]).tolist(),
        graph.directed,
        vertex_attrs=vertices.to_dict(as_series=False),
        edge_attrs=graph.edge_properties.frame().to_dict(as_series=False),
    )
