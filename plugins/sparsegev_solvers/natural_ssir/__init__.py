"""Relaxed natural sparse SIR: a convex relaxation, refined by a group lasso."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import numpy as np

from sparsegev import Array, InputError, Problem, Solution, SolverError, UnsupportedError, eigh
from sparsegev_solvers.natural_ssir.growing import FIRST, GrowingRelaxation
from sparsegev_solvers.natural_ssir.relaxed import Relaxed
from sparsegev_solvers.penalized.continuation import Continuation, ContinuationSolver, descending
from sparsegev_solvers.penalized.quadratic import BlockQuadratic
from sparsegev_solvers.penalized.scales import effective_n, inverse_scale

AUTO_CVXPY = 10  # up to this p, an interior-point solve takes milliseconds
MAX_CVXPY = 100  # past it, minutes
MAX_HIGH_RANK = 12_000  # all of M is read once
RETRIES = 16  # of a lower rho, until P has rank d


@dataclass(frozen=True)
class NaturalSSIR(ContinuationSolver):
    """Relaxed natural sparse SIR (a reconstruction of Tan, Shi and Yu): a convex relaxation, then a group lasso.

    Attributes
    ----------
    penalty : float or None
        The weight of the row norms in the refinement. None tunes it or, given s, takes the best point of the path
        with at most s variables.
    relaxation_penalty : float or None
        The weight of sum |P_ij| in the relaxation. None starts at the noise level of M, which is of the order
        sqrt(log(p) / n), and lowers it until P has rank d.
    backend : {"auto", "cvxpy", "admm"}
        "cvxpy" solves both steps, for p up to 100. "admm" is a first-order method on a working set. "auto" is
        "admm", but tries cvxpy on the relaxation of up to 10 variables that are far from collinear.

    References
    ----------
    Tan, Shi and Yu (2020). Sparse SIR: optimal rates and adaptive estimation. The Annals of Statistics 48, 64-85.
    """

    relaxation_penalty: float | None = None
    backend: Literal["auto", "cvxpy", "admm"] = "auto"

    supports_groups = True
    default_criterion = None  # where the likelihood is clear, the least held-out error adds spare variables
    version = "2"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.relaxation_penalty is not None and not 0 < self.relaxation_penalty < float("inf"):
            raise InputError(f"relaxation_penalty must be above 0, not {self.relaxation_penalty}.")

    def check(self, problem: Problem) -> None:
        super().check(problem)
        if self.backend == "cvxpy" and problem.p > MAX_CVXPY:
            raise UnsupportedError(
                f"backend='cvxpy' is limited to p = {MAX_CVXPY}, and p = {problem.p:,}. "
                "Use backend='admm', or screen the variables first (screen=)."
            )
        if problem.M.factor is None and problem.p > MAX_HIGH_RANK:
            raise UnsupportedError(
                f"Unless M has low rank, the solver NaturalSSIR is limited to p = {MAX_HIGH_RANK:,}, and "
                f"p = {problem.p:,}. Screen the variables first (screen=), or use the solver 'splicing'."
            )

    def penalties(self, problem: Problem) -> Sequence[float]:
        # The grid need only start near the ceiling, so the strongest variables' own directions stand in for B0.
        strongest = np.argsort(-_row_sizes(problem)[1])[: max(FIRST, problem.d)]
        quadratic = BlockQuadratic(problem)
        U = quadratic.unit[:, None] * (problem.M @ Solution.on_support(problem, strongest).basis)
        return descending(problem, quadratic.ceiling(U)).tolist()

    def continuation(self, problem: Problem) -> Continuation:
        if self.backend == "cvxpy":
            from sparsegev_solvers.natural_ssir.conic import ConicRefinement

            relaxed = self.relax(problem, conic=True)
            return ConicRefinement(problem, relaxed.target(problem), relaxed.details)
        if self.backend == "auto" and _small_and_regular(problem):
            with suppress(SolverError):
                return Refinement(problem, self.relax(problem, conic=True))
        return Refinement(problem, self.relax(problem, conic=False))

    def relax(self, problem: Problem, *, conic: bool) -> Relaxed:
        """The first step: the convex relaxation, by cvxpy if `conic`."""
        largest, strength = _row_sizes(problem)
        relaxation: Callable[[float], Relaxed] = GrowingRelaxation(problem, strength)
        if conic:
            from sparsegev_solvers.natural_ssir.conic import ConicRelaxation

            relaxation = ConicRelaxation(problem)
        if self.relaxation_penalty:
            return relaxation(self.relaxation_penalty)
        # For a signal i and a noise variable j, M_ij has a standard deviation of sqrt(M_ii / n).
        samples, rho = problem.samples, 0.25 * largest
        if samples is not None:
            rho = min(np.sqrt(largest * np.log(max(problem.p, 2)) / effective_n(samples)), 0.5 * largest)
        for _ in range(RETRIES):
            relaxed = relaxation(float(rho))
            if relaxed.basis(problem.d).shape[1] == problem.d:
                break
            rho *= 0.7
        return relaxed


class Refinement:
    """The second step: the row lasso of U = M B0."""

    def __init__(self, problem: Problem, relaxed: Relaxed) -> None:
        self.quadratic, self.U, self.relaxed = BlockQuadratic(problem), relaxed.target(problem), relaxed
        self.ceiling, self.B = self.quadratic.ceiling(self.U), self.U[:0]

    def __call__(self, penalty: float) -> Solution:
        self.B, converged = self.quadratic.minimise(self.U, penalty, self.B)
        converged &= self.relaxed.converged
        return self.quadratic.solution(self.B, converged, penalty=penalty, **self.relaxed.details)


def _small_and_regular(problem: Problem) -> bool:
    if problem.p > AUTO_CVXPY:
        return False
    unit = inverse_scale(problem.Sigma)
    return bool(eigh(problem.Sigma.dense() * np.outer(unit, unit))[0][-1] > 0.01)


def _row_sizes(problem: Problem) -> tuple[float, Array]:
    """The largest |M_ij|, and each variable's weight in M, when Sigma has a unit diagonal."""
    unit = inverse_scale(problem.Sigma)
    if problem.M.factor is not None:
        diagonal = problem.M.diagonal() * unit**2
        return float(diagonal.max()), diagonal
    largest, strength = 0.0, np.zeros(problem.p)
    for part in np.array_split(np.arange(problem.p), problem.p // 256 + 1):
        columns = np.abs(problem.M.columns(part)) * np.outer(unit, unit[part])
        largest, strength[part] = max(largest, columns.max()), np.linalg.norm(columns, 4, axis=0)
    return float(largest), strength
