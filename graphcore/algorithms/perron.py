"""The leading eigenvector of a matrix without negative entries.

It takes Lanczos' method if the matrix is symmetric, and else Krylov-Schur (Stewart, 2002). SciPy's
ARPACK adds random vectors when it needs more. Where components tie, that would pick an arbitrary
mixture of them. These keep to the span of the start, and so agree with power iteration.
"""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from graphcore.algorithms.linear_operators import Product
from graphcore.errors import ConvergenceError
from graphcore.kernels.arrays import Floats
from graphcore.kernels.compile import kernel
from graphcore.kernels.vectors import add_multiple, dot

_BASIS, _KEPT = 16, 6
# Lanczos' vectors are kept up to this many bytes, and the later ones are computed twice.
_KEPT_BYTES = 1 << 29
_OVERFLOW = "the weights overflow 64-bit floats; rescale them"


def leading_symmetric(
    multiply: Product, start: Floats, tolerance: float, max_iterations: int
) -> tuple[float, Floats, int]:
    """Do as `leading` does. The vectors lose orthogonality only once the answer has been found."""
    from scipy.linalg import eigh_tridiagonal

    def steps(
        before: Floats, vector: Floats, length: float
    ) -> Iterator[tuple[Floats, float, float]]:
        while True:
            before, previous = vector, before
            vector = multiply(before)
            overlap, length = _orthonormalize(vector, before, previous, length)
            yield vector, overlap, length

    basis, due = [start / math.sqrt(dot(start, start))], 1
    diagonal, lengths = list[float](), list[float]()
    for count, (vector, overlap, length) in enumerate(steps(basis[0], basis[0], 0.0), 1):
        if not math.isfinite(length):
            raise ConvergenceError(_OVERFLOW)
        diagonal.append(overlap)
        if count >= min(due, max_iterations) or length <= tolerance * diagonal[0]:
            top = {"select": "i", "select_range": (count - 1, count - 1), "check_finite": False}
            (value,), mixture = eigh_tridiagonal(diagonal, lengths, **top)  # type: ignore[call-overload]
            if length * abs(mixture[-1, 0]) <= tolerance * value:
                break
            if count >= max_iterations:
                raise _unmet(tolerance, max_iterations)
            due = count + 1 + count // 32
        lengths.append(length)
        basis += [vector] * (count < max(2, _KEPT_BYTES // start.nbytes))
    later = steps(basis[-2], basis[-1], lengths[len(basis) - 2]) if len(basis) < count else iter(())
    found = np.zeros_like(start)
    for share, vector in zip(
        mixture[:, 0], itertools.chain(basis, (own[0] for own in later)), strict=False
    ):
        add_multiple(found, share, vector)
    return float(value), np.abs(found) / math.sqrt(dot(found, found)), count


@kernel
def _orthonormalize(
    vector: Floats, before: Floats, previous: Floats, length: float
) -> tuple[float, float]:
    """Take the two vectors before out of a product. Give its overlap with one, and its length."""
    add_multiple(vector, -length, previous)
    overlap = dot(vector, before)
    add_multiple(vector, -overlap, before)
    length = math.sqrt(dot(vector, vector))
    inverse = 1 / length if length else 0.0
    for v in range(len(vector)):
        vector[v] *= inverse
    return overlap, length


def leading(
    multiply: Product, start: Floats, tolerance: float, max_iterations: int
) -> tuple[float, Floats, int]:
    """Give the greatest eigenvalue, its vector of length 1, and the number of products."""
    from scipy.linalg import schur

    basis, small = np.empty((_BASIS + 1, len(start))), np.zeros((_BASIS + 1, _BASIS))
    basis[0], size = start / np.linalg.norm(start), 0
    for iteration in range(1, max_iterations + 1):
        vector, size = multiply(basis[size]), size + 1
        # The second pass removes what rounding left of the first.
        for _ in range(2):
            overlaps = basis[:size] @ vector
            vector -= overlaps @ basis[:size]
            small[:size, size - 1] += overlaps
        length = small[size, size - 1] = np.linalg.norm(vector)
        if not np.isfinite(length):
            raise ConvergenceError(_OVERFLOW)
        values, vectors = np.linalg.eig(small[:size, :size])
        best = values.real.argmax()
        if length * abs(vectors[-1, best]) <= tolerance * abs(values[best]):
            found = np.abs(vectors[:, best].real @ basis[:size])
            return float(values[best].real), found / np.linalg.norm(found), iteration
        basis[size] = vector / length
        if size == _BASIS:
            # Cutting in the widest gap near `_KEPT` keeps equal and conjugate values together.
            near = np.sort(values.real)[-_KEPT - 3 : -_KEPT + 2]
            cut = near[np.diff(near).argmax() :][:2].mean()
            form, rotation, kept = schur(small[:size], sort=lambda x, _=0, cut=cut: x > cut)  # type: ignore[misc]
            basis[:kept], basis[kept] = rotation[:, :kept].T @ basis[:size], basis[size]
            small[:] = 0
            small[:kept, :kept], small[kept, :kept] = (
                form[:kept, :kept],
                length * rotation[-1, :kept],
            )
            size = kept
    raise _unmet(tolerance, max_iterations)


def _unmet(tolerance: float, max_iterations: int) -> ConvergenceError:
    return ConvergenceError(
        f"no eigenvector is within the tolerance {tolerance:g} after {max_iterations:,} "
        "iterations; pass a larger max_iterations or tolerance"
    )
