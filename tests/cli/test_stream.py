import json
import os
import re
import subprocess
from pathlib import Path

import polars as pl
import pytest

import graphcore as gx
from tests.cli.running import COMMAND, run, run_on_terminal
from tests.streaming.running import listening, until

CALLS = "a b 90000\nb c 10\nc a 20\nc d 200000\n"
DAYS = "stream calls.txt --no-header --time column_3 --time-unit s --window 2d --slide 1d"


@pytest.fixture(autouse=True)
def _in_a_folder_with_calls(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("calls.txt").write_text(CALLS)


def lines(command):
    return [json.loads(line) for line in run(command).stdout.splitlines()]


def test_a_pipe_gets_a_line_of_json_for_each_window():
    tracks = "pagerank components triangles degrees leiden label-propagation bfs shortest-paths"
    found = lines(
        f"{DAYS} --top 0 --source a --unweighted --track {' --track '.join(tracks.split())}"
    )
    assert [(w["start"] // 86400, w["edges"], w["partial"]) for w in found] == [
        (-1, 2, True),
        (0, 3, True),
        (1, 2, True),
        (2, 1, True),
    ]
    assert [w["triangles"]["total"] for w in found] == [0, 1, 0, 0]
    assert [w["components"]["count"] for w in found] == [1, 1, 2, 1]
    assert [w["components"]["splits"] for w in found] == [0, 0, 1, 0]
    assert [w["bfs"]["reached"] for w in found] == [1, 3, 2, 0]
    ranks = {row["id"]: row["pagerank"] for row in found[0]["pagerank"]["top"]}
    expected = gx.pagerank(gx.Graph.from_edges(["b", "c"], ["c", "a"]))
    assert ranks == pytest.approx(expected.to_dict(), abs=2e-6)


def test_dates_counts_and_reversals():
    Path("paid.csv").write_text(
        "from,to,at,id,sign\na,b,2026-01-01 10:00,1,1\nb,c,2026-01-01 11:00,2,1\n"
        "a,b,2026-01-01 12:00,1,-1\n"
    )
    (day,) = lines("stream paid.csv --time at --window 1d --key id --sign sign")
    assert (day["start"], day["edges"]) == ("2026-01-01T00:00:00", 1)
    assert [w["edges"] for w in lines("stream paid.csv --slide 2")] == [2, 3]


def test_a_terminal_gets_a_table_in_which_ids_stay_text():
    Path("calls.txt").write_text(CALLS.replace("d ", "[bold]d "))
    screen = run_on_terminal(f"{DAYS} --track pagerank --track components", COLUMNS="140")
    screen = re.sub(r"\x1b\[[\d;?]*[a-zA-Z]", "", screen)
    assert "[bold]d (0.649)" in screen
    assert "Windows: 4" in screen


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--time column_3", "--window"),
        ("--time column_3 --window 7d", "--time-unit"),
        ("--window 7d", "--time"),
        ("--time when --window 7", "column_3"),
        ("--window 2 --track bfs", "--source"),
        ("--window 2 --track bfs --source z", "'z' is not in the graph"),
    ],
)
def test_mistakes_are_named(options, message):
    assert message in run(f"stream calls.txt --no-header {options}", status=1).stderr


def test_the_same_command_resumes_a_folder():
    def add(name, text):
        Path("inbox", name).write_text(text)
        os.utime(Path("inbox", name), (0, 0))

    Path("inbox").mkdir()
    add("1.csv", "from,to,t\n1,2,1\n2,3,12\n1,2,3\n")
    command = "stream inbox --time t --window 10 --track components --track degrees -o out"
    command += " --checkpoint state --dead-letters dead"
    with subprocess.Popen([*COMMAND, *command.split()]) as process:
        until(lambda: list(Path().glob("dead/part-*")))
        process.terminate()
    assert process.returncode == 0
    add("2.csv", "to,from,t\n4,3,13\nx\n")
    run(f"{command} --no-follow")
    assert pl.read_parquet("out").drop("window_end").rows() == [
        (0, 1, 0, 1),
        (0, 2, 0, 1),
        (10, 2, 0, 1),
        (10, 3, 0, 2),
        (10, 4, 0, 1),
    ]
    assert pl.read_parquet("dead")["position"].to_list() == ["t 3", "inbox/2.csv, line 3"]
    assert "length was 10, and is now 20" in run(command.replace("10", "20"), status=1).stderr


def test_standard_input_and_a_socket():
    command = [*COMMAND, "stream", "-", "--window", "2", "--track", "bfs", "--source", "1"]
    piped = subprocess.run(command, input="1 2\n2 3\n4 5", capture_output=True, text=True)
    assert [json.loads(line)["bfs"]["reached"] for line in piped.stdout.splitlines()] == [3, 0]
    with listening() as server:
        command[-7:-4] = "tcp://{}:{}".format(*server.getsockname()), "--slide", "200ms"
        with subprocess.Popen([*command, "--interval", "100ms"], stdout=subprocess.PIPE) as process:
            assert json.loads(process.stdout.readline())["bfs"] == {"reached": 0, "top": []}
            with server.accept()[0] as client:
                client.sendall(b"1 2\n2 3\n")
            until(lambda: json.loads(process.stdout.readline())["bfs"]["reached"] == 3)
            process.terminate()
            process.communicate()
    assert process.returncode == 0
