"""The commands that list paths, distances, walks and timed cycles."""

import contextlib
import datetime as dt
from typing import TYPE_CHECKING, Annotated, Any

import typer

import graphcore as gx
from graphcore.cli.inputs import describe_input, graph_command, parse_vertex
from graphcore.cli.messages import say
from graphcore.cli.options import (
    Direction,
    Follow,
    Sources,
    Unweighted,
    Weight,
    weight_and_progress,
    weight_option,
)
from graphcore.cli.outputs import Output, emit, emit_rows

if TYPE_CHECKING:
    from graphcore.graph.graph import Graph

SomeSources = Annotated[list[str] | None, typer.Option("--source", help="Default: every vertex.")]
Time = Annotated[str, typer.Option(help="The edge column with the times.")]


@graph_command
def path(
    graph: "Graph",
    source: Annotated[str, typer.Option(help="An id.")],
    target: Annotated[str, typer.Option(help="An id.")],
    output: Output = None,
    direction: Follow = Direction.OUT,
    weight: Weight = None,
    unweighted: Unweighted = False,
) -> None:
    """Find one shortest path, by searching from both its ends."""
    options = weight_option(graph, weight, unweighted)
    ends = parse_vertex(graph, source), parse_vertex(graph, target)
    found = gx.path_between(graph, *ends, direction=direction.value, **options)
    if found.is_empty():
        say(f"No path to {ends[1]!r}.")
    emit(found, output)


@graph_command
def distances(
    graph: "Graph",
    output: Output = None,
    source: SomeSources = None,
    target: Annotated[list[str] | None, typer.Option(help="Default: every vertex.")] = None,
    direction: Follow = Direction.OUT,
    weight: Weight = None,
    unweighted: Unweighted = False,
) -> None:
    """Give the distance from each source to each target."""
    from graphcore.algorithms.distance_matrix import as_pairs

    options = weight_and_progress(graph, weight, unweighted)
    sides = (_parse_vertices(graph, source), _parse_vertices(graph, target))
    matrix = gx.distance_matrix(graph, *sides, direction=direction.value, **options)
    emit_rows(as_pairs(graph, matrix, *sides), output)


@graph_command
def walks(
    graph: "Graph",
    length: Annotated[int, typer.Option(help="The edges in each walk.")],
    output: Output = None,
    source: SomeSources = None,
    repeats: Annotated[int, typer.Option(help="The walks from each source.")] = 1,
    p: Annotated[float, typer.Option(help="Divides the chance of going back.")] = 1.0,
    q: Annotated[float, typer.Option(help="Divides the chance of going farther.")] = 1.0,
    seed: int = 0,
    direction: Follow = Direction.OUT,
    weight: Weight = None,
    unweighted: Unweighted = False,
) -> None:
    """Walk at random, with node2vec's bias."""
    options = weight_option(graph, weight, unweighted)
    options |= {"repeats": repeats, "p": p, "q": q, "seed": seed, "direction": direction.value}
    emit_rows(
        gx.random_walks(graph, length, sources=_parse_vertices(graph, source), **options), output
    )


@graph_command
def earliest_arrival(
    graph: "Graph",
    source: Sources,
    output: Output = None,
    time: Time = "time",
    arrival: Annotated[str | None, typer.Option(help="The column with times of arrival.")] = None,
    start: Annotated[str | None, typer.Option(help="A number, or a date as 2020-01-31.")] = None,
) -> None:
    """Find how soon each vertex is reached, if an edge can be taken only at its time."""
    describe_input(graph, None, time, arrival)
    first = start and _parsed(start, int, float, dt.datetime.fromisoformat)
    found = gx.earliest_arrival(
        graph, _parse_vertices(graph, source), time=time, arrival=arrival, start=first
    )
    emit_rows(found, output)


@graph_command
def temporal_cycles(
    graph: "Graph",
    max_length: Annotated[int, typer.Option(help="The most edges in a cycle.")],
    output: Output = None,
    time: Time = "time",
    within: Annotated[str | None, typer.Option(help="A number, or a duration as 24h.")] = None,
    max_cycles: Annotated[int, typer.Option(help="Refuse more cycles than this.")] = 10_000_000,
) -> None:
    """List the cycles in which each edge is later than the one before."""
    import numpy as np

    from graphcore.streaming.times import nanoseconds

    describe_input(graph, None, *graph.edge_columns)
    length = within and _parsed(within, int, float)
    if isinstance(length, str):
        length = np.timedelta64(nanoseconds(length, "--within"), "ns")
    emit_rows(
        gx.temporal_cycles(graph, max_length, time=time, within=length, max_cycles=max_cycles),
        output,
    )


def _parse_vertices(graph: "Graph", texts: list[str] | None) -> list[Any] | None:
    return [parse_vertex(graph, text) for text in texts] if texts else None


def _parsed(text: str, *parsers: Any) -> Any:
    """Give the first reading that works, or else the text."""
    for parse in parsers:
        with contextlib.suppress(ValueError):
            return parse(text)
    return text


COMMANDS = (path, distances, walks, earliest_arrival, temporal_cycles)
