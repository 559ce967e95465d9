import networkit as nk
import numpy as np

import graphcore as gx
from bench.peers import DAMPING, ITERATIONS, LAST_CHANGE, SOURCES, SPECTRAL_TOLERANCE
from bench.workloads import katz_alpha, pairs, some_vertices

nk.setNumberOfThreads(gx.get_threads())


def graph(work):
    return nk.GraphFromCoo((work.src, work.dst), n=work.n, directed=work.directed)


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


def _scores(algorithm):
    return np.array(algorithm.scores())


def _halves(algorithm):
    return _scores(algorithm) / 2


def _job(algorithm, convert, *arguments, build=graph, **options):
    def prepare(work):
        g = work.once(build)
        return lambda: algorithm(g, *arguments, **options).run(), convert

    return prepare


def _indexed_graph(work):
    g = graph(work)
    g.indexEdges()
    return g


strong_components = _job(nk.components.StronglyConnectedComponents, _labels)
clustering = _job(nk.centrality.LocalClusteringCoefficient, _scores, turbo=True)
core_number = _job(nk.centrality.CoreDecomposition, _scores)
spanning_forest = _job(nk.graph.KruskalMSF, lambda own: own.getTotalWeight(), build=weighted_graph)
diameter = _job(
    nk.distance.Diameter, lambda own: own.getDiameter()[0], nk.distance.DiameterAlgo.EXACT
)
betweenness = _job(nk.centrality.Betweenness, _halves)
weighted_betweenness = _job(nk.centrality.Betweenness, _halves, build=weighted_graph)
edge_betweenness = _job(
    nk.centrality.Betweenness,
    lambda own: np.sort(own.edgeScores()) / 2,
    build=_indexed_graph,
    computeEdgeCentrality=True,
)
closeness = _job(nk.centrality.Closeness, _scores, True, nk.centrality.ClosenessVariant.STANDARD)
harmonic = _job(nk.centrality.HarmonicCloseness, _scores, normalized=False)


def topological_order(work):
    g = work.once(graph)
    return lambda: nk.graphtools.topologicalSort(g), len


def _degrees(work):
    return np.bincount(np.concatenate([work.src, work.dst]), minlength=work.n)


def triangles(work):
    degrees = work.once(_degrees)
    return clustering(work)[0], lambda own: _scores(own) * degrees * (degrees - 1) / 2


def assortativity(work):
    degrees = work.once(_degrees).astype(float).tolist()
    # It takes an undirected edge in one direction only, which gives another figure.
    return _job(nk.correlation.Assortativity, lambda _: None, degrees)(work)


def sampled_betweenness(work):
    # It draws its own sources, so there is nothing to compare.
    return _job(nk.centrality.EstimateBetweenness, lambda _: None, SOURCES, parallel=True)(work)


def katz(work):
    alpha = work.once(katz_alpha)
    # It leaves out the walk without edges.
    return _job(nk.centrality.KatzCentrality, lambda _: None, alpha, 1, SPECTRAL_TOLERANCE)(work)


def similarity(work):
    g, given = work.once(graph), list(map(tuple, work.once(pairs).T.tolist()))
    return (
        lambda: nk.linkprediction.JaccardIndex(g).runOn(given),
        lambda found: [score for _, score in found],
    )


def hop_matrix(work, build=graph):
    return _job(nk.distance.SPSP, _distances, some_vertices(work, SOURCES), build=build)(work)


def distance_matrix(work):
    return hop_matrix(work, weighted_graph)


def path_between(work):
    g, ends = work.once(weighted_graph), np.reshape(some_vertices(work, 20), (-1, 2)).tolist()
    return (
        lambda: [nk.distance.BidirectionalDijkstra(g, *own).run() for own in ends],
        lambda searches: [own.getDistance() for own in searches],
    )
