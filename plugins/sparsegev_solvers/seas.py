"""SEAS: subspace estimation with automatic dimension and variable selection."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sparsegev import Array, InputError, Problem, Solution, eigh
from sparsegev_solvers.penalized.anderson import fixed_point
from sparsegev_solvers.penalized.continuation import ContinuationSolver, descending, has_levelled
from sparsegev_solvers.penalized.quadratic import BlockQuadratic

SHARES = (0.8, 0.5)
"""The nuclear penalties to try, as shares of one that leaves no direction. Weaker ones let in directions of noise."""

FALLING_SHARES = (0.4, 0.1, 0.0)  # when nothing tunes the nuclear penalty, and it must leave d directions
MOST_PER_ROW_PENALTY = 4.5  # a stronger nuclear penalty spreads B over thousands of correlated variables
RATIO = 0.87  # fine, as the best row penalty lies just above the one that lets in the noise
WIDE_DEPTH = 0.02  # with p above n, weaker penalties keep hundreds of variables, slowly and to no gain
EXACT, ROUGH = 1e-4, 1e-3  # how far ADMM's iterate may still move, relative to F
MAX_ITERATIONS = 1000  # of ADMM, which usually takes under 30


class Point(NamedTuple):
    """A point of the grid, from which each fold works out its own two penalties.

    `penalty` is the row penalty for `n` samples. A fold is noisier, so it raises that in proportion to 1 / sqrt(n).
    """

    penalty: float
    share: float
    n: int


@dataclass(frozen=True)
class SEAS(ContinuationSolver):
    """SEAS (Zeng, Mai and Zhang): a row penalty chooses the variables, and a nuclear penalty chooses d.

    Attributes
    ----------
    penalty : float or None
        The weight of the sum of the row norms of B. None tunes it or, given s, takes the best point of the path
        with at most s variables.
    rank_penalty : float or None
        The weight of the nuclear norm of B. None tunes it together with `penalty`. If s is given, or both
        d and `penalty` are, None takes a moderate value, lowered as far as d needs.

    References
    ----------
    Zeng, Mai and Zhang (2024). Subspace estimation with automatic dimension and variable selection in sufficient
    dimension reduction. Journal of the American Statistical Association 119, 343-355.
    """

    rank_penalty: float | None = None

    needs_factor = True
    supports_groups = True
    chooses_d = True
    patience = 20  # row penalties: on spectra the loss can stay level for most of this long before it falls
    version = "2"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.rank_penalty is not None and not 0 <= self.rank_penalty < float("inf"):
            raise InputError(f"rank_penalty must be zero or more, not {self.rank_penalty}.")

    def continuation(self, problem: Problem) -> "DoublePenalty":
        return DoublePenalty(problem, self.rank_penalty)

    def grid(self, problem: Problem) -> Sequence[Point]:
        if self.penalty is None:
            strengths = descending(problem, self.continuation(problem).ceiling, RATIO, WIDE_DEPTH).tolist()
        else:
            strengths = [self.penalty]
        return [Point(l1, share, _count(problem)) for l1 in strengths for share in self._shares]

    def path(self, problem: Problem, grid: Sequence[Point]) -> Iterator[Solution]:
        """The path ends where a direction past the d-th brings in several times as many variables.

        They are noise, but have tiny loadings in the first d directions, so no held-out loss would show them.
        """
        solve_at, clean_size = self.continuation(problem), problem.p
        for point in grid:
            solution = solve_at(point)
            if solve_at.rank == problem.d:
                clean_size = len(solution.support)
            elif solve_at.rank > problem.d and len(solution.support) > 3 * clean_size + 15:
                return
            yield solution

    def has_turned(self, problem: Problem, losses: list[float], sizes: list[float]) -> bool:
        width = len(self._shares)
        if len(losses) % width:
            return False
        best = losses.index(min(losses))
        if not sizes[best]:
            return False
        # Once noise gets in, the model grows tenfold in a step and is slow to fit, so that ends the path at once.
        has_noise = sizes[-1] >= 8 * sizes[best] + 30
        has_passed = len(losses) - 1 - best >= self.patience * width
        return has_noise or has_passed or has_levelled(problem, losses, sizes, width)

    @property
    def _shares(self) -> tuple[float, ...]:
        return SHARES if self.rank_penalty is None else (1.0,)


class DoublePenalty:
    """Minimise Tr(B'SB)/2 - Tr(B'F) + l1 ||B||_21 + l2 ||B||_* by ADMM, for l1 alone or a `Point`."""

    def __init__(self, problem: Problem, rank_penalty: float | None) -> None:
        assert problem.M.factor is not None
        self.quadratic, self.d, self.rank_penalty = BlockQuadratic(problem), problem.d, rank_penalty
        self.tolerance = ROUGH if problem.rough else EXACT
        self.F = self.quadratic.unit[:, None] * problem.M.factor
        self.ceiling = self.quadratic.ceiling(self.F)
        self.n, self.rank = _count(problem), 0  # the rank is that of the last B
        self.B = self.dual = np.zeros((0, self.F.shape[1]))

    def __call__(self, point: float | Point) -> Solution:
        if isinstance(point, Point):
            return self._first_of_rank_d(point.penalty * (point.n / self.n) ** 0.5, [point.share])
        return self._first_of_rank_d(point, FALLING_SHARES)

    def _first_of_rank_d(self, l1: float, shares: Sequence[float]) -> Solution:
        """The solution for the first of these shares that leaves d directions, or else for the last."""
        if self.rank_penalty is not None:
            return self._solve(l1, self.rank_penalty)
        strongest = self._strongest_rank_penalty(l1)
        for share in shares:
            if (solution := self._solve(l1, share * strongest)).d == self.d:
                break
        return solution

    def _strongest_rank_penalty(self, l1: float) -> float:
        """The spectral norm of what l1 leaves of F, at which B = 0 is optimal, or else the limit on l2 / l1."""
        quadratic = self.quadratic
        pressure = quadratic.pressure(self.F)
        kept = np.where(quadratic.weights > 0, 1 - l1 / np.maximum(pressure, l1 or np.inf), 1)
        left = self.F * kept[quadratic.labels, None]
        return min(float(eigh(left.T @ left)[0][0]) ** 0.5, MOST_PER_ROW_PENALTY * l1)

    def _solve(self, l1: float, l2: float) -> Solution:
        quadratic = self.quadratic
        while True:
            directions, V, converged = self._on_working_set(l1, l2)
            G = quadratic.residual(self.F, self.B)
            if self._absorbed(G, V, l1, l2) or not quadratic.admit(G, l1):
                self.rank = V.shape[1]
                return quadratic.solution(directions[:, : self.d], converged, penalty=l1, rank_penalty=l2)

    def _absorbed(self, G: Array, V: Array, l1: float, l2: float) -> bool:
        """Whether the two penalties together hold every row outside the working set at zero.

        Along B's row space V, only the row penalty can. Across it, the nuclear penalty can take what is left.
        """
        quadratic, across = self.quadratic, G - G @ V @ V.T
        along, size = quadratic.pressure(G @ V), quadratic.pressure(across)
        if np.delete(along, quadratic.labels[quadratic.rows]).max(initial=0) > l1:
            return False
        spare = np.sqrt(np.maximum(l1**2 - along**2, 0))
        taken = np.divide(np.minimum(spare, size), size, out=np.zeros(len(size)), where=size > 0)
        left = across * (1 - taken)[quadratic.labels, None]
        return bool(eigh(left.T @ left)[0][0] <= l2**2)

    def _on_working_set(self, l1: float, l2: float) -> tuple[Array, Array, bool]:
        """BV and V, for the right singular vectors V of the minimiser B, and whether it converged."""
        quadratic, F = self.quadratic, self.F[self.quadratic.rows]
        if not l2 or not len(F):
            self.B, converged = quadratic.descend(F, l1, self.B)
            V = _threshold(self.B, 1e-6 * float(np.linalg.norm(self.B)))[1]
            return self.B @ V, V, converged
        # ADMM is quickest when its weight is near the curvature of the nuclear norm, l2 / ||B||.
        gamma = float(np.clip(3 * l2 / (np.linalg.norm(self.B) + 0.01), 0.02, 1000))

        def step(Y: Array) -> Array:
            # Y = C + multiplier / gamma, where C is the copy of B that has low rank.
            C = _threshold(Y, l2 / gamma)[0]
            self.B = quadratic.descend(F + gamma * (2 * C - Y), l1, self.B, gamma, self.tolerance / 10)[0]
            return Y + self.B - C

        Y = quadratic.padded(self.B) + quadratic.padded(self.dual) * (l2 / gamma)
        tolerance = self.tolerance * float(np.abs(F).max()) / max(gamma, 1)
        Y, converged = fixed_point(step, Y, tolerance, MAX_ITERATIONS)
        C, V = _threshold(Y, l2 / gamma)
        self.dual = (Y - C) * (gamma / l2)
        # One more row step, within C's row space, leaves B both exactly sparse and exactly of low rank.
        return quadratic.descend((F + gamma * (2 * C - Y)) @ V, l1, self.B @ V, gamma)[0], V, converged


def _count(problem: Problem) -> int:
    return problem.samples.n if problem.samples else 1


def _threshold(Y: Array, level: float) -> tuple[Array, Array]:
    """Y with its singular values lowered by `level`, and the right singular vectors of those that remain."""
    squares, V = eigh(Y.T @ Y)
    rank = np.count_nonzero(squares > level**2)
    V = V[:, :rank]
    return Y @ ((V * (1 - level / np.sqrt(squares[:rank]))) @ V.T), V
