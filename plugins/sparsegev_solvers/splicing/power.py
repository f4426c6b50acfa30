"""Starting supports when Sigma is the identity, from many truncated power iterations run side by side."""

import numpy as np

from sparsegev import Array, Problem
from sparsegev_solvers.splicing.pairs import best_pair_values

STARTS = 8
WARM_UP = 2  # iterations before the worse starts are dropped
MAX_ITERATIONS = 30


def power_start(problem: Problem, s: int) -> frozenset[int]:
    """The best support reached from strong single variables, and from dense leading directions."""
    M, p, d = problem.M, problem.p, problem.d
    strength = M.diagonal()
    if np.ptp(strength) <= 0.05 * np.abs(strength).max():
        strength = best_pair_values(problem)
    seeds = np.resize(np.argsort(-strength, kind="stable"), STARTS * d)
    columns = M.columns(seeds[:p])[:, np.arange(len(seeds)) % p]
    # Arrays run over (start, direction, variable).
    dense = (M @ np.linalg.qr(columns[:, : min(STARTS // 2, p // d) * d])[0]).T
    G: Array = np.concatenate([columns.T, dense]).reshape(-1, d, p)
    shift, before = 0.0, None
    for iteration in range(MAX_ITERATIONS):
        supports = np.argpartition(-np.einsum("kdp,kdp->kp", G, G), s - 1, axis=1)[:, :s]
        if len(G) == 1 and before is not None and set(supports[0]) == set(before[0]):
            break
        V = _orthonormal(G, supports)
        G = (M @ V.reshape(-1, p).T).T.reshape(V.shape)
        quotients = np.einsum("kdp,kdp->kd", G, V)
        # A shift keeps an indefinite M from drawing the iteration to its most negative eigenvalue.
        if shift := max(shift, -2 * quotients.min()):
            G = G + shift * V
        kept = np.argsort(-quotients.sum(axis=1), kind="stable")
        kept = kept if iteration + 1 < WARM_UP else kept[: (len(kept) + 2) // 3]
        G, before = G[kept], supports[kept]
    assert before is not None
    return frozenset(before[0].tolist())


def _orthonormal(G: Array, supports: Array) -> Array:
    """Each start's directions, cut to its support and made orthonormal."""
    index = np.arange(len(G))[:, None], slice(None), supports
    V = np.zeros(G.shape)
    V[index] = np.linalg.qr(G[index])[0]
    return V
