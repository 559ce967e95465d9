"""The leading eigenvector of a matrix without negative entries, by Krylov-Schur (Stewart, 2002).

SciPy's ARPACK adds random vectors when it needs more. Where components tie, that would pick an
arbitrary mixture of them. This keeps to the span of the start, and so agrees with power iteration.
"""

import numpy as np

from graphcore.algorithms.linear_operators import Product
from graphcore.errors import ConvergenceError
from graphcore.kernels.arrays import Floats

_BASIS, _KEPT = 16, 6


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
            raise ConvergenceError("the weights overflow 64-bit floats; rescale them")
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
    raise ConvergenceError(
        f"no eigenvector is within the tolerance {tolerance:g} after {max_iterations:,} "
        "iterations; pass a larger max_iterations or tolerance"
    )
