import numpy as np
import pytest
from hypothesis import given
from scipy import sparse
from scipy.sparse import csgraph

import graphcore as gx
from tests.support import medium, multigraphs, weights_of

Graph = gx.Graph


@given(multigraphs())
def test_the_matrix_combines_parallel_edges_as_asked(g):
    cells = {}
    for (u, v), weight in zip(g.edges.select("src", "dst").rows(), weights_of(g), strict=True):
        for cell in {(u, v)} if g.directed else {(u, v), (v, u)}:
            cells.setdefault(cell, []).append(weight)
    for name, combine in (("sum", sum), ("min", min), ("max", max)):
        matrix = g.to_scipy(parallel=name)
        assert matrix.has_canonical_format
        assert dict(matrix.todok().items()) == {cell: combine(w) for cell, w in cells.items()}
        again = Graph.from_scipy(matrix, directed=g.directed).to_scipy()
        assert dict(again.todok().items()) == dict(matrix.todok().items())


def test_a_large_symmetric_matrix_is_read_once():
    g = medium("kronecker")
    other = Graph.from_scipy(g.to_scipy(), directed=False)
    assert other.edges.sort("src", "dst").rows() == g.edges.sort("src", "dst").rows()


def test_changing_the_matrix_leaves_the_graph_alone():
    g = Graph.from_edges([0], [1], weight=[2.0])
    matrix = g.to_scipy()
    other = Graph.from_scipy(matrix)
    matrix.data[:], matrix.indices[:] = 9, 0
    assert (
        g.to_scipy().toarray().tolist() == other.to_scipy().toarray().tolist() == [[0, 2], [0, 0]]
    )


def test_repeated_weighted_edges_need_a_rule():
    g = Graph.from_scipy(sparse.coo_array(([3, 5], ([0, 0], [1, 1])), shape=(2, 2)))
    assert g.num_edges == 2
    assert gx.shortest_paths(g, 0).tolist() == [0, 3]
    with pytest.raises(gx.InputError, match="0 and 1; pass parallel="):
        g.to_scipy()


@pytest.mark.parametrize("index_type", [np.int32, np.int64])
def test_a_stored_zero_is_an_edge_unless_dropped(index_type):
    arrays = np.array([1, 2], index_type), np.array([0, 1, 2, 2], index_type)
    matrix = sparse.csr_array(([0.0, 2.0], *arrays), shape=(3, 3))
    g = Graph.from_scipy(matrix)
    assert g.info == {"stored_zeros": 1}
    assert gx.shortest_paths(g, 0).tolist() == [0, 0, 2]
    assert csgraph.dijkstra(g.to_scipy(), indices=0).tolist() == [0, 0, 2]
    assert Graph.from_scipy(matrix, keep_zeros=False).edges.rows() == [(1, 2, 2.0)]
    assert matrix.nnz == 2


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        ([[0, 1], [2, 0]], r"symmetric.*\(0, 1\)"),
        ([[0, 0], [2, 0]], "symmetric"),
        ([[0, 1, 0], [0, 0, 1], [1, 0, 0]], "symmetric"),
        (sparse.coo_array(([0.0], ([1], [0])), shape=(2, 2)), "stored zeros"),
        ([[0, 1, 1]], "bipartite="),
        ([[1j]], "real"),
        ("matrix", "not a valid"),
    ],
)
def test_a_matrix_that_is_no_undirected_graph_is_refused(matrix, message):
    with pytest.raises(gx.GraphError, match=message):
        Graph.from_scipy(matrix, directed=False)


def test_a_masked_entry_is_no_edge():
    assert Graph.from_scipy(np.ma.masked_less([[0, 1], [5, 0]], 2)).edges.rows() == [(1, 0, 5)]


def test_an_index_out_of_range_is_refused():
    matrix = sparse.csr_array(np.eye(2))
    matrix.indices[0] = 10**6
    with pytest.raises(gx.GraphError, match="not a valid"):
        Graph.from_scipy(matrix)


def test_a_rectangular_boolean_matrix_is_bipartite_and_unweighted():
    g = Graph.from_scipy(np.array([[False, False, True]]), bipartite=("Row", "Column"))
    assert g.edges.rows() == [("Row", 0, "Column", 2)]
    assert g.num_vertices == 4
