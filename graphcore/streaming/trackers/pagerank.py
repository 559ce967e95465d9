"""PageRank, kept as an estimate and its residual, which bounds the error after every batch.

The estimate y solves y = c * restart + damping * P'y up to the residual r, for some scale c. A
changed edge moves r only at its two ends, because the share that a vertex sends is held fixed and
its own estimate follows its out-weight. While r is concentrated it is pushed on locally. Once it
has spread, whole sweeps run on tiles that are kept from batch to batch, with the edges that have
changed since as a correction. A sweep computes r from nothing, so no error builds up.
"""

import math
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from graphcore.algorithms.strides import Stride
from graphcore.arguments import real_number
from graphcore.kernels.arrays import NO_VERTICES, Array, Floats, Vertices, distinct, with_room
from graphcore.kernels.compile import inline, kernel
from graphcore.kernels.reduce import Sum, reduce_values
from graphcore.kernels.rows import UNWEIGHTED, Rows, row_sums, weight_at
from graphcore.kernels.threads import Share, claims, count_chunks, parallel
from graphcore.kernels.tiles import Tiling
from graphcore.streaming.live_state import LiveState
from graphcore.streaming.trackers.anchors import Anchors
from graphcore.streaming.trackers.base import Delta
from graphcore.streaming.trackers.incremental import Incremental

_DEFAULT_THRESHOLD = 0.01
# What a pushed edge costs, and a pass over the vertices for each, in edges of a sweep.
_PUSH_COST, _VERTEX_COST = 40, 4
# Each batch that does not try pushing thinks so much better of it.
_OPTIMISM = 1.03
# Only residuals this many times the mean for their degree are pushed.
_PUSH_FOCUS = 4
# Tiles are made again once the corrections are this share of the edges.
_STALE_SHARE = 1 / 64
_MAX_SWEEPS, _BATCHES_BETWEEN_SWEEPS = 1000, 1000
# The rounding that a bound must leave room for.
_MARGIN = 0.99


class _Walk(NamedTuple):
    """A vertex's estimate is its share times its out-weight or, for a sink, just its share."""

    shares: Floats
    strengths: Floats
    residuals: Floats
    restart: Floats


