import contextlib
import pickle
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import graphcore as gx
from graphcore.graph.stored import native_entries
from graphcore.store.archive import save
from tests.io.graphs import sample, typed
from tests.support import medium

ALGORITHMS = [
    gx.pagerank,
    gx.connected_components,
    gx.triangle_count,
    gx.leiden,
    gx.Graph.degrees,
    lambda g: gx.bfs(g, int(g.ids[5]), direction="in"),
    lambda g: gx.shortest_paths(g.reverse(), int(g.ids[5])),
    lambda g: gx.aggregate_messages(g, to_src=lambda t: t.edge.weight, merge="sum"),
    lambda g: g.to_scipy(parallel="min").data,
    lambda g: g.csc.edge_ids,
    lambda g: gx.pagerank(gx.DynamicGraph(g).snapshot().filter_edges(pl.col("weight") > 9)),
    lambda g: gx.pagerank(pickle.loads(pickle.dumps(g))),
]


@pytest.mark.parametrize("name", ["directed", "communities"])
def test_a_mapped_graph_gives_the_same_answers(name, tmp_path):
    graph = medium(name).with_edge_columns(note=pl.format("a long enough note {}", "src"))
    gx.write(graph, tmp_path / "a.gxg")
    mapped = gx.read(tmp_path / "a.gxg")
    # Writing over the file does not disturb a graph that has it open.
    gx.write(sample(), tmp_path / "a.gxg")
    for algorithm in ALGORITHMS:
        np.testing.assert_array_equal(algorithm(mapped), algorithm(graph))
    assert mapped.edges.equals(graph.edges)


def test_every_type_of_column_is_kept(tmp_path):
    types = [
        pl.Int128,
        pl.UInt8,
        pl.Float32,
        pl.Decimal(9, 2),
        pl.Datetime("ns", "Europe/Oslo"),
        pl.Duration,
    ]
    count = 300_000
    columns = {f"c{i}": pl.Series(np.arange(count) % 9).cast(own) for i, own in enumerate(types)}
    graph = gx.Graph.from_edges(
        np.arange(count),
        np.zeros(count, int),
        **columns,
        kind=pl.Series(["a"] * count, dtype=pl.Enum(["a"])),
    )
    for own in (graph, graph.drop_columns(edges="c0")):
        gx.write(own, tmp_path / "a.gxg")
        back = gx.read(tmp_path / "a.gxg").edges
        assert (back.schema, back.equals(own.edges)) == (own.edges.schema, True)


def test_version_1_still_opens():
    graph = gx.read(Path(__file__).with_name("version-1.gxg"))
    assert (graph.edges.equals(typed().edges), graph.vertices.equals(typed().vertices)) == (
        True,
        True,
    )
    assert graph.csc.edge_ids.tolist() == typed().csc.edge_ids.tolist()


def everything(graph):
    rows = [
        getattr(side, own).tolist()
        for side in (graph.csr, graph.csc)
        for own in ("indptr", "indices", "edge_ids")
    ]
    return graph.edges.rows(), graph.vertices.rows(), rows


def test_any_changed_byte_is_an_error_or_only_padding(tmp_path):
    gx.write(sample(), path := tmp_path / "a.gxg")
    data, expected, refused = path.read_bytes(), everything(sample()), 0
    for at in range(0, len(data), 3):
        for damaged in (data[:at], data[:at] + bytes([data[at] ^ 4]) + data[at + 1 :]):
            (own := tmp_path / f"{at}-{len(damaged)}.gxg").write_bytes(damaged)
            refused += 1
            with contextlib.suppress(gx.DamagedFileError):
                assert everything(gx.read(own)) == expected
                refused -= 1
    assert refused > len(data) // 2


def test_an_array_is_checked_only_when_it_is_used(tmp_path):
    gx.write(graph := sample().with_edge_columns(note="marker"), path := tmp_path / "a.gxg")
    path.write_bytes(path.read_bytes().replace(b"marker", b"market"))
    mapped = gx.read(path)
    assert (mapped.num_edges, gx.bfs(mapped, 0).tolist()) == (5, gx.bfs(graph, 0).tolist())
    with pytest.raises(gx.DamagedFileError, match="edges/0"):
        mapped.edges  # noqa: B018


@pytest.mark.parametrize("name", ["src", "out/indptr", "in/indices", "out/edge_ids"])
def test_numbers_out_of_range_are_refused_despite_their_checksum(name, tmp_path):
    facts, entries = native_entries(sample())
    save(tmp_path / "a.gxg", "graph", facts, entries | {name: entries[name] + 99})
    with pytest.raises(gx.DamagedFileError, match="fit"):
        everything(gx.read(tmp_path / "a.gxg"))
