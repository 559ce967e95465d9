"""The session: a working graph that statements change, and a catalog of graphs by name."""

import os
import threading
from collections.abc import Callable, Mapping
from typing import Any

from graphcore.catalog.names import DEFAULT_NAMESPACE, Catalog, Finder, view_text
from graphcore.catalog.sources import Source
from graphcore.cypher import statements
from graphcore.cypher.budget import Budget
from graphcore.cypher.language import syntax as s
from graphcore.cypher.procedures import Procedure
from graphcore.cypher.results import Result
from graphcore.cypher.storage.graphs import graph_of
from graphcore.cypher.storage.store import Store
from graphcore.errors import InputError, InputTypeError, NotFoundError
from graphcore.graph.graph import Graph, require_graph
from graphcore.graph.schema import Schema


class Session:
    """Runs Cypher statements that change a graph, or that use several.

    A change replaces the working graph once the whole statement has succeeded. The `Graph`
    that you passed, and any that you took out, stay as they are.

    A name such as ``social.US`` splits at its first dot into a namespace and a graph. A name
    without a dot is in the namespace ``session``, which is in memory.

    Parameters
    ----------
    graph : Graph, optional
        The first working graph. By default it is empty and directed.
    catalog : str or path, optional
        A TOML file that describes a data source for each namespace.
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
        catalog: str | os.PathLike[str] | None = None,
        procedures: Mapping[str, Procedure] | None = None,
        time_limit: float | None = None,
        memory_limit: float | str | None = None,
    ) -> None:
        self._working = Store.of(Graph.from_edges([]) if graph is None else graph)
        self.procedures = dict(procedures or {})
        self.time_limit, self.memory_limit = time_limit, memory_limit
        self._catalog, self._changing = Catalog(), threading.RLock()
        if catalog is not None:
            from graphcore.catalog.settings import sources_in

            for namespace, source in sources_in(catalog).items():
                self.register(namespace, source)

    def register(self, namespace: str, source: Source) -> None:
        """Give a data source a namespace.

        Examples
        --------
        >>> session = gx.Session()
        >>> session.register("saved", gx.catalog.FolderSource("graphs"))
        >>> list(session.sources)
        ['session', 'saved']
        """
        if not isinstance(source, Source):
            raise InputTypeError(
                f"a gx.catalog.Source is needed, not {type(source).__name__}; "
                "to add a graph, use store"
            )
        if not isinstance(namespace, str) or not namespace or "." in namespace:
            raise InputError(f"a namespace is text without a dot, not {namespace!r}")
        if namespace in self._catalog.sources:
            raise InputError(f"the namespace {namespace!r} has a source; deregister that first")
        self._catalog.sources[namespace] = source

    def deregister(self, namespace: str) -> None:
        """Forget a namespace. Its graphs stay where they are."""
        if namespace == DEFAULT_NAMESPACE:
            raise InputError(f"the namespace {namespace!r} is always there")
        if self._catalog.sources.pop(namespace, None) is None:
            raise NotFoundError(f"there is no namespace {namespace!r}")

    @property
    def sources(self) -> dict[str, Source]:
        """The data source of each namespace."""
        return dict(self._catalog.sources)

    def names(self) -> list[str]:
        """List the graphs of all namespaces."""
        return [f"{space}.{name}" for space, own in self.sources.items() for name in own.names()]

    def views(self) -> dict[str, str]:
        """Give the statement that defines each view."""
        return {
            f"{space}.{name}": text
            for space, own in self.sources.items()
            for name, text in own.views().items()
        }

    def graph(self, name: str | None = None) -> Graph:
        """Give a graph of the catalog, or else the working graph."""
        if name is None:
            return graph_of(self._working)
        place = self._catalog.existing(name)
        return place.source.load(place.name)

    def schema(self, name: str) -> Schema:
        """Give the type of a graph of the catalog."""
        place = self._catalog.existing(name)
        return place.source.schema(place.name)

    def store(self, name: str, graph: Graph, *, replace: bool = False) -> None:
        """Keep a graph under a name, which must be new unless you `replace` what it has.

        Examples
        --------
        >>> session = gx.Session()
        >>> session.store("pair", gx.Graph.from_edges([1], [2]))
        >>> session.names(), session.graph("pair").num_edges
        (['session.pair'], 1)
        """
        place = self._catalog.vacant(name, "graph", replaces=replace)
        place.source.store(place.name, require_graph(graph))

    def drop(self, name: str) -> None:
        """Remove a graph, if it is there."""
        place = self._catalog.place(name)
        if place.name in place.source.names():
            place.source.drop(place.name)

    def query(self, text: str, params: Mapping[str, Any] | None = None) -> Any:
        """Run a statement, and give a Polars frame or, after ``RETURN GRAPH``, a `Graph`.

        A parameter that stands for a graph is a name or a `Graph`.

        Examples
        --------
        >>> pair = gx.Graph.from_edges([1], [2])
        >>> gx.Session().query("FROM $g MATCH (n) RETURN count(n)", {"g": pair}).item()
        2
        """
        result = self.run(text, params)
        return result.graph or result.to_frame()

    def run(self, text: str, params: Mapping[str, Any] | None = None) -> Result:
        """Run a statement, and give its exact values and what it changed.

        Examples
        --------
        >>> gx.Session().run("CREATE (), ()").changes
        {'nodes_created': 2}
        """
        statement = statements.compiled(text, self.procedures)
        limits = Budget(self.time_limit, self.memory_limit)

        def run_view(view: str, find: Callable[[s.Expression], Store]) -> Store:
            own = statements.compiled(view, self.procedures)
            returned = statements.run(own, self._working, None, limits, find).returned
            assert returned is not None
            return returned

        def run_on(graph: Store) -> Result:
            find = Finder(self._catalog, run_view).within({} if params is None else params)
            return statements.run(statement, graph, params, limits, find)

        if statement.command:
            self._obey(statement.command, lambda: run_on(self._working))
            return Result({}, {})
        if not statement.changes_graph:
            return run_on(self._working)
        with self._changing:
            result = run_on(fork := self._working.fork())
            self._working = fork
        return result

    def _obey(self, command: s.Command, run: Callable[[], Result]) -> None:
        if command.query is not None:
            # A name that is taken shows before the graph is built.
            place = self._catalog.vacant(command.name, command.stored, replaces=command.replaces)
            if command.stored == "view":
                place.source.store_view(place.name, view_text(command))
            else:
                place.source.store(place.name, require_graph(run().graph))
        elif command.stored == "graph":
            self.drop(command.name)
        elif (place := self._catalog.place(command.name)).name in place.source.views():
            place.source.store_view(place.name, None)
