"""Communities by label propagation: each vertex takes the label that most neighbours have."""

from typing import Any

import numpy as np
import polars as pl

from graphcore.algorithms.dispatch import algorithm
from graphcore.algorithms.local_moving import Level, Rules, move_vertices
from graphcore.algorithms.partitions import (
    as_partition,
    decode_labels,
    encode_labels,
    numbered,
    ranks_of_ids,
)
from graphcore.algorithms.repacking import moved_last, scattered_hubs
from graphcore.arguments import flag, whole_number
from graphcore.errors import InputError
from graphcore.graph.graph import Graph
from graphcore.graph.values import VertexValues, select
from graphcore.graph.weights import AUTO, WeightLike, resolve_weights
from graphcore.kernels.arrays import Flags, Vertices
from graphcore.kernels.mode import weighted_mode
from graphcore.kernels.tally import NO_LABEL
from graphcore.progress import Report, progress_bar

# Synchronous rounds can oscillate for ever, so they always have a limit.
SYNCHRONOUS_ITERATIONS = 10
# Without moves on ties, sparse graphs freeze into pairs; with them for ever, one label floods.
_TIE_ROUNDS = 6


@algorithm
def label_propagation(
    graph: Graph,
    *,
    initial: Any = None,
    fixed: Any = None,
    synchronous: bool = False,
    max_iterations: int | None = None,
    weight: WeightLike = AUTO,
    seed: int = 0,
    progress: bool = False,
) -> VertexValues:
    """Find communities by letting each vertex take its neighbours' commonest label.

    Every edge votes at both its ends, with its weight, whatever its direction. Parallel edges
    each vote and loops do not. By default vertices update in random order until every one has
    a label that no other outvotes, which always happens.

    Parameters
    ----------
    graph : Graph
    initial : array_like, dict, column name or VertexValues, optional
        Labels to start from, whose values the result keeps. Vertices that a dict leaves out,
        or that have null or NaN, start without a vote. Those that no label reaches get new
        labels if the labels are integers, and otherwise None or NaN.
    fixed : id, ids, mask or True, optional
        Vertices that keep their initial label. True pins all that have one.
    synchronous : bool
        Use the rule of LDBC Graphalytics: all vertices update at once, and the smallest label
        wins a tie. Without `initial`, labels start in the order of the ids. It may oscillate.
    max_iterations : int, optional
        Stop after this many rounds. The default is no limit, or 10 if `synchronous`.
    weight : str, array_like, expression or None
        By default the ``weight`` column, if there is one. Weights must not be negative.
    seed : int
        Decides the order of updates and breaks ties.
    progress : bool
        Show a progress bar on stderr.

    Returns
    -------
    VertexValues
        Without `initial`, integers from 0, numbered by first member. ``info`` has the
        ``count`` of labels, the ``iterations`` and whether it ``converged``.

    Examples
    --------
    >>> g = gx.Graph.from_edges([1, 2, 3, 4, 5, 6], [2, 3, 1, 5, 6, 4], directed=False)
    >>> gx.label_propagation(g).tolist()
    [0, 0, 0, 1, 1, 1]
    >>> gx.label_propagation(g, initial={1: "red", 6: "blue"}, fixed=True).loc[5]
    'blue'
    """
    n, adjacency = graph.num_vertices, graph.topology.both
    weights = resolve_weights(graph, weight, strengths=True)
    random = np.random.default_rng(whole_number("seed", seed))
    synchronous = flag("synchronous", synchronous)
    if max_iterations is None:
        max_iterations = SYNCHRONOUS_ITERATIONS if synchronous else 2**62
    limit = whole_number("max_iterations", max_iterations)
    level = Level(adjacency.rows, weights.in_rows(adjacency), np.empty(0))

    def spread(labels: Vertices, pinned: Flags, tie_rounds: int) -> dict[str, Any]:
        with progress_bar(progress, "Label propagation") as report:
            if synchronous:
                rounds, settled = _synchronous_rounds(level, labels, pinned, limit, report)
            else:
                rules = Rules(tie_rounds, limit)
                rounds, settled = _random_rounds(level, labels, pinned, random, rules, report)
        return {"iterations": rounds, "converged": settled, "weight": weights.name}

    if initial is None:
        if fixed is not None and fixed is not False:
            raise InputError("fixed= pins initial labels, so it needs initial=")
        labels = ranks_of_ids(graph) if synchronous else np.arange(n, dtype=np.int32)
        return as_partition(graph, labels, **spread(labels, np.zeros(0, bool), _TIE_ROUNDS))

    distinct, labels = encode_labels(graph, initial, "initial")
    info = spread(labels, _pinned(graph, fixed, labels), 0)
    unreached = labels == NO_LABEL
    if unreached.any() and distinct.dtype.is_integer():
        apart = np.where(unreached, np.arange(n, dtype=np.int32), np.int32(NO_LABEL))
        spread(apart, ~unreached, _TIE_ROUNDS)
        fresh = apart[unreached]
        added = np.arange(numbered(fresh, n)) + (distinct[-1] + 1 if len(distinct) else 0)
        labels[unreached] = fresh + len(distinct)
        distinct = pl.concat([distinct.cast(pl.Int64), pl.Series(added)])
    return decode_labels(graph, distinct, labels, **info)


def _pinned(graph: Graph, fixed: Any, labels: Vertices) -> Flags:
    if fixed is None or isinstance(fixed, bool):
        return np.where(labels == NO_LABEL, False, bool(fixed))
    pinned = np.zeros(len(labels), bool)
    pinned[select(fixed, graph.index, "fixed vertex")] = True
    if (unlabelled := pinned & (labels == NO_LABEL)).any():
        key = graph.index.key(int(unlabelled.argmax()))
        raise InputError(f"the fixed vertex {key!r} has no initial label")
    return pinned


def _random_rounds(
    level: Level,
    labels: Vertices,
    pinned: Flags,
    random: np.random.Generator,
    rules: Rules,
    report: Report,
) -> tuple[int, bool]:
    if (hubs := scattered_hubs(level.rows)) is None:
        return move_vertices(level, labels, random, rules, pinned=pinned, report=report)
    rows, order = moved_last(level.rows, hubs, in_place=False)
    level, moved = level._replace(rows=rows), labels[order]
    pinned = pinned[order] if len(pinned) else pinned
    outcome = move_vertices(level, moved, random, rules, pinned=pinned, report=report)
    labels[order] = moved
    return outcome


def _synchronous_rounds(
    level: Level, labels: Vertices, pinned: Flags, limit: int, report: Report
) -> tuple[int, bool]:
    for done in range(limit):
        modes = weighted_mode(level.rows, level.weights, labels, len(labels))
        changing = (modes != labels) & (modes != NO_LABEL)
        if len(pinned):
            changing &= ~pinned
        if not changing.any():
            return done + 1, True
        np.copyto(labels, modes, where=changing)
        report((done + 1) / limit)
    return limit, False
