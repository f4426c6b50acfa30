"""The default fit, which also settles for every other solver what d is and whether folds are needed.

The penalised likelihood goes first, since it needs no folds, and its fit stands if it is plainly complete. Otherwise
the fit is a sparse copy of an average of cross-validated regressions.
"""

from dataclasses import dataclass, field
from functools import cached_property

from sparsegev.core.problem import Problem
from sparsegev.core.solution import Solution
from sparsegev.core.solver import Solver
from sparsegev.tuning.average import average
from sparsegev.tuning.clarity import is_clear
from sparsegev.tuning.criteria import NestedCriterion
from sparsegev.tuning.curves import Tuning
from sparsegev.tuning.dimension import choose_d
from sparsegev.tuning.distil import distil
from sparsegev.tuning.folds import NoFoldsError
from sparsegev.tuning.selection import Policy, Selection, Selector, unshrunk
from sparsegev.tuning.targets import targets


@dataclass(frozen=True, eq=False)
class Pilot:
    """The default solver's work on one problem. Each piece is done when it is first needed, and only once.

    Attributes
    ----------
    selector : Selector
    solver : Solver
        The default one.
    problem : Problem
    d_is_open : bool
        Whether `problem.d` is only an upper limit.
    """

    selector: Selector
    solver: Solver
    problem: Problem
    d_is_open: bool
    _selections: dict[Policy, Selection] = field(default_factory=dict)

    def policy_for(self, solver: Solver) -> Policy:
        """The user's criterion; or else the solver's; or else the method's, unless that leaves doubt."""
        design = self.selector.design
        name = design.settings.tuning
        if name == "auto":
            name = solver.default_criterion or ("cv" if self._needs_folds else design.default_tuning())
        if solver == self.solver and name == design.default_tuning():
            return self._first_policy
        return Policy.of(design, solver, name)

    def selection(self, policy: Policy) -> Selection:
        """The default solver's best point, and its best d if that is open."""
        if policy not in self._selections:
            select = choose_d if self.d_is_open else Selector.select
            self._selections[policy] = select(self.selector, self.solver, self.problem, policy)
        return self._selections[policy]

    @cached_property
    def d(self) -> int:
        """The number of directions: by the user's criterion if it can choose one, or else the default fit's."""
        policy = self.policy_for(self.solver)
        can_choose = issubclass(policy.criterion, NestedCriterion)
        if (self.selector.design.settings.tuning == "auto" or not can_choose) and self.distilled:
            return self.distilled[0].d
        return (self.selection(policy) if can_choose else self._first).tuning.d

    def settles_s(self, policy: Policy) -> bool:
        """Whether the path that chose d serves for s too: it had that d, or ranked variables for every d at once."""
        if not self.d_is_open:
            return True
        if not issubclass(policy.criterion, NestedCriterion):
            return False
        by_likelihood = not policy.criterion.cross_validated and self.problem.groups is None
        return by_likelihood or self.d == self.problem.d or not self.selector.design.nested

    @cached_property
    def distilled(self) -> tuple[Solution, Tuning] | None:
        """The sparse copy of an average, where folds are needed. It sets its own shrinkage, and cannot screen."""
        design, problem = self.selector.design, self.problem
        if design.settings.shrinkage != "auto" or design.settings.screen is not None or not self._needs_folds:
            return None
        first, end, columns = self._first.tuning, self._first.end, design.columns
        assert end is not None
        Y = targets(design, first.path[first.index], end, 1 if self.d_is_open else problem.d)
        found = average(columns.Z, Y, self.selector.splits, problem.always_include, columns.effective_n)
        return distil(design, self.solver, problem, found, Y, choose_d=self.d_is_open)

    @cached_property
    def _first_policy(self) -> Policy:
        return Policy.of(self.selector.design, self.solver, self.selector.design.default_tuning())

    @property
    def _first(self) -> Selection:
        """The choice of the method's own criterion."""
        return self.selection(self._first_policy)

    @cached_property
    def _needs_folds(self) -> bool:
        """Whether the criterion's choice of s is in doubt, and the samples allow folds."""
        if self.problem.samples is None or self.problem.s is not None or not self._first.tuning.path:
            return False
        tuning = self._first.tuning
        if is_clear(
            self.selector.design, unshrunk(self.problem, tuning.shrinkage, tuning.path[tuning.index])
        ):
            return False
        try:
            return bool(self.selector.splits)
        except NoFoldsError:
            return False
