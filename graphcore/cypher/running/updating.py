"""The steps of CREATE, SET, REMOVE, DELETE and FOREACH, each on all rows at once."""

import numpy as np

from graphcore.cypher import budget
from graphcore.cypher.language import syntax as s
from graphcore.cypher.planning import steps as p
from graphcore.cypher.running.chunks import Chunk, Chunks, gathered, in_chunks
from graphcore.cypher.running.creating import Creator, by_table, entries, put, storable
from graphcore.cypher.running.evaluation import evaluate, require
from graphcore.cypher.running.pipeline import flow, runs
from graphcore.cypher.storage.store import Store
from graphcore.cypher.storage.tables import ElementTable
from graphcore.cypher.values.columns import (
    NULL,
    Column,
    Constant,
    Elements,
    Paths,
    pack,
)
from graphcore.cypher.values.elements import Path
from graphcore.cypher.values.grouping import group
from graphcore.cypher.values.joining import concat
from graphcore.cypher.values.kinds import ELEMENT, NODE, PATH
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
            chunk = Creator(chunk).create(patterns)
        case s.Set(items):
            assign(items, chunk, chunk.graph)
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


def _doomed(tree: s.Expression, chunk: Chunk) -> list[tuple[ElementTable, Vertices]]:
    column = evaluate(tree, chunk)
    if isinstance(column, Paths):
        parts = [column.relationships.flat(), column.nodes.flat()]
    elif isinstance(column, Elements):
        parts = [column]
    else:
        require(column, ELEMENT | PATH, "DELETE")
        whole = (
            (*value.relationships, *value.nodes) if isinstance(value, Path) else (value,)
            for value in column.values()
        )
        parts = [pack([element for own in whole for element in own])]
    return [own for part in parts for own in by_table(part, ELEMENT, "DELETE")]


def subject_of(item: s.Assignment) -> s.Expression:
    """Give the node or relationship that an item changes."""
    return item.target.subject if isinstance(item.target, s.Property | s.HasLabels) else item.target


def may_see(trees: object, items: tuple[s.Assignment, ...]) -> bool:
    """Tell whether expressions could read what some items write."""
    keys = {item.target.key if isinstance(item.target, s.Property) else None for item in items}
    return any(
        (isinstance(inner, s.Property) and bool(keys & {inner.key, None}))
        or (isinstance(inner, s.HasLabels) and None in keys)
        or (
            isinstance(inner, s.Call)
            and inner.name in ("[]", "properties", "keys", "labels", "WITH ALL OF")
        )
        or isinstance(inner, p.Subplan)
        for inner in s.walk(trees)
    )


def assign(items: tuple[s.Assignment, ...], chunk: Chunk, graph: Store) -> None:
    """Apply SET. Where rows change the same thing and read it too, they take turns."""
    turns = np.zeros(chunk.size, np.int64)
    if chunk.size > 1 and may_see(tuple(item.value for item in items), items):
        turns = _turns([evaluate(own, chunk) for own in dict.fromkeys(map(subject_of, items))])
    order, start = np.argsort(turns, kind="stable"), 0
    for count in np.bincount(turns).tolist():
        budget.check()
        rows = chunk if count == chunk.size else chunk.take(order[start : start + count])
        start += count
        for item in items:
            _assign(item, rows, graph)


def _turns(targets: list[Column]) -> Array:
    """Give each row a turn that comes after those of all earlier rows with one of its targets."""
    size = len(targets[0])
    whole = concat(targets)
    groups = group([whole], len(whole))
    codes = np.where(whole.present(), groups.codes, NULL).reshape(len(targets), size)
    turns = np.empty(size, np.int64)
    take_turns(codes, np.zeros(groups.total, np.int64), turns)
    return turns


def _assign(item: s.Assignment, chunk: Chunk, graph: Store) -> None:
    target = item.target
    is_labels = isinstance(target, s.HasLabels)
    for table, positions in by_table(
        evaluate(subject_of(item), chunk), NODE if is_labels else ELEMENT, "SET"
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
        put(graph, table, positions, found, item.at)
