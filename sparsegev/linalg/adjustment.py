"""Sample weights and covariates, as one linear map on the rows of a table."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sparsegev.linalg.arrays import Array, Indices, Matrix, take_columns
from sparsegev.linalg.eigen import COLLINEAR, whitener


@dataclass(frozen=True, eq=False)
class Adjustment:
    """Takes a column's weighted regression on the covariates out of it, and scales its rows by `factors`.

    Plain sums of products of adjusted columns are then weighted partial covariances.

    Attributes
    ----------
    weights : ndarray
        The samples' weights, with mean 1.
    regressors : ndarray
        n x k: a column of ones, then the covariates, centred and orthonormal under the weights.
    covariates : ndarray
        Their columns in X.
    centre, rotation : ndarray
        The regressors after the first are (X[:, covariates] - centre) @ rotation.
    """

    weights: Array
    regressors: Array
    covariates: Indices
    centre: Array
    rotation: Array

    @classmethod
    def of(cls, X: Matrix, weights: Array | None, covariates: Indices) -> "Adjustment":
        """Covariates that are constant, or that follow from the others, add no regressor."""
        n = X.shape[0]
        weights, values = _with_mean_one(weights, n), take_columns(X, covariates)
        first = values[weights.argmax()].copy()
        values -= first  # which makes a constant exactly zero, and loses no digits to a large mean
        shift = weights @ values / n
        values -= shift
        rotation = whitener((values.T * weights) @ values / n) if len(covariates) else np.zeros((0, 0))
        regressors = np.column_stack([np.ones(n), values @ rotation])
        return cls(weights, regressors, covariates, first + shift, rotation)

    def on(self, X: Matrix, weights: Array | None) -> "Adjustment":
        """The same regressors, evaluated on other samples."""
        n = X.shape[0]
        values = (take_columns(X, self.covariates) - self.centre) @ self.rotation
        return replace(
            self, weights=_with_mean_one(weights, n), regressors=np.column_stack([np.ones(n), values])
        )

    @cached_property
    def is_weighted(self) -> bool:
        return bool((self.weights != 1).any())

    @cached_property
    def factors(self) -> Array:
        """The square roots of the weights."""
        return np.sqrt(self.weights)

    @cached_property
    def basis(self) -> Array:
        """The n x k matrix Q to which adjusted columns are orthogonal, with Q'Q / n = I."""
        return self.factors[:, None] * self.regressors

    def coefficients(self, V: Array) -> Array:
        """The k x r coefficients of the regression of the n x r array V. The first row is its mean."""
        return (self.regressors.T * self.weights) @ V / len(V)

    def residuals(self, V: Array, coefficients: Array | None = None) -> Array:
        """V less its regression, with unscaled rows. Held-out samples use the training `coefficients`."""
        return V - self.regressors @ (self.coefficients(V) if coefficients is None else coefficients)

    def __call__(self, V: Array, coefficients: Array | None = None) -> Array:
        """The n x r array V, adjusted."""
        return self.factors[:, None] * self.residuals(V, coefficients)


@dataclass(frozen=True, eq=False)
class AdjustedFunctions:
    """Adjusts functions of y, and makes them orthonormal again. Those that the covariates explain drop out."""

    coefficients: Array
    rotation: Array

    @classmethod
    def of(cls, adjustment: Adjustment, V: Array, *, orthonormalize: bool) -> "AdjustedFunctions":
        """Learn the map from the training values V, whose columns have variances near 1."""
        coefficients = adjustment.coefficients(V)
        if not orthonormalize:
            return cls(coefficients, np.eye(V.shape[1]))
        adjusted = adjustment(V, coefficients)
        values, vectors = np.linalg.eigh(adjusted.T @ adjusted / len(V))
        kept = values > COLLINEAR
        rotation = vectors[:, kept] / np.sqrt(values[kept])
        # The symmetric root changes each function least, and not at all if they are orthonormal already.
        return cls(coefficients, rotation @ vectors.T if kept.all() else rotation)

    def __call__(self, adjustment: Adjustment, V: Array) -> Array:
        return adjustment(V, self.coefficients) @ self.rotation


def _with_mean_one(weights: Array | None, n: int) -> Array:
    if weights is None:
        return np.ones(n)
    return weights / weights.mean() if weights.any() else weights
