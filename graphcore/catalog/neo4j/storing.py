"""Storing and dropping named graphs.

A named graph is the nodes that have a label of ours. A store fills a new label, and then one small
transaction points the graph's entry at it, so no reader ever sees half of a graph. The entry's
``old`` lists the labels that are yet to be removed, and ``doomed`` those whose removal has begun.
"""

import secrets

from graphcore.catalog.neo4j.batches import HIDDEN, NO_TYPE, Batches, quoted
from graphcore.catalog.neo4j.reading import ENTRY
from graphcore.catalog.neo4j.values import property_maps
from graphcore.cypher.storage.graphs import stacks_of
from graphcore.cypher.storage.store import Store
from graphcore.errors import ServiceError


def store_graph(batches: Batches, name: str, store: Store) -> None:
    """Write a graph in place of any of that name."""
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
    label, entry = f"{HIDDEN}{secrets.token_hex(8)}", f"(e:`{ENTRY}` {{name: $name}})"
    # Until it is whole, the new label counts as an old one, which any later store removes.
    batches.write(
        f"MERGE {entry} SET e.old = coalesce(e.old, []) + [$label]", name=name, label=label
    )
    ids: dict[int, str] = {}
    for labels, positions, maps in nodes:
        text = f"CREATE (n{labels}:`{label}`) SET n = row.properties RETURN row.at, elementId(n)"
        rows = [{"at": at, "properties": own} for at, own in zip(positions, maps, strict=True)]
        ids |= dict(batches.for_rows(text, rows))
    src, dst = store.topology.src.tolist(), store.topology.dst.tolist()
    for kind, positions, maps in relationships:
        text = (
            "MATCH (a) WHERE elementId(a) = row.src MATCH (b) WHERE elementId(b) = row.dst "
            f"CREATE (a)-[r{kind or ':' + quoted(NO_TYPE)}]->(b) SET r = row.properties"
        )
        rows = [
            {"src": ids[src[at]], "dst": ids[dst[at]], "properties": properties}
            for at, properties in zip(positions, maps, strict=True)
        ]
        batches.for_rows(text, rows)
    switch = (
        f"MATCH {entry} WHERE $label IN e.old AND NOT $label IN coalesce(e.doomed, []) "
        "WITH e, [own IN e.old + [coalesce(e.label, $label)] WHERE own <> $label] AS old "
        "SET e.old = old, e.label = $label, e.directed = $directed RETURN e.name"
    )
    if not batches.write(switch, name=name, label=label, directed=store.topology.directed):
        _remove(batches, label)
        raise ServiceError(f"another process stored the graph {name!r} meanwhile")
    _retire(batches, name)


def drop_graph(batches: Batches, name: str) -> None:
    """Hide a graph at once, and then remove its nodes and its entry."""
    entry = f"MATCH (e:`{ENTRY}` {{name: $name}})"
    batches.write(
        f"{entry} WHERE e.label IS NOT NULL SET e.old = e.old + [e.label] REMOVE e.label",
        name=name,
    )
    _retire(batches, name)
    batches.write(f"{entry} WHERE e.label IS NULL AND size(e.old) = 0 DELETE e", name=name)


def _remove(batches: Batches, label: str) -> None:
    text = f"MATCH (n:{quoted(label)}) WITH n LIMIT $most DETACH DELETE n RETURN count(*)"
    while batches.write(text, most=batches.size)[0][0]:
        pass


def _retire(batches: Batches, name: str) -> None:
    """Remove the nodes that a graph had before, and those of stores that did not finish."""
    entry = f"MATCH (e:`{ENTRY}` {{name: $name}})"
    for (labels,) in batches.write(f"{entry} SET e.doomed = e.old RETURN e.old", name=name):
        for label in labels:
            _remove(batches, label)
        batches.write(
            f"{entry} SET e.old = [own IN e.old WHERE NOT own IN $gone]", name=name, gone=labels
        )
