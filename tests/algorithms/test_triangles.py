import networkx as nx
import numpy as np
import pytest
from hypothesis import given

import graphcore as gx
from tests.support import medium, multigraphs, to_igraph, to_networkx


@given(multigraphs())
def test_counts_match_networkx(graph):
    assert gx.triangle_count(graph).to_dict() == nx.triangles(nx.Graph(to_networkx(graph)))


@pytest.mark.parametrize("name", ["communities", "road", "star"])
def test_larger_graphs_match_igraph(name, on_each_thread_count):
    graph = medium(name)
    corners = np.array(to_igraph(graph).simplify().list_triangles(), int).ravel()
    expected = np.bincount(corners, minlength=graph.num_vertices)
    for result in on_each_thread_count(lambda: gx.triangle_count(graph, progress=True)):
        assert result.tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("name", "total"),
    [
        ("wiki-Vote.txt", 608_389),
        ("facebook_combined.txt", 1_612_010),
        ("PP-Pathways_ppi.csv.gz", 2_394_644),
        ("email-Eu-core.txt.gz", 105_461),
    ],
)
def test_published_totals(data, name, total):
    assert gx.triangle_count(gx.read(data / "graphs" / name)).info["total"] == total
