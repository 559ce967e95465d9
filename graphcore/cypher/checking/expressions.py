"""Checks of expressions. Each gives the expression with its names resolved, and its type."""

import functools
import operator
from dataclasses import replace
from typing import Any

from graphcore.cypher.advice import nearest
from graphcore.cypher.checking.scope import Mention, Scope, Type
from graphcore.cypher.faults import unexpected
from graphcore.cypher.functions.aggregates import AGGREGATORS
from graphcore.cypher.functions.elements import HAS_PROPERTIES
from graphcore.cypher.functions.table import FUNCTIONS
from graphcore.cypher.language import syntax as s
from graphcore.cypher.language.building import matching
from graphcore.cypher.language.syntax import LabelTest
from graphcore.cypher.values import kinds
from graphcore.cypher.values.kinds import ANY, BOOLEAN, LIST, NODE, RELATIONSHIP, Kind
from graphcore.errors import QueryError, QueryTypeError

Checked = tuple[s.Expression, Type]

_OTHER_NAMES = {
    "lower": "toLower",
    "upper": "toUpper",
    "len": "size",
    "mean": "avg",
    "str": "toString",
    "elementid": "id",
    "int": "toInteger",
    "float": "toFloat",
    "now": "datetime",
    "median": "percentileCont",
}


def value(tree: s.Expression, scope: Scope, wanted: Kind = ANY, title: str = "") -> s.Expression:
    """Check an expression in a place that allows no aggregation."""
    return typed_value(tree, scope, wanted, title)[0]


def typed_value(tree: s.Expression, scope: Scope, wanted: Kind = ANY, title: str = "") -> Checked:
    """Do as `value` does, and give the type too."""
    checked, type_ = _typed(tree, scope, wanted, title)
    refuse_aggregates(checked)
    return checked, type_


def condition(tree: s.Expression | None, scope: Scope) -> s.Expression | None:
    """Check a WHERE."""
    return None if tree is None else value(tree, scope, BOOLEAN, "WHERE")


def refuse_aggregates(tree: s.Syntax) -> None:
    """Refuse an aggregation outside the items of WITH and RETURN."""
    for own in s.aggregates(tree):
        raise QueryError(
            f"{own.name}() cannot be used here; compute it in a WITH first",
            "InvalidAggregation",
            own.at,
        )


def mention_labels(test: LabelTest, role: str, scope: Scope) -> None:
    """Note the labels or types in a test."""
    scope.notes.mentions += [Mention(role, name) for names in test for name in names]


def _typed(tree: s.Expression, scope: Scope, wanted: Kind, title: str) -> Checked:
    if isinstance(tree, s.PatternTest) and wanted == BOOLEAN:
        for part in tree.pattern.parts:
            if part.variable:
                scope.find(part.variable)
        tree = s.Subquery("exists", matching((tree.pattern,)), at=tree.at)
    checked, type_ = check(tree, scope)
    if not type_.kind & wanted:
        advice = {"length()": "; try size()", "size()": "; try length()"}.get(title, "")
        message = f"{title} needs {wanted}, not {type_.kind}{advice}"
        raise QueryTypeError(message, "InvalidArgumentType", tree.at, "SyntaxError")
    return checked, type_


def _union(types: list[Type]) -> Kind:
    return functools.reduce(operator.or_, (type_.kind for type_ in types)) if types else ANY


def check(tree: s.Expression, scope: Scope) -> Checked:
    """Check an expression that may aggregate."""
    match tree:
        case s.Literal(constant):
            if type(constant) is int and not kinds.LEAST_INTEGER <= constant <= kinds.MOST_INTEGER:
                raise QueryError(
                    "this integer does not fit in 64 bits; pass it as a parameter",
                    "IntegerOverflow",
                    tree.at,
                )
            return tree, Type(kinds.kind_of(constant))
        case s.Parameter(name):
            scope.notes.parameters.setdefault(name, tree.at)
            return tree, Type()
        case s.Variable():
            return scope.find(tree)
        case s.Property():
            return _property(tree, scope)
        case s.HasLabels(subject, test):
            subject, type_ = _typed(subject, scope, kinds.ELEMENT, "a test of labels")
            if type_.kind in (NODE, RELATIONSHIP):
                mention_labels(test, "label" if type_.kind == NODE else "type", scope)
            return replace(tree, subject=subject), Type(BOOLEAN)
        case s.Call(name):
            return _aggregate(tree, scope) if name in AGGREGATORS else _call(tree, scope)
        case s.Logic(word, operands):
            checked = tuple(_typed(operand, scope, BOOLEAN, word)[0] for operand in operands)
            return replace(tree, operands=checked), Type(BOOLEAN)
        case s.ListOf(items):
            found = [check(item, scope) for item in items]
            item_kind = _union([type_ for _, type_ in found])
            return replace(tree, items=tuple(item for item, _ in found)), Type(LIST, item_kind)
        case s.MapOf():
            return s.rebuilt(tree, lambda own: check(own, scope)[0]), Type(kinds.MAP)
        case s.Case():
            return _case(tree, scope)
        case s.Each():
            return _each(tree, scope)
        case s.Reduce():
            return _reduce(tree, scope)
        case s.Subquery():
            # Clauses hold expressions, so that module imports this one.
            from graphcore.cypher.checking.clauses import check_subquery

            return check_subquery(tree, scope)
    raise unexpected(
        "a pattern is no value here; use EXISTS { }, COUNT { } or [pattern | value]", tree.at
    )


