"""Calling users' functions as they are, so that a debugger can step into them. It is slow."""

import copy
import functools
import inspect
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import polars as pl

from graphcore.errors import ProgramError
from graphcore.kernels.adjacency import Adjacency
from graphcore.kernels.arrays import Array, Flags, Vertices
from graphcore.programs import mail
from graphcore.programs.aggregators import Aggregator
from graphcore.programs.binding import (
    EDGE_NUMBER,
    INNER_VIEWS,
    Binding,
    Name,
    draw_uniform,
    find_name,
    no_such_name,
)
from graphcore.programs.engines import Update
from graphcore.programs.mail import Inbox, Outbox, Requests
from graphcore.programs.merges import Merge, merge_values
from graphcore.programs.results import python_values
from graphcore.programs.routes import Route
from graphcore.programs.shapes import (
    DTYPES,
    FLOAT,
    INT,
    Group,
    Shape,
    Vector,
    leaves,
    plain,
    record_class,
    shape_of,
    unify,
)
from graphcore.programs.sites import RETURNED_A_VALUE, error_at, site_number


def _caller(depth: int = 2) -> int:
    frame = sys._getframe(depth)
    return site_number(frame.f_code.co_filename, frame.f_lineno)


class _World:
    """A binding's values as Python objects, and the states."""

    def __init__(self, binding: Binding, states: Array | None) -> None:
        self.binding, self.states = binding, states
        self.known = [*binding.all_names(), *([] if states is None else [("own", "state")])]
        self._lists = functools.cache(lambda name: python_values(binding.columns[name]()))

    def read(self, name: Name, row: int) -> Any:
        if name == ("own", "state") and self.states is not None:
            return self.states[row, 0]
        if name not in self.binding.values:
            return self._lists(name)[row]
        value = self.binding.values[name]
        return (
            np.array(value) if isinstance(value, list) and not isinstance(value[0], str) else value
        )


class _View:
    """A triplet, one of its ends, an edge, a vertex, or the parameters."""

    def __init__(self, world: _World, kind: str, u: int, v: int = 0, edge: int = 0) -> None:
        self.__dict__.update(_world=world, _kind=kind, _u=u, _v=v, _edge=edge)

    def _read(self, name: str, *, subscript: bool = False) -> Any:
        world, kind = self._world, self._kind
        if not subscript and name in INNER_VIEWS.get(kind, ()):
            u = self._v if name == "dst" else self._u
            return _View(world, INNER_VIEWS[kind][name], u, self._v, self._edge)
        if found := find_name(kind, name, world.known, subscript=subscript):
            return world.read(found, self._edge if kind == "edge" else self._u)
        if name == "random" and kind in ("vertex", "triplet", "edge"):
            u, v = (world.read(("derived", "index"), own) for own in (self._u, self._v))
            number = (
                3 * u if kind == "vertex" else 3 * world.read(EDGE_NUMBER, self._edge) + 1 + (u > v)
            )
            return draw_uniform(world.binding.random_key, number)
        raise error_at(_caller(3), no_such_name(kind, name, world.known))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return self._read(name)

    def __getitem__(self, name: str) -> Any:
        return self._read(name, subscript=True)

    def __setattr__(self, name: str, value: Any) -> None:
        raise error_at(_caller(), f"{name!r} cannot be set; only a vertex's own state can")


def _as_rows(values: list[Any]) -> Array:
    rows = np.empty((len(values), 1), object)
    rows[:, 0] = np.fromiter(values, object, len(values))
    return rows


def _rows_of(initial: Any) -> Array:
    def values(part: Any) -> list[Any]:
        if isinstance(part, pl.Series):
            return python_values(part)
        return [_like(part, items) for items in zip(*map(values, part), strict=True)]

    return _as_rows(values(initial))


def _like(model: Any, value: Any) -> Any:
    """Give a value to keep: a copy, with the field names of the one that it replaces."""
    if isinstance(value, tuple) and isinstance(model, tuple) and hasattr(model, "_fields"):
        return record_class(model._fields)(*map(_like, model, value))
    return copy.deepcopy(plain(value))


def _flattened(value: Any) -> list[Any]:
    return (
        [leaf for item in value for leaf in _flattened(item)]
        if isinstance(value, tuple)
        else [value]
    )


def _as_arrays(
    values: list[Any], what: str, shape: Shape | None = None
) -> tuple[Shape, list[Array]]:
    """Give an array for each scalar and vector of some values. None stands for no value."""
    for value in values:
        shape = shape if value is None else unify(shape, shape_of(value, what), what)
    shape, arrays = shape or FLOAT, []
    flat = {row: _flattened(value) for row, value in enumerate(values) if value is not None}
    for i, (leaf, _) in enumerate(leaves(shape)):
        dtype = {"text": object, "bool": bool}.get(leaf.kind) or DTYPES[leaf.kind]
        array = np.zeros((len(values), *([leaf.words] if "words" in vars(leaf) else [])), dtype)
        for row, items in flat.items():
            array[row] = items[i]
        arrays.append(array)
    return shape, arrays


