import networkit as nk
import numpy as np

import graphcore as gx
from bench.peers import DAMPING, ITERATIONS, LAST_CHANGE

nk.setNumberOfThreads(gx.get_threads())


def graph(work):
    return nk.GraphFromCoo((work.src, work.dst), n=work.n)


def weighted_graph(work):
    return nk.GraphFromCoo((work.weight, (work.src, work.dst)), n=work.n, weighted=True)


def construction(work):
    return lambda: graph(work), lambda built: built.numberOfEdges()


def pagerank(work, iterations=ITERATIONS, last_change=0):
    g = work.once(graph)

    def run():
        ranking = nk.centrality.PageRank(g, DAMPING, last_change)
        ranking.norm, ranking.maxIterations = nk.centrality.Norm.L1_NORM, iterations
        return ranking.run()

    # NetworKit lets the rank of isolated vertices leak, which only scales the limit.
    return run, lambda ranking: np.array(ranking.scores()) / sum(ranking.scores())


def pagerank_to_tolerance(work):
    return pagerank(work, 1000, LAST_CHANGE)


def _distances(search):
    found = np.array(search.getDistances())
    return np.where(found > 1e300, np.inf, found)


def bfs(work, source):
    g = work.once(graph)
    return lambda: nk.distance.BFS(g, source, storePaths=False).run(), _distances


def shortest_paths(work, source):
    g = work.once(weighted_graph)
    return lambda: nk.distance.Dijkstra(g, source, storePaths=False).run(), _distances


def _labels(algorithm):
    return np.array(algorithm.getPartition().getVector())


def components(work):
    g = work.once(graph)
    return lambda: nk.components.ConnectedComponents(g).run(), _labels


def components_parallel(work):
    g = work.once(graph)
    return lambda: nk.components.ParallelConnectedComponents(g).run(), _labels


def label_propagation(work):
    g = work.once(graph)
    return lambda: nk.community.PLP(g).run(), _labels


def leiden(work):
    g = work.once(graph)
    return lambda: nk.community.ParallelLeiden(g).run(), _labels
