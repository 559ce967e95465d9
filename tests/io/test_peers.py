"""Other libraries read what we write, and we read what they write."""

import datetime as dt
import json
import shutil
import subprocess

import igraph as ig
import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pytest
import scipy.io
from hypothesis import given
from scipy import sparse

import graphcore as gx
from tests.io.graphs import content, graphs, sample, typed


def node_link(path):
    return nx.node_link_graph(json.loads(path.read_text()), edges="edges")


def write_node_link(graph, path):
    path.write_text(json.dumps(nx.node_link_data(graph, edges="links")))


NETWORKX = {
    "graphml": (nx.read_graphml, nx.write_graphml),
    "gexf": (nx.read_gexf, nx.write_gexf),
    "gml": (nx.read_gml, nx.write_gml),
    "json": (node_link, write_node_link),
    "net": (nx.read_pajek, nx.write_pajek),
}


def flights(kind):
    graph = kind()
    graph.add_nodes_from(
        [("Oslo", {"size": 3}), ("São <P> & Q", {"size": 9}), ("far off", {"size": 1})]
    )
    graph.add_edge("Oslo", "São <P> & Q", weight=2.5, line="A & B")
    graph.add_edge("Oslo", "Oslo", weight=1e-7, line="c")
    return graph


@pytest.mark.filterwarnings("ignore:.*is not processed")
@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
@pytest.mark.parametrize("suffix", NETWORKX)
def test_networkx_both_ways(suffix, kind, tmp_path):
    (read, write), path, theirs = NETWORKX[suffix], tmp_path / f"a.{suffix}", flights(kind)
    ours = gx.from_networkx(theirs)
    # What NetworkX adds, and in Pajek's case leaves out or takes for a position.
    ignored = {"gexf": ["label", "id"], "net": ["x", "y", "shape", "size", "id_"]}.get(suffix, [])
    write(theirs, path)
    assert content(gx.read(path), ignored) == content(ours, ignored)
    plain = ours.drop_columns(vertices="size") if suffix == "net" else ours
    if suffix == "net":
        plain = gx.from_networkx(nx.relabel_nodes(gx.to_networkx(plain), {"São <P> & Q": "São"}))
        plain = plain.drop_columns(edges="line")
    gx.write(plain, path)
    assert content(gx.from_networkx(read(path)), ignored) == content(plain, ignored)


@pytest.mark.parametrize("directed", [True, False])
def test_networkx_lists(directed, tmp_path):
    ours, kind = sample(directed), nx.DiGraph if directed else nx.Graph
    bare, options = ours.drop_columns(edges="weight"), {"nodetype": int, "create_using": kind}
    gx.write(bare, tmp_path / "a.adjlist")
    gx.write(ours, tmp_path / "a.txt")
    assert content(gx.from_networkx(nx.read_adjlist(tmp_path / "a.adjlist", **options))) == content(
        bare
    )
    theirs = nx.read_weighted_edgelist(tmp_path / "a.txt", **options)
    assert content(gx.from_networkx(theirs)) == content(ours)
    nx.write_adjlist(theirs, tmp_path / "b.adjlist")
    assert content(gx.read(tmp_path / "b.adjlist", directed=directed)) == content(bare)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("suffix", ["graphml", "gml", "net"])
def test_igraph_both_ways(suffix, directed, tmp_path):
    ours, path = sample(directed), str(tmp_path / f"a.{suffix}")

    def facts(graph):
        ends = zip(graph.topology.src.tolist(), graph.topology.dst.tolist(), strict=True)
        pairs = map(tuple if directed else frozenset, ends)
        return (
            graph.directed,
            graph.num_vertices,
            dict(zip(pairs, graph.edges["weight"], strict=True)),
        )

    gx.write(ours.with_vertex_columns(size=3), path)
    assert facts(gx.from_igraph(ig.read(path), id=None)) == facts(ours)
    gx.to_igraph(ours).write(path)
    assert facts(gx.read(path)) == facts(ours)


