"""The convex relaxation for large p: solve it on a working set, and add the variables that would improve it."""

import numpy as np

from sparsegev import COLLINEAR, Array, Indices, Problem, eigh
from sparsegev_solvers.natural_ssir.fantope import Optimum, maximise, soft
from sparsegev_solvers.natural_ssir.relaxed import Relaxed
from sparsegev_solvers.penalized.scales import inverse_scale

FIRST = 24  # variables in the first working set
BATCH = 12  # variables that may join it at once, or half of those that stay if that is more
MAX_ROWS = 400  # an iteration takes two eigendecompositions of this size
CANDIDATES = 128  # variables of each ranking among which a new direction is sought
MARGIN = 1e-3  # the share of rho by which a variable must pass it to count as an improvement
GROWING, ROUGH, EXACT = (
    1e-2,
    2e-3,
    1e-5,
)  # ADMM's tolerances: for the first variables, in a fold, and for an answer


class GrowingRelaxation:
    """Call it with each rho in turn; the working set and the iterate carry over.

    A variable can improve P in two ways: by joining P's present directions, or as part of a new direction.
    """

    def __init__(self, problem: Problem, strength: Array) -> None:
        self.problem, self.unit = problem, inverse_scale(problem.Sigma)
        self.ranking = np.argsort(-strength)
        self.rows = self.ranking[:FIRST]
        self.optimum = Optimum.empty()
        self.has_left = np.zeros(problem.p, dtype=bool)

    def __call__(self, rho: float) -> Relaxed:
        self._settle(rho, GROWING)
        return self._settle(rho, ROUGH if self.problem.rough else EXACT)

    def _settle(self, rho: float, tolerance: float) -> Relaxed:
        """Solve on the working set and revise it, until no variable outside would improve P."""
        while True:
            scale = np.outer(self.unit, self.unit[self.rows])
            M, S = scale * self.problem.M.columns(self.rows), scale * self.problem.Sigma.columns(self.rows)
            optimum = maximise(M[self.rows], S[self.rows], self.problem.d, rho, self.optimum, tolerance)
            self.optimum, SB = optimum, S @ optimum.B
            entering = self._joining(M @ optimum.B - SB * optimum.values, optimum.B, rho)
            if not len(entering):
                entering = self._new_direction(SB, optimum, rho)
            if not len(entering) or len(self.rows) == MAX_ROWS:
                return Relaxed(rho, self.rows, optimum.P, "admm", optimum.converged and not len(entering))
            self._exchange(entering)

    def _exchange(self, entering: Indices) -> None:
        """Replace the variables that P does not use. Each leaves only once, so the search cannot cycle."""
        stays = self.optimum.P.any(axis=1) | self.has_left[self.rows]
        self.has_left[self.rows[~stays]] = True
        self.optimum = self.optimum.on(np.flatnonzero(stays))
        room = max(BATCH, np.count_nonzero(stays) // 2)
        self.rows = np.concatenate([self.rows[stays], entering[:room]])[:MAX_ROWS]

    def _joining(self, G: Array, B: Array, rho: float) -> Indices:
        """The variables whose row of G = MB - SB diag(values) is not rho z'B for any |z_i| <= 1, worst first.

        A vector u with G_j u > rho ||Bu||_1 shows that. Reweighted least squares looks for it.
        """
        if not B.any():
            return self.rows[:0]
        G[self.rows] = 0
        # Any basis of B's columns gives the same test. An orthonormal one drops those that a rough solve repeats.
        left, sizes, right = np.linalg.svd(B[B.any(axis=1)], full_matrices=False)
        independent = sizes > COLLINEAR**0.5 * sizes[0]
        B, G = left[:, independent], G @ (right[independent].T / sizes[independent])
        suspects = np.flatnonzero(np.abs(G @ B.T).max(axis=1) > rho)
        G, weights = G[suspects], np.ones((len(suspects), len(B)))
        pairs = (B[:, :, None] * B[:, None]).reshape(len(B), -1)
        for _ in range(1 if B.shape[1] == 1 else 12):
            u = np.linalg.solve((weights @ pairs).reshape(-1, B.shape[1], B.shape[1]), G[:, :, None])[:, :, 0]
            size = np.abs(u @ B.T)
            weights = 1 / (size + 1e-6 * size.max(axis=1, keepdims=True))
        excess = np.vecdot(G, u) / (rho * size.sum(axis=1))
        if excess.max(initial=0) <= 1 + MARGIN:
            return suspects[:0]
        # Those that nearly qualify come too, which usually saves a round.
        return suspects[np.argsort(-excess)[: np.count_nonzero(excess > 0.9)]]

    def _new_direction(self, SB: Array, optimum: Optimum, rho: float) -> Indices:
        """The support of a v outside the working set with v'Ev > rho ||v||_1^2, if one is found.

        E = M - theta S - SB diag(values - theta) B'S is the gain from a new direction, net of the constraints.
        """
        problem, theta = self.problem, optimum.theta
        rest = self.ranking[~np.isin(self.ranking, self.rows)]
        alone = (self.unit**2 * problem.M.diagonal() - SB**2 @ (optimum.values - theta))[rest]
        rest = np.union1d(rest[:CANDIDATES], rest[np.argsort(-alone)[:CANDIDATES]])
        if not len(rest):
            return rest
        scale = np.outer(self.unit[rest], self.unit[rest])
        E = scale * problem.M.block(rest) - (SB[rest] * (optimum.values - theta)) @ SB[rest].T
        if np.abs(E).max() <= rho:
            return rest[:0]
        cost = theta * scale * problem.Sigma.block(rest)
        v, E = eigh(soft(E, rho) - cost)[1][:, 0], E - cost
        order = np.argsort(-np.abs(v))
        v, E = v[order], E[np.ix_(order, order)]
        # Entry k is the gain of v cut to its k + 1 largest entries.
        gains = (E * v * v[:, None]).cumsum(axis=0).cumsum(axis=1).diagonal() / np.abs(v).cumsum() ** 2
        entering = E.diagonal() > rho * (1 + MARGIN)
        entering[: np.flatnonzero(gains > rho * (1 + MARGIN)).max(initial=-1) + 1] = True
        return rest[order[entering]]
