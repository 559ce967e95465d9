"""Expressions as text again, for plans."""

from typing import Any

from graphcore.cypher.language import syntax as s
from graphcore.cypher.language.syntax import LabelTest
from graphcore.cypher.values.spelling import spelled

_PREFIXES = {"NOT": "NOT ", "MINUS": "-", "PLUS": "+"}
_COUNT_ROWS = s.Aggregate("count", (s.literal(True),))


def show_labels(test: LabelTest) -> str:
    """Write a test of labels or types."""
    return ":" * any(test) + "|".join(":".join(names) for names in test)


def listed(parts: Any) -> str:
    """Write several things with commas."""
    return ", ".join(map(show, parts))


def _operand(tree: s.Expression) -> str:
    is_operator = isinstance(tree, s.Call) and not tree.name[0].islower() and tree.name[0] != "["
    return f"({show(tree)})" if is_operator or isinstance(tree, s.Logic) else show(tree)


def _call(name: str, arguments: tuple[s.Expression, ...]) -> str:
    first, *rest = map(_operand, arguments or (s.literal(None),))
    if name[0].islower():
        return f"{name}({listed(arguments)})"
    if name[0] == "[":
        return f"{first}[{'..'.join(rest)}]"
    return _PREFIXES[name] + first if name in _PREFIXES else " ".join([first, name, *rest])


def show(tree: Any) -> str:
    """Write an expression, with the long forms cut short."""
    match tree:
        case s.Literal(value):
            return spelled(value)
        case s.Parameter(name):
            return f"${name}"
        case s.Variable(name) | str(name):
            return name
        case s.Property(subject, key):
            return f"{_operand(subject)}.{key}"
        case s.HasLabels(subject, test):
            return _operand(subject) + show_labels(test)
        case s.Aggregate(name, arguments, distinct):
            inside = "*" if tree == _COUNT_ROWS else listed(arguments)
            return f"{name}({'DISTINCT ' * distinct}{inside})"
        case s.Call(name, arguments):
            return _call(name, arguments)
        case s.Logic(operator, operands):
            return f" {operator} ".join(
                _operand(o) if isinstance(o, s.Logic) else show(o) for o in operands
            )
        case s.ListOf(items):
            return f"[{listed(items)}]"
        case s.MapOf(keys, values):
            return f"{{{', '.join(f'{k}: {show(v)}' for k, v in zip(keys, values, strict=True))}}}"
        case s.Each(form, variable, source, where, result):
            parts = (("", variable), (" IN ", source), (" WHERE ", where), (" | ", result))
            inside = "".join(word + show(part) for word, part in parts if part)
            return f"[{inside}]" if form == "list" else f"{form}({inside})"
        case s.GraphName(name, arguments):
            return name if arguments is None else f"{name}({listed(arguments)})"
        case s.SortKey(value, descending):
            return show(value) + " DESC" * descending
        case s.Assignment(target):
            return show(target)
    return f"{getattr(tree, 'form', type(tree).__name__).upper()} {{...}}"
