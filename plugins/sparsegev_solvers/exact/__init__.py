"""The proved optimum, by branch and bound."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import comb, inf
from time import monotonic

from sparsegev import InputError, Problem, Solution, Solver, SolverError
from sparsegev_solvers.exact.tree import COMPILING, MAX_SUPPORTS, Leaders, Tree
from sparsegev_solvers.splicing import Splicing
from sparsegev_solvers.splicing.search import Search

HEAD_START = 0.25  # seconds that splicing may use, however short the time limit
MAX_K_BEST = 10_000


@dataclass(frozen=True)
class Exact(Solver):
    """Branch and bound from splicing's answer: the proved optimum, or a bound on it at the time limit.

    The solution's `details` hold `best_supports` (each with its `support` and `objective`, best first), `gap`
    (`upper_bound` less the objective) and `nodes`.

    Attributes
    ----------
    time_limit : float
        Seconds after which the search stops, with `converged` false.
    k_best : int
        The number of best supports to list.

    References
    ----------
    Narendra and Fukunaga (1977). A branch and bound algorithm for feature subset selection. IEEE Transactions on
    Computers C-26, 917-922.

    Moghaddam, Weiss and Avidan (2006). Generalized spectral bounds for sparse LDA. Proceedings of the 23rd
    International Conference on Machine Learning, 641-648.
    """

    time_limit: float = 60.0
    k_best: int = 1

    supports_always_include = True
    tunes_shrinkage = False  # the proof is about Sigma itself
    max_p = 1000

    def __post_init__(self) -> None:
        if not self.time_limit >= 0:
            raise InputError(f"time_limit must be zero or more seconds, not {self.time_limit}.")
        if not 1 <= self.k_best <= MAX_K_BEST:
            raise InputError(f"k_best must be from 1 to {MAX_K_BEST:,}, not {self.k_best}.")

    def path(self, problem: Problem, grid: Sequence[int]) -> Iterator[Solution]:
        return Splicing().path(problem, grid)

    def refine(self, problem: Problem, solution: Solution) -> Solution:
        return self._prove(replace(problem, s=max(len(solution.support), problem.min_s)), solution)

    def solve(self, problem: Problem) -> Solution:
        return self._prove(problem)

    def _prove(self, problem: Problem, *known: Solution) -> Solution:
        s, started = problem.s or problem.p, monotonic()
        search = Search(problem, started + max(self.time_limit, HEAD_START))
        # With time for it, a small proof is over sooner than splicing's thorough search would be.
        is_small = self.time_limit > COMPILING and comb(problem.p, s) <= MAX_SUPPORTS
        start = search.solution(search.reach(s) if is_small else search.optimise(s))
        leaders = Leaders(problem, self.k_best)
        for solution in (start, *known):
            leaders.offer(solution.support)
        tree = Tree(problem, s, leaders, started + self.time_limit)
        unexamined = tree.search()
        if not leaders.ranked:
            remedy = "Lower d." if unexamined == -inf else "Raise time_limit, or lower d."
            raise SolverError(
                f"The solver Exact found no support with {problem.d} independent directions. {remedy}"
            )

        best = Solution.on_support(problem, leaders.ranked[0])
        finished = unexamined <= leaders.floor
        bound = best.objective if finished else max(float(unexamined), best.objective)
        listed = [{"support": list(A), "objective": leaders.objectives[A]} for A in leaders.ranked]
        gap = bound - best.objective if bound < inf else None
        return replace(
            best,
            converged=bool(finished),
            upper_bound=bound if bound < inf else None,
            details={"best_supports": listed, "gap": gap, "nodes": tree.nodes},
        )
