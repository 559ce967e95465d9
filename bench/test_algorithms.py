"""Construction and the main algorithms against every peer, with the answers checked."""

import importlib
import os

import numpy as np
import pytest

import graphcore as gx
from bench import gap, workloads
from bench.ledger import GAP, OURS, REPEAT
from bench.peers import DAMPING, ITERATIONS, TOLERANCE
from bench.peers import graphcore as ours
from bench.timing import best_time, least_time

CONTENDERS = (OURS, "scipy", "graphblas", "networkit", "igraph", "rustworkx")
JOBS = (
    "construction",
    "pagerank",
    "pagerank_to_tolerance",
    "bfs",
    "shortest_paths",
    "components",
    "components_parallel",
    "label_propagation",
    "leiden",
)
SEARCHES = ("bfs", "shortest_paths")
MODULES = {name: importlib.import_module(f"bench.peers.{name}") for name in CONTENDERS}
ENTRIES = [(job, name) for job in JOBS for name in CONTENDERS if hasattr(MODULES[name], job)]


def prepare(module, job, work):
    """A search is timed from each of the workload's sources, and the times are added."""
    if job not in SEARCHES:
        return getattr(module, job)(work)
    runs = [getattr(module, job)(work, source) for source in work.sources]

    def convert(results):
        return np.array([run[1](result) for run, result in zip(runs, results, strict=True)])

    return lambda: [call() for call, _ in runs], convert


@pytest.fixture(scope="session", autouse=True)
def warm_code():
    work = workloads.generate("communities", "usual", 0)
    for job, name in ENTRIES:
        if name == OURS:
            prepare(ours, job, work)[0]()


@pytest.mark.parametrize(("job", "contender"), ENTRIES)
def test_job(ledger, benchmark, work, job, contender):
    row = job.removesuffix("_parallel")
    benchmark.group = f"{row} on {work.name}"
    seconds, answer, call = best_time(benchmark, lambda: prepare(MODULES[contender], job, work))
    ledger.race(row, work.name, contender, seconds)
    if contender == OURS and job != "construction":
        ledger.race(row, work.name, REPEAT, least_time(call, 3))
    if row in ("label_propagation", "leiden"):
        score = gx.modularity(work.once(ours.fresh), answer)
        ledger.put("Modularity", f"{row}, {contender}", work.name, score)
    elif contender != OURS:
        call, convert = prepare(ours, row, work)
        check(row, contender, convert(call()), answer)


def check(job, contender, expected, answer):
    if job == "components":
        pairs = np.unique([expected, answer], axis=1).shape[1]
        assert pairs == len(np.unique(expected)) == len(np.unique(answer))
    elif job == "pagerank":
        # NetworKit's iterates differ from everyone else's, but have the same limit.
        allowed = 2 * DAMPING**ITERATIONS if contender == "networkit" else 1e-12
        assert np.abs(expected - answer).sum() < allowed
    elif job == "pagerank_to_tolerance":
        assert np.abs(expected - answer).sum() < 2 * TOLERANCE
    else:
        np.testing.assert_array_equal(answer, expected)


@pytest.mark.skipif("GAPBS_DIR" not in os.environ, reason="GAPBS_DIR is not set")
def test_gap(ledger, work, tmp_path):
    times = gap.measure(work, tmp_path)
    for file in tmp_path.iterdir():
        file.unlink()
    assert min(times.values()) >= 0
    for job, seconds in times.items():
        ledger.race(job, work.name, GAP, seconds)
