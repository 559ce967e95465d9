"""What the model of random chains leaves out: sharing, labels, size and errors."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

import graphcore as gx
from tests.support import medium, to_igraph

Graph = gx.Graph


@pytest.fixture
def g():
    return Graph.from_edges([1, 1, 2], [2, 2, 3], w=[5, 7, 9]).with_vertex_columns(x=[1, 2, 3])


@pytest.fixture
def typed():
    return Graph.from_typed_tables(
        {"Person": {"id": [1, 2], "age": [30, 40]}, "City": {"id": ["Oslo"], "age": ["old"]}},
        {
            ("Person", "KNOWS", "Person"): {"src": [1, 1], "dst": [2, 2], "since": [2001, 2002]},
            ("Person", "OWES", "Person"): {"src": [1], "dst": [2]},
            ("Person", "LIVES_IN", "City"): {"src": [2], "dst": ["Oslo"]},
        },
    )


def test_what_does_not_change_is_shared(g):
    assert (g.reverse().csr, g.reverse().csc) == (g.csc, g.csr)
    assert g.filter_vertices(pl.col("x") > 0).csr is g.csr
    assert g.join_vertices({"id": [1], "y": [1]}).csr is g.csr
    assert g.filter_edges(pl.col("w") > 5).index is g.index
    columns = [h.edges["w"].to_numpy() for h in (g, g.reverse(), g.to_undirected())]
    assert np.shares_memory(columns[0], columns[1])
    assert np.shares_memory(columns[0], columns[2])


def test_masks_may_be_arrays_lists_or_values_of_another_graph(g):
    other = Graph.from_tables({"src": [], "dst": []}, {"id": [3, 2, 1]})
    for mask in (
        [True, True, False],
        np.array([1, 1, 0], bool),
        pl.Series([True, True, None]),
        gx.VertexValues(other, [False, True, True]),
    ):
        assert g.filter_vertices(mask).ids.tolist() == [1, 2]


@pytest.mark.parametrize(
    ("operation", "message"),
    [
        (lambda g: g.filter_vertices(pl.col("x")), "true or false"),
        (lambda g: g.filter_vertices(np.array([1, 0, 1])), "true or false"),
        (lambda g: g.filter_edges([True]), "3 edges"),
        (lambda g: g.filter_edges(pl.col("src.y") > 0), "'src.y'"),
        (lambda g: g.remove_vertices([9]), "9 is not in the graph"),
        (lambda g: g.remove_edges([(2, 3), (2, 3)]), r"\(2 -> 3\) matches none"),
        (lambda g: g.remove_edges([("1", "2")]), "text but"),
        (lambda g: g.add_vertices({"id": [1], "x": [5]}), "join_vertices"),
        (lambda g: g.add_edges([(1, 9)], missing="error"), "vertex 9"),
        (lambda g: g.add_edges({"src": [1], "dst": [2], "w": ["a"]}), "'w' is both"),
        (lambda g: g.simplify(), "combine="),
        (lambda g: g.merge_edges("total"), "'sum'"),
        (lambda g: g.merge_edges({"v": "sum"}), "no column 'v'"),
        (lambda g: g.join_vertices({"id": [1, 1], "y": [1, 2]}), "several rows for 1"),
        (lambda g: g.join_vertices({"id": ["1"], "y": [1]}), "text but"),
        (
            lambda g: g.join_edges({"src": [1, 1], "dst": [2, 2], "y": [1, 2]}),
            "several rows for 1, 2",
        ),
        (lambda g: g.union(g.to_undirected()), "to_undirected"),
        (lambda g: g.union(Graph.from_edges(["a"], ["b"])), "text but"),
        (lambda g: g.mask([1]), "must be a Graph"),
        (lambda g: g.contract([1, None, 1]), "nothing for 2"),
        (lambda g: g.project("User"), "onto"),
        (lambda g: g.reduce_neighbors([1, None, 2]), "nulls"),
        (lambda g: g.group_neighbors(y=pl.max("v")), "v"),
        (lambda g: g.drop_columns(edges=["x"]), "no column 'x'"),
    ],
)
def test_mistakes_are_named(g, operation, message):
    with pytest.raises(gx.GraphError, match=message):
        operation(g)


def test_edges_are_removed_by_their_columns_or_all_at_once(g):
    assert g.remove_edges({"src": [1], "dst": [2], "w": [7]}).edges["w"].to_list() == [5, 9]
    assert g.remove_edges([(1, 2)], every=True).edges["w"].to_list() == [9]
    assert g.add_edges([(1, 9), (3, 1)], missing="drop").edges.row(-1) == (3, 1, None)


def test_a_sum_of_narrow_integers_does_not_wrap():
    big = Graph.from_edges([1, 1], [2, 2], w=np.array([2**31 - 1] * 2, np.int32))
    assert big.merge_edges("sum").edges["w"][0] == 2**32 - 2


def test_operators_keep_labels_and_types(typed):
    assert typed.merge_edges("max").edges.select("type", "since").rows() == [
        ("KNOWS", 2002),
        ("OWES", None),
        ("LIVES_IN", None),
    ]
    people = typed.filter_vertices(pl.col("label") == "Person")
    assert (people.num_vertices, people.num_edges) == (2, 3)
    owes = typed.filter_edges(pl.col("type") == "OWES")
    assert typed.difference(owes).edges["type"].to_list() == ["KNOWS", "KNOWS", "LIVES_IN"]
    assert people.union(typed).vertex_tables["City"].rows() == [("Oslo", "old")]
    moved = typed.add_edges([(3, "Bern")], kind=("Person", "LIVES_IN", "City"))
    assert moved.neighbors(("Person", 3)).tolist() == [("City", "Bern")]
    assert moved.neighbors(("Person", 2)).tolist() == [("City", "Oslo")]
    assert typed.remove_edges([(1, 2)], kind=("Person", "OWES", "Person")).edges.equals(
        typed.difference(owes).edges
    )
    assert typed.add_vertices([7], label="Pet").degrees().loc[("Pet", 7)] == 0
    joined = typed.join_vertices({"id": [2], "age": [41]}, label="Person").join_vertices(
        typed.degrees()
    )
    assert [table.rows() for table in joined.vertex_tables.values()] == [
        [(1, 30, 3), (2, 41, 4)],
        [("Oslo", "old", 1)],
    ]
    with pytest.raises(gx.InputError, match="kind="):
        typed.add_edges([(1, 2)])


def test_a_typed_graph_takes_its_own_rows(typed):
    owes = typed.edges.filter(type="OWES").drop("since")
    assert typed.join_edges(owes.with_columns(z=7)).edges["z"].to_list() == [None, None, 7, None]
    assert typed.remove_edges(owes).add_edges(owes).edges.equals(typed.edges)
    assert typed.group_neighbors(n=(pl.col("type") == "KNOWS").sum())["n"].to_list() == [2, 0, 0]
    people = typed.filter_vertices(pl.col("label") == "Person")
    assert people.vertices["age"].to_list() == [30, 40]
    assert typed.remove_vertices(people).ids.tolist() == ["Oslo"]


def test_what_could_be_read_two_ways_is_refused(g):
    shuffled = Graph.from_tables({"src": [0], "dst": [1]}, {"id": [2, 0, 1]})
    series = pd.Series([5, 6, 7])
    with pytest.raises(gx.InputError, match="ids or row numbers"):
        shuffled.with_vertex_columns(x=series)
    assert shuffled.with_vertex_columns(x=series.rename_axis("id")).vertices["x"].to_list() == [
        7,
        5,
        6,
    ]
    with pytest.raises(gx.InputError, match="edge order"):
        g.with_edge_columns(x=series[::-1])
    with pytest.raises(gx.InputError, match="true or false"):
        g.remove_vertices(g.degrees() % 2)


def test_contraction_keeps_its_own_columns(g):
    small = (
        g.with_vertex_columns(size=9)
        .with_edge_columns(weight=2)
        .contract([0, 0, 1], vertices="max", edges="max")
    )
    assert (small.vertices["size"].to_list(), small.edges["weight"].to_list()) == ([2, 1], [4, 2])
    assert (small.vertices["size_"].to_list(), small.edges["weight_"].to_list()) == ([9, 9], [2, 2])


@pytest.mark.parametrize("name", ["", "*", "^a.*$"])
def test_any_column_name_survives(name):
    g = Graph.from_tables({"src": [1, 1], "dst": [2, 2], name: [1.5, 2.0]})
    more = {"src": [1], "dst": [2], name: [7]}
    assert g.add_edges(more).edges.get_column(name).to_list() == [1.5, 2, 7]
    assert g.merge_edges("sum").edges.get_column(name).to_list() == [3.5]
    assert g.contract([0, 1], edges="last").edges.get_column(name).to_list() == [2]
    joined = g.join_vertices({"id": [1], name: [1.5]}, default=0)
    assert joined.vertices.get_column(name).to_list() == [1.5, 0]
    joined = joined.join_vertices({"id": [2], name: [7]}).add_vertices({"id": [3], name: [8]})
    assert joined.vertices.get_column(name).to_list() == [1.5, 7, 8]


def test_integer_sums_never_wrap_around():
    g = Graph.from_edges([1, 1, 2], [2, 2, 1], x=[2**62, 2**62, 1], y=[2**62, 1 - 2**62, 2**62])
    for call in (
        lambda: g.merge_edges("sum"),
        lambda: g.reduce_edges("x"),
        lambda: g.reduce_neighbors([0, 2**62]),
    ):
        with pytest.raises(gx.InputError, match="does not fit in 64 bits"):
            call()
    assert g.merge_edges({"y": "sum"}).edges["y"].to_list() == [1, 2**62]
    assert g.reduce_edges("y").tolist() == [1, 2**62]


@pytest.mark.parametrize(
    ("dtype", "value", "default"),
    [(pl.Categorical, "a", "z"), (pl.Float32, 1.5, 0), (pl.UInt8, 1, 0), (pl.Int32, 1, -1)],
)
def test_a_default_that_fits_keeps_the_type(g, dtype, value, default):
    table = pl.DataFrame({"id": [1], "c": pl.Series([value], dtype=dtype)})
    joined = g.join_vertices(table, default=default, combine="last").vertices["c"]
    assert (joined.dtype, joined[-1]) == (dtype, default)


def test_a_column_of_rows_keeps_its_ids(g):
    rows = gx.VertexValues(g, [[1, 9], [2, 8], [3, 7]])
    assert rows[:, 1].top(1).rows() == [(g.ids[0], 9)]
    with pytest.raises(gx.InputError, match="choose a column"):
        rows.top()


def test_categories_take_plain_text():
    kinds = Graph.from_edges([1], [2], kind=pl.Series(["x"], dtype=pl.Categorical))
    row = {"src": [1], "dst": [2], "kind": ["y"]}
    assert kinds.add_edges(row).remove_edges(row).edges.rows() == [(1, 2, "x")]


def test_a_hub_is_refused_before_its_pairs_are_built():
    accounts = np.arange(200_000)
    shared = Graph.from_tables(
        {"src": np.r_[accounts, 0, 1], "dst": np.r_[accounts * 0, 5, 5]},
        bipartite=("Account", "Device"),
    )
    with pytest.raises(
        gx.TooLargeError, match=r"\('Device', 0\) alone joins 200,000 .* max_degree="
    ):
        shared.project("Account", max_edges=10**9)
    assert shared.project("Account", max_degree=100).edges.select(
        "src", "dst", "weight"
    ).rows() == [(0, 1, 1)]


def test_a_large_projection_agrees_with_scipy_on_any_threads(on_each_thread_count):
    src, dst = np.random.default_rng(0).integers([[30_000], [10_000]], size=(2, 150_000))
    incidence = (sparse.csr_array((np.ones(len(src)), (src, dst))) > 0).astype(int)
    expected = sparse.triu(incidence @ incidence.T, 1).tocoo()
    g = Graph.from_tables({"src": src, "dst": dst}, bipartite=("A", "B"))
    first, *rest = on_each_thread_count(lambda: g.project("A").edges.select("src", "dst", "weight"))
    assert all(first.equals(other) for other in rest)
    assert sorted(first.rows()) == sorted(
        zip(expected.row, expected.col, expected.data, strict=True)
    )


@pytest.mark.parametrize("name", ["kronecker", "directed"])
def test_large_operators_agree_with_igraph(name):
    g, labels = medium(name), np.arange(1 << 15) % 997
    other = to_igraph(g)
    center = int(np.flatnonzero(g.degrees("out") == 3)[0])
    near = other.induced_subgraph(other.neighborhood(center, 1, "out"))
    assert (g.ego(center).num_vertices, g.ego(center).num_edges) == (near.vcount(), near.ecount())
    other.contract_vertices(labels.tolist())
    other.simplify(loops=False, combine_edges="sum")
    order = tuple if g.directed else sorted
    expected = sorted((*order(e.tuple), e["weight"]) for e in other.es)
    assert sorted((*order(e[:2]), e[2]) for e in g.contract(labels).edges.rows()) == expected


def test_validation_reports_every_problem():
    edges, vertices = (
        {"src": [1, 1, None], "dst": [2, 9, 1]},
        {"id": [1, 2, 2, None], "age": [5, -1, 3, 0]},
    )
    report = gx.validate(
        edges,
        vertices,
        vertex_checks={"age": pl.col("age") >= 0},
        edge_checks={"no loops": pl.col("src") != pl.col("dst")},
        checks={"large": lambda g: g.num_edges > 5},
    )
    assert not report
    assert {name: rows.rows() for name, rows in report.problems.items()} == {
        "empty endpoints": [(None, 1)],
        "empty ids": [(None, 0)],
        "duplicate ids": [(2, -1), (2, 3)],
        "dangling edges": [(1, 9)],
        "age": [(2, -1)],
        "large": [],
    }
    assert gx.validate(Graph.from_edges([1], [2]), checks={"small": lambda g: g.num_edges < 5})


@pytest.mark.parametrize("name", ["*", "^a.*$"])
def test_a_column_given_by_name_is_never_a_pattern(name):
    g = gx.Graph.from_edges([1, 2], [2, 3], age=[7, 7], **{name: [10, 20]})
    g = g.with_vertex_columns(age=[5, 5, 5], **{name: [1, 1, 2]})
    assert g.reduce_edges(name).tolist() == [10, 20, 0]
    assert g.reduce_neighbors(name).tolist() == [1, 2, 0]
    assert g.contract(name).vertices.rows() == [(1, 2), (2, 1)]
    assert gx.modularity(g, name) == gx.modularity(g, [1, 1, 2])
    assert gx.pagerank(g, initial=name, iterations=0).tolist() == [0.25, 0.25, 0.5]
