"""Graphs and views in a folder, and catalogs in TOML."""

import datetime as dt
import random
import subprocess
import sys
import time
from decimal import Decimal

import polars as pl
import pytest

import graphcore as gx
from graphcore.catalog import FolderSource
from tests.cli.test_query import query

FORMATS = ["gxg", "parquet", "csv"]
COLUMNS = pl.DataFrame(
    {
        "text": ["", "=1+(2)", None],
        "odd, name": ['a"\r\n', "'x", " NA"],
        "small": pl.Series([1, None, -3], dtype=pl.Int8),
        "real": [0.1 + 0.2, float("inf"), None],
        "single": pl.Series([0.1, None, 2], dtype=pl.Float32),
        "day": [dt.date(2020, 1, 2), None, None],
        "moment": pl.Series([1, None, 3]).cast(pl.Datetime("ns", "Europe/Oslo")),
        "money": [Decimal("1.50"), None, None],
        "kind": pl.Series(["a", "b", None], dtype=pl.Categorical),
        "truth": [True, None, False],
    }
)


def sample():
    session = gx.Session(
        gx.Graph.from_typed_tables(
            {
                "A:B": COLUMNS.with_columns(id=pl.Series(["007", "7", "@a"])),
                "C/..": {"id": [7]},
                "None": {"id": []},
            },
            {("A", "R", "C/.."): COLUMNS.with_columns(src=pl.Series(["7", "007", "7"]), dst=7)},
            directed=False,
        )
    )
    session.run("MATCH (a) CREATE (a)-[:S {src_table: 1}]->()")
    return session.graph()


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("make", [sample, lambda: gx.Graph.from_edges([])])
def test_a_graph_comes_back_whole(tmp_path, format, make):
    FolderSource(tmp_path, format).store("g", graph := make())
    back = FolderSource(tmp_path).load("g")
    assert (back.directed, back.edge_types, back.schema) == (
        graph.directed,
        graph.edge_types,
        graph.schema,
    )
    for own, other in ((back.vertices, graph.vertices), (back.edges, graph.edges)):
        assert own.schema == other.schema
        assert own.equals(other)


def test_what_csv_cannot_hold_is_refused_and_the_old_graph_stays(tmp_path):
    source = FolderSource(tmp_path, "csv")
    source.store("g", gx.Graph.from_edges([1], [2]))
    with pytest.raises(gx.InputError, match="CSV cannot hold the List"):
        source.store("g", gx.Graph.from_edges([5], [6], tags=[[1]]))
    assert source.load("g").ids.tolist() == [1, 2]


@pytest.mark.parametrize("format", FORMATS)
def test_no_name_leads_outside(tmp_path, format):
    names = ["../x", "..", ".", "/etc/x", "a/b", "a\\b", ".lock", "%2E", "*", "a\0", "Å.gxg", "[a]"]
    session = gx.Session()
    session.register("f", FolderSource(tmp_path / "in [here]", format))
    for i, name in enumerate(names):
        session.store(f"f.{name}", gx.Graph.from_edges([i], [i]))
    assert session.names() == sorted(f"f.{name}" for name in names)
    assert [session.graph(f"f.{name}").ids[0] for name in names] == list(range(len(names)))
    for name in names:
        session.drop(f"f.{name}")
    assert [own.name for own in tmp_path.rglob("*") if own.name != ".lock"] == ["in [here]"]


def test_other_sessions_see_views_and_replacements(tmp_path):
    first, second = gx.Session(), gx.Session()
    second.register("g", FolderSource(tmp_path))
    for i, format in enumerate([*FORMATS, "csv", "gxg", "gxg"]):
        first.register("f", FolderSource(tmp_path, format))
        first.store("f.one", gx.Graph.from_edges([i], [i]), replace=True)
        first.query(
            "CATALOG CREATE OR REPLACE VIEW f.same($`a b`) { FROM $`a b` RETURN GRAPH // end\n}"
        )
        assert second.query("FROM g.same(g.one) MATCH (n) RETURN n.id").item() == i
        first.deregister("f")
    assert sorted(own.name for own in tmp_path.glob("[!.]*")) == ["one.gxg", "same.cypher"]


@pytest.mark.parametrize("format", ["parquet", "csv"])
def test_damage_is_an_error(tmp_path, format):
    FolderSource(tmp_path, format).store("g", gx.Graph.from_edges([1, 2], [2, 3]))
    (path,) = tmp_path.glob("g.tables/edges*")
    path.write_bytes(path.read_bytes()[:-4])
    with pytest.raises(gx.DamagedFileError):
        FolderSource(tmp_path).load("g")