def _property(tree: s.Property, scope: Scope) -> Checked:
    subject, type_ = check(tree.subject, scope)
    if not type_.kind & HAS_PROPERTIES:
        # openCypher counts the first as a fault of syntax, and the others as faults of type.
        kind = "SyntaxError" if type_.kind == kinds.PATH else "TypeError"
        raise QueryTypeError(
            f"{type_.kind} has no property {tree.key}", "InvalidArgumentType", tree.at, kind
        )
    if type_.kind in (NODE, RELATIONSHIP):
        role = "node property" if type_.kind == NODE else "relationship property"
        scope.notes.mentions.append(Mention(role, tree.key))
    return replace(tree, subject=subject), Type()


def check_argument_count(title: str, given: int, least: int, most: float, tree: s.Syntax) -> None:
    """Refuse too few or too many arguments."""
    if not least <= given <= most:
        if least == most:
            allowed = f"{least}"
        else:
            allowed = f"{least} to {most}" if given > least else f"at least {least}"
        plural = "s" * (allowed.split()[-1] != "1")
        raise QueryError(
            f"{title} takes {allowed} argument{plural}, not {given}",
            "InvalidNumberOfArguments",
            tree.at,
        )


def _call(tree: s.Call, scope: Scope) -> Checked:
    if (function := FUNCTIONS.get(tree.name)) is None:
        known = [own.name for own in FUNCTIONS.values() if own.name[0].islower()]
        known += [own.name for own in AGGREGATORS.values()]
        advice = nearest(_OTHER_NAMES.get(tree.name, tree.name), known)
        raise QueryError(f"there is no function {tree.name}(){advice}", "UnknownFunction", tree.at)
    if tree.distinct:
        raise unexpected("only an aggregating function takes DISTINCT", tree.at)
    most = float("inf") if function.repeats else len(function.takes)
    check_argument_count(
        function.title, len(tree.arguments), len(function.takes) - function.optional, most, tree
    )
    if tree.name == "exists" and isinstance(tree.arguments[0], s.PatternTest):
        return _typed(tree.arguments[0], scope, BOOLEAN, "")
    scope.notes.is_volatile |= function.volatile
    found = [
        _typed(own, scope, function.parameter(i), function.title)
        for i, own in enumerate(tree.arguments)
    ]
    gives, types = Type(function.gives), [own for _, own in found]
    if tree.name in ("+", "-", "*", "/") and _union(types) in kinds.NUMBER:
        gives = Type(kinds.NUMBER)
    elif tree.name in ("nodes", "relationships"):
        gives = Type(LIST, NODE if tree.name == "nodes" else RELATIONSHIP)
    return replace(tree, arguments=tuple(own for own, _ in found)), gives


def _aggregate(tree: s.Call, scope: Scope) -> Checked:
    aggregator, title = AGGREGATORS[tree.name], f"{AGGREGATORS[tree.name].name}()"
    check_argument_count(
        title, len(tree.arguments), len(aggregator.takes), len(aggregator.takes), tree
    )
    found = [
        _typed(own, scope, wanted, title)
        for own, wanted in zip(tree.arguments, aggregator.takes, strict=True)
    ]
    arguments = tuple(own for own, _ in found)
    for own in s.aggregates(arguments):
        raise QueryError(
            "aggregations cannot nest; compute the inner one in a WITH", "NestedAggregation", own.at
        )
    if any(inner == s.Call("rand", ()) for inner in s.walk(arguments)):
        raise QueryError(
            "rand() cannot be aggregated; compute it in a WITH", "NonConstantExpression", tree.at
        )
    item = found[0][1].kind if tree.name == "collect" else ANY
    checked = s.Aggregate(tree.name, arguments, tree.distinct, at=tree.at)
    return checked, Type(aggregator.gives, item)


def _case(tree: s.Case, scope: Scope) -> Checked:
    subject = tree.subject and check(tree.subject, scope)[0]
    tests = tuple(_typed(own, scope, ANY if subject else BOOLEAN, "WHEN")[0] for own in tree.tests)
    *results, otherwise = (check(own, scope)[0] for own in (*tree.results, tree.otherwise))
    return s.Case(subject, tests, tuple(results), otherwise, at=tree.at), Type()


def _loop(tree: s.Each | s.Reduce, scope: Scope) -> tuple[Any, Scope]:
    source, type_ = _typed(tree.source, scope, LIST, "IN")
    inner = scope.nested()
    variable = inner.shadow(tree.variable, Type(type_.item))
    return replace(tree, source=source, variable=variable), inner


def _each(tree: s.Each, scope: Scope) -> Checked:
    loop, inner = _loop(tree, scope)
    result = tree.result and value(tree.result, inner)
    gives = Type(LIST if tree.form == "list" else BOOLEAN)
    return replace(loop, where=condition(tree.where, inner), result=result), gives


def _reduce(tree: s.Reduce, scope: Scope) -> Checked:
    loop, inner = _loop(tree, scope)
    total = inner.shadow(tree.total, Type())
    initial, _ = check(tree.initial, scope)
    return replace(loop, total=total, initial=initial, step=value(tree.step, inner)), Type()


def check_assignment(item: s.Assignment, scope: Scope) -> s.Assignment:
    """Check an item of SET or REMOVE."""
    target = item.target
    if isinstance(target, s.Property | s.HasLabels):
        if isinstance(target, s.HasLabels) and len(target.test) > 1:
            raise unexpected("a choice of labels cannot be set or removed", target.at)
        subject = value(
            target.subject, scope, kinds.ELEMENT if isinstance(target, s.Property) else NODE, "SET"
        )
        return replace(
            item,
            target=replace(target, subject=subject),
            value=value(item.value, scope),
        )
    return replace(
        item,
        target=value(target, scope, kinds.ELEMENT, "SET"),
        value=value(item.value, scope, kinds.MAP | kinds.ELEMENT, "SET"),
    )
