"""Every command, from its start to its output file, at three sizes."""

import functools
import sys

import polars as pl
import pytest
import typer

from bench.ledger import Target
from bench.processes import peak_of_command
from bench.shapes import USUAL_EDGES, built
from bench.test_shapes import SHRINK
from bench.timing import timed
from graphcore.cli.main import app

TIME = "--time weight"
LINEAR = {
    **dict.fromkeys(["info", "pagerank", "components", "communities", "triangles"], ""),
    **dict.fromkeys(["clustering", "cores", "topological-order", "cycle", "bridges"], ""),
    **dict.fromkeys(["articulation-points", "spanning-forest"], ""),
    **dict.fromkeys(["bfs", "shortest-paths", "distances"], "--source 1"),
    "assortativity": "",
    "betweenness": "--samples 4",
    "personalized-pagerank": "--seed-sets {folder}/pairs.csv",
    "similarity": "--pairs {folder}/pairs.csv",
    "path": "--source 1 --target 9",
    "walks": "--length 4",
    "earliest-arrival": f"--source 1 {TIME}",
    "convert": "{folder}/out.parquet",
    "query": "MATCH(a)-->(b)RETURN(count(*))",
    "run": "--param source=1",
    "stream": "--time time --window 10 --track components",
}
SLOWER = {
    **dict.fromkeys(["eccentricity", "diameter", "closeness"], "--unweighted"),
    **dict.fromkeys(["eigenvector", "katz", "hits"], "--undirected"),
    "temporal-cycles": f"--max-length 3 {TIME}",
    "draw": "-o {folder}/out.html",
}
PRINT_ONLY = {"assortativity", "diameter", "convert", "draw", "stream"}


def test_no_command_is_left_out():
    assert set(typer.main.get_command(app).commands) == LINEAR.keys() | SLOWER.keys()


@pytest.fixture(scope="module")
def edge_file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("commands")
    pl.DataFrame({"src": [1, 2], "dst": [3, 4]}).write_csv(folder / "pairs.csv")

    @functools.cache
    def write(m):
        edges = built("random", m, directed=True).edges.with_columns(pl.col("weight").round(2))
        edges.with_columns(time=100 * pl.int_range(pl.len()) // m).write_csv(folder / f"{m}.csv")
        return folder / f"{m}.csv"

    yield write
    for file in folder.iterdir():
        file.unlink()


@pytest.mark.skipif(sys.platform != "linux", reason="peak memory is read from Linux")
@pytest.mark.parametrize("name", LINEAR | SLOWER)
def test_a_command(ledger, pytestconfig, edge_file, name):
    m = USUAL_EDGES[pytestconfig.getoption("--size")] // (1 if name in LINEAR else SHRINK)
    output = "" if name in PRINT_ONLY else " -o {folder}/out.csv"
    program, times = ["examples/shortest_paths.py:nearest"] * (name == "run"), []
    # The first two runs compile the kernels for small graphs and for large ones.
    for size in (100, m, 100, m, 10 * m):
        path = edge_file(size)
        options = ((LINEAR | SLOWER)[name] + output).format(folder=path.parent).split()
        peak = timed(functools.partial(peak_of_command, name, *program, path, *options), times)
    assert peak > 0
    enter = functools.partial(ledger.put, "Command", f"`{name}`")
    for column, seconds in zip(("Tiny (s)", "Usual (s)", "Tenfold (s)"), times[2:], strict=True):
        enter(column, seconds)
    enter(
        "Tenfold / usual, an edge",
        times[4] / times[3] / 10,
        Target(most=2 if name in LINEAR else None),
    )
    enter("Peak (MB)", peak / 1e6)
