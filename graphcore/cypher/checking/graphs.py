"""Checks of the clauses that name, build and return graphs."""

from dataclasses import replace

from graphcore.cypher.checking import expressions, patterns
from graphcore.cypher.checking.patterns import Part
from graphcore.cypher.checking.scope import Scope, already_bound
from graphcore.cypher.faults import unexpected, unplaced
from graphcore.cypher.language import syntax as s
from graphcore.cypher.values.kinds import ELEMENT, NODE, RELATIONSHIP
from graphcore.errors import QueryError


def returns_graph(clause: s.Projection, scope: Scope) -> bool:
    """Tell RETURN GRAPH from the return of a variable of that name."""
    match clause:
        case s.Projection(True, False, False, (s.Item(s.Variable(name), title),), (), None, None):
            return name == title and name.upper() == "GRAPH" and name not in scope.names
    return False


def check_name(graph: s.Expression, scope: Scope) -> None:
    """Note the parameters that stand for graphs."""
    for own in s.walk(graph):
        if isinstance(own, s.Parameter):
            scope.notes.graph_parameters.setdefault(own.name, own.at)


def check_construct(clause: s.Construct, scope: Scope) -> s.Construct:
    """Check the clause, after which no variable is in scope."""
    for graph in clause.on:
        check_name(graph, scope)
    construction = _Construction(scope)
    for item in clause.clones:
        construction.clone_as(item)
    listed = dict(construction.clones)
    checked = tuple(map(construction.pattern, clause.patterns))
    items = tuple(map(construction.assignment, clause.items))
    for name, item in listed.items():
        if (
            scope.notes.types[s.name_of(item)].kind == RELATIONSHIP
            and name not in construction.placed
        ):
            raise unplaced(item.at)
    scope.names, scope.is_elsewhere = {}, True
    return replace(
        clause, clones=tuple(construction.clones.values()), patterns=checked, items=items
    )


class _Construction:
    """Tells what a CONSTRUCT makes from what its rows bring.

    Expressions go on reading the originals, and only patterns and targets get the clones.
    """

    def __init__(self, scope: Scope) -> None:
        self._scope, self._brought = scope, set(scope.names.values())
        self.clones: dict[str, s.Item] = {}
        self.placed: set[str] = set()

    def clone_as(self, item: s.Item) -> None:
        value, type_ = expressions.typed_value(item.value, self._scope, ELEMENT, "CLONE")
        if item.variable is None:
            raise QueryError(
                "an expression in CLONE needs a name; add AS", "NoExpressionAlias", item.at
            )
        if item.variable != item.value:
            alias = self._scope.declare(item.variable, type_)
            self.clones[alias.name] = replace(item, value=value, variable=alias)
        else:
            self._clone(self._scope.find(item.variable)[0])

    def _clone(self, variable: s.Variable) -> s.Variable:
        if variable.name not in self._brought:
            return variable
        if variable.name not in self.clones:
            clone = self._scope.fresh(variable, self._scope.notes.types[variable.name])
            self.clones[variable.name] = s.Item(variable, variable.name, clone, at=variable.at)
        return replace(variable, name=s.name_of(self.clones[variable.name]))

    def pattern(self, pattern: s.PathPattern) -> s.PathPattern:
        if pattern.shortest or pattern.variable:
            raise unexpected("CONSTRUCT creates nodes and relationships, and no path", pattern.at)
        nodes = tuple(map(self._part, pattern.nodes))
        return replace(
            pattern, nodes=nodes, relationships=tuple(map(self._part, pattern.relationships))
        )

    def _part(self, part: Part) -> Part:
        scope, is_node = self._scope, isinstance(part, s.NodePattern)
        names = part.labels if isinstance(part, s.NodePattern) else part.types
        if part.variable and part.variable.name in scope.names:
            if any(names) or part.properties or part.original or getattr(part, "lengths", None):
                raise already_bound(
                    part.variable, "change its clone with SET, or make a COPY OF it"
                )
            variable = patterns.bound(part, scope).variable
            assert variable is not None
            self.placed.add(variable.name)
            return replace(part, variable=self._clone(variable))
        if isinstance(part, s.RelationshipPattern):
            # A copy without a type has its original's, so any one will do for this check.
            types = (("any",),) if part.original and not any(names) else names
            typed = s.RelationshipPattern(
                None, types, part.lengths, None, part.direction, at=part.at
            )
            patterns.check_new_relationship(typed, needs_direction=True)
        else:
            patterns.check_new_node(part)
        original = part.original and expressions.value(
            part.original, scope, NODE if is_node else RELATIONSHIP, "COPY OF"
        )
        properties = part.properties and expressions.value(part.properties, scope)
        assert original is None or isinstance(original, s.Variable)
        return patterns.bound(replace(part, original=original, properties=properties), scope)

    def assignment(self, item: s.Assignment) -> s.Assignment:
        item = expressions.check_assignment(item, self._scope)
        subject = getattr(item.target, "subject", item.target)
        if not isinstance(subject, s.Variable):
            raise unexpected("in CONSTRUCT, SET changes what a variable holds", item.at)
        clone = self._clone(subject)
        return replace(
            item,
            target=clone if subject is item.target else s.rebuilt(item.target, lambda _: clone),
        )