class PageRank(Incremental):
    """Follows `pagerank`. `values` has each rank as it was last reported by `changes`."""

    name, min_weight = "pagerank", 0.0
    scratch = ("_walk", "_tiling", "_weights", "_corrections")
    lasting: ClassVar = {"reported": "values", "ranks": "_ranks", "bound": "_bound"}

    def start(self, state: LiveState, lock: Any) -> None:
        """Begin on a graph."""
        self._threshold = real_number(
            "threshold", self.options.pop("threshold", _DEFAULT_THRESHOLD), 0
        )
        self._seeds = (
            Anchors(self.options["seeds"], state, "seed") if "seeds" in self.options else None
        )
        self._damping, self._tolerance = (
            self.options.get("damping", 0.85),
            self.options.get("tolerance", 1e-6),
        )
        self._ranks, self._bound = np.zeros(state.size), 0.0
        super().start(state, lock)
        self.values[: state.size] = self._ranks[: state.size]

    def move_to(self, state: LiveState, vertices: Vertices) -> None:
        """Go on with the same graph, renumbered."""
        super().move_to(state, vertices)
        self._ranks = self._ranks[vertices]

    def frozen(self) -> Self:
        """Give a copy that can only be read."""
        twin = super().frozen()
        twin._ranks = self._ranks.copy()
        return twin

    def recompute(self) -> None:
        """Run the algorithm on a snapshot, from the last ranks."""
        self._ranks, vertices = with_room(self._ranks, self.state.size), self.state.order().vertices
        options = self.options | (
            {} if self._seeds is None else {"seeds": self._seeds.ids(self.state)}
        )
        last = self._ranks[vertices]
        result = self.algorithm(
            self.state.snapshot(), **options, initial=last if last.any() else None
        )
        self._ranks[:], self._ranks[vertices], self._bound = (
            0,
            np.asarray(result),
            result.info["error_bound"],
        )

    def prepare(self) -> None:
        """Turn the ranks into shares, and sweep once for their residuals."""
        size, live = self.state.size, self.state.rows()
        strengths = row_sums(live.rows(), live.weights(self.lane))
        self._ranks = with_room(self._ranks, size)
        restart = self.state.exists[:size].astype(float)
        if self._seeds is not None:
            self._present, restart[:] = self._seeds.present(self.state), 0
            restart[self._present] = 1
        self._walk = _Walk(
            self._ranks[:size] / np.where(strengths > 0, strengths, 1),
            strengths,
            np.zeros(size),
            restart,
        )
        self._corrections: list[tuple[Vertices, Vertices, Floats]] = []
        self._tiling: Tiling | None = None
        # How much each way has gained for its work. A sweep gains at least the damping.
        self._push_rate = 1.0
        self._sweep_rate = (1 - self._damping) / self._sweep_cost
        self._sweep(first=True)

    def added(self, delta: Delta) -> bool:
        """Move the residuals at the changed edges, and reduce them until the bound holds."""
        state, size, live = self.state, self.state.size, self.state.rows()
        if self._seeds is not None and not np.array_equal(
            self._seeds.present(state), self._present
        ):
            return False
        self._walk = walk = _Walk(*(with_room(part, size) for part in self._walk))
        arcs = _signed_arcs(delta, self.lane, state.directed)
        self._corrections.append(arcs)
        rows, weights, senders = live.rows(), live.weights(self.lane), distinct(arcs[0])
        strengths = row_sums(Rows(rows.starts[senders], rows.ends[senders], rows.indices), weights)
        born = NO_VERTICES if self._seeds is not None else delta.born
        _follow_edges(walk, self._damping, self._scale, *arcs, senders, strengths, born, delta.died)
        self._unswept += 1
        self._measure()
        self._push_while_it_pays()
        before, stride = self._bound, Stride()
        for sweeps in range(_MAX_SWEEPS):
            if self._is_close and self._unswept < _BATCHES_BETWEEN_SWEEPS:
                return True
            change = self._norm
            self._sweep(stride.length)
            stride = stride.after(change, self._damping)
            if not sweeps:
                self._sweep_rate = max(self._gain(before), 1 - self._damping) / self._sweep_cost
        return False

    @property
    def _is_close(self) -> bool:
        return bool(self._bound <= _MARGIN * self._tolerance)

    @property
    def _arcs(self) -> int:
        return 2 * self.state.num_edges // (1 + self.state.directed) + 1

    @property
    def _sweep_cost(self) -> int:
        return self._arcs + 2 * _VERTEX_COST * self.state.size

    def _over_vertices(self, function: Any, *arguments: Any) -> Floats:
        """Run a kernel on all vertices, and give the totals that it keeps by chunk."""
        size = self.state.size
        totals = np.zeros((count_chunks(size), 4))
        parallel(function, size, self._walk, totals, *arguments)
        summed: Floats = totals.sum(axis=0)
        return summed

    def _gain(self, before: float) -> float:
        """Give the logarithm of the factor by which the bound has fallen."""
        return math.log(before / self._bound) if 0 < self._bound < before < np.inf else 0.0

    def _push_while_it_pays(self) -> None:
        """Push while a round gains more for its work than the last batch's first sweep did."""
        live, size, rounds = self.state.rows(), self.state.size, 0
        rate = self._push_rate = min(_OPTIMISM * self._push_rate, 1.0)
        while not self._is_close and rate > self._sweep_rate:
            before, floor = self._bound, _PUSH_FOCUS * self._norm / (self._arcs + size)
            edges = live.rows(), live.weights(self.lane)
            work = _push(*edges, self._walk, self._damping, floor, self.budget)
            self._measure()
            rate = self._gain(before) / (_PUSH_COST * work + _VERTEX_COST * size)
            self._push_rate = self._push_rate if rounds else max(rate, self._sweep_rate / 8)
            rounds += 1

    def _measure(self) -> None:
        """Bound the error of the estimate plus its residual, less the part that is only scale."""
        self._norm, self._excess, self._mass, self._starts = self._over_vertices(_totals).tolist()
        error = self._damping * (self._norm + abs(self._excess)) / (1 - self._damping)
        self._bound = error / self._mass if self._mass > 0 and self._starts else np.inf

    def _sweep(self, stride: float = 1.0, *, first: bool = False) -> None:
        """Take one step of the power iteration, and compute the next as the residual."""
        size, walk = self.state.size, self._walk
        if (
            self._tiling is None
            or sum(len(arcs[0]) for arcs in self._corrections) > _STALE_SHARE * self.state.num_edges
        ):
            live = self.state.rows()
            self._tiling, self._corrections = Tiling(live.rows(), size), []
            self._weights = (
                UNWEIGHTED if self.lane is None else self._tiling.arrange(live.weights(self.lane))
            )
        if first:
            self._measure()
        shift = self._excess / max(self._starts, 1)
        factor = 1 / self._mass if self._mass > 0 else 0.0
        sunk = self._over_vertices(_absorb, shift, factor, stride)[0]
        self._scale = (1 - self._damping + self._damping * sunk) / max(self._starts, 1)
        inflow = reduce_values(self._tiling.tiles, Sum(), walk.shares, self._weights)
        if len(self._corrections) > 1:
            self._corrections = [tuple(map(np.concatenate, zip(*self._corrections, strict=True)))]  # type: ignore[list-item]
        parallel(_compute_residuals, size, walk, self._damping, self._scale, inflow)
        for arcs in self._corrections:
            _send(walk, self._damping, *arcs)
        self._unswept = 0
        self._measure()

    def followed(self, delta: Delta) -> tuple[Array, Array]:
        """Work out the ranks, and report those that moved far enough since they last were."""
        self._ranks = with_room(self._ranks, self.state.size)
        step = self._excess / self._starts, 1 / self._mass
        parallel(_read_ranks, self.state.size, self._walk, *step, self._ranks)
        return self.differences(self.values)

    def differences(self, before: Array) -> tuple[Array, Array]:
        """Give the vertices that moved beyond the threshold, and report their new ranks."""
        size, journal = self.state.size, self.journal
        self._ranks = with_room(self._ranks, size)
        count = _report(
            self._ranks,
            self.values,
            self.state.exists,
            size,
            self._threshold,
            journal.vertices,
            journal.before,
        )
        self.values[self._born] = self._ranks[self._born]
        return journal.vertices[:count].copy(), journal.before[:count].copy()

    def wrap(self, values: Array) -> Any:
        """Give the ranks as they are now."""
        result = super().wrap(self._ranks[self.moment.roster.order.vertices])
        result.info["error_bound"] = self._bound
        return result


