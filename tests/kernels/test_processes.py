"""Threads, forks, signals and the disk cache, each in real processes."""

import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import graphcore as gx
from tests.support import medium, run_python

SMALL_JOB = "import graphcore as gx; print(gx.Graph.from_edges([1, 1], [2, 3]).degrees().tolist())"


def test_python_threads_can_share_a_fresh_graph():
    g = gx.generators.kronecker(15, weighted=True)
    algorithms = [gx.pagerank, gx.connected_components, gx.label_propagation] * 2
    with ThreadPoolExecutor(len(algorithms)) as pool:
        results = list(pool.map(lambda algorithm: algorithm(g), algorithms))
    for algorithm, result in zip(algorithms, results, strict=True):
        np.testing.assert_array_equal(result, algorithm(medium("kronecker")))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_pool_gives_the_same_answers():
    output = run_python("""
        import multiprocessing, numpy as np, polars as pl, graphcore as gx
        edges = gx.generators.kronecker(14, weighted=True).edges
        g = gx.Graph.from_tables(edges.with_columns(pl.col("src", "dst").cast(pl.String)))
        def work(graph=g):
            source = graph.ids[5]
            return [gx.pagerank(graph, seeds=[source]), gx.shortest_paths(graph, source),
                    gx.leiden(graph), gx.connected_components(graph), gx.label_propagation(graph)]
        expected = work()
        with multiprocessing.get_context("fork").Pool(2) as pool:
            answers = pool.starmap(work, [(), (g,)])
        print(all(a.to_dict() == b.to_dict() for got in answers for a, b in zip(got, expected)))
    """)
    assert output == "True\n"


def test_ctrl_c_stops_an_algorithm_and_leaves_the_graph_usable():
    script = """if True:
        import graphcore as gx
        g = gx.generators.kronecker(16)
        before = gx.pagerank(g)
        try:
            print("running", flush=True)
            gx.pagerank(g, iterations=10**9)
        except KeyboardInterrupt:
            print("stopped", flush=True)
        print((gx.pagerank(g) == before).all())
    """
    with subprocess.Popen(
        [sys.executable, "-c", script], stdout=subprocess.PIPE, text=True
    ) as child:
        assert child.stdout.readline() == "running\n"
        time.sleep(0.3)
        child.send_signal(signal.SIGINT)
        assert child.communicate(timeout=30)[0] == "stopped\nTrue\n"


def test_kernels_run_while_the_interpreter_exits():
    output = run_python("""
        import atexit, graphcore as gx
        g = gx.generators.kronecker(14)
        expected = gx.pagerank(g)
        atexit.register(lambda: print((gx.pagerank(g) == expected).all()))
    """)
    assert output == "True\n"


def test_importing_loads_nothing_heavy_and_compiles_nothing():
    output = run_python("""
        import sys, graphcore as gx
        print({"numba", "polars", "numpy"} & set(sys.modules))
        from numba.core import event
        with event.install_recorder("numba:compile") as recorder:
            [getattr(gx, name) for name in gx.__all__]
        print(recorder.buffer)
    """)
    assert output == "set()\n[]\n"


def copy_of_package(folder):
    return shutil.copytree(Path(gx.__file__).parent, folder / "graphcore")


def test_a_read_only_install_without_a_cache_runs(tmp_path, monkeypatch):
    package = copy_of_package(tmp_path)
    for path in [package, *package.rglob("*")]:
        path.chmod(0o555)
    # Root ignores permissions, but cannot make a folder inside a file.
    (tmp_path / "home").touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("GRAPHCORE_CACHE_DIR", raising=False)
    before, nowhere = set(tmp_path.rglob("*")), str(tmp_path / "home")
    output = run_python(
        SMALL_JOB, HOME=nowhere, XDG_CACHE_HOME=nowhere, PYTHONDONTWRITEBYTECODE="1"
    )
    assert output == "[2, 1, 1]\n"
    assert set(tmp_path.rglob("*")) == before


def test_the_cache_is_reused_survives_damage_and_notices_edits(tmp_path, monkeypatch):
    package, cache = copy_of_package(tmp_path), tmp_path / "cache"
    monkeypatch.chdir(tmp_path)

    def compilations():
        script = f"""
            from numba.core import event
            with event.install_recorder("numba:compile") as recorder:
                {SMALL_JOB}
            print(len(recorder.buffer))
        """
        answer, count = run_python(script, GRAPHCORE_CACHE_DIR=str(cache)).splitlines()
        assert answer == "[2, 1, 1]"
        return int(count)

    with ThreadPoolExecutor() as pool:
        assert max(pool.map(lambda _: compilations(), range(2))) > 0
    assert compilations() == 0
    for entry in cache.glob("*/*"):
        entry.write_bytes(entry.read_bytes()[:100])
    assert compilations() > 0
    for entry in cache.glob("*/*"):
        stored = bytearray(entry.read_bytes())
        stored[len(stored) // 4] ^= 1
        entry.write_bytes(stored)
    assert compilations() > 0
    assert compilations() == 0
    with (package / "kernels" / "bitmaps.py").open("a") as callee:
        callee.write("# edited\n")
    assert compilations() > 0


@pytest.mark.parametrize("count", [0, -1, 1.5, "2", 10**6])
def test_an_impossible_thread_count_is_refused(count):
    with pytest.raises(gx.GraphError, match="threads"):
        gx.set_threads(count)


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_the_default_is_the_cores_that_the_process_may_use():
    output = run_python("""
        import os, graphcore as gx
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        print(gx.get_threads())
    """)
    assert output == "1\n"


def test_the_cached_parser_answers_and_explains_as_a_new_one(tmp_path):
    script = """
        import graphcore as gx
        g = gx.Graph.from_edges([1], [2])
        print(gx.query(g, "RETURN 1 +  2").to_dicts())
        try:
            gx.query(g, "MATCH (a) RETRUN a")
        except gx.GraphError as error:
            print(error)
    """
    first = run_python(script, GRAPHCORE_CACHE_DIR=str(tmp_path))
    assert "{'1 +  2': 3}" in first
    (entry,) = tmp_path.glob("*/cypher-*")
    written = entry.stat().st_mtime_ns
    assert run_python(script, GRAPHCORE_CACHE_DIR=str(tmp_path)) == first
    assert entry.stat().st_mtime_ns == written
    entry.write_bytes(entry.read_bytes()[:100])
    assert run_python(script, GRAPHCORE_CACHE_DIR=str(tmp_path)) == first
