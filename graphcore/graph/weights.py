"""What ``weight=`` means, for every algorithm."""

import enum
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import polars as pl

from graphcore.errors import InputError, InputTypeError
from graphcore.graph.edge_column import EdgeColumn
from graphcore.graph.tables import as_series, require_column
from graphcore.kernels.adjacency import Adjacency
from graphcore.kernels.arrays import Flags, Floats
from graphcore.kernels.rows import UNWEIGHTED

if TYPE_CHECKING:
    from graphcore.graph.graph import Graph

# A column name, a value for each edge, a Polars expression, or None to ignore weights.
WeightLike = Any


class _Auto(enum.Enum):
    AUTO = enum.auto()

    def __repr__(self) -> str:
        return "AUTO"


# The default of `weight=`: the column named "weight", if there is one.
AUTO = _Auto.AUTO


class Weights(NamedTuple):
    """Checked weights, and the name under which ``.info`` reports them. Both may be None."""

    name: str | None
    column: EdgeColumn | None

    @property
    def values(self) -> Floats:
        """The weights in edge order."""
        return UNWEIGHTED if self.column is None else self.column.values

    @property
    def extremes(self) -> tuple[float, float]:
        """The least and the greatest weight."""
        return (1.0, 1.0) if self.column is None else self.column.extremes

    def in_rows(self, adjacency: Adjacency) -> Floats:
        """Give the weights in the slots of the adjacency's rows."""
        return UNWEIGHTED if self.column is None else self.column.in_rows(adjacency)

    def in_tiles(self, adjacency: Adjacency) -> Floats:
        """Give the weights in the slots of the adjacency's tiles."""
        return UNWEIGHTED if self.column is None else self.column.in_tiles(adjacency)


def default_weight(names: Sequence[str]) -> str | None:
    """Choose the column that is spelled ``weight``: in lower case, or else the first in any."""
    if "weight" in names:
        return "weight"
    return next((name for name in names if name.lower() == "weight"), None)


def weight_named(weight: WeightLike, names: Sequence[str]) -> WeightLike:
    """Turn `AUTO`, or any spelling of ``weight``, into the column that it means among some."""
    if weight is AUTO:
        return default_weight(names)
    is_misspelt = isinstance(weight, str) and weight.lower() == "weight" and weight not in names
    return default_weight(names) or weight if is_misspelt else weight


def resolve_weights(graph: "Graph", weight: WeightLike, *, strengths: bool = False) -> Weights:
    """Find and check the weights. `strengths` must also be finite and not negative."""
    weight = weight_named(weight, graph.edge_columns)
    if weight is None:
        return Weights(None, None)
    if isinstance(weight, str):
        name = require_column(graph.edge_columns, weight, "the edges")
        if (name, "weights") not in graph.edge_layouts:
            graph.edge_layouts[name, "weights"] = EdgeColumn(
                _as_floats(graph, graph.edge_properties.column(name))
            )
        weights = Weights(name, graph.edge_layouts[name, "weights"])
    else:
        name = "expression" if isinstance(weight, pl.Expr) else "array"
        if not isinstance(weight, pl.Expr):
            weight = as_series(weight, "weight")
        weights = Weights(name, EdgeColumn(_as_floats(graph, graph.per_edge(weight, "weight"))))
    _check(graph, weights, strengths)
    return weights


def resolve_lengths(graph: "Graph", weight: WeightLike, *, sign: str = "any") -> Weights:
    """Find weights that are lengths, where counting hops instead must be asked for.

    Unless their `sign` may be ``"any"``, they are finite, and ``"not negative"`` or ``"positive"``.
    """
    weights = resolve_weights(graph, weight, strengths=sign != "any")
    if weights.column is None and weight is AUTO:
        tables = graph.edge_properties.tables
        numeric = {
            name: 0 for table in tables for name, kind in table.schema.items() if kind.is_numeric()
        }
        if numeric:
            raise InputError(
                f"there is no 'weight' column, but there are numeric edge columns: "
                f"{', '.join(map(repr, numeric))}; pass weight={next(iter(numeric))!r} to use one "
                "as the length, or weight=None to count hops"
            )
    if sign == "positive" and graph.num_edges and not weights.extremes[0]:
        _refuse(graph, weights, weights.values == 0, "is zero, which this algorithm cannot use")
    return weights


def _as_floats(graph: "Graph", series: pl.Series) -> Floats:
    if series.dtype == pl.String and series.null_count() < len(series):
        row = (
            series.cast(pl.Float64, strict=False).is_null() & series.is_not_null()
        ).arg_max() or 0
        raise InputTypeError(
            f"weights must be numbers, but the column {series.name!r} is text: "
            f"{graph.parts.describe_edge(row)} has {series[row]!r}; correct it, or pass weight=None"
        )
    if not (series.dtype.is_numeric() or series.dtype in (pl.Boolean, pl.Null, pl.String)):
        raise InputTypeError(f"weights must be numbers, but {series.name!r} is {series.dtype}")
    return np.ascontiguousarray(series.cast(pl.Float64).to_numpy())


def _check(graph: "Graph", weights: Weights, strengths: bool) -> None:
    low, high = weights.extremes
    if math.isnan(low):
        wrong, problem = np.isnan(weights.values), "is null or NaN"
    elif strengths and low < 0:
        wrong, problem = weights.values < 0, "is negative, which this algorithm cannot use"
    elif low == -math.inf or (strengths and high == math.inf):
        wrong, problem = np.isinf(weights.values), "is infinite"
    else:
        return
    _refuse(graph, weights, wrong, problem)


def _refuse(graph: "Graph", weights: Weights, wrong: Flags, problem: str) -> None:
    edge = graph.parts.describe_edge(int(wrong.argmax()))
    raise InputError(
        f"the weight ({weights.name}) of {edge} {problem}; "
        "correct or drop such edges, or pass weight=None"
    )
