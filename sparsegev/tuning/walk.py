"""Follow a solver's path, and score each point."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sparsegev.core.problem import Problem
from sparsegev.core.solution import Solution
from sparsegev.core.solver import Solver
from sparsegev.errors import SolverError
from sparsegev.linalg.arrays import Array
from sparsegev.tuning.criteria import Criterion, NestedCriterion
from sparsegev.tuning.curves import Curve


def walk(
    solver: Solver,
    problem: Problem,
    tau: float,
    grid: Sequence[Any],
    criteria: list[Criterion],
    *,
    each_d: bool,
) -> tuple[Curve, list[Solution]]:
    """Advance the paths of all the folds together until their mean loss has turned; also return the first path.

    With `each_d`, score the first 1, 2, ..., d directions of each point, and not only all of them.
    """
    d, problems = problem.d, [replace(problem, s=None, d_is_open=each_d)]
    if criteria[0].cross_validated:  # a fold gets nothing from the whole sample's problem, such as its start
        problems = [replace(c.design.problem, d=min(d, c.design.problem.d), rough=True) for c in criteria]
    rows, sizes, ranks, best, first_path = [], [], [], [], []
    for solutions in zip(*(solver.path(part.shrunk(tau), grid) for part in problems), strict=False):
        row = np.zeros((len(criteria), d if each_d else 1))
        for losses, criterion, part, solution in zip(row, criteria, problems, solutions, strict=True):
            _score(losses, criterion, unshrunk(part, tau, solution))
        rows.append(row)
        sizes.append(sum(len(solution.support) for solution in solutions) / len(solutions))
        ranks.append(all(s.d == part.d for s, part in zip(solutions, problems, strict=True)))
        first_path.append(solutions[0])
        best.append(min(np.add.reduce(row).tolist()) / len(row))
        if solver.stops_early and _has_turned(solver, criteria[0], best, sizes):
            break
    if not rows:
        raise SolverError(f"The solver {type(solver).__name__} yielded no solution.")
    return Curve(tau, grid, np.array(sizes), np.array(ranks), np.array(rows)), first_path


def unshrunk(problem: Problem, tau: float, solution: Solution) -> Solution:
    """The same span, normalised and scored under the problem's own Sigma. A bound held for the shrunk one only."""
    if not tau or not solution.d:
        return solution
    return Solution.in_span(
        problem, solution.support, solution.loadings, converged=solution.converged, details=solution.details
    )


def _score(losses: Array, criterion: Criterion, solution: Solution) -> None:
    if len(losses) == 1:
        losses[0] = criterion.loss(solution)
    elif isinstance(criterion, NestedCriterion) and solution.d:
        nested = criterion.losses(solution)
        losses[: len(nested)], losses[len(nested) :] = nested, nested[-1]


def _has_turned(solver: Solver, criterion: Criterion, losses: list[float], sizes: list[float]) -> bool:
    verdict = solver.has_turned(criterion.design.problem, losses, sizes)
    return criterion.has_turned(losses) if verdict is None else verdict
