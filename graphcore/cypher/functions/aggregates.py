"""The aggregating functions.

Each computes its result from `Inputs`. Most can also shrink their inputs to fewer that give
the same result, which is how aggregation runs a chunk at a time in little memory.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from graphcore.cypher import budget
from graphcore.cypher.faults import bad_argument
from graphcore.cypher.functions.arithmetic import add, divide
from graphcore.cypher.functions.table import extremes, series_of, wrong_type
from graphcore.cypher.values.blends import Blend, blend, widened
from graphcore.cypher.values.columns import (
    NULL,
    NUMBERS,
    Column,
    Constant,
    Elements,
    Lists,
    Plain,
    Typed,
    from_array,
    pack,
)
from graphcore.cypher.values.comparing import order_key
from graphcore.cypher.values.durations import Duration
from graphcore.cypher.values.grouping import Groups, group, group_numbers, group_pairs
from graphcore.cypher.values.kinds import (
    ANY,
    DURATION,
    FLOAT,
    INTEGER,
    LIST,
    MOST_EXACT_FLOAT,
    MOST_INTEGER,
    NUMBER,
    NUMBER_CLASSES,
    Kind,
    kind_of,
)
from graphcore.errors import QueryArithmeticError
from graphcore.kernels.arrays import Array, Offsets


class Inputs(NamedTuple):
    """Values, the group of each, and for how many rows each stands if not for one."""

    values: Column
    groups: Groups
    weights: Offsets | None = None

    def take(self, rows: Array) -> "Inputs":
        """Keep some of the values."""
        groups = self.groups._replace(codes=self.groups.codes[rows])
        return Inputs(
            self.values.take(rows), groups, None if self.weights is None else self.weights[rows]
        )

    def without_nulls(self) -> "Inputs":
        """Drop the nulls, which no aggregate counts."""
        if isinstance(self.values, Plain) or (
            isinstance(self.values, Constant) and self.values.value is not None
        ):
            return self
        present = self.values.present()
        return self if present.all() else self.take(np.flatnonzero(present))

    def distinct(self) -> "Inputs":
        """Keep the first of the equal values in each group."""
        if isinstance(self.values, Elements):
            keys = self.groups.codes.astype(np.int64) * self.values.table.count
            pairs = group_numbers(keys + self.values.positions)
        else:
            pairs = group_pairs(self.groups, group([self.values], len(self.values)))
        own = self._replace(weights=None)
        return own if pairs.total == len(self.values) else own.take(pairs.firsts)

    def unfolded(self) -> "Inputs":
        """Repeat each value as often as it counts."""
        if self.weights is None:
            return self
        budget.check(32 * self.weights.sum(dtype=float))
        return self._replace(weights=None).take(
            np.repeat(np.arange(len(self.weights)), self.weights)
        )


def _each_group(values: Column, weights: Offsets | None = None) -> Inputs:
    return Inputs(values, Groups(np.arange(len(values), dtype=np.int32), len(values)), weights)


def _totals(numbers: Array, groups: Groups) -> Array:
    if groups.total == 1:
        return np.array([numbers.sum()])
    totals = np.zeros(groups.total, numbers.dtype)
    np.add.at(totals, groups.codes, numbers)
    return totals


def _counts(inputs: Inputs) -> Offsets:
    if inputs.weights is None:
        return np.array([len(inputs.values)]) if inputs.groups.total == 1 else inputs.groups.sizes()
    check_count(inputs.weights.sum(dtype=float))
    return _totals(inputs.weights, inputs.groups)


def check_count(estimate: float) -> None:
    """Refuse more rows than an integer can count."""
    if estimate >= MOST_INTEGER:
        raise QueryArithmeticError(
            "there are too many matches to count in 64 bits", "IntegerOverflow"
        )


def _collect(inputs: Inputs) -> Lists:
    values, groups, _ = inputs.unfolded()
    is_in_order = (groups.codes[1:] >= groups.codes[:-1]).all()
    return Lists.of(groups.sizes(), values if is_in_order else values.take(groups.order()))


def _by_group(
    name: str, wanted: Kind, scalar: Callable[[list[Any]], Any], inputs: Inputs
) -> Column:
    """Apply a function to each group's list of values: the general path."""
    lists = _collect(inputs).values()
    for value in (value for own in lists for value in own if not kind_of(value) & wanted):
        raise wrong_type(f"{name}()", wanted, value)
    return pack([scalar(own) for own in lists])


