"""How many independent samples a weighted or batched table is worth.

References
----------
Kish (1965), Survey Sampling: the design effects of unequal weights and of clusters.
"""

import numpy as np

from sparsegev.linalg.arrays import Array, Indices, Matrix, take_columns

MAX_MEASURED = 32  # columns or classes; their mean likeness within batches is steady well before this many


def effective_size(X: Matrix, y: Array | None, weights: Array | None, batches: Array | None) -> float:
    """The n at which a chance correlation between a column and y varies as much as it does here.

    Two samples of a batch add to that variance in proportion to their likeness in y times their likeness in
    the column, and the two are taken to be equal. So replicates that share a response count as one sample,
    and a batch whose responses are as varied as any others costs nothing.
    """
    n = X.shape[0]
    if weights is None and batches is None:
        return n
    weights = np.ones(n) if weights is None else weights / (weights.max() or 1)
    squares = weights @ weights
    if batches is not None:
        batch = np.unique(batches, return_inverse=True)[1]
        totals, counted = np.bincount(batch, weights), weights > 0
        likeness = _intraclass_correlation(_measured(X, y)[counted], batch[counted])
        squares += likeness**2 * (totals @ totals - squares)
    return float(weights.sum() ** 2 / squares) if squares else 0.0


def _measured(X: Matrix, y: Array | None) -> Array:
    """The response as columns of numbers or, if there is none, some columns of X."""
    if y is None:
        return take_columns(X, np.unique(np.linspace(0, X.shape[1] - 1, MAX_MEASURED).astype(np.intp)))
    if y.dtype.names:
        return np.column_stack([y["event"], y["time"]])
    if y.dtype.kind in "fiub":
        return y.reshape(len(y), -1).astype(np.float64)
    _, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
    return (codes[:, None] == np.argsort(-counts, kind="stable")[:MAX_MEASURED]).astype(np.float64)


def _intraclass_correlation(values: Array, batch: Indices) -> float:
    """One less the share of the columns' variance that is found within batches."""
    _, batch, sizes = np.unique(batch, return_inverse=True, return_counts=True)
    if len(sizes) == len(batch):
        return 0.0
    shares = []
    for column in values.T:
        if (variance := column.var(ddof=1)) > 0:  # false too for a column with missing cells
            within = column - (np.bincount(batch, column) / sizes)[batch]
            shares.append(within @ within / (len(batch) - len(sizes)) / variance)
    return max(1 - float(np.mean(shares)), 0.0) if shares else 0.0
