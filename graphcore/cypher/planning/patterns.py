"""A MATCH as a small graph: variables, the edges between them, and conditions."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from graphcore.cypher.language import syntax as s
from graphcore.cypher.language.showing import show_labels
from graphcore.cypher.storage.hops import Link


@s.node
class PathOf(s.Expression):
    """The path from a node along some relationships, or lists of them."""

    first: s.Variable
    steps: tuple[s.Variable, ...]


class Edge(NamedTuple):
    """A relationship of a pattern.

    Attributes
    ----------
    clause : int
        Edges of one clause cannot match the same relationship.
    is_backward : bool
        Whether it is followed against the order in which it is written.
    """

    name: str
    source: str
    target: str
    link: Link
    lengths: tuple[int, int | None] | None
    shortest: str | None
    clause: int = 0
    is_backward: bool = False

    def reversed(self) -> "Edge":
        """Give the same edge from its other end."""
        return self._replace(
            source=self.target,
            target=self.source,
            link=self.link.reversed(),
            is_backward=not self.is_backward,
        )

    def __str__(self) -> str:
        source, name, target = (
            "" if own.startswith("#") else own for own in (self.source, self.name, self.target)
        )
        lengths = (
            "*{}..{}".format(*("" if own is None else own for own in self.lengths))
            if self.lengths
            else ""
        )
        left, right = "<" * (self.link.direction == "in"), ">" * (self.link.direction == "out")
        return f"({source}){left}-[{name}{show_labels(self.link.types)}{lengths}]-{right}({target})"


@dataclass(frozen=True)
class Pattern:
    """What to match. The variables in `given` come with each row."""

    nodes: tuple[str, ...]
    edges: tuple[Edge, ...]
    paths: dict[str, PathOf]
    conditions: tuple[s.Expression, ...]
    given: frozenset[str]

    @property
    def found(self) -> frozenset[str]:
        """The variables that a match binds."""
        return (
            frozenset((*self.nodes, *(edge.name for edge in self.edges), *self.paths)) - self.given
        )

    def followed_by(self, other: "Pattern") -> "Pattern":
        """Give the pattern of two clauses in a row."""
        shift = 1 + max((edge.clause for edge in self.edges), default=0)
        return Pattern(
            tuple(dict.fromkeys(self.nodes + other.nodes)),
            self.edges + tuple(edge._replace(clause=edge.clause + shift) for edge in other.edges),
            self.paths | other.paths,
            self.conditions + other.conditions,
            self.given | (other.given - self.found),
        )


def path_of(pattern: s.PathPattern) -> PathOf:
    """Give the expression for a named path."""
    steps = tuple(s.Variable(s.name_of(relationship)) for relationship in pattern.relationships)
    return PathOf(s.Variable(s.name_of(pattern.nodes[0])), steps)


def pattern_of(patterns: tuple[s.PathPattern, ...], where: s.Expression | None) -> Pattern:
    """Take the patterns of one clause apart."""
    edges, paths, conditions = [], {}, []
    parts = [part for pattern in patterns for part in pattern.parts]
    for pattern in patterns:
        steps = list(path_of(pattern).steps)
        for i, own in enumerate(pattern.relationships):
            if not own.is_new and (own.lengths or pattern.shortest):
                # The list that the row brings must be one of the trails found.
                steps[i] = s.Variable(f"#{s.name_of(own)}#{own.at}")
                conditions.append(s.Call("=", (steps[i], s.Variable(s.name_of(own)))))
            source, target = map(s.name_of, pattern.nodes[i : i + 2])
            edges.append(
                Edge(
                    steps[i].name,
                    source,
                    target,
                    Link(own.types, own.direction),
                    own.lengths,
                    pattern.shortest,
                )
            )
        if pattern.variable:
            paths[pattern.variable.name] = replace(path_of(pattern), steps=tuple(steps))
    return Pattern(
        tuple(dict.fromkeys(s.name_of(part) for part in parts if isinstance(part, s.NodePattern))),
        tuple(edges),
        paths,
        (
            *conditions,
            *(test for part in parts for test in _conditions(part)),
            *map(_as_membership, s.conjuncts(where)),
        ),
        frozenset(map(s.name_of, parts)) - {s.name_of(part) for part in parts if part.is_new},
    )


def _as_membership(condition: s.Expression) -> s.Expression:
    """Write ``x = a OR x = b`` as ``x IN [a, b]``, which an index can answer."""
    if isinstance(condition, s.Logic) and condition.operator == "OR":
        pairs = [
            operand.arguments
            for operand in condition.operands
            if isinstance(operand, s.Call) and operand.name == "="
        ]
        is_plain = not may_divide_by_zero(condition)
        if (
            len(pairs) == len(condition.operands)
            and len({left for left, _ in pairs}) == 1
            and is_plain
        ):
            return s.Call(
                "IN", (pairs[0][0], s.ListOf(tuple(value for _, value in pairs))), at=condition.at
            )
    return condition


def may_divide_by_zero(tree: s.Expression) -> bool:
    """Tell an expression that earlier conditions may be there to guard."""
    calls = (own for own in s.walk(tree) if isinstance(own, s.Call) and own.name in ("/", "%"))
    return any(not isinstance(call.arguments[1], s.Literal) for call in calls)


def _conditions(part: s.NodePattern | s.RelationshipPattern) -> list[s.Expression]:
    subject, tests = s.Variable(s.name_of(part)), list[s.Expression]()
    if isinstance(part, s.NodePattern) and any(part.labels):
        tests.append(s.HasLabels(subject, part.labels))
    if isinstance(part.properties, s.MapOf):
        each = s.Variable(f"{subject.name}@each") if getattr(part, "lengths", None) else None
        for key, value in zip(part.properties.keys, part.properties.values, strict=True):
            test = s.Call("=", (s.Property(each or subject, key), value), at=part.at)
            tests.append(s.Each("all", each, subject, test) if each else test)
    return tests
