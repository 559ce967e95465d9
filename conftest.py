"""What the tests and the docstring examples share."""

import os
from pathlib import Path

import numpy as np
import pytest

import graphcore as gx


@pytest.fixture(autouse=True)
def _doctest_setting(request, doctest_namespace):
    if isinstance(request.node, pytest.DoctestItem):
        import polars as pl

        doctest_namespace.update(gx=gx, np=np, pl=pl, Path=Path)
        if request.node.name.startswith("graphcore.distributed"):
            doctest_namespace["client"] = request.getfixturevalue("client")
        request.getfixturevalue("monkeypatch").chdir(request.getfixturevalue("tmp_path"))


@pytest.fixture(scope="session")
def data():
    """The folder of public graphs that docs/testing.md describes."""
    if "GRAPHCORE_TEST_DATA" not in os.environ:
        pytest.skip("GRAPHCORE_TEST_DATA is not set")
    return Path(os.environ["GRAPHCORE_TEST_DATA"])


@pytest.fixture(scope="session")
def client():
    """Two worker processes on loopback."""
    from tests.distributed.clusters import start_cluster

    with start_cluster(2) as connected:
        yield connected
