"""Look outside the model: one pass over X finds variables to add, and variables that may start a direction."""

from dataclasses import dataclass

import numpy as np

from sparsegev.core.problem import Problem
from sparsegev.linalg.arrays import Array, Indices
from sparsegev.linalg.eigen import eigh, whitener
from sparsegev.polish.forward import Forward
from sparsegev.polish.wald import Units

SHORTLIST = 8
"""The units that each kind of evidence puts forward. Only these are read, and tested properly."""

CLIP = (
    3.0  # standard deviations at which a variable is cut off, so that a few samples cannot steer a direction
)


@dataclass(frozen=True, eq=False)
class Shortlist:
    """Whole units, the most promising first: their variables, and the values of those, one a row."""

    index: Indices
    x: Array

    def outside(self, fit: Forward) -> "Shortlist":
        """Those that the fit does not have."""
        keep = (self.index[:, None] != fit.variables.index).all(axis=1)
        return Shortlist(self.index[keep], self.x[keep])


@dataclass(frozen=True, eq=False)
class Candidates:
    """The variables outside a fit that are most related to what it leaves unexplained.

    Attributes
    ----------
    entering : Shortlist
        Those with the best score tests for joining the present directions.
    linear : Shortlist
        Those most correlated with `_linear_signs`.
    symmetric : Shortlist
        Those whose distance from their mean is most correlated with the residuals.
    """

    entering: Shortlist
    linear: Shortlist
    symmetric: Shortlist


def find_candidates(fit: Forward, problem: Problem, units: Units, known: Indices, count: int) -> Candidates:
    """Rank every variable, in one pass. Sigma's columns `known` are at hand; `count` units may enter."""
    outcome, Z, d = fit.outcome, fit.outcome.Z, fit.d
    weights, factors = outcome.weights, Z.factors[outcome.rows]
    linear = np.vstack([_white(fit.pull / weights, weights), _linear_signs(fit)])
    V, U = np.zeros((len(linear), Z.shape[0])), np.zeros((3, Z.shape[0]))
    V[:, outcome.rows] = linear * factors
    U[:2, outcome.rows], U[2, outcome.rows] = _white(fit.residuals, weights) * factors**2, factors**2
    covariances, magnitudes = Z.covariance_and_magnitudes(V.T, U.T)

    # Each is a sum of squared correlations. |x| stands for x^2, whose variance a single sample can decide.
    n, squares = weights.sum(), covariances.T**2
    spread = np.maximum(Z.plain_variance - magnitudes[:, 2] ** 2, 0.01)
    evidence = (
        (squares[:d].sum(axis=0) / _unexplained(problem, known), d, count),
        (squares[len(linear) - d - 2 :].sum(axis=0), d + 2, SHORTLIST),
        ((magnitudes[:, 0] ** 2 + magnitudes[:, 1] ** 2) / spread, 2, SHORTLIST),
    )
    inside = units.of[fit.variables.index]
    lists = [_best(n * values - freedom, units, inside, size) for values, freedom, size in evidence]
    x = np.split(outcome.read(np.concatenate(lists)), np.cumsum([len(index) for index in lists[:2]]))
    return Candidates(*map(Shortlist, lists, x))


def score_tests(fit: Forward, x: Array) -> Array:
    """Each variable's chi-square statistic for joining the fit. A variable is a row of x."""
    weights, (d, n) = fit.outcome.weights, fit.pull.shape
    x = _residuals(x, np.vstack([fit.outcome.linear, fit.variables.x]), weights)
    # The variance is the observed one, so k samples can never raise a statistic above k.
    products = (fit.pull[:, None] * (fit.pull / weights)).reshape(d * d, n)
    variances = ((x * x) @ products.T).reshape(-1, d, d) + 1e-6 * np.eye(d)
    scores = x @ fit.pull.T
    return np.vecdot(scores, np.linalg.solve(variances, scores[..., None])[..., 0])


