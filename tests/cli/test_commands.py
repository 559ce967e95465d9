import io
import subprocess

import polars as pl
import pytest

import graphcore as gx
from tests.cli.running import COMMAND, run, run_on_terminal
from tests.support import run_python

EDGES = "from,to,Weight\na,b,1\nb,c,1\nc,a,1\na,c,5\n007,7,2\n"


@pytest.fixture(autouse=True)
def _in_a_folder_with_edges(tmp_path, monkeypatch):
    (tmp_path / "edges.csv").write_text(EDGES)
    monkeypatch.chdir(tmp_path)


def table(text):
    return pl.read_csv(io.StringIO(text), schema_overrides={"id": pl.String})


@pytest.mark.parametrize(
    ("line", "library"),
    [
        ("pagerank edges.csv", gx.pagerank),
        (
            "pagerank edges.csv --unweighted --seeds a --iterations 3 --threads 1",
            lambda g: gx.pagerank(g, weight=None, seeds="a", iterations=3),
        ),
        ("bfs edges.csv --source a --source 007", lambda g: gx.bfs(g, ["a", "007"])),
        (
            "shortest-paths edges.csv --source c --direction in",
            lambda g: gx.shortest_paths(g, "c", direction="in"),
        ),
        ("components edges.csv", gx.connected_components),
        ("triangles edges.csv", gx.triangle_count),
        ("communities edges.csv", gx.leiden),
        ("communities edges.csv --method label-propagation", gx.label_propagation),
    ],
)
def test_a_pipe_gets_what_the_library_gives(line, library):
    assert table(run(line).stdout).equals(library(gx.read("edges.csv")).to_frame())


def test_stderr_says_how_the_file_was_understood():
    said = run("pagerank edges.csv --undirected").stderr.splitlines()
    assert "edges.csv: 5 vertices, 5 edges (from -- to), undirected, weighted by 'weight'" in said


def test_output_files(tmp_path):
    assert run("pagerank edges.csv -o ranks.csv").stdout == ""
    run("pagerank edges.csv -o ranks.parquet")
    ranks = table((tmp_path / "ranks.csv").read_text())
    assert ranks.columns == ["id", "pagerank"]
    assert ranks.equals(pl.read_parquet("ranks.parquet"))
    assert {path.name for path in tmp_path.iterdir()} == {"edges.csv", "ranks.csv", "ranks.parquet"}


def test_a_target_gives_its_path():
    path = table(run("shortest-paths edges.csv --source a --target c").stdout)
    assert path.rows() == [("a", 0), ("b", 1), ("c", 2)]


def test_info():
    facts = dict(pl.read_csv(io.StringIO(run("info edges.csv").stdout)).rows())
    assert (facts["vertices"], facts["components"], facts["ids"]) == ("5", "2", "text")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("pagerank nope.csv", "nope.csv: no such file"),
        ("pagerank edges.csv -o ranks.xlsx", ".csv, .tsv or .parquet"),
        ("pagerank edges.csv -o nowhere/ranks.csv", "cannot write nowhere/ranks.csv"),
        ("pagerank edges.csv -o ./edges.csv", "would be overwritten"),
        ("pagerank edges.csv --weight cost", "no column 'cost'"),
        ("bfs edges.csv --source zed", "source 'zed' is not in the graph"),
        (
            "shortest-paths edges.csv --source a --columns cost",
            "--weight 'cost' to use one as the length, or --unweighted",
        ),
    ],
)
def test_errors_are_one_line(line, message):
    last = run(line, status=1).stderr.splitlines()[-1]
    assert last.startswith("error: ")
    assert message in last


def test_ids_stay_text_in_spreadsheets_and_on_terminals(tmp_path):
    (tmp_path / "edges.csv").write_text("src,dst\n=1+1,@ann\n-5,[red]\x1b[2J\n+SUM(A1),-5\n")
    ids = table(run("components edges.csv").stdout)["id"].to_list()
    assert ids == ["'+SUM(A1)", "-5", "'=1+1", "@ann", "[red]\x1b[2J"]
    assert "[red]\\x1b[2J" in run_on_terminal("pagerank edges.csv")


def test_a_terminal_gets_a_short_table_and_a_bar_on_long_work(tmp_path):
    gx.generators.kronecker(17).edges.write_csv(tmp_path / "edges.csv")
    screen = run_on_terminal("pagerank edges.csv", TERM="xterm")
    assert "100%" in screen
    assert "pass -o FILE" in screen
    assert screen.count("\n") < 25


def test_a_closed_pipe_is_no_error(tmp_path):
    gx.generators.grid(300, 300).edges.write_csv(tmp_path / "edges.csv")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "pagerank", "edges.csv"], **pipes) as child:
        assert child.stdout.readline() == b"id,pagerank\n"
        child.stdout.close()
        assert b"rror" not in child.stderr.read()


def test_compiling_is_announced_only_the_first_time(tmp_path, monkeypatch):
    monkeypatch.setenv("GRAPHCORE_CACHE_DIR", str(tmp_path / "cache"))
    assert run("components edges.csv").stderr.count("Compiling") == 1
    assert "Compiling" not in run("components edges.csv").stderr


@pytest.mark.parametrize("line", ["--help", "pagerank --help"])
def test_help_imports_nothing_heavy(line):
    script = """
        import atexit, sys
        atexit.register(lambda: print({"numba", "polars", "numpy"} & set(sys.modules)))
        from graphcore.cli.main import main
        main()
    """
    output = run_python(script, *line.split())
    assert "pagerank" in output
    assert output.endswith("set()\n")


PROGRAM = """
import graphcore as gx

def hops(v, messages):
    best = 0.0 if v.id == v.params.source else v.state
    for m in messages:
        best = min(best, m)
    if best < v.state:
        v.state = best
        v.send_to_neighbors(best + v.params.step)
    v.vote_to_halt()

def broken(v, messages):
    v.state = v.height

def job(graph, k):
    return gx.pagerank(graph).top(6 // k)
"""


def test_users_programs_and_jobs(tmp_path):
    (tmp_path / "mine.py").write_text(PROGRAM)
    line = "run mine.py:hops edges.csv --param source=b --param step=2"
    assert "--initial" in run(line, status=1).stderr
    run(f"{line} --initial inf --merge min -o out.csv")
    assert table((tmp_path / "out.csv").read_text()).rows()[2:] == [("a", 4), ("b", 0), ("c", 2)]
    assert table(run("run mine.py:job edges.csv --param k=3").stdout).height == 2
    assert "mine.py, line 17" in run("run mine.py:job edges.csv --param k=0", status=1).stderr
    assert run("run mine.py:broken edges.csv --initial 0", status=1).stderr.endswith(
        "v.state = v.height\n"
    )
    assert "no parameter 'stop'" in run(f"{line} --initial 0 --param stop=1", status=1).stderr
    assert "no function 'nope'" in run("run mine.py:nope edges.csv", status=1).stderr
