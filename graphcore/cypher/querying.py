"""The function that asks one graph a question."""

from collections.abc import Mapping
from typing import Any

from graphcore.cypher import budget
from graphcore.cypher.procedures import Procedure
from graphcore.cypher.statements import compiled, located, run
from graphcore.cypher.storage.store import Store
from graphcore.errors import QueryError
from graphcore.graph.graph import Graph


def query(
    graph: Graph,
    text: str,
    params: Mapping[str, Any] | None = None,
    *,
    procedures: Mapping[str, Procedure] | None = None,
    time_limit: float | None = None,
    memory_limit: float | str | None = None,
) -> Any:
    """Answer a Cypher query that only reads.

    A vertex's id is its property ``id``. In an undirected graph a relationship matches either
    way. Start the query with ``EXPLAIN`` or ``PROFILE`` to get its plan instead.

    Parameters
    ----------
    graph : Graph
    text : str
    params : dict, optional
        The value of each ``$name``. An array is a list, and a table is a list of maps.
    procedures : dict, optional
        Your own `Procedure` objects by name, for ``CALL``. Every algorithm is there already.
    time_limit : float, optional
        In seconds.
    memory_limit : int or str, optional
        Bytes, or text such as ``"4GB"``. By default, half of the memory that is free.

    Returns
    -------
    polars.DataFrame or Graph
        Nodes, relationships, paths and maps are structs. ``RETURN GRAPH`` gives a graph.

    Raises
    ------
    QueryError
        With the line and the column at fault.
    TimeLimitError, TooLargeError
        At a limit.

    Warns
    -----
    QueryWarning
        For a label, type or property that the graph does not have.

    Examples
    --------
    >>> g = gx.Graph.from_edges(["ann", "ann", "bob"], ["bob", "cy", "cy"])
    >>> gx.query(g, "MATCH (a {id: $who})-->(b)-->(c) RETURN b.id, c.id", {"who": "ann"}).rows()
    [('bob', 'cy')]
    """
    store, statement = Store.of(graph), compiled(text, procedures or {})
    if statement.changes_graph and (update := statement.notes.first_update):
        with located(text, "compile time"):
            raise QueryError(
                "gx.query only reads, since a graph never changes; run this with "
                "session = gx.Session(graph) and session.query(...), and take session.graph()",
                "ReadOnly",
                update.at,
                "SemanticError",
            )
    if statement.command:
        raise QueryError(
            "only a gx.Session has a catalog; use session.query", "NoCatalog", kind="SemanticError"
        )
    limits = budget.Budget(time_limit, memory_limit)
    result = run(statement, store, params, limits)
    with budget.within(limits):
        return result.graph or result.to_frame()
