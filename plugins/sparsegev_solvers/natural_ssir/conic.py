"""Both steps as parameterised cvxpy problems. Importing this module imports cvxpy."""

import warnings

import cvxpy as cp
import numpy as np

from sparsegev import COLLINEAR, Array, Problem, Solution, SolverError, eigh
from sparsegev_solvers.natural_ssir.relaxed import Relaxed
from sparsegev_solvers.penalized.quadratic import BlockQuadratic
from sparsegev_solvers.penalized.scales import inverse_scale

ACCURACY = 1e-6  # the relaxation's optimum is degenerate, and solvers often stall short of their default 1e-8
INTERIOR_POINT = 30  # the largest p for Clarabel, whose steps cost p^6


class ConicRelaxation:
    """Call it with each rho in turn; the problem compiles once."""

    def __init__(self, problem: Problem) -> None:
        M, S = _standardised(problem)
        P = self.P = cp.Variable(M.shape, symmetric=True)
        self.rho = cp.Parameter(nonneg=True)
        values, vectors = eigh(S)
        if values[-1] > 1e-4:
            bounds = [P >> 0, P << (vectors / values) @ vectors.T]  # far sparser than the general form
        else:
            root = _root(S)
            bounds = [P >> 0, root @ P @ root.T << np.eye(len(root))]
        gain = (cp.sum(cp.multiply(M, P)) - self.rho * cp.sum(cp.abs(P))) / np.abs(M).max()
        self.program = cp.Problem(cp.Maximize(gain), [*bounds, cp.sum(cp.multiply(S, P)) <= problem.d])

    def __call__(self, rho: float) -> Relaxed:
        self.rho.value, p = rho, self.P.shape[0]
        options: dict[str, object] = {"solver": "SCS", "eps": ACCURACY}
        if p <= INTERIOR_POINT:
            options = {
                "solver": "CLARABEL",
                **dict.fromkeys(["tol_feas", "tol_gap_abs", "tol_gap_rel"], ACCURACY),
            }
        _run(self.program, "the relaxation", **options)
        return Relaxed(rho, np.arange(p), np.asarray(self.P.value), "cvxpy")


class ConicRefinement:
    """Minimise Tr(B'SB)/2 - Tr(B'U) + penalty * sum_g sqrt(|g|) ||B_g||, for each penalty in turn."""

    def __init__(self, problem: Problem, U: Array, details: dict[str, object]) -> None:
        self.problem, self.details, self.S = problem, details, _standardised(problem)[1]
        self.blocks = blocks = BlockQuadratic(problem)
        self.ceiling, self.size = blocks.ceiling(U), np.abs(U).max() or 1.0
        self.U, self.B, self.penalty = U / self.size, cp.Variable(U.shape), cp.Parameter(nonneg=True)
        if problem.groups is None:
            norms = cp.norm(self.B, 2, axis=1)
        else:
            norms = cp.hstack([cp.norm(self.B[blocks.labels == g], "fro") for g in range(problem.n_units)])
        loss = cp.sum_squares(_root(self.S) @ self.B) / 2 - cp.sum(cp.multiply(self.U, self.B))
        self.program = cp.Problem(cp.Minimize(loss + self.penalty * (blocks.weights @ norms)))

    def __call__(self, penalty: float) -> Solution:
        self.penalty.value = penalty / self.size
        _run(self.program, "the refinement", solver="CLARABEL")
        B, blocks = np.asarray(self.B.value), self.blocks
        # An interior-point answer has no exact zeros. A block is zero if a proximal step would make it so.
        moves = blocks.pressure(B + self.U - self.S @ B) > (1 + 1e-4) * self.penalty.value
        support = np.flatnonzero((moves | (blocks.weights == 0))[blocks.labels])
        span = blocks.unit[support, None] * B[support]
        return Solution.in_span(self.problem, support, span, details={"penalty": penalty, **self.details})


def _standardised(problem: Problem) -> tuple[Array, Array]:
    unit = inverse_scale(problem.Sigma)
    return problem.M.dense() * np.outer(unit, unit), problem.Sigma.dense() * np.outer(unit, unit)


def _root(S: Array) -> Array:
    """R with R'R = S and as many rows as the rank of S."""
    values, vectors = eigh(S)
    return (vectors[:, values > COLLINEAR] * np.sqrt(values[values > COLLINEAR])).T


def _run(program: cp.Problem, step: str, **options: object) -> None:
    """Solve, or raise `SolverError`: an inaccurate answer is no answer."""
    advice = "Try backend='admm'."
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Solution may be inaccurate")
            program.solve(**options)
    except cp.SolverError as error:
        raise SolverError(f"cvxpy failed on {step}: {error} {advice}") from error
    if program.status != cp.OPTIMAL:
        raise SolverError(f"cvxpy ended {step} with the status {program.status!r}. {advice}")
