"""The block-penalised quadratic: the lasso, the group lasso and the row lasso are all this one problem."""

from dataclasses import replace
from typing import Any

import numpy as np

from sparsegev import COLLINEAR, Array, Covariance, Indices, Problem, Solution, eigh
from sparsegev_solvers.penalized.newton import newton_steps
from sparsegev_solvers.penalized.scales import inverse_scale
from sparsegev_solvers.penalized.working_set import WorkingSet

EXACT, ROUGH = 1e-8, 1e-5  # the largest step of a settled sweep, relative to U
SWEEPS = 30  # the fewest sweeps between Newton steps
MAX_ROUNDS = 200  # of sweeps and Newton steps
BATCH = 32  # the fewest variables worth a pass over the data


class BlockQuadratic:
    """Minimise Tr(B'SB)/2 - Tr(B'U) + penalty * sum_g sqrt(|g|) ||B_g||, where S is Sigma with a unit diagonal.

    The blocks g are the problem's groups, or single rows. Those that hold a forced variable have no penalty.
    U is p x k, in the units of S. B holds only the working set's `rows`, and may lack the latest of them.

    Attributes
    ----------
    unit : ndarray
        S = diag(unit) Sigma diag(unit).
    labels, weights : ndarray
        Each variable's block, and each block's share of the penalty.
    S : ndarray
        S on the working set.
    """

    def __init__(self, problem: Problem) -> None:
        self._set = WorkingSet(problem)
        self.problem = replace(problem, Sigma=self._set)
        self.unit = inverse_scale(problem.Sigma)
        self.labels = np.arange(problem.p) if problem.groups is None else problem.groups
        self._sizes = np.bincount(self.labels)
        self.weights = np.sqrt(self._sizes)
        self._inverse_weights = 1 / self.weights
        self.weights[problem.forced_units] = self._inverse_weights[problem.forced_units] = 0
        self._members, self._ends = self.labels.argsort(kind="stable"), self._sizes.cumsum()
        self._blocks = np.zeros(0, dtype=np.intp)
        self._starts = np.zeros(1, dtype=np.intp)
        self._turns: list[Array] = []  # each block's principal axes, if there are groups
        self._axes: tuple[Any, Any] | None = None  # to those axes, and back
        self.S = self._rotated = np.zeros((0, 0))
        self._factor: Array | None = None  # of the rotated S, once the rows far outnumber the samples
        if len(problem.forced_units):
            self._add(problem.forced_units)

    @property
    def rows(self) -> Indices:
        """The variables of the working set, in the order of the rows of B."""
        return self._set.rows

    def padded(self, B: Array) -> Array:
        """B with zero rows for the variables that joined the working set since."""
        missing = len(self.rows) - len(B)
        return np.vstack([B, np.zeros((missing, B.shape[1]))]) if missing else B

    def residual(self, U: Array, B: Array) -> Array:
        """U - SB on all p rows: minus the gradient of the quadratic."""
        return U - self.unit[:, None] * self._set.times(self.unit[self.rows, None] * self.padded(B))

    def pressure(self, G: Array) -> Array:
        """For each block, the penalty that just holds it at zero against the residual G."""
        return np.sqrt(np.bincount(self.labels, np.einsum("ij,ij->i", G, G))) * self._inverse_weights

    def ceiling(self, U: Array) -> float:
        """The least penalty at which every penalised block is zero. Call it before the working set grows."""
        B = np.linalg.lstsq(self.S, U[self.rows], rcond=COLLINEAR)[0]
        return float(self.pressure(self.residual(U, B)).max())

    def minimise(self, U: Array, penalty: float, B: Array) -> tuple[Array, bool]:
        """The minimiser over all p rows, from the start B, and whether it converged."""
        while True:
            B, converged = self.descend(U[self.rows], penalty, B)
            if not self.admit(self.residual(U, B), penalty):
                return B, converged

    def admit(self, G: Array, penalty: float) -> bool:
        """If the residual G presses a block outside the working set past the penalty, add it and return True.

        Those nearest to being so pressed come too, which saves passes over the data.
        """
        pressure = self.pressure(G)
        pressure[self._blocks] = -1
        if pressure.max() <= penalty:
            return False
        order = np.argsort(-pressure)[: np.count_nonzero(pressure > 0)]
        room = max(BATCH, min(2 * self._sizes[pressure > penalty].sum(), len(self.rows) // 2))
        self._add(order[: max(np.searchsorted(self._sizes[order].cumsum(), room, side="right"), 1)])
        return True

    def descend(
        self, U: Array, penalty: float, B: Array, ridge: float = 0.0, tolerance: float | None = None
    ) -> tuple[Array, bool]:
        """The minimiser on the working set, to whose rows U is cut, with ridge ||B||^2 / 2 added."""
        from sparsegev_solvers.penalized.descent import sweeps

        B, axes, S = self.padded(B), self._axes, self._rotated
        if not B.size:
            return B, True
        Ut, Bt = (U.T, B.T) if axes is None else ((axes[0] @ U).T, (axes[0] @ B).T)
        limits = penalty * self.weights[self._blocks]
        tolerance = (tolerance or (ROUGH if self.problem.rough else EXACT)) * np.abs(U).max()

        Ut, curvature = np.ascontiguousarray(Ut), S.diagonal().copy()
        for _ in range(MAX_ROUNDS):
            Bt, nonzero = Bt.copy(), np.count_nonzero(Bt)
            # A sweep reads a row of S for each nonzero entry, or a row of the factor for every entry.
            A = S if self._factor is None or nonzero < len(Bt) * self._factor.shape[1] else self._factor
            count = SWEEPS + nonzero // 4  # for about as long as a Newton step takes
            if converged := sweeps(A, curvature, Ut, Bt, self._starts, limits, ridge, tolerance, count):
                break
            labels = np.repeat(np.arange(len(limits)), np.diff(self._starts))
            Bt = newton_steps(S, Ut.T, Bt.T, labels, limits, ridge).T
        return (Bt.T if axes is None else axes[1] @ Bt.T), converged

    def solution(self, B: Array, converged: bool, **details: Any) -> Solution:
        """The best directions in the span of B, on its nonzero blocks and the forced ones."""
        B, labels = self.padded(B), self.labels[self.rows]
        chosen = self.weights == 0
        chosen[labels[B.any(axis=1)]] = True
        kept = np.flatnonzero(chosen[labels])
        kept = kept[self.rows[kept].argsort()]
        support = self.rows[kept]
        span = self.unit[support, None] * B[kept]
        return Solution.in_span(self.problem, support, span, converged=converged, details=details)

    def _add(self, blocks: Indices) -> None:
        """Extend the working set. A group is turned to its principal axes, which leaves its norm unchanged."""
        sizes, old = self._sizes[blocks], len(self.rows)
        ends = sizes.cumsum()
        self._set.add(self._members[np.arange(ends[-1]) + np.repeat(self._ends[blocks] - ends, sizes)])
        self._blocks = np.concatenate([self._blocks, blocks])
        self._starts = np.concatenate([self._starts, old + ends])
        unit = self.unit[self.rows]
        self.S = self._rotated = self._set.gram * unit * unit[:, None]
        if self.problem.groups is not None:
            self._turn_groups(old + ends, sizes)
        samples = self.problem.samples
        if samples and isinstance(self._set.Sigma, Covariance) and len(self.rows) > 2 * samples.n:
            factor = samples.Z.take(self.rows).T * (unit[:, None] / np.sqrt(samples.n))
            self._factor = np.ascontiguousarray(factor if self._axes is None else self._axes[0] @ factor)

    def _turn_groups(self, ends: Indices, sizes: Indices) -> None:
        """Find the principal axes of the groups that end at these rows, and turn S to the axes of all the groups."""
        from scipy.sparse import csr_array

        for end, size in zip(ends.tolist(), sizes.tolist(), strict=True):
            values, vectors = eigh(self.S[end - size : end, end - size : end])
            self._turns.append((vectors * (values > COLLINEAR)).ravel())
        labels = self.labels[self.rows]
        axes = csr_array((np.concatenate(self._turns), np.nonzero(labels == labels[:, None])))
        self._axes = axes.T.tocsr(), axes
        self._rotated = np.ascontiguousarray(self._axes[0] @ (self._axes[0] @ self.S).T)
