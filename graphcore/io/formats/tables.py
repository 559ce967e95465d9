"""A table of edges, and perhaps one of vertices: text, Parquet, Arrow, ORC, JSON or xlsx."""

import dataclasses
import functools
import os
from collections.abc import Callable, Mapping, Sequence
from typing import IO, Any

import polars as pl

from graphcore.errors import InputError
from graphcore.graph.graph import Graph
from graphcore.graph.tables import append_rows, as_frame
from graphcore.io import edge_list, frames, holding
from graphcore.io.adjusting import as_integers, with_weight_column
from graphcore.io.assembling import one_direction
from graphcore.io.cells import to_one_type
from graphcore.io.edge_list import EDGES, VERTICES, Column, Wanted
from graphcore.io.holding import Holds
from graphcore.io.inputs import Input, find_inputs
from graphcore.io.lines import with_iso_times
from graphcore.io.options import no_such_option, wants_text
from graphcore.io.outputs import Output
from graphcore.io.registry import Format, format_by_name, format_of
from graphcore.io.tables import header_line, write_csv
from graphcore.io.text_table import Table, TextOptions, read_text, refuse_other_columns
from graphcore.io.workbooks import Workbook, fits_cells, write_workbook
from graphcore.progress import Report, silent

_SEPARATORS = {"edges": " ", "csv": ",", "tsv": "\t"}
_TYPED = {"parquet": frames.parquet_frame, "arrow": frames.arrow_frame, "orc": frames.orc_frame}


def read(
    format: str,
    inputs: list[Input],
    *,
    src: Column | None = None,
    dst: Column | None = None,
    directed: bool | None = None,
    vertices: Any = None,
    id: Column | None = None,
    columns: Sequence[str] | None = None,
    vertex_columns: Sequence[str] | None = None,
    bipartite: tuple[str, str] | None = None,
    member: str | None = None,
    id_type: Any = None,
    missing: str | None = None,
    defaults: Mapping[str, Any] | None = None,
    drop_empty: bool = False,
    report: Report = silent,
    **text: Any,
) -> Graph:
    """Read the edges, and then the vertices. The options are those of `graphcore.read`."""
    where, text_ids = inputs[0].name, wants_text(id_type)
    unknown = text.keys() - {field.name for field in dataclasses.fields(TextOptions)}
    if unknown := unknown | ({"member"} if member and format != "xlsx" else set()):
        raise no_such_option(min(unknown), format)
    options = TextOptions(**text, text_ids=bool(text_ids), drop_empty=drop_empty)
    wanted = Wanted(where, EDGES, (src, dst), _checked_names(columns))
    listing = Wanted("the vertex table", VERTICES, (id,), _checked_names(vertex_columns))
    if format == "xlsx":
        book = Workbook(_only(inputs))
        tables = [book.table(book.main_sheet(member, wanted), wanted, options)]
        if book.has(sheet := book.vertex_sheet if vertices is None else vertices):
            plainly = dataclasses.replace(options, header=None, skip_rows=0)
            tables, vertices = [*tables, book.table(str(sheet), listing, plainly)], None
    else:
        tables = [_read_table(format, inputs, wanted, options, report)]
    if vertices is not None:
        tables.append(_read_vertices(vertices, inputs[0], listing, options, tables[0]))
    bipartite = bipartite or edge_list.declared_sides(tables[0].comments)
    edges, *listed = _with_matching_ids(tables, text_ids, where, one_kind=bipartite is None)
    del tables
    frame, declared = edge_list.declared_direction(edges.comments, edges.frame)
    frame, directed = one_direction(frame, declared, directed, edges.ids)
    if "weight" not in map(str.lower, edges.ids):
        frame = with_weight_column(frame)
    graph = Graph.from_tables(
        frame,
        listed[0].frame if listed else None,
        src=edges.ids[0],
        dst=edges.ids[1],
        id=listed[0].ids[0] if listed else "id",
        directed=directed,
        bipartite=bipartite,
        missing=missing or "add",
        defaults=defaults,
        drop_empty=drop_empty,
    )
    graph.info = {"src": edges.ids[0], "dst": edges.ids[1], **edges.info}
    graph.info["dropped"] = edges.info.get("dropped", 0) + frame.height - graph.num_edges
    if listed:
        graph.info["unlisted"] = graph.num_vertices - listed[0].frame.height
        if missing is None:
            _refuse_strangers(graph, listed[0], where)
    return graph


