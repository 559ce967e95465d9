import bz2
import gzip
import itertools
import lzma
import queue
import signal
import socket
import struct
import subprocess
import sys
import threading

import polars as pl
import pyarrow as pa
import pytest

import graphcore as gx
from graphcore.streaming import (
    Context,
    from_batches,
    from_directory,
    from_file,
    from_queue,
    from_socket,
)
from tests.streaming.running import collect, flat, listening, until


def started(stream, interval=None, **options):
    context = Context(interval, **options)
    batches = collect(context, stream)
    context.start()
    return context, batches


def drained(stream, **options):
    context, batches = started(stream, **options)
    context.wait()
    return flat(batches)


def test_a_socket_connects_late_reconnects_and_keeps_lines_whole():
    with listening() as server:
        address = server.getsockname()
    context, batches = started(from_socket(*address, "edges", retry="20ms"), "10ms")
    with socket.create_server(address) as server:
        for pieces in ([b"from,to\r\nan", b"n,\xc3", b"\xa5sa\r\n"], [b"from,to\nbob,cy"]):
            with server.accept()[0] as client:
                for piece in pieces:
                    client.sendall(piece)
                    enough = len(batches) + 2
                    until(lambda enough=enough: len(batches) >= enough)
        until(lambda: len(flat(batches)) == 2)
    context.stop()
    assert flat(batches) == [("ann", "åsa"), ("bob", "cy")]


def test_a_line_cut_by_a_broken_connection_is_malformed():
    rejected = []
    with listening() as server:
        context, batches = started(from_socket(*server.getsockname()), dead_letters=rejected)
        with server.accept()[0] as client:
            client.sendall(b"1 234\n1 2")
            until(lambda: batches)
            client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        until(lambda: rejected)
        context.stop()
    assert (flat(batches), rejected[0]["record"].item()) == ([("1 234",)], "1 2")


def test_a_fast_sender_is_slowed_and_loses_nothing():
    count, heights, go = 400_000, [], threading.Event()
    data = b"".join(b"%099d\n" % i for i in range(count))
    with listening() as server:
        context = Context()
        lines = from_socket(*server.getsockname(), max_bytes=100_000)
        context.for_each_batch(lines, lambda batch: go.wait() and heights.append(batch.rows.height))
        context.start()
        with server.accept()[0] as client:
            sender = threading.Thread(target=client.sendall, args=(data,))
            sender.start()
            sender.join(0.5)
            assert sender.is_alive()
            go.set()
            sender.join()
        until(lambda: sum(heights) == count)
        context.stop()
    assert max(heights) <= 2001


def test_an_endless_line_is_refused():
    with listening() as server:
        context, _ = started(from_socket(*server.getsockname()))
        with server.accept()[0] as client:
            client.sendall(bytes(2**24 + 1))
            with pytest.raises(gx.InputError, match="line longer"):
                context.wait(60)


COUNTING = """
import sys, threading, time, graphcore as gx
context = gx.streaming.Context("1h")
counts = gx.streaming.from_stdin().window(100).count()
context.for_each_batch(counts, lambda b: print(b.rows.item()))
context.start()
threading.Timer(0.3, print, ["ready"], {"flush": True}).start()
context.wait() if sys.argv[1] == "True" else time.sleep(60)
"""


