"""What the drivers ask of whatever runs users' functions, and choosing one."""

import inspect
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from graphcore.arguments import flag
from graphcore.kernels.arrays import Array, Flags, Vertices
from graphcore.programs.mail import Inbox, Outbox
from graphcore.programs.shapes import Shape

# As a default message: zero, in whatever shape the messages have.
ZERO = ...


class Update(NamedTuple):
    """How gather-sum-apply changes states. Either message is None if there is none."""

    initial: Any
    apply: Callable[..., Any]
    first_message: Any
    default: Any
    tolerance: float


class Rounds(Protocol):
    """Runs the functions of `aggregate_messages` and `gather_sum_apply`."""

    # Whether the total of a vertex that received nothing is already the merge's identity.
    holds_identity: bool

    def gather(self, active: Vertices | None) -> Vertices | None:
        """Send along the edges that some vertices trigger, or all. Perhaps list the receivers."""

    def receive(self, targets: Vertices, messages: Any) -> None:
        """Merge messages that were gathered elsewhere. They are columns, as first states are."""

    def totals(self) -> tuple[Shape, list[Array], Flags]:
        """Give the merged messages, and who received any."""

    def apply(self, receivers: Vertices | None, *, first: bool = False) -> tuple[Flags, Flags]:
        """Update some vertices, or all. Tell for each whether it received, and changed."""

    def states(self) -> tuple[Shape, list[Array]]:
        """Give the states."""


class Supersteps(Protocol):
    """Runs the function of `pregel`. States and messages are rows in a form of its own."""

    rows: Array
    no_messages: Array

    def compute(self, active: Vertices, inbox: Inbox, awake: Flags) -> Outbox:
        """Call the function on the active vertices, and mark those that did not vote to halt."""

    def as_messages(self, columns: Any) -> Array:
        """Make rows of messages that come from elsewhere, as columns like the first states."""

    def combined(
        self, targets: Vertices, messages: Array, count: int
    ) -> tuple[Vertices, Shape, list[Array]]:
        """Merge the messages for each of `count` targets, if there is a combiner, to send them."""

    def rebind(self, binding: Any, rows: Array) -> None:
        """Go on with another graph, and these states."""

    def states(self) -> tuple[Shape, list[Array]]:
        """Give the states."""


def rounds_engine(compile: bool) -> Callable[..., Rounds]:
    """Choose the compiled or the interpreted engine."""
    if flag("compile", compile):
        from graphcore.programs.native.rounds import CompiledRounds

        return CompiledRounds
    from graphcore.programs.interpreted.rounds import InterpretedRounds

    return InterpretedRounds


def supersteps_engine(compile: bool) -> Callable[..., Supersteps]:
    """Choose the compiled or the interpreted engine."""
    if flag("compile", compile):
        from graphcore.programs.native.supersteps import CompiledSupersteps

        return CompiledSupersteps
    from graphcore.programs.interpreted.supersteps import InterpretedSupersteps

    return InterpretedSupersteps


def required_arguments(function: Callable[..., Any]) -> list[str]:
    """Name the arguments that a function must be given. A built-in one may not tell."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:
        return []
    return [
        p.name for p in parameters if p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD
    ]


def takes_vertex(apply: Callable[..., Any]) -> bool:
    """Tell whether an `apply` wants the vertex, after the state and the message."""
    return len(required_arguments(apply)) > 2
