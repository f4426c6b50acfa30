"""The average of many cross-validated sparse regressions, which predicts better than any one of them.

References
----------
Yang (2001). Adaptive regression by mixing. JASA 96, 574-588.
"""

from dataclasses import dataclass

import numpy as np

from sparsegev.linalg.arrays import Array, Indices
from sparsegev.linalg.standardized import Standardized
from sparsegev.tuning import constants
from sparsegev.tuning.folds import Split
from sparsegev.tuning.forward import Forward, Paths, Regression
from sparsegev.tuning.regression import dense_regression

LEAST_ERROR = 1e-12  # stands for an error of zero, which has no logarithm


@dataclass(frozen=True, eq=False)
class Average:
    """A regression of r targets on Z.

    Attributes
    ----------
    coefficients : ndarray
        p x r.
    held_out : ndarray
        n x r: each sample's prediction by the folds that held it out, on the scale of the rows of Z.
    shrinkage : float
        The weighted geometric mean of the models' penalties.
    """

    coefficients: Array
    held_out: Array
    shrinkage: float


def average(Z: Standardized, Y: Array, folds: list[Split], forced: Indices, effective_n: float) -> Average:
    """Average the forward paths of every fold over their sizes and penalties, by their held-out errors."""
    regression, candidates = dense_regression(Z, Y, folds, forced)
    shrinkages = np.array(constants.SHRINKAGES)
    sharpness = constants.SHARPNESS * effective_n * np.sqrt(Y.shape[1])
    paths, scales, merits = _run_paths(regression, shrinkages, sharpness)
    weights = np.exp(merits - merits.max())
    weights /= weights.sum()

    by_fold = np.zeros((len(folds), Z.shape[1], Y.shape[1]))
    for k, path in paths.items():
        factors = (weights * scales)[k, : path.entered.shape[1]]
        for fold, coefficients in enumerate(by_fold):
            np.add.at(coefficients, candidates[path.entered[fold]], path.coefficients(fold, factors))
    held_out = _held_out(np.hsplit(Z @ np.hstack(list(by_fold)), len(folds)), folds)
    return Average(by_fold.mean(axis=0), held_out, float(np.exp(weights.sum(axis=1) @ np.log(shrinkages))))


def _run_paths(
    regression: Regression, shrinkages: Array, sharpness: float
) -> tuple[dict[int, Paths], Array, Array]:
    """Each penalty's paths, and for each penalty and size a scale factor and the logarithm of a weight."""
    steps = min(constants.MAX_STEPS + len(regression.forced), regression.Z.shape[1])
    forward, running = Forward(regression, shrinkages, steps), np.arange(len(shrinkages))
    paths: dict[int, Paths] = {}
    scales, merits = np.zeros((len(shrinkages), steps)), np.full((len(shrinkages), steps), -np.inf)
    total = max(forward.total, LEAST_ERROR)
    for s in range(steps):
        forward.step()
        # Shrinkage biases the size of the predictions, so each model gets the factor that suits them best.
        products, squares = forward.held_out()
        scales[running, s] = scale = np.maximum(products, 0) / np.maximum(squares, LEAST_ERROR)
        error = np.maximum(1 - scale * products / total, LEAST_ERROR)
        merits[running, s] = merit = -sharpness * np.log(error) - np.log(s + 1)

        has_stalled = s >= 2 * merits[running].argmax(axis=1) + constants.PATIENCE
        done = has_stalled & (merit < merits.max() + np.log(constants.NEGLIGIBLE))
        if s == steps - 1:
            done[:] = True
        if done.any():
            paths.update(zip(running[done].tolist(), forward.finish(done), strict=True))
            running = running[~done]
        if not len(running):
            break
    return paths, scales, merits


def _held_out(predictions: list[Array], folds: list[Split]) -> Array:
    """Each sample's mean prediction over the folds that did not train on it, or over all if every fold did."""
    unseen = np.ones((len(folds), len(predictions[0])))
    for own, (train, _) in zip(unseen, folds, strict=True):
        own[train] = 0
    unseen[:, ~unseen.any(axis=0)] = 1
    return np.einsum("fi,fir->ir", unseen / unseen.sum(axis=0), np.array(predictions))
