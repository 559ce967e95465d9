"""Streams of tables that are already in memory, or that the user's own code gives."""

import itertools
import queue as queues
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any

import polars as pl

from graphcore.arguments import whole_number
from graphcore.errors import InputError, InputTypeError
from graphcore.graph.graph import Graph
from graphcore.graph.tables import TableLike, as_frame, is_table
from graphcore.io.files import PathLike
from graphcore.io.reading import read
from graphcore.programs.checkpoints import digest
from graphcore.streaming.pipelines.steps import Node
from graphcore.streaming.row_buffer import joined_rows
from graphcore.streaming.sources.base import Source
from graphcore.streaming.stream import Stream

_MAX_QUEUED_ROWS, _MAX_QUEUED_TABLES = 1_000_000, 10_000
_MARK_ROWS = 100


def stream_of(name: str, make: Callable[[], Source], *, directed: bool = True) -> Stream:
    """Make a stream whose every run has a source of its own. Bad arguments raise now."""
    make()
    return Stream(Node(name, lambda _: make(), directed=directed))


def from_source(source: Source) -> Stream:
    """Make a stream of your own `Source`.

    Examples
    --------
    >>> class Once(gx.streaming.Source):
    ...     def read(self):
    ...         self.finished = True
    ...         return {"n": [7]}
    >>> [batch.item() for batch in gx.streaming.from_source(Once())]
    [7]
    """
    if not isinstance(source, Source):
        raise InputTypeError(f"from_source takes a gx.streaming.Source, not {source!r:.60}")

    def afresh() -> Source:
        source.finished = False
        return source

    return stream_of("from_source", afresh)


class _Tables(Source):
    name = "the tables"

    def __init__(self, tables: Iterable[TableLike], replayable: bool | None) -> None:
        self._tables = [tables] if is_table(tables) else tables
        if not isinstance(self._tables, Iterable) or isinstance(tables, str):
            raise InputTypeError(f"from_batches takes tables, not {tables!r:.60}")
        self._is_known = replayable is not None or not isinstance(tables, Iterator)
        self.replayable = replayable is not False

    def _check_resumable(self) -> None:
        if not self._is_known:
            raise InputError(
                "with a checkpoint, say whether this iterator starts again from its first table "
                "in the next run: pass replayable=True or replayable=False to from_batches"
            )

    def open(self, position: Any) -> None:
        self.position = position or 0
        skipped = self.position if self.replayable else 0
        self._next = itertools.islice(self._tables, skipped, None)

    def read(self) -> TableLike | None:
        for table in self._next:
            self.position += 1
            return table
        self.finished = True
        return None


def from_batches(tables: Iterable[TableLike], *, replayable: bool | None = None) -> Stream:
    """Make a stream with a batch for each table. They are read one at a time, as they are needed.

    Parameters
    ----------
    tables : iterable
    replayable : bool, optional
        Whether a later run gets the same tables, so that it skips those in its checkpoint. A list
        does. For an iterator you must say.

    Examples
    --------
    >>> [batch.height for batch in gx.streaming.from_batches([{"src": [1], "dst": [2]}])]
    [1]
    """
    return stream_of("from_batches", lambda: _Tables(tables, replayable))


class _Queue(Source):
    name = "the queue"

    def __init__(self, queue: Any) -> None:
        if not hasattr(queue, "get_nowait"):
            raise InputTypeError(f"from_queue takes a queue.Queue, not {queue!r:.60}")
        # How many more items to take. Until a stop it is negative, so it never counts down to 0.
        self._queue, self._left = queue, -1

    def stop(self) -> None:
        self._left = self._queue.qsize()

    def read(self) -> pl.DataFrame | None:
        frames: list[pl.DataFrame] = []
        rows = 0
        while self._left and rows < _MAX_QUEUED_ROWS and len(frames) < _MAX_QUEUED_TABLES:
            try:
                table = self._queue.get_nowait()
            except queues.Empty:
                self._left = min(self._left, 0)
                break
            self._left = 0 if table is None else self._left - 1
            if table is not None:
                frames.append(as_frame(table, "an item of the queue"))
                rows += frames[-1].height
        self.finished = not self._left
        return joined_rows(frames) if frames else None


def from_queue(queue: Any) -> Stream:
    """Make a stream of the tables that other threads put in a queue. None ends it.

    A batch has all that are waiting. Give the queue a ``maxsize`` to slow a fast producer.

    Examples
    --------
    >>> import queue
    >>> tables = queue.Queue()
    >>> for item in ({"n": [1]}, {"n": [2]}, None):
    ...     tables.put(item)
    >>> [batch.height for batch in gx.streaming.from_queue(tables)]
    [2]
    """
    return stream_of("from_queue", lambda: _Queue(queue))


class _Replay(Source):
    replayable = True

    def __init__(self, graph: Graph, size: int) -> None:
        self._graph, self._size, self._time = graph, size, ""

    @cached_property
    def name(self) -> str:
        edges = self._graph.edges
        return f"{edges.height:,} edges with the checksum {digest(edges):x}"

    def _order_by(self, column: str) -> None:
        self._time = column

    def open(self, position: Any) -> None:
        edges = self._graph.edges
        is_timed = self._time in edges.columns and not edges[self._time].is_sorted()
        self._edges = edges.sort(self._time, maintain_order=True) if is_timed else edges
        self._count = position[0] if position else 0
        if self._count and position != self.position:
            raise InputError(
                f"these edges do not begin with the {self._count:,} that were read; choose "
                "another checkpoint folder, or put the files in a folder and stream that"
            )

    @property
    def position(self) -> Any:
        """A count of rows, and a checksum of the last of them to know the edges by."""
        return [self._count, digest(self._edges[max(self._count - _MARK_ROWS, 0) : self._count])]

    def read(self) -> pl.DataFrame | None:
        rows = self._edges.slice(self._count, self._size)
        self._count += rows.height
        self.finished = self._count >= self._edges.height
        return rows if rows.height else None


def replay(source: PathLike | Graph, *, batch_size: int = 100_000, **options: Any) -> Stream:
    r"""Make a stream of the edges of a file or a graph. For windows they come in time order.

    Parameters
    ----------
    source : str, path or Graph
    batch_size : int
    **options
        As in `graphcore.read`. The endpoints are then the columns ``src`` and ``dst``.

    Examples
    --------
    >>> _ = Path("calls.txt").write_text("1 2 15\n2 3 4\n")
    >>> [w.start for w in gx.streaming.replay("calls.txt").graph_windows(10, time="column_3")]
    [0, 10]
    """
    if isinstance(source, Graph) and options:
        raise InputError(f"{next(iter(options))}= tells how to read a file, but this is a graph")
    graph = source if isinstance(source, Graph) else read(source, **options)
    if len(graph.index.ids) > 1:
        raise InputError(
            "a stream has one kind of vertex, so the ids of two labels would be confused"
        )
    size = whole_number("batch_size", batch_size, 1)
    return stream_of("replay", lambda: _Replay(graph, size), directed=graph.directed)
