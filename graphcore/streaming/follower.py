"""Following tracked results from each window to the next."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import polars as pl

from graphcore.errors import InputTypeError
from graphcore.graph.tables import require_column
from graphcore.kernels.arrays import Offsets
from graphcore.streaming.batches import edge_rows
from graphcore.streaming.dynamic import DynamicGraph
from graphcore.streaming.row_buffer import Span, Timed
from graphcore.streaming.trackers.incremental import Incremental
from graphcore.streaming.trackers.partitions import Partition
from graphcore.streaming.window import EdgeRules, OnDemand, Window

# A new base is due once the slides since the last have this many times its rows. Each slide
# counts as so many rows more, and each base too.
_REBASE_FACTOR, _SLIDE_ROWS, _BASE_ROWS = 4, 1000, 10_000


class Follower:
    """Moves one live graph from window to window, for the results that can follow it.

    If it is to be saved, it starts again from a base now and then, and keeps the slides since.
    Where that happens depends on the windows alone, so a restored run goes on bit for bit.
    """

    def __init__(self, rules: EdgeRules, track: Mapping[str, Any], *, saving: bool = False) -> None:
        if not isinstance(track, Mapping):
            raise InputTypeError("track= takes a dict by name, as in {'rank': gx.pagerank}")
        self._rules, self._saving = rules, saving
        self._wanted = {k: job if isinstance(job, tuple) else (job, {}) for k, job in track.items()}
        for name, job in self._wanted.items():
            if len(job) != 2 or not isinstance(job[1], Mapping):
                raise InputTypeError(f"{name!r} must be such as (gx.bfs, {{'source': 1}})")
        self.load({"slides": [], "memories": None})

    @property
    def description(self) -> dict[str, Any]:
        """The results that are followed, on which a saved state depends."""
        return {name: self._wanted[name] for name in self._followed}

    def save(self) -> Any:
        """Give the base, what the trackers remembered at it, and the slides since."""
        return {"slides": self._slides, "memories": self._memories}

    def load(self, saved: Any) -> None:
        """Go on from a saved state."""
        self._live = DynamicGraph(directed=self._rules.directed, key=self._rules.key)
        self._followed: dict[str, Incremental] = {}
        for name, (algorithm, options) in self._wanted.items():
            tracker = self._live.track(algorithm, **options)
            # One that reads an aggregate needs the window's own graph.
            reads_aggregate = str(options.get("weight")) in self._rules.aggregates
            if isinstance(tracker, Incremental) and not reads_aggregate:
                self._followed[name] = tracker
            else:
                self._live.untrack(tracker)
        self._slides: list[Any] = []
        self._memories, self._room = saved["memories"], _REBASE_FACTOR * _BASE_ROWS
        for number, (rows, times, start) in enumerate(saved["slides"]):
            self._slide(rows, times, start)
            if number == 0 and self._memories is not None:
                self._live._recall(self._memories)
                self._room = _REBASE_FACTOR * (_BASE_ROWS + len(times))

    def _needed(self, timed: Timed) -> Timed:
        rules, columns = self._rules, timed.rows.columns
        weights = [own.options.get("weight") for own in self._followed.values()]
        ends = [require_column(columns, name, "the stream") for name in (rules.src, rules.dst)]
        read = [*ends, rules.key, rules.sign, *weights]
        names = [name for name in columns if name in read or name.lower() == "weight"]
        return timed if names == columns else timed._replace(rows=timed.rows[names])

    def _slide(self, rows: pl.DataFrame, times: Offsets, start: int) -> None:
        rules = self._rules
        self._live._slide(
            edge_rows(rows, (rules.src, rules.dst), "the stream"), times, start, rules.sign
        )
        if self._saving:
            self._slides.append([rows, times, start])
            self._room -= len(times) + _SLIDE_ROWS

    def window(self, span: Span, start: Any, end: Any) -> Window:
        """Advance to the next window, whose bounds users know as `start` and `end`."""
        window = Window(span, start, end, self._rules)
        if self._followed and span.new.rows.width:
            self._slide(*self._needed(span.new), span.start)
            window._size = self._live.num_vertices, self._live.num_edges
        frozen = {name: own.frozen() for name, own in self._followed.items()}
        lazy = window._lazy
        partitions = {name: own for name, own in frozen.items() if isinstance(own, Partition)}

        def run(algorithm: Any, options: Any) -> Any:
            return algorithm(lazy.graph, **options)

        window.results = OnDemand(
            {
                k: frozen[k].result if k in frozen else partial(run, *job)
                for k, job in self._wanted.items()
            }
        )
        window.changes = OnDemand({name: own.changes for name, own in frozen.items()})
        window.labels = OnDemand({name: own.labels for name, own in partitions.items()})
        window.merges = OnDemand({name: own.merges for name, own in partitions.items()})
        window.splits = OnDemand({name: own.splits for name, own in partitions.items()})
        if self._room < 0:
            # The new base is the whole window, as one slide into an empty graph.
            memories = [own.memory() for own in self._followed.values()]
            self.load({"slides": [[*self._needed(span.held), span.start]], "memories": memories})
        return window
