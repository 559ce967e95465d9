"""Cluster single cells at several resolutions, from a matrix of their nearest neighbours.

The cells are made up: twelve types in four dimensions. Pass their number for another size.
"""

import sys

import numpy as np
from scipy import sparse, spatial

import graphcore as gx

RESOLUTIONS, NEIGHBORS = (0.05, 0.2, 0.5, 1, 2), 15


def connectivities(count):
    """Give a symmetric float32 matrix, as single-cell tools keep, and each cell's true type."""
    random = np.random.default_rng(0)
    types = random.integers(12, size=count)
    cells = random.normal(0, 6, (12, 4))[types] + random.normal(size=(count, 4))
    distances, nearest = spatial.KDTree(cells).query(cells, range(2, NEIGHBORS + 2), workers=-1)
    weights = np.exp(-distances / distances[:, -1:]).astype(np.float32)
    rows = np.arange(0, weights.size + 1, NEIGHBORS)
    matrix = sparse.csr_array((weights.ravel(), nearest.ravel(), rows), (count, count))
    return matrix.maximum(matrix.T), types


def cluster(matrix):
    """Give the labels in row order for each resolution, and the graph of the coarsest clusters."""
    cells = gx.Graph.from_scipy(matrix, directed=False)
    labels = {own: gx.leiden(cells, resolution=own) for own in RESOLUTIONS}
    return labels, cells.contract(labels[RESOLUTIONS[0]], loops=False)


if __name__ == "__main__":
    labels, clusters = cluster(connectivities(int(sys.argv[1]) if sys.argv[1:] else 3000)[0])
    print({resolution: own.info["count"] for resolution, own in labels.items()})
    print(clusters.edges.top_k(5, by="weight"))
