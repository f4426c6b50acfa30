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
    deviance : float
        Minus twice the log-likelihood, plus the cost of the two smooth functions.
    strengths : tuple
        The multipliers of their penalties.
    spare : float
        The share of the samples that fitting mu and B has not used up. Fitted errors are too small by it.
    pull : ndarray
        d x n: the derivative of each sample's log-likelihood in its scores.
    information : ndarray
        The d x d expected sum of squares of `pull`.
    step : ndarray
        The scoring step on B, which is uncorrelated with B.
    gain : float
        The fall in deviance that the step promises.
    inverse : ndarray
        The inverse information of B, whose entries are taken row by row.
    """

    outcome: Outcome
    variables: Variables
    B: Array
    scores: Array
    error: Array
    eta: Array
    deviance: float
    strengths: tuple[float, float]
    spare: float
    pull: Array
    information: Array
    step: Array
    gain: float
    inverse: Array

    @property
    def d(self) -> int:
        return self.B.shape[1]

    @property
    def estimate(self) -> Array:
        """The best basis that this fit knows of."""
        return self.B + self.step

    @cached_property
    def covariance(self) -> Array:
        """The covariance of `estimate`, in the order of `inverse`."""
        ridge = 1e-6 * np.eye(self.d)
        expected = self.information + ridge
        observed = (self.pull / self.outcome.weights) @ self.pull.T / self.spare + ridge
        T = whitener(expected)
        # The variance within the span of B is that for a fixed mu and eta. Without it, a variable that is a
        # direction by itself would seem certain.
        inverse = self.inverse + kronecker(self.B @ self.B.T, T @ T.T)
        # The model is only an approximation, so each row's E^-1 becomes the sandwich E^-1 O E^-1.
        correction = kronecker(
            np.eye(len(self.B)), T @ np.linalg.cholesky(T.T @ observed @ T) @ T.T @ expected
        )
        return correction @ inverse @ correction.T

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
    weights, n, d = outcome.weights, outcome.n, B.shape[1]
    if d:
        B = B @ whitener(B.T @ variables.covariance @ B)
        if B.shape[1] < d:
            raise np.linalg.LinAlgError("The directions are collinear.")
    white = B.T @ variables.x
    shrink = nearness(white)
    scores = white * shrink
    mu, eta = _fit_functions(outcome, Basis(scores, outcome.linear), B.size, start)
    error = outcome.z - mu.values
    deviances = eta.values + (NU + 1) * np.log1p((error**2 + outcome.blur) * np.exp(-eta.values) / NU)

    slopes, pull, information = {}, np.zeros_like(scores), np.zeros((d, d))
    for function in (mu, eta):
        gradient = function.gradient()
        # The chain rule, through the map into the ball.
        slopes[function] = slope = shrink * (gradient - scores * (scores * gradient).sum(axis=0) / REACH**2)
        weighted = slope * function.weights
        pull += weighted * (function.target - function.values)
        information += weighted @ slope.T
    step, gain, inverse = _scoring_step(variables, B, slopes, pull)
    return Forward(
        outcome=outcome,
        variables=variables,
        B=B,
        scores=scores,
        error=error,
        eta=eta.values,
        deviance=weights @ deviances + mu.cost() + eta.cost(),
        strengths=(mu.better_strength(), eta.better_strength()),
        spare=max(1 - (mu.freedom + B.size) / n, 0.5),
        pull=pull,
        information=information,
        step=step,
        gain=gain,
        inverse=inverse,
    )


def _fit_functions(
    outcome: Outcome, basis: Basis, n_loadings: int, start: Forward | None
) -> tuple[Smoother, Smoother]:
    """mu and eta, by Fisher scoring. A first mu gives the errors for eta, and eta the weights for the final mu."""
    z, weights, n = outcome.z, outcome.weights, outcome.n
    precision, strengths = np.ones(len(z)), FIRST_STRENGTHS
    if start is not None:
        precision, strengths = np.exp(-start.eta), start.strengths
        precision *= _trust(start.error**2 * precision)
    pilot = Smoother(basis, weights * precision, strengths[0])
    error = z - pilot.fit(z)
    squares = error**2 + outcome.blur

    spread = Smoother(basis, weights * ETA_INFORMATION, strengths[1])
    eta = np.full(len(z), np.log(squares @ weights / n)) if start is None else start.eta
    for _ in range(3 if start is None else 2):
        # B is estimated too. Without its share of the error, a variance would collapse where B fits a few samples.
        q = (squares + n_loadings / n * np.exp(eta @ weights / n)) * np.exp(-eta)
        eta = spread.fit(eta + (_trust(q) * q - 1) / (2 * ETA_INFORMATION))

    precision = np.exp(-eta)
    mean = Smoother(basis, weights * precision * MEAN_INFORMATION, pilot.better_strength())
    mean.fit(pilot.values + _trust(squares * precision) * error / MEAN_INFORMATION)
    return mean, spread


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


def kronecker(A: Array, B: Array) -> Array:
    """The Kronecker product of two small matrices, at a tenth of the cost of NumPy's."""
    return (A[:, None, :, None] * B[:, None]).reshape(len(A) * len(B), -1)
