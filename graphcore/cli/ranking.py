"""The commands that score vertices, edges and pairs."""

import enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import graphcore as gx
from graphcore.cli.inputs import (
    describe_input,
    graph_command,
    is_long,
    parse_vertex,
    refuse_overwriting,
)
from graphcore.cli.messages import say
from graphcore.cli.options import (
    Damping,
    Direction,
    Follow,
    Unweighted,
    Weight,
    weight_and_progress,
    weight_option,
)
from graphcore.cli.outputs import ROWS_SHOWN, Output, emit, emit_rows, emit_top

if TYPE_CHECKING:
    import polars as pl

    from graphcore.graph.graph import Graph


class Measure(enum.StrEnum):
    """The ways to score shared neighbours."""

    JACCARD = "jaccard"
    COMMON_NEIGHBORS = "common-neighbors"
    ADAMIC_ADAR = "adamic-adar"


@graph_command
def betweenness(
    graph: "Graph",
    output: Output = None,
    edges: Annotated[bool, typer.Option("--edges", help="Score the edges instead.")] = False,
    samples: Annotated[int | None, typer.Option(help="Estimate from so many sources.")] = None,
    seed: Annotated[int, typer.Option(help="For the samples.")] = 0,
    normalized: Annotated[bool, typer.Option("--normalized", help="As a share of pairs.")] = False,
    weight: Weight = None,
    unweighted: Unweighted = False,
) -> None:
    """Score vertices by the shortest paths through them."""
    options = weight_and_progress(graph, weight, unweighted)
    options |= {"samples": samples, "seed": seed, "normalized": normalized}
    if edges:
        _emit_best(gx.edge_betweenness(graph, **options), "betweenness", output)
    else:
        emit_top(gx.betweenness(graph, **options), output)


@graph_command
def closeness(
    graph: "Graph",
    output: Output = None,
    harmonic: Annotated[bool, typer.Option("--harmonic", help="Add up 1 / distance.")] = False,
    direction: Follow = Direction.OUT,
    weight: Weight = None,
    unweighted: Unweighted = False,
) -> None:
    """Score vertices by their distances to the others."""
    score = gx.harmonic_centrality if harmonic else gx.closeness
    emit_top(
        score(graph, direction=direction.value, **weight_and_progress(graph, weight, unweighted)),
        output,
    )


@graph_command
def eigenvector(
    graph: "Graph", output: Output = None, weight: Weight = None, unweighted: Unweighted = False
) -> None:
    """Score vertices by the scores of those that point at them."""
    emit_top(gx.eigenvector_centrality(graph, **weight_option(graph, weight, unweighted)), output)


@graph_command
def katz(
    graph: "Graph",
    output: Output = None,
    alpha: Annotated[float | None, typer.Option(help="Default: half of the most possible.")] = None,
    weight: Weight = None,
    unweighted: Unweighted = False,
) -> None:
    """Score vertices by the walks that end at them."""
    scores = gx.katz_centrality(graph, alpha=alpha, **weight_option(graph, weight, unweighted))
    say(f"Alpha: {scores.info['alpha']:.6g}.")
    emit_top(scores, output)


@graph_command
def hits(
    graph: "Graph", output: Output = None, weight: Weight = None, unweighted: Unweighted = False
) -> None:
    """Score vertices as hubs and as authorities."""
    hubs, authorities = gx.hits(graph, **weight_option(graph, weight, unweighted))
    both = hubs.to_frame().with_columns(authorities.to_frame()["authority"])
    _emit_best(both, "authority", output)


@graph_command
def personalized_pagerank(
    graph: "Graph",
    seed_sets: Annotated[Path, typer.Option(help="A table of a set's name and one of its ids.")],
    output: Output = None,
    damping: Damping = 0.85,
    weight: Weight = None,
    unweighted: Unweighted = False,
) -> None:
    """Rank vertices by PageRank for each of many sets of seeds."""
    import polars as pl

    options = weight_and_progress(graph, weight, unweighted)
    sets = _two_columns(seed_sets, output).group_by("src", maintain_order=True).agg("dst")
    seeds = [_parse_column(graph, own) for own in sets["dst"]]
    ranks = gx.personalized_pagerank(graph, seeds, damping=damping, **options)
    rows = sets.select(set="src").join(
        graph.index.frame(), how="cross", maintain_order="left_right"
    )
    _emit_best(rows.with_columns(pagerank=pl.Series(ranks.T.ravel())), "pagerank", output)


@graph_command
def similarity(
    graph: "Graph",
    output: Output = None,
    pairs: Annotated[Path | None, typer.Option(help="An edge list of the pairs to score.")] = None,
    k: Annotated[int, typer.Option(help="Without pairs: how many for each vertex.")] = 10,
    measure: Measure = Measure.JACCARD,
    skip_neighbors: Annotated[
        bool, typer.Option("--skip-neighbors", help="Without pairs: suggest only new edges.")
    ] = False,
    direction: Follow = Direction.BOTH,
) -> None:
    """Score pairs of vertices by the neighbours that they share."""
    describe_input(graph, None)
    options: dict[str, Any] = {"measure": measure.name.lower(), "direction": direction.value}
    if pairs is None:
        options |= {"skip_neighbors": skip_neighbors, "progress": is_long(graph)}
        emit_rows(gx.most_similar(graph, k=k, **options), output)
    else:
        src, dst = (_parse_column(graph, own) for own in _two_columns(pairs, output))
        emit_rows(gx.similarity(graph, src, dst, **options), output)


def _two_columns(path: Path, output: Path | None) -> "pl.DataFrame":
    refuse_overwriting([path], [output])
    return gx.read(path, id_type=str, directed=True).edges.select("src", "dst")


def _parse_column(graph: "Graph", texts: "pl.Series") -> Any:
    """Read a column of text as ids of a graph."""
    ids = graph.index.ids[0]
    keys = texts if ids.is_text else texts.cast(ids.series.dtype, strict=False)
    if graph.index.labelled or keys.has_nulls():
        return [parse_vertex(graph, text) for text in texts]
    return keys


def _emit_best(frame: "pl.DataFrame", column: str, output: Path | None) -> None:
    emit(frame, output, lambda: frame.top_k(ROWS_SHOWN, by=column).sort(column, descending=True))


COMMANDS = (betweenness, closeness, eigenvector, katz, hits, personalized_pagerank, similarity)
