"""MERGE. Each row sees what earlier rows created, yet most merges run on all rows at once."""

from collections.abc import Iterator

import numpy as np

from graphcore.cypher import budget
from graphcore.cypher.language import syntax as s
from graphcore.cypher.planning import steps as p
from graphcore.cypher.planning.conditions import has_subplan
from graphcore.cypher.running.chunks import Chunk, Chunks, gathered, in_chunks
from graphcore.cypher.running.creating import Creator, Part, entries
from graphcore.cypher.running.evaluation import evaluate, holds
from graphcore.cypher.running.pipeline import flow, runs
from graphcore.cypher.running.updating import all_rows, assign, may_see, subject_of
from graphcore.cypher.values.columns import Column, Elements
from graphcore.cypher.values.grouping import group
from graphcore.cypher.values.inspecting import has_elements
from graphcore.cypher.values.joining import concat
from graphcore.errors import QueryError


@runs(p.Merge)
def _merge(step: p.Merge, chunks: Chunks) -> Chunks:
    chunk = all_rows(step, chunks)
    batches = (
        [chunk]
        if chunk.size < 2 or _is_by_key(step, chunk)
        else (chunk.span(i, i + 1) for i in range(chunk.size))
    )
    yield from in_chunks(gathered((_merged(step, own) for own in batches), step.demand.names))


def _wanted(pattern: s.PathPattern) -> Iterator[tuple[Part, str, s.Expression]]:
    for part in pattern.parts:
        if isinstance(part.properties, s.MapOf):
            yield from (
                (part, *own)
                for own in zip(part.properties.keys, part.properties.values, strict=True)
            )


def _is_by_key(step: p.Merge, chunk: Chunk) -> bool:
    """Tell whether a row can match what another creates only if both ask for the very same."""
    clause, found = step.clause, step.match.pattern.found
    edges, items = step.match.pattern.edges, clause.on_create + clause.on_match
    if len(edges) > 1 or (
        _is_either_way(step, chunk) and {edges[0].source, edges[0].target} <= found
    ):
        return False
    wanted = list(_wanted(clause.pattern))
    values = tuple(value for _, _, value in wanted)
    # Properties of the rows' own maps are no part of the graph.
    of_graph = tuple(value for value in values if not _is_from_map(value, chunk))
    if s.variables(values) & found or may_see(of_graph, items) or any(map(has_subplan, values)):
        return False
    return all(_leaves_alone(item, step, wanted, chunk) for item in items)


def _is_from_map(tree: s.Expression, chunk: Chunk) -> bool:
    return all(name in chunk and not has_elements(chunk[name]) for name in s.variables(tree))


def _is_either_way(step: p.Merge, chunk: Chunk) -> bool:
    return any(
        chunk.graph.directed(edge.link).direction == "both" for edge in step.match.pattern.edges
    )


def _leaves_alone(
    item: s.Assignment, step: p.Merge, wanted: list[tuple[Part, str, s.Expression]], chunk: Chunk
) -> bool:
    """Tell whether an item of SET keeps every label and property that the pattern asks for."""
    target = item.target
    if isinstance(target, s.HasLabels):
        return not any(
            set(target.test[0]) & set(node.labels[0]) for node in step.clause.pattern.nodes
        )
    if isinstance(target, s.Property):
        return all(key != target.key for _, key, _ in wanted)
    if wanted and s.variables(item.value) & step.match.pattern.found:
        return False
    given = (
        {key: (rows, values) for key, rows, values in entries(evaluate(item.value, chunk))}
        if wanted
        else {}
    )
    for part, key, value in wanted:
        if key not in given:
            if item.replaces:
                return False
            continue
        rows, values = given[key]
        is_same = s.Call("=", (s.Variable("#given"), value))
        if (
            subject_of(item) != part.variable
            or (item.replaces and len(rows) < chunk.size)
            or not holds(is_same, chunk.take(rows, {"#given": values})).all()
        ):
            return False
    return True


def _keys(step: p.Merge, chunk: Chunk) -> list[Column]:
    """Give all that each row asks for."""
    keys = []
    for part, key, value in _wanted(step.clause.pattern):
        if not s.variables(value) & step.match.pattern.found:
            keys.append(evaluate(value, chunk))
            if not holds(
                s.Call("=", (s.Variable("#key"),) * 2), chunk.with_columns({"#key": keys[-1]})
            ).all():
                raise QueryError(
                    f"MERGE can never match a null or NaN {key}; filter such rows out first",
                    "MergeReadOwnWrites",
                    part.at,
                    "SemanticError",
                )
    ends = [
        chunk[s.name_of(node)]
        for node in step.clause.pattern.nodes
        if s.name_of(node) in step.match.pattern.given
    ]
    match ends:
        case [Elements(table, first), Elements(_, second)] if _is_either_way(step, chunk):
            ends = [
                Elements(table, np.minimum(first, second)),
                Elements(table, np.maximum(first, second)),
            ]
    return keys + ends


def _merged(step: p.Merge, chunk: Chunk) -> Chunk:
    budget.check()
    clause, names = step.clause, step.match.pattern.found
    keys, found = _keys(step, chunk), list(flow((step.match,), chunk))
    matched, matches = np.concatenate([own.rows_in(chunk) for own in found]), gathered(found, names)
    is_unmatched = np.ones(chunk.size, bool)
    is_unmatched[matched] = False
    unmatched = np.flatnonzero(is_unmatched)
    # The first row with each key creates, and the others then match that.
    groups = group([key.take(unmatched) for key in keys], len(unmatched))
    created = (
        Creator(chunk.take(unmatched[groups.firsts])).create((clause.pattern,))
        if len(unmatched)
        else matches
    )
    is_creator = np.zeros(len(matched) + len(unmatched), bool)
    is_creator[len(matched) + groups.firsts] = True
    rows = np.append(matched, unmatched)
    order = np.argsort(rows, kind="stable")
    path = clause.pattern.variable
    columns = {
        name: concat([matches[name], created[name].take(groups.codes)]).take(order)
        for name in names
    }
    whole = chunk.take(rows[order], columns)
    if path:
        # Two rows may ask for one relationship from its two ends.
        whole = whole.with_columns(
            {path.name: evaluate(step.match.pattern.paths[path.name], whole)}
        )
    assign(clause.on_create, whole.where(is_creator[order]), chunk.graph)
    assign(clause.on_match, whole.where(~is_creator[order]), chunk.graph)
    return whole
