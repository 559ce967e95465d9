"""Patterns on graphs large enough for every threaded path, against SciPy and igraph."""

import numpy as np
import pytest
from scipy.sparse import csgraph

import graphcore as gx
from tests.support import medium, to_igraph


@pytest.fixture(scope="module")
def graph():
    random, n = np.random.default_rng(3), 30_000
    src = random.integers(0, n, 10 * n)
    dst = np.where(random.random(10 * n) < 0.02, 7, (src + random.integers(-40, 40, 10 * n)) % n)
    return gx.Graph.from_edges(src, dst, num_vertices=n).with_vertex_columns(x=random.random(n))


def test_counts_of_chains_and_cycles(graph, on_each_thread_count):
    a, x = graph.to_scipy(), graph.vertices["x"].to_numpy()
    loops, two = a.diagonal(), a @ a
    wanted = {
        "MATCH ()-->()-->() RETURN count(*)": two.sum() - loops.sum(),
        "MATCH (a)-->() MATCH (a)<--(b) WHERE b.x < 0.5 RETURN count(*)": a.sum(1)
        @ ((x < 0.5) @ a),
        "MATCH (a)-->(b) MATCH (b)-->(c) MATCH (c)-->(a) RETURN count(*)": two.multiply(a.T).sum(),
        "MATCH (a)-->(b) MATCH (b)-->(c) MATCH (a)-->(c) RETURN sum(c.id)": two.multiply(a).sum(0)
        @ graph.ids,
        "MATCH (a)-->(b) WHERE NOT (b)-->(a) RETURN count(*)": a.sum() - a.multiply(a.T > 0).sum(),
    }
    for text, count in wanted.items():
        assert on_each_thread_count(lambda text=text: gx.query(graph, text).item()) == [count] * 3


def test_distances_and_reach(graph):
    hops = csgraph.shortest_path(graph.to_scipy(), indices=5, unweighted=True)
    found = gx.query(
        graph, "MATCH p = shortestPath((a {id: 5})-[*0..]->(b)) RETURN b.id, length(p)"
    )
    assert found.rows() == [(v, hops[v]) for v in np.flatnonzero(np.isfinite(hops))]
    near = gx.query(graph, "MATCH ({id: 5})-[*0..30]->(b) RETURN count(DISTINCT b)")
    assert near.item() == (hops <= 30).sum()


def test_all_shortest_paths_on_a_grid():
    graph = gx.generators.grid(9, 9)
    text = "MATCH p = allShortestPaths(({id: 0})-[*]-({id: 80})) RETURN [n IN nodes(p) | n.id] AS p"
    assert sorted(gx.query(graph, text)["p"].to_list()) == sorted(
        to_igraph(graph).get_all_shortest_paths(0, 80)
    )


def test_a_long_chain():
    graph = medium("chain")
    ends = {"ends": graph.ids[np.asarray(graph.degrees()) == 1]}
    start = "MATCH (a {id: $ends[0]}), (b {id: $ends[1]})"
    for pattern in ("shortestPath((a)-[*]-(b))", "(a)-[*]-(b)"):
        assert (
            gx.query(graph, f"{start} MATCH p = {pattern} RETURN size(nodes(p))", ends).item()
            == graph.num_vertices
        )


def test_distinct_ends_in_a_clique_cost_a_search():
    clique = gx.Graph.from_scipy(1 - np.eye(20), directed=False)
    text = "MATCH (a {id: 0})-[*]-(b) WHERE a <> b RETURN count(DISTINCT b)"
    assert gx.query(clique, text, time_limit=60).item() == 19
