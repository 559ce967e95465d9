import igraph as ig
import numpy as np

from bench.peers import DAMPING


def graph(work):
    return ig.Graph(n=work.n, edges=np.column_stack([work.src, work.dst]))


def construction(work):
    return lambda: graph(work), lambda built: built.ecount()


def pagerank_to_tolerance(work):
    g = work.once(graph)
    return lambda: g.pagerank(damping=DAMPING), np.array


def bfs(work, source):
    g = work.once(graph)
    return lambda: g.distances(source), lambda rows: np.array(rows[0], float)


def shortest_paths(work, source):
    g, weights = work.once(graph), work.weight.tolist()
    return lambda: g.distances(source, weights=weights), lambda rows: np.array(rows[0])


def _labels(clustering):
    return np.array(clustering.membership)


def components(work):
    g = work.once(graph).copy()
    # igraph remembers that a graph is connected. Removing an edge makes it forget.
    g.add_edge(0, 0)
    g.delete_edges([g.ecount() - 1])
    return g.connected_components, _labels


def leiden(work):
    g = work.once(graph)
    return lambda: g.community_leiden("modularity"), _labels
