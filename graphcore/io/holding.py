"""What a format can hold, and what a graph would lose in it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl

from graphcore.graph.columns import Properties
from graphcore.graph.graph import Graph
from graphcore.graph.ids import Ids
from graphcore.graph.index import VertexIndex
from graphcore.graph.parts import Parts
from graphcore.graph.tables import keyed
from graphcore.kernels.pairs import pair_keys

Test = Callable[[pl.Series], bool]


def anything(column: pl.Series) -> bool:
    """Accept every column but one of Python objects."""
    return bool(column.dtype != pl.Object)


def nothing(_: pl.Series) -> bool:
    """Accept no column."""
    return False


def plain(column: pl.Series) -> bool:
    """Accept single values that can be written as text."""
    return not column.dtype.is_nested() and column.dtype not in (pl.Object, pl.Binary)


def plain_without(pattern: str) -> Test:
    """Accept single values, unless a text among them matches."""

    def test(column: pl.Series) -> bool:
        is_text = column.dtype in (pl.String, pl.Categorical, pl.Enum)
        return plain(column) and not (
            is_text and column.cast(pl.String).str.contains(pattern).any()
        )

    return test


def finite(column: pl.Series) -> bool:
    """Accept a column without infinities and NaN."""
    return not column.dtype.is_float() or column.is_finite().all()


def json_values(column: pl.Series) -> bool:
    """Accept what JSON has a way to write."""
    return finite(column) and column.dtype not in (pl.Object, pl.Binary)


def numbers(column: pl.Series) -> bool:
    """Accept numbers without gaps."""
    return column.dtype.is_numeric() and not column.null_count()


def weights(column: pl.Series) -> bool:
    """Accept only the column of weights."""
    return column.name == "weight" and numbers(column)


def integers(ids: pl.Series) -> bool:
    """Accept integer ids."""
    return ids.dtype.is_integer()


def consecutive(ids: pl.Series) -> bool:
    """Accept ids that count up, from any first."""
    return integers(ids) and (ids.cast(pl.Float64).abs() < 2**61).all() and (ids.diff() == 1).all()


def from_zero(ids: pl.Series) -> bool:
    """Accept ids that are row numbers."""
    return consecutive(ids) and ids.first() in (0, None)


class Holds(NamedTuple):
    """What a format can hold: a test for ids and for each column, and the kinds of graph.

    `directions` has the values of ``directed`` that it holds, and `sides` those with which it also
    holds a graph that `is_two_sided`.
    """

    ids: Test = anything
    vertex_column: Test = nothing
    edge_column: Test = nothing
    directions: tuple[bool, ...] = (True, False)
    isolated: bool = True
    loops: bool = True
    parallel: bool = True
    sides: tuple[bool, ...] = ()
    labels: bool = False


EVERYTHING = Holds(anything, anything, anything, labels=True)


def is_two_sided(graph: Graph) -> bool:
    """Tell a graph of two labels and no types, with each edge from the first to the second."""
    if len(graph.index.ids) != 2 or any(graph.edge_types):
        return False
    first = graph.index.offsets[1]
    return bool((graph.topology.src < first).all() and (graph.topology.dst >= first).all())


def has_parallel_edges(graph: Graph) -> bool:
    """Tell whether two edges have the same ends."""
    keys = pair_keys(graph.topology.src, graph.topology.dst, graph.directed)
    return pl.Series(keys).n_unique() < graph.num_edges


def flattened(graph: Graph) -> Graph:
    """Turn labels and types into columns. Where two labels share an id, all become ``Label:id``."""
    if not (graph.index.labelled or any(graph.edge_types)):
        return graph
    vertices, edges = graph.vertices, graph.edge_properties.frame()
    ids = vertices["id"]
    if ids.n_unique() < len(ids):
        ids = vertices["label"] + ":" + ids.cast(pl.String)
    if any(graph.edge_types):
        edges = keyed(graph.parts.type_column().to_frame(), edges)
    index = VertexIndex([Ids(ids if ids.dtype == pl.String else ids.to_numpy())])
    tables = Properties((vertices.drop("id"),)), Properties((edges,))
    return Graph(Parts(index, graph.topology, *tables))


def fitted(graph: Graph, holds: Holds) -> tuple[Graph, list[str]]:
    """Give as much of a graph as a format holds, and name the rest."""
    lost = []
    if not (holds.labels or (graph.directed in holds.sides and is_two_sided(graph))):
        flat = flattened(graph)
        lost += ["labels and types, except as columns"] * (flat is not graph)
        graph = flat
    if graph.directed not in holds.directions:
        lost.append("direction" if graph.directed else "undirected edges, except as two arcs")
        undirected = graph.parts._replace(topology=graph.topology.undirected())
        graph = graph.derived(undirected) if graph.directed else graph.to_directed()
    if not holds.loops and (loops := graph.topology.src == graph.topology.dst).any():
        graph, lost = graph.filter_edges(~loops), [*lost, "loops"]
    if not holds.parallel and has_parallel_edges(graph):
        keys = pl.Series(pair_keys(graph.topology.src, graph.topology.dst, graph.directed))
        graph = graph.filter_edges(keys.is_first_distinct().to_numpy())
        lost.append("parallel edges")
    if not holds.isolated and (count := _count_isolated(graph)):
        lost.append(f"vertices without edges ({count:,})")
    if not all(holds.ids(ids.series) for ids in graph.index.ids if len(ids)):
        numbered = [Ids(np.arange(len(ids)), ascending=True) for ids in graph.index.ids]
        graph = graph.derived(graph.parts._replace(index=VertexIndex(numbered, graph.index.labels)))
        lost.append("these ids, which would become positions")
    vertex, edge = (
        list(dict.fromkeys(c.name for table in own.tables for c in table if not test(c)))
        for own, test in (
            (graph.vertex_properties, holds.vertex_column),
            (graph.edge_properties, holds.edge_column),
        )
    )
    lost += [f"the vertex column {name!r}" for name in vertex]
    lost += [f"the edge column {name!r}" for name in edge]
    return graph.drop_columns(vertices=vertex, edges=edge), lost


def _count_isolated(graph: Graph) -> int:
    touched = np.zeros(graph.num_vertices, bool)
    touched[graph.topology.src] = touched[graph.topology.dst] = True
    return graph.num_vertices - int(touched.sum())
