"""Principal component analysis."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from sparsegev.core.data import Data
from sparsegev.core.problem import Problem
from sparsegev.core.schema import Schema
from sparsegev.core.solution import Solution
from sparsegev.linalg.arrays import Array, Indices
from sparsegev.linalg.eigen import COLLINEAR
from sparsegev.linalg.operators import Covariance, Identity
from sparsegev.methods.base import Method
from sparsegev.methods.chance import chance_r2, price, variable_costs
from sparsegev.methods.columns import choose_columns
from sparsegev.methods.evidence import independent_parts, normal_scores, tempered_correlations

MAX_AUTOMATIC_D = 5
MAX_TESTED = 200  # the leading variables, which are enough to show that some are correlated


class PCA(Method):
    """Principal component analysis: M is the covariance of X in its own units, and Sigma the identity.

    Explained variance only grows with s and d, so both are chosen by the likelihood of a spiked covariance: one
    with variance lambda_k along each component, and one noise variance in every other direction.

    References
    ----------
    Tipping and Bishop (1999). Probabilistic principal component analysis. JRSS B.

    Vu and Lei (2013). Minimax sparse principal subspace estimation in high dimensions. Annals of Statistics.
    """

    needs_response = False
    assessed_by = "variance"
    permuted = "each variable"
    orthonormal_directions = True
    nested = False
    max_automatic_s = 100

    @classmethod
    def shuffle(cls, values: Array, draw: Callable[[], Indices], schema: Schema | None = None) -> Array:
        moved = np.column_stack([column[draw()] for column in values.T])
        for factor in schema.factors if schema else ():
            moved[:, factor.columns] = values[:, factor.columns][draw()]  # its indicators move together
        return moved

    def pose(self, strict: bool) -> None:
        nothing = np.zeros((self.data.n, 0))
        columns = choose_columns(
            self.data, self.settings, nothing, lambda Z: Z.scale, strict=strict, copies=True
        )
        self._standardized = Z = columns.Z
        self.columns = replace(columns, Z=replace(Z, scale=np.ones(Z.shape[1])))
        M, d = Covariance(self.columns.Z, Z.scale**2), self.settings.n_components
        if d == "auto":  # some direction has to be left for the noise
            d = max(min(MAX_AUTOMATIC_D, self.data.n - 2, M.size - 1), 1)
        d = min(d, self.max_d)
        self.problem = Problem(M, Identity(M.size), d, None, columns.groups, columns.forced)

    @property
    def max_d(self) -> int:
        d = self.settings.n_components
        return 1 if d == 1 else self._standardized.rank(MAX_AUTOMATIC_D + 1 if d == "auto" else d)

    def max_s(self, enough: int) -> int:
        return self.problem.p

    def default_tuning(self) -> str:
        return "criterion"

    def validator(self, held_out: Data) -> Callable[[Solution], Array]:
        def losses(solution: Solution) -> Array:
            variances = np.mean(self.scores(solution, held_out) ** 2, axis=0)
            return self._deviances(solution, variances)

        return losses

    def information(self) -> Callable[[Solution], Array]:
        """The penalised likelihood of the first 1, 2, ..., d components."""
        n, variance = self.columns.effective_n, self.problem.M.diagonal()

        def losses(solution: Solution) -> Array:
            spikes, noise = self._spectrum(solution)
            # A noisier variable gains more by chance, in proportion to the variance that the components leave it.
            residual = variance[solution.support, None] - np.cumsum(solution.loadings**2 * spikes, axis=1)
            costs = variable_costs(self, solution) * np.maximum(residual / noise, 1)
            return (n - 1) * self._deviances(solution, spikes) + costs.sum(axis=0)

        return losses

    def has_signal(self, solution: Solution) -> bool:
        """Whether the chosen variables are correlated. A large variance alone may be a matter of units or of tails."""
        Z, sizes = self._standardized, np.sum(solution.loadings**2, axis=1)
        leading = solution.support[np.argsort(-sizes, kind="stable")[:MAX_TESTED]]
        if self._are_correlated(leading):
            return True
        # One column of large variance can make a component alone, so its best partner is sought among the rest.
        first, closeness = leading[0], np.abs(Z.covariance_with(Z.take(leading[:1]))[:, 0])
        closeness[self._owners == self._owners[first]] = -1
        return self._are_correlated(np.array([first, closeness.argmax()]))

    @cached_property
    def _owners(self) -> Indices:
        """The predictor that each variable belongs to. A text column's indicators are correlated by construction."""
        origin, schema = self.columns.Z.origin, self.raw.schema
        return origin if schema is None else schema.owners(self.data.p)[origin]

    def _are_correlated(self, variables: Indices) -> bool:
        """Whether some pair of them, or all of them together, are more correlated than chance allows."""
        p, owners = self.data.p, self._owners[variables]
        for part in independent_parts(self._standardized.take(variables), self.data.batches):
            n, scores = len(part), normal_scores(part)
            R = tempered_correlations(scores, scores)
            R[owners[:, None] == owners] = 0
            if np.max(R**2) > chance_r2(n, p * (p - 1) / 2):
                return True
            # The likelihood ratio of a spike of variance 1 + excess, against no correlation.
            excess = max(np.linalg.eigvalsh(R)[-1], 0)
            if (n - 1) * (excess - np.log1p(excess)) > len(variables) * price(self, 1):
                return True
        return False

    def summary(self, solution: Solution) -> dict[str, Any]:
        n, variances = self.data.n, np.maximum(solution.eigenvalues, 0)
        return {
            "explained_variance": (variances * n / (n - 1)).tolist(),
            "explained_variance_ratio": (variances / self.columns.variance).tolist(),
        }

    def _spectrum(self, solution: Solution) -> tuple[Array, Array]:
        """The variances of the components, and the noise variance left by the first 1, 2, ..., d of them."""
        total, floor = self.columns.variance, COLLINEAR * self.columns.variance / self._dimension
        others = np.maximum(self._dimension - np.arange(1, solution.d + 1), 1)
        spikes = np.maximum(solution.eigenvalues, floor)
        return spikes, np.maximum((total - spikes.cumsum()) / others, floor)

    def _deviances(self, solution: Solution, variances: Array) -> Array:
        """-2 log likelihood a sample, less that of pure noise, if the scores have these variances."""
        (spikes, noise), p, total = self._spectrum(solution), self._dimension, self.columns.variance
        others = p - np.arange(1, solution.d + 1)
        along = np.cumsum(np.log(spikes * p / total) + variances / spikes - 1)
        across = others * np.log(noise * p / total) + np.cumsum(spikes - variances) / noise
        gains = np.diff(along + np.where(others > 0, across, 0), prepend=0)
        if self.settings.n_components == "auto":
            gains[1:] *= self._is_shared(solution, spikes)[1:]
        return gains.cumsum()

    def _is_shared(self, solution: Solution, spikes: Array) -> Array:
        """Whether each component owes its variance to correlation, and is not just a column noisier than most."""
        ratio = np.maximum(spikes / (self.problem.M.diagonal()[solution.support] @ solution.loadings**2), 1)
        return self.columns.effective_n * (ratio - 1 - np.log(ratio)) > price(self, 1)

    @property
    def _dimension(self) -> int:
        return self.data.p - len(self.columns.constant)
