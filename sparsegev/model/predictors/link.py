"""A smooth function from the scores to a numeric response.

It is made of the same bumps as the polish's smoother, but places them on the samples and tries several widths:
y itself can grow without bound in the tails, where its normal score cannot.
"""

from dataclasses import dataclass, replace

import numpy as np

from sparsegev.linalg.arrays import Array
from sparsegev.linalg.eigen import whitener
from sparsegev.polish.smoother import bumps

CENTRES, MAX_CENTRES = 24, 64  # for each direction, and in all
WIDTHS = {4.0: -4, 2.0: -2, 1.0: -2}
"""Widths to try, in standard deviations of the scores, each with log10 of the least penalty that keeps it tame."""

REACH, NOISY = 0.25, 0.1
"""An exact link extrapolates by the share `REACH` of the training range.

One that leaves the share `NOISY` of y's variance does not extrapolate at all: in noisy real data, an outlying
score is more often a freak than a sample with an outlying y.
"""


@dataclass(frozen=True, eq=False)
class Link:
    """E[y | scores, covariates] as a plane plus Gaussian bumps on the scores, which fade away from the samples.

    Attributes
    ----------
    low, high : ndarray
        The inputs (the scores, then any covariates) are clipped to this box, so that predictions are bounded.
    intercept : float
    slopes : ndarray
        One for each input.
    centres, heights : ndarray
        Of the bumps. There are none unless they clearly beat the plane in leave-one-out error.
    widths : ndarray
        The bumps' width along each score.
    """

    low: Array
    high: Array
    intercept: float
    slopes: Array
    centres: Array
    heights: Array
    widths: Array

    @classmethod
    def fit(
        cls, inputs: Array, y: Array, weights: Array | None = None, n_covariates: int = 0, repeats: float = 1
    ) -> "Link":
        """Fit to the scores followed by `n_covariates` covariates, which enter the plane alone.

        `repeats` is how many rows an independent sample has, as with replicates.
        """
        weights = np.ones(len(y)) if weights is None else weights
        inputs, y, weights = inputs[weights > 0], y[weights > 0], weights[weights > 0]
        root, d = np.sqrt(weights / weights.mean()), inputs.shape[1] - n_covariates
        low, high, mean = inputs.min(axis=0), inputs.max(axis=0), np.average(inputs, axis=0, weights=weights)
        spread = np.where(high > low, np.sqrt(np.average((inputs - mean) ** 2, axis=0, weights=weights)), 1)
        plane = np.column_stack([np.ones(len(y)), (inputs - mean) / spread]) * root[:, None]

        centres, heights, widths = _fit_bumps(plane, root * y, root, inputs[:, :d], spread[:d], repeats)
        rest = root * (y - _kernel(inputs[:, :d], centres, widths) @ heights)
        coefficients = np.linalg.lstsq(plane, rest)[0]
        slopes = coefficients[1:] / spread
        link = cls(low, high, float(coefficients[0] - mean @ slopes), slopes, centres, heights, widths)

        error = np.sum((rest - plane @ coefficients) ** 2)
        allowed = NOISY * np.sum((root * (y - np.average(y, weights=weights))) ** 2)
        if error >= allowed:
            return link
        reach = REACH * (1 - error / allowed) * (high - low)
        return replace(link, low=low - reach, high=high + reach)

    def predict(self, inputs: Array) -> Array:
        """The expected y of each sample, from its scores followed by its covariates."""
        inputs = np.clip(inputs, self.low, self.high)
        kernel = _kernel(inputs[:, : len(self.widths)], self.centres, self.widths)
        return self.intercept + inputs @ self.slopes + kernel @ self.heights


def _kernel(scores: Array, centres: Array, widths: Array) -> Array:
    """The n x m values of the bumps."""
    return bumps((scores / widths).T, centres.reshape(len(centres), len(widths)) / widths).T


def _spread_out(points: Array, count: int) -> list[int]:
    """Up to `count` distinct points, each the farthest from those before it."""
    chosen: list[int] = []
    distance = ((points - points.mean(axis=0)) ** 2).sum(axis=1) + 1e9
    coordinates = points.T.copy()  # sums along a short last axis are slow
    while len(chosen) < count and distance[farthest := int(distance.argmax())] > 0:
        chosen.append(farthest)
        distance = np.minimum(distance, np.add.reduce((coordinates - coordinates[:, farthest, None]) ** 2))
    return chosen


def _fit_bumps(
    plane: Array, y: Array, root: Array, scores: Array, spread: Array, repeats: float
) -> tuple[Array, Array, Array]:
    """Kernel ridge regression beside a free plane, with the width and penalty of least leave-one-out error.

    `plane` and `y` are already multiplied by `root`, the square roots of the weights. Returns the centres, the
    heights and the widths.
    """
    plane_alone = scores[:0], np.zeros(0), spread
    if not len(spread):
        return plane_alone
    centres = scores[_spread_out(scores / spread, min(CENTRES * len(spread), MAX_CENTRES))]
    Q = plane @ whitener(plane.T @ plane)
    residual, slack = y - Q @ (Q.T @ y), 1 - repeats * np.vecdot(Q, Q)
    candidates = []
    for width, least in WIDTHS.items():
        widths, penalties = width * spread * np.sqrt(len(spread) / 2), np.logspace(2, least, 12)
        T = whitener(_kernel(centres, centres, widths) + 1e-6 * np.eye(len(centres)))
        features = root[:, None] * _kernel(scores, centres, widths) @ T
        features -= Q @ (Q.T @ features)
        values, V = np.linalg.eigh(features.T @ features)
        features = features @ V
        inverse = 1 / (values[:, None] + penalties)
        coefficients = inverse * (features.T @ residual)[:, None]
        # Leaving sample i out, with all its repeats, divides its residual by 1 - repeats H_ii.
        left_out = np.maximum(slack[:, None] - repeats * features**2 @ inverse, 1e-9)
        errors = ((residual[:, None] - features @ coefficients) / left_out) ** 2
        k = errors.sum(axis=0).argmin()
        candidates.append((errors[:, k], T @ V @ coefficients[:, k], widths))
    errors, heights, widths = min(candidates, key=lambda candidate: candidate[0].sum())

    plane_errors = (residual / np.maximum(slack, 1e-9)) ** 2
    gain = plane_errors - errors
    # The best of many tries gains a little by luck, so a small gain must be clear: two standard errors.
    margin = 1 if gain.mean() > plane_errors.mean() / 4 else 2
    if gain.mean() <= margin * gain.std() / np.sqrt(len(y) / repeats):
        return plane_alone
    return centres, heights, widths
