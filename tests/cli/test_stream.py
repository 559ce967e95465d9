import json
import re
from pathlib import Path

import pytest

import graphcore as gx
from tests.cli.running import run, run_on_terminal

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
