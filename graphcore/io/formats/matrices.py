"""Matrix Market and SciPy's own files, through SciPy. A rectangular matrix has two sides."""

import io
import re
import zipfile
import zlib
from collections.abc import Sequence
from tokenize import TokenError
from typing import Any

import numpy as np
import polars as pl
import scipy.io
from scipy import sparse

from graphcore.errors import InputError
from graphcore.graph.graph import Graph
from graphcore.graph.tables import frame_of
from graphcore.io import holding
from graphcore.io.assembling import SIDES, graph_by_positions, is_symmetric, note_of, read_note
from graphcore.io.frames import parsing
from graphcore.io.holding import Holds
from graphcore.io.inputs import Input
from graphcore.io.limits import check_claimed_vertices
from graphcore.io.outputs import Output
from graphcore.io.registry import Format
from graphcore.io.tables import write_csv

_TOP = re.compile(rb"(?:\xef\xbb\xbf)?%+ *matrixmarket([^\n]*)((?:\s*+%[^\n]*+)*+)", re.IGNORECASE)
# Every entry takes a digit and a line end.
_MIN_ENTRY_BYTES = 2


def _graph(
    matrix: Any,
    firsts: Sequence[int],
    sides: Sequence[str] | None,
    *,
    weighted: bool,
    directed: bool,
) -> Graph:
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise InputError(f"its matrix must be real and two-dimensional, not {matrix.dtype}")
    counts = matrix.shape if sides or matrix.shape[0] != matrix.shape[1] else matrix.shape[:1]
    ids = [np.arange(first, first + count) for first, count in zip(firsts, counts, strict=False)]
    columns = {"src": matrix.row, "dst": matrix.col + (counts[0] if len(counts) > 1 else 0)}
    edges = pl.DataFrame(columns | ({"weight": matrix.data} if weighted else {}))
    return graph_by_positions(ids, edges, directed, sides=sides or SIDES)


def read_market(
    inputs: list[Input], *, directed: bool | None = None, bipartite: tuple[str, str] | None = None
) -> Graph:
    """Read ids from 1. A symmetric matrix is undirected, and each stored entry is one edge."""
    data = inputs[0].read()
    data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data
    if not (top := _TOP.match(data)):
        raise InputError("it does not start with %%MatrixMarket")
    comments = top[2].decode(errors="replace").split("\n")
    body = data[top.end() :].lstrip()
    data = b"".join([b"%%MatrixMarket", top[1].lower(), b"\n", body, b"\n"])
    firsts, sides = read_note(comments)
    with parsing(inputs[0], "Matrix Market", ValueError, OverflowError):
        height, width, entries, layout, field, symmetry = scipy.io.mminfo(io.BytesIO(data))
        check_claimed_vertices(max(height, width), len(data))
        count = entries if layout == "coordinate" else height * width // 3
        if not 0 <= count <= len(data) // _MIN_ENTRY_BYTES:
            raise InputError(f"it claims {entries:,} entries, which is absurd for its size")
        if symmetry != "general" and height != width:
            raise InputError(f"it is {symmetry}, but not square")
        _refuse_stray_words(body, layout, field)
        is_undirected = symmetry in ("symmetric", "hermitian") and not (directed or bipartite)
        if is_undirected and layout == "coordinate":
            # SciPy would add the mirror images.
            data = data.replace(symmetry.encode(), b"general", 1)
        matrix = sparse.coo_array(scipy.io.mmread(io.BytesIO(data), spmatrix=False))
    if is_undirected and layout != "coordinate":
        matrix = sparse.tril(matrix, format="coo")
    if directed is None:
        directed = not is_undirected and "% undirected" not in comments
    elif not directed and not is_undirected and height == width and not (bipartite or sides):
        matrix = _one_triangle(matrix)
    return _graph(
        matrix, firsts, bipartite or sides, weighted=field != "pattern", directed=directed
    )


def _one_triangle(matrix: Any) -> Any:
    """Take each pair once, if the matrix has both its entries."""
    entries = pl.DataFrame({"src": matrix.row, "dst": matrix.col, "weight": matrix.data})
    return sparse.tril(matrix, format="coo") if is_symmetric(entries) else matrix


