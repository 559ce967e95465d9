"""Writes a run's figures between the marks of the benchmarks page and the README."""

import importlib.metadata
import platform
import re
import subprocess
from pathlib import Path

import matplotlib.pyplot as plt
import psutil

import graphcore as gx
from bench.ledger import AGAINST_PEERS, MEAN_TARGETS, figure, mean_of

ROOT = Path(__file__).parent.parent
LIBRARIES = (
    *("numba", "numpy", "polars", "scipy", "python-graphblas", "networkit", "igraph", "rustworkx"),
    *("networkx", "raphtory", "ladybug", "duckdb", "pyspark", "dask"),
)
HEADLINES = {
    "construction": "Construction",
    "pagerank": "PageRank",
    "bfs": "BFS",
    "shortest_paths": "Shortest paths",
    "components": "Components",
    "leiden": "Leiden",
}
assert HEADLINES.keys() == MEAN_TARGETS.keys()


def write(sections):
    """Replace the figures of these sections, and leave the others."""
    regions = {"machine": _machine()}
    for name, section in sections.items():
        regions |= {name: section.markdown(), f"{name} lost": "\n".join(section.losses())}
    _fill(ROOT / "docs" / "benchmarks.md", regions)
    if "algorithms" in sections:
        rows = sections["algorithms"].tables[AGAINST_PEERS]
        means = [figure(mean_of(rows[job]).value) for job in HEADLINES]
        lines = (HEADLINES.values(), ["--:"] * len(means), means)
        _fill(ROOT / "README.md", {"speed": "\n".join(f"| {' | '.join(x)} |" for x in lines)})
        _draw(rows, ROOT / "docs" / "speed.svg")


def _fill(path, regions):
    text = path.read_text()
    for name, content in regions.items():
        opening = f"<!-- {name} -->"
        start = text.index(opening) + len(opening)
        body = f"\n\n{content}\n\n" if content else ""
        text = text[:start] + body + text[text.index("<!-- end -->", start) :]
    path.write_text(text)


def _machine():
    model = platform.processor()
    if platform.system() == "Linux":
        described = subprocess.run(["lscpu"], capture_output=True, text=True, check=True).stdout
        model = re.search(r"Model name:\s+(.+)", described)[1]
    versions = ", ".join(f"{name} {importlib.metadata.version(name)}" for name in LIBRARIES)
    return (
        f"The figures are from {gx.get_threads()} cores of a {model} ({platform.machine()}) with "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB, on {platform.system()}.\n"
        f"The versions are Python {platform.python_version()}, {versions}."
    )


def _draw(rows, path):
    with plt.rc_context({"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 9}):
        chart, axes = plt.subplots(figsize=(7, 2.8), layout="constrained")
        graphs = list(rows["construction"])
        for i, graph in enumerate(graphs):
            places = [
                place + 0.8 * (i + 0.5) / len(graphs) - 0.4 for place in range(len(HEADLINES))
            ]
            ratios = [rows[job][graph].value for job in HEADLINES]
            bars = axes.bar(places, [r - 1 for r in ratios], 0.8 / len(graphs), 1, label=graph)
            axes.bar_label(bars, [f"{ratio:.1f}" for ratio in ratios], fontsize=8)
        axes.set(yscale="log", ylabel="Times faster than the best peer")
        axes.set_xticks(range(len(HEADLINES)), HEADLINES.values())
        axes.set_yticks(ticks := [1, 2, 5, 10, 20, 50], map(str, ticks))
        axes.minorticks_off()
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(frameon=False, ncols=len(graphs), loc="upper left")
        chart.savefig(path, metadata={"Date": None, "Creator": None})
