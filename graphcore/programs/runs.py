"""What a `pregel` run keeps between supersteps, wherever its vertices are: the global values."""

import abc
import contextlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from graphcore.errors import InputError
from graphcore.programs.aggregators import Aggregator
from graphcore.programs.binding import Binding
from graphcore.programs.engines import Supersteps, supersteps_engine
from graphcore.programs.merges import Merge
from graphcore.programs.native.capture import lasting_identity
from graphcore.programs.shapes import plain


class Program(NamedTuple):
    """The checked arguments of `pregel`, apart from the graph and its states."""

    compute: Callable[[Any, Any], None]
    merge: Merge | None
    aggregators: dict[str, Aggregator]
    master: "Callable[[Master], None] | None"
    params: Mapping[str, Any] | None
    seed: int
    compile: bool

    def engine(self, binding: Binding, states: Any) -> Supersteps:
        """Make an engine for some first states."""
        return supersteps_engine(self.compile)(
            binding, self.compute, states, self.merge, self.aggregators
        )


class Master:
    """What a master function sees before each superstep.

    Attributes
    ----------
    superstep, num_active : int
    aggregated, params : dict
        What it puts here, vertices read in this superstep. A value must keep its type.
    """

    def __init__(self, run: "Run") -> None:
        self._run, self.halted = run, False
        self.superstep, self.num_active = run.superstep, run.num_active
        self.aggregated, self.params = run.named_values("aggregated"), run.named_values("params")

    @property
    def states(self) -> Any:
        """A copy of the current states."""
        return self._run.states()

    def halt(self) -> None:
        """End the run before this superstep."""
        self.halted = True


class Run(abc.ABC):
    """A run between two supersteps."""

    def __init__(self, binding: Binding, program: Program) -> None:
        self.binding, self.program, self.superstep, self.consulted_at = binding, program, 0, -1
        binding.values |= {
            ("aggregated", name): own.initial for name, own in program.aggregators.items()
        }

    @abc.abstractmethod
    def running(self, folder: Path | None, every: int) -> contextlib.AbstractContextManager[None]:
        """Resume from a folder's checkpoint if it has one, and save there while this is open."""

    @property
    @abc.abstractmethod
    def num_active(self) -> int:
        """How many vertices will compute in the next superstep."""

    @abc.abstractmethod
    def advance(self) -> None:
        """Run one superstep, and deliver what it sent."""

    @abc.abstractmethod
    def states(self) -> Any:
        """Give the current states, which later supersteps leave alone."""

    @abc.abstractmethod
    def result(self, info: dict[str, Any]) -> Any:
        """Give the last states."""

    @property
    def num_vertices(self) -> int:
        """How many vertices there are now."""
        return int(self.binding.values["run", "num_vertices"])

    def identity(self) -> dict[str, Any]:
        """Give what a checkpoint must agree on, beside the graph and the first states."""
        compute, merge, aggregators, master, _, seed, _ = self.program
        rules = [
            (name, own.merge, own.initial, own.persistent) for name, own in aggregators.items()
        ]
        program = lasting_identity((compute, merge, rules), master)
        return {"program": program, "params": self.named_values("params"), "seed": seed}

    def named_values(self, space: str) -> dict[str, Any]:
        """Give the parameters or the aggregated values."""
        return {name: value for (own, name), value in self.binding.values.items() if own == space}

    def saved_values(self) -> dict[str, Any]:
        """Give every global value, under a name of plain text."""
        return {"/".join(key): value for key, value in self.binding.values.items()}

    def restore(self, superstep: int, values: Mapping[str, Any]) -> None:
        """Go back to some `saved_values`."""
        for key in self.binding.values:
            if (saved := values.get("/".join(key))) is not None:
                self.binding.values[key] = saved
        self.superstep = superstep

    def consult_master(self) -> bool:
        """Run the master function, if there is one, and tell whether it halted the run."""
        if self.program.master is None or self.consulted_at == self.superstep:
            return False
        view, names = Master(self), set(self.binding.values)
        self.program.master(view)
        self.binding.set_params(view.params)
        self.binding.values |= {
            ("aggregated", name): plain(v) for name, v in view.aggregated.items()
        }
        if unknown := set(self.binding.values) - names:
            _, name = min(unknown)
            raise InputError(
                f"the master set {name!r}, which is not among the params or aggregators"
            )
        return view.halted

    def close_superstep(self, contributions: Mapping[str, list[Any]]) -> None:
        """Take in what the vertices gave to the aggregators."""
        values = self.binding.values
        for name, own in self.program.aggregators.items():
            values["aggregated", name] = own.after(values["aggregated", name], contributions[name])
        self.superstep = values["run", "superstep"] = self.superstep + 1
