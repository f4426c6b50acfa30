"""Ridge SIR: the top eigenvectors of (M, Sigma + penalty * diag(Sigma))."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import lapack

from sparsegev import (
    COLLINEAR,
    Array,
    InputError,
    PenalizedSolver,
    Problem,
    Solution,
    UnsupportedError,
    eigh,
)
from sparsegev_solvers.penalized.working_set import inverse_scale

MAX_DENSE = 5000
EXACT, ROUGH = 1e-7, 5e-3  # relative residuals: of an answer, and of a point that only the tuner sees


@dataclass(frozen=True)
class Ridge(PenalizedSolver):
    """Ridge SIR (Zhong et al.): a dense baseline that keeps every variable.

    It refuses an s below p. A penalty of 0, or an M that is not of low rank, limits p to 5,000.

    Attributes
    ----------
    penalty : float or None
        The tau of Sigma + tau * diag(Sigma). 0 is classical SIR. None tunes it.
    """

    patience = 3

    def check(self, problem: Problem) -> None:
        super().check(problem)
        if problem.s is not None and problem.s < problem.p:
            raise UnsupportedError(
                f"The solver Ridge keeps all {problem.p} variables, so it cannot honour s = {problem.s}. "
                "Leave s out, or use a sparse solver such as 'splicing'."
            )
        if problem.p > MAX_DENSE and (self.penalty == 0 or problem.M.factor is None or problem.s):
            raise UnsupportedError(
                f"With no penalty, or an M of high rank, the solver Ridge is limited to p = {MAX_DENSE:,}, and "
                f"p = {problem.p:,}. Screen the variables first (screen=), or use the solver 'splicing'."
            )

    def penalties(self, problem: Problem) -> Sequence[float]:
        if problem.s is not None:
            return [0.0]  # the objective is then all that counts, and any penalty lowers it
        # The path starts where the penalty dwarfs a typical nonzero eigenvalue of the correlation matrix.
        top = 16 * max(problem.p / (problem.samples.n if problem.samples else problem.p), 1)
        return (top * 0.5 ** np.arange(np.log2(top / 1e-6))).tolist()

    def path(self, problem: Problem, grid: Sequence[float]) -> Iterator[Solution]:
        unit, tolerance = inverse_scale(problem.Sigma), ROUGH if problem.rough else EXACT
        directions = (
            _Spectral(problem, unit) if problem.M.factor is None else _Krylov(problem, unit, tolerance)
        )
        for tau in grid:
            if tau:
                span = unit[:, None] * directions(tau)
                solution = Solution.in_span(problem, np.arange(problem.p), span)
            else:
                solution = _classical(problem)
            yield replace(solution, details={"penalty": tau})


def _classical(problem: Problem) -> Solution:
    solution = Solution.on_support(problem, np.arange(problem.p))
    if problem.samples and problem.p >= problem.samples.n - 1 and solution.eigenvalues[-1] > 1 - 1e-6:
        raise InputError(
            f"With no penalty, {problem.p} variables fit {problem.samples.n} samples perfectly, whatever y is. "
            "Give ridge a penalty above 0, or leave it to be tuned."
        )
    return solution


class _Spectral:
    """For any M: in the eigenvectors of S, the matrix S + tau I is diagonal."""

    def __init__(self, problem: Problem, unit: Array) -> None:
        scale = np.outer(unit, unit)
        self.values, self.vectors = eigh(problem.Sigma.dense() * scale)
        self.M, self.d = self.vectors.T @ (problem.M.dense() * scale) @ self.vectors, problem.d

    def __call__(self, tau: float) -> Array:
        root = (np.maximum(self.values, 0) + tau)[:, None] ** -0.5
        return self.vectors @ (root * eigh(root * self.M * root.T)[1][:, : self.d])


class _Krylov:
    """For M = FF': the directions lie in (S + tau I)^-1 F, and so, for every tau, in the span of F, SF, SSF, ...

    Block Lanczos grows an orthonormal basis Q of that span only as far as tau needs, which is never past the
    rank of S. It takes only products with S, so neither a p x p nor an n x n matrix is formed.
    """

    def __init__(self, problem: Problem, unit: Array, tolerance: float) -> None:
        assert problem.M.factor is not None
        self.tolerance = tolerance
        self.Sigma, self.unit, self.d = problem.Sigma, unit[:, None], problem.d
        self.F = self.unit * problem.M.factor
        self.Qt, self.T = np.zeros((0, problem.p)), np.zeros((0, 0))  # Q' and Q'SQ
        self.width, self.leak = 0, self.F  # the last block of Q, and the part of S times it that is outside Q
        self._grow()
        self.start = self.Qt @ self.F

    def __call__(self, tau: float) -> Array:
        while True:
            m, first = len(self.T), len(self.start)
            right = np.vstack([self.start, np.zeros((m - first, self.start.shape[1]))])
            Y = np.linalg.solve(self.T + tau * np.eye(m), right)
            # The residual F - (S + tau I)QY is the leak times the last block of Y.
            error = np.linalg.norm(self.leak @ Y[m - self.width :]) / np.linalg.norm(self.start)
            if error <= self.tolerance * min(tau, 1) ** 0.5:
                return self.Qt.T @ (Y @ eigh(right.T @ Y)[1][:, : self.d])
            while self.width and len(self.T) < 1.15 * m:
                self._grow()

    def _grow(self) -> None:
        vectors, sizes, _, _ = lapack.dgesdd(self.leak, full_matrices=0)
        block = vectors[:, sizes > COLLINEAR * (1 if len(self.T) else sizes[0])]
        block = block - self.Qt.T @ (self.Qt @ block)
        self.width, self.leak = block.shape[1], block
        if self.width:
            self.Qt = np.vstack([self.Qt, block.T])
            image = self.unit * (self.Sigma @ (self.unit * block))
            column = self.Qt @ image
            self.T = np.pad(self.T, (0, self.width))
            self.T[:, -self.width :], self.T[-self.width :] = column, column.T
            self.leak = image - self.Qt.T @ column
