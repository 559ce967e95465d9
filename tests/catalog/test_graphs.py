"""The catalog, FROM, CONSTRUCT and views."""

from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphcore as gx
from graphcore.catalog import MemorySource
from tests.cypher.matcher import models

US = gx.Graph.from_typed_tables(
    {
        "Person": {
            "id": [1, 2],
            "name": ["Morpheus", "Neo"],
            "email": ["m@x", "n@x"],
            "age": [50, 20],
        },
        "Ship": {"id": [1], "name": ["Nebuchadnezzar"]},
    },
    {
        ("Person", "KNOWS", "Person"): {"src": [2], "dst": [1], "since": [1999]},
        ("Person", "CAPTAIN", "Ship"): {"src": [1], "dst": [1]},
    },
)
PRODUCTS = gx.Graph.from_typed_tables({"Customer": {"id": [1, 2], "email": ["n@x", "t@x"]}}, {})


@pytest.fixture
def session():
    session = gx.Session(US)
    session.register("social-net", MemorySource({"US": US, "EU": US}))
    session.register("products", MemorySource({"2018": PRODUCTS}))
    session.store("social-net", US)
    session.store("products", PRODUCTS)
    return session


def size(graph):
    gx.validate(graph)
    return graph.num_vertices, graph.num_edges


def test_the_talks_statements(session):
    captain = (
        "MATCH (n:Person)-[:CAPTAIN]->(s:Ship) WHERE n.name = \u2018Morpheus\u2019 "
        "RETURN n.name, s.name"
    )
    assert session.query(captain).rows() == [("Morpheus", "Nebuchadnezzar")]
    join = "FROM {} MATCH (p:Person) FROM {} MATCH (c:Customer) WHERE p.email = c.email"
    plain, qualified = (
        join.format("social-net", "products"),
        join.format("social-net.US", "products.2018"),
    )
    for text in (plain, qualified):
        ((p, c),) = session.query(f"{text} RETURN p, c").rows()
        assert (p["name"], c["id"]) == ("Neo", 1)
        assert "Join" in list(session.query(f"EXPLAIN {text} RETURN p, c")["step"])
    same = "CREATE (c) CREATE (p)-[:SAME_AS]->(c) RETURN GRAPH"
    assert size(session.query(f"{plain} CONSTRUCT ON social-net, products {same}")) == (5, 3)
    assert session.query("FROM social-net.US MATCH (p:Person) RETURN p").height == 2
    session.query(
        f"CATALOG CREATE GRAPH social-net.US_new "
        f"{{ {qualified} CONSTRUCT ON social-net.US {same} }}"
    )
    assert size(session.graph("social-net.US_new")) == (4, 3)
    session.query(
        "CATALOG CREATE VIEW youngPeople($sn) { FROM $sn MATCH (p:Person)-[r]->(n) "
        "WHERE p.age < 21 "
        "CONSTRUCT CREATE (p)-[COPY OF r]->(n) RETURN GRAPH }"
    )
    assert session.query("FROM youngPeople(social-net.US) MATCH (p:Person) RETURN p").height == 2


def test_elements_of_different_graphs_never_collide(session):
    both = (
        "FROM social-net.US MATCH (a:Person) FROM social-net.EU MATCH (b:Person) WHERE a.id = b.id"
    )
    assert session.query(f"{both} UNWIND [a, b] AS n RETURN count(DISTINCT n), max(a = b)").row(
        0
    ) == (4, False)
    assert (
        session.query(
            "FROM social-net MATCH (a) FROM session.social-net MATCH (a) RETURN count(a)"
        ).item()
        == 3
    )
    with pytest.warns(gx.QueryWarning, match="another graph"):
        assert session.query(f"{both} MATCH (a)--() RETURN a").is_empty()
    union = session.query("FROM social-net RETURN GRAPH UNION ALL FROM social-net RETURN GRAPH")
    assert size(union) == (6, 4)
    assert gx.query(union, "MATCH (a {id: 2})-[:KNOWS]->(b) RETURN count(DISTINCT b)").item() == 2


