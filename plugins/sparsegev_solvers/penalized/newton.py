"""Newton's method on the nonzero blocks, for the ill-conditioned problems on which coordinate descent crawls."""

import numpy as np
from scipy.linalg import lapack

from sparsegev import Array, Indices

DAMPING = 1e-10  # keeps a singular Hessian invertible: the step then runs along its null space to a zero
MAX_DROPS = 50


def newton_steps(S: Array, U: Array, B: Array, labels: Indices, limits: Array, ridge: float) -> Array:
    """Lower Tr(B'(S + ridge I)B)/2 - Tr(B'U) + sum_g limits[g] ||B_g||, keeping zero blocks at zero.

    `labels` holds each row's block, in order. A step ends where a block passes zero, and the next goes on without it.
    """
    B = B.copy()
    for _ in range(MAX_DROPS):
        squares = np.bincount(labels, np.vecdot(B, B))
        rows = np.flatnonzero(squares[labels] > 0)
        if not len(rows):
            break
        blocks = np.flatnonzero(squares > 0)
        A = S.take(rows, axis=0).take(rows, axis=1)
        A.flat[:: len(A) + 1] += ridge
        B[rows], dropped = _step(A, U[rows], B[rows], blocks.searchsorted(labels[rows]), limits[blocks])
        if not dropped:
            break
    return B


def _step(A: Array, U: Array, B: Array, labels: Indices, limits: Array) -> tuple[Array, bool]:
    """One damped step, and whether it set a block to zero."""
    squares = np.bincount(labels, np.vecdot(B, B))
    norms, slope = np.sqrt(squares), A @ B - U
    bend = limits / norms
    move = -_solve(A, B / norms[labels, None], labels, bend, slope + bend[labels, None] * B)

    def gains(trial: Array) -> bool:
        change = trial - B
        # The difference of the norms is taken through their squares, so that it does not cancel.
        growth = np.bincount(labels, np.vecdot(change, trial + B))
        growth = growth / (np.sqrt(np.bincount(labels, np.vecdot(trial, trial))) + norms)
        return bool(np.vdot(change, slope + A @ change / 2) + limits @ growth < 0)

    # Block g turns against its present direction at a step of 1 / shrink_rate[g].
    shrink_rate = np.where(limits > 0, -np.bincount(labels, np.vecdot(B, move)) / squares, 0)
    length = 1.0
    if shrink_rate.max() > 1:
        for length in (1.0, 1 / shrink_rate.max()):
            if gains(trial := (B + length * move) * (length * shrink_rate < 1 - 1e-12)[labels, None]):
                return trial, True
    for _ in range(12):
        if gains(trial := B + length * move):
            return trial, False
        length /= 3
    return B, False


def _solve(A: Array, N: Array, labels: Indices, bend: Array, G: Array) -> Array:
    """H^-1 G for the Hessian H = A + sum_g bend[g] (I - N_g N_g'), where N_g is block g scaled to norm 1."""
    if N.shape[1] == 1:
        H = A + np.diag(bend[labels]) - (labels == labels[:, None]) * (bend[labels, None] * N * N.T)
        return _positive_solve(H + DAMPING * np.eye(len(H)), G)
    # Woodbury's identity, with one correction for each block, avoids a system in all the entries of B.
    K = _positive_solve(A + np.diag(bend[labels] + DAMPING), np.eye(len(A)))
    W = np.sqrt(bend)[labels, None] * N
    starts = np.flatnonzero(np.diff(labels, prepend=-1))
    C = K * (W @ W.T)
    if len(starts) < len(A):
        C = np.add.reduceat(np.add.reduceat(C, starts, axis=0), starts, axis=1)
    along = _positive_solve((1 + DAMPING) * np.eye(len(C)) - C, np.bincount(labels, np.vecdot(W, K @ G)))
    return K @ (G + along[labels, None] * W)


def _positive_solve(H: Array, G: Array) -> Array:
    """H^-1 G, or zero if rounding has left H indefinite."""
    _, X, failed = lapack.dposv(H, G)
    return np.zeros_like(G) if failed else X
