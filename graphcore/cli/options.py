"""The options that several algorithms' commands share, and the arguments that they stand for."""

import enum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from graphcore.cli.clusters import model_of
from graphcore.cli.inputs import describe_input, is_long
from graphcore.errors import InputError

if TYPE_CHECKING:
    from graphcore.graph.graph import Graph


class Direction(enum.StrEnum):
    """The ways to follow an edge."""

    OUT = "out"
    IN = "in"
    BOTH = "both"


Weight = Annotated[str | None, typer.Option(help="Default: the column named weight.")]
Unweighted = Annotated[bool, typer.Option("--unweighted", help="Ignore weights.")]
Sources = Annotated[list[str], typer.Option("--source", help="An id; may be repeated.")]
Damping = Annotated[float, typer.Option(help="The probability of following an edge.")]
Follow = Annotated[Direction, typer.Option(help="Which way to follow edges.")]


def weight_option(
    graph: "Graph", weight: str | None, unweighted: bool, *used: str | None
) -> dict[str, Any]:
    """Describe the input, and give ``weight=`` if the user chose it."""
    from graphcore.graph.weights import AUTO, resolve_weights

    chosen = chosen_weight(weight, unweighted)
    describe_input(graph, resolve_weights(model_of(graph), chosen.get("weight", AUTO)).name, *used)
    return chosen


def chosen_weight(weight: str | None, unweighted: bool) -> dict[str, Any]:
    """Read ``--weight`` and ``--unweighted``."""
    if unweighted and weight is not None:
        raise InputError("pass either --weight or --unweighted")
    return {"weight": weight} if unweighted or weight is not None else {}


def weight_and_progress(graph: "Graph", weight: str | None, unweighted: bool) -> dict[str, Any]:
    """Do as `weight_option` does, and give ``progress=`` too."""
    return weight_option(graph, weight, unweighted) | {"progress": is_long(graph)}