def _numbers(inputs: Inputs) -> pl.Series | None:
    if not len(inputs.values) and series_of(inputs.values, *NUMBERS) is None:
        return pl.Series(dtype=pl.Int64)
    return series_of(widened(inputs.values.spread()), *NUMBERS)


def _weighted(numbers: Array, inputs: Inputs) -> Array:
    with np.errstate(all="ignore"):
        return _totals(
            numbers if inputs.weights is None else numbers * inputs.weights, inputs.groups
        )


def _added(values: list[Any]) -> Any:
    return functools.reduce(add, values) if values else 0


def _sum(inputs: Inputs) -> Column:
    if isinstance(values := inputs.values, Blend):
        numbers = values.floats.series.to_numpy()
        sizes = _weighted(np.where(values.is_integer, np.abs(numbers), 0), inputs)
        if sizes.max(initial=0) < MOST_EXACT_FLOAT:
            floats = _totals((~values.is_integer).astype(np.int64), inputs.groups)
            return blend(from_array(_weighted(numbers, inputs)), floats == 0)
    elif (series := _numbers(inputs)) is not None:
        rows = len(series) if inputs.weights is None else inputs.weights.sum(dtype=float)
        if series.dtype == pl.Float64 or max(map(abs, extremes(series))) * float(rows) < 2**62:
            return from_array(_weighted(series.to_numpy(), inputs))
    return _by_group("sum", NUMBER | DURATION, _added, inputs)


def _shrunk_sum(inputs: Inputs) -> Inputs:
    # The sum of no values is the integer 0, to which a later chunk's durations cannot be added.
    if not len(inputs.values):
        return inputs
    sums = _sum(inputs)
    return _each_group(sums.masked(inputs.groups.sizes() > 0) if _numbers(inputs) is None else sums)


def _mean(values: list[Any]) -> Any:
    if not values:
        return None
    return divide(
        _added([own if type(own) is Duration else float(own) for own in values]), len(values)
    )


def _average(inputs: Inputs) -> Column:
    if (series := _numbers(inputs)) is None:
        return _by_group("avg", NUMBER | DURATION, _mean, inputs)
    counts = _counts(inputs)
    return from_array(
        _weighted(series.cast(pl.Float64).to_numpy(), inputs) / np.maximum(counts, 1), counts > 0
    )


def _shrunk_average(inputs: Inputs) -> Inputs:
    return inputs if _numbers(inputs) is None else _each_group(_average(inputs), _counts(inputs))


def _in_polars(
    series: pl.Series, groups: Groups, aggregate: Callable[[pl.Expr], pl.Expr]
) -> Column:
    frame = pl.DataFrame({"group": groups.codes, "value": series})
    result = aggregate(pl.col("value"))
    if groups.total == 1 and len(series):
        return Typed(frame.select(result).to_series())
    found = frame.group_by("group").agg(result)
    rows = np.full(groups.total, NULL, np.int32)
    rows[found["group"].to_numpy()] = np.arange(found.height, dtype=np.int32)
    return Typed(found["value"]).take_or_null(rows)


def _extreme(name: str) -> Callable[[Inputs], Column]:
    def compute(inputs: Inputs) -> Column:
        series = series_of(inputs.values.spread())
        if series is None or series.dtype == pl.Null:
            choose = functools.partial({"min": min, "max": max}[name], key=order_key, default=None)
            return _by_group(name, ANY, choose, inputs._replace(weights=None))
        # NaN sorts above every number.
        method = "nan_max" if name == "max" and series.dtype == pl.Float64 else name
        return _in_polars(series, inputs.groups, lambda values: getattr(values, method)())

    return compute


