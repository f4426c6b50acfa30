"""A data matrix, centred and scaled in effect but never copied."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import iadd

import numpy as np

from sparsegev.linalg.adjustment import Adjustment
from sparsegev.linalg.arrays import (
    CHUNK,
    Array,
    Indices,
    Matrix,
    chunks,
    gather_size,
    in_memory,
    is_sparse,
    row_parts,
    take_columns,
)
from sparsegev.linalg.eigen import whitener
from sparsegev.linalg.moments import Moments, measure, require_finite
from sparsegev.linalg.passes import left_product, product_and_magnitudes, residual_squares, right_product

RANK_LIMIT = 2000  # a rank above this is too slow to compute, and is taken to be full


@dataclass(frozen=True, eq=False)
class Standardized:
    """An n x p matrix Z whose columns are those of X, centred and with Z'Z / n = 1 on the diagonal.

    Without weights or covariates, Z = (X[:, columns] - mean) / scale. With them, each column is also adjusted
    (see `Adjustment`), so Z'Z / n holds weighted partial correlations. Indices given to the methods count the
    columns of Z.

    Attributes
    ----------
    X : array, memory map or sparse array
    columns : ndarray
        The columns of X that Z stands for.
    mean, scale : ndarray
        Their weighted means, and the standard deviations that the covariates leave them.
    origin : ndarray
        Their places in the user's table, which outlast a copy of part of X.
    adjustment : Adjustment or None
        None without weights and covariates.
    slopes : ndarray or None
        (k - 1) x p: each column's coefficients on the adjustment's covariates. None if there are none.
    """

    X: Matrix
    columns: Indices
    mean: Array
    scale: Array
    origin: Indices
    adjustment: Adjustment | None = None
    slopes: Array | None = None

    @property
    def shape(self) -> tuple[int, int]:
        return self.X.shape[0], len(self.columns)

    @property
    def factors(self) -> Array:
        """What each row was multiplied by: the square root of its weight over the mean weight."""
        return np.ones(self.shape[0]) if self.adjustment is None else self.adjustment.factors

    @property
    def basis(self) -> Array:
        """The n x k matrix Q of what was taken out, the intercept first: Q'Z = 0 and Q'Q / n = I."""
        return np.ones((self.shape[0], 1)) if self.adjustment is None else self.adjustment.basis

    @property
    def plain(self) -> "Standardized":
        """(X[:, columns] - mean) / scale, with unscaled rows and the covariates left in."""
        return Standardized(self.X, self.columns, self.mean, self.scale, self.origin)

    @property
    def plain_variance(self) -> Array:
        """The weighted variance of each column of `plain`, which is 1 without covariates."""
        if self.slopes is None:
            return np.ones(len(self.columns))
        return 1 + np.sum((self.slopes / self.scale) ** 2, axis=0)

    def on(self, X: Matrix, weights: Array | None = None) -> "Standardized":
        """Other samples of the user's table, standardised with these means, slopes and scales."""
        adjustment = self.adjustment and self.adjustment.on(X, weights)
        return Standardized(X, self.origin, self.mean, self.scale, self.origin, adjustment, self.slopes)

    def subset(self, keep: Indices) -> "Standardized":
        """Z[:, keep], for sorted indices. A narrow subset is copied, so that later products skip the rest of X."""
        X, columns = self.X, self.columns[keep]
        if is_sparse(X):
            X, columns = X[:, columns], np.arange(len(keep))
        elif 8 * len(keep) <= X.shape[1] and (in_memory(X) or len(keep) * X.shape[0] <= gather_size(X)):
            X, columns = take_columns(X, columns), np.arange(len(keep))
        slopes = None if self.slopes is None else self.slopes[:, keep]
        return Standardized(
            X, columns, self.mean[keep], self.scale[keep], self.origin[keep], self.adjustment, slopes
        )

    def take(self, index: Indices, rows: slice = slice(None)) -> Array:
        """Z[rows, index], dense."""
        return self._scaled(self.residuals(index, rows), rows)

    def residuals(self, index: Indices, rows: slice = slice(None)) -> Array:
        """Z[rows, index] before its rows are multiplied by `factors`."""
        part = self._centred(index, rows)
        part /= self.scale[index]
        return part

    def _centred(self, index: Indices, rows: slice) -> Array:
        part = take_columns(self.X, self.columns[index], rows)
        part -= self.mean[index]
        if self.slopes is not None:
            part -= (self.slopes[:, index].T @ self._regressors[rows, 1:].T).T  # by column, as `part` is
        return part

    @property
    def _regressors(self) -> Array:
        return np.ones((self.shape[0], 1)) if self.adjustment is None else self.adjustment.regressors

    @property
    def _coefficients(self) -> Array:
        """`residuals` takes `_regressors @ _coefficients` from X."""
        return self.mean[None] if self.slopes is None else np.vstack([self.mean, self.slopes])

    def dense(self) -> Array:
        """All of Z, as an n x p array."""
        return self.take(np.arange(self.shape[1]))

    def gram(self, index: Indices) -> Array:
        """Z[:, index]' Z[:, index] / n."""
        n = self.shape[0]
        parts = (self._scaled(self._centred(index, rows), rows) for rows in row_parts(self.X, len(index)))
        total = reduce(iadd, (part.T @ part for part in parts))
        total /= n * np.outer(self.scale[index], self.scale[index])
        return total

    def covariance_with(self, V: Array) -> Array:
        """Z'V / n for an n x k array V, in one pass over X."""
        V = self._scaled(V)
        return self._covariances(V, left_product(self.X, V))

    def covariance_and_magnitudes(self, V: Array, U: Array) -> tuple[Array, Array]:
        """Z'V / n and |plain|'U / n, with the absolute value taken entry by entry, in one pass over X."""
        V, centre = self._scaled(V), self._in_columns_of_x(self.mean)
        product, magnitudes = product_and_magnitudes(self.X, V, U, centre)
        return self._covariances(V, product), (_only(magnitudes, self.columns) / (len(U) * self.scale)).T

    def _scaled(self, V: Array, rows: slice = slice(None)) -> Array:
        if self.adjustment is None or not self.adjustment.is_weighted:
            return V
        return self.adjustment.factors[rows, None] * V

    def _covariances(self, V: Array, product: Array) -> Array:
        """The covariances of `residuals` with V, from V'X."""
        product = _only(product, self.columns)
        product -= np.dot(V.T @ self._regressors, self._coefficients)
        product /= len(V) * self.scale
        return product.T

    def __matmul__(self, B: Array) -> Array:
        """ZB for a p x k array B. Only the columns that B uses are read when they are few."""
        used = np.flatnonzero(B.any(axis=1))
        if 8 * len(used) <= self.X.shape[1]:
            parts = [self.take(used, rows) @ B[used] for rows in row_parts(self.X, len(used))]
            return parts[0] if len(parts) == 1 else np.concatenate(parts)
        B = B / self.scale[:, None]
        return self._scaled(
            right_product(self.X, self._in_columns_of_x(B)) - np.dot(self._regressors, self._coefficients @ B)
        )

    def rank(self, enough: int) -> int:
        """The rank of Z, or a lower bound on it that is at least `enough`."""
        n, p = self.shape
        most = min(np.count_nonzero(self.factors) - self._regressors.shape[1], p)
        if most > RANK_LIMIT and enough > RANK_LIMIT:
            return int(most)
        width = 2 * min(enough, n) + 16
        while True:
            sample = np.linspace(0, p - 1, min(width, p)).astype(np.intp)
            if len(sample) <= n:
                rank = whitener(self.gram(sample)).shape[1]
            else:
                parts = (self.take(sample[part]) for part in chunks(len(sample), CHUNK // n))
                rank = whitener(sum((part @ part.T for part in parts), np.zeros((n, n)))).shape[1]
            if rank >= min(enough, most) or width >= p:
                return rank
            width *= 4

    def row_norms(self) -> Array:
        """Each sample's squared distance from the mean."""
        coefficients, weights = (
            self._in_columns_of_x(self._coefficients.T),
            self._in_columns_of_x(self.scale**-2),
        )
        return residual_squares(self.X, self._regressors, coefficients, weights) * self.factors**2

    def _in_columns_of_x(self, values: Array) -> Array:
        """An array with a row for each column of Z, with rows of zeros added for the other columns of X."""
        if len(self.columns) == self.X.shape[1]:
            return values
        wide = np.zeros((self.X.shape[1], *values.shape[1:]))
        wide[self.columns] = values
        return wide


def standardize(
    X: Matrix, V: Array, names: Sequence[str] | None = None, adjustment: Adjustment | None = None
) -> tuple[Standardized, Array]:
    """Return Z and Z'V / n from one pass over X.

    Z leaves out the columns that are constant, or that the covariates explain wholly. Entries that are not
    finite are an error.
    """
    return from_moments(X, measure(X, [V], names, adjustment), adjustment)


def from_moments(X: Matrix, moments: Moments, adjustment: Adjustment | None) -> tuple[Standardized, Array]:
    """Z and Z'V / n, for a table that has been measured."""
    kept = np.flatnonzero(moments.variance)
    coefficients, scale = _only(moments.coefficients, kept), np.sqrt(moments.variance[kept])
    slopes = coefficients[1:] if len(coefficients) > 1 else None
    Z = Standardized(X, kept, coefficients[0], scale, kept, adjustment, slopes)
    return Z, (_only(moments.covariances, kept) / scale).T


def _only(values: Array, columns: Indices) -> Array:
    """values[:, columns] for sorted, distinct columns, with no copy if they are all of them."""
    return values if len(columns) == values.shape[1] else values.take(columns, axis=1)


def project(
    X: Matrix, columns: Indices, mean: Array, loadings: Array, names: Sequence[str] | None = None
) -> Array:
    """The scores (X[:, columns] - mean) @ loadings. Only those columns are read, and they must be finite."""
    values = take_columns(X, columns)
    if not np.isfinite(values).all():
        require_finite(X, columns, names)
    values -= mean
    return values @ loadings
