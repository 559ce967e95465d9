"""Random walks, with the second-order bias of node2vec (Grover and Leskovec, 2016).

A biased step draws an ordinary one and keeps it with the chance that its bias gives, so it needs
no table for each edge. A chunk's walks advance together, which lets their cache misses overlap.
"""

from typing import Annotated, Any, NamedTuple

import numpy as np
import polars as pl

from graphcore.algorithms.dispatch import Yields, algorithm
from graphcore.arguments import check_room, real_number, whole_number
from graphcore.graph.graph import Graph
from graphcore.graph.values import select
from graphcore.graph.weights import AUTO, WeightLike, resolve_weights
from graphcore.kernels.arrays import Floats, Vertices
from graphcore.kernels.compile import inline, kernel
from graphcore.kernels.intrinsics import scramble
from graphcore.kernels.rows import Rows, first_at_least, weight_at
from graphcore.kernels.threads import Share, claims, parallel

_ENDED = -1
# After so many refused draws, a step weighs its whole row.
_DRAWS = 24


class _Steps(NamedTuple):
    """`running` has each row's running total of `weights`. With a bias, rows are ascending."""

    rows: Rows
    weights: Floats
    running: Floats
    back: float
    near: float
    away: float


@algorithm
def random_walks(
    graph: Graph,
    length: int,
    *,
    sources: Any = None,
    repeats: int = 1,
    p: float = 1.0,
    q: float = 1.0,
    direction: str = "out",
    weight: WeightLike = AUTO,
    seed: int = 0,
) -> Annotated[pl.DataFrame, Yields("walk", "step", "id")]:
    """Walk from each vertex, taking edges in proportion to their weights.

    Parameters
    ----------
    graph : Graph
    length : int
        The number of edges. A walk ends early at a vertex without a way out.
    sources : id or ids, optional
        Start only at these.
    repeats : int
        How many rounds there are, each with one walk from each source.
    p, q : float
        Divide the chance of going back by `p`, and by `q` that of going to a vertex which is
        not a neighbour of the one before.
    direction : {"out", "in", "both"}
        Follow edges forwards, backwards or either way.
    weight : str, array_like, expression or None
        By default the ``weight`` column, if there is one. Weights must not be negative.
    seed : int

    Returns
    -------
    DataFrame
        ``walk``, ``step`` and ``id``, in that order.

    Examples
    --------
    >>> gx.random_walks(gx.Graph.from_edges(["a", "b"], ["b", "c"]), 5, sources="a").rows()
    [(0, 0, 'a'), (0, 1, 'b'), (0, 2, 'c')]
    """
    starts = np.arange(graph.num_vertices) if sources is None else select(sources, graph.index)
    count = len(starts) * whole_number("repeats", repeats, 1)
    width = whole_number("length", length) + 1
    check_room("the walks", 28 * count * width, "pass a smaller length or repeats, or sources=")
    bias = np.array([1 / real_number("p", p, 1e-9, 1e9), 1, 1 / real_number("q", q, 1e-9, 1e9)])
    weights = resolve_weights(graph, weight, strengths=True)
    adjacency = graph.topology.along(direction)
    if (bias == 1).all():
        rows, in_rows = adjacency.rows, weights.in_rows(adjacency)
    else:
        in_rows = weights.in_rows(back := graph.topology.against(direction))
        ascending = back.transposed()
        rows, in_rows = ascending.rows, ascending.arrange(in_rows) if len(in_rows) else in_rows
    steps = _Steps(rows, in_rows, np.empty(len(in_rows)), *(bias / bias.max()).tolist())
    if len(in_rows):
        parallel(_add_up_rows, graph.num_vertices, steps, grain=1 << 10, work=len(in_rows))
    walks = np.empty((count, width), np.int32)
    walks[:, 0] = np.tile(starts, repeats)
    key = int(np.random.default_rng(whole_number("seed", seed)).integers(1 << 62))
    parallel(_walk, count, steps, key, walks, grain=64, work=8 * walks.size)
    numbers, reached = np.indices(walks.shape).reshape(2, -1), walks.ravel()
    if (walks[:, -1] == _ENDED).any():
        numbers, reached = numbers.compress(reached != _ENDED, 1), reached[reached != _ENDED]
    return pl.DataFrame({"walk": numbers[0], "step": numbers[1]}).hstack(graph.index.frame(reached))


@kernel
def _add_up_rows(share: Share, steps: _Steps) -> None:
    for _, lo, hi in claims(share):
        for u in range(lo, hi):
            total = 0.0
            for slot in range(steps.rows.starts[u], steps.rows.ends[u]):
                total = steps.running[slot] = total + steps.weights[slot]


@kernel
def _walk(share: Share, steps: _Steps, key: int, walks: Vertices) -> None:
    is_biased = min(steps.back, steps.near, steps.away) < 1
    for _, lo, hi in claims(share):
        for step in range(1, walks.shape[1]):
            for i in range(lo, hi):
                u, own = walks[i, step - 1], scramble(key + i * walks.shape[1] + step)
                v = _ENDED if u == _ENDED else _draw(steps, u, own)
                if is_biased and step > 1 and v != _ENDED:
                    v = _draw_biased(steps, walks[i, step - 2], u, v, own)
                walks[i, step] = v


@inline
def _fraction(bits: int) -> float:
    """Give a number above 0 and at most 1."""
    return ((bits >> 10) + 1) * 2.0**-53


@inline
def _draw(steps: _Steps, u: int, bits: int) -> int:
    start, end = steps.rows.starts[u], steps.rows.ends[u]
    if start == end or not weight_at(steps.running, end - 1):
        return _ENDED
    if not len(steps.running):
        return int(steps.rows.indices[start + bits % (end - start)])
    wanted = _fraction(bits) * steps.running[end - 1]
    return int(steps.rows.indices[first_at_least(steps.running, start, end - 1, wanted)])


@inline
def _bias(steps: _Steps, before: int, v: int) -> float:
    if v == before:
        return steps.back
    end = steps.rows.ends[before]
    slot = first_at_least(steps.rows.indices, steps.rows.starts[before], end, v)
    return steps.near if slot < end and steps.rows.indices[slot] == v else steps.away


@inline
def _draw_biased(steps: _Steps, before: int, u: int, v: int, key: int) -> int:
    for draw in range(_DRAWS):
        chance = _fraction(scramble(key + 2 * draw))
        is_sure = v != before and chance <= min(steps.near, steps.away)
        if is_sure or chance <= _bias(steps, before, v):
            return v
        v = _draw(steps, u, scramble(key + 2 * draw + 1))
    total = 0.0
    for slot in range(steps.rows.starts[u], steps.rows.ends[u]):
        w = steps.rows.indices[slot]
        own = weight_at(steps.weights, slot) * _bias(steps, before, w)
        total += own
        if own and _fraction(scramble(key - 1 - slot)) * total <= own:
            v = w
    return v
