import numpy as np
import pytest
from hypothesis import given

import graphcore as gx
from graphcore.kernels import arrays
from graphcore.kernels.grouping import Grouping
from tests.support import MEDIUM, medium, multigraphs


def check_rows(adjacency, sources, targets, n, both_ways):
    edges = np.arange(len(sources))
    if both_ways:
        sources, targets = np.ravel([sources, targets], "F"), np.ravel([targets, sources], "F")
        edges = edges.repeat(2)
    order = np.argsort(sources, kind="stable")
    np.testing.assert_array_equal(adjacency.indptr[1:], np.bincount(sources, minlength=n).cumsum())
    np.testing.assert_array_equal(adjacency.indices, targets[order])
    np.testing.assert_array_equal(adjacency.edge_ids, edges[order])


def check_graph(g):
    src, dst, n = g.topology.src, g.topology.dst, g.num_vertices
    check_rows(g.csr, src, dst, n, not g.directed)
    check_rows(g.csc, *((dst, src) if g.directed else (src, dst)), n, not g.directed)


@given(multigraphs())
def test_rows_are_a_stable_sort_of_the_edges(g):
    check_graph(g)


@pytest.mark.parametrize("name", MEDIUM)
def test_large_rows_are_a_stable_sort_of_the_edges(name):
    check_graph(medium(name))


@pytest.mark.parametrize("dtype", [np.bool_, np.int16, np.float32, np.float64, "datetime64[ns]"])
def test_any_column_can_be_arranged(dtype):
    random = np.random.default_rng(0)
    keys = random.integers(300_000, size=100_000, dtype=np.int32)
    values = random.integers(1000, size=len(keys)).astype(dtype)
    arranged = Grouping(keys, 300_000).arrange(values)
    np.testing.assert_array_equal(arranged, values[np.argsort(keys, kind="stable")])


def test_an_empty_first_row_has_offsets():
    assert gx.Graph.from_edges([1, 2, 3], [0, 0, 0]).csr.indptr.tolist() == [0, 0, 1, 2, 3]


def test_edge_numbers_widen_apart_from_vertex_numbers(monkeypatch):
    monkeypatch.setattr(arrays, "MAX_NARROW_EDGES", 2)
    g = gx.Graph.from_edges([1, 0, 1], [0, 1, 1])
    assert (g.csr.indptr.dtype, g.csr.edge_ids.dtype) == (np.int64, np.int64)
    assert g.csr.indices.dtype == np.int32
    check_graph(g)


@pytest.mark.parametrize("field", ["indptr", "indices", "edge_ids"])
def test_the_arrays_are_read_only(field):
    with pytest.raises(ValueError, match="read-only"):
        getattr(gx.Graph.from_edges([0], [1]).csr, field)[0] = 5
