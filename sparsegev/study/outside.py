"""Outside competitors: a scikit-learn estimator, or a function from (X, y, d) to a basis."""

import inspect
import time
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, cast

import numpy as np

from sparsegev.core.data import Data
from sparsegev.core.registry import Kind, registry
from sparsegev.core.settings import Settings
from sparsegev.errors import InputError, SolverError, UnsupportedError, unknown
from sparsegev.linalg.arrays import Array, is_sparse
from sparsegev.methods import method_class
from sparsegev.preparation import learn, prepared_columns
from sparsegev.study.coefficients import basis_of, final_step
from sparsegev.study.directions import Directions, Solved, normalised
from sparsegev.study.outcome import Predictions

SETTINGS = ("method", "n_components", "response", "transform", "adjust_for", "random_state")
"""The settings that bear on an outside competitor. The others say how sparsegev itself searches and tunes."""


@dataclass(frozen=True, eq=False)
class Entrant:
    """An outside competitor's answer for one draw. `details` are an estimator's fitted numbers, such as `alpha_`."""

    directions: Directions
    predictions: Predictions | None
    seconds: float
    details: dict[str, Any]


def load_estimator(name: str) -> Any:
    """The estimator or function called "module:attribute". Its form is checked, so that YAML can call no other."""
    if ":" not in name:
        raise InputError(
            f"Give the estimator as module:name, such as sklearn.linear_model:LassoCV, not {name!r}."
        )
    found = registry().load(cast(Kind, "estimator"), name)  # "module:attribute" needs no hook
    if _is_estimator(found):
        return found
    if isinstance(found, type) or not callable(found):
        raise InputError(f"{name} is not a scikit-learn estimator: it needs fit and get_params.")
    try:
        leading = list(inspect.signature(found).parameters.values())[:3]
    except ValueError:
        leading = []
    names = [each.name.lower() for each in leading if each.kind <= each.POSITIONAL_OR_KEYWORD]
    if len(names) < 3 or names[:2] != ["x", "y"]:
        raise InputError(f"{name} is neither an estimator nor a function whose parameters begin X, y, d.")
    return found


def _is_estimator(found: Any) -> bool:
    """Whether it is the class of a scikit-learn estimator, or one that is already built, such as a pipeline."""
    return hasattr(found, "fit") and hasattr(found, "get_params")


def check_options(found: Any, name: str, options: dict[str, Any]) -> None:
    """Refuse an option that the estimator or function does not take."""
    if _is_estimator(found) and not isinstance(found, type):
        valid = list(found.get_params())
    else:
        parameters = list(inspect.signature(found).parameters.values())[0 if isinstance(found, type) else 3 :]
        if any(each.kind == each.VAR_KEYWORD for each in parameters):
            return
        valid = [each.name for each in parameters]
    for option in options:
        if option not in valid:
            raise InputError(unknown(f"option of {name}:", option, valid))


def run_outside(
    competitor: Any, options: dict[str, Any], train: Data, test: Data | None, settings: Settings
) -> Entrant:
    """Fit an outside competitor once. It sees the samples as sparsegev would: transformed, and with no gaps."""
    if settings.adjust_for is not None and len(settings.adjust_for):
        raise UnsupportedError("An outside estimator cannot adjust for covariates (adjust_for).")
    method, preparation = method_class(settings.method), learn(train, settings)
    kind = method.response_class(train, settings).kind if method.needs_response else None
    d = settings.n_components
    if d == "auto":
        d = len(np.unique(np.asarray(train.y))) - 1 if kind == "classes" else 1
    prepared = train if preparation is None else preparation(train)
    seen = _own_copy(prepared)
    if not _is_estimator(competitor):
        basis, seconds = _call(competitor, options, seen, d)
        return Entrant(_directions(basis, train, settings), None, seconds, {})

    estimator = _construct(competitor, options, d, settings.random_state)
    seconds = _fit(estimator, seen)
    directions, predictions = _directions(basis_of(estimator, prepared.X), train, settings), None
    if test is not None and kind is not None:
        predictions = _predict(estimator, _own_copy(test if preparation is None else preparation(test)), kind)
    fitted = vars(final_step(estimator))
    details = {name: value for name, value in fitted.items() if _is_fitted_number(name, value)}
    return Entrant(directions, predictions, seconds, details)


