"""Every claimed function against plain NetworkX, and NetworkX's own tests on the backend."""

import logging
import math
import os
import pickle
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphcore.networkx_backend.interface import CLAIMS
from tests.support import run_python

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
NODES = [7, "a", (1, "b"), 2.5, frozenset([1]), -1, ("x",), b"7"]
A, B, WEIGHTED = *NODES[:2], {"weight": "weight"}
BY_PAIR, BY_SOURCE = [{"source": A, "target": B}], [{"source": A}]
CUT = [{}, {"cutoff": 1.5}, {"cutoff": 0}]
SAMPLED = [{}, WEIGHTED, {"k": 2, "seed": 1}, {"k": 2, "seed": 2, "normalized": False}]
SOME = [{}, {"nodes": A}, {"nodes": [B, A, "nobody"]}]
OPTIONS = {
    "pagerank": [{}, {"weight": None}, {"personalization": {A: 2}, "dangling": {B: 1}}],
    "eigenvector_centrality": [{}, WEIGHTED],
    "katz_centrality": [{}, {"alpha": 0.01, "beta": 2, "normalized": False, **WEIGHTED}],
    "betweenness_centrality": [*SAMPLED, *({"endpoints": True, **own} for own in SAMPLED)],
    "edge_betweenness_centrality": SAMPLED,
    "closeness_centrality": [{}, {"u": B, "distance": "weight", "wf_improved": False}],
    "harmonic_centrality": [{}, {"nbunch": [B]}, {"sources": [A, B], "distance": "weight"}],
    "multi_source_dijkstra_path_length": [{"sources": {A, B}, **own} for own in CUT],
    "single_target_shortest_path_length": [{"target": A, **own} for own in CUT],
    "modularity": [{"resolution": 2}],
    "eccentricity": [{}, WEIGHTED, {"v": B}, {"v": [A]}],
    **dict.fromkeys(["triangles", "clustering"], SOME),
    **dict.fromkeys(["bridges", "has_bridges"], ({}, {"root": B})),
    **dict.fromkeys(["all_pairs_dijkstra_path_length", "all_pairs_shortest_path_length"], CUT),
    **dict.fromkeys(["dijkstra_path_length", "has_path"], BY_PAIR),
    **dict.fromkeys(["bidirectional_dijkstra", "bidirectional_shortest_path"], BY_PAIR),
    **dict.fromkeys(["descendants", "ancestors"], BY_SOURCE),
    "single_source_bellman_ford_path_length": BY_SOURCE,
    **{
        f"single_source_{own}_path_length": [{"source": A, **cut} for cut in CUT]
        for own in ("shortest", "dijkstra")
    },
    **dict.fromkeys(["diameter", "radius", "center", "periphery"], ({}, WEIGHTED)),
    "average_shortest_path_length": [{}, WEIGHTED],
    "attribute_assortativity_coefficient": [{"attribute": "age"}],
    "numeric_assortativity_coefficient": [{"attribute": "age"}],
}
# What must agree, where NetworkX leaves a choice.
GIST = {
    "bidirectional_dijkstra": lambda found: found[0],
    "bidirectional_shortest_path": len,
    "find_cycle": bool,
    **dict.fromkeys(["articulation_points", "center"], set),
}
RANDOM = [name for name in CLAIMS if name.endswith("_communities")]
# ARPACK's answer is arbitrary on ties, and NetworkX's own tests cover these.
BY_ARPACK = ["hits", "eigenvector_centrality_numpy"]


