"""Merging a graph into Neo4j by keys. Every check comes before the first write."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from graphcore.catalog.neo4j.batches import NO_TYPE, Batches, quoted
from graphcore.catalog.neo4j.values import property_maps
from graphcore.cypher.advice import nearest
from graphcore.cypher.storage.graphs import Stack, stacks_of
from graphcore.cypher.storage.store import Store
from graphcore.errors import InputError
from graphcore.graph.tables import require_column

Keys = Mapping[str, str | Sequence[str]]


class _Key(NamedTuple):
    """The label and the properties by which some nodes are known."""

    label: str
    names: tuple[str, ...]

    def pattern(self, variable: str, values: str, graph: str) -> str:
        return f"({variable}:{quoted(self.label)}{graph}{_wanted(self.names, values)})"


def _wanted(names: Sequence[str], values: str) -> str:
    return (
        f" {{{', '.join(f'{quoted(own)}: row.{values}[{i}]' for i, own in enumerate(names))}}}"
        * bool(names)
    )


def _names(keys: Keys, owner: str, stack: Stack, default: tuple[str, ...]) -> tuple[str, ...]:
    given = keys.get(owner, default)
    names = (given,) if isinstance(given, str) else tuple(given)
    for name in names:
        column = stack.frame[
            require_column(stack.frame.columns, name, owner, "; name its key with keys=")
        ]
        if column.has_nulls() or (column.dtype.is_float() and column.is_nan().any()):
            raise InputError(
                f"{owner} cannot be merged by {name}, which some lack; name another key with keys="
            )
    return names


def _refuse_repeats(seen: set[Any], values: Sequence[Any], problem: str) -> None:
    for own in values:
        if (key := repr(own)) in seen:
            raise InputError(f"{problem}: {key:.80}")
        seen.add(key)


def merge_into(batches: Batches, store: Store, label: str | None, keys: Keys) -> None:
    """Merge into the nodes that have a label or, without one, into the whole database."""
    known = {
        name
        for table in (store.nodes, store.relationships)
        for names in table.kinds
        for name in names
    }
    for name in keys.keys() - known:
        raise InputError(
            f"keys names {name!r}, which is no label or type of the graph{nearest(name, known)}"
        )
    graph, work = f":{quoted(label)}" if label else "", list[tuple[str, list[Any]]]()
    seen: dict[Any, set[Any]] = {}
    # The key of each node, by number, and its values.
    key_of = np.zeros(store.nodes.count, np.int64)
    values_of = dict[int, list[Any]]()
    node_keys = list[_Key]()
    for stack, positions in stacks_of(store.nodes):
        if not stack.names:
            raise InputError("nodes are merged by a label and a key, so each needs a label")
        owner = next((name for name in stack.names if name in keys), stack.names[0])
        node_keys.append(key := _Key(owner, _names(keys, owner, stack, ("id",))))
        if not key.names:
            raise InputError(f"the key of {owner} needs a property")
        rows = [
            {"key": [own[name] for name in key.names], "properties": own}
            for own in property_maps(stack.frame)
        ]
        values: list[Any] = [row["key"] for row in rows]
        _refuse_repeats(
            seen.setdefault(key, set()),
            values,
            f"two {owner} nodes have one {', '.join(key.names)}",
        )
        key_of[positions] = len(node_keys) - 1
        values_of |= zip(positions.tolist(), values, strict=True)
        others = "".join(f":{quoted(name)}" for name in stack.names if name != owner)
        work.append(
            (
                f"MERGE {key.pattern('n', 'key', graph)} SET n += row.properties"
                + f", n{others}" * bool(others),
                rows,
            )
        )
    for stack, positions in stacks_of(store.relationships):
        kind = next(iter(stack.names), NO_TYPE)
        names, maps = _names(keys, kind, stack, ()), property_maps(stack.frame)
        src, dst = store.topology.src[positions], store.topology.dst[positions]
        by_keys: dict[tuple[_Key, _Key], list[Any]] = {}
        for u, v, own in zip(src.tolist(), dst.tolist(), maps, strict=True):
            row = {
                "src": values_of[u],
                "dst": values_of[v],
                "key": [own[name] for name in names],
                "properties": own,
            }
            by_keys.setdefault((node_keys[key_of[u]], node_keys[key_of[v]]), []).append(row)
        for (start, end), rows in by_keys.items():
            problem = (
                f"merging would fuse parallel {kind} relationships; tell them apart with keys="
            )
            _refuse_repeats(
                seen.setdefault((kind, start, end), set()),
                [(row["src"], row["dst"], row["key"]) for row in rows],
                problem,
            )
            text = (
                f"MATCH {start.pattern('a', 'src', graph)} MATCH {end.pattern('b', 'dst', graph)} "
                f"MERGE (a)-[r:{quoted(kind)}{_wanted(names, 'key')}]->(b) SET r += row.properties"
            )
            work.append((text, rows))
    # An index only saves time, and a constraint on the key or a lack of rights may forbid it.
    for key in dict.fromkeys(node_keys):
        indexed = ", ".join(f"n.{quoted(name)}" for name in key.names)
        batches.attempt(f"CREATE INDEX IF NOT EXISTS FOR (n:{quoted(key.label)}) ON ({indexed})")
    batches.attempt("CALL db.awaitIndexes()")
    for text, rows in work:
        batches.for_rows(text, rows)
