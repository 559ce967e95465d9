"""The command that follows results from window to window."""

import enum
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import graphcore as gx
from graphcore.cli.inputs import load_graph, parse_vertex, reading_command
from graphcore.cli.options import Unweighted, Weight, chosen_weight, weight_option
from graphcore.cli.stream_sources import Live, open_stream
from graphcore.cli.window_reports import reporting, values_of
from graphcore.errors import InputError

if TYPE_CHECKING:
    from graphcore.streaming.stream import Stream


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


def _option(help: str, *flags: str, **more: Any) -> Any:
    return typer.Option(*flags, help=help, rich_help_panel="Running", **more)


@reading_command
def stream(
    address: Annotated[
        str,
        typer.Argument(
            metavar="SOURCE",
            help="A file, a folder, - for standard input, tcp://HOST:PORT or kafka://HOST:PORT/TOPIC.",
        ),
    ],
    reading: dict[str, Any],
    window: Annotated[
        str | None, typer.Option(help="Such as 7d. Without --time: by arrival, or a count of rows.")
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
    lateness: Annotated[str | None, typer.Option(help="How long a window waits for rows.")] = None,
    max_skew: Annotated[str | None, typer.Option(help="A row so far ahead counts as late.")] = None,
    output: Annotated[
        Path | None, _option("A folder for each window's values, as Parquet.", "--output", "-o")
    ] = None,
    checkpoint: Annotated[
        Path | None, _option("A folder from which the same command resumes.")
    ] = None,
    accept_changes: Annotated[
        bool, _option("Resume with another address or lateness.", "--accept-changes")
    ] = False,
    dead_letters: Annotated[Path | None, _option("A folder for malformed and late rows.")] = None,
    follow: Annotated[
        bool | None, _option("Wait for more. Default: for a folder or a topic.")
    ] = None,
    interval: Annotated[
        str | None, _option("Between batches. Default: 1s for windows by arrival, else none.")
    ] = None,
    schema: Annotated[
        str | None, _option("Types of a live source's columns.", metavar="A:int,B:float,...")
    ] = None,
    kafka_config: Annotated[
        Path | None, _option("A file of librdkafka's settings, as name=value.")
    ] = None,
) -> None:
    """Follow results over windows of timed edges."""
    if window is None and slide is None:
        raise InputError("pass --window, or for growing windows --slide")
    live, lengths = Live(address, follow, schema, kafka_config), (_length(window), _length(slide))
    folders = [Path(path).resolve() for path in (address, output, checkpoint, dead_letters) if path]
    if len(set(folders)) < len(folders):
        raise InputError(
            "the source, -o, --checkpoint and --dead-letters each need their own place"
        )
    if live.is_whole_file and reading["format"] != "json":
        if schema:
            raise InputError("--schema is for a live source; a whole file shows its own types")
        graph = load_graph(Path(address), **reading)
        weighing = weight_option(graph, weight, unweighted, time, key, sign)
        sources = [parse_vertex(graph, text) for text in source or []]
        graph.index.locate_all(sources, "source")
        edges: Stream = gx.streaming.replay(graph)
    else:
        edges = open_stream(live._replace(follow=False) if live.is_whole_file else live, reading)
        weighing = chosen_weight(weight, unweighted)
        sources = _live_ids(source or [], reading["id_type"])
        by_arrival = time is None and any(isinstance(length, str) for length in lengths)
        interval = interval or ("1s" if by_arrival else None)
    ends = {
        end: reading[end] for end in ("src", "dst") if reading[end] and reading["format"] == "json"
    }
    windows = edges.graph_windows(
        *lengths,
        time=time,
        time_unit=time_unit,
        lateness=_length(lateness),
        max_skew=_length(max_skew),
        late="reject" if dead_letters else None,
        directed=reading["directed"],
        key=key,
        sign=sign,
        track=_tracked(track or [], sources, weighing),
        **ends,
    )
    context = gx.streaming.Context(
        interval, checkpoint=checkpoint, accept_changes=accept_changes, dead_letters=dead_letters
    )
    if output is not None:
        context.write(windows.transform(values_of), output)
        context.run()
        return
    with reporting(top) as report:
        context.for_each_batch(windows, lambda batch: report(batch.rows))
        context.run()


def _live_ids(texts: list[str], id_type: str | None) -> list[Any]:
    """Read ids as a stream would, were they its first."""
    whole = id_type != "str" and all(re.fullmatch(r"0|-?[1-9]\d*", text) for text in texts)
    return list(map(int, texts)) if whole else texts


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
