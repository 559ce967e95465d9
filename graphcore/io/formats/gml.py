"""GML: nested lists of keys and values. They are read as columns, not as a tree."""

import html.entities
import re
from typing import Any

import numpy as np
import polars as pl

from graphcore.errors import InputError
from graphcore.graph.graph import Graph
from graphcore.graph.tables import frame_of, require_column
from graphcore.io import holding
from graphcore.io.assembling import as_ids, graph_by_ids, spread, within_lists
from graphcore.io.holding import Holds
from graphcore.io.inputs import Input
from graphcore.io.limits import check_depth
from graphcore.io.lines import as_text, write_lines
from graphcore.io.outputs import Output
from graphcore.io.registry import Format

_TOKEN = r'"[^"]*"?|[\[\]]|#[^\n]*|[^\s\[\]"]+'
_KEY = r"^[A-Za-z][A-Za-z0-9_]*$"
_ENTITY = re.compile(r"&(?:#(\d{1,7})|#x([0-9a-fA-F]{1,6})|(\w{1,12}));")
_UNSAFE = '[^ -~]|["&]'
# Our key in the graph, for the attribute that holds the ids.
_IDS = "identifier"


def _pairs(text: str) -> pl.DataFrame:
    """Give each key with its value and its depth. A list's value is its opening bracket."""
    tokens = pl.Series([text]).str.extract_all(_TOKEN).explode(empty_as_null=False)
    kept = (~tokens.str.starts_with("#")).arg_true().to_numpy()
    tokens = tokens.gather(kept) if len(kept) < len(tokens) else tokens
    opens, closes = (tokens == "[").to_numpy(), (tokens == "]").to_numpy()
    depths = np.cumsum(opens.view(np.int8) - closes, dtype=np.int32)
    places = np.flatnonzero(~closes)
    check_depth(depths.max(initial=0))

    def refuse(place: int, problem: str) -> InputError:
        found = re.finditer(_TOKEN, text)
        start = next(own.start() for i, own in enumerate(found) if i == kept[place])
        return InputError(
            f"line {text.count(chr(10), 0, start) + 1}: {tokens[int(place)]!r:.40} {problem}"
        )

    keys, values = tokens.gather(places[::2]), tokens.gather(places[1::2])
    follows = np.append(places[1::2], -1)[: len(keys)] == places[::2] + 1
    distinct = keys.unique()
    wrong = keys.is_in(
        distinct.filter(~distinct.str.contains(r"^[A-Za-z_][\w.-]*$")).implode()
    ).to_numpy()
    if (wrong | ~follows).any():
        row = int((wrong | ~follows).argmax())
        raise refuse(places[2 * row], "is no key" if wrong[row] else "has no value")
    if (depths < 0).any():
        raise refuse(int((depths < 0).argmax()), "closes nothing")
    if depths[-1:].any() or (len(tokens) and tokens[-1].count('"') == 1):
        raise refuse(len(tokens) - 1, "is the last word, so the file is cut short")
    return pl.DataFrame({"key": keys, "value": values, "depth": depths[places[::2]]})


def _with_paths(pairs: pl.DataFrame) -> pl.DataFrame:
    """Name the keys within an item's lists as ``graphics.x``, and drop the lists themselves."""
    key, depth = pl.col("key"), pl.col("depth")
    for level in range(3, int(pairs["depth"].to_numpy().max(initial=0)) + 1):
        parent = pl.when(depth == level - 1).then(key).forward_fill()
        pairs = pairs.with_columns(
            key=pl.when(depth == level).then(parent + "." + key).otherwise(key)
        )
    return pairs.filter(pl.col("value") != "[")


def _character(entity: re.Match[str]) -> str:
    decimal, hexadecimal, name = entity.groups()
    code = (
        html.entities.name2codepoint.get(name, -1)
        if name
        else int(decimal or hexadecimal, 10 if decimal else 16)
    )
    return chr(code) if 0 <= code < 0xD800 or 0xE000 <= code < 0x110000 else entity[0]


def _typed(column: pl.Series) -> pl.Series:
    if isinstance(column.dtype, pl.List):
        return within_lists(column, _typed)
    for dtype in (pl.Int64, pl.UInt64, pl.Float64):
        if (numbers := column.cast(dtype, strict=False)).null_count() == column.null_count():
            return numbers
    text = column.str.strip_prefix('"').str.strip_suffix('"')
    marked = text.filter(text.str.contains("&", literal=True)).unique()
    return (
        text.replace(marked, [_ENTITY.sub(_character, own) for own in marked])
        if len(marked)
        else text
    )


def _items(pairs: pl.DataFrame, kind: str) -> dict[str, pl.Series]:
    starts = (pl.col("depth") == 1) & (pl.col("key") == kind) & (pl.col("value") == "[")
    inside = pl.when(pl.col("depth") <= 1).then(starts).forward_fill() & (pl.col("depth") > 1)
    count = pairs.select(starts.sum()).item()
    own = _with_paths(pairs.with_columns(owner=starts.cum_sum().cast(pl.Int64) - 1).filter(inside))
    columns = spread(own["owner"].to_numpy(), own["key"], own["value"], count)
    for name in ("id",) if kind == "node" else ("source", "target"):
        column = columns.setdefault(name, pl.Series(name, dtype=pl.String).clear(count))
        if column.null_count() or column.dtype != pl.String:
            raise InputError(f"each {kind} needs one {name}")
    return {name: _typed(column) for name, column in columns.items()}


