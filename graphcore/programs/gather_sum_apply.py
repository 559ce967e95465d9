"""`gather_sum_apply`: rounds of messages along edges, each followed by an update of the states."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from graphcore.algorithms.dispatch import algorithm, driver_of
from graphcore.arguments import one_of, real_number, whole_number
from graphcore.graph.graph import Graph
from graphcore.graph.operators.selecting import vertex_mask
from graphcore.programs.binding import Binding, check_callable
from graphcore.programs.engines import ZERO, Update
from graphcore.programs.gatherings import Gathering
from graphcore.programs.merges import Merge, check_merge, is_idempotent
from graphcore.programs.results import initial_states, wrap_states
from graphcore.programs.shapes import plain
from graphcore.progress import progress_bar


@algorithm
def gather_sum_apply(
    graph: Graph,
    initial: Any,
    gather: Callable[[Any], Any],
    merge: Merge,
    apply: Callable[..., Any],
    *,
    direction: str = "out",
    to_src: Callable[[Any], Any] | None = None,
    active: str | None = None,
    start: Any = None,
    trigger: str = "src",
    initial_message: Any = None,
    default: Any = None,
    tolerance: float = 0.0,
    max_iterations: int | None = None,
    params: Mapping[str, Any] | None = None,
    seed: int = 0,
    compile: bool = True,
    progress: bool = False,
) -> Any:
    """Repeat until nothing changes: gather a message along each edge, merge them, and apply.

    A round costs in proportion to the edges of its active vertices, and a hub's edges are
    gathered by many threads.

    Parameters
    ----------
    graph : Graph
    initial : value, array_like, expression or VertexValues, or a tuple or dict of them
        The first states. They widen to floats if `apply` gives floats.
    gather : function
        Takes a triplet, as in `aggregate_messages`, and gives the message from ``t.src`` to
        ``t.dst`` or None. Both ends also have a ``state``.
    merge : str, tuple or function
        As in `aggregate_messages`.
    apply : function
        ``apply(state, message)`` gives the new state of a vertex that has a message. A third
        parameter, if it has one, is the vertex, with its columns and ``params``.
    direction : {"out", "in", "both"}
        Which way messages follow the edges. ``t.src`` is the sender in each case.
    to_src : function, optional
        Also sends a message back, to ``t.src``.
    active : {"changed", "received", "all"}, optional
        The vertices that are active in the next round. By default "changed" if `merge` is "min",
        "max", "any" or "all"; otherwise "all", since a sum needs its unchanged terms too.
    start : ids, mask or expression, optional
        The vertices that are active in the first round. By default all.
    trigger : {"src", "dst", "either", "both"}
        The ends that must be active for an edge to send.
    initial_message : optional
        A message to apply at every vertex before the first round.
    default : optional
        A message to apply at each vertex that gets none. With "sum" and all vertices active it
        is zero, so that a vertex without neighbours is updated too.
    tolerance : float
        A float that moves by no more than this has not changed.
    max_iterations : int, optional
    params, seed, compile
        As in `aggregate_messages`.
    progress : bool
        Show a progress bar on stderr.

    Returns
    -------
    VertexValues or Fields
        The last states. ``info`` has the ``iterations`` and whether it ``converged``.

    Examples
    --------
    >>> g = gx.Graph.from_edges([1, 2, 1], [2, 3, 3], weight=[1, 1, 5])
    >>> gx.gather_sum_apply(
    ...     g,
    ...     initial=np.where(g.ids == 1, 0, np.inf),
    ...     gather=lambda t: t.src.state + t.edge.weight,
    ...     merge="min",
    ...     apply=lambda state, message: min(state, message),
    ... ).to_dict()
    {1: 0.0, 2: 1.0, 3: 2.0}
    """
    merge, n = check_merge(merge), graph.num_vertices
    check_callable(gather, "gather")
    check_callable(apply, "apply")
    active = active or ("changed" if is_idempotent(merge) else "all")
    one_of("active", active, ("changed", "received", "all"))
    one_of("trigger", trigger, ("src", "dst", "either", "both"))
    limit = 2**62 if max_iterations is None else whole_number("max_iterations", max_iterations)
    if default is None and merge == "sum" and active == "all":
        default = ZERO
    messages = (plain(initial_message), plain(default))
    update = Update(None, apply, *messages, real_number("tolerance", tolerance, 0))
    functions = {"gather": gather, "to_src": to_src}
    gathering = Gathering(
        functions, merge, params, seed, compile, direction, trigger, active, update
    )
    rounds = start_rounds(graph, gathering, initial, start, limit)
    done, converged = rounds.done, n == 0
    with progress_bar(progress, "Gather, sum, apply") as report:
        while done < limit and not converged:
            going_on, done = rounds.step(done), done + 1
            converged = not going_on
            report(done / limit if max_iterations else 1 - going_on / n)
    return rounds.result({"iterations": done, "converged": converged})


class _Rounds:
    """The rounds on one machine. `step` counts the vertices that keep the run going.

    Only partitions, which submit rounds ahead, need the `limit`.
    """

    def __init__(
        self, graph: Graph, gathering: Gathering, initial: Any, start: Any, limit: int
    ) -> None:
        assert gathering.update is not None
        self._binding, self._gathering = Binding(graph, gathering.params, gathering.seed), gathering
        self._engine = gathering.engine(self._binding, initial_states(graph, initial))
        if gathering.update.first_message is not None:
            self._engine.apply(None, first=True)
        self._senders = (
            None if start is None else np.flatnonzero(vertex_mask(graph, start)).astype(np.int32)
        )
        self.done, self._has_default = 0, gathering.update.default is not None

    def step(self, number: int) -> int:
        self._binding.values["run", "superstep"] = number
        receivers = self._engine.gather(self._senders)
        receivers = None if self._has_default else receivers
        going_on, self._senders = self._gathering.going_on(*self._engine.apply(receivers)), None
        if self._gathering.active != "all":
            listed = np.flatnonzero(going_on).astype(np.int32)
            self._senders = listed if receivers is None else receivers[listed]
        return int(np.count_nonzero(going_on))

    def result(self, info: dict[str, Any]) -> Any:
        return wrap_states(self._binding.graph, *self._engine.states(), info)


start_rounds = driver_of(gather_sum_apply, _Rounds)