def _refuse_stray_words(body: bytes, layout: str, field: str) -> None:
    """SciPy reads a number as far as it can, so that ``2,5`` would be 2."""
    allowed = b"0123456789 \t\n+-" + (
        b"" if field in ("integer", "pattern") else b".eEinfINFaAtTyY"
    )
    if stray := body.translate(None, allowed)[:1]:
        line = body[body.rfind(b"\n", 0, body.find(stray)) + 1 :].partition(b"\n")[0]
        raise InputError(
            f"the line {line.decode(errors='replace')!r:.80} has no {field} {layout} entry"
        )


def write_market(graph: Graph, output: Output) -> None:
    """Write each edge as an entry. An undirected one is below the diagonal."""
    src, dst, counts = graph.topology.src, graph.topology.dst, [len(ids) for ids in graph.index.ids]
    is_folded = not graph.directed and len(counts) == 1
    if is_folded:
        src, dst = np.maximum(src, dst), np.minimum(src, dst)
    weights = [graph.edge_properties.column(name) for name in graph.edge_columns]
    field = "pattern" if not weights else "integer" if weights[0].dtype.is_integer() else "real"
    top = f"%%MatrixMarket matrix coordinate {field} {'symmetric' if is_folded else 'general'}\n"
    top += note_of(graph, "%") + "% undirected\n" * (not graph.directed and not is_folded)
    ends = [pl.Series("src", src + 1), pl.Series("dst", dst + 1 - counts[0] * (len(counts) > 1))]
    with output.open() as file:
        file.write(f"{top}{counts[0]} {counts[-1]} {len(src)}\n".encode())
        write_csv(frame_of([*ends, *weights], len(src)), file, " ", header=False)


def read_npz(
    inputs: list[Input], *, directed: bool | None = None, bipartite: tuple[str, str] | None = None
) -> Graph:
    """Read ids from 0, as `Graph.from_scipy` does."""
    data = inputs[0].read()
    errors = (
        ValueError,
        KeyError,
        TypeError,
        OSError,
        EOFError,
        MemoryError,
        OverflowError,
        AttributeError,
        NotImplementedError,
        TokenError,
    )
    with parsing(inputs[0], "SciPy", *errors, zipfile.BadZipFile, zlib.error):
        with np.load(io.BytesIO(data)) as arrays:
            size = sum(own.file_size for own in arrays.zip.infolist())
            check_claimed_vertices(int(max(arrays["shape"])), size)
            is_undirected = "undirected" in arrays
            bipartite = bipartite or (
                tuple(arrays["sides"].tolist()) if "sides" in arrays else None
            )
        matrix = sparse.load_npz(io.BytesIO(data))
        if hasattr(matrix, "check_format"):
            matrix.check_format(full_check=True)
    bipartite = bipartite or (SIDES if matrix.shape[0] != matrix.shape[-1] else None)
    return Graph.from_scipy(
        matrix, directed=not is_undirected if directed is None else directed, bipartite=bipartite
    )


def write_npz(graph: Graph, output: Output) -> None:
    """Write coordinates, so that parallel edges stay apart. SciPy passes over our two arrays."""
    src, dst, counts = graph.topology.src, graph.topology.dst, [len(ids) for ids in graph.index.ids]
    data = (
        graph.edge_properties.column("weight").to_numpy()
        if graph.edge_columns
        else np.ones(len(src), bool)
    )
    notes: dict[str, Any] = {} if graph.directed else {"undirected": True}
    if len(counts) > 1:
        dst, notes["sides"] = dst - counts[0], [":".join(own) for own in graph.index.labels]
    elif not graph.directed:
        back = src != dst
        src, dst, data = (np.append(a, b[back]) for a, b in ((src, dst), (dst, src), (data, data)))
    buffer = io.BytesIO()
    matrix = sparse.coo_array((data, (src, dst)), shape=(counts[0], counts[-1]))
    sparse.save_npz(buffer, matrix, compressed=False)
    with zipfile.ZipFile(buffer, "a") as archive:
        for name, value in notes.items():
            with archive.open(f"{name}.npy", "w") as entry:
                np.save(entry, value)
    with output.open() as file:
        file.write(buffer.getbuffer())


def _fits(column: pl.Series) -> bool:
    return holding.weights(column) and column.dtype not in (pl.Decimal, pl.Int128, pl.UInt128)


FORMATS = {
    "mtx": Format(
        read_market,
        write_market,
        Holds(holding.consecutive, edge_column=_fits, sides=(True, False)),
    ),
    "npz": Format(
        read_npz, write_npz, Holds(holding.from_zero, edge_column=_fits, sides=(True, False))
    ),
}
