"""The session, which holds the working graph between statements."""

import threading
from collections.abc import Mapping
from typing import Any

import polars as pl

from graphcore.cypher import statements
from graphcore.cypher.budget import Budget
from graphcore.cypher.procedures import Procedure
from graphcore.cypher.results import Result
from graphcore.cypher.storage.graphs import graph_of
from graphcore.cypher.storage.store import Store
from graphcore.graph.graph import Graph


class Session:
    """Runs Cypher statements, those that change a graph too.

    A change replaces the working graph once the whole statement has succeeded. The `Graph`
    that you passed, and any that you took out, stay as they are.

    Parameters
    ----------
    graph : Graph, optional
        The first working graph. By default it is empty and directed.
    procedures, time_limit, memory_limit
        As in `graphcore.query`. They hold for each statement, and are attributes.

    Examples
    --------
    >>> session = gx.Session()
    >>> _ = session.query("CREATE (:Person {id: 'ann'})-[:KNOWS]->(:Person {id: 'bob'})")
    >>> session.graph()
    <Graph: directed, 2 vertices, 1 edge, text ids; labels: Person; types: KNOWS>
    """

    def __init__(
        self,
        graph: Graph | None = None,
        *,
        procedures: Mapping[str, Procedure] | None = None,
        time_limit: float | None = None,
        memory_limit: float | str | None = None,
    ) -> None:
        self._working = Store.of(Graph.from_edges([]) if graph is None else graph)
        self.procedures = dict(procedures or {})
        self.time_limit, self.memory_limit = time_limit, memory_limit
        self._changing = threading.RLock()

    def graph(self) -> Graph:
        """Give the working graph."""
        return graph_of(self._working)

    def query(self, text: str, parameters: Mapping[str, Any] | None = None) -> pl.DataFrame:
        """Run a statement, and give its rows as `graphcore.query` does.

        Examples
        --------
        >>> gx.Session().query("UNWIND $sizes AS n RETURN sum(n)", {"sizes": [1, 2]}).item()
        3
        """
        return self.run(text, parameters).to_frame()

    def run(self, text: str, parameters: Mapping[str, Any] | None = None) -> Result:
        """Run a statement, and give its exact values and what it changed.

        Examples
        --------
        >>> gx.Session().run("CREATE (), ()").changes
        {'nodes_created': 2}
        """
        statement = statements.compiled(text, self.procedures)
        if not statement.changes_graph:
            return statements.run(statement, self._working, parameters, self._budget())
        with self._changing:
            fork = self._working.fork()
            result = statements.run(statement, fork, parameters, self._budget())
            self._working = fork
        return result

    def _budget(self) -> Budget:
        return Budget(self.time_limit, self.memory_limit)
