import igraph as ig
import numpy as np

from bench.peers import DAMPING, SEED_SETS, SOURCES, STEPS, WALKS
from bench.workloads import pairs, some_vertices


def graph(work):
    return ig.Graph(n=work.n, edges=np.column_stack([work.src, work.dst]), directed=work.directed)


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


def _forgetful(work):
    g = work.once(graph).copy()
    # igraph remembers that a graph is connected or acyclic. Changing an edge makes it forget.
    g.add_edge(0, 0)
    g.delete_edges([g.ecount() - 1])
    return g


def components(work):
    return _forgetful(work).connected_components, _labels


def leiden(work):
    g = work.once(graph)
    return lambda: g.community_leiden("modularity"), _labels


def _job(method, convert=np.array, **options):
    def prepare(work):
        g = work.once(graph)
        return lambda: getattr(g, method)(**options), convert

    return prepare


strong_components = components
topological_order = _job("topological_sorting", len)
clustering = _job("transitivity_local_undirected", mode="zero")
core_number = _job("coreness")
bridges = _job("bridges", len)
articulation_points = _job("articulation_points", np.sort)
eccentricity = _job("eccentricity")
assortativity = _job("assortativity_degree")
betweenness = _job("betweenness")
edge_betweenness = _job("edge_betweenness", np.sort)
closeness = _job("closeness")
harmonic = _job("harmonic_centrality", normalized=False)
eigenvector = _job("eigenvector_centrality")
hits = _job("authority_score")


def find_cycle(work):
    return _forgetful(work).is_dag, lambda is_dag: 1 - is_dag


def triangles(work):
    degrees = np.array(work.once(graph).degree())
    return clustering(work)[0], lambda shares: np.array(shares) * degrees * (degrees - 1) / 2


def spanning_forest(work):
    options = {"weights": work.weight.tolist(), "return_tree": False}
    return _job("spanning_tree", lambda edges: work.weight[edges].sum(), **options)(work)


def weighted_betweenness(work):
    return _job("betweenness", weights=work.weight.tolist())(work)


def sampled_betweenness(work):
    return _job("betweenness", sources=some_vertices(work, SOURCES))(work)


def personalized_pagerank(work):
    g, seeds = work.once(graph), some_vertices(work, SEED_SETS)
    return lambda: [g.personalized_pagerank(reset_vertices=own) for own in seeds], np.transpose


def similarity(work):
    return _job("similarity_jaccard", pairs=work.once(pairs).T.tolist(), loops=False)(work)


def random_walks(work):
    g, starts = work.once(graph), work.src[:WALKS].tolist()
    return lambda: [g.random_walk(own, STEPS) for own in starts], np.size


def hop_matrix(work):
    return _job("distances", source=some_vertices(work, SOURCES))(work)


def distance_matrix(work):
    return _job("distances", source=some_vertices(work, SOURCES), weights=work.weight.tolist())(
        work
    )
