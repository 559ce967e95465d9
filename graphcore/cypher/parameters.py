"""Users' parameters as columns of one row."""

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from graphcore.cypher.advice import nearest
from graphcore.cypher.faults import missing_parameter
from graphcore.cypher.values.columns import Column, Lists, Maps, repeated
from graphcore.cypher.values.inspecting import has_elements
from graphcore.cypher.values.natives import from_python
from graphcore.cypher.values.series import from_series
from graphcore.errors import GraphError, InputTypeError
from graphcore.graph.tables import CONVERSION_ERRORS, as_frame, as_series, from_pandas, is_table


def bound(
    used: Mapping[str, int | None], parameters: Mapping[str, Any] | None, *, needs_all: bool
) -> dict[str, Column]:
    """Give a column for each parameter that is `used`, at some place in the text."""
    if parameters is None:
        parameters = {}
    if not isinstance(parameters, Mapping):
        raise InputTypeError(f"params must be a dict, not {type(parameters).__name__}")
    given = {}
    for name, at in used.items():
        if name in parameters:
            try:
                given[name] = _as_column(parameters[name], name)
            except GraphError:
                raise
            except CONVERSION_ERRORS as error:
                raise InputTypeError(f"${name} is no value of Cypher: {error}") from error
        elif needs_all:
            advice = nearest(name, map(str, parameters))
            raise missing_parameter(f"the parameter ${name} has no value{advice}", at)
    return given


def _as_column(value: Any, name: str) -> Column:
    """Make a column of one row. An array becomes a list, and a table a list of maps."""
    if is_table(value) and not isinstance(value, Mapping):
        frame = as_frame(value, f"${name}")
        maps = Maps({own.name: from_series(own) for own in frame}, np.ones(frame.height, bool))
        return Lists.of(np.array([frame.height]), maps)
    if from_pandas(value) and hasattr(value, "dtype"):
        if str(value.dtype).startswith(("period", "interval")):
            raise InputTypeError(f"${name} holds periods or intervals; convert them first")
        value = value if hasattr(value, "name") else sys.modules["pandas"].Series(value)
    is_array = isinstance(value, np.ndarray) and value.ndim > 0 and value.dtype.kind not in "Oc"
    if is_array or isinstance(value, pl.Series) or (from_pandas(value) and hasattr(value, "dtype")):
        return Lists.of(np.array([len(value)]), from_series(as_series(value, f"${name}")))
    column = repeated(from_python(value), 1)
    if has_elements(column):
        raise InputTypeError(
            f"${name} holds part of an earlier result; pass the id of a node instead"
        )
    return column
