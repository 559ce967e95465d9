"""Whether edges tend to join vertices that are alike (Newman, 2003)."""

import math
from typing import Any

import numpy as np

from graphcore.algorithms.dispatch import algorithm
from graphcore.algorithms.partitions import complete_labels
from graphcore.errors import InputError
from graphcore.graph.graph import Graph
from graphcore.kernels.arrays import Floats, Vertices
from graphcore.kernels.compile import kernel
from graphcore.kernels.numbering import take
from graphcore.kernels.threads import Share, claims, count_chunks, parallel


@algorithm
def assortativity(graph: Graph, *, values: Any = None, labels: Any = None) -> float:
    """Give the correlation between the two ends of the edges, from -1 to 1.

    By default it is that of the degrees: in a directed graph, the source's out-degree and the
    destination's in-degree. Every edge counts alike. It is NaN if the ends never vary.

    Parameters
    ----------
    graph : Graph
    values : array_like, dict, column name or VertexValues, optional
        A number for every vertex, such as an age, to use instead.
    labels : array_like, dict, column name or VertexValues, optional
        A category for every vertex, such as a country, to use instead.

    Examples
    --------
    >>> star = gx.Graph.from_edges([0, 0, 0], [1, 2, 3], directed=False)
    >>> round(gx.assortativity(star), 9)
    -1.0
    >>> gx.assortativity(gx.Graph.from_edges([1, 3], [2, 4]), labels=["a", "a", "b", "b"])
    1.0
    """
    if values is not None and labels is not None:
        raise InputError("pass either values= (numbers) or labels= (categories), not both")
    src, dst, m = graph.topology.src, graph.topology.dst, graph.num_edges
    degrees = [np.diff(side.indptr).astype(float) for side in (graph.csr, graph.csc)]
    shares = [own / max(own.sum(), 1) for own in degrees]
    if labels is not None:
        distinct, codes = complete_labels(graph, labels, "labels")
        outward, inward = (np.bincount(codes, own, len(distinct)) for own in shares)
        if np.count_nonzero(outward + inward) < 2:
            return math.nan
        chance = float((outward * inward).sum())
        return (float(np.mean(take(codes, src) == take(codes, dst))) - chance) / (1 - chance)
    numbers = degrees if values is None else [_finite(graph, values)] * 2
    first, second = map(_standardized, numbers, shares)
    sums = np.zeros(count_chunks(m))
    parallel(_add_products, m, src, dst, first, second, sums)
    return float(np.clip(sums.sum() / m, -1, 1)) if m else math.nan


def _finite(graph: Graph, values: Any) -> Floats:
    numbers = graph.vertex_numbers(values, "values")
    if not (finite := np.isfinite(numbers)).all():
        raise InputError(f"values has no finite number for {graph.index.key(finite.argmin())!r}")
    return numbers


def _standardized(numbers: Floats, shares: Floats) -> Floats:
    # Starting from one of the numbers makes the spread of equal numbers exactly zero.
    centred = numbers - (numbers[shares.argmax()] if len(numbers) else 0)
    centred -= (centred * shares).sum()
    return centred / (math.sqrt((centred**2 * shares).sum()) or math.nan)


@kernel
def _add_products(
    share: Share, src: Vertices, dst: Vertices, first: Floats, second: Floats, sums: Floats
) -> None:
    for chunk, lo, hi in claims(share):
        total = 0.0
        for edge in range(lo, hi):
            total += first[src[edge]] * second[dst[edge]]
        sums[chunk] = total
