"""A graph as one query sees it, with the statistics and adjacency that patterns need."""

import copy
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from graphcore.cypher.language.syntax import LabelTest
from graphcore.cypher.storage.hops import Hops, Link, Selection
from graphcore.cypher.storage.tables import ElementTable
from graphcore.cypher.values.columns import NULL, Column
from graphcore.errors import InputError, QueryError
from graphcore.graph.graph import Graph, require_graph
from graphcore.graph.ids import IdColumn, check_vertex_count
from graphcore.graph.schema import GIVEN_ID
from graphcore.graph.topology import Topology
from graphcore.kernels.arrays import MAX_NARROW_EDGES, Array, Vertices

Cached = TypeVar("Cached")


class Spread(NamedTuple):
    """How many relationships pass a test of type, and the kinds of node at their two ends."""

    total: int
    sources: frozenset[int]
    targets: frozenset[int]
    has_loops: bool


class Store:
    """The nodes and relationships of a graph, with whatever a statement has changed.

    Only a `fork` is ever changed, and only by the statement that made it.

    Attributes
    ----------
    base : Graph
        The graph before any change.
    plans : WeakKeyDictionary
        The order chosen for each pattern, which holds until the graph changes.
    changes : Counter
    """

    def __init__(self, graph: Graph) -> None:
        _check_edge_count(graph.num_edges)
        self.base, index = graph.derived(graph.parts), graph.index
        columns = [{own.name: own for own in table} for table in graph.vertex_properties.tables]
        self._has_own_ids = not any(GIVEN_ID in table for table in columns)
        columns = [
            {"id": own.pop(GIVEN_ID, ids.series), **own}
            for own, ids in zip(columns, index.ids, strict=True)
        ]
        sizes = [len(ids) for ids in index.ids]
        self.nodes = ElementTable(index.labels, columns, sizes, holds_nodes=True)
        tables = graph.edge_properties.tables
        self.relationships = ElementTable(
            [(name,) if name else () for name in graph.edge_types],
            [{own.name: own for own in table} for table in tables],
            [table.height for table in tables],
            holds_nodes=False,
        )
        self.relationships.nodes, self.relationships.topology = self.nodes, graph.topology
        self.plans: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()
        self.changes: Counter[str] = Counter()
        self.built: tuple[Graph, Vertices | None] | None = (self.base, None)

    @staticmethod
    def of(graph: Graph) -> "Store":
        """Give the store of a graph, which is made once."""
        require_graph(graph, "a query")
        if Store not in graph.views:
            graph.views[Store] = Store(graph)
        store: Store = graph.views[Store]
        return store

    def fork(self) -> "Store":
        """Give a store that a statement may change."""
        other = copy.copy(self)
        other.nodes, other.relationships = self.nodes.fork(), self.relationships.fork()
        other.relationships.nodes, other.changes = other.nodes, Counter()
        return other

    @property
    def topology(self) -> Topology:
        """The ends of every relationship, deleted ones too."""
        return self.relationships.topology

    def directed(self, link: Link) -> Link:
        """Drop a link's direction if the graph has none."""
        return link if self.topology.directed else link._replace(direction="both")

    def selection(self, kinds: tuple[int, ...]) -> Selection:
        """Give the positions of the relationships of some kinds."""
        return self.relationships.stretch(kinds) or self.relationships.positions(kinds)

    def _kept(
        self, key: tuple[Any, ...], kinds: tuple[int, ...], make: Callable[[], Cached]
    ) -> Cached:
        # Graphs that differ only in columns share a topology, and with it these.
        stretch, layouts = self.relationships.stretch(kinds), self.topology.layouts
        key = (*key, stretch.start, stretch.stop) if stretch else (*key, kinds)
        if key not in layouts:
            layouts[key] = make()
        found: Cached = layouts[key]
        return found

    def hops(self, link: Link) -> Hops:
        """Give the adjacency along a link."""
        kinds, direction = self.relationships.kinds_with(link.types), link.direction
        return self._kept(
            ("hops", direction),
            kinds,
            lambda: Hops.along(self.topology, self.selection(kinds), direction),
        )

    def sorted_hops(self, link: Link) -> Hops:
        """Give the adjacency along a link, with neighbours in ascending order."""
        return self.hops(link.reversed()).transposed

    def spread(self, types: LabelTest) -> Spread:
        """Describe the relationships of some types."""
        total, has_loops, sides = 0, False, (set[int](), set[int]())
        for kind in self.relationships.kinds_with(types):
            count, loops, *ranges = self._kept(("ends",), (kind,), lambda: self._ends(kind))  # noqa: B023
            total, has_loops = total + count, has_loops or loops
            for side, (first, last) in zip(sides, ranges, strict=False):
                side |= self.nodes.kinds_between(first, last)
        return Spread(total, frozenset(sides[0]), frozenset(sides[1]), has_loops)

    def _ends(self, kind: int) -> tuple[Any, ...]:
        chosen = self.selection((kind,))
        src, dst = self.topology.src[chosen], self.topology.dst[chosen]
        ranges = [(int(ends.min()), int(ends.max())) for ends in (src, dst) if len(ends)]
        return len(src), bool((src == dst).any()), *ranges

    @property
    def has_id_index(self) -> bool:
        """Whether `find` can answer from the graph's index."""
        return (
            self._has_own_ids
            and self.nodes.is_as_loaded
            and not self.nodes.properties["id"].is_written
        )

    def has_distinct_ids(self, positions: Vertices) -> bool:
        """Tell at a glance that no two of some nodes have the same id."""
        first, last = int(positions.min()), int(positions.max())
        return self.has_id_index and first >= 0 and len(self.nodes.kinds_between(first, last)) == 1

    def find(self, kind: int, ids: IdColumn) -> Vertices:
        """Give the node of a kind with each id, or `NULL`."""
        index = self.base.index
        if len(ids) == 1:
            found = np.array([index.ids[kind].find(ids[0])], np.int32)
        else:
            found = index.ids[kind].find_all(ids)
        return np.where(found == NULL, found, found + np.int32(index.offsets[kind]))

    def _changed(
        self, what: str, count: int, ends: tuple[Vertices, Vertices] | None = None
    ) -> None:
        self.changes[what] += count
        self.plans, self.built = WeakKeyDictionary(), None
        if ends is not None:
            self.relationships.topology = Topology(*ends, self.nodes.count, self.topology.directed)

    def create_nodes(self, kinds: Array) -> Vertices:
        """Add nodes without properties."""
        check_vertex_count(self.nodes.count + len(kinds))
        positions = self.nodes.append(kinds)
        self._changed("nodes_created", len(kinds), (self.topology.src, self.topology.dst))
        return positions

    def create_relationships(self, kinds: Array, src: Vertices, dst: Vertices) -> Vertices:
        """Add relationships without properties."""
        _check_edge_count(self.relationships.count + len(kinds))
        ends = np.append(self.topology.src, src), np.append(self.topology.dst, dst)
        self._changed("relationships_created", len(kinds), ends)
        return self.relationships.append(kinds)

    def write(self, table: ElementTable, key: str, positions: Vertices, column: Column) -> None:
        """Set a property, or remove it where the column is null."""
        table.refuse_deleted(positions)
        if key in table.properties or column.present().any():
            table.write(key, positions, column)
            self._changed("properties_set", len(positions))

    def relabel(
        self, positions: Vertices, added: tuple[str, ...], removed: tuple[str, ...]
    ) -> None:
        """Add and remove labels."""
        self.nodes.refuse_deleted(positions)
        before = self.nodes.kinds_at(positions)
        becomes = np.arange(len(self.nodes.kinds))
        for kind in np.unique(before):
            labels = dict.fromkeys((*self.nodes.kinds[kind], *added))
            becomes[kind] = self.nodes.kind_named(
                tuple(label for label in labels if label not in removed)
            )
        if len(changed := np.unique(positions[becomes[before] != before])):
            self.nodes.relabel(positions, becomes[before])
            self._changed("nodes_relabelled", len(changed))

    def delete(self, table: ElementTable, positions: Array, *, detach: bool = False) -> None:
        """Delete nodes or relationships."""
        if len(positions):
            what = "nodes_deleted" if table.holds_nodes else "relationships_deleted"
            self._changed(what, table.delete(positions), (self.topology.src, self.topology.dst))
        if detach and table.holds_nodes:
            self.delete(self.relationships, self._dangling())

    def _dangling(self) -> Array:
        gone, dropped = self.nodes.deleted, self.relationships.deleted
        if gone is None:
            return np.empty(0, np.int32)
        dangling = gone[self.topology.src] | gone[self.topology.dst]
        return np.flatnonzero(dangling if dropped is None else dangling & ~dropped)

    def check_whole(self) -> None:
        """Raise if a deleted node still has a relationship."""
        if self.changes["nodes_deleted"] and len(self._dangling()):
            raise QueryError(
                "a node cannot be deleted while it has relationships; use DETACH DELETE",
                "DeleteConnectedNode",
                kind="ConstraintVerificationFailed",
            )


def _check_edge_count(count: int) -> None:
    if count > MAX_NARROW_EDGES:
        raise InputError(f"a query takes at most {MAX_NARROW_EDGES:,} relationships, not {count:,}")
