"""Whole jobs as users run them: tables in and out, the command line, compiling, and memory."""

import sys
import textwrap

import numpy as np
import polars as pl
import pytest

import graphcore as gx
from bench.ledger import OURS, Target
from bench.peers import LAST_CHANGE, TOLERANCE
from bench.peers import graphblas as graphblas_peer
from bench.processes import peak_of_command, python
from bench.timing import best_time, least_time
from bench.workloads import Workload

FIRST_CALLS = {
    "pagerank": "gx.pagerank(g)",
    "bfs": "gx.bfs(g, 0)",
    "shortest_paths": "gx.shortest_paths(g, 0)",
    "components": "gx.connected_components(g)",
    "label_propagation": "gx.label_propagation(g)",
    "leiden": "gx.leiden(g)",
    "louvain": "gx.louvain(g)",
}
BARE_PROCESS = """
    import numba, polars
    @numba.njit(cache=True)
    def double(x):
        return 2 * x
    double(1)
"""


def text_table(work):
    edges = pl.DataFrame({"src": work.src, "dst": work.dst})
    return edges.select(pl.format("user{}", name).alias(name) for name in edges.columns)


def our_ranks(table):
    return gx.pagerank(gx.Graph.from_tables(table, directed=False)).to_frame()


def peer_ranks(table):
    """Polars numbers the ids, and the fastest peer at PageRank does the rest."""
    coded = table.cast(pl.Categorical(pl.Categories.random()))
    src, dst = (column.to_physical().to_numpy().astype(np.int64) for column in coded)
    n = int(max(src.max(), dst.max())) + 1
    call, _ = graphblas_peer.pagerank(Workload("", n, src, dst, None, []), 1000, LAST_CHANGE)
    ids = pl.Series(np.arange(n, dtype=np.uint32)).cat.to(coded["src"].dtype)
    return pl.DataFrame({"id": ids.cast(pl.String), "pagerank": call()})


@pytest.mark.parametrize("contender", [OURS, "polars + graphblas"])
def test_table_to_table(ledger, benchmark, work, contender):
    table, job = work.once(text_table), our_ranks if contender == OURS else peer_ranks
    expected = our_ranks(table)
    seconds, ranks, _ = best_time(benchmark, lambda: (lambda: job(table), lambda r: r.sort("id")))
    assert ranks["id"].equals(expected["id"])
    assert (ranks["pagerank"] - expected["pagerank"]).abs().sum() < 2 * TOLERANCE
    ledger.race("text ids to a table of ranks", work.name, contender, seconds)


def test_file_to_ranks(ledger, work, tmp_path):
    edges, ranks = tmp_path / "edges.txt", tmp_path / "ranks.csv"
    frame = pl.DataFrame({"src": work.src, "dst": work.dst})
    frame.write_csv(edges, separator=" ", include_header=False)
    command = ["pagerank", edges, "--undirected", "-o", ranks]
    python("-m", "graphcore", *command)
    seconds = least_time(lambda: python("-m", "graphcore", *command))
    assert pl.read_csv(ranks)["pagerank"].sum() == pytest.approx(1)
    ledger.put("`graphcore pagerank`", "Seconds", work.name, seconds)
    if sys.platform == "linux" and len(frame) > 10**7:
        each = peak_of_command(*command) / len(frame)
        ledger.put("`graphcore pagerank`", "Peak bytes an edge", work.name, each, Target(most=64))
    edges.unlink()


@pytest.mark.parametrize("name", FIRST_CALLS)
def test_first_call_ever(ledger, name, tmp_path):
    """An empty cache, and a graph that is just large enough to need every threaded kernel."""
    script = f"""if True:
        import time, numpy as np, graphcore as gx
        src, dst, weight = np.random.default_rng(0).integers(30_000, size=(3, 300_000))
        gx.Graph, gx.pagerank
        start = time.perf_counter()
        g = gx.Graph.from_edges(src, dst, weight=weight, directed=False)
        {FIRST_CALLS[name]}
        print(time.perf_counter() - start)
    """
    seconds = float(python("-c", script, GRAPHCORE_CACHE_DIR=str(tmp_path)))
    assert any(tmp_path.iterdir())
    ledger.put("The first call on a machine", name, "Seconds", seconds, Target(most=5))


@pytest.mark.parametrize("command", ["pagerank", "components", "communities", "bfs --source 1"])
def test_a_small_command(ledger, command, tmp_path):
    (tmp_path / "bare.py").write_text(textwrap.dedent(BARE_PROCESS))
    gx.generators.uniform(4000, 50_000).edges.write_csv(tmp_path / "edges.csv")
    runs = [(tmp_path / "bare.py",), ("-m", "graphcore", *command.split(), tmp_path / "edges.csv")]
    assert [python(*run)[:3] for run in runs] == ["", "id,"]
    bare, whole = (least_time(lambda run=run: python(*run)) for run in runs)
    table, row = "A command on a small file", f"`{command}`"
    ledger.put(table, row, "Seconds", whole)
    ledger.put(table, row, "Over a bare process", whole / bare, Target(most=1.5))
