"""Which variables a part of a query can see, and what is known of their types."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from graphcore.cypher.advice import nearest
from graphcore.cypher.language.syntax import Syntax, Variable
from graphcore.cypher.procedures import Procedure
from graphcore.cypher.values.kinds import ANY, Kind
from graphcore.errors import QueryError


class Type(NamedTuple):
    """The kinds that a value could have, and its items if it is a list."""

    kind: Kind = ANY
    item: Kind = ANY


class Mention(NamedTuple):
    """A ``label``, ``type``, ``node property`` or ``relationship property`` that a query names."""

    role: str
    name: str


@dataclass
class Notes:
    """What checking a statement has found so far, in any scope."""

    procedures: Mapping[str, Procedure]
    types: dict[str, Type] = field(default_factory=dict)
    parameters: dict[str, int | None] = field(default_factory=dict)
    graph_parameters: dict[str, int | None] = field(default_factory=dict)
    mentions: list[Mention] = field(default_factory=list)
    first_update: Syntax | None = None
    is_volatile: bool = False


@dataclass
class Scope:
    """Maps the names in the text to variables whose names are unique in the statement."""

    notes: Notes
    names: dict[str, str] = field(default_factory=dict)
    depth: int = 0
    # Whether FROM or CONSTRUCT has left the session's working graph.
    is_elsewhere: bool = False

    def nested(self) -> "Scope":
        """Give a scope whose new variables this one will not see."""
        return replace(self, names=dict(self.names), depth=self.depth + 1)

    def fresh(self, variable: Variable | None, type_: Type) -> Variable:
        """Make a new variable, without bringing it into scope.

        A second ``n`` becomes ``n#2``, and one without a name ``#`` and a number.
        """
        name = unique = variable.name if variable else ""
        number = len(self.notes.types) if not name else 1
        while not unique or unique in self.notes.types:
            unique, number = f"{name}#{number + bool(name)}", number + 1
        self.notes.types[unique] = type_
        return Variable(unique, at=variable.at if variable else None)

    def declare(self, variable: Variable | None, type_: Type) -> Variable:
        """Bring a new variable into scope."""
        if variable is not None and variable.name in self.names:
            raise already_bound(variable)
        unique = self.fresh(variable, type_)
        if variable is not None:
            self.names[variable.name] = unique.name
        return unique

    def shadow(self, variable: Variable, type_: Type) -> Variable:
        """Declare the variable of a loop. Equal loops get equal names, so they stay equal."""
        self.names[variable.name] = unique = f"{variable.name}@{self.depth}"
        self.notes.types[unique] = type_
        return replace(variable, name=unique)

    def find(self, variable: Variable) -> tuple[Variable, Type]:
        """Give the variable that a name means."""
        if (unique := self.names.get(variable.name)) is None:
            advice = nearest(variable.name, self.names)
            if variable.name in self.notes.types:
                advice = "; it is out of scope here, so list it in each WITH before"
            raise undefined(variable, advice)
        return replace(variable, name=unique), self.notes.types[unique]


def as_written(variable: Variable) -> str:
    """Give the name that a checked variable has in the text."""
    return variable.name.partition("#")[0] or variable.name


def undefined(variable: Variable, advice: str) -> QueryError:
    """Make the error for a variable that is not in scope."""
    return QueryError(
        f"the variable {as_written(variable)} is not defined{advice}",
        "UndefinedVariable",
        variable.at,
    )


def already_bound(variable: Variable, advice: str = "choose another name") -> QueryError:
    """Make the error for a variable that is declared twice."""
    return QueryError(
        f"the variable {variable.name} is already bound; {advice}",
        "VariableAlreadyBound",
        variable.at,
    )
