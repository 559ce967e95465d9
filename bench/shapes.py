"""Edge lists of odd shapes, for finding what only they make slow."""

import functools

import numpy as np
import polars as pl

import graphcore as gx

USUAL_EDGES = {"small": 100_000, "usual": 3_200_000, "large": 16_000_000}


def _random(m, n):
    return np.random.default_rng(0).integers(n, size=(2, m))


def _shuffled(count):
    return np.random.default_rng(0).permutation(count)


SHAPES = {
    "random": lambda m: _random(m, m // 8),
    "star": lambda m: (np.zeros(m, int), 1 + _shuffled(m)),
    "chain": lambda m: ((order := _shuffled(m + 1))[:-1], order[1:]),
    "dense": lambda m: np.triu_indices(int((2 * m) ** 0.5), 1),
    "isolated": lambda m: _random(m, m // 8) * 32,
    "text ids": lambda m: ["id-" + pl.Series(own).cast(pl.String) for own in _random(m, m // 8)],
    "wide weights": lambda m: _random(m, m // 8),
}


@functools.lru_cache(4)
def edges_of(shape, m, directed):
    """Directed edges go from the lower id to the higher, so that they form no cycle."""
    src, dst = SHAPES[shape](m)
    if directed and shape not in ("star", "chain"):
        src, dst = (pl.Series(own) for own in (src, dst))
        apart, rising = src != dst, src < dst
        src, dst = (a.zip_with(rising, b).filter(apart) for a, b in ((src, dst), (dst, src)))
    spread = 9 if shape == "wide weights" else 0.3
    weight = 2 * 10 ** np.random.default_rng(1).uniform(-spread, spread, len(src))
    return src, dst, {"weight": weight, "num_vertices": 4 * m if shape == "isolated" else None}


def built(shape, m, directed=False):
    src, dst, options = edges_of(shape, m, directed)
    graph = gx.Graph.from_edges(src, dst, directed=directed, **options)
    assert len(graph.csr.indices) >= len(src)
    return graph
