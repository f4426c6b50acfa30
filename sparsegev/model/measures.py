"""Measure predictions on held-out samples."""

import numpy as np

from sparsegev.linalg.arrays import Array
from sparsegev.model.predictors import Predictor
from sparsegev.model.predictors.classifier import Classifier


def accuracy(y: Array, predicted: Array) -> float:
    """The share of samples put in their own class."""
    return float(np.mean(y == predicted))


def balanced_accuracy(y: Array, predicted: Array) -> float:
    """The mean accuracy over the classes that y has. Chance gives one over their number."""
    return float(np.mean([np.mean(predicted[y == label] == label) for label in np.unique(y)]))


def auc(y: Array, probabilities: Array, classes: Array) -> float:
    """The area under the ROC curve, averaged over each class against the rest. NaN if y has one class."""
    areas = []
    for label, column in zip(classes, probabilities.T, strict=True):
        inside, outside = column[y == label], np.sort(column[y != label])
        if len(inside) and len(outside):
            below = np.searchsorted(outside, inside, "left") + np.searchsorted(outside, inside, "right")
            areas.append(below.mean() / (2 * len(outside)))
    return float(np.mean(areas)) if areas else np.nan


def r_squared(y: Array, predicted: Array) -> float:
    """One minus the squared error over the variance of y. NaN if y is constant."""
    y = np.asarray(y, dtype=float)
    return float(1 - np.mean((y - predicted) ** 2) / y.var()) if np.ptp(y) else np.nan


def class_scores(y: Array, probabilities: Array, classes: Array) -> dict[str, float]:
    """Accuracy, balanced accuracy and AUC, from the n x k probabilities of these classes."""
    predicted = classes[probabilities.argmax(axis=1)]
    return {
        "accuracy": accuracy(y, predicted),
        "balanced_accuracy": balanced_accuracy(y, predicted),
        "auc": auc(y, probabilities, classes),
    }


def held_out_scores(predictor: Predictor, scores: Array, y: Array) -> dict[str, float]:
    """On samples that the fit never saw: "accuracy", "balanced_accuracy" and "auc", or "r2"."""
    if isinstance(predictor, Classifier):
        return class_scores(y, predictor.predict_proba(scores), predictor.classes)
    return {"r2": r_squared(y, predictor.predict(scores))}
