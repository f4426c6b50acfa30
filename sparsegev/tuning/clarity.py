"""Whether a fit by the criterion is so plainly complete that folds could not improve on it."""

from statistics import median

import numpy as np
from scipy.special import chdtri

from sparsegev.core.solution import Solution
from sparsegev.linalg.eigen import COLLINEAR, whitener
from sparsegev.methods.base import Method
from sparsegev.methods.chance import price
from sparsegev.tuning import constants


def is_clear(design: Method, solution: Solution) -> bool:
    """The chosen variables stand far above their price, and the others look like noise."""
    problem, support, n = design.problem, solution.support, design.columns.effective_n
    assert problem.M.factor is not None
    # Each direction's function of y, scaled so that the chosen variables leave it a variance of 1.
    functions = problem.M.factor[support].T @ solution.loadings
    spread = solution.eigenvalues * np.maximum(1 - solution.eigenvalues, COLLINEAR)
    F = problem.M.factor @ (functions / np.sqrt(np.maximum(spread, COLLINEAR**2)))

    T = whitener(problem.Sigma.block(support))
    G, degrees = T.T @ F[support], n - len(support)
    coefficients = T @ G
    gains = degrees * np.log1p(np.vecdot(coefficients, coefficients) / np.maximum(np.vecdot(T, T), COLLINEAR))
    gains = np.delete(gains, support.searchsorted(problem.always_include)).tolist()
    cost = float(price(design, solution.d))
    if gains and median(gains) < cost * (constants.CLEAR + (constants.CAUTION * cost / n) ** 2):
        return False

    H = problem.Sigma.columns(support) @ T
    partial, pivots = F - H @ G, 1 - np.vecdot(H, H)
    threshold = chdtri(solution.d, constants.LEFTOVER_LEVEL)
    significant = (pivots > COLLINEAR) & (degrees * np.vecdot(partial, partial) > threshold * pivots)
    expected = constants.LEFTOVER_LEVEL * problem.p
    return bool(significant.sum() <= expected + 1 + constants.LEFTOVER_ERRORS * np.sqrt(expected))
