"""EXPLAIN and PROFILE: a plan as a table, with a row for each step in the order of running."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import polars as pl

from graphcore.cypher.language import syntax as s
from graphcore.cypher.language.showing import listed
from graphcore.cypher.planning import steps as p
from graphcore.cypher.running.chunks import Context
from graphcore.cypher.running.constructing import graph_named
from graphcore.cypher.running.matching import chosen_order

_SCHEMA = {
    "step": pl.String,
    "detail": pl.String,
    "estimate": pl.Float64,
    "rows": pl.Int64,
    "ms": pl.Float64,
}


def explained(plan: p.Plan, context: Context) -> pl.DataFrame:
    """Describe a plan, with the rows and the time of each step if it was profiled."""
    frame = pl.DataFrame(list(_plan_rows(plan, context, 0)), _SCHEMA, orient="row")
    return frame if context.profile is not None else frame.drop("rows", "ms")


def _plan_rows(plan: p.Plan, context: Context, depth: int) -> Iterator[tuple[Any, ...]]:
    for number, (steps, columns) in enumerate(plan.branches):
        if number:
            yield "  " * depth + "Union" + " all" * plan.keeps_repeats, "", None, None, None
        working: Context | None = context
        for step in steps:
            if isinstance(step, p.From):
                working = replace(context, graph=graph_named(step.graph, context))
            elif isinstance(step, p.Construct):
                # A graph that is not yet built cannot tell the order of its patterns.
                working = None
            match = step if isinstance(step, p.Match) else getattr(step, "match", None)
            if working or match is None or match in context.orders:
                yield from _rows(step, working or context, depth)
            else:
                edges = listed(map(str, match.pattern.edges))
                yield "  " * depth + step.title, edges, None, None, None
        if (columns or plan.gives_graph) and not depth:
            yield "Return", ", ".join(columns) or "GRAPH", None, None, None


def _rows(
    step: p.Step, context: Context, depth: int, estimate: float | None = None
) -> Iterator[tuple[Any, ...]]:
    if isinstance(step, p.Match):
        order = context.orders.get(step) or chosen_order(step, context)
        for move, rows in zip(order.steps, order.estimates, strict=True):
            yield from _rows(move, context, depth, float(f"{rows:.2g}"))
        return
    rows, seconds = (context.profile or {}).get(step, (0, 0.0))
    yield "  " * depth + step.title, step.detail, estimate, int(rows), round(1000 * seconds, 3)
    for inner in (
        *getattr(step, "body", ()),
        *getattr(step, "tests", ()),
        getattr(step, "match", None),
    ):
        if inner:
            yield from _rows(inner, context, depth + 1)
    for tree in s.walk(() if isinstance(step, p.Optional | p.Merge | p.Foreach) else step.trees()):
        if isinstance(tree, p.Subplan):
            yield from _plan_rows(tree.plan, context, depth + 1)
