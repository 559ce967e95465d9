"""The Bolt source against a real server: ArcadeDB's, or the one in GRAPHCORE_TEST_NEO4J."""

import os
import traceback
import uuid

import neo4j
import pytest

import graphcore as gx
from graphcore.catalog import Neo4jSource
from graphcore.catalog.neo4j import batches
from tests.catalog.servers import PASSWORD, bolt_server, free_port
from tests.cypher.test_updates import contents

pytestmark = pytest.mark.filterwarnings("ignore::graphcore.QueryWarning")


@pytest.fixture(scope="session")
def new_database(tmp_path_factory):
    if url := os.environ.get("GRAPHCORE_TEST_NEO4J"):
        yield lambda name: {"url": url}
    else:
        with bolt_server(tmp_path_factory.mktemp("bolt")) as create:
            yield create


@pytest.fixture
def source(new_database):
    source = Neo4jSource(**new_database(f"d{uuid.uuid4().hex}"), batch_rows=2)
    assert not source.load("graph").num_vertices, "the tests need an empty database"
    yield source
    source._connected(lambda own: own.write("MATCH (n) DETACH DELETE n"))


def created(text):
    session = gx.Session()
    session.run(text)
    return session.graph()


def same(first, second):
    return contents(gx.Session(first)) == contents(gx.Session(second))


PEOPLE = """CREATE (a:Person:`x``) DELETE n //` {id: 1, mail: "a'", born: date('1990-05-01'),
    tags: ['a']}),
    (b:Person {id: 2, mail: 'b', score: 0.1, at: localdatetime('2020-01-01T01:02:03.004'), `a
    b`: true}),
    (c:Town {id: 1, age: duration('P1M2DT3S')}),
    (a)-[:KNOWS {since: 2020}]->(b), (a)-[:KNOWS {since: 2021}]->(b), (b)-[:IN]->(c),
    (c)-[:IN]->(c)"""


def test_store_replace_and_drop(source):
    session, people = gx.Session(), created(PEOPLE)
    plain = gx.Graph.from_edges(["a", "b"], ["b", "c"], directed=False, weight=[1.0, 2.0])
    session.register("neo", source)
    session.store("neo.US", people)
    session.query("CATALOG CREATE GRAPH neo.EU { FROM $g RETURN GRAPH }", {"g": plain})
    assert session.names() == ["neo.graph", "neo.EU", "neo.US"]
    assert same(session.graph("neo.US"), people)
    assert same(session.graph("neo.EU"), plain)
    assert not session.graph("neo.EU").directed
    assert session.query("FROM neo.graph MATCH (n) RETURN count(n)").item() == 6
    session.store("neo.US", plain, replace=True)
    session.drop("neo.EU")
    assert session.names() == ["neo.graph", "neo.US"]
    assert source._connected(lambda own: own.read("MATCH (n) RETURN count(n)")) == [[4]]
    with pytest.raises(gx.InputError, match="whole database"):
        session.drop("neo.graph")


@pytest.mark.parametrize("name", ["graph", "named"])
def test_merging_twice_changes_nothing(source, name):
    old = "(:Person {mail: 'b', score: 9.0, kept: 1})"
    if name == "graph":
        source._connected(lambda own: own.write(f"CREATE {old}"))
    else:
        source.store(name, created(f"CREATE {old}"))
    for _ in range(2):
        source.merge(created(PEOPLE), name, keys={"Person": "mail", "KNOWS": ["since"]})
        assert same(source.load(name), created(f"{PEOPLE} SET b.kept = 1"))


@pytest.mark.parametrize(
    ("text", "keys", "message"),
    [
        (PEOPLE, {}, "fuse parallel KNOWS"),
        (PEOPLE, {"Persn": "mail"}, "did you mean Person"),
        ("CREATE (:A {id: 1}), (:A {id: 1})", {}, "two A nodes"),
        ("CREATE (:A {id: 1}), (:A)", {}, "some lack"),
        ("CREATE (:A {id: 1}), (:B {id: 1, x: [1, 'a']})", {}, "cannot hold"),
        ("CREATE (:A {id: 1}), (:`\\u0060` {id: 1})", {}, "backslash"),
    ],
)
def test_a_refused_merge_writes_nothing(source, text, keys, message):
    with pytest.raises(gx.InputError, match=message):
        source.merge(created(text), keys=keys)
    assert source.load("graph").num_vertices == 0


def failing_at(monkeypatch, number, error):
    """Fail one batch after the server has run it, and before its commit."""
    run, counts = batches._values, iter(range(10**6))

    def values(transaction, text, parameters):
        found = run(transaction, text, parameters)
        if "rows" in parameters and next(counts) == number:
            raise error
        return found

    monkeypatch.setattr(batches, "_values", values)


def test_a_batch_is_tried_again(source, monkeypatch):
    failing_at(monkeypatch, 3, neo4j.exceptions.SessionExpired("the connection was lost"))
    source.store("g", created(PEOPLE))
    assert same(source.load("g"), created(PEOPLE))


def test_a_store_that_stops_midway_leaves_the_old_graph(source, monkeypatch):
    source.store("g", old := created("CREATE (:Old)"))
    failing_at(monkeypatch, 3, KeyboardInterrupt())
    with pytest.raises(KeyboardInterrupt):
        source.store("g", created(PEOPLE))
    assert same(source.load("g"), old)
    assert same(source.load("graph"), old)
    source.drop("g")
    assert source._connected(lambda own: own.read("MATCH (n) RETURN count(n)")) == [[0]]


def test_no_password_is_shown(new_database):
    place = new_database("guarded")["url"].rpartition("@")[2].rpartition("/")[2]
    for source in (
        Neo4jSource(f"bolt://{place}", "root", f"not-{PASSWORD}"),
        Neo4jSource(f"bolt://root:{PASSWORD}@127.0.0.1:{free_port()}"),
        Neo4jSource(f"http://root:{PASSWORD}@{place}"),
    ):
        with pytest.raises(gx.ServiceError) as caught:
            source.names()
        assert (
            "s3cret" not in f"{source!r} {vars(source)} {traceback.format_exception(caught.value)}"
        )