def _signed_arcs(
    delta: Delta, lane: int | None, directed: bool
) -> tuple[Vertices, Vertices, Floats]:
    """Give the changed arcs, with negative weights for those that went."""
    old, new = delta.removed, delta.added
    src, dst = np.concatenate([old.src, new.src]), np.concatenate([old.dst, new.dst])
    signed = np.repeat([-1.0, 1.0], [len(old.src), len(new.src)])
    if lane is not None:
        signed *= np.concatenate([old.weights(lane), new.weights(lane)])
    if directed:
        return src, dst, signed
    return np.concatenate([src, dst]), np.concatenate([dst, src]), np.tile(signed, 2)


@inline
def _divisor(walk: _Walk, v: int) -> float:
    return float(walk.strengths[v]) if walk.strengths[v] > 0 else 1.0


@kernel
def _send(walk: _Walk, damping: float, src: Vertices, dst: Vertices, weights: Floats) -> None:
    for i in range(len(src)):
        walk.residuals[dst[i]] += damping * walk.shares[src[i]] * weights[i]


@kernel
def _follow_edges(
    walk: _Walk,
    damping: float,
    scale: float,
    src: Vertices,
    dst: Vertices,
    weights: Floats,
    senders: Vertices,
    strengths: Floats,
    born: Vertices,
    died: Vertices,
) -> None:
    for i in range(len(senders)):
        # A sink has sent nothing, so its share is free to become what keeps its estimate.
        if walk.strengths[senders[i]] == 0 and strengths[i] > 0:
            walk.shares[senders[i]] /= strengths[i]
            walk.strengths[senders[i]] = strengths[i]
    _send(walk, damping, src, dst, weights)
    for i in range(len(senders)):
        u = senders[i]
        estimate = walk.shares[u] * _divisor(walk, u)
        walk.shares[u], walk.strengths[u] = (
            walk.shares[u] if strengths[i] > 0 else estimate,
            strengths[i],
        )
        walk.residuals[u] += estimate - walk.shares[u] * _divisor(walk, u)
    for v in born:
        walk.restart[v] = 1
        walk.residuals[v] += scale
    for v in died:
        walk.restart[v] = walk.shares[v] = walk.residuals[v] = 0.0