@pytest.mark.parametrize(
    ("text", "question", "rows"),
    [
        ("CONSTRUCT", "MATCH (n) RETURN count(n)", [(0,)]),
        ("MATCH (a:Person), (b) CONSTRUCT CLONE a", "MATCH (n) RETURN n.id", [(1,), (2,)]),
        (
            "MATCH (a:Ship), (b) CONSTRUCT CREATE (x) CREATE (a)-[:R]->(x)",
            "MATCH (a)-->(x) RETURN count(DISTINCT a), count(DISTINCT x)",
            [(1, 3)],
        ),
        (
            "MATCH (a:Person) OPTIONAL MATCH (a)-[r:CAPTAIN]->(b) CONSTRUCT CREATE "
            "(a)-[:R]->(b), (COPY OF b)",
            "MATCH (n) RETURN count(n), sum(COUNT { (n)-->() })",
            [(4, 1)],
        ),
        (
            "MATCH (a:Ship) CONSTRUCT CREATE (x COPY OF a:Old {name: 'x', n: a.name})",
            "MATCH (n) RETURN labels(n), n.id, n.name, n.n",
            [(["Ship", "Old"], 1, "x", "Nebuchadnezzar")],
        ),
        (
            "MATCH (a)-[r:KNOWS]->(b) CONSTRUCT CREATE (a)<-[COPY OF r:MET]-(b)",
            "MATCH (a)-[r]->() RETURN a.id, type(r), r.since",
            [(1, "MET", 1999)],
        ),
        (
            "MATCH (a:Person) CONSTRUCT ON social-net.EU CLONE a AS b SET b.n = COUNT { "
            "(a)--() }, b:New",
            "MATCH (n:New) RETURN n.n",
            [(2,), (1,)],
        ),
        (
            "FROM social-net MATCH (a)-[r:KNOWS]->() CONSTRUCT ON social-net "
            "SET a.age = a.age + 1, r.since = 0",
            "MATCH (a)-[r:KNOWS]->() RETURN a.age, r.since",
            [(21, 0)],
        ),
        (
            "MATCH (a)-[r:KNOWS]->(b) CONSTRUCT CREATE (a)-[r]->(b)",
            "CALL connected_components() YIELD value RETURN value",
            [(0,), (0,)],
        ),
    ],
)
def test_construct(session, text, question, rows):
    assert session.query(f"{text} {question}").rows() == rows
    assert gx.query(session.query(f"{text} RETURN GRAPH"), question).rows() == rows
    assert session.graph("social-net").vertices.equals(US.vertices)
    for mode in ("EXPLAIN", "PROFILE"):
        assert "Construct" in list(session.query(f"{mode} {text} {question}")["step"])


@pytest.mark.filterwarnings("ignore::graphcore.QueryWarning")
@given(models(), models(), st.booleans())
def test_a_construction_has_what_its_rows_ask(first, second, is_on):
    second = second._replace(directed=first.directed)
    session = gx.Session()
    session.store("a", first.graph())
    session.store("b", second.graph())
    graph = session.query(
        f"""FROM a MATCH (u)-[r:R]->(v) FROM b MATCH (w) WHERE w.x = v.x
        CONSTRUCT {"ON b" * is_on} CREATE (u)-[r]->(v)-[:NEW]->(w)
        SET u.side = 'a', v.side = 'a' RETURN GRAPH"""
    )
    ways = [(e, *own[:2]) for e, own in enumerate(first.edges) if own[2] == "R"]
    ways += [(e, v, u) for e, u, v in ways if u != v and not first.directed]
    rows = [
        (e, u, v, w)
        for e, u, v in ways
        for w, (_, x) in enumerate(second.nodes)
        if x is not None and x == first.nodes[v][1]
    ]
    nodes = {("a", end) for _, u, v, _ in rows for end in (u, v)}
    nodes |= {(None, w) for w in (range(len(second.nodes)) if is_on else [row[3] for row in rows])}
    edges = [("a", *first.edges[e][:2], "a") for e in {row[0] for row in rows}] + [
        ("a", v, w, None) for _, _, v, w in rows
    ]
    edges += [(None, u, v, None) for u, v, *_ in second.edges] * is_on
    assert Counter(gx.query(graph, "MATCH (n) RETURN n.side, n.id").rows()) == Counter(nodes)
    ends = (
        "MATCH ()-[r]->() WITH DISTINCT r WITH startNode(r) AS a, endNode(r) AS b "
        "RETURN a.side, a.id, b.id, b.side"
    )
    assert Counter(gx.query(graph, ends).rows()) == Counter(edges)


