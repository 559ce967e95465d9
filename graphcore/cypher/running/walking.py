"""The steps along edges of variable length: all trails, distinct ends, and shortest paths."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from graphcore.cypher import budget
from graphcore.cypher.language import syntax as s
from graphcore.cypher.planning import moves as m
from graphcore.cypher.running.chunks import Chunk, Chunks, Context, in_chunks
from graphcore.cypher.running.evaluation import constant, holds
from graphcore.cypher.running.pipeline import flow, remembered, runs_by_chunk
from graphcore.cypher.storage.hops import Hops
from graphcore.cypher.values.arrays import gather
from graphcore.cypher.values.columns import Column, Elements, Lists
from graphcore.cypher.values.joining import concat, reversed_lists
from graphcore.cypher.values.kinds import NUMBER_CLASSES
from graphcore.kernels.arrays import Array, Flags
from graphcore.kernels.grouping import Grouping
from graphcore.kernels.levels import ReachSearch, make_levels, reached_from_any
from graphcore.kernels.ranges import NO_TARGETS
from graphcore.kernels.rows import Rows
from graphcore.kernels.trails import NONE_BARRED, ShortestSearch, Trails, TrailSearch


class _Ground:
    """The relationships that a step may use, as hops either way.

    `flood` is the one search that all rows share, if it does not matter which reaches a node.
    """

    def __init__(self, step: m.Walk, context: Context) -> None:
        self._graph, self._link = context.graph, step.edge.link
        self._chosen = _passable(step, context) if step.through else None
        self._hops: dict[bool, Hops] = {}
        self.flood = (
            make_levels(self.hops().rows) if isinstance(step, m.Reach) and step.from_any else None
        )

    def hops(self, *, back: bool = False) -> Hops:
        link = self._link.reversed() if back else self._link
        if self._chosen is None:
            return self._graph.hops(link)
        if back not in self._hops:
            self._hops[back] = Hops.along(self._graph.topology, self._chosen, link.direction)
        return self._hops[back]


def _ground(step: m.Walk, chunk: Chunk) -> _Ground:
    return remembered(step, chunk.context, lambda: _Ground(step, chunk.context))


def _passable(step: m.Walk, context: Context) -> Array:
    table = context.graph.relationships
    edges = table.positions(table.kinds_with(step.edge.link.types))

    def passes(test: s.Each, elements: Elements) -> Flags:
        assert test.where is not None
        whole = Chunk(context, len(elements), {test.variable.name: elements})
        return np.concatenate([holds(test.where, chunk) for chunk in in_chunks(whole)])

    for test in step.through:
        if test.source == m.RELATIONSHIPS:
            edges = edges[passes(test, Elements(table, edges))]
        else:
            src = gather(table.src, edges)
            dst = gather(table.dst, edges)
            allowed = np.zeros(table.nodes.count, bool)
            allowed[src] = allowed[dst] = True
            nodes = np.flatnonzero(allowed).astype(np.int32)
            allowed[nodes] = passes(test, Elements(table.nodes, nodes))
            edges = edges[allowed[src] & allowed[dst]]
    return edges


def _relationships(step: m.Walk, chunk: Chunk, trails: Trails, *, is_backward: bool) -> Column:
    """Give the edges of trails in the order in which the pattern is written."""
    edges = Elements(chunk.graph.relationships, trails.edges)
    if step.edge.lengths is None:
        return edges
    lists = Lists.of(trails.lengths, edges)
    return reversed_lists(lists) if is_backward else lists


def _lengths(step: m.Walk, chunk: Chunk) -> tuple[int, int | None]:
    least, most = step.edge.lengths or (1, 1)
    for cap in (constant(cap, chunk) for cap in step.caps):
        if type(cap) in NUMBER_CLASSES and math.isfinite(cap):
            most = max(0, int(cap if most is None else min(cap, most)))
    return least, most


def _trail_search(
    step: m.Walk, chunk: Chunk, least: int, most: int | None, barred: Rows = NONE_BARRED
) -> TrailSearch:
    hops = _ground(step, chunk).hops()
    return TrailSearch(hops.rows, hops.edges, chunk.graph.relationships.count, least, most, barred)


def _barred(step: m.Trails, chunk: Chunk) -> Rows:
    """Give each row's relationships in earlier trails. Pairing all trails would be quadratic."""
    owners, edges = [], []
    for name in step.rivals:
        if isinstance(lists := chunk[name], Lists) and isinstance(flat := lists.flat(), Elements):
            owners.append(lists.owners()[flat.positions >= 0])
            edges.append(flat.positions[flat.positions >= 0])
    if not edges:
        return NONE_BARRED
    by_row = Grouping(np.concatenate(owners), chunk.size)
    in_rows = by_row.arrange(np.concatenate(edges, dtype=np.int32))
    return Rows(by_row.indptr[:-1], by_row.indptr[1:], in_rows)


def _shortest_search(step: m.Walk, chunk: Chunk, most: int | None) -> ShortestSearch:
    ground = _ground(step, chunk)
    back = ground.hops(back=True)
    return ShortestSearch(ground.hops().rows, back.rows, back.edges, most)


