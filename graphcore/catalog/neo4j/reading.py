"""Reading the whole database, or a named graph in it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from graphcore.catalog.neo4j.batches import HIDDEN, NO_TYPE, quoted
from graphcore.catalog.neo4j.values import from_bolt
from graphcore.cypher.storage.graphs import Assembly, Stack
from graphcore.cypher.values.columns import pack
from graphcore.cypher.values.series import to_series
from graphcore.errors import NotFoundError, ServiceError
from graphcore.graph.graph import Graph
from graphcore.graph.tables import frame_of

WHOLE = "graph"
# The label of the node that points at each named graph.
ENTRY = f"{HIDDEN}Graph"


def find_entry(transaction: Any, name: str) -> tuple[str, bool]:
    """Give the label of a named graph's nodes, and whether it is directed."""
    text = (
        f"MATCH (e:`{ENTRY}` {{name: $name}}) WHERE e.label IS NOT NULL RETURN e.label, e.directed"
    )
    for label, directed in transaction.run(text, name=name).values():
        return label, directed
    raise NotFoundError(f"the database has no graph {name!r}")


def read_records(transaction: Any, name: str) -> tuple[list[Any], list[Any], bool]:
    """Read the nodes and the relationships of a graph, and its direction."""
    if name == WHOLE:
        entries = transaction.run(f"MATCH (e:`{ENTRY}`) RETURN e.old").values()
        hidden, test, directed = {ENTRY, *(label for (old,) in entries for label in old)}, "", True
    else:
        label, directed = find_entry(transaction, name)
        hidden, test = set(), f":{quoted(label)}"
    nodes = transaction.run(
        f"MATCH (n{test}) RETURN elementId(n), labels(n), properties(n)"
    ).values()
    text = (
        f"MATCH (a{test})-[r]->(b{test}) RETURN elementId(a), elementId(b), type(r), properties(r)"
    )
    relationships, numbered = transaction.run(text).values(), {node[0] for node in nodes}
    # Neo4j has no snapshots: a transaction sees what others commit meanwhile.
    is_same = name == WHOLE or find_entry(transaction, name)[0] == label
    if not (is_same and numbered.issuperset(end for own in relationships for end in own[:2])):
        raise ServiceError(f"the graph {name!r} changed while it was read; try again")
    gone = {node[0] for node in nodes if hidden.intersection(node[1])}
    return (
        [node for node in nodes if node[0] not in gone],
        [relationship for relationship in relationships if gone.isdisjoint(relationship[:2])],
        directed,
    )


def _stack(names: Sequence[str], maps: list[dict[str, Any]]) -> Stack:
    keys = dict.fromkeys(key for own in maps for key in own)
    columns = [
        to_series(pack([from_bolt(own.get(key)) for own in maps])).alias(key) for key in keys
    ]
    return Stack(tuple(names), frame_of(columns, len(maps)))


def graph_from(nodes: list[Any], relationships: list[Any], directed: bool) -> Graph:
    """Build the graph that `read_records` gave."""
    assembly, numbers = Assembly(), dict[str, int]()
    by_labels: dict[tuple[str, ...], list[Any]] = {}
    by_type: dict[str, list[Any]] = {}
    for own in nodes:
        labels = tuple(sorted(name for name in own[1] if not name.startswith(HIDDEN)))
        by_labels.setdefault(labels, []).append(own)
    for own in relationships:
        by_type.setdefault(own[2], []).append(own)
    for labels, rows in sorted(by_labels.items()):
        first = assembly.add_nodes(_stack(labels, [row[2] for row in rows]))
        numbers |= {own[0]: first + i for i, own in enumerate(rows)}
    for kind, rows in sorted(by_type.items()):
        src, dst = (np.array([numbers[row[side]] for row in rows], np.int32) for side in (0, 1))
        assembly.add_relationships(
            _stack([kind] * (kind != NO_TYPE), [row[3] for row in rows]), src, dst
        )
    return assembly.finish(directed)[0]
