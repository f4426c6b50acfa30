"""The default rule: floating search along s, swaps, and perturb-and-retry.

Moves are made within a small pool of candidates, which is cheap. Scouting renews the pool from all the
variables. It may read all the data, so it waits until the pool has stopped offering clear gains.
"""

from time import monotonic

import numpy as np

from sparsegev import Covariance, Identity, Problem, Solution
from sparsegev_solvers.splicing.power import power_start
from sparsegev_solvers.splicing.ritz import Ritz
from sparsegev_solvers.splicing.subset import Subset
from sparsegev_solvers.splicing.sweep import Sweep
from sparsegev_solvers.splicing.wilks import Wilks

POOL = 32  # candidates in the pool, beyond twice the active units; twice as many in a thorough search
THIN_POOL = 14  # along a path with a thin M, where scouting gives exact gains
RETRIES = 60
RETURNS = 16  # retries in a row that end at the best subset, after which it stands
CHEAP_SCOUTING = 2**20  # elements of X, up to which retries also renew the pool
SMALL = 64  # up to this many variables, every kind of search is cheap
TOLERANCE = 1e-11


class Search:
    """Keeps the best subset found at each size. Past the deadline, a `monotonic` time, it only grows greedily."""

    subset: Subset
    partial: bool  # some units are outside the pool
    noise: float  # a gain that noise alone is unlikely to pass
    stale: bool  # the pool was chosen before the last large change
    steps: int  # entries since the pool was chosen

    def __init__(self, problem: Problem, deadline: float = np.inf) -> None:
        self.problem, self.deadline = problem, deadline
        thin = problem.M.factor is not None and problem.groups is None
        self.kind: type[Subset] = (
            Ritz if not thin else Wilks if problem.d_is_open and problem.samples else Sweep
        )
        self.forced = frozenset(problem.forced_units.tolist())
        self.records: dict[int, tuple[float, frozenset[int]]] = {}
        self.exhausted, self.gain, self.spare = False, 0.0, THIN_POOL if thin else POOL

    def solution(self, units: frozenset[int]) -> Solution:
        return Solution.in_span(self.problem, self.problem.variables_of(units), None)

    def reach(self, s: int) -> frozenset[int]:
        """The best subset of at most s units. The search goes one further, since an exit may improve on it."""
        if not self.records:
            self._begin()
        for _ in range(20 + 10 * s):  # rounding near collinearity can make a variable enter again and again
            size = len(self.subset.active)
            if size > s or self.exhausted or (size >= self.problem.min_s and self._late()):
                break
            self._advance()
        else:
            self.exhausted = True
        return self.records[max((size for size in self.records if size <= s), default=min(self.records))][1]

    def optimise(self, s: int) -> frozenset[int]:
        """The best subset of at most s units that a thorough search finds."""
        problem, starts, self.spare = self.problem, [], 2 * POOL
        if isinstance(problem.Sigma, Identity) and problem.groups is None and not self.forced:
            starts.append(power_start(problem, s))
            if problem.d == 1 and problem.p > SMALL and isinstance(problem.M, Covariance):
                # On data, the leading component stands out enough for these starts to find it.
                return self._settle(starts[0]).active
        self.reach(s + 2)
        best = max(
            (self._settle(start) for start in {self.reach(s), *starts}), key=lambda subset: subset.value
        )
        movable = len(best.active - self.forced) > 1 and len(best.active) < problem.n_units
        return (self._retry(best) if movable else best).active

    def _retry(self, best: Subset) -> Subset:
        """Walk from one local optimum to the next by perturbing it, until the best keeps coming back."""
        problem, s = self.problem, len(best.active)
        cheap = self.partial and problem.p * (problem.samples.n if problem.samples else 200) <= CHEAP_SCOUTING
        rng, current, returns = np.random.default_rng(0), best, 0
        for attempt in range(min(RETRIES, RETRIES * 200 // s**2)):
            if self._late() or returns == RETURNS:
                break
            trial = self._descend(self._perturbed(current, rng))
            returns = returns + 1 if trial.active == best.active else 0
            if trial.value > _above(best.value) or (cheap and attempt % 2 and not returns):
                trial = self._settle(trial.active)
            if len(trial.active) == s:
                current, best = trial, trial if trial.value > _above(best.value) else best
        return best

    def _begin(self) -> None:
        """Start from the forced units, or from the problem's start, whose subsets then set the first records."""
        start = self.problem.start
        self._scout(
            self.forced if start is None else self.forced.union(self.problem.units_of(start).tolist())
        )
        self.stale = start is None
        if start is not None:
            self._descend(self.subset)
        smaller = self.subset.copy()
        self._record(smaller)
        while (
            len(smaller.active) > self.problem.min_s and (leaving := smaller.best_exit(-np.inf)) is not None
        ):
            smaller.toggle(leaving)
            self._record(smaller)

    def _only_grows(self) -> bool:
        """In a fold, exits and swaps that need dense solves are worth their time only while the subset is small."""
        return self.problem.rough and self.kind is Ritz and len(self.subset.active) > 2 * self.problem.d + 2

    def _late(self) -> bool:
        return monotonic() > self.deadline

    def _advance(self) -> None:
        """Let the best candidate enter, then let units leave for as long as that sets records."""
        unit, gain = self._enter()
        clear = gain > max(self.noise, self.gain / 10)
        overdue = self.steps >= (4 + len(self.subset.active) // 4) * (4 if clear else 1)
        if self.partial and (unit is None or overdue or (self.stale and not clear)):
            self._scout(self.subset.active - {unit})
            self._record(self.subset if self._only_grows() else self._descend(self.subset))
            unit, gain = self._enter()
        if unit is None:
            self.exhausted = True
            return
        # A large gain, or one larger than the last, changes what the variables outside the pool could add.
        self.stale |= gain > min(self.noise, 2 * self.gain)
        self.gain, self.steps = gain, self.steps + 1
        self._record(self.subset)
        if self._only_grows():
            return
        while (size := len(self.subset.active) - 1) in self.records and size > 1:
            if (leaving := self.subset.best_exit(_above(self.records[size][0]), unit)) is None:
                break
            self.subset.toggle(leaving)
            unit = None
            self._record(self.subset)

    def _enter(self) -> tuple[int | None, float]:
        """The unit that entered, if any could, and its gain."""
        unit, before = self.subset.best_entry(), self.subset.value
        if unit is not None:
            self.subset.toggle(unit)
        return unit, self.subset.value - before

    def _scout(self, active: frozenset[int], growing: bool = True) -> None:
        """Fill the pool with the active units and the most promising others."""
        problem, size = self.problem, self.spare + (2 if growing else 1) * len(active)
        self.partial, self.noise, self.stale, self.steps = size < problem.n_units, 0.0, False, 0
        pool = np.arange(problem.n_units)
        if self.partial:
            gains = self.kind.scout(problem, active, growing)
            gains[list(active)] = np.inf
            further = min(2 * size, len(gains) - 1)
            order = np.argpartition(-gains, [size, further])
            pool, (edge, beyond) = np.sort(order[:size]), np.maximum(gains[order[[size, further]]], 0)
            # In an exponential tail each halving of the rank adds the same, and ten halvings pass the best noise.
            self.noise = float(edge + 10 * (edge - beyond))
        self.subset = self.kind(problem, pool, sorted(self.forced) + sorted(active - self.forced))

    def _record(self, subset: Subset) -> None:
        size = len(subset.active)
        if size not in self.records or subset.value > _above(self.records[size][0]):
            self.records[size] = subset.value, subset.active

    def _descend(self, subset: Subset) -> Subset:
        """Swap within the pool until no swap helps."""
        value = -np.inf
        while subset.value > value and not self._late():
            if swap := subset.best_swap(_above(value := subset.value)):
                subset.swap(*swap)
        return subset

    def _settle(self, active: frozenset[int]) -> Subset:
        """Swap, and scout again, until the subset stands."""
        value = -np.inf
        while True:
            self._scout(active, growing=self.kind is not Ritz or not isinstance(self.problem.Sigma, Identity))
            subset = self._descend(self.subset)
            if subset.active == active or subset.value <= value:
                return subset
            active, value = subset.active, subset.value

    def _perturbed(self, subset: Subset, rng: np.random.Generator) -> Subset:
        """Replace a random few of the units with the best others."""
        # Units are ordered by their own strength, so that the draw does not depend on the order of the columns.
        free = sorted(subset.active - self.forced, key=subset.strength)
        leaving = [free[k] for k in rng.permutation(len(free))[: rng.integers(2, min(len(free), 8) + 1)]]
        trial = subset.copy()
        for unit in leaving:
            trial.toggle(unit)
        for _ in leaving:
            entering = trial.best_entry(leaving)
            if entering is not None or (entering := trial.best_entry()) is not None:
                trial.toggle(entering)
        return trial


def _above(value: float) -> float:
    """The least value that counts as an improvement on this one."""
    return value + TOLERANCE * abs(value)
