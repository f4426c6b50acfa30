"""Choose one point of a solver's path by a criterion, on all the samples or on folds."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from sparsegev.core.data import Data
from sparsegev.core.problem import Problem
from sparsegev.core.registry import registry
from sparsegev.core.solution import Solution
from sparsegev.core.solver import PenalizedSolver, Solver
from sparsegev.errors import SolverError
from sparsegev.linalg.arrays import Array
from sparsegev.methods.base import Method
from sparsegev.tuning import constants
from sparsegev.tuning.criteria import Criterion, NestedCriterion
from sparsegev.tuning.curves import Curve, Tuning, choose
from sparsegev.tuning.folds import Split, tuning_folds


@dataclass(frozen=True)
class Policy:
    """How a path is scored. It is settled on the whole sample, and holds in every fold.

    Attributes
    ----------
    name : str
    criterion : subclass of Criterion
    shrinkages : tuple of float
    """

    name: str
    criterion: type[Criterion]
    shrinkages: tuple[float, ...]

    @classmethod
    def of(cls, design: Method, solver: Solver, name: str) -> "Policy":
        criterion: type[Criterion] = registry().load("criterion", name)
        if design.settings.shrinkage != "auto":
            return cls(name, criterion, (design.settings.shrinkage,))
        # Only held-out samples can show that shrinkage helps.
        is_tuned = solver.tunes_shrinkage and criterion.cross_validated
        return cls(name, criterion, design.shrinkages() if is_tuned else (0.0,))


@dataclass(frozen=True, eq=False)
class Selection:
    """A chosen point of a path.

    Attributes
    ----------
    tuning : Tuning
    fold_solutions : list of Solution
        Each fold's solution at that point. Without folds there are none.
    end : Solution or None
        The last point reached on all the samples, with every direction. With folds it is None.
    """

    tuning: Tuning
    fold_solutions: list[Solution] = field(default_factory=list)
    end: Solution | None = None


@dataclass(frozen=True, eq=False)
class Selector:
    """Scores paths for one design, and poses its folds once."""

    design: Method

    @cached_property
    def splits(self) -> list[Split]:
        return tuning_folds(self.design)

    @cached_property
    def folds(self) -> list[tuple[Method, Data]]:
        """Preparation, slicing, scaling and screening are all redone from each fold's training samples."""
        return [(self.design.on_rows(train), self.design.raw.take(test)) for train, test in self.splits]

    def select(self, solver: Solver, problem: Problem, policy: Policy, *, any_d: bool = False) -> Selection:
        """Score every candidate, and choose. With `any_d`, points with fewer than d directions count too."""
        if policy.criterion.cross_validated:
            criteria = [policy.criterion(design, held_out) for design, held_out in self.folds]
            # A fold takes nothing from the whole sample's problem but d.
            parts = [c.design.problem for c in criteria]
            parts = [replace(part, d=min(problem.d, part.d), rough=True) for part in parts]
        else:
            criteria, parts = [policy.criterion(self.design, self.design.data)], [replace(problem, s=None)]

        curves, solutions = [], {}
        for tau in policy.shrinkages:
            grid = self._grid(solver, (replace(problem, d=1) if problem.d_is_open else problem).shrunk(tau))
            curve, solutions[tau] = _follow(
                solver, parts, criteria, tau, grid, problem.d if problem.d_is_open else 1
            )
            curves.append(curve)
        # The authors of the penalised methods take the minimum.
        negligible = None if isinstance(solver, PenalizedSolver) else criteria[0].negligible
        tuning = choose(
            policy.name, curves, problem.d, negligible=negligible, any_d=any_d or problem.d_is_open
        )
        points = solutions[tuning.shrinkage]
        if policy.criterion.cross_validated:
            if problem.samples is not None and issubclass(policy.criterion, NestedCriterion):
                tuning = replace(
                    tuning, predicts=_is_clearly_negative(tuning.curve.losses[tuning.index, :, -1])
                )
            return Selection(tuning, [solution.leading(tuning.d) for solution in points[tuning.index]])
        path = [point[0].leading(tuning.d) for point in points]
        return Selection(replace(tuning, path=path), end=points[-1][0])

    def held_out_scores(self, selection: Selection, solution: Solution) -> Array | None:
        """Each sample's scores by a fold that held it out, rotated to match the final directions."""
        if not selection.fold_solutions or self.design.response is None:
            return None
        design = self.design
        final = design.scores(solution, design.raw)
        held_out = final.copy()
        for (train, test), (fold, _), own in zip(
            self.splits, self.folds, selection.fold_solutions, strict=True
        ):
            held_out[test] = 0
            if own.d:
                scores = fold.scores(unshrunk(fold.problem, selection.tuning.shrinkage, own), design.raw)
                U, _, Vt = np.linalg.svd(scores[train].T @ final[train], full_matrices=False)
                held_out[test] = (scores[test] - scores.mean(axis=0)) @ U @ Vt
        return held_out

    def _grid(self, solver: Solver, problem: Problem) -> Sequence[Any]:
        if isinstance(solver, PenalizedSolver):
            return solver.grid(problem)
        grid, cap = solver.grid(problem) if problem.s is None else [problem.s], self.design.max_automatic_s
        return (
            grid
            if cap is None
            else [s for s in grid if not isinstance(s, Integral) or int(s) <= cap] or grid[:1]
        )


