"""The sums that read all of X once, for each way in which X may be stored.

A Dask array runs the same function on each of its chunks. Dask and numba are imported only for the tables that
need them.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from sparsegev.linalg.arrays import CHUNK, Array, Matrix, RowView, in_memory, is_sparse, tiles

COMPILED_SIZE = 2**27  # elements, from which the compiled loop saves one fit more than numba's import costs
COMPILED_COLUMNS = 32  # of V; with more, BLAS is the faster


def left_product(X: Matrix, V: Array) -> Array:
    """V'X. BLAS takes twice as long over X'V."""
    if not in_memory(X):
        return _by_chunks(left_product, X, [V], [], [np.add])[0]
    if V.shape[1] > 1 and (sums := _compiled(X, V)):  # BLAS has a quick routine for one vector
        return sums[0]
    product = np.zeros((V.shape[1], X.shape[1]))
    for rows, columns, tile in tiles(X):
        product[:, columns] += V[rows].T @ tile
    return product


def right_product(X: Matrix, B: Array) -> Array:
    """XB."""
    if not in_memory(X):
        from sparsegev.linalg.chunked import sum_over_columns

        return sum_over_columns(right_product, X, [], [B])
    product = np.zeros((B.shape[1], X.shape[0]))
    for rows, columns, tile in tiles(X):
        product[:, rows] += B[columns].T @ tile.T
    return product.T


def column_sums(X: Matrix, V: Array, weights: Array | None) -> tuple[Array, ...]:
    """V'X, and each column's weighted sum of squares, least value and greatest value."""
    n, p = X.shape
    if not in_memory(X):
        return _by_chunks(column_sums, X, [V, weights], [], [np.add, np.add, np.fmin, np.fmax])
    if is_sparse(X):
        squares = X.power(2).sum(axis=0) if weights is None else weights @ X.power(2)
        return V.T @ X, squares, X.min(axis=0).toarray().ravel(), X.max(axis=0).toarray().ravel()
    if sums := _compiled(X, V, weights=np.ones(n) if weights is None else weights):
        return sums[0], *sums[2:]
    product, squares = np.zeros((V.shape[1], p)), np.zeros(p)
    low, high = np.full(p, np.inf), np.full(p, -np.inf)
    with np.errstate(invalid="ignore", over="ignore"):
        for rows, columns, tile in tiles(X, small=weights is not None or n * p > CHUNK):
            product[:, columns] += V[rows].T @ tile
            squares[columns] += _squares(tile) if weights is None else weights[rows] @ (tile * tile)
            np.fmin(low[columns], _down_columns(np.fmin, tile), out=low[columns])
            np.fmax(high[columns], _down_columns(np.fmax, tile), out=high[columns])
    return product, squares, low, high


def _squares(tile: Array) -> Array:
    by_column = tile.strides[0] < tile.strides[1]
    return np.vecdot(tile.T, tile.T) if by_column else np.einsum("ij,ij->j", tile, tile)


def _down_columns(extreme: np.ufunc, tile: Array) -> Array:
    """`extreme.reduce(tile)`. NumPy is slow over short rows, so those are first laid end to end, 32 at a time."""
    n, p = tile.shape
    if tile.flags.c_contiguous and p < 128 <= n:
        folded = extreme.reduce(tile[: n - n % 32].reshape(-1, 32 * p))
        tile = np.vstack([folded.reshape(32, p), tile[n - n % 32 :]])
    return extreme.reduce(tile)


def product_and_magnitudes(X: Matrix, V: Array, U: Array, centre: Array) -> tuple[Array, ...]:
    """V'X and U'|X - centre|. A dense X is not read in the rows where both V and U are zero."""
    if not in_memory(X):
        return _by_chunks(product_and_magnitudes, X, [V, U], [centre], [np.add, np.add])
    if is_sparse(X):
        # |x - c| - |c| is zero wherever x is.
        excess, centres = X.copy(), np.repeat(centre, np.diff(X.indptr))
        excess.data = np.abs(X.data - centres) - np.abs(centres)
        return V.T @ X, U.T @ excess + np.outer(U.sum(axis=0), np.abs(centre))
    if 0 < len(used := np.flatnonzero(V.any(axis=1) | U.any(axis=1))) < len(V):
        X, V, U = RowView(X, used), V[used], U[used]
    if sums := _compiled(X, V, U=U, centre=centre):
        return sums[:2]
    product, magnitudes = np.zeros((V.shape[1], X.shape[1])), np.zeros((U.shape[1], X.shape[1]))
    for rows, columns, tile in tiles(X, small=True):
        product[:, columns] += V[rows].T @ tile
        distances = tile - centre[columns]
        magnitudes[:, columns] += U[rows].T @ np.abs(distances, out=distances)
    return product, magnitudes


def residual_squares(X: Matrix, A: Array, G: Array, weights: Array) -> Array:
    """Each row's sum of squares of X - AG', with these weights on the columns."""
    if not in_memory(X):
        from sparsegev.linalg.chunked import sum_over_columns

        return sum_over_columns(residual_squares, X, [A], [G, weights])
    if is_sparse(X):
        weighted = G * weights[:, None]
        return X.power(2) @ weights + np.vecdot(A, A @ (G.T @ weighted) - 2 * (X @ weighted))
    squares = np.zeros(X.shape[0])
    for rows, columns, tile in tiles(X, small=True):
        residuals = np.subtract(tile, np.dot(A[rows], G[columns].T))
        squares[rows] += np.square(residuals, out=residuals) @ weights[columns]
    return squares


def _by_chunks(function: Callable[..., Any], X: Matrix, *arguments: Any) -> tuple[Array, ...]:
    from sparsegev.linalg.chunked import sum_over_rows

    return tuple(sum_over_rows(function, X, *arguments))


def _compiled(X: Matrix, V: Array, **others: Array) -> tuple[Array, ...] | None:
    """The result of `fused_sums`, if V is thin and X is a very large array stored by row, or rows of one."""
    rows = None
    while isinstance(X, RowView):
        X, rows = X.source, X.rows if rows is None else X.rows[rows]
    if not (isinstance(X, np.ndarray) and X.size >= COMPILED_SIZE and X.flags.c_contiguous):
        return None
    if V.shape[1] > COMPILED_COLUMNS or not X.dtype.isnative or X.dtype in (np.float16, np.longdouble):
        return None
    from sparsegev.linalg.kernel import fused_sums

    return fused_sums(np.asarray(X), np.arange(len(X)) if rows is None else rows, V, **others)
