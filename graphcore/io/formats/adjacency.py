"""Adjacency lists: on each line a vertex, and then its neighbours."""

import polars as pl

from graphcore.graph.graph import Graph
from graphcore.io.assembling import as_ids, graph_by_ids, is_symmetric
from graphcore.io.edge_list import refuse_matrix
from graphcore.io.holding import Holds, plain_without
from graphcore.io.inputs import Input
from graphcore.io.lines import Lines, joined_by_row, write_lines
from graphcore.io.outputs import Output
from graphcore.io.registry import Format
from graphcore.kernels.pairs import canonical

_UNDIRECTED = "# Undirected graph"


def read(inputs: list[Input], *, directed: bool | None = None, encoding: str = "utf-8") -> Graph:
    """Read arcs. As edges, a list that has each one both ways gives it once."""
    lines, comments = Lines.of(inputs, encoding).split_comments("#")
    lines.require(~lines.text.str.contains(r"\{['}]"), "a Python dict is no neighbour")
    refuse_matrix([line.split() for line in lines.text.head(1000)], inputs[0].name)
    words = lines.words()
    (ids,), (places, rows) = as_ids(words.text), words.after(1)
    heads = ids.gather(words.column(0))
    edges = pl.DataFrame({"src": heads.gather(rows), "dst": ids.gather(places)})
    directed = _UNDIRECTED not in comments if directed is None else directed
    if not directed and is_symmetric(edges):
        edges = edges.filter(pl.col("src") <= pl.col("dst"))
    heads = heads.unique(maintain_order=True)
    vertices, columns = pl.DataFrame(height=len(heads)), pl.DataFrame(height=edges.height)
    graph = graph_by_ids(heads, vertices, edges["src"], edges["dst"], columns, directed, None)
    graph.info = {}
    return graph


def write(graph: Graph, output: Output) -> None:
    """Write an undirected edge once, in the line of its earlier end."""
    src, dst = canonical(graph.topology.src, graph.topology.dst, graph.directed)
    ids = graph.vertices["id"].cast(pl.String)
    lists = joined_by_row(src, " " + ids.gather(dst), graph.num_vertices, "")
    with output.open() as file:
        file.write(b"" if graph.directed else f"{_UNDIRECTED}\n".encode())
        write_lines(file, pl.DataFrame({"id": ids, "list": lists}), pl.col("id"), pl.col("list"))


FORMATS = {
    "adjlist": Format(read, write, Holds(plain_without(r"\s|\{['}]|^[#\x{feff}]")), parts=True)
}
