"""Watch payments for rings: groups of accounts in which the money only goes round.

The payments are made up. Shoppers pay shops all week, some payments are reversed, and on the
fourth day five accounts begin to pay each other.
"""

import datetime as dt

import numpy as np
import polars as pl

import graphcore as gx

START = dt.datetime(2026, 3, 2)
RING = [f"account{i}" for i in range(9000, 9005)]


def payments(count=5000):
    """Give a week of payments and their reversals, a little out of order."""
    random = np.random.default_rng(0)
    laps = 8 * len(RING)
    payers = [f"account{i}" for i in random.integers(0, 3000, count)] + RING * 8
    payees = [f"shop{i}" for i in random.integers(0, 400, count)] + [*RING[1:], RING[0]] * 8
    minutes = np.append(random.integers(0, 7 * 1440, count), 3 * 1440 + 45 * np.arange(laps))
    paid = pl.DataFrame({"src": payers, "dst": payees, "minute": minutes}).with_columns(
        payment=pl.int_range(pl.len()), amount=random.integers(5, 500, count + laps), sign=1
    )
    reversed_ = paid[:100].with_columns(pl.col("minute") + 30, sign=-1)
    rows = pl.concat([paid, reversed_])
    rows = rows.sort(rows["minute"] + random.integers(0, 10, rows.height))
    return rows.with_columns(time=START + pl.duration(minutes="minute")).drop("minute")


def rings(window):
    """List the components of three or more in which every account both pays and is paid."""
    accounts = window.graph.vertices.with_columns(group=np.asarray(window.labels["groups"]))
    passes_on = (pl.col("sent") > 0) & (pl.col("received") > 0)
    closed = accounts.filter(passes_on.all().over("group"), pl.len().over("group") >= 3)
    return closed.group_by("group").agg("id", pl.col("sent").sum()).sort("group")


def watch(batches):
    """Give each ring once, in the first window that shows it. Its label lasts while it does."""
    windows = gx.streaming.from_batches(batches).graph_windows(
        "24h",
        "1h",
        time="time",
        lateness="15m",
        key="payment",
        sign="sign",
        track={"groups": gx.connected_components},
        aggregate={"sent": ("out", "sum", "amount"), "received": ("in", "sum", "amount")},
    )
    reported = set()
    for window in windows:
        for group, accounts, amount in rings(window).rows():
            if group not in reported:
                reported.add(group)
                yield window.end, accounts, amount


if __name__ == "__main__":
    for time, accounts, amount in watch(payments().iter_slices(500)):
        print(f"{time}: {amount:,} went round {', '.join(accounts)}")
