"""The lassos of the pseudo-responses, which Lasso-SIR and group-lasso SIR share."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sparsegev import Array, Problem, Solution, eigh
from sparsegev_solvers.penalized.quadratic import BlockQuadratic

MAX_ITERATIONS = 500
EXACT, ROUGH = 1e-5, 1e-3  # how far a pseudo-response may still move


class PseudoResponses:
    """The lasso, or the group lasso if the problem has groups, of d pseudo-responses.

    With M = FF', the pseudo-response Phi v of a unit vector v has covariances Fv with the predictors, and these
    are all that its lasso needs. If `capped`, no direction's penalty is high enough to leave it empty.

    Attributes
    ----------
    responses : ndarray
        r x d: each direction's v.
    ceilings : list of float
        The penalty at which each direction gets its first variable.
    """

    def __init__(self, problem: Problem, iterate: bool, capped: bool) -> None:
        assert problem.M.factor is not None
        self.quadratic, self.iterate, self.capped = BlockQuadratic(problem), iterate, capped
        self.tolerance = ROUGH if problem.rough else EXACT
        self.F = self.quadratic.unit[:, None] * problem.M.factor
        # Fv is an eigenvector of M when v is one of F'F.
        self.responses = eigh(self.F.T @ self.F)[1][:, : problem.d].copy()
        self.coefficients = [np.zeros((0, 1))] * problem.d
        self.ceilings = [self.quadratic.ceiling(self.F @ v[:, None]) for v in self.responses.T]
        self.ceiling = max(self.ceilings)

    def __call__(self, penalty: float) -> Solution:
        if self.capped and penalty < self.ceiling:
            return self.solve([min(penalty, 0.999 * ceiling) for ceiling in self.ceilings], penalty=penalty)
        return self.solve([penalty] * len(self.ceilings), penalty=penalty)

    def solve(self, penalties: Sequence[float], /, **details: Any) -> Solution:
        """The solution with a penalty for each direction."""
        fit = self._alternate if self.iterate else self._lasso
        settled = [fit(k, penalty) for k, penalty in enumerate(penalties)]
        B = np.hstack([self.quadratic.padded(beta) for beta in self.coefficients])
        return self.quadratic.solution(B, all(settled), **details)

    def _lasso(self, k: int, penalty: float) -> bool:
        """Fit direction k to its pseudo-response; return whether it converged."""
        U = self.F @ self.responses[:, k : k + 1]
        self.coefficients[k], settled = self.quadratic.minimise(U, penalty, self.coefficients[k])
        return settled

    def _alternate(self, k: int, penalty: float) -> bool:
        """Iterate between direction k and its pseudo-response; return whether they settled.

        The next v is F'beta, made orthogonal to the earlier v. So both steps lower the lasso's objective. Making
        beta orthogonal to the earlier directions, as published, does not, and cycles on collinear variables.
        """
        quadratic, earlier = self.quadratic, self.responses[:, :k]
        v, beta, change = self.responses[:, k : k + 1], self.coefficients[k], 1.0
        while True:
            F = self.F[quadratic.rows]
            update = F.T - earlier @ (F @ earlier).T
            for _ in range(MAX_ITERATIONS):
                # A lasso need be no more exact than its response is.
                beta, settled = quadratic.descend(F @ v, penalty, beta, tolerance=min(change / 30, 1e-3))
                image = update @ beta
                if (size := _norm(image)) <= 1e-7 * _norm(beta):
                    break
                v, previous = image / size, v
                if (change := max(_norm(v - previous), change / 100)) < self.tolerance:
                    break
            else:
                settled = False
            if not quadratic.admit(quadratic.residual(self.F @ v, beta), penalty):
                self.responses[:, k : k + 1], self.coefficients[k] = v, beta
                return settled
            change = 1e-2


def _norm(x: Array) -> float:
    return float(np.vdot(x, x)) ** 0.5
