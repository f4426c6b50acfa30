"""The built-in metrics.

A metric is a function of an `Outcome` that returns a number. Where it does not apply it raises `UnsupportedError`
with the reason, or returns None. Its attribute `higher_is_better`, if it has one, lets a report mark the best.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from sparsegev.core.data import Data
from sparsegev.errors import UnsupportedError
from sparsegev.linalg.arrays import Array, take_columns
from sparsegev.linalg.dcor import distance_correlation
from sparsegev.linalg.eigen import whitener
from sparsegev.model.measures import class_scores, number_scores, several_scores
from sparsegev.model.survival import concordance
from sparsegev.study.directions import normalised
from sparsegev.study.outcome import Outcome as Outcome

M = TypeVar("M", bound=Callable[[Outcome], float])


def _best(*, high: bool) -> Callable[[M], M]:
    def mark(metric: M) -> M:
        metric.higher_is_better = high  # type: ignore[attr-defined]
        return metric

    return mark


def _truth(outcome: Outcome) -> Array:
    if outcome.truth is None:
        raise UnsupportedError("Only a scenario has a known truth.")
    return outcome.truth


def _true_basis(outcome: Outcome) -> Array:
    if not (truth := _truth(outcome)).any():
        raise UnsupportedError("The scenario has no active variable.")
    return truth


def _errors(outcome: Outcome) -> tuple[int, int]:
    """The numbers of active variables that are missed, and of inactive ones that are chosen."""
    truth, chosen = _truth(outcome), outcome.fit.support
    hits = int(truth[chosen].any(axis=1).sum())
    return int(truth.any(axis=1).sum()) - hits, len(chosen) - hits


@_best(high=True)
def active_recovery(outcome: Outcome) -> float:
    """Every active variable is chosen."""
    missed, _ = _errors(outcome)
    return float(missed == 0)


@_best(high=True)
def inactive_recovery(outcome: Outcome) -> float:
    """No inactive variable is chosen."""
    _, false = _errors(outcome)
    return float(false == 0)


@_best(high=True)
def exact_recovery(outcome: Outcome) -> float:
    """The chosen variables are the active ones."""
    return float(_errors(outcome) == (0, 0))


@_best(high=True)
def tpr(outcome: Outcome) -> float:
    """The share of the active variables that are chosen."""
    missed, _ = _errors(outcome)
    active = _true_basis(outcome).any(axis=1).sum()
    return (active - missed) / active


@_best(high=False)
def fpr(outcome: Outcome) -> float:
    """The share of the inactive variables that are chosen."""
    _, false = _errors(outcome)
    if not (inactive := np.sum(~_truth(outcome).any(axis=1))):
        raise UnsupportedError("The scenario has no inactive variable.")
    return false / inactive


def size(outcome: Outcome) -> float:
    """The number of chosen variables."""
    return len(outcome.fit.support)


def dimension(outcome: Outcome) -> float:
    """The number of directions."""
    return outcome.fit.solution.d


def _cosines(outcome: Outcome) -> Array:
    """For each true direction, the cosine of a principal angle to the fitted subspace, largest first."""
    A, B = outcome.fit.loadings, _true_basis(outcome)
    cosines = np.zeros(B.shape[1])
    if A.size:
        overlap = whitener(A.T @ A).T @ (A.T @ B[outcome.fit.support]) @ whitener(B.T @ B)
        cosines[: min(overlap.shape)] = np.linalg.svd(overlap, compute_uv=False)
    return np.minimum(cosines, 1)


@_best(high=True)
def max_correlation(outcome: Outcome) -> float:
    """The largest canonical correlation of the fitted and true bases."""
    return _cosines(outcome)[0]


@_best(high=True)
def min_correlation(outcome: Outcome) -> float:
    """The smallest canonical correlation of the fitted and true bases; zero if a direction is missing."""
    return _cosines(outcome)[-1]


@_best(high=False)
def projection_distance(outcome: Outcome) -> float:
    """The Frobenius distance between the orthogonal projections on the fitted and true subspaces."""
    cosines = _cosines(outcome)
    # ||P - Q||^2 = rank P + rank Q - 2 sum cos^2.
    return np.sqrt(max(dimension(outcome) + len(cosines) - 2 * cosines @ cosines, 0))


@_best(high=False)
def loss(outcome: Outcome) -> float:
    """||AA' - BB'||^2 for the fitted and true bases, both normalised under Sigma: (5) of Tang et al."""
    truth, train = _true_basis(outcome), outcome.train
    rows = np.flatnonzero(truth.any(axis=1))
    A, method = outcome.fit.loadings, outcome.fit.method
    B = normalised(truth[rows], rows, take_columns(train.X, rows), method, train)
    if method.orthonormal_directions:
        A = A @ whitener(A.T @ A)
    _, in_fit, in_truth = np.intersect1d(outcome.fit.support, rows, assume_unique=True, return_indices=True)
    cross = A[in_fit].T @ B[in_truth]
    # ||AA' - BB'||^2 = ||A'A||^2 + ||B'B||^2 - 2 ||A'B||^2.
    return max(np.sum((A.T @ A) ** 2) + np.sum((B.T @ B) ** 2) - 2 * np.sum(cross**2), 0)


@_best(high=False)
def direction_mse(outcome: Outcome) -> float:
    """The squared error of the sign-aligned unit direction."""
    if _true_basis(outcome).shape[1] != 1 or dimension(outcome) > 1:
        raise UnsupportedError("It needs one true direction and one fitted.")
    # A fit that chose nothing has the zero vector.
    return 1 + dimension(outcome) - 2 * max_correlation(outcome)


def _held_out(outcome: Outcome, *kinds: str) -> tuple[Data, Array]:
    """The held-out samples and their response, which must be of one of these kinds."""
    if outcome.response.kind not in kinds:
        raise UnsupportedError(f"It does not apply to {outcome.response.noun}.")
    test = outcome.held_out
    assert test.y is not None
    return test, test.y


@_best(high=False)
def prediction_mse(outcome: Outcome) -> float:
    """The held-out mean squared error of an outside estimator's predictions, or of a line through the coordinates."""
    test, y = _held_out(outcome, "numbers")
    if outcome.predicted is not None and outcome.predicted.own:
        return rmse(outcome) ** 2
    known, scores = np.asarray(outcome.train.y, dtype=float), outcome.train_scores
    root = np.ones(len(known)) if outcome.train.weights is None else np.sqrt(outcome.train.weights)
    line = np.linalg.lstsq(np.column_stack([root, root[:, None] * scores]), root * known)[0]
    errors = y.astype(float) - line[0] - outcome.test_scores @ line[1:]
    return float(np.average(errors**2, weights=test.weights))