@pytest.mark.parametrize("kind", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("waits", [True, False])
def test_a_signal_stops_a_stream_after_what_it_received(kind, waits):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", COUNTING, str(waits)], **pipes) as process:
        process.stdin.write("a\nb\nc\n")
        process.stdin.flush()
        assert process.stdout.readline() == "ready\n"
        process.send_signal(kind)
        assert (process.stdout.read(), process.wait() == 0) == ("3\n", waits)


def test_a_stop_takes_what_waits_in_a_queue():
    tables = queue.Queue()
    context, batches = started(from_queue(tables), "1h")
    for n in range(3):
        tables.put({"n": [n]})
    context.stop()
    assert batches == [[(0,), (1,), (2,)]]


def test_tables_are_taken_only_as_needed():
    numbers = itertools.count()
    assert next(iter(from_batches({"n": [n]} for n in numbers))).item() == 0
    assert next(numbers) == 1


def test_a_followed_file_is_read_through_rotation_truncation_and_restart(tmp_path):
    path, options = tmp_path / "log.csv", {"checkpoint": tmp_path / "state"}

    def append(text, to=path):
        with to.open("a") as file:
            file.write(text)

    append("who,n\na,1\nb,")
    context, batches = started(from_file(path, "csv"), **options)
    until(lambda: flat(batches) == [("a", 1)])
    append("2\nc,3")
    path.rename(tmp_path / "log.csv.1")
    append("n;who\n4;d\n")
    until(lambda: len(flat(batches)) == 4)
    path.write_text("who,n\ne,5\nf,6\n")
    until(lambda: len(flat(batches)) == 6)
    context.stop()
    assert [row if isinstance(row[0], str) else row[::-1] for row in flat(batches)] == list(
        zip("abcdef", range(1, 7), strict=True)
    )

    append("g,7\n")
    path.rename(tmp_path / "log.csv.2")
    append("who,n\nh,8\n")
    context, batches = started(from_file(path, "csv"), **options)
    until(lambda: len(flat(batches)) == 2)
    context.stop()
    assert flat(batches) == [("g", 7), ("h", 8)]
    path.write_text("who,n\nz,9\n")
    with pytest.raises(gx.InputError, match="no longer the file"):
        started(from_file(path, "csv"), **options)


def test_a_folder_gives_each_file_once(tmp_path):
    inbox, rejected = tmp_path / "inbox", []
    (inbox / "below").mkdir(parents=True)
    for name in (".hidden", "_SUCCESS", "c.csv.tmp", "below/a.csv"):
        (inbox / name).write_text("9,9\n")
    (inbox / "a.csv").write_text("# calls\nsource,target\n1,2\n2,3")
    (inbox / "b.txt.gz").write_bytes(gzip.compress(b"3\t4\n"))
    edges = from_directory(inbox, "edges", settle="50ms", follow=False, max_bytes=5)
    options = {"checkpoint": tmp_path / "state", "dead_letters": rejected}
    assert drained(edges, **options) == [(1, 2), (2, 3), (3, 4)]
    (inbox / "c.csv.tmp").rename(inbox / "0.csv")
    (inbox / "a.csv").touch()
    pl.DataFrame({"to": [6], "from": [5]}).write_parquet(inbox / "d.parquet")
    assert (drained(edges, **options), rejected) == ([(9, 9), (5, 6)], [])
    (inbox / "a.csv").write_text("7,8\n")
    assert drained(edges, **options) == []
    assert "changed after it was read" in rejected[0]["reason"].item()


def test_what_is_missing_is_named(tmp_path):
    for source in (from_file, from_directory):
        with pytest.raises(gx.MissingFileError, match="nothing"):
            list(source(tmp_path / "nothing"))
    with pytest.raises(gx.InputError, match="replayable="):
        started(from_batches(iter([])), checkpoint=tmp_path)
    with pytest.raises(gx.InputError, match="add an output"):
        Context().run()


def test_each_connection_and_file_may_have_its_own_header(tmp_path):
    with listening() as server:
        stream = from_socket(*server.getsockname(), "csv", retry="10ms").select("a", "b")
        context, batches = started(stream)
        for text in (b"a,b\n1,2\n", b"b,a\n20,10\n", b"40,30\n"):
            with server.accept()[0] as client:
                client.sendall(text)
        until(lambda: len(flat(batches)) == 3)
        context.stop()
    assert flat(batches) == [(1, 2), (10, 20), (30, 40)]
    (tmp_path / "1.csv").write_text("payer,payee\nann,bob\n")
    (tmp_path / "2.parquet").write_text("junk")
    (tmp_path / "3.csv").write_text("payer,recipient\ncy,dee\n")
    files, rejected = from_directory(tmp_path, "csv", settle="0s", follow=False), []
    assert drained(files.select("payer"), dead_letters=rejected) == [("ann",), ("cy",)]
    assert rejected[0]["position"].item().endswith("2.parquet")


def test_a_longer_copy_of_a_file_is_the_same_file(tmp_path):
    path, copy = tmp_path / "log", tmp_path / "copy"
    path.write_text("a\nb\n")
    context, batches = started(from_file(path))
    until(lambda: batches)
    copy.write_text("a\nb\nc\n")
    copy.replace(path)
    until(lambda: len(batches) > 1)
    context.stop()
    assert flat(batches) == [("a",), ("b",), ("c",)]


def test_a_scheduled_job_follows_a_rotation_and_names_a_line_that_grew(tmp_path):
    path, rejected = tmp_path / "log", []

    def run():
        lines = from_file(path, follow=False)
        return drained(lines, checkpoint=tmp_path / "state", dead_letters=rejected)

    path.write_text("a\n12")
    assert run() == [("a",), ("12",)]
    path.write_text("a\n1234\nb\n")
    path.rename(tmp_path / "log.1")
    path.write_text("c\n")
    assert run() == [("b",), ("c",)]
    assert rejected[0].rows() == [(f"{path}, line 2", "34", "it grew after it was read")]


def test_an_output_cannot_feed_its_own_folder(tmp_path):
    context = Context()
    context.write(from_directory(tmp_path), tmp_path)
    with pytest.raises(gx.InputError, match="used twice"):
        context.run()


def test_a_source_with_its_own_open_resumes(tmp_path):
    class Counting(gx.streaming.Source):
        def open(self, position):
            pass

        def read(self):
            self.position, self.finished = (self.position or 0) + 1, True
            return {"n": [self.position]}

    runs = [drained(gx.streaming.from_source(Counting()), checkpoint=tmp_path) for _ in range(2)]
    assert runs == [[(1,)], [(2,)]]


def test_a_column_without_values_keeps_its_type():
    keys = from_batches([{"k": ["a"]}, {"k": []}, {"k": [None]}])
    assert drained(keys.join({"k": ["a"]}, "k")) == [("a",)]


def test_a_folder_goes_on_after_a_stop_at_the_very_end_of_a_file(tmp_path):
    (inbox := tmp_path / "inbox").mkdir()
    for name in "ab":
        (inbox / name).write_text(f"{name}\n")
    lines = from_directory(inbox, settle="0s", follow=False, max_bytes=2)
    context = Context(checkpoint=tmp_path / "state")
    context.for_each_batch(lines, lambda _: context.stop())
    context.run()
    assert drained(lines, checkpoint=tmp_path / "state") == [("b",)]


@pytest.mark.parametrize(
    ("name", "damaged"),
    [
        ("1.gz", gzip.compress(b"")[:10] + b"\xff" * 20),
        ("1.xz", b"junk" * 9),
        ("1.zst", b"junk" * 9),
    ],
    ids=["gz", "xz", "zst"],
)
def test_a_damaged_packed_file_is_named_or_set_aside(tmp_path, name, damaged):
    (tmp_path / name).write_bytes(damaged)
    (tmp_path / "2.txt").write_text("whole\n")
    with pytest.raises(gx.FileError, match=name):
        list(from_file(tmp_path / name, follow=False))
    files, rejected = from_directory(tmp_path, settle="0s", follow=False), []
    assert drained(files, dead_letters=rejected) == [("whole",)]
    assert rejected[0]["position"].item().endswith(name)


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_a_folder_of_edges_keeps_every_column_and_the_id_type(tmp_path, format):
    table = pl.DataFrame({"payer": [1], "payee": [2], "src": ["web"]})
    getattr(table, f"write_{format}")(tmp_path / f"1.{format}")
    options = {"src": "payer", "dst": "payee", "id_type": str}
    (batch,) = from_directory(tmp_path, "edges", settle="0s", follow=False, **options)
    assert batch.to_dicts() == [{"src": "1", "dst": "2", "src_": "web"}]


def test_a_folder_may_hold_packed_text(tmp_path):
    for suffix, packing in (("bz2", bz2), ("gz", gzip), ("xz", lzma)):
        (tmp_path / f"1.{suffix}").write_bytes(packing.compress(f"{suffix}\n".encode()))
    (tmp_path / "1.zst").write_bytes(pa.compress(b"zst\n", "zstd", asbytes=True))
    lines = from_directory(tmp_path, settle="0s", follow=False)
    assert drained(lines) == [("bz2",), ("gz",), ("xz",), ("zst",)]


def test_a_graph_is_replayed_without_options_for_reading():
    with pytest.raises(gx.InputError, match="directed= tells how to read a file"):
        gx.streaming.replay(gx.Graph.from_edges([1], [2]), directed=False)
