"""Links with a direction that leaves the mean of x given y unchanged, or nearly so. u and v are the two indices."""

import numpy as np

from sparsegev.linalg.arrays import Array
from sparsegev.scenarios.sparse_index import SparseIndex


class Square(SparseIndex):
    """y = u + v^2 + 0.5 epsilon."""

    d = 2

    def link(self, index: Array, epsilon: Array) -> Array:
        return index[0] + index[1] ** 2 + 0.5 * epsilon


class Product(SparseIndex):
    """y = u + u v + 0.5 epsilon."""

    d = 2

    def link(self, index: Array, epsilon: Array) -> Array:
        return index[0] + index[0] * index[1] + 0.5 * epsilon


class Variance(SparseIndex):
    """y = u + 0.5 exp(v / 2) epsilon."""

    d = 2

    def link(self, index: Array, epsilon: Array) -> Array:
        return index[0] + 0.5 * np.exp(index[1] / 2) * epsilon
