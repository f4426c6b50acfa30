"""The tuning of the R package LassoSIR: the pseudo-responses are made once, and each is cross-validated alone."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from sparsegev import COLLINEAR, Array, Indices, Operator, Problem
from sparsegev_solvers.penalized.continuation import descending
from sparsegev_solvers.penalized.quadratic import BlockQuadratic

FOLDS = 10
RATIO, WIDE_DEPTH = 0.91, 0.01  # as glmnet's grids
PATIENCE = 7  # penalties past the best one, at which it has halved: the error has only shorter bumps


def least_error_penalties(problem: Problem, responses: Array, ceilings: list[float]) -> list[float]:
    """For each column v of `responses`, the penalty whose lasso predicts Phi v best in held-out samples."""
    samples = problem.samples
    assert samples is not None
    # Dealing the samples out by their norms makes folds that do not depend on the order of the rows.
    labels = samples.Z.row_norms().argsort(kind="stable").argsort() % FOLDS
    folds = [_Fold(problem, labels != label) for label in np.unique(labels)]
    penalties = []
    for y, ceiling in zip((samples.Phi @ responses).T, ceilings, strict=True):
        grid, errors = descending(problem, ceiling, RATIO, WIDE_DEPTH), []
        for by_fold in zip(*(fold.errors(y[:, None], grid) for fold in folds), strict=True):
            errors.append(sum(by_fold))
            if len(errors) - 1 - np.argmin(errors) >= PATIENCE:
                break
        penalties.append(float(grid[np.argmin(errors)]))
    return penalties


class _Fold(Operator):
    """Sigma on the training samples of one fold, and the lasso on them. Z is neither copied nor scaled again."""

    def __init__(self, problem: Problem, training: Array) -> None:
        assert problem.samples is not None
        self.Z, self.size, self.training = problem.samples.Z, problem.p, training
        self._diagonal, self._Q = problem.Sigma.diagonal(), self.Z.basis
        self._regression = np.linalg.pinv(self._Q * training[:, None], rtol=COLLINEAR)
        self.quadratic = BlockQuadratic(replace(problem, Sigma=self, rough=True))

    def errors(self, y: Array, grid: Array) -> Iterator[float]:
        """The held-out sum of squared errors of the lasso of y, at each penalty."""
        quadratic = self.quadratic
        U, beta = quadratic.unit[:, None] * self._covariances(y), np.zeros((0, 1))
        for penalty in grid:
            beta = quadratic.padded(quadratic.minimise(U, penalty, beta)[0])
            used = np.flatnonzero(beta)
            rows = quadratic.rows[used]
            residuals = self._adjusted(y - self.Z.take(rows) @ (quadratic.unit[rows, None] * beta[used]))
            yield float(np.sum(residuals[~self.training] ** 2))

    def diagonal(self) -> Array:
        """That of all the samples: it only sets the units of the penalty."""
        return self._diagonal

    def columns(self, index: Indices) -> Array:
        columns = self._covariances(self.Z.take(index))
        columns[index, np.arange(len(index))] += self._diagonal[index] - 1  # the shrinkage, if any
        return columns

    def product(self, B: Array) -> Array:
        return self._covariances(self.Z @ B) + (self._diagonal - 1)[:, None] * B

    def _adjusted(self, V: Array) -> Array:
        """V less its regression, in the training samples, on the intercept and the covariates."""
        return V - self._Q @ (self._regression @ V)

    def _covariances(self, V: Array) -> Array:
        return self.Z.covariance_with(self._adjusted(V) * self.training[:, None]) / self.training.mean()