def test_igraph_and_dimacs(tmp_path):
    path, graph = str(tmp_path / "a.dimacs"), gx.to_igraph(sample())
    graph.write_dimacs(path, 0, 4, "weight")
    back = gx.read(path)
    assert back.edges.rows() == [(u + 1, v + 1, w) for u, v, w in sample().edges.rows()]
    assert back.vertices["value"].to_list() == ["s", None, None, None, "t"]


@pytest.mark.parametrize("directed", [True, False])
def test_scipy_both_ways(directed, tmp_path):
    ours = sample(directed).add_edges({"src": [4], "dst": [4], "weight": [13]})
    matrix = ours.to_scipy()
    for name, read in (
        ("a.mtx", lambda p: scipy.io.mmread(p, spmatrix=False)),
        ("a.npz", sparse.load_npz),
    ):
        gx.write(ours, tmp_path / name)
        assert (read(tmp_path / name) != matrix).nnz == 0
    scipy.io.mmwrite(tmp_path / "b.mtx", matrix)
    scipy.io.mmwrite(tmp_path / "c.mtx", matrix.toarray())
    scipy.io.mmwrite(tmp_path / "d.mtx", matrix, symmetry="general")
    sparse.save_npz(tmp_path / "b.npz", matrix)
    for name in ("b.mtx", "c.mtx", "d.mtx", "b.npz"):
        back = gx.read(tmp_path / name, directed=directed)
        assert ((back.to_scipy() != matrix).nnz, back.num_edges) == (0, 6)


def test_pandas_and_workbooks(tmp_path):
    edges = pd.DataFrame({"Source": ["007", "a"], "Target": ["a", "b"], "Weight": [1 / 3, 2]})
    edges["when"] = pd.to_datetime(["2027-01-31", "2027-02-01"])
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame([["Calls by week"]]).to_excel(
            book, sheet_name="Calls", header=False, index=False, startrow=1
        )
        edges.to_excel(book, sheet_name="Calls", index=False, startrow=3, startcol=1)
        pd.DataFrame({"Id": ["z"], "age": [3]}).to_excel(book, sheet_name="Nodes", index=False)
    graph = gx.read(tmp_path / "a.xlsx", missing="add")
    assert graph.edges.drop("when").rows() == [
        ("007", "a", pytest.approx(1 / 3, rel=1e-15)),
        ("a", "b", 2),
    ]
    assert (graph.edges["when"][0].isoformat(), graph.vertices.row(0)) == ("2027-01-31", ("z", 3))
    gx.write(graph, tmp_path / "b.xlsx")
    assert pd.read_excel(tmp_path / "b.xlsx", dtype=str)["src"].to_list() == ["007", "a"]


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
def test_graphviz_reads_dot(tmp_path):
    gx.write(
        gx.Graph.from_edges(['a"];x', "b\\"], ["node", "node"], note=["<b>", None]),
        tmp_path / "a.dot",
    )
    drawn = json.loads(subprocess.check_output(["dot", "-Tjson0", tmp_path / "a.dot"]))
    assert ([own["name"] for own in drawn["objects"]], len(drawn["edges"])) == (
        ['a"];x', "b\\\\", "node"],
        2,
    )


def test_dot_quotes_everything(tmp_path):
    gx.write(gx.Graph.from_edges(['a"'], ["b\\"], directed=False, w=[1.5]), tmp_path / "a.dot")
    assert (
        tmp_path / "a.dot"
    ).read_text() == 'graph {\n  "a\\"";\n  "b\\\\";\n  "a\\"" -- "b\\\\" ["w"="1.5" ];\n}\n'


@given(graphs())
def test_objects_come_back_whole(graph):
    tables = (
        gx.Graph.from_tables(*to(graph), directed=graph.directed)
        for to in (gx.to_pandas, gx.to_arrow)
    )
    for back in (
        gx.from_networkx(gx.to_networkx(graph)),
        gx.from_igraph(gx.to_igraph(graph)),
        *tables,
    ):
        assert content(back) == content(graph)


