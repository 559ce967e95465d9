"""The nodes, or the relationships, of a graph. Positions never change, whatever is deleted."""

import copy
import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from graphcore.cypher.language.syntax import LabelTest
from graphcore.cypher.storage.properties import Property
from graphcore.cypher.values.arrays import gather
from graphcore.cypher.values.columns import NULL, Column, Constant
from graphcore.errors import QueryError
from graphcore.graph.index import Labels
from graphcore.graph.topology import Topology
from graphcore.kernels.arrays import Array, Flags, Vertices, offsets_of

_serials = itertools.count()


class ElementTable:
    """Elements, each of a kind: a set of labels, or one type.

    Attributes
    ----------
    kinds : list of tuple of str
        The first are those of the graph's tables, so a type may occur more than once.
    deleted : ndarray or None
    nodes, topology
        For relationships: where their ends are.
    """

    nodes: "ElementTable"
    topology: Topology

    def __init__(
        self,
        kinds: Sequence[Labels],
        columns: Sequence[Mapping[str, pl.Series]],
        sizes: Sequence[int],
        *,
        holds_nodes: bool,
    ) -> None:
        self.holds_nodes, self.serial, self.kinds = holds_nodes, next(_serials), list(kinds)
        self._bounds = offsets_of(np.array(sizes, np.int64))
        self.count = int(self._bounds[-1])
        self.properties = {
            key: Property([table.get(key) for table in columns], self._bounds)
            for key in dict.fromkeys(key for table in columns for key in table)
        }
        self.deleted: Flags | None = None
        # Until an element is added or relabelled, each kind is one stretch of positions.
        self._kind_of: Vertices | None = None
        self._own_keys: set[str] = set()

    def fork(self) -> "ElementTable":
        """Give a table that can be changed without changing this one."""
        other = copy.copy(self)
        other.kinds = list(self.kinds)
        other.properties = dict(self.properties)
        other._own_keys = set()
        return other

    @property
    def src(self) -> Vertices:
        """The start of each relationship."""
        return self.topology.src

    @property
    def dst(self) -> Vertices:
        """The end of each relationship."""
        return self.topology.dst

    @property
    def is_as_loaded(self) -> bool:
        """Whether no element was added, deleted or relabelled."""
        return self._kind_of is None and self.deleted is None

    def kinds_with(self, test: LabelTest) -> tuple[int, ...]:
        """List the kinds that pass a test."""
        return tuple(
            kind
            for kind, names in enumerate(self.kinds)
            if any(all(name in names for name in wanted) for wanted in test)
        )

    def kinds_at(self, positions: Array) -> Array:
        """Give the kind of each element. That of a `NULL` is arbitrary."""
        positions = np.maximum(positions, 0)
        if len(self.kinds) == 1 or not self.count:
            return np.zeros(len(positions), np.int32)
        if self._kind_of is None:
            return self._bounds.searchsorted(positions, "right") - 1
        return gather(self._kind_of, positions)

    def are_of(self, kinds: Sequence[int], positions: Array) -> Flags:
        """Mark the elements that have one of some kinds."""
        if len(kinds) == 1 and self._kind_of is None:
            start, end = self._bounds[kinds[0] : kinds[0] + 2].tolist()
            return np.asarray((positions >= start) & (positions < end))
        wanted = np.zeros(len(self.kinds), bool)
        wanted[list(kinds)] = True
        return np.asarray(wanted[self.kinds_at(positions)] & (positions != NULL))

    def kinds_between(self, first: int, last: int) -> set[int]:
        """Give the kinds that occur in a range of positions."""
        if self._kind_of is None:
            low, high = self.kinds_at(np.array([first, last])).tolist()
            return set(range(low, high + 1))
        return set(np.flatnonzero(np.bincount(self._kind_of[first : last + 1])).tolist())

    def stretch(self, kinds: Sequence[int]) -> slice | None:
        """Give the positions of some kinds, if they are known to follow each other."""
        if not kinds:
            return slice(0, 0)
        if self.deleted is None and len(kinds) == len(self.kinds):
            return slice(0, self.count)
        if self.is_as_loaded and kinds[-1] - kinds[0] == len(kinds) - 1:
            return slice(int(self._bounds[kinds[0]]), int(self._bounds[kinds[-1] + 1]))
        return None

    def positions(self, kinds: Sequence[int]) -> Vertices:
        """List the elements of some kinds."""
        if stretch := self.stretch(kinds):
            return np.arange(stretch.start, stretch.stop, dtype=np.int32)
        if self.is_as_loaded:
            return np.concatenate([self.positions([kind]) for kind in kinds])
        chosen = self.are_of(kinds, np.arange(self.count, dtype=np.int32))
        alive = chosen if self.deleted is None else chosen & ~self.deleted
        return np.flatnonzero(alive).astype(np.int32)

    def size_of(self, kinds: Sequence[int]) -> int:
        """Count the elements of some kinds."""
        if self.is_as_loaded:
            return int(np.diff(self._bounds)[list(kinds)].sum())
        return len(self.positions(kinds))

    def refuse_deleted(self, positions: Array) -> None:
        """Raise if any of the elements was deleted."""
        if self.deleted is not None and self.deleted[positions[positions != NULL]].any():
            raise QueryError(
                f"this {'node' if self.holds_nodes else 'relationship'} was deleted; "
                "keep what you need from it in a WITH before the DELETE",
                "DeletedEntityAccess",
                kind="EntityNotFound",
            )

    def gather(self, key: str, positions: Array) -> Column:
        """Give a property of some elements."""
        self.refuse_deleted(positions)
        if key not in self.properties:
            return Constant(None, len(positions))
        return self.properties[key].gather(positions)

    def maps(self, positions: Array) -> list[dict[str, Any]]:
        """Give all the properties of some elements."""
        maps: list[dict[str, Any]] = [{} for _ in positions]
        for key in self.properties:
            for own, value in zip(maps, self.gather(key, positions).values(), strict=True):
                if value is not None:
                    own[key] = value
        return maps

    def write(self, key: str, positions: Vertices, column: Column) -> None:
        """Set a property of some elements."""
        if key not in self._own_keys:
            shared = self.properties.get(key)
            self.properties[key] = (
                shared.copy() if shared else Property([None], np.zeros(2, np.int64))
            )
            self._own_keys.add(key)
        self.properties[key].write(positions, column)

    def kind_named(self, names: Labels) -> int:
        """Give the kind with exactly these labels or this type, adding it if it is new."""
        known = [set(own) for own in self.kinds]
        if set(names) in known:
            return known.index(set(names))
        self._kind_of = self._every_kind()
        self.kinds.append(names)
        return len(known)

    def _every_kind(self) -> Vertices:
        if self._kind_of is not None:
            return self._kind_of
        return np.repeat(np.arange(len(self.kinds), dtype=np.int32), np.diff(self._bounds))

    def append(self, kinds: Array) -> Vertices:
        """Add elements of some kinds, and give their positions."""
        self._kind_of = np.concatenate([self._every_kind(), kinds], dtype=np.int32)
        if self.deleted is not None:
            self.deleted = np.append(self.deleted, np.zeros(len(kinds), bool))
        first, self.count = self.count, self.count + len(kinds)
        return np.arange(first, self.count, dtype=np.int32)

    def relabel(self, positions: Array, kinds: Array) -> None:
        """Change the kinds of some elements."""
        self._kind_of = self._every_kind().copy()
        self._kind_of[positions] = kinds

    def delete(self, positions: Array) -> int:
        """Mark elements as deleted, and tell how many were not before."""
        before = np.zeros(self.count, bool) if self.deleted is None else self.deleted
        self.deleted = before.copy()
        self.deleted[positions] = True
        return int(np.count_nonzero(self.deleted) - np.count_nonzero(before))
