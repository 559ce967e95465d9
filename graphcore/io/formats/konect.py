"""KONECT: an edge list under a line for its kind and, perhaps, one for its counts."""

import re
from typing import Any

import numpy as np
import polars as pl

from graphcore.errors import InputError
from graphcore.graph.graph import Graph
from graphcore.io import holding
from graphcore.io.assembling import graph_by_positions, note_of, read_note
from graphcore.io.formats import tables
from graphcore.io.holding import Holds
from graphcore.io.inputs import Input
from graphcore.io.limits import check_claimed_vertices
from graphcore.io.outputs import Output
from graphcore.io.registry import Format
from graphcore.io.tables import write_csv

_COUNTS = re.compile(r"%\s*(\d{1,18})\s+(\d{1,18})\s+(\d{1,18})\s*")


def read(inputs: list[Input], **options: Any) -> Graph:
    """Read it as an edge list. The counts add the vertices without edges."""
    top = inputs[0].start.decode(errors="replace").splitlines()[:4]
    firsts, sides = read_note(top)
    options.setdefault("bipartite", sides)
    graph = tables.read("edges", inputs, **options)
    counts = _COUNTS.fullmatch("".join(top[1:2]))
    if counts is None or options.keys() & {"vertices", "drop_empty", "src", "dst"}:
        return graph
    m, *sizes = map(int, counts.groups())
    if graph.num_edges < m:
        raise InputError(f"it has {graph.num_edges:,} edges, but its second line claims {m:,}")
    own, sizes = graph.index.ids, sizes if len(graph.index.ids) > 1 else [max(sizes)]
    for ids, size in zip(own, sizes, strict=True):
        check_claimed_vertices(size, inputs[0].size + 2 * graph.num_edges)
        if len(ids) and (ids.is_text or ids.array[0] < 1 or ids.array[-1] > size):
            return graph
    positions = np.concatenate(
        [np.asarray(ids.array, np.int64) - 1 + i * sizes[0] for i, ids in enumerate(own)]
    )
    ends = pl.DataFrame(
        {"src": positions[graph.topology.src], "dst": positions[graph.topology.dst]}
    )
    edges = ends.hstack(graph.edge_properties.frame().get_columns())
    numbers = [np.arange(size) + first for size, first in zip(sizes, firsts, strict=False)]
    whole = graph_by_positions(
        numbers, edges, graph.directed, sides=[":".join(key) for key in graph.index.labels]
    )
    whole.info = graph.info
    return whole


def write(graph: Graph, output: Output) -> None:
    """Write ids from 1. Times need weights before them, which are then 1."""
    sizes = [len(ids) for ids in graph.index.ids]
    kind = "bip" if len(sizes) > 1 else "asym" if graph.directed else "sym"
    dst = graph.topology.dst + 1 - sizes[0] * (len(sizes) > 1)
    edges = pl.DataFrame({"src": graph.topology.src + 1, "dst": dst})
    edges = edges.with_columns(weight=1) if graph.edge_columns else edges
    edges = edges.with_columns(graph.edge_properties.frame().get_columns())
    several = holding.has_parallel_edges(graph)
    if graph.edge_columns:
        weights = "multiweighted" if several else "weighted"
    else:
        weights = "positive" if several else "unweighted"
    top = f"% {kind} {weights}\n% {graph.num_edges} {sizes[0]} {sizes[-1]}\n{note_of(graph, '%')}"
    with output.open() as file:
        file.write(top.encode())
        write_csv(edges, file, " ", header=False)


def _edge_column(column: pl.Series) -> bool:
    return column.name in ("weight", "time") and holding.numbers(column)


FORMATS = {
    "konect": Format(
        read, write, Holds(holding.consecutive, edge_column=_edge_column, sides=(False,))
    )
}
