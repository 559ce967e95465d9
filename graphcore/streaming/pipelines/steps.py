"""What a pipeline is made of: nodes that describe it, and the steps that a run makes of them."""

import datetime
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from graphcore.errors import InputError
from graphcore.streaming.times import nanoseconds

# What flows until a source has shown its columns. Steps pass it on untouched.
BLANK = pl.DataFrame()


class Batch(NamedTuple):
    """One batch of a stream.

    Attributes
    ----------
    rows : DataFrame
        Or, straight after `Stream.graph_windows`, a `Window`.
    id : int
        Its number in its stream, from 0. After a restart a repeated batch has the same one.
    time : datetime
        When the batch that it came from was taken in, in UTC.
    start, end
        The bounds of its window, or None if it has none.
    """

    rows: Any
    id: int
    time: datetime.datetime
    start: Any = None
    end: Any = None
    # Gives all the keyed state, straight after a step that has some.
    state: Callable[[], pl.DataFrame] | None = None

    def having(self, rows: Any) -> "Batch":
        """Give the same batch with other rows.

        Examples
        --------
        >>> (batch,) = gx.streaming.from_batches([{"n": [1, 2]}]).batches()
        >>> batch.having(batch.rows[:1]).rows.height
        1
        """
        return Batch(rows, self.id, self.time, self.start, self.end)


@dataclass
class Progress:
    """What the steps of one run share.

    It is `quiet` while it repeats what was delivered, and `revised` if by a changed pipeline.
    """

    checkpointing: bool
    takes_rejects: bool
    quiet: bool = False
    revised: bool = False
    late: int = 0
    rejected: list[pl.DataFrame] = field(default_factory=list)


class Setting(NamedTuple):
    """Where a step stands. Its batches come `period` nanoseconds apart, or if 0 as they may."""

    progress: Progress
    period: int

    def count_batches(self, length: Any, what: str, remedy: str) -> int:
        """Give a duration as a number of batches."""
        duration = nanoseconds(length, what)
        if duration is None:
            raise InputError(f"{what} must be a duration such as '30s', not {length!r}")
        if not self.period:
            raise InputError(f"{what}={length!r} is a duration, so it needs {remedy}")
        if duration <= 0 or duration % self.period:
            raise InputError(
                f"{what}={length!r} must be a multiple of the {self.period / 1e9:g} s "
                "between batches"
            )
        return duration // self.period


class Step:
    """One node's work in one run.

    Attributes
    ----------
    every : int or None
        How many batches it takes for each that it gives, or None if that depends on the rows.
    firm : dict
        What its saved state depends on.
    folder : Path or None
        Where it writes.
    """

    every: int | None = 1
    firm: Mapping[str, Any] = {}
    folder: Path | None = None

    def push(self, batch: Batch, side: int) -> Iterable[Batch]:
        """Take a batch from the parent at `side`."""
        raise NotImplementedError

    def finish(self) -> Iterable[Batch]:
        """Give what was held back, at the end of the data."""
        return ()

    def save(self) -> Any:
        """Give the state, as plain values, arrays and frames."""

    def load(self, saved: Any) -> None:
        """Go on from a saved state."""

    def open(self) -> None:
        """Take hold of files and connections."""

    def begin(self, *, rolled_back: bool) -> None:
        """Get ready for new batches, of which some were seen before if the run `rolled_back`."""

    def close(self) -> None:
        """Let go of files and connections."""


@dataclass(eq=False)
class Node:
    """A step to be. `about` has the arguments that a checkpoint compares."""

    name: str
    make: Callable[[Setting], Any]
    parents: tuple["Node", ...] = ()
    about: Mapping[str, Any] = field(default_factory=dict)
    # The column by which it wants its rows in order.
    time: str | None = None
    # For a source: what it says about its edges.
    directed: bool = True


class PerBatch(Step):
    """Applies a function to the same batch of each parent, once all of them have given it."""

    def __init__(self, function: Callable[..., Any], sides: int = 1) -> None:
        self._function, self._sides, self._taken = function, sides, dict[int, Batch]()

    def push(self, batch: Batch, side: int) -> Iterable[Batch]:
        """Take a batch from the parent at `side`."""
        self._taken[side] = batch
        if len(self._taken) < self._sides:
            return ()
        batches = [self._taken.pop(each) for each in range(self._sides)]
        return (batches[0].having(self._function(*batches)),)


def is_blank(rows: Any) -> bool:
    """Tell a batch from a source that has yet to show its columns."""
    return isinstance(rows, pl.DataFrame) and not rows.width
