"""Predict the response. A predictor's inputs are the scores XB, followed by any covariates."""

from collections.abc import Sequence

import numpy as np

from sparsegev.core.data import Data
from sparsegev.core.sample_size import effective_size
from sparsegev.linalg.arrays import Array, Matrix
from sparsegev.methods.copied_rows import group_copies
from sparsegev.methods.response import Classes
from sparsegev.model.fit import Fit
from sparsegev.model.predictors.bounds import bounded, bounds_of
from sparsegev.model.predictors.classifier import Classifier
from sparsegev.model.predictors.link import Link
from sparsegev.model.predictors.links import Links
from sparsegev.model.predictors.risk import Risk

Predictor = Classifier | Link | Links | Risk


def fit_predictor(fit: Fit, data: Data) -> Predictor:
    """Learn to predict the response of a fit, from the samples that it was fitted on.

    Examples
    --------
    >>> from sparsegev import Data, fit_model
    >>> X = np.random.default_rng(0).standard_normal((200, 5))
    >>> data = Data.of(X, X[:, 2] > 0)
    >>> fit = fit_model(data)
    >>> fit_predictor(fit, data).predict(predictor_inputs(fit, np.eye(5)[[2, 2]] * [[3], [-3]])).tolist()
    [True, False]
    """
    assert fit.response is not None and data.y is not None
    inputs = predictor_inputs(fit, fit.training(data).X)
    if fit.held_out is not None:
        # The training scores follow y too closely, and a predictor fitted to them would be overconfident.
        inputs[:, : fit.solution.d] = fit.held_out
    return learn_predictor(
        inputs,
        data.y,
        fit.response.categorical,
        weights=data.weights,
        n_covariates=len(fit.covariates),
        names=data.y_names,
        priors=fit.response.priors if isinstance(fit.response, Classes) else None,
        effective_n=(group_copies(data) if fit.n_copied else data).effective_n,
    )


def input_bounds(fit: Fit, data: Data) -> Array:
    """The bounds of the chosen variables and then the covariates, from the samples that were fitted."""
    return bounds_of(_variables(fit, fit.training(data).X), data.weights)


def predictor_inputs(fit: Fit, X: Matrix, bounds: Array | None = None) -> Array:
    """What the fit's predictor reads of these samples: their scores, then their covariates.

    For new samples, give the fit's `input_bounds`, within which each variable is then held.
    """
    chosen, covariates = np.hsplit(bounded(_variables(fit, X), bounds), [len(fit.support)])
    return np.hstack([(chosen - fit.mean) @ fit.loadings, covariates])


def _variables(fit: Fit, X: Matrix) -> Array:
    return fit.values(X, np.concatenate([fit.support, fit.covariates]))


def learn_predictor(
    inputs: Array,
    y: Array,
    categorical: bool,
    *,
    weights: Array | None = None,
    n_covariates: int = 0,
    names: Sequence[str] | None = None,
    priors: Array | None = None,
    effective_n: float | None = None,
) -> Predictor:
    """The predictor that suits y, on any inputs. The last `n_covariates` of them enter linearly.

    `names` are those of several responses, and `priors` the probabilities of the sorted classes. `effective_n`
    is how many independent samples these are worth, if copies or batches make that fewer than the weights say.

    Examples
    --------
    >>> scores = np.linspace(-2, 2, 50)[:, None]
    >>> link = learn_predictor(scores, scores[:, 0] ** 2, categorical=False)
    >>> link.predict(np.array([[-1.0], [1.4]])).round(1).tolist()
    [1.0, 2.0]
    """
    if categorical:
        return Classifier.fit(inputs, y, weights, priors, effective_n)
    if y.dtype.names:
        return Risk.fit(inputs, y, weights)
    y = np.asarray(y, dtype=float)
    repeats = 1 if effective_n is None else effective_size(inputs, y, weights, None) / effective_n
    if y.ndim == 1:
        return Link.fit(inputs, y, weights, n_covariates, repeats)
    return Links(
        response_names(y, names), [Link.fit(inputs, column, weights, n_covariates, repeats) for column in y.T]
    )


def response_names(Y: Array, names: Sequence[str] | None) -> list[str]:
    """The names of several responses, or y1, y2, ... unless each has one of its own."""
    if names is not None and len(set(names)) == Y.shape[1]:
        return list(names)
    return [f"y{k + 1}" for k in range(Y.shape[1])]


def prediction_columns(predictor: Predictor, inputs: Array) -> dict[str, Array]:
    """The predictions as the columns of a table."""
    if isinstance(predictor, Risk):
        return {"risk": predictor.predict(inputs)}
    if isinstance(predictor, Links):
        columns = zip(predictor.names, predictor.predict(inputs).T, strict=True)
        return {f"prediction_{name}": column for name, column in columns}
    if isinstance(predictor, Link):
        return {"prediction": predictor.predict(inputs)}
    columns = zip(predictor.classes, predictor.predict_proba(inputs).T, strict=True)
    return {"prediction": predictor.predict(inputs)} | {f"probability_{c}": column for c, column in columns}
