"""`write`: from a graph to a file."""

from typing import Any

from graphcore.arguments import flag
from graphcore.errors import InputError
from graphcore.graph.graph import Graph, require_graph
from graphcore.graph.values import VertexValues
from graphcore.io.files import format_suffix
from graphcore.io.holding import Holds, fitted
from graphcore.io.options import refuse_other_options, takes
from graphcore.io.outputs import Output
from graphcore.io.registry import format_by_name, format_named


def write(
    graph: Graph | VertexValues,
    path: Any,
    *,
    format: str | None = None,
    vertices: Any = None,
    lossy: bool = False,
    **options: Any,
) -> list[str]:
    """Write a graph or a result, whole or not at all, in the format that the name tells.

    A name may end in ``.gz``, ``.bz2``, ``.xz``, ``.zst`` or ``.zip`` too.

    Parameters
    ----------
    graph : Graph or VertexValues
        Values are written as a table, or in the format ``"giraph-values"``.
    path : str, path or file object
    format : str, optional
    vertices : str, path or file object, optional
        For a table of edges: a second file, for the table of vertices.
    lossy : bool
        Leave out what the format cannot hold, which is otherwise an error.
    **options
        For a format of your own.

    Returns
    -------
    list of str
        What was left out.

    Examples
    --------
    >>> g = gx.Graph.from_edges(["a"], ["b"], miles=[500])
    >>> gx.write(g, "flights.graphml"), gx.read("flights.graphml").edges.rows()
    ([], [('a', 'b', 500)])
    >>> gx.write(g, "flights.adjlist", lossy=True)
    ["the edge column 'miles'"]
    """
    with Output(path) as output:
        if isinstance(graph, VertexValues):
            from graphcore.io.formats.results import write_values

            name = format if format == "giraph-values" else format_to_write(output.name, format)
            write_values(graph, output, name)
            return []
        name = format_to_write(output.name, format)
        chosen = format_named(name)
        assert chosen.write is not None
        require_graph(graph, "write")
        holds = chosen.holds
        if vertices is not None:
            if not takes(chosen.write, "vertices"):
                raise InputError(f"{name} has the vertices in its one file, so they need no second")
            holds, options["vertices"] = _with_vertex_table(holds), vertices
        refuse_other_options(chosen.write, options, name)
        kept, lost = fitted(graph, holds)
        if lost and not flag("lossy", lossy):
            helps = (
                takes(chosen.write, "vertices")
                and fitted(graph, _with_vertex_table(holds))[1] != lost
            )
            raise InputError(
                f"{output.name} was not written: {name} cannot hold {'; '.join(lost)}. Pass "
                "lossy=True to leave that out, or "
                + ("name a second file with vertices=" if helps else "choose another format")
            )
        chosen.write(kept, output, **options)
    return lost


def _with_vertex_table(holds: Holds) -> Holds:
    return holds._replace(vertex_column=holds.edge_column, isolated=True)


def format_to_write(file_name: str, format: str | None) -> str:
    """Give the name of the format, or refuse one that cannot be written."""
    name = format or format_by_name(file_name)
    if format_suffix(file_name) in (".tar", ".tgz"):
        raise InputError(
            f"{file_name} would be no tar archive; use .zip, or a name such as .csv.gz"
        )
    if name is None:
        raise InputError(
            f"the name {file_name} tells no format; end it in one such as .csv, .parquet, "
            ".graphml or .gxg, or pass format="
        )
    if format_named(name).write is None:
        raise InputError(f"{name} files can only be read; choose another format for {file_name}")
    return name
