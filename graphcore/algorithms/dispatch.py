"""Public algorithms dispatch on the type of their graph, so other kinds of graph can join in."""

import functools
from collections.abc import Callable
from typing import Annotated, Any, TypeVar, cast

import polars as pl

from graphcore.graph.graph import Graph, require_graph
from graphcore.kernels.arrays import Array

Function = TypeVar("Function", bound=Callable[..., Any])

# Every algorithm whose module has been imported, by name.
ALGORITHMS: dict[str, Callable[..., Any]] = {}


class Yields:
    """Marks a return type with the columns that a query gets. `id`, `src` and `dst` are nodes."""

    def __init__(self, *columns: str) -> None:
        self.columns = columns


Ids = Annotated[Array, Yields("id")]
EdgeTable = Annotated[pl.DataFrame, Yields("src", "dst")]
EdgeSubset = Annotated[Graph, Yields("src", "dst")]


def algorithm(function: Function) -> Function:
    """Make a function the form for `Graph`. Its ``register`` adds forms for other types."""

    @functools.singledispatch
    def forms(graph: object, *args: Any, **options: Any) -> Any:
        return function(require_graph(graph, function.__name__), *args, **options)

    @functools.wraps(function)
    def dispatch(graph: object, *args: Any, **options: Any) -> Any:
        return forms(graph, *args, **options)

    dispatch.register = forms.register  # type: ignore[attr-defined]
    ALGORITHMS[function.__name__] = dispatch
    return cast("Function", dispatch)


def driver_of(public: Any, local: Callable[..., Any]) -> Any:
    """Make the part of an algorithm that differs by kind of graph, where the rest is shared.

    Registering a form of it for another kind opens the algorithm to that kind.
    """
    forms = functools.singledispatch(lambda graph, *args: local(graph, *args))

    def register(kind: type, form: Callable[..., Any]) -> None:
        forms.register(kind, form)
        public.register(kind, public.__wrapped__)

    def drive(graph: object, *args: Any) -> Any:
        return forms(graph, *args)

    drive.register = register  # type: ignore[attr-defined]
    return drive