STORING = """
import itertools, sys, numpy as np, graphcore as gx
source, ends = gx.catalog.FolderSource(*sys.argv[1:]), np.arange(50_000)
for i in itertools.count():
    source.store("g", gx.Graph.from_edges(ends, ends[::-1], turn=i).with_vertex_columns(turn=i))
    print(flush=True)
"""


@pytest.mark.parametrize("format", FORMATS)
def test_a_killed_store_leaves_a_whole_graph(tmp_path, format):
    chance = random.Random(0)
    for _ in range(3):
        with subprocess.Popen(
            [sys.executable, "-c", STORING, tmp_path, format], stdout=subprocess.PIPE
        ) as process:
            process.stdout.readline()
            assert FolderSource(tmp_path).load("g").num_edges == 50_000
            time.sleep(chance.uniform(0, 0.1))
            process.kill()
        graph = FolderSource(tmp_path).load("g")
        assert len({*graph.vertices["turn"], *graph.edges["turn"]}) == 1
    FolderSource(tmp_path, format).store("g", gx.Graph.from_edges([1], [2]))
    assert len([own for own in tmp_path.rglob("*") if own.is_file() and own.name != ".lock"]) in (
        1,
        3,
    )


def test_the_command_takes_a_catalog(tmp_path, monkeypatch):
    (tmp_path / "towns.csv").write_text("name\nOslo\n")
    (tmp_path / "towns.ddl").write_text("CREATE GRAPH all (Town (name STRING), (Town) FROM towns)")
    (catalog := tmp_path / "catalog.toml").write_text(
        '[map]\ntype = "sql"\ndatabase = "."\nddl = "towns.ddl"\n[kept]\ntype = "folder"\npath = '
        '"${KEPT}"'
    )
    assert "KEPT is not set" in query("--catalog", catalog, "RETURN 1", status=1).stderr
    monkeypatch.setenv("KEPT", "graphs")
    query("--catalog", catalog, "CATALOG CREATE GRAPH kept.copy { FROM map.all RETURN GRAPH }")
    assert (
        query("--catalog", catalog, "FROM kept.copy MATCH (t) RETURN t.name").stdout
        == "t.name\nOslo\n"
    )
    query("--catalog", catalog, "FROM kept.copy RETURN GRAPH", "--save", tmp_path / "out.gxg")
    assert gx.read(tmp_path / "out.gxg").vertices["name"].to_list() == ["Oslo"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[a]\ntype = "folder"\npth = "x"', "did you mean path"),
        ('[a]\ntype = "sql"\ndatabase = "x"', "ddl is missing"),
        ('[a]\ntype = "neo4j"\nurl = "user:s3cret@host"', "must be a URL"),
        ('[a]\ntype = "sql"\ndatabase = "user:s3cret@host"\nddl = "x"', "must be a URL"),
        ('[a]\npassword = "s3cret', "no TOML file"),
        ('type = "folder"', "each namespace is a table"),
    ],
)
def test_faults_in_a_catalog(tmp_path, text, message):
    (tmp_path / "catalog.toml").write_text(text)
    with pytest.raises(gx.InputError, match=message) as caught:
        gx.Session(catalog=tmp_path / "catalog.toml")
    assert "s3cret" not in str(caught.value)


def test_a_catalog_tells_paths_from_scripts(tmp_path, monkeypatch):
    (tables := tmp_path / "year=2020").mkdir()
    (tables / "towns.csv").write_text("name,people\nOslo,700000\n")
    (tmp_path / "catalog.toml").write_text("""
        [map]
        type = "sql"
        database = "year=2020"
        ddl = "CREATE GRAPH all (Town (name STRING), (Town) FROM towns)"
        [kept]
        type = "folder"
        path = "run=1"
    """)
    monkeypatch.chdir(tables)
    session = gx.Session(catalog=tmp_path / "catalog.toml")
    session.store("kept.copy", session.graph("map.all"))
    assert gx.read(tmp_path / "run=1" / "copy.gxg").vertices["name"].to_list() == ["Oslo"]


@pytest.mark.parametrize("format", FORMATS)
def test_a_name_in_another_case_replaces_nothing(tmp_path, monkeypatch, format):
    # This stands in for a file system that ignores case, as those of macOS and Windows do.
    entry = FolderSource._entry
    monkeypatch.setattr(
        FolderSource, "_entry", lambda self, name, end: entry(self, name.lower(), end)
    )
    source = FolderSource(tmp_path, format)
    source.store("us", gx.Graph.from_edges([1], [2]))
    source.store_view("us", "old")
    with pytest.raises(gx.InputError, match="only in case"):
        source.store("US", gx.Graph.from_edges([3], [4]))
    with pytest.raises(gx.InputError, match="only in case"):
        source.store_view("US", "new")
    assert source.load("us").edges.rows() == [(1, 2)]
    assert source.views() == {"us": "old"}