def unshrunk(problem: Problem, tau: float, solution: Solution) -> Solution:
    """The same span, normalised and scored under the problem's own Sigma. A bound held for the shrunk one only."""
    if not tau or not solution.d:
        return solution
    return Solution.in_span(
        problem, solution.support, solution.loadings, converged=solution.converged, details=solution.details
    )


def _follow(
    solver: Solver,
    parts: list[Problem],
    criteria: list[Criterion],
    tau: float,
    grid: Sequence[Any],
    width: int,
) -> tuple[Curve, list[tuple[Solution, ...]]]:
    """Advance the paths of all the parts together, until their mean loss has turned.

    With a `width` above 1, score the first 1, 2, ... directions of each point, and not only all of them.
    """
    points, rows, sizes, ranks, best = [], [], [], [], []
    for solutions in zip(*(solver.path(part.shrunk(tau), grid) for part in parts), strict=False):
        row = np.zeros((len(parts), width))
        for losses, criterion, part, solution in zip(row, criteria, parts, solutions, strict=True):
            _score(losses, criterion, unshrunk(part, tau, solution))
        points.append(solutions)
        rows.append(row)
        sizes.append(sum(len(solution.support) for solution in solutions) / len(solutions))
        ranks.append(all(s.d == part.d for s, part in zip(solutions, parts, strict=True)))
        best.append(min(np.add.reduce(row).tolist()) / len(row))
        if solver.stops_early:
            verdict = solver.has_turned(parts[0], best, sizes)
            if criteria[0].has_turned(best) if verdict is None else verdict:
                break
    if not rows:
        raise SolverError(f"The solver {type(solver).__name__} yielded no solution.")
    return Curve(tau, grid, np.array(sizes), np.array(ranks), np.array(rows)), points


def _is_clearly_negative(losses: Array) -> bool:
    """Whether the folds' losses are clearly below zero, which is the loss of having no direction."""
    if len(losses) < 4:
        return False
    return bool(losses.mean() + constants.SIGNAL_ERRORS * losses.std(ddof=1) / np.sqrt(len(losses)) < 0)


def _score(losses: Array, criterion: Criterion, solution: Solution) -> None:
    if len(losses) == 1:
        losses[0] = criterion.loss(solution)
    elif isinstance(criterion, NestedCriterion) and solution.d:
        nested = criterion.losses(solution)
        losses[: len(nested)], losses[len(nested) :] = nested, nested[-1]
