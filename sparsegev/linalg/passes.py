"""Products that read all of X once."""

import numpy as np

from sparsegev.linalg.arrays import CHUNK, Array, Matrix, is_sparse, tiles


def left_product(V: Array, X: Matrix) -> Array:
    """V'X. BLAS takes twice as long over X'V."""
    product = np.zeros((V.shape[1], X.shape[1]))
    for rows, columns, tile in tiles(X):
        product[:, columns] += V[rows].T @ tile
    return product


def right_product(X: Matrix, B: Array) -> Array:
    """XB."""
    product = np.zeros((B.shape[1], X.shape[0]))
    for rows, columns, tile in tiles(X):
        product[:, rows] += B[columns].T @ tile.T
    return product.T


def column_sums(V: Array, weights: Array | None, X: Matrix) -> tuple[Array, Array, Array, Array]:
    """V'X, and each column's weighted sum of squares, least value and greatest value."""
    p = X.shape[1]
    if is_sparse(X):
        squares = X.power(2).sum(axis=0) if weights is None else weights @ X.power(2)
        return V.T @ X, squares, X.min(axis=0).toarray().ravel(), X.max(axis=0).toarray().ravel()
    product, squares, low, high = (
        np.zeros((V.shape[1], p)),
        np.zeros(p),
        np.full(p, np.inf),
        np.full(p, -np.inf),
    )
    with np.errstate(invalid="ignore", over="ignore"):
        for rows, columns, tile in tiles(X, small=weights is not None or X.shape[0] * p > CHUNK):
            product[:, columns] += V[rows].T @ tile
            squares[columns] += _squares(tile) if weights is None else weights[rows] @ (tile * tile)
            np.fmin(low[columns], _down_columns(np.fmin, tile), out=low[columns])
            np.fmax(high[columns], _down_columns(np.fmax, tile), out=high[columns])
    return product, squares, low, high


def _squares(tile: Array) -> Array:
    return (
        np.vecdot(tile.T, tile.T) if tile.strides[0] < tile.strides[1] else np.einsum("ij,ij->j", tile, tile)
    )


def _down_columns(extreme: np.ufunc, tile: Array) -> Array:
    """`extreme.reduce(tile)`. NumPy is slow over short rows, so those are first laid end to end, 32 at a time."""
    n, p = tile.shape
    if tile.flags.c_contiguous and p < 128 <= n:
        folded = extreme.reduce(tile[: n - n % 32].reshape(-1, 32 * p))
        tile = np.vstack([folded.reshape(32, p), tile[n - n % 32 :]])
    return extreme.reduce(tile)


def product_and_magnitudes(V: Array, U: Array, X: Matrix, centre: Array) -> tuple[Array, Array]:
    """V'X and U'|X - centre|."""
    if is_sparse(X):
        # |x - c| - |c| is zero wherever x is.
        excess, centres = X.copy(), np.repeat(centre, np.diff(X.indptr))
        excess.data = np.abs(X.data - centres) - np.abs(centres)
        return V.T @ X, U.T @ excess + np.outer(U.sum(axis=0), np.abs(centre))
    product, magnitudes = np.zeros((V.shape[1], X.shape[1])), np.zeros((U.shape[1], X.shape[1]))
    for rows, columns, tile in tiles(X, small=True):
        product[:, columns] += V[rows].T @ tile
        distances = tile - centre[columns]
        magnitudes[:, columns] += U[rows].T @ np.abs(distances, out=distances)
    return product, magnitudes
