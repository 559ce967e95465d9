"""The algorithms beyond the main ones against every peer, and the NetworkX backend."""

import functools
import os
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

from bench import gap, workloads
from bench.ledger import GAP, OURS, REPEAT, Target
from bench.peers import graphcore as ours
from bench.test_algorithms import MODULES
from bench.timing import best_time, least_time, timed

# How often the usual graphs are halved: for jobs of some passes, and of a search from each vertex.
PASSES, ALL_PAIRS = 2, 8
JOBS = {
    (PASSES, None): "triangles clustering core_number spanning_forest bridges articulation_points "
    "assortativity sampled_betweenness katz personalized_pagerank similarity random_walks "
    "hop_matrix distance_matrix adjacency_products",
    (PASSES, workloads.connected): "path_between",
    (PASSES, workloads.turned): "strong_components",
    (PASSES, workloads.acyclic): "topological_order find_cycle",
    (PASSES + 2, workloads.connected): "eigenvector",
    (PASSES + 2, workloads.turned): "hits",
    (ALL_PAIRS - 2, workloads.connected): "diameter most_similar",
    (ALL_PAIRS, workloads.connected): "eccentricity betweenness weighted_betweenness "
    "edge_betweenness closeness harmonic",
}
SHAPES = {job: shape for shape, names in JOBS.items() for job in names.split()}
ENTRIES = [(job, name) for job in SHAPES for name in MODULES if hasattr(MODULES[name], job)]


@pytest.fixture(scope="module", params=workloads.FAMILIES)
def shaped(request):
    size, seed = (request.config.getoption(name) for name in ("--size", "--seed"))

    @functools.lru_cache(1)
    def make(halvings, change):
        work = workloads.generate(request.param, size, seed, halvings)
        return change(work) if change else work

    return make


@pytest.mark.parametrize(("job", "contender"), ENTRIES)
def test_library_job(ledger, benchmark, shaped, job, contender):
    work = shaped(*SHAPES[job])
    benchmark.group = f"{job} on {work.name}"
    if "answers" not in work.built or job not in work.built["answers"]:
        call, convert = getattr(ours, job)(work)
        work.built["answers"] = {job: convert(call())}
    seconds, answer, call = best_time(benchmark, lambda: getattr(MODULES[contender], job)(work))
    ledger.race(job, work.name, contender, seconds, least=1)
    if contender == OURS:
        ledger.race(job, work.name, REPEAT, least_time(call, 2), least=1)
    elif answer is not None:
        check(job, np.asarray(work.built["answers"][job]), np.asarray(answer))


def check(job, expected, answer):
    if job == "strong_components":
        pairs = np.unique([expected, answer], axis=1).shape[1]
        assert pairs == len(np.unique(expected)) == len(np.unique(answer))
    elif job in ("eigenvector", "hits"):
        np.testing.assert_allclose(answer / answer.max(), expected / expected.max(), atol=1e-4)
    elif job == "personalized_pagerank":
        assert np.abs(answer - expected).sum(axis=0).max() < 2e-6
    else:
        np.testing.assert_allclose(answer, expected, rtol=1e-8, atol=1e-9)


@pytest.mark.skipif("GAPBS_DIR" not in os.environ, reason="GAPBS_DIR is not set")
def test_library_in_gap(ledger, shaped, tmp_path):
    work = shaped(PASSES, None)
    for job, seconds in gap.measure_library(work, tmp_path).items():
        assert seconds > 0
        ledger.race(job, work.name, GAP, seconds, least=1)


@pytest.mark.skipif("GRAPHCORE_TEST_DATA" not in os.environ, reason="it needs the public data")
@pytest.mark.parametrize("function", [nx.betweenness_centrality, nx.community.louvain_communities])
def test_the_networkx_backend(ledger, function):
    path = Path(os.environ["GRAPHCORE_TEST_DATA"], "graphs", "facebook_combined.txt")
    graph, ours, theirs = nx.read_edgelist(path), [], []

    def through_the_backend(seed):
        graph.__networkx_cache__.clear()
        return function(graph, seed=seed, backend="graphcore")

    # Louvain's time depends on its seed.
    for seed in range(1 if function is nx.betweenness_centrality else 10):
        found, expected = (
            through_the_backend(seed),
            timed(lambda s=seed: function(graph, seed=s), theirs),
        )
        ours.append(least_time(functools.partial(through_the_backend, seed), 3))
        if isinstance(found, dict):
            assert found == pytest.approx(expected)
        else:
            scores = [nx.community.modularity(graph, own) for own in (found, expected)]
            assert scores[0] > scores[1] - 0.005
    ratio = sum(theirs) / sum(ours)
    ledger.put("NetworkX / our backend", function.__name__, "Facebook", ratio, Target(20))
