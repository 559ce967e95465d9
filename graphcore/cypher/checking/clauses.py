"""Checks of queries and their clauses."""

import itertools
from collections.abc import Mapping
from dataclasses import replace

from graphcore.cypher.algorithm_procedures import find_procedure
from graphcore.cypher.checking import expressions, graphs, patterns
from graphcore.cypher.checking.projections import check_projection
from graphcore.cypher.checking.scope import Scope, Type
from graphcore.cypher.faults import misplaced, unexpected
from graphcore.cypher.language import syntax as s
from graphcore.cypher.values.kinds import BOOLEAN, ELEMENT, INTEGER, LIST, PATH
from graphcore.errors import QueryError


def titles_of(clauses: tuple[s.Clause, ...]) -> tuple[str, ...]:
    """Give the columns that checked clauses return."""
    last = clauses[-1]
    return (
        tuple(item.title for item in last.items)
        if isinstance(last, s.Projection) and last.is_final
        else ()
    )


def check_query(query: s.Query, scope: Scope, *, is_subquery: bool = False) -> s.Query:
    """Check a whole query."""
    parts = []
    for clauses in query.parts:
        if (
            len(query.parts) == len(clauses) == 1
            and isinstance(clauses[0], s.CallProcedure)
            and not is_subquery
        ):
            clauses = _standalone(clauses[0], scope)
        parts.append(_chain(clauses, scope.nested()))
        gives_graph = [isinstance(own[-1], s.ReturnGraph) for own in (parts[0], parts[-1])]
        if any(gives_graph) and (is_subquery or not (all(gives_graph) and query.keeps_repeats)):
            raise misplaced(
                "a graph can be combined only with another graph, by UNION ALL", clauses[-1]
            )
        if not (is_subquery or titles_of(parts[-1]) or _may_be_last(parts[-1][-1], scope)):
            raise misplaced(
                "a query ends with RETURN, RETURN GRAPH or a change to the graph", clauses[-1]
            )
        if set(titles_of(parts[-1])) != set(titles_of(parts[0])):
            raise QueryError(
                f"each part of a UNION must return {', '.join(titles_of(parts[0]))}",
                "DifferentColumnsInUnion",
                clauses[-1].at,
            )
    return replace(query, parts=tuple(parts))


def _may_be_last(clause: s.Clause, scope: Scope) -> bool:
    if isinstance(clause, s.CallProcedure):
        return not find_procedure(clause.name, scope.notes.procedures, clause.at).outputs
    return isinstance(clause, s.Update | s.ReturnGraph)


def _chain(clauses: tuple[s.Clause, ...], scope: Scope) -> tuple[s.Clause, ...]:
    imported = dict(scope.names)
    for clause, following in itertools.pairwise(clauses):
        if isinstance(clause, s.Projection) and clause.is_final:
            raise misplaced("nothing can follow RETURN; use WITH to go on", following)
    return tuple(_clause(clause, scope, imported) for clause in clauses)


def check_subquery(tree: s.Subquery, scope: Scope) -> expressions.Checked:
    """Check EXISTS, COUNT or a pattern comprehension, which sees every variable in scope."""
    for clause in (clause for part in tree.query.parts for clause in part):
        if isinstance(clause, s.Update | s.Construct):
            raise misplaced("a subquery cannot change the graph", clause)
    if tree.result is None:
        query = check_query(tree.query, scope, is_subquery=True)
        return replace(tree, query=query), Type(BOOLEAN if tree.form == "exists" else INTEGER)
    inner = scope.nested()
    query = replace(tree.query, parts=(_chain(tree.query.parts[0], inner),))
    result, type_ = expressions.typed_value(tree.result, inner)
    return replace(tree, query=query, result=result), Type(LIST, type_.kind)


