import polars as pl
import pytest
from typer.testing import CliRunner

import graphcore as gx
from graphcore.cli.main import app
from tests.cli.running import run

EDGES = """from,to,weight,time
1,2,1,2020-01-01
2,3,1,2020-01-02
3,1,1,2020-01-03
1,3,5,2020-01-04
3,4,2,2020-01-05
"""


@pytest.fixture(autouse=True)
def _in_a_folder_with_tables(tmp_path, monkeypatch):
    (tmp_path / "edges.csv").write_text(EDGES)
    (tmp_path / "chain.csv").write_text("from,to\nb,a\nc,b\n")
    (tmp_path / "pairs.csv").write_text("src,dst\n1,4\n1,2\n")
    monkeypatch.chdir(tmp_path)


def printed(line):
    result = CliRunner().invoke(app, line.split(), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def written(line):
    printed(f"{line} -o out.parquet")
    return pl.read_parquet("out.parquet")


@pytest.mark.parametrize(
    ("line", "library"),
    [
        ("components --strong", gx.strongly_connected_components),
        ("clustering", gx.clustering),
        ("cores", gx.core_number),
        ("cycle", lambda g: pl.DataFrame({"id": gx.find_cycle(g)})),
        ("bridges", gx.bridges),
        ("articulation-points", lambda _: pl.DataFrame({"id": [3]})),
        ("spanning-forest --maximum", lambda g: gx.minimum_spanning_forest(g, maximum=True).edges),
        ("eccentricity --direction in", lambda g: gx.eccentricity(g, direction="in")),
        ("betweenness --samples 2", lambda g: gx.betweenness(g, samples=2)),
        ("betweenness --edges", gx.edge_betweenness),
        ("closeness", gx.closeness),
        ("closeness --harmonic --unweighted", lambda g: gx.harmonic_centrality(g, weight=None)),
        ("eigenvector", gx.eigenvector_centrality),
        ("katz --alpha 0.1", lambda g: gx.katz_centrality(g, alpha=0.1)),
        ("hits", lambda g: gx.hits(g)[0].to_frame().join(gx.hits(g)[1].to_frame(), "id")),
        ("similarity --pairs pairs.csv", lambda g: gx.similarity(g, 1, [4, 2])),
        ("similarity --k 1", lambda g: gx.most_similar(g, k=1)),
        ("similarity --measure adamic-adar", lambda g: gx.most_similar(g, measure="adamic_adar")),
        ("path --source 1 --target 4", lambda g: gx.path_between(g, 1, 4)),
        ("walks --length 3 --q 2", lambda g: gx.random_walks(g, 3, q=2)),
        ("earliest-arrival --source 1", lambda g: gx.earliest_arrival(g, 1)),
        ("temporal-cycles --max-length 3 --within 9d", lambda g: gx.temporal_cycles(g, 3)),
    ],
)
def test_a_command_writes_what_the_library_gives(line, library):
    expected = library(gx.read("edges.csv"))
    expected = expected.to_frame() if isinstance(expected, gx.VertexValues) else expected
    assert expected.height
    assert written(f"{line} edges.csv").equals(expected)


def test_tables_that_only_commands_make():
    assert written("topological-order chain.csv")["id"].to_list() == ["c", "b", "a"]
    assert written("distances edges.csv --source 4 --source 1 --target 3").rows() == [
        (4, 3, float("inf")),
        (1, 3, 2),
    ]
    assert written("earliest-arrival edges.csv --source 1 --start 2020-01-02").height == 2
    ranks = written("personalized-pagerank edges.csv --seed-sets pairs.csv")
    assert ranks["set"].to_list() == ["1"] * 4
    expected = gx.pagerank(gx.read("edges.csv"), seeds=[2, 4]).to_dict()
    assert dict(ranks.drop("set").rows()) == pytest.approx(expected, abs=2e-6)


def test_single_numbers_and_errors():
    assert float(printed("diameter edges.csv")) == 4
    assert float(printed("assortativity edges.csv")) == gx.assortativity(gx.read("edges.csv"))
    assert "leaves no topological order" in run("topological-order edges.csv", 1).stderr
