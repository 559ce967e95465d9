"""The command that follows results from window to window."""

import enum
from typing import TYPE_CHECKING, Annotated, Any

import typer

import graphcore as gx
from graphcore.cli.analysis import Unweighted, Weight, weight_option
from graphcore.cli.inputs import graph_command, parse_vertex
from graphcore.cli.window_reports import reporting
from graphcore.errors import InputError

if TYPE_CHECKING:
    from graphcore.graph.graph import Graph


class Track(enum.StrEnum):
    """What can be tracked."""

    DEGREES = "degrees"
    PAGERANK = "pagerank"
    COMPONENTS = "components"
    TRIANGLES = "triangles"
    LEIDEN = "leiden"
    LABEL_PROPAGATION = "label-propagation"
    BFS = "bfs"
    SHORTEST_PATHS = "shortest-paths"


@graph_command
def stream(
    graph: "Graph",
    window: Annotated[
        str | None, typer.Option(help="Such as 7d; without --time, a number of rows.")
    ] = None,
    slide: Annotated[
        str | None, typer.Option(help="Default: the window. Alone, windows grow.")
    ] = None,
    time: Annotated[str | None, typer.Option(help="The column that holds the times.")] = None,
    time_unit: Annotated[
        str | None, typer.Option(help="What numeric times count: s, ms, us, ns, m, h or d.")
    ] = None,
    track: Annotated[
        list[Track] | None, typer.Option(help="A result to follow; may be repeated.")
    ] = None,
    source: Annotated[
        list[str] | None, typer.Option(help="An id that searches start from; may be repeated.")
    ] = None,
    top: Annotated[
        int, typer.Option(min=0, help="Entries of each result in a line of JSON; 0 for all.")
    ] = 10,
    key: Annotated[str | None, typer.Option(help="The column that tells edges apart.")] = None,
    sign: Annotated[
        str | None, typer.Option(help="A column; where negative, the row reverses its key.")
    ] = None,
    weight: Weight = None,
    unweighted: Unweighted = False,
) -> None:
    """Follow results over windows of timed edges."""
    if window is None and slide is None:
        raise InputError("pass --window, or for growing windows --slide")
    weighing = {"weight": weight_option(graph, weight, unweighted)}
    sources = [parse_vertex(graph, text) for text in source or []]
    graph.index.locate_all(sources, "source")
    windows = gx.streaming.replay(graph).graph_windows(
        _length(window),
        _length(slide),
        time=time,
        time_unit=time_unit,
        key=key,
        sign=sign,
        track=_tracked(track or [], sources, weighing),
    )
    with reporting(top) as report:
        for each in windows:
            report(each)


def _length(text: str | None) -> Any:
    try:
        return text and (int(text) if text.isdecimal() else float(text))
    except ValueError:
        return text


def _tracked(names: list[Track], sources: list[Any], weighing: dict[str, Any]) -> dict[str, Any]:
    if bool(sources) != bool({Track.BFS, Track.SHORTEST_PATHS} & set(names)):
        raise InputError("--source and --track bfs or shortest-paths need each other")
    algorithms = {
        Track.DEGREES: gx.Graph.degrees,
        Track.PAGERANK: (gx.pagerank, weighing),
        Track.COMPONENTS: gx.connected_components,
        Track.TRIANGLES: gx.triangle_count,
        Track.LEIDEN: (gx.leiden, weighing),
        Track.LABEL_PROPAGATION: (gx.label_propagation, weighing),
        Track.BFS: (gx.bfs, {"source": sources}),
        Track.SHORTEST_PATHS: (gx.shortest_paths, {"source": sources, **weighing}),
    }
    return {name.value: algorithms[name] for name in names}
