"""Moving single vertices to the neighbouring community that suits them best.

This is the inner loop of Louvain and Leiden and, with no penalty for size, of label
propagation. A move gains the weight of the edges that it brings inside a community, less a
penalty for the strength that the community already has.

While many vertices are awake they move in batches: threads propose moves against a frozen
state, and one thread commits them in a fixed order. Batches depend only on the graph and the
seed, so the thread count changes nothing. The last moves are made one at a time, each for a
real gain, which is why the process always settles.
"""

from typing import Any, NamedTuple

import numpy as np

from graphcore.kernels.arrays import Array, Flags, Floats, Offsets, Vertices
from graphcore.kernels.compile import inline, kernel
from graphcore.kernels.intrinsics import scramble
from graphcore.kernels.rows import (
    Rows,
    longest_row,
    prefetch_neighbor,
    prefetch_neighbors,
    prefetch_rows,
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
    tally_slot,
)
from graphcore.kernels.threads import (
    WORK_BETWEEN_SIGNALS,
    Share,
    claims,
    count_chunks,
    parallel,
    workers_for,
)
from graphcore.progress import Report, silent

# Vertices are visited in shuffled runs of consecutive ones, which keeps memory access local.
_MAX_RUN_BITS = 8
_MIN_RUNS_BITS = 12
# A batch is a small part of the graph, so that neighbours seldom move at the same time.
_MIN_BATCHES, _MAX_BATCHES = 8, 64
_BATCH_EDGES = 1 << 16
_CHUNKS_PER_BATCH = 32
_MAX_BATCHED_ROUNDS = 64
# A gain below this share of a vertex's weight is rounding error, on which moves could cycle.
REAL_GAIN = 1e-11


class Level(NamedTuple):
    """An undirected graph whose vertices have strengths.

    In a directed graph a strength is the complex number ``out + in * 1j``, so that totals add
    up both at once. Strengths are scaled so that `penalty` needs no further factor.
    """

    rows: Rows
    weights: Floats
    strengths: Array


class Rules(NamedTuple):
    """When a vertex may move, and when to stop.

    In the first `tie_rounds` a vertex also moves without gain, to a label of higher random
    rank. The process stops after `max_rounds`, or a round that gains less than `min_gain`.
    """

    tie_rounds: int = 0
    max_rounds: int = 2**62
    min_gain: float = 0.0


class _Communities(NamedTuple):
    """`totals` has the strength under each label. It is empty if there is no penalty."""

    labels: Vertices
    totals: Array
    num_labels: int
    awake: Flags
    pinned: Flags
    salt: int


@inline
def penalty(strength: Any, total: Any) -> float:
    """Give the weight that chance alone would put between a vertex and a community."""
    product = strength * total
    return float(product.imag if isinstance(product, complex) else product)


