"""Public files in every format, against the counts that come with them."""

import re

import pytest

import graphcore as gx

# Vertices, edges and direction. In a mixed file each undirected edge counts twice.
COUNTS = {
    "formats/mtx/GD01_b.mtx": (18, 37, True),
    "formats/mtx/Hamrle1.mtx": (32, 98, True),
    "formats/mtx/LFAT5.mtx": (14, 30, False),
    "formats/mtx/full_symmetric.mtx": (4, 10, False),
    "formats/mtx/karate.mtx": (34, 78, False),
    "formats/mtx/ldbc-undirected-example-unweighted.mtx": (9, 12, False),
    "formats/mtx/lp_afiro.mtx": (27 + 51, 102, True),
    "formats/mtx/lp_afiro_structure.mtx": (27 + 51, 102, True),
    "formats/mtx/skew_fp64.mtx": (6, 20, True),
    "formats/mtx/west0067.mtx": (67, 294, True),
    "formats/graphml/mixed_multigraph.graphml": (6, 2 + 2 * 6, True),
    "formats/gexf/mixed.gexf": (3, 2 + 2 * 1, True),
    "formats/pajek/Football.net": (35, 118, True),
    "formats/pajek/Stranke94.net": (10, 90, True),
    "formats/pajek/TinaList.net": (11, 23 + 2 * 9, True),
    "formats/pajek/divorce.net": (59, 225, True),
    "formats/pajek/dolphins.net": (62, 159, False),
    "formats/pajek/lesmis.net": (77, 254, False),
    "formats/pajek/links.net": (4, 7, True),
    "formats/pajek/pajek_edgeslist.net": (3, 3, False),
    "formats/metis/4w.graph": (14, 53, True),
    "formats/metis/PGPgiantcompo.graph": (10680, 24316, False),
    "formats/metis/jazz.graph": (198, 2742, False),
    "formats/metis/karate.graph": (34, 78, False),
    "formats/metis/lesmis.graph": (77, 254, False),
    "formats/metis/tiny_01.graph": (7, 11, False),
    "formats/metis/tiny_02.graph": (7, 11, False),
    "formats/metis/tiny_04.graph": (7, 11, False),
    "formats/dimacs/4.gr": (14, 256, True),
    "formats/dimacs/graph_23rd.gr": (2212, 5170, True),
    "formats/dimacs/minimo.gr": (6, 7, True),
    "formats/dimacs/stelle.gr": (9999, 9997, True),
    "formats/gephi-csv/asoiaf-all-edges.csv": (796, 2823, False),
    "formats/gephi-csv/asoiaf-book1-edges.csv": (187, 684, False),
    "graphs/NDwww.zip": (325_729, 1_497_135, True),
    "graphs/bremen_dist.gr": (40_461, 86_475, True),
    "graphs/bremen_time.gr": (40_461, 86_475, True),
    "graphs/football.gml": (115, 613, False),
    "graphs/polbooks.gml": (105, 441, False),
    "graphs/power.gml.zip": (4941, 6594, False),
    "graphalytics/example/example-undirected.v": (9, 12, False),
    "graphalytics/sssp/dir-input.e": (10, 13, True),
}
LISTED = re.compile(r"^\| `([^`]+)` \| (\d+) vertices, (\d+) (?:edge|weighted arcs)(.*)", re.M)


@pytest.mark.parametrize("name", COUNTS)
def test_counts(data, name):
    graph = gx.read(data / name)
    assert (graph.num_vertices, graph.num_edges, graph.directed) == COUNTS[name]


def test_the_counts_that_are_listed_plainly(data):
    listed = LISTED.findall((data / "SOURCES.md").read_text())
    assert len(listed) > 30
    for name, vertices, edges, rest in listed:
        if "per-edge direction" not in rest:
            (path,) = data.glob(f"formats/*/{name}")
            graph = gx.read(path)
            assert (graph.num_vertices, graph.num_edges) == (int(vertices), int(edges)), name
            if stated := re.match(r"s?; (?:default )?(un)?directed", rest):
                assert graph.directed == (not stated[1]), name


def test_members_and_attributes(data):
    for member in ("YeastS.net", "YeastL.net", "Yeast.paj"):
        yeast = gx.read(data / "graphs/Yeast.zip", member=member)
        assert (yeast.num_vertices, yeast.num_edges, yeast.directed) == (2361, 7182, False)
    assert ("YBR236C" in yeast, "PIN_class" in yeast.vertex_columns) == (True, True)
    assert (
        gx.read(data / "formats/graphml/yed_created_edges.graphml").vertices["label"][0] == "Ivrea"
    )
    lists = gx.read(data / "formats/gexf/v1_3.gexf").vertices.row(0, named=True)
    assert [lists[k] for k in ("pipe", "single", "numbers")] == [
        list("abc"),
        ["a", "'b'", "c"],
        [1, 1.5, 2],
    ]
    changing = gx.read(data / "formats/gexf/dynamicTest.gexf").vertices["indegree_over_time"][1]
    assert [step["value"] for step in changing] == [1, 2, 1]
    graph = gx.read(data / "formats/giraph/five_node_graph.json")
    published = gx.read(data / "formats/giraph/shortest-path-from-1.txt", format="giraph-values")
    assert gx.shortest_paths(graph, 1).to_dict() == dict(published.vertices.rows())


@pytest.mark.parametrize("suffix", ["", "2", "3", "4", "5a", "5b", "7"])
def test_the_neo4j_tutorial(data, suffix):
    folder = data / "formats/neo4j-admin"
    actors, movies, roles = (
        sorted(folder.glob(f"{name}{suffix}[.-]*")) for name in ("actors", "movies", "roles")
    )
    vertices = [*actors, *movies]
    if suffix == "5a":
        vertices = {"Actor": actors, "Movie": movies, "Movie:Sequel": folder / "sequels5a.csv"}
    roles = {"ACTED_IN": roles} if suffix in ("5b", "7") else roles
    graph = gx.read(roles, vertices=vertices, quote="'" if suffix == "2" else '"')
    assert {k: v.height for k, v in graph.vertex_tables.items()} == {
        "Actor": 3,
        "Movie": 1,
        "Movie:Sequel": 2,
    }
    facts = graph.triplets.select("src.name", "type", "role", "dst.title", "dst.year")
    assert (facts.height, facts.row(0)) == (
        9,
        ("Keanu Reeves", "ACTED_IN", "Neo", "The Matrix", 1999),
    )


def test_neo4j_lists(data):
    graph = gx.read(data / "formats/neo4j-admin/*6.csv")
    assert graph.edges["roles"][0].to_list() == [
        "DeDe",
        "Angelica Graynamore",
        "Patricia Graynamore",
    ]
