"""`read`: from a file to a graph."""

import contextlib
import inspect
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePath
from typing import Any

import polars as pl

from graphcore.arguments import flag
from graphcore.errors import GraphError, InputError, InputTypeError
from graphcore.graph.graph import Graph
from graphcore.io.adjusting import with_id_type, with_weight
from graphcore.io.edge_list import Column
from graphcore.io.inputs import Input, find_inputs
from graphcore.io.options import check_encoding, refuse_other_options, takes, wants_text
from graphcore.io.registry import Format, format_by_name, format_named, format_of, is_registered
from graphcore.progress import progress_bar


def read(
    path: Any,
    *,
    format: str | None = None,
    member: str | None = None,
    directed: bool | None = None,
    weight: str | None = None,
    id_type: type[int] | type[str] | str | None = None,
    encoding: str = "utf-8",
    progress: bool = False,
    src: Column | None = None,
    dst: Column | None = None,
    vertices: Any = None,
    id: Column | None = None,
    columns: Sequence[str] | None = None,
    vertex_columns: Sequence[str] | None = None,
    bipartite: tuple[str, str] | None = None,
    missing: str | None = None,
    defaults: Mapping[str, Any] | None = None,
    drop_empty: bool = False,
    separator: str | None = None,
    header: bool | None = None,
    skip_rows: int = 0,
    comments: str | None = None,
    quote: str | None = '"',
    decimal: str | None = None,
    day_first: bool | None = None,
    **more: Any,
) -> Graph:
    r"""Read a graph, in the format that the file's name or its first bytes tell.

    Ids are integers if all of them print back as they were written, and otherwise text. The
    graph's ``info`` says how the file was understood. The options from `src` on are for tables.

    Parameters
    ----------
    path : str, path, file object, or list of them
        A file, a pattern or a folder of parts, each plain or packed as gz, bz2, xz, zst or zip.
    format : str, optional
        Such as ``"csv"``, ``"graphml"`` or ``"pajek"``.
    member : str, optional
        Which file of a zip archive, sheet of a workbook or graph of a GraphML file.
    directed : bool, optional
        By default what the file declares, or else true.
    weight : str, optional
        An edge column to rename ``weight``, which makes it the default weight.
    id_type : {int, str}, optional
        Keep ids as text, or require them to be integers.
    encoding : str
    progress : bool
        Show a progress bar on stderr.
    src, dst : str or int, optional
        The endpoint columns, by name or by position from 0. By default those with a usual name,
        such as source and target, or else the first two.
    vertices : file or table, optional
        A vertex list, which gives vertex columns, isolated vertices and the vertex order.
    id : str or int, optional
        The id column of `vertices`. By default the one named id, or else the first.
    columns, vertex_columns : list of str, optional
        Names for all the columns, or for those other than ids. Without a header they are
        ``column_1``, ``column_2``, ..., and none of them is taken for a weight.
    bipartite, missing, defaults, drop_empty
        As in `Graph.from_tables`, except that a vertex list with none of the endpoints is
        an error unless `missing` is given.
    separator : str, optional
        One character; a space stands for any run of blanks. By default it is worked out.
    header : bool, optional
        Whether the first row holds names. By default it is worked out.
    skip_rows : int
        Lines to skip at the top. Titles that cannot be data are skipped anyway.
    comments : str, optional
        The characters that start a comment line. By default ``#`` and ``%``.
    quote : str or None
        The quotation mark, or None if there is none.
    decimal : {".", ","}, optional
        The decimal mark. By default it is worked out for each column.
    day_first : bool, optional
        Whether ``01/02/2027`` is in February. It is needed only if no date of a column tells.
    **more
        Options of one format, such as ``array_separator`` for neo4j.

    Examples
    --------
    >>> _ = Path("roads.csv").write_text("From;To;Weight\nOslo;Bergen;46,3\n")
    >>> gx.read("roads.csv", directed=False).edges.rows()
    [('Oslo', 'Bergen', 46.3)]
    """
    # Only what differs from its default is passed on, so a format refuses only what was given.
    arguments = locals()
    options = {
        name: arguments[name]
        for name, default in (read.__kwdefaults__ or {}).items()
        if name not in ("format", "weight", "progress")
        if not (type(arguments[name]) is type(default) and arguments[name] == default)
    } | more
    check_encoding(encoding)
    if not isinstance(member, str | None):
        raise InputTypeError(f"member must be a name, not {member!r}")
    is_text = wants_text(id_type)
    if directed is not None:
        flag("directed", directed)
    if isinstance(path, Mapping):
        # Relationship files by type.
        format, options["types"], path = format or "neo4j", path, list(path.values())
    inputs = _graph_in_zip(find_inputs(path, member), format)
    name = format or format_of(next((own for own in inputs if own.size), inputs[0]))
    chosen = format_named(name)
    if chosen.read is None:
        raise InputError(f"{inputs[0].name}: {name} files can only be written")
    if inputs[0].in_zip:
        options.pop("member", None)
    _check_parts(inputs, chosen, name, has_format=format is not None, has_member=member is not None)
    if is_registered(name) or not takes(chosen.read, "id_type"):
        options.pop("id_type", None)
    refuse_other_options(chosen.read, options, name)
    where = inputs[0].name if len(inputs) == 1 or isinstance(path, list | tuple) else str(path)
    with (
        progress_bar(progress, f"Reading {PurePath(where).name}") as report,
        _naming(where, inputs, name),
    ):
        if "report" in inspect.signature(chosen.read).parameters:
            options["report"] = report
        graph = chosen.read(inputs, **options)
        info, graph = graph.info, with_id_type(with_weight(graph, weight), is_text)
    graph.info = {"file": where, "format": name, **info}
    return graph


def _archive_name(source: Input) -> str:
    return source.name.rpartition(".zip/")[0]


def _graph_in_zip(inputs: list[Input], format: str | None) -> list[Input]:
    """Of a zip archive's files, give the only one whose name tells of a graph, or else them all."""
    if not inputs[0].in_zip or len(set(map(_archive_name, inputs))) > 1:
        return inputs
    graphs = [own for own in inputs if format_by_name(own.name) not in (None, "edges")]
    is_clear = len(graphs) == 1 and format in (None, format_by_name(graphs[0].name))
    return graphs if is_clear else inputs


def _check_parts(
    inputs: list[Input], chosen: Format, name: str, *, has_format: bool, has_member: bool
) -> None:
    """Refuse several files, unless they are plainly meant as the parts of one graph."""
    if len(inputs) == 1:
        return
    names = [PurePath(own.name).name for own in inputs]
    is_set = name in ("neo4j", "graphalytics")
    alike = has_format or is_set or len({format_by_name(own) for own in names}) == 1
    archives = {_archive_name(own) for own in inputs if own.in_zip}
    shares_zip = 0 < len(archives) < len(inputs)
    meant = not shares_zip or has_member or is_set or all(own.startswith("part") for own in names)
    if not (chosen.parts and alike and meant):
        remedy = "choose with member=" if shares_zip else "name one, or a pattern"
        raise InputError(f"there are several files: {', '.join(names):.300}; {remedy}")


@contextlib.contextmanager
def _naming(where: str, inputs: list[Input], format: str) -> Iterator[None]:
    """Have every error name its file."""
    try:
        yield
    except GraphError as error:
        if any(own.name in str(error) for own in inputs):
            raise
        raise type(error)(f"{where}: {error}") from None
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        if is_registered(format):
            raise
        reason = str(error).partition("\n")[0]
        raise InputError(f"{where} is not a whole {format} file: {reason:.300}") from error
