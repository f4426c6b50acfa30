"""What the best of many noise variables achieves, which a chosen variable has to beat."""

import numpy as np
from scipy.special import betainccinv, chdtri

from sparsegev.core.solution import Solution
from sparsegev.linalg.arrays import Array
from sparsegev.methods.base import Method

ALPHA = 0.02
"""The chance, roughly, that a variable that is only noise pays its price."""


def price(design: Method, degrees: Array | int) -> Array:
    """The chi-square quantile that the best of all the noise variables, or groups, passes with chance ALPHA."""
    candidates = design.data.p if design.problem.groups is None else len(set(design.settings.groups))
    return chdtri(degrees, ALPHA / candidates)


def variable_costs(design: Method, solution: Solution) -> Array:
    """The s x d prices of the chosen variables with 1, 2, ..., d directions. A group's members share its price."""
    groups = design.problem.groups
    sizes = (
        np.ones(len(solution.support)) if groups is None else np.bincount(groups)[groups[solution.support]]
    )
    distinct, place = np.unique(sizes, return_inverse=True)
    return price(design, np.outer(distinct, np.arange(1, solution.d + 1)))[place] / sizes[:, None]


def chance_r2(n: float, candidates: float, r: int = 1) -> float:
    """The R^2 on r regressors that the best of so many unrelated variables passes with chance ALPHA."""
    if n <= r + 1:
        return np.inf
    # Under independence, R^2 is Beta(r / 2, (n - r - 1) / 2).
    return float(betainccinv(r / 2, (n - r - 1) / 2, ALPHA / max(candidates, 1)))
