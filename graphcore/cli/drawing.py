"""The command that draws a graph."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import graphcore as gx
from graphcore.cli.inputs import describe_input, graph_command
from graphcore.cli.messages import say
from graphcore.errors import InputError

if TYPE_CHECKING:
    from graphcore.graph.graph import Graph

_PAGES, _IMAGES = (".html", ".htm"), (".png", ".svg", ".pdf")
_MEASURES: dict[str, Callable[["Graph"], Any]] = {
    "community": lambda graph: gx.leiden(graph.to_undirected(), weight=None),
    "component": lambda graph: gx.connected_components(graph),
    "degree": lambda graph: graph.degrees(),
    "pagerank": lambda graph: gx.pagerank(graph),
    "core": lambda graph: gx.core_number(graph),
    "none": lambda _: None,
}
_CHOICES = f"A vertex column, or one of {', '.join(_MEASURES)}."


def _checked(path: Path) -> Path:
    if path.suffix.lower() not in _PAGES + _IMAGES:
        raise InputError(f"{path}: a picture's name ends in .html, {', '.join(_IMAGES)}")
    return path


@graph_command
def draw(
    graph: "Graph",
    output: Annotated[
        Path,
        typer.Option("--output", "-o", callback=_checked, help="A .html, .png, .svg or .pdf file."),
    ],
    color: Annotated[str | None, typer.Option(help=f"{_CHOICES} Default: community.")] = None,
    size: Annotated[str | None, typer.Option(help=f"{_CHOICES} Default: degree.")] = None,
    max_vertices: Annotated[int, typer.Option(help="Draw more as their communities.")] = 5000,
    seed: Annotated[int, typer.Option(help="For another layout.")] = 0,
) -> None:
    """Draw a graph, as an image or as one page with pan, zoom, hover and search."""
    from graphcore.extras import library
    from graphcore.store.atomic import replacing

    describe_input(graph, None)
    figures, suffix = library("matplotlib.figure", "plot"), output.suffix.lower()
    options = {"color": _values(graph, color, "community"), "size": _values(graph, size, "degree")}
    options |= {"max_vertices": max_vertices, "seed": seed}
    if suffix in _PAGES:
        gx.plot.write_html(graph, output, title=Path(graph.info["file"]).name, **options)
    else:
        figure = figures.Figure((8, 7), dpi=150, layout="constrained")
        gx.plot.draw(graph, ax=figure.add_subplot(), **options)
        with replacing(output) as file:
            figure.savefig(file, format=suffix[1:])
    if graph.num_vertices > max_vertices:
        say("The picture shows its communities; raise --max-vertices to see each vertex.")


def _values(graph: "Graph", name: str | None, default: str) -> Any:
    is_column = name is not None and (name in graph.vertex_columns or name not in _MEASURES)
    return name if is_column else _MEASURES[name or default](graph)
