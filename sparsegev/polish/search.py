"""Choose the variables and the number of directions by the forward model's penalised likelihood."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri

from sparsegev.core.problem import Problem
from sparsegev.linalg.arrays import Array, Indices
from sparsegev.linalg.eigen import eigh
from sparsegev.polish.candidates import SHORTLIST, Candidates, Shortlist, find_candidates
from sparsegev.polish.forward import Forward, fit_forward
from sparsegev.polish.outcome import Outcome, Variables
from sparsegev.polish.score import propose_direction, score_tests
from sparsegev.polish.wald import Units, Wald

MAX_STEPS = 3
"""Scoring steps before the model is tested for shrinking. One with a needless direction may never converge."""

MAX_CLIMBS = 3  # further rounds of steps, for a model that can neither shrink nor converge
MAX_PASSES = 5  # over X: one for each direction, and one that finds nothing

COMPARABLE, MODEST = 1 / 8, 10_000
"""To save time, a direction whose signal exceeds the noise is not tested if it has this share of the strongest one's
information. That holds up to this many samples: with more, the gaps between discrete scores can feign information.
"""

NEGLIGIBLE = 1e-4
"""The least evidence a sample for trying a direction. With a million, the smoother's own misfit is significant."""

TRIAL_ALPHA = 0.1
"""A variable is tried if its score test passes at this level. That test is cautious, and Wald's then decides."""


def has_converged(fit: Forward) -> bool:
    """Whether the last step was well within the estimate's own error, whose mean gain is one a loading."""
    return fit.gain < 2 + fit.B.size / 8


def _best_hope(fit: Forward) -> float:
    """The least deviance that climbing could reach.

    Steps gain more than they promise, as the smoothers gain too. After a very large promise, anything can happen.
    """
    return fit.deviance - 4 * fit.gain - 20 if fit.gain < 100 else -np.inf


