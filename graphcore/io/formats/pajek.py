"""Pajek: numbered vertices with labels, and then sections of arcs, edges, lists or a matrix."""

import itertools
import re
from collections.abc import Sequence
from typing import IO

import numpy as np
import polars as pl

from graphcore.errors import InputError
from graphcore.graph.graph import Graph
from graphcore.graph.tables import frame_of, stack
from graphcore.io import holding
from graphcore.io.assembling import (
    SIDES,
    as_ids,
    graph_by_positions,
    note_of,
    one_direction,
    read_note,
    spread,
)
from graphcore.io.cells import typed
from graphcore.io.holding import Holds
from graphcore.io.inputs import Input
from graphcore.io.limits import check_claimed_vertices
from graphcore.io.lines import Lines, Words, as_text, write_lines
from graphcore.io.outputs import Output
from graphcore.io.registry import Format
from graphcore.kernels.arrays import Array

_WORD = r'"[^"]*"|\[[^\]]*\]|[^ ]+'
_COUNTS = re.compile(r"\*vertices +(\d{1,18})(?: +(\d{1,18}))?", re.IGNORECASE)
_RELATION = re.compile(r'\S+ *(?::(\d+)(?: +"([^"]*)")?)?.*')
_SHAPES = ("ellipse", "box", "diamond", "triangle", "cross", "empty", "house", "man", "woman")
_LINKS = {"*arcs": True, "*edges": False, "*arcslist": True, "*edgeslist": False, "*matrix": True}
_OF_VERTICES = ("*partition", "*vector", "*permutation")
# A column for whether each link has a direction, under a name that no file has.
_IS_ARC = "\0arc"
_MAX_SECTIONS = 10_000
_AXES = ("x", "y", "z")
_ENTITIES = {"&": "&amp;", '"': "&quot;", "\n": "&#10;", "\r": "&#13;", "\t": "&#9;"}


def read(
    inputs: list[Input],
    *,
    directed: bool | None = None,
    id: str | None = None,
    encoding: str = "utf-8",
) -> Graph:
    """Labels are the ids if every vertex has its own, unless `id` is ``"number"``."""
    lines, comments = Lines.of(inputs, encoding).split_comments("%")
    starts = lines.text.str.starts_with("*").arg_true().to_list()
    if starts[:1] != [0]:
        raise InputError("it does not start with *Vertices")
    if len(starts) > _MAX_SECTIONS:
        raise InputError("it has too many sections")
    sections = [lines[start:end] for start, end in itertools.pairwise([*starts, len(lines)])]
    counts, columns, links, vector_name = list[int](), dict[str, pl.Series](), [], None
    for section in sections:
        head = section.text[0]
        kind = head.split()[0].lower().partition(":")[0]
        if vector_name is not None and kind == "*vertices":
            values = section[1:].words()
            if len(values.text) == sum(counts):
                columns[vector_name] = values.numbers(np.arange(len(values.text)))
        elif kind == "*vertices" and not counts and (found := _COUNTS.fullmatch(head)):
            n, first = check_claimed_vertices(int(found[1]), len(lines)), int(found[2] or 0)
            section[:1].require([first <= n], "the first mode is larger than both")
            counts, columns = [first, n - first] if found[2] else [n], _vertices(section[1:], n)
        elif kind in _LINKS and counts:
            links.append(_links(kind, section, counts))
        elif kind in _OF_VERTICES:
            vector_name = head[len(kind) :].strip(' "') or kind[1:]
        elif kind != "*network" or counts:
            section.refuse(0, "this section is unknown, out of place or of a second network")
    if not counts:
        raise InputError("it has no *Vertices")
    filled = [table for table in links if table.height] or links[:1]
    edges = stack(filled) if links else pl.DataFrame(schema={"src": int, "dst": int, _IS_ARC: bool})
    declared = (
        edges[_IS_ARC].to_numpy()
        if edges.height
        else not any(own.text[0].lower().startswith("*edges") for own in sections)
    )
    edges = edges.drop(_IS_ARC).with_columns(
        pl.col(name).fill_null(1) for name in edges.columns if name == "weight"
    )
    edges, directed = one_direction(edges, declared, directed)
    return _graph(counts, columns, edges, directed, id, read_note(comments)[1])


