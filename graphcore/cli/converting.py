"""The command that writes a graph in another format."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import graphcore as gx
from graphcore.cli.inputs import describe_input, graph_command
from graphcore.cli.messages import say

if TYPE_CHECKING:
    from graphcore.graph.graph import Graph


@graph_command
def convert(
    graph: "Graph",
    output: Annotated[Path, typer.Argument(help="The file to write; its name tells the format.")],
    to: Annotated[
        str | None, typer.Option(help="The format to write, if the name does not tell.")
    ] = None,
    vertex_output: Annotated[
        Path | None, typer.Option(help="Beside a table of edges: a file for the vertices.")
    ] = None,
    weight: Annotated[str | None, typer.Option(help="An edge column to rename 'weight'.")] = None,
    lossy: Annotated[
        bool, typer.Option("--lossy", help="Leave out what the format cannot hold.")
    ] = False,
) -> None:
    """Write a graph in another format."""
    from graphcore.io.adjusting import with_weight

    info, graph = graph.info, with_weight(graph, weight)
    graph.info = info
    describe_input(graph, "weight" if "weight" in graph.edge_columns else None, *graph.edge_columns)
    target = sys.stdout.buffer if str(output) == "-" else output
    if lost := gx.write(graph, target, format=to, vertices=vertex_output, lossy=lossy):
        say(f"Left out: {'; '.join(lost)}.")
