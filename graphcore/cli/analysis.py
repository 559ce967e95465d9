"""The commands for the commonest algorithms, most of which also run on a cluster."""

import enum
import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import graphcore as gx
from graphcore.cli.clusters import gathered, model_of
from graphcore.cli.inputs import (
    cluster_command,
    describe_input,
    graph_command,
    is_long,
    parse_vertex,
)
from graphcore.cli.messages import say
from graphcore.cli.options import (
    Damping,
    Direction,
    Follow,
    Sources,
    Unweighted,
    Weight,
    chosen_weight,
    weight_and_progress,
)
from graphcore.cli.outputs import ROWS_SHOWN, Output, emit, emit_top
from graphcore.errors import InputError

if TYPE_CHECKING:
    import polars as pl

    from graphcore.algorithms.distances import Distances
    from graphcore.graph.graph import Graph
    from graphcore.graph.values import VertexValues


class Method(enum.StrEnum):
    """The ways to find communities."""

    LEIDEN = "leiden"
    LOUVAIN = "louvain"
    LABEL_PROPAGATION = "label-propagation"
    SYNCHRONOUS = "synchronous-label-propagation"


Target = Annotated[str | None, typer.Option(help="Give only the path to this id.")]
Cutoff = Annotated[float | None, typer.Option(help="Search no farther than this.")]


@graph_command
def info(graph: "Graph", output: Output = None) -> None:
    """Describe a graph: its size, columns, degrees and components."""
    import polars as pl

    from graphcore.graph.weights import default_weight

    describe_input(graph, default_weight(graph.edge_columns))
    degrees, sizes = graph.degrees(), part_sizes(gx.connected_components(graph))["size"]
    facts = {
        "vertices": graph.num_vertices,
        "edges": graph.num_edges,
        "directed": str(graph.directed).lower(),
        "ids": " and ".join({"text" if ids.is_text else "integer": 0 for ids in graph.index.ids}),
        "loops": (graph.topology.src == graph.topology.dst).sum(),
        "isolated vertices": (degrees == 0).sum(),
        "largest degree": degrees.max(initial=0),
        "components": len(sizes),
        "largest component": sizes.max() or 0,
    }
    for kind, properties in (("vertex", graph.vertex_properties), ("edge", graph.edge_properties)):
        facts |= {f"{kind} column {k}": v for k, v in properties.frame().schema.items()}
    emit(pl.DataFrame({"property": list(facts), "value": list(map(str, facts.values()))}), output)


@cluster_command
def pagerank(
    graph: "Graph",
    output: Output = None,
    damping: Damping = 0.85,
    tolerance: Annotated[float, typer.Option(help="A bound on the L1 error.")] = 1e-6,
    iterations: Annotated[int | None, typer.Option(help="Run exactly so many instead.")] = None,
    seeds: Annotated[
        list[str] | None, typer.Option("--seeds", help="Restart at this id; may be repeated.")
    ] = None,
    weight: Weight = None,
    unweighted: Unweighted = False,
) -> None:
    """Rank vertices by PageRank."""
    options = weight_and_progress(graph, weight, unweighted)
    chosen = [parse_vertex(graph, seed) for seed in seeds] if seeds else None
    rank = gx.pagerank(
        graph, damping=damping, tolerance=tolerance, iterations=iterations, seeds=chosen, **options
    )
    if (rank := gathered(rank, output)) is not None:
        emit_top(rank, output)


@cluster_command
def bfs(
    graph: "Graph",
    source: Sources,
    output: Output = None,
    target: Target = None,
    cutoff: Cutoff = None,
    direction: Follow = Direction.OUT,
) -> None:
    """Count the hops from a source to each vertex."""
    describe_input(graph, None)
    options = {"cutoff": cutoff, "direction": direction.value, "progress": is_long(graph)}
    _search(gx.bfs, graph, source, target, output, **options)


