"""What the forward model explains: the normal scores of y, with the samples' weights and covariates."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from sparsegev.linalg.arrays import Array, Indices
from sparsegev.linalg.eigen import whitener
from sparsegev.linalg.standardized import Standardized

LEAST_BLUR = 1e-4
"""Keeps the fitted variance above zero when y has no noise. Ranks are no more exact than this anyway."""


@dataclass(frozen=True, eq=False)
class Variables:
    """Some of the problem's variables: their indices, their s x n values, and their weighted covariance."""

    index: Indices
    x: Array
    covariance: Array
    whitener: Array


@dataclass(frozen=True, eq=False)
class Outcome:
    """The samples as the forward model sees them. Those of weight zero are left out.

    Attributes
    ----------
    Z : Standardized
    rows : ndarray or slice
        The rows of Z that are used.
    y, z, blur : ndarray
        The response, and the two results of `normal_scores`.
    weights : ndarray
        They add up to the effective number of samples.
    linear : ndarray
        k x n: a row of ones, then the covariates.
    """

    Z: Standardized
    rows: Indices | slice
    y: Array
    z: Array
    blur: Array
    weights: Array
    linear: Array

    @classmethod
    def of(cls, Z: Standardized, y: Array, effective_n: float) -> "Outcome":
        """The weights and covariates are those of Z."""
        rows = slice(None) if Z.factors.all() else np.flatnonzero(Z.factors)
        factors = Z.factors[rows]
        weights = factors**2 * (effective_n / len(y))
        return cls(Z, rows, y[rows], *normal_scores(y[rows], weights), weights, Z.basis[rows].T / factors)

    def read(self, index: Indices) -> Array:
        """These variables' centred and scaled values, one variable a row, with the covariates left in."""
        return np.ascontiguousarray(self.Z.plain.take(index)[self.rows].T)

    @cached_property
    def n(self) -> float:
        """The effective number of samples."""
        return float(self.weights.sum())

    def variables(self, index: Indices, x: Array) -> Variables:
        """The variables with these values."""
        covariance = (x * self.weights) @ x.T / self.n
        return Variables(index, x, covariance, whitener(covariance) if len(x) else covariance)

    def white(self, rows: Array) -> Array:
        """Uncorrelated combinations of the rows, with mean 0 and variance 1. Each uses only the rows up to it."""
        if not len(rows):
            return rows
        rows = rows - (rows @ self.weights / self.n)[:, None]
        return whitener((rows * self.weights) @ rows.T / self.n + 1e-8 * np.eye(len(rows))).T @ rows

    def residuals(self, rows: Array, regressors: Array) -> Array:
        """The rows, less their regressions on these other rows and on the covariates."""
        regressors = np.vstack([self.linear, regressors])
        weighted = regressors * self.weights
        T = whitener(weighted @ regressors.T)
        fitted = (rows @ weighted.T @ T @ T.T) @ regressors
        return np.subtract(rows, fitted, out=fitted)


def normal_scores(y: Array, weights: Array) -> tuple[Array, Array]:
    """The mean and the variance of a standard normal, within the range of quantiles that each y occupies.

    Ties occupy a wide range. The model adds that variance, their blur, to their squared errors, as if they
    had been broken at random. Otherwise it could gain without limit by giving a run of ties no variance.
    """
    codes = np.unique(y, return_inverse=True)[1]
    shares = np.bincount(codes, weights) / weights.sum()
    edges = ndtri(np.clip(np.concatenate([[0], shares.cumsum()]), 1e-15, 1 - 1e-15))
    density = np.exp(-edges * edges / 2) / np.sqrt(2 * np.pi)
    # A mean lies within its range. The clip matters where a tiny weight leaves the quotient no digits.
    mean = np.clip(-np.diff(density) / shares, edges[:-1], edges[1:])
    variance = 1 - np.diff(edges * density) / shares - mean * mean
    return mean[codes], np.clip(variance, LEAST_BLUR, 1)[codes]
