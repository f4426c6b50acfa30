"""Rifle (Tan, Wang, Liu and Zhang 2018), in coordinates where Sigma has a unit diagonal."""

from dataclasses import dataclass

import numpy as np

from sparsegev import Array, Indices, InputError, Problem, Solution, Solver

DENSE_START = 600  # the most variables in the dense start
STEADY = 30  # steps on one support, after which it counts as settled
RIDGES = (0.01, 1.0)  # one dense start for plentiful samples, and one for few


@dataclass(frozen=True)
class Rifle(Solver):
    """Truncated Rayleigh flow: a gradient step, then keep the s largest entries.

    Attributes
    ----------
    step : float
        The step size, as a share of its limit 1 / lambda_max(Sigma).
    max_iter : int
        The most steps at each size.
    tol : float
        The flow stops when a step moves the unit vector by less than this.

    References
    ----------
    Tan, Wang, Liu and Zhang (2018). Sparse generalized eigenvalue problem: optimal statistical rates via truncated
    Rayleigh flow. Journal of the Royal Statistical Society B 80, 1057-1086.
    """

    step: float = 0.9
    max_iter: int = 2000
    tol: float = 1e-5

    max_d = 1

    def __post_init__(self) -> None:
        if not (0 < self.step < 1 and self.max_iter >= 1 and self.tol > 0):
            raise InputError(f"Rifle needs 0 < step < 1, max_iter >= 1 and tol > 0, not {self}.")

    def solve(self, problem: Problem) -> Solution:
        s, variance = problem.s or problem.p, problem.Sigma.diagonal()
        unit = np.where(variance > 0, variance, np.inf) ** -0.5
        eta = self.step / _largest_eigenvalue(problem, unit)
        solutions = []
        for start in _starts(problem, s, unit):
            v = start.basis[:, 0] * np.sqrt(variance)
            for size in (4 * s, 2 * s, s):  # each size starts the next, so that truncation is gradual
                v, converged = self._flow(problem, unit, v, size, eta)
            solutions.append(Solution.on_support(problem, np.flatnonzero(v), converged=converged))
        return max(solutions, key=lambda solution: solution.objective)

    def _flow(self, problem: Problem, unit: Array, v: Array, s: int, eta: float) -> tuple[Array, bool]:
        v, A, steady = _truncated(v, s), np.zeros(0, dtype=np.intp), 0
        for _ in range(self.max_iter):
            if not np.array_equal(A, support := np.flatnonzero(v)):
                A, steady = support, 0
                M, S = (unit[:, None] * matrix.columns(A) * unit[A] for matrix in (problem.M, problem.Sigma))
            elif (steady := steady + 1) == STEADY:
                # On a fixed support the flow only creeps towards that support's eigenvector, so go straight there.
                v[A] = Solution.on_support(problem, A).loadings[:, 0] / unit[A]
                v /= np.linalg.norm(v)
            Mv, Sv = M @ v[A], S @ v[A]
            q = (v @ Mv) / (v @ Sv)
            # v + (eta / q)(M - q Sigma)v, with |q| so that it still climbs where M is indefinite.
            v, before = _truncated(v + eta / (abs(q) or 1) * (Mv - q * Sv), s), v
            if np.linalg.norm(v - before) < self.tol:
                return v, True
        return v, False


def _starts(problem: Problem, s: int, unit: Array) -> list[Solution]:
    """The flow is local, so it starts from ridge solutions and from the variables that are best alone."""
    alone = np.where(unit > 0, problem.M.diagonal() * unit**2, -np.inf)
    strongest = _largest(alone, DENSE_START)
    dense = [Solution.on_support(problem.shrunk(ridge), strongest) for ridge in RIDGES]
    return [*dense, Solution.on_support(problem, _largest(alone, s))]


def _largest(values: Array, count: int) -> Indices:
    return np.argpartition(-values, min(count, len(values)) - 1)[:count]


def _truncated(v: Array, s: int) -> Array:
    """The unit vector along the s largest entries of v."""
    kept, result = _largest(np.abs(v), s), np.zeros(len(v))
    result[kept] = v[kept] / np.linalg.norm(v[kept])
    return result


def _largest_eigenvalue(problem: Problem, unit: Array) -> float:
    """Of Sigma scaled to a unit diagonal, by power iteration."""
    v = np.random.default_rng(0).standard_normal(problem.p)
    for _ in range(30):
        v = unit * (problem.Sigma @ (unit * v / np.linalg.norm(v)))
    return float(np.linalg.norm(v))
