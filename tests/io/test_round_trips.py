"""What a format says that it holds comes back, and what it does not hold is named."""

import gzip
import io
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given

import graphcore as gx
from graphcore.io.holding import fitted
from graphcore.io.registry import format_named
from tests.io.graphs import SUFFIXES, TABLES, content, graphs, sample, typed

# These formats have a place that must be filled, whether or not the graph has such a column.
FILLED = {"giraph": ("value", "weight"), "dimacs": ("weight",)}


@pytest.mark.parametrize("format", SUFFIXES)
@given(graph=graphs())
def test_every_format_keeps_what_it_does_not_name_as_lost(format, graph):
    holds = format_named(format).holds
    with tempfile.TemporaryDirectory() as folder:
        path, more = Path(folder, f"graph{SUFFIXES[format]}"), {}
        if format in TABLES:
            more = {"vertices": path.with_stem("vertices")}
            holds = holds._replace(vertex_column=holds.edge_column, isolated=True)
        lost = gx.write(graph, path, format=format, lossy=True, **more)
        back = gx.read(path, format=None if graph.num_edges else format, **more)
        expected = fitted(graph, holds)[0] if lost else graph
        own = {*expected.vertex_columns, *expected.edge_columns}
        ignored = [name for name in FILLED.get(format, ()) if name not in own]
        assert content(back, ignored) == content(expected, ignored)


@pytest.mark.parametrize("format", ["gxg", "neo4j"])
def test_labels_types_and_id_spaces(format, tmp_path):
    graph = typed()
    gx.write(graph, tmp_path / "graph", format=format)
    back = gx.read(tmp_path / "graph")
    assert back.edges.equals(graph.edges)
    assert {k: v.to_dicts() for k, v in back.vertex_tables.items()} == {
        k: v.to_dicts() for k, v in graph.vertex_tables.items()
    }


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("suffix", [".mtx", ".npz", ".net", ".konect"])
def test_two_sides(suffix, directed, tmp_path):
    graph = gx.Graph.from_scipy([[0, 2], [3, 4]], bipartite=("User", "Song"), directed=directed)
    lost = gx.write(graph, tmp_path / f"a{suffix}", lossy=True)
    back = gx.read(tmp_path / f"a{suffix}")
    assert bool(lost) == (directed and suffix == ".konect")
    assert lost or (back.edges.rows(), back.directed) == (graph.edges.rows(), directed)


def test_a_loss_is_refused_by_name_and_leaves_the_old_file(tmp_path):
    graph = gx.Graph.from_tables({"src": ["a", "a"], "dst": ["a", "b"], "x": [1, 2]}, {"id": ["z"]})
    (old := tmp_path / "a.metis").write_text("old")
    with pytest.raises(gx.InputError, match=r"direction; loops; these ids.*the edge column 'x'"):
        gx.write(graph, old)
    with pytest.raises(gx.InputError, match=r"without edges \(1\).*vertices="):
        gx.write(graph, tmp_path / "a.csv")
    with pytest.raises(gx.InputError, match="labels and types"):
        gx.write(typed(), tmp_path / "a.graphml")
    with pytest.raises(gx.FileError):
        gx.write(graph, tmp_path / "a.csv", vertices=tmp_path / "nowhere/b.csv")
    assert ([path.name for path in tmp_path.iterdir()], old.read_text()) == (["a.metis"], "old")
    gx.write(typed(), tmp_path / "a.graphml", lossy=True)
    assert gx.read(tmp_path / "a.graphml").edges.row(0)[:3] == ("Person:1", "Person:2", "KNOWS")


@pytest.mark.parametrize("packing", [".gz", ".bz2", ".xz", ".zst", ".zip"])
@pytest.mark.parametrize("format", SUFFIXES)
def test_every_packing(format, packing, tmp_path):
    graph, path = sample(directed=format != "metis"), tmp_path / f"a{SUFFIXES[format]}{packing}"
    if format == "neo4j" and packing != ".zip":
        gx.write(graph, path := tmp_path / "a", format=format)
        for part in list(path.iterdir()):
            part.with_suffix(".csv.gz").write_bytes(gzip.compress(part.read_bytes()))
            part.unlink()
    else:
        gx.write(graph, path, format=format, lossy=format == "adjlist")
    ignored = ["value"] + ["weight"] * (format == "adjlist")
    assert content(gx.read(path), ignored) == content(graph, ignored)
    if path.is_file():
        path.write_bytes(path.read_bytes()[:-9])
        with pytest.raises(gx.GraphError, match=path.name):
            gx.read(path).edges  # noqa: B018


