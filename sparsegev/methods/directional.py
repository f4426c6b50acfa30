"""Directional regression."""

import numpy as np

from sparsegev.linalg.arrays import Array
from sparsegev.methods.matrix import MatrixMethod
from sparsegev.methods.screening import slice_moments


class Directional(MatrixMethod):
    """Directional regression: M sees monotone and symmetric links together.

    In whitened units, M = sum_h w_h (V_h - I)^2 + G^2 + Tr(G) G. Slice h has the share w_h of the samples, the mean
    m_h and the second moment V_h, and G = sum_h w_h m_h m_h' is SIR's matrix.

    References
    ----------
    Li and Wang (2007). On directional regression for dimension reduction. JASA.
    """

    title = "directional regression"

    def matrix(self, Z: Array, y: Array) -> Array:
        T, (shares, means, covariances) = self.whitener(Z), slice_moments(Z, self.slices(y))
        outer = means[:, :, None] * means[:, None, :]
        G = np.tensordot(shares, outer, 1)
        # In the units of Z, a square A^2 is A S^-1 A = (AT)(AT)'.
        changes, GT = (covariances + outer - Z.T @ Z / len(Z)) @ T, G @ T
        return np.tensordot(shares, changes @ changes.mT, 1) + GT @ GT.T + np.vdot(T, GT) * G
