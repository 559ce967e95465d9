"""Find rings of accounts that share devices, and spread risk from the flagged ones.

The logins are made up. Most accounts have their own devices, everyone passes through some public
ones, and a few groups share theirs. Pass the number of rows to try it at another size.
"""

import sys

import numpy as np
import polars as pl

import graphcore as gx

RING_SIZE, MOST_SHARERS = 12, 30


def logins(rows):
    """Give logins and flagged accounts. Each thousandth account starts a ring, and is flagged."""
    random, accounts = np.random.default_rng(0), rows // 4
    account = random.integers(accounts, size=rows)
    own, public = (
        2 * account + random.integers(2, size=rows),
        -1 - random.integers(rows // 500, size=rows),
    )
    device = np.where(random.random(rows) < 0.03, random.integers(2 * accounts, size=rows), own)
    device = np.where(random.random(rows) < 0.15, public, device)
    in_ring = account % 1000 < RING_SIZE
    device[in_ring] = 2 * (account - account % 1000)[in_ring] + random.integers(
        3, size=in_ring.sum()
    )
    table = pl.DataFrame({"account": account, "device": device})
    table = table.select(
        pl.format("acct-{}", "account").alias("account"),
        pl.format("dev{}", "device").alias("device"),
    )
    return table, table.filter(account % 1000 == 0)["account"].unique()


def assess(table, flagged):
    """Give each account its component, its ring and its share of the risk."""
    used = gx.Graph.from_tables(table, src="account", dst="device", bipartite=("Account", "Device"))
    # A device that many accounts use says nothing about any two of them.
    shared = used.project("Account", max_degree=MOST_SHARERS)
    return shared.with_vertex_columns(
        component=gx.connected_components(shared),
        ring=gx.leiden(shared),
        risk=gx.pagerank(shared, seeds=flagged),
    ).vertices.drop("label")


if __name__ == "__main__":
    accounts = assess(*logins(int(sys.argv[1]) if sys.argv[1:] else 40_000))
    accounts.write_csv("accounts.csv")
    print(accounts.group_by("ring").agg(pl.len(), pl.sum("risk")).top_k(5, by="risk"))
