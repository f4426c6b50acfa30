"""Sparse linear discriminant analysis."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from sparsegev.core.data import per_sample
from sparsegev.core.settings import Settings
from sparsegev.estimators.base import AdjustedEstimator
from sparsegev.linalg.arrays import Array
from sparsegev.model.predictors import Classifier, fit_predictor, input_bounds, predictor_inputs


@dataclass(eq=False, repr=False, kw_only=True)
class SparseLDA(ClassifierMixin, AdjustedEstimator):
    """Find the few variables that separate classes, and classify by them.

    The variables are those of `SparseSIR` with each label as a class. The classifier is a logistic model of the
    scores, fitted to held-out ones wherever folds were used.

    Parameters
    ----------
    n_components : int or "auto"
        The number of directions, d: at most one less than the number of classes.
    priors : "equal", array or mapping, optional
        The probability of each class among the samples to be classified, in the order of `classes_` or by label.
        The default is their shares in training. Priors change the predictions, and not the directions.
    sparsity, solver, solver_options, shrinkage, tuning, cv, screen, groups, always_include, adjust_for
        As in `SparseSIR`.
    preprocess, random_state
        As in `SparseSIR`.

    Attributes
    ----------
    classes_ : ndarray
        The sorted labels, in the order of the columns of `predict_proba`.
    eigenvalues_ : ndarray of shape (d,)
        The share of each score's variance that lies between the classes.
    components_, n_components_, objective_, shrinkage_, signal_, notes_, fit_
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

    priors: Any = Settings.priors

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:  # type: ignore[override]
        """Choose the variables and directions, and fit the classifier. The parameters are `SparseSIR.fit`'s."""
        labels = column_or_1d(per_sample(X, y, "y"), warn=True)
        labels = labels[pd.notna(labels)]
        if labels.dtype.kind == "f":
            check_classification_targets(labels)
        data = self._fit(X, y, sample_weight)
        self._classifier, self._bounds = fit_predictor(self.fit_, data), input_bounds(self.fit_, data)
        self.classes_ = np.unique(labels[labels != ""] if len(labels) > data.n else labels)
        return self

    def predict_proba(self, X: Any) -> Array:
        """The probability of each class, of shape (n, classes)."""
        X = self._new_samples(X)
        assert isinstance(self._classifier, Classifier)
        return self._classifier.predict_proba(predictor_inputs(self.fit_, X, self._bounds))

    def predict(self, X: Any) -> Array:
        """The most probable class of each sample."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of samples that are put in their own class."""
        return super().score(X, per_sample(X, y, "y"), per_sample(X, sample_weight, "sample_weight"))
