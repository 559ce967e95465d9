"""The immutable property graph."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from graphcore.errors import InputTypeError, refuse_partitioned
from graphcore.graph import building, matrices
from graphcore.graph.columns import Properties
from graphcore.graph.display import ROWS_SHOWN, html_table
from graphcore.graph.index import Key, VertexIndex
from graphcore.graph.operators import (
    annotating,
    directions,
    editing,
    joining,
    merging,
    neighborhoods,
    projecting,
    selecting,
    sets,
)
from graphcore.graph.parts import Parts
from graphcore.graph.schema import Schema, schema_of
from graphcore.graph.tables import (
    ColumnLike,
    TableLike,
    beside,
    keyed,
)
from graphcore.graph.topology import Topology
from graphcore.graph.weights import AUTO, WeightLike, resolve_weights
from graphcore.kernels.adjacency import Adjacency
from graphcore.kernels.arrays import Array

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class Graph:
    """An immutable multigraph with columns on its vertices and edges.

    Parallel edges, loops and isolated vertices are all kept, and so are the ids. Build one with
    `from_edges`, `from_tables`, `from_scipy`, `from_typed_tables` or `graphcore.read`.

    Attributes
    ----------
    info : dict
        How the input was understood, where it came from a file or a matrix.

    Examples
    --------
    >>> gx.Graph.from_edges(["a", "b"], ["b", "c"], weight=[2.0, 0.5])
    <Graph: directed, 3 vertices, 2 edges, text ids; edge columns: weight>
    """

    index: VertexIndex
    topology: Topology
    vertex_properties: Properties
    edge_properties: Properties
    edge_types: tuple[str | None, ...]
    # Columns as kernels read them, by keys that start with the column's name. Graphs with the
    # same properties share them.
    edge_layouts: dict[tuple[str, ...], Any]
    vertex_layouts: dict[tuple[str, ...], Any]

    def __init__(self, parts: Parts, info: Mapping[str, Any] | None = None) -> None:
        if not isinstance(parts, Parts):
            raise InputTypeError("build a graph with Graph.from_edges, Graph.from_tables or read")
        self.index, self.topology = parts.index, parts.topology
        self.vertex_properties, self.edge_properties = parts.vertices, parts.edges
        self.edge_types, self.edge_layouts, self.vertex_layouts = parts.edge_types, {}, {}
        self.info = dict(info or {})

    @property
    def parts(self) -> Parts:
        """Everything that the graph consists of."""
        properties = (self.vertex_properties, self.edge_properties)
        return Parts(self.index, self.topology, *properties, self.edge_types)

    @cached_property
    def views(self) -> dict[type, Any]:
        """What later packages see of this graph, by class. A view must not refer to the graph."""
        return {}

    def derived(self, parts: Parts) -> "Graph":
        """Make a graph of some parts, keeping the layouts of edge columns that have not changed."""
        graph = Graph(parts)
        if parts.edges is self.edge_properties:
            graph.edge_layouts = self.edge_layouts
        return graph

    def __reduce__(self) -> tuple[Any, ...]:
        return Graph, (self.parts, self.info)

    @staticmethod
    def from_edges(
        src: ColumnLike,
        dst: ColumnLike = None,
        *,
        directed: bool = True,
        num_vertices: int | None = None,
        drop_empty: bool = False,
        **columns: Any,
    ) -> "Graph":
        """Build a graph from the endpoints of its edges. Vertices are in ascending id order.

        Parameters
        ----------
        src, dst : array_like
            Integer or text ids. Alone, `src` is an array or list of (source, destination) pairs.
        directed : bool
        num_vertices : int, optional
            Makes the vertices 0 to ``num_vertices - 1``, with or without edges.
        drop_empty : bool
            Leave out edges with a null or empty endpoint, which are otherwise an error.
        **columns
            Edge columns, such as ``weight=``. They are copied.

        Examples
        --------
        >>> gx.Graph.from_edges([(7, 3_000_000_000)]).ids.tolist()
        [7, 3000000000]
        """
        return Graph(building.from_edges(src, dst, directed, num_vertices, drop_empty, columns))

    @staticmethod
    def from_tables(
        edges: TableLike,
        vertices: TableLike = None,
        *,
        src: str = "src",
        dst: str = "dst",
        id: str = "id",
        directed: bool = True,
        bipartite: tuple[str, str] | None = None,
        missing: str = "add",
        defaults: Mapping[str, Any] | None = None,
        drop_empty: bool = False,
    ) -> "Graph":
        """Build a graph from Polars, pandas or Arrow tables, or dicts of columns.

        Parameters
        ----------
        edges : table
            One row for each edge. Columns other than the endpoints become edge columns.
        vertices : table, optional
            One row for each vertex, which also sets the vertex order.
        src, dst, id : str
            The columns that hold the ids.
        directed : bool
        bipartite : (str, str), optional
            Labels for the sources and the destinations, which are then different vertices
            even where they share an id.
        missing : {"add", "error", "drop"}
            What to do with an edge to a vertex that `vertices` lacks: append the vertex, raise,
            or leave out the edge.
        defaults : dict, optional
            Column values for appended vertices, in place of nulls.
        drop_empty : bool
            Leave out edges with a null or empty endpoint, which are otherwise an error.

        Examples
        --------
        >>> people = {"id": ["x", "y"], "age": [30, 40]}
        >>> g = gx.Graph.from_tables({"src": ["x", "y"], "dst": ["y", "z"]}, people)
        >>> g.vertices.rows()
        [('x', 30), ('y', 40), ('z', None)]
        """
        rules = building.Rules(directed, missing, defaults or {}, drop_empty)
        return Graph(building.from_tables(edges, vertices, (src, dst, id), bipartite, rules))

    @staticmethod
    def from_typed_tables(
        vertices: Mapping[str, TableLike],
        edges: Mapping[tuple[str, str, str], TableLike],
        *,
        directed: bool = True,
        missing: str = "add",
        defaults: Mapping[str, Any] | None = None,
        drop_empty: bool = False,
    ) -> "Graph":
        """Build a graph with vertex labels and edge types.

        An id need be unique only within its table. Address such a vertex as ``("Person", 7)``.

        Parameters
        ----------
        vertices : dict
            Tables with an ``id`` column, by label. The key ``"Post:Message"`` gives two labels.
        edges : dict
            Tables with ``src`` and ``dst``, by (source label, type, destination label).
        directed, missing, defaults, drop_empty
            As in `from_tables`.

        Examples
        --------
        >>> g = gx.Graph.from_typed_tables(
        ...     vertices={"Person": {"id": [1, 2]}, "City": {"id": [1]}},
        ...     edges={("Person", "LIVES_IN", "City"): {"src": [2], "dst": [1]}},
        ... )
        >>> g.neighbors(("Person", 2)).tolist()
        [('City', 1)]
        """
        rules = building.Rules(directed, missing, defaults or {}, drop_empty)
        return Graph(building.from_typed_tables(vertices, edges, rules))

    @staticmethod
    def from_scipy(
        matrix: Any,
        *,
        directed: bool = True,
        keep_zeros: bool = True,
        bipartite: tuple[str, str] | None = None,
    ) -> "Graph":
        """Build a graph from an adjacency matrix. Ids are row numbers, and entries are weights.

        Parameters
        ----------
        matrix : sparse array or array_like
            Each stored entry is an edge, so repeated COO entries are parallel edges. A boolean
            matrix gives an unweighted graph.
        directed : bool
            If false, the matrix must be symmetric and each pair is read once.
        keep_zeros : bool
            Whether a stored zero is an edge of weight 0. ``info["stored_zeros"]`` counts them.
        bipartite : (str, str), optional
            Labels for the rows and the columns, which are then different vertices.

        Examples
        --------
        >>> gx.Graph.from_scipy([[0, 3], [3, 0]], directed=False).edges.rows()
        [(0, 1, 3)]
        """
        return Graph(*matrices.from_matrix(matrix, directed, keep_zeros, bipartite))

    def to_scipy(self, *, weight: WeightLike = AUTO, parallel: str | None = None) -> "csr_array":
        """Give the adjacency matrix, in vertex order and with sorted rows.

        An undirected graph gives a symmetric matrix, with a loop's weight once on the diagonal.

        Parameters
        ----------
        weight : str, array_like, expression or None
            By default the ``weight`` column. Without weights an entry counts its edges.
        parallel : {"sum", "min", "max"}, optional
            How to combine parallel edges. Required if they exist and have weights.

        Examples
        --------
        >>> g = gx.Graph.from_edges([0, 0], [1, 1], weight=[3, 5])
        >>> g.to_scipy(parallel="min").toarray().tolist()
        [[0.0, 3.0], [0.0, 0.0]]
        """
        return matrices.to_matrix(self.parts, resolve_weights(self, weight), parallel)

    @property
    def num_vertices(self) -> int:
        """How many vertices there are."""
        return self.topology.num_vertices

    @property
    def num_edges(self) -> int:
        """How many edges there are. An undirected edge counts once."""
        return self.topology.num_edges

    @property
    def directed(self) -> bool:
        """Whether edges have a direction."""
        return self.topology.directed

    @property
    def ids(self) -> Array:
        """The ids, as a read-only NumPy array in vertex order."""
        return self.index.array

    @property
    def csr(self) -> Adjacency:
        """The out-edges of each vertex, as ``indptr``, ``indices`` and ``edge_ids``."""
        return self.topology.outgoing

    @property
    def csc(self) -> Adjacency:
        """The in-edges of each vertex. In an undirected graph this is `csr`."""
        return self.topology.incoming

    @property
    def vertex_columns(self) -> list[str]:
        """The names of the vertex properties."""
        return self.vertex_properties.names

    @property
    def edge_columns(self) -> list[str]:
        """The names of the edge properties."""
        return self.edge_properties.names

    @property
    def vertices(self) -> pl.DataFrame:
        """The vertex table: ``id`` and the properties, after ``label`` if there are labels.

        Examples
        --------
        >>> gx.Graph.from_edges([2], [1]).with_vertex_columns(size=[5, 6]).vertices.rows()
        [(1, 5), (2, 6)]
        """
        return keyed(self.index.frame(), self.vertex_properties.frame())

    @property
    def edges(self) -> pl.DataFrame:
        """The edge table, in input order: ``src``, ``dst`` and the properties.

        With labels and types it also has ``src_label``, ``dst_label`` and ``type``.

        Examples
        --------
        >>> gx.Graph.from_edges([2, 1], [1, 1], weight=[0.5, 2.0]).edges.rows()
        [(2, 1, 0.5), (1, 1, 2.0)]
        """
        return keyed(self.parts.edge_keys(), self.edge_properties.frame())

    @property
    def triplets(self) -> pl.DataFrame:
        """The edge table with the properties of both ends, named as ``src.age`` and ``dst.age``.

        Examples
        --------
        >>> g = gx.Graph.from_edges(["a"], ["b"]).with_vertex_columns(age=[30, 40])
        >>> g.triplets.to_dicts()
        [{'src': 'a', 'dst': 'b', 'src.age': 30, 'dst.age': 40}]
        """
        return keyed(self.edges, annotating.end_columns(self, None))

    @property
    def vertex_tables(self) -> dict[str, pl.DataFrame]:
        """Each vertex table by its labels, with only its own columns in their own types.

        Examples
        --------
        >>> g = gx.Graph.from_tables({"src": ["ann"], "dst": [7]}, bipartite=("User", "Song"))
        >>> g.vertex_tables["Song"].rows()
        [(7,)]
        """
        tables = zip(self.index.labels, self.index.ids, self.vertex_properties.tables, strict=True)
        return {":".join(key): beside(ids.series.to_frame(), own) for key, ids, own in tables}

    @property
    def schema(self) -> Schema:
        """The labels, the types and their properties. It prints as Graph DDL.

        Examples
        --------
        >>> gx.Graph.from_tables({"src": ["ann"], "dst": [7]}, bipartite=("User", "Song")).schema
        CREATE GRAPH TYPE graph (
          User (id STRING),
          Song (id INTEGER),
          _edge,
          (User),
          (Song),
          (User)-[_edge]->(Song)
        )
        """
        return schema_of(self.parts)

    per_vertex = annotating.per_vertex
    vertex_numbers = annotating.vertex_numbers
    per_edge = annotating.per_edge
    with_vertex_columns = annotating.with_vertex_columns
    with_edge_columns = annotating.with_edge_columns
    drop_columns = annotating.drop_columns
    filter_vertices = selecting.filter_vertices
    filter_edges = selecting.filter_edges
    subgraph = selecting.subgraph
    ego = selecting.ego
    remove_vertices = selecting.remove_vertices
    add_vertices = editing.add_vertices
    add_edges = editing.add_edges
    remove_edges = editing.remove_edges
    reverse = directions.reverse
    to_undirected = directions.to_undirected
    to_directed = directions.to_directed
    merge_edges = merging.merge_edges
    simplify = merging.simplify
    contract = merging.contract
    project = projecting.project
    union = sets.union
    intersection = sets.intersection
    difference = sets.difference
    mask = sets.mask
    join_vertices = joining.join_vertices
    join_edges = joining.join_edges
    degrees = neighborhoods.degrees
    neighbors = neighborhoods.neighbors
    reduce_neighbors = neighborhoods.reduce_neighbors
    reduce_edges = neighborhoods.reduce_edges
    collect_neighbors = neighborhoods.collect_neighbors
    group_neighbors = neighborhoods.group_neighbors
    neighborhoods = neighborhoods.neighborhoods

    def __contains__(self, vertex: Key) -> bool:
        return bool(self.index.matches(vertex))

    def __repr__(self) -> str:
        return f"<Graph: {self.parts.describe()}>"

    def _repr_html_(self) -> str:
        n, m, src, dst = self.num_vertices, self.num_edges, self.topology.src, self.topology.dst
        ids = self.index.frame(np.arange(min(n, ROWS_SHOWN)))
        ends = self.index.pairs(src[:ROWS_SHOWN], dst[:ROWS_SHOWN])
        vertices = keyed(ids, self.vertex_properties.frame().head(ROWS_SHOWN))
        edges = keyed(ends, self.edge_properties.frame().head(ROWS_SHOWN))
        outline = f"Graph: {self.parts.describe()}"
        return html_table(outline, vertices, n) + html_table("Edges", edges, m)


def require_graph(graph: object, what: str = "this") -> Graph:
    """Refuse anything but a local `Graph`."""
    if not isinstance(graph, Graph):
        refuse_partitioned(graph, what)
        kind = f"{type(graph).__module__}.{type(graph).__name__}".removeprefix("builtins.")
        raise InputTypeError(
            f"{what} needs a graphcore Graph, not {kind}; "
            "build one with gx.read or gx.Graph.from_edges, from_tables or from_scipy"
        )
    return graph
