"""CREATE, SET, REMOVE, DELETE and FOREACH, each on all its rows at once."""

from collections.abc import Iterator

import numpy as np

from graphcore.cypher import budget
from graphcore.cypher.functions.elements import properties_of
from graphcore.cypher.language import syntax as s
from graphcore.cypher.planning import steps as p
from graphcore.cypher.planning.patterns import path_of
from graphcore.cypher.running.chunks import Chunk, Chunks, gathered, in_chunks
from graphcore.cypher.running.evaluation import evaluate, require
from graphcore.cypher.running.matching import positions_in
from graphcore.cypher.running.pipeline import flow, runs
from graphcore.cypher.storage.tables import ElementTable
from graphcore.cypher.values.columns import (
    NULL,
    Blend,
    Column,
    Constant,
    Elements,
    Lists,
    Maps,
    Paths,
    Typed,
    pack,
)
from graphcore.cypher.values.elements import Element, Path
from graphcore.cypher.values.grouping import group
from graphcore.cypher.values.joining import concat
from graphcore.cypher.values.kinds import ELEMENT, MAP, NODE, PATH, Kind, kind_of
from graphcore.errors import QueryError, QueryTypeError
from graphcore.kernels.arrays import Array, Vertices
from graphcore.kernels.pairs import take_turns


def all_rows(step: p.Update, chunks: Chunks) -> Chunk:
    """Read every row before anything changes."""
    return gathered(chunks, step.demand.names | s.variables(step.clause))


@runs(p.Update)
def _update(step: p.Update, chunks: Chunks) -> Chunks:
    chunk = all_rows(step, chunks)
    match step.clause:
        case s.Create(patterns):
            chunk = create(patterns, chunk)
        case s.Set(items):
            assign(items, chunk)
        case s.Delete(targets, detach):
            for table, positions in [own for tree in targets for own in _doomed(tree, chunk)]:
                chunk.graph.delete(table, positions[positions != NULL], detach=detach)
    yield from in_chunks(chunk)


@runs(p.Foreach)
def _foreach(step: p.Foreach, chunks: Chunks) -> Chunks:
    chunk = all_rows(step, chunks)
    # An update is done before it gives its first chunk.
    next(flow(step.body, chunk))
    yield from in_chunks(chunk)


def _own(
    column: Column, wanted: Kind, title: str, chunk: Chunk
) -> list[tuple[ElementTable, Vertices]]:
    """Give each row's position among the working graph's nodes, and among its relationships."""
    if isinstance(column, Elements) and (column.table.holds_nodes or wanted != NODE):
        found = [(column.table, column.positions)]
    else:
        require(column, wanted, title)
        values = column.values()
        found = [
            (
                table,
                np.array(
                    [own.position if own and own.table is table else NULL for own in values],
                    np.int32,
                ),
            )
            for table in dict.fromkeys(own.table for own in values if own)
        ]
    if any(table not in (chunk.graph.nodes, chunk.graph.relationships) for table, _ in found):
        raise QueryError(f"{title} can change only the working graph", kind="SemanticError")
    return found


def _doomed(tree: s.Expression, chunk: Chunk) -> list[tuple[ElementTable, Vertices]]:
    column = evaluate(tree, chunk)
    if isinstance(column, Paths):
        parts = [column.relationships.flat(), column.nodes.flat()]
    elif isinstance(column, Elements):
        parts = [column]
    else:
        require(column, ELEMENT | PATH, "DELETE")
        whole = (
            (*own.relationships, *own.nodes) if isinstance(own, Path) else (own,)
            for own in column.values()
        )
        parts = [pack([element for own in whole for element in own])]
    return [own for part in parts for own in _own(part, ELEMENT, "DELETE", chunk)]


def storable(column: Column, key: str, at: int | None) -> Column:
    """Refuse maps and parts of a graph as the values of a property."""
    items = column
    while isinstance(items, Lists):
        items = items.flat()
    waiting = [] if isinstance(items, Typed | Constant | Blend) else list(items.values())
    while waiting:
        if isinstance(value := waiting.pop(), list):
            waiting += value
        elif isinstance(value, dict | Element | Path):
            raise QueryTypeError(
                f"the property {key} cannot hold {kind_of(value)}", "InvalidPropertyType", at
            )
    return column


def entries(column: Column) -> Iterator[tuple[str, Array, Column]]:
    """Give each key of some maps, nodes or relationships, the rows that have it, and its values."""
    if isinstance(column, Maps):
        rows = np.flatnonzero(column.filled)
        yield from ((key, rows, own.take(rows)) for key, own in column.fields.items())
    elif isinstance(column, Elements):
        for key in list(column.table.properties):
            values = column.table.gather(key, column.positions)
            yield key, (rows := np.flatnonzero(values.present())), values.take(rows)
    else:
        require(column, MAP | ELEMENT, "a set of properties")
        maps = [{} if own is None else properties_of(own) for own in column.values()]
        for key in dict.fromkeys(key for own in maps for key in own):
            having = [row for row, own in enumerate(maps) if key in own]
            yield key, np.array(having), pack([maps[row][key] for row in having])


