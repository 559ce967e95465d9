import numpy as np
import rustworkx as rx


def graph(work):
    g = rx.PyGraph()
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
