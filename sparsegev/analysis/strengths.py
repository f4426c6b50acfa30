"""The statistics of the permutation test. They come from the data alone, and owe nothing to the tuner."""

from dataclasses import replace

import numpy as np

from sparsegev.core.solving import default_solver
from sparsegev.linalg.arrays import Array, column_parts
from sparsegev.linalg.operators import LowRank
from sparsegev.linalg.ranks import normal_ranks
from sparsegev.linalg.standardized import Standardized
from sparsegev.methods.base import Method
from sparsegev.model.predictors import Link

SIZES = np.array([1, 2, 4, 8, 16])
"""How many variables a direction may add. Few find a sparse direction, and many find one that is spread out."""


def eigenvalues(design: Method, direction: int, taken: int) -> Array:
    """This direction's eigenvalue in the best model of each size, beyond the `taken` of the earlier directions."""
    problem = design.problem
    if direction > design.max_d:
        return np.zeros(len(SIZES))
    # Without shrinkage, s variables picked from p explain a share near s log(p) / n of anything at all.
    problem = replace(problem, d=direction, rough=True).shrunk(SIZES[-1] * np.log(problem.p) / design.data.n)
    most = max(min(design.max_s(taken + SIZES[-1]), problem.n_units), problem.min_s)
    sizes = np.clip(max(taken, len(problem.forced_units)) + SIZES, problem.min_s, most)
    grid, place = np.unique(sizes, return_inverse=True)
    path = default_solver().path(problem, grid.tolist())
    return np.array([each.eigenvalues[-1] if each.d == direction else 0.0 for each in path])[place]


def dense_strength(design: Method) -> float:
    """M's largest eigenvalue, which shows a first direction that is spread thinly over more variables than `SIZES`.

    It is 0 unless M is of low rank, as in SIR and LDA, where it costs next to nothing.
    """
    M = design.problem.M
    return float(np.linalg.eigvalsh(M.factor.T @ M.factor)[-1]) if isinstance(M, LowRank) else 0.0


def residual_probes(y: Array, scores: Array, covariates: Array, weights: Array | None) -> Array:
    """What is left of y once the scores and covariates have explained it, as the columns that `curvatures` takes.

    They are the residual of y's normal scores, its square, and its product with each score.
    """
    normal = normal_ranks(y)
    inputs = np.hstack([scores, covariates])
    residual = normal - Link.fit(inputs, normal, weights, n_covariates=covariates.shape[1]).predict(inputs)
    return np.column_stack([residual, residual**2, residual[:, None] * scores])


def curvatures(Z: Standardized, probes: Array) -> Array:
    """Signs of a direction that the polish can find and M cannot.

    Such a direction acts through a square, the variance, or a product with an earlier score. For each of these,
    the result has the sum of the largest squared z-scores over the variables, for each of `SIZES`.
    """
    weights = Z.factors**2
    probes = weights[:, None] * (probes - np.average(probes, axis=0, weights=weights))
    parts = []
    for columns in column_parts(Z.X, Z.columns):
        values = Z.residuals(np.arange(Z.shape[1])[columns])
        parts.append(
            np.hstack([_chi_squares(values**2 - 1, probes[:, :1]), _chi_squares(values, probes[:, 1:])])
        )
    totals = np.sort(np.vstack(parts), axis=0)[::-1].cumsum(axis=0)
    return totals[np.minimum(SIZES, len(totals)) - 1].ravel()


def _chi_squares(values: Array, probes: Array) -> Array:
    """Each sum of products over its own spread, squared, so that a few extreme samples cannot make it large."""
    return (values.T @ probes) ** 2 / np.maximum((values**2).T @ probes**2, np.finfo(float).tiny)
