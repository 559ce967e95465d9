"""The data source for a Neo4j database.

A named graph is the nodes that have a label of ours. A store fills a new label, and then one small
transaction points the graph's entry at it, so no reader ever sees half of a graph.
"""

import secrets
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from graphcore.arguments import whole_number
from graphcore.catalog.addresses import Address, guarded
from graphcore.catalog.neo4j.batches import HIDDEN, NO_TYPE, Batches, quoted
from graphcore.catalog.neo4j.merging import Keys, merge_into
from graphcore.catalog.neo4j.values import from_bolt, property_maps
from graphcore.catalog.sources import Source
from graphcore.cypher.storage.graphs import Assembly, Stack, stacks_of
from graphcore.cypher.storage.store import Store
from graphcore.cypher.values.columns import pack
from graphcore.cypher.values.series import to_series
from graphcore.errors import InputError, NotFoundError, ServiceError
from graphcore.graph.graph import Graph
from graphcore.graph.tables import frame_of
from graphcore.interop.tables import library

Value = TypeVar("Value")

WHOLE = "graph"
_ENTRY = f"{HIDDEN}Graph"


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
        text = f"MATCH (e:`{_ENTRY}`) WHERE e.label IS NOT NULL RETURN e.name"
        return [WHOLE, *sorted(name for (name,) in self._connected(lambda own: own.read(text)))]

    def load(self, name: str) -> Graph:
        return _graph(*self._connected(lambda own: own.session.execute_read(_records, name)))

    def store(self, name: str, graph: Graph) -> None:
        _refuse_whole(name)
        self._connected(lambda own: _store(own, name, Store.of(graph)))

    def drop(self, name: str) -> None:
        _refuse_whole(name)

        def work(batches: Batches) -> None:
            entry = f"MATCH (e:`{_ENTRY}` {{name: $name}})"
            batches.write(
                f"{entry} WHERE e.label IS NOT NULL SET e.old = e.old + [e.label] REMOVE e.label",
                name=name,
            )
            _retire(batches, name)
            batches.write(f"{entry} WHERE e.label IS NULL AND size(e.old) = 0 DELETE e", name=name)

        self._connected(work)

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
            label = None if name == WHOLE else batches.session.execute_read(_entry, name)[0]
            merge_into(batches, store, label, keys or {})

        self._connected(work)


def _refuse_whole(name: str) -> None:
    if name == WHOLE:
        raise InputError(
            f"{WHOLE!r} is the whole database, and is never replaced or dropped; "
            "merge into it, or use another name"
        )


def _entry(transaction: Any, name: str) -> tuple[str, bool]:
    text = (
        f"MATCH (e:`{_ENTRY}` {{name: $name}}) WHERE e.label IS NOT NULL RETURN e.label, e.directed"
    )
    for label, directed in transaction.run(text, name=name).values():
        return label, directed
    raise NotFoundError(f"the database has no graph {name!r}")


def _records(transaction: Any, name: str) -> tuple[list[Any], list[Any], bool]:
    """Read the nodes and the relationships of a graph, and its direction."""
    if name == WHOLE:
        entries = transaction.run(f"MATCH (e:`{_ENTRY}`) RETURN e.old").values()
        hidden, test, directed = {_ENTRY, *(label for (old,) in entries for label in old)}, "", True
    else:
        label, directed = _entry(transaction, name)
        hidden, test = set(), f":{quoted(label)}"
    nodes = transaction.run(
        f"MATCH (n{test}) RETURN elementId(n), labels(n), properties(n)"
    ).values()
    text = (
        f"MATCH (a{test})-[r]->(b{test}) RETURN elementId(a), elementId(b), type(r), properties(r)"
    )
    relationships, numbered = transaction.run(text).values(), {own[0] for own in nodes}
    # Neo4j has no snapshots: a transaction sees what others commit meanwhile.
    is_same = name == WHOLE or _entry(transaction, name)[0] == label
    if not (is_same and numbered.issuperset(end for own in relationships for end in own[:2])):
        raise ServiceError(f"the graph {name!r} changed while it was read; try again")
    gone = {own[0] for own in nodes if hidden.intersection(own[1])}
    return (
        [own for own in nodes if own[0] not in gone],
        [own for own in relationships if gone.isdisjoint(own[:2])],
        directed,
    )


