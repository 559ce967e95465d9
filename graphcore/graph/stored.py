"""A graph whose arrays stay in its file. Each is checked when it is first used."""

from functools import cached_property
from typing import Any

import numpy as np

from graphcore.graph.columns import Properties
from graphcore.graph.graph import Graph
from graphcore.graph.index import VertexIndex
from graphcore.graph.storing import graph_entries, stored_index, stored_positions, stored_tables
from graphcore.graph.topology import Topology
from graphcore.kernels.adjacency import Adjacency
from graphcore.kernels.arrays import Array, Offsets, Vertices, edge_id_type, read_only
from graphcore.kernels.numbering import take
from graphcore.kernels.rows import Rows
from graphcore.store.archive import Archive, Entry


def native_entries(graph: Graph) -> tuple[dict[str, Any], dict[str, Entry]]:
    """Give the facts and the entries that `StoredGraph` opens."""
    facts, entries = graph_entries(graph.parts)
    facts |= {
        "vertices": graph.num_vertices,
        "edges": graph.num_edges,
        "ascending": [ids.ascending for ids in graph.index.ids],
    }
    sides = {"out": graph.csr, "in": graph.csc} if graph.directed else {"both": graph.csr}
    for name, rows in sides.items():
        entries |= {
            f"{name}/{own}": getattr(rows, own) for own in ("indptr", "indices", "edge_ids")
        }
    return facts, entries


class _StoredRows(Adjacency):
    def __init__(self, topology: "_StoredTopology", name: str) -> None:
        self._topology, self._archive, self._name = topology, topology.archive, name
        self._size, self._both_ways = topology.num_vertices, name == "both"
        self._slots = topology.num_edges * (1 + self._both_ways)

    @cached_property
    def _sources(self) -> Vertices:  # type: ignore[override]
        return self._topology.dst if self._name == "in" else self._topology.src

    @cached_property
    def _targets(self) -> Vertices:  # type: ignore[override]
        return self._topology.src if self._name == "in" else self._topology.dst

    @cached_property
    def _indptr(self) -> Offsets:
        indptr = self._archive.array(f"{self._name}/indptr")
        is_whole = indptr.dtype == np.int64 and indptr.shape == (self._size + 1,)
        if (
            not is_whole
            or (indptr[0], indptr[-1]) != (0, self._slots)
            or (indptr[1:] < indptr[:-1]).any()
        ):
            raise self._archive.damaged("its rows do not fit its edges")
        return indptr

    @cached_property
    def rows(self) -> Rows:
        indices = stored_positions(self._archive, f"{self._name}/indices", self._slots, self._size)
        return Rows(self._indptr[:-1], self._indptr[1:], indices)

    @property
    def is_built(self) -> bool:
        return True

    @property
    def indptr(self) -> Offsets:
        return read_only(self._indptr)

    @cached_property
    def edge_ids(self) -> Array:
        count = self._topology.num_edges
        name = f"{self._name}/edge_ids"
        return read_only(
            stored_positions(self._archive, name, self._slots, count, edge_id_type(count))
        )

    def arrange(self, values: Array, reverse_values: Array | None = None) -> Array:
        if self._both_ways and reverse_values is not None:
            return super().arrange(values, reverse_values)
        return take(values, self.edge_ids)


class _StoredTopology(Topology):
    def __init__(self, archive: Archive, num_vertices: int, num_edges: int, directed: bool) -> None:
        self.archive, self.num_vertices, self.directed = archive, num_vertices, directed
        self._num_edges = num_edges
        if directed:
            self.outgoing, self.incoming = _StoredRows(self, "out"), _StoredRows(self, "in")
        else:
            self.both = _StoredRows(self, "both")

    @property
    def num_edges(self) -> int:
        return self._num_edges

    @cached_property
    def src(self) -> Vertices:  # type: ignore[override]
        return stored_positions(self.archive, "src", self.num_edges, self.num_vertices)

    @cached_property
    def dst(self) -> Vertices:  # type: ignore[override]
        return stored_positions(self.archive, "dst", self.num_edges, self.num_vertices)


class StoredGraph(Graph):
    """What `graphcore.read` gives for a native file. It is a `Graph` in every way."""

    def __init__(self, archive: Archive) -> None:
        match archive.facts:
            case {
                "vertices": int(n),
                "edges": int(m),
                "directed": bool(directed),
                "labels": list(),
                "types": list(types),
                "ascending": list(),
            } if n >= 0 and m >= 0 and types and all(isinstance(own, str | None) for own in types):
                self.topology, self.edge_types = (
                    _StoredTopology(archive, n, m, directed),
                    tuple(types),
                )
            case _:
                raise archive.damaged("its description is incomplete")
        self._archive, self.info, self.edge_layouts, self.vertex_layouts = archive, {}, {}, {}

    @cached_property
    def index(self) -> VertexIndex:  # type: ignore[override]
        """The ids."""
        index = stored_index(self._archive, self._archive.facts)
        if len(index) != self.num_vertices:
            raise self._archive.damaged("its ids do not fit its vertices")
        return index

    @cached_property
    def vertex_properties(self) -> Properties:  # type: ignore[override]
        """The vertex columns."""
        heights = [len(ids) for ids in self.index.ids]
        return stored_tables(self._archive, "vertices", len(heights), heights)

    @cached_property
    def edge_properties(self) -> Properties:  # type: ignore[override]
        """The edge columns."""
        return stored_tables(self._archive, "edges", len(self.edge_types), self.num_edges)
