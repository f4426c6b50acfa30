"""Sparse linear discriminant analysis."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from sparsegev.core.data import Data
from sparsegev.estimators.base import SparseEstimator
from sparsegev.linalg.arrays import Array
from sparsegev.model.predictors import Classifier


@dataclass(eq=False, repr=False, kw_only=True)
class SparseLDA(ClassifierMixin, SparseEstimator):
    """Find the few variables that separate classes, and classify by them.

    Parameters
    ----------
    n_components : int or "auto"
        The number of directions, d: at most one less than the number of classes.
    sparsity, solver, solver_options, shrinkage, tuning, cv, screen, groups, always_include, random_state
        As in `SparseSIR`.

    Attributes
    ----------
    classes_ : ndarray
        The sorted labels, in the order of the columns of `predict_proba`.
    eigenvalues_ : ndarray of shape (d,)
        The share of each score's variance that lies between the classes.
    components_, n_components_, objective_, shrinkage_, signal_, fit_
        As in `SparseSIR`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sparsegev import SparseLDA
    >>> X, y = load_iris(return_X_y=True)
    >>> lda = SparseLDA(n_components=2, sparsity=2).fit(X, y)
    >>> lda.get_support(indices=True).tolist(), lda.predict(X[[0, 60, 120]]).tolist()
    ([1, 3], [0, 1, 2])
    """

    method = "lda"

    shrinkage: float | str = "auto"

    def fit(self, X: Any, y: Any = None) -> Self:
        """Choose the variables and directions, and fit the classifier to the scores."""
        X, labels = self._read(X, reset=True), column_or_1d(y, warn=True)
        data = Data.of(X, labels, names=self._names())
        if labels.dtype.kind == "f":
            check_classification_targets(labels)
        self._fit(data)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        self._classifier = Classifier.fit(self.fit_.transform(X), codes)
        return self

    def predict_proba(self, X: Any) -> Array:
        """The probability of each class, of shape (n, classes)."""
        scores = np.asarray(self.transform(X))
        return self._classifier.predict_proba(scores)

    def predict(self, X: Any) -> Array:
        """The most probable class of each sample."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]