def _own_copy(data: Data) -> Data:
    """Outside code may write to its input, which the other solvers share."""
    y = None if data.y is None else data.y.copy()
    if y is not None and y.dtype == object:
        y = np.array(y.tolist())  # scikit-learn refuses numbers that are held as objects
    return replace(data, X=data.X.copy() if is_sparse(data.X) else np.array(data.X), y=y)


def _call(function: Any, options: dict[str, Any], data: Data, d: int) -> tuple[Any, float]:
    """The basis and its time. A function that keeps its own time returns both."""
    weights = _weights_for(function, data)
    start = time.perf_counter()
    result = function(data.X, data.y, d, **options, **weights)
    seconds = time.perf_counter() - start
    if isinstance(result, tuple) and len(result) == 2 and np.ndim(result[0]) and isinstance(result[1], Real):
        return result[0], float(result[1])
    return result, seconds


def _construct(kind: Any, options: dict[str, Any], d: int, seed: int | None) -> Any:
    """Like a solver, a class is told d and the draw's seed, unless its options set them. A built one is copied."""
    if not isinstance(kind, type):
        from sklearn.base import clone

        return clone(kind).set_params(**options)
    taken = inspect.signature(kind).parameters
    told = {name: value for name, value in {"n_components": d, "random_state": seed}.items() if name in taken}
    return kind(**told | options)


def _fit(estimator: Any, data: Data) -> float:
    """Fit, and return the seconds. An estimator that keeps its own time sets `fit_seconds_`."""
    weights = _weights_for(estimator.fit, data)
    start = time.perf_counter()
    estimator.fit(data.X, data.y, **weights)
    return float(getattr(estimator, "fit_seconds_", time.perf_counter() - start))


def _weights_for(function: Any, data: Data) -> dict[str, Array]:
    if data.weights is None:
        return {}
    if "sample_weight" not in inspect.signature(function).parameters:
        raise UnsupportedError("The samples have weights, and the estimator takes no sample_weight.")
    return {"sample_weight": data.weights.copy()}


def _directions(basis: Any, train: Data, settings: Settings) -> Directions:
    """The span of a basis, on its nonzero rows, normalised under Sigma as a solver's would be."""
    B = np.atleast_1d(np.asarray(basis.toarray() if is_sparse(basis) else basis, dtype=float))
    B = B.reshape(len(B), -1)
    if len(B) != train.p and B.shape[1] == train.p:
        B = B.T  # libraries differ: abess gives p x k coefficients, and scikit-learn k x p
    if len(B) != train.p or not np.isfinite(B).all():
        raise SolverError(
            f"The basis must be finite and have {train.p} rows. Its shape is {np.shape(basis)}."
        )
    support = np.flatnonzero(B.any(axis=1))
    if len(support):
        values = prepared_columns(learn(train, settings), train.X, support)
        B = normalised(B[support], support, values, method_class(settings.method), train)
    else:
        B = np.zeros((0, 0))
    return Directions.of(train, settings, support, B, Solved(B.shape[1]))


def _predict(estimator: Any, test: Data, kind: str) -> Predictions | None:
    """None if it makes no predictions of this kind, as when a regression was fitted to class codes."""
    classes = getattr(estimator, "classes_", None)
    if not hasattr(estimator, "predict") or (kind == "classes") != (classes is not None):
        return None
    values = np.asarray(estimator.predict(test.X))
    values = values.reshape(test.n, -1) if kind == "several" else values.reshape(test.n)
    if classes is None or not hasattr(estimator, "predict_proba"):
        return Predictions(values, own=True)
    probabilities = np.asarray(estimator.predict_proba(test.X)).reshape(test.n, -1)
    if probabilities.shape[1] == 1:  # that of the second of two classes
        probabilities = np.hstack([1 - probabilities, probabilities])
    return Predictions(values, np.asarray(classes), probabilities, own=True)


def _is_fitted_number(name: str, value: Any) -> bool:
    is_fitted = name.endswith("_") and not name.startswith("_")
    return is_fitted and name not in ("n_features_in_", "fit_seconds_") and isinstance(value, Real)
