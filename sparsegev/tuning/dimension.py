"""Choose the number of directions."""

from dataclasses import replace

from sparsegev.core.problem import Problem
from sparsegev.core.solver import Solver
from sparsegev.tuning.curves import beats
from sparsegev.tuning.selection import Policy, Selection, Selector


def choose_d(selector: Selector, solver: Solver, problem: Problem, policy: Policy) -> Selection:
    """The best point with up to `problem.d` directions."""
    if selector.design.nested:
        return selector.select(solver, replace(problem, d_is_open=True), policy)
    best = selector.select(solver, replace(problem, d=1), policy)
    policy = replace(policy, shrinkages=(best.tuning.shrinkage,))
    for d in range(2, problem.d + 1):
        rival = selector.select(solver, replace(problem, d=d), policy)
        if not beats(rival.tuning, best.tuning):
            break
        best = rival
    return best
