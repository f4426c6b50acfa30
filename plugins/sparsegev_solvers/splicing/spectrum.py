"""Rayleigh-Ritz estimates of what entries, exits and swaps would do, from one eigendecomposition."""

from functools import cached_property

import numpy as np

from sparsegev import COLLINEAR, Array, eigh, whitener
from sparsegev_solvers.splicing.pairs import pair_values


class Spectrum:
    """All the generalized eigenpairs (lambda, B) on a support A, and how each variable relates to them.

    Made orthogonal to A under Sigma, e_j has variance `pivot`, has `corner` on M's diagonal, and meets the
    eigenvectors in M by `coupling`. Arrays run over (eigenvector, variable).

    Parameters
    ----------
    M_A, S_A : ndarray
        The rows A of both matrices.
    """

    values: Array

    def __init__(self, M_A: Array, S_A: Array, M_diagonal: Array, variance: Array, A: Array, d: int) -> None:
        T = whitener(S_A[:, A])
        self.values, vectors = eigh(T.T @ M_A[:, A] @ T) if T.size else (np.zeros(0), np.zeros((0, 0)))
        self.B, self.d, self.smallest_pivot = T @ vectors, d, COLLINEAR * variance
        self.H, G = self.B.T @ S_A, self.B.T @ M_A
        self.coupling = G - self.values[:, None] * self.H
        self.pivot = variance - np.einsum("kj,kj->j", self.H, self.H)
        self.corner = M_diagonal - np.einsum("kj,kj->j", self.H, G + self.coupling)

    def gains(self, positive: bool) -> Array:
        """What each variable would add; -inf if it is collinear with A. `positive` counts no negative eigenvalue."""
        top = self.values[: self.d, None]
        if positive:
            top = top[top[:, 0] >= -1e-12]
        return self._growth(top, self.coupling[: len(top)], self.corner, self.pivot, positive)

    def exits(self) -> Array:
        """The objective without each variable of A."""
        # In the span of the top d eigenvectors and the tail vector, setting B_i to zero removes one direction.
        top, (_, tail_value, tail_entry) = self.values[: self.d], self._tails
        squares = self.B[:, : self.d] ** 2
        weight = squares.sum(axis=1) + tail_entry**2
        return (
            top.sum() + tail_value - (squares @ top + tail_entry**2 * tail_value) / np.maximum(weight, 1e-300)
        )

    def swaps(self, i: Array) -> Array:
        """The objective when the i-th variables of A (rows) are replaced by each variable (columns)."""
        values, B = self.values, self.B[i]
        # Without i, e_j keeps its part t along the direction w that left.
        w = B / np.maximum(np.linalg.norm(B, axis=1, keepdims=True), 1e-300)
        t = w @ self.H
        pivot = self.pivot + t * t
        corner = self.corner + t * (2 * w @ self.coupling + t * (w * w @ values)[:, None])
        if len(values) <= self.d:
            return self.exits()[i, None] + self._growth(values[:0], values[:0], corner, pivot, False)
        # Each top eigenvector is turned towards the tail vector, until its entry i is zero.
        tail, _, tail_entry = (part[i] for part in self._tails)
        Y = tail_entry[:, None] * np.eye(self.d, len(values))[:, None] - B.T[: self.d, :, None] * tail
        Y /= np.maximum(np.linalg.norm(Y, axis=2, keepdims=True), 1e-300)
        coupling = Y @ self.coupling + t * (Y * w @ values)[:, :, None]
        return self.exits()[i, None] + self._growth(
            (Y * Y @ values)[:, :, None], coupling, corner, pivot, False
        )

    @cached_property
    def _tails(self) -> tuple[Array, Array, Array]:
        """For each i, the unit mix of lower eigenvectors that cancels B_i most cheaply, its value and its entry i."""
        values, d = self.values, self.d
        tail = np.zeros_like(self.B)
        if len(values) > d:
            tail[:, d:] = self.B[:, d:] / (
                values[d - 1] - values[d:] + 1e-3 * (values[0] - values[-1]) + 1e-100
            )
            tail /= np.maximum(np.linalg.norm(tail, axis=1, keepdims=True), 1e-300)
        return tail, tail * tail @ values, np.vecdot(tail, self.B)

    def _growth(self, values: Array, coupling: Array, corner: Array, pivot: Array, positive: bool) -> Array:
        """How much the top eigenvalues grow, each in its own 2 x 2 problem with the new direction."""
        usable = pivot > self.smallest_pivot
        pivot = np.where(usable, pivot, 1)
        growth = corner / pivot
        if len(values) == self.d or positive:
            half = (growth - values) / 2
            growth = (half + np.sqrt(half * half + coupling * coupling / pivot)).sum(axis=0)
        return np.where(usable, growth, -np.inf)

    def pair_values(self, M: Array, S: Array) -> Array:
        """For each variable, the best eigenvalue it reaches with one partner, both made orthogonal to A."""
        shared = self.H.T @ (self.coupling + self.values[:, None] * self.H / 2)
        usable = self.pivot > 1e4 * self.smallest_pivot
        rows, variance = np.arange(len(M)), np.where(usable, self.pivot, 0)
        return pair_values(M - shared - shared.T, S - self.H.T @ self.H, self.corner, variance, rows).max(
            axis=0
        )
