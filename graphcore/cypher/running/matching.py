"""MATCH and OPTIONAL MATCH, and the steps that find a pattern's first nodes."""

from collections.abc import Iterable
from functools import partial

import numpy as np
import polars as pl

from graphcore.cypher import budget
from graphcore.cypher.planning import moves as m
from graphcore.cypher.planning import steps as p
from graphcore.cypher.planning.ordering import Order, order_of
from graphcore.cypher.planning.statistics import guessed_share
from graphcore.cypher.running.chunks import Chunk, Chunks, Context, in_chunks
from graphcore.cypher.running.evaluation import as_lists, evaluate, passing, require
from graphcore.cypher.running.pipeline import flow, remembered, runs_by_chunk
from graphcore.cypher.storage.tables import ElementTable
from graphcore.cypher.values.arrays import gather
from graphcore.cypher.values.columns import NULL, Column, Elements, Typed
from graphcore.cypher.values.grouping import group_numbers, join_keys
from graphcore.cypher.values.kinds import (
    LEAST_INTEGER,
    MOST_INTEGER,
    NODE,
    NUMBER_CLASSES,
    RELATIONSHIP,
)
from graphcore.errors import QueryError
from graphcore.graph.ids import IdColumn
from graphcore.kernels.arrays import Array, Vertices
from graphcore.kernels.grouping import Grouping
from graphcore.kernels.hashing import KeyTable
from graphcore.kernels.ranges import listed_ranges

_SAMPLE = 1 << 10


def chosen_order(match: p.Match, context: Context) -> Order:
    """Give the order of a match on the working graph."""
    return order_of(match, context.graph, partial(_sampled_share, context))


def _table_of(node: m.Candidates, context: Context) -> ElementTable:
    return context.graph.nodes if node.are_nodes else context.graph.relationships


def _every(node: m.Candidates, table: ElementTable) -> range | Vertices:
    stretch = table.stretch(node.kinds)
    return range(stretch.start, stretch.stop) if stretch else table.positions(node.kinds)


def _sampled_share(context: Context, node: m.Candidates) -> float:
    table = _table_of(node, context)
    every = _every(node, table)
    picks = np.random.default_rng(0).choice(len(every), min(len(every), _SAMPLE), replace=False)
    positions = (every.start + picks if isinstance(every, range) else every[picks]).astype(np.int32)
    try:
        passed = passing(
            node.where, Chunk(context, len(picks), {node.name: Elements(table, positions)})
        ).size
    except (QueryError, KeyError):
        # The pattern may never reach the node at fault, and EXPLAIN needs no parameters.
        return guessed_share(node.where)
    # Where none of the sample passes, a few of all still may.
    return max(passed, 0.25) / max(len(picks), 1)


@runs_by_chunk(p.Match)
def _match(step: p.Match, chunk: Chunk) -> Chunks:
    order = chunk.context.orders[step] = chosen_order(step, chunk.context)
    return flow(order.steps, chunk)


@runs_by_chunk(p.Optional)
def _optional(step: p.Optional, chunk: Chunk) -> Chunks:
    """Put the rows without a match between the matches, which come in the order of their rows."""
    start, done, names = chunk.weighed(None), 0, step.match.pattern.found & step.demand.names
    for found in _match(step.match, start):
        if found.size:
            owners = found.rows_in(start)
            # Each row from the first that is not done gets its matches, or else one place.
            first, done = min(done, owners[0]), owners[-1] + 1
            matches = np.bincount(owners - first)
            places = np.maximum(matches, 1)
            is_match = np.repeat(matches > 0, places)
            rows = np.where(is_match, np.cumsum(is_match, dtype=np.int32) - 1, NULL)
            columns = {name: found[name].take_or_null(rows) for name in names}
            weights = None if found.weights is None else np.where(is_match, found.weights[rows], 1)
            owners = np.repeat(np.arange(first, done, dtype=np.int32), places)
            yield chunk.take(owners, columns).multiplied(weights)
    if done < chunk.size or not done:
        rest = chunk.span(done, chunk.size)
        yield rest.with_columns({name: found[name].nulls(rest.size) for name in names})


def positions_in(table: ElementTable, column: Column) -> Vertices:
    """Give each value's position in a table, or `NULL` if it is nothing that is there now."""
    if not isinstance(column, Elements):
        own = [
            value.position if getattr(value, "table", None) is table else NULL
            for value in column.values()
        ]
        column = Elements(table, np.array(own, np.int32))
    if column.table is not table:
        return np.full(len(column), NULL, np.int32)
    if table.deleted is None:
        return column.positions
    return np.where(table.deleted[column.positions], NULL, column.positions)


@runs_by_chunk(m.Given)
def _given(step: m.Given, chunk: Chunk) -> Iterable[Chunk]:
    for name in (*step.nodes, *step.relationships):
        table = chunk.graph.nodes if name in step.nodes else chunk.graph.relationships
        column = chunk[name]
        if not (isinstance(column, Elements) and column.table.holds_nodes == table.holds_nodes):
            require(column, NODE if table.holds_nodes else RELATIONSHIP, "a pattern")
        if isinstance(column, Elements) and column.table is not table:
            budget.warn(
                f"{name} is of another graph, so it matches nothing here; compare properties"
            )
        positions = positions_in(table, column)
        chunk = chunk.with_columns({name: Elements(table, positions)}).where(positions != NULL)
    return (chunk,)


