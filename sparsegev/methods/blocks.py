"""CCA's two matrices, as parts of the covariance of both tables together."""

import numpy as np

from sparsegev.linalg.arrays import CHUNK, COPY_LIMIT, Array, Indices, chunks
from sparsegev.linalg.operators import Covariance, Operator
from sparsegev.linalg.standardized import Standardized


class Blocks(Operator):
    """The entries of A that lie within a table, or else those that lie between the two; the rest are zero."""

    def __init__(self, A: Covariance, split: int, *, within: bool) -> None:
        self.A, self.size, self.within = A, A.size, within
        self._first = np.arange(A.size) < split

    def _kept(self, rows: Indices, columns: Indices | slice) -> Array:
        return (self._first[rows, None] == self._first[columns]) == self.within

    def diagonal(self) -> Array:
        return self.A.diagonal() * self.within

    def columns(self, index: Indices) -> Array:
        return self.A.columns(index) * self._kept(index, slice(None)).T  # both are stored by column

    def block(self, index: Indices) -> Array:
        return self.A.block(index) * self._kept(index, index)

    def product(self, B: Array) -> Array:
        first = self._first[:, None]
        from_first, from_second = np.hsplit(self.A.product(np.hstack([B * first, B * ~first])), 2)
        return np.where(first == self.within, from_first, from_second)

    def largest_entries(self, rows: Indices) -> Array:
        """For M: each variable's largest entry in size, among these rows of one table and their mirror images."""
        Z = self.A.Z
        return strongest_correlations(Z, rows, np.flatnonzero(self._first != self._first[rows[0]]))


def strongest_correlations(Z: Standardized, few: Indices, many: Indices) -> Array:
    """For each column of Z in either set, its largest correlation in size with the other set; -inf for the rest."""
    n, strongest = Z.shape[0], np.full(Z.shape[1], -np.inf)
    # The values only rank variables, so where a copy is small it is made in single precision, at twice the speed.
    copy = (Z.take(many) / n).astype(np.float32) if n * len(many) <= COPY_LIMIT else None
    for part in chunks(len(few), 4 * CHUNK // max(Z.shape)):
        values = Z.take(few[part])
        if copy is None:
            sizes = np.abs(Z.covariance_with(values)[many].T)
        else:
            sizes = values.T.astype(np.float32) @ copy
            np.abs(sizes, out=sizes)
        strongest[few[part]] = sizes.max(axis=1)
        strongest[many] = np.maximum(strongest[many], sizes.max(axis=0))
    return strongest
