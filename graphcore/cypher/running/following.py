"""The steps along single relationships: expanding, connecting and intersecting."""

import contextlib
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
from graphcore.cypher.values.arrays import gather
from graphcore.cypher.values.columns import Column, Constant, Elements
from graphcore.errors import QueryError
from graphcore.kernels.arrays import Array, Flags, Offsets, Vertices
from graphcore.kernels.intersecting import Side, count_shared, list_shared
from graphcore.kernels.ranges import count_allowed, listed_ranges, slot_ranges
from graphcore.kernels.rows import Rows

# Testing a node in a scan costs about this share of testing one that an edge led to.
_SCAN_SHARE = 0.2
# The most slots that one call reads in the worst case, so that the limits are checked in time.
_INTERSECTION_WORK, _FEWEST_PAIRS = 1 << 30, 1 << 12


class _NodeTest:
    """Tests the nodes that a step reaches, until it is cheaper to have tested all of them once."""

    def __init__(self, node: m.Candidates, context: Context) -> None:
        self._node, self._untested = node, _SCAN_SHARE * context.graph.nodes.size_of(node.kinds)
        self._slots_read = 0
        self._counts: Offsets | None = None
        self.allowed: Flags | None = None

    def expect(self, count: int, context: Context) -> None:
        self._untested -= count
        if self._untested < 0:
            self._untested = np.inf
            # The node at fault may be one that the pattern never reaches.
            with contextlib.suppress(QueryError):
                passed = all_scanned(self._node, context)
                self.allowed = np.zeros(context.graph.nodes.count, bool)
                self.allowed[passed] = True

    def counts(self, rows: Rows, sources: Vertices) -> Offsets:
        """Count the allowed neighbours of some nodes or, in the same way, of all at once."""
        assert self.allowed is not None
        if self._counts is None:
            self._slots_read += int(slot_ranges(rows, sources)[1].sum())
            if self._slots_read < _SCAN_SHARE * len(rows.indices):
                return count_allowed(rows, sources, self.allowed)
            self._counts = count_allowed(
                rows, np.arange(len(rows.starts), dtype=np.int32), self.allowed
            )
        return gather(self._counts, sources)


def _test_of(step: m.Check | m.Expand, node: m.Candidates, context: Context) -> _NodeTest:
    return remembered(step, context, lambda: _NodeTest(node, context))


@runs_by_chunk(m.Check)
def _check(step: m.Check, chunk: Chunk) -> Iterable[Chunk]:
    test = _test_of(step, step.node, chunk.context)
    test.expect(chunk.size, chunk.context)
    if test.allowed is None:
        return (passing(step.node.where, chunk),)
    return (chunk.where(gather(test.allowed, chunk.positions(step.node.name))),)


def _counted(step: m.Follow, chunk: Chunk, counts: Offsets, *names: str) -> Chunk:
    """Weigh rows by their matches. What those bound is not null, which is all that is asked."""
    chunk = chunk.with_columns({name: Constant(True, chunk.size) for name in names})
    if step.demand.repeats != Repeats.IGNORED:
        chunk = chunk.multiplied(counts)
    return chunk.where(counts > 0)


def _edges(step: m.Follow, chunk: Chunk, edge: Edge, hops: Hops, slots: Array) -> dict[str, Column]:
    if not step.keeps_edge:
        return {}
    return {edge.name: Elements(chunk.graph.relationships, gather(hops.edges, slots))}


@runs_by_chunk(m.Expand)
def _expand(step: m.Expand, chunk: Chunk) -> Chunks:
    edge, context, where = step.edge, chunk.context, step.target.where
    hops, sources = chunk.graph.hops(edge.link), chunk.positions(edge.source)
    test = _test_of(step, step.target, context) if where else None
    if not (step.counts and test and test.allowed is not None):
        starts, sizes = slot_ranges(hops.rows, sources)
        if test:
            test.expect(sizes.sum(), context)
    allowed = test.allowed if test else None
    if step.counts and (not test or allowed is not None):
        counts = test.counts(hops.rows, sources) if test else sizes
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

    def sides(chunk: Chunk) -> tuple[Side, Side]:
        first, second = (
            Side(own.rows, chunk.positions(edge.source))
            for own, edge in zip(hops, edges, strict=True)
        )
        return first, second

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
    positions, (types, direction) = chunk.positions(edge.name), edge.link
    chunk = chunk.where(table.are_of(table.kinds_with(types), positions))
    near, far = (gather(own, chunk.positions(edge.name)) for own in (table.src, table.dst))
    if direction == "both":
        # Each relationship comes a second time the other way round, unless it is a loop.
        kept = np.column_stack([np.ones(chunk.size, bool), near != far])
        near, far = np.column_stack([near, far])[kept], np.column_stack([far, near])[kept]
        chunk = chunk.take(np.nonzero(kept)[0])
    near, far = (far, near) if direction == "in" else (near, far)
    ends = {edge.source: near, edge.target: far}
    agrees = near == far if edge.source == edge.target else np.ones(chunk.size, bool)
    for name in ends.keys() & step.bound:
        agrees &= ends[name] == chunk.positions(name)
    columns: dict[str, Column] = {name: Elements(table.nodes, own) for name, own in ends.items()}
    return (chunk.with_columns(columns).where(agrees),)
