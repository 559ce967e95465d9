"""The errors that several stages raise, each with its kind and detail from openCypher."""

from graphcore.cypher.language.syntax import Syntax
from graphcore.errors import QueryError


def bad_argument(message: str, detail: str = "InvalidArgumentValue") -> QueryError:
    """Make the error for an argument of the right type and a wrong value."""
    return QueryError(message, detail, kind="ArgumentError")


def unexpected(message: str, at: int | None) -> QueryError:
    """Make the error for text that is no Cypher."""
    return QueryError(message, "UnexpectedSyntax", at)


def misplaced(message: str, tree: Syntax) -> QueryError:
    """Make the error for a clause that cannot stand where it does."""
    return QueryError(message, "InvalidClauseComposition", tree.at)


def unplaced(at: int | None) -> QueryError:
    """Make the error for a relationship that is cloned without its own ends."""
    return QueryError(
        "a cloned relationship must be in a CREATE between its own ends; to move it, use COPY OF",
        "InvalidClone",
        at,
        "SemanticError",
    )


def missing_parameter(message: str, at: int | None) -> QueryError:
    """Make the error for a parameter that has no value."""
    return QueryError(message, "MissingParameter", at, "ParameterMissing")
