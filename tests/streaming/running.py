"""Running pipelines in tests."""

import socket
import time

import graphcore as gx


def ticking(interval="1s", **options):
    return gx.streaming.Context(interval, clock=gx.streaming.SimulatedClock(), **options)


def collect(context, stream):
    """Give the list to which each batch's rows will be added."""
    batches = []
    context.for_each_batch(stream, lambda batch: batches.append(batch.rows.rows()))
    return batches


def by_ticks(stream, **options):
    context = ticking(**options)
    batches = collect(context, stream)
    context.run()
    return batches


def flat(batches):
    return [row for batch in batches for row in batch]


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)


def listening():
    server = socket.create_server(("127.0.0.1", 0))
    server.settimeout(60)
    return server
