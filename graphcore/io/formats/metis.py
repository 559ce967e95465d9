"""METIS: a line of counts, and then a line of neighbours for each vertex."""

import numpy as np
import polars as pl

from graphcore.errors import InputError
from graphcore.graph.graph import Graph
from graphcore.graph.tables import frame_of
from graphcore.io import holding
from graphcore.io.assembling import graph_by_positions, is_symmetric, note_of, read_note
from graphcore.io.holding import Holds
from graphcore.io.inputs import Input
from graphcore.io.limits import MAX_COLUMNS
from graphcore.io.lines import Lines, joined_by_row, write_lines
from graphcore.io.outputs import Output
from graphcore.io.registry import Format

_HEADER = r"^\d{1,18} +\d{1,18}( +[01]{1,3}( +\d{1,4})?)?$"


def read(inputs: list[Input], *, directed: bool | None = None, encoding: str = "utf-8") -> Graph:
    """Read ids from 1. With as many neighbours as edges, as GAP writes, it is directed."""
    lines, comments = Lines.of(inputs, encoding).split_comments("%", keep_empty=True)
    if not len(filled := (lines.text != "").arg_true()):
        raise InputError("it has no line of counts")
    lines = lines[filled[0] :]
    lines[:1].require(lines.text[:1].str.contains(_HEADER), "these are not the counts of a graph")
    n, m, code, constraints = [*map(int, lines.text[0].split()), 0, 0][:4]
    # An editor may drop the last line, if that is an isolated vertex's.
    if not filled[-1] - filled[0] <= n <= len(lines):
        lines.refuse(0, f"there are {len(lines) - 1:,} lines for {n:,} vertices")
    count = min(constraints or 1, MAX_COLUMNS) * (code // 10 % 10)
    names = ["size"] * (code // 100) + (
        ["weight"] if count == 1 else [f"weight_{i + 1}" for i in range(count)]
    )
    words = lines[1 : n + 1].words()
    vertices = frame_of(
        [words.numbers(words.column(i)).alias(name) for i, name in enumerate(names)], n
    )
    if vertices.height != n:
        lines.refuse(0, "the last vertex has no line")
    places, rows = words.after(len(names))
    step = 1 + code % 10
    words.lines.require((words.counts - len(names)) % step == 0, "a neighbour has no weight")
    edges = pl.DataFrame({"src": rows[::step], "dst": words.positions(places[::step], n)})
    if step > 1:
        edges = edges.with_columns(weight=words.numbers(places[1::2]))
    loops = (edges["src"] == edges["dst"]).sum()
    both_ways = 2 * m in (edges.height, edges.height + loops) and is_symmetric(edges)
    if not both_ways and edges.height != m:
        problem = "some lack their reverse" if edges.height == 2 * m else f"not {2 * m:,}"
        lines.refuse(0, f"the lines have {edges.height:,} neighbours, and {problem}")
    if both_ways and not directed:
        is_loop = pl.col("src") == pl.col("dst")
        # A loop that counts twice is listed twice.
        first = (is_loop.cum_sum() % 2 == 1) | pl.lit(edges.height != 2 * m)
        edges = edges.filter((pl.col("src") < pl.col("dst")) | (is_loop & first))
    ids = np.arange(n) + read_note(comments)[0][0]
    return graph_by_positions(
        [ids], edges, not both_ways if directed is None else directed, vertices
    )


def write(graph: Graph, output: Output) -> None:
    """Write each edge in the lines of both its ends."""
    rows, text = graph.csr, pl.Series(graph.csr.indices + 1).cast(pl.String)
    if graph.edge_columns:
        weights = graph.edge_properties.column("weight").cast(pl.Int64).gather(rows.edge_ids)
        text = text + " " + weights.cast(pl.String)
    lists = joined_by_row(rows.row_of_slots(), text, graph.num_vertices, " ")
    names = sorted(graph.vertex_columns, key=lambda name: (len(name), name))
    count = len(names) - ("size" in names)
    code = f"{'size' in names:d}{count > 0:d}{len(graph.edge_columns)}".lstrip("0")
    top = f"{graph.num_vertices} {graph.num_edges} {code} {count if count > 1 else ''}".strip()
    table = graph.vertices.with_columns(lists.alias("id"))
    with output.open() as file:
        file.write(f"{note_of(graph, '%')}{top}\n".encode())
        values = (pl.format("{} ", pl.col(name).cast(pl.Int64)) for name in names)
        write_lines(file, table, *values, pl.col("id"))


def _whole(column: pl.Series) -> bool:
    return holding.numbers(column) and column.eq_missing(column.cast(pl.Int64, strict=False)).all()


def _vertex_column(column: pl.Series) -> bool:
    name, _, number = column.name.partition("_")
    is_known = column.name in ("size", "weight") or (name == "weight" and number.isdecimal())
    return is_known and _whole(column)


def _edge_column(column: pl.Series) -> bool:
    return column.name == "weight" and _whole(column)


_HOLDS = Holds(
    holding.consecutive, _vertex_column, _edge_column, (False,), loops=False, parallel=False
)
FORMATS = {"metis": Format(read, write, _HOLDS)}
