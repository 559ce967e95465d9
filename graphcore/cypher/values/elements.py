"""Nodes, relationships and paths as single values."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from graphcore.cypher.storage.tables import ElementTable


@dataclass(frozen=True, slots=True)
class Element:
    """A row of a graph's nodes or relationships."""

    table: "ElementTable"
    position: int

    @property
    def properties(self) -> dict[str, Any]:
        """The properties that are not null."""
        return {} if self._is_deleted else self.table.maps(np.array([self.position]))[0]

    @property
    def _is_deleted(self) -> bool:
        return self.table.deleted is not None and bool(self.table.deleted[self.position])

    @property
    def _names(self) -> tuple[str, ...]:
        return self.table.kinds[int(self.table.kinds_at(np.array([self.position]))[0])]

    def __repr__(self) -> str:
        from graphcore.cypher.values.spelling import spelled

        return spelled(self)


class Node(Element):
    """A node in a result. It has `labels` and `properties`."""

    __slots__ = ()

    @property
    def labels(self) -> tuple[str, ...]:
        """The labels."""
        return self._names


class Relationship(Element):
    """A relationship in a result. It has a `type`, a `start`, an `end` and `properties`."""

    __slots__ = ()

    @property
    def type(self) -> str | None:
        """The type, which the edges of a plain graph lack."""
        return next(iter(self._names), None)

    @property
    def start(self) -> Node:
        """The source."""
        return Node(self.table.nodes, int(self.table.src[self.position]))

    @property
    def end(self) -> Node:
        """The destination."""
        return Node(self.table.nodes, int(self.table.dst[self.position]))


@dataclass(frozen=True, slots=True)
class Path:
    """A path in a result: its `nodes`, and the `relationships` between them."""

    nodes: tuple[Node, ...]
    relationships: tuple[Relationship, ...]

    def __repr__(self) -> str:
        from graphcore.cypher.values.spelling import spelled

        return spelled(self)
