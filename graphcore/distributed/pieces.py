"""Files in pieces that a worker can read, each by the rules of `graphcore.read`.

A later piece of text is read as if it followed the head of the first file and that of its own. So
it gets the same separator, header and names, and the heads' rows are then dropped.
"""

import codecs
import io
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from graphcore.errors import GraphError, InputError
from graphcore.graph.graph import Graph
from graphcore.graph.tables import as_frame
from graphcore.io.files import is_packed
from graphcore.io.inputs import find_inputs
from graphcore.io.reading import read
from graphcore.io.registry import format_of

PIECE_BYTES, PIECE_ROWS = 1 << 25, 1 << 21
_HEAD_BYTES = 1 << 17
_TEXT, _OTHER_TABLES = ("csv", "tsv", "edges"), ("parquet", "arrow", "orc", "jsonl")


class Piece(NamedTuple):
    """The bytes or rows from `start` to `stop` of a file, or all. `first` heads the whole table."""

    path: str
    format: str
    first: str
    start: int = 0
    stop: int | None = None


def cut_files(
    source: Any, format: str | None, encoding: str, piece_bytes: int, piece_rows: int
) -> list[Piece]:
    """List the pieces of the files that a path, a pattern or a folder means."""
    inputs = find_inputs(source)
    filled = [own for own in inputs if own.size] or inputs[:1]
    format = format or format_of(filled[0])
    if format not in _TEXT + _OTHER_TABLES or any(own.path is None for own in filled):
        raise InputError(
            f"{filled[0].name} cannot be read in pieces, as files of CSV or Parquet can; "
            "convert it to one of those"
        )
    has_line_feeds, pieces = "\n".encode(codecs.lookup(encoding).name).endswith(b"\n"), []
    for own in filled:
        whole, size, step = Piece(own.name, format, filled[0].name), 0, 1
        if format in _TEXT and not is_packed(own.name) and has_line_feeds and b"\n" in own.start:
            size, step = own.size, piece_bytes
        elif format == "parquet" and not is_packed(own.name) and own.start.startswith(b"PAR1"):
            size, step = _parquet(own.name).select(pl.len()).collect().item(), piece_rows
        starts = range(0, size, step) if size > step else ()
        pieces += [whole._replace(start=at, stop=at + step) for at in starts] or [whole]
    return pieces


def _parquet(path: str) -> pl.LazyFrame:
    return pl.scan_parquet(path, glob=False)


def _named(data: bytes, path: str) -> io.BytesIO:
    file = io.BytesIO(data)
    file.name = str(Path(path).with_suffix("")) if is_packed(path) else path
    return file


def _head(path: str, encoding: str, size: int) -> bytes:
    """Give the whole lines among the first bytes."""
    with find_inputs(path)[0].open() as raw:
        text, has_more = raw.read(size).decode(encoding, "ignore"), bool(raw.read(1))
    whole = text[: max(text.rfind("\n"), text.rfind("\r")) + 1] if has_more else text + "\n"
    return whole.encode(encoding)


def _lines(piece: Piece) -> bytes:
    """Give the lines that start in a piece."""
    with Path(piece.path).open("rb") as file:
        if piece.start:
            file.seek(piece.start - 1)
            file.readline()
        data = file.read(max((piece.stop or 0) - file.tell(), 0))
        return data if not data or data.endswith(b"\n") else data + file.readline()


def read_piece(piece: Piece, options: dict[str, Any], as_vertices: bool) -> Graph:
    """Read a piece of an edge list or, without any edges, of a vertex list."""
    try:
        return _read_piece(piece, options, as_vertices)
    except GraphError as error:
        if not piece.start:
            raise
        # A piece may have begun inside a quoted cell.
        message = str(error).replace("pass quote=None", "keep line breaks out of cells")
        raise type(error)(f"{message}{_where_lines_start(piece)}") from None


def _where_lines_start(piece: Piece) -> str:
    if piece.format not in _TEXT:
        return f" (rows count from row {piece.start:,})"
    with Path(piece.path).open("rb") as file:
        sizes = (
            min(PIECE_BYTES, piece.start - 1 - at) for at in range(0, piece.start - 1, PIECE_BYTES)
        )
        before = sum(file.read(size).count(b"\n") for size in sizes) + 1
    head = _head(piece.path, "latin-1", min(piece.start, _HEAD_BYTES)).count(b"\n")
    return f" (in this piece of the file, add {before - head:,} to a line's number)"


def read_table(table: Any, options: dict[str, Any], as_vertices: bool, name: str = "") -> Graph:
    """Read a table in memory by the same rules."""
    data = as_frame(table, "the table").write_ipc(None).getvalue()
    return _parse([_named(data, f"{name or 'table'}.arrow")], "arrow", options, as_vertices)


def _parse(files: list[Any], format: str, options: dict[str, Any], as_vertices: bool) -> Graph:
    if as_vertices:
        no_edges = _named(b"src,dst\n", getattr(files[-1], "name", files[-1]))
        return read(no_edges, format="csv", vertices=files, **options)
    return read(files, format=format, **options)


def _read_piece(piece: Piece, options: dict[str, Any], as_vertices: bool) -> Graph:
    if piece.format not in _TEXT:
        if piece.stop is None:
            return _parse([piece.path], piece.format, options, as_vertices)
        return read_table(
            _parquet(piece.path)[piece.start : piece.stop], options, as_vertices, piece.path
        )
    encoding = options.get("encoding", "utf-8")
    first = _head(piece.first, encoding, _HEAD_BYTES) if piece.path != piece.first else b""
    own = _head(piece.path, encoding, min(piece.start, _HEAD_BYTES)) if piece.start else b""

    def after_heads(body: bytes | None) -> Graph:
        files: list[Any] = [_named(first, piece.first)] if first else []
        if body is None:
            files.append(piece.path)
        elif own or body or not files:
            files.append(_named(own + body, piece.path))
        return _parse(files, piece.format, options, as_vertices)

    graph = after_heads(None if piece.stop is None else _lines(piece))
    if not (first or own):
        return graph
    heads = after_heads(b"")
    if heads.info.get("header") != graph.info.get("header"):
        raise InputError(f"{piece.first} could have a header or not; pass header=")
    if as_vertices:
        return graph.filter_vertices(np.arange(graph.num_vertices) >= heads.num_vertices)
    rest = graph.filter_edges(np.arange(graph.num_edges) >= heads.num_edges)
    rest.info = graph.info | {"dropped": graph.info["dropped"] - heads.info["dropped"]}
    return rest