def test_networkx_keys_labels_and_odd_nodes():
    theirs = nx.MultiDiGraph(
        [(1, 2, "bus", {}), (1, 2, "ferry", {"x": np.float32(2)})], name="trips"
    )
    ours = gx.from_networkx(theirs)
    assert (ours.edges.rows(), ours.info) == (
        [(1, 2, "bus", None), (1, 2, "ferry", 2.0)],
        {"attributes": {"name": "trips"}},
    )
    assert gx.to_networkx(typed()).edges[("Person", 1), ("City:Place", 1)] == {"type": "LIVES_IN"}
    for odd in (nx.grid_2d_graph(2, 2), nx.Graph([(1, "1")])):
        with pytest.raises(gx.InputTypeError, match="relabel"):
            gx.from_networkx(odd)
    with pytest.raises(gx.InputTypeError, match="one type"):
        gx.from_networkx(nx.Graph([(1, 2, {"x": 1}), (2, 3, {"x": "a"})]))


@pytest.mark.parametrize("directed", [True, False])
def test_an_edge_index(directed):
    graph = sample(directed).add_edges({"src": [4], "dst": [4], "weight": [13]})
    graph = graph.with_vertex_columns(a=np.arange(5), b=np.ones((5, 2)))
    data = gx.to_edge_index(graph, x=["a", "b"], edge_attr=["weight"])
    matrix = sparse.coo_array((data["edge_weight"], data["edge_index"]), shape=(5, 5))
    assert ((matrix != graph.to_scipy()).nnz, data["x"][3].tolist()) == (0, [3, 1, 1])
    back = gx.from_edge_index(**data, directed=directed)
    assert sorted(back.edges.select("src", "dst", "weight").rows()) == sorted(
        (*(sorted if not directed else list)([u, v]), w) for u, v, w in graph.edges.rows()
    )
    with pytest.raises(gx.InputError, match="reverse"):
        gx.from_edge_index([[0], [1]], directed=False)


def test_a_workbook_as_people_make_it(tmp_path):
    book, header = openpyxl.Workbook(), ["From", "To", "Weight", "Took"]
    rows = [header, ["a", "b", "1.5"], [], header, ["b", "c", 1.5e-12], ["c", "d", 1 / 3]]
    for row in rows:
        book.active.append(row)
    book.save(path := tmp_path / "a.xlsx")
    assert gx.read(path).edges["weight"].to_list() == pytest.approx([1.5, 1.5e-12, 1 / 3], abs=0)
    book.active.append(["Total", None, 3])
    book.save(path)
    with pytest.raises(gx.InputError, match="row 7 of Sheet"):
        gx.read(path)
    book.active.delete_rows(3, 9)
    book.active["D2"] = dt.timedelta(hours=30)
    book.save(path)
    assert gx.read(path).edges["Took"][0] == dt.timedelta(hours=30)


def test_what_networkx_and_pandas_write_oddly(tmp_path):
    mixed = nx.Graph([(0, 1, {"weight": 1}), (1, 2, {"weight": 2.5})])
    nx.write_graphml(mixed, tmp_path / "a.graphml")
    assert gx.read(tmp_path / "a.graphml").edges.rows() == [(0, 1, 1), (1, 2, 2.5)]
    nx.write_edgelist(nx.path_graph(3), tmp_path / "a.txt")
    assert gx.read(tmp_path / "a.txt").edges.rows() == [(0, 1), (1, 2)]
    pd.DataFrame({"a": [10], "b": [20], "w": [1]}).set_index(["w", "a"]).to_parquet(
        path := tmp_path / "a.parquet"
    )
    with pytest.raises(gx.InputError, match="pandas' index"):
        gx.read(path)
    assert gx.read(path, src="a", dst="b").edges.rows() == [(10, 20, 1)]


def test_graph_attributes_that_are_zero_or_false_are_kept(tmp_path):
    facts = {"epoch": 0, "final": False, "name": "trial"}
    nx.write_graphml(nx.Graph([(1, 2)], **facts), tmp_path / "trial.graphml")
    assert gx.read(tmp_path / "trial.graphml").info["attributes"] == facts


def test_an_edge_index_may_be_unsigned():
    assert gx.from_edge_index(np.array([[0], [2]], np.uint32)).num_vertices == 3
