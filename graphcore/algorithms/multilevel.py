"""The scheme that Louvain and Leiden share: move vertices, split, contract, and repeat.

The two differ in how they split a community into the connected parts that become the vertices
of the next level. The answer is the vertices of the last level, so it is always connected.
"""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from graphcore.algorithms.local_moving import Level, Rules, move_vertices, penalty
from graphcore.algorithms.partitions import as_partition, encode_labels, numbered
from graphcore.algorithms.repacking import moved_last, scattered_hubs
from graphcore.arguments import real_number, whole_number
from graphcore.errors import InputError
from graphcore.graph.graph import Graph
from graphcore.graph.values import VertexValues
from graphcore.graph.weights import WeightLike, Weights, resolve_weights
from graphcore.kernels.arrays import Array, Floats, Offsets, Vertices, offsets_of, read_only
from graphcore.kernels.compile import kernel
from graphcore.kernels.grouping import Grouping
from graphcore.kernels.numbering import take
from graphcore.kernels.rows import (
    Rows,
    prefetch_neighbor,
    prefetch_neighbors,
    prefetch_rows,
    row_sums,
    weight_at,
)
from graphcore.kernels.tally import (
    NO_LABEL,
    Tally,
    hashing_for,
    make_tallies,
    tally_add,
    tally_of,
    tally_pop,
)
from graphcore.kernels.threads import Share, claims, parallel, workers_for
from graphcore.progress import Report, progress_bar

# A level's moves end after a round that raises modularity by less than this.
_MIN_MODULARITY_GAIN = 1e-4
_CHUNKS = 256
# Vertices without edges are set aside where there are so many, and they are a third of the level.
_MANY_ISOLATED = 1 << 10


class Method(NamedTuple):
    """`split` gives each vertex's part and their count, from the communities and theirs."""

    name: str
    split: Callable[[Level, Vertices, int], tuple[Vertices, int]]
    # Whether parts start the next level in the community that they came from, or alone.
    keeps_communities: bool


class Members(NamedTuple):
    """Group `c` has the vertices ``vertices[indptr[c]:indptr[c + 1]]``, in ascending order."""

    indptr: Offsets
    vertices: Vertices


class _Step(NamedTuple):
    """Each vertex's place in the next level. Those that are set `aside` have the last places."""

    places: Vertices
    # Their strengths.
    aside: Array


def members_of(labels: Vertices, count: int) -> Members:
    """Group vertices by label."""
    grouping = Grouping(labels, count)
    return Members(grouping.indptr, grouping.order())


def optimise(
    method: Method,
    graph: Graph,
    resolution: float,
    initial: Any,
    iterations: int,
    weight: WeightLike,
    seed: int,
    progress: bool,
) -> VertexValues:
    """Run a method so many times, each from the communities of the last."""
    resolution = real_number("resolution", resolution, 0, 1e100)
    iterations = whole_number("iterations", iterations, 1)
    random = np.random.default_rng(whole_number("seed", seed))
    weights = resolve_weights(graph, weight, strengths=True)
    level, total = _first_level(graph, weights, resolution)
    level, labels, first = _repacked(level, _starting_labels(graph, initial), in_place=False)
    rules = Rules(min_gain=_MIN_MODULARITY_GAIN * total)
    with progress_bar(progress, method.name) as report:
        for done in range(iterations):
            this_run = functools.partial(_report_part, report, done, iterations)
            top, steps = _climb(method, level, labels, random, rules, this_run)
            labels = _descend(len(top.strengths), steps)
    steps = first + steps
    labels = _descend(len(top.strengths), steps) if first else labels
    between = float(row_sums(top.rows, top.weights).sum()) / 2
    strengths = np.concatenate([top.strengths, *(step.aside for step in steps)])
    expected = float(penalty(1, (strengths**2).sum())) / 2
    score = (total - between - expected) / total if total else 0.0
    return as_partition(graph, labels, modularity=score, weight=weights.name)


def _report_part(report: Report, done: int, total: int, fraction: float) -> None:
    report((done + fraction) / total)


def _first_level(graph: Graph, weights: Weights, resolution: float) -> tuple[Level, float]:
    """Give the graph as a level, and its total weight."""
    both = graph.topology.both
    degrees = row_sums(both.rows, weights.in_rows(both))
    total = float(degrees.sum()) / 2
    if not math.isfinite(total):
        raise InputError("the weights overflow 64-bit floats; rescale them")
    outward = None
    if graph.directed:
        outward = np.bincount(
            graph.topology.src, weights.values if weights.column else None, len(degrees)
        )
    strengths = scaled_strengths(degrees, outward, resolution)
    return Level(both.rows, weights.in_rows(both), strengths), total


def scaled_strengths(degrees: Floats, outward: Array | None, resolution: float) -> Array:
    """Give the strengths of a `Level`. A directed graph also has the weight that goes `outward`."""
    strengths: Array = (
        degrees / math.sqrt(2)
        if outward is None
        else outward + 1j * np.maximum(degrees - outward, 0)
    )
    strengths *= math.sqrt(resolution) / math.sqrt(float(degrees.sum()) / 2 or 1)
    return strengths


def _starting_labels(graph: Graph, initial: Any) -> Vertices:
    if initial is None:
        return np.arange(graph.num_vertices, dtype=np.int32)
    distinct, labels = encode_labels(graph, initial, "initial")
    alone = np.flatnonzero(labels == NO_LABEL)
    labels[alone] = len(distinct) + np.arange(len(alone))
    return labels


