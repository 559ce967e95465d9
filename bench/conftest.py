"""``pytest bench`` times graphcore and its peers in one run, and prints the ratios."""

import os
from pathlib import Path

import pytest

import graphcore as gx

# Before Polars loads, so that every library has the same threads.
os.environ.setdefault("POLARS_MAX_THREADS", str(gx.get_threads()))

from bench import page, workloads
from bench.ledger import sections


def pytest_addoption(parser):
    parser.addoption("--size", choices=list(workloads.SIZES), default="usual")
    parser.addoption("--graph", type=Path, action="append", help="time this file; may be repeated")
    parser.addoption("--seed", type=int, default=2027, help="for graphs, weights and sources")
    parser.addoption("--page", action="store_true", help="write the figures into the docs")


def pytest_configure(config):
    narrowed = ("keyword", "graph", "deselect")
    is_partial = any(map(config.getoption, narrowed)) or any("::" in own for own in config.args)
    if config.getoption("--page") and (is_partial or config.getoption("--size") != "usual"):
        raise pytest.UsageError("--page needs whole modules, on the usual graphs")


@pytest.fixture
def ledger(request):
    return sections[request.path.stem.removeprefix("test_")]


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


def pytest_terminal_summary(terminalreporter, exitstatus, config):
    for name, section in sections.items():
        terminalreporter.section(name)
        terminalreporter.write_line(section.markdown())
    if config.getoption("--page") and exitstatus == pytest.ExitCode.OK:
        page.write(sections)
