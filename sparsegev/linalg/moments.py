"""The first pass over a table, which measures every column."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sparsegev.errors import InputError, listing
from sparsegev.linalg.adjustment import Adjustment
from sparsegev.linalg.arrays import Array, Indices, Matrix, column_parts, take_columns
from sparsegev.linalg.eigen import COLLINEAR
from sparsegev.linalg.passes import column_sums, left_product

CANCELLED = 1e-5  # a variance below this share of the mean square has lost five digits to the subtraction


@dataclass(frozen=True, eq=False)
class Moments:
    """Weighted figures for each of the p columns of X.

    Attributes
    ----------
    coefficients : ndarray
        k x p: the mean, then the slopes on the covariates.
    variance : ndarray
        What those leave. It is exactly zero for a column that is constant, or that they explain wholly.
    is_constant : ndarray
    covariances : ndarray
        r x p: the covariances of the adjusted columns with the columns of V.
    largest_share : ndarray
        The share of the column's variance that its farthest cell would hold, at an average weight.
    """

    coefficients: Array
    variance: Array
    is_constant: Array
    covariances: Array
    largest_share: Array


def measure(
    X: Matrix,
    parts: Sequence[Array],
    names: Sequence[str] | None = None,
    adjustment: Adjustment | None = None,
) -> Moments:
    """Measure the columns of X, and their covariances with V, the `parts` side by side, in one pass."""
    n = X.shape[0]
    if adjustment is None:
        weights, regressors = None, np.ones((n, 1))
        left = np.column_stack([regressors, *parts])
    else:
        weights, regressors = adjustment.weights, adjustment.regressors
        left = np.column_stack([adjustment.basis, *parts])
        left *= adjustment.factors[:, None]
    k = regressors.shape[1]
    products, squares, low, high = column_sums(X, left, weights)
    mean_square = squares / n
    if not np.isfinite(mean_square).all():
        require_finite(X, np.flatnonzero(~np.isfinite(mean_square)), names)
        raise InputError("X has values above 1e150, too large to square. Rescale those columns.")
    products /= n
    coefficients = products[:k]
    covariances = products[k:]
    covariances -= np.dot((regressors.T @ left)[:, k:].T / n, coefficients)

    explained = np.einsum("ij,ij->j", coefficients[1:], coefficients[1:])
    variance = mean_square - coefficients[0] ** 2 - explained
    variance[low == high] = explained[low == high] = 0
    doubtful = np.flatnonzero((variance < CANCELLED * mean_square) & (low < high))
    for part in column_parts(X, doubtful):
        index = doubtful[part]
        variance[index], explained[index] = _variances(take_columns(X, index), adjustment)
    rounding = float(np.finfo(X.dtype if X.dtype.kind == "f" else np.float64).eps) ** 2 * mean_square
    is_constant = variance + explained <= rounding
    farthest = np.maximum(high - coefficients[0], coefficients[0] - low)
    largest_share = farthest**2 / np.where(is_constant, np.inf, n * (variance + explained))
    variance[variance <= rounding + COLLINEAR * explained] = 0
    return Moments(coefficients, variance, is_constant, covariances, largest_share)


def _variances(values: Array, adjustment: Adjustment | None) -> tuple[Array, Array | float]:
    """The variance that the covariates leave and the variance that they explain, without cancellation."""
    if adjustment is None:
        return (values - values[0]).var(axis=0), 0.0
    values = values - values[adjustment.weights.argmax()]
    coefficients = adjustment.coefficients(values)
    return np.mean(adjustment(values, coefficients) ** 2, axis=0), np.sum(coefficients[1:] ** 2, axis=0)


def require_all_finite(X: Matrix, names: Sequence[str] | None = None) -> None:
    """Like `require_finite` for every column, in one quick pass."""
    with np.errstate(invalid="ignore", over="ignore"):
        sums = left_product(X, np.ones((X.shape[0], 1)))[0]
    require_finite(X, np.flatnonzero(~np.isfinite(sums)), names)


def require_finite(X: Matrix, columns: Indices, names: Sequence[str] | None = None) -> None:
    """Raise an error that names the rows and columns, if any of these columns holds NaN or infinity."""
    bad_rows, bad_columns = np.zeros(X.shape[0], dtype=bool), []
    for part in column_parts(X, columns):
        bad = ~np.isfinite(take_columns(X, columns[part]))
        bad_rows |= bad.any(axis=1)
        bad_columns += list(columns[part][bad.any(axis=0)])
    if bad_columns:
        labels = bad_columns if names is None else [names[j] for j in bad_columns]
        raise InputError(
            f"X has NaN or infinity in columns {listing(labels)} and rows {listing(np.flatnonzero(bad_rows))} "
            "(counted from 0). Remove or impute them."
        )
