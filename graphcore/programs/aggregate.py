"""`aggregate_messages`: one round in which every edge may send to its ends."""

from collections.abc import Callable, Mapping
from typing import Any

from graphcore.algorithms.dispatch import algorithm, driver_of
from graphcore.errors import InputError
from graphcore.graph.graph import Graph
from graphcore.graph.received import Received
from graphcore.programs.binding import Binding
from graphcore.programs.engines import Rounds
from graphcore.programs.gatherings import Gathering
from graphcore.programs.merges import Merge, check_merge, empty_value
from graphcore.programs.results import assemble
from graphcore.programs.shapes import by_leaf, leaves, plain


@algorithm
def aggregate_messages(
    graph: Graph,
    to_dst: Callable[[Any], Any] | None = None,
    to_src: Callable[[Any], Any] | None = None,
    *,
    merge: Merge = "sum",
    default: Any = None,
    params: Mapping[str, Any] | None = None,
    seed: int = 0,
    compile: bool = True,
) -> Any:
    """Let each edge send a message to its ends, and merge the messages at each vertex.

    An undirected edge is seen once from each end, a loop too. Parallel edges each send.

    Parameters
    ----------
    graph : Graph
    to_dst, to_src : function, optional
        Each takes a triplet `t`, reads such as ``t.src.age``, ``t.dst.id`` and
        ``t.edge.weight``, and gives a number, a text, a tuple or a NumPy vector. None sends
        nothing.
    merge : str, tuple or function
        "sum", "min", "max", "any" or "all"; one for each item of a tuple; or an associative and
        commutative function of two messages. "min" and "max" compare tuples as Python does.
    default : optional
        The value of a vertex that receives nothing. Otherwise it holds the merge's identity, and
        shows as null in `to_frame`.
    params : dict, optional
        Values to read as ``t.params.name``. They can change without compiling again.
    seed : int
        Decides ``t.random``.
    compile : bool
        False runs the functions in the interpreter, for a debugger.

    Returns
    -------
    VertexValues or Fields
        `Fields` for tuples. Its ``received`` tells which vertices had a message.

    Examples
    --------
    >>> g = gx.Graph.from_edges([1, 2], [3, 3], weight=[2, 10]).with_vertex_columns(age=[5, 6, 7])
    >>> total = gx.aggregate_messages(g, to_dst=lambda t: t.src.age * t.edge.weight)
    >>> total.tolist(), total.received.tolist()
    ([0, 0, 70], [False, False, True])
    """
    if to_dst is None and to_src is None:
        raise InputError("aggregate_messages needs a function as to_dst=, to_src= or both")
    functions = {"to_dst": to_dst, "to_src": to_src}
    return aggregate_once(
        graph, Gathering(functions, check_merge(merge), params, seed, compile), default
    )


def _aggregate(graph: Graph, gathering: Gathering, default: Any) -> Any:
    engine = gathering.engine(Binding(graph, gathering.params, gathering.seed))
    engine.gather(None)
    return merged_messages(graph, engine, gathering.merge, default)


aggregate_once = driver_of(aggregate_messages, _aggregate)


def merged_messages(graph: Graph, engine: Rounds, merge: Merge, default: Any) -> Any:
    """Give an engine's totals as a result."""
    shape, arrays, received = engine.totals()
    each = zip(
        arrays,
        leaves(shape),
        by_leaf(merge, shape, "the merge"),
        by_leaf(plain(default), shape, "the default"),
        strict=True,
    )

    def wrap(name: str) -> Received:
        totals, (leaf, _), rule, fill = next(each)
        if fill is None and not engine.holds_identity:
            totals[~received] = empty_value(rule, leaf.kind)
        return Received.of(graph.index, totals, name, received, fill)

    return assemble(shape, "message", wrap, {})