@cluster_command
def shortest_paths(
    graph: "Graph",
    source: Sources,
    output: Output = None,
    target: Target = None,
    cutoff: Cutoff = None,
    direction: Follow = Direction.OUT,
    weight: Weight = None,
    unweighted: Unweighted = False,
) -> None:
    """Find the weighted distance from a source to each vertex."""
    options = weight_and_progress(graph, weight, unweighted)
    options |= {"cutoff": cutoff, "direction": direction.value}
    _search(gx.shortest_paths, graph, source, target, output, **options)


def _search(
    search: Any,
    graph: "Graph",
    sources: list[str],
    target: str | None,
    output: Path | None,
    **options: Any,
) -> None:
    goal = None if target is None else parse_vertex(graph, target)
    keys = [parse_vertex(graph, source) for source in sources]
    if goal is not None and model_of(graph) is not graph:
        raise InputError("--target gives a path, which is not available on a cluster")
    distances: Distances | None = gathered(search(graph, keys, target=goal, **options), output)
    if distances is None:
        return
    frame = distances.to_frame()
    if goal is None:
        say(f"Reached {(distances < math.inf).sum():,} of {graph.num_vertices:,} vertices.")
        emit(frame, output, lambda: distances.top(ROWS_SHOWN, largest=False))
        return
    path = distances.path_to(goal)
    if not path:
        say(f"No path to {goal!r}{'' if options['cutoff'] is None else ' within the cutoff'}.")
    emit(frame.gather(graph.index.locate_all(path)), output)


@cluster_command
def components(
    graph: "Graph",
    output: Output = None,
    strong: Annotated[bool, typer.Option("--strong", help="Follow the edges' direction.")] = False,
) -> None:
    """Label each vertex with its connected component, by default ignoring direction."""
    describe_input(graph, None)
    if strong:
        labels = gx.strongly_connected_components(graph)
    else:
        labels = gx.connected_components(graph, progress=is_long(graph))
    say(f"Components: {labels.info['count']:,}.")
    _emit_parts(labels, output)


@cluster_command
def communities(
    graph: "Graph",
    output: Output = None,
    method: Method = Method.LEIDEN,
    resolution: Annotated[float, typer.Option(help="Higher gives smaller communities.")] = 1.0,
    seed: Annotated[int, typer.Option(help="For the random order of moves.")] = 0,
    weight: Weight = None,
    unweighted: Unweighted = False,
) -> None:
    """Label each vertex with its community."""
    options = weight_and_progress(graph, weight, unweighted)
    if method in (Method.LEIDEN, Method.LOUVAIN):
        find = gx.leiden if method is Method.LEIDEN else gx.louvain
        labels = find(graph, resolution=resolution, seed=seed, **options)
    elif resolution != 1:
        raise InputError("label propagation has no --resolution")
    else:
        labels = gx.label_propagation(
            graph, synchronous=method is Method.SYNCHRONOUS, seed=seed, **options
        )
    score = labels.info.get("modularity")
    if score is None and model_of(graph) is graph:
        score = gx.modularity(graph, labels, **chosen_weight(weight, unweighted))
    scored = "" if score is None else f", with modularity {score:.4f}"
    say(f"Communities: {labels.info['count']:,}{scored}.")
    _emit_parts(labels, output)


@graph_command
def triangles(graph: "Graph", output: Output = None) -> None:
    """Count the triangles at each vertex, ignoring direction, loops and parallel edges."""
    describe_input(graph, None)
    counts = gx.triangle_count(graph, progress=is_long(graph))
    say(f"Triangles: {counts.info['total']:,}.")
    emit_top(counts, output)


def _emit_parts(labels: "VertexValues", output: Path | None) -> None:
    if (labels := gathered(labels, output)) is not None:
        emit(labels.to_frame(), output, lambda: part_sizes(labels).head(ROWS_SHOWN))


def part_sizes(labels: "VertexValues") -> "pl.DataFrame":
    """List the parts of a partition, largest first, each with one of its members."""
    import polars as pl

    parts = labels.to_frame().group_by(labels.name)
    listed = parts.agg(size=pl.len(), first_member=pl.col("id").first())
    return listed.sort("size", labels.name, descending=[True, False])


COMMANDS = (info, pagerank, bfs, shortest_paths, components, communities, triangles)