def _graph(
    counts: list[int],
    columns: dict[str, pl.Series],
    edges: pl.DataFrame,
    directed: bool,
    id: str | None,
    sides: Sequence[str] | None,
) -> Graph:
    if id not in (None, "label", "number"):
        raise InputError(f"id must be 'label' or 'number', not {id!r}")
    n, labels = sum(counts), columns.get("label")
    if len(counts) > 1 and not ((edges["src"] < counts[0]) != (edges["dst"] < counts[0])).all():
        counts = [n]
    spans = [slice(counts[0]), slice(counts[0], n)][: len(counts)]
    ids = [pl.Series(np.arange(1, n + 1))[span] for span in spans]
    if labels is not None and id != "number" and all(_are_ids(labels[span]) for span in spans):
        ids = [as_ids(labels[span])[0] for span in spans]
        del columns["label"]
    elif id == "label" and n:
        raise InputError("not every vertex has a label of its own; pass id='number'")
    vertices = frame_of([column.alias(name) for name, column in columns.items()], n)
    return graph_by_positions(ids, edges, directed, vertices, sides or SIDES)


def _are_ids(labels: pl.Series) -> bool:
    return (labels != "").fill_null(False).all() and labels.n_unique() == len(labels)


def _words(lines: Lines) -> Words:
    return lines.words(_WORD if lines.text.str.contains(r'["\[]').any() else None)


def _unquoted(text: pl.Series) -> pl.Series:
    bare = text.str.strip_prefix('"').str.strip_suffix('"')
    return bare.str.replace_many(
        {entity: mark for mark, entity in _ENTITIES.items()} | {"&#34;": '"'}
    )


def _vertices(lines: Lines, n: int) -> dict[str, pl.Series]:
    words = _words(lines)
    lines.require(
        lines.text.str.count_matches('"', literal=True) % 2 == 0, "a quotation mark is unclosed"
    )
    owners = words.positions(words.column(0), n)
    lines.require(owners.is_first_distinct(), "this vertex has had a line")
    is_number = words.text.cast(pl.Float64, strict=False).is_not_null().to_numpy()
    shapes = words.text.str.to_lowercase()
    optional = {"label": np.ones_like(is_number), **dict.fromkeys(_AXES, is_number)}
    # Where every shape is the default, they only keep the place.
    name = "shape" if (shapes.is_in(_SHAPES[1:])).any() else ""
    optional[name] = shapes.is_in(_SHAPES).to_numpy()
    columns = _attributes(words, 1, optional, owners.to_numpy(), n)
    return {name: column for name, column in columns.items() if name}


def _attributes(
    words: Words, used: int, optional: dict[str, Array], owners: Array, count: int
) -> dict[str, pl.Series]:
    """Read the words that each line may have in order, and then its names and values."""
    taken, entries = np.full(len(words.lines), used), []
    is_time = words.text.str.starts_with("[").to_numpy()
    for name, fits in (optional | {"time": is_time}).items():
        rows = np.flatnonzero(taken < words.counts)
        rows = rows[fits[words.offsets[rows] + taken[rows]]]
        values = words.text.gather(words.offsets[rows] + taken[rows])
        entries.append(pl.DataFrame({"row": rows, "value": values}).with_columns(name=pl.lit(name)))
        taken[rows] += 1
    words.lines.require((words.counts - taken) % 2 == 0, "an attribute has no value")
    places, rows = words.after(taken)
    named = {
        "row": rows[::2],
        "value": words.text.gather(places[1::2]),
        "name": _unquoted(words.text.gather(places[::2])),
    }
    found = pl.concat([*entries, pl.DataFrame(named)])
    columns = spread(owners[found["row"].to_numpy()], found["name"], found["value"], count)
    for name, column in columns.items():
        if column.dtype == pl.String:
            is_text = name == "label" or column.str.starts_with('"').any()
            columns[name] = (
                _unquoted(column)
                if is_text
                else typed(column, ".", "", numeric=name == "weight", day_first=True)
            )
    return columns


