"""Structural operators against igraph and NetworKit. Our time includes the result's CSR."""

import copy

import igraph as ig
import networkit as nk
import numpy as np
import pytest

import graphcore as gx
from bench.ledger import OURS
from bench.timing import best_time

GROUPS = 1000
# So that the slowest peer ends within a minute.
MOST_EDGES = 3_000_000


class Inputs:
    """A directed multigraph in each library, a second one that overlaps it, and arguments."""

    def __init__(self, work):
        random, self.n, self.graphs = np.random.default_rng(0), work.n, {}
        pairs = np.column_stack([work.src, work.dst])[:MOST_EDGES]
        self.simple, self.others = pairs[: len(pairs) * 3 // 4], pairs[len(pairs) // 2 :]
        self.pairs = np.concatenate([pairs, pairs[: len(pairs) // 10]])
        self.kept_vertices = np.flatnonzero(random.random(self.n) < 0.5)
        self.kept_edges = random.random(len(self.pairs)) < 0.5
        self.labels = random.permutation(self.n) % min(GROUPS, self.n)
        self.center = int(pairs[0, 0])
        self.new = random.integers(self.n, size=(len(pairs) // 10, 2))
        self.sides = np.column_stack(
            [
                np.arange(len(self.new) * 2) // 2,
                random.integers(len(self.new) // 4 + 1, size=len(self.new) * 2),
            ]
        )

    def build(self, library, pairs, directed=True):
        if library == OURS:
            return usable(gx.Graph.from_edges(pairs, num_vertices=self.n, directed=directed))
        if library == "igraph":
            return ig.Graph(self.n, pairs, directed)
        return nk.GraphFromCoo(
            (pairs[:, 0].copy(), pairs[:, 1].copy()), n=self.n, directed=directed
        )

    def __call__(self, library, name="pairs", directed=True):
        if (library, name, directed) not in self.graphs:
            self.graphs[library, name, directed] = self.build(
                library, getattr(self, name), directed
            )
        return self.graphs[library, name, directed]


def usable(graph):
    assert len(graph.csr.indices) >= graph.num_edges
    return graph


def unbuilt(graph):
    """The same graph without its rows, which would otherwise be shared from round to round."""
    return gx.Graph(graph.parts._replace(topology=copy.copy(graph.topology)))


def changed(graph, *changes):
    """Peers that work in place get their copy untimed."""

    def run():
        for change in changes:
            change(graph)
        return graph

    return run


def our_calls(x):
    g, first, second = x(OURS), x(OURS, "simple"), x(OURS, "others")
    undirected = x(OURS, directed=False)
    usable(g.reverse())
    sides = gx.Graph.from_tables({"src": x.sides[:, 0], "dst": x.sides[:, 1]}, bipartite=("A", "B"))
    return {
        "subgraph": lambda: g.subgraph(x.kept_vertices),
        "filter_edges": lambda: g.filter_edges(x.kept_edges),
        "reverse": g.reverse,
        "to_undirected": lambda: unbuilt(g).to_undirected(),
        "simplify": g.simplify,
        "union": lambda: first.union(second).merge_edges(),
        "intersection": lambda: first.intersection(second),
        "difference": lambda: first.difference(second),
        "add_edges": lambda: g.add_edges(x.new),
        "remove_vertices": lambda: g.remove_vertices(x.kept_vertices),
        "largest_component": lambda: gx.largest_component(undirected),
        "ego": lambda: undirected.ego(x.center, 2),
        "contract": lambda: undirected.contract(x.labels),
        "project": lambda: sides.project("A"),
    }


def igraph_call(x, name):
    g, first, second, undirected = (
        x("igraph"),
        x("igraph", "simple"),
        x("igraph", "others"),
        x("igraph", directed=False),
    )
    vertices, edges = x.kept_vertices.tolist(), np.flatnonzero(x.kept_edges).tolist()
    labels, new = x.labels.tolist(), x.new.tolist()
    if name == "project":
        left = x.sides[:, 0].max() + 1
        sides = ig.Graph(edges=x.sides + np.array([0, left])).simplify()
        return lambda: sides.bipartite_projection(
            [v >= left for v in range(sides.vcount())], which=0
        )
    in_place = {
        "reverse": (g, [ig.Graph.reverse_edges]),
        "to_undirected": (g, [lambda h: h.to_undirected("each")]),
        "simplify": (g, [ig.Graph.simplify]),
        "add_edges": (g, [lambda h: h.add_edges(new)]),
        "remove_vertices": (g, [lambda h: h.delete_vertices(vertices)]),
        "contract": (
            undirected,
            [lambda h: h.contract_vertices(labels), lambda h: h.simplify(loops=False)],
        ),
    }
    if name in in_place:
        return changed(in_place[name][0].copy(), *in_place[name][1])
    return {
        "subgraph": lambda: g.induced_subgraph(vertices),
        "filter_edges": lambda: g.subgraph_edges(edges, delete_vertices=False),
        "union": lambda: first.union(second, byname=False),
        "intersection": lambda: first.intersection(second, byname=False),
        "difference": lambda: first.difference(second),
        "largest_component": lambda: undirected.connected_components().giant(),
        "ego": lambda: undirected.induced_subgraph(undirected.neighborhood(x.center, 2)),
    }[name]


def networkit_call(x, name):
    tools, vertices = nk.graphtools, x.kept_vertices.tolist()
    g, undirected = x("networkit"), x("networkit", directed=False)
    new, partition = (x.new[:, 0].copy(), x.new[:, 1].copy()), nk.Partition(x.n, x.labels.tolist())
    in_place = {
        "simplify": (g, [nk.Graph.removeSelfLoops, nk.Graph.removeMultiEdges]),
        "union": (x("networkit", "simple"), [lambda h: tools.merge(h, x("networkit", "others"))]),
        "add_edges": (g, [lambda h: h.addEdges(new)]),
        "remove_vertices": (g, [lambda h: [h.removeNode(v) for v in vertices]]),
    }
    if name in in_place:
        x("networkit", "others")
        return changed(nk.Graph(in_place[name][0], directed=True), *in_place[name][1])
    return {
        "subgraph": lambda: tools.subgraphFromNodes(g, vertices),
        "reverse": lambda: tools.transpose(g),
        "to_undirected": lambda: tools.toUndirected(g),
        "largest_component": lambda: (
            nk.components.ConnectedComponents.extractLargestConnectedComponent(undirected)
        ),
        "contract": lambda: (
            nk.coarsening.ParallelPartitionCoarsening(undirected, partition).run().getCoarseGraph()
        ),
    }[name]


IN_NETWORKIT = (
    "subgraph",
    "reverse",
    "to_undirected",
    "simplify",
    "union",
    "add_edges",
    "remove_vertices",
    "largest_component",
    "contract",
)
OPERATORS = (*IN_NETWORKIT, "filter_edges", "intersection", "difference", "ego", "project")
ENTRIES = [
    (name, library)
    for name in OPERATORS
    for library in (OURS, "igraph", "networkit")
    if library != "networkit" or name in IN_NETWORKIT
]


@pytest.mark.parametrize(("name", "library"), ENTRIES)
def test_operator(ledger, benchmark, work, name, library):
    x = work.once(Inputs)
    own = work.once(calls_for)[name]
    expected = usable(own()).num_edges

    def prepare():
        if library == OURS:
            return lambda: usable(own()), lambda graph: graph.num_edges
        if library == "igraph":
            return igraph_call(x, name), ig.Graph.ecount
        return networkit_call(x, name), nk.Graph.numberOfEdges

    benchmark.group = f"{name} on {work.name}"
    seconds, edges, _ = best_time(benchmark, prepare)
    assert edges == expected
    ledger.race(name, work.name, library, seconds)


def calls_for(work):
    return our_calls(work.once(Inputs))
