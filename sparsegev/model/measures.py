"""Measure predictions on held-out samples. Whole-number weights mean repeated rows."""

from collections.abc import Sequence

import numpy as np

from sparsegev.linalg.arrays import Array
from sparsegev.model.predictors import Classifier, Links, Predictor, Risk
from sparsegev.model.survival import concordance

# A class that training lacked has probability zero, and would make the log-loss infinite.
LEAST_PROBABILITY = 1e-15


def held_out_scores(
    predictor: Predictor, inputs: Array, y: Array, weights: Array | None = None
) -> dict[str, float]:
    """The measures of a predictor on samples that it never saw.

    Classes have "accuracy", "balanced_accuracy", "auc" and "log_loss"; a number has "r2" and "rmse"; several
    responses have the mean "r2", then "r2_NAME" and "rmse_NAME" for each; censored times have "c_index".
    """
    if isinstance(predictor, Classifier):
        return class_scores(y, predictor.predict_proba(inputs), predictor.classes, weights)
    if isinstance(predictor, Risk):
        return {"c_index": concordance(y, predictor.predict(inputs), weights)}
    if isinstance(predictor, Links):
        return several_scores(y, predictor.predict(inputs), predictor.names, weights)
    return number_scores(y, predictor.predict(inputs), weights)


def class_scores(
    y: Array, probabilities: Array, classes: Array, weights: Array | None = None
) -> dict[str, float]:
    """The measures of the n x k probabilities of these classes. Classes that y lacks are left out of means."""
    weights = np.ones(len(y)) if weights is None else weights
    members = y[:, None] == classes
    right = members[np.arange(len(y)), probabilities.argmax(axis=1)]
    totals = weights @ members
    present = np.flatnonzero(totals)
    areas = [auc(members[:, k], probabilities[:, k], weights) for k in present]
    own = np.maximum(np.vecdot(probabilities, members), LEAST_PROBABILITY)
    return {
        "accuracy": float(np.average(right, weights=weights)),
        "balanced_accuracy": float(np.mean(((weights * right) @ members)[present] / totals[present])),
        "auc": float(np.mean(areas)),
        "log_loss": float(np.average(-np.log(own), weights=weights)),
    }


def roc_curve(inside: Array, score: Array, weights: Array) -> tuple[Array, Array]:
    """The false and true positive rates as the threshold on a score falls. NaN unless both kinds occur."""
    level = np.unique(-score, return_inverse=True)[1] + 1
    false, true = (np.bincount(level, weights * kind).cumsum() for kind in (~inside, inside))
    with np.errstate(invalid="ignore"):
        return false / false[-1], true / true[-1]


def auc(inside: Array, score: Array, weights: Array) -> float:
    """The area under the ROC curve of one class against the rest."""
    false, true = roc_curve(inside, score, weights)
    return float(np.diff(false) @ (true[1:] + true[:-1]) / 2)


def number_scores(y: Array, predicted: Array, weights: Array | None = None) -> dict[str, float]:
    """R^2, which is one minus the squared error over the variance of y (NaN if y is constant), and the RMSE."""
    y = np.asarray(y, dtype=float)
    error = np.average((y - predicted) ** 2, weights=weights)
    variance = np.average((y - np.average(y, weights=weights)) ** 2, weights=weights)
    varies = np.ptp(y if weights is None else y[weights > 0]) > 0
    return {"r2": float(1 - error / variance) if varies else np.nan, "rmse": float(np.sqrt(error))}


def several_scores(
    Y: Array, predicted: Array, names: Sequence[str], weights: Array | None = None
) -> dict[str, float]:
    """The mean R^2 of the responses that vary, then the measures of each."""
    each = {name: number_scores(Y[:, k], predicted[:, k], weights) for k, name in enumerate(names)}
    shares = [scores["r2"] for scores in each.values() if not np.isnan(scores["r2"])]
    return {"r2": float(np.mean(shares)) if shares else np.nan} | {
        f"{measure}_{name}": each[name][measure] for measure in ("r2", "rmse") for name in names
    }
