"""A statement from text to result: compiled once, and then run on any graph."""

import functools
import inspect
import itertools
import traceback
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from graphcore.cypher import budget
from graphcore.cypher.advice import nearest
from graphcore.cypher.checking.clauses import check_query
from graphcore.cypher.checking.scope import Notes, Scope
from graphcore.cypher.explaining import explained
from graphcore.cypher.language.parsing import parse
from graphcore.cypher.language.tokens import MAX_NESTING
from graphcore.cypher.planning import steps as p
from graphcore.cypher.planning.clauses import Planner
from graphcore.cypher.procedures import Procedure
from graphcore.cypher.results import Result
from graphcore.cypher.running.chunks import Chunk, Context
from graphcore.cypher.running.pipeline import answer
from graphcore.cypher.storage.store import Store
from graphcore.cypher.values.columns import Column, Lists, Maps, repeated
from graphcore.cypher.values.joining import depth_of, has_elements
from graphcore.cypher.values.natives import from_python
from graphcore.cypher.values.series import from_series
from graphcore.errors import InputTypeError, QueryError, QueryWarning
from graphcore.graph.tables import as_frame, as_series, from_pandas

_STATEMENTS_KEPT = 256


class Statement(NamedTuple):
    """A compiled statement."""

    text: str
    mode: str | None
    plan: p.Plan
    notes: Notes

    @property
    def returns_rows(self) -> bool:
        """Whether its result has columns."""
        return bool(self.mode or self.plan.branches[0].columns)

    @property
    def changes_graph(self) -> bool:
        """Whether running it may change the working graph."""
        return self.notes.first_update is not None and self.mode != "explain"


@contextmanager
def located(text: str, phase: str) -> Iterator[None]:
    """Give the errors in a block their place in the text."""
    try:
        yield
    except QueryError as error:
        error.phase = phase
        error.locate(text)
        raise
    except RecursionError:
        raise QueryError(
            "the query has too many clauses, or its values nest too deep", "TooDeep"
        ) from None


def compiled(text: str, procedures: Mapping[str, Procedure]) -> Statement:
    """Parse, check and plan a statement, unless that was done lately."""
    if not isinstance(text, str):
        raise InputTypeError(f"a query is text, not {type(text).__name__}")
    for name, own in procedures.items():
        if not isinstance(own, Procedure):
            raise InputTypeError(
                f"the procedure {name!r} must be a gx.Procedure(function, outputs)"
            )
    return _compiled(text, tuple(procedures.items()))


@functools.lru_cache(_STATEMENTS_KEPT)
def _compiled(text: str, procedures: tuple[tuple[str, Procedure], ...]) -> Statement:
    with located(text, "compile time"):
        tree, notes = parse(text), Notes(dict(procedures))
        query = check_query(tree.query, Scope(notes))
        return Statement(text, tree.mode, Planner(is_volatile=notes.is_volatile).plan(query), notes)


def run(
    statement: Statement, graph: Store, parameters: Mapping[str, Any] | None, limits: budget.Budget
) -> Result:
    """Run a statement. If it changes the graph, that must be a fork."""
    with located(statement.text, "compile time"):
        given = _bound(statement, parameters or {})
    plan, notes = statement.plan, statement.notes
    may_stop = any(_may_stop_early(branch.steps) for branch in plan.branches)
    context = Context(
        graph,
        given,
        notes.procedures,
        may_stop,
        profile={} if statement.mode == "profile" else None,
    )
    with located(statement.text, "runtime"), budget.within(limits):
        if statement.mode != "explain":
            rows = answer(plan, Chunk(context))
            graph.check_whole()
        if statement.mode:
            frame = explained(plan, context)
            columns = {own.name: from_series(own) for own in frame}
        else:
            columns = {title: rows[title] for title in plan.branches[0].columns}
        if any(depth_of(own) > MAX_NESTING for own in columns.values()):
            raise QueryError(f"lists and maps nest at most {MAX_NESTING} deep", "TooDeep")
    for message in (*_unknown_names(statement, graph), *context.warnings):
        warnings.warn(message, QueryWarning, stacklevel=_callers_level())
    return Result(columns, graph.changes if statement.changes_graph else {})


def _callers_level() -> int:
    """Tell how far up the stack the user's own call is, as seen from this function's caller."""
    frames = (frame for frame, _ in traceback.walk_stack(inspect.currentframe()))
    own = itertools.takewhile(
        lambda frame: frame.f_globals["__name__"].startswith("graphcore."), frames
    )
    return len(list(own))


def _may_stop_early(steps: p.Steps) -> bool:
    """Tell whether a LIMIT comes before any step that reads all rows."""
    for step in steps:
        if isinstance(step, p.Slice) and step.limit:
            return True
        if isinstance(step, p.Sort | p.Update) or (isinstance(step, p.Group) and not step.enough):
            return False
    return False


def _bound(statement: Statement, parameters: Mapping[str, Any]) -> dict[str, Column]:
    if not isinstance(parameters, Mapping):
        raise InputTypeError(f"parameters must be a dict, not {type(parameters).__name__}")
    given = {}
    for name, at in statement.notes.parameters.items():
        if name in parameters:
            given[name] = _as_column(parameters[name], name)
        elif statement.mode != "explain":
            advice = nearest(name, map(str, parameters))
            raise QueryError(
                f"the parameter ${name} has no value{advice}",
                "MissingParameter",
                at,
                "ParameterMissing",
            )
    return given


def _as_column(value: Any, name: str) -> Column:
    """Make a column of one row. An array becomes a list, and a table a list of maps."""
    if hasattr(value, "columns") and not isinstance(value, Mapping):
        frame = as_frame(value, f"${name}")
        maps = Maps({own.name: from_series(own) for own in frame}, np.ones(frame.height, bool))
        return Lists.of(np.array([frame.height]), maps)
    is_array = isinstance(value, np.ndarray) and value.ndim > 0 and value.dtype != object
    if is_array or isinstance(value, pl.Series) or (from_pandas(value) and hasattr(value, "index")):
        return Lists.of(np.array([len(value)]), from_series(as_series(value, f"${name}")))
    column = repeated(from_python(value), 1)
    if has_elements(column):
        raise InputTypeError(
            f"${name} holds part of an earlier result; pass the id of a node instead"
        )
    return column


def _unknown_names(statement: Statement, graph: Store) -> list[str]:
    """Name what is likely misspelt, since it silently matches nothing."""
    if statement.notes.first_update:
        return []
    if statement.plan not in graph.plans:
        nodes, relationships = graph.nodes, graph.relationships
        known = {
            "label": {name for names in nodes.kinds for name in names},
            "type": {name for names in relationships.kinds for name in names},
            "node property": set(nodes.properties),
            "relationship property": set(relationships.properties),
        }
        graph.plans[statement.plan] = [
            f"the graph has no {role} {name}{nearest(name, known[role])}"
            for role, name in dict.fromkeys(own[:2] for own in statement.notes.mentions)
            if name not in known[role] and nodes.count
        ]
    return list(graph.plans[statement.plan])
