"""Lasso-SIR: each direction is the lasso of a pseudo-response on the predictors."""

from dataclasses import dataclass

import numpy as np

from sparsegev import Array, Problem, Solution, eigh, whitener
from sparsegev_solvers.penalized.quadratic import BlockQuadratic
from sparsegev_solvers.penalized.walk import Walk, WalkingSolver

MAX_ITERATIONS = 500
EXACT, ROUGH = 1e-5, 1e-3  # how far a pseudo-response may still move


@dataclass(frozen=True)
class LassoSIR(WalkingSolver):
    """Lasso-SIR (Lin, Zhao and Liu): the lasso of a pseudo-response for each direction.

    Attributes
    ----------
    penalty : float or None
        The weight of the l1 norm, with the predictors and each pseudo-response scaled to unit variance.
        None tunes it or, given s, takes the best point of the path with at most s variables.
    iterate : bool
        Rebuild each pseudo-response from its fitted direction until it settles (Li and Nachtsheim).
    """

    iterate: bool = False

    needs_factor = True

    def walk(self, problem: Problem) -> Walk:
        return PseudoResponses(problem, self.iterate, capped=self.penalty is None and problem.s is not None)


class PseudoResponses:
    """The lasso, or the group lasso if the problem has groups, of d pseudo-responses.

    With M = FF', the pseudo-response Phi v of a unit vector v has covariances Fv with the predictors, and these
    are all that its lasso needs. If `capped`, no direction's penalty is high enough to leave it empty.
    """

    def __init__(self, problem: Problem, iterate: bool, capped: bool) -> None:
        assert problem.M.factor is not None
        self.quadratic, self.iterate = BlockQuadratic(problem), iterate
        self.tolerance = ROUGH if problem.rough else EXACT
        self.F = self.quadratic.unit[:, None] * problem.M.factor
        # Fv is an eigenvector of M when v is one of F'F.
        self.responses = [v[:, None] for v in eigh(self.F.T @ self.F)[1].T[: problem.d]]
        self.coefficients = [np.zeros((0, 1))] * problem.d
        ceilings = np.array([self.quadratic.ceiling(self.F @ v) for v in self.responses])
        self.ceiling = float(ceilings.max())
        self.caps = 0.999 * ceilings if capped else np.full(problem.d, np.inf)

    def __call__(self, penalty: float) -> Solution:
        quadratic, converged = self.quadratic, True
        for k, cap in enumerate(self.caps):
            own = min(penalty, cap) if penalty < self.ceiling else penalty
            if self.iterate:
                settled = self._alternate(k, own)
            else:
                U = self.F @ self.responses[k]
                self.coefficients[k], settled = quadratic.minimise(U, own, self.coefficients[k])
            converged &= settled
        return quadratic.solution(self._first(len(self.responses)), converged, penalty=penalty)

    def _first(self, count: int) -> Array:
        """The first few directions, side by side."""
        B = np.zeros((len(self.quadratic.rows), count))
        for k, beta in enumerate(self.coefficients[:count]):
            B[: len(beta), k : k + 1] = beta
        return B

    def _alternate(self, k: int, penalty: float) -> bool:
        """Iterate between direction k and its pseudo-response; return whether they settled."""
        quadratic, v, beta, change = self.quadratic, self.responses[k], self.coefficients[k], 1.0
        while True:
            F, earlier = self.F[quadratic.rows], self._first(k)
            update = F.T
            if k:
                # The next response is F'beta, once beta is made orthogonal under S to the earlier directions.
                earlier = earlier @ whitener(earlier.T @ quadratic.S @ earlier)
                update = update - update @ earlier @ (earlier.T @ quadratic.S)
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
                self.responses[k], self.coefficients[k] = v, beta
                return settled
            change = 1e-2


def _norm(x: Array) -> float:
    return float(np.vdot(x, x)) ** 0.5
