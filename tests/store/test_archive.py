import datetime
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import graphcore as gx
from graphcore.graph.storing import graph_entries, graph_from
from graphcore.store import archive
from graphcore.store.archive import Archive, save
from graphcore.store.atomic import owning, replacing

ARRAYS = {
    "floats": np.arange(6.0).reshape(2, 3).T,
    "flags": np.array([True]),
    "none": np.empty((0, 2), ">i4"),
}
TABLES = {
    "table": pl.DataFrame({"a": ["x", None], "b": [datetime.date(2020, 1, 1)] * 2}),
    "bare": pl.DataFrame(height=3),
}


@pytest.fixture
def path(tmp_path):
    save(tmp_path / "file", "thing", {"n": 1}, ARRAYS | TABLES)
    return tmp_path / "file"


def read_all(path):
    opened = Archive(path, "thing")
    assert opened.facts == {"n": 1}
    for name, array in ARRAYS.items():
        np.testing.assert_array_equal(opened.array(name), array)
    assert all(opened.table(name).equals(table) for name, table in TABLES.items())


def test_damage_anywhere_is_an_error_or_harmless(path):
    read_all(path)
    whole, refused = path.read_bytes(), 0
    flipped = (whole[:i] + bytes([whole[i] ^ 1]) + whole[i + 1 :] for i in range(len(whole)))
    for damaged in (*flipped, *(whole[:i] for i in range(0, len(whole), 7)), whole + b"x"):
        path.unlink()
        path.write_bytes(damaged)
        try:
            read_all(path)
        except gx.DamagedFileError:
            refused += 1
    # Only the padding between entries may change unseen.
    assert refused > len(whole) - 64 * len(ARRAYS | TABLES)


def test_another_kind_or_a_later_version_is_refused(path, monkeypatch):
    with pytest.raises(gx.DamagedFileError, match="a thing, not a graph"):
        Archive(path, "graph")
    monkeypatch.setattr(archive, "VERSION", 0)
    with pytest.raises(gx.DamagedFileError, match="version 1"):
        Archive(path, "thing")


def test_a_failed_write_leaves_the_old_file(path):
    with pytest.raises(gx.InputTypeError, match="cannot be stored"):
        save(path, "thing", {}, {"good": np.ones(3), "objects": np.array([None])})
    read_all(path)
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_an_error():
    with pytest.raises(gx.FileError, match="No space"), replacing(Path("/dev/full")) as file:
        file.write(b"x")


def test_a_folder_has_one_owner(tmp_path):
    with owning(tmp_path), pytest.raises(gx.FileError, match="in use"), owning(tmp_path):
        pass
    with owning(tmp_path):
        pass


def test_a_graph_is_stored_whole_and_checked(tmp_path):
    g = gx.Graph.from_tables(
        {"src": ["a"], "dst": [2**63], "w": [1.5]}, bipartite=("A", "B"), directed=False
    )
    facts, entries = graph_entries(g.parts)
    save(tmp_path / "good", "graph", facts, entries)
    save(tmp_path / "bad", "graph", facts, entries | {"dst": np.array([2], np.int32)})
    opened = Archive(tmp_path / "good", "graph")
    again = gx.Graph(graph_from(opened, opened.facts))
    assert (repr(again), again.edges.rows()) == (repr(g), g.edges.rows())
    with pytest.raises(gx.DamagedFileError, match="do not fit"):
        graph_from(Archive(tmp_path / "bad", "graph"), facts)
