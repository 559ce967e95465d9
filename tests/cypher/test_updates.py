"""Changes to a graph: all rows at once against one at a time, and the graph that results."""

import datetime as dt
import pickle
from collections import Counter
from decimal import Decimal

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphcore as gx
from tests.conformance.notation import canonical
from tests.cypher.matcher import models

pytestmark = pytest.mark.filterwarnings("ignore::graphcore.QueryWarning")

ENDS = "MATCH (a {id: row.a}), (b {id: row.b})"
STATEMENTS = [
    "MERGE (n:A {x: row.a}) ON CREATE SET n.k = 1 ON MATCH SET n.k = coalesce(n.k, 0) + row.b",
    "MERGE (n:C {a: row.a}) ON CREATE SET n = row ON MATCH SET n += {last: row.b}",
    "MERGE (n:C {a: row.b}) ON CREATE SET n += row",
    "MERGE (n:A {x: row.a}) ON CREATE SET n.x = row.b",
    "MERGE (:C {k: row.a})-[:R]-(:C {k: row.b})",
    "MERGE (:C {k: row.a})-[:R]->(:C {k: row.b})",
    f"{ENDS} MERGE (a)-[r:R]-(b) ON CREATE SET r.n = 1 ON MATCH SET r.n = coalesce(r.n, 0) + 1",
    f"{ENDS} MERGE (a)<-[:S {{w: 1}}]-(b)",
    f"{ENDS} MERGE (a)-[:R]->(:C)<-[:R]-(b)",
    f"{ENDS} SET a.x = coalesce(a.x, 0) * 2 + row.b",
    f"{ENDS} SET a.x = a.x - 1, b.x = b.x * 2",
    f"{ENDS} SET a:C, a.y = ['zero', [1], 2][row.b] REMOVE b:A, b.x",
    f"{ENDS} SET a = {{id: row.a, y: row.b}}",
    f"{ENDS} CREATE (a)-[:T {{at: row.a}}]->(:C {{id: 10 + row.b}})",
    f"{ENDS} FOREACH (i IN range(1, row.b) | SET a.n = coalesce(a.n, 0) + i)",
    "MATCH (a {id: row.a}) DETACH DELETE a",
    "MATCH ({id: row.a})-[r:R]-() DELETE r",
]
ROWS = st.lists(st.fixed_dictionaries({"a": st.integers(0, 2), "b": st.integers(0, 2)}), max_size=6)


def contents(session):
    nodes, edges = (
        session.run("MATCH (n) RETURN n"),
        session.run("MATCH ()-[r]->() RETURN startNode(r), r, endNode(r)"),
    )
    return Counter(canonical(list(row)) for row in nodes.rows() + edges.rows())


@pytest.mark.usefixtures("any_chunk_size")
@given(models(), st.lists(st.tuples(st.sampled_from(STATEMENTS), ROWS), min_size=1, max_size=3))
def test_all_rows_at_once_do_as_one_at_a_time(model, script):
    graph = model.graph()
    whole, singly, before = gx.Session(graph), gx.Session(graph), contents(gx.Session(graph))
    for text, rows in script:
        whole.run(f"UNWIND $rows AS row {text}", {"rows": rows})
        for row in rows:
            singly.run(f"WITH $row AS row {text}", {"row": row})
        assert contents(whole) == contents(singly)
    # A copy has only the graph's own tables, and nothing that the session remembers.
    copy = pickle.loads(pickle.dumps(whole.graph()))
    gx.validate(copy)
    assert contents(gx.Session(copy)) == contents(whole)
    assert contents(gx.Session(graph)) == before


