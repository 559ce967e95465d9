"""The options that every command has for its graph, and loading the graph by them."""

import functools
import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import graphcore as gx
from graphcore.cli.clusters import cluster, model_of
from graphcore.cli.messages import announce_compiling, say
from graphcore.errors import InputError

if TYPE_CHECKING:
    from graphcore.graph.graph import Graph

# Work on inputs this large lasts long enough for a progress bar to help.
_LONG_FILE_BYTES = 1 << 23
_LONG_GRAPH_EDGES = 1 << 20


def _option(help: str, *flags: str, metavar: str | None = None) -> Any:
    return typer.Option(*flags, help=help, metavar=metavar, rich_help_panel="Reading the file")


def load_graph(
    file: Annotated[
        Path, typer.Argument(help="A graph in any format: a file, a pattern or a folder.")
    ],
    src: Annotated[str | None, _option("Source column: a name, or a position from 0.")] = None,
    dst: Annotated[str | None, _option("Destination column.")] = None,
    directed: Annotated[
        bool | None, _option("Default: as the file says, else directed.", "--directed/--undirected")
    ] = None,
    columns: Annotated[str | None, _option("Names for the columns.", metavar="A,B,...")] = None,
    vertices: Annotated[Path | None, _option("A vertex list.")] = None,
    id: Annotated[str | None, _option("Id column of the vertex list.")] = None,
    vertex_columns: Annotated[
        str | None, _option("Names for its columns.", metavar="A,B,...")
    ] = None,
    missing: Annotated[str | None, _option("For ids not in the list: add, error or drop.")] = None,
    bipartite: Annotated[str | None, _option("Labels of the two sides.", metavar="A,B")] = None,
    id_type: Annotated[str | None, _option("int or str.")] = None,
    drop_empty: Annotated[bool, _option("Leave out rows without an id.", "--drop-empty")] = False,
    format: Annotated[
        str | None, _option("Such as csv, graphml or pajek. Default: by name.")
    ] = None,
    member: Annotated[str | None, _option("Which file of a zip archive, or sheet.")] = None,
    separator: Annotated[str | None, _option("One character, or 'tab'.")] = None,
    header: Annotated[bool | None, _option("Whether the first row holds names.")] = None,
    skip_rows: Annotated[int, _option("Lines to skip at the top.")] = 0,
    comments: Annotated[str | None, _option("Characters that start a comment line.")] = None,
    quote: Annotated[str, _option("The quotation mark; '' for none.")] = '"',
    decimal: Annotated[str | None, _option("The decimal mark.")] = None,
    day_first: Annotated[
        bool | None, _option("How to read 01/02/2027.", "--day-first/--month-first")
    ] = None,
    encoding: Annotated[str, _option("The text encoding.")] = "utf-8",
    threads: Annotated[int | None, typer.Option(help="Default: all usable cores.")] = None,
    *,
    on_cluster: Any = None,
) -> "Graph":
    """Read the graph that a command works on."""
    announce_compiling()
    gx.set_threads(threads)
    options: dict[str, Any] = dict(  # noqa: C408
        src=src,
        dst=dst,
        directed=directed,
        vertices=vertices,
        id=id,
        columns=split_names(columns),
        vertex_columns=split_names(vertex_columns),
        bipartite=split_names(bipartite),
        format=format,
        member=member,
        id_type=id_type,
        missing=missing,
        drop_empty=drop_empty,
        separator=separator_of(separator),
        header=header,
        skip_rows=skip_rows,
        comments=comments,
        quote=quote or None,
        decimal=decimal,
        day_first=day_first,
        encoding=encoding,
    )
    if on_cluster is not None:
        usual = gx.read.__kwdefaults__ or {}
        partitioned: Graph = on_cluster(file, **{k: v for k, v in options.items() if v != usual[k]})
        return partitioned
    is_large = file.is_file() and file.stat().st_size > _LONG_FILE_BYTES
    return gx.read(file, progress=sys.stderr.isatty() and is_large, **options)


def split_names(names: str | None) -> list[str] | None:
    """Read a list with commas."""
    return None if names is None else [name.strip() for name in names.split(",")]


