"""The catalog: namespaces, and what the names in a statement stand for."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from graphcore.catalog.sources import MemorySource, Source
from graphcore.cypher.advice import nearest, nearest_or_all
from graphcore.cypher.faults import missing_parameter
from graphcore.cypher.language import syntax as s
from graphcore.cypher.language.parsing import parse
from graphcore.cypher.storage.store import Store
from graphcore.cypher.values.spelling import quoted_name
from graphcore.errors import InputError, InputTypeError, NotFoundError, QueryError
from graphcore.graph.graph import Graph

DEFAULT_NAMESPACE = "session"
MAX_VIEW_DEPTH = 32


class Place(NamedTuple):
    """A qualified name, taken apart."""

    namespace: str
    source: Source
    name: str

    def __str__(self) -> str:
        return f"{self.namespace}.{self.name}"


class Catalog:
    """A data source for each namespace."""

    def __init__(self) -> None:
        self.sources: dict[str, Source] = {DEFAULT_NAMESPACE: MemorySource()}

    def place(self, name: str) -> Place:
        """Split a name at its first dot."""
        if not isinstance(name, str):
            raise InputTypeError(f"the name of a graph is text, not {type(name).__name__}")
        namespace, own = name.split(".", 1) if "." in name else (DEFAULT_NAMESPACE, name)
        if namespace not in self.sources:
            advice = nearest_or_all(namespace, self.sources)
            raise NotFoundError(f"there is no namespace {namespace!r}{advice}")
        if not own:
            raise InputError(f"{name!r} names no graph")
        return Place(namespace, self.sources[namespace], own)

    def existing(self, name: str) -> Place:
        """Give the place of a graph that must be there."""
        place = self.place(name)
        if place.name not in (names := place.source.names()):
            advice = (
                nearest(place.name, names)
                or f"; {place.namespace} has {', '.join(names[:20]) or 'none'}"
            )
            if "." not in name and name in self.sources:
                advice = f"; to name one in that namespace, write {name}.NAME"
            if place.name in place.source.views():
                advice = f"; to use the view, write {name}()"
            raise NotFoundError(f"there is no graph {name!r}{advice}")
        return place

    def vacant(self, name: str, stored: str, *, replaces: bool) -> Place:
        """Give the place for a new ``graph`` or ``view``."""
        place = self.place(name)
        if not replaces and place.name in (
            place.source.views() if stored == "view" else place.source.names()
        ):
            raise InputError(
                f"the {stored} {name!r} exists; drop it, or use CATALOG CREATE OR REPLACE"
                + " or replace=True" * (stored == "graph")
            )
        return place


def view_text(command: s.Command) -> str:
    """Give the statement by which a view is kept."""
    parameters = ", ".join(f"${quoted_name(own)}" for own in command.parameters)
    return f"CATALOG CREATE VIEW {quoted_name(command.name)}({parameters}) {{\n{command.text}\n}}\n"


# Runs the text of a view, with a way to find the graphs that it names.
RunView = Callable[[str, Callable[[s.Expression], Store]], Store]


class Finder:
    """Finds the graphs of one statement. Each is loaded or built once, so it has one identity."""

    def __init__(self, catalog: Catalog, run_view: RunView) -> None:
        self._catalog, self._run_view = catalog, run_view
        self._found: dict[Any, Store] = {}
        self._open_views: list[str] = []

    def within(self, parameters: Mapping[str, Any]) -> Callable[[s.Expression], Store]:
        """Give the function that finds graphs where parameters have these values."""

        def find(tree: s.Expression) -> Store:
            if isinstance(tree, s.Parameter):
                if tree.name not in parameters:
                    raise missing_parameter(f"the parameter ${tree.name} has no value", tree.at)
                if isinstance(given := parameters[tree.name], Store | Graph):
                    return given if isinstance(given, Store) else Store.of(given)
                tree = s.GraphName(given)
            assert isinstance(tree, s.GraphName)
            place = self._catalog.place(tree.name)
            arguments = None if tree.arguments is None else tuple(map(find, tree.arguments))
            if (key := (str(place), arguments)) not in self._found:
                self._found[key] = (
                    self._graph(tree.name) if arguments is None else self._view(place, arguments)
                )
            return self._found[key]

        return find

    def _graph(self, name: str) -> Store:
        place = self._catalog.existing(name)
        store = Store.of(place.source.load(place.name))
        # A source of the user's may give one object under two names.
        return store.fork() if store in self._found.values() else store

    def _view(self, place: Place, arguments: tuple[Store, ...]) -> Store:
        if place.name not in (views := place.source.views()):
            raise NotFoundError(f"there is no view {str(place)!r}{nearest(place.name, views)}")
        if len(self._open_views) == MAX_VIEW_DEPTH or str(place) in self._open_views:
            chain = " -> ".join([*self._open_views, str(place)])
            raise QueryError(
                f"views cannot use themselves, or nest over {MAX_VIEW_DEPTH} deep: {chain}",
                "TooDeep",
            )
        command = parse(text := views[place.name])
        if not isinstance(command, s.Command) or command.stored != "view" or command.query is None:
            raise InputError(f"the view {place} must be one statement, CATALOG CREATE VIEW")
        if len(arguments) != len(command.parameters):
            raise QueryError(
                f"the view {place} takes {len(command.parameters)} graph(s), not {len(arguments)}",
                "InvalidNumberOfArguments",
            )
        self._open_views.append(str(place))
        try:
            return self._run_view(
                text, self.within(dict(zip(command.parameters, arguments, strict=True)))
            )
        finally:
            self._open_views.pop()