def _links(kind: str, section: Lines, counts: list[int]) -> pl.DataFrame:
    words, n = _words(section[1:]), sum(counts)
    if kind == "*matrix":
        height, width = counts[0], counts[-1]
        if len(words.text) != height * width:
            section.refuse(0, f"the matrix has {len(words.text):,} numbers, not {height * width:,}")
        values = words.numbers(np.arange(len(words.text)))
        src, dst = np.divmod((values != 0).arg_true().to_numpy().astype(np.int64), max(width, 1))
        edges = pl.DataFrame(
            {"src": src, "dst": dst + n - width, "weight": values.filter(values != 0)}
        )
    elif kind.endswith("list"):
        places, rows = words.after(1)
        src_of_row = words.positions(words.column(0), n)
        edges = pl.DataFrame({"src": src_of_row.gather(rows), "dst": words.positions(places, n)})
    else:
        edges = pl.DataFrame(
            {"src": words.positions(words.column(0), n), "dst": words.positions(words.column(1), n)}
        )
        if (words.counts == 3).all():
            edges = (
                edges.with_columns(weight=words.numbers(words.column(2))) if edges.height else edges
            )
        elif (words.counts > 2).any():
            is_number = words.text.cast(pl.Float64, strict=False).is_not_null().to_numpy()
            columns = _attributes(
                words, 2, {"weight": is_number}, np.arange(edges.height), edges.height
            )
            edges = edges.hstack(
                [c.alias(name + "_" * (name in edges.columns)) for name, c in columns.items()]
            )
    relation = _RELATION.fullmatch(section.text[0])
    if relation and relation[1]:
        edges = edges.with_columns(relation=pl.lit(relation[2] or relation[1]))
    return edges.with_columns(pl.lit(_LINKS[kind]).alias(_IS_ARC))


def _quoted(column: pl.Series) -> pl.Series:
    return ('"' + as_text(column).str.replace_many(_ENTITIES) + '"').alias(column.name)


def _write_section(file: IO[bytes], head: str, bare: list[pl.Series], named: pl.DataFrame) -> None:
    """Write a line for each row: the values that go by position, and then names and values."""
    cells = [bare[0], *(" " + column.cast(pl.String) for column in bare[1:])]
    for column in named:
        is_word = column.dtype.is_numeric() or column.dtype == pl.Boolean
        cells.append(f" {column.name} " + (column.cast(pl.String) if is_word else _quoted(column)))
    file.write(f"{head}\n".encode())
    write_lines(file, pl.DataFrame({str(i): own for i, own in enumerate(cells)}), pl.all())


def write(graph: Graph, output: Output) -> None:
    """Write the ids as labels, and columns other than coordinates and weights by name."""
    vertices = graph.vertex_properties.frame()
    edges = graph.edge_properties.frame()
    n = graph.num_vertices
    axes = [axis for axis in _AXES if axis in vertices and holding.numbers(vertices[axis])]
    axes = axes if axes[:2] == ["x", "y"] else []
    labels = _quoted(pl.concat([ids.series.cast(pl.String) for ids in graph.index.ids]))
    # The first word after the coordinates is always read as a shape.
    shape = [pl.repeat(_SHAPES[0], n, eager=True)] * (vertices.width > len(axes))
    places = [
        pl.int_range(1, n + 1, eager=True),
        labels,
        *(vertices[axis] for axis in axes),
        *shape,
    ]
    top = f"*Vertices {n}"
    if len(graph.index.ids) > 1:
        top = f"{note_of(graph, '%')}{top} {graph.index.offsets[1]}"
    ends = [pl.Series(end + 1) for end in (graph.topology.src, graph.topology.dst)]
    weights = [column for column in edges if column.name == "weight"]
    with output.open() as file:
        _write_section(file, top, places, vertices.drop(axes))
        _write_section(
            file,
            "*Arcs" if graph.directed else "*Edges",
            ends + weights,
            edges.drop("weight", strict=False),
        )


def _column(column: pl.Series) -> bool:
    name = column.name.lower()
    is_word = re.fullmatch(r"[a-z_]\w*", name, re.ASCII) and name not in (
        *_SHAPES,
        "nan",
        "inf",
        "infinity",
    )
    return bool(is_word) and holding.plain(column)


def _vertex_column(column: pl.Series) -> bool:
    return column.name != "label" and _column(column)


def _edge_column(column: pl.Series) -> bool:
    return holding.weights(column) if column.name == "weight" else _column(column)


FORMATS = {
    "pajek": Format(
        read, write, Holds(holding.anything, _vertex_column, _edge_column, sides=(True, False))
    )
}
