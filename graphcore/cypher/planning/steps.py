"""The logical plan: a chain of steps, each of which turns rows into rows.

Every row carries its working graph, so a plan is the same for any graph. Only the order within
a `Match` depends on the graph, and `ordering` chooses that when rows first arrive.
"""

import enum
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar, dataclass_transform

from graphcore.cypher.language import syntax as s
from graphcore.cypher.language.showing import listed, show
from graphcore.cypher.planning.patterns import Pattern

Class = TypeVar("Class", bound=type)
Names = frozenset[str]


@dataclass_transform(frozen_default=True, eq_default=False, field_specifiers=(field,))
def step(cls: Class) -> Class:
    """Make a class of steps. A step equals only itself, so it can be the key to its own state."""
    dataclass(frozen=True, eq=False)(cls)
    return cls


class Repeats(enum.Enum):
    """What later steps do with rows that they cannot tell apart."""

    LISTED = enum.auto()
    COUNTED = enum.auto()
    IGNORED = enum.auto()


class Demand(NamedTuple):
    """What later steps need: some variables whole, and of others only whether they are null."""

    read: Names = frozenset()
    tested: Names = frozenset()
    repeats: Repeats = Repeats.LISTED
    # Whether they ask from which of the match's input rows each row came.
    is_by_row: bool = False

    @property
    def names(self) -> Names:
        """Every variable that must be kept."""
        return self.read | self.tested


@step
class Step:
    """Its `demand` is that of the steps after it."""

    demand: Demand = field(default=Demand(), kw_only=True)

    @property
    def title(self) -> str:
        """The name of the step in a plan."""
        return type(self).__name__

    @property
    def detail(self) -> str:
        """What a plan says of the step."""
        return ""

    def trees(self) -> tuple[object, ...]:
        """Give the syntax that the step evaluates."""
        return tuple(own for own in vars(self).values() if isinstance(own, s.Syntax | tuple))


Steps = tuple[Step, ...]


@step
class Match(Step):
    """A row for each way in which a pattern matches."""

    pattern: Pattern

    def trees(self) -> tuple[object, ...]:
        return self.pattern.conditions, tuple(map(s.Variable, self.pattern.given))


@step
class Optional(Step):
    """The rows of a match or, where it has none, one with nulls."""

    match: Match

    def trees(self) -> tuple[object, ...]:
        return self.match.trees()


@step
class Filter(Step):
    """The rows for which a condition is true."""

    condition: s.Expression

    @property
    def detail(self) -> str:
        return show(self.condition)


@step
class Compute(Step):
    """A further column."""

    name: str
    value: s.Expression

    @property
    def detail(self) -> str:
        return show(self.value) + f" AS {self.name}" * (not self.name.startswith("#"))


@step
class Unwind(Compute):
    """A row for each item of a list."""


@step
class Group(Step):
    """A row for each value of the keys. It may stop at as many rows as `enough` add up to.

    If the keys are computed from one variable, that is their `root`, and `has_id` tells whether
    one of them is its id.
    """

    keys: tuple[str, ...]
    names: tuple[str, ...] = ()
    aggregates: tuple[s.Aggregate, ...] = ()
    root: str | None = None
    has_id: bool = False
    enough: tuple[s.Expression, ...] = ()

    @property
    def title(self) -> str:
        return "Aggregate" if self.aggregates else "Distinct"

    @property
    def detail(self) -> str:
        return " by ".join(filter(None, (listed(self.aggregates), listed(self.keys))))

    def trees(self) -> tuple[object, ...]:
        return self.aggregates, tuple(map(s.Variable, self.keys))


@step
class Sort(Step):
    """The rows in order, or only as many of the first as `enough` add up to."""

    keys: tuple[s.SortKey, ...]
    enough: tuple[s.Expression, ...] = ()

    @property
    def title(self) -> str:
        return "Top" if self.enough else "Sort"

    @property
    def detail(self) -> str:
        return listed(self.keys)


@step
class Slice(Step):
    """SKIP and LIMIT."""

    skip: s.Expression | None
    limit: s.Expression | None

    @property
    def detail(self) -> str:
        parts = (("SKIP", self.skip), ("LIMIT", self.limit))
        return " ".join(f"{word} {show(own)}" for word, own in parts if own)


@step
class Call(Step):
    """A row for each that a procedure yields. If its ``node`` must be some value, that is `on`."""

    call: s.CallProcedure
    on: s.Expression | None = None

    @property
    def detail(self) -> str:
        return f"{self.call.name}({listed(self.call.arguments)})"


@step
class Update(Step):
    """A change to the graph. It reads all its rows first, so no match sees half of it."""

    clause: s.Update

    @property
    def title(self) -> str:
        return type(self.clause).__name__

    @property
    def detail(self) -> str:
        return listed(own for own in sorted(s.variables(self.clause)) if not own.startswith("#"))


@step
class Merge(Update):
    """MERGE, with the match that it tries first."""

    clause: s.Merge
    match: Match


@step
class Foreach(Update):
    """FOREACH, as the steps that it runs on the side."""

    body: Steps


@step
class From(Step):
    """The same rows with another working graph."""

    graph: s.Expression

    @property
    def detail(self) -> str:
        return show(self.graph)


@step
class Construct(Step):
    """One row without variables, whose working graph is built from all the rows before."""

    clause: s.Construct

    @property
    def detail(self) -> str:
        return "ON " * bool(self.clause.on) + listed(self.clause.on)


class Branch(NamedTuple):
    """The steps of one part of a UNION, and the variable behind each column."""

    steps: Steps
    columns: dict[str, str]


@dataclass(frozen=True, eq=False)
class Plan:
    """How a query is answered."""

    branches: tuple[Branch, ...]
    keeps_repeats: bool
    gives_graph: bool = False


@s.node
class Subplan(s.Expression):
    """A `Subquery` with its plan. `reads` holds every variable that it could need."""

    form: str
    plan: Plan
    reads: tuple[s.Variable, ...]
