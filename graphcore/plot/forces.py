"""A force-directed layout: edges pull, and vertices repel in proportion to their degrees.

An edge pulls by the logarithm of its length, which sets communities apart (Noack's LinLog). The
start is a projection of the distances to a few pivots, which unfolds meshes and roads. Far groups
repel as one (Barnes and Hut), in a complete binary tree over the vertices in Z-order.
"""

import math
from typing import NamedTuple

import numpy as np

from graphcore.algorithms.distance_matrix import distance_matrix
from graphcore.arguments import whole_number
from graphcore.graph.graph import Graph, require_graph
from graphcore.graph.values import VertexValues
from graphcore.graph.weights import WeightLike, resolve_weights
from graphcore.kernels.arrays import Floats, Offsets
from graphcore.kernels.compile import inline, kernel
from graphcore.kernels.rows import Rows, row_sums, weight_at
from graphcore.kernels.threads import Share, claims, parallel

_PIVOTS, _LEAF = 24, 8
# A group is far if its width is less than its distance times this.
_FAR = 0.9
# The pull toward the middle, as a share of a vertex's own edges' and as a number of edges more.
# The second keeps small components from setting the scale of the picture.
_GRAVITY, _TETHER = 0.15, 0.5
_MASS, _X, _Y, _LEFT, _RIGHT, _BOTTOM, _TOP = range(7)


class _Bodies(NamedTuple):
    """Node `i` of the `tree` has the children ``2i`` and ``2i + 1``. Its leaves divide `order`."""

    points: Floats
    masses: Floats
    order: Offsets
    tree: Floats


