"""Decide how a fit is tuned, and tune it.

By default the penalised likelihood goes first, since it needs no folds. Its fit stands if it is plainly complete.
Otherwise folds decide: the default solver copies an average of cross-validated regressions, and any other solver
has its own path cross-validated. The default solver chooses d for all, so that solvers are compared alike.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from sparsegev.core.problem import Problem
from sparsegev.core.solution import Solution
from sparsegev.core.solver import Solver
from sparsegev.core.solving import DEFAULT_SOLVER, is_determined, make_solver, require_feasible
from sparsegev.errors import SolverError
from sparsegev.methods.base import Method
from sparsegev.tuning.average import average
from sparsegev.tuning.clarity import is_clear
from sparsegev.tuning.criteria import NestedCriterion
from sparsegev.tuning.curves import Tuning
from sparsegev.tuning.dimension import choose_d
from sparsegev.tuning.distil import distil
from sparsegev.tuning.folds import NoFoldsError
from sparsegev.tuning.selection import Policy, Selection, Selector, unshrunk
from sparsegev.tuning.targets import targets


def tune(design: Method, solver: Solver, d: int | None, s: int | None) -> tuple[Solution, Tuning]:
    """The final solution, normalised under the unshrunk Sigma, and how it was chosen. None leaves d or s open."""
    problem = replace(design.problem, d=d or min(design.problem.d, solver.max_d or design.problem.d))
    while d is None and s is not None and problem.d > 1 and problem.min_s > s:
        problem = replace(problem, d=problem.d - 1)
    problem = replace(problem, s=s)
    solver.check(problem)
    return Tuner(design, Selector(design), problem, d is None and problem.d > 1).run(solver)


@dataclass(frozen=True, eq=False)
class Tuner:
    """Tunes one problem. Each piece of the default fit is computed when it is first needed."""

    design: Method
    selector: Selector
    problem: Problem
    d_is_open: bool

    def run(self, solver: Solver) -> tuple[Solution, Tuning]:
        if solver == self._default_solver and self.design.settings.tuning == "auto" and self._distilled:
            return self._distilled
        policy, problem = Policy.of(self.design, solver, self._criterion(solver)), self.problem
        own_d = self.d_is_open and solver.chooses_d and problem.s is None
        if self.d_is_open and not own_d:
            if solver == self._default_solver and issubclass(policy.criterion, NestedCriterion):
                selection = self._by_default_solver(policy)
                if self._settles_s(selection.tuning):
                    return self._finish(solver, replace(problem, d=selection.tuning.d), selection)
                problem = replace(problem, d=selection.tuning.d)
            else:
                problem = replace(problem, d=self._dimension())
        if is_determined(problem, solver) and len(policy.shrinkages) == 1:
            selection = Selection(Tuning(None, [], policy.shrinkages[0], 0, problem.d))
        elif solver == self._default_solver and not self.d_is_open:
            selection = self._by_default_solver(policy)
        else:
            selection = self.selector.select(solver, problem, policy, any_d=own_d)
        return self._finish(solver, problem, selection, any_d=own_d)

    def _criterion(self, solver: Solver) -> str:
        if self.design.settings.tuning != "auto":
            return self.design.settings.tuning
        return solver.default_criterion or ("cv" if self._needs_folds else self.design.default_tuning())

    def _dimension(self) -> int:
        """The d of the default solver, by the user's criterion if that can choose one."""
        policy = Policy.of(self.design, self._default_solver, self._criterion(self._default_solver))
        if self.design.settings.tuning == "auto" and self._distilled:
            return self._distilled[0].d
        if not issubclass(policy.criterion, NestedCriterion):
            return self._distilled[0].d if self._distilled else self._first.tuning.d
        return self._by_default_solver(policy).tuning.d

    def _settles_s(self, tuning: Tuning) -> bool:
        """Whether the path that chose d serves for s too: it had that d, or ranked variables for every d at once."""
        ranked_by_likelihood = bool(tuning.path) and self.problem.groups is None
        return tuning.d == self.problem.d or not self.design.nested or ranked_by_likelihood

    @cached_property
    def _default_solver(self) -> Solver:
        return make_solver(DEFAULT_SOLVER)

    @cached_property
    def _selections(self) -> dict[Policy, Selection]:
        return {}

    def _by_default_solver(self, policy: Policy) -> Selection:
        if policy not in self._selections:
            arguments = self._default_solver, self.problem, policy
            found = (
                choose_d(self.selector, *arguments) if self.d_is_open else self.selector.select(*arguments)
            )
            self._selections[policy] = found
        return self._selections[policy]

    @cached_property
    def _first(self) -> Selection:
        """The default solver's choice by the method's own criterion."""
        return self._by_default_solver(
            Policy.of(self.design, self._default_solver, self.design.default_tuning())
        )

    @cached_property
    def _needs_folds(self) -> bool:
        """Whether the criterion's choice of s is in doubt, and the samples allow folds."""
        if self.problem.samples is None or self.problem.s is not None or not self._first.tuning.path:
            return False
        tuning = self._first.tuning
        if is_clear(self.design, unshrunk(self.problem, tuning.shrinkage, tuning.path[tuning.index])):
            return False
        try:
            return bool(self.selector.splits)
        except NoFoldsError:
            return False

    @cached_property
    def _distilled(self) -> tuple[Solution, Tuning] | None:
        """The sparse copy of an average, where folds are needed. It sets its own shrinkage, and cannot screen."""
        design, problem = self.design, self.problem
        if design.settings.shrinkage != "auto" or design.settings.screen is not None or not self._needs_folds:
            return None
        first, end = self._first.tuning, self._first.end
        assert end is not None
        Y = targets(design, first.path[first.index], end, 1 if self.d_is_open else problem.d)
        found = average(
            design.columns.Z, Y, self.selector.splits, problem.always_include, design.columns.effective_n
        )
        return distil(design, self._default_solver, problem, found, Y, choose_d=self.d_is_open)

    def _finish(
        self, solver: Solver, problem: Problem, selection: Selection, *, any_d: bool = False
    ) -> tuple[Solution, Tuning]:
        """Solve on all the samples at the chosen point."""
        tuning, min_d = selection.tuning, 1 if any_d else problem.d
        shrunk = problem.shrunk(tuning.shrinkage)
        if is_determined(problem, solver) and min_d == problem.d:
            solution = solver.solve(shrunk)
        else:
            grid = tuning.curve.grid if tuning.curves else solver.grid(shrunk)
            solution, path = _reach(tuning.path or solver.path(shrunk, grid), tuning.index, min_d)
            solution = solver.refine(replace(shrunk, d=solution.d), solution)
            tuning = replace(tuning, path=tuning.path or path)
        problem = replace(problem, d=max(solution.d, min_d))
        solution = self.design.finish(
            require_feasible(problem, unshrunk(problem, tuning.shrinkage, solution))
        )
        if self.design.response is not None:
            tuning = replace(tuning, held_out=self.selector.held_out_scores(selection, solution))
        return solution, tuning


def _reach(solutions: Iterable[Solution], index: int, min_d: int) -> tuple[Solution, list[Solution]]:
    """The feasible point of a path at or next after this index (or else the last one), and the path so far."""
    path, chosen = [], None
    for solution in solutions:
        path.append(solution)
        if solution.d >= min_d:
            chosen = solution
            if len(path) > index:
                break
    if chosen is None:
        raise SolverError(f"No point of the solver's path has {min_d} independent directions. Lower d.")
    return chosen, path
