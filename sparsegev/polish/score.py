"""Score tests of a fit's shortlists: for joining its directions, and for starting another.

Every statistic is divided by its observed variance, so k samples can never raise it above k.
"""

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
    """The most promising further direction. It pays `price` for itself and for each variable that it brings.

    One that acts through the mean, the variance or a product with a score is found by regressing the residuals
    on the variables. One that acts through a square, in the mean or the variance, is a principal Hessian
    direction of the residuals.

    References
    ----------
    Li (1992), On principal Hessian directions for data visualization and dimension reduction, JASA 87, 1025-1039.
    """
    weights, residuals, s = fit.outcome.weights, fit.residuals, len(fit.B)
    linear, symmetric = candidates.linear.outside(fit), candidates.symmetric.outside(fit)
    pool = np.vstack([fit.variables.x, linear.x, symmetric.x])
    pool = np.clip(fit.outcome.residuals(pool, fit.B.T @ fit.variables.x), -CLIP, CLIP)
    end = s + len(linear.x)

    x = pool[:end]
    T = _ridge_whitener(x, weights)
    covariances = T.T @ (x @ (residuals * weights).T)
    nested = _nested(T @ eigh(covariances @ covariances.T)[1][:, 0], s)
    trials = [(linear, nested, _statistics(nested @ x, residuals, weights))]

    x = np.vstack([pool[:s], pool[end:]])
    T = _ridge_whitener(x, weights)
    for residual in residuals[:2]:
        values, vectors = eigh(T.T @ ((x * (weights * residual)) @ x.T) @ T)
        nested = _nested(T @ vectors[:, np.abs(values).argmax()], s)
        distances = np.abs(nested @ x)
        distances -= (distances @ weights / fit.outcome.n)[:, None]
        trials.append((symmetric, nested, _statistics(distances, residual[None], weights)))

    proposals = []
    for shortlist, nested, statistics in trials:
        net = statistics - price * np.arange(1, len(nested) + 1) - 2 * s  # s loadings are fitted freely
        proposals.append(Proposal(shortlist, nested[net.argmax()], net.max()))
    return max(proposals, key=lambda proposal: proposal.evidence)


def _ridge_whitener(x: Array, weights: Array) -> Array:
    return whitener((x * weights) @ x.T / weights.sum() + RIDGE * np.eye(len(x)))


def _nested(loadings: Array, s: int) -> Array:
    """Copies of the loadings, of which row k keeps the first s and the k largest of the others."""
    ranks = np.zeros(len(loadings))
    ranks[s + np.argsort(-np.abs(loadings[s:]))] = np.arange(1, len(loadings) - s + 1)
    return np.where(ranks <= np.arange(len(loadings) - s + 1)[:, None], loadings, 0)


def _statistics(features: Array, residuals: Array, weights: Array) -> Array:
    """For each centred row of features, the sum of its chi-square statistics against the residuals."""
    weighted = residuals * weights
    return ((features @ weighted.T) ** 2 / (features**2 @ (weighted * residuals).T + 1e-9)).sum(axis=1)
