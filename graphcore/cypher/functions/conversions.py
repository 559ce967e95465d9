"""Conversions between types. Text that spells no such value gives null."""

import math
import re
from collections.abc import Callable
from typing import Any

import polars as pl

from graphcore.cypher.functions.arithmetic import in_range
from graphcore.cypher.functions.table import define, either, on_series
from graphcore.cypher.functions.text import BLANKS
from graphcore.cypher.values.columns import NUMBERS
from graphcore.cypher.values.kinds import (
    ANY,
    BOOLEAN,
    DURATION,
    FLOAT,
    INSTANT,
    INTEGER,
    NUMBER,
    STRING,
    Kind,
    kind_of,
)
from graphcore.cypher.values.spelling import spelled

_INTEGER = r"[-+]?[0-9]{1,18}"
_FLOAT = r"(?i)[-+]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?|nan|inf|infinity)"


def _to_float(value: Any) -> float | None:
    if type(value) is str and not re.fullmatch(_FLOAT, value := value.strip(BLANKS)):
        return None
    return float(value)


def _to_integer(value: Any) -> int | None:
    if type(value) is str:
        value = value.strip(BLANKS)
        value = int(value) if re.fullmatch(r"[-+]?[0-9]{1,40}", value) else _to_float(value)
    return None if value is None or not math.isfinite(value) else int(in_range(int(value)))


def _to_boolean(value: Any) -> bool | None:
    if type(value) is str:
        return {"true": True, "false": False}.get(value.strip(BLANKS).lower())
    return bool(value)


def _to_string(value: Any) -> str:
    return spelled(value) if type(value) in (bool, float) else str(value)


def _cast(dtype: Any, *sources: Any) -> Callable[..., Any]:
    """Make a vector form that casts, and declines if any value does not survive."""

    def compute(series: pl.Series) -> pl.Series | None:
        cast = series.cast(dtype, strict=False)
        return cast if cast.null_count() == series.null_count() else None

    return on_series(compute, sources)


def _parsed(dtype: Any, pattern: str) -> Callable[..., Any]:
    return on_series(
        lambda s: s.cast(dtype) if s.str.contains(rf"\A(?:{pattern})\z").all() else None, pl.String
    )


def _conversion(
    name: str, takes: Kind, gives: Kind, scalar: Callable[[Any], Any], vector: Any
) -> None:
    define(name, takes, gives, scalar, vector)
    define(f"{name}OrNull", ANY, gives, lambda a: scalar(a) if kind_of(a) & takes else None, vector)


_conversion(
    "toInteger",
    NUMBER | STRING | BOOLEAN,
    INTEGER,
    _to_integer,
    either(_cast(pl.Int64, *NUMBERS, pl.Boolean), _parsed(pl.Int64, _INTEGER)),
)
_conversion(
    "toFloat",
    NUMBER | STRING,
    FLOAT,
    _to_float,
    either(_cast(pl.Float64, *NUMBERS), _parsed(pl.Float64, _FLOAT)),
)
_conversion(
    "toBoolean",
    BOOLEAN | STRING | INTEGER,
    BOOLEAN,
    _to_boolean,
    _cast(pl.Boolean, pl.Boolean, pl.Int64),
)
_conversion(
    "toString",
    NUMBER | STRING | BOOLEAN | INSTANT | DURATION,
    STRING,
    _to_string,
    _cast(pl.String, pl.String, pl.Int64, pl.Boolean),
)
