"""Ridge SIR: the top eigenvectors of (M, Sigma + penalty * diag(Sigma))."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import issparse

from sparsegev import (
    COLLINEAR,
    Array,
    Indices,
    InputError,
    Operator,
    PenalizedSolver,
    Problem,
    Solution,
    UnsupportedError,
    eigh,
)
from sparsegev_solvers.penalized.scales import inverse_scale

MAX_DENSE = 5000  # an eigendecomposition of this size takes about half a minute
MAX_FORMED = 1000  # up to this p, forming S takes no longer than `FORMING_COST` products through dense data
FORMING_COST = 10
CLEAR_RISE = 0.01  # the loss is smooth in the penalty, so a rise by this share of it is no accident
EXACT, ROUGH = 1e-7, 2e-2  # relative residuals: of an answer, and of a point that only the tuner sees


@dataclass(frozen=True)
class Ridge(PenalizedSolver):
    """Ridge SIR (Zhong et al.): a dense baseline that keeps every variable.

    It refuses an s below p. A penalty of 0, or an M that is not of low rank, limits p to 5,000.

    Attributes
    ----------
    penalty : float or None
        The tau of Sigma + tau * diag(Sigma). 0 is classical SIR. None tunes it.

    References
    ----------
    Zhong, Zeng, Ma, Liu and Zhu (2005). RSIR: regularized sliced inverse regression for motif discovery.
    Bioinformatics 21, 4169-4175.
    """

    patience = 3
    version = "2"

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

    def has_turned(self, problem: Problem, losses: list[float], sizes: list[float]) -> bool:
        # Each weaker penalty costs more than the last, so it pays to stop at the first clear rise.
        best = min(losses)
        return (best < 0 and losses[-1] - best > CLEAR_RISE * -best) or super().has_turned(
            problem, losses, sizes
        )

    def path(self, problem: Problem, grid: Sequence[float]) -> Iterator[Solution]:
        solve_at = _Spectral(problem) if problem.M.factor is None else _Krylov(problem)
        for tau in grid:
            yield replace(solve_at(tau) if tau else _classical(problem), details={"penalty": tau})


def _classical(problem: Problem) -> Solution:
    solution = Solution.on_support(problem, np.arange(problem.p))
    if problem.samples and solution.eigenvalues[-1] > 1 - 1e-6:
        Z = problem.samples.Z
        n = np.count_nonzero(Z.factors)
        if problem.p + Z.basis.shape[1] >= n:
            raise InputError(
                f"With no penalty, {problem.p} variables fit {n} samples perfectly, whatever y is. "
                "Give ridge a penalty above 0, or leave it to be tuned."
            )
    return solution


class _Spectral:
    """For any M: in the eigenvectors of S, the matrix S + tau I is diagonal."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.unit = problem, inverse_scale(problem.Sigma)[:, None]
        scale = self.unit * self.unit.T
        self.values, self.vectors = eigh(problem.Sigma.dense() * scale)
        self.M = self.vectors.T @ (problem.M.dense() * scale) @ self.vectors

    def __call__(self, tau: float) -> Solution:
        root = (np.maximum(self.values, 0) + tau)[:, None] ** -0.5
        span = self.vectors @ (root * eigh(root * self.M * root.T)[1][:, : self.problem.d])
        return Solution.in_span(self.problem, np.arange(len(span)), self.unit * span)


class _Krylov:
    """For M = FF': the directions lie in (S + tau I)^-1 F, and so, for every tau, in the span of F, SF, SSF, ...

    Block Lanczos grows an orthonormal basis Q of that span only as far as tau needs, which is never past the
    rank of S. It takes only products with S, so a large S is never formed.
    """

    def __init__(self, problem: Problem) -> None:
        assert problem.M.factor is not None
        self.problem, self.tolerance = problem, ROUGH if problem.rough else EXACT
        self.Sigma, self.unit = problem.Sigma, inverse_scale(problem.Sigma)[:, None]
        self.F = self.unit * problem.M.factor
        self.Qt, self.T = np.zeros((0, problem.p)), np.zeros((0, 0))  # Q' and Q'SQ
        self.width, self.leak = 0, self.F  # the last block of Q, and the part of S times it that is outside Q
        self.formed: Array | None = None
        self._grow()
        self.start = self.Qt @ self.F

    def __call__(self, tau: float) -> Solution:
        while True:
            m, first = len(self.T), len(self.start)
            right = np.vstack([self.start, np.zeros((m - first, self.start.shape[1]))])
            Y = np.linalg.solve(self.T + tau * np.eye(m), right)
            # The residual F - (S + tau I)QY is the leak times the last block of Y.
            error = np.linalg.norm(self.leak @ Y[m - self.width :]) / np.linalg.norm(self.start)
            if error <= self.tolerance * min(tau, 1) ** 0.5:
                return self._solution(Y @ eigh(right.T @ Y)[1][:, : self.problem.d])
            while self.width and len(self.T) < 1.15 * m:
                self._grow()

    def _solution(self, Y: Array) -> Solution:
        """The solution in the span of QY. Its products with S are already known, which saves a pass over the data."""
        span, image = self.Qt.T @ Y, self.Qt.T @ (self.T @ Y) + self.leak @ Y[len(Y) - self.width :]
        known = _OnSpan(self.Sigma, self.unit * span, image * np.sqrt(self.Sigma.diagonal())[:, None])
        return Solution.in_span(replace(self.problem, Sigma=known), np.arange(len(span)), known.span)

    def _times_sigma(self, B: Array) -> Array:
        """Sigma B. A small Sigma is formed for an answer, which takes many products, and in a fold that needs many."""
        problem, samples = self.problem, self.problem.samples
        is_small = (
            samples is not None and problem.p <= min(MAX_FORMED, samples.n) and not issparse(samples.Z.X)
        )
        if (
            self.formed is None
            and is_small
            and (not problem.rough or len(self.T) > FORMING_COST * self.width)
        ):
            self.formed = self.Sigma.dense()
        return self.Sigma @ B if self.formed is None else self.formed @ B

    def _grow(self) -> None:
        vectors, sizes, _ = np.linalg.svd(self.leak, full_matrices=False)
        block = vectors[:, sizes > COLLINEAR * (1 if len(self.T) else sizes[0])]
        block = block - self.Qt.T @ (self.Qt @ block)
        self.width, self.leak = block.shape[1], block
        if self.width:
            self.Qt = np.vstack([self.Qt, block.T])
            image = self.unit * self._times_sigma(self.unit * block)
            column = self.Qt @ image
            self.T = np.pad(self.T, (0, self.width))
            self.T[:, -self.width :], self.T[-self.width :] = column, column.T
            self.leak = image - self.Qt.T @ column


class _OnSpan(Operator):
    """Sigma, for arguments in the span of a matrix whose product with it, `image`, is known."""

    def __init__(self, Sigma: Operator, span: Array, image: Array) -> None:
        self.Sigma, self.size, self.span, self.image = Sigma, Sigma.size, span, image

    def diagonal(self) -> Array:
        return self.Sigma.diagonal()

    def columns(self, index: Indices) -> Array:
        return self.Sigma.columns(index)

    def block(self, index: Indices) -> Array:
        return self.Sigma.block(index)

    def product(self, B: Array) -> Array:
        return self.image @ np.linalg.lstsq(self.image.T @ self.span, self.image.T @ B)[0]
