"""Whether X is related to the functions of y at all, by tests that a few extreme values cannot pass."""

import numpy as np
from scipy.special import chdtri

from sparsegev.core.solution import Solution
from sparsegev.linalg.arrays import Array
from sparsegev.linalg.standardized import standardize
from sparsegev.methods.base import Method
from sparsegev.methods.chance import ALPHA, chance_r2, variable_costs

PERMUTATIONS = 48
FEW = 500  # above this many samples, the self-normalised test has as much power as permutations


def is_related(design: Method, Phi: Array, solution: Solution) -> bool:
    """Whether the best single variable, or else the first direction, explains more of Phi than chance would."""
    columns, p, r = design.columns, design.data.p, Phi.shape[1]
    Z, F, n = columns.Z, columns.covariances, columns.effective_n
    explained = design.problem.M.diagonal()
    j = int(explained.argmax())
    if self_normalised(design, Z.take(np.array([j]))[:, 0] * (Phi @ F[j])) ** 2 > chdtri(r, ALPHA / p):
        return True
    direction = solution.basis[:, :1]
    price = variable_costs(design, solution)[:, 0].sum() + (r - 1) * np.log(max(n, 1)) / 2
    if self_normalised(design, (Z @ direction)[:, 0] * (Phi @ (F.T @ direction)[:, 0])) ** 2 > price:
        return True
    if n > FEW or explained[j] <= chance_r2(n, p, r):
        return False
    return _beats_permutations(design, Phi, explained[j])


def self_normalised(design: Method, products: Array) -> float:
    """The z-score of a sum of products. No k samples, or k batches of replicates, can raise its square above k."""
    squares = float(products @ products)
    if design.data.batches is not None:
        # A batch that holds every kind of response is not one sample, so its sum counts only as far as it must.
        totals = np.bincount(np.unique(design.data.batches, return_inverse=True)[1], products)
        squares = max(squares, min(float(totals @ totals), squares * design.data.n / design.data.effective_n))
    return float(products.sum() / np.sqrt(max(squares, 1e-300)))


def _beats_permutations(design: Method, Phi: Array, observed: float) -> bool:
    """Whether at most one permutation of y lets any column of X, screened out or not, explain as much."""
    rng, (n, r), matched = np.random.default_rng(0), Phi.shape, 0
    adjustment = design.columns.Z.adjustment
    # Single samples are permuted, and they vary less by chance than batches of replicates do.
    observed *= min(design.columns.effective_n / n, 1) if design.data.batches is not None else 1
    for _ in range(PERMUTATIONS // 8):
        F = standardize(
            design.data.X, np.hstack([Phi[rng.permutation(n)] for _ in range(8)]), None, adjustment
        )[1]
        best = (F * F).reshape(-1, 8, r).sum(axis=2).max(axis=0)
        matched += int((best > observed - 1e-9).sum())
        if matched > 1:
            return False
    return True
