"""Comparing tracked results with fresh static runs."""

import numpy as np

import graphcore as gx
from tests.support import to_igraph


def assert_same(tracked, fresh, tolerance=0.0):
    assert tracked.ids.tolist() == fresh.ids.tolist()
    assert tracked.dtype == fresh.dtype
    if tolerance:
        assert np.abs(np.asarray(tracked) - np.asarray(fresh)).sum() <= tolerance
    else:
        np.testing.assert_allclose(np.asarray(tracked), np.asarray(fresh), rtol=1e-12)


def assert_connected(graph, labels):
    labels, (src, dst) = np.asarray(labels), (graph.topology.src, graph.topology.dst)
    inside = to_igraph(graph.filter_edges(labels[src] == labels[dst]))
    assert len(inside.connected_components("weak")) == len(set(labels.tolist()))


def hops_or_nothing(algorithm, graph, source, **options):
    """While its source is absent, a tracked search reaches nothing."""
    return algorithm(graph, [source] if source in graph else [], **options)


def exact_rank(graph, **options):
    return gx.pagerank(graph, tolerance=1e-10, **options)
