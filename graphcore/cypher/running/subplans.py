"""EXISTS, COUNT and pattern comprehensions, as semi-joins over all rows of a chunk at once."""

from dataclasses import replace

import numpy as np

from graphcore.cypher.planning import steps as p
from graphcore.cypher.planning.clauses import RESULT
from graphcore.cypher.running.chunks import Chunk
from graphcore.cypher.running.pipeline import answer, flow
from graphcore.cypher.values.columns import Column, Lists, from_array
from graphcore.cypher.values.joining import concat


def run_subplan(tree: p.Subplan, chunk: Chunk) -> Column:
    """Compute a subquery for each row."""
    counts, results = np.zeros(chunk.size, np.int64), []
    steps = [step for branch in tree.plan.branches for step in branch.steps]
    if tree.plan.keeps_repeats and not any(
        isinstance(step, p.Group | p.Sort | p.Slice) for step in steps
    ):
        start = chunk.weighed(None)
        for found in (own for branch in tree.plan.branches for own in flow(branch.steps, start)):
            np.add.at(counts, found.rows_in(start), 1 if found.weights is None else found.weights)
            results += [found[RESULT]] if tree.form == "list" else []
            if tree.form == "exists" and counts.all():
                break
    else:
        # Grouping, sorting and limits apply to the matches of each row by themselves.
        for row in range(chunk.size):
            counts[row] = _count_for(tree.plan, chunk.span(row, row + 1).weighed(None))
    if tree.form == "list":
        return Lists.of(counts, concat(results))
    return from_array(counts > 0 if tree.form == "exists" else counts)


def _count_for(plan: p.Plan, row: Chunk) -> int:
    start = row.take(None)
    start.context = replace(row.context, argument=row)
    if not plan.keeps_repeats:
        return answer(plan, start).size
    chunks = (chunk for branch in plan.branches for chunk in flow(branch.steps, start))
    return sum(own.size if own.weights is None else int(own.weights.sum()) for own in chunks)
