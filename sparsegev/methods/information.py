"""The penalised likelihood by which SIR and LDA choose s and d without folds."""

import numpy as np
from scipy.special import chdtri

from sparsegev.core.solution import Solution
from sparsegev.linalg.arrays import Array
from sparsegev.methods.base import Method
from sparsegev.methods.chance import ALPHA

ALPHA_AFTER_WEAK = 0.15
WEAK = 2.5  # a variable is weak if it gains less than this many times its price


class Information:
    """-n sum log(1 - lambda_k) plus prices, for a solution's first 1, 2, ..., d directions. No direction scores 0.

    A variable's price is the chi-square quantile that the best of all the noise variables passes with chance
    `ALPHA`. Where one variable is weak, others are likely to be, so along a path the next is cheaper. Each
    direction also pays for its function of y.
    """

    def __init__(self, design: Method) -> None:
        problem = design.problem
        self.groups, self.n = problem.groups, max(design.columns.effective_n, 1)
        self.r = design.columns.covariances.shape[1]
        self.d = np.arange(1, problem.d + 1)
        candidates = design.data.p if problem.groups is None else problem.n_units
        self.tail = ALPHA / candidates
        self.price = chdtri(self.d, self.tail)
        self.saving = self.price - chdtri(self.d, ALPHA_AFTER_WEAK / candidates)
        self.direction_price = np.cumsum(self.r - self.d) * np.log(self.n) / 2
        self.seen: dict[tuple[int, int], tuple[Array, Array]] = {}  # (s, d) -> deviance, and savings so far

    def __call__(self, solution: Solution) -> Array:
        s, d = len(solution.support), solution.d
        bartlett = max(self.n - 1 - (s + self.r + 1) / 2, 1)
        deviance = bartlett * np.log(np.maximum(1 - solution.eigenvalues, 1e-10)).cumsum()
        if self.groups is not None:
            sizes = np.unique(self.groups[solution.support], return_counts=True)[1]
            return (
                deviance
                + chdtri(np.outer(sizes, self.d[:d]), self.tail).sum(axis=0)
                + self.direction_price[:d]
            )

        saved, price = np.zeros(d), self.price[:d]
        if (last := self.seen.get((s - 1, d))) and (before := self.seen.get((s - 2, d))):
            saved = last[1] + self.saving[:d] * (before[0] - last[0] < WEAK * price)
        self.seen[s, d] = deviance, saved
        return deviance + s * price - saved + self.direction_price[:d]
