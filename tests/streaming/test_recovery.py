import collections
import datetime as dt
import os
import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import graphcore as gx
from graphcore.store.trees import load_tree, save_tree
from graphcore.streaming import Context, from_batches, from_socket
from tests.streaming import pipeline
from tests.streaming.checks import assert_same, exact_rank
from tests.streaming.running import by_ticks, collect, flat, listening, ticking, until

ROOT, ROWS = Path(__file__).parents[2], 14_000
KILLS = int(os.environ.get("GRAPHCORE_TEST_KILLS", "10"))


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs") / "unbroken"
    pipeline.fill(folder.parent / "inbox", ROWS)
    pipeline.build(folder, 1 << 20).run()
    found = pipeline.outputs(folder)
    assert found["rows"]["n"].to_list() == list(range(ROWS))
    assert dict(found["rejected"]["reason"].value_counts().rows()) == {
        "late": 14,
        "it is not a row of 4 cells": 7,
    }
    return folder


def assert_equals_unbroken(folder, unbroken):
    found, expected = pipeline.outputs(folder), pipeline.outputs(unbroken)
    assert [name for name in found if not found[name].equals(expected[name])] == []


def launch(folder, seed, **options):
    command = [sys.executable, "-m", "tests.streaming.pipeline", folder, str(seed)]
    return subprocess.Popen(
        command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options
    )


def stopped_after(folder, batches):
    context = pipeline.build(folder, 4000, on_batch=lambda m: m.batch >= batches and context.stop())
    context.run()


def test_kill_9_at_random_moments(unbroken):
    random, kills, runs = np.random.default_rng(0), 0, 0
    while kills < KILLS:
        folder, runs = unbroken.parent / f"killed{runs}", runs + 1
        while True:
            with launch(folder, kills) as process:
                # Mostly among new batches, and sometimes while it recovers.
                if random.random() < 0.8:
                    process.stdout.readline()
                time.sleep(random.random() * 0.8)
                if kills < KILLS:
                    process.kill()
                errors = process.communicate()[1]
            if process.returncode == 0:
                break
            assert process.returncode == -9, errors
            kills += 1
        assert_equals_unbroken(folder, unbroken)
        shutil.rmtree(folder)


