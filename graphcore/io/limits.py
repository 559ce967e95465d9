"""What a file may claim, and how deep it may nest."""

import numpy as np
import polars as pl

from graphcore.errors import InputError
from graphcore.kernels.arrays import MAX_VERTICES

MAX_DEPTH = 100
MAX_COLUMNS = 10_000
MAX_ROW_CHARACTERS = 1 << 24
# A header may claim so many vertices more than its file has bytes.
_SPARE_VERTICES = 1 << 24
# Attributes that few items have still take a cell for each. So many cells are always allowed,
# and beyond that so many for each value.
_SPARE_CELLS, _CELLS_A_VALUE = 1 << 28, 100


def check_claimed_vertices(count: int, size: int) -> int:
    """Refuse a count that a file of `size` bytes, or lines, does not bear out."""
    if not 0 <= count <= min(size + _SPARE_VERTICES, MAX_VERTICES):
        raise InputError(f"it claims {count:,} vertices, which is absurd for its size")
    return count


def check_depth(depth: int) -> None:
    """Refuse nesting past the limit."""
    if depth > MAX_DEPTH:
        raise InputError(f"it nests more than {MAX_DEPTH} levels deep")


def json_depth(data: bytes) -> int:
    """Measure the nesting, of which too much would overflow a parser's stack."""
    marks = data.replace(b"\\\\", b"").replace(b'\\"', b"") if b"\\" in data else data
    marks = marks.translate(None, bytes(set(range(256)) - set(b'"[]{}'))).replace(b'""', b"")
    codes = np.frombuffer(marks, np.uint8)
    codes = codes[~np.logical_xor.accumulate(codes == ord('"')) & (codes != ord('"'))]
    # Of these four, only the opening brackets have the second bit.
    return int(np.cumsum((codes & 2).view(np.int8) - 1, dtype=np.int32).max(initial=0))


def check_width(names: pl.Series, height: int) -> None:
    """Refuse attributes so many and so rare that their table would be nearly all gaps."""
    width = names.n_unique()
    if width > MAX_COLUMNS or width * height > _SPARE_CELLS + _CELLS_A_VALUE * len(names):
        raise InputError(f"it has {width:,} different attributes, too many for {height:,} rows")
