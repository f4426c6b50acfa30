"""Sliced average variance estimation."""

import numpy as np

from sparsegev.linalg.arrays import Array
from sparsegev.methods.matrix import MatrixMethod
from sparsegev.methods.screening import slice_moments


class SAVE(MatrixMethod):
    """Sliced average variance estimation: M measures how the covariance of X changes from slice to slice.

    M = sum_h w_h (S - S_h) S^-1 (S - S_h), where slice h has the share w_h of the samples and the covariance S_h.

    References
    ----------
    Cook and Weisberg (1991). Discussion of "Sliced inverse regression for dimension reduction". JASA.
    """

    def matrix(self, Z: Array, y: Array) -> Array:
        shares, _, covariances = slice_moments(Z, self.slices(y))
        changes = (Z.T @ Z / len(Z) - covariances) @ self.whitener(Z)
        return np.tensordot(shares, changes @ changes.mT, 1)
