"""The inputs of the benchmarks."""

from dataclasses import dataclass, field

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
    built: dict = field(default_factory=dict)

    def once(self, build):
        """Build something for this input once, outside the timing."""
        if build not in self.built:
            self.built[build] = build(self)
        return self.built[build]


def generate(family, size, seed):
    scale, communities, side = SIZES[size]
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
