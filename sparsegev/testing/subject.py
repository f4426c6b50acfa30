"""A solver under test: which cases apply to it, and what every answer of its must satisfy."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sparsegev.core.problem import Problem
from sparsegev.core.solution import Solution
from sparsegev.core.solver import PenalizedSolver, Solver
from sparsegev.errors import UnsupportedError
from sparsegev.linalg.arrays import Array
from sparsegev.testing import cases
from sparsegev.testing.cases import Case

TOLERANCE = 1e-6


class Failure(AssertionError):
    """A solver or a method broke the contract."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise Failure(message)


@contextmanager
def during(name: str) -> Iterator[None]:
    """Name the case in whatever goes wrong."""
    try:
        yield
    except Exception as error:
        error.add_note(f"(Case: {name}.)")
        raise


@dataclass(frozen=True)
class Subject:
    solver: Solver

    @property
    def penalized(self) -> bool:
        return isinstance(self.solver, PenalizedSolver)

    @cached_property
    def dense(self) -> bool:
        """Whether it is penalised, but keeps every variable at every penalty, as ridge does."""
        if not self.penalized:
            return False
        problem = cases.sir("").changed(s=None).problem
        return all(
            len(point.support) == problem.p for point in self.solver.path(problem, self.solver.grid(problem))
        )

    def sample_cases(self) -> list[Case]:
        """The problems from samples that are within the solver's declared limits."""
        every = [
            cases.sir("one direction"),
            cases.sir("other active variables", active=np.array([0, 3, 9, 15])),
            cases.sir("two classes", classes=True),
            *([cases.sir("two directions", d=2)] if self.solver.max_d != 1 else []),
            cases.sir("p > n", n=50, p=60),
        ]
        return [case for case in every if case.problem.p <= (self.solver.max_p or case.problem.p)]

    def fitted(self, case: Case) -> Case:
        """The case with an s that this kind of solver can meet. A path of penalties may step over a given size."""
        problem = case.problem
        if self.dense or getattr(self.solver, "penalty", None) is not None:
            return case.changed(s=None)
        return case.changed(s=min((problem.s or 0) + 2, problem.n_units)) if self.penalized else case

    def solve(self, case: Case) -> Solution:
        """The solver's own answer, once it has been shown to be feasible."""
        problem = self.fitted(case).problem
        with during(case.name):
            self.solver.check(problem)
            solution = self.solver.solve(problem)
            require_sound(problem, solution)
            require_within(problem, solution)
        return solution

    def recover(self, case: Case) -> None:
        """Require the true variables, and a span close to the true one."""
        solution = self.solve(case)
        if case.truth is not None:
            with during(case.name):
                require_close(solution.basis, case.truth)

    def refusal(self, problem: Problem) -> str | None:
        """Why the solver refuses a problem, or None if it accepts it."""
        try:
            self.solver.check(problem)
        except UnsupportedError as error:
            return str(error)
        return None


def require_sound(problem: Problem, solution: Solution) -> None:
    """What holds even for a point of a path. It is computed afresh from dense matrices."""
    require(isinstance(solution, Solution), f"It returned {type(solution).__name__}, not a Solution.")
    support = solution.support.tolist()
    require(solution.p == problem.p, f"The solution has p = {solution.p}, and the problem {problem.p}.")
    require(
        support == sorted(set(support) & set(range(problem.p))),
        f"The support {support} is not a sorted set of indices from 0 to p - 1.",
    )
    require(solution.d <= problem.d, f"It returned {solution.d} directions, and d = {problem.d}.")
    B = solution.basis
    require(
        np.allclose(B.T @ problem.Sigma.dense() @ B, np.eye(solution.d), atol=TOLERANCE),
        "B' Sigma B is not the identity. Build the answer with Solution.on_support or Solution.from_basis.",
    )
    trace = np.trace(B.T @ problem.M.dense() @ B)
    require(
        np.isclose(solution.objective, trace, TOLERANCE, TOLERANCE),
        f"Its objective is {solution.objective:.6g}, but Tr(B'MB) is {trace:.6g}.",
    )


def require_within(problem: Problem, solution: Solution) -> None:
    """The constraints on a final answer."""
    units = problem.units_of(solution.support)
    require(solution.d == problem.d, f"It returned {solution.d} directions, and d = {problem.d}.")
    require(
        len(units) <= (problem.s or problem.n_units),
        f"It chose {len(units)} {'variables' if problem.groups is None else 'groups'}, and s = {problem.s}.",
    )
    require(np.array_equal(problem.variables_of(units), solution.support), "It chose only part of a group.")
    require(
        np.isin(problem.always_include, solution.support).all(), "It left out a variable of always_include."
    )


def require_close(basis: Array, truth: Array) -> None:
    missed = np.flatnonzero(truth.any(axis=1) & ~basis.any(axis=1)).tolist()
    require(not missed, f"It missed the active variables {missed} of an easy problem.")
    cosine = np.linalg.svd(np.linalg.qr(basis)[0].T @ np.linalg.qr(truth)[0], compute_uv=False).min()
    require(
        cosine > 0.9, f"Its directions are far from the true ones on an easy problem (cosine {cosine:.2f})."
    )
