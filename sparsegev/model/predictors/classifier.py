"""Class probabilities from the scores."""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax, softmax

from sparsegev.linalg.arrays import Array
from sparsegev.linalg.eigen import whitener

RIDGE = (
    10.0  # the pull towards linear discriminant analysis, which is the steadier of the two in a small sample
)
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
        cls,
        inputs: Array,
        y: Array,
        weights: Array | None = None,
        priors: Array | None = None,
        effective_n: float | None = None,
    ) -> "Classifier":
        """Fit to held-out scores where there are any, since training scores separate the classes too well.

        `priors` are the probabilities of the sorted classes among new samples, if they differ from those in y.
        `effective_n` is how many independent samples these are worth.
        """
        classes, codes = np.unique(y, return_inverse=True)
        k, weights = len(classes), np.ones(len(y)) if weights is None else weights
        n = effective_n or weights.sum() ** 2 / (weights @ weights)
        weights, indicators = weights * n / weights.sum(), np.eye(k)[codes]
        counts, mean = np.maximum(weights @ indicators, 1e-9), weights @ inputs / n
        centred = inputs - mean
        means = (indicators.T * weights) @ centred / counts[:, None]
        within = centred - means[codes]
        # A trace of the total covariance keeps the odds finite when the classes are separated.
        T = whitener(((within.T * weights) @ within + 1e-6 * (centred.T * weights) @ centred) / max(n - k, 1))
        features, means = np.column_stack([centred @ T, np.ones(len(y))]), means @ T
        discriminants = np.vstack([means.T, np.log(counts / n) - np.vecdot(means, means) / 2])
        coefficients = _logistic(features, indicators, weights, discriminants)

        own = softmax(features @ coefficients, axis=1)[np.arange(len(y)), codes]
        # The last term counts as one sample that is wrong against all the odds.
        likelihoods = weights @ np.log(np.outer(own, 1 - DOUBTS) + DOUBTS / k) + np.log(DOUBTS)
        slopes = T @ coefficients[:-1]
        intercepts = coefficients[-1] - mean @ slopes
        if priors is not None:
            intercepts += np.log(priors / counts)
        return cls(classes, slopes, intercepts, float(DOUBTS[likelihoods.argmax()]))

    def predict_proba(self, inputs: Array) -> Array:
        """The n x k probabilities of the classes."""
        probabilities = softmax(inputs @ self.weights + self.intercepts, axis=1)
        return (1 - self.doubt) * probabilities + self.doubt / len(self.classes)

    def predict(self, inputs: Array) -> Array:
        """The most probable class of each sample."""
        return self.classes[(inputs @ self.weights + self.intercepts).argmax(axis=1)]


def _logistic(features: Array, indicators: Array, weights: Array, start: Array) -> Array:
    """The coefficients of a logistic regression whose slopes are pulled towards a start. The last are intercepts."""
    from scipy.optimize import minimize

    n, ridge = weights.sum(), np.append(np.full(len(start) - 1, RIDGE), 1e-3)[:, None]

    def loss(flat: Array) -> tuple[float, Array]:
        change = flat.reshape(start.shape)
        logs = log_softmax(features @ (start + change), axis=1)
        value = np.sum(ridge * change**2) / 2 - weights @ np.vecdot(indicators, logs)
        gradient = ridge * change + (features.T * weights) @ (np.exp(logs) - indicators)
        return value / n, gradient.ravel() / n

    options = {"gtol": 1e-10, "ftol": 1e-15, "maxiter": 300, "maxcor": 30}
    return start + minimize(
        loss, np.zeros(start.size), jac=True, method="L-BFGS-B", options=options
    ).x.reshape(start.shape)
