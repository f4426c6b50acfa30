"""What the best of many noise variables achieves, which a chosen variable has to beat."""

import numpy as np
from scipy.special import betaincc, chdtri

from sparsegev.core.solution import Solution
from sparsegev.frontend.design import Design
from sparsegev.frontend.sir import ALPHA
from sparsegev.linalg.arrays import Array


def variable_costs(design: Design, solution: Solution) -> Array:
    """The s x d prices of the chosen variables, in deviance, when the first 1, 2, ..., d directions are used.

    A variable, or a group between its members, pays the chi-square quantile that noise passes with chance ALPHA.
    """
    groups, sizes = design.problem.groups, np.ones(len(solution.support))
    candidates = design.data.p if groups is None else len(set(design.settings.groups))
    if groups is not None:
        sizes = np.bincount(groups)[groups[solution.support]]
    distinct, place = np.unique(sizes, return_inverse=True)
    quantiles = chdtri(np.outer(distinct, np.arange(1, solution.d + 1)), ALPHA / candidates)
    return quantiles[place] / sizes[:, None]


def is_correlated(correlations: Array, n: int, candidates: float, r: int = 1) -> bool:
    """Whether the largest of these correlations, each with r regressors, beats the best of so many by chance."""
    if n <= r + 1 or not candidates:
        return False
    # Under independence, R^2 is Beta(r / 2, (n - r - 1) / 2).
    best = min(np.max(correlations**2, initial=0), 1)
    return bool(candidates * betaincc(r / 2, (n - r - 1) / 2, best) < ALPHA)
