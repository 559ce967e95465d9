"""From the parser's tree to the syntax tree: a function for each rule of the grammar."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from lark import Token, Tree
from lark.visitors import Transformer_NonRecursive

from graphcore.cypher.faults import unexpected
from graphcore.cypher.language import syntax as s
from graphcore.cypher.language.literals import name_in, number_in, string_in
from graphcore.cypher.language.syntax import ANY_LABELS
from graphcore.cypher.values.kinds import MOST_INTEGER
from graphcore.errors import QueryError

_CONSTANTS = {"TRUE": True, "FALSE": False, "NULL": None}
_STAR = "*"
_FORMS_OF_SET = "write SET n.key = value, n = map, n += map or n:Label"


def _words(*tokens: Token) -> Token:
    """Join keywords or signs into the name of an operator."""
    return tokens[0].update(value=" ".join(tokens).upper().replace("!=", "<>"))


def _query(*parts: Any) -> s.Query:
    unions = parts[1::2]
    for union in unions:
        if union != unions[0]:
            raise QueryError(
                "a query cannot mix UNION and UNION ALL",
                "InvalidClauseComposition",
                union.start_pos,
            )
    return s.Query(parts[::2], "UNION" not in unions)


def _projection(distinct: Any, items: Any, order: Any, skip: Any, limit: Any) -> s.Projection:
    has_star = items[0] == _STAR
    return s.Projection(True, bool(distinct), has_star, items[has_star:], order or (), skip, limit)


def _call(name: str, arguments: Any, yields: Any) -> s.CallProcedure:
    *items, where = yields or (None,)
    has_star = items == [_STAR]
    return s.CallProcedure(name, arguments, () if has_star else tuple(items), has_star, where)


def _output(name: Token, variable: s.Variable | None) -> s.Item:
    own = s.Variable(name_in(name), at=name.start_pos)
    return s.Item(own, own.name, variable or own)


def _merge(pattern: s.PathPattern, *actions: tuple[str, s.Set]) -> s.Merge:
    on_create, on_match = (
        tuple(item for own, action in actions if own == event for item in action.items)
        for event in ("create", "match")
    )
    return s.Merge(pattern, on_create, on_match)


def _assignment(target: s.Expression, value: s.Expression, *, replaces: bool) -> s.Assignment:
    if not isinstance(target, (s.Variable, s.Property) if replaces else s.Variable):
        raise unexpected(_FORMS_OF_SET, target.at)
    return s.Assignment(target, value, replaces and isinstance(target, s.Variable))


def _labelling(target: s.Expression) -> s.Assignment:
    if not isinstance(target, s.HasLabels):
        raise unexpected(_FORMS_OF_SET, target.at)
    return s.Assignment(target, s.literal(True))


def _removal(target: s.Expression) -> s.Assignment:
    if not isinstance(target, s.HasLabels | s.Property):
        raise unexpected("write REMOVE n.key or n:Label", target.at)
    return s.Assignment(
        target, s.literal(None if isinstance(target, s.Property) else False), at=target.at
    )


def _chain(*parts: Any) -> s.PathPattern:
    return s.PathPattern(None, parts[::2], parts[1::2], at=parts[0].at)


def _node(variable: Any, original: Any, labels: Any, properties: Any) -> s.NodePattern:
    return s.NodePattern(variable, labels or ANY_LABELS, properties, original=original)


def _detail(
    variable: Any, original: Any, types: Any, lengths: Any, properties: Any
) -> s.RelationshipPattern:
    return s.RelationshipPattern(
        variable, types or ANY_LABELS, lengths, properties, original=original
    )


def _construct(on: Any, *parts: Any) -> s.Construct:
    clones = tuple(item for part in parts if type(part) is tuple for item in part)
    patterns = tuple(
        pattern for part in parts if isinstance(part, s.Create) for pattern in part.patterns
    )
    items = tuple(item for part in parts if isinstance(part, s.Set) for item in part.items)
    return s.Construct(on or (), clones, patterns, items)


def _create_view(
    replacing: Any, name: Token, parameters: Any, body: tuple[s.Query, str]
) -> s.Command:
    names = tuple(own.name for own in parameters or ())
    return s.Command("view", str(name), *body, names, bool(replacing))


def _relationship(left: Any, detail: Any, right: Any) -> s.RelationshipPattern:
    direction = "both" if bool(left) == bool(right) else "in" if left else "out"
    return replace(detail or s.RelationshipPattern(None), direction=direction, at=None)


def _lengths(*bounds: Token | None) -> tuple[int, int | None]:
    for own in filter(None, bounds):
        if not isinstance(number_in(own), int):
            raise QueryError(
                "a length is a whole number", "InvalidRelationshipPattern", own.start_pos
            )
    least, most = (own and min(int(own, 0), 2**31) for own in (bounds[0], bounds[-1]))
    return 1 if least is None else int(least), None if most is None else int(most)


def _comparison(*parts: Any) -> s.Expression:
    tests = tuple(_binary(*parts[i : i + 3]) for i in range(0, len(parts) - 2, 2))
    return tests[0] if len(tests) == 1 else s.Logic("AND", tests)


def _binary(left: s.Expression, sign: Token, right: s.Expression) -> s.Call:
    return s.Call(str(sign), (left, right), at=sign.start_pos)


def _prefixed(sign: Token, value: s.Expression) -> s.Expression:
    if sign == "-" and isinstance(value, s.Literal) and value.kind in (int, float):
        return s.literal(-value.value)
    return s.Call("MINUS" if sign == "-" else "PLUS", (value,))


def _dotted_function(owner: s.Expression, name: Token, *arguments: s.Expression) -> s.Call:
    parts = [name_in(name)]
    while isinstance(owner, s.Property):
        parts.insert(0, owner.key)
        owner = owner.subject
    if not isinstance(owner, s.Variable):
        raise unexpected("Cypher has no methods; pass the value to a function", name.start_pos)
    return s.Call(".".join([owner.name, *parts]).lower(), arguments)


def _count_rows(name: Token) -> s.Call:
    if name.lower() != "count":
        raise unexpected("only count takes a *", name.start_pos)
    return s.Call("count", (s.literal(True),))


def _map(*entries: tuple[str, s.Expression]) -> s.MapOf:
    return s.MapOf(tuple(dict(entries)), tuple(dict(entries).values()))


def _map_projection(subject: s.Variable, *selectors: Any) -> s.Expression:
    entries = [
        (selector.name, selector)
        if isinstance(selector, s.Variable)
        else (selector[0], selector[1] or s.Property(subject, selector[0]))
        for selector in selectors
        if selector != _STAR
    ]
    if len(entries) < len(selectors):
        return s.Call("WITH ALL OF", (subject, _map(*entries)))
    return s.Case(None, (s.Call("IS NOT NULL", (subject,)),), (_map(*entries),), s.literal(None))


def _case(subject: Any, *rest: Any) -> s.Case:
    tests, results = zip(*rest[:-1], strict=True)
    return s.Case(subject, tests, results, rest[-1] or s.literal(None))


def matching(patterns: tuple[s.PathPattern, ...], where: s.Expression | None = None) -> s.Query:
    """Make the query that only matches some patterns."""
    return s.Query(((s.Match(patterns, where, at=patterns[0].at),),))


def _shortest_value(pattern: s.PathPattern) -> s.Expression:
    # No query can spell the empty name without backticks.
    path = s.Variable("", at=pattern.at)
    paths = s.Subquery("list", matching((replace(pattern, variable=path),)), path, at=pattern.at)
    return s.Call("head", (paths,)) if pattern.shortest == "one" else paths


def _as_tuple(*parts: Any) -> tuple[Any, ...]:
    return parts


_RULES: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(
        (
            *("mode", "union", "optional", "distinct", "star", "detach", "left", "right", "sign"),
            *("comparator", "test", "null_test", "times", "caret", "quantifier", "subquery_form"),
        ),
        _words,
    ),
    **dict.fromkeys(
        ("clauses", "items", "order", "arguments", "yields", "paths", "labels", "when"), _as_tuple
    ),
    "only": lambda value: value,
    "statement": lambda mode, query: s.Statement(mode and mode.lower(), query),
    "query": _query,
    "match": lambda optional, paths, where: s.Match(paths, where, bool(optional)),
    "unwind": s.Unwind,
    "with_clause": lambda body, where: replace(body, is_final=False, where=where, at=None),
    "return_clause": lambda body: replace(body, at=None),
    "projection": _projection,
    "sort_key": lambda value: s.SortKey(value, False),
    "descending": lambda value: s.SortKey(value, True),
    "call": _call,
    "dotted": lambda *names: ".".join(map(name_in, names)),
    "output": _output,
    "from_graph": s.From,
    "graph_name": lambda name: s.GraphName(str(name)),
    "view_call": lambda name, *arguments: s.GraphName(str(name), arguments),
    "construct": _construct,
    **dict.fromkeys(("on", "clone", "view_parameters"), _as_tuple),
    **dict.fromkeys(("replacing", "stored"), _words),
    "create_graph": lambda replacing, name, body: s.Command(
        "graph", str(name), body[0], replaces=bool(replacing)
    ),
    "create_view": _create_view,
    "drop": lambda stored, name: s.Command(stored.lower(), str(name)),
    "create": s.Create,
    "merge": _merge,
    "on_create": lambda action: ("create", action),
    "on_match": lambda action: ("match", action),
    "set": lambda *items: s.Set(items),
    "assignment": lambda target, value: _assignment(target, value, replaces=True),
    "addition": lambda target, value: _assignment(target, value, replaces=False),
    "labelling": _labelling,
    "remove": lambda *targets: s.Set(tuple(map(_removal, targets))),
    "delete": lambda detach, *targets: s.Delete(targets, bool(detach)),
    "foreach": lambda variable, source, *clauses: s.Foreach(variable, source, clauses),
    "path": lambda variable, pattern: replace(pattern, variable=variable),
    "shortest": lambda pattern: replace(pattern, shortest="one"),
    "all_shortest": lambda pattern: replace(pattern, shortest="all"),
    "chain": _chain,
    "node": _node,
    "relationship": _relationship,
    "detail": _detail,
    "lengths": _lengths,
    "all_labels": lambda *names: tuple(map(name_in, names)),
    "any_of": lambda *operands: s.Logic("OR", operands),
    "odd_of": lambda *operands: s.Logic("XOR", operands),
    "all_of": lambda *operands: s.Logic("AND", operands),
    "negated": lambda operand: s.Call("NOT", (operand,)),
    "comparison": _comparison,
    "binary": _binary,
    "postfixed": lambda operand, test: s.Call(str(test), (operand,)),
    "prefixed": _prefixed,
    "property": lambda subject, key: s.Property(subject, name_in(key)),
    "dotted_function": _dotted_function,
    "index": lambda subject, index: s.Call("[]", (subject, index)),
    "slice": lambda subject, start, end: s.Call(
        "[..]", (subject, start or s.literal(0), end or s.literal(MOST_INTEGER))
    ),
    "has_labels": s.HasLabels,
    "number": lambda token: s.literal(number_in(token)),
    "string": lambda token: s.literal(string_in(token)),
    "constant": lambda token: s.literal(_CONSTANTS[token.upper()]),
    "parameter": lambda token: s.Parameter(name_in(token[1:])),
    "variable": lambda token: s.Variable(name_in(token)),
    "list_of": lambda *items: s.ListOf(items),
    "function": lambda name, distinct, *given: s.Call(name_in(name).lower(), given, bool(distinct)),
    "count_rows": _count_rows,
    "map": _map,
    "entry": lambda key, value: (name_in(key), value),
    "own_property": lambda key: (name_in(key), None),
    "map_projection": _map_projection,
    "case": _case,
    "comprehension": lambda *parts: s.Each("list", *parts),
    "quantified": lambda form, *parts: s.Each(form.lower(), *parts),
    "reduce": s.Reduce,
    "pattern_comprehension": lambda path, where, result: s.Subquery(
        "list", matching((path,), where), result
    ),
    "pattern_test": lambda *parts: s.PatternTest(_chain(*parts)),
    "shortest_value": _shortest_value,
    "subquery": lambda form, query: s.Subquery(form.lower(), query),
    "bare_match": matching,
}


class Builder(Transformer_NonRecursive[Token, Any]):
    """Applies the rules from the leaves up, and notes where each node begins."""

    def __init__(self, text: str) -> None:
        super().__init__(visit_tokens=False)
        self._text = text

    def _call_userfunc(self, tree: Tree[Token], new_children: Any = None) -> Any:
        meta = tree.meta
        if tree.data == "item":
            value, alias = new_children
            title = alias.name if alias else self._text[meta.start_pos : meta.end_pos]
            if alias is None and isinstance(value, s.Variable):
                alias, title = value, value.name
            return s.Item(value, title, alias, at=meta.start_pos)
        if tree.data == "body":
            return new_children[0], self._text[meta.start_pos : meta.end_pos]
        built = _RULES[tree.data](*new_children)
        if isinstance(built, s.Syntax) and built.at is None:
            # The node is new and still only ours, so this breaks no promise of immutability.
            object.__setattr__(built, "at", meta.start_pos)
        return built