@st.composite
def graphs(draw):
    graph = draw(
        st.sampled_from([nx.Graph, nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
    )()
    nodes = draw(st.permutations(NODES[: draw(st.integers(2, len(NODES)))]))
    graph.add_nodes_from((node, {"age": draw(st.integers(0, 2))}) for node in nodes)
    weights = draw(st.sampled_from([[1], [1, 2, 3], [0.1, 0.2, 0.3], [0, 1, 2]]))
    attributes = st.fixed_dictionaries({}, optional={"weight": st.sampled_from(weights)})
    ends, has_loops = st.sampled_from(nodes), draw(st.booleans())
    edges = draw(st.lists(st.tuples(ends, ends, attributes), max_size=16))
    graph.add_edges_from(edge for edge in edges if has_loops or edge[0] != edge[1])
    return graph


def function(name):
    return getattr(nx, name, None) or getattr(nx.community, name)


def outcome(name, graph, **options):
    try:
        found = function(name)(graph, **options)
        return GIST.get(name, lambda own: own)(
            list(found) if isinstance(found, Iterator) else found
        )
    except (nx.NetworkXException, ZeroDivisionError) as error:
        return type(error)


def assert_same(found, expected):
    if isinstance(expected, nx.Graph):
        assert nx.utils.graphs_equal(found, expected)
    elif isinstance(expected, dict):
        assert found.keys() == expected.keys()
        assert_same([found[key] for key in expected], list(expected.values()))
    elif isinstance(expected, list | tuple | np.ndarray):
        for pair in zip(found, expected, strict=True):
            assert_same(*pair)
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=1e-9, abs=1e-9, nan_ok=True)
    else:
        assert found == expected


@pytest.mark.parametrize("name", sorted(CLAIMS.keys() - {*RANDOM, *BY_ARPACK}))
def test_an_answer_is_that_of_networkx(name):
    taken = []

    @given(graphs(), st.sampled_from(OPTIONS.get(name, [{}])))
    def check(graph, options):
        if name == "modularity":
            options = {**options, "communities": [{A}, set(graph) - {A}]}
        try:
            found = outcome(name, graph, **options, backend="graphcore")
        except NotImplementedError:
            return
        taken.append(found)
        # Without any spread, NetworkX divides one rounding error by another.
        if not (isinstance(found, float) and math.isnan(found) and "coefficient" in name):
            expected = outcome(name, graph, **options)
            if name == "bridges" and options and isinstance(found, list):
                # From a root, NetworkX may walk a set of nodes, in the order of their hashes.
                found, expected = (Counter(map(frozenset, own)) for own in (found, expected))
            assert_same(found, expected)

    check()
    assert any(not isinstance(own, type) for own in taken)


@pytest.mark.parametrize("name", RANDOM)
def test_communities_are_found(name):
    graph = nx.relabel_nodes(nx.ring_of_cliques(6, 8), lambda v: (v // 8, v))
    found = list(function(name)(graph, seed=3, backend="graphcore"))
    assert found == [{node for node in graph if node[0] == i} for i in range(6)]


@pytest.mark.parametrize("name", BY_ARPACK)
def test_spectral_scores(name):
    graph = nx.les_miserables_graph()
    assert_same(outcome(name, graph, backend="graphcore"), outcome(name, graph))


@pytest.mark.filterwarnings("error")
def test_no_change_to_a_graph_goes_unseen():
    graph = nx.path_graph(4)
    view = nx.subgraph_view(graph, filter_node=lambda v: v != 1)

    def distances(own):
        return nx.single_source_dijkstra_path_length(own, 0, backend="graphcore")

    assert (distances(graph)[3], distances(view)) == (3, {0: 0})
    graph[0][1]["weight"] = 10
    assert distances(graph)[3] == 12
    graph.add_edge(0, 3)
    assert (distances(graph)[3], distances(view)) == (1, {0: 0, 3: 1, 2: 2})
    with pytest.raises(ValueError, match="None"):
        graph.add_edges_from([(0, 2), (0, None)])
    assert distances(graph)[2] == 1
    with pytest.raises(NotImplementedError):
        distances(nx.DiGraph([(0, 1, {"weight": 2}), (1, 0)]).to_undirected(as_view=True))
    assert b"graphcore.networkx" not in pickle.dumps(graph)


@pytest.mark.parametrize("weight", [Fraction(1, 3), "2", None, -1, math.nan, 2**60])
def test_a_weight_that_is_no_length_is_declined(weight):
    with pytest.raises(NotImplementedError):
        nx.dijkstra_path_length(nx.Graph([(1, 2, {"weight": weight})]), 1, 2, backend="graphcore")


def test_priority_takes_only_what_gains(caplog):
    small, large = nx.path_graph(20), nx.gnm_random_graph(3000, 30_000, seed=0)
    large.add_edge("here", "there")
    nx.pagerank(small, backend="graphcore")

    def is_taken(call, *args):
        caplog.clear()
        with nx.config(backend_priority=["graphcore"]), caplog.at_level(logging.DEBUG, "networkx"):
            call(*args)
        return f"Using backend 'graphcore' for call to '{call.__name__}'" in caplog.text

    search = nx.single_source_shortest_path_length
    assert [is_taken(search, large, 0) for _ in range(4)] == [False, False, True, True]
    assert is_taken(nx.pagerank, large)
    assert not is_taken(nx.betweenness_centrality, small)
    assert not is_taken(search, large, "here")
    assert not is_taken(nx.triangles, large, 0)


def test_a_small_script_loads_no_kernels():
    script = """
        import sys, networkx as nx
        nx.pagerank(nx.karate_club_graph())
        print("graphcore" in sys.modules, "numba" in sys.modules)
        nx.betweenness_centrality(nx.path_graph(3000))
        print("numba" in sys.modules)
    """
    assert run_python(script, NETWORKX_BACKEND_PRIORITY="graphcore") == "True False\nTrue\n"


def test_the_docs_list_every_claim(pytestconfig):
    page = (pytestconfig.rootpath / "docs" / "networkx.md").read_text()
    assert f"run {len(CLAIMS)} of its functions" in page
    assert not [name for name in CLAIMS if f"`{name}`" not in page]


def test_networkxs_own_tests(tmp_path, pytestconfig):
    """Run those in the packages of the functions that are claimed or, if thorough, all of them."""
    modules = [Path(sys.modules[function(name).__module__].__file__) for name in CLAIMS]
    own_tests = (own.parent / "tests" / f"test_{own.name}" for own in modules)
    chosen = {own if own.exists() else own.parent for own in own_tests}
    chosen = sorted(own for own in chosen if own.parent not in chosen)
    if pytestconfig.getoption("hypothesis_profile") == "thorough":
        chosen = [Path(nx.__file__).parent]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *chosen],
        env={**os.environ, "NETWORKX_TEST_BACKEND": "graphcore", "NETWORKX_FALLBACK_TO_NX": "True"},
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-3000:]
    print(done.stdout.splitlines()[-1])
    assert int(re.search(r"(\d+) passed", done.stdout)[1]) > 700
