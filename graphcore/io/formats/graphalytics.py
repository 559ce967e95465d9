"""LDBC Graphalytics: vertices in ``.v``, edges in ``.e``, and the rest in ``.properties``."""

import re
from pathlib import PurePath
from typing import Any

import polars as pl

from graphcore.errors import InputError, MissingFileError
from graphcore.graph.graph import Graph
from graphcore.graph.tables import frame_of
from graphcore.io import holding
from graphcore.io.assembling import graph_by_ids
from graphcore.io.files import format_suffix, is_zip, with_format_suffix
from graphcore.io.formats import tables
from graphcore.io.holding import Holds
from graphcore.io.inputs import Input
from graphcore.io.lines import Lines
from graphcore.io.outputs import Output
from graphcore.io.registry import Format
from graphcore.io.tables import write_csv

_SETTING = re.compile(
    r"^graph\..+?\.(directed|meta\.\w+|\w+-properties\.names) *[=:] *(.*?) *$", re.M
)


def read(
    inputs: list[Input], *, directed: bool | None = None, encoding: str = "utf-8", **table: Any
) -> Graph:
    """Read the three files that share a name. With a table's options it is a plain edge list."""
    if table.keys() - {"id_type"}:
        return tables.read("edges", inputs, directed=directed, encoding=encoding, **table)
    named = [own for own in inputs if own.suffix in (".e", ".v", ".properties")] or inputs
    if len({with_format_suffix(own.name, "").partition(".")[0] for own in named}) > 1:
        raise InputError("there are several graphs; name one")
    edges, vertices, properties = (
        _beside(named[0], suffix) for suffix in (".e", ".v", ".properties")
    )
    if edges is None and named[0].suffix in (".v", ".properties"):
        raise MissingFileError(f"{named[0].name} has no file of edges beside it")
    settings = dict(_SETTING.findall(properties.text(encoding))) if properties else {}
    (src, dst), columns = _table(
        [edges or named[0]], 2, settings.get("edge-properties.names"), encoding
    )
    (ids,), own = _table(
        [vertices] if vertices else [], 1, settings.get("vertex-properties.names"), encoding
    )
    for name, count in (("edges", len(src)), ("vertices", len(ids) if vertices else None)):
        if count is not None and settings.get(f"meta.{name}", str(count)) != str(count):
            raise InputError(
                f"it has {count:,} {name}, but its properties claim {settings[f'meta.{name}']}"
            )
    return graph_by_ids(
        ids, own, src, dst, columns, settings.get("directed", "").lower() != "false", directed
    )


def _beside(source: Input, suffix: str) -> Input | None:
    name = with_format_suffix(source.name, suffix)
    if source.suffix == suffix:
        return source
    return source.beside(name) or source.beside(name[: name.rindex(suffix)] + suffix)


def _table(
    inputs: list[Input], num_ids: int, names: str | None, encoding: str
) -> tuple[list[pl.Series], pl.DataFrame]:
    words = Lines.of(inputs, encoding).split_comments("#")[0].words()
    listed = [name.strip() for name in (names or "").split(",") if name.strip()]
    width = int(words.counts[0]) if len(words.lines) else num_ids + len(listed)
    words.lines.require(words.counts == width, f"the first line has {width} values")
    if len(set(listed)) != width - num_ids:
        listed = [f"column_{i + 1}" for i in range(num_ids, width)]
        listed = ["weight"] if (width, num_ids) == (3, 2) else listed
    columns = [words.numbers(words.column(i)).alias(name) for i, name in enumerate(listed, num_ids)]
    ids = [words.text.gather(words.column(i)) for i in range(num_ids)]
    return ids, frame_of(columns, len(words.lines))


def write(graph: Graph, output: Output) -> None:
    """Write all three."""
    own = PurePath(output.name)
    own = PurePath(own.stem) if is_zip(own) else own
    files = {
        "vertex": with_format_suffix(own.name, ".v"),
        "edge": with_format_suffix(own.name, ".e"),
    }
    settings = {
        "meta.vertices": graph.num_vertices,
        "meta.edges": graph.num_edges,
        "directed": str(graph.directed).lower(),
    }
    for kind, table, names in (
        ("vertex", graph.vertices, graph.vertex_columns),
        ("edge", graph.edges, graph.edge_columns),
    ):
        with output.open(format_suffix(files[kind])) as file:
            write_csv(table, file, " ", header=False)
        settings[f"{kind}-file"] = files[kind]
        if names:
            types = ("int" if table[name].dtype.is_integer() else "real" for name in names)
            settings[f"{kind}-properties.names"] = ", ".join(names)
            settings[f"{kind}-properties.types"] = ", ".join(types)
    name = re.sub(r"[^\w-]", "_", own.name.partition(".")[0]) or "graph"
    with output.open(".properties") as file:
        file.write("".join(f"graph.{name}.{k} = {v}\n" for k, v in settings.items()).encode())


def _column(column: pl.Series) -> bool:
    return holding.numbers(column) and column.name.isidentifier()


FORMATS = {
    "graphalytics": Format(read, write, Holds(holding.integers, _column, _column), parts=True)
}
