"""The one tuner: it walks a solver's path, on all the data or in folds, and picks a point."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from sparsegev.core.data import Data
from sparsegev.core.problem import Problem
from sparsegev.core.registry import registry
from sparsegev.core.solution import Solution
from sparsegev.core.solver import PenalizedSolver, Solver
from sparsegev.core.solving import DEFAULT_SOLVER, is_determined, make_solver, require_feasible
from sparsegev.errors import SolverError
from sparsegev.methods.base import Method
from sparsegev.tuning.criteria import Criterion, NestedCriterion
from sparsegev.tuning.curves import Tuning, beats, choose
from sparsegev.tuning.folds import design_folds
from sparsegev.tuning.walk import unshrunk, walk


@dataclass(frozen=True, eq=False)
class Tuner:
    """Chooses whatever the design's settings leave automatic."""

    design: Method
    default: str | None = None  # the criterion in place of the design's own

    def run(self, solver: Solver, d: int | None, s: int | None) -> tuple[Solution, Tuning]:
        """The final solution, normalised under the unshrunk Sigma, and how it was chosen."""
        solution, tuning = self._run(solver, d, s)
        if (
            self.design.settings.tuning == "auto"
            and tuning.is_close
            and len(self._shrinkages(solver, "cv")) > 1
        ):
            # Weak variables in a modest sample: folds and shrinkage are worth their time.
            return replace(self, default="cv")._run(solver, d if solver.chooses_d else tuning.d, s)
        return solution, tuning

    def _run(self, solver: Solver, d: int | None, s: int | None) -> tuple[Solution, Tuning]:
        problem = self.design.problem
        problem = replace(problem, d=d or min(problem.d, solver.max_d or problem.d))
        while d is None and s is not None and problem.d > 1 and problem.min_s > s:
            problem = replace(problem, d=problem.d - 1)
        problem = replace(problem, s=s)
        solver.check(problem)
        name = self._criterion(solver)

        own_d = d is None and solver.chooses_d and s is None
        tuning, taus = None, self._shrinkages(solver, name)
        if d is None and problem.d > 1 and not own_d:
            # The default solver chooses d for all: it is quick, and solvers are then compared at the same d.
            pilot = make_solver(DEFAULT_SOLVER)
            tuning = self._choose_d(pilot, problem)
            # The same path settles s, if it had the chosen d, or ranked single variables with no close call.
            clear = not tuning.is_close and problem.groups is None
            settled = not self.design.nested or (clear if tuning.path else tuning.d == problem.d)
            reusable = solver == pilot and tuning.criterion == name and settled
            if len(tuning.curves) == len(taus) > 2:
                # Spare directions call for more shrinkage, so the chosen d needs that much or a step less.
                taus = taus[max(taus.index(tuning.shrinkage) - 1, 0) :][:2]
            start = tuning.path[tuning.index].support if tuning.path and s is None else None
            problem, tuning = replace(problem, d=tuning.d, start=start), tuning if reusable else None
        if tuning is None:
            if is_determined(problem, solver) and len(taus) == 1:
                tuning = Tuning(None, [], taus[0], 0, problem.d)
            else:
                tuning = self._search(solver, problem, name, taus, any_d=own_d)
        return self._finish(solver, problem, tuning, 1 if own_d else problem.d)

    @cached_property
    def _folds(self) -> list[tuple[Method, Data]]:
        """Slicing, scaling and screening are all redone from each fold's training samples."""
        design = self.design
        splits = design_folds(design, design.settings.cv, design.settings.random_state)
        return [(design.on_rows(train), design.raw.take(test)) for train, test in splits]

    def _criterion(self, solver: Solver) -> str:
        if self.design.settings.tuning != "auto":
            return self.design.settings.tuning
        return solver.default_criterion or self.default or self.design.default_tuning()

    def _shrinkages(self, solver: Solver, name: str) -> tuple[float, ...]:
        """Only held-out samples can show that shrinkage helps."""
        if self.design.settings.shrinkage != "auto":
            return (self.design.settings.shrinkage,)
        tuned = solver.tunes_shrinkage and registry().load("criterion", name).cross_validated
        return self.design.shrinkages() if tuned else (0.0,)

    def _choose_d(self, pilot: Solver, problem: Problem) -> Tuning:
        name = self._criterion(pilot)
        if not issubclass(registry().load("criterion", name), NestedCriterion):
            name = self.design.default_tuning()
        taus = self._shrinkages(pilot, name)
        if self.design.nested:
            return self._search(pilot, problem, name, taus, each_d=True)
        best = self._search(pilot, replace(problem, d=1), name, taus)
        for d in range(2, problem.d + 1):
            rival = self._search(pilot, replace(problem, d=d), name, (best.shrinkage,))
            if not beats(rival, best):
                break
            best = rival
        return best

    def _grid(self, solver: Solver, problem: Problem) -> Sequence[Any]:
        if isinstance(solver, PenalizedSolver):
            return solver.grid(problem)
        grid, cap = solver.grid(problem) if problem.s is None else [problem.s], self.design.max_automatic_s
        return grid if cap is None else [s for s in grid if s <= cap] or grid[:1]

    def _search(
        self,
        solver: Solver,
        problem: Problem,
        name: str,
        taus: tuple[float, ...],
        *,
        each_d: bool = False,
        any_d: bool = False,
    ) -> Tuning:
        """Score every candidate, and choose. `each_d` chooses d too, and `any_d` leaves it to the solver."""
        kind: type[Criterion] = registry().load("criterion", name)
        parts = self._folds if kind.cross_validated else [(self.design, self.design.data)]
        smallest = replace(problem, d=1) if each_d else problem
        curves, paths = [], {}
        for tau in taus:
            criteria = [kind(design, data) for design, data in parts]
            grid = self._grid(solver, smallest.shrunk(tau))
            curve, paths[tau] = walk(solver, problem, tau, grid, criteria, each_d=each_d)
            curves.append(curve)
        negligible = None if isinstance(solver, PenalizedSolver) else criteria[0].negligible
        tuning = choose(name, curves, problem.d, negligible=negligible, any_d=each_d or any_d)
        if kind.cross_validated:
            return tuning
        return replace(tuning, path=[solution.leading(tuning.d) for solution in paths[tuning.shrinkage]])

    def _finish(
        self, solver: Solver, problem: Problem, tuning: Tuning, min_d: int
    ) -> tuple[Solution, Tuning]:
        shrunk = problem.shrunk(tuning.shrinkage)
        if is_determined(problem, solver) and min_d == problem.d:
            solution = solver.solve(shrunk)
        else:
            points = tuning.path or solver.path(
                shrunk, tuning.curve.grid if tuning.curves else solver.grid(shrunk)
            )
            solution, path = _reach(points, tuning.index, min_d)
            solution = solver.refine(replace(shrunk, d=solution.d), solution)
            tuning = replace(tuning, path=tuning.path or path)
        problem = replace(problem, d=max(solution.d, min_d))
        return require_feasible(problem, unshrunk(problem, tuning.shrinkage, solution)), tuning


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