def _clause(clause: s.Clause, scope: Scope, imported: Mapping[str, str]) -> s.Clause:
    match clause:
        case s.Match():
            checked = patterns.check_matched(clause.patterns, scope)
            return replace(
                clause, patterns=checked, where=expressions.condition(clause.where, scope)
            )
        case s.Unwind():
            source, type_ = expressions.typed_value(clause.source, scope)
            return replace(
                clause, source=source, variable=scope.declare(clause.variable, Type(type_.item))
            )
        case s.Projection() if graphs.returns_graph(clause, scope):
            return s.ReturnGraph(at=clause.at)
        case s.From(graph):
            graphs.check_name(graph, scope)
            scope.is_elsewhere = True
            return clause
        case s.Construct():
            return graphs.check_construct(clause, scope)
        case s.Projection():
            return check_projection(clause, scope, imported)
        case s.CallProcedure():
            return _call(clause, scope)
    if scope.is_elsewhere:
        raise misplaced(
            "a graph that FROM or CONSTRUCT gave cannot be changed; CONSTRUCT ON it instead", clause
        )
    scope.notes.first_update = scope.notes.first_update or clause
    return _update(clause, scope)


def _update(clause: s.Clause, scope: Scope) -> s.Clause:
    match clause:
        case s.Create():
            return s.rebuilt(clause, lambda own: patterns.check_created(own, scope, merges=False))
        case s.Merge():
            pattern = patterns.check_created(clause.pattern, scope, merges=True)
            return s.rebuilt(
                clause,
                lambda own: (
                    pattern if own is clause.pattern else expressions.check_assignment(own, scope)
                ),
            )
        case s.Set():
            return s.rebuilt(clause, lambda own: expressions.check_assignment(own, scope))
        case s.Delete():
            return s.rebuilt(clause, lambda own: _deleted(own, scope))
    assert isinstance(clause, s.Foreach)
    source, type_ = expressions.typed_value(clause.source, scope, LIST, "FOREACH")
    inner = scope.nested()
    variable = inner.declare(clause.variable, Type(type_.item))
    return replace(
        clause,
        variable=variable,
        source=source,
        clauses=tuple(_update(own, inner) for own in clause.clauses),
    )


def _deleted(target: s.Expression, scope: Scope) -> s.Expression:
    if isinstance(target, s.HasLabels):
        raise QueryError("DELETE takes no labels; use REMOVE", "InvalidDelete", target.at)
    return expressions.value(target, scope, ELEMENT | PATH, "DELETE")


def _standalone(call: s.CallProcedure, scope: Scope) -> tuple[s.Clause, ...]:
    """Spell out a lone CALL, which takes parameters for arguments and returns what it yields."""
    procedure = find_procedure(call.name, scope.notes.procedures, call.at)
    if call.arguments is None:
        needed = list(procedure.inputs)[: procedure.required]
        call = replace(call, arguments=tuple(s.Parameter(name, at=call.at) for name in needed))
    items = call.items or tuple(
        s.Item(s.Variable(output), output, s.Variable(output)) for output in procedure.outputs
    )
    returned = tuple(
        s.Item(s.Variable(s.name_of(item)), s.name_of(item), item.variable) for item in items
    )
    call = replace(call, items=items, has_star=False)
    return (call, s.Projection(True, False, False, returned)) if items else (call,)


def _call(clause: s.CallProcedure, scope: Scope) -> s.Clause:
    procedure = find_procedure(clause.name, scope.notes.procedures, clause.at)
    if clause.has_star:
        raise unexpected("only a CALL that stands alone can YIELD *; name the outputs", clause.at)
    if clause.arguments is None and procedure.required:
        raise QueryError(
            "within a query, CALL needs its arguments in brackets",
            "InvalidArgumentPassingMode",
            clause.at,
        )
    given, title = clause.arguments or (), f"{clause.name}()"
    expressions.check_argument_count(
        title, len(given), procedure.required, len(procedure.inputs), clause
    )
    arguments = tuple(
        expressions.value(own, scope, wanted, title)
        for own, wanted in zip(given, procedure.inputs.values(), strict=False)
    )
    items = []
    for item in clause.items:
        if item.title not in procedure.outputs:
            known = ", ".join(procedure.outputs) or "nothing"
            raise QueryError(
                f"{title} yields {known}, and no {item.title}", "UndefinedVariable", item.at
            )
        variable = scope.declare(item.variable, Type(procedure.outputs[item.title]))
        items.append(replace(item, value=variable, variable=variable))
    return replace(
        clause,
        arguments=arguments,
        items=tuple(items),
        where=expressions.condition(clause.where, scope),
    )