@pytest.mark.parametrize("format", ["csv", "parquet", "gxg", "graphml", "pajek", "json", "mtx"])
def test_file_objects_need_no_name(format):
    gx.write(sample(), buffer := io.BytesIO(), format=format)
    assert content(gx.read(io.BytesIO(buffer.getvalue()))) == content(sample())


def test_text_and_unpacked_file_objects(tmp_path):
    gx.write(sample(), text := io.StringIO(), format="gml")
    assert content(gx.read(io.StringIO(text.getvalue()))) == content(sample())
    gx.write(sample(), path := tmp_path / "a.gml.gz")
    for opener in (gzip.open, lambda own: own.open("rb"), lambda own: gzip.open(own, "rt")):  # noqa: SIM115
        with opener(path) as file:
            assert content(gx.read(file)) == content(sample())


@pytest.mark.parametrize("later", ["to,weight,from\n007,2.5,b\n", "b,007,2.5\n"])
def test_parts_share_their_columns_and_types(later, tmp_path):
    parts = {"part-2.csv": "from,to,weight\n1,2,1\n", "part-9.csv": "", "part-10.csv": later}
    for name, text in (parts | {"_SUCCESS": "", ".part-2.csv.crc": "x"}).items():
        (tmp_path / name).write_text(text)
    for source in (tmp_path, tmp_path / "part-*", [tmp_path / name for name in parts]):
        assert gx.read(source).edges.rows() == [("1", "2", 1.0), ("b", "007", 2.5)]
    (tmp_path / "part-11.csv").write_text("from,to,miles\n1,2,3\n")
    with pytest.raises(gx.InputError, match=r"part-11\.csv has the columns"):
        gx.read(tmp_path)


def test_parts_of_typed_tables_and_orc(tmp_path):
    from pyarrow import orc

    edges = sample().edges
    for i, part in enumerate(edges.iter_slices(2)):
        part.write_parquet(tmp_path / f"{i}.parquet")
        orc.write_table(part.to_arrow(), tmp_path / f"{i}.orc")
    assert all(gx.read(tmp_path / f"*.{kind}").edges.equals(edges) for kind in ("orc", "parquet"))
    with pytest.raises(gx.InputError, match="several files"):
        gx.read(tmp_path)


def test_a_zip_of_several_needs_a_member(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w") as archive:
        archive.writestr("data/links.csv", "from,to\n1,2\n")
        archive.writestr("__MACOSX/._links.csv", "junk")
        archive.writestr("notes.txt", "made up")
    assert gx.read(path).num_edges == 1
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("data/people.csv", "id,age\n1,30\n")
    with pytest.raises(gx.InputError, match=r"links\.csv, people\.csv.*member="):
        gx.read(path)
    assert gx.read(path, member="links.csv", vertices="people.csv").vertex_columns == ["age"]
    with pytest.raises(gx.MissingFileError, match="has no 'other'"):
        gx.read(path, member="other")


def test_formulas_stay_text(tmp_path):
    import openpyxl

    ids = ["=1+1", "'=A1", "+cmd|x", "@ann", "-5"]
    graph = gx.Graph.from_edges(ids, ["x"] * 5)
    for name in ("a.csv", "a.xlsx"):
        gx.write(graph, tmp_path / name)
        assert gx.read(tmp_path / name).edges["src"].to_list() == ids
    assert pl.read_csv(tmp_path / "a.csv")["src"].to_list() == [
        "'=1+1",
        "''=A1",
        "'+cmd|x",
        *ids[3:],
    ]
    cells = openpyxl.load_workbook(tmp_path / "a.xlsx")["edges"]["A"][1:]
    assert [(cell.value, cell.data_type) for cell in cells] == [(own, "s") for own in ids]


def test_results_are_tables_or_giraph_output(tmp_path):
    distances = gx.shortest_paths(sample(), 3)
    gx.write(distances, tmp_path / "a.parquet")
    assert pl.read_parquet(tmp_path / "a.parquet").equals(distances.to_frame())
    gx.write(distances, tmp_path / "out", format="giraph-values")
    assert float((tmp_path / "out").read_text().split()[1]) == np.finfo(float).max
    back = gx.read(tmp_path / "out", format="giraph-values")
    assert dict(back.vertices.rows()) == distances.to_dict()


def test_a_format_of_ones_own(tmp_path):
    def write(graph, file, mark=">"):
        file.write("\n".join(f"{u}{mark}{v}" for u, v in graph.edges.rows()).encode())

    def read(file, mark=">"):
        return gx.Graph.from_edges([line.split(mark) for line in file.read().decode().split()])

    gx.register_format("arrows", [".arrows"], read=read, write=write)
    gx.write(gx.Graph.from_edges([1], [2]), tmp_path / "a.arrows.gz", mark="~")
    assert gx.read(tmp_path / "a.arrows.gz", mark="~", id_type=int).edges.rows() == [(1, 2)]
