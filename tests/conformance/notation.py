"""The values in the kit's tables, read and compared without the engine's help."""

import math
from collections import Counter
from typing import NamedTuple

from lark import Lark, Transformer, v_args

from graphcore.cypher.values.durations import Duration
from graphcore.cypher.values.elements import Node, Path, Relationship
from graphcore.cypher.values.instants import Instant

GRAMMAR = r"""
?start: value
?value: NUMBER -> number | STRING -> string | WORD -> word | list | map | node | relationship | path
list: "[" (value ("," value)*)? "]"
map: "{" (entry ("," entry)*)? "}"
entry: (WORD | QUOTED) ":" value
node: "(" names [map] ")"
relationship: "[" ":" WORD [map] "]"
names: (":" WORD)*
path: "<" node (step node)* ">"
step: "-" relationship "->" -> forward | "<-" relationship "-" -> backward
NUMBER.2: /-?(\d+\.\d+|\.\d+|\d+)([eE][-+]?\d+)?|-Inf/
STRING: /'([^'\\]|\\.)*'/s
WORD: /[^\W\d]\w*/
QUOTED: /`[^`]*`/
%ignore /\s+/
"""
WORDS = {"null": None, "true": True, "false": False, "NaN": math.nan, "Inf": math.inf}


class Shown(NamedTuple):
    """A node, a relationship, a step or a path, as a table shows it."""

    form: str
    parts: tuple


@v_args(inline=True)
class Reader(Transformer):
    def number(self, text):
        return int(text) if text.lstrip("-").isdigit() else float(text)

    def string(self, text):
        return text[1:-1].encode("latin-1", "backslashreplace").decode("unicode_escape")

    def word(self, text):
        return WORDS[text]

    def list(self, *items):
        return list(items)

    def map(self, *entries):
        return dict(entries)

    def entry(self, key, value):
        return key.strip("`"), value

    def names(self, *names):
        return sorted(map(str, names))

    def node(self, labels, properties):
        return Shown("node", (":".join(labels), properties or {}))

    def relationship(self, name, properties):
        return Shown("relationship", (str(name), properties or {}))

    def forward(self, relationship):
        return Shown("forward", (relationship,))

    def backward(self, relationship):
        return Shown("backward", (relationship,))

    def path(self, *parts):
        return Shown("path", parts)


read = Lark(GRAMMAR, parser="lalr", transformer=Reader()).parse


def shown(value):
    match value:
        case Node():
            return Shown("node", (":".join(sorted(value.labels)), value.properties))
        case Relationship():
            return Shown("relationship", (value.type, value.properties))
        case Path(nodes, relationships):
            parts = [nodes[0]]
            for relationship, node in zip(relationships, nodes[1:], strict=True):
                way = "forward" if relationship.end == node else "backward"
                parts += [Shown(way, (relationship,)), node]
            return Shown("path", tuple(parts))
        case Instant() | Duration():
            return str(value)
    return value


def canonical(value, *, sorts_lists=False):
    """Give something hashable that is equal only for values of the same type."""
    value = shown(value)
    if isinstance(value, Shown):
        return value.form, *(canonical(own, sorts_lists=sorts_lists) for own in value.parts)
    if isinstance(value, dict):
        return frozenset(
            (key, canonical(own, sorts_lists=sorts_lists)) for key, own in value.items()
        )
    if isinstance(value, list):
        items = tuple(canonical(own, sorts_lists=sorts_lists) for own in value)
        return "list", frozenset(Counter(items).items()) if sorts_lists else items
    return type(value).__name__, "NaN" if value != value else value
