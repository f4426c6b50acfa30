from dataclasses import dataclass, field, replace

import numpy as np
import pytest
from click.testing import CliRunner

import sparsegev_solvers
from sparsegev import PenalizedSolver, Solution, Solver, make_solver
from sparsegev.cli import main
from sparsegev.testing import check_solver, run_checks


def quick(problem):
    """A sound answer that ignores groups and always_include."""
    plain = replace(problem, groups=None, always_include=problem.always_include[:0])
    return next(make_solver("splicing").path(plain, [problem.s]))


class Sound(Solver):
    def solve(self, problem):
        return quick(problem)


class TooMany(Sound):
    def solve(self, problem):
        return quick(replace(problem, s=min(problem.s + 1, problem.p)))


class OneDirection(Sound):
    def solve(self, problem):
        return quick(replace(problem, d=1))


class Unnormalised(Sound):
    def solve(self, problem):
        return replace(found := quick(problem), loadings=2 * found.loadings)


class Boastful(Sound):
    def solve(self, problem):
        return replace(found := quick(problem), eigenvalues=1.01 * found.eigenvalues)


class ReturnsAnArray(Sound):
    def solve(self, problem):
        return quick(problem).basis


class FirstVariables(Sound):
    def solve(self, problem):
        return Solution.on_support(problem, range(problem.s))


class WrongSigns(Sound):
    def solve(self, problem):
        return Solution.from_basis(problem, np.abs(quick(problem).basis))


class Unseeded(Sound):
    def solve(self, problem):
        B = quick(problem).basis
        return Solution.from_basis(problem, B * np.random.default_rng().uniform(0.99, 1.01, B.shape))


@dataclass(frozen=True)
class Stateful(Sound):
    rng: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))

    def solve(self, problem):
        B = quick(problem).basis
        return Solution.from_basis(problem, B * self.rng.uniform(0.99, 1.01, B.shape))


class ScalesM(Sound):
    def solve(self, problem):
        if problem.M.factor is not None:
            problem.M.factor *= 0.999
        return quick(problem)


class ScalesSamples(Sound):
    needs_samples = True

    def solve(self, problem):
        problem.samples.Phi[0] = 0
        return quick(problem)


class ShortPath(Sound):
    def path(self, problem, grid):
        return super().path(problem, grid[1:])


class BadRefine(Sound):
    def refine(self, problem, solution):
        return Solution.on_support(problem, [0, 1])


class UndeclaredSamples(Sound):
    def solve(self, problem):
        assert problem.samples.n
        return quick(problem)


class IgnoresGroups(Sound):
    supports_groups = True


class IgnoresForced(Sound):
    supports_always_include = True


class AcceptsAll(Sound):
    max_d = 1

    def check(self, problem):
        pass


class FalseProof(Sound):
    def solve(self, problem):
        found = Solution.on_support(problem, np.argsort(-problem.M.diagonal())[: problem.s])
        return replace(found, upper_bound=found.objective)


class Undecorated(Sound):
    tol: float = 1e-6


@dataclass(frozen=True)
class AbilityAsOption(Sound):
    needs_samples: bool = True


class Thresholding(PenalizedSolver):
    def penalties(self, problem):
        return np.geomspace(0.99, 0.01, 20)

    def path(self, problem, grid):
        size = np.linalg.norm(Solution.on_support(problem.shrunk(1.0), range(problem.p)).basis, axis=1)
        return (Solution.on_support(problem, np.flatnonzero(size >= share * size.max())) for share in grid)


WRONG = [
    (TooMany, "feasibility", "5 variables, and s = 4"),
    (OneDirection, "feasibility", "1 directions, and d = 2"),
    (Unnormalised, "feasibility", "not the identity"),
    (Boastful, "feasibility", "but Tr(B'MB) is"),
    (ReturnsAnArray, "feasibility", "ndarray, not a Solution"),
    (Solver, "feasibility", "must define solve"),
    (FirstVariables, "recovery", "missed the active variables"),
    (WrongSigns, "recovery", "far from the true ones"),
    (Unseeded, "determinism", "differ"),
    (Stateful, "determinism", "differ"),
    (ScalesM, "unchanged_inputs", "M.factor"),
    (ScalesSamples, "unchanged_inputs", "samples.Phi"),
    (ShortPath, "path", "points for a grid"),
    (BadRefine, "tuning", "missed"),
    (UndeclaredSamples, "matrices", "AttributeError"),
    (IgnoresGroups, "groups", "part of a group"),
    (IgnoresForced, "always_include", "left out"),
    (AcceptsAll, "groups", "against its declaration"),
    (AcceptsAll, "limits", "accepts d = 2"),
    (FalseProof, "upper_bound", "but the optimum is"),
    (Undecorated, "declaration", "@dataclass"),
    (AbilityAsOption, "declaration", "no type annotation"),
]


@pytest.mark.parametrize("solver", [*sparsegev_solvers.sparsegev_solvers(), Sound, Thresholding])
def test_sound_solvers_pass(solver):
    check_solver(solver)


@pytest.mark.parametrize(
    ("solver", "options"),
    [("splicing", {"rule": "paper"}), ("lasso_sir", {"iterate": True}), ("ridge", {"penalty": 0.1})],
)
def test_options_pass(solver, options):
    check_solver(solver, options)


@pytest.mark.parametrize(("solver", "check", "cause"), WRONG)
def test_wrong_solvers_are_caught(solver, check, cause):
    result = next(result for result in run_checks(solver) if result.name == check)
    assert result.status == "failed" and cause in result.message


def test_check_solver_names_the_failures():
    with pytest.raises(AssertionError, match=r"fails 1 of .*\n  always_include: It left out"):
        check_solver(IgnoresForced)


def test_the_command_fails_with_the_solver(site, tmp_path):
    (tmp_path / "empty.py").write_text("import sparsegev\nclass Empty(sparsegev.Solver): pass")
    result = CliRunner().invoke(main, ["check", "empty:Empty"])
    assert (
        result.exit_code == 1 and "failed  feasibility" in result.output and "Traceback" not in result.output
    )
    assert "Traceback" in CliRunner().invoke(main, ["check", "empty:Empty", "--traceback"]).output
    assert "Did you mean 'splicing'" in CliRunner().invoke(main, ["check", "splicng"]).output
