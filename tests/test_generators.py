import numpy as np
import pytest

import graphcore as gx
from tests.support import to_igraph

MAKERS = [
    lambda **options: gx.generators.kronecker(9, **options),
    lambda **options: gx.generators.grid(20, 30, keep=0.7, **options),
    lambda **options: gx.generators.planted_partition(5, 40, **options),
    lambda **options: gx.generators.uniform(50, 600, **options),
]


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("make", MAKERS)
def test_graphs_are_simple_and_follow_their_seed(make, directed):
    first, again, other = (make(seed=seed, directed=directed, weighted=True) for seed in (1, 1, 2))
    assert first.directed == directed
    assert to_igraph(first).is_simple()
    assert first.edges.equals(again.edges)
    assert not first.edges.equals(other.edges)


@pytest.mark.parametrize("n", [0, 1, 6, 7])
def test_a_uniform_graph_can_be_complete(n):
    g = gx.generators.uniform(n, n * (n - 1) // 2)
    assert to_igraph(g).is_simple()
    assert (g.degrees() == n - 1).all()


def test_kronecker_graphs_have_hubs():
    degrees = gx.generators.kronecker(12).degrees()
    assert degrees.max() > 50 * np.median(degrees)


def test_planted_communities_hold_most_edges():
    triplets = gx.generators.planted_partition(50, 200, mixing=0.3).triplets
    assert (triplets["src.community"] == triplets["dst.community"]).mean() == pytest.approx(
        0.7, abs=0.02
    )