@runs_by_chunk(m.Trails)
def _trails(step: m.Trails, chunk: Chunk) -> Chunks:
    edge = step.edge
    ends = (
        chunk.positions(edge.source),
        chunk.positions(edge.target) if step.has_target else NO_TARGETS,
    )
    search = _trail_search(step, chunk, *_lengths(step, chunk), _barred(step, chunk))
    for trails in search.run(*ends, chunk.context.chunk_sizes(), with_edges=step.keeps_edge):
        columns: dict[str, Column] = {edge.target: Elements(chunk.graph.nodes, trails.ends)}
        if step.keeps_edge:
            columns[edge.name] = _relationships(step, chunk, trails, is_backward=edge.is_backward)
        yield chunk.take(trails.owners, columns)


@runs_by_chunk(m.Reach)
def _reach(step: m.Reach, chunk: Chunk) -> Chunks:
    edge, ground, nodes = step.edge, _ground(step, chunk), chunk.graph.nodes
    least, most = edge.lengths or (1, 1)
    sources = chunk.positions(edge.source)
    limits = chunk.context.chunk_sizes()
    if ground.flood is not None:
        ends = reached_from_any(ground.flood, sources)
        ends = np.append(ends, sources if least == 0 else sources[:0])
        yield from in_chunks(
            chunk.take(np.zeros(len(ends), np.int32), {edge.target: Elements(nodes, ends)})
        )
        return
    search = ReachSearch(
        ground.hops().rows, most, both_ways=edge.link.direction == "both", with_source=least == 0
    )
    if not step.has_target:
        for owners, ends in search.run(sources, limits):
            yield chunk.take(owners, {edge.target: Elements(nodes, ends)})
        return
    # A search from both ends settles a pair of nodes, but cannot find a way back to one.
    targets, found = chunk.positions(edge.target), np.zeros(chunk.size, bool)
    is_cycle = (sources == targets) & (least > 0)
    cycles, pairs = np.flatnonzero(is_cycle), np.flatnonzero(~is_cycle)
    for owners, ends in search.run(sources[cycles], limits):
        budget.check()
        found[cycles[owners[ends == sources[cycles[owners]]]]] = True
    for trails in _shortest_search(step, chunk, most).run(
        sources[pairs], targets[pairs], limits, every=False
    ):
        budget.check()
        found[pairs[trails.owners]] = True
    yield chunk.where(found)


@runs_by_chunk(m.Shortest)
def _shortest(step: m.Shortest, chunk: Chunk) -> Iterable[Chunk]:
    edge = step.edge
    least, most = _lengths(step, chunk)
    if least:
        chunk = chunk.where(chunk.positions(edge.source) != chunk.positions(edge.target))
    if step.tests or least > 1:
        return in_chunks(_shortest_passing(step, chunk, least, most))
    return (own for own, _ in _paths(step, chunk, most, every=edge.shortest == "all"))


def _paths(
    step: m.Shortest, chunk: Chunk, most: int | None, *, every: bool
) -> Iterator[tuple[Chunk, Array]]:
    """Give the shortest paths, and their lengths."""
    edge, limits = step.edge, chunk.context.chunk_sizes()
    ends = chunk.positions(edge.source), chunk.positions(edge.target)
    for trails in _shortest_search(step, chunk, most).run(*ends, limits, every=every):
        # This search lists a path's edges last first.
        edges = _relationships(step, chunk, trails, is_backward=not edge.is_backward)
        yield chunk.take(trails.owners, {edge.name: edges}), trails.lengths


def _shortest_passing(step: m.Shortest, chunk: Chunk, least: int, most: int | None) -> Chunk:
    """Try one shortest path, then all of them, and then all trails of each greater length."""
    edge, is_single = step.edge, step.edge.shortest == "one"
    # The length that each row has tried so far. Infinity means that it has no longer trail.
    tried = np.full(chunk.size, np.inf)
    is_found, rows, paths = np.zeros(chunk.size, bool), list[Array](), list[Column]()

    def keep(candidates: Chunk) -> None:
        for passed in flow(step.tests, candidates):
            owners = passed.rows_in(chunk)
            chosen = (
                np.flatnonzero(~is_found[owners] & (np.diff(owners, prepend=-1) > 0))
                if is_single
                else np.arange(passed.size)
            )
            is_found[owners] = True
            rows.append(owners[chosen])
            paths.append(passed[edge.name].take(chosen))

    for every in (False, True) if is_single else (True,):
        for candidates, lengths in _paths(step, chunk.where(~is_found), most, every=every):
            budget.check()
            tried[candidates.rows_in(chunk)] = lengths
            keep(candidates.where(lengths >= least))
    longest = 2**31 if most is None else most
    while (length := max(least, tried[~is_found].min(initial=np.inf) + 1)) <= longest:
        is_next = ~is_found & (tried < length)
        rest, search = chunk.where(is_next), _trail_search(step, chunk, int(length), int(length))
        ends = rest.positions(edge.source), rest.positions(edge.target)
        for trails in search.run(*ends, chunk.context.chunk_sizes(), with_edges=True):
            budget.check()
            edges = _relationships(step, chunk, trails, is_backward=edge.is_backward)
            keep(rest.take(trails.owners, {edge.name: edges}))
        tried[is_next] = length if search.deepest == length else np.inf
    owners = np.concatenate(rows)
    order = np.argsort(owners, kind="stable")
    return chunk.take(owners[order], {edge.name: concat(paths).take(order)})