def _stack(names: Sequence[str], maps: list[dict[str, Any]]) -> Stack:
    keys = dict.fromkeys(key for own in maps for key in own)
    columns = [
        to_series(pack([from_bolt(own.get(key)) for own in maps])).alias(key) for key in keys
    ]
    return Stack(tuple(names), frame_of(columns, len(maps)))


def _graph(nodes: list[Any], relationships: list[Any], directed: bool) -> Graph:
    assembly, numbers = Assembly(), dict[str, int]()
    by_labels: dict[tuple[str, ...], list[Any]] = {}
    by_type: dict[str, list[Any]] = {}
    for own in nodes:
        by_labels.setdefault(
            tuple(sorted(name for name in own[1] if not name.startswith(HIDDEN))), []
        ).append(own)
    for own in relationships:
        by_type.setdefault(own[2], []).append(own)
    for labels, rows in sorted(by_labels.items()):
        first = assembly.add_nodes(_stack(labels, [own[2] for own in rows]))
        numbers |= {own[0]: first + i for i, own in enumerate(rows)}
    for kind, rows in sorted(by_type.items()):
        src, dst = (np.array([numbers[own[side]] for own in rows], np.int32) for side in (0, 1))
        assembly.add_relationships(
            _stack([kind] * (kind != NO_TYPE), [own[3] for own in rows]), src, dst
        )
    return assembly.finish(directed)[0]


def _store(batches: Batches, name: str, store: Store) -> None:
    # Whatever Neo4j cannot hold shows before anything is written.
    nodes, relationships = (
        [
            (
                "".join(f":{quoted(name)}" for name in stack.names),
                positions.tolist(),
                property_maps(stack.frame),
            )
            for stack, positions in stacks_of(table)
        ]
        for table in (store.nodes, store.relationships)
    )
    label, entry = f"{HIDDEN}{secrets.token_hex(8)}", f"(e:`{_ENTRY}` {{name: $name}})"
    # Until it is whole, the new label counts as an old one, which any later store removes.
    batches.write(
        f"MERGE {entry} SET e.old = coalesce(e.old, []) + [$label]", name=name, label=label
    )
    ids: dict[int, str] = {}
    for labels, positions, maps in nodes:
        text = f"CREATE (n{labels}:`{label}`) SET n = row.properties RETURN row.at, elementId(n)"
        ids |= dict(
            batches.for_rows(
                text,
                [{"at": at, "properties": own} for at, own in zip(positions, maps, strict=True)],
            )
        )
    src, dst = store.topology.src.tolist(), store.topology.dst.tolist()
    for kind, positions, maps in relationships:
        text = (
            "MATCH (a) WHERE elementId(a) = row.src MATCH (b) WHERE elementId(b) = row.dst "
            f"CREATE (a)-[r{kind or ':' + quoted(NO_TYPE)}]->(b) SET r = row.properties"
        )
        batches.for_rows(
            text,
            [
                {"src": ids[src[at]], "dst": ids[dst[at]], "properties": own}
                for at, own in zip(positions, maps, strict=True)
            ],
        )
    switch = (
        f"MATCH {entry} WHERE $label IN e.old AND NOT $label IN coalesce(e.doomed, []) "
        "WITH e, [own IN e.old + [coalesce(e.label, $label)] WHERE own <> $label] AS old "
        "SET e.old = old, e.label = $label, e.directed = $directed RETURN e.name"
    )
    if not batches.write(switch, name=name, label=label, directed=store.topology.directed):
        _remove(batches, label)
        raise ServiceError(f"another process stored the graph {name!r} meanwhile")
    _retire(batches, name)


def _remove(batches: Batches, label: str) -> None:
    text = f"MATCH (n:{quoted(label)}) WITH n LIMIT $most DETACH DELETE n RETURN count(*)"
    while batches.write(text, most=batches.size)[0][0]:
        pass


def _retire(batches: Batches, name: str) -> None:
    """Remove the nodes that a graph had before, and those of stores that did not finish."""
    entry = f"MATCH (e:`{_ENTRY}` {{name: $name}})"
    for (labels,) in batches.write(f"{entry} SET e.doomed = e.old RETURN e.old", name=name):
        for label in labels:
            _remove(batches, label)
        batches.write(
            f"{entry} SET e.old = [own IN e.old WHERE NOT own IN $gone]", name=name, gone=labels
        )
