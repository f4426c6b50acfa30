"""Tell whether new samples are on the scale of the training samples, and put them on it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sparsegev.errors import InputError, listing
from sparsegev.linalg.arrays import Array

REACH = 3  # standard deviations from its class's mean, within which a value is always ordinary
SMALL = 0.05  # the quantile of a class's sizes, halved, below which a value is unusually near zero
# The largest shares of a variable's values that may be unusual, or far out, in a cohort on the right scale.
# They leave room for long tails and for a batch effect of a standard deviation or so.
UNUSUAL_SHARE, FAR_SHARE = 0.1, 0.01
LEVEL = 1e-5  # of each test; it is this low because a refusal stops the user, and every variable is tested
DETAILED = 3  # variables whose figures a refusal gives
MIN_RESCALED = 5  # samples; fewer say next to nothing about a spread


class ScaleError(InputError):
    """New samples are plainly not on the scale of the training samples."""


@dataclass(frozen=True, eq=False)
class Reference:
    """What some variables looked like in training. Each array has an entry for each variable.

    A cohort may hold one class only, so a value is ordinary if it would be ordinary in any class.

    Attributes
    ----------
    mean, spread : ndarray
        The mean and the standard deviation.
    low, high : ndarray
        Ordinary values lie between these. A value is far out if it misses them by more than their distance.
    small : ndarray
        Ordinary values are zero, or at least this large in size.
    nonnegative : float
        The largest share of a class's samples in which no variable is negative.
    """

    mean: Array
    spread: Array
    low: Array
    high: Array
    small: Array
    nonnegative: float

    @classmethod
    def of(cls, values: Array, classes: Array) -> "Reference":
        """Summarise n x s training values, with NaN for empty cells, whose classes are numbered from 0."""
        mean, spread = _moments(values)
        parts = [values[classes == label] for label in np.unique(classes)]
        means, spreads = np.array([_moments(part) for part in parts]).transpose(1, 0, 2)
        pooled = _moments(values - means[classes])[1]
        reach = REACH * np.fmax(spreads, pooled)  # a small class shows too little of its own spread
        ordinary = np.vstack([values, means - reach, means + reach])
        low, high = np.nanmin(ordinary, axis=0), np.nanmax(ordinary, axis=0)
        small = np.min([[_small_size(column) for column in part.T] for part in parts], axis=0)
        # One is added to each count, so that a class that never showed such a sample still might.
        nonnegative = max(((~(part < 0).any(axis=1)).sum() + 1) / (len(part) + 1) for part in parts)
        return cls(mean, spread, low, high, np.where(np.isfinite(small), small, 0), float(nonnegative))

    def far_out(self, values: Array) -> Array:
        """Which values are far beyond anything in training."""
        width = self.high - self.low
        return (values < self.low - width) | (values > self.high + width)

    def require_same_scale(self, values: Array, names: Sequence[str], transformed: bool) -> None:
        """Raise a `ScaleError` that names the variables whose values are plainly on another scale."""
        wrong = np.flatnonzero(self._on_another_scale(values)).tolist()
        if wrong:
            (mean, spread), entries = _moments(values), []
            for j in wrong[:DETAILED]:
                here = f"{mean[j]:,.4g} (SD {spread[j]:,.4g})" if len(values) > 1 else f"{mean[j]:,.4g}"
                entries.append(
                    f"{names[j]} has mean {here}, against {self.mean[j]:,.4g} (SD {self.spread[j]:,.4g})"
                )
            if len(wrong) > DETAILED:
                entries.append(f"likewise {listing((names[j] for j in wrong[DETAILED:]), 20)}")
            after = ", after the transform" if transformed else ""
            raise ScaleError(
                f"These samples are not on the scale of the training samples{after}: {'; '.join(entries)}. "
                "Give them the training data's units and transform, or standardise them by their own means and "
                "spreads with --rescale (rescale=True in Python). If they truly are this different, use "
                "--no-check (check=False)."
            )

    def rescaled(self, values: Array) -> Array:
        """The values, moved and stretched to the training means and spreads."""
        if len(values) < MIN_RESCALED:
            raise InputError(
                f"Rescaling needs the means and spreads of a cohort, so at least {MIN_RESCALED} samples, and "
                f"there are {len(values)}."
            )
        mean, spread = _moments(values)
        varies = np.fmax.reduce(values) > np.fmin.reduce(values)
        return self.mean + (values - mean) * np.divide(self.spread, spread, np.zeros(len(mean)), where=varies)

    def _on_another_scale(self, values: Array) -> Array:
        """For each variable, whether too many of its values are out of range, or have shrunk towards zero."""
        counts, far = np.isfinite(values).sum(axis=0), self.far_out(values)
        outside = (values < self.low) | (values > self.high)
        wrong = _too_many(outside, counts, UNUSUAL_SHARE) | _too_many(far, counts, FAR_SHARE)
        # Small values alone may be zeros that were smoothed, as in imputed genotypes.
        near_zero = (values != 0) & (abs(values) < self.small)
        shrunk = np.hypot(*_moments(values)) < np.hypot(self.mean, self.spread) / 2
        wrong |= shrunk & _too_many(near_zero, counts, UNUSUAL_SHARE)
        # One or two samples prove nothing about a single variable, but may about most of them together.
        if far.sum() > max(counts.sum() / 2, 1):
            wrong |= far.any(axis=0)
        # Centred logarithms that were undone lie near the training values, and only their signs give them away.
        expects_negatives = self.nonnegative <= 0.5 and self.nonnegative ** len(values) < LEVEL
        if expects_negatives and outside.any() and not (values < 0).any():
            wrong |= self.low < 0
        return wrong


def _too_many(marked: Array, counts: Array, share: float) -> Array:
    """For each column, whether more of its `counts` values are marked than this share could explain."""
    from scipy.special import bdtrc

    return bdtrc(marked.sum(axis=0) - 1, counts, share) < LEVEL


def _moments(values: Array) -> tuple[Array, Array]:
    """Each column's mean and standard deviation without its empty cells. NaN if it has nothing else."""
    counts = np.isfinite(values).sum(axis=0)
    with np.errstate(invalid="ignore"):
        mean = np.nansum(values, axis=0) / counts
        return mean, np.sqrt(np.nansum((values - mean) ** 2, axis=0) / counts)


def _small_size(values: Array) -> float:
    sizes = abs(values[abs(values) > 0])
    return float(np.quantile(sizes, SMALL, method="lower")) / 2 if len(sizes) else np.inf
