"""Giraph's lines: ``[id, value, [[target, weight], ...]]`` in, and an id and a value out."""

import sys
from dataclasses import replace
from typing import IO

import numpy as np
import polars as pl

from graphcore.graph.graph import Graph
from graphcore.io import holding
from graphcore.io.assembling import graph_by_ids, is_symmetric
from graphcore.io.holding import Holds
from graphcore.io.inputs import Input
from graphcore.io.lines import Lines, joined_by_row, write_lines
from graphcore.io.outputs import Output
from graphcore.io.registry import Format

_WORD = r" *[\w.+-]+ *"
_ARC = rf" *\[{_WORD},{_WORD}\] *"
_VERTEX = rf"^\[{_WORD},{_WORD}, *\[(?:{_ARC}(?:,{_ARC})*| *)\] *\],?$"
# Giraph's examples take the largest float for infinity.
_LARGEST = sys.float_info.max


def _with_infinity(values: pl.Series) -> pl.Series:
    return values.replace(_LARGEST, np.inf) if values.dtype.is_float() else values


def read(inputs: list[Input], *, directed: bool | None = None, encoding: str = "utf-8") -> Graph:
    """Read arcs with weights, and the vertex column ``value``."""
    lines = Lines.of(inputs, encoding).split_comments("#")[0]
    lines.require(
        lines.text.str.contains(_VERTEX), "this is not [id, value, [[target, weight], ...]]"
    )
    words = replace(lines, text=lines.text.str.replace_many(list("[],"), [" "] * 3)).words()
    words.lines = lines
    ids, (places, rows) = words.text.gather(words.column(0)), words.after(2)
    lines.require(ids.is_first_distinct(), "this vertex has had a line")
    edges = pl.DataFrame(
        {
            "src": ids.gather(rows[::2]),
            "dst": words.text.gather(places[::2]),
            "weight": words.numbers(places[1::2]),
        }
    )
    if directed is False and is_symmetric(edges):
        edges = edges.filter(pl.col("src") <= pl.col("dst"))
    values = _with_infinity(words.numbers(words.column(1))).to_frame("value")
    return graph_by_ids(ids, values, edges["src"], edges["dst"], edges[["weight"]], True, directed)


def _spelled(values: pl.Series) -> pl.Series:
    return (
        values.cast(pl.Float64).clip(-_LARGEST, _LARGEST) if values.dtype.is_float() else values
    ).cast(pl.String)


def write(graph: Graph, output: Output) -> None:
    """Write a line for each vertex. A value is 0 by default, and a weight 1."""
    edges, vertices = graph.edges, graph.vertices
    weight = pl.col("weight") if graph.edge_columns else pl.lit(1)
    arcs = edges.with_columns(arc=pl.format("[{},{}]", "dst", weight))["arc"]
    lists = joined_by_row(graph.topology.src, arcs, graph.num_vertices, ",")
    table = vertices.with_columns(
        value=_spelled(vertices["value"]) if graph.vertex_columns else 0, arcs=lists
    )
    with output.open() as file:
        write_lines(file, table, pl.format("[{},{},[{}]]", "id", "value", "arcs"))


def read_id_values(inputs: list[Input], *, encoding: str = "utf-8") -> Graph:
    """Read a result as a graph without edges, with the vertex column ``value``."""
    words = Lines.of(inputs, encoding).split_comments("#")[0].words()
    words.lines.require(words.counts == 2, "this is not an id and a value")
    ids, values = words.text.gather(words.column(0)), _with_infinity(words.numbers(words.column(1)))
    return graph_by_ids(ids, values.to_frame("value"), ids[:0], ids[:0], pl.DataFrame(), True, None)


def write_id_values(ids: pl.Series, values: pl.Series, file: IO[bytes]) -> None:
    """Write each id, a tab and its value."""
    table = pl.DataFrame({"id": ids, "value": _spelled(values)})
    write_lines(file, table, pl.col("id"), "\t", pl.col("value"))


def _value(column: pl.Series) -> bool:
    return column.name == "value" and holding.numbers(column) and not column.is_nan().any()


def _weight(column: pl.Series) -> bool:
    return holding.weights(column) and holding.finite(column)


FORMATS = {
    "giraph": Format(read, write, Holds(holding.integers, _value, _weight, (True,)), parts=True),
    "giraph-values": Format(read_id_values, None, parts=True),
}
