"""Cut a table of any size down to a dense regression on which forward paths are cheap."""

import numpy as np
from scipy.linalg.lapack import dpstrf

from sparsegev.linalg.arrays import Array, Indices, row_parts
from sparsegev.linalg.standardized import Standardized
from sparsegev.tuning.folds import Split
from sparsegev.tuning.forward import Regression

CELLS, LEAST_CANDIDATES = 2**20, 1000  # a fold keeps this many entries of Z, and at least this many columns


def dense_regression(
    Z: Standardized, Y: Array, folds: list[Split], forced: Indices
) -> tuple[Regression, Indices]:
    """The regression of Y on Z, and the columns of Z that are its candidates."""
    train, test = np.zeros((2, len(folds), len(Y)), dtype=bool)
    for k, (training, held_out) in enumerate(folds):
        train[k, training], test[k, held_out] = True, True
    allowed = _screened(Z, Y, train)
    allowed[:, forced] = True
    candidates = np.flatnonzero(allowed.any(axis=0))

    others, roles = np.hstack([Y, Z.basis]), np.vstack([train, test])
    if len(Y) > 2 * len(folds) * (len(candidates) + others.shape[1]):
        values, others, roles = _compressed(Z, candidates, others, roles)
    else:
        values = Z.take(candidates)
    weights = roles[: len(folds)] / train.sum(axis=1, keepdims=True)
    targets, fixed = np.hsplit(others, [Y.shape[1]])
    regression = Regression(
        values,
        targets,
        fixed,
        weights,
        roles[len(folds) :],
        allowed[:, candidates],
        candidates.searchsorted(forced),
    )
    return regression, candidates


def _screened(Z: Standardized, Y: Array, train: Array) -> Array:
    """Folds x variables: those most correlated with Y in each fold's training rows, if there are too many."""
    (n, p), allowed = Z.shape, np.ones((len(train), Z.shape[1]), dtype=bool)
    count = max(CELLS // n, LEAST_CANDIDATES)
    if p > count:
        centred = [
            rows[:, None] * (Y - Z.basis @ np.linalg.lstsq(Z.basis[rows], Y[rows])[0]) for rows in train
        ]
        for own, covariances in zip(
            allowed, np.hsplit(Z.covariance_with(np.hstack(centred)), len(train)), strict=True
        ):
            own[np.argpartition(np.vecdot(covariances, covariances), p - count)[: p - count]] = False
    return allowed


def _compressed(
    Z: Standardized, candidates: Indices, others: Array, roles: Array
) -> tuple[Array, Array, Array]:
    """Replace the rows that play the same roles in the folds by a few with the same sums of products."""
    keys = np.random.default_rng(0).integers(2**40, size=len(roles)) @ roles  # equal only for equal roles
    _, first, cell = np.unique(keys, return_index=True, return_inverse=True)
    width = len(candidates) + others.shape[1]
    grams = np.zeros((len(first), width, width))
    for rows in row_parts(Z.X, width):
        values = np.hstack([Z.take(candidates, rows), others[rows]])
        for k in np.unique(cell[rows]):
            part = values[cell[rows] == k]
            grams[k] += part.T @ part
    roots = [_root(gram) for gram in grams]
    values, others = np.hsplit(np.vstack(roots), [len(candidates)])
    return values, others, roles[:, np.repeat(first, [len(root) for root in roots])]


def _root(gram: Array) -> Array:
    """R with R'R = gram and as many rows as its rank. LAPACK's status only says whether that rank is full."""
    R, order, rank, _ = dpstrf(gram)
    return np.triu(R)[:rank, order.argsort()]