@pytest.mark.parametrize(
    "text",
    [
        "MATCH (n) SET n.x = 5 CREATE (:New) WITH n RETURN 1 / (n.id - 2)",
        "MATCH (n {id: 1}) SET n:Gone DELETE n",
        "MATCH ()-[r]->() DELETE r WITH 1 AS one UNWIND range(1, 2000000000) AS i CREATE ()",
    ],
)
def test_a_failed_statement_changes_nothing(text):
    session = gx.Session(gx.Graph.from_edges([1], [2]), memory_limit="200MB")
    session.run("MATCH (n) SET n.x = 1")
    before = contents(session)
    with pytest.raises(gx.GraphError):
        session.run(text)
    assert contents(session) == before


def test_query_refuses_a_change_and_says_where_to_go():
    with pytest.raises(gx.QueryError, match=r"column 11: .*gx\.Session"):
        gx.query(gx.Graph.from_edges([1], [2]), "MATCH (n) SET n.x = 1")


def test_columns_keep_their_types_where_the_values_fit():
    vertices = pl.DataFrame(
        {
            "id": ["a", "b"],
            "small": [1, 2],
            "grown": [1, 2],
            "money": [Decimal("1234567890123456789.01"), None],
            "kind": ["x", "y"],
        },
        schema_overrides={"small": pl.Int8, "grown": pl.Int8, "kind": pl.Categorical},
    )
    session = gx.Session(gx.Graph.from_tables({"src": ["a"], "dst": ["b"]}, vertices))
    session.run(
        "MATCH (n {id: 'b'}) SET n.small = 7, n.grown = 700, n.money = 2.5 "
        "CREATE ({id: 'c', kind: 'z'})"
    )
    found = session.graph().vertices
    assert found.schema == {**vertices.schema, "grown": pl.Int64}
    assert found.rows() == [
        vertices.row(0),
        ("b", 7, 700, Decimal("2.50"), "y"),
        ("c", None, None, None, "z"),
    ]


def test_a_property_changes_nothing_else():
    graph = gx.Graph.from_edges([1, 2], [2, 3])
    session = gx.Session(graph)
    session.run("CALL pagerank() YIELD node, value SET node.rank = value")
    assert session.graph().topology is graph.topology
    assert session.graph().vertices["rank"].to_list() == gx.pagerank(graph).tolist()


def test_any_values_and_nodes_without_ids_survive_a_native_file(tmp_path):
    session = gx.Session()
    session.run(
        "UNWIND [1, 'a', [1, 'b'], time('12:00+01:00'), duration('P1M'), $day, true, 0.5] AS v "
        "CREATE (:A {v: v, id: CASE WHEN v = 1 OR v = 'a' THEN 0 END})-[:R {v: v}]->(:B)",
        {"day": dt.date(2020, 1, 1)},
    )
    gx.write(session.graph(), tmp_path / "g.gxg")
    assert contents(gx.Session(gx.read(tmp_path / "g.gxg"))) == contents(session)
    assert session.graph().vertex_tables["A"]["id"].to_list() == list(range(8))
    assert gx.connected_components(session.graph()).max() == 7


@pytest.mark.parametrize("other", ["'x'", "2.5", "10", "null"])
def test_one_odd_id_leaves_the_others(other):
    session = gx.Session(gx.Graph.from_edges([10], [20]))
    session.run(f"CREATE ({{id: {other}}})")
    assert session.graph().ids.tolist() == [10, 20, 0]


def test_algorithms_see_the_changes_before_them():
    session = gx.Session(gx.Graph.from_edges([1, 2], [2, 3]))
    found = session.query(
        "MATCH (a {id: 1}), (b {id: 2}) SET a:First CREATE (b)-[:R]->(:Last {id: 4}) WITH a "
        "CALL bfs(a) YIELD node, value RETURN node.id, value ORDER BY node.id"
    )
    assert found.rows() == [(1, 0), (2, 1), (3, 2), (4, 2)]


def test_many_writes_to_one_property():
    session = gx.Session(gx.Graph.from_edges([], num_vertices=700))
    for _ in range(12):
        session.run("MATCH (n) SET n.x = coalesce(n.x, n.id) + 1")
    assert session.graph().vertices["x"].to_list() == list(range(12, 712))
