"""The contract between the core and a solver."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from sparsegev.core.problem import Problem
from sparsegev.core.solution import Solution
from sparsegev.errors import InputError, SolverError, UnsupportedError


@dataclass(frozen=True)
class Solver:
    """A solver that is given s. Subclass it as a frozen dataclass, whose fields are its YAML options.

    Write `solve`. Write `path` too if warm starts along s help.

    Attributes
    ----------
    needs_samples : bool
        It reads `problem.samples`, which SIR and LDA provide.
    needs_factor : bool
        It reads `problem.M.factor`.
    supports_groups, supports_always_include : bool
        It honours these fields of the problem.
    max_d, max_p : int or None
        Its limits.
    chooses_d : bool
        With d automatic, it is given the largest d, and returns as many directions as it finds.
    stops_early : bool
        Its grid runs from small models to large, so the tuner may stop once the score has turned.
    tunes_shrinkage : bool
        False keeps an automatic shrinkage at 0.
    default_criterion : str or None
        The criterion that `tuning="auto"` means for it. None leaves that to the method.
    version : str
        Raise it when results change: studies then run the solver again.
    """

    needs_samples: ClassVar[bool] = False
    needs_factor: ClassVar[bool] = False
    supports_groups: ClassVar[bool] = False
    supports_always_include: ClassVar[bool] = False
    max_d: ClassVar[int | None] = None
    max_p: ClassVar[int | None] = None
    chooses_d: ClassVar[bool] = False
    stops_early: ClassVar[bool] = True
    tunes_shrinkage: ClassVar[bool] = True
    default_criterion: ClassVar[str | None] = None
    version: ClassVar[str] = "1"

    @property
    def tunes_itself(self) -> bool:
        """Whether `solve` needs no s, so that it is called once, on all the samples."""
        return False

    def solve(self, problem: Problem) -> Solution:
        """The best solution with at most `problem.s` rows."""
        raise NotImplementedError(f"{type(self).__name__} must define solve().")

    def grid(self, problem: Problem) -> Sequence[Any]:
        """The values to tune over, from the smallest model to the largest. It sees all the data."""
        limit = problem.n_units if problem.samples is None else min(problem.n_units, problem.samples.n // 2)
        return range(problem.min_s, max(limit, problem.min_s) + 1)

    def path(self, problem: Problem, grid: Sequence[Any]) -> Iterator[Solution]:
        """Yield one solution for each value of the grid. The problem may be a fold with fewer variables."""
        for s in grid:
            yield self.solve(replace(problem, s=max(min(s, problem.n_units), problem.min_s)))

    def has_turned(self, problem: Problem, losses: list[float], sizes: list[float]) -> bool | None:
        """Whether the path can stop, given its mean losses and sizes so far. None leaves it to the criterion."""
        return None

    def refine(self, problem: Problem, solution: Solution) -> Solution:
        """Finish the point of the path that the tuner chose, with work too slow for every point."""
        return solution

    def check(self, problem: Problem) -> None:
        """Raise `UnsupportedError` if the solver cannot honour the problem."""
        refusals = {
            "needs samples and a response, and this problem has only matrices": (
                self.needs_samples and problem.samples is None
            ),
            "needs an M of low rank, as in SIR and LDA": self.needs_factor and problem.M.factor is None,
            "does not support groups": problem.groups is not None and not self.supports_groups,
            "does not support always_include": len(problem.always_include)
            and not self.supports_always_include,
            f"is limited to d = {self.max_d}, and d = {problem.d}": self.max_d and problem.d > self.max_d,
            f"is limited to p = {self.max_p}, and p = {problem.p}: screen the variables first (screen=)": (
                self.max_p and problem.p > self.max_p
            ),
        }
        for reason, applies in refusals.items():
            if applies:
                raise UnsupportedError(
                    f"The solver {type(self).__name__} {reason}. The solver 'splicing' can."
                )


@dataclass(frozen=True)
class PenalizedSolver(Solver):
    """A solver whose sparsity comes from a penalty. Write `penalties` and `path`.

    Attributes
    ----------
    penalty : float or None
        A fixed penalty. None tunes it or, given s, takes the best point of the path with at most s rows.
    patience : int
        The tuner goes at least this many points past the best one.
    """

    penalty: float | None = None

    patience: ClassVar[int] = 4
    tunes_shrinkage = False  # the penalty already regularises
    default_criterion: ClassVar[str | None] = "cv"

    def __post_init__(self) -> None:
        if self.penalty is not None and not 0 <= self.penalty < float("inf"):
            raise InputError(f"penalty must be zero or more, not {self.penalty}.")

    @property
    def tunes_itself(self) -> bool:
        return self.penalty is not None

    def has_turned(self, problem: Problem, losses: list[float], sizes: list[float]) -> bool:
        # A penalty's grid has flat stretches, so the model must also have grown well past the best one.
        best = losses.index(min(losses))
        has_grown = sizes[-1] >= min(1.5 * sizes[best] + 10, problem.p)
        patience = self.patience if has_grown else 6 * self.patience
        return sizes[-1] > 0 and len(losses) - 1 - best >= patience

    def penalties(self, problem: Problem) -> Sequence[Any]:
        """The penalties to try, from the strongest to the weakest."""
        raise NotImplementedError(f"{type(self).__name__} must define penalties().")

    def grid(self, problem: Problem) -> Sequence[Any]:
        return self.penalties(problem) if self.penalty is None else [self.penalty]

    def path(self, problem: Problem, grid: Sequence[Any]) -> Iterator[Solution]:
        raise NotImplementedError(f"{type(self).__name__} must define path().")

    def solve(self, problem: Problem) -> Solution:
        return self.best_of(problem, self.path(problem, self.grid(problem)))

    def best_of(self, problem: Problem, solutions: Iterable[Solution]) -> Solution:
        """The best of these solutions that has d directions and at most s rows."""
        s, fewest, best = problem.s or problem.n_units, None, None
        for solution in solutions:
            if solution.d < problem.d:
                continue
            size = len(problem.units_of(solution.support))
            fewest = min(size, fewest or size)
            if size <= s and (best is None or solution.objective > best.objective):
                best = solution
            if self.stops_early and size > 2 * s + 5:
                break
        if best is None:
            hint = (
                f"Its sparsest has {fewest}: raise s, or leave it out."
                if fewest
                else "Lower the penalty or d."
            )
            raise SolverError(
                f"The solver {type(self).__name__} has no solution with {problem.d} directions "
                f"and at most {s} variables. {hint}"
            )
        return best
