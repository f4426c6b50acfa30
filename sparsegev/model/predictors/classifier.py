"""Class probabilities from the scores."""

from dataclasses import dataclass

import numpy as np

from sparsegev.linalg.arrays import Array
from sparsegev.linalg.eigen import whitener


@dataclass(frozen=True, eq=False)
class Classifier:
    """Linear discriminant analysis on the scores: the log odds are scores @ weights + intercepts.

    Attributes
    ----------
    classes : ndarray
        The k labels, sorted.
    weights, intercepts : ndarray
        Of shapes (d, k) and (k,).
    """

    classes: Array
    weights: Array
    intercepts: Array

    @classmethod
    def fit(cls, scores: Array, y: Array) -> "Classifier":
        classes, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
        means = np.array([scores[codes == k].mean(axis=0) for k in range(len(classes))])
        within, total = scores - means[codes], scores - scores.mean(axis=0)
        # A trace of the total covariance keeps the odds finite when the classes are separated.
        T = whitener((within.T @ within + 1e-6 * total.T @ total) / max(len(y) - len(classes), 1))
        weights = T @ (means @ T).T
        return cls(classes, weights, np.log(counts / len(y)) - np.vecdot(means, weights.T) / 2)

    def predict_proba(self, scores: Array) -> Array:
        """The n x k probabilities of the classes."""
        log_odds = scores @ self.weights + self.intercepts
        odds = np.exp(log_odds - log_odds.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def predict(self, scores: Array) -> Array:
        """The most probable class of each sample."""
        return self.classes[self.predict_proba(scores).argmax(axis=1)]
