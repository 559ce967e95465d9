"""Checking vertex and edge tables before, or after, they become a graph."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from graphcore.errors import InputError, InputTypeError
from graphcore.graph.graph import Graph
from graphcore.graph.ids import is_blank
from graphcore.graph.operators.selecting import as_mask
from graphcore.graph.tables import TableLike, as_frame, require_column
from graphcore.kernels.hashing import MISSING


class Validation(NamedTuple):
    """The rows at fault, by the name of each check that failed. It is true if there are none."""

    problems: dict[str, pl.DataFrame]

    def __bool__(self) -> bool:
        return not self.problems

    def __repr__(self) -> str:
        lines = [
            f"{name}: {rows.height:,} rows, such as {rows.row(0)}"
            if rows.height
            else f"{name}: failed"
            for name, rows in self.problems.items()
        ]
        return "\n".join(lines) or "valid"


def validate(
    edges: Graph | TableLike,
    vertices: TableLike = None,
    *,
    src: str = "src",
    dst: str = "dst",
    id: str = "id",
    vertex_checks: Mapping[str, Any] | None = None,
    edge_checks: Mapping[str, Any] | None = None,
    checks: Mapping[str, Callable[[Graph], Any]] | None = None,
) -> Validation:
    """Report every problem in some tables, or run your own checks on a graph.

    Tables are checked for "empty ids", "duplicate ids", "empty endpoints" and "dangling edges",
    whose endpoints the vertex table lacks. A `Graph` cannot have these. Your own checks see the
    graph that is left without such rows.

    Parameters
    ----------
    edges : table or Graph
    vertices : table, optional
    src, dst, id : str
        The columns that hold the ids.
    vertex_checks, edge_checks : dict, optional
        By name, expressions or masks that must be true for every vertex, or every triplet.
    checks : dict, optional
        By name, functions of the graph that give true or false, or a table of rows at fault.

    Returns
    -------
    Validation
        True if all is well. ``problems`` has the rows at fault, by check.

    Examples
    --------
    >>> edges = {"src": [1, 1], "dst": [2, 9], "cost": [-1, 4]}
    >>> gx.validate(edges, {"id": [1, 2]}, edge_checks={"cost": pl.col("cost") >= 0})
    dangling edges: 1 rows, such as (1, 9, 4)
    cost: 1 rows, such as (1, 2, -1)
    """
    problems: dict[str, pl.DataFrame] = {}
    graph = (
        edges if isinstance(edges, Graph) else _sound_part(edges, vertices, src, dst, id, problems)
    )
    names = [*problems, *(vertex_checks or ()), *(edge_checks or ()), *(checks or ())]
    if len(set(names)) < len(names):
        raise InputError("two checks have the same name")
    for name, condition in (vertex_checks or {}).items():
        problems[name] = graph.vertices.filter(~as_mask(graph.per_vertex(condition, name)))
    for name, condition in (edge_checks or {}).items():
        problems[name] = graph.edges.filter(~as_mask(graph.per_edge(condition, name)))
    problems = {name: rows for name, rows in problems.items() if rows.height}
    for name, check in (checks or {}).items():
        outcome = check(graph)
        if not isinstance(outcome, bool | np.bool_ | pl.DataFrame):
            raise InputTypeError(f"the check {name!r} must give true, false or a Polars frame")
        if outcome.height if isinstance(outcome, pl.DataFrame) else not outcome:
            problems[name] = outcome if isinstance(outcome, pl.DataFrame) else pl.DataFrame()
    return Validation(problems)


def _sound_part(
    edges: TableLike,
    vertices: TableLike,
    src: str,
    dst: str,
    id: str,
    problems: dict[str, pl.DataFrame],
) -> Graph:
    """Record what is wrong with the tables, and build a graph of the rest."""
    edges = as_frame(edges, "edges")
    ends = [edges[require_column(edges.columns, name, "the edges")] for name in (src, dst)]
    blank = is_blank(ends[0]) | is_blank(ends[1])
    problems["empty endpoints"], edges = _parted(edges, blank)
    if vertices is None:
        return Graph.from_tables(edges, src=src, dst=dst)
    vertices = as_frame(vertices, "vertices")
    blank = is_blank(vertices[require_column(vertices.columns, id, "the vertices")])
    problems["empty ids"], vertices = _parted(vertices, blank)
    problems["duplicate ids"] = vertices.filter(vertices[id].is_duplicated())
    vertices = vertices.filter(vertices[id].is_first_distinct())
    graph = Graph.from_tables(edges, vertices, src=src, dst=dst, id=id, missing="drop")
    unknown = [graph.index.find_rows(edges[name], None) == MISSING for name in (src, dst)]
    problems["dangling edges"] = edges.filter(unknown[0] | unknown[1])
    return graph


def _parted(table: pl.DataFrame, marks: pl.Series) -> tuple[pl.DataFrame, pl.DataFrame]:
    return (table.filter(marks), table.filter(~marks)) if marks.any() else (table.clear(), table)
