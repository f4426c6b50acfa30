"""Block coordinate descent, compiled. Importing this module imports numba."""

import numpy as np
from numba import njit

from sparsegev import Array, Indices


@njit(cache=True, fastmath={"reassoc", "contract"})
def sweeps(
    S: Array, G: Array, B: Array, starts: Indices, limits: Array, ridge: float, tolerance: float, count: int
) -> bool:
    """Minimise over each block in turn, `count` times or until nothing moves; return whether it settled.

    B is k x m and G = U' - BS, and both are updated in place. Block g is `starts[g]:starts[g + 1]`, its
    penalty is `limits[g]`, and S is diagonal within it.
    """
    k, m = B.shape
    pull = np.empty(m)
    for _ in range(count):
        moved = 0.0
        for g in range(len(limits)):
            first, last, total = starts[g], starts[g + 1], 0.0
            for j in range(first, last):
                pull[j] = 0.0
                for c in range(k):
                    pull[j] += (G[c, j] + S[j, j] * B[c, j]) ** 2
                total += pull[j]
            norm = _block_norm(S, pull, first, last, limits[g], ridge) if total > limits[g] ** 2 else 0.0
            for j in range(first, last):
                # Stationarity: (S_jj + ridge + limit / ||B_g||) B_j = G_j + S_jj B_j.
                curvature = (S[j, j] + ridge) * norm + limits[g]
                gain = norm / curvature if curvature > 0 else 0.0
                for c in range(k):
                    new = gain * (G[c, j] + S[j, j] * B[c, j])
                    step = new - B[c, j]
                    if step != 0:
                        B[c, j] = new
                        moved = max(moved, abs(step) * (S[j, j] + ridge))
                        for i in range(m):
                            G[c, i] -= step * S[j, i]
        if moved <= tolerance:
            return True
    return False


@njit(cache=True)
def _block_norm(S: Array, pull: Array, first: int, last: int, limit: float, ridge: float) -> float:
    """The root t of sum_j pull_j / ((S_jj + ridge) t + limit)^2 = 1, by Newton's method from the left."""
    if limit == 0:
        return 1.0  # without a penalty, the norm cancels from the update
    if last - first == 1:
        return (np.sqrt(pull[first]) - limit) / (S[first, first] + ridge)
    t = 0.0
    for _ in range(50):
        value = slope = 0.0
        for j in range(first, last):
            inverse = 1 / ((S[j, j] + ridge) * t + limit)
            value += pull[j] * inverse**2
            slope += pull[j] * inverse**3 * (S[j, j] + ridge)
        if value < 1 + 1e-13:
            break
        t += value * (np.sqrt(value) - 1) / slope
    return t
