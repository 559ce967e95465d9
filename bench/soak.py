"""``python -m bench.soak FOLDER MINUTES`` streams ever-new ids, and prints rows and pages."""

import itertools
import socket
import sys
import threading
import time
from pathlib import Path

import numpy as np
import polars as pl

import graphcore as gx

ROWS_A_STEP, STEP_SECONDS = 1000, 0.02


def send(server):
    random, (client, _) = np.random.default_rng(0), server.accept()
    for step in itertools.count():
        src, dst = 300 * step + random.integers(0, 3000, (2, ROWS_A_STEP))
        edges = pl.DataFrame({"src": src, "dst": dst}).select(
            pl.format("u{} u{} {}", "src", "dst", step)
        )
        try:
            client.sendall(edges.write_csv(include_header=False).encode())
        except OSError:
            return
        time.sleep(STEP_SECONDS)


def soak(folder, minutes):
    server, rows, pages = socket.create_server(("127.0.0.1", 0)), [], []
    threading.Thread(target=send, args=(server,), daemon=True).start()
    edges = gx.streaming.from_socket(*server.getsockname(), "edges", columns=["t"])
    context = gx.streaming.Context(
        "200ms", checkpoint=folder / "state", on_batch=lambda m: rows.append(m.rows)
    )
    windows = edges.graph_windows(500, 10, time="t", track={"parts": gx.connected_components})
    context.write(windows.transform(lambda w: w.merges["parts"]), folder / "merges")
    context.for_each_batch(edges.window("10s", "1s").count_by_value("src"), id)
    context.for_each_batch(edges.update_state("dst", {"seen": "count"}, timeout="5s"), id)
    context.start()
    for _ in range(100):
        context.wait(minutes * 0.6)
        pages.append(Path("/proc/self/statm").read_text().split()[1])
    context.stop()
    print(sum(rows), *pages)


if __name__ == "__main__":
    soak(Path(sys.argv[1]), float(sys.argv[2]))
