"""The syntax tree. It is immutable, and two trees are equal whatever their places in the text."""

import dataclasses
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeVar, dataclass_transform

Class = TypeVar("Class", bound=type)
Tree = TypeVar("Tree")
# Alternatives, each of which is a set of labels that must all be there.
LabelTest = tuple[tuple[str, ...], ...]
ANY_LABELS: LabelTest = ((),)


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def node(cls: Class) -> Class:
    """Make a class of immutable nodes."""
    dataclass(frozen=True)(cls)
    return cls


@node
class Syntax:
    """A node, and the offset in the text at which it begins."""

    at: int | None = field(default=None, compare=False, repr=False, kw_only=True)


@node
class Expression(Syntax):
    """Whatever has a value."""


@node
class Literal(Expression):
    """A number, a string, a truth value or null."""

    value: Any
    # Python holds 1, 1.0 and True to be equal.
    kind: type


def literal(value: Any, at: int | None = None) -> Literal:
    """Make the literal for a value."""
    return Literal(value, type(value), at=at)


@node
class Parameter(Expression):
    """``$name``."""

    name: str


@node
class Variable(Expression):
    """A use of a variable, or its declaration. After checking, no two variables share a name."""

    name: str


@node
class Property(Expression):
    """``subject.key``."""

    subject: Expression
    key: str


@node
class HasLabels(Expression):
    """``subject:A|B``."""

    subject: Expression
    test: LabelTest


@node
class Call(Expression):
    """An operator or a function."""

    name: str
    arguments: tuple[Expression, ...]
    distinct: bool = False


@node
class Aggregate(Expression):
    """A call of an aggregating function. ``count(*)`` counts a constant."""

    name: str
    arguments: tuple[Expression, ...]
    distinct: bool = False


@node
class Logic(Expression):
    """A chain of AND, of OR or of XOR."""

    operator: str
    operands: tuple[Expression, ...]


@node
class ListOf(Expression):
    """``[a, b]``."""

    items: tuple[Expression, ...]


@node
class MapOf(Expression):
    """``{key: value}``."""

    keys: tuple[str, ...]
    values: tuple[Expression, ...]


@node
class Case(Expression):
    """``CASE subject WHEN test THEN result ELSE otherwise END``."""

    subject: Expression | None
    tests: tuple[Expression, ...]
    results: tuple[Expression, ...]
    otherwise: Expression


@node
class Each(Expression):
    """A ``list`` comprehension, or the quantifier ``all``, ``any``, ``none`` or ``single``."""

    form: str
    variable: Variable
    source: Expression
    where: Expression | None
    result: Expression | None = None


@node
class Reduce(Expression):
    """``reduce(total = initial, variable IN source | step)``."""

    total: Variable
    initial: Expression
    variable: Variable
    source: Expression
    step: Expression


@node
class NodePattern(Syntax):
    """``(variable COPY OF original:Label {key: value})``."""

    variable: Variable | None
    labels: LabelTest = ANY_LABELS
    properties: Expression | None = None
    # Whether this is where its variable is declared, which checking finds out.
    is_new: bool = False
    original: Variable | None = None


@node
class RelationshipPattern(Syntax):
    """``-[variable:TYPE*least..most {key: value}]->``. Its direction is out, in or both."""

    variable: Variable | None
    types: LabelTest = ANY_LABELS
    lengths: tuple[int, int | None] | None = None
    properties: Expression | None = None
    direction: str = "both"
    is_new: bool = False
    original: Variable | None = None


@node
class PathPattern(Syntax):
    """Nodes with relationships between them. `shortest` is ``one`` or ``all`` if it is asked."""

    variable: Variable | None
    nodes: tuple[NodePattern, ...]
    relationships: tuple[RelationshipPattern, ...]
    shortest: str | None = None

    @property
    def parts(self) -> tuple[NodePattern | RelationshipPattern, ...]:
        """The nodes, and then the relationships."""
        return self.nodes + self.relationships


@node
class PatternTest(Expression):
    """A pattern that stands for whether it has a match."""

    pattern: PathPattern


@node
class Clause(Syntax):
    """A step of a query."""


@node
class Query(Syntax):
    """One chain of clauses, or the UNION of several."""

    parts: tuple[tuple[Clause, ...], ...]
    keeps_repeats: bool = True


@node
class Subquery(Expression):
    """``exists``, ``count``, or the ``list`` of a `result` for each row of a query."""

    form: str
    query: Query
    result: Expression | None = None


@node
class Match(Clause):
    """``[OPTIONAL] MATCH patterns WHERE``."""

    patterns: tuple[PathPattern, ...]
    where: Expression | None = None
    optional: bool = False


@node
class Unwind(Clause):
    """``UNWIND source AS variable``."""

    source: Expression
    variable: Variable


@node
class Item(Syntax):
    """A column: its value, its `title`, and the variable that holds it if it has a name."""

    value: Expression
    title: str
    variable: Variable | None


@node
class SortKey(Syntax):
    """An expression of ORDER BY."""

    value: Expression
    descending: bool