def _climb(
    method: Method,
    level: Level,
    labels: Vertices,
    random: np.random.Generator,
    rules: Rules,
    report: Report,
) -> tuple[Level, list[_Step]]:
    """Contract until nothing merges, and give the top level and the steps that led there."""
    steps: list[_Step] = []
    first_size, is_first = len(level.rows.indices), True
    while True:
        n = len(labels)
        move_vertices(level, labels, random, rules)
        parts, count = method.split(level, labels, numbered(labels, 2 * n))
        # The first level is contracted even if nothing merged, to be rid of its loops.
        if count == n and not (is_first and n):
            return level, steps
        members = members_of(parts, count)
        level, is_first = _contract(level, parts, members), False
        inherited = take(labels, members.vertices[members.indptr[:-1]])
        labels = inherited if method.keeps_communities else np.arange(count, dtype=np.int32)
        level, labels, repacking = _repacked(level, labels, in_place=True)
        steps += [_Step(parts, level.strengths[:0].copy()), *repacking]
        report(1 - len(level.rows.indices) / max(first_size, 1) / (1 + len(steps)))


def _descend(count: int, steps: list[_Step]) -> Vertices:
    """Give each vertex's community: one of `count` at the top, or one that was set aside."""
    labels = np.arange(count, dtype=np.int32)
    for places, aside in reversed(steps):
        alone = np.arange(count, count := count + len(aside), dtype=np.int32)
        labels = take(np.append(labels, alone), places)
    return labels


def _repacked(
    level: Level, labels: Vertices, *, in_place: bool
) -> tuple[Level, Vertices, list[_Step]]:
    """Set vertices without edges aside and put the hubs last, where either pays."""
    if (n := len(labels)) < _MANY_ISOLATED:
        return level, labels, []
    rows, order = level.rows, np.arange(n)
    count = n - int(np.count_nonzero(isolated := rows.starts == rows.ends))
    if n - count >= max(_MANY_ISOLATED, n // 3):
        rows, order = moved_last(rows, isolated, in_place=in_place)
        rows, in_place = Rows(rows.starts[:count], rows.ends[:count], rows.indices), True
    if (hubs := scattered_hubs(rows)) is not None:
        rows, again = moved_last(rows, hubs, in_place=in_place)
        order[: len(again)] = order[again]
    if rows is level.rows:
        return level, labels, []
    places, (kept, aside) = np.empty(n, np.int32), np.split(order, [len(rows.starts)])
    places[order] = np.arange(n, dtype=np.int32)
    numbered(labels := labels[kept], n)
    step = _Step(places, level.strengths[aside])
    return Level(rows, level.weights, level.strengths[kept]), labels, [step]


def _contract(level: Level, parts: Vertices, members: Members) -> Level:
    """Make each part one vertex. Edges inside a part are dropped; its strength recalls them."""
    count = len(members.indptr) - 1
    strengths, sizes = np.zeros(count, level.strengths.dtype), np.zeros(count, np.int64)
    _add_up_parts(level, parts, strengths, sizes)
    workers = workers_for(int(sizes.sum()))
    tallies = make_tallies(workers, sizes.max(), count)
    # A row's length is known only once it is tallied, so each chunk gets room for the worst.
    room = offsets_of(np.minimum(sizes, count))
    starts, ends = np.empty((2, count), np.int64)
    rows, weights = Rows(starts, ends, np.empty(room[-1], np.int32)), np.empty(room[-1])
    parallel(
        _merge_rows,
        count,
        *(level, parts, members, tallies, sizes, room, rows, weights),
        grain=count // _CHUNKS + 1,
        work=int(sizes.sum()),
        workers=workers,
    )
    return Level(rows, read_only(weights), strengths)


@kernel
def _add_up_parts(level: Level, parts: Vertices, strengths: Array, sizes: Offsets) -> None:
    for v in range(len(parts)):
        strengths[parts[v]] += level.strengths[v]
        sizes[parts[v]] += level.rows.ends[v] - level.rows.starts[v]


@kernel
def _merge_rows(
    share: Share,
    level: Level,
    parts: Vertices,
    members: Members,
    tallies: Tally,
    sizes: Offsets,
    room: Offsets,
    merged: Rows,
    merged_weights: Floats,
) -> None:
    rows, weights, tally = level.rows, level.weights, tally_of(tallies, share.worker)
    for _, lo, hi in claims(share):
        place = room[lo]
        for part in range(lo, hi):
            hashing, count = hashing_for(sizes[part], len(sizes)), 0
            for i in range(members.indptr[part], members.indptr[part + 1]):
                prefetch_rows(rows, weights, members.vertices, i, len(parts))
                prefetch_neighbors(rows, parts, members.vertices, i, len(parts))
                v = members.vertices[i]
                for slot in range(rows.starts[v], rows.ends[v]):
                    prefetch_neighbor(rows, parts, slot, rows.ends[v])
                    other = parts[rows.indices[slot]]
                    count = tally_add(tally, hashing, count, other, weight_at(weights, slot))
            merged.starts[part] = place
            for i in range(count):
                merged.indices[place], merged_weights[place] = tally_pop(tally, i)
                place += merged.indices[place] != part
            merged.ends[part] = place
