import numpy as np

import graphcore as gx
from bench.peers import BEST, ITERATIONS, SEED_SETS, SOURCES, STEPS, TOLERANCE, WALKS
from bench.workloads import katz_alpha, pairs, some_vertices


def fresh(work, *, weighted=False):
    graph = gx.Graph.from_edges(
        work.src,
        work.dst,
        directed=work.directed,
        num_vertices=work.n,
        weight=work.weight if weighted else None,
    )
    for adjacency in (graph.csr, graph.csc):
        assert len(adjacency.indices) == len(adjacency.edge_ids)
    return graph


def construction(work):
    return lambda: fresh(work), lambda graph: graph.num_edges


def pagerank(work):
    graph = fresh(work)
    return lambda: gx.pagerank(graph, iterations=ITERATIONS), np.asarray


def pagerank_to_tolerance(work):
    graph = fresh(work)
    return lambda: gx.pagerank(graph, tolerance=TOLERANCE), np.asarray


def bfs(work, source):
    graph = fresh(work)
    return lambda: gx.bfs(graph, source), np.asarray


def shortest_paths(work, source):
    graph = fresh(work, weighted=True)
    return lambda: gx.shortest_paths(graph, source), np.asarray


def components(work):
    graph = fresh(work)
    return lambda: gx.connected_components(graph), np.asarray


def label_propagation(work):
    graph = fresh(work)
    return lambda: gx.label_propagation(graph), np.asarray


def leiden(work):
    graph = fresh(work)
    return lambda: gx.leiden(graph), np.asarray


def _job(function, convert=np.asarray, weighted=False, **options):
    def prepare(work):
        graph = fresh(work, weighted=weighted)
        return lambda: function(graph, **options), convert

    return prepare


strong_components = _job(gx.strongly_connected_components)
topological_order = _job(gx.topological_order, len)
find_cycle = _job(gx.find_cycle, len)
triangles = _job(gx.triangle_count)
clustering = _job(gx.clustering)
core_number = _job(gx.core_number)
spanning_forest = _job(gx.minimum_spanning_forest, lambda g: g.edges["weight"].sum(), True)
bridges = _job(gx.bridges, len)
articulation_points = _job(gx.articulation_points)
diameter = _job(gx.diameter)
eccentricity = _job(gx.eccentricity)
assortativity = _job(gx.assortativity)
betweenness = _job(gx.betweenness)
weighted_betweenness = _job(gx.betweenness, weighted=True)
edge_betweenness = _job(gx.edge_betweenness, lambda table: np.sort(table["betweenness"]))
closeness = _job(gx.closeness)
harmonic = _job(gx.harmonic_centrality)
eigenvector = _job(gx.eigenvector_centrality)
hits = _job(gx.hits, lambda found: np.asarray(found.authorities))
most_similar = _job(gx.most_similar, lambda table: table["similarity"].sum(), k=BEST)


def sampled_betweenness(work):
    return _job(gx.betweenness, sources=some_vertices(work, SOURCES))(work)


def katz(work):
    return _job(gx.katz_centrality, alpha=work.once(katz_alpha))(work)


def personalized_pagerank(work):
    return _job(gx.personalized_pagerank, seed_sets=some_vertices(work, SEED_SETS))(work)


def similarity(work):
    src, dst = work.once(pairs)
    return _job(gx.similarity, lambda table: table["similarity"], src=src, dst=dst)(work)


def random_walks(work):
    starts = work.src[:WALKS]
    return _job(gx.random_walks, len, length=STEPS, sources=starts)(work)


def hop_matrix(work):
    return _job(gx.distance_matrix, sources=some_vertices(work, SOURCES))(work)


def distance_matrix(work):
    return _job(gx.distance_matrix, weighted=True, sources=some_vertices(work, SOURCES))(work)


def path_between(work):
    graph, ends = fresh(work, weighted=True), np.reshape(some_vertices(work, 20), (-1, 2)).tolist()
    return (
        lambda: [gx.path_between(graph, *own) for own in ends],
        lambda paths: [own["distance"][-1] for own in paths],
    )


def adjacency_products(work):
    graph, vector = fresh(work), np.arange(work.n, dtype=float)

    def run():
        matrix = gx.adjacency_operator(graph)
        return [matrix @ vector for _ in range(ITERATIONS)][-1]

    return run, np.asarray
