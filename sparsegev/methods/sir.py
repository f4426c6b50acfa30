"""Sliced inverse regression: M is the covariance of E[X | y], and Sigma that of X."""

from collections.abc import Callable

import numpy as np

from sparsegev.core.data import Data
from sparsegev.core.problem import Problem, Samples
from sparsegev.core.solution import Solution
from sparsegev.linalg.arrays import Array
from sparsegev.linalg.dcor import marginal_distance_correlations
from sparsegev.linalg.operators import Covariance, LowRank
from sparsegev.linalg.standardized import Standardized
from sparsegev.methods.base import Method
from sparsegev.methods.columns import choose_columns
from sparsegev.methods.information import Information
from sparsegev.methods.response import Response
from sparsegev.methods.signal import is_related


class SIR(Method):
    """M = FF' with F = Z'Phi / n, where Phi is an orthonormal basis of functions of y."""

    response: Response

    def pose(self, strict: bool) -> None:
        self.response, Phi = Response.fit(self.data.y, self.settings, scarce=self.scarce)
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
        return (0.01, 0.1, 0.5, 2.0) if self.has_fewer_samples_than(100) else (0.0,)

    def validator(self, held_out: Data) -> Callable[[Solution], Array]:
        assert held_out.y is not None
        Phi, F = self.response(held_out.y), self.columns.covariances

        def losses(solution: Solution) -> Array:
            # Training predicts Phi by (ZB)G with G = B'F, whose rows are orthogonal with squared norms lambda.
            scores, G = self.scores(solution, held_out), solution.loadings.T @ F[solution.support]
            change = scores * (scores * solution.eigenvalues - 2 * Phi @ G.T)
            return change.sum(axis=0).cumsum() / len(Phi)

        return losses

    def information(self) -> Callable[[Solution], Array]:
        return Information(self)

    def has_signal(self, solution: Solution) -> bool:
        assert self.problem.samples is not None
        return is_related(self, self.problem.samples.Phi, solution)
