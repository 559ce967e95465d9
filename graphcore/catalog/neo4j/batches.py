"""Statements in transactions that the driver tries again, with all data as parameters."""

import contextlib
from collections.abc import Sequence
from typing import Any, NamedTuple

from graphcore.errors import InputError
from graphcore.extras import library

# Our own labels begin so, and are no part of any graph.
HIDDEN = "___"
# Neo4j needs a type where a plain graph has none.
NO_TYPE = f"{HIDDEN}EDGE"


def quoted(name: str) -> str:
    """Write a label, a type or a key, none of which can be a parameter."""
    # Neo4j reads \\u0060 as a backtick even within backticks, and other servers do not.
    if "\\" in name or "\0" in name or not name:
        raise InputError(f"Neo4j cannot take the name {name!r}; a name has no backslash or NUL")
    return f"`{name.replace('`', '``')}`"


def _values(transaction: Any, text: str, parameters: dict[str, Any]) -> list[Any]:
    return list(transaction.run(text, parameters).values())


class Batches(NamedTuple):
    """A session of the driver, and the most rows in one transaction."""

    session: Any
    size: int

    def read(self, text: str) -> list[Any]:
        """Give the rows of a query."""
        return list(self.session.execute_read(_values, text, {}))

    def write(self, text: str, **parameters: Any) -> list[Any]:
        """Run a statement, and give its rows."""
        return list(self.session.execute_write(_values, text, parameters))

    def attempt(self, text: str) -> None:
        """Run a statement that the server is free to refuse."""
        with contextlib.suppress(library("neo4j.exceptions", "neo4j").Neo4jError):
            self.write(text)

    def for_rows(self, text: str, rows: Sequence[Any]) -> list[Any]:
        """Run a statement for each ``row``."""
        starts, whole = range(0, len(rows), self.size), f"UNWIND $rows AS row {text}"
        return [own for i in starts for own in self.write(whole, rows=rows[i : i + self.size])]
