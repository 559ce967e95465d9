"""Between users' labels, which may be anything, and the codes that kernels use."""

from collections.abc import Set
from typing import Any

import numpy as np
import polars as pl

from graphcore.errors import InputError
from graphcore.graph.graph import Graph
from graphcore.graph.operators.annotating import vertex_column
from graphcore.graph.values import VertexValues
from graphcore.kernels.arrays import Vertices
from graphcore.kernels.numbering import number_ascending, number_by_first_member
from graphcore.kernels.tally import NO_LABEL


def encode_labels(graph: Graph, labels: Any, name: str) -> tuple[pl.Series, Vertices]:
    """Give the distinct labels, ascending, and each vertex's code: `NO_LABEL` for null or NaN."""
    if isinstance(labels, list) and labels and isinstance(labels[0], Set):
        labels = {key: number for number, members in enumerate(labels) for key in members}
    series = vertex_column(graph, labels, name)
    if series.dtype.is_nested() or series.dtype == pl.Object:
        raise InputError(f"{name} needs one label for each vertex, not {series.dtype}")
    if series.dtype.is_signed_integer() and not series.null_count():
        distinct, (codes,) = number_ascending([series.cast(pl.Int64).to_numpy()])
        return pl.Series(distinct), codes
    series = series.fill_nan(None) if series.dtype.is_float() else series
    series = series.cast(pl.Int64) if series.dtype == pl.Null else series
    ranks = series.rank("dense").cast(pl.Int32) - 1
    return series.drop_nulls().unique().sort(), ranks.fill_null(NO_LABEL).to_numpy().copy()


def complete_labels(graph: Graph, labels: Any, name: str) -> tuple[pl.Series, Vertices]:
    """Encode labels that every vertex must have."""
    distinct, codes = encode_labels(graph, labels, name)
    if codes.min(initial=0) == NO_LABEL:
        raise InputError(f"{name} has no label for {graph.index.key(int(codes.argmin()))!r}")
    return distinct, codes


def numbered(labels: Vertices, num_labels: int) -> int:
    """Renumber labels in place from 0, by first member, and count them."""
    return number_by_first_member(labels, np.full(num_labels, NO_LABEL, np.int32))


def as_partition(graph: Graph, labels: Vertices, **info: Any) -> VertexValues:
    """Wrap communities as a result. Their labels must be below the number of vertices."""
    count = numbered(labels, graph.num_vertices)
    return VertexValues.on(graph.index, labels.astype(np.int64), "community", count=count, **info)


def decode_labels(graph: Graph, distinct: pl.Series, codes: Vertices, **info: Any) -> VertexValues:
    """Wrap codes as a result that has the users' own labels."""
    known = pl.Series(codes).set(pl.Series(codes == NO_LABEL), None)
    labels = np.array(distinct.gather(known).to_numpy())
    count = known.drop_nulls().n_unique()
    return VertexValues.on(graph.index, labels, "community", count=count, **info)


def ranks_of_ids(graph: Graph) -> Vertices:
    """Give each vertex a label of its own, in the order of the ids."""
    if len(graph.index.ids) == 1 and not graph.index.ids[0].ascending:
        return (graph.index.ids[0].series.rank("ordinal") - 1).to_numpy().astype(np.int32)
    return np.arange(graph.num_vertices, dtype=np.int32)
