"""A lock-free union-find forest in which the root of a set is always its lowest member.

Parents only ever decrease, so threads may link and shorten paths at the same time, and the
roots at the end do not depend on their order.
"""

from graphcore.kernels.arrays import Vertices
from graphcore.kernels.compile import inline, kernel
from graphcore.kernels.intrinsics import compare_and_swap


@inline
def find_root(parent: Vertices, v: int) -> int:
    """Find the root of `v`, halving the path on the way."""
    above = parent[v]
    while above != parent[above]:
        parent[v] = parent[above]
        v = parent[v]
        above = parent[v]
    return int(above)


@inline
def link(parent: Vertices, u: int, v: int) -> None:
    """Join the sets of `u` and `v`."""
    while True:
        u, v = find_root(parent, u), find_root(parent, v)
        high, low = (u, v) if u > v else (v, u)
        if u == v or compare_and_swap(parent, high, high, low):
            return


@kernel
def number_sets(parent: Vertices) -> int:
    """Replace each parent by the number of its set, in order of first member, and count them."""
    count = 0
    for v in range(len(parent)):
        # A parent is lower than its child, so it already holds its number.
        above, parent[v] = parent[v], count
        parent[v] = parent[above]
        count += above == v
    return count
