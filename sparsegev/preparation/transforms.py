"""The transforms of counts and skewed measurements.

References
----------
Aitchison (1982), The statistical analysis of compositional data, JRSS B 44, for the centred log-ratio.
"""

import numpy as np

from sparsegev.core.settings import Transform
from sparsegev.linalg.arrays import Array, Matrix, is_sparse

WHOLE_ROW = ("logcpm", "clr")
"""The transforms under which a value depends on the rest of its sample."""
MAX_QUANTILES = 1000  # kept of each column; finer ranks would only swell the stored model


def learn_offset(transform: Transform, X: Matrix) -> float:
    """What is added before the logarithm, so that a zero has one.

    For `log` it is 1, as usual for counts, unless that would flatten smaller values such as proportions. For `clr`
    it is the least share of a sample that was detected.
    """
    if transform == "log":
        return min(1.0, _least_positive(X))
    if transform == "clr":
        return min(1.0, _least_positive(X / _totals(X)[:, None]))
    return 1.0


def row_sizes(transform: Transform | None, X: Matrix, offset: float) -> Array:
    """What `logarithms` needs to know of each whole sample, as n x 2: its total, and its mean log share."""
    sizes = np.zeros((X.shape[0], 2))
    sizes[:, 0] = _totals(X)
    if transform == "clr":
        logs = np.log1p((X.toarray() if is_sparse(X) else X) / (offset * sizes[:, :1]))
        sizes[:, 1] = np.nansum(logs, axis=1) / np.maximum(np.isfinite(logs).sum(axis=1), 1)
    return sizes


def logarithms(transform: Transform, values: Array, offset: float, sizes: Array) -> Array:
    """The transformed values. `sizes` has a row of `row_sizes` for each row. Only `clr` moves a zero."""
    if transform == "log":
        return np.log1p(values / offset) / np.log(2)
    if transform == "logcpm":
        return np.log1p(1e6 * values / sizes[:, :1]) / np.log(2)
    return np.log1p(values / (offset * sizes[:, :1])) - sizes[:, 1:]


def learn_quantiles(values: Array) -> Array:
    """For each column, a row of its sorted values, evenly thinned or repeated to one length, without NaN."""
    ordered, length = values.T.copy(), min(len(values), MAX_QUANTILES)
    ordered.sort(axis=1)
    observed = np.isfinite(ordered).sum(axis=1, keepdims=True)
    if (observed == length).all() and length == len(values):
        return ordered
    places = ((np.arange(length) + 0.5) / length * observed).astype(np.intp)
    return np.nan_to_num(np.take_along_axis(ordered, places, axis=1))


def normal_scores(values: Array, quantiles: Array) -> Array:
    """Each value's rank among its column's quantiles, as a standard normal quantile. Ties share their mean rank."""
    from scipy.special import ndtri

    possible = 2 * quantiles.shape[1] + 1
    of_twice_rank, scores = ndtri(np.arange(1, possible + 1) / (possible + 1)), values.T.copy()
    for column, reference in zip(scores, quantiles, strict=True):
        # Values are found several times faster in order than at random. Empty cells sort last, and stay empty.
        order = column.argsort()[: np.count_nonzero(~np.isnan(column))]
        ordered = column[order]
        twice_rank = reference.searchsorted(ordered, "left") + reference.searchsorted(ordered, "right")
        column[order] = of_twice_rank[twice_rank]
    return scores.T


def _totals(X: Matrix) -> Array:
    """The sum of each row's observed values, or 1 for a row of zeros, which then stays one."""
    if is_sparse(X):
        totals = np.bincount(X.indices, np.nan_to_num(X.data), minlength=X.shape[0])
    else:
        totals = np.nansum(X, axis=1)
    return np.where(totals > 0, totals, 1.0)


def _least_positive(X: Matrix) -> float:
    values = X.data if is_sparse(X) else X
    return float(np.min(values, where=values > 0, initial=np.inf))
