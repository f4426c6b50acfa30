"""Score tests of a fit's shortlists: for joining its directions, and for starting another.

Every statistic is divided by its observed variance, so k samples can never raise it above k.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sparsegev.linalg.arrays import Array
from sparsegev.linalg.eigen import eigh, whitener
from sparsegev.polish.candidates import Candidates, Shortlist
from sparsegev.polish.forward import Forward

CLIP = (
    3.0  # standard deviations at which a variable is cut off, so that a few samples cannot steer a direction
)

RIDGE = 0.05  # settles a new direction's loadings along the present ones, where the data say nothing


@dataclass(frozen=True, eq=False)
class Proposal:
    """A further direction: its loadings on the fit's variables and then a shortlist's, and its net evidence."""

    shortlist: Shortlist
    loadings: Array
    evidence: float


def score_tests(fit: Forward, x: Array) -> Array:
    """Each variable's chi-square statistic for joining the fit's directions. A variable is a row of x."""
    x, (d, n) = fit.outcome.residuals(x, fit.variables.x), fit.pull.shape
    products = (fit.pull[:, None] * (fit.pull / fit.outcome.weights)).reshape(d * d, n)
    variances = ((x * x) @ products.T).reshape(-1, d, d) + 1e-6 * np.eye(d)
    scores = x @ fit.pull.T
    return np.vecdot(scores, np.linalg.solve(variances, scores[..., None])[..., 0])


def propose_direction(fit: Forward, candidates: Candidates, price: float) -> Proposal:
    """The most promising further direction. It pays `price` for itself and for each variable that it brings."""
    proposals = []
    for shortlist, trials in ((candidates.linear, _linear_trials), (candidates.symmetric, _symmetric_trials)):
        shortlist = shortlist.outside(fit)
        for nested, statistics in trials(fit, *_pool(fit, shortlist)):
            # The loadings on the fit's own variables are chosen freely, and pay as in Akaike's criterion.
            net = statistics - price * np.arange(1, len(nested) + 1) - 2 * len(fit.B)
            proposals.append(Proposal(shortlist, nested[net.argmax()], net.max()))
    return max(proposals, key=lambda proposal: proposal.evidence)


def _pool(fit: Forward, shortlist: Shortlist) -> tuple[Array, Array]:
    """What the present scores leave of the fit's variables and the shortlist's, and a whitener of that."""
    outcome = fit.outcome
    x = outcome.residuals(np.vstack([fit.variables.x, shortlist.x]), fit.B.T @ fit.variables.x)
    np.clip(x, -CLIP, CLIP, out=x)
    return x, whitener((x * outcome.weights) @ x.T / outcome.n + RIDGE * np.eye(len(x)))


def _linear_trials(fit: Forward, x: Array, T: Array) -> Iterator[tuple[Array, Array]]:
    """A direction that acts through the mean, the variance or a product with a score: regress the residuals."""
    weights = fit.outcome.weights
    covariances = T.T @ (x @ (fit.residuals * weights).T)
    nested = _nested(T @ eigh(covariances @ covariances.T)[1][:, 0], len(fit.B))
    yield nested, _statistics(nested @ x, fit.residuals, weights)


def _symmetric_trials(fit: Forward, x: Array, T: Array) -> Iterator[tuple[Array, Array]]:
    """A direction that acts through a square, in the mean or the variance: a principal Hessian direction.

    References
    ----------
    Li (1992). On principal Hessian directions for data visualization and dimension reduction. Journal of the
    American Statistical Association 87, 1025-1039.
    """
    weights = fit.outcome.weights
    for residual in fit.residuals[:2]:
        values, vectors = eigh(T.T @ ((x * (weights * residual)) @ x.T) @ T)
        nested = _nested(T @ vectors[:, np.abs(values).argmax()], len(fit.B))
        distances = np.abs(nested @ x)
        distances -= (distances @ weights / fit.outcome.n)[:, None]
        yield nested, _statistics(distances, residual[None], weights)


def _nested(loadings: Array, s: int) -> Array:
    """Copies of the loadings, of which row k keeps the first s and the k largest of the others."""
    ranks = np.zeros(len(loadings))
    ranks[s + np.argsort(-np.abs(loadings[s:]))] = np.arange(1, len(loadings) - s + 1)
    return np.where(ranks <= np.arange(len(loadings) - s + 1)[:, None], loadings, 0)


def _statistics(features: Array, residuals: Array, weights: Array) -> Array:
    """For each centred row of features, the sum of its chi-square statistics against the residuals."""
    weighted = residuals * weights
    return ((features @ weighted.T) ** 2 / (features**2 @ (weighted * residuals).T + 1e-9)).sum(axis=1)
