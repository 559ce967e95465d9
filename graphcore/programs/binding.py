"""What a function can read, by name: columns, parameters and the run's own values."""

import difflib
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import polars as pl

from graphcore.arguments import whole_number
from graphcore.errors import InputError, InputTypeError
from graphcore.graph.graph import Graph
from graphcore.graph.values import VertexValues, align
from graphcore.kernels.compile import inline, kernel
from graphcore.kernels.intrinsics import scramble
from graphcore.programs.shapes import plain
from graphcore.programs.words import readable

# A space and a name. The spaces in `PER_VERTEX` have a row for each vertex, "edge" has one for
# each edge, and the others have one value.
Name = tuple[str, str]

# For each kind of view: the spaces that its attributes come from, and the views within it.
SPACES = {
    "triplet": ("run",),
    "end": ("own", "column", "derived"),
    "vertex": ("own", "run", "column", "derived"),
    "edge": ("edge",),
    "params": ("params",),
    "aggregated": ("aggregated",),
}
INNER_VIEWS = {
    "triplet": {"src": "end", "dst": "end", "edge": "edge", "params": "params"},
    "vertex": {"params": "params", "aggregated": "aggregated"},
}
DEGREES = {"out_degree": "out", "in_degree": "in", "degree": "both"}
ID: Name = ("own", "id")
STATE: Name = ("own", "state")
INDEX: Name = ("derived", "index")
# Random numbers are drawn by this, and by the index of a vertex.
EDGE_NUMBER: Name = ("edge", "\0number")
PER_VERTEX = ("own", "column", "derived")
_NOUNS = {
    "end": "vertex column",
    "vertex": "vertex column",
    "edge": "edge column",
    "params": "parameter",
    "aggregated": "aggregator",
    "triplet": "attribute",
}


class Binding:
    """The names of one run on one graph. Columns are computed when they are asked for."""

    def __init__(self, graph: Graph, params: Mapping[str, Any] | None, seed: int) -> None:
        self.graph, self.seed = graph, whole_number("seed", seed)
        self.columns: dict[Name, Callable[[], pl.Series]] = {}
        self.values: dict[Name, Any] = {}
        for space, properties in (
            ("column", graph.vertex_properties),
            ("edge", graph.edge_properties),
        ):
            for name in properties.names:
                self.columns[space, name] = lambda p=properties, name=name: readable(p.column(name))  # type: ignore[misc]
        self.columns[ID] = lambda: program_ids(graph)
        self.columns[INDEX] = lambda: pl.Series(np.arange(graph.num_vertices))
        self.columns[EDGE_NUMBER] = lambda: pl.Series(np.arange(graph.num_edges))
        for name, way in DEGREES.items():
            self.columns["derived", name] = lambda way=way: pl.Series(
                np.asarray(graph.degrees(way))
            )  # type: ignore[misc]
        if graph.index.labelled:
            self.columns["derived", "label"] = lambda: graph.index.frame()["label"]
        if any(graph.edge_types):
            self.columns.setdefault(("edge", "type"), graph.parts.type_column)
        self.values["run", "num_vertices"] = graph.num_vertices
        self.values["run", "num_edges"] = graph.num_edges
        self.values["run", "superstep"] = 0
        if not isinstance(params, Mapping | None):
            raise InputTypeError(f"params must be a dict, not {type(params).__name__}")
        self.set_params(params or {})

    def set_params(self, params: Mapping[str, Any]) -> None:
        """Take in the parameters. A ``(label, id)`` pair becomes the id that functions see."""
        for name, value in params.items():
            if isinstance(value, VertexValues):
                value = align(value, self.graph.index, name)
            elif isinstance(value, tuple) and self.graph.index.is_one_key(value):
                value = program_ids(self.graph)[self.graph.index.locate(value)]
            self.values["params", str(name)] = plain(value)

    @property
    def random_key(self) -> int:
        """What this superstep's random numbers are drawn from."""
        return int(_mix(self.seed, self.values["run", "superstep"]))

    def all_names(self) -> list[Name]:
        """List everything that can be read."""
        return [name for name in (*self.columns, *self.values) if name != EDGE_NUMBER]


def program_ids(graph: Graph) -> pl.Series:
    """Give the ids as functions see them. With several tables they are texts such as ``User:7``."""
    frame = graph.index.frame()
    if len(graph.index.ids) == 1:
        return frame["id"]
    return frame.select(pl.format("{}:{}", "label", "id")).to_series()


def find_name(view: str, name: str, known: Any, *, subscript: bool = False) -> Name | None:
    """Tell what an attribute of a view means. A subscript reaches a column that a name hides."""
    spaces = ("column", *SPACES[view]) if subscript and "column" in SPACES[view] else SPACES[view]
    return next(((space, name) for space in spaces if (space, name) in known), None)


def is_random(view: str, name: str) -> bool:
    """Tell whether an attribute that no column has is a random number."""
    return name == "random" and view in ("vertex", "triplet", "edge")


def cannot_set(name: str) -> str:
    """Word the error for an assignment to anything but the state."""
    return f"{name!r} cannot be set; only a vertex's own state can"


def no_such_name(view: str, name: str, known: Any) -> str:
    """Word the error for an attribute that means nothing."""
    choices = [*INNER_VIEWS.get(view, ()), *(own for space, own in known if space in SPACES[view])]
    close = difflib.get_close_matches(name, choices, 1)
    listed = (
        f"did you mean {close[0]!r}?" if close else f"there are: {', '.join(choices) or 'none'}"
    )
    return f"there is no {_NOUNS[view]} {name!r}; {listed}"


def check_callable(function: Any, what: str) -> None:
    """Refuse something that is not a function."""
    if not callable(function):
        raise InputError(f"{what} must be a function, not {function!r:.60}")


@inline
def uniform(key: int, number: int) -> float:
    """Give the random number in [0, 1) that belongs to a vertex or to one way along an edge."""
    return float((scramble(key + number) >> 10) * 2.0**-53)


@kernel
def draw_uniform(key: int, number: int) -> float:
    """Give `uniform` to Python."""
    return uniform(key, number)


@kernel
def _mix(seed: int, superstep: int) -> int:
    return int(scramble(scramble(seed) + superstep) >> 1)
