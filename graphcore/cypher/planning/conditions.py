"""Reading a pattern's conditions for what they let a plan do."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from graphcore.cypher.language import syntax as s
from graphcore.cypher.planning.moves import NODES, RELATIONSHIPS, Conditions
from graphcore.cypher.planning.patterns import Edge, Pattern
from graphcore.cypher.planning.steps import Subplan

# Up to this length, testing the trails that are found beats testing every relationship first.
_SHORT = 3
_FLIPPED = {"=": "=", "<": ">", ">": "<", "<=": ">=", ">=": "<="}


def free_variables(tree: s.Expression) -> frozenset[str]:
    """Give the variables that an expression reads from its row."""
    loops = (inner for inner in s.walk(tree) if isinstance(inner, s.Each | s.Reduce))
    return s.variables(tree) - s.variables(
        tuple((loop.variable, getattr(loop, "total", None)) for loop in loops)
    )


def has_subplan(tree: s.Expression) -> bool:
    """Tell an expression with a subquery, which is costly to compute."""
    return any(isinstance(inner, Subplan) for inner in s.walk(tree))


def sides(condition: s.Expression) -> Iterator[tuple[s.Expression, str, s.Expression]]:
    """Give each way to read a comparison as left, sign and right."""
    if isinstance(condition, s.Call) and condition.name in (*_FLIPPED, "IN"):
        left, right = condition.arguments
        yield left, condition.name, right
        if condition.name in _FLIPPED:
            yield right, _FLIPPED[condition.name], left


def naming_way(tree: s.Expression, name: str) -> str | None:
    """Tell how an expression names a node, if it does."""
    node = s.Variable(name)
    return {s.Property(node, "id"): "id", s.Call("id", (node,)): "position", node: "node"}.get(tree)


def renamed(tree: Any, old: s.Variable, name: str) -> Any:
    """Put another variable in the place of one."""
    return (
        replace(old, name=name)
        if tree == old
        else s.rebuilt(tree, lambda own: renamed(own, old, name))
    )


def _paths_of(edge: Edge, pattern: Pattern) -> list[s.Variable]:
    return [
        s.Variable(name)
        for name, path in pattern.paths.items()
        if path.steps == (s.Variable(edge.name),)
    ]


def pushed_through(edge: Edge, pattern: Pattern) -> tuple[tuple[s.Each, ...], Conditions]:
    """Take out the tests that each step of a long edge must pass, and give them and the rest."""
    if not edge.lengths or (not edge.shortest and (edge.lengths[1] or _SHORT + 1) <= _SHORT):
        return (), pattern.conditions
    sources: dict[s.Expression, s.Variable] = {s.Variable(edge.name): RELATIONSHIPS}
    for path in _paths_of(edge, pattern):
        sources |= {s.Call(own.name, (path,)): own for own in (NODES, RELATIONSHIPS)}
    through, rest = [], list[s.Expression]()
    for own in pattern.conditions:
        match own:
            case s.Each("all" | "none" as form, variable, source, s.Expression() as where) if (
                source in sources
                and free_variables(where) <= {variable.name}
                and not has_subplan(where)
            ):
                where = where if form == "all" else s.Call("NOT", (where,))
                through.append(s.Each("all", variable, sources[source], where))
                if sources[source] == NODES:
                    rest += [renamed(where, variable, end) for end in (edge.source, edge.target)]
            case _:
                rest.append(own)
    return tuple(through), tuple(rest)


def length_caps(edge: Edge, pattern: Pattern) -> Conditions:
    """Give the constants that conditions do not let the length of an edge exceed."""
    lengths = [
        s.Call("size", (s.Variable(edge.name),)),
        *(s.Call("length", (own,)) for own in _paths_of(edge, pattern)),
    ]
    return tuple(
        right
        for condition in pattern.conditions
        for left, sign, right in sides(condition)
        if left in lengths and sign in ("<", "<=", "=") and not s.variables(right)
    )


def apart(edge: Edge, rival: Edge) -> s.Expression:
    """Make the condition that two edges share no relationship."""
    one, other = sorted((edge, rival), key=lambda own: bool(own.lengths))
    first, second, each = s.Variable(one.name), s.Variable(other.name), s.Variable("#each")
    if not other.lengths:
        return s.Call("<>", (first, second))
    if not one.lengths:
        return s.Call("NOT", (s.Call("IN", (first, second)),))
    return s.Each("none", each, first, s.Call("IN", (each, second)))
