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
from sparsegev.linalg.eigen import eigh
from sparsegev.linalg.operators import Explicit, LowRank
from sparsegev.methods.base import Method
from sparsegev.tuning import constants
from sparsegev.tuning.average import Average
from sparsegev.tuning.curves import AVERAGE, Curve, Tuning

CANDIDATES = 300  # the average's largest rows; the rest hardly ever enter the copy


def distil(
    design: Method, solver: Solver, problem: Problem, average: Average, Y: Array, *, choose_d: bool
) -> tuple[Solution, Tuning] | None:
    """The copy with the least risk plus price, or None if the average has fewer directions than are needed."""
    assert design.response is not None
    Z, n, classes = design.columns.Z, len(Y), design.response.categorical
    fitted = Z @ average.coefficients
    values, axes = eigh(fitted.T @ fitted / n)
    rank = int(np.sum(values > 1e-12))
    # Self-normalised, so that a few extreme samples cannot make a direction look real.
    products = (average.held_out @ axes) * (Y @ axes)
    evidence = products.sum(axis=0) / np.maximum(np.linalg.norm(products, axis=0), 1e-300)
    evidence *= (
        np.sqrt(design.columns.effective_n / np.count_nonzero(Z.factors))
        if design.data.batches is not None
        else 1
    )
    d = problem.d
    if choose_d:
        d = min(d, int(np.flatnonzero(evidence[:rank] > constants.DIRECTION_ERRORS).max(initial=0)) + 1)
    if rank < d:
        return None
    axes = axes[:, :d]
    A, fitted, held_out = average.coefficients @ axes, fitted @ axes, average.held_out @ axes

    tau, candidates = constants.COPY_SHRINKAGE * average.shrinkage, _candidates(problem, A)
    part = Z.subset(candidates)
    groups = None if problem.groups is None else np.unique(problem.groups[candidates], return_inverse=True)[1]
    F = part.covariance_with(fitted) + tau * A[candidates]
    S = part.gram(np.arange(len(candidates))) + tau * np.eye(len(candidates))
    copying = Problem(
        LowRank(F), Explicit(S), d, None, groups, candidates.searchsorted(problem.always_include)
    )

    variance = np.sum(Y * Y) / n
    error = np.sum((Y - held_out @ axes.T) ** 2) / n + np.sum(values[:d]) + tau * np.sum(A * A)
    grid = _sizes(copying.min_s, min(copying.n_units, copying.min_s + constants.MAX_STEPS))
    path, losses = [], []
    for s, copy in zip(grid, solver.path(copying, grid), strict=False):
        path.append(replace(copy, p=problem.p, support=candidates[copy.support]))
        losses.append(_risk((error - copy.objective) / variance, classes, d) + constants.PRICE * np.log(s))
        best = losses.index(min(losses))
        if s >= 1.2 * grid[best] + 3:
            break
    solution = Solution.in_span(replace(problem, d=d), path[best].support, path[best].loadings)
    if solution.d < d:
        return None

    # The copy predicts the average's fitted values by its scores times their covariances with them.
    covariances = (Z.take(solution.support) @ solution.loadings).T @ fitted / n
    sizes = np.array([len(copy.support) for copy in path])
    curve = Curve(tau, grid, sizes, np.ones(len(path), dtype=bool), np.reshape(losses, (-1, 1, 1)))
    scores = held_out @ np.linalg.pinv(covariances) / np.where(Z.factors > 0, Z.factors, np.inf)[:, None]
    return solution, Tuning(
        AVERAGE, [curve], tau, best, d, path, scores, bool(evidence[0] > constants.SIGNAL_ERRORS)
    )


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


def _risk(unexplained: float, classes: bool, d: int) -> float:
    """What a user loses at this share of unexplained variance: the error rate for classes, or else the RMSE."""
    unexplained = min(max(unexplained, 1e-12), 1)
    if not classes:
        return unexplained**0.5
    # The error of two normal classes. More directions give more ways to err, though not independent ones.
    return float(np.sqrt(d) * ndtr(-np.sqrt(1 / unexplained - 1)))
