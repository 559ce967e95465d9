"""Grouping, a chunk at a time. What is held is merged and shrunk whenever it has doubled."""

from typing import NamedTuple

import numpy as np

from graphcore.cypher.functions.aggregates import AGGREGATORS, Inputs
from graphcore.cypher.language import syntax as s
from graphcore.cypher.planning import steps as p
from graphcore.cypher.running.chunks import CHUNK_ROWS, Chunk, Chunks, in_chunks, joined
from graphcore.cypher.running.evaluation import evaluate
from graphcore.cypher.running.pipeline import blaming, runs
from graphcore.cypher.running.tabular import rows_wanted
from graphcore.cypher.values.arrays import gather
from graphcore.cypher.values.columns import Constant, Elements
from graphcore.cypher.values.grouping import Groups, group, group_numbers, groups_cheaply
from graphcore.cypher.values.joining import concat
from graphcore.kernels.arrays import offsets_of


class _Partial(NamedTuple):
    """A row of keys for each group, and what each aggregation has of the groups so far."""

    keys: Chunk
    inputs: list[Inputs]

    @property
    def size(self) -> int:
        return max([self.keys.size, *(len(own.values) for own in self.inputs)])


def _second_argument(name: str) -> str:
    return f"{name}#second"


@runs(p.Group)
def _group(step: p.Group, chunks: Chunks) -> Chunks:
    held: list[_Partial] = []
    merged_size = size = 0
    for chunk in chunks:
        held.append(_partial(step, chunk))
        # Even a chunk without rows counts, or their partials would pile up.
        enough, size = rows_wanted(step.enough, chunk), size + max(held[-1].size, 1)
        if size > 2 * merged_size + (4 * CHUNK_ROWS if enough is None else 0):
            held = [_merged(step, held)]
            merged_size = size = held[0].size
            if enough is not None and merged_size >= enough:
                break
    keys, inputs = _merged(step, held)
    if not (step.keys or keys.size):
        # Without keys there is one group, even of no rows.
        keys = Chunk(keys.context)
        inputs = [own._replace(groups=own.groups._replace(total=1)) for own in inputs]
    columns = {name: keys[name] for name in step.keys}
    for name, tree, own in zip(step.names, step.aggregates, inputs, strict=True):
        second = _second_argument(name)
        more = [keys[second] if second in keys else Constant(0, 1) for _ in tree.arguments[1:]]
        with blaming(tree):
            columns[name] = AGGREGATORS[tree.name].compute(own.without_nulls(), *more)
    whole = Chunk(keys.context, keys.size, columns)
    if argument := keys.context.argument:
        whole = argument.take(np.zeros(keys.size, np.int32), columns)
        whole.context = keys.context
    yield from in_chunks(whole)


def _groups(step: p.Group, chunk: Chunk) -> Groups:
    """Group rows by their keys or, where that is cheaper, first by the node behind the keys."""
    roots = chunk[step.root] if step.root else None
    if isinstance(roots, Elements) and chunk.size:
        table, positions = roots.table, roots.positions
        if step.has_id and table is chunk.graph.nodes and chunk.graph.has_distinct_ids(positions):
            return group_numbers(positions)
        if (coarse := groups_cheaply(positions)) and 2 * coarse.total < chunk.size:
            firsts = chunk.take(coarse.firsts)
            fine = group([firsts[name] for name in step.keys], firsts.size)
            return Groups(gather(fine.codes, coarse.codes), fine.total)
    return group([chunk[name] for name in step.keys], chunk.size)


def _key_names(step: p.Group) -> tuple[str, ...]:
    return (*step.keys, step.root) if step.root else step.keys


def _shrunk(tree: s.Aggregate, inputs: Inputs) -> Inputs:
    aggregator, inputs = AGGREGATORS[tree.name], inputs.without_nulls()
    if tree.distinct and not aggregator.ignores_repeats:
        return inputs.distinct()
    with blaming(tree):
        return aggregator.shrink(inputs)


def _firsts(chunk: Chunk, groups: Groups) -> Chunk:
    return chunk if groups.total == chunk.size else chunk.take(groups.firsts)


def _partial(step: p.Group, chunk: Chunk) -> _Partial:
    groups = _groups(step, chunk)
    firsts = _firsts(chunk, groups)
    keys, inputs = {name: firsts[name] for name in _key_names(step)}, []
    for name, tree in zip(step.names, step.aggregates, strict=True):
        inputs.append(
            _shrunk(tree, Inputs(evaluate(tree.arguments[0], chunk), groups, chunk.weights))
        )
        keys |= {_second_argument(name): evaluate(own, firsts) for own in tree.arguments[1:]}
    return _Partial(Chunk(chunk.context, groups.total, keys), inputs)


def _merged(step: p.Group, parts: list[_Partial]) -> _Partial:
    parts = [part for part in parts if part.keys.size] or parts[:1]
    if len(parts) == 1:
        return parts[0]
    keys = joined([part.keys for part in parts])
    groups = _groups(step, keys)
    offsets, inputs = offsets_of(np.array([part.keys.size for part in parts])), []
    for i, tree in enumerate(step.aggregates):
        own = [part.inputs[i] for part in parts]
        codes = [
            gather(groups.codes[first:], part.groups.codes)
            for part, first in zip(own, offsets, strict=False)
        ]
        weights = [
            np.ones(len(part.values), np.int64) if part.weights is None else part.weights
            for part in own
        ]
        whole = Inputs(
            concat([part.values for part in own]),
            groups._replace(codes=np.concatenate(codes)),
            np.concatenate(weights) if any(part.weights is not None for part in own) else None,
        )
        inputs.append(_shrunk(tree, whole))
    return _Partial(
        _firsts(keys, groups).only([*_key_names(step), *map(_second_argument, step.names)]), inputs
    )
