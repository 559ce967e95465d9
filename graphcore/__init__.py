"""Fast graph analytics on CSR arrays, with your own ids.

Names load when they are first used, so importing the package costs almost nothing.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from graphcore._public import *  # noqa: F403

__version__ = "0.1.0"

_NAMES_BY_MODULE = {
    "errors": (
        "GraphError InputError InputTypeError NotFoundError UnknownColumnError FileError "
        "MissingFileError ConvergenceError NegativeCycleError"
    ),
    "kernels.threads": "set_threads get_threads",
    "graph.graph": "Graph",
    "graph.values": "VertexValues",
    "algorithms.pagerank": "pagerank",
    "algorithms.distances": "Distances",
    "algorithms.bfs": "bfs",
    "algorithms.shortest_paths": "shortest_paths",
    "algorithms.components": "connected_components",
    "algorithms.label_propagation": "label_propagation",
    "algorithms.leiden": "leiden",
    "algorithms.louvain": "louvain",
    "algorithms.modularity": "modularity",
    "io.reading": "read",
}
_MODULE_OF = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names.split()}
_SUBMODULES = {"generators": "graph.generators"}

__all__ = [*_MODULE_OF, *_SUBMODULES]


def __getattr__(name: str) -> Any:
    if name in _SUBMODULES:
        value = importlib.import_module(f"graphcore.{_SUBMODULES[name]}")
    elif name in _MODULE_OF:
        value = getattr(importlib.import_module(f"graphcore.{_MODULE_OF[name]}"), name)
    else:
        raise AttributeError(f"module 'graphcore' has no attribute {name!r}")
    globals()[name] = value
    return value


def __dir__() -> list[str]:
    return sorted(__all__)
