"""Predict the response from the scores XB."""

import numpy as np

from sparsegev.linalg.arrays import Array
from sparsegev.model.predictors.classifier import Classifier
from sparsegev.model.predictors.link import Link

Predictor = Classifier | Link


def fit_predictor(scores: Array, y: Array, categorical: bool) -> Predictor:
    """Learn to predict y from n x d scores: a `Classifier` for classes, or else a `Link`.

    Examples
    --------
    >>> import numpy as np
    >>> scores = np.linspace(-2, 2, 50)[:, None]
    >>> link = fit_predictor(scores, scores[:, 0] ** 2, categorical=False)
    >>> link.predict(np.array([[-1.0], [1.4]])).round(1).tolist()
    [1.0, 2.0]
    """
    return Classifier.fit(scores, y) if categorical else Link.fit(scores, np.asarray(y, dtype=float))
