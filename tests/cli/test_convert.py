import pytest

import graphcore as gx
from tests.cli.running import run


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "edges.csv").write_text("from,to,miles\na,b,5\nb,c,7\n")
    (tmp_path / "places.csv").write_text("id,size\na,1\nz,2\n")


def test_through_several_formats_and_back():
    run("convert edges.csv a.graphml.gz --vertices places.csv --undirected --weight miles")
    assert "(graphml), undirected, weighted" in run("convert a.graphml.gz a.gxg").stderr
    assert run("shortest-paths a.gxg --source c").stdout.splitlines()[1] == "a,12.0"
    run("convert a.gxg out.tsv --vertex-output nodes.tsv")
    back = gx.read("out.tsv", vertices="nodes.tsv")
    assert (back.directed, back.vertices.rows()[:2]) == (False, [("a", 1), ("z", 2)])


def test_a_loss_needs_consent(tmp_path):
    refusal = run("convert edges.csv out --to adjlist", status=1).stderr
    assert ("'miles'. Pass --lossy" in refusal, (tmp_path / "out").exists()) == (True, False)
    assert "Left out: the edge column 'miles'." in run("convert edges.csv a.adjlist --lossy").stderr
    assert (
        "--vertex-output" in run("convert edges.csv b.csv --vertices places.csv", status=1).stderr
    )
    assert "overwritten" in run("convert edges.csv edges.csv", status=1).stderr
