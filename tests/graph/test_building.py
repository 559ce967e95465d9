import copy
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphcore as gx
from graphcore.graph import ids as ids_module

Graph = gx.Graph
ID_KINDS = [
    st.integers(-(2**63), 2**63 - 1),
    st.integers(0, 2**64 - 1),
    st.integers(0, 9),
    st.text(min_size=1, max_size=20),
]
EDGE_LISTS = st.one_of(st.lists(st.tuples(kind, kind)) for kind in ID_KINDS)


@given(EDGE_LISTS)
def test_ids_and_edges_survive(edges):
    g = Graph.from_edges(edges)
    assert g.edges.rows() == edges
    assert g.ids.tolist() == sorted({end for edge in edges for end in edge})
    for u in g.ids.tolist():
        assert g.neighbors(u).tolist() == sorted({b for a, b in edges if a == u})


@given(EDGE_LISTS.filter(bool), st.randoms())
def test_a_vertex_table_sets_the_order(edges, random):
    listed = sorted({a for a, _ in edges})
    random.shuffle(listed)
    src, dst = map(list, zip(*edges, strict=True))
    g = Graph.from_tables({"src": src, "dst": dst}, {"id": listed})
    assert g.ids.tolist() == listed + sorted(set(dst) - set(listed))
    assert g.edges.rows() == edges
    assert all(g.degrees("out").loc[u] == src.count(u) for u in listed)


def test_colliding_hashes_do_not_merge_text_ids(monkeypatch):
    real = ids_module.text_hashes
    monkeypatch.setattr(ids_module, "text_hashes", lambda text, seed: real(text, seed) * (seed > 0))
    g = Graph.from_tables({"src": ["b"], "dst": ["c"]}, {"id": ["c", "a", "b"]})
    assert g.degrees("out").to_dict() == {"c": 0, "a": 0, "b": 1}


@pytest.mark.parametrize("make", [dict, pl.DataFrame, pl.LazyFrame, pd.DataFrame, pa.table])
def test_every_kind_of_table_is_accepted(make):
    edges = make({"from": ["NA", "007"], "to": ["7", "NA"], "miles": [1.5, None]})
    g = Graph.from_tables(edges, make({"code": ["7"], "n": [1]}), src="from", dst="to", id="code")
    assert g.edges.rows() == [("NA", "7", 1.5), ("007", "NA", None)]
    assert g.vertices.rows() == [("7", 1), ("007", None), ("NA", None)]


@pytest.mark.parametrize(
    "column",
    [
        np.array([1, 2], np.uint8),
        np.array([1, 2], ">i4"),
        np.array([1.0, 2.0]),
        np.array([1, 0, 2])[::2],
        np.array([1, 2], object),
        np.ma.array([1, 2]),
        pd.Series([1, 2], dtype="Int64"),
        pd.Series([1, 2], dtype="category"),
        pd.Index([1, 2]),
        pa.array([1, 2]),
        pa.chunked_array([[1], [2]]),
        range(1, 3),
        (1, 2),
        [np.int32(1), np.int64(2)],
    ],
)
def test_every_kind_of_integer_column_is_accepted(column):
    assert Graph.from_edges(column, [2, 3]).edges.rows() == [(1, 2), (2, 3)]


