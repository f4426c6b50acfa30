"""Make a solver from its name and options, and run it on one problem."""

from collections.abc import Mapping
from dataclasses import fields
from functools import cache
from typing import Any

from sparsegev.core.problem import Problem
from sparsegev.core.registry import registry
from sparsegev.core.solution import Solution
from sparsegev.core.solver import PenalizedSolver, Solver
from sparsegev.errors import InputError, PluginError, SolverError, unknown

DEFAULT_SOLVER = "splicing"


def make_solver(solver: str | Solver, options: Mapping[str, Any] | None = None) -> Solver:
    """A solver from its name (or "module:Class") and its options, which are checked."""
    if isinstance(solver, Solver):
        if options:
            raise InputError("Give options to the solver's constructor, or give the solver by name.")
        return solver
    kind = registry().load("solver", solver) if isinstance(solver, str) else solver
    if not (isinstance(kind, type) and issubclass(kind, Solver)):
        raise PluginError(f"The solver {solver!r} is not a subclass of sparsegev.Solver.")
    if not options:
        return kind()
    valid = [field.name for field in fields(kind)]
    for name in options:
        if name not in valid:
            raise InputError(unknown(f"option of {solver}:", name, valid))
    from sparsegev.core.config import validate

    return validate(dict(options), kind, source=f"The options of {solver}")


@cache
def default_solver() -> Solver:
    """The default solver, with its default options."""
    return make_solver(DEFAULT_SOLVER)


def is_determined(problem: Problem, solver: Solver) -> bool:
    """Whether s or a penalty is given, so that there is no path to tune along."""
    return problem.s is not None or solver.tunes_itself


def require_feasible(problem: Problem, solution: Solution) -> Solution:
    """Return a solver's final answer, or raise `SolverError` if it breaks a constraint."""
    if not isinstance(solution, Solution):
        raise SolverError(f"The solver returned {type(solution).__name__}, not a Solution.")
    if solution.d < problem.d:
        raise SolverError(f"The solver found {solution.d} independent directions, not {problem.d}. Lower d.")
    if problem.s is not None and (size := len(problem.units_of(solution.support))) > problem.s:
        raise SolverError(f"The solver chose {size} variables, and s = {problem.s}.")
    if not set(problem.always_include) <= set(solution.support):
        raise SolverError("The solver left out a variable of always_include.")
    return solution


def solve(problem: Problem, solver: str | Solver = DEFAULT_SOLVER, **options: Any) -> Solution:
    """Solve a problem for which s, or the solver's penalty, is given.

    Parameters
    ----------
    problem : Problem
    solver : str or Solver
        A name from `sparsegev solvers`, "module:Class", or an instance.
    **options
        The solver's options.

    Examples
    --------
    >>> import numpy as np
    >>> from sparsegev import Problem, solve
    >>> solve(Problem.from_matrices(np.diag([1.0, 3.0, 2.0]), d=2, s=2)).objective
    5.0
    """
    chosen = make_solver(solver, options)
    chosen.check(problem)
    if not is_determined(problem, chosen):
        needed = "s or a penalty" if isinstance(chosen, PenalizedSolver) else "s"
        raise InputError(f"Give {needed}: with no samples to tune on, it cannot be chosen automatically.")
    return require_feasible(problem, chosen.solve(problem))
