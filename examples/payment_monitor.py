"""Watch a day's payments, hour by hour, for money that moves between accounts of one owner.

Payments come late and some are reversed. Kill the script at any time: the next run goes on from
its checkpoint, and each alert is written once. Pass a number of payments for another size.
"""

import datetime as dt
import sys
from pathlib import Path

import numpy as np
import polars as pl

import graphcore as gx

START, DAYS = dt.datetime(2026, 3, 2), 3
SELF_DEALING = """
    FROM payments MATCH (a)-[paid]->(b)
    FROM owners MATCH (first:Account)<-[:OWNS]-(owner:Person)-[:OWNS]->(second:Account)
    WHERE first.id = a.id AND second.id = b.id
    RETURN owner.id AS owner, a.group AS group, count(*) AS payments, sum(paid.amount) AS amount
    ORDER BY owner, group
"""


def owners(accounts):
    """Give everyone four accounts."""
    numbers = np.arange(accounts)
    return gx.Graph.from_typed_tables(
        {"Person": {"id": np.unique(numbers // 4)}, "Account": {"id": numbers}},
        {("Person", "OWNS", "Account"): {"src": numbers // 4, "dst": numbers}},
    )


def payments(count):
    """Give payments up to ten minutes out of order. One in fifty is reversed an hour later."""
    random = np.random.default_rng(0)
    payer, payee = random.integers(count // 2, size=(2, count))
    payee = np.where(random.random(count) < 0.01, payer ^ 1, payee)
    paid = pl.DataFrame({"src": payer, "dst": payee}).with_columns(
        second=random.integers(DAYS * 86_400, size=count),
        amount=random.integers(5, 500, count),
        payment=pl.int_range(count),
        sign=1,
    )
    rows = pl.concat([paid, paid[::50].with_columns(pl.col("second") + 3600, sign=-1)])
    rows = rows.sort(rows["second"] + random.integers(600, size=rows.height), maintain_order=True)
    return rows.with_columns(time=START + pl.duration(seconds="second")).drop("second")


def monitor(batches, ownership, folder):
    """Write the alerts of each window to ``alerts`` in a folder."""
    session = gx.Session()
    session.store("owners", ownership)

    def alerts(window):
        session.store(
            "payments",
            window.graph.with_vertex_columns(group=window.labels["groups"]),
            replace=True,
        )
        return session.query(SELF_DEALING)

    windows = gx.streaming.from_batches(batches, replayable=True).graph_windows(
        "24h",
        "1h",
        time="time",
        lateness="15m",
        key="payment",
        sign="sign",
        track={"groups": gx.connected_components},
    )
    context = gx.streaming.Context(checkpoint=folder / "checkpoint")
    context.write(windows.transform(alerts), folder / "alerts")
    context.run()
    return pl.read_parquet(folder / "alerts" / "*.parquet")


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 5000
    found = monitor(payments(count).iter_slices(count // 100), owners(count // 2), Path("monitor"))
    print(found.group_by("owner").agg(pl.max("amount")).sort("amount", "owner").tail(5))
