"""From checked clauses to steps."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from graphcore.cypher.language import syntax as s
from graphcore.cypher.planning import steps as p
from graphcore.cypher.planning.patterns import pattern_of
from graphcore.cypher.planning.rewrites import rewritten

# The one column of a pattern comprehension.
RESULT = "#result"
_REPEATS = {"exists": p.Repeats.IGNORED, "count": p.Repeats.COUNTED}


class Planner:
    """Plans one statement. If that `is_volatile`, every row is computed by itself."""

    def __init__(self, *, is_volatile: bool) -> None:
        self._is_volatile = is_volatile

    def plan(self, query: s.Query, result: s.Expression | None = None, form: str = "") -> p.Plan:
        """Plan a whole query, or a subquery of some form."""
        branches = []
        for clauses in query.parts:
            steps, last = self._steps(clauses), clauses[-1]
            is_returned = isinstance(last, s.Projection) and last.is_final
            columns = {
                own.title: s.name_of(own) for own in getattr(last, "items", ()) if is_returned
            }
            if result is not None:
                steps = (*steps, p.Compute(RESULT, self._planned(result)))
                columns = {RESULT: RESULT}
            if form in _REPEATS and query.keeps_repeats:
                columns = {}
            repeats = (
                _REPEATS.get(form, p.Repeats.LISTED) if query.keeps_repeats else p.Repeats.IGNORED
            )
            demand = p.Demand(frozenset(columns.values()), repeats=repeats, is_by_row=bool(form))
            branches.append(
                p.Branch(rewritten(steps, demand, may_fold=not self._is_volatile), columns)
            )
        return p.Plan(tuple(branches), query.keeps_repeats, isinstance(last, s.ReturnGraph))

    def _planned(self, tree: Any) -> Any:
        """Put plans in the place of subqueries."""
        if not isinstance(tree, s.Subquery):
            return s.rebuilt(tree, self._planned)
        reads = s.variables(tree) - _declared(tree)
        plan = self.plan(tree.query, tree.result, tree.form)
        return p.Subplan(tree.form, plan, tuple(map(s.Variable, sorted(reads))), at=tree.at)

    def _steps(self, clauses: tuple[s.Clause, ...]) -> p.Steps:
        return tuple(step for clause in clauses for step in self._clause(self._planned(clause)))

    def _clause(self, clause: s.Clause) -> Iterator[p.Step]:
        match clause:
            case s.Match(patterns, where, optional):
                match = p.Match(pattern_of(patterns, where))
                yield p.Optional(match) if optional else match
            case s.Unwind(source, variable):
                yield p.Unwind(variable.name, source)
            case s.Projection():
                yield from _projection(clause, self._is_volatile)
                yield from map(p.Filter, s.conjuncts(clause.where))
            case s.CallProcedure():
                yield p.Call(replace(clause, where=None))
                yield from map(p.Filter, s.conjuncts(clause.where))
            case s.From(graph):
                yield p.From(graph)
            case s.Construct():
                yield p.Construct(clause)
            case s.Merge(pattern):
                match = p.Match(pattern_of((pattern,), None))
                yield p.Merge(clause, replace(match, demand=p.Demand(match.pattern.found)))
            case s.Foreach(variable, source, clauses):
                body = (p.Unwind(variable.name, source), *self._steps(clauses))
                yield p.Foreach(clause, rewritten(body, p.Demand(), may_fold=False))
            case s.Update():
                yield p.Update(clause)


def _declared(tree: s.Syntax) -> set[str]:
    parts = (own for own in s.walk(tree) if isinstance(own, s.NodePattern | s.RelationshipPattern))
    return {s.name_of(part) for part in parts if part.is_new}


def _computed(items: list[s.Item]) -> Iterator[p.Step]:
    return (p.Compute(s.name_of(item), item.value) for item in items if item.value != item.variable)


def _projection(clause: s.Projection, is_volatile: bool) -> Iterator[p.Step]:
    keys = [item for item in clause.items if not s.aggregates(item)]
    yield from _computed(keys)
    found = dict.fromkeys(s.aggregates((clause.items, clause.order)))
    names = {own: s.Variable(f"#{clause.at}#{i}") for i, own in enumerate(found)}

    def finished(tree: Any) -> Any:
        return names[tree] if isinstance(tree, s.Aggregate) else s.rebuilt(tree, finished)

    if names or clause.distinct:
        key_names = tuple(dict.fromkeys(map(s.name_of, keys)))
        values = tuple(key.value for key in keys)
        roots = s.variables(values) - set(key_names)
        root = (
            min(roots) if len(roots) == len(s.variables(values)) == 1 and not is_volatile else None
        )
        has_id = root is not None and s.Property(s.Variable(root), "id") in values
        yield p.Group(
            key_names, tuple(own.name for own in names.values()), tuple(names), root, has_id
        )
        yield from _computed([finished(item) for item in clause.items if s.aggregates(item)])
    if clause.order:
        yield p.Sort(tuple(map(finished, clause.order)))
    if clause.skip or clause.limit:
        yield p.Slice(clause.skip, clause.limit)
