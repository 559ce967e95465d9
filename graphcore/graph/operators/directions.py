"""Operators that change the direction of edges."""

from typing import TYPE_CHECKING

import numpy as np

from graphcore.graph.topology import Topology

if TYPE_CHECKING:
    from graphcore.graph.graph import Graph


def reverse(graph: "Graph") -> "Graph":
    """Turn every edge around. Nothing is copied: CSR and CSC change places.

    Examples
    --------
    >>> gx.Graph.from_edges(["a"], ["b"], weight=[2]).reverse().edges.rows()
    [('b', 'a', 2)]
    """
    if not graph.directed:
        return graph
    return graph.derived(graph.parts._replace(topology=graph.topology.reversed()))


def to_undirected(graph: "Graph") -> "Graph":
    """Forget direction. Each edge stays one row, so edges in both directions become parallel.

    Examples
    --------
    >>> g = gx.Graph.from_edges([1, 2], [2, 1]).to_undirected()
    >>> g.num_edges, g.simplify().num_edges
    (2, 1)
    """
    if not graph.directed:
        return graph
    return graph.derived(graph.parts._replace(topology=graph.topology.undirected()))


def to_directed(graph: "Graph") -> "Graph":
    """Make each undirected edge, a loop too, into two opposite edges that follow each other.

    Examples
    --------
    >>> gx.Graph.from_edges([1], [2], directed=False).to_directed().edges.rows()
    [(1, 2), (2, 1)]
    """
    if graph.directed:
        return graph
    src, dst = graph.topology.src, graph.topology.dst
    ends = np.column_stack([src, dst]).ravel(), np.column_stack([dst, src]).ravel()
    edges = graph.edge_properties.take(np.arange(2 * graph.num_edges) >> 1)
    topology = Topology(*ends, graph.num_vertices, directed=True)
    return graph.derived(graph.parts._replace(topology=topology, edges=edges))
