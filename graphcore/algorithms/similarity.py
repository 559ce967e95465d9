"""How alike vertices are, by the neighbours that they share."""

from typing import Annotated, Any

import numpy as np
import polars as pl

from graphcore.algorithms.dispatch import Yields, algorithm
from graphcore.arguments import check_room, flag, one_of, whole_number
from graphcore.errors import InputError
from graphcore.graph.graph import Graph
from graphcore.graph.values import select
from graphcore.kernels.arrays import Array, Floats, Offsets, Vertices
from graphcore.kernels.compile import inline, kernel
from graphcore.kernels.grouping import Grouping
from graphcore.kernels.rows import UNWEIGHTED, Rows, weight_at
from graphcore.kernels.threads import Share, claims, parallel, workers_for
from graphcore.progress import progress_bar

MEASURES = ("jaccard", "common_neighbors", "adamic_adar")
ScoredPairs = Annotated[pl.DataFrame, Yields("src", "dst", "similarity")]


@algorithm
def similarity(
    graph: Graph, src: Any, dst: Any, *, measure: str = "jaccard", direction: str = "both"
) -> ScoredPairs:
    """Score some pairs of vertices. Weights, loops and parallel edges are ignored.

    Parameters
    ----------
    graph : Graph
    src, dst : id or ids
        The two sides of each pair. One id pairs with all those of the other side.
    measure : {"jaccard", "common_neighbors", "adamic_adar"}
        The shared neighbours as a share of all their neighbours; their number; or their sum,
        each as one over the logarithm of its own number of neighbours.
    direction : {"both", "out", "in"}
        Which edges lead to neighbours.

    Returns
    -------
    DataFrame
        ``src``, ``dst`` and ``similarity``, in the order given.

    Examples
    --------
    >>> g = gx.Graph.from_edges(["ann", "ann", "bo"], ["jazz", "folk", "jazz"])
    >>> gx.similarity(g, "ann", ["bo", "jazz"]).rows()
    [('ann', 'bo', 0.5), ('ann', 'jazz', 0.0)]
    """
    first, second = (select(keys, graph.index).astype(np.int32) for keys in (src, dst))
    if len(first) != len(second) and 1 not in (len(first), len(second)):
        raise InputError(f"src has {len(first):,} ids, but dst has {len(second):,}")
    first, second = (own.copy() for own in np.broadcast_arrays(first, second))
    n, rows = graph.num_vertices, graph.topology.along(direction).distinct
    # Each pair scans the shorter row against the marks of the longer, which its group shares.
    sizes = rows.ends - rows.starts
    swap = sizes[first] < sizes[second]
    longer, shorter = np.where(swap, second, first), np.where(swap, first, second)
    groups, scores, work = Grouping(longer, n), np.empty(len(first)), int(sizes[shorter].sum())
    marks = np.zeros((workers_for(work), n), np.uint8)
    job = (rows, *_measure(graph, measure, direction), groups.indptr, groups.order(), shorter)
    parallel(_score_pairs, n, *job, marks, scores, grain=64, work=work, workers=len(marks))
    return _table(graph, first, second, scores, measure)


@algorithm
def most_similar(
    graph: Graph,
    *,
    k: int = 10,
    measure: str = "jaccard",
    sources: Any = None,
    skip_neighbors: bool = False,
    direction: str = "both",
    progress: bool = False,
) -> ScoredPairs:
    """Find for each vertex the `k` others that `similarity` scores highest, above 0.

    Parameters
    ----------
    graph : Graph
    k : int
    measure, direction : str
        As in `similarity`.
    sources : id or ids, optional
        Answer only for these.
    skip_neighbors : bool
        Leave out a vertex's own neighbours, to suggest new edges.
    progress : bool
        Show a progress bar on stderr.

    Returns
    -------
    DataFrame
        ``src``, ``dst`` and ``similarity``, best first for each `src`. Ties go by vertex order.

    Examples
    --------
    >>> g = gx.Graph.from_edges(["ann", "ann", "bo"], ["jazz", "folk", "jazz"])
    >>> gx.most_similar(g, k=1, sources="bo", measure="common_neighbors").rows()
    [('bo', 'ann', 1)]
    """
    n, k = graph.num_vertices, min(whole_number("k", k, 1), max(graph.num_vertices, 1))
    chosen = np.arange(n) if sources is None else select(sources, graph.index, "source")
    check_room("the result", 12 * k * len(chosen), "pass a smaller k, or sources=")
    rows = graph.topology.along(direction).distinct
    back = graph.topology.against(direction).distinct
    work = int(((back.ends - back.starts) ** 2.0).sum() * len(chosen) / max(n, 1))
    workers, shape = workers_for(work), (len(chosen), k)
    best, scores = np.empty(shape, np.int32), np.zeros(shape)
    scratch = (np.zeros((workers, n)), np.empty((workers, n + 1), np.int32))
    job = (rows, back, *_measure(graph, measure, direction), flag("skip_neighbors", skip_neighbors))
    with progress_bar(progress, "Similarity") as report:
        parallel(
            _keep_best,
            len(chosen),
            *(chosen.astype(np.int32), *job, *scratch, best, scores),
            grain=16,
            work=work,
            workers=workers,
            report=report,
        )
    found = scores > 0
    return _table(graph, chosen.repeat(found.sum(axis=1)), best[found], scores[found], measure)


