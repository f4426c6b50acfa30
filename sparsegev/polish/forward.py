"""The forward model of y given the scores B'x, and one scoring step on B.

The normal score z of y has Student's t distribution, with a location mu and a squared scale exp(eta) that are
both smooth functions of the scores. Arrays have one column a sample.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sparsegev.linalg.arrays import Array, chunks
from sparsegev.linalg.eigen import eigh, whitener
from sparsegev.polish.outcome import Outcome, Variables
from sparsegev.polish.smoother import BLOCK, Basis, Smoother, invert

NU = 12.0
"""Student's degrees of freedom. They bound an outlier's pull, and cost 2% of efficiency on normal errors."""

MEAN_INFORMATION, ETA_INFORMATION = (NU + 1) / (NU + 3), NU / (2 * NU + 6)  # of one sample, at scale 1

FIRST_STRENGTHS = 10.0, 10.0  # of the penalties on mu and eta: the middle of the usual range

REACH = 4.0
"""Scores are drawn smoothly into a ball of this radius, so that a far sample has little leverage."""


@dataclass(frozen=True, eq=False)
class Forward:
    """mu and eta fitted for one basis, and what they say about a better basis.

    Attributes
    ----------
    variables : Variables
    B : ndarray
        The s x d basis, scaled so that its scores are white.
    scores : ndarray
        Those scores, drawn into the ball.
    error, eta : ndarray
        z - mu, and the logarithm of its squared scale.
    deviances : ndarray
        Each sample's deviance.
    deviance : float
        Their weighted sum, plus the cost of the two smooth functions.
    strengths : tuple
        The multipliers of their penalties.
    pull : ndarray
        d x n: the derivative of each sample's log-likelihood in its scores.
    information : ndarray
        The d x d expected sum of squares of `pull`.
    step : ndarray
        The scoring step on B, which is uncorrelated with B.
    gain : float
        The fall in deviance that the step promises.
    covariance : ndarray
        The covariance of B + step, whose entries are taken row by row.
    """

    outcome: Outcome
    variables: Variables
    B: Array
    scores: Array
    error: Array
    eta: Array
    deviances: Array
    deviance: float
    strengths: tuple[float, float]
    pull: Array
    information: Array
    step: Array
    gain: float
    covariance: Array

    @property
    def d(self) -> int:
        return self.B.shape[1]

    @property
    def estimate(self) -> Array:
        """The best basis that this fit knows of."""
        return self.B + self.step

    @cached_property
    def residuals(self) -> Array:
        """d + 2 white rows, with which a missing direction would correlate.

        They are what is left in the mean, what is left in the variance, and the first of these times each score.
        """
        scale = np.exp(self.eta / 2)
        q = (self.error**2 + self.outcome.blur) / scale**2
        in_mean = _trust(q) * self.error / scale
        return self.outcome.white(np.vstack([in_mean, _trust(q) * q, in_mean * self.scores]))


def fit_forward(outcome: Outcome, variables: Variables, B: Array, start: Forward | None = None) -> Forward:
    """Fit mu and eta for this basis. `start` is a fit for any similar one, which lends its variances."""
    z, weights, n, d = outcome.z, outcome.weights, outcome.n, B.shape[1]
    rotation = whitener(B.T @ variables.covariance @ B) if d else np.zeros((0, 0))
    if rotation.shape[1] < d:
        raise np.linalg.LinAlgError("The directions are collinear.")
    B = B @ rotation
    white = B.T @ variables.x
    shrink = nearness(white)
    scores = white * shrink
    basis = Basis(scores, outcome.linear)

    # A first mu gives the errors for eta, and eta gives the weights for the final mu.
    precision, strengths = np.ones(len(z)), FIRST_STRENGTHS
    if start is not None:
        precision, strengths = np.exp(-start.eta), start.strengths
        precision *= _trust(start.error**2 * precision)
    pilot = Smoother(basis, weights * precision, strengths[0])
    mu = pilot.fit(z)
    squares = (z - mu) ** 2 + outcome.blur
    spread = Smoother(basis, weights * ETA_INFORMATION, strengths[1])
    eta = np.full(len(z), np.log(squares @ weights / n)) if start is None else start.eta
    for _ in range(3 if start is None else 2):
        # B is estimated too. Without its share of the error, a variance would collapse where B fits a few samples.
        q = (squares + B.size / n * np.exp(eta @ weights / n)) * np.exp(-eta)
        eta_target = eta + (_trust(q) * q - 1) / (2 * ETA_INFORMATION)
        eta = spread.fit(eta_target)
    precision = np.exp(-eta)
    mean = Smoother(basis, weights * precision * MEAN_INFORMATION, pilot.better_strength())
    mu_target = mu + _trust(squares * precision) * (z - mu) / MEAN_INFORMATION
    mu = mean.fit(mu_target)
    deviances = eta + (NU + 1) * np.log1p(((z - mu) ** 2 + outcome.blur) * precision / NU)

    slopes, pull, information = {}, np.zeros_like(scores), np.zeros((d, d))
    for smoother, residual in ((mean, mu_target - mu), (spread, eta_target - eta)):
        gradient = smoother.gradient()[:d]
        # The chain rule, through the map into the ball.
        slopes[smoother] = slope = shrink * (gradient - scores * (scores * gradient).sum(axis=0) / REACH**2)
        weighted = slope * smoother.weights
        pull += weighted * residual
        information += weighted @ slope.T
    # Fitted errors are smaller than true ones, by the share of the samples that the fit uses up.
    observed = (pull / weights) @ pull.T * (n / max(n - mean.freedom - B.size, n / 2))
    step, gain, covariance = _scoring_step(variables, B, slopes, pull)
    return Forward(
        outcome=outcome,
        variables=variables,
        B=B,
        scores=scores,
        error=z - mu,
        eta=eta,
        deviances=deviances,
        deviance=weights @ deviances + mean.cost() + spread.cost(),
        strengths=(mean.better_strength(), spread.better_strength()),
        pull=pull,
        information=information,
        step=step,
        gain=gain,
        covariance=_sandwich(covariance, B, information, observed),
    )


def nearness(white: Array) -> Array:
    """The factor that draws each sample's white scores into the ball."""
    return 1 / np.sqrt(1 + (white * white).sum(axis=0) / REACH**2)