def _edges_of(adjacency: Adjacency, u: int) -> Iterator[tuple[int, int]]:
    row = slice(adjacency.indptr[u], adjacency.indptr[u + 1])
    return zip(adjacency.indices[row].tolist(), adjacency.edge_ids[row].tolist(), strict=True)


def _differ(old: Any, new: Any, tolerance: float) -> bool:
    def moved(a: Any, b: Any) -> bool:
        if isinstance(a, float | np.ndarray) or isinstance(b, float):
            return not np.allclose(a, b, rtol=0, atol=tolerance, equal_nan=True)
        return bool(a != b)

    return any(map(moved, _flattened(old), _flattened(new)))


class InterpretedRounds:
    """The `Rounds` engine in plain Python."""

    holds_identity = False

    def __init__(
        self,
        binding: Binding,
        routes: list[Route],
        merge: Merge,
        update: Update | None = None,
        message: Shape | None = None,
    ) -> None:
        self._routes, self._merge, self._update = routes, merge, update
        self._rows = _rows_of(update.initial) if update else _as_rows([])
        self._world = _World(binding, self._rows if update else None)
        self._n = binding.graph.num_vertices
        self._totals: list[Any] = [None] * self._n
        self._zero, self._shape = _zero_of(message or INT), message

    def gather(self, active: Vertices | None) -> None:
        """Send along the edges that some vertices trigger, or all."""
        on, self._totals = (
            set(range(self._n) if active is None else active.tolist()),
            [None] * self._n,
        )
        for route in self._routes:
            for u in range(self._n):
                for v, edge in _edges_of(route.forward, u):
                    if (u in on, v in on, u in on or v in on, u in on and v in on)[route.trigger]:
                        ends = (v, u) if route.swapped else (u, v)
                        self._receive(v, route.function(_View(self._world, "triplet", *ends, edge)))

    def receive(self, targets: Vertices, messages: Any) -> None:
        """Merge messages that were gathered elsewhere."""
        for v, message in zip(targets.tolist(), _rows_of(messages)[:, 0], strict=True):
            self._receive(v, message)

    def _receive(self, v: int, message: Any) -> None:
        if message is not None:
            total, message = self._totals[v], _like(None, message)
            if self._merge == "sum":
                self._zero = _zero_of(shape_of(message, "the message"))
                total = self._zero if total is None else total
            elif self._merge in ("any", "all") and total is None:
                total = message
            self._totals[v] = (
                message if total is None else plain(merge_values(self._merge, total, message))
            )

    def totals(self) -> tuple[Shape, list[Array], Flags]:
        """Give the merged messages, and who received any."""
        return *_as_arrays(self._totals, "the message", self._shape), np.array(
            [t is not None for t in self._totals], bool
        )

    def apply(self, receivers: Vertices | None, *, first: bool = False) -> tuple[Flags, Flags]:
        """Update the vertices. Tell for each whether it received, and whether it changed."""
        assert self._update is not None
        _, apply, first_message, default, tolerance = self._update
        default = first_message if first else self._zero if default is ... else default
        changed, takes_vertex = np.zeros(self._n, bool), required_arguments(apply) > 2
        for v, total in enumerate(self._totals):
            if (message := default if total is None else total) is not None:
                old, vertex = self._rows[v, 0], [_View(self._world, "vertex", v)] * takes_vertex
                self._rows[v, 0] = _like(old, apply(*copy.deepcopy((old, message)), *vertex))
                changed[v] = _differ(old, self._rows[v, 0], tolerance)
        return np.array([total is not None for total in self._totals], bool), changed

    def states(self) -> tuple[Shape, list[Array]]:
        """Give the states."""
        return _as_arrays(self._rows[:, 0].tolist(), "the state")


def _zero_of(shape: Shape) -> Any:
    if isinstance(shape, Group):
        items = tuple(map(_zero_of, shape.items))
        return record_class(shape.names)(*items) if shape.names else items
    return np.zeros(shape.words, DTYPES[shape.kind]) if isinstance(shape, Vector) else 0


def required_arguments(function: Callable[..., Any]) -> int:
    """Count the arguments that a function must be given."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:
        return 2
    return sum(p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD for p in parameters)


def _settable(rows: Array, v: int) -> Any:
    """Give a vertex's record as it is now, such that setting a field changes the vertex."""
    record = rows[v, 0]

    def set_field(_: Any, name: str, value: Any) -> None:
        rows[v, 0] = rows[v, 0]._replace(**{name: _like(getattr(record, name), value)})

    return type("Record", (type(record),), {"__setattr__": set_field, "__slots__": ()})(*record)


class _Edge(_View):
    @property
    def src(self) -> Any:
        return self._world.read(("own", "id"), self._u)

    @property
    def dst(self) -> Any:
        return self._world.read(("own", "id"), self._v)


