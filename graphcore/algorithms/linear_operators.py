"""The adjacency and the Laplacian as operators for SciPy's solvers."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from graphcore.arguments import flag
from graphcore.graph.graph import Graph
from graphcore.graph.weights import AUTO, WeightLike, Weights, resolve_weights
from graphcore.kernels.arrays import Floats
from graphcore.kernels.reduce import Reducer, Sum

if TYPE_CHECKING:
    from scipy.sparse.linalg import LinearOperator

Product = Callable[[Floats], Floats]


def sending(graph: Graph, weights: Weights, direction: str) -> Product:
    """Give the product in which each vertex adds up what is sent to it in a direction.

    ``"in"`` multiplies by the matrix of `Graph.to_scipy`, and ``"out"`` by its transpose.
    """
    adjacency, topology = graph.topology.along(direction), graph.topology
    # An undirected loop has two slots, and the matrix takes one.
    loops = np.empty(0, int) if graph.directed else np.flatnonzero(topology.src == topology.dst)
    looped, places = np.unique(topology.src[loops], return_inverse=True)
    surplus = np.bincount(places, None if weights.column is None else weights.values[loops])

    idle: list[Reducer] = []

    def multiply(vector: Floats) -> Floats:
        # A reducer's scratch space serves one thread at a time.
        try:
            reducer = idle.pop()
        except IndexError:
            reducer = Reducer(adjacency.tiling.tiles)
        totals = reducer.reduce_values(Sum(), vector, weights.in_tiles(adjacency))
        idle.append(reducer)
        if len(looped):
            totals[looped] -= surplus * vector[looped]
        return totals

    return multiply


def both_ways(graph: Graph, weights: Weights) -> tuple[Product, Product]:
    """Give the products by the matrix and by its transpose."""
    inward = sending(graph, weights, "in")
    return inward, sending(graph, weights, "out") if graph.directed else inward


def adjacency_operator(graph: Graph, *, weight: WeightLike = AUTO) -> "LinearOperator[Any]":
    """Give the adjacency matrix as a `LinearOperator`, in vertex order. Parallel edges add up.

    Parameters
    ----------
    graph : Graph
    weight : str, array_like, expression or None
        By default the ``weight`` column, if there is one.

    Examples
    --------
    >>> (gx.adjacency_operator(gx.Graph.from_edges([0, 0], [1, 2])) @ [1, 10, 100]).tolist()
    [110.0, 0.0, 0.0]
    """
    weights = resolve_weights(graph, weight)
    return _operator(graph, *both_ways(graph, weights))


def laplacian_operator(
    graph: Graph, *, normalized: bool = False, weight: WeightLike = AUTO
) -> "LinearOperator[Any]":
    """Give ``D - A`` as a `LinearOperator`, where `D` holds the row sums of the adjacency `A`.

    Parameters
    ----------
    graph : Graph
    normalized : bool
        Divide each row and column by the root of its entry in `D`, or make it 0 if that is 0.
    weight : str, array_like, expression or None
        By default the ``weight`` column, if there is one. Weights must not be negative.

    Examples
    --------
    >>> from scipy.sparse.linalg import eigsh
    >>> laplacian = gx.laplacian_operator(gx.Graph.from_edges([1, 2], [2, 3], directed=False))
    >>> eigsh(laplacian, k=1)[0].round(6).tolist()
    [3.0]
    """
    weights = resolve_weights(graph, weight, strengths=True)
    forward, backward = both_ways(graph, weights)
    degrees, is_scaled = forward(np.ones(graph.num_vertices)), flag("normalized", normalized)
    scale = np.divide(1, np.sqrt(degrees), out=np.zeros_like(degrees), where=degrees > 0)

    def laplacian(product: Product) -> Product:
        if is_scaled:
            return lambda vector: (degrees > 0) * vector - scale * product(scale * vector)
        return lambda vector: degrees * vector - product(vector)

    return _operator(graph, laplacian(forward), laplacian(backward))


def _operator(graph: Graph, product: Product, transposed: Product) -> "LinearOperator[Any]":
    from scipy.sparse.linalg import LinearOperator

    def apply(multiply: Product, vector: Any) -> Any:
        if np.iscomplexobj(vector):
            return apply(multiply, vector.real) + 1j * apply(multiply, vector.imag)
        return multiply(np.ascontiguousarray(vector, np.float64).ravel())

    return LinearOperator(
        (graph.num_vertices, graph.num_vertices),
        matvec=lambda vector: apply(product, vector),
        rmatvec=lambda vector: apply(transposed, vector),
        dtype=np.float64,
    )
