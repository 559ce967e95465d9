"""The interpreted engine of `aggregate_messages` and `gather_sum_apply`."""

import copy
from typing import Any

import numpy as np

from graphcore.kernels.arrays import Array, Flags, Vertices
from graphcore.programs.binding import Binding
from graphcore.programs.engines import ZERO, Update, takes_vertex
from graphcore.programs.interpreted.objects import as_arrays, as_rows, flattened, kept_like, rows_of
from graphcore.programs.interpreted.views import View, World, edges_of
from graphcore.programs.merges import Merge, merge_values
from graphcore.programs.routes import Route
from graphcore.programs.shapes import (
    DTYPES,
    INT,
    Group,
    Shape,
    Vector,
    plain,
    record_class,
    shape_of,
)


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
        self._rows = rows_of(update.initial) if update else as_rows([])
        self._world = World(binding, self._rows if update else None)
        self._n = binding.graph.num_vertices
        self._totals: list[Any] = [None] * self._n
        self._zero, self._shape = _zero_of(message or INT), message

    def gather(self, active: Vertices | None) -> None:
        """Send along the edges that some vertices trigger, or all."""
        on = set(range(self._n) if active is None else active.tolist())
        self._totals = [None] * self._n
        for route in self._routes:
            for u in range(self._n):
                for v, edge in edges_of(route.forward, u):
                    if (u in on, v in on, u in on or v in on, u in on and v in on)[route.trigger]:
                        ends = (v, u) if route.swapped else (u, v)
                        self._receive(v, route.function(View(self._world, "triplet", *ends, edge)))

    def receive(self, targets: Vertices, messages: Any) -> None:
        """Merge messages that were gathered elsewhere."""
        for v, message in zip(targets.tolist(), rows_of(messages)[:, 0], strict=True):
            self._receive(v, message)

    def _receive(self, v: int, message: Any) -> None:
        if message is not None:
            total, message = self._totals[v], kept_like(None, message)
            # Even a lone message is merged here: a sum counts truth values, and "any" makes one.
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
        return *as_arrays(self._totals, "the message", self._shape), self._received()

    def _received(self) -> Flags:
        return np.array([total is not None for total in self._totals], bool)

    def apply(self, receivers: Vertices | None, *, first: bool = False) -> tuple[Flags, Flags]:
        """Update the vertices. Tell for each whether it received, and whether it changed."""
        assert self._update is not None
        _, apply, first_message, default, tolerance = self._update
        default = first_message if first else self._zero if default is ZERO else default
        changed, with_vertex = np.zeros(self._n, bool), takes_vertex(apply)
        for v, total in enumerate(self._totals):
            if (message := default if total is None else total) is not None:
                old, vertex = self._rows[v, 0], [View(self._world, "vertex", v)] * with_vertex
                self._rows[v, 0] = kept_like(old, apply(*copy.deepcopy((old, message)), *vertex))
                changed[v] = _differ(old, self._rows[v, 0], tolerance)
        return self._received(), changed

    def states(self) -> tuple[Shape, list[Array]]:
        """Give the states."""
        return as_arrays(self._rows[:, 0].tolist(), "the state")


def _differ(old: Any, new: Any, tolerance: float) -> bool:
    def moved(a: Any, b: Any) -> bool:
        if isinstance(a, float | np.ndarray) or isinstance(b, float):
            return not np.allclose(a, b, rtol=0, atol=tolerance, equal_nan=True)
        return bool(a != b)

    return any(map(moved, flattened(old), flattened(new)))


def _zero_of(shape: Shape) -> Any:
    if isinstance(shape, Group):
        items = tuple(map(_zero_of, shape.items))
        return record_class(shape.names)(*items) if shape.names else items
    return np.zeros(shape.words, DTYPES[shape.kind]) if isinstance(shape, Vector) else 0