def move_vertices(
    level: Level,
    labels: Vertices,
    random: np.random.Generator,
    rules: Rules,
    *,
    pinned: Flags | None = None,
    awake: Flags | None = None,
    report: Report = silent,
) -> tuple[int, bool]:
    """Improve `labels` in place, and give the rounds taken and whether they settled.

    Labels start below the number of vertices n, or as `NO_LABEL`, which has no vote. Where
    there are strengths, vertex v may also leave for its spare label n + v. By default every
    vertex starts `awake`.
    """
    n, rows = len(labels), level.rows
    totals = np.zeros(2 * len(level.strengths), level.strengths.dtype)
    _add_up(labels, level.strengths, totals)
    pinned = np.zeros(0, bool) if pinned is None else pinned
    salt = int(random.integers(2**62))
    state = _Communities(
        labels,
        totals,
        max(n, len(totals)),
        np.ones(n, bool) if awake is None else awake,
        pinned,
        salt,
    )
    workers = workers_for(len(rows.indices))
    tallies = make_tallies(workers, longest_row(rows), state.num_labels)
    run_bits = min(_MAX_RUN_BITS, max(0, n.bit_length() - _MIN_RUNS_BITS))
    runs = random.permutation(count_chunks(n, 1 << run_bits))
    queue, proposed, margins = np.empty(n, np.int32), labels.copy(), np.empty(n)

    rounds, everything = 0, n + len(rows.indices)
    # A batched round also looks at every vertex, which must be worth it.
    least = max(_MIN_BATCHES * _BATCH_EDGES // 4, n // 8)
    while (work := _count_awake_edges(rows, state.awake)) >= least:
        if rounds >= min(rules.max_rounds, _MAX_BATCHED_ROUNDS):
            break
        batches, gain = min(_MAX_BATCHES, max(_MIN_BATCHES, work // _BATCH_EDGES)), 0.0
        for batch_runs in np.array_split(runs, batches):
            batch = queue[: _collect(state.awake, batch_runs, run_bits, queue, False)]
            parallel(
                _propose,
                len(batch),
                *(level, state, tallies, batch, run_bits, rounds < rules.tie_rounds),
                *(proposed, margins),
                grain=len(batch) // _CHUNKS_PER_BATCH + 1,
                work=work // batches,
                workers=workers,
            )
            gain += _commit(level, state, batch, proposed, margins)
        rounds += 1
        report(1 - work / everything)
        if gain < rules.min_gain:
            return rounds, False

    head, tail = 0, _collect(state.awake, runs, run_bits, queue, True)
    while head < tail and rounds < rules.max_rounds:
        head, tail, rounds, stalled = _drain(
            level, state, tallies, queue, head, tail, rounds, rules
        )
        if stalled:
            break
    return rounds, head == tail


@kernel
def _add_up(labels: Vertices, strengths: Array, totals: Array) -> None:
    for v in range(len(strengths)):
        totals[labels[v]] += strengths[v]


@kernel
def _count_awake_edges(rows: Rows, awake: Flags) -> int:
    work = 0
    for v in range(len(awake)):
        work += awake[v] * (rows.ends[v] - rows.starts[v] + 1)
    return work


@kernel
def _collect(awake: Flags, runs: Offsets, run_bits: int, out: Vertices, stay_awake: bool) -> int:
    count = 0
    for run in runs:
        for v in range(run << run_bits, min((run + 1) << run_bits, len(awake))):
            out[count] = v
            count += awake[v]
            awake[v] &= stay_awake
    return count


@inline
def _choose(
    level: Level,
    state: _Communities,
    tally: Tally,
    v: int,
    ties: bool,
    proposed: Vertices,
    first: int,
) -> tuple[int, float, float]:
    """Give the best label for `v`, the edge weight that moving there wins, and the net gain.

    Neighbours from `first` up to `v` count with their `proposed` labels.
    """
    rows, weights, strengths = level
    labels, totals = state.labels, state.totals
    own, count, row_weight = labels[v], 0, 0.0
    if len(state.pinned) and state.pinned[v]:
        return own, 0.0, 0.0
    hashing = hashing_for(rows.ends[v] - rows.starts[v], state.num_labels)
    for slot in range(rows.starts[v], rows.ends[v]):
        prefetch_neighbor(rows, labels, slot, rows.ends[v])
        u = rows.indices[slot]
        label = proposed[u] if np.uint64(u - first) < np.uint64(v - first) else labels[u]
        if (u != v) & (label != NO_LABEL):
            count = tally_add(tally, hashing, count, label, weight_at(weights, slot))
            row_weight += weight_at(weights, slot)
    own_weight = own_score = tally.sums[tally_slot(tally, hashing, own)]
    if len(totals):
        own_score -= penalty(strengths[v], totals[own] - strengths[v])
    best, best_weight, best_score = own, own_weight, own_score
    spare = len(labels) + v
    if own_score < 0 and spare != own:
        alone = -penalty(strengths[v], totals[spare])
        if alone > own_score:
            best, best_weight, best_score = spare, 0.0, alone
    for i in range(count):
        label, weight = tally_pop(tally, i)
        # The penalty only lowers a score, so most labels lose without their total being read.
        if weight >= best_score and weight > 0 and label != own:
            score = weight - penalty(strengths[v], totals[label]) if len(totals) else weight
            if score > best_score or (
                score == best_score and scramble(label + state.salt) > scramble(best + state.salt)
            ):
                best, best_weight, best_score = label, weight, score
    gain = best_score - own_score
    if gain > REAL_GAIN * (row_weight + abs(own_score)) or (ties and gain == 0):
        return best, best_weight - own_weight, gain
    return own, 0.0, 0.0


@inline
def _relabel(strengths: Array, state: _Communities, v: int, label: int) -> None:
    if len(strengths):
        state.totals[state.labels[v]] -= strengths[v]
        state.totals[label] += strengths[v]
    state.labels[v] = label


@kernel
def _propose(
    share: Share,
    level: Level,
    state: _Communities,
    tallies: Tally,
    batch: Vertices,
    run_bits: int,
    ties: bool,
    proposed: Vertices,
    margins: Floats,
) -> None:
    rows, tally = level.rows, tally_of(tallies, share.worker)
    for _, lo, hi in claims(share):
        first = batch[lo]
        for i in range(lo, hi):
            prefetch_rows(rows, level.weights, batch, i, hi)
            prefetch_neighbors(rows, state.labels, batch, i, hi)
            v = batch[i]
            # Within one run and one chunk, a vertex sees the moves proposed before it.
            first = first if first >> run_bits == v >> run_bits else v
            proposed[v], margins[i], _ = _choose(level, state, tally, v, ties, proposed, first)
            if proposed[v] != state.labels[v]:
                for slot in range(rows.starts[v], rows.ends[v]):
                    if not state.awake[rows.indices[slot]]:
                        state.awake[rows.indices[slot]] = True


@kernel
def _commit(
    level: Level, state: _Communities, batch: Vertices, proposed: Vertices, margins: Floats
) -> float:
    """Make the proposed moves that still gain, now that the totals are up to date."""
    strengths, totals, gained = level.strengths, state.totals, 0.0
    for i in range(len(batch)):
        v = batch[i]
        own, label, gain = state.labels[v], proposed[v], margins[i]
        if label != own:
            if len(totals):
                gain -= penalty(strengths[v], totals[label] - totals[own] + strengths[v])
            if gain >= 0:
                _relabel(strengths, state, v, label)
                gained += gain
            else:
                proposed[v], state.awake[v] = own, True
    return gained


@kernel
def _drain(
    level: Level,
    state: _Communities,
    tallies: Tally,
    queue: Vertices,
    head: int,
    tail: int,
    rounds: int,
    rules: Rules,
) -> tuple[int, int, int, bool]:
    """Move the queued vertices one at a time, for some whole rounds. Tell if the gain stalled."""
    rows, tally, n, work = level.rows, tally_of(tallies, 0), len(queue), 0
    while head < tail and rounds < rules.max_rounds and work < WORK_BETWEEN_SIGNALS:
        gained = 0.0
        for _ in range(tail - head):
            v = queue[head % n]
            head, state.awake[v] = head + 1, False
            work += rows.ends[v] - rows.starts[v] + 1
            label, _, gain = _choose(level, state, tally, v, rounds < rules.tie_rounds, queue, v)
            if label != state.labels[v]:
                _relabel(level.strengths, state, v, label)
                gained += gain
                for slot in range(rows.starts[v], rows.ends[v]):
                    u = rows.indices[slot]
                    if not state.awake[u] and state.labels[u] != label:
                        queue[tail % n], state.awake[u] = u, True
                        tail += 1
        rounds += 1
        if gained < rules.min_gain:
            return head, tail, rounds, True
    return head, tail, rounds, False
