"""Join a social network to a shop's customers by e-mail, find communities, and store the graph."""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import graphcore as gx

SHOP = """
CREATE GRAPH customers (
  Customer (email STRING, spent FLOAT, number INTEGER) KEY by_number (number),
  (Customer) FROM customers (mail AS email)
)
"""
SAME_AS = """
FROM social MATCH (p:Person)
FROM shop.customers MATCH (c:Customer) WHERE toLower(c.email) = p.email
CONSTRUCT ON social CREATE (p)-[:SAME_AS]->(c)
RETURN GRAPH
"""
SPENDING = """
FROM saved.joined MATCH (p:Person) OPTIONAL MATCH (p)-[:SAME_AS]->(c)
RETURN p.community AS community, count(p) AS people, sum(c.spent) AS spent ORDER BY spent DESC
"""


def social_network() -> gx.Graph:
    """Make three circles of twenty friends."""
    circles = gx.generators.planted_partition(3, 20)
    people = {"id": circles.ids, "email": [f"user{i}@example.org" for i in circles.ids]}
    friends = {("Person", "KNOWS", "Person"): circles.edges}
    return gx.Graph.from_typed_tables({"Person": people}, friends)


def write_shop(path: Path) -> None:
    """Make a database in which every third person is a customer."""
    rows = [(1000 + i, f"User{i}@example.org", 10.0 * i) for i in range(0, 60, 3)]
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("CREATE TABLE customers (number INTEGER, mail TEXT, spent REAL)")
        database.executemany("INSERT INTO customers VALUES (?, ?, ?)", rows)


def main(folder: Path) -> None:
    """Run the whole job in a folder."""
    write_shop(folder / "shop.db")
    session = gx.Session()
    session.store("social", social_network())
    session.register("shop", gx.catalog.SqlSource(folder / "shop.db", SHOP))
    session.register("saved", gx.catalog.FolderSource(folder / "graphs"))

    joined = session.query(SAME_AS)
    session.store("saved.joined", joined.with_vertex_columns(community=gx.leiden(joined)))
    print(session.query(SPENDING))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
