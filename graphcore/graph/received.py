"""Results that were merged from messages or edges."""

from typing import Any, Self

import numpy as np
import polars as pl

from graphcore.errors import InputError
from graphcore.graph.index import VertexIndex
from graphcore.graph.values import VertexValues
from graphcore.kernels.arrays import Array


class Received(VertexValues):
    """`VertexValues` that were merged from messages, which some vertices may not have had."""

    _received: Array
    _has_default: bool

    @classmethod
    def of(
        cls, index: VertexIndex, totals: Array, name: str, received: Array, default: Any
    ) -> Self:
        """Wrap some totals, putting `default`, unless it is None, where nothing was received."""
        if default is not None:
            try:
                if totals.dtype != object:
                    totals = totals.astype(np.result_type(totals, np.asarray(default)), copy=False)
                totals[~received] = default
            except (TypeError, ValueError, OverflowError) as error:
                raise InputError(f"the default {default!r} does not fit the values") from error
        result = cls.on(index, totals, name)
        result._received, result._has_default = received, default is not None
        return result

    @property
    def received(self) -> VertexValues:
        """Which vertices had any message or edge.

        Examples
        --------
        >>> gx.Graph.from_edges([1], [2]).reduce_neighbors([5, 6]).received.to_dict()
        {1: True, 2: False}
        """
        return VertexValues.on(self.vertex_index, self._received.copy(), "received")

    def _column(self, name: str) -> pl.Series:
        """Show null for a vertex that received nothing and was given no default."""
        column = super()._column(name)
        if self._has_default or self._received.all():
            return column
        return pl.select(pl.when(pl.Series(self._received)).then(column).alias(name)).to_series()