def _floats(name: str, inputs: Inputs) -> tuple[pl.Series, Groups]:
    inputs = inputs.unfolded()
    if (series := _numbers(inputs)) is None:
        # This raises for any value that is no number.
        _by_group(name, NUMBER, len, inputs)
        series = pl.Series([float(value) for value in inputs.values.values()], dtype=pl.Float64)
    return series.cast(pl.Float64), inputs.groups


def _deviation(name: str, ddof: int) -> Callable[[Inputs], Column]:
    def compute(inputs: Inputs) -> Column:
        found = _in_polars(*_floats(name, inputs), lambda values: values.std(ddof)).spread()
        assert isinstance(found, Typed)
        return Typed(found.series.fill_null(0.0))

    return compute


def _shares(shares: Column) -> Array:
    values = shares.values()
    for value in values:
        if type(value) not in NUMBER_CLASSES or not 0 <= value <= 1:
            raise bad_argument(
                f"a percentile is a number from 0 to 1, not {value!r}", "NumberOutOfRange"
            )
    return np.array(values, float)


def _ranked(name: str, inputs: Inputs) -> Lists:
    """Give each group's values in ascending order."""
    inputs = inputs.unfolded()
    order = _floats(name, inputs)[0].arg_sort().to_numpy()
    return _collect(inputs.take(order))


def _percentile_discrete(inputs: Inputs, shares: Column) -> Column:
    lists = _ranked("percentileDisc", inputs)
    places = np.maximum(np.ceil(_shares(shares) * lists.sizes).astype(np.int64) - 1, 0)
    return lists.items.take_or_null(np.where(lists.sizes > 0, lists.starts + places, NULL))


def _percentile_continuous(inputs: Inputs, shares: Column) -> Column:
    lists = _ranked("percentileCont", inputs)
    numbers = np.append(_floats("percentileCont", _each_group(lists.items))[0].to_numpy(), 0.0)
    places = _shares(shares) * np.maximum(lists.sizes - 1, 0)
    low, high = (
        numbers[lists.starts + own(places).astype(np.int64)] for own in (np.floor, np.ceil)
    )
    with np.errstate(all="ignore"):
        return from_array(
            np.where(low == high, low, low + (high - low) * (places % 1)), lists.sizes > 0
        )


class Aggregator(NamedTuple):
    """An aggregating function. A second argument is read once for each group."""

    name: str
    takes: tuple[Kind, ...]
    gives: Kind
    compute: Callable[..., Column]
    shrink: Callable[[Inputs], Inputs] = lambda inputs: inputs
    # Whether the result is the same however often a value repeats.
    ignores_repeats: bool = False


def _extreme_aggregator(name: str) -> Aggregator:
    """Define min or max, whose results can take the place of their inputs."""
    compute = _extreme(name)
    return Aggregator(
        name,
        (ANY,),
        ANY,
        compute,
        lambda inputs: _each_group(compute(inputs)),
        ignores_repeats=True,
    )


AGGREGATORS = {
    own.name.lower(): own
    for own in (
        Aggregator(
            "count",
            (ANY,),
            INTEGER,
            lambda inputs: from_array(_counts(inputs)),
            lambda inputs: _each_group(Constant(True, inputs.groups.total), _counts(inputs)),
        ),
        Aggregator("sum", (NUMBER | DURATION,), NUMBER | DURATION, _sum, _shrunk_sum),
        _extreme_aggregator("min"),
        _extreme_aggregator("max"),
        Aggregator("avg", (NUMBER | DURATION,), FLOAT | DURATION, _average, _shrunk_average),
        Aggregator("collect", (ANY,), LIST, _collect),
        Aggregator("stDev", (NUMBER,), FLOAT, _deviation("stDev", 1)),
        Aggregator("stDevP", (NUMBER,), FLOAT, _deviation("stDevP", 0)),
        Aggregator("percentileDisc", (NUMBER, NUMBER), NUMBER, _percentile_discrete),
        Aggregator("percentileCont", (NUMBER, NUMBER), FLOAT, _percentile_continuous),
    )
}
