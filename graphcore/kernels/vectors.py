"""Arithmetic on vectors between two reductions.

NumPy would make temporaries, and the threads of its BLAS compete with ours and change last digits.
"""

from graphcore.kernels.arrays import Floats
from graphcore.kernels.compile import kernel


@kernel
def add_multiple(total: Floats, factor: float, vector: Floats) -> None:
    """Add a multiple of a vector to another."""
    for v in range(len(total)):
        total[v] += factor * vector[v]


@kernel
def dot(x: Floats, y: Floats) -> float:
    """Multiply two vectors. There are four sums, so that no addition waits for the one before."""
    a = b = c = d = 0.0
    for v in range(0, len(x) - 3, 4):
        a, b = a + x[v] * y[v], b + x[v + 1] * y[v + 1]
        c, d = c + x[v + 2] * y[v + 2], d + x[v + 3] * y[v + 3]
    for v in range(len(x) & ~3, len(x)):
        a += x[v] * y[v]
    return a + b + c + d
