"""A statement from text to result: compiled once, and then run on any graph."""

import functools
import inspect
import itertools
import traceback
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from graphcore.cypher import budget
from graphcore.cypher.advice import nearest
from graphcore.cypher.checking.clauses import check_query
from graphcore.cypher.checking.scope import Notes, Scope
from graphcore.cypher.explaining import explained
from graphcore.cypher.faults import misplaced, missing_parameter
from graphcore.cypher.language import syntax as s
from graphcore.cypher.language.parsing import parse
from graphcore.cypher.language.tokens import MAX_NESTING
from graphcore.cypher.parameters import bound
from graphcore.cypher.planning import steps as p
from graphcore.cypher.planning.clauses import Planner
from graphcore.cypher.procedures import Procedure
from graphcore.cypher.results import Result
from graphcore.cypher.running.chunks import Chunk, Context
from graphcore.cypher.running.constructing import graph_answer
from graphcore.cypher.running.pipeline import answer
from graphcore.cypher.storage.store import Store
from graphcore.cypher.values.columns import Column
from graphcore.cypher.values.inspecting import depth_of
from graphcore.cypher.values.series import from_series
from graphcore.errors import InputTypeError, QueryError, QueryWarning

_STATEMENTS_KEPT = 256


class Statement(NamedTuple):
    """A compiled statement."""

    text: str
    mode: str | None
    plan: p.Plan
    notes: Notes
    # What to do in the catalog, with the graph that the plan gives if it has one.
    command: s.Command | None = None

    @property
    def returns_rows(self) -> bool:
        """Whether its result has columns."""
        return bool(self.mode or any(branch.columns for branch in self.plan.branches))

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
        plan = p.Plan((), True)
        if tree.query is not None:
            query = check_query(tree.query, Scope(notes))
            plan = Planner(is_volatile=notes.is_volatile).plan(query)
        if isinstance(tree, s.Statement):
            return Statement(text, tree.mode, plan, notes)
        _check_command(tree, plan, notes)
        return Statement(text, None, plan, notes, tree)


def _check_command(command: s.Command, plan: p.Plan, notes: Notes) -> None:
    if command.query and (notes.first_update or not plan.gives_graph):
        message = "the query in braces must end with RETURN GRAPH, and can build only by CONSTRUCT"
        raise misplaced(message, notes.first_update or command.query)
    if len(set(command.parameters)) < len(command.parameters):
        raise misplaced("two parameters of the view have the same name", command)
    if command.stored != "view":
        return
    for name, at in (notes.parameters | notes.graph_parameters).items():
        if name in notes.parameters or name not in command.parameters:
            raise missing_parameter(
                f"a view can use only the graphs that it declares, as in {command.name}(${name})",
                at,
            )


def _without_catalog(name: s.Expression) -> Store:
    raise QueryError(
        "only a gx.Session has graphs by name; use session.query",
        "NoCatalog",
        name.at,
        "SemanticError",
    )


def run(
    statement: Statement,
    graph: Store,
    parameters: Mapping[str, Any] | None,
    limits: budget.Budget,
    find_graph: Callable[[s.Expression], Store] = _without_catalog,
) -> Result:
    """Run a statement's query. If it changes the graph, that must be a fork."""
    with located(statement.text, "compile time"):
        given = bound(statement.notes.parameters, parameters, needs_all=statement.mode != "explain")
    plan, notes = statement.plan, statement.notes
    columns, returned = dict[str, Column](), None
    context = Context(graph, given, notes.procedures, find_graph, {graph.nodes: graph})
    context.may_stop_early = any(_may_stop_early(branch.steps) for branch in plan.branches)
    context.profile = {} if statement.mode == "profile" else None
    with located(statement.text, "runtime"), budget.within(limits):
        if statement.mode != "explain":
            if plan.gives_graph:
                returned = graph_answer(plan, Chunk(context))
            else:
                rows = answer(plan, Chunk(context))
                columns = {title: rows[title] for title in plan.branches[0].columns}
            if statement.changes_graph:
                graph.check_whole()
        if statement.mode:
            columns = {series.name: from_series(series) for series in explained(plan, context)}
            returned = None
        if any(depth_of(own) > MAX_NESTING for own in columns.values()):
            raise QueryError(f"lists and maps nest at most {MAX_NESTING} deep", "TooDeep")
    for message in (
        *_unknown_names(statement, list(context.graphs.values())),
        *limits.take_warnings(),
    ):
        warnings.warn(message, QueryWarning, stacklevel=_callers_level())
    return Result(columns, graph.changes if statement.changes_graph else {}, returned)


def _callers_level() -> int:
    """Tell how far up the stack the user's own call is, as seen from this function's caller."""
    frames = (frame for frame, _ in traceback.walk_stack(inspect.currentframe()))
    ours = itertools.takewhile(
        lambda frame: frame.f_globals["__name__"].startswith("graphcore."), frames
    )
    return len(list(ours))


def _may_stop_early(steps: p.Steps) -> bool:
    """Tell whether a LIMIT comes before any step that reads all rows."""
    for step in steps:
        if isinstance(step, p.Slice) and step.limit:
            return True
        if isinstance(step, p.Sort | p.Update | p.Construct) or (
            isinstance(step, p.Group) and not step.enough
        ):
            return False
    return False


def _unknown_names(statement: Statement, graphs: list[Store]) -> list[str]:
    """Name what is likely misspelt, since it silently matches nothing."""
    steps = (step for branch in statement.plan.branches for step in branch.steps)
    is_unbuilt = statement.mode == "explain" and any(isinstance(own, p.Construct) for own in steps)
    if statement.notes.first_update or is_unbuilt or not any(graph.nodes.count for graph in graphs):
        return []
    messages = []
    for role, name in dict.fromkeys(statement.notes.mentions):
        tables = [
            own.nodes if role in ("label", "node property") else own.relationships for own in graphs
        ]
        known = [own.properties if "property" in role else sum(own.kinds, ()) for own in tables]
        if not any(name in own for own in known):
            messages.append(
                f"the graph has no {role} {name}{nearest(name, itertools.chain(*known))}"
            )
    return messages
