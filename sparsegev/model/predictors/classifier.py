"""Class probabilities from the scores."""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax, softmax

from sparsegev.linalg.arrays import Array
from sparsegev.linalg.eigen import whitener

RIDGE = 0.03  # on whitened inputs; it only keeps the odds finite where classes are separated
DOUBTS = np.geomspace(1e-6, 0.04, 50)  # the largest already rules out any call at 99%


@dataclass(frozen=True, eq=False)
class Classifier:
    """A multinomial logistic model: the log odds are inputs @ weights + intercepts.

    Attributes
    ----------
    classes : ndarray
        The k labels, sorted.
    weights, intercepts : ndarray
        Of shapes (d, k) and (k,).
    doubt : float
        The share of the probability that is spread evenly over the classes. Real samples are sometimes mislabelled
        or unlike all others, so no score is as sure as a straight line in the log odds would make it.
    """

    classes: Array
    weights: Array
    intercepts: Array
    doubt: float = 0.0

    @classmethod
    def fit(
        cls, inputs: Array, y: Array, weights: Array | None = None, priors: Array | None = None
    ) -> "Classifier":
        """Fit to held-out scores where there are any, since training scores separate the classes too well.

        `priors` are the probabilities of the sorted classes among new samples, if they differ from those in y.
        """
        classes, codes = np.unique(y, return_inverse=True)
        k, weights = len(classes), np.ones(len(y)) if weights is None else weights
        weights = (
            weights * weights.sum() / (weights @ weights)
        )  # they add up to the effective number of samples
        mean = weights @ inputs / weights.sum()
        centred = inputs - mean
        T = whitener((centred.T * weights) @ centred / weights.sum())
        features = np.column_stack([centred @ T, np.ones(len(y))])
        coefficients = _logistic(features, np.eye(k)[codes], weights)

        own = softmax(features @ coefficients, axis=1)[np.arange(len(y)), codes]
        # The last term counts as one sample that is wrong against all the odds.
        likelihoods = weights @ np.log(np.outer(own, 1 - DOUBTS) + DOUBTS / k) + np.log(DOUBTS)
        slopes = T @ coefficients[:-1]
        intercepts = coefficients[-1] - mean @ slopes
        if priors is not None:
            intercepts += np.log(priors / np.maximum(np.bincount(codes, weights), 1))
        return cls(classes, slopes, intercepts, float(DOUBTS[likelihoods.argmax()]))

    def predict_proba(self, inputs: Array) -> Array:
        """The n x k probabilities of the classes."""
        probabilities = softmax(inputs @ self.weights + self.intercepts, axis=1)
        return (1 - self.doubt) * probabilities + self.doubt / len(self.classes)

    def predict(self, inputs: Array) -> Array:
        """The most probable class of each sample."""
        return self.classes[(inputs @ self.weights + self.intercepts).argmax(axis=1)]


def _logistic(features: Array, indicators: Array, weights: Array) -> Array:
    """The penalised coefficients of the features, the last of which is the intercept."""
    from scipy.optimize import minimize

    k, n = indicators.shape[1], weights.sum()
    # By Laplace's rule of succession, even n right labels out of n leave a chance of 1 / (n + 2) of a wrong one.
    targets = indicators + (1 - k * indicators) / ((n + 2) * max(k - 1, 1))
    ridge = np.append(np.full(features.shape[1] - 1, RIDGE), 0)[:, None]

    def loss(flat: Array) -> tuple[float, Array]:
        coefficients = flat.reshape(-1, k)
        logs = log_softmax(features @ coefficients, axis=1)
        value = np.sum(ridge * coefficients**2) / 2 - weights @ np.vecdot(targets, logs)
        gradient = ridge * coefficients + (features.T * weights) @ (np.exp(logs) - targets)
        return value / n, gradient.ravel() / n

    options = {"gtol": 1e-9, "ftol": 1e-15, "maxiter": 300, "maxcor": 30}
    start = np.zeros(features.shape[1] * k)
    return minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x.reshape(-1, k)
