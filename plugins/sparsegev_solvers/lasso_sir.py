"""Lasso-SIR: each direction is the lasso of a pseudo-response on the predictors."""

from dataclasses import dataclass

import numpy as np

from sparsegev import COLLINEAR, Array, Problem, Solution, eigh
from sparsegev_solvers.penalized.quadratic import BlockQuadratic
from sparsegev_solvers.penalized.walk import Walk, WalkingSolver

MAX_ITERATIONS = 500
TOLERANCE = 1e-6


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
        self.F = self.quadratic.unit[:, None] * problem.M.factor
        # Fv is an eigenvector of M when v is one of F'F.
        self.responses = [v[:, None] for v in eigh(self.F.T @ self.F)[1].T[: problem.d]]
        self.coefficients = [np.zeros((0, 1))] * problem.d
        ceilings = np.array([self.quadratic.ceiling(self.F @ v) for v in self.responses])
        self.ceiling = float(ceilings.max())
        self.caps = 0.999 * ceilings if capped else np.full(problem.d, np.inf)

    def __call__(self, penalty: float) -> Solution:
        quadratic, converged = self.quadratic, True
        for k, own in enumerate(
            np.minimum(penalty, self.caps if penalty < self.ceiling else np.inf + self.caps)
        ):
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
        quadratic, v, beta = self.quadratic, self.responses[k], self.coefficients[k]
        beta, settled = quadratic.minimise(self.F @ v, penalty, beta)
        while True:
            F, S, earlier = self.F[quadratic.rows], quadratic.S, self._first(k)
            # The next response is F'beta, once beta is made orthogonal under S to the earlier directions.
            spread = earlier.T @ S
            update = F.T - F.T @ earlier @ np.linalg.pinv(spread @ earlier, COLLINEAR) @ spread if k else F.T
            for _ in range(MAX_ITERATIONS):
                image = update @ quadratic.padded(beta)
                size = np.linalg.norm(image)
                if size <= 1e-7 * np.linalg.norm(beta) or np.linalg.norm(image / size - v) < TOLERANCE:
                    break
                v = image / size
                beta, settled = quadratic.descend(F @ v, penalty, beta)
            else:
                settled = False
            if not quadratic.admit(self.F @ v, penalty, beta):
                self.responses[k], self.coefficients[k] = v, beta
                return settled
            beta, settled = quadratic.minimise(self.F @ v, penalty, beta)
