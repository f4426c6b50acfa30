"""Moves by the likelihood, -log det(I - K), for a path of SIR whose d is still open.

Under the trace, a variable that sharpens a strong direction gains less than noise does along the unused ones.
The likelihood weighs each direction by 1 / (1 - lambda), so one path serves every d.
"""

from math import log

import numpy as np

from sparsegev import Array, whitener
from sparsegev_solvers.splicing.sweep import Sweep

ONE = 1 + 1e-8  # keeps I - K invertible when classes are separated perfectly


class Wilks(Sweep):
    @staticmethod
    def _summary(K: Array, d: int) -> tuple[float, Array, Array]:
        unexplained = -K
        unexplained.flat[:: len(K) + 1] += ONE
        T = whitener(unexplained)
        return 2 * sum(log(abs(entry) + 1e-300) for entry in T.diagonal().tolist()), K.diagonal(), T

    @staticmethod
    def _bounds(energy: Array, values: Array, d: int) -> tuple[Array, Array]:
        change = _gain(np.add.reduce(energy))
        return change, change

    def _swap_values(self, W: Array, W_pivot: Array, u: Array, pivot: Array) -> Array:
        # Without i, I - K is the identity plus ww'/a in the whitened basis, and Sherman-Morrison inverts it.
        w, z = W @ self.vectors, self.vectors.T @ u
        size = np.vecdot(w, w)[:, None]
        energy = np.einsum("irj,irj->ij", z, z) - (w[:, None] @ z)[:, 0] ** 2 / (size - W_pivot)
        return self.value + _gain(size / W_pivot) + _gain(energy / pivot)


def _gain(energy: Array) -> Array:
    """How -log det(I - K) changes when K gains uu'/c, for energy = u'(I - K)^-1 u / c."""
    return -np.log(np.maximum(1 - energy, 1e-12))
