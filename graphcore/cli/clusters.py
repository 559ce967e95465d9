"""The options that run a command on a Dask cluster."""

import contextlib
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import graphcore as gx
from graphcore.cli.messages import say
from graphcore.errors import InputError, ServiceError

if TYPE_CHECKING:
    from graphcore.graph.graph import Graph

_CONNECT_SECONDS = 10


def _option(help: str, metavar: str | None = None) -> Any:
    return typer.Option(help=help, metavar=metavar, rich_help_panel="On a cluster")


@contextlib.contextmanager
def cluster(
    scheduler: Annotated[str | None, _option("Run on this Dask scheduler.", "ADDRESS")] = None,
    workers: Annotated[int | None, _option("Run on so many local worker processes.")] = None,
    partitions: Annotated[int | None, _option("Default: one for each thread.")] = None,
    strategy: Annotated[str | None, _option("grid, source or random. Default: grid.")] = None,
    checkpoints: Annotated[
        Path | None, _option("A shared folder to save in and resume from.")
    ] = None,
) -> Iterator[Any]:
    """Give a function that reads a file on the cluster, or None if there is no cluster."""
    if scheduler is None and workers is None:
        if partitions is not None or strategy or checkpoints:
            raise InputError(
                "--partitions, --strategy and --checkpoints need --scheduler or --workers"
            )
        yield None
        return
    if scheduler is not None and workers is not None:
        raise InputError("pass either --scheduler or --workers")

    def read(file: Path, **options: Any) -> Any:
        cut: dict[str, Any] = {"partitions": partitions, "strategy": strategy or "grid"}
        graph = gx.distributed.read(file, client=client, **cut, **options)
        facts = graph.report()
        say(
            f"Partitions: {graph.sites.count}, with balance {facts['balance']:.2f} "
            f"and replication {facts['replication']:.2f}."
        )
        return graph if checkpoints is None else graph.with_checkpoints(checkpoints)

    with _connected(scheduler, workers) as client:
        yield read


def _connected(scheduler: str | None, workers: int | None) -> Any:
    from graphcore.arguments import whole_number
    from graphcore.distributed.tasks import distributed

    if scheduler is None:
        count = whole_number("workers", workers, 1, 1024)
        quiet = {"dashboard_address": "127.0.0.1:0", "silence_logs": logging.CRITICAL}
        return distributed.Client(n_workers=count, threads_per_worker=1, host="127.0.0.1", **quiet)
    try:
        return distributed.Client(scheduler, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise ServiceError(f"cannot reach the scheduler {scheduler}: {error}") from None


def model_of(graph: "Graph") -> "Graph":
    """Give a graph or, if it is partitioned, an empty one with its columns."""
    return getattr(graph, "model", graph)


def gathered(values: Any, output: Path | None) -> Any:
    """Bring a result to this machine, or give None after the workers wrote it to a folder."""
    if not hasattr(values, "collect"):
        return values
    if output is None or output.suffix:
        return values.collect()
    values.write(output)
    return None