class _Vertex(_View):
    def __init__(self, engine: "InterpretedSupersteps", v: int, awake: Flags) -> None:
        super().__init__(engine.world, "vertex", v)
        self.__dict__.update(_engine=engine, _awake=awake)

    @property
    def state(self) -> Any:
        rows = self._engine.rows
        return (
            _settable(rows, self._u) if hasattr(rows[self._u, 0], "_fields") else rows[self._u, 0]
        )

    def __setattr__(self, name: str, value: Any) -> None:
        if name != "state":
            raise error_at(_caller(), f"{name!r} cannot be set; only a vertex's own state can")
        self._engine.rows[self._u, 0] = _like(self._engine.rows[self._u, 0], value)

    def out_edges(self) -> list[_Edge]:
        edges = _edges_of(self._world.binding.graph.csr, self._u)
        return [_Edge(self._world, "edge", self._u, v, edge) for v, edge in edges]

    def in_edges(self) -> list[_Edge]:
        edges = _edges_of(self._world.binding.graph.csc, self._u)
        return [_Edge(self._world, "edge", v, self._u, edge) for v, edge in edges]

    def _ask(self, kind: int, first: Any, second: Any, payload: Any) -> None:
        self._engine.asked.append((kind, _caller(3), self._u, first, second, payload))

    def send(self, target: Any, message: Any) -> None:
        self._ask(mail.SEND, target, target, _like(None, message))

    def send_to_neighbors(self, message: Any) -> None:
        for edge in self.out_edges():
            self._ask(mail.SEND, edge.dst, edge.dst, _like(None, message))

    def vote_to_halt(self) -> None:
        self._awake[self._u] = False

    def aggregate(self, name: str, value: Any) -> None:
        if name not in self._engine.contributions:
            raise error_at(_caller(), no_such_name("aggregated", name, self._world.known))
        self._engine.contributions[name].append(_like(None, value))

    def add_vertex(self, id: Any, state: Any) -> None:
        self._ask(mail.ADD_VERTEX, id, id, _like(self._engine.rows[self._u, 0], state))

    def remove_vertex(self, id: Any) -> None:
        self._ask(mail.REMOVE_VERTEX, id, id, None)

    def add_edge(self, src: Any, dst: Any, weight: float | None = None) -> None:
        self._ask(mail.ADD_EDGE if weight is None else mail.ADD_WEIGHTED_EDGE, src, dst, weight)

    def remove_edge(self, src: Any, dst: Any) -> None:
        self._ask(mail.REMOVE_EDGE, src, dst, None)


class InterpretedSupersteps:
    """The `Supersteps` engine in plain Python."""

    def __init__(
        self,
        binding: Binding,
        compute: Callable[[Any, Any], Any],
        initial: Any,
        merge: Merge | None,
        aggregators: dict[str, Aggregator],
    ) -> None:
        self._compute, self._merge, self._aggregators = compute, merge, aggregators
        self.no_messages = _as_rows([])
        self.rebind(binding, _rows_of(initial))

    def rebind(self, binding: Binding, rows: Array) -> None:
        """Go on with another graph, and these states."""
        self.rows, self.world = rows, _World(binding, rows)

    def compute(self, active: Vertices, inbox: Inbox, awake: Flags) -> Outbox:
        """Call the function on the active vertices."""
        self.asked: list[tuple[Any, ...]] = []
        self.contributions: dict[str, list[Any]] = {name: [] for name in self._aggregators}
        for v in active.tolist():
            messages, awake[v] = inbox.messages[inbox.starts[v] : inbox.ends[v], 0].tolist(), True
            if messages and self._merge is not None:
                messages = [
                    functools.reduce(functools.partial(merge_values, self._merge), messages)
                ]
            if self._compute(_Vertex(self, v, awake), messages) is not None:
                raise ProgramError(RETURNED_A_VALUE)
        return Outbox(active[:0], self.no_messages, None, self._requests(), self.contributions)

    def as_messages(self, columns: Any) -> Array:
        """Make rows of messages that come from elsewhere."""
        return _rows_of(columns)

    def combined(
        self, targets: Vertices, messages: Array, count: int
    ) -> tuple[Vertices, Shape, list[Array]]:
        """Merge the messages for each target, if there is a combiner."""
        if self._merge is None:
            return targets, *_as_arrays(messages[:, 0].tolist(), "the message")
        totals: dict[int, Any] = {}
        for v, message in zip(targets.tolist(), messages[:, 0], strict=True):
            totals[v] = (
                plain(merge_values(self._merge, totals[v], message)) if v in totals else message
            )
        return np.array(list(totals), np.int32), *_as_arrays(list(totals.values()), "the message")

    def _requests(self) -> Requests | None:
        if not self.asked:
            return None
        kinds, sites, senders, first, second, payloads = zip(*self.asked, strict=True)
        weights = [
            p if kind == mail.ADD_WEIGHTED_EDGE else 0
            for kind, p in zip(kinds, payloads, strict=True)
        ]
        ids, rows = (
            (pl.Series(ends, strict=False) for ends in (first, second)),
            _as_rows(list(payloads)),
        )
        return Requests(
            np.array(kinds),
            np.array(sites),
            np.array(senders),
            next(ids),
            next(ids),
            rows,
            rows,
            np.array(weights, float),
        )

    def states(self) -> tuple[Shape, list[Array]]:
        """Give the states."""
        return _as_arrays(self.rows[:, 0].tolist(), "the state")
