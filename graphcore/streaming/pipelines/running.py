"""One run of a pipeline: recover, and then take in, log and process a batch at each tick."""

import contextlib
import datetime
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from graphcore.errors import DamagedFileError, InputError, MalformedRecordError
from graphcore.graph.tables import as_frame
from graphcore.store.atomic import owning
from graphcore.streaming.pipelines.checkpoints import Checkpoints
from graphcore.streaming.pipelines.clocks import Clock
from graphcore.streaming.pipelines.flow import Flow
from graphcore.streaming.pipelines.steps import BLANK, Batch, Node, Progress, Step
from graphcore.streaming.sources.base import Source

_IDLE_SECONDS = 0.01
_EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)


class Metrics(NamedTuple):
    """One batch: its `rows`, the seconds that it waited and took, and the rows set aside."""

    batch: int
    time: datetime.datetime
    rows: int
    delay: float
    seconds: float
    late: int
    rejected: int


@dataclass
class RunRules:
    """What a `Context` says. The `interval` is in nanoseconds."""

    interval: int = 0
    clock: Clock = field(default_factory=Clock)
    checkpoint: Path | None = None
    accept_changes: bool = False
    dead_letters: Callable[[Progress], Step] | None = None
    report: Callable[[Metrics], Any] | None = None
    stop: threading.Event = field(default_factory=threading.Event)