def _only(inputs: list[Input]) -> Input:
    if len(inputs) > 1:
        raise InputError(f"{inputs[0].name} is one of {len(inputs)} workbooks; name one")
    return inputs[0]


def _refuse_strangers(graph: Graph, listed: Table, where: str) -> None:
    ends = (graph.topology.src, graph.topology.dst)
    first_used = min(end.min(initial=graph.num_vertices) for end in ends)
    if graph.num_edges and 0 < listed.frame.height <= first_used:
        raise InputError(
            f"no endpoint in {where} is in the vertex list, whose column {listed.ids[0]!r} "
            f"starts with {graph.index.key(0)!r}; pass id= or id_type= to match them, "
            "or missing='add' if they are apart"
        )


def _checked_names(names: Sequence[str] | None) -> Sequence[str] | None:
    if names is None or (
        isinstance(names, list | tuple) and all(isinstance(n, str) for n in names)
    ):
        return names
    raise InputError(f"column names must be a list of text, not {names!r}")


def _read_table(
    format: str,
    inputs: list[Input],
    wanted: Wanted,
    options: TextOptions,
    report: Report,
    known_ids: Sequence[pl.Series] = (),
) -> Table:
    if format == "xlsx":
        book = Workbook(_only(inputs))
        return book.table(book.main_sheet(None, wanted), wanted, options)
    if format in _TYPED:
        parts = [_TYPED[format](source) for source in inputs]
        for source, part in zip(inputs, parts, strict=True):
            refuse_other_columns(source.name, part, parts[0])
        table = append_rows(*parts).drop("__index_level_0__", strict=False)
        is_guess = None in wanted.ids and not edge_list.names_columns(table.columns, wanted)
        if is_guess and format == "parquet" and (index := frames.named_index(inputs[0])):
            raise InputError(
                f"{wanted.where} has pandas' index {index!r} after its other columns; "
                "name those with the ids, by src= and dst= or by id="
            )
        return _typed_table(table, wanted)
    if format == "jsonl":
        return _json_table(inputs, wanted, options)
    return read_text(inputs, wanted, options, report, known_ids)


def _json_table(inputs: list[Input], wanted: Wanted, options: TextOptions) -> Table:
    frame = append_rows(*(frames.json_frame(source, options.encoding) for source in inputs))
    empty = pl.DataFrame(schema=dict.fromkeys(wanted.role.sure_names[0], pl.Int64))
    table = _typed_table(frame if frame.width else empty, wanted)
    return table._replace(
        frame=frames.with_dates(table.frame, wanted.where, options.day_first, *table.ids)
    )


def _typed_table(frame: pl.DataFrame, wanted: Wanted) -> Table:
    if wanted.names is not None:
        raise InputError(f"{wanted.where} names its own columns, so names cannot be given")
    edge_list.refuse_unlikely_endpoints(frame.columns, frame, wanted)
    ids = tuple(frame.columns[i] for i in edge_list.id_positions(frame.columns, wanted))
    return Table(frame, ids, [], {})


def _read_vertices(
    vertices: Any, main: Input, wanted: Wanted, options: TextOptions, edges: Table
) -> Table:
    if not isinstance(vertices, str | os.PathLike | list | Input) and not hasattr(vertices, "read"):
        return _typed_table(as_frame(vertices, "vertices"), wanted)
    if isinstance(vertices, str) and main.in_zip:
        vertices = main.beside(vertices) or vertices
    inputs = [vertices] if isinstance(vertices, Input) else find_inputs(vertices)
    format, wanted = format_of(inputs[0]), wanted._replace(where=inputs[0].name)
    options = dataclasses.replace(options, separator=None, header=None, skip_rows=0)
    return _read_table(
        format, inputs, wanted, options, silent, [edges.frame[name] for name in edges.ids]
    )


