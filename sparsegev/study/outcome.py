"""What a metric sees."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sparsegev.core.data import Data
from sparsegev.errors import UnsupportedError
from sparsegev.linalg.arrays import Array, Indices
from sparsegev.methods.response import Response
from sparsegev.model.fit import Fit
from sparsegev.model.predictors import (
    Classifier,
    Predictor,
    fit_predictor,
    input_bounds,
    learn_predictor,
    predictor_inputs,
)
from sparsegev.study.directions import Directions

LINK_SAMPLES = 300
"""On simulated data the link behind `r2` learns from this many samples, or it would cost more than the fit."""


@dataclass(frozen=True, eq=False)
class Predictions:
    """Predictions of the held-out samples' response.

    Attributes
    ----------
    values : ndarray
        Classes, numbers, n x q numbers, or risks.
    classes, probabilities : ndarray or None
        The k classes and their n x k probabilities, if the predictor gives any.
    own : bool
        Whether an outside estimator made them itself.
    """

    values: Array
    classes: Array | None = None
    probabilities: Array | None = None
    own: bool = False

    def to_json(self) -> dict[str, Any]:
        return {k: v.tolist() if isinstance(v, np.ndarray) else v for k, v in vars(self).items()}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Predictions":
        parts: dict[str, Any] = {k: np.array(v) if isinstance(v, list) else v for k, v in stored.items()}
        return cls(**parts)


@dataclass(frozen=True, eq=False)
class Outcome:
    """One solver's fit to one draw of the data.

    Attributes
    ----------
    fit : Fit
        `fit.support` holds the chosen columns, and `fit.components` the d x p directions in the units of X.
        That of an outside estimator has only these, `loadings`, `mean`, `transform`, `p` and `settings`.
    train : Data
        The samples that the fit saw.
    test : Data or None
        Held-out samples.
    truth : ndarray or None
        The true p x d basis of simulated data.
    time : float
        The seconds that the fit took, screening and tuning included.
    predicted : Predictions or None
        Predictions that were made already. Metrics read `predictions`.
    why_no_test : str
        The reason, if there are no held-out samples.

    Examples
    --------
    >>> from sparsegev import Data, Outcome, fit_model, simulate
    >>> drawn = simulate("tang_c", n=500, p=30)
    >>> data = Data.of(drawn.X, drawn.y)
    >>> Outcome(fit_model(data), data, truth=drawn.basis).true_support.tolist()
    [0, 1, 2, 3, 4, 5, 6, 7]
    """

    fit: Fit | Directions
    train: Data
    test: Data | None = None
    truth: Array | None = None
    time: float = 0.0
    predicted: Predictions | None = None
    why_no_test: str = "There are no held-out samples."

    @cached_property
    def true_support(self) -> Indices | None:
        """The active columns of simulated data, sorted."""
        return None if self.truth is None else np.flatnonzero(self.truth.any(axis=1))

    @cached_property
    def train_scores(self) -> Array:
        """The training samples' coordinates along the fitted directions."""
        return self.fit.transform(self.train.X)

    @cached_property
    def test_scores(self) -> Array | None:
        """The held-out samples' coordinates."""
        return None if self.test is None else self.fit.transform(self.test.X)

    @cached_property
    def response(self) -> type[Response]:
        """The kind of response that y is read as. Raises `UnsupportedError` for a method that has none."""
        if not (method := self.fit.method).needs_response:
            raise UnsupportedError(f"{method.title} has no response.")
        return method.response_class(self.train, self.fit.settings)

    @property
    def held_out(self) -> Data:
        """`test`, or else an `UnsupportedError` that says why there is none."""
        if self.test is None:
            raise UnsupportedError(self.why_no_test)
        return self.test

    @cached_property
    def predictions(self) -> Predictions:
        """An outside estimator's own predictions, or else those of sparsegev's predictor on the coordinates."""
        if self.predicted is not None:
            return self.predicted
        test, predictor = self.held_out, self._predictor()
        inputs = self._inputs(test)
        if isinstance(predictor, Classifier):
            return Predictions(predictor.predict(inputs), predictor.classes, predictor.predict_proba(inputs))
        return Predictions(predictor.predict(inputs))

    def _inputs(self, data: Data) -> Array:
        if not isinstance(self.fit, Fit):
            return self.fit.transform(data.X)
        return predictor_inputs(self.fit, data.X, input_bounds(self.fit, self.train))

    def _predictor(self) -> Predictor:
        kind, train = self.response.kind, self.train
        every = -(-train.n // LINK_SAMPLES) if kind == "numbers" and self.truth is not None else 1
        if every == 1 and isinstance(self.fit, Fit):
            return fit_predictor(self.fit, train)
        assert train.y is not None
        inputs = self._inputs(self.fit.training(train) if isinstance(self.fit, Fit) else train)
        return learn_predictor(
            inputs[::every],
            train.y[::every],
            kind == "classes",
            weights=None if train.weights is None else train.weights[::every],
            n_covariates=inputs.shape[1] - self.fit.solution.d,
        )
