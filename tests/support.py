"""Random graphs, conversions to the oracles, and running other processes."""

import functools
import os
import subprocess
import sys
import textwrap

import igraph as ig
import networkx as nx
import numpy as np
from hypothesis import strategies as st

import graphcore as gx

WEIGHTS = st.sampled_from([0.0, 0.25, 1.0, 1.0, 2.0, 3.5, 100.0])
POSITIVE_WEIGHTS = st.sampled_from([0.25, 1.0, 1.0, 2.0, 3.5, 100.0])
MEDIUM = ("kronecker", "directed", "communities", "road", "star", "chain")


@st.composite
def multigraphs(draw, weights=WEIGHTS, directed=None, most_vertices=12):
    """Graphs with loops, parallel edges and isolated vertices, whose ids are their positions."""
    n = draw(st.integers(1, most_vertices))
    vertex = st.integers(0, n - 1)
    edges = draw(st.lists(st.tuples(vertex, vertex), max_size=3 * n))
    weighted = weights is not None and draw(st.booleans())
    weight = np.array([draw(weights) for _ in edges], float) if weighted else None
    directed = draw(st.booleans()) if directed is None else directed
    return gx.Graph.from_edges(edges, num_vertices=n, directed=directed, weight=weight)


@functools.cache
def medium(name):
    """Weighted graphs that are large enough for every threaded path."""
    if name in ("kronecker", "directed"):
        return gx.generators.kronecker(15, directed=name == "directed", weighted=True)
    if name == "communities":
        return gx.generators.planted_partition(200, 200, weighted=True)
    if name == "road":
        return gx.generators.grid(400, 400, keep=0.7, weighted=True)
    random, n = np.random.default_rng(0), 200_000
    order = random.permutation(n)
    src = np.full(n - 1, order[0]) if name == "star" else order[:-1]
    return gx.Graph.from_edges(
        src, order[1:], directed=False, weight=10 ** random.uniform(-6, 6, n - 1)
    )


def weights_of(graph):
    if "weight" not in graph.edge_columns:
        return np.ones(graph.num_edges)
    return graph.edges["weight"].to_numpy().astype(float)


def to_igraph(graph):
    """Vertices are positions, and every edge has a weight."""
    ends = np.column_stack([graph.topology.src, graph.topology.dst]).tolist()
    attributes = {"weight": weights_of(graph).tolist()}
    return ig.Graph(graph.num_vertices, ends, graph.directed, edge_attrs=attributes)


def to_networkx(graph):
    other = nx.MultiDiGraph() if graph.directed else nx.MultiGraph()
    other.add_nodes_from(graph.ids.tolist())
    edges = graph.edges
    other.add_weighted_edges_from(zip(edges["src"], edges["dst"], weights_of(graph), strict=True))
    return other


def by_first_member(labels):
    numbers = {}
    return [numbers.setdefault(label, len(numbers)) for label in np.asarray(labels).tolist()]


def run_python(code, *arguments, timeout=240, **environment):
    """Run a script in a new process, and give what it printed."""
    done = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(code), *map(str, arguments)],
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
        timeout=timeout,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout
