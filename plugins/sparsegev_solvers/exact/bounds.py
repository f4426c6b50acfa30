"""Upper bounds on f(A), the objective on a support A, for the supports under one node of the search.

A node has included variables I and candidates C, of which k more enter. Two facts bound it. f is monotone, so
f(I + C) is a bound. And only k candidates enter, so only the k largest entries of a row of M or Sigma count.

Variables are scaled so that Sigma has a unit diagonal, which changes no f(A).
"""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np
from scipy.linalg import blas, lapack

from sparsegev import COLLINEAR, Array, Indices, Problem, SolverError, eigh, whitener
from sparsegev_solvers.penalized.scales import inverse_scale

BATCH_SIZE = 32  # the largest matrices whose eigenvalues are computed for all the candidates at once

JITTER = 1e-13
"""Added to Sigma's diagonal in f(I + C). Dropping the null space of a singular block would give too low a bound
wherever M does not vanish on it. With the jitter f stays monotone, and moves only by rounding on a proper support.
"""


class Bounds(ABC):
    """The dense matrices of a problem, and what the search asks about them."""

    def __init__(self, problem: Problem) -> None:
        self.d, self.unit = problem.d, inverse_scale(problem.Sigma)
        self.S = problem.Sigma.dense() * np.outer(self.unit, self.unit)

    def rank(self, A: Indices) -> int:
        """The most variables of A that are not collinear."""
        if not len(A):
            return 0
        _, _, rank, info = lapack.dpstrf(block(self.S, A), tol=COLLINEAR)
        _require_success("dpstrf", min(info, 0))  # 1 says only that the rank is not full
        return int(rank)

    def regress(self, included: Indices, C: Indices) -> tuple[Indices, Array, Array, Array]:
        """The candidates not collinear with I, a whitener T of I, H = T' Sigma_IC, and the residual deviations."""
        T = whitener(block(self.S, included))
        H = T.T @ block(self.S, included, C)
        pivot = self.S.diagonal()[C] - np.einsum("ij,ij->j", H, H)
        usable = pivot > COLLINEAR
        return C[usable], T, H[:, usable], np.sqrt(pivot[usable])

    def inverse_root(self, A: Indices) -> Array:
        """L^-1 for Sigma_AA + jitter = LL'. It covers only a prefix of A if rounding made Sigma indefinite."""
        S = block(self.S, A)
        S.flat[:: len(A) + 1] += JITTER
        L, info = lapack.dpotrf(S.T, lower=1, overwrite_a=1)
        if info > 0:
            return self.inverse_root(A[: info - 1])
        _require_success("dpotrf", info)
        root, info = lapack.dtrtri(L, lower=1, overwrite_c=1)
        _require_success("dtrtri", info)
        return root

    @abstractmethod
    def additions(self, included: Indices, C: Indices, floor: float) -> tuple[Indices, Array]:
        """The candidates j that may beat the floor and are not collinear with I, and a close bound on f(I + j)."""

    @abstractmethod
    def caps(self, included: Indices, C: Indices, k: int) -> tuple[Indices, Array, Array]:
        """The candidates not collinear with I; for each, a bound on the supports that hold it; and its promise."""

    @abstractmethod
    def losses(self, A: Indices, root: Array) -> Array:
        """An estimate of f(A) - f(A - j) for each j, given the `inverse_root` of A."""

    @abstractmethod
    def prefixes(self, A: Indices, root: Array) -> Callable[[int], float]:
        """The function m -> f(A[:m]), given the `inverse_root` of A."""


class ThinBounds(Bounds):
    """For M = FF': f(A) is the sum of the top d eigenvalues of K_A = F_A' Sigma_AA^-1 F_A."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        assert problem.M.factor is not None
        self.F = problem.M.factor * self.unit[:, None]

    def additions(self, included: Indices, C: Indices, floor: float) -> tuple[Indices, Array]:
        C, T, H, deviation = self.regress(included, C)
        K, U = self._residuals(included, C, T, H, deviation)
        hopeful = self._top(K) + np.einsum("ij,ij->i", U, U) > floor
        U = U[hopeful]
        return C[hopeful], np.linalg.eigvalsh(K + U[:, :, None] * U[:, None])[:, -self.d :].sum(axis=1)

    def caps(self, included: Indices, C: Indices, k: int) -> tuple[Indices, Array, Array]:
        C, T, H, deviation = self.regress(included, C)
        K, U = self._residuals(included, C, T, H, deviation)
        # Adding a set J raises f by at most Tr(U_J' R_JJ^-1 U_J), for the partial correlations R given I.
        alone = np.einsum("ij,ij->i", U, U)
        if len(C) <= k:
            return C, np.full(len(C), np.inf), alone
        R = (block(self.S, C) - H.T @ H) / np.outer(deviation, deviation)
        np.fill_diagonal(R, 0)
        if k == 2:
            pairs = (alone + alone[:, None] - 2 * R * (U @ U.T)) / np.maximum(1 - R * R, COLLINEAR / 2)
            np.fill_diagonal(pairs, 0)
            return C, self._top(K) + pairs.max(axis=1), alone
        # Gershgorin: R_JJ >= diag(margin).
        margin = 1 - top_sums(np.abs(R), k - 1)
        if margin.min() <= 0:
            return C, np.full(len(C), np.inf), alone
        gain = alone / margin
        best = np.sort(gain)[-k:]
        return C, self._top(K) + best[1:].sum() + np.minimum(gain, best[0]), alone

    def conditional(self, included: Indices, C: Indices) -> tuple[Indices, Array, Array]:
        """The candidates not collinear with I, their [Sigma, F] once I is regressed out, and K_I."""
        C, T, H, deviation = self.regress(included, C)
        K, U = self._residuals(included, C, T, H, deviation)
        return C, np.ascontiguousarray(np.hstack([block(self.S, C) - H.T @ H, U * deviation[:, None]])), K

    def losses(self, A: Indices, root: Array) -> Array:
        G = root @ self.F[A]
        W = root.T @ (G @ eigh(G.T @ G)[1][:, : self.d])
        return np.einsum("ij,ij->i", W, W) / np.einsum("ij,ij->j", root, root)

    def prefixes(self, A: Indices, root: Array) -> Callable[[int], float]:
        G = root @ self.F[A]
        return lambda m: self._top(G[:m].T @ G[:m])

    def _residuals(
        self, included: Indices, C: Indices, T: Array, H: Array, deviation: Array
    ) -> tuple[Array, Array]:
        """K_I, and the rows u_j with K_(I + j) = K_I + u_j u_j'."""
        G = T.T @ self.F[included]
        return G.T @ G, (self.F[C] - H.T @ G) / deviation[:, None]

    def _top(self, K: Array) -> float:
        return float(_eigenvalues(K)[-self.d :].sum())


class FullBounds(Bounds):
    """For any symmetric M: f(A) is the sum of the top d eigenvalues of L^-1 M_AA L^-T."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.M = problem.M.dense() * np.outer(self.unit, self.unit)
        self.shift = max(-np.linalg.eigvalsh(self.M)[0], 0)  # makes M semidefinite

    def additions(self, included: Indices, C: Indices, floor: float) -> tuple[Indices, Array]:
        C, values, coupling, corner = self._borders(included, C)
        size = len(values)
        if size >= self.d:
            # Raising the lower eigenvalues to the d-th can only raise f, and leaves a 2 x 2 problem.
            ceiling = values[: self.d].sum() + _rise(values[self.d - 1], coupling, corner)
        else:
            ceiling = values.sum() + corner
        if size < self.d or size > BATCH_SIZE:
            return C, ceiling
        hopeful = ceiling > floor
        W = np.repeat(np.diag(np.append(values, 0))[None], hopeful.sum(), axis=0)
        W[:, size, :size], W[:, size, size] = coupling[:, hopeful].T, corner[hopeful]
        return C[hopeful], np.linalg.eigvalsh(W)[:, -self.d :].sum(axis=1)

    def caps(self, included: Indices, C: Indices, k: int) -> tuple[Indices, Array, Array]:
        C, values, coupling, corner = self._borders(included, C)
        promise = _rise(values[0], coupling, corner) if len(values) else corner
        A, cap = np.concatenate([included, C]), np.inf
        # Gershgorin: on every support under the node, M <= diag(M_jj + radius) and Sigma >= diag(1 - radius).
        if len(C) > k and (margin := 1 - _radii(self.S, A, len(included), k)).min() > 0:
            ceiling = np.maximum(self.M.diagonal()[A] + _radii(self.M, A, len(included), k), 0)
            # And the top d eigenvalues of a semidefinite matrix sum to at most its trace.
            shares = (self.M.diagonal()[A] + self.shift) / margin
            trace = shares[: len(included)].sum() + np.sort(shares[len(included) :])[-k:].sum()
            cap = min(np.sort(ceiling / margin)[-self.d :].sum(), trace)
        return C, np.full(len(C), cap), promise

    def losses(self, A: Indices, root: Array) -> Array:
        values, vectors = eigh(self._whitened(A, root))
        B = root.T @ vectors[:, : self.d]
        return (B * B) @ (values[: self.d] - values[-1]) / np.einsum("ij,ij->j", root, root)

    def prefixes(self, A: Indices, root: Array) -> Callable[[int], float]:
        W = self._whitened(A, root)

        def value(m: int) -> float:
            # Where Sigma is singular W can have huge negative eigenvalues, whose rounding reaches the top ones.
            values = _eigenvalues(W[:m, :m])
            return float(values[-self.d :].sum() + 1e-14 * self.d * abs(values[0]))

        return value

    def _whitened(self, A: Indices, root: Array) -> Array:
        half = blas.dtrmm(1.0, root, block(self.M, A).T, lower=1)
        return blas.dtrmm(1.0, root, half, side=1, lower=1, trans_a=1)

    def _borders(self, included: Indices, C: Indices) -> tuple[Indices, Array, Array, Array]:
        """The eigenvalues on I, and the border and corner that each candidate's residual adds to their diagonal."""
        C, T, H, deviation = self.regress(included, C)
        values, vectors = np.linalg.eigh(T.T @ block(self.M, included) @ T)
        values, vectors = values[::-1], vectors[:, ::-1]
        H, G = vectors.T @ H, (T @ vectors).T @ block(self.M, included, C)
        coupling = G - values[:, None] * H
        corner = self.M.diagonal()[C] - np.einsum("ij,ij->j", H, G + coupling)
        return C, values, coupling / deviation, corner / deviation**2


def block(matrix: Array, rows: Indices, columns: Indices | None = None) -> Array:
    """A copy of matrix[rows][:, columns]; the columns are the rows unless given."""
    return matrix.take(rows, axis=0).take(rows if columns is None else columns, axis=1)


def top_sums(rows: Array, k: int) -> Array:
    """The sum of the k largest entries of each row."""
    return np.partition(rows, -k, axis=1)[:, -k:].sum(axis=1)


def _eigenvalues(K: Array) -> Array:
    """Those of a symmetric matrix, smallest first."""
    values, _, info = lapack.dsyevd(K, compute_v=0)
    _require_success("dsyevd", info)
    return values


def _require_success(routine: str, info: int) -> None:
    """A bound from a failed computation could discard the optimum, so no proof goes on past one."""
    if info:
        raise SolverError(
            f"The solver Exact cannot prove its answer: LAPACK's {routine} failed (info = {info})."
        )


def _radii(matrix: Array, A: Indices, fixed: int, k: int) -> Array:
    """The largest off-diagonal absolute sum of each row of A, on the first `fixed` of A and k of the rest."""
    size = np.abs(block(matrix, A))
    np.fill_diagonal(size, 0)
    free = np.concatenate([top_sums(size[:fixed, fixed:], k), top_sums(size[fixed:, fixed:], k - 1)])
    return size[:, :fixed].sum(axis=1) + free


def _rise(value: float, coupling: Array, corner: Array) -> Array:
    """How far the top eigenvalue of [[value, c], [c, corner]] is above `value`, for c the norm of the coupling."""
    half = (corner - value) / 2
    return half + np.sqrt(half * half + np.einsum("ij,ij->j", coupling, coupling))
