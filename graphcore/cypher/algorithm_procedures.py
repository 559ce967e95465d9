"""Every algorithm as a procedure, and finding a procedure by its name."""

import functools
import importlib
import inspect
import pkgutil
import re
import typing
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from graphcore import algorithms
from graphcore.algorithms.dispatch import ALGORITHMS, Yields
from graphcore.algorithms.distance_matrix import as_pairs
from graphcore.cypher.advice import nearest, nearest_or_all
from graphcore.cypher.faults import bad_argument
from graphcore.cypher.procedures import Procedure
from graphcore.cypher.storage.graphs import built
from graphcore.cypher.storage.store import Store
from graphcore.cypher.values.columns import Column, Elements, pack
from graphcore.cypher.values.comparing import equals
from graphcore.cypher.values.elements import Node
from graphcore.cypher.values.kinds import ANY, MAP, NODE
from graphcore.cypher.values.natives import from_python, to_python
from graphcore.cypher.values.series import from_series
from graphcore.errors import InputError, QueryError
from graphcore.graph.graph import Graph
from graphcore.graph.schema import GIVEN_ID
from graphcore.graph.values import VertexValues

# The arguments of algorithms that name vertices.
_VERTICES = (
    "source",
    "sources",
    "target",
    "targets",
    "src",
    "dst",
    "seeds",
    "seed_sets",
    "landmarks",
    "fixed",
)
# The columns of results that name vertices, and what a query calls them.
_NODES = {"id": "node", "src": "src", "dst": "dst"}


class _Algorithm(Procedure):
    """An algorithm takes its required arguments in order, and then a map of the others."""

    is_pure = True

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self.inputs = {**dict.fromkeys(list(self.inputs)[: self.required], ANY), "options": MAP}
        gives = inspect.signature(function).return_annotation
        marks = [own for own in typing.get_args(gives) if isinstance(own, Yields)]
        self._columns = marks[0].columns if marks else ()
        if self._columns:
            self.outputs = {_NODES.get(c, c): NODE if c in _NODES else ANY for c in self._columns}
        elif gives is Graph:
            self.outputs = {"node": NODE}
        else:
            is_by_vertex = isinstance(gives, type) and issubclass(gives, VertexValues)
            self.outputs = {"node": NODE, "value": ANY} if is_by_vertex else {"value": ANY}

    def run(self, store: Store, arguments: Sequence[Any]) -> dict[str, Column]:
        graph, order = built(store)
        given = list(arguments)
        options = (given.pop() if len(given) > self.required else None) or {}
        known = [own.name for own in self._parameters[1 + self.required :]]
        for name in options.keys() - known:
            advice = nearest(name, known) or f"; the options are {', '.join(known)}"
            raise bad_argument(f"{self._function.__name__} has no option {name}{advice}")
        named = dict(zip(self.inputs, given, strict=False)) | options
        named = {
            name: _in_ids(own, store, is_vertex=name in _VERTICES) for name, own in named.items()
        }
        try:
            result = self._function(graph, **named)
        except InputError as error:
            error.args = (_as_options(str(error), known),)
            raise
        if isinstance(result, np.ndarray) and len(self._columns) > 1:
            result = as_pairs(graph, result, named.get("sources"), named.get("targets"))
        return {
            name: Elements(store.nodes, own if order is None else order[own])
            if self.outputs[name] == NODE
            else own
            for name, own in zip(self.outputs, self._as_columns(graph, result), strict=True)
        }

    def _as_columns(self, graph: Graph, result: Any) -> list[Any]:
        """Give the outputs in order, with vertices as their positions."""
        if isinstance(result, VertexValues | tuple):
            each = result if isinstance(result, tuple) else [result]
            vertices = np.arange(graph.num_vertices, dtype=np.int32)
            return [vertices, *(from_series(pl.Series(np.asarray(own))) for own in each)]
        if isinstance(result, np.ndarray):
            return [graph.index.locate_all(result)]
        if isinstance(result, Graph):
            if self._columns:
                return [result.topology.src, result.topology.dst]
            return [graph.index.find_all(result.index)]
        if not isinstance(result, pl.DataFrame):
            return [pack([from_python(result)])]
        labels = {name: "label" if name == "id" else f"{name}_label" for name in _NODES}
        return [
            graph.index.find_rows(
                result[name], result[labels[name]] if graph.index.labelled else None
            )
            if name in _NODES
            else from_series(result[name])
            for name in self._columns
        ]


def _as_options(message: str, known: list[str]) -> str:
    """Respell the Python arguments that an error advises as a map."""
    argument = rf"\b({'|'.join(known) or '$^'})=('[^']*'|\w+)"
    spellings = {"None": "null", "True": "true", "False": "false"}
    return re.sub(argument, lambda own: f"{{{own[1]}: {spellings.get(own[2], own[2])}}}", message)


def _in_ids(value: Any, store: Store, *, is_vertex: bool) -> Any:
    """Put the graph's ids, as algorithms want them, in the place of nodes and of Cypher's ids."""
    if isinstance(value, list):
        return [_in_ids(own, store, is_vertex=is_vertex) for own in value]
    if not isinstance(value, Node):
        if not is_vertex or value is None or GIVEN_ID not in built(store)[0].vertex_columns:
            return to_python(value)
        positions = store.nodes.positions(range(len(store.nodes.kinds)))
        found = [equals(own, value) is True for own in store.nodes.gather("id", positions).values()]
        if sum(found) != 1:
            raise bad_argument(
                f"{sum(found)} nodes have the id {value!r:.60}; MATCH the node and pass it"
            )
        value = Node(store.nodes, int(positions[found.index(True)]))
    if value.table is not store.nodes:
        raise bad_argument("an algorithm takes only nodes of the graph that it runs on")
    store.nodes.refuse_deleted(np.array([value.position]))
    graph, order = built(store)
    return graph.index.key(value.position if order is None else np.argmax(order == value.position))


@functools.cache
def _algorithms() -> dict[str, Procedure]:
    for module in pkgutil.iter_modules(algorithms.__path__):
        importlib.import_module(f"{algorithms.__name__}.{module.name}")
    # Vertex programs take functions, which no query can pass.
    return {
        name: _Algorithm(function)
        for name, function in ALGORITHMS.items()
        if function.__module__.startswith(algorithms.__name__)
    }


def find_procedure(name: str, users: Mapping[str, Procedure], at: int | None) -> Procedure:
    """Give a user's procedure, or else an algorithm."""
    if (found := users.get(name) or _algorithms().get(name.lower())) is None:
        known = sorted({*users, *_algorithms()})
        advice = nearest_or_all(name, known)
        raise QueryError(
            f"there is no procedure {name}{advice}", "ProcedureNotFound", at, "ProcedureError"
        )
    return found
