"""Best-subset search by splicing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from sparsegev import Problem, Solution, Solver, UnsupportedError
from sparsegev_solvers.splicing.paper import paper_path
from sparsegev_solvers.splicing.search import Search

PAPER_MAX_S = 15
PAPER_MAX_S_SCARCE = 40


@dataclass(frozen=True)
class Splicing(Solver):
    """Best-subset search: exchange variables while the objective improves.

    Attributes
    ----------
    rule : {"exact", "paper"}
        "exact" ranks variables by their exact gains and losses, with warm starts along s, swaps and
        perturb-and-retry. "paper" is Algorithm 1 of Tang et al. (2025), with its initialisation.
    """

    rule: Literal["exact", "paper"] = "exact"

    supports_groups = True
    supports_always_include = True

    def check(self, problem: Problem) -> None:
        super().check(problem)
        constrained = problem.groups is not None or len(problem.always_include) or problem.split is not None
        if self.rule == "paper" and constrained:
            raise UnsupportedError(
                "rule='paper' does not support groups, always_include or two tables. The default rule does."
            )

    def grid(self, problem: Problem) -> Sequence[int]:
        sizes = super().grid(problem)
        if self.rule == "exact":
            return sizes
        wide = problem.samples is not None and problem.samples.n < min(problem.p, 200)
        last = max(PAPER_MAX_S_SCARCE if wide else PAPER_MAX_S, problem.d + 1)
        return range(min(problem.d + 1, problem.p), min(last, problem.p) + 1)

    def path(self, problem: Problem, grid: Sequence[int]) -> Iterator[Solution]:
        if self.rule == "paper":
            return paper_path(problem, grid)
        search = Search(problem)
        return (search.solution(search.reach(s)) for s in grid)

    def solve(self, problem: Problem) -> Solution:
        s = problem.s or problem.n_units
        if self.rule == "paper":
            return next(paper_path(problem, [s]))
        search = Search(problem)
        return search.solution(search.optimise(s))
