"""Killed workers, lost clusters, and runs that must not grow."""

import os
import signal
import time

import dask
import numpy as np
import polars as pl
import pytest

import graphcore as gx
from graphcore.distributed import iteration
from tests.distributed.clusters import assert_same, sample_graph, start_cluster
from tests.support import run_python


def drift(v, messages):
    v.state = v.params.keep * v.state + sum(messages) + v.aggregated.total / 1e6
    v.aggregate("total", v.state)
    v.send_to_neighbors(v.state / (v.out_degree + 2))


def drifting(graph, on_step=lambda _: None, **options):
    def master(m):
        m.params["keep"] *= 0.99
        on_step(m.superstep)

    totals = {"total": gx.Aggregator("sum", persistent=True)}
    return gx.pregel(
        graph,
        drift,
        pl.col("age"),
        merge="sum",
        params={"keep": 0.5},
        aggregators=totals,
        master=master,
        max_supersteps=20,
        **options,
    )


def kill_a_worker(client):
    os.kill(min(client.run(os.getpid).values()), signal.SIGKILL)


def wait_for_two_workers(client):
    try:
        client.wait_for_workers(2, timeout=30)
    except TimeoutError:
        # Now and then Dask fails to restart a worker that was killed.
        client.cluster.scale(len(client.cluster.worker_spec) + 1)
        client.wait_for_workers(2, timeout=60)


def before_round(monkeypatch, number, action):
    advance, pending = iteration.Iteration.advance, [action]

    def interrupted(self, *args):
        if self.done == number and pending:
            pending.pop()()
        return advance(self, *args)

    monkeypatch.setattr(iteration.Iteration, "advance", interrupted)


@pytest.fixture(scope="module")
def fragile():
    # By default a worker tries for half a minute to reach one that is dead.
    with dask.config.set({"distributed.comm.timeouts.connect": "5s"}), start_cluster(2) as client:
        yield client


@pytest.fixture
def graphs(fragile, monkeypatch):
    monkeypatch.setattr(iteration, "ANCHOR_ROUNDS", 6)
    wait_for_two_workers(fragile)
    g = sample_graph(False, text_ids=True)
    return g, gx.distributed.read(g, client=fragile, partitions=4)


@pytest.mark.parametrize(("when", "is_saved"), [(3, False), (9, False), (12, False), (13, True)])
def test_a_worker_is_killed_during_pagerank(fragile, graphs, monkeypatch, tmp_path, when, is_saved):
    g, big = graphs
    before_round(monkeypatch, when, lambda: kill_a_worker(fragile))
    found = gx.pagerank(big.with_checkpoints(tmp_path) if is_saved else big, iterations=22)
    assert_same(found, gx.pagerank(g, iterations=22))


def leave_replicas_only_on(worker, dask_scheduler):
    """Do what Dask's memory manager does every two seconds, if that worker is the emptiest."""
    for address, other in dask_scheduler.workers.items():
        keys = [own.key for own in other.has_what if len(own.who_has) > 1]
        if address != worker:
            dask_scheduler.request_remove_replicas(address, keys, stimulus_id="test")


def test_a_worker_is_killed_after_dask_has_moved_data_to_it(fragile, graphs, monkeypatch):
    def move_and_kill():
        while any(fragile.processing().values()):
            time.sleep(0.05)
        pids = fragile.run(os.getpid)
        fragile.run_on_scheduler(leave_replicas_only_on, min(pids, key=pids.get))
        kill_a_worker(fragile)

    g, big = graphs
    before_round(monkeypatch, 9, move_and_kill)
    assert_same(gx.pagerank(big, iterations=22), gx.pagerank(g, iterations=22))


def test_workers_are_killed_during_run_after_run(fragile, graphs):
    g, big = graphs

    def on_step(number):
        steps.append(number)
        if number in (9, 15):
            wait_for_two_workers(fragile)
            kill_a_worker(fragile)
        elif number in (10, 16):
            wait_for_two_workers(fragile)

    for _ in range(2):
        steps = []
        assert_same(drifting(big, on_step), drifting(g))
        assert steps == list(range(20))


class PowerCutError(Exception):
    pass


def cut_the_power():
    raise PowerCutError