@_best(high=True)
def dcor(outcome: Outcome) -> float:
    """The held-out distance correlation of y and the coordinates."""
    _, y = _held_out(outcome, "numbers", "classes")
    scores, categorical = outcome.test_scores, outcome.response.kind == "classes"
    if scores is None or not scores.size:
        return 0.0
    return distance_correlation(scores, y if categorical else y.astype(float), categorical=categorical)


@_best(high=True)
def accuracy(outcome: Outcome) -> float:
    """The share of held-out samples put in their own class."""
    test, y = _held_out(outcome, "classes")
    return float(np.average(outcome.predictions.values == y, weights=test.weights))


@_best(high=False)
def log_loss(outcome: Outcome) -> float:
    """The mean of minus the log of the probability that a held-out sample's own class is given."""
    test, y = _held_out(outcome, "classes")
    predictions = outcome.predictions
    if predictions.probabilities is None or predictions.classes is None:
        raise UnsupportedError("The estimator has no predict_proba.")
    return class_scores(y, predictions.probabilities, predictions.classes, test.weights)["log_loss"]


@_best(high=True)
def r2(outcome: Outcome) -> float:
    """The held-out R^2; with several responses, its mean over them."""
    test, y = _held_out(outcome, "numbers", "several")
    Y, predicted = (values.reshape(test.n, -1) for values in (y, outcome.predictions.values))
    if np.isnan(value := several_scores(Y, predicted, list(map(str, range(Y.shape[1]))), test.weights)["r2"]):
        raise UnsupportedError("The held-out responses are all equal.")
    return value


@_best(high=False)
def rmse(outcome: Outcome) -> float:
    """The held-out root mean squared error."""
    test, y = _held_out(outcome, "numbers")
    return number_scores(y, outcome.predictions.values, test.weights)["rmse"]


@_best(high=True)
def c_index(outcome: Outcome) -> float:
    """The share of comparable held-out pairs in which the sample with the earlier event has the higher risk."""
    test, y = _held_out(outcome, "censored")
    if np.isnan(value := concordance(y, outcome.predictions.values, test.weights)):
        raise UnsupportedError("No two held-out samples can be compared.")
    return value


@_best(high=True)
def table_correlation(outcome: Outcome) -> float:
    """The mean held-out correlation of two tables' scores."""
    if outcome.fit.method.assessed_by != "correlation":
        raise UnsupportedError(f"It does not apply to {outcome.fit.method.title}.")
    method: Any = outcome.fit.method  # one that is assessed by correlation has `correlations`
    return method.correlations(outcome.fit, outcome.held_out).mean()


@_best(high=True)
def explained_variance(outcome: Outcome) -> float:
    """The variance of the held-out samples along the components, in all."""
    if outcome.fit.method.assessed_by != "variance":
        raise UnsupportedError(f"It does not apply to {outcome.fit.method.title}.")
    test = outcome.held_out
    return np.sum(outcome.fit.transform(test.X) ** 2) / test.n


@_best(high=True)
def objective(outcome: Outcome) -> float:
    """Tr(B'MB)."""
    if np.isnan(value := outcome.fit.solution.objective):
        raise UnsupportedError("An outside estimator has no M.")
    return value


@_best(high=False)
def time(outcome: Outcome) -> float:
    """The seconds that the fit took."""
    return outcome.time
