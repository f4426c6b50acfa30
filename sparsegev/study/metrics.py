"""What a metric sees, and the built-in metrics.

A metric is a function of an `Outcome` that returns a number, or None where it does not apply. Give the function
an attribute `version`, and change it when its values change: studies then measure it again.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, wraps

import numpy as np

from sparsegev.core.data import Data
from sparsegev.linalg.arrays import Array, Indices, take_columns
from sparsegev.linalg.dcor import distance_correlation
from sparsegev.linalg.eigen import whitener
from sparsegev.methods.cca import canonical_correlations
from sparsegev.model.fitting import Fit
from sparsegev.model.measures import held_out_scores
from sparsegev.model.predictors import fit_predictor

LINK_SAMPLES = 300
"""On simulated data the link behind `r2` learns from this many samples, or it would cost more than the fit."""


@dataclass(frozen=True, eq=False)
class Outcome:
    """One solver's fit to one draw of the data.

    Attributes
    ----------
    fit : Fit
        `fit.support` holds the chosen columns, and `fit.components` the d x p directions in the units of X.
    train : Data
        The samples that the fit saw.
    test : Data or None
        Held-out samples.
    truth : ndarray or None
        The true p x d basis of simulated data.
    time : float
        The seconds that the fit took, screening and tuning included.

    Examples
    --------
    >>> from sparsegev import Data, Outcome, fit_model, simulate
    >>> drawn = simulate("tang_c", n=500, p=30)
    >>> data = Data.of(drawn.X, drawn.y)
    >>> exact_recovery(Outcome(fit_model(data), data, truth=drawn.basis))
    1.0
    """

    fit: Fit
    train: Data
    test: Data | None = None
    truth: Array | None = None
    time: float = 0.0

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
    def _held_out(self) -> dict[str, float]:
        """The scores of a predictor that learns y from the training coordinates."""
        response, y = self.fit.response, self.train.y
        if response is None or y is None or self.test is None:
            return {}
        assert self.test_scores is not None and self.test.y is not None
        every = 1 if response.categorical or self.truth is None else -(-len(y) // LINK_SAMPLES)
        predictor = fit_predictor(self.train_scores[::every], y[::every], response.categorical)
        return held_out_scores(predictor, self.test_scores, self.test.y)


Metric = Callable[[Outcome], float | None]


def _of_counts(formula: Callable[[int, int, int, int], float | None]) -> Metric:
    """A metric from the numbers of true positives, false positives, active and inactive variables."""

    @wraps(formula)
    def metric(outcome: Outcome) -> float | None:
        if outcome.truth is None or outcome.true_support is None:
            return None
        chosen, active = outcome.fit.support, len(outcome.true_support)
        hits = int(outcome.truth[chosen].any(axis=1).sum())
        return formula(hits, len(chosen) - hits, active, outcome.fit.p - active)

    return metric


@_of_counts
def active_recovery(hits: int, false: int, active: int, inactive: int) -> float:
    """Every active variable is chosen."""
    return float(hits == active)


@_of_counts
def inactive_recovery(hits: int, false: int, active: int, inactive: int) -> float:
    """No inactive variable is chosen."""
    return float(false == 0)


@_of_counts
def exact_recovery(hits: int, false: int, active: int, inactive: int) -> float:
    """The chosen variables are the active ones."""
    return float(hits == active and false == 0)


@_of_counts
def tpr(hits: int, false: int, active: int, inactive: int) -> float | None:
    """The share of the active variables that are chosen."""
    return hits / active if active else None


@_of_counts
def fpr(hits: int, false: int, active: int, inactive: int) -> float | None:
    """The share of the inactive variables that are chosen."""
    return false / inactive if inactive else None


def size(outcome: Outcome) -> float:
    """The number of chosen variables."""
    return len(outcome.fit.support)


def dimension(outcome: Outcome) -> float:
    """The number of directions."""
    return outcome.fit.solution.d


def _cosines(outcome: Outcome) -> Array | None:
    """The cosines of the principal angles between the fitted and true subspaces, largest first."""
    if outcome.truth is None or not outcome.truth.any():
        return None
    A, B = outcome.fit.loadings, outcome.truth
    overlap = whitener(A.T @ A).T @ (A.T @ B[outcome.fit.support]) @ whitener(B.T @ B)
    return np.minimum(np.linalg.svd(overlap, compute_uv=False), 1)


def max_correlation(outcome: Outcome) -> float | None:
    """The largest canonical correlation of the fitted and true bases."""
    cosines = _cosines(outcome)
    return None if cosines is None else float(cosines[0])


def min_correlation(outcome: Outcome) -> float | None:
    """The smallest canonical correlation of the fitted and true bases; zero if a direction is missing."""
    if (cosines := _cosines(outcome)) is None or outcome.truth is None:
        return None
    return float(cosines[-1]) if len(cosines) == outcome.truth.shape[1] else 0.0


def projection_distance(outcome: Outcome) -> float | None:
    """The Frobenius distance between the orthogonal projections on the fitted and true subspaces."""
    if (cosines := _cosines(outcome)) is None or outcome.truth is None:
        return None
    # ||P - Q||^2 = rank P + rank Q - 2 sum cos^2.
    return float(np.sqrt(max(dimension(outcome) + outcome.truth.shape[1] - 2 * cosines @ cosines, 0)))


def loss(outcome: Outcome) -> float | None:
    """||AA' - BB'||^2 for the fitted and true bases, both normalised under Sigma: (5) of Tang et al."""
    rows, split = outcome.true_support, outcome.train.split
    if outcome.truth is None or rows is None or not len(rows):
        return None
    A, B = outcome.fit.loadings, outcome.truth[rows]
    if outcome.fit.settings.method == "pca":
        A, B = A @ whitener(A.T @ A), B @ whitener(B.T @ B)
    else:
        X = take_columns(outcome.train.X, rows)
        X -= X.mean(axis=0)
        # With two tables, Sigma has no cross-covariances.
        first = rows < (split or outcome.fit.p)
        scores = np.vstack([X @ (B * table[:, None]) for table in (first, ~first)])
        B = B @ whitener(scores.T @ scores / len(X))
    _, in_fit, in_truth = np.intersect1d(outcome.fit.support, rows, assume_unique=True, return_indices=True)
    cross = A[in_fit].T @ B[in_truth]
    # ||AA' - BB'||^2 = ||A'A||^2 + ||B'B||^2 - 2 ||A'B||^2.
    return float(max(np.sum((A.T @ A) ** 2) + np.sum((B.T @ B) ** 2) - 2 * np.sum(cross**2), 0))


def direction_mse(outcome: Outcome) -> float | None:
    """The squared error of the sign-aligned unit direction, when the fit and the truth have one each."""
    if outcome.truth is None or outcome.truth.shape[1] != 1 or dimension(outcome) != 1:
        return None
    cosine = max_correlation(outcome)
    return None if cosine is None else 2 - 2 * cosine


def prediction_mse(outcome: Outcome) -> float | None:
    """The held-out mean squared error of the least-squares fit of y on the coordinates."""
    response, test = outcome.fit.response, outcome.test
    if response is None or response.categorical or test is None:
        return None
    y, scores = np.asarray(outcome.train.y, dtype=float), outcome.train_scores
    # The coordinates are centred and uncorrelated, with variance 1.
    predicted = y.mean() + outcome.test_scores @ (scores.T @ y / len(y))
    return float(np.mean((np.asarray(test.y, dtype=float) - predicted) ** 2))


def dcor(outcome: Outcome) -> float | None:
    """The held-out distance correlation of y and the coordinates."""
    response, scores = outcome.fit.response, outcome.test_scores
    if response is None or scores is None or outcome.test is None:
        return None
    y = np.asarray(outcome.test.y, dtype=None if response.categorical else float)
    return distance_correlation(scores, y, categorical=response.categorical)


def accuracy(outcome: Outcome) -> float | None:
    """The share of held-out samples put in their own class."""
    return outcome._held_out.get("accuracy")


def r2(outcome: Outcome) -> float | None:
    """The held-out R^2 of a smooth link from the coordinates to y."""
    return outcome._held_out.get("r2")


def table_correlation(outcome: Outcome) -> float | None:
    """For CCA, the mean held-out correlation of the two tables' scores."""
    if outcome.fit.settings.method != "cca" or outcome.test is None:
        return None
    return float(canonical_correlations(outcome.fit, outcome.test).mean())


def explained_variance(outcome: Outcome) -> float | None:
    """For PCA, the variance of the held-out samples along the components, in all."""
    if outcome.fit.settings.method != "pca" or outcome.test_scores is None:
        return None
    return float(np.sum(outcome.test_scores**2) / len(outcome.test_scores))


def objective(outcome: Outcome) -> float:
    """Tr(B'MB)."""
    return outcome.fit.solution.objective


def time(outcome: Outcome) -> float:
    """The seconds that the fit took."""
    return outcome.time
