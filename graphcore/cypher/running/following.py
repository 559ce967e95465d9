"""The steps along single relationships: expanding, connecting and intersecting."""

from collections.abc import Iterable

import numpy as np

from graphcore.cypher import budget
from graphcore.cypher.planning import moves as m
from graphcore.cypher.planning.patterns import Edge
from graphcore.cypher.planning.steps import Repeats
from graphcore.cypher.running.chunks import CHUNK_ROWS, Chunk, Chunks, Context, runs_within
from graphcore.cypher.running.evaluation import passing
from graphcore.cypher.running.matching import all_scanned
from graphcore.cypher.running.pipeline import remembered, runs_by_chunk
from graphcore.cypher.storage.hops import Hops
from graphcore.cypher.values.columns import Column, Constant, Elements, gather
from graphcore.errors import QueryError
from graphcore.kernels.arrays import Array, Flags, Offsets
from graphcore.kernels.intersecting import Side, count_shared, list_shared
from graphcore.kernels.ranges import count_allowed, listed_ranges, slot_ranges

# Testing a node in a scan costs about this share of testing one that an edge led to.
_SCAN_SHARE = 0.2
# The most slots that one call reads in the worst case, so that the limits are checked in time.
_INTERSECTION_WORK, _FEWEST_PAIRS = 1 << 30, 1 << 12


class _TargetTest:
    """Tests the nodes that a step reaches, until it is cheaper to have tested all of them once."""

    def __init__(self, node: m.Candidates, context: Context) -> None:
        self._node, self._context = node, context
        self._untested = _SCAN_SHARE * context.graph.nodes.size_of(node.kinds)
        self.allowed: Flags | None = None
        self.counts = np.empty(0, np.int32)

    def expect(self, count: int) -> None:
        self._untested -= count
        if self._untested < 0:
            self._untested, size = np.inf, self._context.graph.nodes.count
            try:
                passed = all_scanned(self._node, self._context)
            except QueryError:
                # The node at fault may be one that the pattern never reaches.
                return
            self.allowed, self.counts = np.zeros(size, bool), np.zeros(size, np.int32)
            self.allowed[passed] = True


def _counted(step: m.Follow, chunk: Chunk, counts: Offsets, *names: str) -> Chunk:
    """Weigh rows by their matches. What those bound is not null, which is all that is asked."""
    chunk = chunk.with_columns({name: Constant(True, chunk.size) for name in names})
    return (chunk if step.demand.repeats == Repeats.IGNORED else chunk.multiplied(counts)).where(
        counts > 0
    )


def _edges(step: m.Follow, chunk: Chunk, edge: Edge, hops: Hops, slots: Array) -> dict[str, Column]:
    if not step.keeps_edge:
        return {}
    return {edge.name: Elements(chunk.graph.relationships, gather(hops.edges, slots))}


@runs_by_chunk(m.Expand)
def _expand(step: m.Expand, chunk: Chunk) -> Chunks:
    edge, context, where = step.edge, chunk.context, step.target.where
    hops, sources = chunk.graph.hops(edge.link), chunk.positions(edge.source)
    test = remembered(step, context, lambda: _TargetTest(step.target, context)) if where else None
    if not (step.counts and test and test.allowed is not None):
        starts, sizes = slot_ranges(hops.rows, sources)
        if test:
            test.expect(sizes.sum())
    allowed = test.allowed if test else None
    if step.counts and (not test or allowed is not None):
        counts = count_allowed(hops.rows, sources, allowed, test.counts) if test else sizes
        for rival in step.rivals:
            counts -= _is_counted(step, chunk, chunk.positions(rival), allowed)
        yield _counted(step, chunk, counts, edge.name, edge.target)
        return
    for owners, slots in listed_ranges(starts, sizes, context.chunk_sizes()):
        targets = gather(hops.rows.indices, slots)
        kept = None if allowed is None else gather(allowed, targets)
        for rival in step.rivals:
            differs = gather(hops.edges, slots) != gather(chunk.positions(rival), owners)
            kept = differs if kept is None else kept & differs
        if kept is not None and not kept.all():
            rows = np.flatnonzero(kept)
            owners, slots, targets = (gather(own, rows) for own in (owners, slots, targets))
        columns = {
            edge.target: Elements(chunk.graph.nodes, targets),
            **_edges(step, chunk, edge, hops, slots),
        }
        yield passing(where if allowed is None else (), chunk.take(owners, columns))


