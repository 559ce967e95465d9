"""`read`: from a file to a graph."""

import dataclasses
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from graphcore.arguments import one_of
from graphcore.errors import GraphError, InputError
from graphcore.graph.graph import Graph
from graphcore.graph.tables import TableLike, as_frame, rename_reserved, require_column
from graphcore.io.cells import to_one_type
from graphcore.io.edge_list import (
    EDGES,
    VERTICES,
    Column,
    Wanted,
    declared_direction,
    declared_sides,
    id_positions,
    refuse_ids_saved_as_floats,
)
from graphcore.io.files import PathLike, as_path, format_suffix
from graphcore.io.parquet import read_parquet
from graphcore.io.text_table import Table, TextOptions, read_text
from graphcore.progress import Report, progress_bar, silent

_FORMATS = ("edges", "csv", "tsv", "parquet")
# Read as edge lists, these would give a wrong graph without complaint.
_OTHER_FORMATS = re.compile(
    r"\.(mtx|sif|gml|graphml|gexf|net|paj|graph|metis|gr|adj|adjlist|jsonl?|xml|dot|xlsx|npz|zip|bz2"
    r"|zst|xz|arrow|orc)"
)


def read(
    path: PathLike,
    *,
    src: Column | None = None,
    dst: Column | None = None,
    weight: str | None = None,
    directed: bool | None = None,
    vertices: PathLike | TableLike = None,
    id: Column | None = None,
    columns: Sequence[str] | None = None,
    vertex_columns: Sequence[str] | None = None,
    bipartite: tuple[str, str] | None = None,
    format: str | None = None,
    id_type: type[int] | type[str] | str | None = None,
    missing: str | None = None,
    defaults: Mapping[str, Any] | None = None,
    drop_empty: bool = False,
    separator: str | None = None,
    header: bool | None = None,
    skip_rows: int = 0,
    comments: str | None = None,
    quote: str | None = '"',
    decimal: str | None = None,
    encoding: str = "utf-8",
    progress: bool = False,
) -> Graph:
    r"""Read a graph from an edge list in text or Parquet. A name ending in ``.gz`` is unpacked.

    Ids are integers if all of them print back as they were written, and otherwise text. The
    graph's ``info`` says how the file was understood.

    Parameters
    ----------
    path : str or path
    src, dst : str or int, optional
        The endpoint columns, by name or by position from 0. By default those with a usual name,
        such as source and target, or else the first two.
    weight : str, optional
        A column to rename ``weight``, which makes it the default weight.
    directed : bool, optional
        By default what the file declares, or else true.
    vertices : str, path or table, optional
        A vertex list, which gives vertex columns, isolated vertices and the vertex order.
    id : str or int, optional
        The id column of `vertices`. By default the one named id, or else the first.
    columns, vertex_columns : list of str, optional
        Names for all the columns, or for those other than ids. Without a header they are
        ``column_1``, ``column_2``, ..., and none of them is taken for a weight.
    bipartite, missing, defaults, drop_empty
        As in `Graph.from_tables`, except that a vertex list with none of the endpoints is
        an error unless `missing` is given.
    format : {"edges", "csv", "tsv", "parquet"}, optional
        By default the file's name tells. "edges" is text with any separator.
    id_type : {int, str}, optional
        Keep ids as text, or require them to be integers.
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
    encoding : str
    progress : bool
        Show a progress bar on stderr.

    Examples
    --------
    >>> _ = Path("roads.csv").write_text("From;To;Weight\nOslo;Bergen;46,3\n")
    >>> gx.read("roads.csv", directed=False).edges.rows()
    [('Oslo', 'Bergen', 46.3)]
    """
    path, text_ids = as_path(path), wants_text(id_type)
    options = TextOptions(
        separator=separator or ("\t" if format == "tsv" else None),
        header=header,
        skip_rows=skip_rows,
        comments=comments,
        quote=quote,
        decimal=decimal,
        encoding=encoding,
        text_ids=bool(text_ids),
        drop_empty=drop_empty,
    )
    with progress_bar(progress, f"Reading {path.name}") as report:
        wanted = Wanted(str(path), EDGES, (src, dst), _checked_names(columns))
        tables = [_read_table(path, format, wanted, options, report)]
        if vertices is not None:
            wanted = Wanted("the vertex table", VERTICES, (id,), _checked_names(vertex_columns))
            tables.append(_read_vertices(vertices, wanted, options, tables[0]))
        bipartite = bipartite or declared_sides(tables[0].comments)
        edges, *listed = _with_matching_ids(tables, text_ids, str(path), one_kind=bipartite is None)
        del tables
        if directed is None:
            directed = declared_direction(edges.comments, edges.frame, str(path))
        try:
            graph = Graph.from_tables(
                _with_weight_renamed(edges, weight),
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
        except GraphError as error:
            raise type(error)(f"{path}: {error}") from None
    graph.info = {"file": str(path), "src": edges.ids[0], "dst": edges.ids[1], **edges.info}
    graph.info["dropped"] = edges.info.get("dropped", 0) + edges.frame.height - graph.num_edges
    if listed:
        graph.info["unlisted"] = graph.num_vertices - listed[0].frame.height
        ends = (graph.topology.src, graph.topology.dst)
        first_used = min(end.min(initial=graph.num_vertices) for end in ends)
        if missing is None and graph.num_edges and 0 < listed[0].frame.height <= first_used:
            raise InputError(
                f"no endpoint in {path} is in the vertex list, whose column {listed[0].ids[0]!r} "
                f"starts with {graph.index.key(0)!r}; pass id= or id_type= to match them, "
                "or missing='add' if they are apart"
            )
    return graph


def wants_text(id_type: object) -> bool | None:
    """Read ``id_type=``."""
    if id_type is None:
        return None
    return one_of("id_type", getattr(id_type, "__name__", id_type), ("int", "str")) == "str"


def _checked_names(names: Sequence[str] | None) -> Sequence[str] | None:
    if names is None or (
        isinstance(names, list | tuple) and all(isinstance(n, str) for n in names)
    ):
        return names
    raise InputError(f"column names must be a list of text, not {names!r}")


def _read_table(
    path: Path,
    format: str | None,
    wanted: Wanted,
    options: TextOptions,
    report: Report,
    known_ids: Sequence[pl.Series] = (),
) -> Table:
    suffix = format_suffix(path)
    if format is None and _OTHER_FORMATS.fullmatch(suffix):
        raise InputError(
            f"{path}: {suffix} files cannot be read; the formats are edge lists in text and "
            "Parquet, plain or gzipped. Pass format='edges' if this is one"
        )
    format = format or ("parquet" if suffix in (".parquet", ".pq") else "edges")
    if one_of("format", format, _FORMATS) == "parquet":
        return _typed_table(read_parquet(path), wanted)
    return read_text(path, wanted, options, report, known_ids)


def _typed_table(frame: pl.DataFrame, wanted: Wanted) -> Table:
    if wanted.names is not None:
        raise InputError(f"{wanted.where} names its own columns, so names cannot be given")
    ids = tuple(frame.columns[position] for position in id_positions(frame.columns, wanted))
    return Table(frame, ids, [], {})


def _read_vertices(vertices: Any, wanted: Wanted, options: TextOptions, edges: Table) -> Table:
    if not isinstance(vertices, str) and not hasattr(vertices, "__fspath__"):
        return _typed_table(as_frame(vertices, "vertices"), wanted)
    path, known_ids = as_path(vertices), [edges.frame[name] for name in edges.ids]
    options = dataclasses.replace(options, separator=None, header=None, skip_rows=0)
    return _read_table(path, None, wanted._replace(where=str(path)), options, silent, known_ids)


def _with_matching_ids(
    tables: list[Table], text_ids: bool | None, where: str, *, one_kind: bool
) -> list[Table]:
    """Give ids one type. Those read from text can change theirs; typed files must agree."""
    ids = [table.frame[key] for table in tables for key in table.ids]
    if text_ids:
        ids = [column.cast(pl.String) for column in ids]
    elif text_ids is False:
        ids = [_as_integers(column) for column in ids]
    if one_kind:
        if text_ids is None:
            refuse_ids_saved_as_floats(ids, where)
        parsed = ["separator" in table.info for table in tables for _ in table.ids]
        matched = (
            to_one_type(ids)
            if any(parsed) and any(c.dtype in (pl.String, pl.UInt64) for c in ids)
            else ids
        )
        ids = [new if may else old for old, new, may in zip(ids, matched, parsed, strict=True)]
    columns = iter(ids)
    return [t._replace(frame=t.frame.with_columns(next(columns) for _ in t.ids)) for t in tables]


def _as_integers(column: pl.Series) -> pl.Series:
    if column.dtype != pl.String:
        return column
    floats = column.cast(pl.Float64, strict=False)
    exact = (floats == floats.floor()) & (floats.abs() <= 2**53) & column.str.contains("[.eE]")
    whole = (
        floats.cast(pl.Int64, strict=False).cast(pl.String).zip_with(exact.fill_null(False), column)
    )
    for dtype in (pl.UInt64, pl.Int64):
        numbers = whole.cast(dtype, strict=False)
        if numbers.null_count() == column.null_count():
            return numbers
    wrong = column.filter(numbers.is_null() & column.is_not_null())[0]
    raise InputError(f"id_type is int, but the column {column.name!r} has the id {wrong!r}")


def _with_weight_renamed(edges: Table, weight: str | None) -> pl.DataFrame:
    names = [name for name in edges.frame.columns if name not in edges.ids]
    spelled = sorted((name for name in names if name.lower() == "weight"), reverse=True)
    chosen = (
        next(iter(spelled), None) if weight is None else require_column(names, weight, "the edges")
    )
    if chosen in (None, "weight") or "weight" in edges.ids:
        return edges.frame
    return rename_reserved(edges.frame, ["weight"]).rename({str(chosen): "weight"})