class Run:
    """Iterating runs the pipeline, and gives the batches of its ends."""

    def __init__(self, ends: Sequence[Node], rules: RunRules) -> None:
        self._rules, self._number = rules, 0
        self._progress = Progress(rules.checkpoint is not None, rules.dead_letters is not None)
        self._flow = Flow(ends, self._progress, rules.interval)
        self._sources = list(self._flow.sources.values())
        self._dead_letters = rules.dead_letters(self._progress) if rules.dead_letters else None
        self._steps = [*self._flow.steps.values(), *filter(None, [self._dead_letters])]
        self._positions: list[Any] = [None] * len(self._sources)
        # Each source's columns, for the batches in which it has no rows.
        self._shapes = [BLANK] * len(self._sources)
        self._checkpoints: Checkpoints | None = None
        self.is_ready = threading.Event()
        written = [rules.checkpoint, *(step.folder for step in self._steps)]
        _refuse_shared_folders(written, {source._folder for source in self._sources})

    def __iter__(self) -> Iterator[Batch]:
        rules = self._rules
        with contextlib.ExitStack() as cleanup:
            if rules.checkpoint is not None:
                for source in self._sources:
                    source._check_resumable()
                cleanup.enter_context(owning(rules.checkpoint))
            for step in self._steps:
                cleanup.callback(step.close)
                step.open()
            yield from self._recover()
            for source, position in zip(self._sources, self._positions, strict=True):
                cleanup.callback(source.close)
                if position is not None and not isinstance(type(source).position, property):
                    # A subclass's own `open` need not set it.
                    source.position = position
                source.open(position)
            if self._checkpoints and not self._number:
                # Where a source starts may depend on the moment, as Kafka's latest offsets do.
                self._positions = [source.position for source in self._sources]
                self._snapshot(self._checkpoints)
            self.is_ready.set()
            yield from self._receive()

    def _recover(self) -> Iterator[Batch]:
        rules, checkpoints = self._rules, None
        if rules.checkpoint is not None:
            checkpoints = Checkpoints(
                rules.checkpoint, self._flow.identity(), accept_changes=rules.accept_changes
            )
            if snapshot := checkpoints.latest_snapshot():
                self._number = snapshot["number"]
                self._positions, self._shapes = snapshot["positions"], snapshot["shapes"]
                self._flow.load(snapshot)
            for record, was_delivered in checkpoints.logged_batches():
                self._progress.quiet = was_delivered
                self._progress.revised = checkpoints.is_revised
                yield from self._process(record, 0.0, time.perf_counter())
            self._progress.quiet = self._progress.revised = False
            if checkpoints.damage and not all(source.replayable for source in self._sources):
                raise DamagedFileError(
                    f"{checkpoints.damage}. Its source cannot give those rows again; restore the "
                    "file, or start afresh with other folders"
                )
        if self._dead_letters:
            # Its parts are numbered as the run's batches are, so it needs no state of its own.
            self._dead_letters.load(self._number)
        rolled_back = bool(checkpoints and (checkpoints.damage or checkpoints.is_revised))
        for step in self._steps:
            step.begin(rolled_back=rolled_back)
        self._checkpoints = checkpoints
        if checkpoints and checkpoints.damage:
            checkpoints.discard_from(self._number)
        if checkpoints and checkpoints.changed:
            self._snapshot(checkpoints)

    def _receive(self) -> Iterator[Batch]:
        interval, clock, stop = self._rules.interval, self._rules.clock, self._rules.stop
        due, stopped = int(clock.now() * 1e9), False
        due -= due % (interval or 1)
        while not self._has_ended():
            due = due + interval if interval else int(clock.now() * 1e9)
            if interval:
                clock.wait_until(due / 1e9, stop)
            if stop.is_set() and not stopped:
                stopped = True
                for source in self._sources:
                    source.stop()
            arrivals = [_arrival(source) for source in self._sources]
            arrived = any(own[k] is not None for own in arrivals for k in ("rows", "rejected"))
            if arrived or (interval and not self._has_ended()):
                yield from self._take_in(arrivals, due)
            elif not self._has_ended():
                stop.wait(_IDLE_SECONDS)
        # With a checkpoint, the windows that a stop leaves open go on in the next run.
        if not (stopped and self._checkpoints):
            yield from self._take_in(None, due)
        if self._checkpoints:
            self._checkpoints.mark_delivered(self._number)

    def _has_ended(self) -> bool:
        return all(source.finished for source in self._sources)

    def _take_in(self, arrivals: list[dict[str, Any]] | None, due: int) -> Iterator[Batch]:
        """Log and process a batch, or for None the end of the data."""
        record = {
            "time": _EPOCH + datetime.timedelta(microseconds=due // 1000),
            "arrivals": arrivals,
        }
        delay, started = max(0.0, self._rules.clock.now() - due / 1e9), time.perf_counter()
        if self._checkpoints:
            # Raise before logging a malformed record that can be corrected and read again.
            if all(source.replayable for source in self._sources):
                self._rejected(arrivals)
            self._checkpoints.log(self._number, record)
        yield from self._process(record, delay, started)
        if self._checkpoints and self._checkpoints.wants_snapshot:
            self._snapshot(self._checkpoints)

    def _snapshot(self, checkpoints: Checkpoints) -> None:
        sources = {"positions": self._positions, "shapes": self._shapes}
        checkpoints.snapshot(self._number, self._flow.save() | sources)

    def _rejected(self, arrivals: list[dict[str, Any]] | None) -> list[pl.DataFrame]:
        """Give the malformed records, or raise for the first if they have nowhere to go."""
        rejected = [own["rejected"] for own in arrivals or () if own["rejected"] is not None]
        if rejected and not self._dead_letters and not self._progress.quiet:
            position, record, reason = rejected[0].row(0)
            raise MalformedRecordError(
                f"{position}: {reason}, in {record[:200]!r}; pass dead_letters= to set "
                "such records aside"
            )
        return rejected

    def _process(self, record: dict[str, Any], delay: float, started: float) -> Iterator[Batch]:
        progress, arrivals, count = self._progress, record["arrivals"], 0
        progress.late, progress.rejected = 0, self._rejected(arrivals)
        # Counted now, before windows add their late rows.
        malformed = sum(part.height for part in progress.rejected)
        if arrivals is None:
            yield from self._flow.finish()
        for i, (node, arrival) in enumerate(zip(self._flow.sources, arrivals or (), strict=False)):
            rows = self._shapes[i] if arrival["rows"] is None else arrival["rows"]
            if untyped := pl.Null in rows.dtypes and _known_nulls(rows, self._shapes[i]):
                rows = rows.cast(untyped)
            self._positions[i], count = arrival["position"], count + rows.height
            if rows.height or rows.width:
                self._shapes[i] = rows.clear()
            yield from self._flow.emit(node, [Batch(rows, 0, record["time"])])
        if self._dead_letters and progress.rejected:
            self._dead_letters.push(
                Batch(pl.concat(progress.rejected), self._number, record["time"]), 0
            )
        if self._rules.report and arrivals is not None and not progress.quiet:
            times = delay, time.perf_counter() - started
            self._rules.report(
                Metrics(self._number, record["time"], count, *times, progress.late, malformed)
            )
        self._number += 1


def _refuse_shared_folders(written: list[Path | None], watched: set[Path | None]) -> None:
    folders = [path.resolve() for path in written if path]
    folders += {path.resolve() for path in watched if path}
    for folder in folders:
        if folders.count(folder) > 1:
            raise InputError(
                f"{folder} is used twice; each output, checkpoint and watched folder needs its own"
            )


def _known_nulls(rows: pl.DataFrame, shape: pl.DataFrame) -> Any:
    """Give the earlier types of the columns that have no values in this batch."""
    return {c.name: shape[c.name].dtype for c in rows if c.dtype == pl.Null and c.name in shape}


def _arrival(source: Source) -> dict[str, Any]:
    rows = None if source.finished else source.read()
    return {
        "rows": None if rows is None else as_frame(rows, "a batch"),
        "position": source.position,
        "rejected": source._take_rejected(),
    }
