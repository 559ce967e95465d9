"""Functions of one batch, or of the same batch of several streams."""

from collections.abc import Callable
from typing import Any

import polars as pl

from graphcore.errors import InputTypeError
from graphcore.graph.tables import as_frame, require_column
from graphcore.graph.values import VertexValues
from graphcore.streaming.pipelines.steps import BLANK, Batch, is_blank
from graphcore.streaming.row_buffer import joined_rows

# Each kind of join, and the order of rows that it keeps.
JOINS: dict[str, Any] = {
    "inner": "left_right",
    "left": "left_right",
    "right": "right_left",
    "full": "left_right",
    "semi": "left",
    "anti": "left",
}
PerBatches = Callable[..., pl.DataFrame]


def refuse_functions(name: str, *arguments: Any) -> None:
    """Point whoever expects a function of one row to what there is."""
    if any(callable(given) and not isinstance(given, pl.Expr) for given in arguments):
        raise InputTypeError(f"{name} takes Polars expressions; pass a function to transform")


def rows_of(batch: Batch, name: str) -> pl.DataFrame:
    """Give a batch's frame."""
    if not isinstance(batch.rows, pl.DataFrame):
        raise InputTypeError(f"{name} takes tables, not windows of a graph; use transform first")
    return batch.rows


def as_rows(result: Any) -> pl.DataFrame:
    """Give a table or values as a frame."""
    return result.to_frame() if isinstance(result, VertexValues) else as_frame(result, "a batch")


def on_rows(name: str, function: Callable[[pl.DataFrame], pl.DataFrame]) -> PerBatches:
    """Apply a function to a batch's rows, once they have columns."""
    return lambda batch: BLANK if is_blank(batch.rows) else function(rows_of(batch, name))


def transforming(function: Callable[..., Any], *, with_time: bool) -> PerBatches:
    """Apply a user's function, once some batch has columns."""

    def apply(*batches: Batch) -> pl.DataFrame:
        if all(is_blank(batch.rows) for batch in batches):
            return BLANK
        return as_rows(function(*(batch.rows for batch in batches), *[batches[0].time] * with_time))

    return apply


def querying(query: str, names: list[str], tables: dict[str, pl.DataFrame]) -> PerBatches:
    """Run SQL, with batches under some names."""
    if not isinstance(query, str):
        raise InputTypeError(f"a query is text, not {query!r:.60}")

    def run(*batches: Batch) -> pl.DataFrame:
        frames = {name: rows_of(batch, "sql") for name, batch in zip(names, batches, strict=True)}
        if not any(frame.height for frame in frames.values()) and any(
            map(is_blank, frames.values())
        ):
            return BLANK
        return pl.SQLContext(tables | frames).execute(query, eager=True)

    return run


def united(*batches: Batch) -> pl.DataFrame:
    """Put batches one below another."""
    return joined_rows([rows_of(batch, "union") for batch in batches])


def joining(keys: list[str], how: Any, table: pl.DataFrame | None = None) -> PerBatches:
    """Join a batch with another, or with a table."""

    def join(*batches: Batch) -> pl.DataFrame:
        left = rows_of(batches[0], "join")
        right = rows_of(batches[1], "join") if table is None else table
        if is_blank(left) or is_blank(right):
            kept = right if is_blank(left) else left
            hows = ("right", "full") if is_blank(left) else ("left", "full", "anti")
            return kept if how in hows and kept.height else BLANK
        for name in keys:
            require_column(left.columns, name, "the stream")
            require_column(right.columns, name, "what is joined to it")
        return left.join(right, keys, how, coalesce=True, maintain_order=JOINS[how])

    return join


def counted(batch: Batch) -> pl.DataFrame:
    """Give the count of rows."""
    return pl.DataFrame({"count": [rows_of(batch, "count").height]})


def count_or_zero(batch: Batch) -> pl.DataFrame:
    """Give a window's count, of which an empty one has no row."""
    return batch.rows if batch.rows.height else pl.DataFrame({"count": [0]})
