"""DIMACS: a problem line, and a line for each arc (``a``) or edge (``e``)."""

import numpy as np
import polars as pl

from graphcore.graph.graph import Graph
from graphcore.graph.tables import frame_of
from graphcore.io import holding
from graphcore.io.assembling import graph_by_positions, note_of, one_direction, read_note, spread
from graphcore.io.holding import Holds
from graphcore.io.inputs import Input
from graphcore.io.limits import check_claimed_vertices
from graphcore.io.lines import Lines, write_lines
from graphcore.io.outputs import Output
from graphcore.io.registry import Format

_PROBLEM = r"^p +\w+ +\d{1,18} +\d{1,18}$"
# The names of the numbers after the ends, by their count.
_COLUMNS = {0: (), 1: ("weight",), 3: ("low", "capacity", "weight")}


def read(inputs: list[Input], *, directed: bool | None = None, encoding: str = "utf-8") -> Graph:
    """Read ids from 1 or, without a problem line, the ids as they are."""
    lines, comments = Lines.of(inputs, encoding).split_comments("c")
    kinds = lines.text.str.head(2)
    is_link = (kinds == "a ") | (kinds == "e ")
    others = lines.where(~is_link)
    others.require(others.text.str.contains(f"{_PROBLEM}|^n "), "this is no line of DIMACS")
    problem, words = others.where(others.text.str.starts_with("p")), lines.where(is_link).words()
    problem.require(np.arange(len(problem)) == 0, "this is a second problem")
    width = int(words.counts[0]) - 3 if len(words.lines) else 0
    words.lines.require(
        (words.counts == width + 3) & (width in _COLUMNS),
        "the line has too few or too many numbers",
    )
    values = {name: words.numbers(words.column(3 + i)) for i, name in enumerate(_COLUMNS[width])}
    arcs = (kinds.filter(is_link) == "a ").to_numpy()
    if not len(problem):
        others.require(np.zeros(len(others)), "the problem line is missing")
        ends = {name: words.integers(words.column(i)) for i, name in ((1, "src"), (2, "dst"))}
        edges, directed = one_direction(
            pl.DataFrame(ends | values), arcs if len(arcs) else True, directed
        )
        return Graph.from_tables(edges, directed=directed)
    kind, (n, m) = problem.text[0].split()[1], map(int, problem.text[0].split()[2:])
    check_claimed_vertices(n, len(lines))
    # Some files of edges count each one twice.
    if len(arcs) != m and (arcs.any() or m not in (2 * len(arcs), len(arcs) / 2)):
        problem.refuse(0, f"the file has {len(arcs):,} edges, not {m:,}")
    ends = {name: words.positions(words.column(i), n) for i, name in ((1, "src"), (2, "dst"))}
    declared = arcs if len(arcs) else kind not in ("edge", "col")
    edges, directed = one_direction(pl.DataFrame(ends | values), declared, directed)
    vertices = _vertex_values(others.where(others.text.str.starts_with("n")), n, kind)
    return graph_by_positions([np.arange(n) + read_note(comments)[0][0]], edges, directed, vertices)


def _vertex_values(lines: Lines, count: int, kind: str) -> pl.DataFrame:
    words = lines.words()
    owners, places = words.positions(words.column(1), count), words.column(2)
    lines.require(owners.is_first_distinct(), "this vertex has had a value")
    values = words.text.gather(places) if kind == "max" else words.numbers(places)
    names = pl.repeat("value", len(lines), eager=True)
    return frame_of(list(spread(owners.to_numpy(), names, values, count).values()), count)


def write(graph: Graph, output: Output) -> None:
    """Write a problem of shortest paths or, if undirected, of edges. An arc weighs 1 by default."""
    kind, mark = ("sp", "a ") if graph.directed else ("edge", "e ")
    ends = pl.DataFrame({"src": graph.topology.src + 1, "dst": graph.topology.dst + 1})
    edges = ends.hstack(graph.edge_properties.frame().get_columns())
    weight = [" ", pl.col("weight")] if graph.edge_columns else [" 1"] * graph.directed
    with output.open() as file:
        file.write(
            f"{note_of(graph, 'c')}p {kind} {graph.num_vertices} {graph.num_edges}\n".encode()
        )
        write_lines(file, edges, mark, pl.col("src"), " ", pl.col("dst"), *weight)


FORMATS = {"dimacs": Format(read, write, Holds(holding.consecutive, edge_column=holding.weights))}
