"""The steps that only filter, extend, sort or cut rows."""

from collections.abc import Iterable

import numpy as np

from graphcore.cypher.checking.projections import row_count
from graphcore.cypher.language import syntax as s
from graphcore.cypher.planning import steps as p
from graphcore.cypher.running.chunks import CHUNK_ROWS, Chunk, Chunks, in_chunks, joined
from graphcore.cypher.running.evaluation import constant, evaluate, passing
from graphcore.cypher.running.pipeline import runs, runs_by_chunk
from graphcore.cypher.values.columns import Lists, pack
from graphcore.cypher.values.grouping import sorted_rows
from graphcore.kernels.ranges import listed_ranges


@runs_by_chunk(p.Filter)
def _filter(step: p.Filter, chunk: Chunk) -> Iterable[Chunk]:
    return (passing((step.condition,), chunk),)


@runs_by_chunk(p.Compute)
def _compute(step: p.Compute, chunk: Chunk) -> Iterable[Chunk]:
    return (chunk.with_columns({step.name: evaluate(step.value, chunk)}),)


@runs_by_chunk(p.Unwind)
def _unwind(step: p.Unwind, chunk: Chunk) -> Chunks:
    column = evaluate(step.value, chunk)
    if not isinstance(column, Lists):
        # Any other value counts as a list of itself, and null as an empty one.
        lists = [own if type(own) is list else [own] * (own is not None) for own in column.values()]
        # One more list, which is never read, makes this `Lists` even without rows.
        column = pack([*lists, []])
    assert isinstance(column, Lists)
    sizes = np.maximum(column.sizes, 0)
    for owners, slots in listed_ranges(column.starts, sizes, chunk.context.chunk_sizes()):
        yield chunk.take(owners, {step.name: column.items.take(slots)})


def rows_wanted(enough: tuple[s.Expression, ...], chunk: Chunk) -> int | None:
    """Add up a SKIP and a LIMIT."""
    counts = [
        _count(tree, title, chunk) for tree, title in zip(enough, ("SKIP", "LIMIT"), strict=False)
    ]
    return sum(counts) if counts else None


def _count(tree: s.Expression, title: str, chunk: Chunk) -> int:
    return row_count(constant(tree, chunk), title, tree.at)


@runs(p.Slice)
def _slice(step: p.Slice, chunks: Chunks) -> Chunks:
    start = stop = None
    for chunk in chunks:
        if start is None or stop is None:
            start = _count(step.skip, "SKIP", chunk) if step.skip else 0
            stop = start + (_count(step.limit, "LIMIT", chunk) if step.limit else 2**63)
        yield chunk.span(start, stop)
        start, stop = max(0, start - chunk.size), stop - chunk.size
        if stop <= 0:
            return


@runs(p.Sort)
def _sort(step: p.Sort, chunks: Chunks) -> Chunks:
    names = [f"#key#{i}" for i in range(len(step.keys))]
    kept, held = [*names, *step.demand.names], list[Chunk]()

    def ordered(chunk: Chunk, most: int | None) -> Chunk:
        descending = [key.descending for key in step.keys]
        return chunk.take(sorted_rows([chunk[name] for name in names], descending, most))

    for chunk in chunks:
        most = rows_wanted(step.enough, chunk)
        chunk = chunk.with_columns(
            {name: evaluate(own.value, chunk) for name, own in zip(names, step.keys, strict=True)}
        )
        held.append((chunk if most is None else ordered(chunk, most)).only(kept))
        if most is not None and sum(part.size for part in held) > 2 * most + CHUNK_ROWS:
            held = [ordered(joined(held), most).only(kept)]
    is_sorted = len(held) == 1 and most is not None
    yield from in_chunks(held[0] if is_sorted else ordered(joined(held), most))
