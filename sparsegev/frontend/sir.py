"""Sliced inverse regression: M is the covariance of E[X | y], and Sigma that of X."""

from collections.abc import Callable

import numpy as np
from scipy.special import betaincc, chdtri

from sparsegev.core.problem import Problem, Samples
from sparsegev.core.solution import Solution
from sparsegev.frontend.columns import choose_columns
from sparsegev.frontend.data import Data
from sparsegev.frontend.design import Design
from sparsegev.frontend.response import Response
from sparsegev.linalg.arrays import Array
from sparsegev.linalg.dcor import marginal_distance_correlations
from sparsegev.linalg.operators import Covariance, LowRank
from sparsegev.linalg.standardized import Standardized

ALPHA = 0.03
"""The chance, roughly, that the criterion admits a variable that is only noise."""


class SIRDesign(Design):
    """M = FF' with F = Z'Phi / n, where Phi is an orthonormal basis of functions of y."""

    response: Response

    def pose(self, strict: bool) -> None:
        self.response, Phi = Response.fit(self.data.y, self.settings)
        self.settings = self.response.pin(self.settings)
        self.columns = columns = choose_columns(self.data, self.settings, Phi, self._relevance, strict=strict)
        F, Z = columns.covariances, columns.Z
        self.problem = Problem(
            LowRank(F), Covariance(Z), min(F.shape), None, columns.groups, columns.forced, Samples(Z, Phi)
        )

    def _relevance(self, Z: Standardized) -> Array:
        categorical = self.response.categorical
        y = np.asarray(self.data.y, dtype=None if categorical else float)
        return marginal_distance_correlations(Z, y, categorical=categorical)

    def default_tuning(self) -> str:
        return "cv" if self.scarce else "criterion"

    def shrinkages(self) -> tuple[float, ...]:
        return (0.0, 0.1, 0.5, 2.0) if self.scarce else (0.0,)

    def validator(self, held_out: Data) -> Callable[[Solution], Array]:
        assert held_out.y is not None
        Phi, F = self.response(held_out.y), self.columns.covariances

        def losses(solution: Solution) -> Array:
            # Training predicts Phi by (ZB)G with G = B'F, whose rows are orthogonal with squared norms lambda.
            scores, G = self.scores(solution, held_out), solution.loadings.T @ F[solution.support]
            return np.cumsum(np.vecdot(scores, scores * solution.eigenvalues - 2 * Phi @ G.T, axis=0)) / len(
                Phi
            )

        return losses

    def information(self) -> Callable[[Solution], Array]:
        """A function that gives the penalised likelihood of a solution's first 1, 2, ..., d directions.

        Each variable pays the chi-square quantile that the best of all the noise variables would pass with
        chance `ALPHA`, and each direction pays for its function of y. Having no direction scores zero.
        """
        problem, n, r = self.problem, self.data.n, self.columns.covariances.shape[1]
        d = np.arange(1, problem.d + 1)
        tail = ALPHA / (self.data.p if problem.groups is None else problem.n_units)
        variable_cost = chdtri(d, tail)
        direction_cost = np.cumsum(r - d) * np.log(n) / 2

        def losses(solution: Solution) -> Array:
            s, k = len(solution.support), solution.d
            if problem.groups is None:
                cost = s * variable_cost[:k]
            else:
                sizes = np.unique(problem.groups[solution.support], return_counts=True)[1]
                cost = chdtri(np.outer(sizes, d[:k]), tail).sum(axis=0)
            unexplained = np.maximum(1 - solution.eigenvalues, 1e-10)
            bartlett = max(n - 1 - (s + r + 1) / 2, 1)
            return bartlett * np.log(unexplained).cumsum() + cost + direction_cost[:k]

        return losses

    def has_signal(self, solution: Solution) -> bool:
        n, r = self.data.n, self.columns.covariances.shape[1]
        if n <= r + 1:
            return False
        # Under no signal, one variable's R^2 on Phi is Beta(r / 2, (n - r - 1) / 2).
        best = min(self.problem.M.diagonal().max(), 1)
        if self.data.p * betaincc(r / 2, (n - r - 1) / 2, best) < ALPHA:
            return True
        return bool(4 * len(solution.support) < n and self.information()(solution).min() < 0)
