"""`Context`: runs streams into outputs, at a batch interval."""

import atexit
import collections
import contextlib
import functools
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import polars as pl

from graphcore.arguments import flag, one_of, whole_number
from graphcore.errors import InputError, InputTypeError
from graphcore.io.files import PathLike, as_path
from graphcore.streaming.dynamic import DynamicGraph
from graphcore.streaming.interrupts import exit_on_sigterm, handling_stops
from graphcore.streaming.kafka import KafkaOutput
from graphcore.streaming.pipelines.clocks import Clock
from graphcore.streaming.pipelines.outputs import PART_FORMATS, Feed, Output, PartFiles, show
from graphcore.streaming.pipelines.running import Metrics, Run, RunRules
from graphcore.streaming.pipelines.steps import Batch, Node, Progress, Setting, Step
from graphcore.streaming.stream import Stream
from graphcore.streaming.times import nanoseconds

_METRICS_KEPT = 1000


class Context:
    """Runs streams into outputs. Only what feeds an output is computed, and each step once.

    Parameters
    ----------
    interval : duration, optional
        Such as ``"1s"``. Without it, a batch is made whenever a source has rows.
    checkpoint : path, optional
        A folder from which the same pipeline resumes, after a stop or a crash.
    accept_changes : bool
        Resume even if functions, expressions or addresses have changed.
    dead_letters : path, list or function, optional
        Where frames of malformed records go. Without it the first stops the stream.
    clock : Clock, optional
    on_batch : function, optional
        Called with the `Metrics` of each batch.

    Examples
    --------
    >>> context, seen = gx.streaming.Context(), []
    >>> numbers = gx.streaming.from_batches([{"n": [1, 2]}, {"n": [3]}])
    >>> context.for_each_batch(numbers.reduce(n="sum"), lambda b: seen.append(b.rows.item()))
    >>> context.run()
    >>> seen, context.metrics["rows"].to_list()
    ([3, 3], [2, 1])
    """

    def __init__(
        self,
        interval: Any = None,
        *,
        checkpoint: PathLike | None = None,
        accept_changes: bool = False,
        dead_letters: PathLike | Callable[[pl.DataFrame], Any] | list[pl.DataFrame] | None = None,
        clock: Clock | None = None,
        on_batch: Callable[[Metrics], Any] | None = None,
    ) -> None:
        period = 0 if interval is None else nanoseconds(interval, "interval")
        if period is None or (interval is not None and period < 1000):
            raise InputError(
                f"interval must be a duration such as '1s' or '200ms', not {interval!r}"
            )
        self._rules = RunRules(
            period,
            clock or Clock(),
            None if checkpoint is None else as_path(checkpoint),
            flag("accept_changes", accept_changes),
            None if dead_letters is None else _dead_letter_output(dead_letters),
            self._report,
        )
        self._on_batch, self._metrics = on_batch, collections.deque[Metrics](maxlen=_METRICS_KEPT)
        self._ends: list[Node] = []
        self._thread: threading.Thread | None = None
        self._done, self._is_signalled = threading.Event(), False
        self._error: BaseException | None = None

    def _report(self, metrics: Metrics) -> None:
        self._metrics.append(metrics)
        if self._on_batch:
            self._on_batch(metrics)

    @property
    def metrics(self) -> pl.DataFrame:
        """The `Metrics` of the last thousand batches."""
        return pl.DataFrame(list(self._metrics.copy()), Metrics._fields, orient="row")

    def _add(
        self, name: str, stream: Stream, make: Callable[[Setting], Step], **about: Any
    ) -> Node:
        if not isinstance(stream, Stream):
            raise InputTypeError(f"{name} takes a Stream first, not {type(stream).__name__}")
        if self._thread is not None:
            raise InputError("outputs must be added before the context starts")
        self._ends.append(Node(name, make, (stream._node,), about))
        return self._ends[-1]

    def print(self, stream: Stream, rows: int = 10) -> None:
        """Print each batch's time or window, and its first rows.

        Examples
        --------
        >>> context = gx.streaming.Context("1s", clock=gx.streaming.SimulatedClock())
        >>> context.print(gx.streaming.from_batches([{"word": ["a", "b"]}]), rows=1)
        >>> context.run()
        --- Time: 1970-01-01 00:00:01+00:00 ---
        word='a'
        ...
        """
        showing = functools.partial(show, count=whole_number("rows", rows))
        self._add("print", stream, lambda setting: Output(setting.progress, showing))

    def for_each_batch(self, stream: Stream, function: Callable[[Batch], Any]) -> None:
        """Call a function with each `Batch`. After a crash it may get some again, with their ids.

        Examples
        --------
        >>> context = gx.streaming.Context()
        >>> context.for_each_batch(gx.streaming.from_batches([{"n": [7]}]), lambda b: print(b.id))
        >>> context.run()
        0
        """
        if not callable(function):
            raise InputTypeError(f"for_each_batch takes a function, not {function!r:.60}")
        self._add("for_each_batch", stream, lambda setting: Output(setting.progress, function))

    def write(self, stream: Stream, folder: PathLike, format: str = "parquet") -> None:
        """Write each batch that has rows as a file, exactly once, with the bounds of its window.

        Parameters
        ----------
        stream : Stream
        folder : path
        format : {"parquet", "csv"}

        Examples
        --------
        >>> context = gx.streaming.Context()
        >>> context.write(gx.streaming.from_batches([{"n": [1]}, {"n": [2]}]), "parts")
        >>> context.run()
        >>> pl.read_parquet("parts/*.parquet")["n"].to_list()
        [1, 2]
        """
        place = as_path(folder), one_of("format", format, PART_FORMATS)
        self._add(
            "write", stream, lambda s: PartFiles(s.progress, *place), folder=place[0], format=format
        )

    def to_kafka(
        self,
        stream: Stream,
        servers: str,
        topic: str,
        *,
        format: str = "json",
        key: str | None = None,
        config: Mapping[str, Any] | None = None,
    ) -> None:
        """Send each row as a message, at least once, with the headers ``batch`` and ``row``.

        Parameters
        ----------
        stream : Stream
        servers, topic : str
        format : {"json", "csv"}
        key : str, optional
            The column that gives each message's key.
        config : dict, optional
            Settings for librdkafka, such as those for security.

        Examples
        --------
        >>> context = gx.streaming.Context()
        >>> context.to_kafka(gx.streaming.from_batches([{"n": [1]}]), "localhost:9092", "numbers")
        """
        options = (servers, topic, one_of("format", format, ("json", "csv")), key, config or {})
        self._add("to_kafka", stream, lambda s: KafkaOutput(s.progress, *options), topic=topic)

    def feed(
        self,
        stream: Stream,
        live: DynamicGraph,
        *,
        src: str = "src",
        dst: str = "dst",
        sign: str | None = None,
        on: Sequence[str] | None = None,
        missing: str = "error",
    ) -> Stream:
        """Apply each batch of edges to a live graph, which the checkpoint then covers.

        Parameters
        ----------
        stream : Stream
        live : DynamicGraph
        src, dst, on, missing
            As in `DynamicGraph.apply`.
        sign : str, optional
            A column that makes the rows signed events. Without it each row adds an edge.

        Returns
        -------
        Stream
            A row of counts for each batch, from which `Stream.tracked` goes on.

        Examples
        --------
        >>> context, live = gx.streaming.Context(), gx.DynamicGraph()
        >>> _ = context.feed(gx.streaming.from_batches([{"src": [1], "dst": [2]}]), live)
        >>> context.run()
        >>> live.num_edges
        1
        """
        if not isinstance(live, DynamicGraph):
            raise InputTypeError(f"feed takes a DynamicGraph, not {type(live).__name__}")
        options = {"src": src, "dst": dst, "on": on, "missing": missing}
        options |= {} if sign is None else {"sign": sign}
        return Stream(self._add("feed", stream, lambda _: Feed(live, options), **options))

    def run(self) -> None:
        """Start, and wait until the sources end or the stream is stopped.

        Examples
        --------
        >>> context = gx.streaming.Context()
        >>> context.print(gx.streaming.from_batches([]))
        >>> context.run()
        """
        with self._stopping_on_signals():
            self.start()
            self.wait()

    def start(self) -> None:
        """Recover from the checkpoint, open the sources, and go on in another thread.

        Examples
        --------
        >>> import queue
        >>> context, tables = gx.streaming.Context(), queue.Queue()
        >>> context.for_each_batch(gx.streaming.from_queue(tables), lambda b: print(b.rows.item()))
        >>> context.start(), tables.put({"n": [7]}), context.stop()
        7
        (None, None, None)
        """
        if not self._ends:
            raise InputError(
                "nothing would be computed; add an output, such as context.print(stream)"
            )
        if self._thread is not None:
            raise InputError(
                "a context runs once; make another, with the same checkpoint to resume"
            )
        run = Run(self._ends, self._rules)

        def work() -> None:
            try:
                collections.deque(run, maxlen=0)
            except BaseException as error:  # noqa: BLE001
                self._error = error
            finally:
                atexit.unregister(self.stop)
                self._done.set()
                run.is_ready.set()

        self._thread = threading.Thread(target=work, name="graphcore stream", daemon=True)
        atexit.register(self.stop)
        exit_on_sigterm()
        self._thread.start()
        run.is_ready.wait()
        self._raise_error()

    def wait(self, timeout: float | None = None) -> bool:
        """Wait for the end, or so many seconds, and raise whatever error stopped the stream.

        Meanwhile Ctrl-C and SIGTERM stop it gracefully, and a second one does not wait for that.

        Returns
        -------
        bool
            Whether it has ended.

        Examples
        --------
        >>> context = gx.streaming.Context()
        >>> context.print(gx.streaming.from_batches([]))
        >>> context.start()
        >>> context.wait()
        True
        """
        if self._thread is None:
            raise InputError("the context has not started")
        with self._stopping_on_signals():
            self._done.wait(timeout)
        self._raise_error()
        return self._done.is_set()

    def stop(self) -> None:
        """Receive no more, and return once all that was received is processed.

        Open windows are left to the checkpoint or, without one, closed as they are. From within
        an output it returns at once.

        Examples
        --------
        >>> import itertools
        >>> context, endless = gx.streaming.Context(), itertools.repeat({"n": [1]})
        >>> context.for_each_batch(gx.streaming.from_batches(endless), lambda _: context.stop())
        >>> context.run()
        """
        self._rules.stop.set()
        if self._thread not in (None, threading.current_thread()):
            self.wait()

    def _raise_error(self) -> None:
        error, self._error = self._error, None
        if error is not None:
            raise error

    def _stopping_on_signals(self) -> contextlib.AbstractContextManager[None]:
        def handle(*_: Any) -> None:
            if self._is_signalled:
                atexit.unregister(self.stop)
                raise KeyboardInterrupt
            self._is_signalled = True
            self._rules.stop.set()

        return handling_stops(handle)


def _dead_letter_output(place: Any) -> Callable[[Progress], Step]:
    deliver = getattr(place, "append", place)
    if callable(deliver):
        return lambda progress: Output(progress, lambda batch: deliver(batch.rows))
    folder = as_path(place)
    return lambda progress: PartFiles(progress, folder, "parquet")