def separator_of(text: str | None) -> str | None:
    """Read ``--separator``."""
    return "\t" if text in ("tab", "\\t") else text


def reading_command(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options of `load_graph` in place of its parameter `reading`."""
    _, *reading, _ = inspect.signature(load_graph).parameters.values()
    own = [p for p in inspect.signature(command).parameters.values() if p.name != "reading"]

    @functools.wraps(command)
    def run(**options: Any) -> None:
        command(reading={p.name: options.pop(p.name) for p in reading}, **options)

    return _taking(run, [*own, *reading])


def graph_command(
    command: Callable[..., None], *, on_clusters: bool = False
) -> Callable[..., None]:
    """Give a command a file and the options of `load_graph` in place of its parameter `graph`."""
    file = inspect.signature(load_graph).parameters["file"]
    own = [file if p.name == "graph" else p for p in inspect.signature(command).parameters.values()]
    placing = list(inspect.signature(cluster).parameters.values()) if on_clusters else []

    @functools.wraps(command)
    def run(file: Path, reading: dict[str, Any], **options: Any) -> None:
        refuse_overwriting(
            [file, reading["vertices"]], [options.get("output"), options.get("vertex_output")]
        )
        with cluster(**{p.name: options.pop(p.name) for p in placing}) as on_cluster:
            command(graph=load_graph(file, **reading, on_cluster=on_cluster), **options)

    return reading_command(_taking(run, [*own, *placing]))


def cluster_command(command: Callable[..., None]) -> Callable[..., None]:
    """Do as `graph_command` does, and add the options of `cluster`."""
    return graph_command(command, on_clusters=True)


def refuse_overwriting(inputs: list[Path | None], outputs: list[Path | None]) -> None:
    """Refuse an output that is also an input."""
    for output in filter(None, outputs):
        if output.resolve() in [path.resolve() for path in inputs if path]:
            raise InputError(f"{output} is an input, and would be overwritten; choose another name")


def _taking(run: Callable[..., None], parameters: list[inspect.Parameter]) -> Callable[..., None]:
    parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in parameters]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {p.name: p.annotation for p in parameters}
    return run


def is_long(graph: "Graph") -> bool:
    """Tell whether work on a graph should show a progress bar."""
    return sys.stderr.isatty() and graph.num_edges > _LONG_GRAPH_EDGES


def describe_input(graph: "Graph", weight: str | None, *used: str | None) -> None:
    """Say in one line how the file was understood."""
    info, arrow = graph.info, "->" if graph.directed else "--"
    ends = f"{info['src']} {arrow} {info['dst']}" if "src" in info else info["format"]
    facts = [
        f"{graph.num_vertices:,} vertices",
        f"{graph.num_edges:,} edges ({ends})",
        "directed" if graph.directed else "undirected",
        f"weighted by {weight!r}" if weight else "unweighted",
    ]
    if unused := [name for name in graph.edge_columns if name not in (weight, *used)]:
        facts.append(f"unused columns: {', '.join(unused)}")
    if info.get("unlisted"):
        facts.append(f"{info['unlisted']:,} vertices not in the vertex list")
    if info.get("dropped"):
        facts.append(f"{info['dropped']:,} rows dropped")
    say(f"{Path(info['file']).name}: {', '.join(facts)}")


def describe_whole_input(graph: "Graph") -> None:
    """Do as `describe_input` does, for a command that uses every column."""
    describe_input(graph, "weight" if "weight" in graph.edge_columns else None, *graph.edge_columns)


def parse_vertex(graph: "Graph", text: str) -> Any:
    """Give the id that some text means. ``User:7`` names a side of a bipartite graph."""
    label, _, rest = text.partition(":")
    index = model_of(graph).index
    labelled = bool(rest and index.tables_with(label))
    text = rest if labelled else text
    try:
        readings: list[Any] = [text, int(text)]
    except ValueError:
        readings = [text]
    keys = [(label, reading) for reading in readings] if labelled else readings
    fallback = keys[0] if index.ids[0].is_text else keys[-1]
    return next((key for key in keys if key in graph), fallback)
