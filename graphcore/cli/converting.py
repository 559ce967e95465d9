"""The command that writes a graph in another format."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import graphcore as gx
from graphcore.cli.inputs import describe_whole_input, graph_command
from graphcore.cli.messages import say

if TYPE_CHECKING:
    from graphcore.graph.graph import Graph

VertexOutput = Annotated[
    Path | None, typer.Option(help="Beside a table of edges: a file for the vertices.")
]
Lossy = Annotated[bool, typer.Option("--lossy", help="Leave out what the format cannot hold.")]


@graph_command
def convert(
    graph: "Graph",
    output: Annotated[Path, typer.Argument(help="The file to write; its name tells the format.")],
    to: Annotated[
        str | None, typer.Option(help="The format to write, if the name does not tell.")
    ] = None,
    vertex_output: VertexOutput = None,
    weight: Annotated[str | None, typer.Option(help="An edge column to rename 'weight'.")] = None,
    lossy: Lossy = False,
) -> None:
    """Write a graph in another format."""
    from graphcore.io.adjusting import with_weight

    info, graph = graph.info, with_weight(graph, weight)
    graph.info = info
    describe_whole_input(graph)
    write_graph(graph, output, format=to, vertices=vertex_output, lossy=lossy)


def write_graph(graph: "Graph", output: Path, **options: Any) -> None:
    """Write a graph, and say what was left out."""
    if lost := gx.write(graph, sys.stdout.buffer if str(output) == "-" else output, **options):
        say(f"Left out: {'; '.join(lost)}.")