def read(
    inputs: list[Input],
    *,
    directed: bool | None = None,
    id: str | None = None,
    encoding: str = "utf-8",
) -> Graph:
    """Labels are the ids if every vertex has its own, unless `id` names another attribute."""
    pairs = _pairs(inputs[0].text(encoding))
    is_graph = (pl.col("key") == "graph") & (pl.col("value") == "[")
    if pairs.filter((pl.col("depth") == 0) & is_graph).height != 1:
        raise InputError("it must hold one graph")
    pairs = pairs.filter(pl.when(pl.col("depth") == 0).then(is_graph).forward_fill())
    own = pairs.filter((pl.col("depth") == 1) & (pl.col("value") != "[")).head(1000)
    facts = {key: _typed(pl.Series([value]))[0] for key, value, _ in own.rows()}
    vertices, edges = _items(pairs, "node"), _items(pairs, "edge")
    numbers, src, dst = as_ids(vertices["id"], edges.pop("source"), edges.pop("target"))
    labels = vertices.get("label")
    has_labels = (
        labels is not None
        and not labels.dtype.is_nested()
        and not labels.null_count()
        and labels.n_unique() == len(labels)
        and "" not in labels.cast(pl.String)
    )
    name = id or str(facts.pop(_IDS, "label" if has_labels else "id"))
    ids = (
        vertices.pop(require_column(list(vertices), name, "the nodes")) if len(numbers) else numbers
    )
    if name != "id" and len(numbers):
        if (
            numbers.n_unique() < len(numbers)
            or not pl.concat([src, dst]).is_in(numbers.implode()).all()
        ):
            raise InputError("two nodes have one id, or an edge names an id that no node has")
        ids = ids if ids.dtype.is_integer() else ids.cast(pl.String)
        src, dst = (end.replace_strict(numbers, ids, return_dtype=ids.dtype) for end in (src, dst))
        if holding.from_zero(numbers):
            del vertices["id"]
    else:
        ids, vertices = numbers, {k: v for k, v in vertices.items() if k != "id"}
    declared = facts.pop("directed", 0) in (1, "true", "True")
    graph = graph_by_ids(
        ids,
        frame_of(list(vertices.values()), len(ids)),
        src,
        dst,
        frame_of(list(edges.values()), len(src)),
        declared,
        directed,
    )
    facts.pop("multigraph", None)
    graph.info |= {"attributes": facts} if facts else {}
    return graph


def _spelled(column: pl.Series) -> pl.Series:
    if column.dtype.is_float():
        # NetworkX needs a point in every float, and these capitals.
        text = column.cast(pl.String).str.replace(r"^(-?\d+)e", "${1}.0e").str.to_uppercase()
        return text.replace("INF", "+INF")
    if column.dtype.is_integer() or column.dtype == pl.Boolean:
        return column.cast(pl.Int8) if column.dtype == pl.Boolean else column
    text = as_text(column)
    marks = (
        text.str.extract_all(_UNSAFE).explode(empty_as_null=False).drop_nulls().unique().to_list()
    )
    return (
        '"'
        + (text.str.replace_many(marks, [f"&#{ord(mark)};" for mark in marks]) if marks else text)
        + '"'
    )


def write(graph: Graph, output: Output) -> None:
    """Write positions as GML's ids, and ours as labels or, if that name is taken, under another."""
    vertices, edges = graph.vertex_properties.frame(), graph.edge_properties.frame()
    name = "label"
    while name in vertices.columns:
        name += "_"
    top = (
        f"graph [\n  directed {graph.directed:d}\n"
        + "  multigraph 1\n" * holding.has_parallel_edges(graph)
    )
    top += f'  {_IDS} "{name}"\n' * (name != "label")
    heads: dict[str, tuple[dict[str, Any], pl.DataFrame]] = {
        "node": (
            {"id": np.arange(graph.num_vertices), name: graph.index.ids[0].series.cast(pl.String)},
            vertices,
        ),
        "edge": ({"source": graph.topology.src, "target": graph.topology.dst}, edges),
    }
    with output.open() as file:
        file.write(top.encode())
        for kind, (head, table) in heads.items():
            columns = [*pl.DataFrame(head), *table]
            cells = {c.name: f"    {c.name} " + _spelled(c).cast(pl.String) + "\n" for c in columns}
            write_lines(file, pl.DataFrame(cells), f"  {kind} [\n", pl.all(), "  ]")
        file.write(b"]\n")


def _vertex_column(column: pl.Series) -> bool:
    return bool(re.fullmatch(_KEY, column.name)) and holding.plain(column)


def _edge_column(column: pl.Series) -> bool:
    return column.name not in ("source", "target") and _vertex_column(column)


FORMATS = {"gml": Format(read, write, Holds(holding.anything, _vertex_column, _edge_column))}
