"""`pregel`: vertices that compute in supersteps, send messages and vote to halt."""

import contextlib
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from graphcore.algorithms.dispatch import algorithm
from graphcore.arguments import whole_number
from graphcore.errors import InputError
from graphcore.graph.graph import Graph
from graphcore.graph.storing import graph_entries
from graphcore.kernels.arrays import Array, Vertices
from graphcore.kernels.hashing import MISSING
from graphcore.kernels.rows import Rows, slots_of
from graphcore.programs.aggregators import Aggregator, check_aggregators
from graphcore.programs.binding import Binding, check_callable
from graphcore.programs.checkpoints import Checkpoints, Progress
from graphcore.programs.engines import supersteps_engine
from graphcore.programs.mail import Outbox, PostOffice
from graphcore.programs.merges import Merge, check_merge
from graphcore.programs.native.capture import lasting_identity
from graphcore.programs.requests import Directory, address_messages, change_graph
from graphcore.programs.results import initial_states, wrap_states
from graphcore.programs.shapes import plain
from graphcore.progress import progress_bar
from graphcore.store.atomic import owning


@algorithm
def pregel(
    graph: Graph,
    compute: Callable[[Any, Any], None],
    initial: Any,
    *,
    merge: Merge | None = None,
    params: Mapping[str, Any] | None = None,
    aggregators: Mapping[str, Aggregator | Merge] | None = None,
    master: "Callable[[Master], None] | None" = None,
    max_supersteps: int | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    checkpoint_every: int = 10,
    seed: int = 0,
    compile: bool = True,
    progress: bool = False,
) -> Any:
    """Run a vertex program until every vertex has voted to halt and no message is on its way.

    Supersteps count from 0, and all vertices start active. A message arrives in the next
    superstep and wakes its target. A superstep costs in proportion to its active vertices and
    their messages. docs/programs.md lists all that a vertex can do.

    Parameters
    ----------
    graph : Graph
    compute : function
        ``compute(v, messages)`` reads and sets ``v.state``, and may call ``v.out_edges()``,
        ``v.send(id, message)``, ``v.aggregate(name, value)`` and ``v.vote_to_halt()``.
    initial : value, array_like, expression or VertexValues, or a tuple or dict of them
        The first states. A dict of names makes a record. They widen to floats if need be.
    merge : str, tuple or function, optional
        A combiner, as in `aggregate_messages`. A vertex then has at most one message.
    params : dict, optional
        Values to read as ``v.params.name``. They can change without compiling again.
    aggregators : dict, optional
        By name, an `Aggregator` or just its merge. Read them as ``v.aggregated.name``.
    master : function, optional
        Plain Python that runs before each superstep, and takes a `Master`.
    max_supersteps : int, optional
    checkpoint : str or path, optional
        A folder in which to save the run every `checkpoint_every` supersteps. The same call then
        resumes it. The checkpoint is deleted when the run ends.
    checkpoint_every : int
    seed : int
        Decides ``v.random`` and ``e.random``.
    compile : bool
        False runs the function in the interpreter, for a debugger.
    progress : bool
        Show a progress bar on stderr.

    Returns
    -------
    VertexValues or Fields
        The last states. ``info`` has the ``supersteps``, what it was ``stopped_by``, the
        ``aggregated`` values and, if the program changed it, the ``graph``.

    Examples
    --------
    >>> def highest(v, messages):
    ...     best = v.state
    ...     for m in messages:
    ...         best = max(best, m)
    ...     if v.superstep == 0 or best > v.state:
    ...         v.state = best
    ...         v.send_to_neighbors(best)
    ...     v.vote_to_halt()
    >>> gx.pregel(gx.Graph.from_edges([1, 2], [2, 3]), highest, initial=[4, 9, 2]).tolist()
    [4, 9, 9]
    """
    check_callable(compute, "compute")
    if master is not None:
        check_callable(master, "master")
    if checkpoint is not None and not compile:
        raise InputError("checkpoints need compile=True")
    limit = 2**62 if max_supersteps is None else whole_number("max_supersteps", max_supersteps)
    every = whole_number("checkpoint_every", checkpoint_every, 1)
    merge = None if merge is None else check_merge(merge)
    states, declared = initial_states(graph, initial), check_aggregators(aggregators)
    run = _Run(Binding(graph, params, seed), declared)
    run.start(supersteps_engine(compile)(run.binding, compute, states, merge, declared))

    with contextlib.ExitStack() as stack:
        saved = None
        if checkpoint is not None:
            stack.enter_context(owning(Path(checkpoint)))
            rules = [
                (name, own.merge, own.initial, own.persistent) for name, own in declared.items()
            ]
            identity = {
                "graph": graph_entries(graph.parts),
                "program": lasting_identity((compute, merge, rules), master),
                "initial state": states,
                "params": run.named_values("params"),
                "seed": seed,
            }
            saved = Checkpoints(Path(checkpoint), identity)
            run.resume(saved.load(graph.num_vertices))
        report = stack.enter_context(progress_bar(progress, "Pregel"))
        resumed_at, stopped_by = run.superstep, "votes"
        while len(run.active):
            if run.superstep >= limit or (master is not None and run.consult(master)):
                stopped_by = "max_supersteps" if run.superstep >= limit else "master"
                break
            run.advance()
            if saved is not None and run.superstep % every == 0 and len(run.active):
                saved.save(run.progress(graph))
            n = max(run.binding.graph.num_vertices, 1)
            report(run.superstep / limit if max_supersteps else 1 - len(run.active) / n)
        if saved is not None:
            saved.remove()
    info = {
        "supersteps": run.superstep,
        "stopped_by": stopped_by,
        "aggregated": run.named_values("aggregated"),
    }
    info |= {"resumed_at": resumed_at} if resumed_at else {}
    info |= {} if run.binding.graph is graph else {"graph": run.binding.graph}
    shape, arrays = run.engine.states()
    return wrap_states(run.binding.graph, shape, arrays, info)


