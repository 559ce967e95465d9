"""Pipelines against Spark Streaming and a bare Polars loop, from a socket, and over a soak."""

import collections
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import graphcore as gx
from bench.ledger import Target
from bench.processes import python
from bench.timing import least_time

BATCHES, LINES, WORDS_A_LINE, VOCABULARY, WINDOW = 20, 100_000, 10, 50_000, 5
SOAK_MINUTES = 10


@pytest.fixture
def enter(ledger):
    return lambda what, *result: ledger.put("Measure", what, "Result", *result)


@pytest.fixture(scope="module")
def texts():
    random, count = np.random.default_rng(0), LINES * WORDS_A_LINE
    lines = pl.format("w{}", "n").reshape((-1, WORDS_A_LINE)).arr.join(" ").alias("line")
    return [
        pl.DataFrame({"n": random.zipf(1.2, count) % VOCABULARY}).select(lines)
        for _ in range(BATCHES)
    ]


def ours(texts):
    context = gx.streaming.Context("1s", clock=gx.streaming.SimulatedClock())
    last = collections.deque(maxlen=1)
    words = gx.streaming.from_batches(texts).flat_map(word=pl.col("line").str.split(" "))
    counts = words.window(f"{WINDOW}s", "1s").count_by_value("word")
    context.for_each_batch(counts, lambda batch: last.append(batch.rows))
    context.run()
    return last[0]


def bare_loop(texts):
    panes = collections.deque(maxlen=WINDOW)
    for text in texts:
        words = text.select(word=pl.col("line").str.split(" ")).explode("word")
        panes.append(words.group_by("word").len())
        counts = pl.concat(panes).group_by("word").sum()
    return counts


def test_word_count_against_a_bare_loop(enter, texts):
    assert dict(ours(texts).rows()) == dict(bare_loop(texts).rows())
    seconds, bare = (least_time(lambda run=run: run(texts)) for run in (ours, bare_loop))
    enter("Windowed word count, M words/s", BATCHES * LINES * WORDS_A_LINE / seconds / 1e6)
    enter("Its time / a bare Polars loop's", seconds / bare, Target(most=1.3))


@pytest.mark.skipif(not shutil.which("java"), reason="Spark needs Java")
def test_word_count_against_spark(enter, texts, monkeypatch):
    from pyspark import SparkConf, SparkContext
    from pyspark.streaming import StreamingContext

    monkeypatch.setenv("PYSPARK_PYTHON", sys.executable)
    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    threads, moments, done = gx.get_threads(), [], threading.Event()
    settings = SparkConf().setMaster(f"local[{threads}]").set("spark.ui.enabled", "false")
    with SparkContext(conf=settings.setAppName("bench")) as spark:
        # The interval is far below a batch's time, so Spark never waits for the clock.
        context = StreamingContext(spark, 0.25)
        lines = context.queueStream(
            [spark.parallelize(t["line"].to_list(), threads) for t in texts]
        )
        pairs = lines.flatMap(lambda line: line.split(" ")).map(lambda word: (word, 1))
        counts = pairs.reduceByKeyAndWindow(lambda a, b: a + b, None, WINDOW * 0.25, 0.25, threads)

        def take(rdd):
            if not done.is_set():
                moments.append((rdd.count(), time.perf_counter()))
            if len(moments) == BATCHES:
                done.set()

        counts.foreachRDD(take)
        context.start()
        assert done.wait(600)
        context.stop(stopSparkContext=False)
    assert moments[-1][0] == ours(texts).height
    # Its first batches warm it up.
    theirs = (moments[-1][1] - moments[WINDOW - 1][1]) / (BATCHES - WINDOW)
    ratio = theirs * BATCHES / least_time(lambda: ours(texts))
    enter("PySpark's DStreams / word count", ratio, Target(10))


def test_overhead_of_a_batch(enter, tmp_path):
    tables = [pl.DataFrame({"line": ["a b"]})] * 1000

    def passing(**options):
        context = gx.streaming.Context(**options)
        context.for_each_batch(gx.streaming.from_batches(tables), id)
        context.run()
        assert context.metrics.height == len(tables)

    extra = least_time(lambda: ours(tables)) - least_time(lambda: bare_loop(tables))
    enter("A tiny batch from source to output, ms", least_time(passing), Target(most=1))
    enter("A tiny batch of the word count, ms over the bare loop", extra, Target(most=1))
    enter("A tiny batch with a checkpoint, ms", least_time(lambda: passing(checkpoint=tmp_path), 1))


SENDER = """
import socket, sys
socket.socket(fileno=int(sys.argv[1])).accept()[0].sendfile(open(sys.argv[2], "rb"))
"""


def test_socket_to_tracked_components(ledger, work, tmp_path):
    path, count = tmp_path / "edges.txt", len(work.src)
    pl.DataFrame({"src": work.src, "dst": work.dst}).write_csv(
        path, separator=" ", include_header=False
    )

    def receive(folder):
        live, context = gx.DynamicGraph(directed=False), gx.streaming.Context(checkpoint=folder)
        parts = live.track(gx.connected_components)
        with socket.create_server(("127.0.0.1", 0)) as server:
            fed = context.feed(
                gx.streaming.from_socket(*server.getsockname(), "edges", retry="1h"), live
            )
            context.for_each_batch(
                fed.tracked(parts), lambda _: live.num_edges == count and context.stop()
            )
            command = [sys.executable, "-c", SENDER, str(server.fileno()), path]
            with subprocess.Popen(command, pass_fds=[server.fileno()]):
                context.run()
        assert (
            parts.result().info["count"] == gx.connected_components(live.snapshot()).info["count"]
        )

    seconds = min(least_time(lambda i=i: receive(tmp_path / str(i)), 1) for i in range(2))
    table = "From a socket to tracked components, with checkpoints"
    ledger.put(table, work.name, "M edges/s", count / seconds / 1e6, Target(1))


@pytest.mark.skipif(not Path("/proc/self/statm").exists(), reason="needs Linux")
def test_soak(enter, tmp_path):
    minutes = os.environ.get("GRAPHCORE_SOAK_MINUTES", SOAK_MINUTES)
    rows, *pages = map(int, python("-m", "bench.soak", tmp_path, minutes).split())
    fifth = len(pages) // 5
    early, late = np.median(pages[fifth : 2 * fifth]), np.median(pages[-fifth:])
    assert rows > 0
    enter(f"Memory in the last fifth of {minutes} minutes / in the second", late / early)
