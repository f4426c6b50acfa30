"""Choose whatever the settings leave automatic, and solve on all the samples."""

from collections.abc import Iterable
from dataclasses import replace

from sparsegev.core.problem import Problem
from sparsegev.core.solution import Solution
from sparsegev.core.solver import Solver
from sparsegev.core.solving import default_solver, is_determined, require_feasible
from sparsegev.errors import SolverError
from sparsegev.methods.base import Method
from sparsegev.tuning.curves import Tuning
from sparsegev.tuning.pilot import Pilot
from sparsegev.tuning.selection import Selection, Selector, unshrunk


def tune(design: Method, solver: Solver, d: int | None, s: int | None) -> tuple[Solution, Tuning]:
    """The final solution, normalised under the unshrunk Sigma, and how it was chosen. None leaves d or s open."""
    problem = _largest_problem(design, solver, d, s)
    solver.check(problem)
    selector = Selector(design)
    pilot = Pilot(selector, default_solver(), problem, d_is_open=d is None and problem.d > 1)
    if solver == pilot.solver and design.settings.tuning == "auto" and pilot.distilled:
        return pilot.distilled

    # The default solver chooses d for all, so that solvers are compared at the same d.
    own_d = pilot.d_is_open and solver.chooses_d and s is None
    if pilot.d_is_open and not own_d:
        problem = replace(problem, d=pilot.d)
    policy = pilot.policy_for(solver)
    if is_determined(problem, solver) and len(policy.shrinkages) == 1:
        selection = Selection(Tuning(None, [], policy.shrinkages[0], 0, problem.d))
    elif solver == pilot.solver and pilot.settles_s(policy):
        selection = pilot.selection(policy)
    else:
        selection = selector.select(solver, problem, policy, any_d=own_d)

    solution, tuning = _solve(solver, problem, selection.tuning, min_d=1 if own_d else problem.d)
    solution = design.finish(solution)
    return solution, replace(tuning, held_out=selector.held_out_scores(selection, solution))


def _largest_problem(design: Method, solver: Solver, d: int | None, s: int | None) -> Problem:
    """The problem with the given d, or else with the largest that the method, the solver and s allow."""
    problem = replace(design.problem, d=d or min(design.problem.d, solver.max_d or design.problem.d))
    while d is None and s is not None and problem.d > 1 and problem.min_s > s:
        problem = replace(problem, d=problem.d - 1)
    return problem if s is None else replace(problem, s=s)


def _solve(solver: Solver, problem: Problem, tuning: Tuning, min_d: int) -> tuple[Solution, Tuning]:
    """Solve on all the samples at the chosen point, and record the path that led there."""
    shrunk = problem.shrunk(tuning.shrinkage)
    if is_determined(problem, solver) and min_d == problem.d:
        solution = solver.solve(shrunk)
    else:
        grid = tuning.curve.grid if tuning.curves else solver.grid(shrunk)
        solution, path = _reach(tuning.path or solver.path(shrunk, grid), tuning.index, min_d)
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
