"""Symmetric p x p matrices behind one interface, so that a solver need not know how they are stored."""

from abc import ABC, abstractmethod

import numpy as np

from sparsegev.errors import UnsupportedError
from sparsegev.linalg.arrays import Array, Indices, Matrix, is_sparse
from sparsegev.linalg.standardized import Standardized

DENSE_LIMIT = 12_000
"""The largest p for which a p x p matrix is formed (1.2 GB)."""

CACHE = 2**24  # elements of cached covariance columns
MANY_SAMPLES = 10_000  # with fewer, assembling a block from cached parts costs more than computing it


class Operator(ABC):
    """A symmetric matrix A. Indices are integer arrays, and callers must not write to the results.

    Attributes
    ----------
    size : int
        The number of rows, p.
    factor : ndarray or None
        A thin p x r matrix F with A = FF', when one is known.
    """

    size: int
    factor: Array | None = None

    @abstractmethod
    def diagonal(self) -> Array:
        """The diagonal of A."""

    @abstractmethod
    def columns(self, index: Indices) -> Array:
        """A[:, index]. Ask for many columns at once: each call may read all the data."""

    def block(self, index: Indices) -> Array:
        """A[index][:, index]."""
        return self.columns(index)[index]

    def __matmul__(self, B: Array) -> Array:
        """AB for a vector or a p x k array B."""
        return self.product(B.reshape(self.size, -1)).reshape(B.shape)

    def product(self, B: Array) -> Array:
        """AB for a p x k array B."""
        used = np.flatnonzero(B.any(axis=1))
        return self.columns(used) @ B[used]

    def dense(self) -> Array:
        """A as a p x p array, for p up to `DENSE_LIMIT`."""
        if self.size > DENSE_LIMIT:
            raise UnsupportedError(
                f"A dense matrix is limited to p = {DENSE_LIMIT:,}, and p = {self.size:,}. "
                "Screen the variables first (screen=), or use the solver 'splicing'."
            )
        return self.block(np.arange(self.size))


class Explicit(Operator):
    """A dense or sparse matrix held in memory."""

    def __init__(self, matrix: Matrix, factor: Array | None = None) -> None:
        self.matrix, self.size, self.factor = matrix, matrix.shape[0], factor

    def diagonal(self) -> Array:
        return self.matrix.diagonal()

    def columns(self, index: Indices) -> Array:
        return self.matrix[:, index].toarray() if is_sparse(self.matrix) else self.matrix[index].T

    def block(self, index: Indices) -> Array:
        if is_sparse(self.matrix):
            return self.matrix[:, index][index].toarray()
        return self.matrix[index[:, None], index]

    def product(self, B: Array) -> Array:
        return self.matrix @ B


class Identity(Operator):
    """The identity matrix."""

    def __init__(self, size: int) -> None:
        self.size = size

    def diagonal(self) -> Array:
        return np.ones(self.size)

    def columns(self, index: Indices) -> Array:
        return (index[:, None] == np.arange(self.size)).astype(float).T

    def block(self, index: Indices) -> Array:
        return np.eye(len(index))

    def product(self, B: Array) -> Array:
        return B.copy()


class LowRank(Operator):
    """FF' for a thin p x r matrix F."""

    factor: Array

    def __init__(self, factor: Array) -> None:
        self.factor, self.size = factor, len(factor)

    def diagonal(self) -> Array:
        return np.einsum("ij,ij->i", self.factor, self.factor)

    def columns(self, index: Indices) -> Array:
        return self.factor @ self.factor[index].T

    def block(self, index: Indices) -> Array:
        rows = self.factor[index]
        return rows @ rows.T

    def product(self, B: Array) -> Array:
        return self.factor @ (self.factor.T @ B)


class Covariance(Operator):
    """Z'Z / n for a data matrix Z, computed on demand. Columns and the last large block are cached.

    `variance` is the diagonal, which is 1 unless Z keeps the units of X.
    """

    def __init__(self, Z: Standardized, variance: Array | None = None) -> None:
        self.Z, self.size = Z, Z.shape[1]
        self._variance = np.ones(self.size) if variance is None else variance
        self._columns: dict[int, Array] = {}
        self._block = np.zeros((0, 0))
        self._place = np.full(self.size, -1)  # each variable's row in the cached block

    def diagonal(self) -> Array:
        return self._variance

    def columns(self, index: Indices) -> Array:
        if len(self._block) == self.size:
            return self._block.take(self._place[index], axis=0).take(self._place, axis=1).T
        wanted = index.tolist()
        if len(self._columns) * self.size > CACHE:
            self._columns = {j: self._columns[j].copy() for j in wanted if j in self._columns}
        if missing := [j for j in wanted if j not in self._columns]:
            fetched = self.Z.covariance_with(self.Z.take(np.array(missing)))
            self._columns.update(zip(missing, np.ascontiguousarray(fetched.T), strict=True))
        return np.array([self._columns[j] for j in wanted]).reshape(len(wanted), self.size).T

    def block(self, index: Indices) -> Array:
        place = self._place[index]
        if -1 not in place.tolist():
            return self._block.take(place, axis=0).take(place, axis=1)
        block = self._gram(index)
        if 2 * len(index) >= len(self._block):
            self._block, self._place = block.copy(), np.full(self.size, -1)
            self._place[index] = np.arange(len(index))
        return block

    def _gram(self, index: Indices) -> Array:
        """The block. With many samples it pays to read only the variables whose columns are not cached."""
        if self.Z.shape[0] < MANY_SAMPLES or not self._columns:
            return self.Z.gram(index)
        cached = np.isin(index, list(self._columns))
        block = np.empty((len(index), len(index)))
        block[:, cached] = self.columns(index[cached])[index]
        block[cached] = block[:, cached].T
        if not cached.all():
            block[np.ix_(~cached, ~cached)] = self.Z.gram(index[~cached])
        return block

    def product(self, B: Array) -> Array:
        return self.Z.covariance_with(self.Z @ B)


class Shrunk(Operator):
    """A + tau * diag(A)."""

    def __init__(self, base: Operator, tau: float) -> None:
        self.base, self.size, self._ridge = base, base.size, tau * base.diagonal()

    def diagonal(self) -> Array:
        return self.base.diagonal() + self._ridge

    def columns(self, index: Indices) -> Array:
        columns = self.base.columns(index).copy(order="K")
        columns[index, np.arange(len(index))] += self._ridge[index]
        return columns

    def block(self, index: Indices) -> Array:
        return self.base.block(index) + np.diag(self._ridge[index])

    def product(self, B: Array) -> Array:
        return self.base.product(B) + self._ridge[:, None] * B
