"""Products that read all of X once."""

import numpy as np

from sparsegev.linalg.arrays import Array, Matrix, is_sparse, tiles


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