@pytest.mark.parametrize("victim", ["last snapshot", "last batch", "both"])
def test_a_truncated_checkpoint(unbroken, victim):
    folder = unbroken.parent / victim
    stopped_after(folder, 40)
    for kind in ("snapshot", "batch"):
        if victim in (f"last {kind}", "both"):
            path = max((folder / "state").glob(f"*.{kind}"))
            os.truncate(path, path.stat().st_size // 2)
    pipeline.build(folder, 2500).run()
    assert_equals_unbroken(folder, unbroken)


def test_a_full_disk(unbroken):
    folder = unbroken.parent / "full"
    # Too little for a batch, and then for a snapshot.
    for size in (3000, 100_000):
        with launch(
            folder,
            size,
            preexec_fn=lambda size=size: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
        ) as process:
            assert "FileError: cannot write" in process.communicate()[1]
    pipeline.build(folder, 9000).run()
    assert_equals_unbroken(folder, unbroken)
    assert not list(folder.glob("*/.*.partial"))


def test_no_usable_snapshot_is_an_error_that_deletes_nothing(unbroken):
    folder = unbroken.parent / "ruined"
    stopped_after(folder, 40)
    for path in (folder / "state").glob("*.snapshot"):
        path.write_bytes(b"")
    before = sorted(folder.rglob("*"))
    with pytest.raises(gx.DamagedFileError, match="snapshot"):
        pipeline.build(folder, 2500).run()
    assert sorted(folder.rglob("*")) == before


def test_a_logged_row_of_a_socket_survives_a_failure(tmp_path):
    def start(fails):
        context, seen = Context(checkpoint=tmp_path / "state"), []
        lines = from_socket(*address)
        context.for_each_batch(
            lines, lambda b: seen.append((b.id, b.rows.item())) or 1 / (not fails)
        )
        context.write(lines, tmp_path / "lines")
        context.start()
        return context, seen

    with listening() as server:
        address = server.getsockname()
        context, seen = start(fails=True)
        with server.accept()[0] as client:
            client.sendall(b"only once\n")
            with pytest.raises(ZeroDivisionError):
                context.wait()
        for expected in (seen, []):
            context, again = start(fails=False)
            context.stop()
            assert again == expected
        assert pl.read_parquet(tmp_path / "lines/*.parquet").rows() == [("only once",)]
        os.truncate(min((tmp_path / "state").glob("*.batch")), 100)
        with pytest.raises(gx.DamagedFileError, match="cannot give those rows again"):
            start(fails=False)


def test_batch_windows_and_timeouts_go_on_after_a_stop(tmp_path):
    tables = [{"key": [n % 7, n % 3], "n": [n, 1]} for n in range(50)]
    windows = from_batches(tables).window("5s", "2s").reduce_by_key("key", n="sum")
    stream = windows.update_state("key", {"n": "mean"}, timeout=1).update_state(
        "key", lambda rows, s: (s or 0) + len(rows), timeout="4s"
    )

    def run_to(last):
        context = ticking(
            checkpoint=tmp_path, on_batch=lambda m: m.batch == last and context.stop()
        )
        batches = collect(context, stream)
        context.run()
        return batches

    assert flat(map(run_to, (4, 20, 37, 99))) == by_ticks(stream)


def test_a_fed_graph_comes_back_with_its_labels_at_a_cost_that_follows_the_change(
    tmp_path, monkeypatch
):
    random, written = np.random.default_rng(0), collections.Counter()
    start = gx.generators.uniform(400_000, 300_000)
    tables = [
        dict(zip(("src", "dst"), random.integers(0, 400_100, (2, 20)), strict=True))
        for _ in range(60)
    ]

    def counting(path, *rest):
        save_tree(path, *rest)
        written[path.suffix] += 1

    def run(count, folder):
        live, context = gx.DynamicGraph(start), Context(checkpoint=tmp_path / folder)
        parts, rank = live.track(gx.connected_components), live.track(gx.pagerank, tolerance=1e-3)
        changes = collect(context, context.feed(from_batches(tables[:count]), live).tracked(parts))
        context.run()
        assert_same(rank.result(), exact_rank(live.snapshot()), 1e-3)
        return live.snapshot().edges, parts.labels().to_dict(), changes

    monkeypatch.setattr("graphcore.streaming.pipelines.checkpoints.save_tree", counting)
    _, labels, _ = run(30, "broken")
    edges, resumed, changes = run(60, "broken")
    assert (written[".snapshot"], len(changes)) == (1, 30)
    labels |= {vertex: label for vertex, label, _ in flat(changes)}
    expected = run(60, "whole")
    assert edges.equals(expected[0])
    assert labels == resumed == expected[1]


def counting(folder, length=3, factor=2, extra=False, **options):
    context = Context(checkpoint=folder, **options)
    numbers = from_batches([{"n": [1]}]).transform(lambda rows: rows * factor)
    collect(context, (numbers.count() if extra else numbers).window(length))
    return context


@pytest.mark.parametrize(
    ("change", "message", "acceptable"),
    [
        ({"length": 4}, r"step 3 \(window\), length was 3, and is now 4", False),
        ({"extra": True}, "step 3 was window, and is now count", False),
        ({"factor": 3}, r"step 2 \(transform\), code was <lambda> .*accept_changes", True),
    ],
)
def test_a_changed_pipeline_is_refused_by_name(tmp_path, change, message, acceptable):
    counting(tmp_path).run()
    with pytest.raises(gx.InputError, match=message):
        counting(tmp_path, **change).run()
    if acceptable:
        counting(tmp_path, accept_changes=True, **change).run()
        counting(tmp_path, **change).run()
    else:
        with pytest.raises(gx.InputError, match=message):
            counting(tmp_path, accept_changes=True, **change).run()


def test_two_processes_cannot_share_a_checkpoint(unbroken):
    folder = unbroken.parent / "shared"
    with launch(folder, 0) as process:
        until(lambda: list(folder.glob("state/*.batch")))
        with pytest.raises(gx.FileError, match="in use by another run"):
            pipeline.build(folder, 2500).run()
        process.kill()


def test_parts_of_another_run_are_left_alone(tmp_path):
    def write(n):
        context = Context()
        context.write(from_batches([{"n": [n]}]), tmp_path)
        context.run()

    write(1)
    with pytest.raises(gx.InputError, match="from another run"):
        write(2)
    assert pl.read_parquet(tmp_path / "*.parquet").item() == 1


def test_states_keep_their_types_and_none_is_pickled(tmp_path):
    now = dt.datetime.now(dt.UTC)
    state = {
        (1, "a"): [now, now.date(), dt.timedelta(1, 1, 1), {b"\0"}, float("inf"), 2**80],
        None: {"dict": ()},
    }
    save_tree(tmp_path / "state", "test", state)
    assert load_tree(tmp_path / "state", "test") == state
    with pytest.raises(gx.InputTypeError, match="Counter cannot be stored"):
        save_tree(tmp_path / "state", "test", collections.Counter())


def test_other_edges_are_refused_even_if_changes_are_accepted(tmp_path):
    def run(count, first):
        context = Context(checkpoint=tmp_path, accept_changes=True)
        graph = gx.Graph.from_edges(range(first, first + count), [0] * count)
        batches = collect(context, gx.streaming.replay(graph))
        context.run()
        return flat(batches)

    assert (run(2, 1), run(3, 1)) == ([(1, 0), (2, 0)], [(3, 0)])
    with pytest.raises(gx.InputError, match="do not begin with the 3"):
        run(9, 100)


def test_a_late_row_is_mended_by_more_lateness(tmp_path):
    def run(lateness):
        context = Context(checkpoint=tmp_path / "state", accept_changes=True)
        windows = from_batches([{"t": [1, 15, 2]}]).window(10, time="t", lateness=lateness)
        context.write(windows.count(), tmp_path / "out")
        context.run()

    with pytest.raises(gx.LateDataError):
        run(0)
    run(10)
    assert pl.read_parquet(tmp_path / "out/*.parquet")["count"].to_list() == [2, 1]


def test_a_state_that_cannot_be_stored_fails_at_once(tmp_path):
    counted = from_batches([{"k": [1]}]).update_state("k", lambda *_: collections.Counter())
    with pytest.raises(gx.InputTypeError, match="Counter"):
        by_ticks(counted, checkpoint=tmp_path)
