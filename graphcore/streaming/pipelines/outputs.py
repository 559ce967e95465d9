"""Where batches end: a function, the screen, a folder of parts, or a live graph."""

import contextlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import polars as pl

from graphcore.errors import InputError, InputTypeError
from graphcore.graph.tables import rename_reserved
from graphcore.io.tables import write_table
from graphcore.store.atomic import owning
from graphcore.streaming.dynamic import Applied, DynamicGraph
from graphcore.streaming.pipelines.identity import describe
from graphcore.streaming.pipelines.steps import Batch, Progress, Step, is_blank

PART_FORMATS = ("parquet", "csv")


class Output(Step):
    """Calls a function with each batch that it has not surely had before."""

    def __init__(self, progress: Progress, deliver: Callable[[Batch], Any]) -> None:
        self._progress, self._deliver = progress, deliver

    def push(self, batch: Batch, side: int) -> Iterable[Batch]:
        """Deliver a batch."""
        if not self._progress.quiet:
            self._deliver(batch)
        return ()


def is_empty(batch: Batch) -> bool:
    """Tell a table without rows. A window of a graph is left for `with_bounds` to refuse."""
    return isinstance(batch.rows, pl.DataFrame) and not batch.rows.height


def with_bounds(batch: Batch) -> pl.DataFrame:
    """Give a batch's rows, with the bounds of its window if it has one."""
    if not isinstance(batch.rows, pl.DataFrame):
        raise InputTypeError("a window of a graph is no table; use transform to make one of it")
    if batch.end is None:
        return batch.rows
    bounds = pl.DataFrame({"window_start": [batch.start], "window_end": [batch.end]})
    rows = rename_reserved(batch.rows, bounds.columns)
    return rows.select(*(pl.lit(bound).first() for bound in bounds), pl.all())


def show(batch: Batch, count: int) -> None:
    """Print a heading and the first rows. Text is quoted, so it cannot drive the terminal."""
    when = f"Time: {batch.time}" if batch.end is None else f"Window: {batch.start} to {batch.end}"
    lines = [f"--- {when} ---"]
    if isinstance(batch.rows, pl.DataFrame):
        rows = batch.rows.head(count).iter_rows(named=True)
        lines += [", ".join(f"{k}={_shown(v)}" for k, v in row.items()) for row in rows]
        lines += ["..."] * (batch.rows.height > count)
    else:
        lines.append(repr(batch.rows))
    print("\n".join(line if line.isprintable() else repr(line) for line in lines), flush=True)


def _shown(value: Any) -> str:
    return repr(value) if isinstance(value, str) else str(value)


class PartFiles(Output):
    """A file for each batch that has rows, named by its id, so that none is written twice."""

    folder: Path

    def __init__(self, progress: Progress, folder: Path, format: str) -> None:
        super().__init__(progress, self._write)
        self.folder, self._format, self._next = folder, format, 0
        self._cleanup = contextlib.ExitStack()

    def open(self) -> None:
        """Keep other runs out of the folder."""
        self._cleanup.enter_context(owning(self.folder))

    def close(self) -> None:
        """Let go of the folder."""
        self._cleanup.close()

    def begin(self, *, rolled_back: bool) -> None:
        """Take back the parts that are to be made again, and refuse those of another run."""
        parts = self.folder.glob(f"part-{'[0-9]' * 12}.*")
        for part in sorted(
            p for p in parts if int(p.name.removeprefix("part-")[:12]) >= self._next
        ):
            if not rolled_back:
                raise InputError(
                    f"{part} is from another run; pass that run's checkpoint to resume it, or "
                    "choose another folder"
                )
            part.unlink()

    def push(self, batch: Batch, side: int) -> Iterable[Batch]:
        """Deliver a batch."""
        self._next = batch.id + 1
        if self._progress.revised:
            # A window may close sooner than it did.
            self._write(batch)
        return super().push(batch, side)

    def _write(self, batch: Batch) -> None:
        path = self.folder / f"part-{batch.id:012}.{self._format}"
        if not is_empty(batch) and not path.exists():
            write_table(with_bounds(batch), path, durable=self._progress.checkpointing)

    def save(self) -> Any:
        """Give the id of the next part."""
        return self._next

    def load(self, saved: Any) -> None:
        """Go on from a saved state."""
        self._next = saved


class Feed(Step):
    """Applies each batch to a live graph, and gives one row of what that did."""

    def __init__(self, live: DynamicGraph, options: dict[str, Any]) -> None:
        self._live, self._options = live, options
        tracked = [[own.algorithm, own.options] for own in live._trackers]
        self.firm = {
            "directed": live.directed,
            "key": live._state.key,
            "tracked": describe(tracked),
        }

    def push(self, batch: Batch, side: int) -> Iterable[Batch]:
        """Apply a batch."""
        kind = "events" if "sign" in self._options else "add"
        rows = {} if is_blank(batch.rows) else {kind: batch.rows}
        applied = self._live.apply(**rows, **self._options)
        return (batch.having(pl.DataFrame([applied], Applied._fields, orient="row")),)

    def save(self) -> Any:
        """Give the graph, and what its trackers remember."""
        return self._live._save()

    def load(self, saved: Any) -> None:
        """Make the graph what it was."""
        self._live._load(saved)