def layout(
    graph: Graph, *, weight: WeightLike = None, iterations: int = 300, seed: int = 0
) -> VertexValues:
    """Place the vertices in the plane so that those with many edges between them lie close.

    Parameters
    ----------
    graph : Graph
        Direction and loops are ignored.
    weight : str, array_like or expression, optional
        How strongly each edge pulls. By default all pull alike.
    iterations, seed : int

    Returns
    -------
    VertexValues
        An x and a y for each vertex, from -1 to 1.

    Examples
    --------
    >>> gx.plot.layout(gx.Graph.from_edges([1, 2], [2, 3])).shape
    (3, 2)
    """
    n, both = require_graph(graph).num_vertices, graph.topology.both
    pulls = resolve_weights(graph, weight, strengths=True).in_rows(both)
    pulls = pulls / (pulls.mean() or 1) if len(pulls) else np.empty(0)
    masses = row_sums(both.rows, pulls) + 1
    random = np.random.default_rng(whole_number("seed", seed))
    points, leaves = _projected(graph, random), 1 << (max(n - 1, 0) // _LEAF).bit_length()
    # At this radius, the repulsion of all balances the pull of an edge.
    radius, repulsion = 2 * math.sqrt(n or 1), 1 / (masses.sum() or 1)
    points *= radius
    tree, moved, keys = np.empty((2 * leaves, 7)), np.empty_like(points), np.empty(n, np.int64)
    for limit in np.geomspace(radius / 4, 0.02, whole_number("iterations", iterations)):
        _z_order(points, np.abs(points).max(initial=1), keys)
        bodies = _Bodies(points, masses, np.argsort(keys, kind="stable"), tree)
        _summarise(bodies)
        job = (both.rows, pulls, bodies, repulsion * radius, limit, moved)
        parallel(_move, n, *job, grain=64, work=200 * n + len(both.rows.indices))
        points, moved = moved, points
    return VertexValues.on(graph.index, fitted(points), "position")


def fitted(points: Floats) -> Floats:
    """Centre points and scale them to reach from -1 to 1, keeping their shape."""
    if not len(points):
        return points
    centred: Floats = points - (points.max(axis=0) + points.min(axis=0)) / 2
    return centred / (np.abs(centred).max() or 1)


def _projected(graph: Graph, random: np.random.Generator) -> Floats:
    """Pivot MDS (Brandes and Pich, 2006), shaken so that no two vertices coincide."""
    n = graph.num_vertices
    points = random.uniform(-1, 1, (n, 2))
    if n <= 2:
        return points
    pivots = graph.index.keys(random.choice(n, min(n, _PIVOTS), replace=False))
    hops = distance_matrix(graph, pivots.tolist(), direction="both", weight=None)
    is_reached = hops < np.inf
    squares = np.where(is_reached, hops, hops[is_reached].max() + 1) ** 2
    squares -= squares.mean(axis=0)
    squares -= squares.mean(axis=1, keepdims=True)
    axes = np.linalg.eigh(squares @ squares.T)[1][:, -2:]
    shake = np.where(is_reached.any(axis=0), 0.02, 1)
    return fitted(squares.T @ axes) + points * shake[:, None]


@kernel
def _z_order(points: Floats, reach: float, keys: Offsets) -> None:
    for v in range(len(keys)):
        x, y = int((points[v, 0] / reach + 1) * 32767), int((points[v, 1] / reach + 1) * 32767)
        keys[v] = 0
        for bit in range(16):
            keys[v] |= (x >> bit & 1) << (2 * bit) | (y >> bit & 1) << (2 * bit + 1)


@inline
def _members(bodies: _Bodies, leaf: int) -> range:
    first = (leaf - len(bodies.tree) // 2) * _LEAF
    return range(first, min(first + _LEAF, len(bodies.order)))


@kernel
def _summarise(bodies: _Bodies) -> None:
    """Give each node of the tree its mass, its centre of mass and its bounds."""
    tree = bodies.tree
    for i in range(len(tree) - 1, 0, -1):
        mass = x = y = 0.0
        left, right, bottom, top = np.inf, -np.inf, np.inf, -np.inf
        if 2 * i < len(tree):
            for j in range(2 * i, 2 * i + 2):
                own = tree[j, _MASS]
                mass, x, y = mass + own, x + own * tree[j, _X], y + own * tree[j, _Y]
                left, right = min(left, tree[j, _LEFT]), max(right, tree[j, _RIGHT])
                bottom, top = min(bottom, tree[j, _BOTTOM]), max(top, tree[j, _TOP])
        else:
            for j in _members(bodies, i):
                v = bodies.order[j]
                own, px, py = bodies.masses[v], bodies.points[v, 0], bodies.points[v, 1]
                mass, x, y = mass + own, x + own * px, y + own * py
                left = min(left, px)
                right = max(right, px)
                bottom = min(bottom, py)
                top = max(top, py)
        tree[i, _MASS], tree[i, _X], tree[i, _Y] = mass, x / max(mass, 1), y / max(mass, 1)
        tree[i, _LEFT], tree[i, _RIGHT], tree[i, _BOTTOM], tree[i, _TOP] = left, right, bottom, top


@inline
def _repulsion(bodies: _Bodies, x: float, y: float) -> tuple[float, float]:
    tree, i, fx, fy = bodies.tree, 1, 0.0, 0.0
    while i:
        dx, dy = x - tree[i, _X], y - tree[i, _Y]
        width = max(tree[i, _RIGHT] - tree[i, _LEFT], tree[i, _TOP] - tree[i, _BOTTOM], 0.0)
        if width * width <= _FAR * _FAR * (dx * dx + dy * dy):
            push = tree[i, _MASS] / (dx * dx + dy * dy + 1e-9)
            fx, fy = fx + dx * push, fy + dy * push
        elif 2 * i < len(tree):
            i *= 2
            continue
        else:
            for j in _members(bodies, i):
                v = bodies.order[j]
                dx, dy = x - bodies.points[v, 0], y - bodies.points[v, 1]
                push = bodies.masses[v] / (dx * dx + dy * dy + 1e-9)
                fx, fy = fx + dx * push, fy + dy * push
        # On to the next sibling, of this node or of an ancestor.
        while i & 1:
            i >>= 1
        i += i > 0
    return fx, fy


@kernel
def _move(
    share: Share,
    rows: Rows,
    pulls: Floats,
    bodies: _Bodies,
    repulsion: float,
    limit: float,
    moved: Floats,
) -> None:
    for _, lo, hi in claims(share):
        for u in bodies.order[lo:hi]:
            x, y, mass = bodies.points[u, 0], bodies.points[u, 1], bodies.masses[u]
            fx, fy = _repulsion(bodies, x, y)
            inward = (
                (_GRAVITY + _TETHER / mass**2)
                * math.log1p(math.hypot(x, y))
                / (math.hypot(x, y) + 1e-9)
            )
            fx, fy = mass * (repulsion * fx - inward * x), mass * (repulsion * fy - inward * y)
            stiffness = mass * inward
            for slot in range(rows.starts[u], rows.ends[u]):
                v = rows.indices[slot]
                dx, dy = bodies.points[v, 0] - x, bodies.points[v, 1] - y
                length = math.sqrt(dx * dx + dy * dy) + 1e-9
                pull = weight_at(pulls, slot) * math.log1p(length) / length * (u != v)
                fx, fy, stiffness = fx + pull * dx, fy + pull * dy, stiffness + pull
            # Dividing by the stiffness would reach the balance if the others stood still.
            step = min(0.9 / (stiffness + 1e-9), limit / (math.hypot(fx, fy) + 1e-9))
            moved[u, 0], moved[u, 1] = x + step * fx, y + step * fy
