"""What an interpreted function sees of the graph."""

import functools
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from graphcore.kernels.adjacency import Adjacency
from graphcore.kernels.arrays import Array
from graphcore.programs.binding import (
    EDGE_NUMBER,
    INDEX,
    INNER_VIEWS,
    STATE,
    Binding,
    Name,
    cannot_set,
    draw_uniform,
    find_name,
    is_random,
    no_such_name,
)
from graphcore.programs.call_sites import error_at, site_number
from graphcore.programs.interpreted.objects import python_values


def caller_site(depth: int = 2) -> int:
    """Give the line of the user's function that is running."""
    frame = sys._getframe(depth)
    return site_number(frame.f_code.co_filename, frame.f_lineno)


class World:
    """A binding's values as Python objects, and the states."""

    def __init__(self, binding: Binding, states: Array | None) -> None:
        self.binding, self.states = binding, states
        self.known = [*binding.all_names(), *([] if states is None else [STATE])]
        self._lists = functools.cache(lambda name: python_values(binding.columns[name]()))

    def read(self, name: Name, row: int) -> Any:
        """Give what a name holds for a vertex or an edge."""
        if name == STATE and self.states is not None:
            return self.states[row, 0]
        if name not in self.binding.values:
            return self._lists(name)[row]
        value = self.binding.values[name]
        is_numbers = isinstance(value, list) and not (value and isinstance(value[0], str))
        return np.array(value) if is_numbers else value


class View:
    """A triplet, one of its ends, an edge, a vertex, or the parameters."""

    def __init__(self, world: World, kind: str, u: int, v: int = 0, edge: int = 0) -> None:
        self.__dict__.update(_world=world, _kind=kind, _u=u, _v=v, _edge=edge)

    def _read(self, name: str, *, subscript: bool = False) -> Any:
        world, kind = self._world, self._kind
        if not subscript and name in INNER_VIEWS.get(kind, ()):
            u = self._v if name == "dst" else self._u
            return View(world, INNER_VIEWS[kind][name], u, self._v, self._edge)
        if found := find_name(kind, name, world.known, subscript=subscript):
            return world.read(found, self._edge if kind == "edge" else self._u)
        if is_random(kind, name):
            u, v = (world.read(INDEX, own) for own in (self._u, self._v))
            # Each vertex, and each way along each edge, draws by a number of its own.
            number = (
                3 * u if kind == "vertex" else 3 * world.read(EDGE_NUMBER, self._edge) + 1 + (u > v)
            )
            return draw_uniform(world.binding.random_key, number)
        raise error_at(caller_site(3), no_such_name(kind, name, world.known))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return self._read(name)

    def __getitem__(self, name: str) -> Any:
        return self._read(name, subscript=True)

    def __setattr__(self, name: str, value: Any) -> None:
        raise error_at(caller_site(), cannot_set(name))


def edges_of(adjacency: Adjacency, u: int) -> Iterator[tuple[int, int]]:
    """Give the other end and the number of each edge in a row."""
    row = slice(adjacency.indptr[u], adjacency.indptr[u + 1])
    return zip(adjacency.indices[row].tolist(), adjacency.edge_ids[row].tolist(), strict=True)
