"""Small dense eigenproblems. They call LAPACK directly: NumPy's wrappers cost more than the work."""

from math import isfinite

import numpy as np
from scipy.linalg import lapack

from sparsegev.errors import SolverError
from sparsegev.linalg.arrays import Array

COLLINEAR = 1e-9
"""A variable is collinear with others when they leave less than this share of its variance."""


def eigh(K: Array) -> tuple[Array, Array]:
    """The eigenvalues and eigenvectors of a symmetric matrix, largest first."""
    values, vectors, failed = lapack.dsyevd(K)
    _require_success(failed, values)
    return values[::-1], vectors[:, ::-1]


def eigh_of_factor(G: Array) -> tuple[Array, Array]:
    """Like `eigh` of GG', but with no more eigenvalues than G has rows or columns, and accurate small ones."""
    _require_success(0, G)  # LAPACK's SVD may never return from an infinity
    vectors, singular, _, failed = lapack.dgesvd(G, full_matrices=0)
    _require_success(failed, singular)
    return singular**2, vectors


def _require_success(info: int, values: Array) -> None:
    """LAPACK reports a failure in `info`, but may pass NaN through in silence."""
    if not isfinite(np.add.reduce(values, axis=None)):
        raise SolverError("An eigenproblem has NaN or infinity in it. Check M, Sigma and the solver's basis.")
    if info:
        raise SolverError(f"An eigenproblem did not converge (LAPACK's info is {info}).")


def whitener(S: Array) -> Array:
    """T with T'ST = I and as many columns as the rank of S, whatever the units of S."""
    variance = S.diagonal()
    L, failed = lapack.dpotrf(S, lower=1)
    if len(S) and not failed and min((L.diagonal() ** 2 / variance).tolist()) > COLLINEAR:
        inverse, failed = lapack.dtrtri(L, lower=1)
        if not failed:
            return inverse.T
    _require_success(0, S)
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