@kernel
def _push(
    rows: Rows, weights: Floats, walk: _Walk, damping: float, floor: float, budget: int
) -> int:
    work = 0
    for u in range(len(rows.starts)):
        residual = walk.residuals[u]
        if abs(residual) > floor and abs(residual) > floor * (rows.ends[u] - rows.starts[u] + 1):
            gain, walk.residuals[u] = residual / _divisor(walk, u), 0.0
            walk.shares[u] += gain
            for slot in range(rows.starts[u], rows.ends[u]):
                walk.residuals[rows.indices[slot]] += damping * gain * weight_at(weights, slot)
            work += rows.ends[u] - rows.starts[u] + 1
            if work > budget:
                break
    return work


@kernel
def _totals(share: Share, walk: _Walk, totals: Floats) -> None:
    for chunk, lo, hi in claims(share):
        norm = excess = mass = starts = 0.0
        for v in range(lo, hi):
            norm, excess = norm + abs(walk.residuals[v]), excess + walk.residuals[v]
            mass, starts = mass + walk.shares[v] * _divisor(walk, v), starts + walk.restart[v]
        totals[chunk, 0], totals[chunk, 1] = norm, excess
        totals[chunk, 2], totals[chunk, 3] = mass, starts


@inline
def _stepped(walk: _Walk, v: int, shift: float, factor: float, stride: float) -> float:
    step = walk.residuals[v] - shift * walk.restart[v]
    return float((walk.shares[v] * _divisor(walk, v) + stride * step) * factor)


@kernel
def _absorb(
    share: Share, walk: _Walk, totals: Floats, shift: float, factor: float, stride: float
) -> None:
    """Make the ranks the estimate, and total what the sinks hold."""
    for chunk, lo, hi in claims(share):
        sunk = 0.0
        for v in range(lo, hi):
            rank = _stepped(walk, v, shift, factor, stride)
            walk.shares[v] = rank / _divisor(walk, v)
            sunk += 0.0 if walk.strengths[v] > 0 else rank
        totals[chunk, 0] = sunk


@kernel
def _read_ranks(share: Share, walk: _Walk, shift: float, factor: float, ranks: Floats) -> None:
    for _, lo, hi in claims(share):
        for v in range(lo, hi):
            ranks[v] = max(_stepped(walk, v, shift, factor, 1.0), 0.0)


@kernel
def _compute_residuals(
    share: Share, walk: _Walk, damping: float, scale: float, inflow: Floats
) -> None:
    for _, lo, hi in claims(share):
        for v in range(lo, hi):
            arriving = scale * walk.restart[v] + (damping * inflow[v] if v < len(inflow) else 0.0)
            walk.residuals[v] = arriving - walk.shares[v] * _divisor(walk, v)


@kernel
def _report(
    ranks: Floats,
    reported: Floats,
    exists: Array,
    size: int,
    threshold: float,
    vertices: Vertices,
    before: Floats,
) -> int:
    count = 0
    for v in range(size):
        if abs(ranks[v] - reported[v]) > threshold * reported[v] and exists[v]:
            vertices[count], before[count], reported[v] = v, reported[v], ranks[v]
            count += 1
    return count
