"""``pytest bench`` times graphcore and its peers in one run, and prints the ratios."""

import os
from pathlib import Path

import pytest

import graphcore as gx

# Before Polars loads, so that every library has the same threads.
os.environ.setdefault("POLARS_MAX_THREADS", str(gx.get_threads()))

from bench import workloads
from bench.ledger import ledger


def pytest_addoption(parser):
    parser.addoption("--size", choices=list(workloads.SIZES), default="usual")
    parser.addoption("--graph", type=Path, action="append", help="time this file; may be repeated")
    parser.addoption("--seed", type=int, default=2027, help="for graphs, weights and sources")


def pytest_generate_tests(metafunc):
    if "work" in metafunc.fixturenames:
        inputs = metafunc.config.getoption("--graph") or workloads.FAMILIES
        metafunc.parametrize(
            "work", inputs, indirect=True, scope="session", ids=lambda x: Path(x).name
        )


@pytest.fixture(scope="session")
def work(request):
    size, seed = (request.config.getoption(name) for name in ("--size", "--seed"))
    if isinstance(request.param, Path):
        workload = workloads.from_file(request.param, seed)
    else:
        workload = workloads.generate(request.param, size, seed)
    yield workload
    workload.built.clear()


def pytest_terminal_summary(terminalreporter):
    terminalreporter.section("ratios")
    for line in ledger.lines():
        terminalreporter.write_line(line)
