"""A smooth function from the scores to a numeric response."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sparsegev.linalg.arrays import Array
from sparsegev.linalg.eigen import whitener

CENTRES, MAX_CENTRES = 24, 64  # for each direction, and in all
BUMPS = {4.0: -4, 2.0: -2, 1.0: -2}
"""Widths to try, in standard deviations of the scores, each with log10 of the least penalty that keeps it tame."""


@dataclass(frozen=True, eq=False)
class Link:
    """E[y | scores] as a plane plus Gaussian bumps, which fade away from the training samples.

    Attributes
    ----------
    low, high : ndarray
        Scores are clipped to this box, half as wide again as the training range, so that predictions are bounded.
    intercept : float
    slopes : ndarray
    centres, heights : ndarray
        Of the bumps. There are none unless they clearly beat the plane in leave-one-out error.
    widths : ndarray
        The bumps' width along each direction.
    """

    low: Array
    high: Array
    intercept: float
    slopes: Array
    centres: Array
    heights: Array
    widths: Array

    @classmethod
    def fit(cls, inputs: Array, y: Array, weights: Array | None = None, n_covariates: int = 0) -> "Link":
        """Fit to the scores followed by `n_covariates` covariates, which enter the plane alone."""
        weights = np.ones(len(y)) if weights is None else weights / weights.mean()
        inputs, y, weights = inputs[weights > 0], y[weights > 0], weights[weights > 0]
        scores, root = inputs[:, : inputs.shape[1] - n_covariates], np.sqrt(weights)
        mean = np.average(inputs, axis=0, weights=weights)
        spread = np.sqrt(np.average((inputs - mean) ** 2, axis=0, weights=weights))
        spread[np.ptp(inputs, axis=0) == 0] = 1
        plane = np.column_stack([np.ones(len(y)), (inputs - mean) / spread]) * root[:, None]
        unit = spread[: scores.shape[1]]
        centres = scores[_spread_out(scores / unit, min(CENTRES * len(unit), MAX_CENTRES))]
        heights, widths = np.zeros(0), unit
        if len(centres):
            errors, heights, widths = _best_bumps(plane, y, root, scores, centres, unit)
            gain = errors[0] - errors[1]
            # The best of many tries gains a little by luck, so a small gain must be clear: two standard errors.
            margin = 1 if gain.mean() > errors[0].mean() / 4 else 2
            if gain.mean() <= margin * gain.std() / np.sqrt(len(y)):
                centres, heights = centres[:0], heights[:0]
        coefficients = np.linalg.lstsq(plane, root * (y - _bumps(scores, centres, widths) @ heights))[0]
        slopes, reach = coefficients[1:] / spread, np.ptp(inputs, axis=0) / 4
        low, high = inputs.min(axis=0) - reach, inputs.max(axis=0) + reach
        return cls(low, high, float(coefficients[0] - mean @ slopes), slopes, centres, heights, widths)

    def predict(self, inputs: Array) -> Array:
        """The expected y of each sample, from its scores followed by its covariates."""
        inputs = np.clip(inputs, self.low, self.high)
        bumps = _bumps(inputs[:, : len(self.widths)], self.centres, self.widths)
        return self.intercept + inputs @ self.slopes + bumps @ self.heights


def _bumps(scores: Array, centres: Array, widths: Array) -> Array:
    """The Gaussian kernel between samples and centres."""
    a, b = scores / widths, centres.reshape(len(centres), len(widths)) / widths
    return np.exp(a @ b.T - np.vecdot(a, a)[:, None] / 2 - np.vecdot(b, b) / 2)


def _spread_out(points: Array, count: int) -> list[int]:
    """Up to `count` distinct points, each the farthest from those before it."""
    chosen: list[int] = []
    distance = ((points - points.mean(axis=0)) ** 2).sum(axis=1) + 1e9
    while len(chosen) < count and distance.max() > 0:
        chosen.append(int(distance.argmax()))
        distance = np.minimum(distance, ((points - points[chosen[-1]]) ** 2).sum(axis=1))
    return chosen


def _best_bumps(
    plane: Array, y: Array, root: Array, scores: Array, centres: Array, spread: Array
) -> tuple[Any, Array, Array]:
    """Kernel ridge regression beside a free plane, with the width and penalty of least leave-one-out error.

    Returns the squared leave-one-out errors (of the plane alone, and with bumps), the heights and the widths.
    """
    Q = plane @ whitener(plane.T @ plane)
    y = root * y
    residual, slack = y - Q @ (Q.T @ y), 1 - np.vecdot(Q, Q)
    candidates = []
    for width, least in BUMPS.items():
        widths, penalties = width * spread * np.sqrt(len(spread) / 2), np.logspace(2, least, 12)
        T = whitener(_bumps(centres, centres, widths) + 1e-6 * np.eye(len(centres)))
        features = root[:, None] * _bumps(scores, centres, widths) @ T
        features -= Q @ (Q.T @ features)
        values, V = np.linalg.eigh(features.T @ features)
        features = features @ V
        inverse = 1 / (values[:, None] + penalties)
        coefficients = inverse * (features.T @ residual)[:, None]
        # Leaving sample i out divides its residual by 1 - H_ii.
        left_out = np.maximum(slack[:, None] - features**2 @ inverse, 1e-9)
        errors = ((residual[:, None] - features @ coefficients) / left_out) ** 2
        k = errors.sum(axis=0).argmin()
        candidates.append((errors[:, k], T @ V @ coefficients[:, k], widths))
    errors, heights, widths = min(candidates, key=lambda candidate: candidate[0].sum())
    return ((residual / np.maximum(slack, 1e-9)) ** 2, errors), heights, widths
