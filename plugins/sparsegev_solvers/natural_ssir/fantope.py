"""The convex relaxation on a few variables, by ADMM."""

from dataclasses import dataclass

import numpy as np

from sparsegev import Array, eigh
from sparsegev_solvers.penalized.anderson import fixed_point

MAX_ITERATIONS = 3000
STEP = 0.3


def soft(A: Array, level: float) -> Array:
    """Each entry moved towards zero by `level`."""
    return A - np.clip(A, -level, level)


def fantope_shift(values: Array, d: int) -> float:
    """The least theta >= 0 with sum clip(values - theta, 0, 1) <= d."""
    values = values[values > 0]
    if np.minimum(values, 1).sum() <= d:
        return 0.0
    # The sum is piecewise linear in theta, and bends only at these knots.
    knots = np.sort(np.concatenate([values, values - 1]))[::-1]
    sums = np.minimum(np.maximum(values - knots[:, None], 0), 1).sum(axis=1)
    return float(np.interp(d, sums, knots))


@dataclass(frozen=True, eq=False)
class Optimum:
    """P = B diag(h) B' with B'SB = I, and its multipliers: (M - rho Z) B = SB diag(values), |Z_ij| <= 1.

    `theta` is the price of the trace, and `state` restarts the iteration.
    """

    P: Array
    B: Array
    values: Array
    theta: float
    converged: bool
    state: Array


def maximise(M: Array, S: Array, d: int, rho: float, state: Array, tolerance: float) -> Optimum:
    """Maximise Tr(MP) - rho sum |P_ij| subject to 0 <= H <= I and Tr(H) <= d, where H = S^1/2 P S^1/2.

    One copy of P takes the penalty, H takes the constraint, and a projection that is diagonal in the
    eigenvectors of S makes them agree. So no step is linearised, and S may be singular.
    """
    spectrum, V = eigh(S)
    V, root = np.ascontiguousarray(V), np.sqrt(np.maximum(spectrum, 0))
    link = np.outer(root, root)  # V'HV = link * V'PV
    share = 1 / (1 + link**2)
    t = STEP / np.abs(M).max()
    pull = t * M

    def projected(X: Array) -> tuple[Array, Array, Array, float]:
        values, vectors = eigh(X)
        theta = fantope_shift(values, d)
        k = np.count_nonzero(values > theta)
        return vectors[:, :k], np.minimum(values[:k] - theta, 1), values[:k], theta

    def step(X: Array) -> Array:
        P = soft(X[0] + pull, t * rho)
        U, h, _, _ = projected(X[1])
        H = (U * h) @ U.T
        agreed = share * (V.T @ (2 * P - X[0]) @ V + link * (2 * H - X[1]))
        moved = np.array([V @ agreed @ V.T - P, link * agreed - H])
        return X + (moved + moved.swapaxes(1, 2)) / 2

    # The state is P and the multiplier of the first copy, which do not depend on V or t.
    P, multiplier = np.pad(state, [(0, 0)] + [(0, len(M) - state.shape[1])] * 2)
    inverse = np.where(link > 1e-3, link, np.inf) ** -1
    X = np.array([P + t * multiplier, link * (V.T @ P @ V) - t * inverse * (V.T @ multiplier @ V)])
    X, converged = fixed_point(step, X, tolerance, MAX_ITERATIONS)

    P = soft(X[0] + pull, t * rho)
    U, h, values, theta = projected(X[1])
    solid = h > 1e-3
    B = P @ V @ (root[:, None] * U[:, solid]) / h[solid]
    return Optimum(P, B, (values - h)[solid] / t, theta / t, converged, np.array([P, (X[0] - P) / t]))
