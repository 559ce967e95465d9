import random
import subprocess
import sys
import time

import numpy as np
import polars as pl
import pytest

import graphcore as gx

EDGES = gx.generators.kronecker(9, weighted=True).edges.with_columns(
    pl.col("src", "dst").cast(pl.String)
)
GRAPH = gx.Graph.from_tables(EDGES)


def drift(v, messages):
    """Uses everything that a checkpoint must hold."""
    for amount, sender, vector in messages:
        v.state.x = (v.state.x + amount + vector[2] + v.aggregated.total + v.random) % 10
        v.state.last = sender
    v.aggregate("total", v.state.x / 1000)
    if v.superstep == 3 and v.index == 5:
        v.add_vertex("new", (1.0, "new"))
        v.add_edge("new", v.id, 1.0)
    if v.superstep < v.params.steps:
        for e in v.out_edges():
            v.send(e.dst, (v.state.x * e.weight * v.params.scale, v.id, np.full(3, 0.5)))
    v.vote_to_halt()


class StopError(Exception):
    pass


def run(folder=None, stop_at=None, graph=GRAPH, compute=drift, steps=12, **options):
    def master(m):
        m.params["scale"] *= 0.99
        if m.superstep == stop_at:
            raise StopError

    settings = {
        "initial": {"x": 1.0, "last": "-"},
        "params": {"steps": steps, "scale": 1.0},
        "master": master,
    }
    settings |= {
        "aggregators": {"total": gx.Aggregator("sum", persistent=True)},
        "checkpoint_every": 2,
    }
    return gx.pregel(graph, compute, checkpoint=folder, **(settings | options))


def interrupted(folder, at=5):
    with pytest.raises(StopError):
        run(folder, at)


@pytest.mark.parametrize("at", [1, 3, 9])
def test_a_resumed_run_gives_the_same_bits(tmp_path, at):
    interrupted(tmp_path, at)
    resumed, unbroken = run(tmp_path), run()
    assert resumed.info.get("resumed_at", 0) == at - 1
    assert resumed.to_frame().equals(unbroken.to_frame())
    assert resumed.info["aggregated"] == unbroken.info["aggregated"]
    assert not list(tmp_path.glob("*.checkpoint"))


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"graph": GRAPH.with_edge_columns(weight=pl.col("weight") + 1)}, "graph"),
        ({"compute": lambda v, messages: v.vote_to_halt()}, "program"),
        ({"steps": 13}, "params"),
        ({"initial": {"x": 2.0, "last": "-"}}, "initial state"),
        ({"seed": 1}, "seed"),
    ],
)
def test_another_runs_checkpoint_is_refused(tmp_path, change, named):
    interrupted(tmp_path)
    with pytest.raises(gx.InputError, match=f"another {named};"):
        run(tmp_path, **change)
    assert run(tmp_path).info["resumed_at"] == 4


def test_a_damaged_checkpoint_is_refused(tmp_path):
    interrupted(tmp_path)
    (path,) = tmp_path.glob("*.checkpoint")
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(gx.DamagedFileError, match="bytes"):
        run(tmp_path)


def long_run(folder=None, **options):
    # Without cycles the messages would run out, and the run end, before it could be killed.
    return run(folder, graph=GRAPH.to_undirected(), steps=1500, **options)


def test_a_killed_process_resumes(tmp_path, pytestconfig):
    script = f"from tests.programs.test_checkpoints import long_run; long_run({str(tmp_path)!r})"
    rng, path = random.Random(0), tmp_path / "pregel.checkpoint"
    for _ in range(2):
        before = path.stat().st_mtime_ns if path.exists() else 0
        with subprocess.Popen([sys.executable, "-c", script], cwd=pytestconfig.rootpath) as child:
            while not (path.exists() and path.stat().st_mtime_ns > before):
                assert child.poll() is None
                time.sleep(0.005)
            time.sleep(rng.uniform(0, 0.05))
            child.kill()
    resumed = long_run(tmp_path, checkpoint_every=500)
    assert resumed.info["resumed_at"] > 0
    assert resumed.to_frame().equals(long_run().to_frame())
    assert [path.name for path in tmp_path.iterdir()] in ([], [".lock"])
