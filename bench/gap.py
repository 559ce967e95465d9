"""Times the binaries of the GAP benchmark suite in ``GAPBS_DIR``, by their own clocks."""

import os
import re
import subprocess
from pathlib import Path

import polars as pl

import graphcore as gx
from bench.peers import ITERATIONS, LAST_CHANGE, SOURCES

# GAP leaves delta to its user, so it gets the best of these.
DELTAS = (2, 8, 32, 256, 1024)
# Its 32-bit floats may never get to the tolerance, so it stops where exact ones would have.
MOST_ITERATIONS = 100


def _run(program, *arguments, clock="Trial Time"):
    command = [Path(os.environ["GAPBS_DIR"]) / program, *map(str, arguments)]
    environment = {**os.environ, "OMP_NUM_THREADS": str(gx.get_threads())}
    output = subprocess.run(command, env=environment, check=True, capture_output=True, text=True)
    return min(map(float, re.findall(rf"{clock}:\s+([\d.]+)", output.stdout)))


def _convert(work, folder):
    edges = pl.DataFrame({"src": work.src, "dst": work.dst, "weight": work.weight.astype(int)})
    edges.drop("weight").write_csv(folder / "g.el", separator=" ", include_header=False)
    edges.write_csv(folder / "g.wel", separator=" ", include_header=False)
    plain, weighted = folder / "g.sg", folder / "g.wsg"
    build = _run("converter", "-sf", folder / "g.el", "-b", plain, clock="Build Time")
    _run("converter", "-wsf", folder / "g.wel", "-b", weighted, clock="Build Time")
    return plain, weighted, build


def measure_library(work, folder):
    """Give the seconds for the total of triangles, and for betweenness from sources of its own."""
    plain, _, _ = _convert(work, folder)
    return {
        "triangles": _run("tc", "-f", plain, "-n2"),
        "sampled_betweenness": _run("bc", "-f", plain, "-i", SOURCES, "-n2"),
    }


def measure(work, folder):
    """Give the seconds for each job. Searches are summed over the workload's sources."""
    plain, weighted, build = _convert(work, folder)

    def search(program, graph, *options):
        return sum(_run(program, "-f", graph, "-r", v, "-n3", *options) for v in work.sources)

    def rank(*options):
        return min(_run(program, "-f", plain, "-n3", *options) for program in ("pr", "pr_spmv"))

    return {
        "construction": build,
        "pagerank": rank("-i", ITERATIONS, "-t0"),
        "pagerank_to_tolerance": rank("-i", MOST_ITERATIONS, "-t", LAST_CHANGE),
        "bfs": search("bfs", plain),
        "shortest_paths": min(search("sssp", weighted, "-d", delta) for delta in DELTAS),
        "components": _run("cc", "-f", plain, "-n5"),
    }
