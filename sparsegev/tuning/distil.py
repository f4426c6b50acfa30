"""The best sparse copy of an average of regressions.

Copying coefficients A with s variables is our own problem again: under S = Sigma + tau I, the copy's error is
Tr(A'SA) less the objective of M = FF' with F = SA. That target has little noise, so the choice of variables is far
steadier than it is on y itself.

References
----------
Piironen, Paasiniemi and Vehtari (2020). Projective inference in high-dimensional problems. Electronic Journal of
Statistics 14, 2155-2197.
"""

from dataclasses import replace

import numpy as np
from scipy.special import ndtr

from sparsegev.core.problem import Problem
from sparsegev.core.solution import Solution
from sparsegev.core.solver import Solver
from sparsegev.linalg.arrays import Array, Indices
from sparsegev.linalg.eigen import COLLINEAR, eigh
from sparsegev.linalg.operators import Explicit, LowRank
from sparsegev.linalg.standardized import Standardized
from sparsegev.methods.base import Method
from sparsegev.methods.response import ResponseKind
from sparsegev.methods.signal import self_normalised
from sparsegev.tuning import constants
from sparsegev.tuning.average import Average
from sparsegev.tuning.curves import AVERAGE, Curve, Tuning

CANDIDATES = 300  # the average's largest rows; the rest hardly ever enter the copy


def distil(
    design: Method, solver: Solver, problem: Problem, average: Average, Y: Array, *, choose_d: bool
) -> tuple[Solution, Tuning] | None:
    """The copy with the least risk plus price, or None if the average has fewer directions than are needed."""
    assert design.response is not None
    Z, n = design.columns.Z, len(Y)
    fitted = Z @ average.coefficients
    variances, axes = eigh(fitted.T @ fitted / n)
    axes = axes[:, variances > COLLINEAR * variances[0]]
    evidence = _evidence(design, average.held_out @ axes, Y @ axes)
    d = problem.d
    if choose_d:
        d = min(d, 1 + int(np.flatnonzero(evidence > constants.DIRECTION_ERRORS).max(initial=0)))
    if axes.shape[1] < d:
        return None
    axes = axes[:, :d]
    A, fitted, held_out = average.coefficients @ axes, fitted @ axes, average.held_out @ axes

    tau, candidates = constants.COPY_SHRINKAGE * average.shrinkage, _candidates(problem, A)
    copying = _copying_problem(problem, Z, candidates, A, fitted, tau)
    # A copy's error is the average's own, and then what it misses of Tr(A'SA).
    error = np.sum((Y - held_out @ axes.T) ** 2) / n + np.sum(variances[:d]) + tau * np.sum(A * A)
    curve, path = _follow(solver, copying, tau, error, np.sum(Y * Y) / n, design.response.kind)
    path = [replace(copy, p=problem.p, support=candidates[copy.support]) for copy in path]
    best = int(curve.losses.argmin())
    solution = Solution.in_span(replace(problem, d=d), path[best].support, path[best].loadings)
    if solution.d < d:
        return None

    # The copy predicts the average's fitted values by its scores times their covariances with them.
    covariances = (Z.take(solution.support) @ solution.loadings).T @ fitted / n
    scores = held_out @ np.linalg.pinv(covariances) / np.where(Z.factors > 0, Z.factors, np.inf)[:, None]
    predicts = bool(evidence[0] > constants.SIGNAL_ERRORS)
    return solution, Tuning(AVERAGE, [curve], tau, best, d, path, scores, predicts)


def _evidence(design: Method, predictions: Array, targets: Array) -> Array:
    """For each direction, the z-score with which its held-out predictions add to those of the earlier ones."""
    Q, R = np.linalg.qr(predictions)
    earlier = Q @ np.triu(Q.T @ targets, 1)
    products = Q * np.sign(R.diagonal()) * (targets - earlier)
    return np.array([self_normalised(design, column) for column in products.T])


def _copying_problem(
    problem: Problem, Z: Standardized, candidates: Indices, A: Array, fitted: Array, tau: float
) -> Problem:
    part = Z.subset(candidates)
    F = part.covariance_with(fitted) + tau * A[candidates]
    S = part.gram(np.arange(len(candidates))) + tau * np.eye(len(candidates))
    groups = None if problem.groups is None else np.unique(problem.groups[candidates], return_inverse=True)[1]
    forced = candidates.searchsorted(problem.always_include)
    return Problem(LowRank(F), Explicit(S), A.shape[1], None, groups, forced)


def _follow(
    solver: Solver, copying: Problem, tau: float, error: float, variance: float, kind: ResponseKind
) -> tuple[Curve, list[Solution]]:
    """Grow the copy until its risk plus price has turned."""
    grid = _sizes(copying.min_s, min(copying.n_units, copying.min_s + constants.MAX_STEPS))
    path, losses = [], []
    for s, copy in zip(grid, solver.path(copying, grid), strict=False):
        path.append(copy)
        losses.append(
            _risk((error - copy.objective) / variance, kind, copying.d) + constants.PRICE * np.log(s)
        )
        if s >= 1.2 * grid[losses.index(min(losses))] + 3:
            break
    sizes = np.array([len(copy.support) for copy in path])
    return Curve(tau, grid, sizes, np.ones(len(path), dtype=bool), np.reshape(losses, (-1, 1, 1))), path


def _sizes(least: int, most: int) -> list[int]:
    """Every small size, and then steps of a tenth, since the price is on log s."""
    sizes = [least]
    while sizes[-1] < most:
        sizes.append(min(sizes[-1] + max(sizes[-1] // 10, 1), most))
    return sizes


def _candidates(problem: Problem, A: Array) -> Indices:
    """The variables with the largest coefficients and the forced ones, with the rest of their groups."""
    norms = np.vecdot(A, A)
    largest = np.argsort(-norms)[: min(CANDIDATES, np.count_nonzero(norms))]
    return problem.variables_of(problem.units_of(np.union1d(largest, problem.always_include)))


def _risk(unexplained: float, kind: ResponseKind, d: int) -> float:
    """What a user loses at this share of unexplained variance: the RMSE, or the rate of wrong calls or pairs."""
    unexplained = min(max(unexplained, 1e-12), 1)
    if kind == "numbers":
        return unexplained**0.5
    # For calls and pairs, the error of two normal classes.
    risk = unexplained**0.5 if kind == "several" else ndtr(-np.sqrt(1 / unexplained - 1))
    return float(np.sqrt(d) * risk)  # each direction is another way to err, though not an independent one