def test_views_nest_and_are_computed_at_each_use(session):
    session.query("CATALOG CREATE VIEW both($a, $b) { CONSTRUCT ON $a, $b RETURN GRAPH }")
    session.query("CATALOG CREATE VIEW products { FROM both(products, social-net) RETURN GRAPH }")
    count = "FROM GRAPH both(products(), both($g, $name)) MATCH (n) RETURN count(n)"
    given = {"g": US, "name": "products.2018"}
    assert session.query(count, given).item() == 10
    session.query("CATALOG CREATE OR REPLACE GRAPH products { CONSTRUCT RETURN GRAPH }")
    assert session.query(count, given).item() == 8
    for _ in range(2):
        session.query("CATALOG DROP VIEW products")
        session.query("CATALOG DROP GRAPH social-net.EU")
    assert list(session.views()) == ["session.both"]
    assert session.names() == [
        "session.products",
        "session.social-net",
        "social-net.US",
        "products.2018",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("FROM social-net.UK RETURN GRAPH", "no graph 'social-net.UK'"),
        ("FROM socialnet.US RETURN GRAPH", "did you mean social-net"),
        ("FROM loop RETURN GRAPH", r"write loop\(\)"),
        ("FROM loop() RETURN GRAPH", "cannot use themselves"),
        ("FROM loop(products) RETURN GRAPH", "takes 0 graph"),
        ("FROM $g RETURN GRAPH", "has no value"),
        ("CATALOG CREATE GRAPH products { RETURN GRAPH }", "exists"),
        ("CATALOG CREATE VIEW loop { RETURN GRAPH }", "exists"),
        ("CATALOG CREATE VIEW v { FROM $g RETURN GRAPH }", "graphs that it declares"),
        ("CATALOG CREATE GRAPH x { RETURN 1 }", "must end with RETURN GRAPH"),
        ("FROM products MATCH (n) SET n.x = 1", "cannot be changed"),
        ("RETURN GRAPH UNION RETURN GRAPH", "by UNION ALL"),
        ("RETURN GRAPH UNION ALL RETURN 1", "by UNION ALL"),
        ("MATCH (a) CONSTRUCT CLONE a RETURN a", "not defined"),
        ("MATCH (a)-[r]->(b) CONSTRUCT CLONE r RETURN GRAPH", "between its own ends"),
        ("MATCH (a)-[r]->(b) CONSTRUCT CREATE (b)-[r]->(a) RETURN GRAPH", "between its own ends"),
        ("MATCH (a) CONSTRUCT CREATE (a:New) RETURN GRAPH", "with SET"),
        ("MATCH (a) CREATE (COPY OF a)", "CONSTRUCT"),
        (
            "RETURN GRAPH UNION ALL CONSTRUCT CREATE (:Person {age: 'old'}) RETURN GRAPH",
            "'age' is both",
        ),
    ],
)
def test_faults(session, text, message):
    session.query("CATALOG CREATE VIEW loop { FROM loop() RETURN GRAPH }")
    with pytest.raises(gx.GraphError, match=message):
        session.query(text)


def test_namespaces(session):
    for call in (
        lambda: session.register("products", MemorySource()),
        lambda: session.deregister("session"),
        lambda: session.register("a.b", MemorySource()),
        lambda: session.register("g", US),
    ):
        with pytest.raises(gx.GraphError):
            call()
    assert session.schema("products.2018") == PRODUCTS.schema
    session.deregister("products")
    assert list(session.sources) == ["session", "social-net"]
    assert session.query("WITH 1 AS graph RETURN graph").item() == 1
