import os
import sqlite3
import uuid
from typing import NamedTuple

import psycopg
import pytest

from tests.catalog.servers import PASSWORD, postgres_programs, postgres_server


@pytest.fixture(scope="session")
def postgres_port():
    if postgres_programs() is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL is not installed")
    with postgres_server() as port:
        yield port


class Database(NamedTuple):
    """What a source takes, and a connection of the test's own that commits at once."""

    kind: str
    place: str
    connection: object

    def run(self, script):
        (self.connection.executescript if "sqlite" in self.kind else self.connection.execute)(
            script
        )

    def insert(self, table, rows):
        marks = ", ".join(["?" if "sqlite" in self.kind else "%s"] * len(rows[0]))
        self.connection.execute("BEGIN")
        self.connection.cursor().executemany(f"INSERT INTO {table} VALUES ({marks})", rows)
        self.connection.execute("COMMIT")


@pytest.fixture(params=["sqlite", "sqlite by rows", "postgres", "postgres by SQLAlchemy"])
def database(request, tmp_path, monkeypatch):
    if "sqlite" in request.param:
        if "rows" in request.param:
            monkeypatch.setattr("graphcore.catalog.sql.databases.find_spec", lambda name: None)
        connection = sqlite3.connect(place := str(tmp_path / "a #?b.db"), isolation_level=None)
        connection.execute("PRAGMA journal_mode=WAL")
    else:
        port, name = request.getfixturevalue("postgres_port"), f"d{uuid.uuid4().hex}"
        login = {
            "host": "127.0.0.1",
            "port": port,
            "user": "tester",
            "password": PASSWORD,
            "autocommit": True,
        }
        with psycopg.connect(dbname="postgres", **login) as first:
            first.execute(f"CREATE DATABASE {name}")
        connection, driver = (
            psycopg.connect(dbname=name, **login),
            "+psycopg" * ("Alchemy" in request.param),
        )
        place = f"postgresql{driver}://tester:{PASSWORD}@127.0.0.1:{port}/{name}"
    yield Database(request.param, place, connection)
    connection.close()
