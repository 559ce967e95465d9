"""Real clusters on loopback, and comparing their results with local ones."""

import logging

import distributed
import numpy as np

import graphcore as gx


def start_cluster(workers, **options):
    return distributed.Client(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        silence_logs=logging.CRITICAL,
        set_as_default=False,
        **options,
    )


def assert_same(found, expected):
    found = found.collect() if hasattr(found, "collect") else found
    if isinstance(expected, gx.Graph):
        assert found.directed == expected.directed
        assert found.vertices.equals(expected.vertices), (found.vertices, expected.vertices)
        assert found.edges.equals(expected.edges), (found.edges, expected.edges)
    elif isinstance(expected, gx.Fields):
        assert found.names == expected.names
        for pair in zip(found, expected, strict=True):
            assert_same(*pair)
    else:
        assert (found.name, found.dtype) == (expected.name, expected.dtype)
        assert found.ids.tolist() == expected.ids.tolist()
        if expected.dtype.kind == "f":
            np.testing.assert_allclose(np.asarray(found), np.asarray(expected), 1e-9, 1e-15)
        else:
            assert found.tolist() == expected.tolist()
    for name in expected.info.keys() & {
        "count",
        "iterations",
        "converged",
        "supersteps",
        "stopped_by",
    }:
        assert found.info[name] == expected.info[name]


def sample_graph(directed, text_ids=False, n=300, m=700, seed=0):
    """With a hub, loops, parallel edges, isolated vertices, and a vertex order of its own."""
    random = np.random.default_rng(seed)
    ids = random.choice(10**12, n, replace=False) - 10**6
    ids = np.char.add("v", ids.astype(str)) if text_ids else ids
    src, dst = random.integers(n - 20, size=(2, m))
    src[: m // 4], dst[-5:] = 3, src[-5:]
    edges = {"src": ids[src], "dst": ids[dst], "weight": random.integers(1, 64, m) / 8}
    vertices = {"id": ids, "age": random.integers(18, 90, n), "team": random.choice(list("abc"), n)}
    return gx.Graph.from_tables(edges, vertices, directed=directed)
