"""The inputs of the benchmarks."""

from dataclasses import dataclass, field, replace

import numpy as np

import graphcore as gx

FAMILIES = ("kronecker", "communities", "road")
# Kronecker scale, number of planted communities, and the side of the road grid.
SIZES = {"small": (10, 4, 40), "usual": (20, 1000, 1400), "large": (23, 10_000, 4500)}


@dataclass
class Workload:
    """Undirected edges in random order on the vertices 0 to n - 1, weighing from 1 to 255."""

    name: str
    n: int
    src: np.ndarray
    dst: np.ndarray
    weight: np.ndarray
    sources: list
    directed: bool = False
    built: dict = field(default_factory=dict)

    def once(self, build):
        """Build something for this input once, outside the timing."""
        if build not in self.built:
            self.built[build] = build(self)
        return self.built[build]


def generate(family, size, seed, halvings=0):
    scale, communities, side = SIZES[size]
    scale, communities = max(scale - halvings, 8), max(communities >> halvings, 4)
    side = max(int(side / 2 ** (halvings / 2)), 40)
    if family == "kronecker":
        graph = gx.generators.kronecker(scale, seed=seed)
    elif family == "communities":
        graph = gx.generators.planted_partition(communities, 500, degree=19, seed=seed)
    else:
        graph = gx.generators.grid(side, side, keep=0.68, seed=seed)
    return _workload(family, graph, graph.topology.src, graph.topology.dst, seed)


def from_file(path, seed):
    """Drop direction, loops and repeats, on which the peers' conventions differ."""
    graph = gx.read(path, directed=False)
    ends = np.sort([graph.topology.src, graph.topology.dst], axis=0)
    src, dst = np.unique(ends[:, ends[0] != ends[1]], axis=1)
    return _workload(path.name, graph, src, dst, seed)


def _workload(name, graph, src, dst, seed):
    random = np.random.default_rng(seed)
    components = np.asarray(gx.connected_components(graph))
    largest = np.flatnonzero(components == np.bincount(components).argmax())
    weight = random.integers(1, 256, len(src)).astype(float)
    order = random.permutation(len(src))
    ends = (src[order].astype(np.int64), dst[order].astype(np.int64))
    return Workload(name, graph.num_vertices, *ends, weight, random.choice(largest, 3).tolist())


def turned(work):
    """The same edges, each in a random direction."""
    flip = np.random.default_rng(1).random(len(work.src)) < 0.5
    return _directed(work, flip)


def acyclic(work):
    """The same edges, directed along a random order of the vertices."""
    rank = np.random.default_rng(1).permutation(work.n)
    return _directed(work, rank[work.src] > rank[work.dst])


def _directed(work, flip):
    src, dst = np.where(flip, work.dst, work.src), np.where(flip, work.src, work.dst)
    return replace(work, src=src, dst=dst, directed=True, built={})


def connected(work):
    """The largest component."""
    whole = gx.Graph.from_edges(work.src, work.dst, directed=False, num_vertices=work.n)
    graph = gx.largest_component(whole)
    return _workload(work.name, graph, graph.topology.src, graph.topology.dst, 1)


def some_vertices(work, count, seed=1):
    """Distinct vertices that have edges."""
    return np.random.default_rng(seed).choice(np.unique(work.src), count, replace=False).tolist()


def pairs(work):
    """Each of some vertices with another, two steps away where the edges allow."""
    chosen = np.random.default_rng(1).integers(len(work.src), size=min(work.n, 100_000))
    onward = np.random.default_rng(2).integers(work.n, size=work.n)
    onward[work.src] = work.dst
    ends = np.array([work.src[chosen], onward[work.dst[chosen]]])
    return np.unique(ends[:, ends[0] != ends[1]], axis=1)


def katz_alpha(work):
    """Half of the most that converges."""
    graph = gx.Graph.from_edges(work.src, work.dst, directed=False)
    return 0.5 / gx.eigenvector_centrality(graph, tolerance=1e-3).info["eigenvalue"]
