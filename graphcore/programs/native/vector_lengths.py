"""The length of vector messages, which is not part of Numba's type for an array.

An engine guesses it. If the first vector that is sent does not fit, its error tells the true
length, and the engine compiles again.
"""

from graphcore.errors import ProgramError
from graphcore.programs.native.packing import FAULT, VECTOR_LENGTH, WRONG_LENGTH
from graphcore.programs.shapes import UNKNOWN_LENGTH, Shape, Vector, leaves, mapped


def with_vector_length(shape: Shape, length: int) -> Shape:
    """Settle the length of vectors that typing could not tell."""
    return mapped(
        shape, lambda leaf: Vector(leaf.kind, length) if leaf.words == UNKNOWN_LENGTH else leaf
    )


def has_unknown_length(shape: Shape) -> bool:
    """Tell whether a vector's length will only show when the function runs."""
    return any(leaf.words == UNKNOWN_LENGTH for leaf, _ in leaves(shape))


def misfit_length(error: ProgramError) -> int | None:
    """Give the length of the vector that an error is about, if it is about one."""
    if WRONG_LENGTH not in str(error):
        return None
    return int(FAULT[VECTOR_LENGTH]) or None