def scanned(node: m.Candidates, context: Context) -> Chunks:
    """Give the candidates that pass their conditions."""
    table, start = _table_of(node, context), 0
    every = _every(node, table)
    for size in context.chunk_sizes():
        part, start = every[start : start + size], start + size
        positions = (
            np.arange(part.start, part.stop, dtype=np.int32) if isinstance(part, range) else part
        )
        yield passing(
            node.where, Chunk(context, len(part), {node.name: Elements(table, positions)})
        )
        if start >= len(every):
            return


def all_scanned(node: m.Candidates, context: Context) -> Vertices:
    """Give the positions of all the candidates that pass."""
    return np.concatenate([chunk.positions(node.name) for chunk in scanned(node, context)])


def _paired(
    chunk: Chunk, node: m.Candidates, nodes: Vertices, starts: Array, sizes: Array
) -> Chunks:
    for owners, slots in listed_ranges(starts, sizes, chunk.context.chunk_sizes()):
        yield chunk.take(
            owners, {node.name: Elements(_table_of(node, chunk.context), gather(nodes, slots))}
        )


@runs_by_chunk(m.Scan)
def _scan(step: m.Scan, chunk: Chunk) -> Chunks:
    name, context = step.node.name, chunk.context
    if chunk.size == 1 and context.argument is None and step not in context.memory:
        for found in scanned(step.node, context):
            yield chunk.take(np.zeros(found.size, np.int32), {name: found[name]})
    else:
        every = partial(all_scanned, step.node, context)
        nodes = remembered(step, context, every) if chunk.size else np.empty(0, np.int32)
        yield from _paired(
            chunk, step.node, nodes, np.zeros(chunk.size, np.int64), np.full(chunk.size, len(nodes))
        )


def _hashed(step: m.Join, context: Context) -> tuple[KeyTable, Array, Vertices]:
    """Give a table of keys, where each key's nodes begin, and the nodes."""
    table, codes, nodes = KeyTable(), [], []
    for chunk in scanned(step.node, context):
        values = evaluate(step.own, chunk)
        present = values.present()
        codes.append(table.intern(join_keys(values)[present]))
        nodes.append(chunk.positions(step.node.name)[present])
    grouping = Grouping(np.concatenate(codes), table.count + 1)
    return table, grouping.indptr, grouping.arrange(np.concatenate(nodes))


@runs_by_chunk(m.Join)
def _join(step: m.Join, chunk: Chunk) -> Chunks:
    table, indptr, nodes = remembered(step, chunk.context, partial(_hashed, step, chunk.context))
    values = evaluate(step.value, chunk)
    codes = table.find(join_keys(values))
    # The last group is empty.
    codes[(codes == NULL) | ~values.present()] = table.count
    starts = gather(indptr, codes)
    return _paired(chunk, step.node, nodes, starts, gather(indptr[1:], codes) - starts)


def _possible_ids(values: Column) -> Iterable[tuple[Array, IdColumn]]:
    """Give the values that could be ids with their rows, a type at a time."""
    if isinstance(values, Typed) and values.series.dtype in (pl.Int64, pl.String):
        series = values.series.drop_nulls()
        yield (
            np.flatnonzero(values.present()),
            series if series.dtype == pl.String else series.to_numpy(),
        )
        return
    found: dict[str, dict[int, object]] = {}
    for row, own in enumerate(values.values()):
        if type(own) is str:
            found.setdefault("text", {})[row] = own
        elif type(own) in NUMBER_CLASSES and LEAST_INTEGER <= own < 2**64 and own == int(own):
            found.setdefault("uint64" if own > MOST_INTEGER else "int64", {})[row] = int(own)
    for kind, ids in found.items():
        column = list(ids.values())
        yield np.array(list(ids)), pl.Series(column) if kind == "text" else np.array(column, kind)


def _named(step: m.Seek, values: Column, context: Context) -> Iterable[tuple[Array, Array]]:
    """Give rows, and the node that each names or `NULL`."""
    graph = context.graph
    kinds, table = step.node.kinds, graph.nodes
    if step.by == "node":
        yield np.arange(len(values)), positions_in(table, values)
        return
    for rows, ids in _possible_ids(values):
        if step.by == "id":
            is_text = isinstance(ids, pl.Series)
            if len(ids) and {graph.base.index.ids[kind].is_text for kind in kinds} == {not is_text}:
                kind = "integers" if is_text else "text"
                budget.warn(
                    f"an id that is not of the graph's type matches nothing; its ids are {kind}"
                )
            yield from ((rows, graph.find(kind, ids)) for kind in kinds)
        elif isinstance(ids, np.ndarray) and ids.dtype == np.int64:
            positions = np.where((ids >= 0) & (ids < table.count), ids, NULL).astype(np.int32)
            yield rows, positions_in(table, Elements(table, positions))


@runs_by_chunk(m.Seek)
def _seek(step: m.Seek, chunk: Chunk) -> Chunks:
    values, table = evaluate(step.value, chunk), chunk.graph.nodes
    lists = as_lists(values, "IN") if step.is_list else None
    parts = list(_named(step, values if lists is None else lists.flat(), chunk.context))
    rows, nodes = (
        np.concatenate([np.empty(0, np.int32), *(part[i] for part in parts)], dtype=np.int32)
        for i in (0, 1)
    )
    found = np.flatnonzero(table.are_of(step.node.kinds, nodes))
    found = found[np.argsort(rows[found], kind="stable")] if len(parts) > 1 else found
    rows, nodes = rows[found], nodes[found]
    if lists is not None:
        rows = lists.owners()[rows]
        firsts = group_numbers(rows.astype(np.int64) << 32 | nodes).firsts
        rows, nodes = rows[firsts], nodes[firsts]
    return in_chunks(chunk.take(rows, {step.node.name: Elements(table, nodes)}))