def _put(
    chunk: Chunk,
    table: ElementTable,
    positions: Vertices,
    found: list[tuple[str, Array, Column]],
    at: int | None,
) -> None:
    for key, rows, values in found:
        kept = np.flatnonzero(positions[rows] != NULL)
        values = values if len(kept) == len(rows) else values.take(kept)
        chunk.graph.write(table, key, positions[rows[kept]], storable(values, key, at))


def create(patterns: tuple[s.PathPattern, ...], chunk: Chunk) -> Chunk:
    """Create the new parts of some patterns once for each row."""
    graph, columns = chunk.graph, dict[str, Column]()
    # Each part may read those before it, so the chunk sees this dict grow.
    chunk = chunk.with_columns(columns)

    def add(
        part: s.NodePattern | s.RelationshipPattern,
        table: ElementTable,
        names: tuple[str, ...],
        *ends: Vertices,
    ) -> None:
        budget.check(32 * chunk.size)
        found = list(entries(evaluate(part.properties, chunk))) if part.properties else []
        kinds = np.full(chunk.size, table.kind_named(tuple(dict.fromkeys(names))), np.int32)
        positions = graph.create_relationships(kinds, *ends) if ends else graph.create_nodes(kinds)
        _put(chunk, table, positions, found, part.at)
        columns[s.name_of(part)] = Elements(table, positions)

    for pattern in patterns:
        for node in pattern.nodes:
            if node.is_new:
                add(node, graph.nodes, node.labels[0])
            else:
                columns[s.name_of(node)] = _end(node, chunk)
        for i, own in enumerate(pattern.relationships):
            ends = [chunk.positions(s.name_of(node)) for node in pattern.nodes[i : i + 2]]
            add(
                own, graph.relationships, own.types[0], *ends[:: -1 if own.direction == "in" else 1]
            )
        if pattern.variable:
            columns[pattern.variable.name] = evaluate(path_of(pattern), chunk)
    return chunk


def _end(node: s.NodePattern, chunk: Chunk) -> Elements:
    column, table = chunk[s.name_of(node)], chunk.graph.nodes
    _own(column, NODE, "CREATE", chunk)
    if ((positions := positions_in(table, column)) == NULL).any():
        raise QueryError(
            "this end of a new relationship is null or deleted; filter such rows out first",
            "MissingNode",
            node.at,
            "SemanticError",
        )
    return Elements(table, positions)


def subject_of(item: s.Assignment) -> s.Expression:
    """Give the node or relationship that an item changes."""
    return item.target.subject if isinstance(item.target, s.Property | s.HasLabels) else item.target


def may_see(trees: object, items: tuple[s.Assignment, ...]) -> bool:
    """Tell whether expressions could read what some items write."""
    keys = {own.target.key if isinstance(own.target, s.Property) else None for own in items}
    return any(
        (isinstance(own, s.Property) and bool(keys & {own.key, None}))
        or (isinstance(own, s.HasLabels) and None in keys)
        or (
            isinstance(own, s.Call)
            and own.name in ("[]", "properties", "keys", "labels", "WITH ALL OF")
        )
        or isinstance(own, p.Subplan)
        for own in s.walk(trees)
    )


def assign(items: tuple[s.Assignment, ...], chunk: Chunk) -> None:
    """Apply SET. Where rows change the same thing and read it too, they take turns."""
    turns = np.zeros(chunk.size, np.int64)
    if chunk.size > 1 and may_see(tuple(own.value for own in items), items):
        turns = _turns([evaluate(own, chunk) for own in dict.fromkeys(map(subject_of, items))])
    order, start = np.argsort(turns, kind="stable"), 0
    for count in np.bincount(turns).tolist():
        budget.check()
        rows, start = (
            chunk if count == chunk.size else chunk.take(order[start : start + count]),
            start + count,
        )
        for item in items:
            _assign(item, rows)


def _turns(targets: list[Column]) -> Array:
    """Give each row a turn that comes after those of all earlier rows with one of its targets."""
    size = len(targets[0])
    whole = concat(targets)
    groups = group([whole], len(whole))
    codes = np.where(whole.present(), groups.codes, NULL).reshape(len(targets), size)
    turns = np.empty(size, np.int64)
    take_turns(codes, np.zeros(groups.total, np.int64), turns)
    return turns


def _assign(item: s.Assignment, chunk: Chunk) -> None:
    target, graph = item.target, chunk.graph
    is_labels = isinstance(target, s.HasLabels)
    for table, positions in _own(
        evaluate(subject_of(item), chunk), NODE if is_labels else ELEMENT, "SET", chunk
    ):
        rows, positions = chunk.where(positions != NULL), positions[positions != NULL]
        if isinstance(target, s.HasLabels):
            names = target.test[0]
            graph.relabel(
                positions, *((names, ()) if item.value == s.literal(True) else ((), names))
            )
            continue
        value = evaluate(item.value, rows)
        if isinstance(target, s.Property):
            graph.write(table, target.key, positions, storable(value, target.key, item.at))
            continue
        if item.replaces:
            # Only the last of the rows for one element leaves anything behind.
            lasts = (
                rows.size - 1 - group([Elements(table, positions[::-1].copy())], rows.size).firsts
            )
            positions, value = positions[lasts], value.take(lasts)
        found = list(entries(value))
        for key in list(table.properties) if item.replaces else ():
            had = positions[table.gather(key, positions).present()]
            graph.write(table, key, had, Constant(None, len(had)))
        _put(chunk, table, positions, found, item.at)
