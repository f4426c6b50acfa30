"""Rank variables by how their means, variances and covariances change between the slices of a response."""

from dataclasses import dataclass

import numpy as np

from sparsegev.linalg.arrays import Array, Indices, column_parts
from sparsegev.linalg.eigen import COLLINEAR, eigh, whitener
from sparsegev.linalg.standardized import Standardized

PURSUED = 24  # the variables that are picked in turn, each given the earlier ones
HEAVY = 10  # the kurtosis above which tails are heavy; a normal variable has 3


def slice_moments(Z: Array, slices: Indices) -> tuple[Array, Array, Array]:
    """The slices' shares of the samples, and the means and covariances of Z within them, stacked."""
    parts = [Z[slices == h] for h in np.unique(slices)]
    means = np.array([part.mean(axis=0) for part in parts])
    centred = (part - mean for part, mean in zip(parts, means, strict=True))
    covariances = np.array([part.T @ part / len(part) for part in centred])
    return np.array([len(part) / len(Z) for part in parts]), means, covariances


@dataclass(frozen=True, eq=False)
class MomentScreen:
    """Screening for links of any shape that move the first two moments of X.

    Attributes
    ----------
    Phi : ndarray
        Orthonormal contrasts of the slices.
    slices : ndarray
        Each sample's slice.
    chance : float
        The R^2 on the slices that a variable must pass to show a link on its own.
    """

    Phi: Array
    slices: Indices
    chance: float

    def marginal(self, Z: Standardized) -> tuple[Array, Array]:
        """The R^2 on the slices of each variable plus that of its size, and which variables are only outliers.

        Those have heavy tails and show no link with y. Their few extreme values change their variances from slice
        to slice by chance, and would outweigh every real link in M.
        """
        n, p = Z.shape
        explained, heavy = np.zeros((2, p)), np.zeros(p, dtype=bool)
        for part in column_parts(Z.X, Z.columns):
            values = Z.take(np.arange(p)[part])
            squares = values**2
            heavy[part] = np.vecdot(squares.T, squares.T) > HEAVY * n
            sizes = np.where(heavy[part], np.abs(values), squares)
            explained[:, part] = [np.sum((self.Phi.T @ f / n) ** 2, axis=0) for f in (values, sizes)]
            explained[1, part] /= np.maximum(sizes.var(axis=0), COLLINEAR)
        return explained.sum(axis=0), heavy & (explained.max(axis=0) < self.chance)

    def relevance(self, Z: Standardized) -> Array:
        """The marginal R^2, plus how much a variable's covariance with the leading scores changes between slices.

        The last finds variables that are too weak alone. It is renewed as the best variables are picked.
        """
        n = Z.shape[0]
        explained, outlying = self.marginal(Z)
        relevance = marginal = np.where(outlying, -2, explained)
        picked, usable = np.zeros(0, dtype=np.intp), np.sum(~outlying)
        while len(picked) < min(PURSUED, n // 8, usable):
            count = min(len(picked) + max(len(picked) // 2, 1), usable)
            picked = np.argsort(-relevance, kind="stable")[:count]
            white = Z.take(picked) @ whitener(Z.gram(picked))
            V = (self._leading_scores(white)[:, :, None] * self.Phi[:, None, :]).reshape(n, -1)
            V -= V.mean(axis=0) + white @ (white.T @ V / n)
            relevance = marginal + np.sum(Z.covariance_with(V @ whitener(V.T @ V / n)) ** 2, axis=1)
            relevance[picked] = 4 + np.arange(len(picked), 0, -1)  # above any sum of three R^2
        return relevance

    def _leading_scores(self, white: Array) -> Array:
        """The two combinations of uncorrelated variables whose variance changes most between slices."""
        shares, _, covariances = slice_moments(white, self.slices)
        changes = np.eye(white.shape[1]) - covariances
        return white @ eigh(np.tensordot(shares, changes @ changes, 1))[1][:, :2]
