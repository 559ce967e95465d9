"""The data source for a Neo4j database."""

from collections.abc import Callable
from typing import TypeVar

from graphcore.arguments import whole_number
from graphcore.catalog.addresses import Address, guarded
from graphcore.catalog.neo4j.batches import Batches
from graphcore.catalog.neo4j.merging import Keys, merge_into
from graphcore.catalog.neo4j.reading import ENTRY, WHOLE, find_entry, graph_from, read_records
from graphcore.catalog.neo4j.storing import drop_graph, store_graph
from graphcore.catalog.sources import Source
from graphcore.cypher.storage.store import Store
from graphcore.errors import InputError
from graphcore.extras import library
from graphcore.graph.graph import Graph

Value = TypeVar("Value")


class Neo4jSource(Source):
    """A Neo4j database, over Bolt. The graph named ``graph`` is all of it.

    Parameters
    ----------
    url : str
        Such as ``bolt://localhost:7687`` or ``neo4j+s://host``.
    user, password : str, optional
    database : str, optional
        By default, the user's own.
    batch_rows : int
        The nodes or relationships in each transaction. One that fails for a passing reason is
        tried again.

    Examples
    --------
    >>> gx.catalog.Neo4jSource("bolt://localhost:7687", password="secret")
    <Neo4jSource: bolt://localhost:7687>
    """

    def __init__(
        self,
        url: str,
        user: str = "neo4j",
        password: str | None = None,
        database: str | None = None,
        batch_rows: int = 10_000,
    ) -> None:
        self._address = Address(url, password)
        self._user, self._database = self._address.user or user, database
        self._batch_rows = whole_number("batch_rows", batch_rows, 1)

    def __repr__(self) -> str:
        return f"<Neo4jSource: {self._address}>"

    def _connected(self, work: Callable[[Batches], Value]) -> Value:
        neo4j, address = library("neo4j", "neo4j"), self._address

        def connect() -> Value:
            login = None if address.password is None else (self._user, address.password)
            with neo4j.GraphDatabase.driver(address.without_login, auth=login) as driver:
                # Without this, an address where nothing listens is tried for half a minute.
                driver.verify_connectivity()
                with driver.session(
                    database=self._database, fetch_size=self._batch_rows
                ) as session:
                    return work(Batches(session, self._batch_rows))

        return guarded(address, connect)

    def names(self) -> list[str]:
        text = f"MATCH (e:`{ENTRY}`) WHERE e.label IS NOT NULL RETURN e.name"
        rows = self._connected(lambda batches: batches.read(text))
        return [WHOLE, *sorted(name for (name,) in rows)]

    def load(self, name: str) -> Graph:
        records = self._connected(lambda batches: batches.session.execute_read(read_records, name))
        return graph_from(*records)

    def store(self, name: str, graph: Graph) -> None:
        _refuse_whole(name)
        self._connected(lambda batches: store_graph(batches, name, Store.of(graph)))

    def drop(self, name: str) -> None:
        _refuse_whole(name)

        self._connected(lambda batches: drop_graph(batches, name))

    def merge(self, graph: Graph, name: str = WHOLE, *, keys: Keys | None = None) -> None:
        """Add a graph to one in the database. Merging twice changes nothing.

        A node is the same as one with its key's label and values. A relationship is the same as
        one with its type and ends, and its key if it has one. What is the same gets the new
        labels and properties and keeps the others. An index is made for each key of nodes.

        Parameters
        ----------
        graph : Graph
        name : str
        keys : dict, optional
            A property, or a list of them, by label or by type. That of nodes is ``id`` by default.
        """
        store = Store.of(graph)

        def work(batches: Batches) -> None:
            label = None if name == WHOLE else batches.session.execute_read(find_entry, name)[0]
            merge_into(batches, store, label, keys or {})

        self._connected(work)


def _refuse_whole(name: str) -> None:
    if name == WHOLE:
        raise InputError(
            f"{WHOLE!r} is the whole database, and is never replaced or dropped; "
            "merge into it, or use another name"
        )
