"""To pandas and Arrow. `Graph.from_tables` takes them back."""

from typing import Any

from graphcore.extras import library
from graphcore.graph.graph import Graph, require_graph


def to_arrow(graph: Graph) -> tuple[Any, Any]:
    """Give the edges and the vertices as Arrow tables, in the order that `Graph.from_tables` takes.

    Examples
    --------
    >>> edges, vertices = gx.to_arrow(gx.Graph.from_edges([1], [2], miles=[5]))
    >>> edges.column_names, vertices.num_rows
    (['src', 'dst', 'miles'], 2)
    """
    return require_graph(graph).edges.to_arrow(), graph.vertices.to_arrow()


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

    return converted(require_graph(graph).edges), converted(graph.vertices)
