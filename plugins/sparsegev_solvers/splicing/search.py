"""The default rule: floating search along s, swaps, and perturb-and-retry.

Moves are made within a small pool of candidates, which is cheap. Scouting renews the pool from all the variables.
It may read all the data, so it waits until the pool has stopped offering clear gains.
"""

import numpy as np

from sparsegev import Problem, Solution
from sparsegev_solvers.splicing.ritz import Ritz
from sparsegev_solvers.splicing.subset import Subset
from sparsegev_solvers.splicing.sweep import Sweep

POOL = 48  # candidates in the pool, beyond twice the active units
CLEAR = 3.0  # a gain is clear when it is this many times the best one left outside the pool
LOOKAHEAD = 1  # sizes passed before a size is reported, since exits may still improve it
RETRIES = 40
TOLERANCE = 1e-11


class Search:
    """Keeps the best subset found at each size."""

    def __init__(self, problem: Problem, deadline: float = np.inf) -> None:
        self.problem = problem
        thin = problem.M.factor is not None and problem.groups is None
        self.kind: type[Subset] = Sweep if thin else Ritz
        self.records: dict[int, tuple[float, frozenset[int]]] = {}
        self.exhausted = False
        self._scout(frozenset(problem.forced_units.tolist()))
        self.stale = True
        self._record(self.subset)

    def solution(self, units: frozenset[int]) -> Solution:
        return Solution.on_support(
            self.problem, self.problem.variables_of({*units, *self.problem.forced_units})
        )

    def reach(self, s: int, last: int) -> frozenset[int]:
        """The best subset of at most s units, on a path that will end at `last`."""
        idle = 0
        while len(self.subset.active) < min(s + LOOKAHEAD, last + 1) and not self.exhausted:
            self._advance()
            idle += 1
            self.exhausted |= idle > 20 + 4 * s
        return self.records[max(min(s, max(self.records)), min(self.records))][1]

    def optimise(self, s: int) -> frozenset[int]:
        """The best subset of at most s units that a thorough search finds."""
        self.reach(s + 2, s + 2)
        best = self._settle(self.reach(s, s))
        free = len(best.active) - len(self.problem.forced_units)
        if free < 2 or len(best.active) == self.problem.n_units:
            return best.active
        rng, current = np.random.default_rng(0), best
        for _ in range(min(RETRIES, RETRIES * 200 // s**2)):
            trial = self._descend(self._perturbed(current, rng))
            if len(trial.active) < len(best.active):
                continue
            current = trial
            if trial.value > _above(best.value):
                current = best = self._settle(trial.active)
        return best.active

    def _advance(self) -> None:
        """Let the best candidate enter, then let units leave for as long as that sets records."""
        unit, before = self.subset.best_entry(), self.subset.value
        if unit is not None:
            self.subset.toggle(unit)
        clear = self.subset.value - before > CLEAR * self.outside
        overdue = self.steps >= (4 + len(self.subset.active) // 4) * (4 if clear else 1)
        if self.partial and (unit is None or overdue or (self.stale and not clear)):
            self._scout(self.subset.active - {unit})
            self._record(self._descend(self.subset))
            if (unit := self.subset.best_entry()) is not None:
                before = self.subset.value
                self.subset.toggle(unit)
                clear = self.subset.value - before > CLEAR * self.outside
        if unit is None:
            self.exhausted = True
            return
        self.stale, self.steps = self.stale or clear, self.steps + 1
        self._record(self.subset)
        while (size := len(self.subset.active) - 1) in self.records and size:
            if (leaving := self.subset.best_exit(_above(self.records[size][0]), unit)) is None:
                break
            self.subset.toggle(leaving)
            unit = None
            if not self._record(self.subset):
                self.subset.toggle(leaving)  # rounding promised a record, so leaving would start a cycle
                break

    def _scout(self, active: frozenset[int]) -> None:
        """Fill the pool with the active units and the most promising others."""
        problem, size = self.problem, POOL + 2 * len(active)
        self.partial, self.outside, self.stale, self.steps = size < problem.n_units, 0.0, False, 0
        pool = np.arange(problem.n_units)
        if self.partial:
            gains = self.kind.scout(problem, active)
            gains[list(active)] = np.inf
            order = np.argpartition(-gains, size)
            pool, self.outside = np.sort(order[:size]), float(gains[order[size]])
        forced = problem.forced_units.tolist()
        self.subset = self.kind(problem, pool, forced + sorted(active.difference(forced)))

    def _record(self, subset: Subset) -> bool:
        size = len(subset.active)
        better = size not in self.records or subset.value > _above(self.records[size][0])
        if better:
            self.records[size] = subset.value, subset.active
        return better

    def _descend(self, subset: Subset) -> Subset:
        """Swap within the pool until no swap helps."""
        value = -np.inf
        while subset.value > value and (swap := subset.best_swap(_above(value := subset.value))):
            subset.toggle(swap[0])
            subset.toggle(swap[1])
        return subset

    def _settle(self, active: frozenset[int]) -> Subset:
        """Swap, and scout again, until the subset stands."""
        value = -np.inf
        while True:
            self._scout(active)
            subset = self._descend(self.subset)
            if subset.active == active or subset.value <= value:
                return subset
            active, value = subset.active, subset.value

    def _perturbed(self, subset: Subset, rng: np.random.Generator) -> Subset:
        """Replace a random few of the units with the best others."""
        # Units are ordered by their own strength, so that the draw does not depend on the order of the columns.
        free = sorted(subset.active.difference(self.problem.forced_units.tolist()), key=self._strength)
        leaving = [free[k] for k in rng.permutation(len(free))[: rng.integers(2, min(len(free), 8) + 1)]]
        trial = subset.copy()
        for unit in leaving:
            trial.toggle(unit)
        for _ in leaving:
            entering = trial.best_entry(leaving)
            if entering is not None or (entering := trial.best_entry()) is not None:
                trial.toggle(entering)
        return trial

    def _strength(self, unit: int) -> float:
        A = self.problem.variables_of([unit])
        return float(self.problem.M.block(A).trace() / self.problem.Sigma.diagonal()[A].sum())


def _above(value: float) -> float:
    """The least value that counts as an improvement on this one."""
    return value + TOLERANCE * abs(value)