def _is_counted(step: m.Expand, chunk: Chunk, taken: Array, allowed: Flags | None) -> Flags:
    """Mark the rows whose count includes a relationship that the row has already taken."""
    table, (types, direction) = chunk.graph.relationships, step.edge.link
    sources, counted = chunk.positions(step.edge.source), np.zeros(chunk.size, bool)
    for way, near, far in (("in", table.src, table.dst), ("out", table.dst, table.src)):
        if direction != way:
            rows = np.flatnonzero(gather(near, taken) == sources)
            counted[rows] |= (
                True if allowed is None else gather(allowed, gather(far, gather(taken, rows)))
            )
    return counted & table.are_of(table.kinds_with(types), taken)


@runs_by_chunk(m.Connect)
def _connect(step: m.Connect, chunk: Chunk) -> Chunks:
    edge, hops = step.edge, chunk.graph.sorted_hops(step.edge.link)
    starts, sizes = slot_ranges(
        hops.rows, chunk.positions(edge.source), chunk.positions(edge.target)
    )
    if step.counts:
        yield _counted(step, chunk, sizes, edge.name)
        return
    for owners, slots in listed_ranges(starts, sizes, chunk.context.chunk_sizes()):
        yield chunk.take(owners, _edges(step, chunk, edge, hops, slots))


@runs_by_chunk(m.Intersect)
def _intersect(step: m.Intersect, whole: Chunk) -> Chunks:
    edges = step.edge, step.other
    hops = [whole.graph.sorted_hops(edge.link) for edge in edges]

    def sides(chunk: Chunk) -> list[Side]:
        return [
            Side(own.rows, chunk.positions(edge.source))
            for own, edge in zip(hops, edges, strict=True)
        ]

    pairs = max(_FEWEST_PAIRS, _INTERSECTION_WORK // (1 + min(own.longest for own in hops)))
    for start in range(0, max(whole.size, 1), pairs):
        chunk = whole.span(start, start + pairs)
        counts = count_shared(*sides(chunk))
        if step.counts:
            yield _counted(step, chunk, counts, step.edge.name, step.other.name, step.edge.target)
            continue
        chunk, counts = chunk.where(counts > 0), counts[counts > 0]
        for first, last in runs_within(counts, CHUNK_ROWS):
            part, sizes = chunk.span(first, last), counts[first:last]
            budget.check(40 * sizes.sum())
            slots = list_shared(*sides(part), sizes)
            columns: dict[str, Column] = {
                step.edge.target: Elements(
                    chunk.graph.nodes, gather(hops[0].rows.indices, slots[0])
                )
            }
            for edge, own, own_slots in zip(edges, hops, slots, strict=True):
                columns |= _edges(step, chunk, edge, own, own_slots)
            yield part.take(np.repeat(np.arange(part.size, dtype=np.int32), sizes), columns)


@runs_by_chunk(m.Ends)
def _ends(step: m.Ends, chunk: Chunk) -> Iterable[Chunk]:
    edge, table = step.edge, chunk.graph.relationships
    positions, direction = chunk.positions(edge.name), edge.link.direction
    src, dst = gather(table.src, positions), gather(table.dst, positions)
    # Each row has two readings: with the relationship's direction, and against it.
    kept = np.column_stack(
        [
            np.full(chunk.size, direction != "in"),
            (direction == "in") | (direction == "both") & (src != dst),
        ]
    )
    kept &= table.are_of(table.kinds_with(edge.link.types), positions)[:, None]
    ends = {edge.source: np.column_stack([src, dst]), edge.target: np.column_stack([dst, src])}
    if edge.source == edge.target:
        kept &= (src == dst)[:, None]
    for name in ends.keys() & step.bound:
        kept &= ends[name] == chunk.positions(name)[:, None]
    return (
        chunk.take(
            np.nonzero(kept)[0],
            {name: Elements(table.nodes, own[kept]) for name, own in ends.items()},
        ),
    )