class Master:
    """What a master function sees before each superstep.

    Attributes
    ----------
    superstep, num_active : int
    aggregated, params : dict
        What it puts here, vertices read in this superstep. A value must keep its type.
    """

    def __init__(self, run: "_Run") -> None:
        self._run, self.halted = run, False
        self.superstep, self.num_active = run.superstep, len(run.active)
        self.aggregated, self.params = run.named_values("aggregated"), run.named_values("params")

    @property
    def states(self) -> Any:
        """A copy of the current states."""
        shape, arrays = self._run.engine.states()
        return wrap_states(self._run.binding.graph, shape, [array.copy() for array in arrays], {})

    def halt(self) -> None:
        """End the run before this superstep."""
        self.halted = True


class _Run:
    """The state of a run between two supersteps."""

    def __init__(self, binding: Binding, aggregators: dict[str, Aggregator]) -> None:
        self.binding, self._aggregators, self.superstep = binding, aggregators, 0
        binding.values |= {("aggregated", name): own.initial for name, own in aggregators.items()}

    def start(self, engine: Any) -> None:
        """Make every vertex active, with no messages."""
        self.engine = engine
        everyone = np.arange(self.binding.graph.num_vertices, dtype=np.int32)
        self._settle(everyone, everyone[:0], engine.no_messages)

    def _settle(self, awake: Vertices, targets: Vertices, messages: Array) -> None:
        """Start afresh on the current graph, with some vertices awake and some messages."""
        n = self.binding.graph.num_vertices
        self._office, self._directory = PostOffice(n), Directory(self.binding.graph)
        self._awake = np.zeros(n, bool)
        self._awake[awake] = True
        outbox = Outbox(targets, messages, None, None, {})
        self._inbox, self.active = self._office.deliver(outbox, awake, self._awake)

    def _move_to(self, graph: Graph, states: Array) -> None:
        old, self.binding = self.binding, Binding(graph, None, self.binding.seed)
        self.binding.values = old.values | {
            key: value for key, value in self.binding.values.items() if key[1] != "superstep"
        }
        self.engine.rebind(self.binding, states)

    def named_values(self, space: str) -> dict[str, Any]:
        """Give the parameters or the aggregated values."""
        return {name: value for (own, name), value in self.binding.values.items() if own == space}

    def consult(self, master: Callable[[Master], None]) -> bool:
        """Run the master function, and tell whether it halted the run."""
        view, names = Master(self), set(self.binding.values)
        master(view)
        self.binding.set_params(view.params)
        self.binding.values |= {
            ("aggregated", name): plain(v) for name, v in view.aggregated.items()
        }
        for _, name in set(self.binding.values) - names:
            raise InputError(
                f"the master set {name!r}, which is not among the params or aggregators"
            )
        return view.halted

    def advance(self) -> None:
        """Run one superstep, and deliver what it sent."""
        outbox, values = (
            self.engine.compute(self.active, self._inbox, self._awake),
            self.binding.values,
        )
        for name, own in self._aggregators.items():
            values["aggregated", name] = own.after(
                values["aggregated", name], outbox.contributions[name]
            )
        self.superstep = values["run", "superstep"] = self.superstep + 1
        if outbox.requests is None:
            self._inbox, self.active = self._office.deliver(outbox, self.active, self._awake)
            return
        before, (targets, messages) = self.binding.graph, outbox.listed()
        change = change_graph(before, self.engine.rows, outbox.requests)
        directories = (self._directory, Directory(change.graph) if change else self._directory)
        by_id = address_messages(before, directories, outbox.requests)
        if change is not None:
            targets = change.moved[targets]
            targets, messages = targets[targets != MISSING], messages[targets != MISSING]
        targets, messages = (
            np.concatenate([targets, by_id[0]]),
            np.concatenate([messages, by_id[1]]),
        )
        if change is None:
            outbox = Outbox(targets, messages, None, None, {})
            self._inbox, self.active = self._office.deliver(outbox, self.active, self._awake)
            return
        awake, still_awake = change.fresh.copy(), change.moved[self._awake]
        awake[still_awake[still_awake != MISSING]] = True
        self._move_to(change.graph, change.states)
        self._settle(np.flatnonzero(awake).astype(np.int32), targets, messages)

    def progress(self, original: Graph) -> Progress:
        """Give what a checkpoint holds."""
        starts, ends, messages = self._inbox
        slots = slots_of(Rows(starts, ends, self.active), self.active)
        targets = np.repeat(self.active, ends[self.active] - starts[self.active])
        tables = self.engine.to_tables(messages[slots])
        graph = None if self.binding.graph is original else self.binding.graph
        values = {f"{space}/{name}": value for (space, name), value in self.binding.values.items()}
        return Progress(self.superstep, graph, tables[0], self.active, targets, tables[1], values)

    def resume(self, progress: Progress | None) -> None:
        """Go on from a checkpoint, if there is one."""
        if progress is not None:
            states, messages = self.engine.from_tables(progress.states, progress.messages)
            self._move_to(progress.graph or self.binding.graph, states)
            for key in self.binding.values:
                if (saved := progress.values.get("/".join(key))) is not None:
                    self.binding.values[key] = saved
            self.superstep = progress.superstep
            self._settle(progress.active, progress.targets, messages)
