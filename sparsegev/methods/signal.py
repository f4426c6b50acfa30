"""Whether X is related to the functions of y at all, by tests that a few extreme values cannot pass."""

import numpy as np
from scipy.special import chdtri

from sparsegev.core.solution import Solution
from sparsegev.linalg.arrays import Array
from sparsegev.linalg.standardized import standardize
from sparsegev.methods.base import Method
from sparsegev.methods.chance import chance_r2, variable_costs
from sparsegev.methods.information import ALPHA

PERMUTATIONS = 48
FEW = 500  # above this many samples, the self-normalised test has as much power as permutations


def is_related(design: Method, Phi: Array, solution: Solution) -> bool:
    """Whether the best single variable, or else the first direction, explains more of Phi than chance would."""
    (n, r), p, Z, F = Phi.shape, design.data.p, design.columns.Z, design.columns.covariances
    explained = design.problem.M.diagonal()
    j = int(explained.argmax())
    if _self_normalised(Z.take(np.array([j]))[:, 0], Phi @ F[j]) > chdtri(r, ALPHA / p):
        return True
    if n <= FEW and explained[j] > chance_r2(n, p, r) and _beats_permutations(design, Phi, explained[j]):
        return True
    direction = solution.basis[:, :1]
    price = variable_costs(design, solution)[:, 0].sum() + (r - 1) * np.log(n) / 2
    return bool(_self_normalised((Z @ direction)[:, 0], Phi @ (F.T @ direction)[:, 0]) > price)


def _self_normalised(x: Array, u: Array) -> float:
    """n times the squared correlation under independence; but k samples can never raise it above k."""
    products = x * u
    return float(products.sum() ** 2 / max(products @ products, 1e-300))


def _beats_permutations(design: Method, Phi: Array, observed: float) -> bool:
    """Whether at most one permutation of y lets any column of X, screened out or not, explain as much."""
    rng, (n, r), matched = np.random.default_rng(0), Phi.shape, 0
    for _ in range(PERMUTATIONS // 8):
        F = standardize(design.data.X, np.hstack([Phi[rng.permutation(n)] for _ in range(8)]))[1]
        best = (F * F).reshape(-1, 8, r).sum(axis=2).max(axis=0)
        matched += int((best > observed - 1e-9).sum())
        if matched > 1:
            return False
    return True
