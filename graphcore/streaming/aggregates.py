"""Totals over a window's edges, for each vertex or each pair, as columns of its graph."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from graphcore.arguments import one_of
from graphcore.errors import InputError
from graphcore.graph.graph import Graph
from graphcore.graph.operators.annotating import edge_column
from graphcore.kernels.pairs import group_pairs

_SCOPES = ("out", "in", "both", "pair")
_COUNTS, _REDUCTIONS = ("count", "distinct"), ("sum", "mean", "min", "max")


class Aggregate(NamedTuple):
    """What to total for whom, and from which column or expression."""

    scope: str
    how: str
    values: Any = None


def check_aggregates(aggregates: Mapping[str, tuple[Any, ...]] | None) -> dict[str, Aggregate]:
    """Read ``aggregate=``."""
    checked = {}
    for name, given in (aggregates or {}).items():
        counting = isinstance(given, tuple | list) and len(given) == 2 and given[1] in _COUNTS
        if not counting and not (isinstance(given, tuple | list) and len(given) == 3):
            raise InputError(
                f"the aggregate {name!r} must be such as ('out', 'sum', 'amount') or ('in', "
                f"'count'), not {given!r}"
            )
        own = checked[name] = Aggregate(*given)
        one_of(f"the rule of {name!r}", own.how, _COUNTS if counting else _REDUCTIONS)
        one_of(
            f"the scope of {name!r}", own.scope, _SCOPES[:-1] if own.how == "distinct" else _SCOPES
        )
    return checked


def with_aggregates(graph: Graph, aggregates: Mapping[str, Aggregate]) -> Graph:
    """Add the columns. A pair's total stands on each of its edges."""
    pairs = {
        name: _for_pairs(graph, own) for name, own in aggregates.items() if own.scope == "pair"
    }
    vertices = {
        name: _for_vertices(graph, own) for name, own in aggregates.items() if own.scope != "pair"
    }
    return graph.with_vertex_columns(**vertices).with_edge_columns(**pairs) if aggregates else graph


def _for_vertices(graph: Graph, own: Aggregate) -> Any:
    if own.how == "count":
        return graph.degrees(own.scope)
    if own.how == "distinct":
        links = graph.drop_columns(edges=graph.edge_columns)
        links = (links.to_undirected() if own.scope == "both" else links).merge_edges()
        # A loop has both its ends at one counterparty.
        loops = links.topology.src[links.topology.src == links.topology.dst]
        return links.degrees(own.scope) - np.bincount(loops, minlength=graph.num_vertices) * (
            not links.directed
        )
    totals = graph.reduce_edges(
        own.values, own.how, direction=own.scope, default=0 if own.how == "sum" else None
    )
    return totals.to_frame()[:, -1]


def _for_pairs(graph: Graph, own: Aggregate) -> Any:
    order = group_pairs(graph.topology.src, graph.topology.dst, graph.num_vertices, graph.directed)
    sizes, pair_of = np.diff(order.bounds), np.empty(graph.num_edges, np.int64)
    pair_of[order.edges] = np.repeat(np.arange(len(sizes)), sizes)
    if own.how == "count":
        return sizes[pair_of]
    table = pl.DataFrame({"values": edge_column(graph, own.values, "values"), "pair": pair_of})
    return table.select(getattr(pl.col("values"), own.how)().over("pair")).to_series()
