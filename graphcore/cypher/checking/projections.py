"""Checks of WITH and RETURN.

Afterwards each item has a variable. Where rows are grouped, whatever is computed after the
grouping reads only those variables and aggregations.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from graphcore.cypher.checking import expressions
from graphcore.cypher.checking.scope import Scope, as_written, undefined
from graphcore.cypher.language import syntax as s
from graphcore.cypher.values.kinds import INTEGER
from graphcore.errors import QueryError


def check_projection(
    clause: s.Projection, scope: Scope, imported: Mapping[str, str]
) -> s.Projection:
    """Check the clause, and leave in scope only its columns and a subquery's `imported` names."""
    written = _with_star(clause, scope)
    items = tuple(_item(item, scope) for item in written)
    names = {item.title: s.name_of(item) for item in items}
    if len(names) < len(items):
        repeated = next(own for own in items[::-1] if [i.title for i in items].count(own.title) > 1)
        raise QueryError(
            f"two columns are named {repeated.title}; rename one with AS",
            "ColumnNameConflict",
            repeated.at,
        )

    both = replace(scope, names=scope.names | names)
    order = tuple(replace(key, value=expressions.check(key.value, both)[0]) for key in clause.order)
    where = expressions.condition(clause.where, both)
    if not s.aggregates(items):
        for key in order:
            expressions.refuse_aggregates(key)
    if clause.distinct or s.aggregates(items):
        lost = set(scope.names.values()) - {*names.values(), *imported.values()}
        order = tuple(replace(key, value=_after_grouping(key.value, items, lost)) for key in order)
        where = where and _after_grouping(where, items, lost)
        items = tuple(_beside_aggregates(item, items, lost) for item in items)
    for own in written:
        if own.variable is None and not clause.is_final:
            raise QueryError(
                "an expression in WITH needs a name; add AS", "NoExpressionAlias", own.at
            )

    skip, limit = _row_count(clause.skip, "SKIP", both), _row_count(clause.limit, "LIMIT", both)
    scope.names = {**imported, **names}
    return replace(
        clause, has_star=False, items=items, order=order, skip=skip, limit=limit, where=where
    )


def _with_star(clause: s.Projection, scope: Scope) -> tuple[s.Item, ...]:
    if not clause.has_star:
        return clause.items
    if clause.is_final and not scope.names:
        raise QueryError("RETURN * has no variable to return", "NoVariablesInScope", clause.at)
    others = sorted(scope.names.keys() - {item.title for item in clause.items})
    return (
        *(s.Item(s.Variable(name), name, s.Variable(name), at=clause.at) for name in others),
        *clause.items,
    )


def _item(item: s.Item, scope: Scope) -> s.Item:
    value, type_ = expressions.check(item.value, scope)
    # A variable under another name is still the same variable.
    variable = value if isinstance(value, s.Variable) else scope.fresh(item.variable, type_)
    return replace(item, value=value, variable=variable)


def _substituted(tree: Any, columns: Mapping[s.Expression, s.Variable | None]) -> Any:
    if tree in columns:
        return columns[tree]
    return (
        tree
        if isinstance(tree, s.Aggregate)
        else s.rebuilt(tree, lambda own: _substituted(own, columns))
    )


def _is_simple(key: s.Expression) -> bool:
    return _is_simple(key.subject) if isinstance(key, s.Property) else isinstance(key, s.Variable)


def _lost_in(tree: Any, lost: set[str], stop: Any = ()) -> list[s.Variable]:
    return [own for own in s.walk(tree, stop) if isinstance(own, s.Variable) and own.name in lost]


def _beside_aggregates(item: s.Item, items: tuple[s.Item, ...], lost: set[str]) -> s.Item:
    if not s.aggregates(item):
        return item
    value = _substituted(
        item.value, {own.value: own.variable for own in items if _is_simple(own.value)}
    )
    for own in _lost_in(value, lost, s.Aggregate):
        raise _ambiguous(own)
    return replace(item, value=value)


def _after_grouping(tree: s.Expression, items: tuple[s.Item, ...], lost: set[str]) -> s.Expression:
    """Put an expression of ORDER BY or WHERE in terms of the columns."""
    columns = {item.value: item.variable for item in items}
    result: s.Expression = _substituted(tree, columns)
    computed = s.aggregates(items)
    hidden = tuple(aggregate for aggregate in s.aggregates(result) if aggregate not in computed)
    for own in _lost_in(result, lost, s.Aggregate) + _lost_in(hidden, lost):
        raise undefined(own, " after DISTINCT or an aggregation; add what you need as a column")
    if any(s.variables(hidden) & s.variables(own.variable) for own in items if s.aggregates(own)):
        expressions.refuse_aggregates(hidden[0])
    if s.aggregates(tree):
        plain = {key: own for key, own in columns.items() if _is_simple(key) or s.aggregates(key)}
        for own in _lost_in(_substituted(tree, plain), lost, s.Aggregate):
            raise _ambiguous(own)
    return result


def _ambiguous(variable: s.Variable) -> QueryError:
    return QueryError(
        f"{as_written(variable)} is beside an aggregation but is no grouping key; "
        "group by it in a WITH first",
        "AmbiguousAggregationExpression",
        variable.at,
    )


def _row_count(tree: s.Expression | None, title: str, scope: Scope) -> s.Expression | None:
    if tree is None:
        return None
    checked = expressions.value(tree, scope, INTEGER, title)
    if _lost_in(checked, set(scope.names.values())):
        raise QueryError(f"{title} cannot depend on a variable", "NonConstantExpression", tree.at)
    if isinstance(checked, s.Literal):
        row_count(checked.value, title, tree.at)
    return checked


def row_count(value: Any, title: str, at: int | None) -> int:
    """Refuse a SKIP or a LIMIT that is no count."""
    if type(value) is not int or value < 0:
        detail = "NegativeIntegerArgument" if type(value) is int else "InvalidArgumentType"
        raise QueryError(f"{title} needs an integer from 0 up, not {value!r:.40}", detail, at)
    return value
