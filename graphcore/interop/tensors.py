"""To and from the arrays of PyTorch Geometric. ``torch.from_numpy`` shares them, uncopied."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from graphcore.errors import InputError, InputTypeError
from graphcore.graph.columns import Properties
from graphcore.graph.graph import Graph, require_graph
from graphcore.graph.tables import require_column
from graphcore.io.assembling import is_symmetric
from graphcore.kernels.arrays import Array


def _features(properties: Properties, names: Sequence[str], what: str) -> Array:
    blocks = []
    for name in [names] if isinstance(names, str) else names:
        column = properties.column(require_column(properties.names, name, what))
        values = column.to_numpy()
        if values.dtype.kind not in "biuf" or column.null_count():
            raise InputTypeError(
                f"the feature {name!r} must be numbers without gaps, not {column.dtype}"
            )
        blocks.append(values.reshape(len(values), int(np.prod(values.shape[1:]))))
    return np.hstack(blocks, dtype=np.float32)


def to_edge_index(
    graph: Graph, *, x: Sequence[str] = (), edge_attr: Sequence[str] = ()
) -> dict[str, Any]:
    """Give the arguments of PyTorch Geometric's ``Data``, as NumPy arrays. Vertices go by position.

    An undirected edge is there in both directions, and a loop once.

    Parameters
    ----------
    graph : Graph
    x, edge_attr : list of str
        The vertex columns and the edge columns to join into matrices of 32-bit floats.

    Returns
    -------
    dict
        ``edge_index`` of shape (2, edges), ``num_nodes``, those two if they were asked for, and
        ``edge_weight`` if there is a column ``weight``.

    Examples
    --------
    >>> gx.to_edge_index(gx.Graph.from_edges(["a"], ["b"], directed=False))["edge_index"].tolist()
    [[0, 1], [1, 0]]
    """
    src, dst = require_graph(graph).topology.src, graph.topology.dst
    m, is_mirrored = graph.num_edges, (src != dst) & (not graph.directed)
    index = np.empty((2, m + np.count_nonzero(is_mirrored)), np.int64)
    for row, (start, end) in zip(index, ((src, dst), (dst, src)), strict=True):
        row[:m], row[m:] = start, end[is_mirrored]

    def of_edges(names: Sequence[str]) -> Array:
        values = _features(graph.edge_properties, names, "the edges")
        return np.concatenate([values, values.compress(is_mirrored, axis=0)])

    data: dict[str, Any] = {"edge_index": index, "num_nodes": graph.num_vertices}
    if x:
        data["x"] = _features(graph.vertex_properties, x, "the vertices")
    if edge_attr:
        data["edge_attr"] = of_edges(edge_attr)
    if "weight" in graph.edge_columns:
        data["edge_weight"] = of_edges(["weight"])[:, 0]
    return data


def _array(values: Any) -> Array:
    return np.asarray(values.detach().cpu() if hasattr(values, "detach") else values)


def from_edge_index(
    edge_index: Any,
    num_nodes: int | None = None,
    *,
    directed: bool = True,
    x: Any = None,
    edge_attr: Any = None,
    edge_weight: Any = None,
) -> Graph:
    """Build a graph from tensors or arrays. Ids are positions, and a matrix becomes one column.

    Parameters
    ----------
    edge_index : array_like
        Of shape (2, edges).
    num_nodes : int, optional
        By default the rows of `x`, or else one more than the largest position.
    directed : bool
        If false, each edge must be there in both directions, and is taken once.
    x, edge_attr, edge_weight : array_like, optional
        They become the columns ``x``, ``edge_attr`` and ``weight``.

    Examples
    --------
    >>> gx.from_edge_index([[0, 1], [1, 0]], 3, directed=False)
    <Graph: undirected, 3 vertices, 1 edge, integer ids>
    """
    index = _array(edge_index)
    if index.ndim != 2 or len(index) != 2 or (index.size and index.dtype.kind not in "iu"):
        raise InputError(
            f"edge_index must be integers of shape (2, edges), not {index.dtype} of {index.shape}"
        )
    if num_nodes is None:
        highest = int(index.max()) if index.size else -1
        num_nodes = highest + 1 if x is None else len(x)
    given = {"weight": edge_weight, "edge_attr": edge_attr}
    columns: Mapping[str, Any] = {k: _array(v) for k, v in given.items() if v is not None}
    graph = Graph.from_edges(
        index[0], index[1], directed=directed, num_vertices=num_nodes, **columns
    )
    if not directed:
        if not is_symmetric(graph.edges):
            raise InputError("some edges lack their reverse, or differ from it; pass directed=True")
        graph = graph.filter_edges(pl.col("src") <= pl.col("dst"))
    return graph if x is None else graph.with_vertex_columns(x=_array(x))
