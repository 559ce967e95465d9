"""Partitioned graphs on worker processes, against one process and against GraphX."""

import functools
import time

import polars as pl
import psutil
import pytest

import graphcore as gx
from bench import graphx
from bench.ledger import Target
from bench.peers import ITERATIONS
from bench.timing import least_time, timed
from bench.workloads import SIZES
from tests.distributed.clusters import assert_same, start_cluster

WORKERS = gx.get_threads()
LONG_RUN = 84


@pytest.fixture(scope="module")
def cluster():
    with start_cluster(WORKERS) as client:
        warm = gx.distributed.read(gx.generators.kronecker(15), client=client)
        gx.pagerank(warm, iterations=40), gx.connected_components(warm)
        yield client


def edges_file(config, folder, doublings=0):
    scale = SIZES[config.getoption("--size")][0] + doublings
    graph = gx.generators.kronecker(
        scale, edge_factor=17, directed=True, seed=config.getoption("--seed")
    )
    graph.edges.write_parquet(folder / "edges.parquet")
    return folder / "edges.parquet"


def iteration_time(graph):
    """The slope between a short run and a long one, which leaves out building the layouts."""
    short, long = (
        min(least_time(lambda n=n: gx.pagerank(graph, iterations=n), 2) for _ in range(2))
        for n in (ITERATIONS, LONG_RUN)
    )
    return (long - short) / (LONG_RUN - ITERATIONS)


def bytes_of_an_iteration(graph):
    def moved(iterations):
        before = psutil.net_io_counters(pernic=True)["lo"].bytes_sent
        gx.pagerank(graph, iterations=iterations)
        return psutil.net_io_counters(pernic=True)["lo"].bytes_sent - before

    return (moved(30) - moved(10)) / 20


@pytest.mark.parametrize(("doublings", "directed"), [(-6, True), (0, True), (0, False), (2, True)])
def test_an_iteration_on_workers(ledger, cluster, pytestconfig, tmp_path, doublings, directed):
    path, loading = edges_file(pytestconfig, tmp_path, doublings), []
    local = gx.read(path, directed=directed)
    big = timed(lambda: gx.distributed.read(path, client=cluster, directed=directed), loading)
    assert_same(gx.pagerank(big, iterations=3), gx.pagerank(local, iterations=3))
    ours, theirs = iteration_time(big), iteration_time(local)
    name = f"{local.num_edges / 1e6:.1f}M {'directed' if directed else 'undirected'} edges"
    enter = functools.partial(ledger.put, "A PageRank iteration", name)
    enter("Workers (ms)", 1e3 * ours)
    enter("Local (ms)", 1e3 * theirs)
    enter("Sent (MB)", bytes_of_an_iteration(big) / 1e6)
    enter("Replication", big.report()["replication"])
    enter("Loading (s)", loading[0])
    if doublings >= 0:
        enter("Workers / local", ours / theirs, Target(most=3))


def test_against_graphx(ledger, cluster, pytestconfig, tmp_path):
    path = edges_file(pytestconfig, tmp_path)
    pl.read_parquet(path).write_csv(tmp_path / "edges.txt", separator=" ", include_header=False)
    jobs = {
        "components": lambda g: gx.connected_components(g).info["count"],
        "pagerank": lambda g: (
            gx.pagerank(g, iterations=ITERATIONS).top(1)["pagerank"].item() * g.num_vertices
        ),
    }
    for name, (seconds, answer) in graphx.measure(tmp_path / "edges.txt", WORKERS).items():
        fresh, times = gx.distributed.read(path, client=cluster), []
        assert timed(lambda job=jobs[name], g=fresh: job(g), times) == pytest.approx(
            answer, rel=0.01
        )
        ledger.put("Against GraphX", name, "Workers (s)", times[0])
        ledger.put("Against GraphX", name, "GraphX / workers", seconds / times[0], Target(10))


def test_the_cost_of_a_task(ledger, cluster):
    big, scheduler = (
        gx.distributed.read(gx.generators.kronecker(10), client=cluster, partitions=16),
        cluster.cluster.scheduler,
    )
    tasks, seconds = scheduler.n_tasks, time.process_time()
    gx.pagerank(big, iterations=30)
    each = (time.process_time() - seconds) / (scheduler.n_tasks - tasks)
    assert each > 0
    ledger.put("Overhead", "The scheduler and the client, for a task", "ms", 1e3 * each)