def new_direction(fit: Forward, candidates: Candidates, price: float) -> tuple[Shortlist, Array] | None:
    """The most promising further direction, if its evidence pays `price` for itself and for each new variable.

    Returns the new variables, and the direction's loadings on the fit's variables followed by those.

    References
    ----------
    Li (1992), On principal Hessian directions for data visualization and dimension reduction, JASA 87, 1025-1039.
    """
    weights, s = fit.outcome.weights, len(fit.variables.index)
    known = np.vstack([fit.outcome.linear, fit.B.T @ fit.variables.x])
    best, proposal = price + 2 * s, None
    for shortlist, symmetric in ((candidates.linear, False), (candidates.symmetric, True)):
        shortlist = shortlist.outside(fit)
        x = np.clip(_residuals(np.vstack([fit.variables.x, shortlist.x]), known, weights), -CLIP, CLIP)
        # The ridge settles the loadings along the present directions, which the residuals have lost.
        T = whitener((x * weights) @ x.T / weights.sum() + 0.05 * np.eye(len(x)))
        if symmetric:
            trials = [
                (T.T @ ((x * (weights * r)) @ x.T) @ T, r[None]) for r in _white(fit.residuals, weights)
            ]
        else:
            signs = _linear_signs(fit)
            covariances = T.T @ (x @ (signs * weights).T)
            trials = [(covariances @ covariances.T, signs)]
        for kernel, signs in trials:
            values, vectors = eigh(kernel)
            loadings = T @ vectors[:, np.abs(values).argmax()]
            order = np.argsort(-np.abs(loadings[s:]))
            # Row k of `nested` has the fit's variables and the k new ones with the largest loadings.
            nested = np.tile(loadings, (len(order) + 1, 1))
            nested[:, s + order] *= np.tri(len(order) + 1, len(order), -1)
            index = nested @ x
            if symmetric:
                index = np.abs(index)
                index -= (index @ weights / weights.sum())[:, None]
            statistics = (index @ (signs * weights).T) ** 2 / (index**2 @ (signs**2 * weights).T + 1e-9)
            net = statistics.sum(axis=1) - price * np.arange(len(nested))
            k = net.argmax()
            if net[k] > best:
                best, proposal = net[k], (shortlist, nested[k])
    return proposal


def _linear_signs(fit: Forward) -> Array:
    """d + 2 rows with which a further direction would correlate: through the mean, the variance or a product."""
    return _white(np.vstack([fit.residuals, fit.residuals[0] * fit.scores]), fit.outcome.weights)


def _white(rows: Array, weights: Array) -> Array:
    """Uncorrelated combinations of the rows with mean 0 and variance 1. The first keeps its direction."""
    if not len(rows):
        return rows
    shares = weights / weights.sum()
    rows = rows - (rows @ shares)[:, None]
    return whitener((rows * shares) @ rows.T + 1e-8 * np.eye(len(rows))).T @ rows


def _residuals(x: Array, regressors: Array, weights: Array) -> Array:
    """The rows of x, less their weighted regressions on other rows."""
    weighted = regressors * weights
    T = whitener(weighted @ regressors.T)
    return x - (x @ weighted.T @ T @ T.T) @ regressors


def _unexplained(problem: Problem, known: Indices) -> Array | float:
    """The share of each variable's variance that these variables leave. It sets the variance of a score."""
    if not len(known):
        return 1.0
    columns = problem.Sigma.columns(known)
    explained = columns @ whitener(columns[known])
    return np.maximum(1 - np.vecdot(explained, explained), 0.01)


def _best(evidence: Array, units: Units, inside: Indices, count: int) -> Indices:
    """The variables of the `count` units with most evidence, but for those inside."""
    totals = np.bincount(units.of, evidence) / np.sqrt(units.sizes)
    totals[inside] = -np.inf
    best = np.argpartition(-totals, min(count, len(totals) - 1))[:count]
    chosen = np.zeros(len(totals), dtype=bool)
    chosen[best] = totals[best] > -np.inf
    return np.flatnonzero(chosen[units.of])
