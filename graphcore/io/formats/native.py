"""The native format: a graph's arrays and columns, mapped into memory as they are first used."""

import io
from pathlib import Path

from graphcore.graph.graph import Graph
from graphcore.graph.stored import StoredGraph, native_entries
from graphcore.io.adjusting import with_direction
from graphcore.io.files import is_packed
from graphcore.io.inputs import Input
from graphcore.io.outputs import Output
from graphcore.io.registry import Format
from graphcore.store.archive import Archive, save, write_archive

_KIND = "graph"


def read(inputs: list[Input], *, directed: bool | None = None) -> Graph:
    """Open a file. One that is packed, or not on the disk, is read into memory."""
    (source,) = inputs
    is_plain = source.path is not None and not is_packed(source.name)
    graph = StoredGraph(Archive(Path(source.name), _KIND, None if is_plain else source.read()))
    return with_direction(graph, directed)


def write(graph: Graph, output: Output) -> None:
    """Write the graph with its rows in both directions."""
    facts, entries = native_entries(graph)
    if output.is_plain and output.path:
        save(output.path, _KIND, facts, entries)
        return
    write_archive(buffer := io.BytesIO(), _KIND, facts, entries)
    with output.open() as file:
        file.write(buffer.getbuffer())


FORMATS = {"gxg": Format(read, write)}
