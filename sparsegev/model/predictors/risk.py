"""A risk score for censored times."""

from dataclasses import dataclass

import numpy as np

from sparsegev.linalg.arrays import Array
from sparsegev.linalg.eigen import whitener

RIDGE = 1e-3  # on the whitened coefficients: keeps them finite when the inputs order the events perfectly
MAX_STEPS, TOLERANCE = 100, 1e-10  # of Newton's method, and the rise in log likelihood at which it stops


@dataclass(frozen=True, eq=False)
class Risk:
    """Cox's proportional hazards model, with Breslow's treatment of tied times.

    The risk score, intercept + inputs @ slopes, is the log of a sample's hazard over that of the average
    training sample. It is higher for an earlier event.

    References
    ----------
    Cox (1972), Regression models and life-tables. Journal of the Royal Statistical Society B 34, 187-220.
    """

    intercept: float
    slopes: Array

    @classmethod
    def fit(cls, inputs: Array, y: Array, weights: Array | None = None) -> "Risk":
        """Fit to a y with the fields `event` and `time`. Whole-number weights mean repeated rows."""
        weights = np.ones(len(y)) if weights is None else weights
        mean = np.average(inputs, axis=0, weights=weights)
        centred = (inputs - mean) * (np.ptp(inputs, axis=0) > 0)
        T = whitener((centred.T * weights) @ centred / weights.sum())
        likelihood = _PartialLikelihood(centred @ T, y, weights)
        slopes = T @ _maximise(likelihood, np.zeros(T.shape[1]))
        return cls(float(-mean @ slopes), slopes)

    def predict(self, inputs: Array) -> Array:
        """The risk score of each sample."""
        return self.intercept + inputs @ self.slopes


class _PartialLikelihood:
    """Samples are held latest first, so that those at risk at any time are a leading run of rows."""

    def __init__(self, X: Array, y: Array, weights: Array) -> None:
        order = np.argsort(-y["time"], kind="stable")
        order = order[weights[order] > 0]
        times = -y["time"][order]
        self.X, self.weights = X[order], weights[order] / weights[order].mean()
        self.events = self.weights * y["event"][order]
        self.first_tied = np.searchsorted(times, times, "left")
        self.last_tied = np.searchsorted(times, times, "right") - 1

    def __call__(self, slopes: Array) -> tuple[float, Array, Array]:
        """The penalised log partial likelihood, its gradient, and minus its Hessian."""
        X, events = self.X, self.events
        risk = X @ slopes
        risk = np.maximum(risk - risk.max(), -600)  # exp stays above zero
        hazard = self.weights * np.exp(risk)
        at_risk = hazard.cumsum()[self.last_tied]
        mean_at_risk = (X * hazard[:, None]).cumsum(axis=0)[self.last_tied] / at_risk[:, None]
        expected = hazard * (events / at_risk)[::-1].cumsum()[::-1][self.first_tied]
        value = events @ (risk - np.log(at_risk)) - RIDGE * slopes @ slopes / 2
        gradient = (events - expected) @ X - RIDGE * slopes
        information = (X.T * expected) @ X - (mean_at_risk.T * events) @ mean_at_risk
        return value, gradient, information + RIDGE * np.eye(len(slopes))


def _maximise(likelihood: _PartialLikelihood, slopes: Array) -> Array:
    """Newton's method. A step that lowers the likelihood is halved."""
    value, gradient, information = likelihood(slopes)
    step = np.linalg.solve(information, gradient)
    for _ in range(MAX_STEPS):
        if step @ gradient < TOLERANCE:
            break
        trial = likelihood(slopes + step)
        if trial[0] >= value:
            slopes, (value, gradient, information) = slopes + step, trial
            step = np.linalg.solve(information, gradient)
        else:
            step /= 2
    return slopes
