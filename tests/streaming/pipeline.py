"""A pipeline with every kind of state, to be stopped, killed and resumed.

``python -m tests.streaming.pipeline FOLDER SEED`` runs it on the files in ``FOLDER/../inbox``.
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl

import graphcore as gx

OUTPUTS = ("rows", "totals", "counted", "balances", "recent", "graphs", "rejected")
TRACK = {"parts": gx.connected_components, "rank": gx.pagerank, "leiden": gx.leiden}


def fill(inbox, count):
    """Write edges that are a little out of order, with a few late and malformed ones."""
    random = np.random.default_rng(0)
    numbers = np.arange(count)
    times = numbers + random.integers(0, 20, count) - 500 * (numbers % 997 == 996)
    src, dst = numbers // 4 + random.integers(0, 900, (2, count))
    edges = pl.DataFrame({"src": src, "dst": dst, "t": times, "n": numbers})
    inbox.mkdir()
    for number, part in enumerate(edges.iter_slices(count // 7)):
        (inbox / f"{number}.csv").write_text(part.write_csv() + "oops\n")


def remember(key, row, state):
    state.update((*state.get(())[-2:], row["n"]))
    return {"n": row["n"], "recent": sum(state.get())}


def values(window):
    labels = {name: np.asarray(window.labels[name]) for name in ("parts", "leiden")}
    return (
        window.results["rank"]
        .to_frame()
        .with_columns(**labels)
        .sample(20, seed=0, with_replacement=True)
    )


def build(folder, max_bytes, **options):
    folder = Path(folder)
    edges = gx.streaming.from_directory(
        folder.parent / "inbox", "edges", settle="0s", follow=False, max_bytes=max_bytes
    )
    context = gx.streaming.Context(
        checkpoint=folder / "state", dead_letters=folder / "rejected", **options
    )
    balance = {"balance": pl.col("balance") + pl.col("n").cum_sum()}
    timing = {"time": "t", "lateness": 30}
    streams = {
        "rows": edges,
        "totals": edges.window(600, 200, late="reject", **timing).reduce_by_key("src", n="mean"),
        "counted": edges.window(700, 300).reduce(n="sum"),
        "balances": edges.map_with_state("src", balance, default={"balance": 0}),
        "recent": edges.filter(pl.col("n") % 9 == 0).map_with_state("dst", remember),
        "graphs": edges.graph_windows(6000, 100, late=[], track=TRACK, **timing).transform(values),
    }
    for name, stream in streams.items():
        context.write(stream, folder / name)
    return context


def outputs(folder):
    found = {name: pl.read_parquet(Path(folder, name, "*.parquet")) for name in OUTPUTS}
    return found | {"rejected": found["rejected"].sort(pl.all())}


if __name__ == "__main__":
    max_bytes = int(np.random.default_rng(int(sys.argv[2])).integers(500, 6000))
    build(sys.argv[1], max_bytes, on_batch=lambda metrics: print(metrics.batch, flush=True)).run()
