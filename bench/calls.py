"""One call of each public function that takes a graph, and NetworkX's where it has one."""

from collections.abc import Callable
from typing import NamedTuple

import networkx as nx
import numpy as np
import polars as pl

import graphcore as gx
from examples import shortest_paths


class Call(NamedTuple):
    """`ours` takes an undirected graph with a weight or, if `directed`, one without cycles.

    `given` makes its further arguments, untimed. A call that is not `linear` takes more than a
    fixed number of passes over the edges, or loops in Python, and gets smaller graphs.
    """

    ours: Callable
    networkx: Callable | None = None
    given: Callable = lambda _: ()
    directed: bool = False
    linear: bool = True


def source(g):
    return [g.index.key(g.topology.src[0])]


def ends(g):
    return [*source(g), g.index.key(g.topology.dst[-1])]


def some_sources(g):
    return [g.index.keys(np.unique(g.topology.src[:4])).tolist()]


def halves(g):
    return [np.arange(g.num_vertices) % 2]


def half(g):
    return [halves(g)[0] == 0]


def some_edges(g):
    return [g.parts.edge_keys().gather_every(10)]


def some_vertices(g):
    return [g.vertices.gather_every(2).with_columns(score=1.0)]


def itself(g):
    return [g]


def copied(h):
    return h.copy()


def halved(h):
    return h.subgraph(range(12)).copy()


def dijkstra(h):
    return nx.single_source_dijkstra_path_length(h, 0)


def from_four(h):
    return [nx.single_source_dijkstra_path_length(h, v) for v in range(4)]


def sampled(function):
    return Call(
        lambda g: function(g, samples=4),
        lambda h: getattr(nx, NAMES[function])(h, 4, weight="weight"),
    )


def hops(function, networkx):
    return Call(lambda g: function(g, weight=None), networkx, linear=False)


def multiplied(operator):
    return lambda g: operator(g) @ np.ones(g.num_vertices)


def tracked_batch(g, edges):
    live = gx.DynamicGraph(g)
    parts = live.track(gx.connected_components)
    live.apply(add=edges)
    return parts.result()


