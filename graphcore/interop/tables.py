"""To pandas and Arrow. `Graph.from_tables` takes them back."""

import importlib
from typing import Any

from graphcore.errors import InputTypeError, MissingLibraryError, refuse_partitioned
from graphcore.graph.graph import Graph


def library(name: str, extra: str | None = None) -> Any:
    """Import a library that graphcore does not depend on, or only in an `extra`."""
    try:
        return importlib.import_module(name)
    except ImportError:
        remedy = f"install graphcore with its extra [{extra}]" if extra else f"pip install {name}"
        raise MissingLibraryError(f"this needs {name.partition('.')[0]}: {remedy}") from None


def checked(graph: object) -> Graph:
    """Refuse what is no graph of ours."""
    refuse_partitioned(graph, "this")
    if not isinstance(graph, Graph):
        raise InputTypeError(
            f"expected a graphcore Graph, not {type(graph).__module__}.{type(graph).__name__}"
        )
    return graph


def to_arrow(graph: Graph) -> tuple[Any, Any]:
    """Give the edges and the vertices as Arrow tables, in the order that `Graph.from_tables` takes.

    Examples
    --------
    >>> edges, vertices = gx.to_arrow(gx.Graph.from_edges([1], [2], miles=[5]))
    >>> edges.column_names, vertices.num_rows
    (['src', 'dst', 'miles'], 2)
    """
    return checked(graph).edges.to_arrow(), graph.vertices.to_arrow()


def to_pandas(graph: Graph) -> tuple[Any, Any]:
    """Give the edges and the vertices as pandas frames. Integers with gaps stay integers.

    Examples
    --------
    >>> edges, vertices = gx.to_pandas(gx.Graph.from_edges([1], [2], miles=[5]))
    >>> gx.Graph.from_tables(edges, vertices).edges.rows()
    [(1, 2, 5)]
    """
    pandas = library("pandas")

    def converted(table: Any) -> Any:
        frame = table.to_pandas(date_as_object=True)
        for column in table:
            if column.dtype.is_integer() and column.null_count():
                frame[column.name] = pandas.arrays.ArrowExtensionArray(column.to_arrow())
        return frame

    return converted(checked(graph).edges), converted(graph.vertices)
