"""The checked arguments of `aggregate_messages` and `gather_sum_apply`, apart from any graph."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from graphcore.kernels.arrays import Flags
from graphcore.programs.binding import Binding
from graphcore.programs.engines import Rounds, Update, rounds_engine
from graphcore.programs.merges import Merge
from graphcore.programs.routes import plan_routes
from graphcore.programs.shapes import Shape


class Gathering(NamedTuple):
    """`functions` has the one toward ``t.dst`` and then that toward ``t.src``, by argument name."""

    functions: dict[str, Any]
    merge: Merge
    params: Mapping[str, Any] | None
    seed: int
    compile: bool
    direction: str = "out"
    trigger: str = "src"
    active: str = "all"
    update: Update | None = None

    @property
    def users_functions(self) -> list[Any]:
        """Those that can read columns."""
        return [*self.functions.values(), self.update and self.update.apply]

    def engine(self, binding: Binding, states: Any = None, message: Shape | None = None) -> Rounds:
        """Make an engine. One that is given the shape of a `message` only receives them."""
        routes = (
            []
            if message
            else plan_routes(binding.graph, self.functions, self.direction, self.trigger)
        )
        update = self.update and self.update._replace(initial=states)
        return rounds_engine(self.compile)(binding, routes, self.merge, update, message)

    def going_on(self, received: Flags, changed: Flags) -> Flags:
        """Choose the vertices that keep a run from ending."""
        return received if self.active == "received" else changed
