"""What a data source is, and the one that keeps graphs in memory."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

from graphcore.errors import InputError
from graphcore.graph.graph import Graph, require_graph
from graphcore.graph.schema import Schema


class Source(ABC):
    """A place that has graphs by name. To add one, define `names` and `load`.

    The session checks that a name exists before it loads or drops, and refuses to overwrite
    unless it is asked to. A source that leaves the other methods alone is read-only.

    Examples
    --------
    >>> class Grids(gx.catalog.Source):
    ...     def names(self):
    ...         return ["2", "3"]
    ...
    ...     def load(self, name):
    ...         return gx.generators.grid(int(name), int(name))
    >>> session = gx.Session()
    >>> session.register("grids", Grids())
    >>> session.query("FROM grids.3 MATCH (n) RETURN count(n)").item()
    9
    """

    @abstractmethod
    def names(self) -> list[str]:
        """List the graphs."""

    @abstractmethod
    def load(self, name: str) -> Graph:
        """Give a graph as it is now. A statement asks once, however often it names the graph."""

    def schema(self, name: str) -> Schema:
        """Give a graph's type. Define this if it can be known without loading the graph."""
        return self.load(name).schema

    def store(self, name: str, graph: Graph) -> None:
        """Keep a graph, in place of any of that name. If this fails, the old one must be whole."""
        raise self._refusal("store graphs")

    def drop(self, name: str) -> None:
        """Remove a graph."""
        raise self._refusal("drop graphs")

    def views(self) -> Mapping[str, str]:
        """Give the text of each view."""
        return {}

    def store_view(self, name: str, text: str | None) -> None:
        """Keep the text of a view or, given None, remove the view."""
        raise self._refusal("keep views")

    def _refusal(self, what: str) -> InputError:
        return InputError(
            f"a {type(self).__name__} cannot {what}; use a name without a dot, or a folder's"
        )


class MemorySource(Source):
    """Graphs and views that last as long as the object does.

    Parameters
    ----------
    graphs : dict, optional
        The first graphs, by name.

    Examples
    --------
    >>> gx.catalog.MemorySource({"US": gx.Graph.from_edges([1], [2])}).names()
    ['US']
    """

    def __init__(self, graphs: Mapping[str, Graph] | None = None) -> None:
        self._graphs: dict[str, Graph] = {}
        self._views: dict[str, str] = {}
        for name, graph in (graphs or {}).items():
            self.store(str(name), graph)

    def names(self) -> list[str]:
        return sorted(self._graphs)

    def load(self, name: str) -> Graph:
        return self._graphs[name]

    def store(self, name: str, graph: Graph) -> None:
        # Under each name it is a graph of its own, whose elements equal those of no other.
        self._graphs[name] = require_graph(graph).derived(graph.parts)

    def drop(self, name: str) -> None:
        del self._graphs[name]

    def views(self) -> Mapping[str, str]:
        return dict(self._views)

    def store_view(self, name: str, text: str | None) -> None:
        if text is None:
            del self._views[name]
        else:
            self._views[name] = text
