"""Rewrites of a chain of steps. Each keeps the answer, and is named for what it does."""

from collections.abc import Callable
from dataclasses import replace

from graphcore.cypher.checking.patterns import MAX_NODES
from graphcore.cypher.functions.aggregates import AGGREGATORS
from graphcore.cypher.language import syntax as s
from graphcore.cypher.planning import steps as p
from graphcore.cypher.planning.conditions import sides

# Two neighbouring steps, to the steps that replace them.
Rule = Callable[[p.Step, p.Step], p.Steps | None]


def _is_open(step: p.Match) -> bool:
    # A condition on a shortest path chooses among paths, so a later one must not join it.
    return not any(edge.shortest for edge in step.pattern.edges)


def merge_matches(first: p.Step, second: p.Step) -> p.Steps | None:
    """Order the patterns of several clauses as one, so that a cycle across them is seen."""
    if (
        isinstance(first, p.Match)
        and isinstance(second, p.Match)
        and _is_open(first)
        and _is_open(second)
    ):
        both = first.pattern.followed_by(second.pattern)
        if (
            len({edge.name for edge in both.edges}) == len(both.edges)
            and len(both.nodes) <= MAX_NODES
        ):
            return (p.Match(both),)
    return None


def push_filter_into_match(first: p.Step, second: p.Step) -> p.Steps | None:
    """Test a condition as soon as its variables are bound."""
    if isinstance(first, p.Match) and isinstance(second, p.Filter) and _is_open(first):
        return (
            p.Match(
                replace(first.pattern, conditions=(*first.pattern.conditions, second.condition))
            ),
        )
    return None


def join_call_on_node(first: p.Step, second: p.Step) -> p.Steps | None:
    """Look a node up in an algorithm's result, instead of pairing each row with all of it."""
    if isinstance(first, p.Call) and first.on is None and isinstance(second, p.Filter):
        nodes = [item.variable for item in first.call.items if item.title == "node"]
        for own, sign, value in sides(second.condition):
            if (
                sign == "="
                and own in nodes
                and not s.variables(value) & s.variables(first.call.items)
            ):
                return replace(first, on=value), second
    return None


def merge_creates(first: p.Step, second: p.Step) -> p.Steps | None:
    """Run a script of many CREATE clauses as one."""
    match first, second:
        case p.Update(s.Create(before)), p.Update(s.Create(after)):
            return (p.Update(s.Create(before + after)),)
    return None


def compute_late(first: p.Step, second: p.Step) -> p.Steps | None:
    """Compute a column only for the rows that survive a sort and a limit."""
    may_swap = type(first) is p.Compute and isinstance(second, p.Sort | p.Slice)
    is_needed = getattr(first, "name", None) in s.variables(second.trees() if may_swap else ())
    return (second, first) if may_swap and not is_needed else None


def stop_at_limit(first: p.Step, second: p.Step) -> p.Steps | None:
    """Keep only the top of a sort, and stop looking for distinct rows when there are enough."""
    match first, second:
        case (p.Sort(enough=()) | p.Group(enough=(), aggregates=())) as own, p.Slice(
            skip, limit
        ) if limit:
            return replace(own, enough=(skip or s.literal(0), limit)), second
    return None


_RULES: tuple[Rule, ...] = (
    merge_matches,
    push_filter_into_match,
    join_call_on_node,
    merge_creates,
    compute_late,
    stop_at_limit,
)


def rewritten(steps: p.Steps, demand: p.Demand, *, may_fold: bool) -> p.Steps:
    """Apply the rules wherever they fit, and then tell each step what is needed of it.

    Unless it `may_fold`, every expression is computed where it stands and for every row.
    """
    done: list[p.Step] = []
    waiting = list(steps)[::-1]
    while waiting:
        own = waiting.pop()
        changes = (
            rule(done[-1], own) for rule in _RULES if done and (may_fold or rule is merge_creates)
        )
        if change := next(filter(None, changes), None):
            done.pop()
            waiting += change[::-1]
        else:
            done.append(own)
    return with_demands(tuple(done), demand, may_fold=may_fold)


def with_demands(steps: p.Steps, demand: p.Demand, *, may_fold: bool) -> p.Steps:
    """Work back from the end, so that no step makes a column or a row that nothing reads."""
    told = []
    for step in reversed(steps):
        demand = demand if may_fold else demand._replace(repeats=p.Repeats.LISTED)
        if isinstance(step, p.Optional):
            step = replace(step, match=replace(step.match, demand=demand._replace(is_by_row=True)))
        told.append(replace(step, demand=demand))
        demand = _demand_before(step, demand)
    return tuple(reversed(told))


def _demand_before(step: p.Step, after: p.Demand) -> p.Demand:
    if isinstance(step, p.Group):
        return _demand_of_group(step)
    read = after.read | s.variables(step.trees())
    multiplies = isinstance(step, p.Match | p.Optional | p.Filter | p.Compute | p.From)
    return after._replace(read=read, repeats=after.repeats if multiplies else p.Repeats.LISTED)


def _demand_of_group(group: p.Group) -> p.Demand:
    plain = [aggregate for aggregate in group.aggregates if not aggregate.distinct]
    counts = [
        own for own in plain if own.name == "count" and isinstance(own.arguments[0], s.Variable)
    ]
    read = s.variables(tuple(own for own in group.aggregates if own not in counts)) | set(
        group.keys
    )
    read |= {group.root} if group.root else set()
    is_idempotent = all(AGGREGATORS[own.name].ignores_repeats for own in plain)
    return p.Demand(
        read, s.variables(tuple(counts)), p.Repeats.IGNORED if is_idempotent else p.Repeats.COUNTED
    )
