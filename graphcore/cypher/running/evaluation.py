"""The value of an expression in each row of a chunk."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import polars as pl

from graphcore.cypher import budget
from graphcore.cypher.functions.comparisons import count_answers
from graphcore.cypher.functions.table import FUNCTIONS, apply, wrong_type
from graphcore.cypher.language import syntax as s
from graphcore.cypher.planning.conditions import has_subplan
from graphcore.cypher.planning.patterns import PathOf
from graphcore.cypher.planning.steps import Subplan
from graphcore.cypher.running.chunks import CHUNK_ROWS, Chunk, runs_within
from graphcore.cypher.running.pipeline import blaming
from graphcore.cypher.running.subplans import run_subplan
from graphcore.cypher.values.columns import (
    NULL,
    Column,
    Constant,
    Elements,
    Lists,
    Maps,
    Paths,
    Typed,
    from_array,
    marks,
    pack,
)
from graphcore.cypher.values.elements import Element
from graphcore.cypher.values.joining import concat, end_to_end, lists_of, scattered
from graphcore.cypher.values.kinds import BOOLEAN, ELEMENT, LIST, Kind, kind_of
from graphcore.errors import QueryError
from graphcore.kernels.arrays import Flags, read_only
from graphcore.kernels.trails import vertices_along


def evaluate(tree: s.Expression, chunk: Chunk) -> Column:
    """Compute an expression."""
    # This is `blaming` written out, since a context manager costs more than most expressions.
    try:
        return _FORMS[type(tree)](tree, chunk)
    except QueryError as error:
        error.at = tree.at if error.at is None else error.at
        raise


def constant(tree: s.Expression, chunk: Chunk) -> Any:
    """Compute an expression that reads no variable."""
    return evaluate(tree, Chunk(chunk.context)).values()[0]


def require(column: Column, wanted: Kind, title: str) -> None:
    """Raise for the first value that is neither null nor of a wanted type."""
    for value in column.values():
        if not kind_of(value) & wanted:
            raise wrong_type(title, wanted, value)


def _truths(tree: s.Expression, chunk: Chunk) -> Column:
    column = evaluate(tree, chunk)
    if isinstance(column := column.spread(), Typed) and column.dtype == pl.Boolean:
        return column
    with blaming(tree):
        require(column, BOOLEAN, "a condition")
    return from_array(np.zeros(chunk.size, bool), column.present())


def holds(condition: s.Expression, chunk: Chunk) -> Flags:
    """Mark the rows for which a condition is true."""
    return marks(_truths(condition, chunk))


def passing(conditions: Sequence[s.Expression], chunk: Chunk) -> Chunk:
    """Give the rows for which all conditions are true."""
    for condition in conditions:
        chunk = chunk.where(holds(condition, chunk))
    return chunk


def _call(name: str, chunk: Chunk, *arguments: Column) -> Column:
    return apply(FUNCTIONS[name], arguments, chunk.size)


def _function(tree: s.Call, chunk: Chunk) -> Column:
    if tree.name == "coalesce":
        return _coalesce(tree, chunk)
    return _call(tree.name, chunk, *[evaluate(argument, chunk) for argument in tree.arguments])


def _property(tree: s.Property, chunk: Chunk) -> Column:
    return _call(".", chunk, evaluate(tree.subject, chunk), Constant(tree.key, chunk.size))


def _has_labels(tree: s.HasLabels, chunk: Chunk) -> Column:
    subject = evaluate(tree.subject, chunk)
    if isinstance(subject, Elements):
        table = subject.table
        return from_array(
            table.are_of(table.kinds_with(tree.test), subject.positions), subject.present()
        )
    require(subject, ELEMENT, "a test of labels")

    def passes(own: Element) -> bool:
        return bool(own.table.are_of(own.table.kinds_with(tree.test), np.array([own.position]))[0])

    return pack([value and passes(value) for value in subject.values()])


def _logic(tree: s.Logic, chunk: Chunk) -> Column:
    """Compute later operands only where they matter, if they are costly or they fail."""
    whole = _truths(tree.operands[0], chunk)
    for operand in tree.operands[1:]:
        column = None
        if tree.operator == "XOR" or not has_subplan(operand):
            try:
                column = _truths(operand, chunk)
            except QueryError:
                if tree.operator == "XOR":
                    raise
        if column is None:
            rows = np.flatnonzero(~marks(whole, tree.operator == "OR"))
            column = scattered([(rows, _truths(operand, chunk.take(rows)))], chunk.size)
        whole = _call(tree.operator, chunk, whole, column)
    return whole


def _case(tree: s.Case, chunk: Chunk) -> Column:
    subject = evaluate(tree.subject, chunk) if tree.subject else None
    rows, rest, pieces = np.arange(chunk.size), chunk, []
    for test, result in zip(tree.tests, tree.results, strict=True):
        if subject is None:
            chosen = holds(test, rest)
        else:
            chosen = marks(_call("=", rest, subject.take(rows), evaluate(test, rest)))
        pieces.append((rows[chosen], evaluate(result, rest.where(chosen))))
        rows, rest = rows[~chosen], rest.where(~chosen)
    return scattered([*pieces, (rows, evaluate(tree.otherwise, rest))], chunk.size)


def _coalesce(tree: s.Call, chunk: Chunk) -> Column:
    rows, rest, pieces = np.arange(chunk.size), chunk, []
    for argument in tree.arguments:
        column = evaluate(argument, rest)
        found = column.present()
        pieces.append((rows[found], column if found.all() else column.take(np.flatnonzero(found))))
        rows, rest = rows[~found], rest.where(~found)
    return scattered(pieces, chunk.size)


def _map(tree: s.MapOf, chunk: Chunk) -> Column:
    fields = {key: evaluate(own, chunk) for key, own in zip(tree.keys, tree.values, strict=True)}
    return Maps(fields, np.ones(chunk.size, bool))


def as_lists(column: Column, title: str) -> Lists:
    """Give a column that must hold lists or nulls."""
    if isinstance(column, Lists):
        return column
    require(column, LIST, title)
    packed = pack(column.values())
    return packed if isinstance(packed, Lists) else Lists.of(np.full(len(column), NULL), pack([]))


def _each(tree: s.Each, chunk: Chunk) -> Column:
    lists = as_lists(evaluate(tree.source, chunk), "IN")
    runs = runs_within(np.maximum(lists.sizes, 0), CHUNK_ROWS)
    return concat([_each_item(tree, chunk.span(*run), lists.take(np.arange(*run))) for run in runs])


def _each_item(tree: s.Each, chunk: Chunk, lists: Lists) -> Column:
    budget.check()
    owners, present = lists.owners(), lists.present()
    items = chunk.take(owners, {tree.variable.name: lists.flat()})
    if tree.form == "list":
        if tree.where:
            kept = holds(tree.where, items)
            owners, items = owners[kept], items.where(kept)
        sizes = np.where(present, np.bincount(owners, minlength=chunk.size), NULL)
        return Lists.of(sizes, evaluate(tree.result or tree.variable, items))
    assert tree.where is not None
    trues, nulls = count_answers(_truths(tree.where, items), owners, chunk.size)
    falses = lists.sizes - trues - nulls
    # What settles each quantifier whatever the nulls are, and what it is then or without nulls.
    settled, answer = {
        "all": (falses > 0, falses == 0),
        "any": (trues > 0, trues > 0),
        "none": (trues > 0, trues == 0),
        "single": (trues > 1, trues == 1),
    }[tree.form]
    return from_array(answer, present & (settled | (nulls == 0)))


def _reduce(tree: s.Reduce, chunk: Chunk) -> Column:
    """Take the first item of every list at once, then the second, and so on."""
    lists, pieces = as_lists(evaluate(tree.source, chunk), "IN"), []
    rows = np.flatnonzero(lists.present())
    total, place = evaluate(tree.initial, chunk.take(rows)), 0
    while True:
        budget.check()
        if (is_done := lists.sizes[rows] == place).any() or not len(rows):
            pieces.append((rows[is_done], total.take(np.flatnonzero(is_done))))
            rows, total = rows[~is_done], total.take(np.flatnonzero(~is_done))
        if not len(rows):
            return scattered(pieces, chunk.size)
        columns = {
            tree.total.name: total,
            tree.variable.name: lists.items.take(lists.starts[rows] + place),
        }
        total, place = evaluate(tree.step, chunk.take(rows, columns)), place + 1


def _path(tree: PathOf, chunk: Chunk) -> Column:
    table, steps = chunk.graph.relationships, [chunk[step.name] for step in tree.steps]
    parts = [own if isinstance(own, Lists) else Lists.of(np.ones(chunk.size), own) for own in steps]
    none = Lists.of(np.zeros(chunk.size), Elements(table, np.empty(0, np.int32)))
    lists = end_to_end(parts) if len(parts) > 1 else (*parts, none)[0]
    edges = getattr(lists.flat(), "positions", np.empty(0, np.int32))
    nodes = np.empty(len(edges) + chunk.size, np.int32)
    given = chunk.positions(tree.first.name), lists.sizes, edges, table.src, table.dst
    vertices_along(*(*map(read_only, given), nodes))
    return Paths(
        Lists.of(lists.sizes + 1, Elements(table.nodes, nodes)),
        Lists.of(lists.sizes, Elements(table, edges)),
    )


def _parameter(tree: s.Parameter, chunk: Chunk) -> Column:
    return chunk.context.parameters[tree.name].take(np.zeros(chunk.size, np.int32))


_FORMS: dict[type, Callable[[Any, Chunk], Column]] = {
    s.Literal: lambda tree, chunk: Constant(tree.value, chunk.size),
    s.Parameter: _parameter,
    s.Variable: lambda tree, chunk: chunk[tree.name],
    s.Property: _property,
    s.HasLabels: _has_labels,
    s.Call: _function,
    s.Logic: _logic,
    s.ListOf: lambda tree, chunk: lists_of(
        [evaluate(own, chunk) for own in tree.items], chunk.size
    ),
    s.MapOf: _map,
    s.Case: _case,
    s.Each: _each,
    s.Reduce: _reduce,
    PathOf: _path,
    Subplan: run_subplan,
}
