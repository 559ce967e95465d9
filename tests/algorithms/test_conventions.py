"""The rules that every algorithm keeps."""

import functools

import networkx as nx
import numpy as np
import polars as pl
import pytest

import graphcore as gx

WEIGHTED = {
    gx.pagerank: float,
    gx.label_propagation: int,
    gx.leiden: int,
    gx.louvain: int,
    functools.partial(gx.shortest_paths, source=[]): float,
}
ALGORITHMS = {**WEIGHTED, gx.connected_components: int, functools.partial(gx.bfs, source=[]): float}


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("weight", [None, []])
@pytest.mark.parametrize("n", [0, 3])
@pytest.mark.parametrize(("algorithm", "dtype"), ALGORITHMS.items())
def test_graphs_without_edges_give_typed_results(algorithm, dtype, n, weight, directed):
    g = gx.Graph.from_edges([], [], num_vertices=n, directed=directed, weight=weight)
    result = algorithm(g)
    assert (len(result), result.dtype, result.top().height) == (n, dtype, n)
    assert gx.modularity(g, result) == 0
    assert g.to_scipy().shape == (n, n)


@pytest.mark.parametrize("algorithm", WEIGHTED)
def test_weights_are_found_and_reported(algorithm):
    g = gx.Graph.from_edges([1, 2], [2, 3], Weight=[1, 2], cost=[3, 4])
    assert algorithm(g).info["weight"] == "Weight"
    choices = {"cost": "cost", None: None, "array": [1, 1], "expression": 1 / pl.col("cost")}
    for name, weight in choices.items():
        assert algorithm(g, weight=weight).info["weight"] == name


@pytest.mark.parametrize("algorithm", WEIGHTED)
@pytest.mark.parametrize(
    ("weight", "message"),
    [
        ("cots", "no column 'cots' in the edges; the columns are 'cost', 'note'"),
        ("weight", "no column 'weight'"),
        ("cost", r"edge 1 \('b' -> 'c'\) is null or NaN"),
        ([np.nan, 1], r"edge 0 \('a' -> 'b'\) is null or NaN"),
        ("note", r"edge 1 \('b' -> 'c'\) has 'x'"),
        ([1], "1 values, but there are 2 edges"),
    ],
)
def test_bad_weights_are_named(algorithm, weight, message):
    g = gx.Graph.from_edges(["a", "b"], ["b", "c"], cost=[1, None], note=["1", "x"])
    with pytest.raises(gx.GraphError, match=message):
        algorithm(g, weight=weight)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_another_librarys_graph_is_refused(algorithm):
    with pytest.raises(TypeError, match="needs a graphcore Graph"):
        algorithm(nx.Graph())


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_progress_goes_to_stderr_only_on_request(algorithm, capsys):
    g = gx.generators.grid(3, 3, weighted=True)
    algorithm(g)
    assert capsys.readouterr() == ("", "")
    algorithm(g, progress=True)
    out, err = capsys.readouterr()
    assert (out, "100%" in err) == ("", True)
