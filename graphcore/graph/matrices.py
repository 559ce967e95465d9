"""To and from SciPy's sparse matrices. SciPy is imported only when it is used."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from graphcore.arguments import flag, one_of
from graphcore.errors import InputError, InputTypeError
from graphcore.graph.building import numbered_parts, parse_sides
from graphcore.graph.ids import check_vertex_count
from graphcore.graph.index import Labels
from graphcore.graph.parts import Parts
from graphcore.graph.tables import frame_of
from graphcore.graph.weights import Weights
from graphcore.kernels.arrays import Array, offsets_of
from graphcore.kernels.grouping import Grouping

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_COMBINERS: dict[str, np.ufunc] = {"sum": np.add, "min": np.minimum, "max": np.maximum}


def from_matrix(
    matrix: Any, directed: bool, keep_zeros: bool, bipartite: tuple[str, str] | None
) -> tuple[Parts, dict[str, Any]]:
    """Read each stored entry as an edge."""
    entries = _as_coo(matrix)
    height, width = entries.shape
    if bipartite is None and height != width:
        raise InputError(
            f"the matrix is {height} x {width}; pass bipartite=('Row', 'Column') to read its "
            "rows and columns as different vertices"
        )
    sides: Sequence[Labels] = parse_sides(bipartite) if bipartite else [()]
    sizes = dict(zip(sides, (height, width), strict=False))
    check_vertex_count(sum(sizes.values()))
    zeros = entries.nnz - int(np.count_nonzero(entries.data))
    if zeros and (not flag("keep_zeros", keep_zeros) or entries.dtype == bool):
        entries = entries.copy()
        entries.eliminate_zeros()
    kept: Any = slice(None)
    if not directed and not bipartite:
        canonical = zeros == 0 and getattr(matrix, "format", "") == "csr"
        _check_symmetric(matrix if canonical and matrix.has_canonical_format else entries.tocsr())
        kept = np.flatnonzero(entries.row <= entries.col)
    src, dst = entries.row[kept].astype(np.int32), entries.col[kept].astype(np.int32)
    if bipartite:
        dst += height
    columns = [] if entries.dtype == bool else [pl.Series("weight", np.array(entries.data[kept]))]
    frame = frame_of(columns, len(src))
    return numbered_parts(src, dst, sizes, directed, frame), {"stored_zeros": zeros}


def _as_coo(matrix: Any) -> Any:
    from scipy import sparse

    if hasattr(matrix, "columns"):
        raise InputTypeError("a table's labels would be lost; pass table.to_numpy(), in row order")
    try:
        given: Any = matrix if sparse.issparse(matrix) else np.ma.filled(matrix, 0)
        entries = sparse.coo_array(given)
        # Users can edit a matrix's arrays, so have the constructor check the indices again.
        entries = sparse.coo_array((entries.data, entries.coords), shape=entries.shape)
    except (TypeError, ValueError) as error:
        raise InputTypeError(f"the matrix is not a valid sparse or dense array: {error}") from error
    if entries.ndim != 2 or entries.dtype.kind not in "biuf":
        raise InputTypeError(
            f"the matrix must be real and two-dimensional, not {entries.dtype} of {entries.shape}"
        )
    return entries


def _check_symmetric(matrix: Any) -> None:
    """Compare a matrix that has sorted rows and no repeats with its transpose."""
    n = matrix.shape[0]
    rows = np.repeat(np.arange(n, dtype=np.int32), np.diff(matrix.indptr))
    by_column = Grouping(matrix.indices.astype(np.int32), n)
    data = matrix.data.astype(np.float64) if matrix.data.itemsize > 8 else matrix.data
    mirrored = by_column.arrange(data)
    same_values = (mirrored == data) | ((mirrored != mirrored) & (data != data))
    if not (same_values.all() and np.array_equal(by_column.arrange(rows), matrix.indices)):
        differences = (matrix != matrix.T).tocoo()
        where = ""
        if differences.nnz:
            i, j = differences.row[0], differences.col[0]
            where = f" at ({i}, {j}): {matrix[i, j]} against {matrix[j, i]}"
        raise InputError(
            f"an undirected graph needs a symmetric matrix, but it differs from its transpose"
            f"{where or ' in its stored zeros'}; pass directed=True, or use A.maximum(A.T)"
        )


def to_matrix(parts: Parts, weights: Weights, parallel: str | None) -> "csr_array":
    """Give the adjacency matrix in canonical form."""
    from scipy import sparse

    combine = _COMBINERS[one_of("parallel", parallel or "sum", _COMBINERS)]
    topology, n = parts.topology, parts.topology.num_vertices
    ordered = topology.incoming.transposed()
    indptr, indices, rows = ordered.indptr, ordered.rows.indices, ordered.row_of_slots()
    weighted = weights.column is not None
    data = ordered.arrange(weights.in_rows(topology.incoming)) if weighted else np.ones(len(rows))
    keep = np.ones(len(rows), bool)
    if not topology.directed:
        # The two slots of a loop are adjacent, and the matrix takes one.
        keep[np.flatnonzero(rows == indices)[::2]] = False
    if not keep.all():
        rows, indices, data = rows[keep], indices[keep], data[keep]
    repeated: Array = (indices[1:] == indices[:-1]) & (rows[1:] == rows[:-1])
    if repeated.any():
        if weighted and parallel is None:
            ends = (parts.index.key(side[repeated.argmax()]) for side in (rows, indices))
            raise InputError(
                f"several weighted edges join {' and '.join(map(repr, ends))}; "
                "pass parallel='sum', 'min' or 'max' to say how to combine them"
            )
        firsts = np.flatnonzero(np.append(True, ~repeated))
        rows, indices, data = rows[firsts], indices[firsts], combine.reduceat(data, firsts)
    if len(rows) < len(keep):
        indptr = offsets_of(np.bincount(rows, minlength=n))
    # SciPy's graph routines take only 32-bit indices.
    indptr = indptr.astype(np.int32 if len(rows) < 2**31 else np.int64)
    return sparse.csr_array((data, indices, indptr), shape=(n, n))
