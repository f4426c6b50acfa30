"""The functions of y that the average of regressions predicts.

Every function that does not help to predict the response costs variables. Real predictors are seldom elliptical, so
they often move with functions of y that say nothing about its mean. A numeric response therefore has one target,
y on its better scale, unless the criterion's fit shows that this would miss part of the link.
"""

import numpy as np

from sparsegev.core.solution import Solution
from sparsegev.linalg.arrays import Array
from sparsegev.linalg.eigen import COLLINEAR, whitener
from sparsegev.linalg.ranks import normal_ranks
from sparsegev.linalg.standardized import Standardized
from sparsegev.methods.base import Method
from sparsegev.tuning import constants


def targets(design: Method, chosen: Solution, further: Solution, least: int) -> Array:
    """At least `least` targets, with rows as in Z.

    `chosen` is the criterion's fit, and `further` the end of its path, where a weak direction may have come out.
    """
    response, settings, Z = design.response, design.settings, design.columns.Z
    assert response is not None and design.data.y is not None
    is_default = settings.basis == settings.n_slices == "auto" and response.basis != "functions"
    if response.kind == "several" and is_default:
        # Phi would give a small difference between two responses as much weight as what they share.
        return _standardized(Z, design.data.y.astype(float))
    if response.kind != "numbers":
        return design.columns.Phi
    if least > 1 or not is_default:
        return _canonical(design, chosen)

    y, values = response.as_vector(design.data.y), Z.take(chosen.support)
    scales = _standardized(Z, np.column_stack([y, normal_ranks(y, Z.factors**2)]))
    unexplained = _unexplained(values, scales)
    target = scales[:, [unexplained.argmin()]]
    for solution in (chosen, further.leading(2)):
        if solution.d > 1 and _needs_a_surface(Z, solution, target):
            return _canonical(design, solution)
    # As when X moves the spread of y, and not its mean.
    is_missed = 1 - unexplained.min() < chosen.eigenvalues[0] / 4 and design.information()(chosen)[-1] < 0
    return np.hstack([target, _canonical(design, chosen.leading(1))]) if is_missed else target


def _canonical(design: Method, solution: Solution) -> Array:
    """The function of y that goes with each direction."""
    functions = design.columns.Phi @ (design.columns.covariances[solution.support].T @ solution.loadings)
    return _unit_variance(functions)


def _needs_a_surface(Z: Standardized, solution: Solution, target: Array) -> bool:
    """Whether a quadratic surface in the scores fits the target much better than a curve in one direction does."""
    values, factors = Z.residuals(solution.support), Z.factors[:, None]
    index = values @ np.linalg.lstsq(factors * values, target)[0]
    scores = values @ solution.loadings
    first, second = np.triu_indices(solution.d)
    curve = np.vander(_unit_variance(index)[:, 0], 4)
    surface = np.hstack([curve, scores, scores[:, first] * scores[:, second]])
    left_by_curve, left_by_surface = (_unexplained(factors * terms, target)[0] for terms in (curve, surface))
    return bool(left_by_surface < (1 - constants.SURFACE_GAIN) * left_by_curve)


def _unexplained(regressors: Array, V: Array) -> Array:
    """The variance that least squares leaves in each column of V, by generalised cross-validation."""
    Q = regressors @ whitener(regressors.T @ regressors)
    return np.mean((V - Q @ (Q.T @ V)) ** 2, axis=0) / max(1 - Q.shape[1] / len(V), COLLINEAR) ** 2


def _standardized(Z: Standardized, V: Array) -> Array:
    return _unit_variance(V - V.mean(axis=0) if Z.adjustment is None else Z.adjustment(V))


def _unit_variance(V: Array) -> Array:
    spread = np.sqrt(np.mean(V * V, axis=0))
    return V / np.where(spread > 0, spread, 1)
