"""Building a graph from two, and loading one from SQL, against the bare work that each needs."""

from urllib.parse import quote

import adbc_driver_postgresql.dbapi as postgres
import adbc_driver_sqlite.dbapi as sqlite
import numpy as np
import polars as pl
import pytest

import graphcore as gx
from bench.ledger import Target
from bench.social import SCALES
from bench.timing import least_time
from tests.catalog.servers import PASSWORD, postgres_programs, postgres_server

JOIN = """FROM social MATCH (p:Person) FROM shop MATCH (c:Customer) WHERE p.email = c.email
    CONSTRUCT {} CREATE (p)-[:SAME_AS]->(c) RETURN GRAPH"""
DDL = """CREATE GRAPH g (Person (id INTEGER, name STRING), KNOWS (since INTEGER), (Person)
    FROM person,
    (Person)-[KNOWS]->(Person) FROM knows k START NODES (Person) FROM person p JOIN ON p.id = k.src
    END NODES (Person) FROM person p JOIN ON p.id = k.dst)"""


def compare(ledger, job, ours, bare, most):
    seconds = least_time(ours)
    ledger.put("Job", job, "Seconds", seconds)
    ledger.put("Job", job, "Ours / the bare work", seconds / least_time(bare), Target(most=most))


@pytest.fixture
def setting(request):
    size, seed = (request.config.getoption(name) for name in ("--size", "--seed"))
    return int(SCALES[size] * 1_000_000), np.random.default_rng(seed)


@pytest.mark.parametrize("keeps", ["both graphs", "the matches"])
def test_a_join_of_two_graphs(ledger, setting, keeps):
    n, random = setting
    people, customers = (
        pl.DataFrame(
            {
                "id": random.choice(50 * n, n, replace=False),
                "email": random.choice(3 * n // 2, n, replace=False),
            }
        ).with_columns(email=pl.format("user{}@example.org", "email"))
        for _ in range(2)
    )
    session = gx.Session()
    session.store("social", gx.Graph.from_typed_tables({"Person": people}, {}))
    session.store("shop", gx.Graph.from_typed_tables({"Customer": customers}, {}))

    def bare():
        pairs = people.rename({"id": "src"}).join(customers.rename({"id": "dst"}), "email")
        sides = (
            [people, customers]
            if keeps == "both graphs"
            else [pairs.select(id=own, email="email") for own in ("src", "dst")]
        )
        tables = dict(zip(("Person", "Customer"), sides, strict=True))
        return gx.Graph.from_typed_tables(
            tables, {("Person", "SAME_AS", "Customer"): pairs.drop("email")}
        )

    def ours():
        return session.query(JOIN.format("ON social, shop" * (keeps == "both graphs")))

    assert ours().edges.sort("src").equals(bare().edges.sort("src"))
    compare(ledger, f"`CONSTRUCT`, keeping {keeps}", ours, bare, 2)


@pytest.fixture(params=["SQLite", "PostgreSQL"])
def database(request, tmp_path):
    if request.param == "SQLite":
        yield request.param, sqlite, str(tmp_path / "people.db")
    elif postgres_programs() is None:
        pytest.skip("PostgreSQL is not installed")
    else:
        with postgres_server() as port:
            yield (
                request.param,
                postgres,
                f"postgresql://tester:{quote(PASSWORD, safe='')}@127.0.0.1:{port}/postgres",
            )


def test_loading_from_sql(ledger, setting, database):
    (n, random), (name, driver, place) = setting, database
    ids = random.choice(50 * n, n, replace=False)
    tables = {
        "person": pl.DataFrame({"id": ids}).with_columns(name=pl.format("person {}", "id")),
        "knows": pl.DataFrame(
            {own: random.choice(ids, 9 * n) for own in ("src", "dst")}
        ).with_columns(since=random.integers(2000, 2027, 9 * n)),
    }
    with (
        driver.connect(place, autocommit=driver is postgres) as connection,
        connection.cursor() as cursor,
    ):
        for table, frame in tables.items():
            cursor.adbc_ingest(table, frame.to_arrow())
        cursor.execute("VACUUM") if driver is postgres else connection.commit()

    def bare():
        with driver.connect(place) as connection, connection.cursor() as cursor:
            person, knows = (
                cursor.execute(f"SELECT * FROM {own}").fetch_arrow_table() for own in tables
            )
        return gx.Graph.from_typed_tables(
            {"Person": person}, {("Person", "KNOWS", "Person"): knows}
        )

    def ours():
        return gx.catalog.SqlSource(place, DDL).load("g")

    assert ours().edges.equals(bare().edges)
    compare(ledger, f"{10 * n:,} rows from {name}", ours, bare, 1.5)