def _trust(q: Array) -> Array:
    """The weight that Student's likelihood gives to a sample whose squared error is q times the squared scale."""
    return (NU + 1) / (NU + q)


def _scoring_step(
    variables: Variables, B: Array, slopes: dict[Smoother, Array], pull: Array
) -> tuple[Array, float, Array]:
    """The step on B, the gain that it promises, and the inverse information, with mu and eta profiled out."""
    (s, d), T = B.shape, variables.whitener
    if d in (0, T.shape[1]):
        return np.zeros((s, d)), 0.0, np.zeros((s * d, s * d))
    # A move within the span of B changes nothing that the smoothers cannot undo, so B moves along the rest.
    inside = T.T @ variables.covariance @ B
    rest = T @ eigh(inside @ inside.T)[1][:, d:]
    x = rest.T @ variables.x
    information = 1e-6 * np.eye(len(x) * d)
    for smoother, slope in slopes.items():
        root, rows = np.sqrt(smoother.weights), smoother.basis.rows
        cross = np.zeros((len(information), len(rows)))
        for block in chunks(len(root), BLOCK):
            jacobian = (x[:, None, block] * (slope[:, block] * root[block])).reshape(len(information), -1)
            information += jacobian @ jacobian.T
            jacobian *= root[block]
            cross += jacobian @ rows[:, block].T
        information -= cross @ smoother.inverse @ cross.T
    score, inverse = (x @ pull.T).ravel(), invert(information)[0]
    step, expand = inverse @ score, kronecker(rest, np.eye(d))
    return rest @ step.reshape(-1, d), score @ step, expand @ inverse @ expand.T


def _sandwich(inverse: Array, B: Array, expected: Array, observed: Array) -> Array:
    """The covariance of B, from its inverse information and the d x d sums of squares of the pull.

    The model is only an approximation, so each row's E^-1 is turned into E^-1 O E^-1.
    """
    if not B.size:
        return inverse
    ridge = 1e-6 * np.eye(len(expected))
    T = whitener(expected + ridge)
    correction = T @ np.linalg.cholesky(T.T @ (observed + ridge) @ T) @ T.T @ (expected + ridge)
    # The variance within the span is that of a fixed mu and eta. Without it, a variable that is a direction by
    # itself would seem certain.
    correction = kronecker(np.eye(len(B)), correction)
    return correction @ (inverse + kronecker(B @ B.T, T @ T.T)) @ correction.T


def kronecker(A: Array, B: Array) -> Array:
    """The Kronecker product of two small matrices, at a tenth of the cost of NumPy's."""
    return (A[:, None, :, None] * B[:, None]).reshape(len(A) * len(B), -1)
