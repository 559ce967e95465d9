"""The five whole jobs among the examples, against other ways to the same answers."""

import datetime as dt
import signal
import subprocess
import sys
import time
from pathlib import Path

import networkx as nx
import numpy as np
import polars as pl
import pytest

import graphcore as gx
from examples import cell_clusters, entity_resolution, fraud_rings, gene_ranking, payment_monitor
from tests.support import by_first_member, to_igraph, to_networkx


def test_the_risk_lies_in_the_planted_rings():
    table, flagged = fraud_rings.logins(40_000)
    accounts = fraud_rings.assess(table, flagged)
    assert sorted(accounts["id"]) == sorted(table["account"].unique())
    number = pl.col("id").str.strip_prefix("acct-").cast(int)
    planted = accounts.filter(number % 1000 < fraud_rings.RING_SIZE)
    assert planted["risk"].sum() > 0.9
    assert planted.group_by(number // 1000).agg(pl.col("ring").n_unique())["ring"].max() == 1


def test_a_killed_monitor_writes_each_alert_once(tmp_path):
    command = [sys.executable, Path(payment_monitor.__file__), "20000"]
    with subprocess.Popen(command, cwd=tmp_path) as first:
        while first.poll() is None and len(list(tmp_path.glob("monitor/alerts/*.parquet"))) < 10:
            time.sleep(0.005)
        first.kill()
    assert first.returncode == -signal.SIGKILL
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    found = pl.read_parquet(tmp_path / "monitor" / "alerts" / "*.parquet")
    rows = payment_monitor.payments(20_000).filter(
        pl.col("src") // 4 == pl.col("dst") // 4, pl.col("src") != pl.col("dst")
    )
    assert found["window_end"].n_unique() > 72
    for (end,), alerts in found.group_by("window_end"):
        inside = rows.filter(pl.col("time").is_between(end - dt.timedelta(days=1), end, "left"))
        standing = inside.filter(pl.col("sign").min().over("payment") > 0)
        expected = standing.group_by(owner=pl.col("src") // 4).agg(pl.sum("amount"))
        assert (
            alerts.group_by("owner")
            .agg(pl.sum("amount"))
            .sort("owner")
            .equals(expected.sort("owner"))
        )


def test_cells_of_one_cluster_have_one_type():
    matrix, types = cell_clusters.connectivities(3000)
    labels, clusters = cell_clusters.cluster(matrix)
    counts = [own.info["count"] for own in labels.values()]
    assert counts == sorted(counts)
    assert clusters.vertices["size"].to_list() == np.bincount(labels[0.05]).tolist()
    table = pl.DataFrame({"cluster": np.asarray(labels[1]), "type": types})
    assert (
        table.select(
            (pl.col("type") == pl.col("type").mode().first().over("cluster")).mean()
        ).item()
        > 0.95
    )


def test_genes_are_ranked_as_igraph_ranks_them(data):
    network = gx.largest_component(
        gx.read(data / "graphs" / "PP-Pathways_ppi.csv.gz", directed=False)
    )
    sets, other = gene_ranking.random_sets(network, 9), to_igraph(network)
    for number, gene, rank, path in gene_ranking.candidates(network, sets)[-4:].rows():
        seeds, at = (
            np.searchsorted(network.ids, sets[number]).tolist(),
            int(np.searchsorted(network.ids, gene)),
        )
        assert rank == pytest.approx(
            other.personalized_pagerank(reset_vertices=seeds)[at], abs=1e-6
        )
        assert (path[0] in sets[number], path[-1], len(path) - 1) == (
            True,
            gene,
            np.min(other.distances(at, seeds)),
        )


def test_entities_follow_the_days():
    pairs = gx.Graph.from_tables(entity_resolution.scored_pairs(4000, 2000), directed=False)
    accepted = pairs.filter_edges(pl.col("score") >= entity_resolution.ACCEPTED)
    other, days = to_networkx(accepted), entity_resolution.daily_changes(accepted, 100, 2000)
    count = entity_resolution.entities(pairs)[entity_resolution.ACCEPTED].info["count"]
    assert count == nx.number_connected_components(other)
    for (added, retracted), (merges, splits, found) in zip(
        days, entity_resolution.follow(accepted, days), strict=True
    ):
        other.remove_edges_from(retracted.select("src", "dst").rows())
        other.add_edges_from(added.filter(pl.col("score") >= 0.7).select("src", "dst").rows())
        groups = {v: i for i, own in enumerate(nx.connected_components(other)) for v in own}
        assert found.tolist() == by_first_member([groups[v] for v in found.ids])
        assert min(merges.height, splits.height) > 0
    trust = entity_resolution.confidence(pairs, pairs.ids % 100 == 0, rounds=99)
    lengths = -np.log(pairs.edges["score"].to_numpy())
    np.testing.assert_allclose(
        trust, np.exp(-gx.shortest_paths(pairs, pairs.ids[pairs.ids % 100 == 0], weight=lengths))
    )