@dataclass(frozen=True, eq=False)
class Search:
    """Moves from one fit of the forward model to a better one, with at most `max_d` directions."""

    problem: Problem
    outcome: Outcome
    units: Units
    max_d: int

    def run(self, start: Forward) -> Forward:
        """Shrink the model and grow it in turn."""
        fit = self.shrink(start)
        for _ in range(MAX_PASSES):
            smaller, fit = fit, self.grow(fit, self.candidates(fit, start, SHORTLIST))
            # A few more variables hardly change the residuals, so another pass would list the same candidates.
            if fit.d == smaller.d and len(set(fit.variables.index) - set(smaller.variables.index)) <= 2:
                break
        return fit

    def price(self, fit: Forward) -> float:
        """What the fit pays for its variables."""
        if fit.d == 0:
            return 0.0
        return float(self.units.prices(np.unique(self.units.of[fit.variables.index]), fit.d).sum())

    def criterion(self, fit: Forward) -> float:
        """The penalised deviance."""
        return fit.deviance + self.price(fit)

    def climb(self, variables: Variables, B: Array, start: Forward | None, goal: float = np.inf) -> Forward:
        """Take scoring steps from B until they are negligible, or until the criterion cannot reach a goal."""
        fit = fit_forward(self.outcome, variables, B, start)
        goal, length = goal - self.price(fit), 1.0
        # The variances of a first fit are still rough, unless they come from a model with the same d.
        settled = start is not None and start.d == fit.d
        for _ in range(MAX_STEPS):
            if (settled and has_converged(fit)) or _best_hope(fit) > goal:
                break
            trial = fit_forward(self.outcome, variables, fit.B + length * fit.step, fit)
            if settled and trial.deviance > fit.deviance + fit.gain / 2:
                length /= 2
            else:
                fit, settled = trial, True
        return fit

    def converge(self, fit: Forward) -> Forward:
        """Climb on, for a limited time."""
        for _ in range(MAX_CLIMBS):
            if not has_converged(fit):
                fit = self.climb(fit.variables, fit.estimate, fit)
        return fit

    def shrink(self, fit: Forward) -> Forward:
        """Drop the variables and the directions that do not pay their way, and converge."""
        is_final = False
        while fit.d:
            smaller = self.without_variables(fit)
            if smaller is fit:
                smaller = self._without_direction(fit)
            if smaller is not fit:
                fit, is_final = smaller, False
            elif is_final or has_converged(fit):
                break
            else:
                fit, is_final = self.converge(fit), True
        return fit

    def without_variables(self, fit: Forward, size: int | None = None) -> Forward:
        """Remove the weakest unit while it fails its Wald test, or else while there are more than `size`."""
        wald = Wald(fit, self.units)
        while size is None or len(wald.units) > size:
            margins = wald.statistics() - self.units.prices(wald.units, fit.d)
            sizes = self.units.sizes[wald.units]
            margins[self.units.forced[wald.units] | (sizes.sum() - sizes < fit.d)] = np.inf
            if np.isinf(margins.min()) or (size is None and margins.min() >= 0):
                break
            wald.remove(int(margins.argmin()))
        kept = wald.kept
        if kept.all():
            return fit
        variables = self.outcome.variables(fit.variables.index[kept], fit.variables.x[kept])
        return self.climb(variables, wald.B[kept], fit)

    def _without_direction(self, fit: Forward) -> Forward:
        """The fit without the direction along which mu and eta change least, if that is better."""
        values, vectors = eigh(fit.information)
        if self.outcome.n <= MODEST and values[-1] > max(self.outcome.n, COMPARABLE * values[0]):
            return fit
        variables, B = fit.variables, fit.estimate @ vectors[:, :-1]
        if fit.d == 1:
            forced = self.units.forced[self.units.of[variables.index]]
            variables, B = self.outcome.variables(variables.index[forced], variables.x[forced]), B[forced]
        goal = self.criterion(fit)
        smaller = self.climb(variables, B, fit, goal)
        if self.criterion(smaller) >= goal > _best_hope(smaller) + self.price(smaller):
            smaller = self.converge(smaller)
        return smaller if self.criterion(smaller) < goal else fit

    def candidates(self, fit: Forward, start: Forward, count: int) -> Candidates:
        """One pass over X. `count` units are shortlisted for the present directions."""
        # The solver has computed Sigma's columns for its own variables. Any other would cost a pass.
        known = np.intersect1d(fit.variables.index, start.variables.index, assume_unique=True)
        return find_candidates(fit, self.problem, self.units, known, count)

    def grow(self, fit: Forward, candidates: Candidates) -> Forward:
        """Try the candidates in the present directions, and then in a further one."""
        entering = candidates.entering
        while fit.d and len(entering.index):
            units, margins = self._entry_margins(fit, entering)
            if margins.max() <= 0:
                break
            smaller, fit = fit, self._better(fit, self.with_units(fit, entering, units[margins > 0]))
            if fit is smaller:
                break
            entering = entering.outside(fit)
        if fit.d < self.max_d:
            price = chdtri(1, TRIAL_ALPHA / self.units.rivals.max())
            proposal = propose_direction(fit, candidates, price)
            if proposal.evidence > NEGLIGIBLE * self.outcome.n:
                shortlist, direction = proposal.shortlist, proposal.loadings
                used = shortlist.index[direction[len(fit.B) :] != 0]
                fit = self._better(fit, self.with_units(fit, shortlist, self.units.of[used], direction))
        return fit

    def _entry_margins(self, fit: Forward, shortlist: Shortlist) -> tuple[Indices, Array]:
        """The shortlist's units, and by how much each passes its score test."""
        units, owner = np.unique(self.units.of[shortlist.index], return_inverse=True)
        statistics = np.bincount(owner, score_tests(fit, shortlist.x))
        return units, statistics - self.units.prices(units, fit.d, TRIAL_ALPHA)

    def with_units(
        self, fit: Forward, shortlist: Shortlist, units: Indices, direction: Array | None = None
    ) -> Forward:
        """The fit with these units of the shortlist added, and perhaps a direction over all the variables of both."""
        B = np.vstack([fit.estimate, np.zeros((len(shortlist.index), fit.d))])
        if direction is not None:
            B = np.column_stack([B, direction])
        index = np.concatenate([fit.variables.index, shortlist.index])
        kept = np.isin(self.units.of[index], units)
        kept[: len(fit.B)] = True
        x = np.vstack([fit.variables.x, shortlist.x])
        return self.climb(self.outcome.variables(index[kept], x[kept]), B[kept], fit)

    def _better(self, fit: Forward, larger: Forward) -> Forward:
        """What is left of a larger model after shrinking, if that is another model and a better one."""
        rival = self.shrink(larger)
        same = rival.d == fit.d and set(rival.variables.index) == set(fit.variables.index)
        return fit if same or self.criterion(rival) >= self.criterion(fit) else rival
