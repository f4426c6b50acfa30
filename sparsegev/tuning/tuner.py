"""The one tuner: it walks a solver's path, on all the data or in folds, and picks a point."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from sparsegev.core.problem import Problem
from sparsegev.core.registry import registry
from sparsegev.core.solution import Solution
from sparsegev.core.solver import PenalizedSolver, Solver
from sparsegev.core.solving import is_determined, make_solver, require_feasible
from sparsegev.errors import PluginError, SolverError
from sparsegev.frontend.data import Data
from sparsegev.frontend.design import Design
from sparsegev.tuning.criteria import Criterion, NestedCriterion
from sparsegev.tuning.curves import Curve, Tuning, choose
from sparsegev.tuning.folds import design_folds


@dataclass(frozen=True, eq=False)
class Tuner:
    """Chooses whatever the design's settings leave automatic."""

    design: Design

    def run(self, solver: Solver, d: int | None, s: int | None) -> tuple[Solution, Tuning]:
        """The final solution, normalised under the unshrunk Sigma, and how it was chosen."""
        problem = self.design.problem
        if d is None and s is not None and problem.groups is None:
            problem = replace(problem, d=min(problem.d, s))
        elif d is None and s is not None:
            problem = replace(problem, d=min(problem.d, int(np.sort(np.bincount(problem.groups))[-s:].sum())))
        problem = replace(problem, d=d or min(problem.d, solver.max_d or problem.d), s=s)
        solver.check(problem)

        if d is None and problem.d > 1 and not solver.chooses_d:
            # The default solver chooses d for all: it is quick, and solvers are then compared at the same d.
            pilot = make_solver("splicing")
            tuning, path = self._search(pilot, problem, free_d=True)
            if tuning.d == problem.d and solver == pilot and s is None:
                return self._finish(solver, problem, tuning, path, problem.d)
            problem = replace(problem, d=tuning.d)
        tuning, path = self._search(solver, problem, free_d=False)
        return self._finish(solver, problem, tuning, path, 1 if d is None and solver.chooses_d else problem.d)

    @cached_property
    def _folds(self) -> list[tuple[Design, Data]]:
        """Slicing, scaling and screening are all redone from each fold's training samples."""
        design = self.design
        splits = design_folds(design, design.settings.cv, design.settings.random_state)
        return [(design.on_rows(train), design.data.take(test)) for train, test in splits]

    def _criterion(self, solver: Solver, free_d: bool) -> tuple[str, type[Criterion]]:
        name = self.design.settings.tuning
        automatic = "cv" if isinstance(solver, PenalizedSolver) else self.design.default_tuning()
        kind = registry().load("criterion", automatic if name == "auto" else name)
        if not (isinstance(kind, type) and issubclass(kind, Criterion)):
            raise PluginError(f"The criterion {name!r} is not a subclass of sparsegev.Criterion.")
        if free_d and not issubclass(kind, NestedCriterion):
            return automatic, registry().load("criterion", automatic)
        return automatic if name == "auto" else name, kind

    def _search(self, solver: Solver, problem: Problem, free_d: bool) -> tuple[Tuning, list[Solution]]:
        """Score every candidate. Also return the chosen path on all the data, if that was walked."""
        name, kind = self._criterion(solver, free_d)
        tau, penalized = self.design.settings.shrinkage, isinstance(solver, PenalizedSolver)
        if tau != "auto":
            taus: Sequence[float] = (tau,)
        else:
            taus = self.design.shrinkages() if kind.cross_validated and not penalized else (0.0,)
        if is_determined(problem, solver) and not free_d and (len(taus) == 1 or solver.max_p):
            return Tuning(None, [], taus[0], 0, problem.d), []

        parts = self._folds if kind.cross_validated else [(self.design, self.design.data)]
        criteria = [kind(design, data) for design, data in parts]
        curves, paths = [], {}
        for tau in taus:
            grid = solver.grid(problem.shrunk(tau)) if problem.s is None or penalized else [problem.s]
            curve, paths[tau] = _walk(solver, problem.d, tau, grid, criteria, free_d)
            curves.append(curve)
        tuning = choose(name, curves, problem.d, parsimonious=not penalized)
        return tuning, [] if kind.cross_validated else paths[tuning.shrinkage]

    def _finish(
        self, solver: Solver, problem: Problem, tuning: Tuning, path: list[Solution], min_d: int
    ) -> tuple[Solution, Tuning]:
        shrunk = problem.shrunk(tuning.shrinkage)
        if is_determined(problem, solver) and (min_d == problem.d or problem.s is None):
            solution = (
                next(solver.path(shrunk, solver.grid(shrunk))) if min_d < problem.d else solver.solve(shrunk)
            )
        else:
            solution, path = _reach(
                path or solver.path(shrunk, tuning.curve.grid), tuning.index, min_d, problem
            )
            solution = solver.refine(replace(shrunk, d=solution.d), solution)
        problem = replace(problem, d=max(solution.d, min_d))
        return require_feasible(problem, _unshrunk(problem, tuning.shrinkage, solution)), replace(
            tuning, path=path
        )


def _walk(
    solver: Solver, d: int, tau: float, grid: Sequence[Any], criteria: list[Criterion], free_d: bool
) -> tuple[Curve, list[Solution]]:
    """Advance the paths of all the folds together, until their mean loss has turned."""
    problems = [replace(c.design.problem, d=min(d, c.design.problem.d)) for c in criteria]
    table = np.zeros((0, len(criteria), d if free_d else 1))
    rows, sizes, best, first_path = [], [], [], []
    for solutions in zip(*(solver.path(problem.shrunk(tau), grid) for problem in problems), strict=False):
        row = np.zeros(table.shape[1:])
        for losses, criterion, problem, solution in zip(row, criteria, problems, solutions, strict=True):
            solution = _unshrunk(problem, tau, solution)
            if not free_d:
                losses[0] = criterion.loss(solution)
            elif isinstance(criterion, NestedCriterion) and solution.d:
                nested = criterion.losses(solution)
                losses[: len(nested)], losses[len(nested) :] = nested, nested[-1]
        rows.append(row)
        sizes.append(sum(len(solution.support) for solution in solutions) / len(solutions))
        first_path.append(solutions[0])
        best.append(float(row.sum(axis=0).min()) / len(row))
        if solver.stops_early and sizes[-1] and criteria[0].has_turned(best):
            break
    if not rows:
        raise SolverError(f"The solver {type(solver).__name__} yielded no solution.")
    return Curve(tau, grid, np.array(sizes), np.array(rows)), first_path


def _reach(
    solutions: Iterator[Solution] | list[Solution], index: int, min_d: int, problem: Problem
) -> tuple[Solution, list[Solution]]:
    """The feasible point of a path nearest after this index (or else before it), and the path so far."""
    path, chosen = [], None
    for solution in solutions:
        path.append(solution)
        if solution.d >= min_d and len(problem.units_of(solution.support)) <= (problem.s or problem.n_units):
            chosen = solution
            if len(path) > index:
                break
    if chosen is None:
        raise SolverError(f"No point of the solver's path has {min_d} directions and few enough variables.")
    return chosen, solutions if isinstance(solutions, list) else path


def _unshrunk(problem: Problem, tau: float, solution: Solution) -> Solution:
    """The same span, normalised and scored under the problem's own Sigma."""
    if not tau or not solution.d:
        return solution
    return Solution.in_span(
        problem, solution.support, solution.loadings, converged=solution.converged, details=solution.details
    )
