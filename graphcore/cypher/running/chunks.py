"""Rows in flight, a bounded chunk at a time.

A chunk that comes from another only notes which of its rows it has. A column is gathered when
it is first read, so no step pays for variables that it passes along.
"""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from graphcore.cypher.functions.aggregates import check_count
from graphcore.cypher.language.syntax import Expression
from graphcore.cypher.procedures import Procedure
from graphcore.cypher.storage.store import Store
from graphcore.cypher.storage.tables import ElementTable
from graphcore.cypher.values.arrays import gather
from graphcore.cypher.values.columns import Column, Elements
from graphcore.cypher.values.joining import concat
from graphcore.kernels.arrays import Array, Flags, Offsets, Vertices

# Large enough to hide Python's part and to share among threads, and small enough for the cache.
CHUNK_ROWS = 1 << 19
_FIRST_ROWS = 1 << 10


@dataclass
class Context:
    """What all rows share: the working graph, and what came with the statement.

    Attributes
    ----------
    parameters : dict
        Each is a column of one row.
    graphs : dict
        Every graph that the statement has used so far, by its nodes.
    argument : Chunk or None
        In a subquery that runs for one row at a time, that row.
    memory : WeakKeyDictionary
        What each step has built and can use for the next chunk.
    profile, orders : dict
        The rows and seconds of each step if they are asked, and the order that each match took.
    """

    graph: Store
    parameters: Mapping[str, Column]
    procedures: Mapping[str, Procedure]
    find_graph: Callable[[Expression], Store]
    graphs: dict[ElementTable, Store]
    may_stop_early: bool = False
    argument: "Chunk | None" = None
    memory: WeakKeyDictionary[Any, Any] = field(default_factory=WeakKeyDictionary)
    profile: dict[Any, list[float]] | None = None
    orders: dict[Any, Any] = field(default_factory=dict)

    def chunk_sizes(self) -> Iterator[int]:
        """Give the most rows for each chunk of a step. Before a LIMIT, the first are small."""
        growing = (_FIRST_ROWS << 3 * i for i in range(3 * self.may_stop_early))
        return itertools.chain(
            (min(own, CHUNK_ROWS) for own in growing), itertools.repeat(CHUNK_ROWS)
        )


class Chunk:
    """Columns by variable. With `weights`, each row stands for so many equal ones."""

    __slots__ = ("_columns", "_parent", "_rows", "context", "size", "weights")

    def __init__(
        self,
        context: Context,
        size: int = 1,
        columns: dict[str, Column] | None = None,
        weights: Offsets | None = None,
    ) -> None:
        self.context = context
        self.size = size
        self._columns = {} if columns is None else columns
        self.weights = weights
        self._parent: Chunk | None = None
        self._rows: Array | None = None

    @property
    def graph(self) -> Store:
        """The working graph."""
        return self.context.graph

    def __contains__(self, name: str) -> bool:
        return any(name in own._columns for own in self._lineage())

    def _lineage(self) -> Iterator["Chunk"]:
        own: Chunk | None = self
        while own is not None:
            yield own
            own = own._parent

    def __getitem__(self, name: str) -> Column:
        if name not in self._columns:
            source, rows = self._step_up(None)
            # Where rows have multiplied, the column is gathered there, for all the chunks below.
            while name not in source._columns and (rows is None or len(rows) < source.size):
                source, rows = source._step_up(rows)
            self._columns[name] = source[name] if rows is None else source[name].take(rows)
        return self._columns[name]

    def _step_up(self, rows: Array | None) -> tuple["Chunk", Array | None]:
        """Give the parent, and which of its rows some of these are. None stands for all."""
        assert self._parent is not None
        if rows is None or self._rows is None:
            return self._parent, self._rows if rows is None else rows
        return self._parent, gather(self._rows, rows)

    def rows_in(self, ancestor: "Chunk") -> Array:
        """Tell from which row of an earlier chunk each row comes."""
        own, rows = self, None
        while own is not ancestor:
            own, rows = own._step_up(rows)
        return np.arange(self.size, dtype=np.int32) if rows is None else rows

    def positions(self, name: str) -> Vertices:
        """Give the nodes or relationships in a variable that a pattern has bound."""
        column = self[name]
        assert isinstance(column, Elements)
        return column.positions

    def with_columns(self, columns: dict[str, Column]) -> "Chunk":
        """Add columns."""
        return self.take(None, columns)

    def take(self, rows: Array | None, columns: dict[str, Column] | None = None) -> "Chunk":
        """Give some rows, or all, with further columns."""
        weights = (
            self.weights if rows is None or self.weights is None else gather(self.weights, rows)
        )
        child = Chunk(self.context, self.size if rows is None else len(rows), columns, weights)
        child._parent, child._rows = self, rows
        return child

    def where(self, kept: Flags) -> "Chunk":
        """Give the marked rows."""
        return self if kept.all() else self.take(np.flatnonzero(kept))

    def span(self, start: int, stop: int) -> "Chunk":
        """Give the rows in a range."""
        stop = min(stop, self.size)
        return (
            self
            if (start, stop) == (0, self.size)
            else self.take(np.arange(min(start, stop), stop, dtype=np.int32))
        )

    def weighed(self, weights: Offsets | None) -> "Chunk":
        """Give the same rows with other weights."""
        child = self.take(None)
        child.weights = weights
        return child

    def multiplied(self, counts: Offsets | None) -> "Chunk":
        """Let each row stand for so many times as many."""
        if self.weights is None or counts is None:
            return self if counts is None else self.weighed(counts)
        if int(self.weights.max(initial=0)) * int(counts.max(initial=0)) >> 62:
            check_count((self.weights.astype(float) * counts).max())
        return self.weighed(self.weights * counts)

    def only(self, names: Iterable[str]) -> "Chunk":
        """Gather those of some variables that are bound, and let go of all else."""
        return Chunk(
            self.context,
            self.size,
            {name: self[name] for name in names if name in self},
            self.weights,
        )


Chunks = Iterator[Chunk]


def joined(chunks: list[Chunk]) -> Chunk:
    """Put chunks that `only` gave into one."""
    first = chunks[0]
    if len(chunks) == 1:
        return first
    columns = {name: concat([chunk[name] for chunk in chunks]) for name in first._columns}
    return Chunk(first.context, sum(chunk.size for chunk in chunks), columns)


def gathered(chunks: Iterable[Chunk], names: Iterable[str]) -> Chunk:
    """Read all rows into one chunk."""
    return joined([chunk.only(names) for chunk in chunks])


def in_chunks(whole: Chunk) -> Chunks:
    """Cut many rows into chunks again."""
    start = 0
    for size in whole.context.chunk_sizes():
        yield whole.span(start, start + size)
        if (start := start + size) >= whole.size:
            return


def runs_within(sizes: Array, limit: int) -> Iterator[tuple[int, int]]:
    """Cut rows into at least one run, each of one row or with sizes that add up to the limit."""
    ends, start = np.cumsum(sizes), 0
    while True:
        stop = max(
            start + 1, int(ends.searchsorted((ends[start - 1] if start else 0) + limit, "right"))
        )
        yield start, min(stop, len(sizes))
        if (start := stop) >= len(sizes):
            return