@pytest.mark.parametrize("dtype", [str, object, np.dtypes.StringDType()])
def test_every_kind_of_text_array_is_accepted(dtype):
    categories = pd.Series(["c", "b"], dtype="category")
    g = Graph.from_edges(np.array(["a", "b"], dtype), categories)
    assert g.edges.rows() == [("a", "c"), ("b", "b")]


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Graph.from_edges([1, 3], [2, None]), "dst is empty in row 1"),
        (lambda: Graph.from_edges(["a", ""], ["b", "c"]), "src is empty in row 1"),
        (lambda: Graph.from_edges(np.array([1, np.nan]), [2, 3]), "row 1"),
        (lambda: Graph.from_edges(np.ma.array([1, 2], mask=[0, 1]), [2, 3]), "row 1"),
        (lambda: Graph.from_edges([1.5], [2]), "1.5"),
        (lambda: Graph.from_edges([2.0**60], [2]), "exact integer"),
        (lambda: Graph.from_edges([1, "a"], [2, 3]), "one type"),
        (lambda: Graph.from_edges(["a", 1], ["b", "c"]), "one type"),
        (lambda: Graph.from_edges([1], ["1"]), "text but .* integers"),
        (lambda: Graph.from_edges([True], [False]), "Boolean"),
        (lambda: Graph.from_edges([-1], [2**63]), "negative"),
        (lambda: Graph.from_edges([2**70], [1]), "64 bits"),
        (lambda: Graph.from_edges([1, 2], [3]), "src has 2, dst has 1"),
        (lambda: Graph.from_edges([1], [3], weight=[1, 2]), "weight has 2 values"),
        (lambda: Graph.from_edges(np.zeros((2, 3), int)), r"\(m, 2\)"),
        (lambda: Graph.from_edges([0], [5], num_vertices=5), "dst has 5 in row 0"),
        (lambda: Graph.from_edges([-1], [0], num_vertices=5), "src has -1"),
        (lambda: Graph.from_edges([0], [1], num_vertices=2**31), "at most"),
        (lambda: Graph.from_edges([0], [1], directed="no"), "True or False"),
        (lambda: Graph.from_tables({"a": [1], "b": [2]}), "the columns are 'a', 'b'"),
        (lambda: Graph.from_tables([[1, 2]]), "table"),
        (lambda: Graph.from_tables({"src": ["1"], "dst": ["2"]}, {"id": [1]}), "text but"),
        (lambda: Graph.from_tables({"src": [1], "dst": [2]}, {"id": [1, 2, 1]}), "id 1 in row 2"),
        (lambda: Graph.from_tables({"src": [1], "dst": [2]}, {"id": [1]}, missing="error"), "2"),
        (
            lambda: Graph.from_tables(
                {"src": [1], "dst": [2]}, {"id": [1], "n": [1]}, defaults={"n": 0.5}
            ),
            "fit",
        ),
        (lambda: Graph.from_edges([0], [1], weights=[1]), "did you mean weight="),
        (lambda: Graph([(1, 2)]), "from_edges"),
    ],
)
def test_bad_input_is_named(build, message):
    with pytest.raises(gx.GraphError, match=message):
        build()


def test_integer_widths_need_not_match():
    edges = {"src": np.array([1], np.int32), "dst": np.array([2], np.uint16)}
    assert Graph.from_tables(edges, {"id": [2, 1]}).degrees("out").tolist() == [0, 1]


def test_empty_endpoints_are_dropped_on_request():
    g = Graph.from_edges([1, 3, 4], np.array([2, np.nan, 5]), weight=[7, 8, 9], drop_empty=True)
    assert g.edges.rows() == [(1, 2, 7), (4, 5, 9)]


def test_undeclared_vertices_get_defaults_or_lose_their_edges():
    tables = (
        {"src": ["x", "y"], "dst": ["y", "z"], "n": [1, 2]},
        {"id": ["x", "y"], "job": ["a", None]},
    )
    added = Graph.from_tables(*tables, defaults={"job": "unknown"})
    assert added.vertices.rows() == [("x", "a"), ("y", None), ("z", "unknown")]
    assert Graph.from_tables(*tables, missing="drop").edges.rows() == [("x", "y", 1)]


def test_later_changes_to_the_input_do_not_reach_the_graph():
    src, weight, ids = np.array([0, 1], np.int32), np.array([1.0, 2.0]), np.array([1, 0])
    frame = pd.DataFrame({"src": src, "dst": src, "weight": weight}, copy=False)
    graphs = [
        Graph.from_edges(src, src, weight=weight, num_vertices=2),
        Graph.from_tables({"src": src, "dst": src, "weight": weight}, {"id": ids}),
        Graph.from_tables(frame),
    ]
    src[:], weight[:], ids[:] = 0, 0, 0
    for g in graphs:
        g.edges.insert_column(0, pl.Series("x", [1, 2]))
        g.vertices.drop_in_place("id")
        assert g.edges.rows() == [(0, 0, 1.0), (1, 1, 2.0)]
        assert sorted(g.vertices["id"]) == [0, 1]


def test_degrees_count_parallel_edges_and_both_ends_of_a_loop():
    g = Graph.from_edges(list("aaa"), list("abb"), weight=[1, 2, 4])
    assert [g.degrees(way).tolist() for way in ("out", "in", "both")] == [[3, 0], [1, 2], [4, 2]]
    assert g.degrees("in", weight="weight").tolist() == [1, 6]


