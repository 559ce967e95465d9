"""Pulling chunks through steps.

Every step gives at least one chunk, if only an empty one, so that even an empty result has the
types of its columns. Between any two chunks the limits of time and memory are checked.
"""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from graphcore.cypher import budget
from graphcore.cypher.language.syntax import Syntax
from graphcore.cypher.planning.steps import Plan, Step, Steps
from graphcore.cypher.running.chunks import Chunk, Chunks, Context, gathered, joined
from graphcore.cypher.values.grouping import group
from graphcore.errors import QueryError

Function = TypeVar("Function", bound=Callable[..., Any])

Built = TypeVar("Built")
_RUNNERS: dict[type, Callable[[Any, Chunks], Chunks]] = {}


def runs(kind: type[Step]) -> Callable[[Function], Function]:
    """Register the function that turns all of a step's input chunks into its output."""

    def register(function: Function) -> Function:
        _RUNNERS[kind] = function
        return function

    return register


def runs_by_chunk(kind: type[Step]) -> Callable[[Function], Function]:
    """Register the function that turns one input chunk into chunks."""

    def register(function: Function) -> Function:
        _RUNNERS[kind] = lambda step, chunks: (
            own for chunk in chunks for own in function(step, chunk)
        )
        return function

    return register


def flow(steps: Steps, start: Chunk) -> Chunks:
    """Give the rows that steps make of some rows."""
    chunks: Chunks = iter((start,))
    for step in steps:
        if (profile := start.context.profile) is None:
            chunks = _checked(_RUNNERS[type(step)](step, chunks))
        else:
            figures = profile.setdefault(step, [0, 0.0])
            chunks = _timed(_RUNNERS[type(step)](step, _timed(chunks, figures, -1)), figures, 1)
    return chunks


def _checked(chunks: Iterable[Chunk]) -> Chunks:
    for chunk in chunks:
        budget.check()
        yield chunk


def _timed(chunks: Chunks, figures: list[float], sign: int) -> Chunks:
    """Add a step's rows and time, or with a negative sign take off the time of its input."""
    while True:
        began, chunk = time.perf_counter(), next(chunks, None)
        figures[1] += sign * (time.perf_counter() - began)
        if chunk is None:
            return
        figures[0] += chunk.size * (sign > 0)
        budget.check()
        yield chunk


@contextmanager
def blaming(tree: Syntax) -> Iterator[None]:
    """Give an error in a block a place in the text, unless it has a more exact one."""
    try:
        yield
    except QueryError as error:
        error.at = tree.at if error.at is None else error.at
        raise


def remembered(step: Step, context: Context, make: Callable[[], Built]) -> Built:
    """Give what a step builds once and uses for all its chunks."""
    if step not in context.memory:
        context.memory[step] = make()
    built: Built = context.memory[step]
    return built


def answer(plan: Plan, start: Chunk) -> Chunk:
    """Give all the rows of a plan, with a column for each title."""
    parts, titles = [], plan.branches[0].columns
    for steps, columns in plan.branches:
        rows = gathered(flow(steps, start), columns.values())
        parts.append(
            Chunk(rows.context, rows.size, {title: rows[columns[title]] for title in titles})
        )
    whole = joined(parts)
    if plan.keeps_repeats:
        return whole
    return whole.take(group([whole[title] for title in titles], whole.size).firsts)
