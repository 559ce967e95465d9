"""Checks of patterns. Afterwards every node and relationship has a variable."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from graphcore.cypher.checking import expressions
from graphcore.cypher.checking.scope import Mention, Scope, Type, already_bound
from graphcore.cypher.faults import unexpected
from graphcore.cypher.language import syntax as s
from graphcore.cypher.values.kinds import LIST, MAP, NODE, PATH, RELATIONSHIP
from graphcore.errors import QueryError

Part = TypeVar("Part", s.NodePattern, s.RelationshipPattern)

MAX_NODES = 64


def bound(part: Part, scope: Scope) -> Part:
    """Give a part its variable: the one in scope, or else a new one."""
    if isinstance(part, s.NodePattern):
        wanted = Type(NODE)
    else:
        wanted = Type(LIST, RELATIONSHIP) if part.lengths else Type(RELATIONSHIP)
    if part.variable is None or part.variable.name not in scope.names:
        return replace(part, variable=scope.declare(part.variable, wanted), is_new=True)
    variable, known = scope.find(part.variable)
    if not known.kind & wanted.kind:
        raise QueryError(
            f"{part.variable.name} is {known.kind}, so it cannot be {wanted.kind} here",
            "VariableTypeConflict",
            part.variable.at,
        )
    return replace(part, variable=variable)


def with_properties(part: Part, scope: Scope, *, creates: bool = False) -> Part:
    """Check a part's properties. A part that `creates` may take them all from a parameter."""
    if part.original:
        raise unexpected("COPY OF belongs in the CREATE of a CONSTRUCT", part.at)
    is_node = isinstance(part, s.NodePattern)
    test = part.labels if isinstance(part, s.NodePattern) else part.types
    expressions.mention_labels(test, "label" if is_node else "type", scope)
    if part.properties is None:
        return part
    if not creates and not isinstance(part.properties, s.MapOf):
        raise QueryError(
            "a parameter cannot stand for all the properties here; write {key: $parameter.key}",
            "InvalidParameterUse",
            part.properties.at,
        )
    role = "node property" if is_node else "relationship property"
    scope.notes.mentions += [Mention(role, key) for key in getattr(part.properties, "keys", ())]
    return replace(part, properties=expressions.value(part.properties, scope, MAP))


def _named(pattern: s.PathPattern, scope: Scope) -> s.PathPattern:
    return replace(
        pattern, variable=pattern.variable and scope.declare(pattern.variable, Type(PATH))
    )


def check_matched(patterns: tuple[s.PathPattern, ...], scope: Scope) -> tuple[s.PathPattern, ...]:
    """Check the patterns of a MATCH, and bring their variables into scope."""
    if sum(len(pattern.nodes) for pattern in patterns) > MAX_NODES:
        raise QueryError(f"a MATCH has at most {MAX_NODES} nodes", "TooDeep", patterns[0].at)
    declared, used = [], set()
    for pattern in patterns:
        if pattern.shortest:
            _check_shortest(pattern)
        declared.append(_named(_parts_changed(pattern, lambda part: bound(part, scope)), scope))
        for own in declared[-1].relationships:
            if own.variable in used:
                raise QueryError(
                    "a relationship cannot occur twice in one MATCH; use another variable",
                    "RelationshipUniquenessViolation",
                    own.at,
                )
            used.add(own.variable)
    return tuple(_parts_changed(own, lambda part: with_properties(part, scope)) for own in declared)


def _parts_changed(pattern: s.PathPattern, change: Callable[..., Any]) -> s.PathPattern:
    """Change the nodes and relationships, in the order in which they are written."""
    nodes, relationships = [change(pattern.nodes[0])], []
    for relationship, node in zip(pattern.relationships, pattern.nodes[1:], strict=True):
        relationships.append(change(relationship))
        nodes.append(change(node))
    return replace(pattern, nodes=tuple(nodes), relationships=tuple(relationships))


def _check_shortest(pattern: s.PathPattern) -> None:
    if len(pattern.relationships) != 1:
        raise unexpected("a shortest path has one relationship, as in (a)-[*]-(b)", pattern.at)


def check_created(pattern: s.PathPattern, scope: Scope, *, merges: bool) -> s.PathPattern:
    """Check a pattern of CREATE or MERGE, and bring its variables into scope."""
    if pattern.shortest:
        raise unexpected("a shortest path cannot be created", pattern.at)

    def node(part: s.NodePattern) -> s.NodePattern:
        if part.variable and part.variable.name in scope.names:
            if any(part.labels) or part.properties or not pattern.relationships:
                raise already_bound(
                    part.variable, "use SET to change it, or another name for a new node"
                )
        else:
            check_new_node(part)
        return bound(with_properties(part, scope, creates=not merges), scope)

    def relationship(part: s.RelationshipPattern) -> s.RelationshipPattern:
        if part.variable and part.variable.name in scope.names:
            raise already_bound(part.variable)
        check_new_relationship(part, needs_direction=not merges)
        return bound(with_properties(part, scope, creates=not merges), scope)

    # A relationship's properties may use both its ends, which are made before it.
    nodes = tuple(map(node, pattern.nodes))
    return _named(
        replace(
            pattern, nodes=nodes, relationships=tuple(map(relationship, pattern.relationships))
        ),
        scope,
    )


def check_new_node(part: s.NodePattern) -> None:
    """Refuse a pattern that does not describe exactly one node."""
    if len(part.labels) > 1:
        raise unexpected("a new node cannot have a choice of labels", part.at)


def check_new_relationship(part: s.RelationshipPattern, *, needs_direction: bool) -> None:
    """Refuse a pattern that does not describe exactly one relationship."""
    if part.lengths:
        raise QueryError(
            "a new relationship cannot have a variable length", "CreatingVarLength", part.at
        )
    if [len(names) for names in part.types] != [1]:
        raise QueryError(
            "a new relationship needs exactly one type, as in [:KNOWS]",
            "NoSingleRelationshipType",
            part.at,
        )
    if needs_direction and part.direction == "both":
        raise QueryError(
            "a new relationship needs a direction: -> or <-",
            "RequiresDirectedRelationship",
            part.at,
        )
