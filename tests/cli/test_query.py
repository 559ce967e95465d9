"""``graphcore query``: one statement, a script on stdin, and the shell on a terminal."""

import os
import pty
import select
import stat
import subprocess
from pathlib import Path

import polars as pl
import pytest

import graphcore as gx
from tests.cli.running import COMMAND

FLIGHTS = str(Path(__file__).parents[2] / "examples" / "flights.csv")


def query(*arguments, status=0, stdin=""):
    command = [*COMMAND, "query", *map(str, arguments)]
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=240)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def test_rows_go_to_a_pipe_or_a_file(tmp_path):
    text = "MATCH ({id: $code})-[r]->(b) WHERE r.miles < $most RETURN b.id AS to, [r.miles] AS m, b"
    given = (FLIGHTS, text, "-p", "code=SFO", "-p", "most=400")
    assert query(*given).stdout == "to,m,b\nLAX,[340],({id: 'LAX'})\n"
    query(*given, "-o", tmp_path / "rows.parquet")
    assert pl.read_parquet(tmp_path / "rows.parquet").rows() == [("LAX", [340], {"id": "LAX"})]


def test_parameters_are_json_or_text():
    given = [
        f"-p{name}={value}" for name, value in zip("abcd", ("007", "7", "'7'", "[1]"), strict=True)
    ]
    assert (
        query("RETURN [$a, $b, $c, $d] AS all", *given).stdout == "all\n\"['007', 7, '7', [1]]\"\n"
    )


def test_changes_need_a_place_to_go(tmp_path):
    script = "MATCH (a) SET a.note = ';'; // one; two\nMATCH (a) RETURN count(a.note) AS n;"
    assert "--save" in query(FLIGHTS, stdin=script, status=1).stderr
    assert query(FLIGHTS, "--save", tmp_path / "g.gxg", stdin=script).stdout == "n\n10\n"
    assert gx.read(tmp_path / "g.gxg").vertices["note"].to_list() == [";"] * 10
    assert (
        "overwritten"
        in query(tmp_path / "g.gxg", "RETURN 1", "--save", tmp_path / "g.gxg", status=1).stderr
    )


@pytest.mark.parametrize(
    ("arguments", "shown"),
    [
        (["MATCH (a) RETURN b"], "not defined\n  MATCH (a) RETURN b\n                   ^\n"),
        (["MATCH (), ()-[*]-() RETURN count(*)", "--time-limit", "0.2"], "--time-limit 0.2"),
    ],
)
def test_errors(arguments, shown):
    assert shown in query(FLIGHTS, *arguments, status=1).stderr


class Terminal:
    def __init__(self, home):
        self.leader, follower = pty.openpty()
        environment = {
            **os.environ,
            "XDG_STATE_HOME": str(home),
            "TERM": "xterm",
            "PROMPT_TOOLKIT_NO_CPR": "1",
        }
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), follower)
        self.process = subprocess.Popen([*COMMAND, "query", FLIGHTS], env=environment, **pipes)
        os.close(follower)
        self.expect("", "cypher>")

    def expect(self, keys, *texts):
        os.write(self.leader, keys.encode())
        screen = ""
        for text in texts:
            while text not in screen:
                assert select.select([self.leader], [], [], 120)[0], screen
                screen += os.read(self.leader, 4096).decode(errors="replace")
            screen = screen.partition(text)[2]

    def leave(self):
        os.write(self.leader, b"\x04")
        assert self.process.wait(60) == 0
        os.close(self.leader)


def test_the_shell_keeps_going_and_remembers(tmp_path):
    shell = Terminal(tmp_path)
    shell.expect("RETURN nobody;\r", "not defined", "cypher>")
    shell.expect("MATCH (a)\rSET a.seen = 1;\r", "properties set: 10", "cypher>")
    shell.expect("\x04", "The graph has changes", "cypher>")
    shell.expect(
        f":save {tmp_path / 'g.gxg'}\r:param n=111\rRETURN 3 * 37 * $n;\r", "12321", "cypher>"
    )
    shell.leave()
    assert gx.read(tmp_path / "g.gxg").vertex_columns == ["seen"]
    assert stat.S_IMODE((tmp_path / "graphcore" / "query-history").stat().st_mode) == 0o600

    shell = Terminal(tmp_path)
    shell.expect("\x1b[A", "$n")
    shell.expect("\r", "$n has no value", "cypher>")
    shell.leave()