@pytest.mark.parametrize("vertex", [39, "40", 40.5, True, None, 2**70])
def test_an_unknown_vertex_is_a_key_error(vertex):
    for g in (
        Graph.from_edges([40], [41]),
        Graph.from_tables({"src": [40], "dst": [1]}, {"id": [40, 1]}),
    ):
        assert vertex not in g
        with pytest.raises(KeyError, match=f"vertex {vertex!r} is not in the graph"):
            g.neighbors(vertex)


def test_columns_are_added_without_rebuilding():
    g = Graph.from_edges(["a", "b"], ["b", "c"], weight=[1.0, 2.0])
    gx.pagerank(g)
    h = g.with_vertex_columns(age=[10, 20, 40], kind="person").with_edge_columns(
        weight=pl.col("dst.age") - pl.col("src.age"), first=pl.col("src") == "a"
    )
    assert h.csr is g.csr
    assert h.edges.rows() == [("a", "b", 10, True), ("b", "c", 20, False)]
    assert gx.shortest_paths(h, "a").tolist() == [0, 10, 30]
    assert g.vertices.columns == ["id"]
    with pytest.raises(gx.UnknownColumnError, match="'agee'"):
        h.with_vertex_columns(x=pl.col("agee"))
    with pytest.raises(gx.InputError, match="'id'"):
        h.with_vertex_columns(id=[1, 2, 3])


@pytest.fixture
def typed():
    return Graph.from_typed_tables(
        vertices={
            "Person": {"id": [7, 8], "name": ["Ann", "Bo"]},
            "Post:Message": {"id": [7], "name": [5]},
            "City": {"id": ["Oslo"]},
        },
        edges={
            ("Person", "WROTE", "Post"): {"src": [8], "dst": [7], "year": [2020]},
            ("Person", "LIVES_IN", "City"): {"src": [7, 8], "dst": ["Oslo", "Bern"]},
        },
    )


def test_typed_tables_keep_their_own_ids_and_types(typed):
    assert typed.ids.tolist() == [7, 8, 7, "Oslo", "Bern"]
    assert typed.vertices["label"].to_list() == ["Person", "Person", "Post:Message", "City", "City"]
    assert typed.vertex_tables["Post:Message"].rows() == [(7, 5)]
    assert typed.edges.select("type", "dst_label", "year").rows() == [
        ("WROTE", "Post:Message", 2020),
        ("LIVES_IN", "City", None),
        ("LIVES_IN", "City", None),
    ]
    hops = gx.bfs(typed, ("Person", 8))
    assert hops.loc[("Message", 7)] == hops.loc["Bern"] == 1
    assert hops.to_dict()[("Person", 7)] == np.inf
    assert hops.to_frame().columns == ["label", "id", "hops"]
    with pytest.raises(gx.InputError, match=r"ambiguous; write \('Person', 7\)"):
        hops.loc[7]


def test_the_sides_of_a_bipartite_graph_may_share_ids():
    g = Graph.from_tables({"src": [1, 2], "dst": [1, 1]}, bipartite=("User", "Song"))
    assert g.degrees().to_dict() == {("User", 1): 1, ("User", 2): 1, ("Song", 1): 2}


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda g: pickle.loads(pickle.dumps(g))])
def test_a_graph_can_be_pickled(typed, clone):
    rank = gx.pagerank(typed)
    other = clone(typed)
    assert other.vertices.equals(typed.vertices)
    assert other.edges.equals(typed.edges)
    assert gx.pagerank(other).to_dict() == rank.to_dict()
    assert repr(other) == repr(typed)
    assert "labels: Person, Post:Message, City; types: WROTE, LIVES_IN" in repr(other)


@pytest.mark.parametrize("prefixes", [[""], ["é"], ["é", "è"], ["https://a.org/", "ftp://b.org/"]])
def test_many_text_ids_ascend_by_their_bytes(prefixes):
    random = np.random.default_rng(0)
    letters = random.choice(["a", "b", "Z", "0", "ß", "語", " ", "~"], (60_000, 12))
    ends = random.integers(6, 13, len(letters))
    ids = [
        prefixes[i % len(prefixes)] + "".join(own[:end])
        for i, (own, end) in enumerate(zip(letters, ends, strict=True))
    ]
    ids += [prefixes[0] + tail for tail in ("a", "a\0", "a\0\0b", "a" * 30)]
    g = gx.Graph.from_edges(ids, ids[::-1])
    assert g.ids.tolist() == sorted(set(ids), key=str.encode)
    assert g.edges["src"].to_list() == ids
