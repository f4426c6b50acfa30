"""Distance correlation (the V-statistic of Szekely, Rizzo and Bakirov), with no n x n matrix."""

import numpy as np

from sparsegev.linalg.arrays import CHUNK, TILE, Array, chunks, column_parts
from sparsegev.linalg.standardized import Standardized


def distance_correlation(
    scores: Array, y: Array, *, categorical: bool = False, weights: Array | None = None
) -> float:
    """The distance correlation of n x d scores with y, which is classes, numbers or n x q numbers.

    Classes are compared as one-hot vectors. Whole-number `weights` act as repeated samples.
    """
    n = len(y)
    w = np.ones(n) if weights is None else weights / weights.mean()
    scores = scores.reshape(n, -1)
    y = np.unique(y, return_inverse=True)[1] if categorical else y.reshape(n, -1).astype(np.float64)
    sums, products = np.zeros((2, n)), np.zeros((2, 2))
    for rows in chunks(n, TILE // n):
        b = y[rows, None] != y if categorical else _distances(y, rows)
        distances = np.stack([_distances(scores, rows), b])
        sums[:, rows] = distances @ w
        if weights is not None:
            distances *= np.sqrt(np.outer(w[rows], w))
        products += distances.reshape(2, -1) @ distances.reshape(2, -1).T
    (aa, ab), (_, bb) = _centred(products, sums[:, None], sums[None], w)
    return float(_correlation(ab, aa, bb))


def _distances(points: Array, rows: slice) -> Array:
    return np.sqrt(sum((column[rows, None] - column) ** 2 for column in points.T))


def marginal_distance_correlations(Z: Standardized, y: Array, *, categorical: bool = False) -> Array:
    """The distance correlation of each column of Z with y, in O(n log n) a column.

    It is weighted as Z is, and Z's covariates are taken out of a y that is a number.
    """
    n, p = Z.shape
    weights = Z.factors**2
    if not categorical and Z.adjustment is not None and Z.slopes is not None:
        y = Z.adjustment.residuals(y[:, None])[:, 0]
    levels, codes = np.unique(y, return_inverse=True)
    totals = np.bincount(codes, weights)
    if categorical:
        b = n - totals[codes]
        bb = _centred(weights @ b, b, b, weights)
    else:
        levels = levels - totals @ levels / n
        b = _distance_sums(levels, totals)[codes]
        bb = _centred(2 * n * (totals @ levels**2), b, b, weights)

    correlations = np.empty(p)
    for part in column_parts(Z.X, Z.columns, CHUNK // 8):
        x = np.ascontiguousarray(Z.residuals(np.arange(p)[part]).T)
        order = x.argsort(axis=1)
        x, b_sorted, w = np.take_along_axis(x, order, axis=1), b[order], weights[order]
        if categorical:
            before = _other_classes_before(codes[order], w, totals)
        else:
            from sparsegev.linalg.fenwick import distances_before

            before = distances_before(codes[order], w, levels.astype(float))
        # With x sorted, sum_ij w_i w_j |x_i - x_j| b_ij = 2 sum_i w_i x_i (sum_{j<i} - sum_{j>i}) w_j b_ij.
        a, weighted = _distance_sums(x, w), w * x
        ab = _centred(2 * np.vecdot(weighted, 2 * before - b_sorted), a, b_sorted, w)
        correlations[part] = _correlation(ab, _centred(2 * n * np.vecdot(weighted, x), a, a, w), bb)
    return correlations


def _distance_sums(x: Array, w: Array) -> Array:
    """sum_j w_j |x_i - x_j| for x that is centred under w, and sorted along its last axis."""
    reached = w.cumsum(axis=-1)
    return x * (2 * reached - reached[..., -1:]) - 2 * (w * x).cumsum(axis=-1)


def _other_classes_before(codes: Array, w: Array, totals: Array) -> Array:
    """For each place in each row, the weight of the earlier places that hold another class."""
    by_class = codes.astype(np.min_scalar_type(len(totals))).argsort(axis=1, kind="stable")
    lower_classes = (totals.cumsum() - totals)[np.sort(codes[0])]
    same = np.empty(codes.shape)
    np.put_along_axis(same, by_class, np.take_along_axis(w, by_class, 1).cumsum(axis=1) - lower_classes, 1)
    return w.cumsum(axis=1) - same


def _centred(inner: Array, a: Array, b: Array, w: Array) -> Array:
    """The inner product of two double-centred distance matrices, from the plain one and the row sums."""
    n = a.shape[-1]
    return inner - 2 * np.vecdot(w * a, b) / n + np.vecdot(w, a) * np.vecdot(w, b) / n**2


def _correlation(ab: Array, aa: Array, bb: Array) -> Array:
    return np.sqrt(np.maximum(ab, 0) / np.sqrt(np.where(aa * bb > 0, aa * bb, np.inf)))
