"""Moves for any symmetric M, for groups and for two tables: rank by estimates, then confirm by a dense solve."""

from collections.abc import Iterable

import numpy as np
from scipy.linalg.lapack import dsyevd

from sparsegev import Array, Problem, whitener
from sparsegev_solvers.splicing.pairs import best_pair_values
from sparsegev_solvers.splicing.spectrum import Spectrum
from sparsegev_solvers.splicing.subset import Subset


class Ritz(Subset):
    def __init__(self, problem: Problem, pool: Array, active: Iterable[int]) -> None:
        self.problem, self.pool, variables = problem, pool, problem.variables_of(pool.tolist())
        self.M, self.S = problem.M.block(variables), problem.Sigma.block(variables)
        self.F = None if problem.M.factor is None else problem.M.factor[variables]
        self.white = np.array_equal(self.S, np.eye(len(variables)))
        self.owner = np.searchsorted(pool, variables if problem.groups is None else problem.groups[variables])
        self.place = {j: k for k, j in enumerate(pool.tolist())}
        self.second = variables >= (problem.split or 0)
        self.free = np.ones(len(pool), dtype=bool)
        self.free[np.searchsorted(pool, problem.forced_units)] = False
        self.known: dict[frozenset[int], float] = {}
        self._become(frozenset(active))

    @classmethod
    def scout(cls, problem: Problem, active: Iterable[int], growing: bool) -> Array:
        A, M, S, d = problem.variables_of(active), problem.M, problem.Sigma, problem.d
        spectrum = Spectrum(M.columns(A).T, S.columns(A).T, M.diagonal(), S.diagonal(), A, d)
        gains = spectrum.gains(problem.split is not None)
        if growing and M.factor is None:
            gains = _with_partners(gains, best_pair_values(problem), spectrum)
        if problem.split is not None:
            # The pool must hold candidates from both tables, whichever has the larger gains.
            for table in np.split(gains, [problem.split]):
                table[np.argsort(-table)[: d + 8]] += _shortfall_price(d)
        return _by_unit(gains, problem.groups)

    def toggle(self, unit: int) -> None:
        self._become(self.active ^ {unit})

    def swap(self, leaving: int, entering: int) -> None:
        self._become(self.active ^ {leaving, entering})

    def strength(self, unit: int) -> float:
        rows, A = self._rows(frozenset([unit])), self._rows(self.active)
        variance = np.maximum(self.S.diagonal(), 1e-300)
        return float((self.M[rows][:, A] ** 2 / variance[A] / variance[rows, None]).sum())

    def best_entry(self, barred: Iterable[int] = ()) -> int | None:
        spectrum, split = self._spectrum(), self.problem.split is not None
        gains = spectrum.gains(split)
        shut = [self.place[j] for j in (*self.active, *barred)]
        needed = self._needed() if split else 0
        best = self._confirmed(self._units(gains + needed), shut)
        if self.F is None and best is not None and len(spectrum.values) < 4 * self.problem.d + 16:
            # A direction that no single variable shows, as in CCA, may start from a pair.
            hoped = _with_partners(gains, spectrum.pair_values(self.M, self.S), spectrum)
            hoped = self._units(np.where(hoped > gains, hoped + needed, -np.inf))
            hoped[shut] = -np.inf
            if hoped.max() > self._value(self.active | {best}) - self.value:
                return int(self.pool[hoped.argmax()])
        return best

    def best_exit(self, floor: float, newest: int | None = None) -> int | None:
        estimates = self._exits()
        if self.problem.groups is None:
            estimates[estimates < floor - 2 * (self.value - floor)] = -np.inf
        best = self._confirmed(estimates, [] if newest is None else [self.place[newest]])
        return best if best is not None and self._value(self.active - {best}) > floor else None

    def best_swap(self, floor: float) -> tuple[int, int] | None:
        spectrum, inside = self._spectrum(), self._inside(self.active)
        i = np.flatnonzero(inside & self.free)
        if not len(i):
            return None
        if self.problem.groups is None:
            estimates = spectrum.swaps(np.flatnonzero(self.free[inside]))
        else:
            estimates = self._exits()[i, None] + self._units(spectrum.gains(False))
        if self.problem.split is not None and self.problem.groups is None:
            counts = np.bincount(self.second[inside], minlength=2)[self.second[i].astype(int)]
            estimates[(counts <= self.problem.d)[:, None] & (self.second[i, None] != self.second)] = -np.inf
        estimates[:, inside] = -np.inf
        best = None
        for a, b in zip(*np.divmod(self._shortlist(estimates.ravel(), 2), len(self.pool)), strict=True):
            swap = int(self.pool[i[a]]), int(self.pool[b])
            if (value := self._value(self.active.symmetric_difference(swap))) > floor:
                floor, best = value, swap
        return best

    def _become(self, active: frozenset[int]) -> None:
        self.active, self.value = active, self._value(active)
        self._decomposed: Spectrum | None = None

    def _spectrum(self) -> Spectrum:
        if self._decomposed is None:
            A, M, S = self._rows(self.active), self.M, self.S
            self._decomposed = Spectrum(M[A], S[A], M.diagonal(), S.diagonal(), A, self.problem.d)
        return self._decomposed

    def _inside(self, units: frozenset[int]) -> Array:
        inside = np.zeros(len(self.pool), dtype=bool)
        inside[[self.place[j] for j in units]] = True
        return inside

    def _rows(self, units: frozenset[int]) -> Array:
        return self._inside(units)[self.owner].nonzero()[0]

    def _units(self, gains: Array) -> Array:
        return _by_unit(gains, None if self.problem.groups is None else self.owner)

    def _exits(self) -> Array:
        """An estimate of the value without each unit of the pool; -inf for those that cannot leave."""
        spectrum, changes = self._spectrum(), np.full(len(self.owner), -np.inf)
        changes[self._rows(self.active)] = spectrum.exits() - spectrum.values[: self.problem.d].sum()
        return np.where(self.free, self.value + self._units(changes), -np.inf)

    def _needed(self) -> Array:
        """A bonus for the variables of a table that has fewer than d."""
        short = np.bincount(self.second[self._rows(self.active)], minlength=2) < self.problem.d
        return _shortfall_price(self.problem.d) * short[self.second.astype(int)]

    def _shortlist(self, estimates: Array, generosity: int = 1) -> Array:
        """The best few candidates: fewer as dense solves get dearer, more where groups blur the estimates."""
        count = 8 if self.problem.groups is not None else 3 if len(self.active) <= 16 else 1
        count = min(count * generosity, len(estimates))
        best = np.argpartition(-estimates, count - 1)[:count]
        return np.sort(best[estimates[best] > -np.inf])

    def _confirmed(self, estimates: Array, shut: list[int]) -> int | None:
        """The unit whose toggle gives the highest value, among those with the best estimates."""
        estimates[shut] = -np.inf
        units = self.pool[self._shortlist(estimates)].tolist()
        return max(units, key=lambda j: self._value(self.active ^ {j}), default=None)

    def _value(self, units: frozenset[int]) -> float:
        if units not in self.known:
            A, d = self._rows(units), self.problem.d
            T = None if self.white else whitener(self.S[A][:, A])
            if self.F is not None:
                G = self.F[A] if T is None else T.T @ self.F[A]
                K = G.T @ G
            else:
                K = self.M[A][:, A] if T is None else T.T @ self.M[A][:, A] @ T
            top = dsyevd(K, compute_v=0)[0][-d:] if K.size else np.zeros(0)
            if self.problem.split is not None:
                shortfall = np.maximum(d - np.bincount(self.second[A], minlength=2), 0).sum()
                top = np.append(np.maximum(top, 0), -_shortfall_price(d) * shortfall)
            self.known[units] = float(top.sum())
        return self.known[units]


def _shortfall_price(d: int) -> float:
    """What each variable missing from a table costs: more than d correlations can make up."""
    return 2.0 * d + 1


def _by_unit(gains: Array, owner: Array | None) -> Array:
    if owner is None:
        return gains
    usable = gains > -np.inf
    return np.where(np.bincount(owner, usable) > 0, np.bincount(owner, np.where(usable, gains, 0)), -np.inf)


def _with_partners(gains: Array, pairs: Array, spectrum: Spectrum) -> Array:
    """Raise each gain to half of what the variable's best pair would add, by displacing the d-th direction."""
    displaced = max(spectrum.values[spectrum.d - 1], 0) if len(spectrum.values) >= spectrum.d else 0
    share = (pairs - displaced) / (2 if len(spectrum.values) >= spectrum.d else 1)
    return np.where(gains > -np.inf, np.maximum(gains, share), -np.inf)
