"""The addresses through which compiled functions read a binding."""

import itertools
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from graphcore.errors import InputTypeError
from graphcore.graph.edge_column import EdgeColumn
from graphcore.kernels.adjacency import Adjacency
from graphcore.kernels.arrays import Array, Offsets
from graphcore.programs.binding import EDGE_NUMBER, INDEX, Binding, Name
from graphcore.programs.shapes import Shape, Vector, unify
from graphcore.programs.words import Column, encode_series, encode_value, widened

RANDOM_KEY: Name = ("hidden", "random key")
# Each name has three addresses: its words, its validity, and the edge of each slot.
ADDRESSES_PER_NAME = 3


class Entry(NamedTuple):
    """What compiled code knows of a name. `shape` is None if it cannot be read."""

    name: Name
    shape: Shape | None
    nullable: bool = False


class Schema(NamedTuple):
    """All that compiled code depends on. The `unmentioned` names serve to suggest one."""

    bound: tuple[Entry, ...]
    unmentioned: tuple[Name, ...]


class Environment:
    """The columns that some functions mention, in words."""

    def __init__(self, binding: Binding, mentioned: Iterable[str]) -> None:
        self.binding, names = binding, set(mentioned)
        self._columns: dict[Name, Column | None] = {}
        self._encoded_values: dict[Name, Any] = {}
        # Every text that a state or message might point at must outlive the run.
        self.owners: list[Any] = []
        for name in binding.all_names():
            if name[1] in names:
                self._columns[name] = (
                    self._value(name) if name in binding.values else self._column(name)
                )
        if "random" in names:
            self._columns[RANDOM_KEY] = encode_value(0, "the key")
            self._columns |= {name: self._column(name) for name in (EDGE_NUMBER, INDEX)}
        self.refresh()

    def _column(self, name: Name) -> Column | None:
        """Encode a column, once for each graph."""
        graph = self.binding.graph
        cache = graph.edge_layouts if name[0] == "edge" else graph.vertex_layouts
        key = (name[1], name[0], "words")
        if key not in cache:
            cache[key] = encode_series(self.binding.columns[name]())
        self.owners.append(cache[key])
        column: Column | None = cache[key]
        return column

    def _value(self, name: Name) -> Column:
        value = self._encoded_values[name] = self.binding.values[name]
        column = encode_value(value, f"{name[0]}[{name[1]!r}]", any_size=name[0] == "params")
        self.owners += column.owners if isinstance(value, str | tuple) else ()
        return column

    def put(self, name: Name, column: Column) -> None:
        """Bind words of the run's own, such as the states."""
        self._columns[name] = column
        self.owners += column.owners

    def widen(self, name: Name, shape: Shape) -> None:
        """Convert a bound name to a wider shape."""
        if (column := self._columns.get(name)) is not None:
            self._columns[name] = widened(column, shape)

    def refresh(self) -> None:
        """Take in the values that changed, in place, so that every address stays good."""
        for name, old in self._encoded_values.items():
            if self.binding.values[name] is not old and (column := self._columns[name]):
                new = self._value(name)
                if new.shape != column.shape:
                    if unify(column.shape, new.shape, repr(name[1])) != column.shape:
                        raise InputTypeError(
                            f"{name[1]!r} started as {column.shape}, and cannot become {new.shape}"
                        )
                    new = widened(new, column.shape)
                column.words[:] = new.words
                self._columns[name] = column._replace(owners=new.owners)
        if key := self._columns.get(RANDOM_KEY):
            key.words[0] = self.binding.random_key

    @property
    def schema(self) -> Schema:
        """The names, with the shapes that they have now."""
        bound = tuple(
            Entry(name, column and column.shape, column is not None and column.valid is not None)
            for name, column in self._columns.items()
        )
        unmentioned = (name for name in self.binding.all_names() if name not in self._columns)
        return Schema(bound, tuple(unmentioned))

    def vector_length(self) -> int:
        """Guess the length of vector messages from the vectors that the functions read."""
        shapes = (column.shape for column in self._columns.values() if column)
        return next((shape.words for shape in shapes if isinstance(shape, Vector)), 1)

    def addresses(self, adjacency: Adjacency | None = None, *, tiled: bool = False) -> Offsets:
        """Give the addresses, with edge columns in the slots of an adjacency's rows or tiles."""
        arrays = [
            self._arrays(name, column, adjacency, tiled) for name, column in self._columns.items()
        ]
        return np.array(
            [0 if a is None else a.ctypes.data for a in itertools.chain(*arrays)], np.int64
        )

    def _arrays(
        self, name: Name, column: Column | None, adjacency: Adjacency | None, tiled: bool
    ) -> list[Array | None]:
        if column is None or (name[0] == "edge" and adjacency is None):
            return [None] * ADDRESSES_PER_NAME
        if name[0] != "edge" or adjacency is None:
            return [column.words, column.valid, None]

        def arranged(own: Name, part: str, values: Array) -> Array:
            layouts = self.binding.graph.edge_layouts
            if (own[1], part) not in layouts:
                layouts[own[1], part] = EdgeColumn(values)
            layout: EdgeColumn = layouts[own[1], part]
            return layout.in_tiles(adjacency) if tiled else layout.in_rows(adjacency)

        valid = None if column.valid is None else arranged(name, "validity", column.valid)
        if not isinstance(column.shape, Vector):
            return [arranged(name, "slots", column.words[:, 0]), valid, None]
        # Vectors stay where they are, and are reached through their edge's number.
        rows = np.arange(self.binding.graph.num_edges)
        return [column.words, valid, arranged(EDGE_NUMBER, "rows", rows)]
