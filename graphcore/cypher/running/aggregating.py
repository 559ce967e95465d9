"""Grouping, a chunk at a time. What is held is merged and shrunk whenever it has doubled."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from graphcore.cypher.functions.aggregates import AGGREGATORS, Inputs
from graphcore.cypher.language import syntax as s
from graphcore.cypher.planning import steps as p
from graphcore.cypher.running.chunks import CHUNK_ROWS, Chunk, Chunks, in_chunks, joined
from graphcore.cypher.running.evaluation import evaluate
from graphcore.cypher.running.pipeline import runs
from graphcore.cypher.running.tabular import rows_wanted
from graphcore.cypher.values.columns import Constant, gather
from graphcore.cypher.values.grouping import Groups, group
from graphcore.cypher.values.joining import concat
from graphcore.errors import QueryError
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
    merged_size = 0
    for chunk in chunks:
        held.append(_partial(step, chunk))
        enough, size = rows_wanted(step.enough, chunk), sum(own.size for own in held)
        if size > 2 * merged_size + (4 * CHUNK_ROWS if enough is None else 0):
            held = [_merged(step, held)]
            merged_size = held[0].size
            if enough is not None and merged_size >= enough:
                break
    keys, inputs = _merged(step, held)
    if not (step.keys or keys.size):
        # Without keys there is one group, even of no rows.
        keys, inputs = (
            Chunk(keys.context),
            [own._replace(groups=own.groups._replace(total=1)) for own in inputs],
        )
    columns = {name: keys[name] for name in step.keys}
    for name, tree, own in zip(step.names, step.aggregates, inputs, strict=True):
        more = [
            keys[_second_argument(name)]
            if _second_argument(name) in keys
            else Constant(0, keys.size)
        ]
        columns[name] = _located(
            tree,
            AGGREGATORS[tree.name].compute,
            own.without_nulls(),
            *more[: len(tree.arguments) - 1],
        )
    whole = (keys.context.argument or Chunk(keys.context)).take(
        np.zeros(keys.size, np.int32), columns
    )
    whole.context = keys.context
    yield from in_chunks(whole)


def _located(tree: s.Aggregate, function: Callable[..., Any], *arguments: object) -> Any:
    try:
        return function(*arguments)
    except QueryError as error:
        error.at = tree.at
        raise


def _shrunk(tree: s.Aggregate, inputs: Inputs) -> Inputs:
    aggregator, inputs = AGGREGATORS[tree.name], inputs.without_nulls()
    if tree.distinct and not aggregator.ignores_repeats:
        return inputs.distinct()
    shrunk: Inputs = _located(tree, aggregator.shrink, inputs)
    return shrunk


def _firsts(chunk: Chunk, groups: Groups) -> Chunk:
    return chunk if groups.total == chunk.size else chunk.take(groups.firsts)


def _partial(step: p.Group, chunk: Chunk) -> _Partial:
    groups = group([chunk[name] for name in step.keys], chunk.size)
    firsts = _firsts(chunk, groups)
    keys, inputs = {name: firsts[name] for name in step.keys}, []
    for name, tree in zip(step.names, step.aggregates, strict=True):
        inputs.append(
            _shrunk(tree, Inputs(evaluate(tree.arguments[0], chunk), groups, chunk.weights))
        )
        keys |= {_second_argument(name): evaluate(own, firsts) for own in tree.arguments[1:]}
    return _Partial(Chunk(chunk.context, groups.total, keys), inputs)


def _merged(step: p.Group, parts: list[_Partial]) -> _Partial:
    parts = [own for own in parts if own.keys.size] or parts[:1]
    if len(parts) == 1:
        return parts[0]
    keys = joined([own.keys for own in parts])
    groups = group([keys[name] for name in step.keys], keys.size)
    offsets, inputs = offsets_of(np.array([own.keys.size for own in parts])), []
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
        _firsts(keys, groups).only([*step.keys, *map(_second_argument, step.names)]), inputs
    )
