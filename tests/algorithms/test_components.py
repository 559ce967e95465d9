import numpy as np
import pytest
from hypothesis import given

import graphcore as gx
from tests.support import MEDIUM, by_first_member, medium, multigraphs, to_igraph


def check(g, labels):
    assert labels.tolist() == by_first_member(to_igraph(g).connected_components("weak").membership)
    assert labels.info["count"] == labels.max() + 1


@given(multigraphs(weights=None, most_vertices=40))
def test_components_agree_with_igraph(g):
    check(g, gx.connected_components(g))


@pytest.mark.parametrize("name", MEDIUM)
def test_large_graphs_agree_with_igraph_on_any_threads(name, on_each_thread_count):
    for labels in on_each_thread_count(lambda: gx.connected_components(medium(name))):
        check(medium(name), labels)


@pytest.mark.parametrize("directed", [False, True])
def test_graphs_near_the_threshold_of_a_giant_component(directed):
    g = gx.generators.uniform(200_000, 130_000, directed=directed)
    check(g, gx.connected_components(g))


def test_a_shuffled_path_of_a_million_is_one_component():
    ids = np.random.default_rng(0).permutation(10**6)
    assert not gx.connected_components(gx.Graph.from_edges(ids[:-1], ids[1:])).any()
