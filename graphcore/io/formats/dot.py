"""Graphviz's DOT, for drawing. Every name and value is quoted."""

from typing import Any

import polars as pl

from graphcore.graph.graph import Graph
from graphcore.io.holding import Holds, plain_without
from graphcore.io.lines import as_text, write_lines
from graphcore.io.outputs import Output
from graphcore.io.registry import Format


def _quoted(column: pl.Series) -> pl.Series:
    marks = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r"}
    return ('"' + as_text(column).str.replace_many(marks) + '"').alias(column.name)


def write(graph: Graph, output: Output) -> None:
    """Write each column as an attribute."""
    kind, link = ("digraph", " -> ") if graph.directed else ("graph", " -- ")
    heads: list[list[Any]] = [[pl.nth(0)], [pl.nth(0), link, pl.nth(1)]]
    with output.open() as file:
        file.write(f"{kind} {{\n".encode())
        for table, head, first in zip((graph.vertices, graph.edges), heads, (1, 2), strict=True):
            names = _quoted(pl.Series(table.columns))
            pairs = [f"{names[i]}=" + pl.nth(i) + " " for i in range(first, table.width)]
            quoted = pl.DataFrame([_quoted(column) for column in table])
            tail: list[Any] = [" [", *pairs, "]"] if pairs else []
            write_lines(file, quoted, "  ", *head, *tail, ";")
        file.write(b"}\n")


_FITS = plain_without(r"\x00")
FORMATS = {"dot": Format(None, write, Holds(_FITS, _FITS, _FITS))}
