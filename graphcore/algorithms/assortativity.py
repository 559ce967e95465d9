"""Whether edges tend to join vertices that are alike (Newman, 2003)."""

import math
from typing import Any

import numpy as np

from graphcore.algorithms.dispatch import algorithm
from graphcore.algorithms.partitions import complete_labels
from graphcore.errors import InputError
from graphcore.graph.graph import Graph
from graphcore.kernels.adjacency import Adjacency
from graphcore.kernels.arrays import Array, Floats, Vertices
from graphcore.kernels.compile import kernel
from graphcore.kernels.numbering import take_codes
from graphcore.kernels.rows import Rows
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
    if labels is not None:
        distinct, codes = complete_labels(graph, labels, "labels")
        degrees = (np.diff(side.indptr) for side in (graph.csr, graph.csc))
        outward, inward = (
            np.bincount(codes, own, len(distinct)) / max(own.sum(), 1) for own in degrees
        )
        if np.count_nonzero(outward + inward) < 2:
            return math.nan
        chance = float((outward * inward).sum())
        alike = np.equal(*take_codes(codes, len(distinct), (src, dst)))
        return (float(alike.mean()) - chance) / (1 - chance)
    if not m:
        return math.nan
    given = None if values is None else _finite(graph, values)
    first = _centred(graph.csr, given, src[0])
    second = _centred(graph.csc, given, dst[0]) if graph.directed else first
    sums = np.zeros(count_chunks(m))
    parallel(_add_products, m, src, dst, *first[:2], *second[:2], sums)
    return float(np.clip(sums.sum() / m / (first[2] * second[2] or math.nan), -1, 1))


def _finite(graph: Graph, values: Any) -> Floats:
    numbers = graph.vertex_numbers(values, "values")
    if not (finite := np.isfinite(numbers)).all():
        raise InputError(f"values has no finite number for {graph.index.key(finite.argmin())!r}")
    return numbers


def _centred(side: Adjacency, given: Floats | None, some_end: int) -> tuple[Array, float, float]:
    """Give the numbers or else the degrees, with their mean and deviation over one side's ends."""
    starts, ends, _ = side.rows
    # Narrow degrees stay in the cache while the edges look them up.
    numbers: Array = ends - starts if given is None else given
    if given is None and numbers.max() < 1 << 31:
        numbers = numbers.astype(np.int16 if numbers.max() < 1 << 15 else np.int32)
    # Starting from one of the numbers makes the spread of equal numbers exactly zero.
    mean = numbers[some_end] + _moments(side.rows, numbers, float(numbers[some_end]))[0]
    return numbers, mean, math.sqrt(_moments(side.rows, numbers, mean)[1])


@kernel
def _moments(rows: Rows, numbers: Array, origin: float) -> tuple[float, float]:
    first = second = 0.0
    for v in range(len(numbers)):
        weighted = (numbers[v] - origin) * (rows.ends[v] - rows.starts[v])
        first, second = first + weighted, second + weighted * (numbers[v] - origin)
    return first / len(rows.indices), second / len(rows.indices)


@kernel
def _add_products(
    share: Share,
    src: Vertices,
    dst: Vertices,
    first: Array,
    first_mean: float,
    second: Array,
    second_mean: float,
    sums: Floats,
) -> None:
    for chunk, lo, hi in claims(share):
        total = 0.0
        for edge in range(lo, hi):
            total += (first[src[edge]] - first_mean) * (second[dst[edge]] - second_mean)
        sums[chunk] = total
