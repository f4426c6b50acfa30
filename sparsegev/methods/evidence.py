"""Correlations that can be judged as if the samples were independent and normal, when they are neither.

The signal checks of PCA, CCA and the matrix methods rest on these. `independent_parts` deals with replicates,
`normal_scores` with long tails, and `tempered_correlations` with the ties that ranks leave, such as many zeros.
"""

import numpy as np

from sparsegev.linalg.arrays import Array
from sparsegev.linalg.ranks import normal_ranks

MIN_ROWS = 4  # fewer rows than this can show no correlation


def independent_parts(values: Array, batches: Array | None) -> list[Array]:
    """Tables with independent rows that hold all of `values`: the batches' means, and the contrasts within them.

    Replicates of a patient thus count once, and a link within plates or sites is still seen.
    """
    if batches is None:
        return [values]
    _, batch, sizes = np.unique(batches, return_inverse=True, return_counts=True)
    values, starts = values[batch.argsort(kind="stable")], sizes.cumsum() - sizes
    means = np.add.reduceat(values, starts) / sizes[:, None]
    # Helmert's contrasts: each sample less the mean of the k before it in its batch.
    deviations, first = values - means.repeat(sizes, axis=0), starts.repeat(sizes)
    k = np.arange(len(values)) - first
    earlier = deviations.cumsum(axis=0) - deviations  # the batches before each sum to zero
    later = k > 0
    k = k[later, None]
    contrasts = (deviations[later] - earlier[later] / k) * np.sqrt(k / (k + 1))
    contrasts[np.abs(contrasts) < 1e-9 * np.abs(values).max(axis=0)] = 0  # exact copies leave only rounding
    return [part for part in (means, contrasts) if len(part) >= MIN_ROWS]


def normal_scores(values: Array) -> Array:
    """Each column's mid-ranks, as quantiles of the normal distribution."""
    return np.reshape([normal_ranks(column) for column in values.T], values.shape[::-1]).T


def tempered_correlations(A: Array, B: Array) -> Array:
    """The correlations of the columns of A with those of B, each lowered to the one that is as rare in normal data.

    Two columns that are mostly zero correlate by the few rows that they share, a count with a Poisson tail. With
    u the correlation times the size of one such step, the log of that tail is the normal one times 2 h(u) / u^2,
    where h(u) = (1 + u) log(1 + u) - u (Bennett, 1962). The factor is 1 if either column is normal.
    """
    (A, steps_a), (B, steps_b) = _standardized(A), _standardized(B)
    correlations = A.T @ B / len(A)
    u = np.maximum(np.abs(correlations) * np.outer(steps_a, steps_b), 1e-4)
    return correlations * np.sqrt(2 * ((1 + u) * np.log1p(u) - u)) / u


def _standardized(values: Array) -> tuple[Array, Array]:
    """Columns with mean 0 and variance 1 (or all zero), and the step of a Poisson count that has as long a tail."""
    values = values - values[0]
    values -= values.mean(axis=0)
    scale = np.sqrt(np.mean(values * values, axis=0))
    values /= np.where(scale > 0, scale, 1)
    squares = values * values
    skewness, kurtosis = np.mean(squares * values, axis=0), np.mean(squares * squares, axis=0)
    return values, np.sqrt(np.maximum(skewness**2, kurtosis - 3))
