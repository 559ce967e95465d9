"""The steps that a `Match` becomes once its order is chosen."""

from dataclasses import field
from typing import NamedTuple

from graphcore.cypher.language import syntax as s
from graphcore.cypher.language.showing import show
from graphcore.cypher.planning.patterns import Edge
from graphcore.cypher.planning.steps import Step, Steps, step

Conditions = tuple[s.Expression, ...]


class Candidates(NamedTuple):
    """What a variable could be: their kinds, and conditions that read nothing else."""

    name: str
    kinds: tuple[int, ...]
    where: Conditions = ()
    are_nodes: bool = True


def _where(conditions: Conditions) -> str:
    return " WHERE " * bool(conditions) + " AND ".join(map(show, conditions))


@step
class Given(Step):
    """The rows in which these variables are nodes, or relationships, of the graph."""

    nodes: tuple[str, ...]
    relationships: tuple[str, ...]

    @property
    def detail(self) -> str:
        return ", ".join(self.nodes + self.relationships)


@step
class Scan(Step):
    """Each row with each candidate."""

    node: Candidates
    labels: str

    @property
    def detail(self) -> str:
        name = "" if self.node.name.startswith("#") else self.node.name
        shown = f"({name}{self.labels})" if self.node.are_nodes else f"[{name}{self.labels}]"
        return shown + _where(self.node.where)

    def trees(self) -> tuple[object, ...]:
        return self.node.where


@step
class Join(Scan):
    """Each row with the candidates whose `own` value has the hash of the row's `value`."""

    own: s.Expression
    value: s.Expression

    @property
    def detail(self) -> str:
        return f"{super().detail} ON {show(self.own)} = {show(self.value)}"


@step
class Check(Scan):
    """The rows whose node is among the candidates."""


@step
class Seek(Step):
    """Each row with the node that a value names `by` ``id``, ``position`` or as the ``node``."""

    node: Candidates
    by: str
    value: s.Expression
    is_list: bool

    @property
    def detail(self) -> str:
        return f"({self.node.name}) by {self.by} {'IN' if self.is_list else '='} {show(self.value)}"


@step
class Follow(Step):
    """A step along an edge.

    With `counts`, nothing later reads what it finds, so it may weigh each row by the number of
    its matches instead of listing them.
    """

    edge: Edge
    keeps_edge: bool = field(default=True, kw_only=True)
    counts: bool = field(default=False, kw_only=True)

    @property
    def title(self) -> str:
        return super().title + " and count" * self.counts

    @property
    def detail(self) -> str:
        return str(self.edge)


@step
class Ends(Follow):
    """The ends of a relationship that the row brings. Those in `bound` must be the same."""

    bound: frozenset[str]


@step
class Expand(Follow):
    """The neighbours of a node, by a relationship that none of the `rivals` has taken."""

    target: Candidates
    rivals: tuple[str, ...]

    @property
    def detail(self) -> str:
        return f"{self.edge}{_where(self.target.where)}"

    def trees(self) -> tuple[object, ...]:
        return self.target.where


@step
class Connect(Follow):
    """The relationships between two bound nodes."""


@step
class Intersect(Follow):
    """The nodes that two edges both lead to."""

    other: Edge

    @property
    def detail(self) -> str:
        return f"{self.edge}, {self.other}"


@step
class Walk(Follow):
    """A step along an edge of variable length, over only what passes the tests in `through`.

    Each test is an ``all`` over `NODES` or `RELATIONSHIPS`. No length may exceed one of `caps`.
    """

    through: tuple[s.Each, ...]
    has_target: bool
    caps: Conditions

    @property
    def detail(self) -> str:
        return f"{self.edge}{_where(self.through)}"


NODES, RELATIONSHIPS = s.Variable("nodes"), s.Variable("relationships")


@step
class Trails(Walk):
    """Every trail. It does not explore the relationships of the trails that `rivals` names."""

    rivals: tuple[str, ...]


@step
class Reach(Walk):
    """Each far end once. With `from_any`, nothing later asks from which row it was reached."""

    from_any: bool


@step
class Shortest(Walk):
    """The shortest trails that pass the steps in `tests`."""

    tests: Steps
