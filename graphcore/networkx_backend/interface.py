"""What NetworkX asks of a backend. Any other attribute is a function that is claimed."""

import functools
import inspect
import itertools
import sys
from collections.abc import Callable
from typing import Any

import networkx as nx

from graphcore.networkx_backend import centrality, communities, paths, structure  # noqa: F401
from graphcore.networkx_backend.claims import CLAIMS
from graphcore.networkx_backend.costs import is_worth_taking

# NetworkX's tests that ask for more than its functions promise, by file and reason.
DIFFERENCES = {
    ("test_louvain.py", "it expects the communities that NetworkX finds from a seed"): (
        "test_karate_club_partition",
        "test_undirected_selfloops",
        "test_directed_partition",
        "test_none_weight_param",
        "test_multigraph",
    ),
    ("test_cycles.py", "it expects one of several shortest paths"): (
        "test_unweighted_diamond",
        "test_petersen_graph",
        "test_gh6787_and_edge_attribute_names",
    ),
    ("test_dag.py", "it changes the graph while the order is being read"): (
        "test_topological_sort6",
    ),
}


def __getattr__(name: str) -> Callable[..., Any]:
    if name not in CLAIMS:
        raise AttributeError(name)
    return CLAIMS[name].function


def convert_from_nx(graph: Any, **_: Any) -> Any:
    """Leave the graph to `Converted`, and keep NetworkX from caching it.

    NetworkX's cache misses ``G[u][v]["weight"] = 5``, and so warns whenever it is used.
    """
    (getattr(graph, "__networkx_cache__", None) or {}).get("backends", {}).pop("graphcore", None)
    return graph


def convert_to_nx(result: Any, **_: Any) -> Any:
    """Give a result as it is, since each has NetworkX's form already."""
    return result


@functools.cache
def _has_the_same_parameters(name: str) -> bool:
    theirs = inspect.signature(nx.utils.backends._registered_algorithms[name].orig_func)
    return list(theirs.parameters) == list(inspect.signature(CLAIMS[name].function).parameters)


def can_run(name: str, args: Any, kwargs: Any) -> bool | str:
    """Decline a function that differs in this release of NetworkX."""
    if tuple(map(int, nx.__version__.split(".")[:2])) < (3, 6):
        return "graphcore follows the conventions of NetworkX 3.6 and later"
    return _has_the_same_parameters(name) or "its parameters are not those that graphcore knows"


def should_run(name: str, args: Any, kwargs: Any) -> bool | str:
    """Decline a call that NetworkX would finish sooner."""
    function, cost = CLAIMS[name]
    try:
        given = inspect.signature(function).bind(*args, **kwargs).arguments
    except TypeError:
        return "the arguments do not fit"
    return is_worth_taking(given["G"], cost(given)) or "the job is too small to gain"


def on_start_tests(items: list[Any]) -> None:
    """Mark the `DIFFERENCES` when NetworkX's own tests run on this backend."""
    pytest = sys.modules["pytest"]
    for item, ((file, reason), names) in itertools.product(items, DIFFERENCES.items()):
        if item.path.name == file and item.name in names:
            item.add_marker(pytest.mark.xfail(reason=reason))
