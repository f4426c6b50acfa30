"""Small dense eigenproblems. They call LAPACK directly: NumPy's wrappers cost more than the work."""

import numpy as np
from scipy.linalg import lapack

from sparsegev.linalg.arrays import Array

COLLINEAR = 1e-9
"""A variable is collinear with others when they leave less than this share of its variance."""


def eigh(K: Array) -> tuple[Array, Array]:
    """The eigenvalues and eigenvectors of a symmetric matrix, largest first."""
    values, vectors, failed = lapack.dsyevd(K)
    if failed:
        raise np.linalg.LinAlgError("The eigenvalues did not converge.")
    return values[::-1], vectors[:, ::-1]


def whitener(S: Array) -> Array:
    """T with T'ST = I and as many columns as the rank of S, whatever the units of S."""
    variance = S.diagonal()
    L, failed = lapack.dpotrf(S, lower=1)
    if len(S) and not failed and (L.diagonal() ** 2 > COLLINEAR * variance).all():
        return lapack.dtrtri(L, lower=1)[0].T
    unit = np.where(variance > 0, variance, np.inf) ** -0.5
    values, vectors = np.linalg.eigh(S * np.outer(unit, unit))
    kept = values > COLLINEAR
    return unit[:, None] * vectors[:, kept] / np.sqrt(values[kept])


def thin_factor(M: Array, max_rank: int) -> Array | None:
    """F with M = FF' and at most `max_rank` columns, by pivoted Cholesky; None if there is none."""
    residual = M.diagonal().copy()
    tolerance = 1e-12 * max(residual.max(), 0)
    Ft, rank = np.empty((max_rank, len(M))), 0
    while residual.max() > tolerance:
        if rank == max_rank:
            return None
        j = residual.argmax()
        Ft[rank] = (M[j] - Ft[:rank, j] @ Ft[:rank]) / np.sqrt(residual[j])
        residual -= Ft[rank] ** 2
        rank += 1
    F = Ft[:rank].T.copy()
    return F if np.abs(M - F @ F.T).max() <= 10 * tolerance else None