def _measure(graph: Graph, measure: str, direction: str) -> tuple[Floats, bool]:
    """Give what each shared neighbour is worth, and whether to divide by the union."""
    if one_of("measure", measure, MEASURES) != "adamic_adar":
        return UNWEIGHTED, measure == "jaccard"
    back = graph.topology.against(direction).distinct
    # Only a vertex paired with itself shares a neighbour that has no other.
    return 1 / np.log(np.maximum(back.ends - back.starts, 2)), False


def _table(graph: Graph, src: Array, dst: Array, scores: Floats, measure: str) -> pl.DataFrame:
    column = pl.Series(
        "similarity", scores.astype(np.int64) if measure == "common_neighbors" else scores
    )
    return graph.index.pairs(src, dst).hstack([column])


@inline
def _score(rows: Rows, u: int, v: int, shared: float, by_union: bool) -> float:
    if by_union and shared:
        return float(
            shared / (rows.ends[u] - rows.starts[u] + rows.ends[v] - rows.starts[v] - shared)
        )
    return shared


@kernel
def _score_pairs(
    share: Share,
    rows: Rows,
    worth: Floats,
    by_union: bool,
    bounds: Offsets,
    pairs: Array,
    others: Vertices,
    marks: Array,
    scores: Floats,
) -> None:
    marked = marks[share.worker]
    for _, lo, hi in claims(share):
        for u in range(lo, hi):
            if bounds[u] == bounds[u + 1]:
                continue
            for slot in range(rows.starts[u], rows.ends[u]):
                marked[rows.indices[slot]] = 1
            for i in range(bounds[u], bounds[u + 1]):
                v, shared = others[pairs[i]], 0.0
                for slot in range(rows.starts[v], rows.ends[v]):
                    shared += marked[rows.indices[slot]] * weight_at(worth, rows.indices[slot])
                scores[pairs[i]] = _score(rows, u, v, shared, by_union)
            for slot in range(rows.starts[u], rows.ends[u]):
                marked[rows.indices[slot]] = 0


@kernel
def _keep_best(
    share: Share,
    sources: Vertices,
    rows: Rows,
    back: Rows,
    worth: Floats,
    by_union: bool,
    skip_neighbors: bool,
    all_totals: Floats,
    all_touched: Vertices,
    best: Vertices,
    scores: Floats,
) -> None:
    totals, touched = all_totals[share.worker], all_touched[share.worker]
    for _, lo, hi in claims(share):
        for i in range(lo, hi):
            u, count = sources[i], 0
            for slot in range(rows.starts[u], rows.ends[u]):
                w = rows.indices[slot]
                amount = weight_at(worth, w)
                for other in range(back.starts[w], back.ends[w]):
                    v = touched[count] = back.indices[other]
                    count += totals[v] == 0
                    totals[v] += amount
            totals[u] = 0
            for slot in range(rows.starts[u], rows.ends[u] if skip_neighbors else 0):
                totals[rows.indices[slot]] = 0
            for j in range(count):
                v = touched[j]
                if totals[v]:
                    _insert(best[i], scores[i], v, _score(rows, u, v, totals[v], by_union))
                totals[v] = 0


@inline
def _insert(best: Vertices, scores: Floats, v: int, score: float) -> None:
    at = len(best)
    while at and (scores[at - 1] < score or (scores[at - 1] == score and best[at - 1] > v)):
        at -= 1
        if at + 1 < len(best):
            best[at + 1], scores[at + 1] = best[at], scores[at]
    if at < len(best):
        best[at], scores[at] = v, score
