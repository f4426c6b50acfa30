"""Block coordinate descent, compiled. Importing this module imports numba."""

from functools import partial

import numpy as np

from sparsegev import Array, Indices, compiled


@partial(compiled, fastmath={"reassoc", "contract"})
def sweeps(
    A: Array,
    curvature: Array,
    U: Array,
    B: Array,
    starts: Indices,
    limits: Array,
    ridge: float,
    tolerance: float,
    count: int,
) -> bool:
    """Minimise over each block in turn, `count` times or until nothing moves; return whether it settled.

    U and B are k x m, and B is updated in place. A is S or, if it is narrower, a factor with S = AA'. Block g is
    `starts[g]:starts[g + 1]`, its penalty is `limits[g]`, and within it S is diagonal, with entries `curvature`.
    """
    (k, m), width = B.shape, A.shape[1]
    BA, force, pull = B @ A, np.empty((k, m)), np.empty(m)
    held, moved = np.zeros(len(limits), dtype=np.bool_), 0.0
    for sweep in range(count):
        # Blocks at zero seldom move, so they wait for every tenth sweep, or until the others have settled.
        whole, moved = moved <= tolerance or sweep % 10 == 0, 0.0
        for g in range(len(limits)):
            if held[g] and not whole:
                continue
            first, last, total = starts[g], starts[g + 1], 0.0
            for j in range(first, last):
                pull[j] = 0.0
                for c in range(k):
                    if width == m:
                        BS = BA[c, j]
                    else:
                        BS = 0.0
                        for i in range(width):
                            BS += BA[c, i] * A[j, i]
                    force[c, j] = U[c, j] - BS + curvature[j] * B[c, j]
                    pull[j] += force[c, j] ** 2
                total += pull[j]
            held[g] = total <= limits[g] ** 2
            norm = 0.0 if held[g] else _block_norm(curvature, pull, first, last, limits[g], ridge)
            for j in range(first, last):
                # Stationarity: (S_jj + ridge + limit / ||B_g||) B_j = force_j.
                stiffness = (curvature[j] + ridge) * norm + limits[g]
                gain = norm / stiffness if stiffness > 0 else 0.0
                for c in range(k):
                    new = gain * force[c, j]
                    step = new - B[c, j]
                    if step != 0:
                        B[c, j] = new
                        moved = max(moved, abs(step) * (curvature[j] + ridge))
                        for i in range(width):
                            BA[c, i] += step * A[j, i]
        if whole and moved <= tolerance:
            return True
    return False


@compiled
def _block_norm(curvature: Array, pull: Array, first: int, last: int, limit: float, ridge: float) -> float:
    """The root t of sum_j pull_j / ((S_jj + ridge) t + limit)^2 = 1, by Newton's method from the left."""
    if limit == 0:
        return 1.0  # without a penalty, the norm cancels from the update
    if last - first == 1:
        return (np.sqrt(pull[first]) - limit) / (curvature[first] + ridge)
    t = 0.0
    for _ in range(50):
        value = slope = 0.0
        for j in range(first, last):
            inverse = 1 / ((curvature[j] + ridge) * t + limit)
            value += pull[j] * inverse**2
            slope += pull[j] * inverse**3 * (curvature[j] + ridge)
        if value < 1 + 1e-13:
            break
        t += value * (np.sqrt(value) - 1) / slope
    return t
