"""States going in, and states or messages coming out."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import polars as pl

from graphcore.errors import InputError, InputTypeError, NotFoundError
from graphcore.graph.graph import Graph
from graphcore.graph.tables import keyed
from graphcore.graph.values import VertexValues
from graphcore.kernels.arrays import Array
from graphcore.programs.shapes import Group, Shape, plain, record_class
from graphcore.programs.words import readable


class Fields(tuple[Any, ...]):
    """The result of a program whose values are tuples or records: a `VertexValues` for each item.

    It unpacks like a tuple, and a record's fields are also there by name.

    Examples
    --------
    >>> g = gx.Graph.from_edges([1], [2])
    >>> both = gx.aggregate_messages(g, to_dst=lambda t: (1, t.src.id / 2), default=(0, 0))
    >>> count, total = both
    >>> count.tolist(), both.to_frame().columns
    ([0, 1], ['id', 'message_0', 'message_1'])
    """

    names: tuple[str, ...]
    info: dict[str, Any]

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str) and key not in self.names:
            raise NotFoundError(f"no field {key!r}; the fields are {', '.join(self.names)}")
        return super().__getitem__(self.names.index(key) if isinstance(key, str) else key)

    def __getattribute__(self, name: str) -> Any:
        # A field may be named as a method of tuples is, such as "count".
        if name in super().__getattribute__("__dict__").get("names", ()) and name != "names":
            return self[name]
        return super().__getattribute__(name)

    @property
    def received(self) -> VertexValues:
        """Which vertices had any message."""
        received: VertexValues = self[0].received
        return received

    def to_frame(self) -> pl.DataFrame:
        """Give a Polars frame of the ids and every field."""
        keys = next(self._leaves()).vertex_index.frame()
        values = pl.DataFrame([leaf.to_frame()[:, -1].alias(leaf.name) for leaf in self._leaves()])
        return keyed(keys, values)

    def _leaves(self) -> Iterator[VertexValues]:
        for item in self:
            yield from item._leaves() if isinstance(item, Fields) else [item]


def assemble(shape: Shape, name: str, leaf: Callable[[str], Any], info: dict[str, Any]) -> Any:
    """Build a result of some shape, taking each scalar and vector from `leaf` in turn."""
    if not isinstance(shape, Group):
        result = leaf(name)
    else:
        names = shape.names or tuple(f"{name}_{i}" for i in range(len(shape.items)))
        result = Fields(
            assemble(item, own, leaf, info) for item, own in zip(shape.items, names, strict=True)
        )
        result.names = names
    result.info = info
    return result


def wrap_states(graph: Graph, shape: Shape, arrays: list[Array], info: dict[str, Any]) -> Any:
    """Give final states as `VertexValues` or `Fields`."""
    remaining = iter(arrays)
    return assemble(
        shape, "state", lambda name: VertexValues.on(graph.index, next(remaining), name), info
    )


def initial_states(graph: Graph, initial: Any) -> Any:
    """Give a column for each scalar and vector of the state, in its tuples and records.

    A dict is a record if its keys are names that are not ids.
    """
    if isinstance(initial, Fields):
        initial = dict(zip(initial.names, initial, strict=True))
    named = isinstance(initial, Mapping) and all(isinstance(key, str) for key in initial)
    if named and not all(key in graph for key in initial):
        return record_class(tuple(initial))(*(initial_states(graph, v) for v in initial.values()))
    if isinstance(initial, tuple) and initial:
        items = [initial_states(graph, item) for item in initial]
        return (
            record_class(initial._fields)(*items) if hasattr(initial, "_fields") else tuple(items)
        )
    if initial is None or callable(initial):
        raise InputTypeError(
            "initial must be a value, an array or expression with one for each vertex, "
            f"or a tuple or dict of those, not {initial!r:.60}"
        )
    column = readable(
        graph.per_vertex(initial if isinstance(initial, Mapping) else plain(initial), "initial")
    )
    if column.null_count() and column.dtype != pl.String:
        key = graph.index.key(column.is_null().arg_max() or 0)
        raise InputError(f"initial has no value for {key!r}")
    return column