def _with_matching_ids(
    tables: list[Table], text_ids: bool | None, where: str, *, one_kind: bool
) -> list[Table]:
    """Give ids one type. Those read from text can change theirs; typed files must agree."""
    ids = [table.frame[key] for table in tables for key in table.ids]
    if text_ids:
        ids = [column.cast(pl.String) for column in ids]
    elif text_ids is False:
        ids = [as_integers(column) for column in ids]
    if one_kind:
        if text_ids is None:
            edge_list.refuse_ids_saved_as_floats(ids, where)
        parsed = ["header" in table.info for table in tables for _ in table.ids]
        matched = (
            to_one_type(ids)
            if any(parsed) and any(c.dtype in (pl.String, pl.UInt64) for c in ids)
            else ids
        )
        ids = [new if may else old for old, new, may in zip(ids, matched, parsed, strict=True)]
    columns = iter(ids)
    return [t._replace(frame=t.frame.with_columns(next(columns) for _ in t.ids)) for t in tables]


def write_frame(frame: pl.DataFrame, file: IO[bytes], format: str, top: str = "") -> None:
    """Write one table. Text with blanks has its header as a comment, after the comment `top`."""
    if format == "edges":
        file.write(f"{top}# {header_line(frame, ' ')}\n".encode())
        write_csv(frame, file, " ", header=False)
    elif format in _SEPARATORS:
        write_csv(frame, file, _SEPARATORS[format])
    elif format == "jsonl":
        with_iso_times(frame).write_ndjson(file)
    elif format == "xlsx":
        write_workbook({"vertices": frame}, file)
    else:
        (frame.write_parquet if format == "parquet" else frame.write_ipc)(file)


def _says_direction(edges: pl.DataFrame) -> bool:
    return edge_list.declared_direction([], edges)[0].width < edges.width


def _edge_table(graph: Graph) -> pl.DataFrame:
    """Give the edges, with Gephi's column for the direction if it is needed."""
    edges = graph.edges
    if graph.directed and not _says_direction(edges):
        return edges
    name = next((own for own in ("Type", "type", "TYPE") if own not in edges.columns), "tYPE")
    return edges.with_columns(pl.lit("Directed" if graph.directed else "Undirected").alias(name))


def write(format: str, graph: Graph, output: Output, *, vertices: Any = None) -> None:
    """Write the edges and, if they have a file, the vertices."""
    with output.open() as file:
        if format == "edges":
            edges = _edge_table(graph) if _says_direction(graph.edges) else graph.edges
            write_frame(edges, file, format, "" if graph.directed else "# Undirected graph\n")
        else:
            write_frame(_edge_table(graph), file, format)
    if vertices is not None:
        second = output.enter_context(Output(vertices))
        own = format_by_name(second.name) or format
        if second.path and output.path and second.path.resolve() == output.path.resolve():
            raise InputError("the vertices need a file of their own")
        if own != format:
            raise InputError(f"{second.name} must have the format of the edges, {format}")
        with second.open() as file:
            write_frame(graph.vertices, file, "tsv" if own == "edges" else own)


def _write_workbook(graph: Graph, output: Output) -> None:
    with output.open() as file:
        write_workbook({"edges": _edge_table(graph), "vertices": graph.vertices}, file)


def _fits_as_ids(ids: pl.Series) -> bool:
    return fits_cells(ids) and holding.plain_without(r"^\s|\s$")(ids)


def _format(name: str, fits: Callable[[pl.Series], bool]) -> Format:
    holds = Holds(ids=fits, edge_column=fits, isolated=False)
    return Format(functools.partial(read, name), functools.partial(write, name), holds, parts=True)


# The mark of a null would come back as one.
_TEXT = holding.plain_without(r"^\\N$|\x00")
# The programs that read lists with blanks know no quotes.
_WORDS = holding.plain_without(r'^\\N$|[\x00\s",;|]')
FORMATS = {
    "edges": _format("edges", _WORDS),
    "csv": _format("csv", _TEXT),
    "tsv": _format("tsv", _TEXT),
    "parquet": _format("parquet", holding.anything),
    "arrow": _format("arrow", holding.anything),
    "jsonl": _format("jsonl", holding.json_values),
    "orc": _format("orc", holding.anything)._replace(write=None),
    "xlsx": Format(
        functools.partial(read, "xlsx"),
        _write_workbook,
        Holds(_fits_as_ids, fits_cells, fits_cells),
    ),
}