RUNS = {
    "pregel": drifting,
    "pagerank": lambda g: gx.pagerank(g, tolerance=1e-4),
    "paths": lambda g: gx.shortest_paths(g, g.degrees().top(1)["id"][0]),
    "components": gx.connected_components,
}
# Late enough for the strides to have a past.
CUT_AT = {"pagerank": 8}


def test_a_new_cluster_resumes_from_checkpoints(tmp_path, monkeypatch):
    g, rounds = sample_graph(False, text_ids=True), []
    with start_cluster(2) as client:
        big = gx.distributed.read(g, client=client, partitions=3)
        for name, call in RUNS.items():
            with monkeypatch.context() as patch:
                before_round(patch, CUT_AT.get(name, 2), cut_the_power)
                with pytest.raises(PowerCutError):
                    call(big.with_checkpoints(tmp_path / name, every=1))
    monkeypatch.setattr(iteration.Iteration, "_submit", noting(iteration.Iteration._submit, rounds))
    with start_cluster(1) as client:
        big = gx.distributed.read(g, client=client, partitions=3)
        with pytest.raises(gx.InputError, match="another graph"):
            RUNS["pagerank"](
                big.filter_edges(pl.col("weight") > 1).with_checkpoints(tmp_path / "pagerank")
            )
        with pytest.raises(gx.InputError, match="another program"):
            gx.pagerank(big.with_checkpoints(tmp_path / "pagerank"), tolerance=1e-4, damping=0.8)
        for name, call in RUNS.items():
            rounds.clear()
            assert_same(call(big.with_checkpoints(tmp_path / name, every=1)), call(g))
            assert rounds[0] == CUT_AT.get(name, 2) - 1
            assert not list((tmp_path / name).iterdir())


def noting(submit, rounds):
    return lambda self, *args: rounds.append(self.done) or submit(self, *args)


def test_tasks_and_data_do_not_pile_up(client, monkeypatch):
    monkeypatch.setattr(iteration, "ANCHOR_ROUNDS", 8)
    scheduler, sizes = client.cluster.scheduler, []
    advance = iteration.Iteration.advance

    def measuring(self):
        sizes.append((len(scheduler.tasks), sum(own.nbytes for own in scheduler.workers.values())))
        return advance(self)

    monkeypatch.setattr(iteration.Iteration, "advance", measuring)
    gx.pagerank(gx.distributed.read(gx.generators.kronecker(12), client=client), iterations=160)
    assert (np.max(sizes[120:], axis=0) < 1.5 * np.max(sizes[:40], axis=0)).all()


LARGE = """
    import sys, numpy as np, polars as pl, graphcore as gx
    from tests.distributed.clusters import start_cluster

    folder, files, rows, n = sys.argv[1], 40, 2_000_000, 1_000_000

    def write(i):
        # Every vertex has as many edges in as out, so the ranks are proportional to the degrees.
        src, dst = (np.random.default_rng(i).random((2, rows // 2)) ** 2 * n).astype(np.int64)
        edges = {"src": np.r_[src, dst] + 10**12, "dst": np.r_[dst, src] + 10**12}
        pl.DataFrame(edges).write_parquet(f"{folder}/{i}.parquet")

    if __name__ == "__main__":
        with start_cluster(4, memory_limit="1GB") as client:
            client.gather(client.map(write, range(files)))
            big = gx.distributed.read(f"{folder}/*.parquet", client=client)
            degrees = big.degrees("out")
            start = np.ones(big.num_vertices)
            rank = gx.pagerank(big, personalization=degrees, initial=start, tolerance=1e-4)
            error = np.abs(rank.collect() - degrees.collect() / big.num_edges).sum()
        # `ru_maxrss` would start from the peak of the process that started this one.
        peak = int(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0]) / 1e3
        print(16 * big.num_edges / 1e9, error, peak)
"""


def test_a_graph_larger_than_a_workers_memory(pytestconfig, tmp_path):
    if pytestconfig.getoption("hypothesis_profile") != "thorough":
        pytest.skip("it takes minutes, so it runs with the thorough profile")
    printed = run_python(LARGE, tmp_path, timeout=1200, PYTHONPATH=str(pytestconfig.rootpath))
    print(printed)
    gigabytes, error, client_megabytes = map(float, printed.split())
    assert (gigabytes > 1, error < 1e-4, client_megabytes < 500) == (True, True, True)
