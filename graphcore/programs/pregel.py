"""`pregel`: vertices that compute in supersteps, send messages and vote to halt."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from graphcore.algorithms.dispatch import algorithm, driver_of
from graphcore.arguments import whole_number
from graphcore.errors import InputError
from graphcore.graph.graph import Graph
from graphcore.programs.aggregators import Aggregator, check_aggregators
from graphcore.programs.binding import check_callable
from graphcore.programs.local_run import LocalRun
from graphcore.programs.merges import Merge, check_merge
from graphcore.programs.runs import Master, Program, Run
from graphcore.progress import progress_bar


@algorithm
def pregel(
    graph: Graph,
    compute: Callable[[Any, Any], None],
    initial: Any,
    *,
    merge: Merge | None = None,
    params: Mapping[str, Any] | None = None,
    aggregators: Mapping[str, Aggregator | Merge] | None = None,
    master: Callable[[Master], None] | None = None,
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
    program = Program(compute, merge, check_aggregators(aggregators), master, params, seed, compile)
    run: Run = start_run(graph, program, initial)
    with (
        run.running(None if checkpoint is None else Path(checkpoint), every),
        progress_bar(progress, "Pregel") as report,
    ):
        resumed_at, stopped_by = run.superstep, "votes"
        while run.num_active:
            if run.superstep >= limit or run.consult_master():
                stopped_by = "max_supersteps" if run.superstep >= limit else "master"
                break
            run.advance()
            report(
                run.superstep / limit
                if max_supersteps
                else 1 - run.num_active / max(run.num_vertices, 1)
            )
    info = {
        "supersteps": run.superstep,
        "stopped_by": stopped_by,
        "aggregated": run.named_values("aggregated"),
    }
    return run.result(info | ({"resumed_at": resumed_at} if resumed_at else {}))


start_run = driver_of(pregel, LocalRun)
