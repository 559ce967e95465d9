"""Published answers: the LDBC Graphalytics validation cases, and real graphs."""

import functools
import json

import numpy as np
import pytest
from scipy.sparse import csgraph

import graphcore as gx
from tests.support import by_first_member, to_igraph

RUNS = {
    "bfs": lambda g, p: gx.bfs(g, p["source_vertex"]),
    "sssp": lambda g, p: gx.shortest_paths(g, p["source_vertex"]),
    "wcc": lambda g, _: gx.connected_components(g),
    "pr": lambda g, p: gx.pagerank(
        g, damping=p["damping_factor"], iterations=p["iterations"], weight=None
    ),
    "lcc": lambda g, _: gx.clustering(g),
    "cdlp": lambda g, p: gx.label_propagation(g, synchronous=True, initial=g.ids, weight=None, **p),
}
UNREACHED = 2.0**63


def load_case(folder, case):
    if case["input_format"] == "vertex_edge":
        edges, vertices = folder / case["edge_file"], folder / case["vertex_file"]
        return gx.read(edges, vertices=vertices, columns=["weight"], directed=case["directed"])
    rows = [
        list(map(int, line.split()))
        for line in (folder / case["input"]).read_text().splitlines()
        if line
    ]
    arcs = [(u, v) for u, *targets in rows for v in targets]
    src, dst = zip(
        *(arcs if case["directed"] else {tuple(sorted(arc)) for arc in arcs}), strict=True
    )
    return gx.Graph.from_tables(
        {"src": src, "dst": dst}, {"id": [row[0] for row in rows]}, directed=case["directed"]
    )


@pytest.mark.parametrize("direction", ["directed", "undirected"])
@pytest.mark.parametrize("kind", ["validation", "example"])
@pytest.mark.parametrize("algorithm", RUNS)
def test_graphalytics(data, algorithm, kind, direction):
    folder = data / "graphalytics"
    cases = json.loads((folder / "params.json").read_text())["cases"]
    (case,) = (case for case in cases if case["name"] == f"{algorithm}-{kind}-{direction}")
    g = load_case(folder, case)
    assert (g.num_vertices, g.num_edges) == (case["vertices"], case["edges"])
    ids, expected = np.loadtxt(folder / case["expected"], unpack=True)
    assert sorted(ids) == sorted(g.ids)
    result = RUNS[algorithm](g, case["parameters"]).loc[ids]
    if algorithm == "wcc":
        assert by_first_member(result) == by_first_member(expected)
    else:
        tolerance = 1e-4 if algorithm in ("pr", "sssp", "lcc") else 0
        np.testing.assert_allclose(
            result, np.where(expected == UNREACHED, np.inf, expected), tolerance
        )


ROADS = {"format": "edges", "columns": ["kind", "src", "dst", "weight"]}
# Options, then the published vertices, edges, components and largest component.
REAL = {
    "wiki-Vote.txt": ({}, 7115, 103_689, 24, 7066),
    "facebook_combined.txt": ({"directed": False}, 4039, 88_234, 1, 4039),
    "PP-Pathways_ppi.csv.gz": ({"directed": False}, 21_557, 342_353, 26, 21_521),
    "email-Eu-core.txt.gz": ({}, 1005, 25_571, 20, 986),
    "openflights/routes.dat": ({"src": 2, "dst": 4}, 3425, 67_663, 8, 3397),
    "bremen_dist.gr": (ROADS, 40_461, 86_475, 343, 33_419),
    "bremen_time.gr": (ROADS, 40_461, 86_475, 343, 33_419),
}


@pytest.mark.parametrize("name", REAL)
def test_real_graphs_agree_with_igraph_and_scipy(data, name):
    options, *published = REAL[name]
    g = gx.read(data / "graphs" / name, **options)
    sizes, other = np.bincount(gx.connected_components(g)), to_igraph(g)
    assert [g.num_vertices, g.num_edges, len(sizes), sizes.max()] == published
    assert np.abs(gx.pagerank(g) - other.pagerank(weights="weight")).sum() < 1e-6

    source = int(g.degrees("out").argmax())
    np.testing.assert_array_equal(gx.bfs(g, g.ids[source]), other.distances(source)[0])
    weight = "weight" if options is ROADS else None
    expected = csgraph.dijkstra(g.to_scipy(parallel="min"), indices=source)
    np.testing.assert_array_equal(gx.shortest_paths(g, g.ids[source], weight=weight), expected)

    labels = gx.leiden(g)
    assert gx.modularity(g, labels) == pytest.approx(other.modularity(labels.tolist(), "weight"))


@pytest.mark.parametrize(
    ("name", "options", "strong", "triangles"),
    [
        ("NDwww.zip", {}, 53_968, 8_910_005),
        ("PP-Pathways_ppi.csv.gz", {"directed": False}, 21_521, 2_394_644),
        ("wiki-Vote.txt", {}, 1300, 608_389),
        ("facebook_combined.txt", {"directed": False}, 4039, 1_612_010),
        ("bremen_dist.gr", ROADS, 33_151, 1147),
        ("bremen_time.gr", ROADS, 33_151, 1147),
        ("openflights/routes.dat", {"src": 2, "dst": 4}, 3354, 101_117),
        ("email-Eu-core.txt.gz", {}, 803, 105_461),
        ("Yeast.zip", {"member": "YeastS.net"}, 2224, 3530),
        ("power.gml.zip", {}, 4941, 651),
        ("football.gml", {}, 115, 810),
        ("polbooks.gml", {}, 105, 560),
    ],
)
def test_the_largest_strong_component_and_the_triangles(data, name, options, strong, triangles):
    g = gx.read(data / "graphs" / name, **options)
    assert np.bincount(gx.strongly_connected_components(g)).max() == strong
    assert gx.triangle_count(g).info["total"] == triangles


@pytest.mark.parametrize(
    ("name", "directed", "clustering", "diameter"),
    [
        ("wiki-Vote.txt", True, 0.1409, 7),
        ("email-Eu-core.txt.gz", True, 0.3994, 7),
        ("facebook_combined.txt", False, 0.6055, 8),
    ],
)
def test_snaps_published_figures(data, name, directed, clustering, diameter):
    g = gx.read(data / "graphs" / name, directed=directed)
    assert gx.clustering(g.to_undirected()).mean() == pytest.approx(clustering, abs=5e-5)
    assert gx.diameter(g, direction="both") == diameter


@pytest.mark.filterwarnings("ignore:More than 30% of hub or authority scores are zeros")
@pytest.mark.parametrize("name", ["email-Eu-core.txt.gz", "openflights/routes.dat"])
def test_centralities_of_real_graphs_agree_with_igraph(data, name):
    g = gx.read(data / "graphs" / name, **REAL[name][0])
    other, close = to_igraph(g), functools.partial(np.testing.assert_allclose, rtol=1e-9, atol=1e-7)
    close(gx.betweenness(g, weight=None), other.betweenness())
    close(
        gx.harmonic_centrality(g, weight=None),
        other.harmonic_centrality(mode="out", normalized=False),
    )
    close(gx.assortativity(g), other.assortativity_degree())
    scores = gx.hits(g).authorities
    close(scores / scores.max(), other.authority_score())
    simple = other.as_undirected().simplify()
    close(gx.core_number(g), simple.coreness())
    close(gx.eccentricity(g, direction="both", weight=None), simple.eccentricity())
