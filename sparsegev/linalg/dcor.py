"""Distance correlation (the V-statistic of Szekely, Rizzo and Bakirov), with no n x n matrix."""

import numpy as np

from sparsegev.linalg.arrays import CHUNK, TILE, Array, chunks
from sparsegev.linalg.standardized import Standardized


def distance_correlation(scores: Array, y: Array, *, categorical: bool = False) -> float:
    """The distance correlation of n x d scores with y. Classes are compared as one-hot vectors."""
    scores = scores.reshape(len(y), -1)
    scores = scores - scores.mean(axis=0)
    y = np.unique(y, return_inverse=True)[1] if categorical else y - y.mean()
    n = len(y)
    sums, products = np.zeros((2, n)), np.zeros((2, 2))
    for rows in chunks(n, TILE // n):
        a = np.sqrt(sum((column[rows, None] - column) ** 2 for column in scores.T))
        b = y[rows, None] != y if categorical else np.abs(y[rows, None] - y)
        distances = np.stack([a, b])
        sums[:, rows] = distances.sum(axis=2)
        products += distances.reshape(2, -1) @ distances.reshape(2, -1).T
    (aa, ab), (_, bb) = _centred(products, sums[:, None], sums[None])
    return float(_correlation(ab, aa, bb))


def marginal_distance_correlations(Z: Standardized, y: Array, *, categorical: bool = False) -> Array:
    """The distance correlation of each column of Z with y, in O(n log n) a column."""
    n, p = Z.shape
    levels, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
    if categorical:
        b = n - counts[codes].astype(float)
        bb = _centred(b.sum(), b, b)
    else:
        levels = levels - y.mean()
        ordered = np.repeat(levels, counts)
        b = _distance_sums(ordered)[np.cumsum(counts)[codes] - 1]
        bb = _centred(2 * n * (ordered @ ordered), b, b)

    correlations = np.empty(p)
    for part in chunks(p, CHUNK // 8 // n):
        x = np.ascontiguousarray(Z.take(np.arange(p)[part]).T)
        order = x.argsort(axis=1)
        x, b_sorted = np.take_along_axis(x, order, axis=1), b[order]
        if categorical:
            before = _other_classes_before(codes[order], counts)
        else:
            from sparsegev.linalg.fenwick import distances_before

            before = distances_before(codes[order], levels.astype(float))
        # With x sorted, sum_ij |x_i - x_j| b_ij = 2 sum_i x_i (sum_{j<i} b_ij - sum_{j>i} b_ij).
        a = _distance_sums(x)
        ab = _centred(2 * np.vecdot(x, 2 * before - b_sorted), a, b_sorted)
        correlations[part] = _correlation(ab, _centred(2 * n * np.vecdot(x, x), a, a), bb)
    return correlations


def _distance_sums(x: Array) -> Array:
    """sum_j |x_i - x_j| for centred x that is sorted along its last axis."""
    n = x.shape[-1]
    return x * (2 * np.arange(1, n + 1) - n) - 2 * x.cumsum(axis=-1)


def _other_classes_before(codes: Array, counts: Array) -> Array:
    """For each place in each row, the number of earlier places that hold another class."""
    by_class = codes.astype(np.min_scalar_type(len(counts))).argsort(axis=1, kind="stable")
    same_before = np.concatenate([np.arange(count) for count in counts])
    before = np.empty(codes.shape)
    np.put_along_axis(before, by_class, by_class - same_before, axis=1)
    return before


def _centred(inner: Array, a: Array, b: Array) -> Array:
    """The inner product of two double-centred distance matrices, from the plain one and the row sums."""
    n = a.shape[-1]
    return inner - 2 * np.vecdot(a, b) / n + a.sum(axis=-1) * b.sum(axis=-1) / n**2


def _correlation(ab: Array, aa: Array, bb: Array) -> Array:
    return np.sqrt(np.maximum(ab, 0) / np.sqrt(np.where(aa * bb > 0, aa * bb, np.inf)))
