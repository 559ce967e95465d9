import numpy as np
import rustworkx as rx


def graph(work):
    g = rx.PyDiGraph() if work.directed else rx.PyGraph()
    g.add_nodes_from(range(work.n))
    g.add_edges_from(zip(work.src.tolist(), work.dst.tolist(), work.weight.tolist(), strict=True))
    return g


def construction(work):
    return lambda: graph(work), lambda built: built.num_edges()


def _by_group(groups, n):
    numbers = np.full(n, np.inf)
    for number, members in enumerate(groups):
        numbers[list(members)] = number
    return numbers


def bfs(work, source):
    g = work.once(graph)
    return lambda: rx.bfs_layers(g, [source]), lambda layers: _by_group(layers, work.n)


def shortest_paths(work, source):
    g = work.once(graph)

    def dense(lengths):
        distances = np.full(work.n, np.inf)
        distances[[source, *lengths.keys()]] = [0, *lengths.values()]
        return distances

    return lambda: rx.dijkstra_shortest_path_lengths(g, source, float), dense


def components(work):
    g = work.once(graph)
    return lambda: rx.connected_components(g), lambda sets: _by_group(sets, work.n)


def _job(function, convert, *arguments, **options):
    def prepare(work):
        g = work.once(graph)
        return lambda: function(g, *arguments, **options), convert

    return prepare


def _by_vertex(values):
    return np.array([value for _, value in sorted(values.items())])


topological_order = _job(rx.topological_sort, len)
find_cycle = _job(rx.is_directed_acyclic_graph, lambda is_dag: 1 - is_dag)
core_number = _job(rx.core_number, _by_vertex)
spanning_forest = _job(rx.minimum_spanning_edges, lambda edges: sum(e[2] for e in edges), float)
bridges = _job(rx.bridges, len)
articulation_points = _job(rx.articulation_points, sorted)
betweenness = _job(rx.betweenness_centrality, _by_vertex, normalized=False)
edge_betweenness = _job(
    rx.edge_betweenness_centrality, lambda own: sorted(own.values()), normalized=False
)
closeness = _job(rx.closeness_centrality, _by_vertex)


def strong_components(work):
    return _job(rx.strongly_connected_components, lambda sets: _by_group(sets, work.n))(work)