NAMES = {
    gx.betweenness: "betweenness_centrality",
    gx.edge_betweenness: "edge_betweenness_centrality",
}
COUNT = "MATCH (a)--(b) WHERE a.id < b.id RETURN count(*)"
G = gx.Graph
CALLS = {
    "pagerank": Call(gx.pagerank, nx.pagerank),
    "personalized_pagerank": Call(
        gx.personalized_pagerank,
        lambda h: [nx.pagerank(h, personalization={v: 1}) for v in range(4)],
        some_sources,
    ),
    "bfs": Call(gx.bfs, lambda h: nx.shortest_path_length(h, 0), source),
    "shortest_paths": Call(gx.shortest_paths, dijkstra, source),
    "path_between": Call(gx.path_between, lambda h: nx.bidirectional_dijkstra(h, 0, 9), ends),
    "distance_matrix": Call(gx.distance_matrix, from_four, some_sources),
    "landmark_distances": Call(gx.landmark_distances, from_four, some_sources),
    "connected_components": Call(
        gx.connected_components, lambda h: list(nx.connected_components(h))
    ),
    "strongly_connected_components": Call(
        gx.strongly_connected_components,
        lambda h: list(nx.strongly_connected_components(h)),
        directed=True,
    ),
    "largest_component": Call(gx.largest_component, copied),
    "label_propagation": Call(
        gx.label_propagation, lambda h: list(nx.community.asyn_lpa_communities(h))
    ),
    "hop_attenuation": Call(gx.hop_attenuation),
    "louvain": Call(gx.louvain, nx.community.louvain_communities),
    "leiden": Call(gx.leiden, nx.community.louvain_communities),
    "modularity": Call(gx.modularity, lambda h: nx.community.modularity(h, [set(h)]), halves),
    "triangle_count": Call(gx.triangle_count, nx.triangles),
    "clustering": Call(gx.clustering, nx.clustering),
    "core_number": Call(gx.core_number, nx.core_number),
    "bridges": Call(gx.bridges, lambda h: list(nx.bridges(h))),
    "articulation_points": Call(gx.articulation_points, lambda h: list(nx.articulation_points(h))),
    "minimum_spanning_forest": Call(gx.minimum_spanning_forest, nx.minimum_spanning_tree),
    "find_cycle": Call(gx.find_cycle, nx.find_cycle),
    "topological_order": Call(
        gx.topological_order, lambda h: list(nx.topological_sort(h)), directed=True
    ),
    "assortativity": Call(gx.assortativity, nx.degree_assortativity_coefficient),
    "betweenness": sampled(gx.betweenness),
    "edge_betweenness": sampled(gx.edge_betweenness),
    "similarity": Call(
        lambda g, pairs: gx.similarity(g, pairs["src"], pairs["dst"]),
        lambda h: list(nx.jaccard_coefficient(h, list(h.edges)[::10])),
        some_edges,
    ),
    "random_walks": Call(lambda g: gx.random_walks(g, 4)),
    "earliest_arrival": Call(lambda g, v: gx.earliest_arrival(g, v, time="weight"), given=source),
    "temporal_cycles": Call(
        lambda g: gx.temporal_cycles(g, 3, time="weight"), directed=True, linear=False
    ),
    "katz_centrality": Call(
        gx.katz_centrality, lambda h: nx.katz_centrality(h, 0.05), linear=False
    ),
    "eigenvector_centrality": Call(
        gx.eigenvector_centrality, nx.eigenvector_centrality, linear=False
    ),
    "hits": Call(gx.hits, nx.hits, directed=True, linear=False),
    "closeness": hops(gx.closeness, nx.closeness_centrality),
    "harmonic_centrality": hops(gx.harmonic_centrality, nx.harmonic_centrality),
    "eccentricity": hops(gx.eccentricity, nx.eccentricity),
    "diameter": hops(gx.diameter, nx.diameter),
    "most_similar": Call(gx.most_similar, lambda h: list(nx.jaccard_coefficient(h)), linear=False),
    "adjacency_operator": Call(multiplied(gx.adjacency_operator), nx.adjacency_matrix),
    "laplacian_operator": Call(multiplied(gx.laplacian_operator), nx.laplacian_matrix),
    "aggregate_messages": Call(lambda g: gx.aggregate_messages(g, lambda t: t.edge.weight)),
    "gather_sum_apply": Call(shortest_paths.as_gather_sum_apply, dijkstra, source, linear=False),
    "pregel": Call(shortest_paths.as_vertex_program, dijkstra, source, linear=False),
    "query": Call(lambda g: gx.query(g, COUNT)),
    "DynamicGraph": Call(tracked_batch, given=some_edges),
    "validate": Call(lambda _, edges: gx.validate(edges), given=lambda g: [g.edges]),
    "degrees": Call(G.degrees, lambda h: dict(h.degree)),
    "neighbors": Call(G.neighbors, lambda h: list(h[0]), source),
    "edges": Call(lambda g: g.edges, nx.to_pandas_edgelist),
    "triplets": Call(lambda g: g.with_vertex_columns(x=1).triplets, nx.to_pandas_edgelist),
    "with_edge_columns": Call(lambda g: g.with_edge_columns(x=1 / pl.col("weight")), copied),
    "top": Call(lambda _, values: values.top(), given=lambda g: [g.degrees()]),
    "filter_edges": Call(lambda g: g.filter_edges(pl.col("weight") > 2), copied),
    "filter_vertices": Call(G.filter_vertices, halved, half),
    "subgraph": Call(lambda g, v: g.subgraph(v["id"]), halved, some_vertices),
    "remove_vertices": Call(G.remove_vertices, halved, half),
    "ego": Call(G.ego, lambda h: nx.ego_graph(h, 0), source),
    "add_vertices": Call(
        G.add_vertices, copied, lambda g: [{"id": [-1 if g.ids.dtype.kind == "i" else "new"]}]
    ),
    "add_edges": Call(G.add_edges, copied, some_edges),
    "remove_edges": Call(G.remove_edges, copied, some_edges),
    "reverse": Call(G.reverse, nx.reverse, directed=True),
    "to_undirected": Call(G.to_undirected, lambda h: h.to_undirected(), directed=True),
    "to_directed": Call(G.to_directed, lambda h: h.to_directed()),
    "merge_edges": Call(lambda g: g.merge_edges("sum"), nx.Graph),
    "simplify": Call(lambda g: g.simplify("min"), nx.Graph),
    "contract": Call(
        G.contract, lambda h: nx.quotient_graph(h, lambda u, v: (u - v) % 2 == 0), halves
    ),
    "project": Call(
        lambda _, sides: sides.project("A", max_degree=100),
        given=lambda g: [G.from_tables(g.edges, bipartite=("A", "B"))],
        linear=False,
    ),
    "union": Call(G.union, lambda h: nx.compose(h, h), itself),
    "intersection": Call(G.intersection, lambda h: nx.intersection(h, h), itself),
    "difference": Call(G.difference, lambda h: nx.difference(h, h), itself),
    "mask": Call(G.mask, lambda h: nx.intersection(h, h), itself),
    "join_vertices": Call(G.join_vertices, copied, some_vertices),
    "join_edges": Call(
        G.join_edges, copied, lambda g: [g.simplify({}).edges.gather_every(10).with_columns(x=1)]
    ),
    "reduce_neighbors": Call(G.reduce_neighbors, nx.average_neighbor_degree, halves),
    "reduce_edges": Call(
        lambda g: g.reduce_edges("weight"), lambda h: dict(h.degree(weight="weight"))
    ),
    "neighborhoods": Call(G.neighborhoods, nx.to_pandas_edgelist),
    "collect_neighbors": Call(G.collect_neighbors, nx.to_dict_of_lists),
    "group_neighbors": Call(lambda g: g.group_neighbors(most=pl.max("weight"))),
    "to_scipy": Call(lambda g: g.to_scipy(parallel="sum"), nx.to_scipy_sparse_array),
    "from_scipy": Call(
        lambda _, matrix: G.from_scipy(matrix, directed=False),
        lambda h: nx.from_scipy_sparse_array(nx.to_scipy_sparse_array(h)),
        lambda g: [g.to_scipy(parallel="sum")],
    ),
    "from_tables": Call(lambda _, edges: G.from_tables(edges), copied, lambda g: [g.edges]),
    "to_arrow": Call(gx.to_arrow, nx.to_pandas_edgelist),
    "to_pandas": Call(gx.to_pandas, nx.to_pandas_edgelist),
    "to_edge_index": Call(gx.to_edge_index, nx.to_scipy_sparse_array),
    "from_edge_index": Call(
        lambda _, pairs: gx.from_edge_index(pairs),
        copied,
        lambda g: [np.array([g.topology.src, g.topology.dst])],
    ),
    "to_networkx": Call(gx.to_networkx, copied, linear=False),
    "from_networkx": Call(
        lambda _, h: gx.from_networkx(h), copied, lambda g: [gx.to_networkx(g)], linear=False
    ),
    "to_igraph": Call(gx.to_igraph, copied, linear=False),
    "from_igraph": Call(
        lambda _, h: gx.from_igraph(h), copied, lambda g: [gx.to_igraph(g)], linear=False
    ),
    "plot.layout": Call(gx.plot.layout, nx.spring_layout, linear=False),
}
