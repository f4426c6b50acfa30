"""Depth-first branch and bound over supports."""

import sys
from bisect import insort
from collections.abc import Callable
from dataclasses import dataclass
from math import comb
from time import monotonic

import numpy as np

from sparsegev import COLLINEAR, Array, Indices, Problem, Solution
from sparsegev_solvers.exact.bounds import FullBounds, ThinBounds

TOLERANCE = 1e-10  # a node is closed when its bound beats the floor by no more than this share of it

# When a node goes to the compiled search.
MAX_SUPPORTS = 10_000_000  # under the node: a tenth of a second at worst, during which the clock is not read
MIN_BRANCHES = (
    3  # that the bound leaves open. Easy proofs have no such node, and so never wait for numba to load
)
COMPILING = (
    4.0  # seconds that must be left to load it: its first use compiles it, with no reading of the clock
)
MAX_FOUND = (
    32  # supports that it may return. With more, the floor is too low for it, and the node branches here
)


class Leaders:
    """The best supports found so far, scored by the core, best first."""

    def __init__(self, problem: Problem, count: int) -> None:
        self.problem, self.count = problem, count
        self.objectives: dict[tuple[int, ...], float] = {}
        self.ranked: list[tuple[int, ...]] = []
        self.floor = -np.inf  # what a support must beat to be listed

    def offer(self, variables: Indices) -> None:
        support = tuple(sorted(variables.tolist()))
        if support in self.objectives or not self._fits(variables):
            return
        if (found := Solution.on_support(self.problem, support)).d < self.problem.d:
            return
        self.objectives[support] = found.objective
        insort(self.ranked, support, key=lambda listed: -self.objectives[listed])
        if len(self.ranked) > self.count:
            del self.objectives[self.ranked.pop()]
        if len(self.ranked) == self.count:
            last = self.objectives[self.ranked[-1]]
            self.floor = last + TOLERANCE * abs(last)

    def _fits(self, variables: Indices) -> bool:
        """Whether there are at most s variables and, with two tables, at least d of each."""
        problem, size = self.problem, len(variables)
        if (
            problem.split is not None
            and not problem.d <= (variables < problem.split).sum() <= size - problem.d
        ):
            return False
        return size <= (problem.s or problem.p)


@dataclass
class Node:
    """The supports made of `order[:fixed]` and k of `order[fixed:end]`, whose candidates improve towards the end.

    A branch includes the last candidate. What remains is the same node with `end` one lower, so one factorisation
    of `order` bounds all the branches.
    """

    order: Indices
    fixed: int
    end: int
    k: int
    bound: float
    prefix_bound: Callable[[int], float]

    @property
    def has_branches(self) -> bool:
        return self.end - self.fixed >= self.k


class Tree:
    """The search for the best supports of s variables."""

    def __init__(self, problem: Problem, s: int, leaders: Leaders, deadline: float) -> None:
        self.leaders, self.deadline, self.nodes = leaders, deadline, 0
        self.bounds = FullBounds(problem) if problem.M.factor is None else ThinBounds(problem)
        self.stack: list[Node] = []
        self.abandoned = -np.inf  # a bound on the last candidates that the deadline cut off
        forced, everything = problem.always_include, np.arange(problem.p)
        # f is monotone, so only supports that are as large as s and the rank of Sigma allow are searched.
        k = min(s - len(forced), self.bounds.rank(everything) - self.bounds.rank(forced))
        for support in leaders.ranked[:1]:
            self._fill(np.array(support), len(forced) + k)
        self._open(forced, np.setdiff1d(everything, forced), k, np.inf)

    def search(self) -> float:
        """Search until the deadline. Return a bound on the supports not yet examined: -inf if there are none."""
        while self.stack and monotonic() < self.deadline:
            node = self.stack[-1]
            if node.bound <= self.leaders.floor or not node.has_branches:
                self.stack.pop()
                continue
            if self._suits_compiled_search(node) and self._search_compiled(node):
                self.stack.pop()
                continue
            node.end -= 1
            included = np.append(node.order[: node.fixed], node.order[node.end])
            self._open(included, node.order[node.fixed : node.end], node.k - 1, node.bound)
            node.bound = min(node.bound, node.prefix_bound(node.end))
        return max([self.abandoned, *(node.bound for node in self.stack if node.has_branches)])

    def _suits_compiled_search(self, node: Node) -> bool:
        if not isinstance(self.bounds, ThinBounds):
            return False
        size, r = node.end - node.fixed, self.bounds.F.shape[1]
        # With d below r, a support takes an eigenproblem and not just a trace.
        cost = 1 if self.bounds.d == r else 4 * r * r
        return (
            3 <= node.k <= size // 2
            and cost * comb(size, node.k) <= MAX_SUPPORTS
            and node.prefix_bound(node.end - MIN_BRANCHES) > self.leaders.floor
            and ("sparsegev_solvers.exact.subtree" in sys.modules or self.deadline - monotonic() > COMPILING)
        )

    def _search_compiled(self, node: Node) -> bool:
        """Offer the node's supports that beat the floor; return whether those were all of them."""
        from sparsegev_solvers.exact.subtree import supports_above

        assert isinstance(self.bounds, ThinBounds)
        self.nodes += 1
        included, found = node.order[: node.fixed], np.empty((MAX_FOUND, node.k), dtype=np.intp)
        C, A, K = self.bounds.conditional(included, node.order[node.fixed : node.end])
        count = supports_above(self.leaders.floor, A, K, node.k, self.bounds.d, found)
        for chosen in found[:count]:
            self.leaders.offer(np.concatenate([included, C[chosen]]))
        return count < MAX_FOUND

    def _fill(self, A: Indices, size: int) -> None:
        """Complete a start that the deadline left short, with the variables that add most to it one at a time."""
        if len(A) < size:
            C, values = self.bounds.additions(A, np.setdiff1d(np.arange(len(self.bounds.S)), A), -np.inf)
            filled = np.concatenate([A, C[np.argsort(-values, kind="stable")[: size - len(A)]]])
            if len(filled) == size == self.bounds.rank(filled):
                self.leaders.offer(filled)

    def _open(self, included: Indices, C: Indices, k: int, bound: float) -> None:
        """Examine the supports made of the included variables and k of C, or put their node on the stack."""
        self.nodes += 1
        if k <= 0:
            self.leaders.offer(included)
        elif k == 1:
            self._finish(included, C)
        else:
            C, caps, promise = self.bounds.caps(included, C, k)
            hopeful = caps > self.leaders.floor
            if hopeful.sum() >= k:
                self._branch(included, C[hopeful], promise[hopeful], k, min(bound, caps.max()))

    def _finish(self, included: Indices, C: Indices) -> None:
        """Try every candidate for the last place."""
        C, values = self.bounds.additions(included, C, self.leaders.floor)
        for j in np.argsort(-values, kind="stable"):
            if values[j] <= self.leaders.floor:
                break
            if monotonic() > self.deadline:
                self.abandoned = values[j]
                break
            self.leaders.offer(np.append(included, C[j]))

    def _branch(self, included: Indices, C: Indices, promise: Array, k: int, bound: float) -> None:
        """Order the candidates so that excluding the last ones lowers the bound fastest."""
        bounds, fixed = self.bounds, len(included)
        if monotonic() < self.deadline:
            root = bounds.inverse_root(A := np.concatenate([included, C]))
            # Where the node is singular no variable would be missed, so the order stays that of their promise.
            if len(root) == len(A) and root.diagonal().max() ** -2 > COLLINEAR:
                promise = bounds.losses(A, root)[fixed:]
        order = np.concatenate([included, C[np.argsort(promise, kind="stable")]])
        root = bounds.inverse_root(order)
        known = bounds.prefixes(order[: len(root)], root)

        def prefix_bound(m: int) -> float:
            return known(m) if m <= len(root) else np.inf

        self.stack.append(
            Node(order, fixed, len(order), k, min(bound, prefix_bound(len(order))), prefix_bound)
        )
