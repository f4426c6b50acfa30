"""Moves for any symmetric M, and for groups: rank by a Rayleigh-Ritz step, then confirm by a dense solve."""

from collections.abc import Iterable

import numpy as np

from sparsegev import COLLINEAR, Array, Problem, eigh, whitener
from sparsegev_solvers.splicing.subset import Subset

CONFIRMED = 6  # the candidates for one move that get a dense solve


class Ritz(Subset):
    def __init__(self, problem: Problem, pool: Array, active: Iterable[int]) -> None:
        self.problem, variables = problem, problem.variables_of(pool)
        self.M, self.S = problem.M.block(variables), problem.Sigma.block(variables)
        self.pool = pool
        self.owner = np.searchsorted(pool, variables if problem.groups is None else problem.groups[variables])
        self.forced = frozenset(problem.forced_units.tolist())
        self.active = frozenset(active)
        self.value = self._value(self.active)

    @staticmethod
    def scout(problem: Problem, active: Iterable[int]) -> Array:
        A, M, S = problem.variables_of(active), problem.M, problem.Sigma
        gains = _gains(M.columns(A), S.columns(A), M.diagonal(), S.diagonal(), A, problem.d)
        return gains if problem.groups is None else _by_unit(gains, problem.groups)

    def toggle(self, unit: int) -> None:
        self.active = self.active ^ {unit}
        self.value = self._value(self.active)

    def best_entry(self, barred: Iterable[int] = ()) -> int | None:
        entries = self._entries(self.active, frozenset(barred), CONFIRMED)
        return max(entries, key=lambda j: self._value(self.active | {j}), default=None)

    def best_exit(self, floor: float, newest: int | None = None) -> int | None:
        value, unit = max(((value, i) for value, i in self._exits() if i != newest), default=(floor, None))
        return unit if value > floor else None

    def best_swap(self, floor: float) -> tuple[int, int] | None:
        best = None
        for _, i in self._exits():
            rest = self.active - {i}
            for j in self._entries(rest, self.active, CONFIRMED // 2):
                if (value := self._value(rest | {j})) > floor:
                    floor, best = value, (i, j)
        return best

    def _rows(self, units: frozenset[int]) -> Array:
        chosen = np.zeros(len(self.pool), dtype=bool)
        chosen[np.searchsorted(self.pool, list(units))] = True
        return np.flatnonzero(chosen[self.owner])

    def _value(self, units: frozenset[int]) -> float:
        A = self._rows(units)
        T = whitener(self.S[A[:, None], A])
        return float(eigh(T.T @ self.M[A[:, None], A] @ T)[0][: self.problem.d].sum()) if T.size else 0.0

    def _entries(self, units: frozenset[int], barred: frozenset[int], count: int) -> list[int]:
        A, M, S = self._rows(units), self.M, self.S
        gains = _by_unit(_gains(M[:, A], S[:, A], M.diagonal(), S.diagonal(), A, self.problem.d), self.owner)
        order = np.argsort(-gains, kind="stable")
        return [j for j in self.pool[order[gains[order] > -np.inf]].tolist() if j not in barred][:count]

    def _exits(self) -> list[tuple[float, int]]:
        """The value without each free unit, for the units that are missed least."""
        exits = [(self._value(self.active - {i}), i) for i in sorted(self.active - self.forced)]
        return sorted(exits, reverse=True)[: 2 * CONFIRMED]


def _gains(M_A: Array, S_A: Array, M_diagonal: Array, variance: Array, A: Array, d: int) -> Array:
    """What each variable would add to A, from the columns A of both matrices; -inf if it is collinear."""
    T = whitener(S_A[A])
    values, vectors = eigh(T.T @ M_A[A] @ T) if T.size else (np.zeros(0), np.zeros((0, 0)))
    B = T @ vectors
    H, G = S_A @ B, M_A @ B
    pivot = variance - np.einsum("ij,ij->i", H, H)
    usable = pivot > COLLINEAR * variance
    pivot = np.where(usable, pivot, 1)
    # With e_j made orthogonal to A, M gains a diagonal entry and a coupling to each eigenvector.
    corner = (M_diagonal + np.einsum("ij,ij->i", H, H * values - 2 * G)) / pivot
    if len(values) < d:
        return np.where(usable, corner, -np.inf)
    coupling = (G - H * values)[:, :d] ** 2 / pivot[:, None]
    half = (corner[:, None] - values[:d]) / 2
    return np.where(usable, (half + np.sqrt(half**2 + coupling)).sum(axis=1), -np.inf)


def _by_unit(gains: Array, owner: Array) -> Array:
    usable = gains > -np.inf
    return np.where(np.bincount(owner, usable) > 0, np.bincount(owner, np.where(usable, gains, 0)), -np.inf)
