"""Wald tests of the chosen variables, and the price that a variable must pay to stay."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, chdtri

from sparsegev.core.problem import Problem
from sparsegev.linalg.arrays import Array, Indices
from sparsegev.polish.forward import Forward

ALPHA = 0.005
"""The chance, roughly, that any variable that is only noise pays its price."""


@dataclass(frozen=True, eq=False)
class Units:
    """What enters or leaves the support as one: a group, or else a variable.

    Attributes
    ----------
    of : ndarray
        Each variable's unit.
    sizes : ndarray
        Each unit's number of variables.
    rivals : ndarray
        The number of units that each was picked from; 1 for those that are forced in.
    forced : ndarray
        Whether each is forced in.
    """

    of: Indices
    sizes: Indices
    rivals: Array
    forced: Array

    @classmethod
    def from_problem(cls, problem: Problem, candidates: int) -> "Units":
        """`candidates` counts the units before any screening."""
        of = np.arange(problem.p) if problem.groups is None else problem.groups
        forced = np.zeros(problem.n_units, dtype=bool)
        forced[problem.forced_units] = True
        return cls(of, np.bincount(of), np.where(forced, 1, candidates), forced)

    def prices(self, units: Indices, d: int, alpha: float = ALPHA) -> Array:
        """The chi-square statistic that the best of as many noise units passes with chance alpha."""
        return chdtri(self.sizes[units] * d, alpha / self.rivals[units])

    def tails(self, units: Indices, d: int, statistics: Array) -> Array:
        """The chance that the best of as many noise units passes these statistics, by Bonferroni's bound."""
        return np.minimum(chdtrc(self.sizes[units] * d, statistics) * self.rivals[units], 1)


class Wald:
    """The normal approximation to the likelihood of a fit's basis, from which units can be removed in turn.

    Attributes
    ----------
    B : ndarray
        The best basis with zero rows for the removed units.
    units : ndarray
        The units that are left.
    """

    def __init__(self, fit: Forward, units: Units) -> None:
        self.B, self._owner = fit.estimate, units.of[fit.variables.index]
        self.units, self._sizes = np.unique(self._owner), units.sizes
        self._covariance = fit.covariance.copy()
        self._covariance.flat[:: self.B.size + 1] *= 1 + 1e-9  # a group's variables may be collinear

    @property
    def kept(self) -> Array:
        """Whether each row of B is left."""
        return (self._owner[:, None] == self.units).any(axis=1)

    def statistics(self) -> Array:
        """The chi-square statistic of each unit that is left."""
        statistics, sizes = np.zeros(len(self.units)), self._sizes[self.units]
        for size in set(sizes.tolist()):
            entries = self._entries(self.units[sizes == size])
            blocks, values = self._covariance[entries[:, :, None], entries[:, None]], self.B.ravel()[entries]
            statistics[sizes == size] = np.vecdot(values, np.linalg.solve(blocks, values[..., None])[..., 0])
        return statistics

    def remove(self, place: int) -> None:
        """Condition on the rows of `units[place]` being zero."""
        entries = self._entries(self.units[place : place + 1])[0]
        columns = self._covariance[:, entries]
        regression = np.linalg.solve(columns[entries], columns.T)
        self.B = self.B - (self.B.ravel()[entries] @ regression).reshape(self.B.shape)
        self._covariance = self._covariance - columns @ regression
        self.units = np.delete(self.units, place)

    def _entries(self, units: Indices) -> Indices:
        """For units of one size, the places of each one's loadings in the flattened B."""
        rows, d = np.nonzero(units[:, None] == self._owner)[1], self.B.shape[1]
        return (rows[:, None] * d + np.arange(d)).reshape(len(units), -1)
