"""Files read in pieces give the graph that `gx.read` gives."""

import gzip
import re

import dask.dataframe as dd
import numpy as np
import polars as pl
import pytest

import graphcore as gx
from graphcore.distributed import reading
from tests.cli.running import run
from tests.distributed.clusters import assert_same, sample_graph


@pytest.fixture(autouse=True)
def _small_pieces(monkeypatch, tmp_path):
    monkeypatch.setattr(reading, "PIECE_BYTES", 300)
    monkeypatch.setattr(reading, "PIECE_ROWS", 250)
    monkeypatch.chdir(tmp_path)


def lines(count, form, start=0):
    return "".join(form.format(i % 37, i * i % 101, i) + "\n" for i in range(start, start + count))


FILES = {
    "a title, semicolons and decimal commas": {
        "a.csv": "Report, 2027\n\nFrom;To;Weight\n" + lines(90, "{};{};{},5")
    },
    "no header, and comments": {"a.txt": "# Undirected graph\n" + lines(200, "{} {}")},
    "CRLF and a mark": {"a.csv": "\ufeffsource,target\r\n" + lines(90, "u{},v{}\r")},
    "text ids only at the end": {"a.csv": "src,dst\n" + lines(150, "{},{}") + "007,7\n"},
    "whole weights, then fractions": {
        "a.csv": "src,dst,weight\n" + lines(80, "{},{},{}") + "1,2,0.5"
    },
    "a header in each part": {
        f"p{i}.csv": "to,from\n" + lines(70, "{},{}", 70 * i) for i in range(3)
    },
    "a header in the first part": {
        "p0.csv": "to,from\n" + lines(9, "{},{}"),
        "p1.csv": lines(120, "{},{}"),
        "p2.csv": "",
    },
    "packed parts": {f"p{i}.csv.gz": "src,dst\n" + lines(70, "x{},{}", 70 * i) for i in range(2)},
    "ids of 64 bits": {"a.csv": "src,dst\n" + lines(90, "{},{}") + f"{2**64 - 1},1\n"},
    "only a header": {"a.csv": "src,dst\n"},
}


@pytest.mark.parametrize("name", FILES)
def test_text(client, tmp_path, name):
    for file, text in FILES[name].items():
        (tmp_path / file).write_bytes(
            (gzip.compress if file.endswith("gz") else bytes)(text.encode())
        )
    big, g = gx.distributed.read("*.*", client=client, partitions=3), gx.read("*.*")
    assert_same(big, g)
    assert_same(gx.connected_components(big), gx.connected_components(g))


@pytest.mark.parametrize("suffix", ["parquet", "csv"])
def test_a_vertex_list(client, suffix):
    g = sample_graph(True, text_ids=True)
    getattr(g.edges.rename({"weight": "cost"}), f"write_{suffix}")(f"edges.{suffix}")
    getattr(g.vertices[:-40], f"write_{suffix}")(f"people.{suffix}")
    options = {"vertices": f"people.{suffix}", "weight": "cost", "directed": False}
    big = gx.distributed.read(f"edges.{suffix}", client=client, **options)
    assert_same(big, gx.read(f"edges.{suffix}", **options))


def test_dask_dataframes(client):
    g = sample_graph(True)
    edges, people = (
        dd.from_pandas(own.to_pandas(), npartitions=3) for own in (g.edges, g.vertices)
    )
    assert_same(gx.distributed.read(edges, vertices=people, client=client), g)
    bare = gx.distributed.read(edges[["src", "dst"]], vertices=people[["id"]], client=client)
    pairs = edges.assign(weight=edges.weight * 2)
    expected = g.join_edges(pairs.compute(scheduler="sync"), combine="last")
    assert_same(bare.join_vertices(people).join_edges(pairs, combine="last"), expected)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("src,dst\n" + lines(200, "{},{}") + "5,\n", {}, "is empty"),
        ("src,dst,x\n" + lines(200, "{},{},{}") + "1,2,many\n", {}, "'x' is Int64 and String"),
        ("src,dst\n1,2\n", {"vertices": {"id": [5]}}, "no endpoint"),
        ("src,dst\n1,2\n", {"vertices": {"id": [1, 1]}}, "repeats"),
        ("src,dst\n1,2\n", {"bipartite": ("A", "B")}, "bipartite"),
        ("src,dst,*\n1,2,3\n", {}, "as a pattern"),
        ("src,dst\n1,2\n", {"vertices": {"id": [1], "^i.$": [2]}}, "as a pattern"),
        ("src,dst\n1,2\n", {"strategy": "metis"}, "'grid'"),
        ("<graphml></graphml>", {"format": "graphml"}, "in pieces"),
    ],
)
def test_refusals(client, tmp_path, text, options, message):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(gx.GraphError, match=message):
        gx.distributed.read("a.csv", client=client, **options)


def test_an_error_tells_its_line(client, tmp_path):
    (tmp_path / "a.csv").write_text("src,dst\n" + lines(200, "{},{}") + "5,\n")
    with pytest.raises(gx.InputError) as caught:
        gx.distributed.read("a.csv", client=client)
    assert sum(map(int, re.search(r"line (\d+).*add (\d+)", str(caught.value)).groups())) == 202


def test_the_grid_bounds_the_mirrors_and_a_star_is_spread(client):
    ends = np.random.default_rng(0).integers(200, size=(8000, 2))
    reports = [
        gx.distributed.read(
            gx.Graph.from_edges(ends), client=client, partitions=9, strategy=own
        ).report()
        for own in ("grid", "random")
    ]
    assert reports[0]["replication"] <= 5 < 8 < reports[1]["replication"]
    star = gx.Graph.from_edges([0] * 2000, range(1, 2001))
    report = gx.distributed.read(star, client=client, partitions=4, strategy="source").report()
    assert report["balance"] < 1.2
    assert report["partitions"]["mirrors"].max() < 600


def test_the_command(client, tmp_path):
    sample_graph(True).edges.write_csv("g.csv")
    there = f"--scheduler {client.scheduler.address} --partitions 3"
    source = pl.read_csv("g.csv")["src"][0]
    for line in (
        "components",
        f"shortest-paths --source {source}",
        "communities --method synchronous-label-propagation",
    ):
        assert run(f"{line} g.csv {there}").stdout == run(f"{line} g.csv").stdout
    assert "Partitions: 2" in run("pagerank g.csv --workers 2 --iterations 5 -o ranks").stderr
    found = pl.read_parquet("ranks/*.parquet").sort("id")["pagerank"]
    np.testing.assert_allclose(found, gx.pagerank(gx.read("g.csv"), iterations=5), 1e-9)
    assert "leave out --scheduler" in run(f"communities g.csv {there}", 1).stderr