@node
class Projection(Clause):
    """WITH, or RETURN if it `is_final`."""

    is_final: bool
    distinct: bool
    has_star: bool
    items: tuple[Item, ...]
    order: tuple[SortKey, ...] = ()
    skip: Expression | None = None
    limit: Expression | None = None
    where: Expression | None = None


@node
class CallProcedure(Clause):
    """``CALL name(arguments) YIELD items WHERE``. An item's title is the output that it takes."""

    name: str
    arguments: tuple[Expression, ...] | None
    items: tuple[Item, ...] = ()
    has_star: bool = False
    where: Expression | None = None


@node
class Update(Clause):
    """A clause that changes the graph."""


@node
class Create(Update):
    """``CREATE patterns``."""

    patterns: tuple[PathPattern, ...]


@node
class Assignment(Syntax):
    """An item of SET or REMOVE.

    A `Property` takes a value, and `HasLabels` true to add them or false to remove them.
    Any other target takes a map, which `replaces` its properties or is added to them.
    """

    target: Expression
    value: Expression
    replaces: bool = False


@node
class Set(Update):
    """SET or REMOVE."""

    items: tuple[Assignment, ...]


@node
class Merge(Update):
    """``MERGE pattern ON CREATE SET ... ON MATCH SET ...``."""

    pattern: PathPattern
    on_create: tuple[Assignment, ...]
    on_match: tuple[Assignment, ...]


@node
class Delete(Update):
    """``[DETACH] DELETE targets``."""

    targets: tuple[Expression, ...]
    detach: bool


@node
class Foreach(Update):
    """``FOREACH (variable IN source | clauses)``."""

    variable: Variable
    source: Expression
    clauses: tuple[Clause, ...]


@node
class GraphName(Expression):
    """A graph in the catalog or, with `arguments`, a view. A `Parameter` can stand for one too."""

    name: str
    arguments: tuple[Expression, ...] | None = None


@node
class From(Clause):
    """``FROM graph``."""

    graph: Expression


@node
class Construct(Clause):
    """``CONSTRUCT ON graphs CLONE clones CREATE patterns SET items``.

    After checking, `clones` lists all that is cloned, each with a variable for the clone.
    """

    on: tuple[Expression, ...]
    clones: tuple[Item, ...]
    patterns: tuple[PathPattern, ...]
    items: tuple[Assignment, ...]


@node
class ReturnGraph(Clause):
    """``RETURN GRAPH``."""


@node
class Command(Syntax):
    """``CATALOG CREATE`` of a ``graph`` or a ``view`` from a query, or without one ``DROP``."""

    stored: str
    name: str
    query: Query | None = None
    text: str = ""
    parameters: tuple[str, ...] = ()
    replaces: bool = False


@node
class Statement(Syntax):
    """A query, with ``explain`` or ``profile`` as its `mode` if either is asked."""

    mode: str | None
    query: Query


def _fields(tree: Syntax) -> dict[str, Any]:
    return {name: own for name, own in vars(tree).items() if name != "at"}


def children(tree: Any) -> Iterator[Syntax]:
    """Give the nodes directly below a node, or those in a tuple."""
    for own in tree if type(tree) is tuple else _fields(tree).values():
        if isinstance(own, Syntax):
            yield own
        elif type(own) is tuple:
            yield from children(own)


def walk(tree: Any, stop: type | tuple[type, ...] = ()) -> Iterator[Syntax]:
    """Give a node and all below it, but nothing below one of the classes in `stop`."""
    stack = [tree] if isinstance(tree, Syntax) else list(children(tree or ()))[::-1]
    while stack:
        yield (own := stack.pop())
        if not isinstance(own, stop):
            stack += list(children(own))[::-1]


def rebuilt(tree: Tree, change: Callable[[Any], Any]) -> Tree:
    """Give a node with each of its `children` changed."""

    def changed(own: Any) -> Any:
        if type(own) is tuple:
            return tuple(map(changed, own))
        return change(own) if isinstance(own, Syntax) else own

    whole: Any = tree
    fields = {name: changed(own) for name, own in _fields(whole).items()}
    result: Tree = dataclasses.replace(whole, **fields)
    return result


def variables(tree: Any) -> frozenset[str]:
    """Give the names of all the variables in a tree, whether it declares them or not."""
    return frozenset(inner.name for inner in walk(tree) if isinstance(inner, Variable))


def aggregates(tree: Any) -> list[Aggregate]:
    """List the aggregations of a tree's own, which those of a subquery are not."""
    return [inner for inner in walk(tree, (Aggregate, Subquery)) if isinstance(inner, Aggregate)]


def conjuncts(condition: Expression | None) -> tuple[Expression, ...]:
    """Split a condition at its ANDs."""
    if isinstance(condition, Logic) and condition.operator == "AND":
        return tuple(part for operand in condition.operands for part in conjuncts(operand))
    return () if condition is None else (condition,)


def name_of(part: NodePattern | RelationshipPattern | Item) -> str:
    """Give the variable of a part of a checked query, where all have one."""
    assert part.variable is not None
    return part.variable.name
