"""The convex relaxation on a few variables, by ADMM."""

from dataclasses import dataclass, replace

import numpy as np

from sparsegev import Array, Indices, eigh
from sparsegev_solvers.penalized.anderson import fixed_point

ROUND = 30  # iterations between changes of the ADMM weights: enough for Anderson's mixing to take hold
MAX_ROUNDS = 150
FIRST_WEIGHT = 3.0  # relative to the largest entry of M; it suits nearly uncorrelated variables
PRESENT = 1e-3  # a direction whose share h is lower than this is only rounding


def soft(A: Array, level: float) -> Array:
    """Each entry moved towards zero by `level`."""
    return A - A.clip(-level, level)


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

    `theta` is the price of the trace. `weights` are ADMM's, for the next solve to start from.
    """

    P: Array
    Z: Array
    B: Array
    values: Array
    theta: float
    weights: Array
    converged: bool

    @classmethod
    def empty(cls) -> "Optimum":
        """The start when nothing is known."""
        nothing = np.zeros((0, 0))
        return cls(nothing, nothing, nothing, np.zeros(0), 0.0, np.full(3, FIRST_WEIGHT), False)

    def on(self, kept: Indices) -> "Optimum":
        """The same point without some variables on which P is zero."""
        block = np.ix_(kept, kept)
        return replace(self, P=self.P[block], Z=self.Z[block], B=self.B[kept])


def maximise(M: Array, S: Array, d: int, rho: float, start: Optimum, tolerance: float) -> Optimum:
    """Maximise Tr(MP) - rho sum |P_ij| subject to P >= 0, H <= I and Tr(H) <= d, where H = S^1/2 P S^1/2.

    `start` may cover only the first variables.
    """
    splitting = _Splitting(M, S, d, rho)
    (copies, multipliers), weights = splitting.resume(start), start.weights
    for _ in range(MAX_ROUNDS):
        before = copies, multipliers
        copies, multipliers, converged = splitting.iterate(copies, multipliers, weights, tolerance)
        if converged:
            break
        # ADMM is quickest when a copy's weight is the distance its multiplier has to go over the distance that it
        # has to go. On correlated variables this is far from 1, so the last round's moves stand in for both.
        ratios = _distances(multipliers, before[1]) / _distances(copies, before[0])
        weights = np.sqrt(weights * ratios.clip(weights / 100, weights * 100))
    return splitting.optimum(copies, multipliers, weights, converged)


class _Splitting:
    """Three copies of P: one takes the penalty, one (as H) the Fantope, and one the constraint P >= 0.

    The last two are held in the eigenvectors V of S, where the projection that makes all three agree is diagonal.
    So no step is linearised, and S may be singular. H >= 0 nearly implies P >= 0, but enforces it too weakly where
    S has little variance. M and rho are divided by the largest entry of M.
    """

    def __init__(self, M: Array, S: Array, d: int, rho: float) -> None:
        self.size = float(np.abs(M).max()) or 1.0
        self.M, self.d, self.rho = M / self.size, d, rho / self.size
        spectrum, V = eigh(S)
        self.V, self.root = np.ascontiguousarray(V), np.sqrt(np.maximum(spectrum, 0))
        self.link = np.outer(self.root, self.root)  # V'HV = link * V'PV

    def resume(self, start: Optimum) -> tuple[Array, Array]:
        """The copies and their multipliers at a point, extended by zeros to the variables that it lacks."""
        V, known = self.V, len(start.P)
        P, B = np.pad(start.P, (0, len(V) - known)), np.pad(start.B, [(0, len(V) - known), (0, 0)])
        U = self.root[:, None] * (V.T @ B)
        price = (start.theta * np.eye(len(V)) + (U * (start.values - start.theta)) @ U.T) / self.size
        Z = ((self.M - V @ (self.link * price) @ V.T) / self.rho).clip(-1, 1)
        Z[:known, :known] = start.Z
        slope, turned = self.rho * Z - self.M, V.T @ P @ V
        slack = -V.T @ slope @ V - self.link * price  # the multipliers sum to zero
        return np.array([P, self.link * turned, turned]), np.array([slope, price, slack])

    def iterate(
        self, copies: Array, multipliers: Array, weights: Array, tolerance: float
    ) -> tuple[Array, Array, bool]:
        """One round of ADMM, as an iteration on X = copies + multipliers / weights."""
        V, link, w = self.V, self.link, weights[:, None, None]
        total = weights[0] + weights[1] * link**2 + weights[2]
        scale = np.sqrt(w)  # in these units the iteration does not expand, which Anderson's mixing needs

        def step(scaled: Array) -> Array:
            X = scaled / scale
            nearest = self._proximal(X, weights[0])
            pull = w * (2 * nearest - X)
            agreed = (V.T @ pull[0] @ V + link * pull[1] + pull[2]) / total
            move = np.array([V @ agreed @ V.T, link * agreed, agreed]) - nearest
            return scaled + scale / 2 * (move + move.swapaxes(1, 2))

        # The tolerance holds both for the disagreement of the copies and for that of the multipliers.
        tolerance *= min(scale.min(), FIRST_WEIGHT / scale.max())
        scaled, converged = fixed_point(step, scale * (copies + multipliers / w), tolerance, ROUND)
        X = scaled / scale
        copies = self._proximal(X, weights[0])
        return copies, w * (X - copies), converged

    def optimum(self, copies: Array, multipliers: Array, weights: Array, converged: bool) -> Optimum:
        """Read the directions and their prices from H and its multiplier, which share their eigenvectors."""
        values, U = eigh(copies[1] + multipliers[1] / weights[1])
        theta = fantope_shift(values, self.d)
        present = values - theta > PRESENT
        h = np.minimum(values[present] - theta, 1)
        B = copies[0] @ self.V @ (self.root[:, None] * U[:, present]) / h
        Z, unit = (multipliers[0] + self.M) / self.rho, weights[1] * self.size
        return Optimum(copies[0], Z, B, unit * (values[present] - h), unit * theta, weights, converged)

    def _proximal(self, X: Array, weight: float) -> Array:
        """Each copy's own step, from X."""
        P = soft(X[0] + self.M / weight, self.rho / weight)
        values, vectors = eigh(X[1])
        H = _positive_part(np.minimum(values - fantope_shift(values, self.d), 1), vectors)
        return np.array([P, H, _positive_part(*eigh(X[2]))])


def _positive_part(values: Array, vectors: Array) -> Array:
    kept = vectors[:, values > 0]
    return (kept * values[values > 0]) @ kept.T


def _distances(A: Array, B: Array) -> Array:
    """The distance of each matrix of A from that of B, kept above zero."""
    return np.linalg.norm(A - B, axis=(1, 2)) + 1e-12
