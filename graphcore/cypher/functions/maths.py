"""Functions of numbers."""

import math
import random
from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from graphcore.cypher.functions.arithmetic import by_ieee, in_range, on_arrays
from graphcore.cypher.functions.table import define, on_series
from graphcore.cypher.values.columns import NUMBERS
from graphcore.cypher.values.kinds import BOOLEAN, FLOAT, INTEGER, LEAST_INTEGER, NUMBER


def _nearest(x: Any) -> Any:
    """Round halves up, as Cypher does. Adding a half first would round 0.49999999999999994 up."""
    return np.floor(x) + (x - np.floor(x) >= 0.5)


def _rounded(x: Any, places: Any = None) -> Any:
    if places is None:
        return _nearest(x)
    scale = 10.0 ** np.clip(places, -308, 308)
    scaled = np.abs(x) * scale
    return np.where(scaled < 2**53, np.copysign(_nearest(scaled) / scale, x), x)


_OF_FLOATS: dict[str, Callable[..., Any]] = {
    "ceil": np.ceil,
    "floor": np.floor,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "log": np.log,
    "log10": np.log10,
    "sin": np.sin,
    "cos": np.cos,
    "tan": np.tan,
    "cot": lambda x: 1 / np.tan(x),
    "asin": np.arcsin,
    "acos": np.arccos,
    "atan": np.arctan,
    "degrees": np.degrees,
    "radians": np.radians,
    "haversin": lambda x: (1 - np.cos(x)) / 2,
}
for _name, _function in _OF_FLOATS.items():
    define(_name, NUMBER, FLOAT, by_ieee(_function), on_series(on_arrays(_function), NUMBERS))
define(
    "atan2",
    (NUMBER, NUMBER),
    FLOAT,
    by_ieee(np.arctan2),
    on_series(on_arrays(np.arctan2), NUMBERS, NUMBERS),
)
define(
    "round",
    (NUMBER, INTEGER),
    FLOAT,
    by_ieee(_rounded),
    on_series(on_arrays(_rounded), NUMBERS, pl.Int64),
    optional=1,
)
define(
    "abs",
    NUMBER,
    NUMBER,
    lambda x: in_range(abs(x)),
    on_series(lambda x: None if x.min() == LEAST_INTEGER else x.abs(), NUMBERS),
)
define(
    "sign",
    NUMBER,
    INTEGER,
    lambda x: (x > 0) - (x < 0),
    on_series(on_arrays(lambda x: (x > 0).astype(np.int64) - (x < 0)), NUMBERS),
)
define("isNaN", NUMBER, BOOLEAN, math.isnan, on_series(on_arrays(np.isnan), NUMBERS))
define("pi", (), FLOAT, lambda: math.pi)
define("e", (), FLOAT, lambda: math.e)
define("rand", (), FLOAT, random.random, volatile=True)
