"""Sliding windows against Raphtory's, and their memory over a long stream."""

import os
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import raphtory

import graphcore as gx
from bench.ledger import Target
from bench.peers import LAST_CHANGE
from bench.processes import python
from bench.timing import least_time, timed

DAY, DAYS, MAX_ROWS = 86_400, 30, 300_000
TRACK = {"components": gx.connected_components, "pagerank": gx.pagerank}
LONG_STREAM = """if True:
    import numpy as np, graphcore as gx

    def batches(random=np.random.default_rng(0)):
        for step in range(10_000):
            ids = 50 * step + random.integers(0, 500, (2, 100))
            src, dst = np.char.add("user", ids.astype(str))
            yield {"src": src, "dst": dst, "t": np.full(100, step)}

    track = {"components": gx.connected_components, "pagerank": gx.pagerank}
    for w in gx.streaming.from_batches(batches()).graph_windows(100, 1, time="t", track=track):
        if w.end in (2000, 10_000):
            print(open("/proc/self/statm").read().split()[1])
"""


def compare(ledger, name, edges):
    """Windows of a week, a day apart. Our time includes sorting the rows; theirs has no loading."""
    edges = edges.with_columns(pl.col("t") - pl.col("t").min())
    stream, store = gx.streaming.replay(gx.Graph.from_tables(edges)), raphtory.Graph()
    store.load_edges(edges, "t", "src", "dst")

    def ours():
        windows = stream.graph_windows(7 * DAY, DAY, time="t", track=TRACK)
        return {
            w.end: (w.results["components"].info["count"], len(w.results["pagerank"]))
            for w in windows
        }

    def theirs():
        weak, rank = raphtory.algorithms.weakly_connected_components, raphtory.algorithms.pagerank
        views = store.rolling(7 * DAY, DAY)
        return [(view, weak(view), rank(view, 1000, LAST_CHANGE, False)) for view in views]

    found, seconds = ours(), []
    for view, parts, ranks in timed(theirs, seconds)[::10]:
        assert found.get(view.end.t, (0, 0)) == (len(parts.groups(["component_id"])), len(ranks))
    ledger.put("Windows", name, "Raphtory / ours", seconds[0] / least_time(ours), Target(20))


def test_sliding_windows(ledger, work):
    times = np.random.default_rng(0).integers(0, DAYS * DAY, len(work.src))
    compare(
        ledger, work.name, pl.DataFrame({"src": work.src, "dst": work.dst, "t": times})[:MAX_ROWS]
    )


@pytest.mark.skipif("GRAPHCORE_TEST_DATA" not in os.environ, reason="needs the public data")
@pytest.mark.parametrize("name", ["CollegeMsg", "email-Eu-core-temporal"])
def test_sliding_windows_on_public_data(ledger, name):
    path = Path(os.environ["GRAPHCORE_TEST_DATA"], "temporal", f"{name}.txt.gz")
    compare(ledger, name, gx.read(path, columns=["t"]).edges)


@pytest.mark.skipif(not Path("/proc/self/statm").exists(), reason="needs Linux")
def test_memory_with_ever_new_ids(ledger):
    early, late = map(int, python("-c", LONG_STREAM).split())
    assert early > 0
    ledger.put("With ever-new ids", "After 10,000 slides / after 2,000", "Memory", late / early)
