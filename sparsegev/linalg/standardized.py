"""A data matrix, centred and scaled in effect but never copied."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import iadd

import numpy as np

from sparsegev.errors import InputError, listing
from sparsegev.linalg.arrays import CHUNK, Array, Indices, Matrix, chunks, is_sparse, take_columns, tiles
from sparsegev.linalg.eigen import whitener

RANK_LIMIT = 2000  # a rank above this is too slow to compute, and is taken to be full


@dataclass(frozen=True, eq=False)
class Standardized:
    """Z = (X[:, columns] - mean) / scale. Indices given to its methods count the columns of Z.

    `origin` is each column's place in the user's table, which outlasts a copy of part of X.
    """

    X: Matrix
    columns: Indices
    mean: Array
    scale: Array
    origin: Indices

    @property
    def shape(self) -> tuple[int, int]:
        return self.X.shape[0], len(self.columns)

    def subset(self, keep: Indices) -> "Standardized":
        """Z[:, keep]. A narrow subset is copied, so that later products skip the rest of X."""
        view = Standardized(self.X, self.columns[keep], self.mean[keep], self.scale[keep], self.origin[keep])
        if is_sparse(self.X):
            return replace(view, X=self.X[:, view.columns], columns=np.arange(len(keep)))
        if 8 * len(keep) <= self.X.shape[1]:
            return replace(view, X=take_columns(self.X, view.columns), columns=np.arange(len(keep)))
        return view

    def take(self, index: Indices, rows: slice = slice(None)) -> Array:
        """Z[rows, index], dense."""
        part = take_columns(self.X, self.columns[index], rows)
        part -= self.mean[index]
        part /= self.scale[index]
        return part

    def dense(self) -> Array:
        """All of Z, as an n x p array."""
        return self.take(np.arange(self.shape[1]))

    def gram(self, index: Indices) -> Array:
        """Z[:, index]' Z[:, index] / n."""
        n = self.shape[0]
        parts = (self.take(index, rows) for rows in chunks(n, max(CHUNK // max(len(index), 1), 1024)))
        total = reduce(iadd, (part.T @ part for part in parts))
        total /= n
        return total

    def covariance_with(self, V: Array) -> Array:
        """Z'V / n for an n x k array V, in one pass over X."""
        product = np.zeros((V.shape[1], self.X.shape[1]))
        for rows, columns, tile in tiles(self.X):
            product[:, columns] += V[rows].T @ tile  # BLAS takes twice as long over X'V
        if len(self.columns) < product.shape[1]:
            product = product.take(self.columns, axis=1)
        product -= np.outer(np.ones(len(V)) @ V, self.mean)
        product /= len(V) * self.scale
        return product.T

    def __matmul__(self, B: Array) -> Array:
        """ZB for a p x k array B. Only the columns that B uses are read when they are few."""
        used = np.flatnonzero(B.any(axis=1))
        if 8 * len(used) <= self.X.shape[1]:
            return self.take(used) @ B[used]
        weights = np.zeros((self.X.shape[1], B.shape[1]))
        weights[self.columns] = B / self.scale[:, None]
        product = np.zeros((B.shape[1], self.shape[0]))
        for rows, columns, tile in tiles(self.X):
            product[:, rows] += weights[columns].T @ tile.T
        return product.T - (self.mean / self.scale) @ B

    def rank(self, enough: int) -> int:
        """The rank of Z, or a lower bound on it that is at least `enough`."""
        n, p = self.shape
        if min(n - 1, p) > RANK_LIMIT and enough > RANK_LIMIT:
            return min(n - 1, p)
        width = 2 * min(enough, n) + 16
        while True:
            sample = np.linspace(0, p - 1, min(width, p)).astype(np.intp)
            if len(sample) <= n:
                rank = whitener(self.gram(sample)).shape[1]
            else:
                parts = (self.take(sample[part]) for part in chunks(len(sample), CHUNK // n))
                rank = whitener(sum((part @ part.T for part in parts), np.zeros((n, n)))).shape[1]
            if rank >= min(enough, n - 1) or width >= p:
                return rank
            width *= 4

    def row_norms(self) -> Array:
        """Each sample's squared distance from the mean."""
        (n, p), weight = self.shape, self.scale**-2.0
        if is_sparse(self.X):
            X = self.X[:, self.columns]
            return X.power(2) @ weight - 2 * (X @ (weight * self.mean)) + self.mean**2 @ weight
        parts = (self.take(np.arange(p), rows) for rows in chunks(n, CHUNK // p))
        return np.concatenate([np.vecdot(part, part) for part in parts])


def standardize(X: Matrix, V: Array, names: Sequence[str] | None = None) -> tuple[Standardized, Array]:
    """Return Z and Z'V / n from one pass over X, for V with centred columns.

    Constant columns are left out of Z. Entries that are not finite are an error.
    """
    n, p = X.shape
    weights = np.column_stack([np.ones(n), V])
    moments, mean_square = np.zeros((weights.shape[1], p)), np.zeros(p)
    with np.errstate(invalid="ignore", over="ignore"):
        for rows, columns, tile in tiles(X):
            moments[:, columns] += weights[rows].T @ tile
            squares = tile.power(2).sum(axis=0) if is_sparse(tile) else np.einsum("ij,ij->j", tile, tile)
            mean_square[columns] += squares / n
    if not np.isfinite(mean_square).all():
        require_finite(X, np.flatnonzero(~np.isfinite(mean_square)), names)
        raise InputError("X has values above 1e150, too large to square. Rescale those columns.")
    mean = moments[0] / n
    variance = mean_square - mean**2

    # The difference cancels where the mean dwarfs the spread, so those columns are measured again.
    doubtful = np.flatnonzero((variance < 1e-5 * mean_square) & (mean_square > 0))
    for part in chunks(len(doubtful), CHUNK // n):
        values = take_columns(X, doubtful[part])
        variance[doubtful[part]] = (values - values[0]).var(axis=0)
    rounding = np.finfo(X.dtype if X.dtype.kind == "f" else np.float64).eps
    varying = np.flatnonzero(variance > float(rounding) ** 2 * mean_square)

    Z = Standardized(X, varying, mean[varying], np.sqrt(variance[varying]), varying)
    centred = moments[1:].take(varying, axis=1) - np.outer(weights[:, 0] @ V, Z.mean)
    return Z, (centred / (n * Z.scale)).T


def require_finite(X: Matrix, columns: Indices, names: Sequence[str] | None = None) -> None:
    """Raise an error that names the rows and columns, if any of these columns holds NaN or infinity."""
    bad_rows, bad_columns = np.zeros(X.shape[0], dtype=bool), []
    for part in chunks(len(columns), CHUNK // max(X.shape[0], 1)):
        bad = ~np.isfinite(take_columns(X, columns[part]))
        bad_rows |= bad.any(axis=1)
        bad_columns += list(columns[part][bad.any(axis=0)])
    if bad_columns:
        labels = bad_columns if names is None else [names[j] for j in bad_columns]
        raise InputError(
            f"X has NaN or infinity in columns {listing(labels)} and rows {listing(np.flatnonzero(bad_rows))} "
            "(counted from 0). Remove or impute them."
        )
