"""Random graphs for tests and benchmarks. The same seed gives the same graph.

Each has the vertices 0 to n - 1, and neither loops nor parallel edges. With ``weighted=True``
edges get whole-numbered weights from 1 to 255.
"""

import numpy as np
import polars as pl

from graphcore.arguments import real_number, whole_number
from graphcore.errors import InputError
from graphcore.graph.building import numbered_parts
from graphcore.graph.graph import Graph
from graphcore.graph.tables import frame_of
from graphcore.kernels.arrays import MAX_VERTICES, Array, Vertices
from graphcore.kernels.compile import kernel
from graphcore.kernels.intrinsics import scramble
from graphcore.kernels.threads import Share, claims, parallel

__all__ = ["grid", "kronecker", "planted_partition", "uniform"]

_MAX_WEIGHT = 255
# The Graph500 quadrant probabilities 0.57, 0.19, 0.19 and 0.05, cumulated, out of 2**63.
_FIRST, _SECOND, _THIRD = (int(share * 2**63) for share in (0.57, 0.76, 0.95))


def kronecker(
    scale: int,
    edge_factor: int = 16,
    *,
    directed: bool = False,
    weighted: bool = False,
    seed: int = 0,
) -> Graph:
    """Make a Graph500 Kronecker graph: hubs, a small diameter, and shuffled ids.

    Parameters
    ----------
    scale : int
        There are ``2**scale`` vertices.
    edge_factor : int
        Edges drawn for each vertex. Loops and repeats among them are dropped.
    directed, weighted : bool
    seed : int

    Examples
    --------
    >>> gx.generators.kronecker(10).num_vertices
    1024
    """
    n, random = 1 << whole_number("scale", scale, high=30), _generator(seed)
    src, dst = np.empty((2, n * whole_number("edge_factor", edge_factor)), np.int32)
    parallel(_draw_kronecker, len(src), int(scale), int(random.integers(2**62)), src, dst)
    shuffle = random.permutation(n).astype(np.int32)
    return _finish(
        *_distinct(shuffle[src], shuffle[dst], directed, random), n, directed, weighted, random
    )


def grid(
    rows: int,
    columns: int,
    *,
    keep: float = 1.0,
    directed: bool = False,
    weighted: bool = False,
    seed: int = 0,
) -> Graph:
    """Make a lattice, numbered row by row. With ``keep=0.7`` it resembles a road network.

    Parameters
    ----------
    rows, columns : int
    keep : float
        The probability that each edge exists.
    directed : bool
        If true, edges point right and down.
    weighted : bool
    seed : int

    Examples
    --------
    >>> gx.generators.grid(2, 3).num_edges
    7
    """
    n = whole_number("rows", rows) * whole_number("columns", columns)
    whole_number("rows * columns", n, high=MAX_VERTICES)
    cells, random = np.arange(n, dtype=np.int32).reshape(rows, columns), _generator(seed)
    src = np.concatenate([cells[:, :-1].ravel(), cells[:-1].ravel()])
    dst = np.concatenate([cells[:, 1:].ravel(), cells[1:].ravel()])
    kept = random.random(len(src)) < real_number("keep", keep, 0, 1)
    return _finish(src[kept], dst[kept], n, directed, weighted, random)


def planted_partition(
    communities: int,
    size: int,
    *,
    degree: float = 20.0,
    mixing: float = 0.2,
    directed: bool = False,
    weighted: bool = False,
    seed: int = 0,
) -> Graph:
    """Make a graph with known communities, in the vertex column ``community``. Ids are shuffled.

    Parameters
    ----------
    communities, size : int
        How many communities there are, and how many vertices each has.
    degree : float
        The mean degree drawn. Loops and repeats are dropped.
    mixing : float
        The fraction of edges whose second end is drawn from the whole graph.
    directed, weighted : bool
    seed : int

    Examples
    --------
    >>> gx.generators.planted_partition(4, 25).vertices["community"].n_unique()
    4
    """
    n = whole_number("communities", communities, 1) * whole_number("size", size, 1)
    whole_number("communities * size", n, high=MAX_VERTICES)
    m, random = round(n * real_number("degree", degree, 0, n * 1e3) / 2), _generator(seed)
    src = random.integers(n, size=m)
    near = src - src % size + random.integers(size, size=m)
    far = random.random(m) < real_number("mixing", mixing, 0, 1)
    dst = np.where(far, random.integers(n, size=m), near)
    shuffle = random.permutation(n).astype(np.int32)
    ends = _distinct(shuffle[src], shuffle[dst], directed, random)
    graph = _finish(*ends, n, directed, weighted, random)
    return graph.with_vertex_columns(community=np.argsort(shuffle) // size)


def uniform(
    num_vertices: int,
    num_edges: int,
    *,
    directed: bool = False,
    weighted: bool = False,
    seed: int = 0,
) -> Graph:
    """Make an Erdős-Rényi graph with exactly so many edges, all pairs being equally likely.

    Examples
    --------
    >>> gx.generators.uniform(100, 250).num_edges
    250
    """
    n, random = whole_number("num_vertices", num_vertices, high=MAX_VERTICES), _generator(seed)
    pairs = n * (n - 1) // (1 if directed else 2)
    if whole_number("num_edges", num_edges) > pairs:
        raise InputError(f"{n:,} vertices have room for {pairs:,} edges, not {num_edges:,}")
    # Pair k steps 1 + k // n forward from k % n, around a ring: the first half of all ordered
    # pairs then holds each unordered pair once.
    step, src = np.divmod(random.choice(pairs, num_edges, replace=False), max(n, 1))
    return _finish(src, (src + step + 1) % max(n, 1), n, directed, weighted, random)


def _generator(seed: int) -> np.random.Generator:
    return np.random.default_rng(whole_number("seed", seed, high=2**64))


def _distinct(
    src: Vertices, dst: Vertices, directed: bool, random: np.random.Generator
) -> tuple[Array, Array]:
    if not directed:
        src, dst = np.minimum(src, dst), np.maximum(src, dst)
    pairs = (src.astype(np.int64) << 32 | dst)[src != dst]
    pairs.sort()
    pairs = pairs[np.diff(pairs, prepend=-1) != 0]
    random.shuffle(pairs)
    return pairs >> 32, pairs & 0xFFFFFFFF


def _finish(
    src: Array, dst: Array, n: int, directed: bool, weighted: bool, random: np.random.Generator
) -> Graph:
    columns = (
        [pl.Series("weight", random.integers(_MAX_WEIGHT, size=len(src)) + 1.0)] if weighted else []
    )
    ends = (src.astype(np.int32), dst.astype(np.int32))
    return Graph(numbered_parts(*ends, {(): n}, directed, frame_of(columns, len(src))))


@kernel
def _draw_kronecker(share: Share, scale: int, seed: int, src: Vertices, dst: Vertices) -> None:
    for _, lo, hi in claims(share):
        for edge in range(lo, hi):
            u = v = 0
            for level in range(scale):
                draw = scramble(seed + edge * scale + level)
                u = 2 * u + (draw >= _SECOND)
                v = 2 * v + ((draw >= _FIRST) ^ (draw >= _SECOND) ^ (draw >= _THIRD))
            src[edge], dst[edge] = u, v
