"""The commands that describe how a graph holds together."""

from typing import TYPE_CHECKING, Annotated

import typer

import graphcore as gx
from graphcore.cli.inputs import describe_input, graph_command, is_long
from graphcore.cli.messages import say
from graphcore.cli.options import (
    Direction,
    Follow,
    Unweighted,
    Weight,
    weight_and_progress,
    weight_option,
)
from graphcore.cli.outputs import Output, emit_rows, emit_top

if TYPE_CHECKING:
    import polars as pl

    from graphcore.graph.graph import Graph
    from graphcore.kernels.arrays import Array


@graph_command
def clustering(graph: "Graph", output: Output = None) -> None:
    """Give the share of each vertex's neighbours that are joined."""
    describe_input(graph, None)
    shares = gx.clustering(graph, progress=is_long(graph))
    say(f"Transitivity: {shares.info['transitivity']:.4f}.")
    emit_top(shares, output)


@graph_command
def cores(graph: "Graph", output: Output = None) -> None:
    """Give each vertex's core number, ignoring direction, loops and parallel edges."""
    describe_input(graph, None)
    emit_top(gx.core_number(graph), output)


@graph_command
def topological_order(graph: "Graph", output: Output = None) -> None:
    """List the vertices so that every edge points forward."""
    describe_input(graph, None)
    emit_rows(_as_table(graph, gx.topological_order(graph)), output)


@graph_command
def cycle(graph: "Graph", output: Output = None) -> None:
    """List the vertices along some cycle."""
    describe_input(graph, None)
    if not len(found := gx.find_cycle(graph)):
        say("There is no cycle.")
    emit_rows(_as_table(graph, found), output)


@graph_command
def bridges(graph: "Graph", output: Output = None) -> None:
    """List the edges whose removal would split a component."""
    describe_input(graph, None, *graph.edge_columns)
    emit_rows(gx.bridges(graph), output)


@graph_command
def articulation_points(graph: "Graph", output: Output = None) -> None:
    """List the vertices whose removal would split a component."""
    describe_input(graph, None)
    emit_rows(_as_table(graph, gx.articulation_points(graph)), output)


@graph_command
def spanning_forest(
    graph: "Graph",
    output: Output = None,
    maximum: Annotated[bool, typer.Option("--maximum", help="Keep the heaviest.")] = False,
    weight: Weight = None,
    unweighted: Unweighted = False,
) -> None:
    """List the lightest edges that hold each component together."""
    options = weight_option(graph, weight, unweighted, *graph.edge_columns)
    emit_rows(gx.minimum_spanning_forest(graph, maximum=maximum, **options).edges, output)


@graph_command
def eccentricity(
    graph: "Graph",
    output: Output = None,
    direction: Follow = Direction.OUT,
    weight: Weight = None,
    unweighted: Unweighted = False,
) -> None:
    """Give each vertex's distance to the farthest vertex that it reaches."""
    options = weight_and_progress(graph, weight, unweighted)
    emit_top(gx.eccentricity(graph, direction=direction.value, **options), output)


@graph_command
def diameter(
    graph: "Graph",
    direction: Follow = Direction.OUT,
    weight: Weight = None,
    unweighted: Unweighted = False,
) -> None:
    """Print the longest distance between two vertices that a path joins."""
    print(
        gx.diameter(
            graph, direction=direction.value, **weight_and_progress(graph, weight, unweighted)
        )
    )


@graph_command
def assortativity(
    graph: "Graph",
    values: Annotated[str | None, typer.Option(help="A vertex column of numbers.")] = None,
    labels: Annotated[str | None, typer.Option(help="A vertex column of categories.")] = None,
) -> None:
    """Print the correlation between the ends of the edges: by default, of their degrees."""
    describe_input(graph, None)
    print(gx.assortativity(graph, values=values, labels=labels))


def _as_table(graph: "Graph", keys: "Array") -> "pl.DataFrame":
    return graph.index.frame(graph.index.locate_all(keys))


COMMANDS = (
    clustering,
    cores,
    topological_order,
    cycle,
    bridges,
    articulation_points,
    spanning_forest,
    eccentricity,
    diameter,
    assortativity,
)
