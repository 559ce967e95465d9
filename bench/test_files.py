"""From a file to a graph with its rows, against the peers' own readers."""

import functools
import json

import igraph as ig
import networkit as nk
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.io
from scipy import sparse

import graphcore as gx
from bench.ledger import Target
from bench.timing import least_time

# Few enough for NetworkX.
SOME_EDGES, WORKBOOK_EDGES = 200_000, 50_000


def ours(path, **options):
    graph = gx.read(path, **options)
    return len(graph.csr.indices) // (2 - graph.directed)


def through_scipy(path, *, is_text):
    table = pl.read_csv(path, separator=" ", has_header=False)
    if is_text:
        table = table.cast(pl.Categorical(pl.Categories.random())).select(pl.all().to_physical())
    src, dst = (column.to_numpy() for column in table)
    n = int(max(src.max(), dst.max())) + 1
    return int(
        sparse.csr_array((np.ones(len(src), np.float32), (src, dst)), shape=(n, n)).data.sum(
            dtype=float
        )
    )


def fastest(peers, count):
    def checked(call):
        assert call() == count

    times = {name: least_time(lambda call=call: checked(call), 2) for name, call in peers.items()}
    return min(times.items(), key=lambda pair: pair[1])


@pytest.mark.parametrize("ids", ["integer", "text"])
def test_an_edge_list(ledger, work, ids, tmp_path):
    path, is_text, count = str(tmp_path / "edges.txt"), ids == "text", len(work.src)
    edges = pl.DataFrame({"src": work.src, "dst": work.dst})
    if is_text:
        edges = edges.select(pl.format("user{}", name).alias(name) for name in edges.columns)
    edges.write_csv(path, separator=" ", include_header=False)
    peers = {"polars + scipy": lambda: through_scipy(path, is_text=is_text)}
    if not is_text:
        reader = nk.graphio.EdgeListReader(" ", 0, directed=True)
        peers["networkit"] = lambda: reader.read(path).numberOfEdges()
        peers["igraph"] = lambda: ig.Graph.Read_Edgelist(path).ecount()
    else:
        peers["igraph"] = lambda: ig.Graph.Read_Ncol(path, weights=False).ecount()
    assert ours(path) == count
    seconds, (peer, theirs) = least_time(lambda: ours(path)), fastest(peers, count)
    enter, target = functools.partial(ledger.put, "An edge list"), Target(mean=3 if is_text else 4)
    enter(f"Seconds, {ids} ids", work.name, seconds)
    enter(f"Best peer / ours, {ids} ids", work.name, theirs / seconds, target, peer)
    gx.write(gx.read(path), native := tmp_path / "graph.gxg")
    parsing = least_time(lambda: gx.read(path))
    share = 100 * least_time(lambda: gx.read(native)) / parsing
    enter(f"Opening it as a native file, % of parsing, {ids} ids", work.name, share, Target(most=2))
    share = 100 * least_time(lambda: (gx.read(native).csr.indices, gx.read(native).index)) / parsing
    enter(f"The same with ids and rows checked, {ids} ids", work.name, share)


def from_frame(read):
    return lambda path: nx.from_pandas_edgelist(read(path), "src", "dst", True)


# By suffix: how NetworkX reads it, and igraph if it can.
FORMATS = {
    "csv": (from_frame(pd.read_csv), None),
    "parquet": (from_frame(pd.read_parquet), None),
    "arrow": (from_frame(pd.read_feather), None),
    "jsonl": (from_frame(lambda path: pd.read_json(path, lines=True)), None),
    "xlsx": (from_frame(pd.read_excel), None),
    "mtx": (lambda path: nx.from_scipy_sparse_array(scipy.io.mmread(path, spmatrix=False)), None),
    "npz": (lambda path: nx.from_scipy_sparse_array(sparse.load_npz(path)), None),
    "graphml": (nx.read_graphml, ig.Graph.Read_GraphML),
    "gexf": (nx.read_gexf, None),
    "gml": (nx.read_gml, ig.Graph.Read_GML),
    "net": (nx.read_pajek, ig.Graph.Read_Pajek),
    "json": (lambda path: nx.node_link_graph(json.loads(path.read_text()), edges="edges"), None),
    "adjlist": (nx.read_adjlist, None),
    "konect": (lambda path: nx.read_weighted_edgelist(path, comments="%"), None),
    "e": (nx.read_weighted_edgelist, ig.Graph.Read_Ncol),
    "metis": (None, None),
    "dimacs": (None, lambda path: ig.Graph.Read_DIMACS(path, directed=False)),
}


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("suffix", FORMATS)
def test_a_format(ledger, suffix, tmp_path):
    count = WORKBOOK_EDGES if suffix == "xlsx" else SOME_EDGES
    graph = gx.generators.planted_partition(count // 2500, 250, degree=20).simplify()
    weights = np.random.default_rng(0).integers(1, 256, graph.num_edges)
    graph, path = graph.with_edge_columns(weight=weights), tmp_path / f"graph.{suffix}"
    gx.write(graph, path, lossy=True)
    if suffix == "dimacs":
        gx.to_igraph(graph).write_dimacs(str(path), 0, 1, "weight")
    assert ours(path) == graph.num_edges
    seconds, (networkx, igraph) = least_time(lambda: ours(path)), FORMATS[suffix]
    peers = {"NetworkX": networkx and (lambda: networkx(path).number_of_edges())}
    peers["igraph"] = igraph and (lambda: igraph(str(path)).ecount())
    if suffix == "metis":
        peers["NetworKit"] = lambda: nk.readGraph(str(path), nk.Format.METIS).numberOfEdges()
    enter = functools.partial(ledger.put, "Reading", f".{suffix}")
    enter("M edges/s", graph.num_edges / seconds / 1e6)
    for name, call in peers.items():
        if call:
            ratio = fastest({name: call}, graph.num_edges)[1] / seconds
            enter(f"{name} / ours", ratio, Target(2 if name == "NetworkX" else 1))
